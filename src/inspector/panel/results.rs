//! The live numbers for the selection.

use bevy::prelude::*;
use bevy_egui::egui::{self, Ui};

use super::widgets::{long_list, row, row_button, section, table, verdict};
use crate::gizmos::lines::Lines;
use crate::index::GeometryIndex;
use crate::inspector::explain::Explanations;
use crate::inspector::hierarchy::Kind;
use crate::inspector::working::{Subjects, along, number, place_of, point, signed};
use crate::inspector::{InspectorSelection, hierarchy};
use crate::{Feet, IntersectionKind, Intersections, PlaneProjections, Polyline};

/// The calculation for the selected and the compared entity.
pub(super) fn working(world: &mut World, ui: &mut Ui) {
    let selection = *world.resource::<InspectorSelection>();
    let (Some(first), Some(second)) = (selection.entity, selection.compared) else {
        return;
    };
    section(ui, "Working", |ui| {
        let [first, second] =
            [(first, 0), (second, 1)].map(|(e, i)| part_label(world, e, selection.parts[i]));
        ui.horizontal(|ui| {
            if ui.small_button("×").on_hover_text("Stop comparing").clicked() {
                world.resource_mut::<InspectorSelection>().compared = None;
            }
            ui.add(egui::Label::new(format!("{first} against {second}")).truncate());
        });
        let explanation = world.resource::<Explanations>().pair.as_ref();
        let is_explained = explanation.inspect(|it| verdict(ui, &it.sentence)).is_some();
        let Some(subjects) = world.run_system_cached(selected_subjects).ok().flatten() else {
            if !is_explained {
                ui.label("There is working only for shapes and probes in use.");
            }
            return;
        };
        table(ui, "working", |ui| {
            for (name, value) in subjects.working().rows {
                row(ui, name, |ui| ui.strong(value));
            }
        });
    });
    ui.separator();
}

/// What the plugin has measured for `entity`. A click on a row shows its calculation.
pub(super) fn measurements(world: &mut World, ui: &mut Ui, entity: Entity) {
    let planar = world.resource::<GeometryIndex>().is_planar();
    let mut chosen = None;
    let mut list = |ui: &mut Ui, title: &str, count: usize, describe: &dyn Fn(usize) -> Line| {
        if count == 0 {
            return;
        }
        section(ui, &format!("{title} ({count})"), |ui| {
            long_list(ui, title, count, |ui, index| {
                let line = describe(index);
                let name = part_label(world, line.other, line.parts[1]);
                let at = format!("at {}", point(line.point, planar));
                if row_button(ui, false, name, line.values).on_hover_text(at).clicked() {
                    chosen = Some((line.other, line.parts));
                }
            });
        });
    };

    let meetings: Vec<_> = world.resource::<Intersections>().of(entity).collect();
    list(ui, "Intersections", meetings.len(), &|index| {
        let meeting = &meetings[index];
        let [ours, theirs] = if meeting.entities[0] == entity { [0, 1] } else { [1, 0] };
        let kind = match meeting.kind {
            IntersectionKind::Cross => "cross",
            IntersectionKind::Touch => "touch",
            IntersectionKind::Overlap => "overlap",
        };
        let [t, u] = [ours, theirs].map(|side| {
            let kind = world.get_entity(meeting.entities[side]).map(Kind::of);
            matches!(kind, Ok(Kind::Segment | Kind::Polyline)).then(|| number(meeting.t[side]))
        });
        let [t, u] = [("t", t), ("u", u)]
            .map(|(name, value)| value.map(|value| format!(", {name} {value}")));
        Line {
            other: meeting.entities[theirs],
            parts: [meeting.parts[ours], meeting.parts[theirs]],
            point: meeting.point,
            values: format!("{kind}{}{}", t.unwrap_or_default(), u.unwrap_or_default()),
        }
    });
    if let Some(feet) = world.get::<Feet>(entity) {
        list(ui, "Feet", feet.len(), &|index| {
            let foot = &feet[index];
            Line {
                other: foot.entity,
                parts: [0, foot.part],
                point: foot.point,
                values: match world.get_entity(foot.entity).map(Kind::of) {
                    Ok(Kind::Segment | Kind::Polyline) => {
                        let t = along(foot.t, place_of(foot.t));
                        format!("{} away, t {t}", number(foot.distance))
                    }
                    _ => format!("{} away", number(foot.distance)),
                },
            }
        });
    }
    if let Some(projections) = world.get::<PlaneProjections>(entity) {
        list(ui, "Projections", projections.len(), &|index| Line {
            other: projections[index].entity,
            parts: [0, 0],
            point: projections[index].point,
            values: signed(projections[index].signed_distance),
        });
    }

    if let Some((other, parts)) = chosen {
        let mut selection = world.resource_mut::<InspectorSelection>();
        selection.compared = Some(other);
        selection.parts = parts;
    }
}

fn selected_subjects(lines: Lines, selection: Res<InspectorSelection>) -> Option<Subjects> {
    Subjects::of(&lines, &selection)
}

struct Line {
    other: Entity,
    /// The selection's part, then the other's.
    parts: [u32; 2],
    point: Vec3,
    values: String,
}

fn part_label(world: &World, entity: Entity, part: u32) -> String {
    let name = hierarchy::label(world, entity);
    match world.get::<Polyline>(entity) {
        Some(_) => format!("{name} [{part}]"),
        None => name,
    }
}
