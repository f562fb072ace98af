//! Exact, fast geometry queries for Bevy games, in 2D and 3D, without a physics engine.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

// Each module uses only those above it.
mod parallel;

mod tree;

pub mod math;

mod part;

mod shapes;

mod index;

mod query;

mod measure;
mod motion;

use bevy::prelude::*;
use tree::Space;

/// Everything but [`math`].
pub mod prelude {
    #[cfg(feature = "mesh")]
    pub use crate::shapes::MeshShape;
    pub use crate::{
        GeometryProbePlugin, GeometrySystems,
        index::{Fault, sync_geometry},
        measure::{
            GeometrySettings, Intersection, IntersectionEnded, IntersectionStarted, Intersections,
        },
        motion::{FieldOfView, Gait, Slide, VisibleArea, Walk},
        part::IntersectionKind,
        query::{Filter, GeometryQuery, Hit, Side},
        shapes::{
            Feet, Foot, Layers, Linking, Plane, PlaneProjection, PlaneProjections, Polyline, Probe,
            Segment, Zone,
        },
    };
}

pub use prelude::*;

/// Adds all that is compiled in and that the app can support. The default is for 3D.
#[derive(Clone, Copy, Debug, Default)]
pub struct GeometryProbePlugin {
    space: Space,
}

impl GeometryProbePlugin {
    /// For 2D, where z is draw order and is ignored.
    pub fn planar() -> Self {
        Self { space: Space::Planar }
    }
}

impl Plugin for GeometryProbePlugin {
    fn build(&self, app: &mut App) {
        app.register_type::<Segment>()
            .register_type::<Plane>()
            .register_type::<Polyline>()
            .register_type::<Probe>()
            .register_type::<Layers>()
            .register_type::<Zone>()
            .register_type::<GeometrySettings>()
            .init_resource::<query::QueryTrace>();

        let steps =
            || (GeometrySystems::Sync, GeometrySystems::Measure, GeometrySystems::Draw).chain();
        app.configure_sets(PostStartup, steps())
            .configure_sets(PostUpdate, steps().after(TransformSystems::Propagate));
        #[cfg(feature = "mesh")]
        app.register_type::<MeshShape>().configure_sets(
            PostUpdate,
            GeometrySystems::Sync.after(bevy::asset::AssetEventSystems),
        );

        index::plugin(app, self.space);
        measure::plugin(app);
    }
}

/// The plugin's steps, which run in this order in `PostStartup` and, after transforms have
/// propagated, in `PostUpdate`. Queries need no ordering against them.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum GeometrySystems {
    /// Takes in what has changed.
    Sync,
    /// Updates [`Feet`], [`PlaneProjections`] and [`Intersections`], and triggers their events.
    Measure,
    /// Draws the gizmos.
    Draw,
}
