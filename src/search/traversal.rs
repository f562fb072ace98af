//! Takes a search through the scene's two levels of trees.

use super::{Kinds, Search, Visitor, Volume};
use crate::bvh::{Bvh, Cull, Simd, out_of_line};
use crate::index::{
    CandidateLeaf, FilterData, Instance, InstanceTree, MergedMeshes, Scene, with_surface,
};

/// A search that is compiled for the instruction set `S`, and `D` axes.
#[derive(Clone, Copy)]
pub(super) struct Traversal<'s, 'a, S, const D: usize>(pub S, pub &'s Search<'a>);

/// A tree of parts, and what places it in the world.
type Placed<'a, L> = (&'a Bvh<L>, &'a <L as CandidateLeaf>::Placement);

impl<'a, S: Simd, const D: usize> Traversal<'_, 'a, S, D> {
    #[inline(always)]
    pub fn scene<V: Visitor<'a>>(self, volume: &impl Volume, mut limit: f32, visitor: &mut V) {
        let (search, kinds) = (self.1, visitor.kinds());
        let Scene { segments, instances, planes, .. } = search.scene;
        if matches!(kinds, Kinds::All | Kinds::Unmerged) && !planes.is_empty() {
            limit = search.search_planes(limit, visitor);
        }
        if kinds != Kinds::Instances && segments.len() > 0 && limit >= 0.0 {
            limit = self.parts((segments.bvh(), &()), &volume.cull(), limit, visitor);
        }
        let mut merged = search.merged().filter(|_| D == 3 && kinds != Kinds::Unmerged);
        // Triangles that it must skip would not narrow a search for the nearest, so it could visit them all.
        let may_skip = |it: &MergedMeshes| search.filter.is_selective() || !it.is_whole();
        if !V::TAKES_WHOLE_SHAPES
            && let Some(merged) = merged.take_if(|it| !(V::NEAREST_ONLY && may_skip(it)))
        {
            limit = self.merged(merged, volume, limit, visitor);
        }
        let mut next = (kinds != Kinds::Segments).then_some(&instances.unmerged);
        while let Some(tree) = next {
            limit = self.instances(tree, volume, limit, visitor);
            next = merged.take().map(|merged| &merged.members);
        }
    }

    #[inline(always)]
    pub fn merged(
        self,
        merged: &'a MergedMeshes,
        volume: &impl Volume,
        limit: f32,
        visitor: &mut (impl Visitor<'a> + ?Sized),
    ) -> f32 {
        if limit < 0.0 {
            return limit;
        }
        self.parts((&merged.bvh, merged), &volume.cull_with_slack(merged.slack), limit, visitor)
    }

    #[inline(always)]
    fn instances(
        self,
        tree: &'a InstanceTree,
        volume: &impl Volume,
        limit: f32,
        visitor: &mut impl Visitor<'a>,
    ) -> f32 {
        let Self(simd, search) = self;
        match tree.bvh().leaves() {
            _ if tree.len() == 0 || limit < 0.0 => limit,
            // With only one instance, the root of its own tree does the same culling.
            [Some(only)]
                if only.filter.is_on(search.filter.layers) && !only.geometry.is_pending() =>
            {
                self.instance(only, volume, limit, visitor)
            }
            _ => tree.bvh().traverse::<S, D>(
                simd,
                &volume.cull(),
                search.filter.layers.0,
                limit,
                #[inline(always)]
                |leaf, limit| {
                    let (Some(instance), visitor) = (leaf, &mut *visitor) else { return limit };
                    out_of_line(
                        simd,
                        #[inline(always)]
                        move || self.instance(instance, volume, limit, visitor),
                    )
                },
            ),
        }
    }

    #[inline(always)]
    pub fn instance(
        self,
        it: &'a Instance,
        volume: &impl Volume,
        limit: f32,
        visitor: &mut impl Visitor<'a>,
    ) -> f32 {
        if !self.1.admits(it.filter) {
            return limit;
        }
        match visitor.visit_instance(it, limit) {
            Some(limit) => limit,
            None => self.geometry(it, volume, limit, visitor),
        }
    }

    #[inline(always)]
    pub fn geometry(
        self,
        instance: &'a Instance,
        volume: &impl Volume,
        limit: f32,
        visitor: &mut (impl Visitor<'a> + ?Sized),
    ) -> f32 {
        let search = self.1;
        if instance.filter.is_filled()
            && search.sees_interiors
            && let Some(interior) = search.interior(instance, volume.start())
        {
            return search.offer_out_of_line(&interior, limit, visitor);
        }
        with_surface!(
            instance.geometry,
            |it| self.parts((&it.bvh, instance), &volume.cull_for(&instance.frame), limit, visitor),
            else search.search_solid(instance, volume, limit, &mut |candidate, limit| search.offer_out_of_line(candidate, limit, visitor))
        )
    }

    #[inline(always)]
    fn parts<L: CandidateLeaf, V: Visitor<'a> + ?Sized>(
        self,
        (bvh, placement): Placed<L>,
        cull: &impl Cull,
        limit: f32,
        visitor: &mut V,
    ) -> f32 {
        if const { L::AXES > D } {
            return limit;
        }
        let Self(simd, search) = self;
        let (layers, visit) = (
            search.filter.layers.0,
            #[inline(always)]
            move |leaf: &L, lane, limit| self.offer((leaf, lane), placement, limit, visitor),
        );
        if !V::NEAREST_ONLY {
            return bvh.traverse_lanes::<S, D, _>(simd, cull, layers, limit, visit);
        }
        let admits = |leaf: &L, lane| search.admits(leaf.candidate::<D>(lane, placement).filter);
        let is_selective = L::LAYERED && (search.filter.is_selective() || !search.includes_zones);
        let admits = is_selective.then_some(admits);
        bvh.traverse_nearest::<S, D>(simd, cull, layers, limit, admits, visit)
    }

    #[inline(always)]
    pub fn offer<L: CandidateLeaf>(
        self,
        (leaf, lane): (&L, usize),
        placement: &L::Placement,
        limit: f32,
        visitor: &mut (impl Visitor<'a> + ?Sized),
    ) -> f32 {
        let candidate = leaf.candidate::<D>(lane, placement);
        let is_admitted = Self::admits::<L>(self.1, candidate.filter);
        if is_admitted { self.1.offer(&candidate, limit, visitor) } else { limit }
    }

    /// The tests that a lane's shape has not passed on the way to its leaf.
    #[inline(always)]
    fn admits<L: CandidateLeaf>(search: &Search, shape: FilterData) -> bool {
        !L::HAS_MANY_SHAPES
            || (L::LAYERED || shape.is_on(search.filter.layers)) && search.admits(shape)
    }
}
