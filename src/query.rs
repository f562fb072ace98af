//! `GeometryQuery`, with each of its queries in a file.
//!
//! The public methods are thin and generic. They convert their arguments to three axes and call
//! code that is not generic, so that it is compiled with this crate's optimisation and not the game's.

mod line_of_sight;
#[cfg(feature = "mesh")]
mod mesh_surfaces;
mod nearest;
mod overlap;
mod ray;
mod ray_batch;
mod ricochet;
mod section;
mod sweep;
mod visibility;

#[cfg(feature = "mesh")]
pub use mesh_surfaces::{MeshSurfaces, SurfacePoint};
pub use ricochet::Ricochet;
pub use section::Section;
pub use visibility::{FieldOfView, VisibleArea};

use crate::index::{Fault, FreshnessWanted, GeometryIndex};
use crate::math::Vector;
use crate::search::{Filter, QueryTrace, Search};
use crate::space::Space;
use bevy::{ecs::system::SystemParam, prelude::*};

/// Raycasts, nearest points, overlaps and movement, against every shape in the world.
///
/// It sees all that the systems ordered before this one have done, with nothing to annotate, but
/// not this system's own writes. It only reads, so it works inside `par_iter` and beside
/// `Query<&mut Transform>`.
///
/// Pass 2D types to get 2D types back. Every `filter` is a [`Layers`](crate::prelude::Layers) or a
/// [`Filter`]. A `max_distance` may be infinite. A query with a NaN, an infinite point or a
/// coordinate beyond 10¹² finds nothing and moves nothing. Of two hits at the same distance, the
/// first is the one with the lower entity index, and then the lower part number.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_geometry_probe::prelude::*;
/// # #[derive(Component)] struct Turret;
/// fn aim(turrets: Query<(Entity, &Transform), With<Turret>>, geometry: GeometryQuery) {
///     for (turret, pose) in &turrets {
///         let ray = Ray3d::new(pose.translation, pose.forward());
///         if let Some(hit) = geometry.cast_ray(ray, 100.0, Filter::ignoring(turret)) {
///             info!("{} is {} away", hit.entity, hit.distance);
///         }
///     }
/// }
/// # bevy::ecs::system::assert_is_system(aim);
/// ```
#[derive(SystemParam)]
pub struct GeometryQuery<'w> {
    #[system_param(validation_message = "GeometryQuery needs GeometryProbePlugin")]
    index: Res<'w, GeometryIndex>,
    trace: Option<Res<'w, QueryTrace>>,
    freshness: Res<'w, FreshnessWanted>,
}

impl<'w> GeometryQuery<'w> {
    /// The shapes and probes that are being left out for bad input, and why.
    pub fn skipped(&self) -> impl Iterator<Item = (Entity, &Fault)> {
        self.index.skipped()
    }

    /// Checks that the index's trees are well formed. It is for this crate's tests.
    #[doc(hidden)]
    pub fn validate(&self) -> Result<(), &'static str> {
        self.index.scene.segments.validate()?;
        self.index.scene.instances.trees().try_for_each(|tree| tree.validate())
    }

    /// The same queries, but never drawn by the inspector.
    pub fn untraced(&self) -> Self {
        Self { index: Res::clone(&self.index), trace: None, freshness: Res::clone(&self.freshness) }
    }

    #[inline]
    pub(crate) fn search<'a, V: Vector>(&'a self, filter: &'a Filter) -> Search<'a> {
        if V::IS_2D && self.index.scene.space() == Space::Spatial {
            warn_of_2d_query();
        }
        let mut search = Search::new(&self.index, filter);
        search.sees_interiors = true;
        search.trace = self.trace.as_deref().filter(|trace| trace.is_recording());
        search
    }
}

#[cold]
fn warn_of_2d_query() {
    warn_once!(
        "A 2D query was made under the 3D plugin, so it runs in the plane z = 0 and misses shapes drawn at other depths. For a 2D game, add GeometryProbePlugin::planar()."
    );
}
