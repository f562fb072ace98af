//! The index as drawing and picking see it.

use crate::bvh::STOP;
use crate::index::{
    Candidate, FilterData, Geometry, GeometryIndex, Instance, WorldPlane, WorldSegment, key,
};
use crate::search::{HalfSpaceVolume, Kinds, Search, Shape};
use crate::shapes::Layers;
use crate::space::Space;
use bevy::prelude::*;
use core::ops::ControlFlow;

/// One part of a shape, in world space.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Outline {
    Segment(WorldSegment),
    PolylinePart([Vec3; 2]),
    #[cfg_attr(not(feature = "gizmos"), expect(dead_code, reason = "only the gizmos read it"))]
    Triangle([Vec3; 3]),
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

    /// Visits every part, but for planes, whose box is not wholly outside one of the half spaces.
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
            let is_mesh =
                matches!(shape, Shape::Instance(Instance { geometry: Geometry::Mesh(_), .. }));
            if is_mesh && !wants_mesh(shape.entity()) {
                return limit;
            }
            search.visit_parts_of(shape, &volume, limit, |candidate, limit| {
                let Candidate { filter, number, part, .. } = *candidate;
                let outline = match (shape, part.corners()) {
                    (Shape::Single(_), _) => self.segment(shape.entity()).map(Outline::Segment),
                    (_, &[a, b]) => Some(Outline::PolylinePart([a, b].map(|end| end.as_vec3()))),
                    (_, &[a, b, c]) => Some(Outline::Triangle([a, b, c].map(|it| it.as_vec3()))),
                    _ => None,
                };
                let is_done = outline.is_some_and(|it| visit(filter, number, it).is_break());
                if is_done { STOP } else { limit }
            })
        });
    }
}
