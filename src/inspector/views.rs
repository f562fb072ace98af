//! Finds the camera that a pointer is aimed through.

use bevy::camera::RenderTarget;
use bevy::ecs::system::SystemParam;
use bevy::picking::pointer::Location;
use bevy::prelude::*;
use bevy::window::{CursorOptions, PrimaryWindow};

use crate::gizmos::CameraViews;
use crate::index::GeometryIndex;
use crate::picking::pointer_ray::PointerRay;
use crate::view::View;

/// How near the pointer must be to a handle or a line, in pixels.
pub(super) const PICK_RADIUS: f32 = 9.0;

#[derive(SystemParam)]
pub(super) struct Views<'w, 's> {
    views: Res<'w, CameraViews>,
    pub index: Res<'w, GeometryIndex>,
    cameras: Query<'w, 's, (&'static Camera, &'static RenderTarget, Has<Camera2d>)>,
    pub poses: Query<'w, 's, (&'static Camera, &'static GlobalTransform)>,
    primary: Query<'w, 's, Entity, With<PrimaryWindow>>,
    pub cursors: Query<'w, 's, &'static CursorOptions>,
}

impl Views<'_, '_> {
    /// Aims through the topmost camera at `location`, passing over a 2D overlay on a 3D world.
    pub fn aim(&self, location: &Location) -> Option<(Entity, PointerRay)> {
        let candidates = self.views.0.iter().filter_map(|seen| {
            let (camera, target, is_2d) = self.cameras.get(seen.camera).ok()?;
            let is_under = location.is_in_viewport(camera, target, &self.primary);
            is_under.then_some(((is_2d == self.index.is_planar(), seen.order), seen))
        });
        let (_, seen) = candidates.max_by_key(|(rank, _)| *rank)?;
        let aim = PointerRay::new(seen.view.clone(), location.position, PICK_RADIUS)?;
        Some((seen.camera, aim))
    }

    pub fn of(&self, camera: Option<Entity>) -> Option<&View> {
        Some(&self.views.0.iter().find(|it| Some(it.camera) == camera)?.view)
    }
}
