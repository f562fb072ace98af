//! The table of counts and timings.

use crate::{common::Readout, crowd::Load, level::Level};
use bevy::{
    diagnostic::{Diagnostic, DiagnosticPath, DiagnosticsStore, RegisterDiagnostic},
    prelude::*,
    time::common_conditions::on_real_timer,
};
use bevy_geometry_probe::prelude::*;
use std::{collections::VecDeque, time::Duration};

pub const RAYS: DiagnosticPath = DiagnosticPath::const_new("stress/rays");

/// Each time is the median of this many frames, so that one slow frame does not move it.
const FRAMES: usize = 15;

pub fn plugin(app: &mut App) {
    app.register_diagnostic(Diagnostic::new(RAYS))
        .init_resource::<FrameTimes>()
        .add_systems(Update, (time_frame, show.run_if(on_real_timer(Duration::from_millis(250)))));
}

/// The last whole frames with neither gizmos nor inspector, with each alone and with both. Unlike
/// the crate's diagnostics, these include rendering.
#[derive(Resource, Default)]
struct FrameTimes([VecDeque<f64>; 4]);

fn time_frame(
    mut times: ResMut<FrameTimes>,
    load: Res<Load>,
    store: Res<GizmoConfigStore>,
    inspector: Res<InspectorSettings>,
    time: Res<Time<Real>>,
) {
    if load.is_changed() {
        *times = default();
    }
    let has_gizmos = store.config::<GeometryGizmos>().0.enabled;
    let recent = &mut times.0[usize::from(has_gizmos) + 2 * usize::from(inspector.visible)];
    recent.truncate(FRAMES - 1);
    recent.push_front(time.delta_secs_f64() * 1e3);
}

fn show(
    mut readout: Single<&mut Text, With<Readout>>,
    diagnostics: Res<DiagnosticsStore>,
    times: Res<FrameTimes>,
    (level, load, intersections): (Res<Level>, Res<Load>, Res<Intersections>),
) {
    let count = |name: &str, count: usize| format!("{name:<22}{count:>9}");
    let time = |name: &str, time: Option<f64>| match time {
        Some(time) => format!("  {name:<20}{time:>9.2}"),
        None => format!("  {name:<20}{:>9}", "not tried"),
    };
    let cost = |name, path| {
        let values: Vec<f64> =
            diagnostics.get(path).into_iter().flat_map(Diagnostic::values).copied().collect();
        time(name, median(values.into_iter().rev().take(FRAMES)))
    };
    let frame = |name, index: usize| time(name, median(times.0[index].iter().copied()));
    readout.0 = [
        count("Walls", level.walls.len()),
        count("Moving segments", load.segments()),
        count("Probes", load.probes()),
        count("Rays a frame", load.rays()),
        match intersections.is_paused() {
            true => "Too many intersections to track".into(),
            false => count("Intersections", intersections.len()),
        },
        "\nThe crate's work, ms a frame".into(),
        cost("updating the index", &GeometryDiagnostics::SYNC),
        cost("intersections, feet", &GeometryDiagnostics::MEASURE),
        cost("rays", &RAYS),
        cost("gizmos", &GeometryDiagnostics::DRAW),
        cost("inspector", &GeometryDiagnostics::INSPECTOR),
        "\nWhole frame with rendering, ms".into(),
        frame("with neither", 0),
        frame("with gizmos", 1),
        frame("with the inspector", 2),
        frame("with both", 3),
        "G and F1 switch between these.".into(),
    ]
    .join("\n");
}

fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied()
}
