//! Drags a handle, or a whole shape.

use bevy::prelude::*;

use super::{Editor, Gesture};
use crate::inspector::handles::{self, Handle, HandleKind};
use crate::inspector::{actions, settings::DragPlane, snap, targets::Target};
use crate::picking::pointer_ray::PointerRay;

#[derive(Clone, Copy)]
pub(super) struct Grab {
    pub handle: Handle,
    /// The normal of the plane through the handle in which it moves.
    normal: Dir3,
    /// From the handle to the pointer, in pixels.
    pixel_offset: Vec2,
    /// From the handle to the point that the edit sets.
    offset: Vec3,
}

impl Editor<'_, '_> {
    pub(super) fn grab(&self, aim: &PointerRay, handle: Handle) -> Option<Grab> {
        let normal = match self.settings.drag_plane {
            _ if self.views.index.is_planar() => Dir3::Z,
            // These move along one line, which a level plane may not hold.
            _ if matches!(handle.kind, HandleKind::BoxSide(_) | HandleKind::Radius { .. }) => {
                aim.view.rotation() * Dir3::Z
            }
            DragPlane::Screen => aim.view.rotation() * Dir3::Z,
            DragPlane::Xz => Dir3::Y,
            DragPlane::Xy => Dir3::Z,
            DragPlane::Yz => Dir3::X,
        };
        let offset = match handle.kind {
            HandleKind::Body => self.targets.handles.origin(handle.entity)? - handle.point,
            _ => Vec3::ZERO,
        };
        let pixel_offset = aim.pixel - aim.view.project(handle.point)?;
        Some(Grab { handle, normal, pixel_offset, offset })
    }

    pub(super) fn insert_corner(&mut self, entity: Entity, index: usize, point: Vec3) {
        self.commands
            .queue(move |world: &mut World| actions::insert_corner(world, entity, index, point));
    }

    pub(super) fn drag_handle(&mut self, mut grab: Grab, target: Target, pixel: Vec2) {
        if !self.group.contains(target.entity) {
            self.group.clear();
        }
        self.selection.choose(target.entity, target.part, false);
        if let HandleKind::Midpoint(index) = grab.handle.kind {
            self.insert_corner(target.entity, index, grab.handle.point);
            grab.handle.kind = HandleKind::Corner(index);
            if let Some(press) = &mut self.state.press {
                (press.gesture, press.corner) = (Gesture::Grab(grab), Some((target.entity, index)));
            }
        }
        let Some(view) = self.views.of(self.state.camera) else {
            return;
        };
        let Grab { handle, normal, .. } = grab;
        let Some(free) = view.point_on_plane(pixel - grab.pixel_offset, handle.point, normal)
        else {
            return;
        };
        // Rounding must not lift the point out of a plane of two axes.
        let free = Vec3::select(normal.abs().cmpeq(Vec3::ONE), handle.point, free);
        let snapping = self.settings.snapping;
        let snap = match self.has_shift() {
            true => None,
            false => {
                self.snapper.feature(view, handle, free, snapping, &self.group).or_else(|| {
                    snap::to_grid(free, normal, snapping)
                        .filter(|_| handle.kind != HandleKind::Normal)
                })
            }
        };
        self.state.snap = snap;
        let point = snap.map_or(free, |snap| snap.point) + grab.offset;
        self.commands.queue(move |world: &mut World| match handle.kind {
            HandleKind::Body => handles::move_selection(world, handle.entity, point),
            kind => handles::move_handle(world, handle.entity, kind, point),
        });
    }
}
