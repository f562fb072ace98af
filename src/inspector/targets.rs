//! Decides what a press in the scene is aimed at.

use bevy::ecs::system::SystemParam;
use bevy::math::FloatOrd;
use bevy::prelude::*;

use super::handles::{Handle, HandleKind, Handles};
use crate::gizmos::shapes::plane_axes;
use crate::index::{Geometry, GeometryIndex};
use crate::picking::pointer_ray::{Pick, PointerRay};
use crate::{GeometryGizmos, Layers, MeshShape, Polyline, Probe};

/// A shape or probe under the pointer.
#[derive(Clone, Copy)]
pub(super) struct Target {
    pub entity: Entity,
    pub part: u32,
    /// How to drag it from here, where that is safe without selecting it first.
    pub handle: Option<Handle>,
}

/// Small things go first, or they could never be picked in front of large ones.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Priority {
    Probe,
    Line,
    Body,
    Backdrop,
}

#[derive(SystemParam)]
pub(super) struct Targets<'w, 's> {
    pub handles: Handles<'w, 's>,
    index: Res<'w, GeometryIndex>,
    gizmos: Res<'w, GizmoConfigStore>,
    probes: Query<'w, 's, (Entity, Option<&'static Layers>), With<Probe>>,
    polylines: Query<'w, 's, (), With<Polyline>>,
    mesh_roots: Query<'w, 's, (), With<MeshShape>>,
    pickable: Query<'w, 's, (), With<Pickable>>,
    parents: Query<'w, 's, &'static ChildOf>,
}

impl Targets<'_, '_> {
    /// The handle of `entity` that is closest to the pointer, if any is near.
    pub fn handle(&self, aim: &PointerRay, entity: Entity) -> Option<Handle> {
        let mut best = (f32::INFINITY, None);
        self.handles.visit(entity, |handle| {
            if let Some(pixels) = aim.pixels_to(handle.point).filter(|&pixels| pixels < best.0) {
                best = (pixels, Some(handle));
            }
        });
        best.1
    }

    /// What is drawn under the pointer. Among equals, the selected entity wins.
    pub fn find(&self, aim: &PointerRay, selected: Option<Entity>) -> Option<Target> {
        let (config, shown) = self.gizmos.config::<GeometryGizmos>();
        if !config.enabled {
            return None;
        }
        let picks = aim.shapes(&self.index, shown.layers, &|_| true);
        let mut ranked: Vec<(Priority, Pick)> = picks
            .into_iter()
            .chain(self.probes_at(aim, shown))
            .filter_map(|pick| Some((self.rank(&pick, shown)?, pick)))
            .collect();
        let meshes = ranked.iter().filter(|(_, pick)| self.is_mesh(pick));
        let wall = meshes.map(|(_, pick)| FloatOrd(pick.depth)).min();
        // The margin lets through a line that lies on the wall, a few pixels off the pointer's ray.
        ranked.retain(|(_, pick)| wall.is_none_or(|wall| pick.depth <= 1.05 * wall.0));

        let (rank, pick) = ranked.into_iter().min_by_key(|(rank, pick)| {
            let is_other = Some(pick.entity) != selected;
            // The cell under the pointer goes before the edge of the cell beside it.
            let is_cell = pick.is_inside && matches!(self.geometry(pick), Some(Geometry::Grid(..)));
            (*rank, is_other, !is_cell, FloatOrd(pick.pixels), FloatOrd(pick.depth))
        })?;
        if self.is_mesh(&pick) {
            let mut ancestors =
                core::iter::once(pick.entity).chain(self.parents.iter_ancestors(pick.entity));
            let entity = ancestors.find(|&entity| self.mesh_roots.contains(entity))?;
            return Some(Target { entity, part: 0, handle: None });
        }
        // The game drags `Pickable` shapes itself, and a floor is too easy to drag by accident.
        let is_free = !self.pickable.contains(pick.entity)
            && (rank != Priority::Backdrop || selected == Some(pick.entity));
        let handle = self.handle(aim, pick.entity).or_else(|| self.body_handle(&pick));
        Some(Target { entity: pick.entity, part: pick.part, handle: handle.filter(|_| is_free) })
    }

    fn probes_at(&self, aim: &PointerRay, shown: &GeometryGizmos) -> impl Iterator<Item = Pick> {
        self.probes.iter().filter_map(move |(entity, layers)| {
            let is_shown =
                shown.probes && shown.layers.intersects(layers.copied().unwrap_or_default());
            let point = self.index.probe_position(entity).filter(|_| is_shown)?;
            Some(Pick {
                entity,
                part: 0,
                point,
                normal: None,
                depth: aim.ray.direction.dot(point - aim.ray.origin),
                pixels: aim.pixels_to(point)?,
                is_inside: false,
            })
        })
    }

    /// `None` for what is not drawn where it was hit.
    fn rank(&self, pick: &Pick, shown: &GeometryGizmos) -> Option<Priority> {
        let index = &self.index;
        let is_thin = pick.normal.is_none();
        if index.probe_position(pick.entity) == Some(pick.point) {
            Some(Priority::Probe)
        } else if let Some(segment) = index.segment(pick.entity) {
            let rank = if segment.radius == 0.0 { Priority::Line } else { Priority::Body };
            shown.segments.then_some(rank)
        } else if self.polylines.contains(pick.entity) {
            let rank = if pick.is_inside { Priority::Backdrop } else { Priority::Line };
            shown.polylines.then_some(rank)
        } else if self.geometry(pick).is_some_and(Geometry::is_convex) {
            shown.convexes.then_some(Priority::Body)
        } else if let Some(Geometry::Grid(..)) = self.geometry(pick) {
            shown.tile_grids.then_some(Priority::Backdrop)
        } else if let Some(plane) = index.plane(pick.entity) {
            let offset = pick.point - plane.point;
            let is_drawn = |axis: Vec3| axis.dot(offset).abs() <= shown.plane_size;
            let rank = match is_thin {
                true => Some(Priority::Line),
                false => {
                    plane_axes(plane.normal).into_iter().all(is_drawn).then_some(Priority::Backdrop)
                }
            };
            rank.filter(|_| shown.planes)
        } else {
            Some(Priority::Body)
        }
    }

    fn geometry(&self, pick: &Pick) -> Option<&Geometry> {
        Some(&self.index.instance(pick.entity)?.geometry)
    }

    fn is_mesh(&self, pick: &Pick) -> bool {
        pick.normal.is_some() && matches!(self.geometry(pick), Some(Geometry::Mesh(_)))
    }

    /// Drags a line by its nearer end and a convex shape by its nearest corner, so that this snaps.
    fn body_handle(&self, pick: &Pick) -> Option<Handle> {
        let point = match self.handles.lines.get(pick.entity, pick.part) {
            Some(ends) => ends.into_iter().min_by_key(|end| FloatOrd(end.distance(pick.point)))?,
            None => {
                let mut corners = Vec::new();
                self.handles.visit(pick.entity, |handle| {
                    let is_corner =
                        matches!(handle.kind, HandleKind::Corner(_) | HandleKind::BoxCorner(_));
                    corners.extend(is_corner.then_some(handle.point));
                });
                let nearest =
                    corners.into_iter().min_by_key(|it| FloatOrd(it.distance(pick.point)));
                nearest.or(self.handles.origin(pick.entity))?
            }
        };
        Some(Handle { entity: pick.entity, kind: HandleKind::Body, point })
    }
}
