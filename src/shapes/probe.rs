//! Probes, and the results that they carry.

use super::Layers;
#[cfg(doc)]
use super::{Convex, Plane, Polyline, Segment};
use bevy::prelude::*;
use smallvec::SmallVec;

/// A point that is measured against the shapes around it each frame. The results are in its
/// [`Feet`] and [`PlaneProjections`]. It ignores the shapes on itself and its descendants.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_geometry_probe::prelude::*;
/// fn report(probes: Query<&Feet, Changed<Feet>>) {
///     for foot in probes.iter().filter_map(|feet| feet.first()) {
///         info!("the nearest wall is {} away", foot.distance);
///     }
/// }
/// # bevy::ecs::system::assert_is_system(report);
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_geometry_probe"]
#[require(Transform, Feet, PlaneProjections)]
pub struct Probe {
    /// How far it looks, in world units. By default, infinitely far.
    pub range: f32,
    /// The most feet that it keeps, and the most projections. By default, 8.
    pub limit: usize,
    /// The layers that it looks at. By default, all.
    pub layers: Layers,
    /// Whether it has one foot on each shape of any kind, at the nearest point. By default it has one
    /// on each [`Segment`], each [`Convex`] and each wall of a [`Polyline`], and none on other shapes.
    pub per_shape: bool,
}

impl Default for Probe {
    fn default() -> Self {
        Self { range: f32::INFINITY, limit: 8, layers: Layers::ALL, per_shape: false }
    }
}

/// A [`Probe`]'s feet on the shapes around it, nearest first.
#[derive(Component, Clone, Debug, Default, PartialEq, Deref, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
pub struct Feet {
    #[deref]
    feet: Vec<Foot>,
    // Copied from the feet, so that checking a stationary probe needs no pointer access.
    #[reflect(ignore)]
    pub(crate) entity_indices: SmallVec<u32, 8>,
    #[reflect(ignore)]
    pub(crate) last_distance: f32,
}

impl Feet {
    pub(crate) fn new(feet: Vec<Foot>) -> Self {
        let entity_indices = feet.iter().map(|foot| foot.entity.index_u32()).collect();
        Self { entity_indices, last_distance: feet.last().map_or(0.0, |foot| foot.distance), feet }
    }
}

/// Where the perpendicular from a probe meets a wall or a segment's axis, in world space.
///
/// On any other shape it is the nearest point, which inside a [`Convex`] or a tile is the probe itself.
/// `on_line` is then the same point, and `t` and `along` are 0.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
pub struct Foot {
    /// The shape.
    pub entity: Entity,
    /// Which wall of a polyline, triangle of a mesh or cell of a grid; otherwise 0.
    pub part: u32,
    /// The foot, clamped to the segment.
    pub point: Vec3,
    /// The foot on the endless line.
    pub on_line: Vec3,
    /// How far along `on_line` is: 0 at the start, 1 at the end.
    pub t: f32,
    /// From the shape's start to `point`, along its walls, in world units. Unless the shape is
    /// scaled, [`Polyline::sample`] of it gives `point` in local space.
    pub along: f32,
    /// From the probe to `point`.
    pub distance: f32,
}

/// A [`Probe`]'s projections onto [`Plane`]s, nearest first.
#[derive(Component, Clone, Debug, Default, PartialEq, Deref, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
pub struct PlaneProjections(pub(crate) Vec<PlaneProjection>);

/// The point of a plane that is nearest to a probe, in world space.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
pub struct PlaneProjection {
    /// The plane.
    pub entity: Entity,
    /// The probe's projection.
    pub point: Vec3,
    /// Positive where the probe is in front.
    pub signed_distance: f32,
}
