//! Questions asked on demand.
//!
//! The public methods are thin generic shells. They lift their arguments to three axes and call a
//! [`Search`], which is not generic and so is compiled with this crate's optimisation, not the game's.

mod aim;
mod batch;
mod filter;
mod hit;
mod nearest;
mod proximity;
mod rank;
mod rays;
mod seam;
mod sight;
mod sweep;
mod trace;

pub(crate) use aim::Aim;
pub use filter::Filter;
pub use hit::{Hit, Side};
pub(crate) use rank::{Rank, Ranked};
pub(crate) use sweep::{Crowding, Obstacle};
pub(crate) use trace::QueryTrace;
#[cfg(feature = "gizmos")]
pub(crate) use trace::TracedQuery;

use crate::{
    index::{Fault, Found, FreshnessWanted, GeometryIndex, Kinds, Region, Scene, Shape, Tag},
    math::Vector,
    part::Body,
    shapes::Segment,
    tree::{MAX_COORDINATE, Space, is_in_range},
};
use bevy::{ecs::system::SystemParam, math::DVec3, prelude::*};
use core::ops::ControlFlow;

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
        let Scene { segments, polylines, meshes, .. } = &self.index.scene;
        segments.validate().and(polylines.validate()).and(meshes.validate())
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
        Search {
            index: &self.index,
            filter,
            trace: self.trace.as_deref().filter(|trace| trace.is_recording()),
        }
    }
}

#[cold]
fn warn_of_2d_query() {
    warn_once!(
        "A 2D query was made under the 3D plugin, so it runs in the plane z = 0 and misses shapes drawn at other depths. For a 2D game, add GeometryProbePlugin::planar()."
    );
}

/// The index, seen through one filter.
#[derive(Clone, Copy)]
pub(crate) struct Search<'a> {
    pub index: &'a GeometryIndex,
    pub filter: &'a Filter<'a>,
    pub trace: Option<&'a QueryTrace>,
}

/// Whether zones take part in a search.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Zones {
    Always,
    /// Only if the filter asks for them.
    OnRequest,
}

impl<'a> Search<'a> {
    #[inline(always)]
    pub fn scene(self) -> &'a Scene {
        &self.index.scene
    }

    #[inline(always)]
    fn admits(self, tag: Tag, zones: Zones) -> bool {
        (!tag.is_zone() || zones == Zones::Always || self.filter.zones)
            && self.filter.admits(tag.entity, &self.index.lineage)
    }

    /// For a [`Visitor`](crate::index::Visitor): enters the shapes that are admitted.
    #[inline(always)]
    fn enter(self, shape: Shape, zones: Zones, limit: f32) -> ControlFlow<f32> {
        if self.admits(shape.tag(), zones) {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(limit)
        }
    }

    /// Calls `visit` with each admitted part that may be within the limit, and the limit so far.
    /// It returns the new limit, or `STOP`.
    #[inline]
    pub fn visit_parts(
        self,
        region: &impl Region,
        zones: Zones,
        limit: f32,
        mut visit: impl FnMut(&Found, f32) -> f32,
    ) {
        self.scene().visit_shapes(Kinds::All, region, self.filter.layers, limit, |shape, limit| {
            if !self.admits(shape.tag(), zones) {
                return limit;
            }
            shape.visit_parts(self.scene().engine, region, limit, &mut visit)
        });
    }

    /// A caller's point, if it is within the limits.
    #[inline(always)]
    pub fn point(self, point: Vec3) -> Option<DVec3> {
        let point = self.scene().space().keep(point);
        Self::is_in_range(point.into()).then(|| point.as_dvec3())
    }

    #[inline(always)]
    fn is_in_range(point: Vec3A) -> bool {
        let is_in_range = is_in_range(point);
        if !is_in_range && point.is_finite() {
            warn_of_far_query();
        }
        is_in_range
    }

    /// A caller's motion, shortened if it would cross the whole range of coordinates.
    pub fn motion(self, motion: Vec3) -> Option<DVec3> {
        let motion = self.scene().space().keep(motion).as_dvec3();
        motion.is_finite().then(|| motion.clamp_length_max(4.0 * f64::from(MAX_COORDINATE)))
    }

    /// A caller's body, placed.
    pub fn body(self, body: Segment, at: Vec3) -> Option<Body> {
        let axis = [self.point(body.start)?, self.point(body.end)?];
        let at = self.point(at)?;
        (0.0..=MAX_COORDINATE)
            .contains(&body.radius)
            .then(|| Body { axis, radius: body.radius.into() }.moved(at))
    }
}

#[cold]
fn warn_of_far_query() {
    warn_once!(
        "A query has a coordinate beyond the limit of {MAX_COORDINATE:e}, so it finds nothing. To look without limit, use a ray with an infinite max_distance."
    );
}
