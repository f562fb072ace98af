//! The one search through the scene. It applies the filter and chooses the SIMD code.
//!
//! The busiest queries each get a copy of it with their [`Visitor`] inlined. The others pass a
//! closure, and share one copy for each kind of [`Volume`].

mod collector;
mod containment;
mod exposed;
mod filter;
mod hit;
mod input;
mod obstacle;
mod one_sided;
mod solids;
mod stream;
mod trace;
mod traversal;
mod volume;

pub(crate) use collector::{Best, KBest, Rank};
pub use filter::Filter;
pub use hit::{Hit, Side};
pub(crate) use input::{LocalBody, RayInput, check_range};
pub(crate) use obstacle::{NearContact, Obstacle};
#[cfg(feature = "inspector")]
pub(crate) use trace::MAX_HITS;
pub(crate) use trace::{Answer, QueryTrace, Request, TraceSlot};
#[cfg(feature = "gizmos")]
pub(crate) use trace::{Caller, Calls, MAX_QUERIES, TracedQuery};
pub(crate) use volume::*;

use crate::bvh::dispatch;
use crate::index::{
    Candidate, FilterData, GeometryIndex, Instance, MergedMeshes, ParentMap, Scene,
};
use crate::primitive::Ray;
use crate::space::Space;
use bevy::ecs::entity::Entity;
use traversal::Traversal;

/// A scene, seen through a filter.
#[derive(Clone, Copy)]
pub(crate) struct Search<'a> {
    pub scene: &'a Scene,
    parents: &'a ParentMap,
    filter: &'a Filter<'a>,
    includes_zones: bool,
    /// Whether a query that starts in a `Solid` surface meets its inside, and not its walls.
    pub sees_interiors: bool,
    /// Whether some parts stop a query from only one side.
    is_one_sided: bool,
    /// Whether `OneWay` counts. For a pointer it does not.
    pub heeds_one_way: bool,
    pub trace: Option<&'a QueryTrace>,
}

/// Receives the parts that may be within the limit, roughly nearest first. Each call gets the limit
/// so far, and returns the new limit or `STOP`.
pub(crate) trait Visitor<'a> {
    /// Whether it only needs the part that is nearest to a point.
    const NEAREST_ONLY: bool = false;
    /// Whether it needs [`visit_instance`](Self::visit_instance) for each instance.
    const TAKES_WHOLE_SHAPES: bool = false;

    fn visit(&mut self, candidate: &Candidate<'a>, limit: f32) -> f32;

    /// If it casts a ray, the search leaves out the one-sided parts that the ray passes.
    #[inline(always)]
    fn ray(&self) -> Option<Ray> {
        None
    }

    /// Returns `Some(limit)` to handle an instance as a whole and skip its parts.
    #[inline(always)]
    fn visit_instance(&mut self, _: &'a Instance, _: f32) -> Option<f32> {
        None
    }

    #[inline(always)]
    fn kinds(&self) -> Kinds {
        Kinds::All
    }
}

/// Which shapes a search covers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kinds {
    All,
    Segments,
    Instances,
    /// All but the merged meshes.
    Unmerged,
}

#[derive(Clone, Copy)]
pub(crate) enum Shape<'c, 'a> {
    /// A segment or a plane.
    Single(&'c Candidate<'a>),
    Instance(&'a Instance),
}

impl Shape<'_, '_> {
    #[inline(always)]
    pub fn filter(self) -> FilterData {
        match self {
            Self::Single(candidate) => candidate.filter,
            Self::Instance(instance) => instance.filter,
        }
    }

    #[inline(always)]
    pub fn entity(self) -> Entity {
        self.filter().entity
    }
}

type VisitShape<'v, 'a> = &'v mut dyn FnMut(Shape<'_, 'a>, f32) -> f32;
type VisitPart<'v, 'a> = &'v mut dyn FnMut(&Candidate<'a>, f32) -> f32;

struct EachShape<'v, 'a>(Kinds, VisitShape<'v, 'a>);

impl<'a> Visitor<'a> for EachShape<'_, 'a> {
    const TAKES_WHOLE_SHAPES: bool = true;

    #[inline(always)]
    fn visit(&mut self, candidate: &Candidate<'a>, limit: f32) -> f32 {
        self.1(Shape::Single(candidate), limit)
    }

    #[inline(always)]
    fn visit_instance(&mut self, instance: &'a Instance, limit: f32) -> Option<f32> {
        Some(self.1(Shape::Instance(instance), limit))
    }

    #[inline(always)]
    fn kinds(&self) -> Kinds {
        self.0
    }
}

impl<'a> Visitor<'a> for dyn FnMut(&Candidate<'a>, f32) -> f32 + '_ {
    #[inline(always)]
    fn visit(&mut self, candidate: &Candidate<'a>, limit: f32) -> f32 {
        self(candidate, limit)
    }
}

impl<'a> Search<'a> {
    /// It leaves out zones, unless the filter asks for them.
    #[inline(always)]
    pub fn new(index: &'a GeometryIndex, filter: &'a Filter<'a>) -> Self {
        let GeometryIndex { scene, parents, .. } = index;
        Self {
            scene,
            parents,
            filter,
            includes_zones: filter.zones == Some(true),
            sees_interiors: false,
            is_one_sided: filter.is_front_only || !scene.one_ways.is_empty(),
            heeds_one_way: true,
            trace: None,
        }
    }

    /// With zones too, unless the filter refuses them.
    #[inline(always)]
    pub fn with_zones(self) -> Self {
        Self { includes_zones: self.filter.zones != Some(false), ..self }
    }

    #[inline(always)]
    pub fn without_interiors(self) -> Self {
        Self { sees_interiors: false, ..self }
    }

    /// By convention, the first entity that a filter ignores is the one that asks.
    pub fn own_entity(&self) -> Option<Entity> {
        self.filter.ignored().next()
    }

    /// Whether a shape passes all of the filter but the layers, which the trees test.
    #[inline(always)]
    pub fn admits(&self, shape: FilterData) -> bool {
        (!shape.is_zone() || self.includes_zones) && self.filter.admits(shape.entity, self.parents)
    }

    /// The merged meshes, if they are on the filter's layers.
    #[inline(always)]
    fn merged(&self) -> Option<&'a MergedMeshes> {
        self.scene.instances.merged.as_deref().filter(|it| it.layers & self.filter.layers.0 != 0)
    }

    /// Runs a copy of the search that has `visitor` inlined. `prepare` gives the volume and the
    /// limit, and is compiled for each space too.
    #[inline(always)]
    pub fn run<V: Visitor<'a>, U: Volume>(
        &self,
        visitor: &mut V,
        prepare: impl FnOnce(&mut V, Space) -> Option<(U, f32)>,
    ) {
        dispatch!(self.scene.target, |simd, D| {
            if let Some((volume, limit)) = prepare(visitor, Space::with_axes(D)) {
                Traversal::<_, D>(simd, self).scene(&volume, limit, visitor);
            }
        });
    }

    /// Calls `visit` with each shape, as a [`Visitor`] is called.
    #[inline(never)]
    pub fn visit_shapes(
        &self,
        kinds: Kinds,
        volume: &impl Volume,
        limit: f32,
        visit: VisitShape<'_, 'a>,
    ) {
        let visitor = &mut EachShape(kinds, visit);
        dispatch!(self.scene.target, |simd, D| Traversal::<_, D>(simd, self)
            .scene(volume, limit, visitor));
    }

    /// Calls `visit` with each part, as a [`Visitor`] is called.
    #[inline]
    pub fn visit_parts(
        &self,
        volume: &impl Volume,
        mut limit: f32,
        mut visit: impl FnMut(&Candidate<'a>, f32) -> f32,
    ) {
        if let Some(merged) = self.merged() {
            limit = self.search_merged(merged, volume, limit, &mut visit);
        }
        self.visit_shapes(Kinds::Unmerged, volume, limit, &mut |shape, limit| {
            self.visit_parts_of(shape, volume, limit, &mut visit)
        });
    }

    #[inline(never)]
    fn search_merged(
        &self,
        merged: &'a MergedMeshes,
        volume: &impl Volume,
        limit: f32,
        visitor: VisitPart<'_, 'a>,
    ) -> f32 {
        dispatch!(self.scene.target, |simd| Traversal::<_, 3>(simd, self)
            .merged(merged, volume, limit, visitor))
    }

    /// The same for one shape. Returns the last limit.
    #[inline]
    pub fn visit_parts_of(
        &self,
        shape: Shape<'_, 'a>,
        volume: &impl Volume,
        limit: f32,
        mut visit: impl FnMut(&Candidate<'a>, f32) -> f32,
    ) -> f32 {
        match shape {
            Shape::Single(candidate) => visit(candidate, limit),
            Shape::Instance(instance) => self.search_parts_of(instance, volume, limit, &mut visit),
        }
    }

    #[inline(never)]
    fn search_parts_of(
        &self,
        instance: &'a Instance,
        volume: &impl Volume,
        limit: f32,
        visitor: VisitPart<'_, 'a>,
    ) -> f32 {
        self.run_on(instance, volume, limit, visitor)
    }

    /// [`run`](Self::run) for the parts of one instance. Returns the last limit.
    #[inline(always)]
    pub fn run_on(
        &self,
        instance: &'a Instance,
        volume: &impl Volume,
        limit: f32,
        visitor: &mut (impl Visitor<'a> + ?Sized),
    ) -> f32 {
        dispatch!(self.scene.target, |simd, D| Traversal::<_, D>(simd, self)
            .geometry(instance, volume, limit, visitor))
    }

    #[inline(always)]
    fn offer(
        &self,
        candidate: &Candidate<'a>,
        limit: f32,
        visitor: &mut (impl Visitor<'a> + ?Sized),
    ) -> f32 {
        // A copy, so that the usual path's values need no address and stay in registers.
        let is_passed = self.may_pass(candidate)
            && visitor.ray().is_some_and(|ray| !self.stops_ray(*candidate, ray));
        if is_passed { limit } else { visitor.visit(candidate, limit) }
    }

    #[inline(never)]
    fn search_planes(&self, mut limit: f32, visitor: &mut impl Visitor<'a>) -> f32 {
        for plane in self.scene.planes.values() {
            let shape = plane.filter;
            if limit >= 0.0 && shape.is_on(self.filter.layers) && self.admits(shape) {
                limit = self.offer(&plane.candidate(self.scene.space()), limit, visitor);
            }
        }
        limit
    }
}
