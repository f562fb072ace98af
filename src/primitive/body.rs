//! The thing that a query places or moves.

use super::magnitude;
use crate::tolerance::{POSITION_ROUNDING, SKIN_PER_RADIUS};
use bevy::math::DVec3;

/// The points within `radius` of a segment.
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

    /// The distance that is too small to matter for this body at `position`.
    #[inline]
    pub fn rounding(&self, position: DVec3) -> f64 {
        POSITION_ROUNDING * position.length() + self.radius * SKIN_PER_RADIUS
    }
}
