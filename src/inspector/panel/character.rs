//! The fields of a `Character`, and what it met in its last move.

use bevy::prelude::*;
use bevy_egui::egui::{self, Ui};

use super::widgets::{self, Units, row, section, table};
use crate::index::GeometryIndex;
use crate::inspector::character::{sentences, slope};
use crate::inspector::hierarchy::label;
use crate::inspector::queries::Queries;
use crate::inspector::working::point;
use crate::{Character, CharacterState, Hit, LayerNames};

fn lookup(world: &World, entity: Entity) -> Option<(&Character, &CharacterState)> {
    Some((world.get(entity)?, world.resource::<Queries>().state_of(entity, world.get(entity)?)))
}

pub(super) fn state(world: &World, ui: &mut Ui, entity: Entity) {
    let Some((character, state)) = lookup(world, entity) else { return };
    let planar = world.resource::<GeometryIndex>().is_planar();
    let surface = |hit: &Hit| format!("{} at {}", label(world, hit.owner), slope(character, hit));
    let list = |hits: &[Hit]| match hits {
        [] => "none".into(),
        _ => Vec::from_iter(hits.iter().map(surface)).join(", "),
    };
    section(ui, "Last move", |ui| {
        table(ui, "state", |ui| {
            for (name, value) in [
                ("Ground", list(state.ground.as_slice())),
                ("Wall", list(state.wall.as_slice())),
                ("Ceiling", list(state.ceiling.as_slice())),
                ("Contacts", list(&state.contacts)),
                ("Carried at", point(state.ground_velocity, planar)),
            ] {
                row(ui, name, |ui| {
                    ui.add(egui::Label::new(egui::RichText::new(value).strong()).truncate())
                });
            }
        });
        reasons(world, ui, entity);
    });
}

pub(super) fn reasons(world: &World, ui: &mut Ui, entity: Entity) {
    if let Some((character, state)) = lookup(world, entity) {
        sentences(world, character, state).iter().for_each(|it| widgets::verdict(ui, it));
    }
}

pub(super) fn fields(
    ui: &mut Ui,
    character: &mut Character,
    units: Units,
    names: &LayerNames,
) -> bool {
    let Character { velocity, gravity, gait, layers, is_floating, .. } = character;
    let changed = row(ui, "Velocity", |ui| units.point(ui, velocity))
        | row(ui, "Gravity", |ui| widgets::number(ui, gravity, |field| field.speed(units.speed)))
        | row(ui, "Collides with", |ui| widgets::layers(ui, layers, names))
        | row(ui, "", |ui| ui.checkbox(is_floating, "Floating").changed());
    if *is_floating {
        return changed;
    }
    let mut degrees = gait.max_slope.to_degrees();
    let slope =
        |ui: &mut Ui| widgets::number(ui, &mut degrees, |it| it.range(0.0..=90.0).suffix("°"));
    let is_tilted = row(ui, "Max slope", slope);
    if is_tilted {
        gait.max_slope = degrees.to_radians();
    }
    changed
        | is_tilted
        | row(ui, "Step height", |ui| units.length(ui, &mut gait.step_height))
        | row(ui, "Snap distance", |ui| units.length(ui, &mut gait.snap_distance))
        | super::fields::direction(ui, "Up", &mut gait.up, units)
}
