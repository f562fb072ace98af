//! The dressing that the examples share: text, colours, drawing and dragging.

#![allow(dead_code, unused_imports, reason = "each example uses only some of it")]

mod drag;
mod fill;
mod hud;
pub mod palette;
mod pen;
pub mod xray;

pub use drag::{Cursor, drag, handle};
pub use fill::Fill;
pub use hud::{Readout, hud};
pub use pen::Pen;

use bevy::{camera::ScalingMode, prelude::*};

pub fn plugin(app: &mut App) {
    app.insert_resource(ClearColor(palette::NIGHT));
    app.add_plugins((fill::plugin, pen::plugin));
}

/// A 2D camera that keeps `size` in view, whatever the window's shape.
pub fn camera_showing(size: Vec2) -> impl Bundle {
    let scaling_mode = ScalingMode::AutoMin { min_width: size.x, min_height: size.y };
    let projection =
        OrthographicProjection { scaling_mode, ..OrthographicProjection::default_2d() };
    (Camera2d, Projection::from(projection))
}

/// Where W A S D or the arrow keys point, with a length of 1 or 0.
pub fn steering(keys: &ButtonInput<KeyCode>) -> Vec2 {
    use KeyCode::*;
    let axis = |less, more| f32::from(keys.any_pressed(more)) - f32::from(keys.any_pressed(less));
    vec2(axis([KeyA, ArrowLeft], [KeyD, ArrowRight]), axis([KeyS, ArrowDown], [KeyW, ArrowUp]))
        .normalize_or_zero()
}
