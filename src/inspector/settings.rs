//! The settings through which a game steers the inspector.

use std::path::PathBuf;

use bevy::prelude::*;

/// How the inspector behaves. Insert it before or after the plugin.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_geometry_probe::prelude::*;
/// App::new().insert_resource(InspectorSettings {
///     visible: false,
///     ..default()
/// });
/// ```
#[derive(Resource, Reflect, Clone, Debug)]
#[reflect(Resource, Default)]
pub struct InspectorSettings {
    /// While this is off, the inspector shows nothing and reads no input but its toggle key.
    pub visible: bool,
    /// Flips [`visible`](Self::visible). F1 by default.
    pub toggle_key: Option<KeyCode>,
    /// Turn this off to show the panel yourself, with [`inspector_ui`](super::inspector_ui).
    pub own_window: bool,
    /// Whether the pointer selects and drags shapes in the scene.
    pub edit_in_scene: bool,
    /// Whether the wheel zooms and the middle button pans, in 2D. The game then gets neither.
    pub pan_and_zoom: bool,
    /// Whether the grid is drawn even while points do not snap to it.
    pub show_grid: bool,
    /// The plane in which a drag moves things in 3D.
    pub drag_plane: DragPlane,
    /// What a dragged point snaps to.
    pub snapping: Snapping,
    /// The file of the open level, which Save writes. A relative path starts at the folder that
    /// holds `assets`. The panel's Load and Save As change it.
    pub scene_path: PathBuf,
}

impl Default for InspectorSettings {
    fn default() -> Self {
        Self {
            visible: true,
            toggle_key: Some(KeyCode::F1),
            own_window: true,
            edit_in_scene: true,
            pan_and_zoom: true,
            show_grid: false,
            drag_plane: DragPlane::default(),
            snapping: Snapping::default(),
            scene_path: PathBuf::from("assets/geometry.scn.ron"),
        }
    }
}

/// A plane through the dragged point, in world space.
#[derive(Reflect, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DragPlane {
    /// Parallel to the screen.
    #[default]
    Screen,
    /// Level.
    Xz,
    /// Upright, facing Z.
    Xy,
    /// Upright, facing X.
    Yz,
}

/// What a dragged point snaps to. Holding Shift suspends all of it.
#[derive(Reflect, Clone, Copy, Debug)]
#[reflect(Default)]
pub struct Snapping {
    /// The ends of segments, the corners of polylines, and probes.
    pub ends: bool,
    /// Points where other shapes meet.
    pub intersections: bool,
    /// The feet of probes, and the foot of the dragged segment's other end on a nearby line.
    pub feet: bool,
    /// The world grid, when nothing else is near. Off by default.
    pub grid: bool,
    /// The spacing of the grid, in world units.
    pub grid_step: f32,
}

impl Default for Snapping {
    fn default() -> Self {
        Self { ends: true, intersections: true, feet: true, grid: false, grid_step: 1.0 }
    }
}
