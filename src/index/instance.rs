//! A shared geometry, placed in the world.

use super::pose::Pose;
use super::{Candidate, CandidateLeaf, Fault, FilterData, Frame, Geometry, key};
use crate::bvh::{Aabb, Leaf, PartLeaf, Proxy, ProxyLeaf, Simplices};
use crate::primitive::{AnyPrimitive, Hull, Part, Polytope};
use crate::shapes::{Tile, TileGrid};
use crate::space::Space;
use crate::tolerance::CULL_SLACK;
use bevy::ecs::entity::Entity;
use bevy::math::{DVec3, UVec3, Vec3};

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
        let frame = Frame::new(pose, geometry.bounds())?;
        Ok(Self { filter, owner, geometry, frame })
    }

    /// The one part of a `Convex`.
    #[inline]
    pub fn convex(&self, space: Space) -> Option<Candidate<'_>> {
        let (polytope, scale) = match &self.geometry {
            Geometry::Box { half_size, .. } => (None, *half_size),
            Geometry::Hull { polytope, .. } => (Some(&**polytope), Vec3::ONE),
            Geometry::Polyline(_) | Geometry::Mesh(_) | Geometry::Grid(..) => return None,
        };
        let radius = self.geometry.radius().into();
        Some(Candidate::whole(
            self.filter,
            self.hull(space, (polytope, scale), DVec3::ZERO, radius),
        ))
    }

    /// The part in one cell of its grid.
    #[inline]
    pub fn tile<'a>(
        &'a self,
        space: Space,
        grid: &'a TileGrid,
        cell: UVec3,
    ) -> Option<Candidate<'a>> {
        let (tile, size) = (grid.get(cell), grid.cell_size());
        let (polytope, scale, offset, radius) = match tile {
            Tile::FULL => (None, Vec3::splat(0.5), DVec3::splat(0.5), 0.0),
            Tile::ONE_WAY => (None, Vec3::new(0.5, 0.0, 0.5), DVec3::new(0.5, 1.0, 0.5), 0.0),
            _ => {
                let shape = grid.shape_of(tile)?;
                let (polytope, scale) = shape.core(space)?;
                // A box is centred on its origin, which for a tile is the middle of the cell.
                let offset = DVec3::splat(if polytope.is_none() { 0.5 } else { 0.0 });
                let sides =
                    (0..space.axes()).map(|axis| self.frame.matrix.col(axis).length() * size[axis]);
                let radius = if shape.radius > 0.0 {
                    shape.radius * sides.fold(f32::MAX, f32::min)
                } else {
                    0.0
                };
                (polytope.map(|it| &**it), scale, offset, radius.into())
            }
        };
        let origin = (cell.as_dvec3() + offset) * space.project(size).as_dvec3();
        Some(Candidate {
            filter: self.filter.with(FilterData::ONE_WAY_TILE, tile == Tile::ONE_WAY),
            owner: self.owner,
            number: grid.cells.number_of(cell),
            part: self.hull(space, (polytope, scale * size), origin, radius),
        })
    }

    /// A polytope at `origin` in its space.
    #[inline(always)]
    fn hull<'a>(
        &'a self,
        space: Space,
        (polytope, scale): (Option<&'a Polytope>, Vec3),
        origin: DVec3,
        radius: f64,
    ) -> Part<'a> {
        let Frame { matrix, translation, .. } = &self.frame;
        let (origin, scale) = (matrix.as_dmat3() * origin, space.project(scale));
        let hull = Hull { polytope, scale, matrix, origin, radius, space };
        let margin = self.frame.margin_at(2.0 * hull.posed().magnitude() + radius);
        let primitive =
            AnyPrimitive::Hull(Hull { origin: origin + translation.as_dvec3(), ..hull });
        Part { primitive, margin, space, mirrored: false }
    }
}

impl<const CORNERS: usize> CandidateLeaf for Simplices<CORNERS>
where
    Self: PartLeaf,
{
    type Placement = Instance;
    const AXES: usize = CORNERS;

    #[inline(always)]
    fn candidate<const D: usize>(&self, lane: usize, instance: &Instance) -> Candidate<'static> {
        let Instance { filter, owner, ref frame, .. } = *instance;
        let part = frame.place_part::<CORNERS, D>(self.corners.get_in::<D>(lane));
        Candidate { filter, owner, number: self.parts[lane], part }
    }
}

impl Proxy for Instance {
    fn key(&self) -> usize {
        key(self.filter.entity)
    }

    fn bounds(&self) -> Aabb {
        self.frame
            .bounds_around(self.geometry.bounds())
            .grown(self.geometry.radius() * (1.0 + CULL_SLACK))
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
