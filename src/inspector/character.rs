//! What the selected character met in its last move, in words and in the scene.

use bevy::prelude::*;

use super::bounds;
use super::canvas::Canvas;
use super::explain::rounded;
use super::hierarchy::label;
use super::overlay::{COMPARED, REASON, SELECTED};
use super::queries::Queries;
use super::selection::InspectorSelection;
use crate::gizmos::pen::{Mark, Stroke};
use crate::{Character, CharacterState, Hit, LayerNames, Layers, NoGround, StepRefusal};

/// The length of a contact's arrow, in pixels.
const ARROW: f32 = 44.0;

/// The angle between a surface and the level, in words.
pub(super) fn slope(character: &Character, hit: &Hit) -> String {
    degrees(hit.normal.angle_between(*character.gait.up))
}

fn degrees(radians: f32) -> String {
    // Rounding makes level ground a little off zero.
    format!("{}°", rounded((radians.to_degrees() * 10.0).round() / 10.0))
}

/// Why it is not grounded, why it did not step, and what crushes it. Each is one sentence.
pub(super) fn sentences(
    world: &World,
    character: &Character,
    state: &CharacterState,
) -> Vec<String> {
    let (step_height, max_slope) =
        (rounded(character.gait.step_height), degrees(character.gait.max_slope));
    let too_steep = |hit: &Hit| {
        let (name, slope) = (label(world, hit.owner), slope(character, hit));
        format!("{name} slopes at {slope}, and max_slope is {max_slope}")
    };
    let no_ground = state.no_ground.map(|reason| match reason {
        NoGround::Floating => "it is a floating character".into(),
        NoGround::Rising => "its velocity is upwards".into(),
        NoGround::Falling if character.layers == Layers::ALL => {
            "nothing is within reach below it".into()
        }
        NoGround::Falling => {
            let layers = world.resource::<LayerNames>().describe(character.layers);
            format!("nothing on its layers ({layers}) is within reach below it")
        }
        NoGround::TooSteep(hit) => too_steep(&hit),
        NoGround::Loading => "it waits for a MeshShape that is still loading".into(),
    });
    let wall = state.wall.map_or("the obstacle".into(), |hit| label(world, hit.owner));
    let refusal = state.refused_step.map(|reason| match reason {
        StepRefusal::InTheAir => format!("it met {wall} in the air"),
        StepRefusal::TooHigh(Some(height)) => {
            format!("{wall} is {} high, and step_height is {step_height}", rounded(height))
        }
        StepRefusal::TooHigh(None) => {
            format!("{wall} is higher than its step_height of {step_height}")
        }
        StepRefusal::TooSteep => {
            state.wall.as_ref().map_or("the obstacle is too steep".into(), too_steep)
        }
        StepRefusal::NoHeadroom => format!("there is no headroom above {wall}"),
        StepRefusal::TooNarrow => format!("the top of {wall} is too narrow to stand on"),
        StepRefusal::Character => format!("{wall} is another character"),
    });
    let sentences = [
        no_ground.map(|why| format!("Not grounded: {why}.")),
        refusal.map(|why| format!("Did not step up: {why}.")),
        state.crushed_by.map(|it| format!("Crushed: {} leaves it no room.", label(world, it))),
    ];
    sentences.into_iter().flatten().collect()
}

/// A normal points into the character, so each arrow ends at its contact and lies outside the body.
pub(super) fn draw(
    mut canvas: Canvas,
    (selection, queries): (Res<InspectorSelection>, Res<Queries>),
    characters: Query<(Entity, &Character, &CharacterState)>,
) {
    let Some((entity, character, state)) = selection.entity.and_then(|it| characters.get(it).ok())
    else {
        return;
    };
    let state = queries.state_of(entity, state);
    let (mut pen, config, index) = canvas.begin();
    let Some(bounds) = bounds::of_shape(index, entity) else { return };
    let (centre, size) = (Vec3::from(bounds.centre()), Vec3::from(bounds.size()));
    let Some((seen, _)) = pen.views.seen([centre; 2], size.length()) else { return };
    let (up, length) = (*character.gait.up, ARROW * seen.view.pixel_size(centre));
    let back = seen.view.rotation() * Vec3::Z;
    // A line along a surface, which reaches out on both sides of the body.
    let across = |point: Vec3, normal: Vec3| {
        let along = normal.cross(back).normalize_or_zero();
        let half = along * (along.abs().dot(size) / 2.0 + length);
        [point - half, point + half]
    };
    let mut contact = |hit: &Hit, text: String, color| {
        let arrow = [hit.point - hit.normal * length, hit.point];
        pen.arrow(arrow, color);
        pen.filled_mark(Mark::Ring, hit.point, 0.5, color);
        if !text.is_empty() {
            let surface = across(hit.point, *hit.normal);
            pen.line(surface, Stroke::Dashed(color));
            pen.label(arrow[0], &text, &[arrow, surface, [hit.point, centre]], color);
        }
    };
    state.contacts.iter().for_each(|hit| contact(hit, String::new(), config.colors.hit));
    let angle = |name, hit| format!("{name} {}", slope(character, hit));
    if let Some(ground) = &state.ground {
        contact(ground, angle("ground", ground), COMPARED);
    }
    if let Some(ceiling) = &state.ceiling {
        contact(ceiling, "ceiling".into(), SELECTED);
    }
    if let Some(NoGround::TooSteep(hit)) = &state.no_ground {
        contact(hit, angle("too steep:", hit), REASON);
    } else if let Some(wall) = &state.wall {
        let (text, color) = match state.refused_step {
            None | Some(StepRefusal::InTheAir) => ("wall".into(), SELECTED),
            Some(StepRefusal::TooHigh(_)) => ("too high".into(), REASON),
            Some(StepRefusal::TooSteep) => (angle("too steep:", wall), REASON),
            Some(StepRefusal::NoHeadroom) => ("no headroom".into(), REASON),
            Some(StepRefusal::TooNarrow) => ("too narrow".into(), REASON),
            Some(StepRefusal::Character) => ("a character".into(), REASON),
        };
        contact(wall, text, color);
    }

    let feet = centre - up * up.abs().dot(size) / 2.0;
    if let Some((StepRefusal::TooHigh(_), wall)) = state.refused_step.zip(state.wall) {
        let limit = across(feet + up * character.gait.step_height, up);
        pen.line(limit, Stroke::Solid(REASON));
        let free_end = limit[usize::from(wall.normal.dot(limit[1] - limit[0]) > 0.0)];
        pen.label(free_end, "step height", &[limit], REASON);
    }
    let text = match state.no_ground {
        Some(NoGround::Rising) => "rising",
        Some(NoGround::Falling) => "no ground in reach",
        Some(NoGround::Loading) => "waiting for a mesh",
        Some(NoGround::Floating | NoGround::TooSteep(_)) | None => return,
    };
    pen.label(feet, text, &[[feet, centre], across(feet, up)], REASON);
}
