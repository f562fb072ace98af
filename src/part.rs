//! One primitive in world space, and the `f64` tests that decide every query. No ECS and no SIMD.
//!
//! Each test depends only on the part and the query, so a result cannot depend on the order in
//! which the tree offers its parts.

mod bury;
mod gap;
mod glance;
mod meet;
mod ray;
mod sweep;

pub(crate) use gap::{Foot, Gap};
pub(crate) use glance::{Crossing, Glance};
pub use meet::IntersectionKind;
pub(crate) use meet::Meeting;
pub(crate) use ray::{Line, Strike};

use crate::{math::closest, tree::Space};
use bevy::math::DVec3;

/// The relative spacing of `f32`, in which users give their coordinates.
pub(crate) const EPSILON: f64 = f32::EPSILON as f64;

/// Relative to the coordinates involved, a length this small is `f64` rounding.
pub(crate) const NOISE: f64 = 1.0 / (1u64 << 44) as f64;

/// Relative to the coordinates involved, the least radius that anything is swept with. It is far
/// enough above [`NOISE`] to give a contact a direction, and far below anything `f32` can show.
const HAIR: f64 = 1.0 / (1u64 << 32) as f64;

/// A direction within this angle of a surface, in radians, runs along it.
pub(crate) const PARALLEL: f64 = 1e-9;

/// Two lines in space almost never meet exactly, so thin things meet when this close, relative to
/// the coordinates of each.
const THIN_MARGIN: f64 = 4.0 * EPSILON;

/// The points within `radius` of a segment: a body, a wall, a ball or a capsule.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Body {
    pub axis: [DVec3; 2],
    pub radius: f64,
}

impl Body {
    #[inline]
    pub fn point(point: DVec3) -> Self {
        Self { axis: [point; 2], radius: 0.0 }
    }

    #[inline]
    pub fn moved(self, by: DVec3) -> Self {
        Self { axis: self.axis.map(|end| end + by), ..self }
    }

    #[inline]
    pub fn centre(&self) -> DVec3 {
        self.axis[0].midpoint(self.axis[1])
    }

    #[inline]
    pub fn half_axis(&self) -> DVec3 {
        (self.axis[1] - self.axis[0]) * 0.5
    }

    #[inline]
    pub fn magnitude(&self) -> f64 {
        magnitude(&self.axis) + self.radius
    }

    /// A little more than storing `position` as `f32` can move it. The share of the radius keeps
    /// bodies near the origin clear of the kinks in rounded walls.
    #[inline]
    pub fn rounding(&self, position: DVec3) -> f64 {
        0.65 * EPSILON * position.length() + self.radius / 8192.0
    }
}

/// The largest coordinate of any of the points, without its sign.
#[inline]
pub(crate) fn magnitude(points: &[DVec3]) -> f64 {
    points.iter().fold(DVec3::ZERO, |most, point| most.max(point.abs())).max_element()
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Form {
    Capsule(Body),
    Triangle([DVec3; 3]),
    Plane {
        point: DVec3,
        normal: DVec3,
        /// How far rounding may have turned it, in radians.
        tilt: f64,
    },
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Part {
    pub form: Form,
    /// How far the rounding of its pose may have moved it. Gaps this small are closed.
    pub margin: f64,
    pub space: Space,
    /// Its pose turns it inside out, so its front is the other side.
    pub mirrored: bool,
}

impl Part {
    #[inline]
    pub fn radius(&self) -> f64 {
        match self.form {
            Form::Capsule(body) => body.radius,
            _ => 0.0,
        }
    }

    #[inline(always)]
    fn magnitude(&self) -> f64 {
        match &self.form {
            Form::Capsule(body) => body.magnitude(),
            Form::Triangle(corners) => magnitude(corners),
            Form::Plane { point, .. } => magnitude(&[*point]),
        }
    }

    /// The gap within which `body` counts as touching this part.
    #[inline(always)]
    pub fn tolerance(&self, body: &Body) -> f64 {
        let size = self.magnitude() + body.magnitude();
        let (margin, is_wire) = match self.form {
            Form::Capsule(own) => (self.margin, own.radius == 0.0 && self.space == Space::Spatial),
            Form::Triangle(corners) => (
                self.margin,
                body.radius == 0.0 && closest::is_sliver(corners, closest::area_normal(corners)),
            ),
            Form::Plane { point, tilt, .. } => {
                (self.margin + tilt * body.centre().distance(point), false)
            }
        };
        margin + size * if is_wire && body.radius == 0.0 { THIN_MARGIN } else { NOISE }
    }

    /// The unit normal of its front, if it is a surface with two sides.
    #[inline(always)]
    pub fn face_normal(&self) -> Option<DVec3> {
        let front = self.front()?;
        Some(if matches!(self.form, Form::Plane { .. }) {
            front
        } else {
            front * front.length_recip()
        })
    }

    /// The same, of any length.
    #[inline(always)]
    pub fn front(&self) -> Option<DVec3> {
        let normal = match self.form {
            Form::Capsule(Body { axis: [a, b], radius: 0.0 })
                if self.space == Space::Planar && a != b =>
            {
                DVec3::new(b.y - a.y, a.x - b.x, 0.0)
            }
            Form::Capsule(_) => return None,
            Form::Triangle(corners) => Some(closest::area_normal(corners))
                .filter(|&normal| !closest::is_sliver(corners, normal))?,
            Form::Plane { normal, .. } => return Some(normal),
        };
        Some(if self.mirrored { -normal } else { normal })
    }

    /// Any point of the surface that [`face_normal`](Self::face_normal) belongs to.
    #[inline]
    pub fn anchor(&self) -> DVec3 {
        match self.form {
            Form::Capsule(Body { axis: [point, _], .. })
            | Form::Triangle([point, ..])
            | Form::Plane { point, .. } => point,
        }
    }

    /// How much of each corner makes up the part's point that is nearest to `point`.
    /// A segment has two corners and a plane none.
    #[inline(always)]
    pub fn weights(&self, point: DVec3) -> DVec3 {
        match self.form {
            Form::Capsule(body) => {
                let t = closest::held_parameter(body.axis, point);
                DVec3::new(1.0 - t, t, 0.0)
            }
            Form::Triangle(corners) => triangle_weights(corners, point),
            Form::Plane { .. } => DVec3::ZERO,
        }
    }
}

#[inline]
fn triangle_weights(corners: [DVec3; 3], point: DVec3) -> DVec3 {
    let normal = closest::area_normal(corners);
    if !closest::is_sliver(corners, normal) {
        let weights = closest::scaled_weights(corners, normal, point).max(DVec3::ZERO);
        return weights * weights.element_sum().recip();
    }
    let edges = closest::edges(corners);
    let longest = DVec3::from(edges.map(|[a, b]| a.distance_squared(b))).max_position();
    let t = closest::held_parameter(edges[longest], point);
    DVec3::AXES[(longest + 1) % 3] * (1.0 - t) + DVec3::AXES[(longest + 2) % 3] * t
}
