//! Draws the shapes in view, what was measured on them, and the queries that the game made.

mod config;
pub(crate) mod lines;
mod measurements;
pub(crate) mod pen;
mod queries;
pub(crate) mod shapes;

use bevy::camera::visibility::RenderLayers;
use bevy::gizmos::GizmoPlugin;
use bevy::math::FloatOrd;
use bevy::prelude::*;

pub use config::{GeometryColors, GeometryGizmos, ShowWireframe};

use crate::GeometrySystems;
use crate::view::{Region, Span, View};

/// The cameras that show our gizmos this frame, the largest first.
#[derive(Resource, Default)]
pub(crate) struct Sights(pub Vec<Sight>);

impl Sights {
    /// The first camera that sees anything within `margin` of `span`, and the part that it sees.
    pub fn seen(&self, span: impl Into<Span>, margin: f32) -> Option<(&Sight, [Vec3; 2])> {
        let span = span.into();
        self.0.iter().find_map(|sight| Some((sight, sight.region.clip(span, margin)?)))
    }

    /// The world length of a pixel at `point`; `None` out of view.
    pub fn pixel_size(&self, point: Vec3) -> Option<f32> {
        let (sight, _) = self.seen([point; 2], 0.0)?;
        Some(sight.view.pixel_size(point))
    }
}

pub(crate) struct Sight {
    pub camera: Entity,
    pub view: View,
    pub region: Region,
    pub order: isize,
}

/// What the last frame drew.
#[derive(Resource, Default)]
pub(crate) struct Drawn {
    pub lines: usize,
    /// There was more in view than [`GeometryGizmos::max_lines`] allows.
    pub cut_short: bool,
}

/// Adds the drawing systems, once, if the app has gizmos.
pub(crate) fn attach(app: &mut App) {
    if !app.is_plugin_added::<GizmoPlugin>() || app.world().contains_resource::<Sights>() {
        return;
    }
    let store = app.world().resource::<GizmoConfigStore>();
    if store.get_config::<GeometryGizmos>().is_none() {
        let config = GizmoConfig {
            // Shapes usually lie on the surfaces of the game's meshes, and must win there.
            depth_bias: -0.002,
            ..default()
        };
        app.insert_gizmo_config(GeometryGizmos::default(), config);
    }
    app.init_resource::<Sights>()
        .init_resource::<Drawn>()
        .add_plugins(queries::plugin)
        .add_systems(
            PostUpdate,
            (
                find_sights,
                (shapes::draw, measurements::draw, queries::draw).chain_ignore_deferred(),
            )
                .chain()
                .in_set(GeometrySystems::Draw),
        );
}

fn find_sights(
    cameras: Query<(Entity, &Camera, &GlobalTransform, Option<&RenderLayers>)>,
    store: Res<GizmoConfigStore>,
    mut sights: ResMut<Sights>,
) {
    let (config, _) = store.config::<GeometryGizmos>();
    sights.0.clear();
    for (entity, camera, pose, layers) in &cameras {
        if config.render_layers.intersects(layers.unwrap_or_default())
            && let Some(view) = View::new(camera, pose)
        {
            sights.0.push(Sight {
                camera: entity,
                region: view.region(view.viewport),
                view,
                order: camera.order,
            });
        }
    }
    // Marks are sized for the first camera that sees them: the main view, not a minimap or overlay.
    sights.0.sort_unstable_by_key(|sight| {
        let area = sight.view.viewport.size().element_product();
        (FloatOrd(-area), sight.order, sight.camera)
    });
}
