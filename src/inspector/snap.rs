//! Finds the point that a dragged handle snaps to.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use super::Snapping;
use super::handles::{Handle, HandleKind, Handles};
use super::selection::SelectedGroup;
use crate::index::GeometryIndex;
use crate::picking::pointer_ray::PointerRay;
use crate::view::View;
use crate::{Feet, GeometryGizmos, Intersections, math};

/// How near on screen a point must be to attract the handle, in pixels.
const SNAP_RADIUS: f32 = 12.0;

#[derive(Clone, Copy, Debug)]
pub(super) struct Snap {
    pub point: Vec3,
    /// What it is, for the label beside it.
    pub name: &'static str,
}

#[derive(SystemParam)]
pub(super) struct Snapper<'w, 's> {
    index: Res<'w, GeometryIndex>,
    intersections: Res<'w, Intersections>,
    gizmos: Res<'w, GizmoConfigStore>,
    handles: Handles<'w, 's>,
    probes: Query<'w, 's, (Entity, &'static Feet)>,
    parents: Query<'w, 's, &'static ChildOf>,
}

impl Snapper<'_, '_> {
    /// The feature nearest on screen to `point`, of those that do not move with `handle`.
    pub fn feature(
        &self,
        view: &View,
        handle: Handle,
        point: Vec3,
        to: Snapping,
        group: &SelectedGroup,
    ) -> Option<Snap> {
        let aim = PointerRay::new(view.clone(), view.project(point)?, SNAP_RADIUS)?;
        let mut best = (f32::INFINITY, None);
        let mut offer = |wanted: bool, name, point| {
            // Of coincident points the first is kept, because the others were placed relative to it.
            if wanted && let Some(pixels) = aim.pixels_to(point).filter(|&p| p < best.0 - 0.01) {
                best = (pixels, Some(Snap { point, name }));
            }
        };
        let moves = |entity| {
            let mut above = self.parents.iter_ancestors(entity);
            let is_dragged =
                |it| it == handle.entity || group.contains(it) && group.contains(handle.entity);
            entity == handle.entity
                || handle.kind == HandleKind::Body && (is_dragged(entity) || above.any(is_dragged))
        };
        let fixed_end = match handle.kind {
            HandleKind::End(end) => {
                self.handles.lines.get(handle.entity, 0).map(|ends| ends[1 - end])
            }
            _ => None,
        };

        let layers = self.gizmos.config::<GeometryGizmos>().1.layers;
        let mut lines = Vec::new();
        aim.visit_lines(
            &self.index,
            layers,
            |entity| !moves(entity),
            |entity, _, ends, _| {
                lines.push((entity, ends));
            },
        );
        for end in lines.iter().flat_map(|(_, ends)| *ends) {
            offer(to.ends, "end", end);
        }
        if let HandleKind::Corner(_) = handle.kind {
            self.handles.visit(handle.entity, |other| {
                let is_sibling =
                    matches!(other.kind, HandleKind::Corner(_)) && other.kind != handle.kind;
                offer(to.ends && is_sibling, "end", other.point);
            });
        }
        let mut previous = None;
        for &(entity, ends) in &lines {
            // A shape's edges come together, and a grid has many.
            let is_new = previous.replace(entity) != Some(entity);
            for meeting in self.intersections.of(entity).take_while(|_| is_new) {
                let stays = !meeting.entities.into_iter().any(moves);
                offer(to.intersections && stays, "intersection", meeting.point);
            }
            if let Some(foot) = fixed_end.map(|end| math::foot_on_line(ends, end)) {
                offer(to.feet && (0.0..=1.0).contains(&foot.t), "right angle", foot.point);
            }
        }
        for (probe, feet) in self.probes.iter().filter(|(probe, _)| !moves(*probe)) {
            if let Some(position) = self.index.probe_position(probe) {
                offer(to.ends, "probe", position);
            }
            for foot in feet.iter().filter(|foot| !moves(foot.entity)) {
                offer(to.feet, "foot", foot.point);
            }
        }
        best.1
    }
}

/// The nearest grid point. A drag in the plane of two axes leaves the third coordinate alone.
pub(super) fn to_grid(point: Vec3, drag_normal: Dir3, to: Snapping) -> Option<Snap> {
    let rounded = (point / to.grid_step).round() * to.grid_step;
    let point = Vec3::select(drag_normal.abs().cmpeq(Vec3::ONE), point, rounded);
    (to.grid && point.is_finite()).then_some(Snap { point, name: "grid" })
}
