//! `Segment`s in world space, and the leaves that hold them.

use super::{Fault, Found, Region, Tag, fault::check_points, key, parts::Parts, pose::Pose};
use crate::{
    part::{Body, Form, Part},
    shapes::{Layers, Segment},
    tree::{
        Bounds, Bucket, Corners, Cull, LANES, Leaf, LiveTree, MAX_COORDINATE, Mask, Resident, Row,
        SegmentLanes, Space, Survivors, Tree, on_layers,
    },
};
use bevy::prelude::*;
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
        let local = [segment.start, segment.end].map(|end| space.keep(end));
        let arms = local.map(|end| pose.matrix * end.as_dvec3());
        let [start, end] = arms.map(|arm| (arm + pose.translation).as_vec3());
        let mut radius = f64::from(segment.radius);
        if radius != 0.0 {
            let z_axis = if space == Space::Planar { default() } else { pose.matrix.z_axis };
            let scales =
                [pose.matrix.x_axis, pose.matrix.y_axis, z_axis].map(|axis| axis.length_squared());
            radius *= scales[0].max(scales[1]).max(scales[2]).sqrt();
        }
        let arm = arms[0].length_squared().max(arms[1].length_squared()).sqrt() + radius;
        let margin = (pose.drift + pose.turn * arm) as f32;
        let radius = radius as f32;
        if check_points(&[start, end]).is_ok()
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

    #[inline]
    fn axis_bounds(&self) -> Bounds {
        Bounds::around(&[self.start, self.end])
    }

    /// How far from the axis a cull must look.
    #[inline]
    fn reach(&self) -> f32 {
        let reach = self.radius + self.margin;
        reach + self.axis_bounds().grown(reach).slack()
    }
}

impl Resident for Capsule {
    #[inline]
    fn key(&self) -> usize {
        key(self.tag.entity)
    }

    #[inline]
    fn bounds(&self) -> Bounds {
        self.axis_bounds().grown(self.reach())
    }
}

/// What only the survivors of a cull need.
#[derive(Clone, Copy)]
struct Details {
    entity: Entity,
    radius: f32,
    margin: f32,
}

/// Unused lanes are on no layer, and their reach makes their boxes inside out.
#[repr(C, align(32))]
pub(crate) struct CapsuleLeaf {
    len: u8,
    zones: [bool; LANES],
    _align: [u8; 23],
    layers: [u32; LANES],
    reach: Row,
    ends: Corners<2>,
    details: [Details; LANES],
}

impl CapsuleLeaf {
    #[inline(always)]
    pub fn get_in<const D: usize>(&self, lane: usize) -> Capsule {
        let Details { entity, radius, margin } = self.details[lane];
        let [start, end] = self.ends.get_in::<D>(lane);
        let tag = Tag::new(entity, self.layers[lane], self.zones[lane]);
        Capsule { tag, start, end, radius, margin }
    }
}

impl Default for CapsuleLeaf {
    fn default() -> Self {
        Self {
            len: 0,
            zones: [false; LANES],
            _align: default(),
            layers: [0; LANES],
            reach: [f32::NEG_INFINITY; LANES],
            ends: Corners::ZERO,
            details: [Details { entity: Entity::PLACEHOLDER, radius: 0.0, margin: 0.0 }; LANES],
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

    #[inline]
    fn len(&self) -> usize {
        self.len.into()
    }

    #[inline]
    fn get(&self, lane: usize) -> Capsule {
        self.get_in::<3>(lane)
    }

    #[inline]
    fn set(&mut self, lane: usize, capsule: Capsule) {
        let Capsule { tag, start, end, radius, margin } = capsule;
        self.len = self.len.max(lane as u8 + 1);
        self.zones[lane] = tag.is_zone();
        self.layers[lane] = tag.layers;
        self.reach[lane] = capsule.reach();
        self.ends.set(lane, [start, end]);
        self.details[lane] = Details { entity: tag.entity, radius, margin };
    }

    #[inline]
    fn replace(&mut self, lane: usize, capsule: &Capsule) -> bool {
        let differs = self.get(lane) != *capsule;
        self.set(lane, *capsule);
        differs
    }

    #[inline]
    fn pop(&mut self) -> Option<Capsule> {
        self.len = self.len.checked_sub(1)?;
        let lane = self.len();
        let capsule = self.get(lane);
        (self.layers[lane], self.reach[lane]) = (0, f32::NEG_INFINITY);
        Some(capsule)
    }

    #[inline]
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
        self.tree().leaves()[leaf].cull_on::<S, D>(simd, cull, layers.0, bound)
    }

    #[inline(always)]
    fn found<const D: usize>(&self, leaf: usize, lane: usize) -> Found {
        let capsule = self.tree().leaves()[leaf].get_in::<D>(lane);
        Found { tag: capsule.tag, number: 0, part: capsule.part(Space::with_axes(D)) }
    }
}
