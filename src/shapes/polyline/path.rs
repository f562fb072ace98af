//! A polyline as a path: distances along it, and the point at a distance.

use super::{Linking, Polyline};
use crate::space::Space;
use crate::tolerance::EVEN_SCALE_ERROR;
use bevy::prelude::*;
use core::fmt;
use std::sync::{PoisonError, RwLock};

impl Polyline {
    /// The length of all its walls, in local space.
    pub fn length(&self) -> f32 {
        self.with_distances(Mat3::IDENTITY, |distances| distances[distances.len() - 1] as f32)
    }

    /// The point at a distance along the walls, and the direction there, in local space.
    ///
    /// A [closed](Linking::Closed) polyline wraps, and any other clamps. At a corner, the direction is
    /// that of the next wall. It is `None` if there is no length, or `distance` is NaN. The first
    /// call after an edit measures every wall, and later ones search those distances.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_geometry_probe::prelude::*;
    /// let rail = Polyline::open([vec2(0.0, 0.0), vec2(3.0, 0.0), vec2(3.0, 4.0)]);
    /// assert_eq!(rail.length(), 7.0);
    /// assert_eq!(rail.sample(5.0), Some((vec3(3.0, 2.0, 0.0), Dir3::Y)));
    /// ```
    pub fn sample(&self, distance: f32) -> Option<(Vec3, Dir3)> {
        self.with_distances(Mat3::IDENTITY, |distances| {
            let length = distances[distances.len() - 1];
            // A lap is as long as `length` says, so adding that comes back to the same place.
            let distance = match self.linking {
                Linking::Closed => f64::from(distance).rem_euclid(f64::from(length as f32)),
                Linking::Open | Linking::Pairs if distance >= length as f32 => length,
                Linking::Open | Linking::Pairs => distance.into(),
            };
            if distance.is_nan() || !(length > 0.0 && length.is_finite()) {
                return None;
            }
            // This passes over walls of no length, also at the end.
            let distance = distance.clamp(0.0, length);
            let part = distances.partition_point(|&start| start <= distance && start < length) - 1;
            let [start, end] = self.part(part).map(|end| end.as_dvec3());
            let t = (distance - distances[part]) / (distances[part + 1] - distances[part]);
            let direction = Dir3::new((end - start).try_normalize()?.as_vec3()).ok()?;
            Some((start.lerp(end, t).as_vec3(), direction))
        })
    }

    /// A copy as one of Bevy's curves, from distance 0 to its length. `None` if it has no length.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_geometry_probe::prelude::*;
    /// let rail = Polyline::open([vec2(0.0, 0.0), vec2(8.0, 0.0)]).to_curve().unwrap();
    /// let posts = Vec::from_iter(rail.samples(5).unwrap());
    /// assert_eq!(posts[1], vec3(2.0, 0.0, 0.0));
    /// ```
    pub fn to_curve(&self) -> Option<PolylineCurve> {
        self.sample(0.0).map(|_| PolylineCurve(self.clone()))
    }

    /// The distance to the start of a wall, once `matrix` has placed the polyline in the world.
    pub(crate) fn distance_to_part(&self, part: usize, matrix: Mat3, space: Space) -> f64 {
        let flatten = Mat3::from_diagonal(space.project(Vec3::ONE));
        let matrix = flatten * matrix * flatten;
        // Turning it, or scaling it evenly, needs no new table.
        let (wide, unit) = (matrix.as_dmat3(), flatten.as_dmat3());
        let squared = wide.x_axis.length_squared();
        let is_even =
            (wide.transpose() * wide).abs_diff_eq(unit * squared, EVEN_SCALE_ERROR * squared);
        let (matrix, scale) = if is_even { (flatten, squared.sqrt()) } else { (matrix, 1.0) };
        self.with_distances(matrix, |distances| scale * distances[part.min(distances.len() - 1)])
    }

    /// For an edit that has bypassed [`points_mut`](Self::points_mut), as one by reflection does.
    pub(crate) fn forget_distances(&self) {
        *self.distances.0.write().unwrap_or_else(PoisonError::into_inner) = default();
    }

    /// Calls `read` with the distance to the start of each wall under `matrix`, and then the length.
    fn with_distances<T>(&self, matrix: Mat3, read: impl FnOnce(&[f64]) -> T) -> T {
        let (tables, slot) = (&self.distances.0, usize::from(matrix != Mat3::IDENTITY));
        let fits = |table: &&Table| {
            table.matrix == matrix && table.distances.len() == self.parts().len() + 1
        };
        if let Some(table) =
            tables.read().unwrap_or_else(PoisonError::into_inner)[slot].as_deref().filter(fits)
        {
            return read(&table.distances);
        }
        let (wide, mut distances) = (matrix.as_dmat3(), Vec::with_capacity(self.parts().len() + 1));
        let mut sum = 0.0;
        distances.push(sum);
        distances.extend(self.parts().map(|[start, end]| {
            // In 2D, z may be anything, even NaN.
            let step = end.as_dvec3() - start.as_dvec3();
            sum +=
                (wide * if matrix.z_axis == Vec3::ZERO { step.with_z(0.0) } else { step }).length();
            sum
        }));
        let result = read(&distances);
        tables.write().unwrap_or_else(PoisonError::into_inner)[slot] =
            Some(Box::new(Table { matrix, distances }));
        result
    }
}

/// The tables that have been asked for: that in local space, and the latest other. It is no part of
/// the polyline's value.
#[derive(Default)]
pub(super) struct Distances(RwLock<[Option<Box<Table>>; 2]>);

struct Table {
    matrix: Mat3,
    distances: Vec<f64>,
}

impl Clone for Distances {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl PartialEq for Distances {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl fmt::Debug for Distances {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("..")
    }
}

/// A [`Polyline`] as a [`Curve`] of points by distance. See [`Polyline::to_curve`].
// `Polyline` is not a curve itself: through `Single` or `Ref`, `Curve::sample` would hide its own `sample`.
#[derive(Clone, Debug, PartialEq, Reflect)]
#[reflect(Clone, Debug, PartialEq)]
#[type_path = "bevy_geometry_probe"]
pub struct PolylineCurve(Polyline);

impl Curve<Vec3> for PolylineCurve {
    fn domain(&self) -> Interval {
        Interval::new(0.0, self.0.length()).unwrap_or(Interval::UNIT)
    }

    fn sample_unchecked(&self, distance: f32) -> Vec3 {
        self.0.sample(distance).map_or(Vec3::ZERO, |(point, _)| point)
    }
}
