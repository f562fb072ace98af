//! Decides what a press in the scene is aimed at.

use bevy::ecs::system::SystemParam;
use bevy::math::FloatOrd;
use bevy::prelude::*;

use super::bounds;
use super::handles::{Handle, HandleKind, Handles};
use crate::gizmos::shapes::plane_axes;
use crate::index::{Geometry, GeometryIndex};
use crate::picking::pointer_ray::{Pick, PointerRay};
use crate::search::{HalfSpaceVolume, Kinds, Search, Shape};
use crate::view::{View, corner_signs};
use crate::{GeometryGizmos, Layers, MeshShape, Polyline, Probe};

/// A shape or probe under the pointer.
#[derive(Clone, Copy)]
pub(super) struct Target {
    pub entity: Entity,
    pub part: u32,
    /// How to drag it from here, where that is safe without selecting it first.
    pub handle: Option<Handle>,
    /// Where it was hit.
    pub point: Vec3,
    /// It is a line or a probe, so the pointer was aimed at it and not at what lies over it.
    pub is_thin: bool,
    /// The game drags it itself.
    pub is_pickable: bool,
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

    /// What is drawn under the pointer. Among equals, the selected entity wins. Unless `reshapes`,
    /// a drag moves all of it.
    pub fn find(
        &self,
        aim: &PointerRay,
        selected: Option<Entity>,
        reshapes: bool,
    ) -> Option<Target> {
        let (config, shown) = self.gizmos.config::<GeometryGizmos>();
        if !config.enabled {
            return None;
        }
        let picks = aim.shapes(&self.index, shown.layers, &|_| true);
        let mut ranked: Vec<(Priority, Pick)> = picks
            .into_iter()
            .chain(aim.outlines(&self.index, shown.layers))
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
        let Pick { entity, part, point, .. } = pick;
        let (is_thin, is_pickable) = (rank <= Priority::Line, self.pickable.contains(entity));
        let target = Target { entity, part, handle: None, point, is_thin, is_pickable };
        if self.is_mesh(&pick) {
            let mut ancestors =
                core::iter::once(pick.entity).chain(self.parents.iter_ancestors(pick.entity));
            let entity = ancestors.find(|&entity| self.mesh_roots.contains(entity))?;
            return Some(Target { entity, part: 0, ..target });
        }
        // The game drags `Pickable` shapes itself, and a floor is too easy to drag by accident.
        let is_free = !is_pickable && (rank != Priority::Backdrop || selected == Some(pick.entity));
        // Until its handles are drawn, a shape is dragged by its edges and not reshaped.
        let is_expected = |handle: &Handle| {
            use HandleKind::{BoxSide, Midpoint, Radius};
            !matches!(handle.kind, BoxSide(_) | Midpoint(_) | Radius { .. })
        };
        let handle = self.handle(aim, entity).filter(|it| reshapes && is_expected(it));
        let handle = handle.or_else(|| self.body_handle(&pick));
        Some(Target { handle: handle.filter(|_| is_free), ..target })
    }

    /// The shown shapes and probes that lie wholly in a rectangle on screen.
    pub fn within(&self, view: &View, pixels: Rect) -> Vec<Entity> {
        let (config, shown) = self.gizmos.config::<GeometryGizmos>();
        if !config.enabled || pixels.is_empty() {
            return Vec::new();
        }
        let (frustum, filter) = (view.frustum(pixels), shown.layers.into());
        let probes = self.probes.iter().filter(|(_, layers)| {
            shown.probes && shown.layers.intersects(layers.copied().unwrap_or_default())
        });
        let mut found: Vec<_> = probes.map(|(entity, _)| (entity, entity)).collect();
        let search = Search::new(&self.index, &filter).with_zones();
        search.visit_shapes(
            Kinds::All,
            &HalfSpaceVolume::new(&frustum.0),
            0.0,
            &mut |shape, limit| {
                match shape {
                    Shape::Instance(it) => found.push((shape.entity(), it.owner)),
                    Shape::Single(it) if it.part.angular_error().is_none() => {
                        found.push((it.entity(), it.owner));
                    }
                    Shape::Single(_) => {}
                }
                limit
            },
        );
        found.retain(|&(entity, _)| {
            bounds::of_shape(&self.index, entity).is_some_and(|bounds| {
                let corner = |bits| {
                    Vec3::from(bounds.centre())
                        + corner_signs(bits) * Vec3::from(bounds.size()) / 2.0
                };
                (0..8).all(|bits| view.project(corner(bits)).is_some_and(|it| pixels.contains(it)))
            })
        });
        found.into_iter().map(|(_, owner)| owner).collect()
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
