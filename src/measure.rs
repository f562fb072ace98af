//! What is measured each frame, where something has changed.

mod finding;
mod intersections;
mod probes;
mod tracking;

pub use intersections::{Intersection, Intersections};
pub use tracking::{IntersectionEnded, IntersectionStarted};

use crate::{GeometrySystems, index::GeometryIndex, shapes::Layers};
use bevy::prelude::*;

pub(crate) fn plugin(app: &mut App) {
    let systems = || {
        let measure = (probes::measure, tracking::track);
        (measure, forget_changes).chain_ignore_deferred().in_set(GeometrySystems::Measure)
    };
    app.init_resource::<GeometrySettings>()
        .init_resource::<Intersections>()
        .init_resource::<tracking::Tracker>()
        .add_systems(PostStartup, systems())
        .add_systems(PostUpdate, systems());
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

fn forget_changes(mut index: ResMut<GeometryIndex>) {
    index.changed_shapes.clear();
    index.changed_probes.clear();
}
