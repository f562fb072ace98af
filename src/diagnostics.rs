//! Frame costs and counts, reported through Bevy's diagnostics.

use bevy::diagnostic::{
    Diagnostic, DiagnosticPath, Diagnostics, DiagnosticsPlugin, RegisterDiagnostic,
};
use bevy::prelude::*;

use crate::Intersections;
use crate::index::{GeometryIndex, SHAPE_KINDS};
use crate::stopwatch::Spent;

/// The paths of this crate's diagnostics, which are kept in an app that has Bevy's
/// [`DiagnosticsPlugin`]. Times are in milliseconds of CPU work per frame.
///
/// ```
/// # use bevy::{diagnostic::DiagnosticsStore, prelude::*};
/// # use bevy_geometry_probe::prelude::*;
/// fn report(store: Res<DiagnosticsStore>) {
///     if let Some(time) = store.get(&GeometryDiagnostics::SYNC).and_then(|d| d.average()) {
///         info!("keeping the index fresh takes {time:.2} ms a frame");
///     }
/// }
/// ```
pub struct GeometryDiagnostics;

impl GeometryDiagnostics {
    /// The time of all syncs of the index.
    pub const SYNC: DiagnosticPath = DiagnosticPath::const_new("geometry/sync");
    /// The time to move characters.
    pub const MOVE: DiagnosticPath = DiagnosticPath::const_new("geometry/move");
    /// The time to measure feet, projections and intersections.
    pub const MEASURE: DiagnosticPath = DiagnosticPath::const_new("geometry/measure");
    /// The time to gather the gizmos' lines. Bevy's rendering of them is not counted.
    pub const DRAW: DiagnosticPath = DiagnosticPath::const_new("geometry/draw");
    /// The time of the inspector's systems. egui's tessellation and rendering are not counted.
    pub const INSPECTOR: DiagnosticPath = DiagnosticPath::const_new("geometry/inspector");
    /// The number of segments, balls and capsules.
    pub const SEGMENTS: DiagnosticPath = DiagnosticPath::const_new("geometry/segments");
    /// The number of planes.
    pub const PLANES: DiagnosticPath = DiagnosticPath::const_new("geometry/planes");
    /// The number of polylines.
    pub const POLYLINES: DiagnosticPath = DiagnosticPath::const_new("geometry/polylines");
    /// The number of boxes and hulls.
    pub const CONVEXES: DiagnosticPath = DiagnosticPath::const_new("geometry/convexes");
    /// The number of tile grids.
    pub const TILE_GRIDS: DiagnosticPath = DiagnosticPath::const_new("geometry/tile_grids");
    /// The number of `OneWay` entities.
    pub const ONE_WAYS: DiagnosticPath = DiagnosticPath::const_new("geometry/one_ways");
    /// The number of mesh instances.
    pub const MESHES: DiagnosticPath = DiagnosticPath::const_new("geometry/meshes");
    /// The number of probes.
    pub const PROBES: DiagnosticPath = DiagnosticPath::const_new("geometry/probes");
    /// The number of intersections.
    pub const INTERSECTIONS: DiagnosticPath = DiagnosticPath::const_new("geometry/intersections");

    /// In the order of `Stage`.
    pub(crate) const TIMES: [DiagnosticPath; 5] =
        [Self::SYNC, Self::MOVE, Self::MEASURE, Self::DRAW, Self::INSPECTOR];

    pub(crate) fn counts() -> impl Iterator<Item = DiagnosticPath> {
        let shapes = SHAPE_KINDS.iter().map(|kind| DiagnosticPath::const_new(kind.diagnostic));
        shapes.chain([Self::INTERSECTIONS])
    }
}

/// Registers the diagnostics, once, if the app keeps any.
pub(crate) fn attach(app: &mut App) {
    if !app.is_plugin_added::<DiagnosticsPlugin>() || app.world().contains_resource::<Spent>() {
        return;
    }
    for path in GeometryDiagnostics::TIMES {
        app.register_diagnostic(Diagnostic::new(path).with_suffix("ms"));
    }
    for path in GeometryDiagnostics::counts() {
        app.register_diagnostic(Diagnostic::new(path).with_smoothing_factor(0.0));
    }
    app.init_resource::<Spent>().add_systems(Last, report);
}

fn report(
    spent: Res<Spent>,
    index: Res<GeometryIndex>,
    intersections: Res<Intersections>,
    mut diagnostics: Diagnostics,
) {
    for (path, time) in GeometryDiagnostics::TIMES.iter().zip(spent.take()) {
        diagnostics.add_measurement(path, || time);
    }
    let counts = SHAPE_KINDS.iter().map(|kind| (kind.count)(&index.scene));
    for (path, count) in GeometryDiagnostics::counts().zip(counts.chain([intersections.len()])) {
        diagnostics.add_measurement(&path, || count as f64);
    }
}
