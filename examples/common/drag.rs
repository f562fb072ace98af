//! The pointer in the world, and things to drag with it.

use bevy::{ecs::system::SystemParam, prelude::*};
use bevy_geometry_probe::{math::FlatPlane, prelude::*};

#[derive(SystemParam)]
pub struct Cursor<'w, 's> {
    window: Single<'w, 's, &'static Window>,
    camera: Single<'w, 's, (&'static Camera, &'static GlobalTransform)>,
}

impl Cursor<'_, '_> {
    /// From the camera through the cursor, if that is in the window.
    pub fn ray(&self) -> Option<Ray3d> {
        self.ray_through(self.window.cursor_position()?)
    }

    /// Where the cursor is in a 2D world.
    pub fn position(&self) -> Option<Vec2> {
        self.ray().map(|ray| ray.origin.xy())
    }

    /// How far a drag has just moved, in the plane through `point` that faces the camera.
    pub fn motion(&self, drag: &Pointer<Drag>, point: Vec3) -> Option<Vec3> {
        let plane = FlatPlane::new(point, self.camera.1.forward());
        let on_plane = |pixel| {
            let ray = self.ray_through(pixel)?;
            plane.project_along(ray.origin, *ray.direction)
        };
        let pixel = drag.pointer_location.position;
        Some(on_plane(pixel)? - on_plane(pixel - drag.delta)?)
    }

    fn ray_through(&self, pixel: Vec2) -> Option<Ray3d> {
        let (camera, pose) = *self.camera;
        camera.viewport_to_world(pose, pixel).ok()
    }
}

/// A ball that the pointer can take hold of. As a zone, it stops no rays.
pub fn handle(radius: f32) -> impl Bundle {
    (Segment::ball(radius), Zone, Pickable::default())
}

/// An observer that moves a shape with the pointer, in 2D or 3D.
pub fn drag(drag: On<Pointer<Drag>>, cursor: Cursor, mut poses: Query<&mut Transform>) {
    if drag.button == PointerButton::Primary
        && let Ok(mut pose) = poses.get_mut(drag.entity)
        && let Some(motion) = cursor.motion(&drag, pose.translation)
    {
        pose.translation += motion;
    }
}
