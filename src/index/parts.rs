//! The search through one tree of parts: the scene's segments, or a polyline's or a mesh's own.

use super::{Found, Path, Region, Shape, Visitor};
use crate::{
    shapes::Layers,
    tree::{Cull, Flight, Leaf, Survivors, Tree, Turns, out_of_line},
};
use core::ops::ControlFlow;
use fearless_simd::Simd;

pub(super) trait Parts {
    type Leaf: Leaf;
    /// Whether each part is a shape of its own, which a visitor may pass over.
    const ARE_SHAPES: bool;

    fn tree(&self) -> &Tree<Self::Leaf>;
    /// The region's cull, in the tree's space.
    fn cull<R: Region>(&self, region: &R) -> R::Cull;

    fn cull_leaf<S: Simd, const D: usize>(
        &self,
        simd: S,
        cull: &impl Cull,
        leaf: usize,
        layers: Layers,
        bound: f32,
    ) -> Survivors<S>;

    /// One part, in world space.
    fn found<const D: usize>(&self, leaf: usize, lane: usize) -> Found;

    /// Offers the visitor what may be within the limit, and returns the new limit.
    #[inline(always)]
    fn search<S: Simd, const D: usize, V: Visitor>(
        &self,
        simd: S,
        region: &impl Region,
        layers: Layers,
        limit: f32,
        visitor: &mut V,
    ) -> f32 {
        let cull = &self.cull(region);
        if V::WANTS_ONLY_NEAREST {
            let counts = visitor
                .pickiness()
                .filter(|_| Self::ARE_SHAPES)
                .map(|enters| move |leaf, lane| enters(self.found::<D>(leaf, lane).tag));
            return self.tree().walk_to_nearest::<S, D>(
                simd,
                cull,
                layers.0,
                limit,
                #[inline(always)]
                |leaf, bound| self.cull_leaf::<S, D>(simd, cull, leaf, layers, bound),
                counts,
                #[inline(always)]
                |leaf, lane, limit| self.offer::<D>(leaf, lane, limit, visitor),
            );
        }
        self.tree().walk::<S, D>(
            simd,
            cull,
            layers.0,
            limit,
            #[inline(always)]
            |leaf, limit| {
                let survivors = self.cull_leaf::<S, D>(simd, cull, leaf, layers, cull.bound(limit));
                if !survivors.any() {
                    return limit;
                }
                let (turns, visitor) = (survivors.turns(), &mut *visitor);
                out_of_line(
                    simd,
                    #[inline(always)]
                    move || self.offer_in_turn::<S, D>(cull, leaf, turns, limit, visitor),
                )
            },
        )
    }

    /// [`search`](Self::search) for many rays at once, each with its visitor and, in the flight,
    /// its limit.
    #[inline(always)]
    fn search_many<S: Simd, const D: usize, V: Visitor>(
        &self,
        simd: S,
        flight: &mut Flight,
        layers: Layers,
        visitors: &mut [V],
        path: impl Fn(&V) -> Path,
    ) {
        flight.beams.clear();
        for visitor in &*visitors {
            flight.beams.push(self.cull(&path(visitor)));
        }
        self.tree().walk_many::<S, D>(
            simd,
            flight,
            layers.0,
            #[inline(always)]
            |beam, leaf, limit| self.cull_leaf::<S, D>(simd, beam, leaf, layers, limit),
            #[inline(always)]
            |ray, beam, leaf, turns, limit| {
                self.offer_in_turn::<S, D>(beam, leaf, turns, limit, &mut visitors[ray])
            },
        );
    }

    #[inline(always)]
    fn offer_in_turn<S: Simd, const D: usize>(
        &self,
        cull: &impl Cull,
        leaf: usize,
        turns: Turns<S>,
        limit: f32,
        visitor: &mut impl Visitor,
    ) -> f32 {
        turns.visit(
            cull,
            limit,
            #[inline(always)]
            |lane, limit| self.offer::<D>(leaf, lane, limit, visitor),
        )
    }

    #[inline(always)]
    fn offer<const D: usize>(
        &self,
        leaf: usize,
        lane: usize,
        limit: f32,
        visitor: &mut impl Visitor,
    ) -> f32 {
        let found = self.found::<D>(leaf, lane);
        if Self::ARE_SHAPES {
            offer_single(&found, limit, visitor)
        } else {
            visitor.visit(&found, limit)
        }
    }
}

/// Offers a shape that has only one part.
#[inline(always)]
pub(super) fn offer_single(found: &Found, limit: f32, visitor: &mut impl Visitor) -> f32 {
    match visitor.enter(Shape::Single(found), limit) {
        ControlFlow::Continue(()) => visitor.visit(found, limit),
        ControlFlow::Break(limit) => limit,
    }
}
