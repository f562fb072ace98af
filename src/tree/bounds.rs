//! Axis-aligned boxes, and the slack that makes `f32` tests on them safe.

use super::{Row, Space};
use bevy::math::{Vec3, Vec3A, Vec3Swizzles, Vec4};

/// The largest coordinate that the crate takes. Its cube still fits in an `f32`.
pub(crate) const MAX_COORDINATE: f32 = 1e12;

/// Whether no coordinate is beyond [`MAX_COORDINATE`], or NaN.
#[inline(always)]
pub(crate) fn is_in_range(point: impl Into<Vec3A>) -> bool {
    point.into().abs().cmple(Vec3A::splat(MAX_COORDINATE)).all()
}

/// What a cull allows for its own rounding, relative to the coordinates that go into it.
/// Boxes carry the share for their coordinates and queries the share for theirs.
pub(crate) const CULL_SLACK: f32 = 16.0 * f32::EPSILON;

/// Slack for coordinates so small that their squares underflow.
pub(crate) const LEAST_SLACK: f32 = 1e-16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Bounds {
    pub min: Vec3A,
    pub max: Vec3A,
}

impl Bounds {
    pub const EMPTY: Self = Self { min: Vec3A::INFINITY, max: Vec3A::NEG_INFINITY };
    pub const ALL: Self = Self { min: Vec3A::NEG_INFINITY, max: Vec3A::INFINITY };

    #[inline]
    pub fn around(points: &[Vec3]) -> Self {
        points.iter().fold(Self::EMPTY, |bounds, &point| {
            let point = point.into();
            bounds.union(Self { min: point, max: point })
        })
    }

    /// The box around eight boxes, given as the low and high faces on each axis.
    #[inline(always)]
    pub fn around_rows(rows: [[Row; 2]; 3]) -> Self {
        let halves = |row: Row| (Vec4::from_slice(&row), Vec4::from_slice(&row[4..]));
        let mut bounds = Self::EMPTY;
        for (axis, [low, high]) in rows.into_iter().enumerate() {
            let (low, high) = (halves(low), halves(high));
            bounds.min[axis] = low.0.min(low.1).min_element();
            bounds.max[axis] = high.0.max(high.1).max_element();
        }
        bounds
    }

    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    #[inline]
    pub fn grown(self, by: f32) -> Self {
        Self { min: self.min - by, max: self.max + by }
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.min.x > self.max.x
    }

    #[inline]
    pub fn contains(self, other: Self) -> bool {
        (self.min.cmple(other.min) & self.max.cmpge(other.max)).all()
    }

    #[inline]
    pub fn centre(self) -> Vec3A {
        (self.min + self.max) * 0.5
    }

    #[inline]
    pub fn size(self) -> Vec3A {
        self.max - self.min
    }

    /// How far outside a point is on its worst axis. Negative inside.
    #[inline]
    pub fn overshoot(self, point: Vec3A) -> f32 {
        (self.min - point).max(point - self.max).max_element()
    }

    /// The largest coordinate of any corner, without its sign.
    #[inline]
    pub fn magnitude(self) -> f32 {
        self.max.max(-self.min).max_element()
    }

    /// The slack that culls need for anything inside this box.
    #[inline]
    pub fn slack(self) -> f32 {
        self.magnitude() * CULL_SLACK + LEAST_SLACK
    }

    #[inline]
    pub fn with_slack(self) -> Self {
        self.grown(self.slack())
    }

    /// In proportion to the chance that a random ray hits the box: its perimeter or its surface.
    #[inline]
    pub(super) fn exposure(self, space: Space) -> f32 {
        let size = self.size().max(Vec3A::ZERO);
        match space {
            Space::Planar => size.x + size.y,
            Space::Spatial => size.dot(size.yzx()),
        }
    }
}
