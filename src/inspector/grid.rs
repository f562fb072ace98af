//! Draws the grid that points snap to: across the view in 2D, and on the plane y = 0 in 3D.

use bevy::prelude::*;

use super::settings::InspectorSettings;
use crate::GeometryGizmos;
use crate::gizmos::CameraViews;
use crate::index::GeometryIndex;

/// Lines that would be closer than this many pixels are thinned out.
const LEAST_SPACING: f32 = 14.0;
/// Every so many lines, one is brighter.
const MAJOR_EVERY: i32 = 4;

pub(super) fn draw(
    mut gizmos: Gizmos<GeometryGizmos>,
    settings: Res<InspectorSettings>,
    views: Res<CameraViews>,
    index: Res<GeometryIndex>,
) {
    let is_shown = settings.show_grid || settings.snapping.grid;
    let Some(view) = views.0.first().map(|it| &it.view).filter(|_| is_shown) else { return };
    let eye = view.position();
    let (middle, other_axis) = if index.is_planar() {
        (eye.with_z(0.0), Vec3::Y)
    } else {
        // Where the camera looks, but not far off when that is the horizon.
        let forward = view.rotation() * Vec3::NEG_Z;
        let ahead = (eye.y / forward.y).abs().min(4.0 * eye.y.abs());
        ((eye + forward * ahead).with_y(0.0), Vec3::Z)
    };
    let (pixel, step) = (view.pixel_size(middle), settings.snapping.grid_step);
    let doublings = ops::log2(LEAST_SPACING * pixel / step).ceil().max(0.0);
    let minor = step * ops::exp2(doublings);
    if !(minor > 0.0 && minor.is_finite()) {
        return;
    }
    let major = minor * MAJOR_EVERY as f32;
    let half_count = (view.viewport.half_size().length() * pixel / major) as i32 + 2;
    let (centre, reach) = ((middle / major).round() * major, half_count as f32 * major);
    // Bevy's `Gizmos::grid` would add a line of no length at every crossing.
    for line in -half_count * MAJOR_EVERY..=half_count * MAJOR_EVERY {
        let alpha = if line % MAJOR_EVERY == 0 { 0.05 } else { 0.015 };
        let color = gizmos.config_ext.colors.query.with_alpha(alpha);
        for (along, across) in [(Vec3::X, other_axis), (other_axis, Vec3::X)] {
            let point = centre + across * line as f32 * minor;
            gizmos.line(point - along * reach, point + along * reach, color);
        }
    }
}
