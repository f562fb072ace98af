//! Axis-aligned bounding boxes.

use super::Row;
use crate::space::Space;
use crate::tolerance::{CULL_SLACK, LEAST_SLACK};
use bevy::math::{Vec3, Vec3A, Vec3Swizzles, Vec4};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Aabb {
    pub min: Vec3A,
    pub max: Vec3A,
}

impl Aabb {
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
    pub fn meets(self, other: Self) -> bool {
        (self.min.cmple(other.max) & self.max.cmpge(other.min)).all()
    }

    #[inline]
    pub fn centre(self) -> Vec3A {
        (self.min + self.max) * 0.5
    }

    #[inline]
    pub fn size(self) -> Vec3A {
        self.max - self.min
    }

    /// How far outside the box a point is, on the axis where that is most. Negative inside.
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

    /// Half its surface area, or in 2D half its perimeter. The chance of a hit is proportional to
    /// it.
    #[inline]
    pub(super) fn half_area(self, space: Space) -> f32 {
        let size = self.size().max(Vec3A::ZERO);
        match space {
            Space::Planar => size.x + size.y,
            Space::Spatial => size.dot(size.yzx()),
        }
    }
}
