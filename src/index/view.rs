//! The index as drawing and picking see it.

use super::{Capsule, Found, GeometryIndex, Inside, Kinds, Shape, Tag, WorldPlane};
use crate::{
    part::Form,
    shapes::Layers,
    tree::{STOP, Space},
};
use bevy::prelude::*;
use core::ops::ControlFlow;

/// One part of a shape, in world space.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Outline {
    Segment(Capsule),
    PolylinePart([Vec3; 2]),
    #[cfg_attr(not(feature = "gizmos"), expect(dead_code, reason = "only the gizmos read it"))]
    Triangle([Vec3; 3]),
}

/// A plane in world space, rounded to `f32`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PlaneOutline {
    pub tag: Tag,
    pub point: Vec3,
    pub normal: Dir3,
}

impl From<&WorldPlane> for PlaneOutline {
    fn from(plane: &WorldPlane) -> Self {
        let normal = Dir3::new_unchecked(plane.normal.as_vec3());
        Self { tag: plane.tag, point: plane.point.as_vec3(), normal }
    }
}

impl GeometryIndex {
    pub fn is_planar(&self) -> bool {
        self.scene.space() == Space::Planar
    }

    #[cfg(feature = "gizmos")]
    pub fn segment(&self, entity: Entity) -> Option<Capsule> {
        self.scene.segment(entity)
    }

    pub fn planes(&self) -> impl Iterator<Item = PlaneOutline> {
        self.scene.planes.values().map(PlaneOutline::from)
    }

    #[cfg(feature = "inspector")]
    pub fn plane(&self, entity: Entity) -> Option<PlaneOutline> {
        let plane = self.scene.planes.get(&super::key(entity))?;
        (plane.tag.entity == entity).then(|| plane.into())
    }

    /// Visits every part, but for planes, whose box is not wholly outside one of the half spaces.
    /// Each holds the points `p` with `h.dot(p.extend(1.0)) >= 0`.
    pub fn visit_inside(
        &self,
        half_spaces: &[Vec4],
        layers: Layers,
        wants_mesh: impl Fn(Entity) -> bool,
        mut visit: impl FnMut(Tag, u32, Outline) -> ControlFlow<()>,
    ) {
        let (scene, region) = (&self.scene, Inside::new(half_spaces));
        scene.visit_shapes(Kinds::All, &region, layers, 0.0, |shape, limit| {
            if matches!(shape, Shape::Mesh(_)) && !wants_mesh(shape.tag().entity) {
                return limit;
            }
            shape.visit_parts(
                scene.engine,
                &region,
                limit,
                |&Found { tag, number, part, .. }, limit| {
                    let outline = match (shape, part.form) {
                        (Shape::Single(_), Form::Capsule(_)) => {
                            scene.segment(tag.entity).map(Outline::Segment)
                        }
                        (_, Form::Capsule(wall)) => {
                            Some(Outline::PolylinePart(wall.axis.map(|end| end.as_vec3())))
                        }
                        (_, Form::Triangle(corners)) => {
                            Some(Outline::Triangle(corners.map(|corner| corner.as_vec3())))
                        }
                        (_, Form::Plane { .. }) => None,
                    };
                    if outline.is_some_and(|outline| visit(tag, number, outline).is_break()) {
                        STOP
                    } else {
                        limit
                    }
                },
            )
        });
    }
}
