//! The index as drawing and picking see it.

use super::edges::TileOutline;
use crate::bvh::STOP;
use crate::index::{
    Candidate, FilterData, Geometry, GeometryIndex, Instance, WorldPlane, WorldSegment, key,
};
use crate::primitive::{AnyPrimitive, Hull};
use crate::search::{HalfSpaceVolume, Kinds, Search, Shape};
use crate::shapes::Layers;
use crate::space::Space;
use bevy::prelude::*;
use core::ops::ControlFlow;

/// One part of a shape, in world space.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Outline<'a> {
    Segment(WorldSegment),
    PolylinePart([Vec3; 2]),
    #[cfg_attr(not(feature = "gizmos"), expect(dead_code, reason = "only the gizmos read it"))]
    Triangle([Vec3; 3]),
    Convex(Hull<'a>),
}

/// A plane in world space, rounded to `f32`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PlaneOutline {
    pub filter: FilterData,
    pub point: Vec3,
    pub normal: Dir3,
}

impl From<&WorldPlane> for PlaneOutline {
    fn from(plane: &WorldPlane) -> Self {
        let normal = Dir3::new_unchecked(plane.plane.normal.as_vec3());
        Self { filter: plane.filter, point: plane.plane.point.as_vec3(), normal }
    }
}

impl GeometryIndex {
    pub fn is_planar(&self) -> bool {
        self.scene.space() == Space::Planar
    }

    pub fn segment(&self, entity: Entity) -> Option<WorldSegment> {
        self.scene.segments.get(key(entity)).filter(|segment| segment.filter.entity == entity)
    }

    pub fn planes(&self) -> impl Iterator<Item = PlaneOutline> {
        self.scene.planes.values().map(PlaneOutline::from)
    }

    #[cfg(feature = "inspector")]
    pub fn plane(&self, entity: Entity) -> Option<PlaneOutline> {
        let plane = self.scene.planes.get(&key(entity))?;
        (plane.filter.entity == entity).then(|| plane.into())
    }

    #[cfg(feature = "gizmos")]
    pub fn instance(&self, entity: Entity) -> Option<&Instance> {
        self.scene.instance(key(entity)).filter(|instance| instance.filter.entity == entity)
    }

    /// Whether a closed polyline or mesh, a `Convex` or a grid holds the point.
    #[cfg(feature = "gizmos")]
    pub fn contains(&self, entity: Entity, point: Vec3) -> bool {
        let filter = Layers::ALL.into();
        let search = Search::new(self, &filter).with_zones();
        self.instance(entity)
            .is_some_and(|it| search.contains(Shape::Instance(it), point.as_dvec3()))
    }

    /// [`visit_inside`](Self::visit_inside) for the occupied cells of grids. A break skips only the
    /// rest of that grid.
    pub fn visit_tiles(
        &self,
        half_spaces: &[Vec4],
        layers: Layers,
        wants_grid: impl Fn(Entity) -> bool,
        mut visit: impl FnMut(&TileOutline) -> ControlFlow<()>,
    ) {
        let (filter, volume) = (layers.into(), HalfSpaceVolume::new(half_spaces));
        let search = Search::new(self, &filter).with_zones();
        search.visit_shapes(Kinds::Instances, &volume, 0.0, &mut |shape, limit| {
            if let Shape::Instance(instance) = shape
                && let Geometry::Grid(grid, _) = &instance.geometry
                && wants_grid(shape.entity())
            {
                search.visit_parts_of(shape, &volume, limit, |candidate, limit| {
                    let AnyPrimitive::Hull(hull) = candidate.part.primitive else { return limit };
                    let tile = TileOutline { instance, grid, part: candidate.number, hull };
                    if visit(&tile).is_break() { STOP } else { limit }
                });
            }
            limit
        });
    }

    /// Visits every part, but for planes and tiles, whose box is not wholly outside one of the half spaces.
    /// Each holds the points `p` with `h.dot(p.extend(1.0)) >= 0`.
    pub fn visit_inside(
        &self,
        half_spaces: &[Vec4],
        layers: Layers,
        wants_mesh: impl Fn(Entity) -> bool,
        mut visit: impl FnMut(FilterData, u32, Outline) -> ControlFlow<()>,
    ) {
        let (filter, volume) = (layers.into(), HalfSpaceVolume::new(half_spaces));
        let search = Search::new(self, &filter).with_zones();
        search.visit_shapes(Kinds::All, &volume, 0.0, &mut |shape, limit| {
            let is_skipped = match shape {
                Shape::Instance(Instance { geometry: Geometry::Mesh(_), .. }) => {
                    !wants_mesh(shape.entity())
                }
                Shape::Instance(instance) => matches!(instance.geometry, Geometry::Grid(..)),
                Shape::Single(_) => false,
            };
            if is_skipped {
                return limit;
            }
            search.visit_parts_of(shape, &volume, limit, |candidate, limit| {
                let Candidate { filter, number, part, .. } = *candidate;
                let outline = match (shape, part.corners()) {
                    (Shape::Single(_), _) => self.segment(shape.entity()).map(Outline::Segment),
                    (_, &[a, b]) => Some(Outline::PolylinePart([a, b].map(|end| end.as_vec3()))),
                    (_, &[a, b, c]) => Some(Outline::Triangle([a, b, c].map(|it| it.as_vec3()))),
                    _ => match part.primitive {
                        AnyPrimitive::Hull(hull) => Some(Outline::Convex(hull)),
                        _ => None,
                    },
                };
                let is_done = outline.is_some_and(|it| visit(filter, number, it).is_break());
                if is_done { STOP } else { limit }
            })
        });
    }
}
