//! Boxes, convex solids and tile maps, as shapes and as bodies.

mod agreement;
mod bad_input;
mod filled;
mod mazes;
mod one_way;
mod platformer;
mod reference;
mod scenes;
mod seams;
mod zones;

use crate::game::Game;
use bevy::prelude::*;
use bevy_geometry_probe::prelude::*;

/// The side of a tile, in pixels.
const CELL: f32 = 16.0;

/// Drops z in a planar game.
fn flatten(is_planar: bool, vector: Vec3) -> Vec3 {
    if is_planar { vector.with_z(0.0) } else { vector }
}

/// An empty grid of 16-pixel cells. A planar one has one layer.
fn empty_grid(is_planar: bool, size: UVec3) -> TileGrid {
    if is_planar {
        TileGrid::new(size.xy(), Vec2::splat(CELL))
    } else {
        TileGrid::new(size, Vec3::splat(CELL))
    }
}

fn cells(size: UVec3) -> impl Iterator<Item = UVec3> {
    (0..size.element_product())
        .map(move |i| uvec3(i % size.x, i / size.x % size.y, i / (size.x * size.y)))
}

/// Spawns a map drawn with its top row first. `#` is full, `-` is one-way, `/` is a 45° slope, and
/// `a` and `b` are the halves of a 26° slope. In 3D it is three cells deep, centred on z = 0.
fn spawn_map(game: &mut Game, rows: &[&str]) -> Entity {
    let is_planar = game.is_planar;
    let size = uvec3(rows[0].len() as u32, rows.len() as u32, if is_planar { 1 } else { 3 });
    let mut grid = empty_grid(is_planar, size);
    let [steep, lower, upper] = [(0.0, 1.0), (0.0, 0.5), (0.5, 1.0)].map(|(left, right)| {
        let outline = [Vec2::ZERO, Vec2::X, vec2(1.0, right), vec2(0.0, left)];
        let prism = outline.into_iter().flat_map(|corner| [0.0, 1.0].map(|z| corner.extend(z)));
        grid.add_tile(if is_planar { Convex::hull(outline) } else { Convex::hull(prism) })
    });
    for cell in cells(size) {
        let tile = match rows[(size.y - 1 - cell.y) as usize].as_bytes()[cell.x as usize] {
            b'#' => Tile::FULL,
            b'-' => Tile::ONE_WAY,
            b'/' => steep,
            b'a' => lower,
            b'b' => upper,
            _ => Tile::EMPTY,
        };
        grid.set(cell, tile);
    }
    game.spawn((grid, Transform::from_translation(flatten(is_planar, Vec3::Z * -1.5 * CELL))))
}

fn both_spaces() -> [Game; 2] {
    [Game::planar(), Game::spatial()]
}

fn ray(origin: Vec3, direction: Vec3) -> Ray3d {
    Ray3d::new(origin, Dir3::new(direction).unwrap())
}

#[track_caller]
fn assert_at(actual: Vec3, expected: Vec3) {
    assert!(actual.abs_diff_eq(expected, 0.02), "{actual} is not at {expected}");
}

#[test]
fn a_grid_converts_between_points_and_cells_and_lists_its_tiles() {
    let mut grid = TileGrid::new(uvec2(300, 70), vec2(16.0, 8.0));
    let whole = || Convex::rectangle(1.0, 1.0);
    let [brick, ice] = [(); 2].map(|()| grid.add_distinct_tile(whole()));
    assert!(brick != ice && grid.add_tile(whole()) == brick);
    let tiles = [(uvec3(0, 0, 0), Tile::FULL), (uvec3(5, 69, 0), ice), (uvec3(299, 3, 0), brick)];
    tiles.iter().for_each(|&(cell, tile)| grid.set(cell, tile));
    let mut listed = Vec::from_iter(grid.tiles());
    listed.sort_by_key(|(cell, _)| cell.x);
    assert_eq!(listed, tiles);

    assert_eq!(grid.centre_of(uvec2(5, 69)), vec3(88.0, 556.0, 0.0));
    assert_eq!(grid.cell_at(vec3(80.0, 559.9, 50.0)), Some(uvec3(5, 69, 0)));
    for outside in [vec2(-0.1, 4.0), vec2(8.0, 560.0), Vec2::NAN] {
        assert_eq!(grid.cell_at(outside), None);
    }
}
