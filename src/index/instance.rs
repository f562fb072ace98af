//! A polyline or a mesh, placed in the world.

use super::{
    Batch, Fault, Found, Region, Tag, Visitor,
    frame::Frame,
    key,
    pose::Pose,
    surface::{Closure, Surface},
};
use crate::{
    part::{Body, Form, Part},
    tree::{Bounds, Bucket, Cull, Leaf, PartLanes, Resident, Simplices, Space, Survivors},
};
use fearless_simd::Simd;
use std::sync::Arc;

#[derive(Clone)]
pub(crate) struct Instance<const CORNERS: usize> {
    pub tag: Tag,
    pub(super) surface: Arc<Surface<CORNERS>>,
    frame: Frame,
}

impl<const CORNERS: usize> Instance<CORNERS>
where
    Simplices<CORNERS>: PartLanes,
{
    pub(super) fn place(
        tag: Tag,
        surface: Arc<Surface<CORNERS>>,
        pose: &Pose,
    ) -> Result<Self, Fault> {
        let frame = Frame::new(pose, surface.bounds)?;
        Ok(Self { tag, surface, frame })
    }

    /// How wide its seams may be, in world units; `None` if it is open.
    pub(super) fn seam(&self) -> Option<f32> {
        match self.surface.closure() {
            Closure::Open => None,
            Closure::Closed => Some(0.0),
            Closure::Seamed => Some(self.frame.slack),
        }
    }

    #[inline(always)]
    pub(super) fn search<S: Simd, const D: usize>(
        &self,
        simd: S,
        region: &impl Region,
        limit: f32,
        visitor: &mut impl Visitor,
    ) -> f32 {
        let cull = region.cull_for(&self.frame);
        self.surface.tree.walk::<S, D>(
            simd,
            &cull,
            !0,
            limit,
            #[inline(always)]
            |leaf, limit| {
                let survivors = self.cull_leaf::<S, D>(simd, &cull, leaf, limit);
                self.visit_leaf::<S, D>(simd, &cull, leaf, survivors, limit, visitor)
            },
        )
    }

    #[inline(always)]
    pub(super) fn search_many<S: Simd, const D: usize>(
        &self,
        simd: S,
        batch: &mut Batch,
        visitors: &mut [impl Visitor],
    ) {
        let Batch { paths, limits, beams, flight } = batch;
        beams.clear();
        for path in paths {
            beams.push(path.cull_for(&self.frame));
        }
        self.surface.tree.walk_many::<S, D>(
            simd,
            (beams, limits),
            !0,
            flight,
            #[inline(always)]
            |ray, leaf, limit| self.cull_leaf::<S, D>(simd, &beams[ray], leaf, limit),
            #[inline(always)]
            |ray, leaf, survivors, limit| {
                self.visit_leaf::<S, D>(
                    simd,
                    &beams[ray],
                    leaf,
                    survivors,
                    limit,
                    &mut visitors[ray],
                )
            },
        );
    }

    #[inline(always)]
    fn cull_leaf<S: Simd, const D: usize>(
        &self,
        simd: S,
        cull: &impl Cull,
        leaf: usize,
        limit: f32,
    ) -> Survivors<S> {
        let leaf = &self.surface.tree.leaves()[leaf];
        leaf.cull::<S, D>(simd, cull, self.surface.slack, cull.bound(limit))
            .among(leaf.occupied(simd))
    }

    #[inline(always)]
    fn visit_leaf<S: Simd, const D: usize>(
        &self,
        simd: S,
        cull: &impl Cull,
        leaf: usize,
        survivors: Survivors<S>,
        limit: f32,
        visitor: &mut impl Visitor,
    ) -> f32 {
        let leaf = &self.surface.tree.leaves()[leaf];
        survivors.visit(
            simd,
            cull,
            limit,
            #[inline(always)]
            |lane, limit| {
                let (corners, margin) = self.frame.place(leaf.corners.get_in::<D>(lane));
                let form = match corners[..] {
                    [a, b, c] => Form::Triangle([a, b, c]),
                    _ => Form::Capsule(Body { axis: [corners[0], corners[1]], radius: 0.0 }),
                };
                let part = Part {
                    form,
                    margin,
                    space: Space::with_axes(D),
                    mirrored: self.frame.mirrored,
                };
                visitor.visit(&Found { tag: self.tag, number: leaf.parts[lane], part }, limit)
            },
        )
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
            old.tag != new.tag || old.frame != new.frame || !Arc::ptr_eq(&old.surface, &new.surface)
        })
    }

    fn pop(&mut self) -> Option<Instance<CORNERS>> {
        self.take()
    }

    fn summary(&self) -> (Bounds, u32) {
        self.as_ref()
            .map_or((Bounds::EMPTY, 0), |instance| (instance.bounds(), instance.tag.layers))
    }
}
