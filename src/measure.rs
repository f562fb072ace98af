//! Feet, projections and intersections, which are measured again where something has changed.

mod broad_phase;
mod convex_pairs;
mod events;
mod intersections;
mod narrow_phase;
mod pause;
mod probes;
mod tracking;

pub use events::{IntersectionEnded, IntersectionStarted};
pub use intersections::{Intersection, Intersections};

use crate::GeometrySystems;
use crate::index::{GeometryIndex, Unmeasured};
use crate::shapes::Layers;
use crate::stopwatch::{Stage, Stopwatch};
use bevy::prelude::*;

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<GeometrySettings>()
        .init_resource::<Intersections>()
        .init_resource::<tracking::TrackingState>()
        .add_systems(PostStartup, measure.in_set(GeometrySystems::Measure))
        .add_systems(PostUpdate, measure.in_set(GeometrySystems::Measure));
}

/// Settings for [`Intersections`]. Insert it before the plugin, or change it at any time.
#[derive(Resource, Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[reflect(Resource, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_geometry_probe"]
pub struct GeometrySettings {
    /// Only pairs in which both shapes are on one of these layers are tracked. By default, all.
    /// [`Layers::NONE`] switches tracking off.
    pub tracked: Layers,
    /// With more intersections than this, tracking [pauses](Intersections::is_paused).
    /// By default 1,048,576.
    pub max_intersections: usize,
}

impl Default for GeometrySettings {
    fn default() -> Self {
        Self { tracked: Layers::ALL, max_intersections: 1 << 20 }
    }
}

/// It must stay one system: a sync between reading the changes and clearing them would lose some.
fn measure(
    index: Res<GeometryIndex>,
    mut changed: ResMut<Unmeasured>,
    probes: probes::Probes,
    mut tracker: tracking::Tracker,
    stopwatch: Stopwatch,
) {
    let _timing = stopwatch.start(Stage::Measure);
    probes::update(&index, &changed, probes);
    tracker.update(&index, &changed.shapes);
    changed.shapes.clear();
    changed.probes.clear();
}
