//! The examples draw themselves. The crate's own gizmos come on with the inspector.

use bevy::prelude::*;
use bevy_geometry_probe::prelude::*;

pub fn plugin(app: &mut App) {
    let scene_path = concat!("assets/", env!("CARGO_CRATE_NAME"), ".scn.ron").into();
    app.insert_resource(InspectorSettings { visible: false, scene_path, ..default() });
    app.add_systems(Update, follow_inspector);
}

fn follow_inspector(
    inspector: Res<InspectorSettings>,
    mut was_visible: Local<Option<bool>>,
    mut store: ResMut<GizmoConfigStore>,
) {
    if was_visible.replace(inspector.visible) != Some(inspector.visible) {
        let (config, gizmos) = store.config_mut::<GeometryGizmos>();
        config.enabled = inspector.visible;
        gizmos.queries = inspector.visible;
    }
}
