//! A shared geometry, placed in the world.

use super::pose::Pose;
use super::surface::Surface;
use super::{Candidate, CandidateLeaf, Fault, FilterData, Frame, key};
use crate::bvh::{Aabb, Leaf, PartLeaf, Proxy, ProxyLeaf, Simplices};
use crate::primitive::{AnyPrimitive, Capsule, Part, Triangle};
use crate::space::Space;
use bevy::ecs::entity::Entity;
use std::sync::Arc;

/// A shape in its own space.
#[derive(Clone)]
pub(crate) enum Geometry {
    Polyline(Arc<Surface<2>>),
    Mesh(Arc<Surface<3>>),
}

/// Evaluates `$body` with `$surface` as the concrete type that a geometry holds.
macro_rules! with_surface {
    ($geometry:expr, |$surface:ident| $body:expr) => {
        match &$geometry {
            $crate::index::Geometry::Polyline($surface) => $body,
            $crate::index::Geometry::Mesh($surface) => $body,
        }
    };
}
pub(crate) use with_surface;

impl PartialEq for Geometry {
    fn eq(&self, other: &Self) -> bool {
        let address = |geometry: &Self| with_surface!(geometry, |it| Arc::as_ptr(it).addr());
        address(self) == address(other)
    }
}

#[derive(Clone, PartialEq)]
pub(crate) struct Instance {
    pub filter: FilterData,
    pub owner: Entity,
    pub geometry: Geometry,
    pub frame: Frame,
}

impl Instance {
    pub(super) fn place(
        filter: FilterData,
        owner: Entity,
        geometry: Geometry,
        pose: &Pose,
    ) -> Result<Self, Fault> {
        let frame = Frame::new(pose, with_surface!(geometry, |surface| surface.bounds))?;
        Ok(Self { filter, owner, geometry, frame })
    }
}

impl<const CORNERS: usize> CandidateLeaf for Simplices<CORNERS>
where
    Self: PartLeaf,
{
    type Placement = Instance;
    const AXES: usize = CORNERS;

    #[inline(always)]
    fn candidate<const D: usize>(&self, lane: usize, instance: &Instance) -> Candidate {
        let Instance { filter, owner, ref frame, .. } = *instance;
        let (corners, margin) = frame.place(self.corners.get_in::<D>(lane));
        let primitive = match corners[..] {
            [a, b, c] => AnyPrimitive::Triangle(Triangle([a, b, c])),
            _ => AnyPrimitive::Capsule(Capsule { axis: [corners[0], corners[1]], radius: 0.0 }),
        };
        let part = Part { primitive, margin, space: Space::with_axes(D), mirrored: frame.mirrored };
        Candidate { filter, owner, number: self.parts[lane], part }
    }
}

impl Proxy for Instance {
    fn key(&self) -> usize {
        key(self.filter.entity)
    }

    fn bounds(&self) -> Aabb {
        self.frame.bounds_around(with_surface!(self.geometry, |surface| surface.bounds))
    }
}

/// Each instance has its own leaf, so that a traversal enters instances nearest first.
impl Leaf for Option<Instance> {
    const LAYERED: bool = true;
}

impl ProxyLeaf for Option<Instance> {
    type Proxy = Instance;
    const CAPACITY: usize = 1;

    fn len(&self) -> usize {
        self.iter().len()
    }

    fn get(&self, _: usize) -> Instance {
        self.clone().expect("only lanes in use are read")
    }

    fn set(&mut self, _: usize, instance: Instance) {
        *self = Some(instance);
    }

    fn replace(&mut self, _: usize, new: &Instance) -> bool {
        Option::replace(self, new.clone()).is_none_or(|old| old != *new)
    }

    fn pop(&mut self) -> Option<Instance> {
        self.take()
    }

    fn overshoot(&self, cell: Aabb) -> f32 {
        self.as_ref().map_or(0.0, |instance| cell.overshoot(instance.bounds().centre()))
    }

    fn summary(&self) -> (Aabb, u32) {
        self.as_ref()
            .map_or((Aabb::EMPTY, 0), |instance| (instance.bounds(), instance.filter.layers))
    }
}
