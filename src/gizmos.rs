//! Draws the shapes in view, what was measured on them, and the queries that the game made.

mod config;
pub(crate) mod convex;
pub(crate) mod lines;
mod markers;
pub(crate) mod measurements;
pub(crate) mod pen;
pub(crate) mod queries;
pub(crate) mod query_log;
pub(crate) mod shapes;
mod tiles;

use bevy::camera::visibility::RenderLayers;
use bevy::gizmos::GizmoPlugin;
use bevy::math::FloatOrd;
use bevy::prelude::*;

pub use config::{GeometryColors, GeometryGizmos, ShowWireframe};

use crate::GeometrySystems;
use crate::view::{Frustum, LineRange, View};

/// The cameras that show our gizmos this frame, the largest first.
#[derive(Resource, Default)]
pub(crate) struct CameraViews(pub Vec<CameraView>);

impl CameraViews {
    /// The first camera that sees anything within `margin` of `span`, and the part that it sees.
    pub fn seen(
        &self,
        span: impl Into<LineRange>,
        margin: f32,
    ) -> Option<(&CameraView, [Vec3; 2])> {
        let span = span.into();
        self.0.iter().find_map(|camera| Some((camera, camera.frustum.clip(span, margin)?)))
    }

    /// The world length of a pixel at `point`; `None` out of view.
    pub fn pixel_size(&self, point: Vec3) -> Option<f32> {
        let (camera, _) = self.seen([point; 2], 0.0)?;
        Some(camera.view.pixel_size(point))
    }
}

pub(crate) struct CameraView {
    pub camera: Entity,
    pub view: View,
    pub frustum: Frustum,
    pub order: isize,
}

/// What the last frame drew.
#[derive(Resource, Default)]
pub(crate) struct Drawn {
    pub lines: usize,
    /// There was more in view than [`GeometryGizmos::max_lines`] or `max_cells` allows.
    pub cut_short: bool,
}

/// Adds the drawing systems, once, if the app has gizmos.
pub(crate) fn attach(app: &mut App) {
    if !app.is_plugin_added::<GizmoPlugin>() || app.world().contains_resource::<CameraViews>() {
        return;
    }
    let store = app.world().resource::<GizmoConfigStore>();
    if store.get_config::<GeometryGizmos>().is_none() {
        let config = GizmoConfig {
            // Shapes usually lie on the game's meshes, and must be drawn in front of them.
            depth_bias: -0.002,
            ..default()
        };
        app.insert_gizmo_config(GeometryGizmos::default(), config);
    }
    app.init_resource::<CameraViews>()
        .init_resource::<Drawn>()
        .add_plugins(query_log::plugin)
        .add_systems(
            PostUpdate,
            (
                find_camera_views,
                (shapes::draw, measurements::draw, queries::draw).chain_ignore_deferred(),
            )
                .chain()
                .in_set(GeometrySystems::Draw),
        );
}

fn find_camera_views(
    cameras: Query<(Entity, &Camera, &GlobalTransform, Option<&RenderLayers>)>,
    store: Res<GizmoConfigStore>,
    mut views: ResMut<CameraViews>,
) {
    let (config, _) = store.config::<GeometryGizmos>();
    views.0.clear();
    for (entity, camera, pose, layers) in &cameras {
        if config.render_layers.intersects(layers.unwrap_or_default())
            && let Some(view) = View::new(camera, pose)
        {
            let frustum = view.frustum(view.viewport);
            views.0.push(CameraView { camera: entity, frustum, view, order: camera.order });
        }
    }
    // Marks are sized for the first camera that sees them: the main view, not a minimap or overlay.
    views.0.sort_unstable_by_key(|it| {
        let area = it.view.viewport.size().element_product();
        (FloatOrd(-area), it.order, it.camera)
    });
}
