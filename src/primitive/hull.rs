//! A filled convex polygon or polyhedron with a radius: a `Convex`, or a cell of a `TileGrid`.

use super::{
    Cast, ConvexPair, Core, FastRay, Part, Polytope, Posed, Primitive, Ray, RayHit, ray_hull,
};
use crate::space::Space;
use bevy::math::{DMat3, DVec3, Mat3, Vec3};

/// It borrows its shape and its matrix, to be no larger than a triangle.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Hull<'a> {
    /// `None` for the box from −1 to 1.
    pub polytope: Option<&'a Polytope>,
    /// Applied before the matrix. In 2D, its z is zero.
    pub scale: Vec3,
    pub matrix: &'a Mat3,
    pub origin: DVec3,
    pub radius: f64,
    pub space: Space,
}

impl<'a> Hull<'a> {
    #[inline(always)]
    pub fn posed(&self) -> Posed<'a> {
        let (Self { polytope, origin, space, .. }, scale) = (*self, self.scale.as_dvec3());
        let DMat3 { x_axis, y_axis, z_axis } = self.matrix.as_dmat3();
        let matrix = DMat3::from_cols(x_axis * scale.x, y_axis * scale.y, z_axis * scale.z);
        Posed { polytope, matrix, origin, space }
    }

    #[inline(never)]
    pub(super) fn face_towards(&self, direction: DVec3) -> Option<DVec3> {
        let mut best = None::<DVec3>;
        self.core().visit_normals(self.space, |normal| {
            best = best.filter(|best| (best - normal).dot(direction) >= 0.0).or(Some(normal));
        });
        best
    }

    pub(super) fn against(&self, segment: [DVec3; 2]) -> ConvexPair<'a> {
        ConvexPair::new(Core::Segment(segment), Core::Polytope(self.posed()), self.space)
    }
}

impl Primitive for Hull<'_> {
    fn core(&self) -> Core<'_> {
        Core::Polytope(self.posed())
    }

    fn corners(&self) -> &[DVec3] {
        &[]
    }

    fn front(&self, _: Space) -> Option<DVec3> {
        None
    }

    fn weights(&self, _: DVec3) -> DVec3 {
        DVec3::ZERO
    }

    #[inline(never)]
    fn closest_points(&self, segment: [DVec3; 2]) -> [DVec3; 2] {
        self.against(segment).closest_points()
    }

    fn project_point(&self, _: DVec3) -> Option<(DVec3, Vec3)> {
        None
    }

    #[inline(never)]
    fn time_of_impact(&self, Cast { axis, direction, reach, limit }: Cast) -> Option<f64> {
        self.against(axis).time_of_impact(direction, reach, limit)
    }

    fn ray_exact(&self, part: &Part, ray: &Ray) -> Option<RayHit> {
        ray_hull::exact(part, ray, self)
    }

    #[inline(never)]
    fn ray_fast(&self, part: &Part, ray: &Ray) -> FastRay {
        ray_hull::fast(part, ray, self)
    }

    fn radius(&self) -> f64 {
        self.radius
    }

    fn is_solid(&self) -> bool {
        true
    }

    fn is_wire(&self, space: Space) -> bool {
        self.radius == 0.0 && space == Space::Spatial && self.posed().is_wire()
    }

    #[inline(never)]
    fn anchor(&self) -> DVec3 {
        self.posed().centre()
    }

    #[inline(never)]
    fn magnitude(&self) -> f64 {
        self.posed().magnitude() + self.radius
    }
}
