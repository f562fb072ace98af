//! `Segment`s in world space, and the leaves that hold them.

use super::{Fault, Found, Region, Tag, key, parts::Parts, pose::Pose};
use crate::{
    part::{Body, Form, Part},
    shapes::{Layers, Segment},
    tree::{
        Bounds, Bucket, Corners, Cull, LANES, Leaf, LiveTree, MAX_COORDINATE, Mask, Resident, Row,
        SegmentLanes, Space, Survivors, Tree, is_in_range, on_layers,
    },
};
use bevy::{
    math::{DVec2, DVec3},
    prelude::*,
};
use fearless_simd::Simd;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Capsule {
    pub tag: Tag,
    pub start: Vec3,
    pub end: Vec3,
    pub radius: f32,
    pub margin: f32,
}

impl Capsule {
    #[inline(always)]
    pub(super) fn place(
        tag: Tag,
        segment: &Segment,
        pose: &Pose,
        space: Space,
    ) -> Result<Self, Fault> {
        let local = [space.keep(segment.start), space.keep(segment.end)];
        let arms = [pose.arm(space, local[0]), pose.arm(space, local[1])];
        let placed = |arm: DVec3| (arm + pose.translation).as_vec3();
        let (start, end) = (placed(arms[0]), placed(arms[1]));
        let mut radius = f64::from(segment.radius);
        if radius != 0.0 {
            let z_axis = if space == Space::Planar { default() } else { pose.matrix.z_axis };
            let planar =
                pose.matrix.x_axis.length_squared().max(pose.matrix.y_axis.length_squared());
            radius *= planar.max(z_axis.length_squared()).sqrt();
        }
        let arm =
            DVec2::new(arms[0].length_squared(), arms[1].length_squared()).max_element().sqrt()
                + radius;
        let margin = (pose.drift + pose.turn * arm) as f32;
        let radius = radius as f32;
        if is_in_range(start)
            && is_in_range(end)
            && segment.radius >= 0.0
            && radius + margin <= MAX_COORDINATE
        {
            return Ok(Self { tag, start, end, radius, margin });
        }
        Err(if !(local[0].is_finite() && local[1].is_finite() && segment.radius.is_finite()) {
            Fault::NonFiniteShape
        } else if segment.radius < 0.0 {
            Fault::NegativeRadius
        } else {
            Fault::OutOfRange
        })
    }

    #[inline(always)]
    pub fn body(&self) -> Body {
        Body { axis: [self.start.as_dvec3(), self.end.as_dvec3()], radius: self.radius.into() }
    }

    #[inline(always)]
    pub fn part(&self, space: Space) -> Part {
        Part {
            form: Form::Capsule(self.body()),
            margin: self.margin.into(),
            space,
            mirrored: false,
        }
    }

    #[inline(always)]
    fn axis_bounds(&self) -> Bounds {
        Bounds::around(&[self.start, self.end])
    }

    /// How far from the axis a cull must look.
    #[inline(always)]
    fn reach(&self) -> f32 {
        let reach = self.radius + self.margin;
        reach + self.axis_bounds().grown(reach).slack()
    }
}

impl Resident for Capsule {
    #[inline(always)]
    fn key(&self) -> usize {
        key(self.tag.entity)
    }

    #[inline(always)]
    fn bounds(&self) -> Bounds {
        self.axis_bounds().grown(self.reach())
    }
}

/// Six cache lines, of which a planar cull reads three. Unused lanes are on no layer, and their
/// reach makes their boxes inside out.
#[repr(C, align(64))]
pub(crate) struct CapsuleLeaf {
    layers: [u32; LANES],
    reach: Row,
    ends: Corners<2>,
    radii: Row,
    /// With the sign bit set for a zone.
    margins: Row,
    entities: [Entity; LANES],
}

impl CapsuleLeaf {
    const UNUSED: f32 = f32::NEG_INFINITY;

    #[inline(always)]
    pub fn get_in<const D: usize>(&self, lane: usize) -> Capsule {
        let ([start, end], margin) = (self.ends.get_in::<D>(lane), self.margins[lane]);
        let tag = Tag::new(self.entities[lane], self.layers[lane], margin.is_sign_negative());
        Capsule { tag, start, end, radius: self.radii[lane], margin: margin.abs() }
    }
}

impl Default for CapsuleLeaf {
    fn default() -> Self {
        Self {
            layers: [0; LANES],
            reach: [Self::UNUSED; LANES],
            ends: Corners::ZERO,
            radii: [0.0; LANES],
            margins: [0.0; LANES],
            entities: [Entity::PLACEHOLDER; LANES],
        }
    }
}

impl Leaf for CapsuleLeaf {
    const LAYERED: bool = true;
}

impl SegmentLanes for CapsuleLeaf {
    #[inline(always)]
    fn ends(&self) -> &Corners<2> {
        &self.ends
    }

    #[inline(always)]
    fn reach(&self) -> Row {
        self.reach
    }

    #[inline(always)]
    fn lanes_on<S: Simd>(&self, simd: S, layers: u32) -> Mask<S> {
        on_layers(simd, &self.layers, layers)
    }
}

impl Bucket for CapsuleLeaf {
    type Resident = Capsule;
    const CAPACITY: usize = LANES;

    #[inline(always)]
    fn len(&self) -> usize {
        self.reach.iter().filter(|&&reach| reach != Self::UNUSED).count()
    }

    #[inline(always)]
    fn get(&self, lane: usize) -> Capsule {
        self.get_in::<3>(lane)
    }

    #[inline(always)]
    fn set(&mut self, lane: usize, capsule: Capsule) {
        let Capsule { tag, start, end, radius, margin } = capsule;
        self.layers[lane] = tag.layers;
        self.reach[lane] = capsule.reach();
        self.ends.set(lane, [start, end]);
        self.radii[lane] = radius;
        self.margins[lane] = if tag.is_zone() { -margin } else { margin };
        self.entities[lane] = tag.entity;
    }

    #[inline(always)]
    fn replace(&mut self, lane: usize, capsule: &Capsule) -> bool {
        let differs = self.get(lane) != *capsule;
        self.set(lane, *capsule);
        differs
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<Capsule> {
        let lane = self.len().checked_sub(1)?;
        let capsule = self.get(lane);
        (self.layers[lane], self.reach[lane]) = (0, Self::UNUSED);
        Some(capsule)
    }

    #[inline(always)]
    fn overshoot(&self, cell: Bounds) -> f32 {
        self.ends.overshoot(&self.reach, cell)
    }

    #[inline(always)]
    fn summary(&self) -> (Bounds, u32) {
        (self.ends.bounds(&self.reach), self.layers.iter().fold(0, |all, layers| all | layers))
    }
}

impl Parts for LiveTree<CapsuleLeaf> {
    type Leaf = CapsuleLeaf;
    const ARE_SHAPES: bool = true;

    #[inline(always)]
    fn tree(&self) -> &Tree<CapsuleLeaf> {
        self.tree()
    }

    #[inline(always)]
    fn cull<R: Region>(&self, region: &R) -> R::Cull {
        region.cull()
    }

    #[inline(always)]
    fn cull_leaf<S: Simd, const D: usize>(
        &self,
        simd: S,
        cull: &impl Cull,
        leaf: usize,
        layers: Layers,
        bound: f32,
    ) -> Survivors<S> {
        let leaf = &self.tree().leaves()[leaf];
        leaf.cull_on::<S, D>(simd, cull, layers.0, bound).solid_to(&leaf.radii)
    }

    #[inline(always)]
    fn found<const D: usize>(&self, leaf: usize, lane: usize) -> Found {
        let capsule = self.tree().leaves()[leaf].get_in::<D>(lane);
        Found::whole(capsule.tag, capsule.part(Space::with_axes(D)))
    }
}
