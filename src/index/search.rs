//! The search through a scene that every query starts from.
//!
//! The busiest queries each get their own copy of it, with a [`Visitor`] inlined. The rest share
//! one copy for each kind of region, and pass a closure.

use super::{
    Path, Region, Scene, Tag,
    instance::Instance,
    parts::{Parts, offer_single},
    scene::{Engine, Instances},
};
use crate::{
    part::{Body, Part},
    shapes::Layers,
    tree::{Flight, PartLanes, Simplices, Space, dispatch, out_of_line},
};
use bevy::{ecs::entity::Entity, math::DVec3};
use core::ops::ControlFlow;
use fearless_simd::Simd;

/// One part of one shape.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Found {
    pub tag: Tag,
    /// See `Hit::owner`.
    pub owner: Entity,
    pub number: u32,
    pub part: Part,
}

impl Found {
    /// A shape that has only one part.
    #[inline(always)]
    pub fn whole(tag: Tag, part: Part) -> Self {
        Self { tag, owner: tag.entity, number: 0, part }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Shape<'a> {
    /// A segment or a plane.
    Single(&'a Found),
    Polyline(&'a Instance<2>),
    Mesh(&'a Instance<3>),
}

/// Is offered what may be within the limit, roughly nearest first. Each call gets the limit so far
/// and gives the new one, or `STOP`.
pub(crate) trait Visitor {
    /// Whether it has no use for any part but the one nearest to a point.
    const WANTS_ONLY_NEAREST: bool = false;

    /// Breaks to pass over the shape's parts.
    fn enter(&mut self, shape: Shape, limit: f32) -> ControlFlow<f32>;
    fn visit(&mut self, found: &Found, limit: f32) -> f32;

    /// For one that [wants only the nearest](Self::WANTS_ONLY_NEAREST): a test of whether it would
    /// enter a shape, unless it would enter all.
    #[inline(always)]
    fn pickiness(&self) -> Option<impl Fn(Tag) -> bool + use<Self>> {
        None::<fn(Tag) -> bool>
    }
}

/// Visits whole shapes, and none of their parts.
struct EachShape<'a>(&'a mut dyn FnMut(Shape, f32) -> f32);

impl Visitor for EachShape<'_> {
    #[inline(always)]
    fn enter(&mut self, shape: Shape, limit: f32) -> ControlFlow<f32> {
        ControlFlow::Break(self.0(shape, limit))
    }

    #[inline(always)]
    fn visit(&mut self, _: &Found, limit: f32) -> f32 {
        limit
    }
}

/// Visits every part.
struct EachPart<'a>(&'a mut dyn FnMut(&Found, f32) -> f32);

impl Visitor for EachPart<'_> {
    #[inline(always)]
    fn enter(&mut self, _: Shape, _: f32) -> ControlFlow<f32> {
        ControlFlow::Continue(())
    }

    #[inline(always)]
    fn visit(&mut self, found: &Found, limit: f32) -> f32 {
        self.0(found, limit)
    }
}

/// Which shapes a search covers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kinds {
    All,
    Segments,
    /// Polylines and meshes.
    Instances,
}

impl Shape<'_> {
    #[inline(always)]
    pub fn tag(self) -> Tag {
        match self {
            Self::Single(found) => found.tag,
            Self::Polyline(instance) => instance.tag,
            Self::Mesh(instance) => instance.tag,
        }
    }

    pub fn owner(self) -> Entity {
        match self {
            Self::Single(found) => found.owner,
            Self::Polyline(instance) => instance.owner,
            Self::Mesh(instance) => instance.owner,
        }
    }

    /// Calls `visit` as a [`Visitor`] is called, and returns the last limit.
    #[inline]
    pub fn visit_parts(
        self,
        engine: Engine,
        region: &impl Region,
        limit: f32,
        mut visit: impl FnMut(&Found, f32) -> f32,
    ) -> f32 {
        match self {
            Self::Single(found) => visit(found, limit),
            _ => self.search(engine, region, limit, &mut EachPart(&mut visit)),
        }
    }

    #[inline(never)]
    fn search(
        self,
        engine: Engine,
        region: &impl Region,
        limit: f32,
        visitor: &mut EachPart,
    ) -> f32 {
        match self {
            Self::Single(found) => visitor.visit(found, limit),
            Self::Polyline(polyline) => dispatch!(engine.level, engine.space, |simd, D| polyline
                .search::<_, D, _>(simd, region, Layers::ALL, limit, visitor)),
            Self::Mesh(mesh) => {
                dispatch!(engine.level, |simd| mesh.search::<_, 3, _>(
                    simd,
                    region,
                    Layers::ALL,
                    limit,
                    visitor
                ))
            }
        }
    }

    /// Whether the shape has an inside, and the point is in it or on its surface.
    pub fn contains(self, engine: Engine, point: DVec3) -> bool {
        let interior = match self {
            Self::Single(Found { part, .. }) => {
                let body = Body::point(point);
                return part.radius() > 0.0 && part.distance(&body) <= part.tolerance(&body);
            }
            Self::Polyline(polyline) if engine.space == Space::Planar => polyline.interior(),
            Self::Polyline(_) => None,
            Self::Mesh(mesh) => mesh.interior(),
        };
        interior.is_some_and(|interior| interior.contains(self, engine, point))
    }
}

impl Scene {
    /// Calls `visit` with each shape on `layers`, as a [`Visitor`] is called.
    #[inline]
    pub fn visit_shapes(
        &self,
        kinds: Kinds,
        region: &impl Region,
        layers: Layers,
        limit: f32,
        mut visit: impl FnMut(Shape, f32) -> f32,
    ) {
        self.search_shapes(kinds, region, layers, limit, &mut EachShape(&mut visit));
    }

    #[inline(never)]
    fn search_shapes(
        &self,
        kinds: Kinds,
        region: &impl Region,
        layers: Layers,
        limit: f32,
        visitor: &mut EachShape,
    ) {
        dispatch!(self.engine.level, self.space(), |simd, D| self
            .search::<_, D>(simd, kinds, region, layers, limit, visitor));
    }

    #[inline(always)]
    pub fn search<S: Simd, const D: usize>(
        &self,
        simd: S,
        kinds: Kinds,
        region: &impl Region,
        layers: Layers,
        mut limit: f32,
        visitor: &mut impl Visitor,
    ) {
        if kinds == Kinds::All && !self.planes.is_empty() {
            limit = self.search_planes(layers, limit, visitor);
        }
        if kinds != Kinds::Instances && self.segments.len() > 0 && limit >= 0.0 {
            limit = self.segments.search::<S, D, _>(simd, region, layers, limit, visitor);
        }
        if kinds != Kinds::Segments {
            limit = search_instances::<S, D, 2>(
                simd,
                &self.polylines,
                |one| Shape::Polyline(one),
                region,
                layers,
                limit,
                visitor,
            );
            if D == 3 {
                search_instances::<S, D, 3>(
                    simd,
                    &self.meshes,
                    |one| Shape::Mesh(one),
                    region,
                    layers,
                    limit,
                    visitor,
                );
            }
        }
    }

    /// Whether there are few enough polylines and meshes for every ray to try each.
    #[inline]
    pub fn suits_batches(&self) -> bool {
        self.polylines.len() + self.meshes.len() <= 4
    }

    /// [`search`](Self::search) for many rays at once, each with its visitor and, in the flight,
    /// its limit.
    #[inline(always)]
    pub fn search_many<S: Simd, const D: usize, V: Visitor>(
        &self,
        simd: S,
        flight: &mut Flight,
        layers: Layers,
        visitors: &mut [V],
        path: impl Fn(&V) -> Path + Copy,
    ) {
        if self.segments.len() > 0 {
            self.segments.search_many::<S, D, V>(simd, flight, layers, visitors, path);
        }
        for shape in self.instances().filter(|shape| shape.tag().is_on(layers)) {
            // The rays of a batch share a filter, so one can answer for all.
            match shape {
                _ if visitors
                    .first_mut()
                    .is_none_or(|first| first.enter(shape, flight.limits[0]).is_break()) => {}
                Shape::Polyline(polyline) => {
                    polyline.search_many::<S, D, V>(simd, flight, layers, visitors, path)
                }
                Shape::Mesh(mesh) if D == 3 => {
                    mesh.search_many::<S, D, V>(simd, flight, layers, visitors, path)
                }
                _ => {}
            }
        }
        if !self.planes.is_empty() {
            visitors
                .iter_mut()
                .zip(flight.limits)
                .for_each(|(visitor, limit)| _ = self.search_planes(layers, limit, visitor));
        }
    }

    #[inline(never)]
    fn search_planes(&self, layers: Layers, mut limit: f32, visitor: &mut impl Visitor) -> f32 {
        for plane in self.planes.values() {
            if plane.tag.is_on(layers) && limit >= 0.0 {
                let found = Found::whole(plane.tag, plane.part(self.space()));
                limit = offer_single(&found, limit, visitor);
            }
        }
        limit
    }
}

#[inline(always)]
fn search_instances<S: Simd, const D: usize, const CORNERS: usize>(
    simd: S,
    instances: &Instances<CORNERS>,
    shape: impl Fn(&Instance<CORNERS>) -> Shape<'_>,
    region: &impl Region,
    layers: Layers,
    limit: f32,
    visitor: &mut impl Visitor,
) -> f32
where
    Simplices<CORNERS>: PartLanes,
{
    match instances.tree().leaves() {
        _ if instances.len() == 0 || limit < 0.0 => limit,
        // The root of the one instance's own tree does the same culling.
        [Some(only)] if only.tag.is_on(layers) => {
            only.offer_whole::<S, D>(simd, shape(only), region, limit, visitor)
        }
        leaves => instances.tree().walk::<S, D>(
            simd,
            &region.cull(),
            layers.0,
            limit,
            #[inline(always)]
            |leaf, limit| {
                let Some(one) = &leaves[leaf] else { return limit };
                let (shape, visitor) = (&shape, &mut *visitor);
                out_of_line(
                    simd,
                    #[inline(always)]
                    move || one.offer_whole::<S, D>(simd, shape(one), region, limit, visitor),
                )
            },
        ),
    }
}
