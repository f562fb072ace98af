//! The tabs of switches: what is drawn, and how editing behaves.

use core::time::Duration;

use bevy::prelude::*;
use bevy_egui::egui::{self, Ui};

use super::widgets::{self, row, section, table};
use crate::index::GeometryIndex;
use crate::inspector::{DragPlane, InspectorSettings};
use crate::{GeometryGizmos, GeometrySettings, LayerNames};

pub(super) fn drawing(world: &mut World, ui: &mut Ui) {
    let planar = world.resource::<GeometryIndex>().is_planar();
    let names = &world.resource::<LayerNames>().clone();
    let mut store = world.get_resource_mut::<GizmoConfigStore>();
    match store.as_mut().and_then(|store| store.get_config_mut::<GeometryGizmos>()) {
        Some((config, gizmos)) => {
            ui.checkbox(&mut config.enabled, "Draw geometry");
            ui.add_enabled_ui(config.enabled, |ui| switches(ui, gizmos, planar));
            section(ui, "Layers shown", |ui| {
                widgets::layer_switches(ui, &mut gizmos.layers, names)
            });
        }
        None => {
            ui.label("This app has no GizmoPlugin, so nothing is drawn.");
        }
    }
    section(ui, "Layers tracked for intersections", |ui| {
        let mut tracked = world.resource::<GeometrySettings>().tracked;
        widgets::layer_switches(ui, &mut tracked, names);
        if tracked != world.resource::<GeometrySettings>().tracked {
            world.resource_mut::<GeometrySettings>().tracked = tracked;
        }
    });
}

fn switches(ui: &mut Ui, gizmos: &mut GeometryGizmos, planar: bool) {
    let switches = [
        (&mut gizmos.segments, "Segments"),
        (&mut gizmos.probes, "Probes"),
        (&mut gizmos.polylines, "Polylines"),
        (&mut gizmos.feet, "Feet"),
        (&mut gizmos.planes, "Planes"),
        (&mut gizmos.projections, "Projections"),
        (&mut gizmos.convexes, "Boxes and hulls"),
        (&mut gizmos.fills, "Fills"),
        (&mut gizmos.tile_grids, "Tile grids"),
        (&mut gizmos.one_ways, "One-way arrows"),
        (&mut gizmos.meshes, "Mesh wireframes"),
        (&mut gizmos.intersections, "Intersections"),
        (&mut gizmos.queries, "The game's queries"),
        (&mut gizmos.joints, "Joints and footing"),
        (&mut gizmos.sections, "The selected plane's sections"),
    ];
    table(ui, "switches", |ui| {
        for (index, (switch, name)) in switches.into_iter().enumerate() {
            ui.checkbox(switch, name);
            if index % 2 == 1 {
                ui.end_row();
            }
        }
    });
    ui.label("Marks: an X is a crossing, a ring a touch, a diamond an overlap and a triangle a query's hit.");
    table(ui, "sizes", |ui| {
        let mut seconds = gizmos.query_linger.as_secs_f32();
        let linger = |ui: &mut Ui| {
            widgets::number(ui, &mut seconds, |f| f.speed(0.02).range(0.0..=60.0).suffix(" s"))
        };
        if row(ui, "Queries linger for", linger) {
            gizmos.query_linger = Duration::try_from_secs_f32(seconds).unwrap_or_default();
        }
        row(ui, "Mark size", |ui| {
            ui.add(
                egui::Slider::new(&mut gizmos.mark_size, 2.0..=16.0)
                    .clamping(egui::SliderClamping::Edits),
            )
        });
        if !planar {
            row(ui, "Plane size", |ui| {
                widgets::number(ui, &mut gizmos.plane_size, |f| f.speed(0.05).range(0.0..=1e6))
            });
        }
    });
}

pub(super) fn editing(world: &mut World, ui: &mut Ui) {
    let planar = world.resource::<GeometryIndex>().is_planar();
    let mut settings = world.resource_mut::<InspectorSettings>();
    ui.checkbox(&mut settings.edit_in_scene, "Select and drag in the scene");
    if planar {
        ui.checkbox(&mut settings.pan_and_zoom, "Zoom with the wheel, pan with the middle button");
    } else {
        ui.horizontal(|ui| {
            ui.label("Move in");
            for (plane, name) in [
                (DragPlane::Screen, "Screen"),
                (DragPlane::Xz, "XZ"),
                (DragPlane::Xy, "XY"),
                (DragPlane::Yz, "YZ"),
            ] {
                ui.radio_value(&mut settings.drag_plane, plane, name);
            }
        });
    }
    section(ui, "Snap to", |ui| {
        let snapping = &mut settings.snapping;
        ui.checkbox(&mut snapping.ends, "End points and probes");
        ui.checkbox(&mut snapping.intersections, "Intersections");
        ui.checkbox(&mut snapping.feet, "Feet and right angles");
        ui.horizontal(|ui| {
            ui.checkbox(&mut snapping.grid, "A grid of");
            widgets::number(ui, &mut snapping.grid_step, |field| {
                field.speed(0.05).range(1e-3..=1e6)
            });
        });
    });
    ui.label("While dragging, Shift suspends snapping and Esc puts the shape back.");
}
