//! A click selects a shape or a query, and a double click splits a wall.

use core::time::Duration;

use super::{DRAG_THRESHOLD, Editor, Press};
use crate::inspector::{handles::HandleKind, queries, targets::Target};
use crate::picking::pointer_ray::PointerRay;

const DOUBLE_CLICK: Duration = Duration::from_millis(400);

impl Editor<'_, '_> {
    pub(super) fn click(&mut self, aim: &PointerRay, press: &Press) {
        let now = self.time.elapsed();
        let is_double =
            self.state.last_click.replace((now, aim.pixel)).is_some_and(|(time, pixel)| {
                now - time <= DOUBLE_CLICK && pixel.distance(aim.pixel) < DRAG_THRESHOLD
            });
        // A click on the selected query goes to the shape under it.
        let query = queries::at(&self.log, &self.views.index, aim).filter(|&query| {
            press.target.is_none_or(|it| !it.is_thin && Some(query) != self.queries.selected)
        });
        match press.target {
            _ if query.is_some() && !self.has_command() && !self.has_shift() => {
                self.queries.selected = query;
            }
            Some(it) if self.has_command() => self.selection.choose(it.entity, it.part, true),
            None if self.has_command() => self.selection.compared = None,
            Some(it) if self.has_shift() => self.group.toggle(&mut self.selection, it.entity),
            None if self.has_shift() => {}
            Some(target) => {
                self.group.clear();
                self.selection.choose(target.entity, target.part, false);
                if is_double && press.corner.is_none() && self.reshapes() {
                    self.split_wall(target);
                }
            }
            None => self.deselect(),
        }
    }

    /// Inserts a corner where a polyline's wall was clicked.
    fn split_wall(&mut self, Target { entity, part, handle, point, is_thin, .. }: Target) {
        let on_wall = self.targets.handles.lines.get(entity, part).filter(|_| is_thin);
        let place = match handle.map(|handle| handle.kind) {
            Some(HandleKind::Midpoint(index)) => Some((index, point)),
            // The entity's own handle is on no wall.
            _ if self.targets.handles.origin(entity) == Some(point) => None,
            _ => self.targets.handles.insertion_index(entity, part).zip(on_wall.map(|_| point)),
        };
        if let Some((index, point)) = place {
            self.insert_corner(entity, index, point);
            self.corner.0 = Some((entity, index));
        }
    }
}
