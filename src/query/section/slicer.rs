//! The cutting plane, and the way into its coordinates and back.

use super::chain::Chain;
use crate::bvh::{Aabb, Proxy};
use crate::index::Frame;
use crate::search::{HalfSpaceVolume, Shape};
use crate::space::Space;
use crate::tolerance::{CULL_SLACK, DEGENERATE_SINE_SQUARED, MAX_SNAP_SHARE, THIN_MARGIN};
use bevy::math::{DAffine3, DMat3, DVec2, DVec3, Vec3};

#[derive(Clone, Copy)]
pub(super) struct Slicer {
    /// The plane's x, y and normal, in the world. They are right-handed.
    axes: DMat3,
    /// The plane's height above the world's origin, which is below its own.
    offset: f64,
    /// The size of the terms of `offset`, which its rounding is proportional to.
    offset_size: f64,
    /// A corner this near the plane is on it.
    pub tolerance: f64,
}

impl Slicer {
    /// `None` if the normal has no direction in this space.
    pub fn new(point: DVec3, normal: Vec3, space: Space) -> Option<Self> {
        let normal = space.project(normal).as_dvec3().try_normalize()?;
        let x = match space {
            Space::Planar => DVec3::Z.cross(normal),
            Space::Spatial => normal.any_orthonormal_vector(),
        };
        let axes = DMat3::from_cols(x, normal.cross(x), normal);
        let (offset, offset_size) = (normal.dot(point), normal.abs().dot(point.abs()));
        Some(Self { axes, offset, offset_size, tolerance: 0.0 })
    }

    /// With the tolerance for one shape: at most a small share of its size, and then in full.
    ///
    /// Far from the origin, a margin can be as large as a triangle, and would flatten a whole band of
    /// them into the plane. So the full one only turns a miss into a touch.
    pub fn fitted_to(&self, shape: Shape) -> [Self; 2] {
        let (margin, size, largest) = match shape {
            Shape::Single(single) => {
                let (part, [start, end]) = (&single.part, single.part.axis().unwrap_or_default());
                let size = start.distance(end) + 2.0 * part.radius();
                (part.margin, size, DVec3::splat(part.magnitude()))
            }
            Shape::Instance(instance) => {
                let (Aabb { min, max }, frame) = (instance.bounds(), &instance.frame);
                let (min, max, origin) =
                    (min.as_dvec3(), max.as_dvec3(), frame.translation.as_dvec3());
                let arm = (max - origin).max(origin - min).length();
                (frame.margin_at(arm), min.distance(max), max.max(-min))
            }
        };
        let full = margin + THIN_MARGIN * (self.offset_size + self.axes.z_axis.abs().dot(largest));
        [full.min(size * MAX_SNAP_SHARE), full].map(|tolerance| Self { tolerance, ..*self })
    }

    /// A volume that holds all within `bounds` that may touch the plane.
    pub fn slab(&self, bounds: Aabb) -> HalfSpaceVolume {
        let size = self.offset_size + 2.0 * f64::from(bounds.magnitude().max(0.0));
        let reach = self.tolerance + f64::from(CULL_SLACK) * size;
        let side =
            |sign: f64| (sign * self.axes.z_axis).extend(reach - sign * self.offset).as_vec4();
        HalfSpaceVolume::new(&[side(1.0), side(-1.0)])
    }

    pub fn place(&self, point: DVec3) -> DVec3 {
        self.axes.transpose() * point - DVec3::Z * self.offset
    }

    /// From an instance's space to the plane's.
    pub fn map_from(&self, frame: &Frame) -> DAffine3 {
        let matrix3 = self.axes.transpose() * frame.matrix.as_dmat3();
        DAffine3 { matrix3, translation: self.place(frame.translation.as_dvec3()) }
    }

    #[inline(always)]
    pub fn snapped(&self, point: DVec3) -> DVec3 {
        point.with_z(if point.z.abs() <= self.tolerance { 0.0 } else { point.z })
    }

    #[inline(always)]
    pub fn lift(&self, point: DVec2) -> DVec3 {
        self.axes * point.extend(self.offset)
    }

    /// Its points in the world, less those along a straight side. A loop starts at its least point.
    /// `None` for a loop that is too small for `f32`.
    pub fn corners_of(&self, Chain { points, is_closed }: &Chain) -> Option<Vec<Vec3>> {
        let (mut corners, mut count) = (Vec::with_capacity(points.len()), 0);
        let mut before = if *is_closed { *points.last()? } else { *points.first()? };
        for (index, &point) in points.iter().enumerate() {
            let after =
                *points.get(index + 1).unwrap_or(if *is_closed { &points[0] } else { &point });
            let (along, cross) =
                ((point - before).dot(after - point), (point - before).perp_dot(after - point));
            before = point;
            if !((cross * cross <= DEGENERATE_SINE_SQUARED * along * along) & (along > 0.0)) {
                // Adding zero makes -0 into 0.
                let corner = self.lift(point).as_vec3() + 0.0;
                count += 1;
                if corners.last() != Some(&corner) {
                    corners.push(corner);
                }
            }
        }
        if *is_closed {
            if corners.first() == corners.last() {
                corners.pop();
            }
            let least = (1..corners.len()).fold(0, |least, index| {
                if corners[index].to_array() < corners[least].to_array() { index } else { least }
            });
            corners.rotate_left(least);
        }
        (!is_closed || corners.len() >= count.clamp(2, 3)).then_some(corners)
    }
}
