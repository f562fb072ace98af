//! A polyline or a mesh, placed in the world.

use super::{
    Fault, Found, Region, Shape, Tag, Visitor, frame::Frame, inside::Interior, key, parts::Parts,
    pose::Pose, surface::Surface,
};
use crate::{
    part::{Body, Form, Part},
    shapes::Layers,
    tree::{Bounds, Bucket, Cull, Leaf, PartLanes, Resident, Simplices, Space, Survivors, Tree},
};
use bevy::ecs::entity::Entity;
use core::ops::ControlFlow;
use fearless_simd::Simd;
use std::sync::Arc;

#[derive(Clone)]
pub(crate) struct Instance<const CORNERS: usize> {
    pub tag: Tag,
    pub owner: Entity,
    pub(super) surface: Arc<Surface<CORNERS>>,
    frame: Frame,
}

impl<const CORNERS: usize> Instance<CORNERS>
where
    Simplices<CORNERS>: PartLanes,
{
    pub(super) fn place(
        tag: Tag,
        owner: Entity,
        surface: Arc<Surface<CORNERS>>,
        pose: &Pose,
    ) -> Result<Self, Fault> {
        let frame = Frame::new(pose, surface.bounds)?;
        Ok(Self { tag, owner, surface, frame })
    }

    pub fn leaf_count(&self) -> usize {
        self.surface.tree.leaves().len()
    }

    /// `None` if it is open.
    pub(super) fn interior(&self) -> Option<Interior> {
        let closure = self.surface.closure()?;
        let seam = if closure.has_seams { self.frame.slack } else { 0.0 };
        Some(Interior { seam, is_oriented: closure.is_oriented })
    }

    /// Searches its parts, if the visitor enters it. `shape` is this instance.
    #[inline(always)]
    pub(super) fn offer_whole<S: Simd, const D: usize>(
        &self,
        simd: S,
        shape: Shape,
        region: &impl Region,
        limit: f32,
        visitor: &mut impl Visitor,
    ) -> f32 {
        match visitor.enter(shape, limit) {
            ControlFlow::Continue(()) => {
                self.search::<S, D, _>(simd, region, Layers::ALL, limit, visitor)
            }
            ControlFlow::Break(limit) => limit,
        }
    }
}

impl<const CORNERS: usize> Parts for Instance<CORNERS>
where
    Simplices<CORNERS>: PartLanes,
{
    type Leaf = Simplices<CORNERS>;
    const ARE_SHAPES: bool = false;

    #[inline(always)]
    fn tree(&self) -> &Tree<Self::Leaf> {
        &self.surface.tree
    }

    #[inline(always)]
    fn cull<R: Region>(&self, region: &R) -> R::Cull {
        if self.frame.is_identity() { region.cull() } else { region.cull_in(&self.frame) }
    }

    #[inline(always)]
    fn cull_leaf<S: Simd, const D: usize>(
        &self,
        simd: S,
        cull: &impl Cull,
        leaf: usize,
        _: Layers,
        bound: f32,
    ) -> Survivors<S> {
        let leaf = &self.tree().leaves()[leaf];
        leaf.cull::<S, D>(simd, cull, self.surface.slack, bound).among(leaf.occupied(simd))
    }

    #[inline(always)]
    fn found<const D: usize>(&self, leaf: usize, lane: usize) -> Found {
        let leaf = &self.tree().leaves()[leaf];
        let (corners, margin) = self.frame.place(leaf.corners.get_in::<D>(lane));
        let form = match corners[..] {
            [a, b, c] => Form::Triangle([a, b, c]),
            _ => Form::Capsule(Body { axis: [corners[0], corners[1]], radius: 0.0 }),
        };
        let part = Part { form, margin, space: Space::with_axes(D), mirrored: self.frame.mirrored };
        Found { tag: self.tag, owner: self.owner, number: leaf.parts[lane], part }
    }
}

impl<const CORNERS: usize> Resident for Instance<CORNERS> {
    fn key(&self) -> usize {
        key(self.tag.entity)
    }

    fn bounds(&self) -> Bounds {
        self.frame.bounds_around(self.surface.bounds)
    }
}

/// An instance is worth a leaf of its own: the traversal then enters instances nearest first.
impl<const CORNERS: usize> Leaf for Option<Instance<CORNERS>> {
    const LAYERED: bool = true;
}

impl<const CORNERS: usize> Bucket for Option<Instance<CORNERS>> {
    type Resident = Instance<CORNERS>;
    const CAPACITY: usize = 1;

    fn len(&self) -> usize {
        self.iter().len()
    }

    fn get(&self, _: usize) -> Instance<CORNERS> {
        self.clone().expect("only lanes in use are read")
    }

    fn set(&mut self, _: usize, instance: Instance<CORNERS>) {
        *self = Some(instance);
    }

    fn replace(&mut self, _: usize, new: &Instance<CORNERS>) -> bool {
        Option::replace(self, new.clone()).is_none_or(|old| {
            (old.tag, old.owner) != (new.tag, new.owner)
                || old.frame != new.frame
                || !Arc::ptr_eq(&old.surface, &new.surface)
        })
    }

    fn pop(&mut self) -> Option<Instance<CORNERS>> {
        self.take()
    }

    fn overshoot(&self, cell: Bounds) -> f32 {
        self.as_ref().map_or(0.0, |instance| cell.overshoot(instance.bounds().centre()))
    }

    fn summary(&self) -> (Bounds, u32) {
        self.as_ref()
            .map_or((Bounds::EMPTY, 0), |instance| (instance.bounds(), instance.tag.layers))
    }
}
