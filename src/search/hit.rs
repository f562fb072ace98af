//! What queries find.

use super::Rank;
use crate::index::Candidate;
use crate::math::{AnyDirection, Vector};
use crate::primitive::{Contact, PointProjection};
use bevy::{math::DVec3, prelude::*};

/// A place on a shape that a query found, in world space.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
#[non_exhaustive]
pub struct Hit<V: Vector = Vec3> {
    /// The shape. For a mesh, the `Mesh3d` entity.
    pub entity: Entity,
    /// For a mesh, the entity with the `MeshShape`, such as the root of a glTF scene. Otherwise the
    /// same as `entity`.
    pub owner: Entity,
    /// Which wall of a polyline, triangle of a mesh or [cell](crate::prelude::TileGrid::cell_of) of a
    /// grid; otherwise 0.
    pub part: u32,
    /// On the shape's surface; or the query's own point, if that is inside a solid.
    pub point: V,
    /// Out of the shape, on the side that the query is on.
    pub normal: V::Dir,
    /// How far the ray or the body went, or how far away the shape is. Zero for an overlap.
    pub distance: f32,
    /// How far the query must move along `normal` to stop overlapping. Otherwise zero.
    pub depth: f32,
    /// Which side of a surface was hit.
    pub side: Side,
    /// How far along a segment or a polyline's wall, from 0 to 1. Otherwise zero.
    pub t: f32,
    /// The barycentric weights of `point` on a triangle. Otherwise zero.
    pub weights: Vec3,
}

/// A side of a surface. Solids, and thin segments in 3D, have only a front.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Reflect)]
pub enum Side {
    /// Where a plane's normal points, where a triangle's corners run anticlockwise, or the right of
    /// a 2D wall going from start to end. For meshes and anticlockwise outlines, the outside.
    Front,
    /// The other one.
    Back,
}

impl Hit {
    #[inline(always)]
    pub(crate) fn new(
        candidate: &Candidate,
        point: DVec3,
        normal: DVec3,
        weights: Vec3,
        side: Side,
        distance: f64,
    ) -> Self {
        let is_triangle = candidate.part.corners().len() == 3;
        Self {
            entity: candidate.entity(),
            owner: candidate.owner,
            part: candidate.number,
            point: point.as_vec3(),
            // Adding zero makes -0 into 0. Which of the two `min` and `max` give varies by platform.
            normal: Dir3::new_unchecked(normal.as_vec3() + 0.0),
            distance: distance as f32 + 0.0,
            depth: 0.0,
            side,
            t: if is_triangle { 0.0 } else { weights.y },
            weights: if is_triangle { weights } else { Vec3::ZERO },
        }
    }

    #[inline(always)]
    pub(crate) fn at_projection(
        candidate: &Candidate,
        projection: &PointProjection,
        distance: f64,
    ) -> Self {
        let PointProjection { contact, weights, is_behind } = *projection;
        let side = if is_behind { Side::Back } else { Side::Front };
        Self::new(candidate, contact.point, contact.normal, weights, side, distance)
    }

    /// The hit for a body that has moved `distance` to a contact.
    #[inline(always)]
    pub(crate) fn at_contact(candidate: &Candidate, contact: &Contact, distance: f64) -> Self {
        let is_behind = candidate.part.front().is_some_and(|front| front.dot(contact.normal) < 0.0);
        let side = if is_behind { Side::Back } else { Side::Front };
        let weights = candidate.part.weights(contact.point).as_vec3();
        let hit = Self::new(candidate, contact.point, contact.normal, weights, side, distance);
        Self { depth: (0.0 - contact.distance).max(0.0) as f32, ..hit }
    }

    #[inline(always)]
    pub(crate) fn lower<V: Vector>(self) -> Hit<V> {
        let Self { entity, owner, part, point, normal, distance, depth, side, t, weights } = self;
        let (point, normal) = (V::lower(point), V::Dir::lower(normal));
        Hit { entity, owner, part, point, normal, distance, depth, side, t, weights }
    }

    pub(crate) fn lower_all<V: Vector>(hits: impl IntoIterator<Item = Self>) -> Vec<Hit<V>> {
        hits.into_iter().map(Self::lower).collect()
    }

    pub(crate) fn rank(&self) -> Rank {
        Rank::new(self.distance.into(), self.entity, self.part)
    }
}

impl<V: Vector> Hit<V> {
    pub(crate) fn lift(self) -> Hit {
        let Self { entity, owner, part, point, normal, distance, depth, side, t, weights } = self;
        let (point, normal) = (point.lift(), normal.lift());
        Hit { entity, owner, part, point, normal, distance, depth, side, t, weights }
    }
}
