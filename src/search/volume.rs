//! The volumes that queries search, and the cull for each in world space or in an instance's.

use crate::bvh::{
    Aabb, BodyCull, Cull, HalfSpaceCull, OcclusionCull, OverlapCull, PointCull, RayCull, SweepCull,
};
use crate::index::Frame;
use crate::primitive::{Ray, WorldBody};
use crate::tolerance::{CULL_SLACK, LEAST_WEIGHT, MAX_COORDINATE};
use bevy::math::{BVec3A, DVec3, Mat3A, Vec3A, Vec3Swizzles, Vec4};
use smallvec::SmallVec;

pub(crate) trait Volume {
    type Cull: Cull;

    fn cull(&self) -> Self::Cull;
    fn cull_in(&self, frame: &Frame) -> Self::Cull;

    /// In world space, for a tree whose boxes lack this much slack.
    #[inline(always)]
    fn cull_with_slack(&self, slack: f32) -> Self::Cull {
        self.cull_in(&Frame::world(slack))
    }

    /// Where the query is, or where it begins.
    fn start(&self) -> Option<Vec3A>;

    /// The same as [`cull_in`](Self::cull_in), but quicker at the identity pose.
    #[inline(always)]
    fn cull_for(&self, frame: &Frame) -> Self::Cull {
        if frame.is_identity() { self.cull() } else { self.cull_in(frame) }
    }
}

/// Along a line, with limits measured along it.
#[derive(Clone, Copy)]
pub(crate) struct RayVolume {
    origin: Vec3A,
    direction: Vec3A,
    /// Half the size of the box that moves along it.
    extent: Vec3A,
}

impl RayVolume {
    /// `radius` is for the margins of thin things.
    #[inline(always)]
    pub fn of_ray(ray: &Ray, radius: f32) -> Self {
        Self::along(ray.origin.as_vec3a(), ray.direction.as_vec3a()).widened(Vec3A::splat(radius))
    }

    #[inline(always)]
    pub fn along(origin: Vec3A, direction: Vec3A) -> Self {
        Self { origin, direction, extent: Self::rounding(origin) }
    }

    #[inline(always)]
    fn widened(self, by: Vec3A) -> Self {
        Self { extent: self.extent + by + Self::rounding(by), ..self }
    }

    /// The query's half of the slack, for its largest coordinate, on every axis.
    #[inline(always)]
    fn rounding(v: Vec3A) -> Vec3A {
        let v = v.abs();
        v.max(v.yzx()).max(v.zxy()) * (CULL_SLACK * 0.5)
    }
}

impl Volume for RayVolume {
    type Cull = RayCull;

    fn start(&self) -> Option<Vec3A> {
        Some(self.origin)
    }

    #[inline(always)]
    fn cull(&self) -> RayCull {
        RayCull::new(self.origin, self.direction, self.extent)
    }

    #[inline(always)]
    fn cull_with_slack(&self, slack: f32) -> RayCull {
        Self { extent: self.extent + slack, ..*self }.cull()
    }

    #[inline(always)]
    fn cull_in(&self, frame: &Frame) -> RayCull {
        /// A ray this wide covers the whole of any geometry.
        const EVERYTHING: Vec3A = Vec3A::splat(8.0 * MAX_COORDINATE);
        let inverse = Mat3A::from(frame.inverse);
        let origin = inverse * (self.origin - Vec3A::from(frame.translation));
        let direction = inverse * self.direction;
        let extent = inverse.abs() * (self.extent + frame.slack);
        let collapsed = frame.collapsed;
        let is_usable = (origin.abs() + extent).cmple(EVERYTHING)
            & direction.abs().cmple(EVERYTHING)
            & !BVec3A::new(collapsed.x, collapsed.y, collapsed.z);
        RayCull::new(
            Vec3A::select(is_usable, origin, Vec3A::ZERO),
            Vec3A::select(is_usable, direction, Vec3A::ZERO),
            Vec3A::select(is_usable, extent, EVERYTHING),
        )
    }
}

/// Around a body at rest, with limits measured from its surface. Parts come in no order.
#[derive(Clone, Copy)]
pub(crate) struct BodyVolume {
    centre: Vec3A,
    half_axis: Vec3A,
    /// For a hull, a box that holds it.
    half_sides: Option<[Vec3A; 3]>,
    radius: f32,
}

impl BodyVolume {
    #[inline(always)]
    pub fn of(body: &WorldBody) -> Self {
        Self {
            centre: body.centre().as_vec3a(),
            half_axis: body.half_axis().as_vec3a(),
            half_sides: body.hull.map(|hull| hull.half_sides),
            radius: body.radius as f32 * (1.0 + CULL_SLACK),
        }
    }
}

impl Volume for BodyVolume {
    type Cull = OverlapCull;

    fn start(&self) -> Option<Vec3A> {
        Some(self.centre)
    }

    #[inline(always)]
    fn cull(&self) -> OverlapCull {
        let body = BodyCull::new(self.centre, self.half_axis, Vec3A::ONE, self.radius);
        OverlapCull::new(body, self.half_sides)
    }

    #[inline(always)]
    fn cull_with_slack(&self, slack: f32) -> OverlapCull {
        Self { radius: self.radius + slack, ..*self }.cull()
    }

    #[inline(always)]
    fn cull_in(&self, frame: &Frame) -> OverlapCull {
        let (weight, weighted) = frame.weighted_inverse();
        let (half_sides, extent) = match self.half_sides {
            Some([x, y, z]) => {
                (Some([weighted * x, weighted * y, weighted * z]), x.abs() + y.abs() + z.abs())
            }
            None => (None, self.half_axis.abs()),
        };
        let body = BodyCull::new(
            weighted * (self.centre - Vec3A::from(frame.translation)),
            weighted * self.half_axis,
            weight.max(Vec3A::splat(LEAST_WEIGHT)),
            self.radius + frame.slack + (self.centre.abs() + extent).max_element() * CULL_SLACK,
        );
        OverlapCull::new(body, half_sides)
    }
}

/// Around a point.
#[derive(Clone, Copy)]
pub(crate) struct PointVolume(pub Vec3A);

impl PointVolume {
    #[inline(always)]
    fn body(self) -> BodyVolume {
        BodyVolume { centre: self.0, half_axis: Vec3A::ZERO, half_sides: None, radius: 0.0 }
    }
}

impl Volume for PointVolume {
    type Cull = PointCull;

    fn start(&self) -> Option<Vec3A> {
        Some(self.0)
    }

    #[inline(always)]
    fn cull(&self) -> PointCull {
        PointCull { body: self.body().cull().body, stretch: 1.0 }
    }

    #[inline(always)]
    fn cull_with_slack(&self, slack: f32) -> PointCull {
        PointCull { body: self.body().cull_with_slack(slack).body, stretch: 1.0 }
    }

    #[inline(always)]
    fn cull_in(&self, frame: &Frame) -> PointCull {
        PointCull { body: self.body().cull_in(frame).body, stretch: frame.stretch() }
    }
}

/// Around a point, less the boxes that a closure says are hidden from it.
pub(crate) struct OcclusionVolume<'a> {
    pub body: BodyVolume,
    pub is_hidden: &'a dyn Fn(Aabb) -> bool,
}

impl<'a> Volume for OcclusionVolume<'a> {
    type Cull = OcclusionCull<Box<dyn Fn(Aabb) -> bool + 'a>>;

    fn start(&self) -> Option<Vec3A> {
        self.body.start()
    }

    fn cull(&self) -> Self::Cull {
        OcclusionCull { body: self.body.cull().body, is_hidden: Box::new(self.is_hidden) }
    }

    fn cull_in(&self, frame: &Frame) -> Self::Cull {
        let (frame, is_hidden) = (*frame, self.is_hidden);
        OcclusionCull {
            body: self.body.cull_in(&frame).body,
            is_hidden: Box::new(move |local| is_hidden(frame.bounds_around(local))),
        }
    }
}

/// Where a body passes as it moves, with limits measured along the way.
pub(crate) struct SweepVolume {
    start: BodyVolume,
    ray: RayVolume,
}

impl SweepVolume {
    /// `clearance` is kept all round the body.
    #[inline(always)]
    pub fn of(body: &WorldBody, direction: DVec3, clearance: f64) -> Self {
        let start = BodyVolume::of(&WorldBody { radius: body.radius + clearance, ..*body });
        let extent =
            body.extent().as_vec3a() + (body.radius + clearance) as f32 * (1.0 + CULL_SLACK);
        Self { start, ray: RayVolume::along(start.centre, direction.as_vec3a()).widened(extent) }
    }
}

impl Volume for SweepVolume {
    type Cull = SweepCull;

    fn start(&self) -> Option<Vec3A> {
        self.start.start()
    }

    #[inline(always)]
    fn cull(&self) -> SweepCull {
        SweepCull { ray: self.ray.cull(), start: self.start.cull(), direction: self.ray.direction }
    }

    #[inline(always)]
    fn cull_with_slack(&self, slack: f32) -> SweepCull {
        let (ray, start) = (self.ray.cull_with_slack(slack), self.start.cull_with_slack(slack));
        SweepCull { ray, start, direction: self.ray.direction }
    }

    fn cull_in(&self, frame: &Frame) -> SweepCull {
        let direction = frame.weighted_inverse().1 * self.ray.direction;
        SweepCull { ray: self.ray.cull_in(frame), start: self.start.cull_in(frame), direction }
    }
}

/// The intersection of some half spaces. Distance limits have no effect on it.
pub(crate) struct HalfSpaceVolume(HalfSpaceCull);

impl HalfSpaceVolume {
    /// Each half space holds the points `p` with `h.dot(p.extend(1.0)) >= 0`.
    pub fn new(half_spaces: &[Vec4]) -> Self {
        Self(HalfSpaceCull { bounds: Aabb::ALL, half_spaces: half_spaces.into() })
    }

    #[inline]
    pub fn bounds(bounds: Aabb) -> Self {
        Self(HalfSpaceCull { bounds, half_spaces: SmallVec::new() })
    }
}

impl Volume for HalfSpaceVolume {
    type Cull = HalfSpaceCull;

    fn start(&self) -> Option<Vec3A> {
        None
    }

    #[inline(always)]
    fn cull(&self) -> HalfSpaceCull {
        let HalfSpaceCull { bounds, half_spaces } = &self.0;
        HalfSpaceCull { bounds: *bounds, half_spaces: half_spaces.clone() }
    }

    fn cull_in(&self, frame: &Frame) -> HalfSpaceCull {
        let local = |half_space: Vec4| {
            let normal = half_space.truncate();
            let offset =
                half_space.w + normal.dot(frame.translation) + frame.slack * normal.length();
            (frame.matrix.transpose() * normal).extend(offset)
        };
        let HalfSpaceCull { bounds, ref half_spaces } = self.0;
        let faces = |(axis, unit): (usize, Vec3A)| {
            [unit.extend(-bounds.min[axis]), (-unit).extend(bounds.max[axis])]
        };
        let faces = Vec3A::AXES.into_iter().enumerate().flat_map(faces);
        let all = faces.filter(|face| face.w < f32::INFINITY).chain(half_spaces.iter().copied());
        HalfSpaceCull { bounds: Aabb::ALL, half_spaces: all.map(local).collect() }
    }
}
