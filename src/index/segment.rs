//! `Segment`s in world space, and the leaves that hold them.

use super::{Candidate, CandidateLeaf, FilterData, key};
use crate::bvh::{Aabb, Capsules, LANES, Proxy, ProxyLeaf, Row};
use crate::primitive::{AnyPrimitive, Capsule, Part, WorldBody};
use crate::space::Space;
use bevy::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct WorldSegment {
    pub filter: FilterData,
    pub start: Vec3,
    pub end: Vec3,
    pub radius: f32,
    pub margin: f32,
}

impl WorldSegment {
    #[inline(always)]
    pub fn body(&self) -> WorldBody<'static> {
        WorldBody::capsule([self.start.as_dvec3(), self.end.as_dvec3()], self.radius.into())
    }

    #[inline(always)]
    pub fn candidate(&self, space: Space) -> Candidate<'static> {
        let WorldBody { axis, radius, .. } = self.body();
        let primitive = AnyPrimitive::Capsule(Capsule { axis, radius });
        Candidate::whole(
            self.filter,
            Part { primitive, margin: self.margin.into(), space, mirrored: false },
        )
    }

    #[inline(always)]
    fn axis_bounds(&self) -> Aabb {
        Aabb::around(&[self.start, self.end])
    }

    /// How far from the axis a cull must look.
    #[inline(always)]
    fn reach(&self) -> f32 {
        let reach = self.radius + self.margin;
        reach + self.axis_bounds().grown(reach).slack()
    }
}

impl Proxy for WorldSegment {
    #[inline(always)]
    fn key(&self) -> usize {
        key(self.filter.entity)
    }

    #[inline(always)]
    fn bounds(&self) -> Aabb {
        self.axis_bounds().grown(self.reach())
    }
}

pub(crate) type SegmentLeaf = Capsules<SegmentData>;

pub(crate) struct SegmentData {
    /// With the sign bit set for a zone.
    margins: Row,
    entities: [Entity; LANES],
}

impl SegmentLeaf {
    #[inline(always)]
    pub fn entity(&self, lane: usize) -> Entity {
        self.data.entities[lane]
    }

    #[inline(always)]
    fn get_in<const D: usize>(&self, lane: usize) -> WorldSegment {
        let ([start, end], margin) = (self.ends.get_in::<D>(lane), self.data.margins[lane]);
        let filter =
            FilterData::new(self.data.entities[lane], self.layers[lane], margin.is_sign_negative());
        WorldSegment { filter, start, end, radius: self.radii[lane], margin: margin.abs() }
    }
}

impl Default for SegmentLeaf {
    fn default() -> Self {
        Self::empty(SegmentData { margins: [0.0; LANES], entities: [Entity::PLACEHOLDER; LANES] })
    }
}

impl CandidateLeaf for SegmentLeaf {
    type Placement = ();
    const HAS_MANY_SHAPES: bool = true;

    #[inline(always)]
    fn candidate<const D: usize>(&self, lane: usize, _: &()) -> Candidate<'static> {
        self.get_in::<D>(lane).candidate(Space::with_axes(D))
    }
}

impl ProxyLeaf for SegmentLeaf {
    type Proxy = WorldSegment;
    const CAPACITY: usize = LANES;

    #[inline(always)]
    fn len(&self) -> usize {
        self.reach.iter().filter(|&&reach| reach != Self::UNUSED).count()
    }

    #[inline(always)]
    fn get(&self, lane: usize) -> WorldSegment {
        self.get_in::<3>(lane)
    }

    #[inline(always)]
    fn set(&mut self, lane: usize, segment: WorldSegment) {
        let WorldSegment { filter, start, end, radius, margin } = segment;
        self.layers[lane] = filter.layers;
        self.reach[lane] = segment.reach();
        self.ends.set(lane, [start, end]);
        self.radii[lane] = radius;
        self.data.margins[lane] = if filter.is_zone() { -margin } else { margin };
        self.data.entities[lane] = filter.entity;
    }

    #[inline(always)]
    fn replace(&mut self, lane: usize, segment: &WorldSegment) -> bool {
        let differs = self.get(lane) != *segment;
        self.set(lane, *segment);
        differs
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<WorldSegment> {
        let lane = self.len().checked_sub(1)?;
        let segment = self.get(lane);
        (self.layers[lane], self.reach[lane]) = (0, Self::UNUSED);
        Some(segment)
    }

    #[inline(always)]
    fn overshoot(&self, cell: Aabb) -> f32 {
        Capsules::overshoot(self, cell)
    }

    #[inline(always)]
    fn summary(&self) -> (Aabb, u32) {
        (self.bounds(), self.layers.iter().fold(0, |all, layers| all | layers))
    }
}
