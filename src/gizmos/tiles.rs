//! Draws the cells of tile grids.

use core::ops::ControlFlow;

use super::GeometryGizmos;
use super::convex::draw_convex;
use super::markers::{draw_up, draw_up_at};
use super::pen::Pen;
use super::shapes::stroke;
use crate::Tile;
use crate::index::GeometryIndex;
use crate::view::Outline;

/// Returns false if a budget ran out. A buried cell draws no line, so cells have their own budget.
pub(super) fn draw(
    pen: &mut Pen<GeometryGizmos>,
    index: &GeometryIndex,
    config: &GeometryGizmos,
) -> bool {
    let (views, mut visited, mut is_complete) = (&pen.views.0, 0, true);
    for (rank, camera) in views.iter().enumerate() {
        index.visit_tiles(
            &camera.frustum.0,
            config.layers,
            |_| true,
            |tile| {
                visited += 1;
                if visited > config.max_cells || pen.lines_drawn() >= config.max_lines {
                    is_complete = false;
                    return ControlFlow::Break(());
                }
                let (hull, filter) = (tile.hull, tile.instance.filter);
                let centre = hull.origin.as_vec3();
                if views[..rank].iter().any(|it| it.frustum.clip([centre; 2], 0.0).is_some()) {
                    return ControlFlow::Continue(());
                }
                let (stroke, before) =
                    (stroke(filter, config.colors.shape, config), pen.lines_drawn());
                match tile.tile() {
                    Tile::FULL => tile.visit_edges(|ends| pen.line(ends, stroke)),
                    _ => draw_convex(pen, &hull.posed(), hull.radius as f32, stroke),
                }
                if !config.one_ways || pen.lines_drawn() == before {
                    return ControlFlow::Continue(());
                }
                if tile.tile() == Tile::ONE_WAY {
                    let height = hull.matrix.y_axis * tile.grid.cell_size().y;
                    let (up, length) = (height.normalize_or_zero(), height.length() / 2.0);
                    draw_up_at(pen, centre, up, length, stroke.color());
                } else if let Some(up) = index.scene.one_ways.get(&filter.entity) {
                    draw_up(pen, &Outline::Convex(hull), up.as_vec3(), stroke.color());
                }
                ControlFlow::Continue(())
            },
        );
    }
    is_complete
}
