//! What a camera sees, for drawing and picking in pixels.

mod edges;
mod outlines;

#[cfg(feature = "inspector")]
pub(crate) use edges::corner_signs;
pub(crate) use edges::visit_edges;
pub(crate) use outlines::Outline;
#[cfg(feature = "gizmos")]
pub(crate) use outlines::PlaneOutline;

use bevy::math::{Affine3A, Vec3Swizzles, Vec4Swizzles};
use bevy::prelude::*;

/// A camera's view of the world in one frame. Pixels are logical, from the window's top left.
#[derive(Clone, Debug)]
pub(crate) struct View {
    world_from_view: Affine3A,
    view_from_world: Affine3A,
    clip_from_view: Mat4,
    pub viewport: Rect,
}

impl View {
    /// `None` for a camera that shows nothing.
    pub fn new(camera: &Camera, pose: &GlobalTransform) -> Option<Self> {
        let view = Self {
            world_from_view: pose.affine(),
            view_from_world: pose.affine().inverse(),
            clip_from_view: camera.clip_from_view(),
            viewport: camera.logical_viewport_rect()?,
        };
        let usable = view.view_from_world.is_finite() && view.clip_from_view.is_finite();
        (camera.is_active && usable && !view.viewport.is_empty()).then_some(view)
    }

    /// The part of the world that appears within `pixels`.
    pub fn frustum(&self, pixels: Rect) -> Frustum {
        let [x, y, z, w] = [0, 1, 2, 3].map(|row| self.clip_from_view.row(row));
        let (top_left, bottom_right) = (self.to_ndc(pixels.min), self.to_ndc(pixels.max));
        let to_world = Mat4::from(self.view_from_world).transpose();
        let sides = [
            x - top_left.x * w,
            bottom_right.x * w - x,
            y - bottom_right.y * w,
            top_left.y * w - y,
            w - z,
        ];
        Frustum(sides.map(|side| {
            let side = to_world * side;
            side / side.xyz().length()
        }))
    }

    /// Where `point` appears; `None` behind the camera.
    pub fn project(&self, point: Vec3) -> Option<Vec2> {
        let clip = self.to_clip(point);
        let ndc = clip.xy() / clip.w;
        (clip.w > 0.0).then(|| self.viewport.center() + ndc * self.pixels_per_ndc())
    }

    /// The world length of one pixel at the depth of `point`.
    pub fn pixel_size(&self, point: Vec3) -> f32 {
        let zoom = self.clip_from_view.y_axis.y * self.viewport.half_size().y;
        (self.to_clip(point).w / zoom).abs() * self.world_from_view.y_axis.length()
    }

    /// The piece of a 2D plane's line to clip to the view. It is far longer than any screen.
    pub fn span_of_line(&self, point: Vec3, normal: Dir3) -> LineRange {
        let direction = normal.xy().perp().extend(0.0);
        let origin = point + direction * direction.dot(self.position() - point);
        let reach = 1e5 * self.pixel_size(origin);
        LineRange { origin, direction, range: [-reach, reach] }
    }

    pub fn position(&self) -> Vec3 {
        self.world_from_view.translation.into()
    }

    /// Turns X to the right of the screen, Y to its top and Z towards the viewer.
    #[cfg(feature = "gizmos")]
    pub fn rotation(&self) -> Quat {
        self.world_from_view.to_scale_rotation_translation().1
    }

    /// The direction from `point` back along the line of sight.
    #[cfg(feature = "gizmos")]
    pub fn towards_viewer(&self, point: Vec3) -> Vec3 {
        let back = self.world_from_view.z_axis.normalize().into();
        if self.is_perspective() { (self.position() - point).normalize_or(back) } else { back }
    }

    #[cfg(feature = "gizmos")]
    pub fn is_perspective(&self) -> bool {
        self.clip_from_view.w_axis.w == 0.0
    }

    /// The point of a plane that appears at `pixel`.
    #[cfg(feature = "inspector")]
    pub fn point_on_plane(&self, pixel: Vec2, origin: Vec3, normal: Dir3) -> Option<Vec3> {
        let ray = self.ray(pixel)?;
        let distance = normal.dot(origin - ray.origin) / normal.dot(*ray.direction);
        // A 2D camera's near plane may be on either side of z = 0.
        let is_ahead = distance >= 0.0 || !self.is_perspective();
        Some(ray.get_point(distance)).filter(|point| is_ahead && point.is_finite())
    }

    /// The ray from the near plane through `pixel`.
    #[cfg(feature = "picking")]
    pub fn ray(&self, pixel: Vec2) -> Option<Ray3d> {
        let view_from_clip = self.clip_from_view.inverse();
        let [near, far] =
            [1.0, 0.5].map(|depth| view_from_clip.project_point3(self.to_ndc(pixel).extend(depth)));
        let direction = Dir3::new(self.world_from_view.transform_vector3(far - near)).ok()?;
        Some(Ray3d::new(self.world_from_view.transform_point3(near), direction))
    }

    /// This view, moved and turned so that `ray` is the ray of a pixel, and that pixel. For one of
    /// its own rays it stays where it is, up to rounding.
    #[cfg(feature = "picking")]
    pub fn along(&self, ray: Ray3d) -> Option<(Self, Vec2)> {
        // Far enough ahead that rounding the point does not turn the ray.
        let ahead = ray.get_point(ray.origin.length() + ray.origin.distance(self.position()));
        let pixel = self.project(ahead).filter(|&pixel| self.viewport.contains(pixel));
        let pixel = pixel.unwrap_or(self.viewport.center());
        let own = self.ray(pixel)?;
        let [from, to] = [own, ray].map(|ray| ray.direction.as_dvec3().normalize());
        let turn = bevy::math::DQuat::from_rotation_arc(from, to).as_quat();
        let world_from_view = Affine3A::from_rotation_translation(turn, ray.origin)
            * (Affine3A::from_translation(-own.origin) * self.world_from_view);
        let view_from_world = world_from_view.inverse();
        Some((Self { world_from_view, view_from_world, ..self.clone() }, pixel))
    }

    fn to_clip(&self, point: Vec3) -> Vec4 {
        self.clip_from_view * self.view_from_world.transform_point3(point).extend(1.0)
    }

    fn to_ndc(&self, pixel: Vec2) -> Vec2 {
        (pixel - self.viewport.center()) / self.pixels_per_ndc()
    }

    fn pixels_per_ndc(&self) -> Vec2 {
        self.viewport.half_size() * Vec2::new(1.0, -1.0)
    }
}

/// The points `origin + t * direction` for `t` in `range`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LineRange {
    origin: Vec3,
    direction: Vec3,
    range: [f32; 2],
}

impl From<[Vec3; 2]> for LineRange {
    fn from([start, end]: [Vec3; 2]) -> Self {
        Self { origin: start, direction: end - start, range: [0.0, 1.0] }
    }
}

/// A convex part of the world: `side · (p, 1)` is the distance of `p` inside each side.
#[derive(Clone, Debug)]
pub(crate) struct Frustum(pub [Vec4; 5]);

impl Frustum {
    /// The part of `span` that is inside, or within `margin` of it.
    pub fn clip(&self, span: impl Into<LineRange>, margin: f32) -> Option<[Vec3; 2]> {
        let span = span.into();
        let [mut enter, mut leave] = span.range;
        for side in self.0 {
            let inside = side.dot(span.origin.extend(1.0)) + margin;
            let rate = side.xyz().dot(span.direction);
            if rate > 0.0 {
                enter = enter.max(-inside / rate);
            } else if rate < 0.0 {
                leave = leave.min(-inside / rate);
            } else if inside < 0.0 {
                return None;
            }
        }
        let ends = [enter, leave].map(|t| span.origin + t * span.direction);
        (enter <= leave && ends.iter().all(|end| end.is_finite())).then_some(ends)
    }
}
