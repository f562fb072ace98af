//! Boxes that slide at random never end in or beyond a wall.

use super::{CELL, cells, empty_grid, flatten, reference::Set, scenes::*};
use crate::{data, game::*};
use bevy::prelude::*;
use bevy_geometry_probe::prelude::*;

const STEPS: usize = 25;

/// Slides `bodies` boxes, each `STEPS` times, and judges every leg. No half side exceeds `size`.
fn roam(game: &mut Game, walls: &[Set], size: f32, bodies: u64, start: impl Fn(&mut Dice) -> Vec3) {
    let is_planar = game.is_planar;
    let near = |set: &Set| {
        let (low, high) = (set.low, set.high);
        walls.iter().filter(move |wall| wall.low.cmple(high).all() && wall.high.cmpge(low).all())
    };
    let (mut slides, mut contacts, mut moves) = (0, 0, 0);
    game.ask(|geometry| {
        for seed in rounds(bodies) {
            let mut dice = Dice::new(seed);
            let uneven = (dice.vec3(0.2) + 0.35) * size;
            let (half, turn) = match seed % 4 {
                0 => (Vec3::splat(size), Quat::IDENTITY),
                1 => (uneven, Quat::IDENTITY),
                _ => (uneven, dice.pose(0.0, is_planar).rotation),
            };
            let body = Specimen::cuboid(half, turn, is_planar);
            let inner = if is_planar { half.xy().min_element() } else { half.min_element() };
            let has_room = |at: &Vec3| {
                let set = body.set_at(*at);
                near(&set).all(|wall| set.clears(wall, 0.0))
                    && geometry.nearest(*at, 4.0 * size, ALL).is_some()
            };
            let mut at = (0..100_000).map(|_| start(&mut dice)).find(has_room).expect("a start");
            for _ in 0..STEPS {
                let heading = flatten(is_planar, dice.vec3(1.0));
                let motion = dice.pick(&[heading, heading, heading.round()])
                    * dice.pick(&[0.3, 2.0, 2.0, 8.0, 100.0])
                    * size;
                let slide = geometry.move_and_slide(body.body(), at, motion, ALL);
                assert!(slide.position.is_finite(), "seed {seed}: from {at:?} by {motion:?}");
                for leg in [&[at], &slide.corners[..], &[slide.position]].concat().windows(2) {
                    let swept = body.set_at(leg[0]).swept(leg[1].as_dvec3() - leg[0].as_dvec3());
                    let reach = leg[0].length().max(leg[1].length()).max(at.length());
                    let depth = 2.0 * f64::from(0.65 * f32::EPSILON * reach + inner / 8192.0);
                    for wall in near(&swept) {
                        // A path that cuts a corner by `depth` on each axis is deeper on the diagonal.
                        assert!(
                            swept.clears(wall, -depth * 3f64.sqrt())
                                && body.set_at(leg[1]).clears(wall, -depth),
                            "seed {seed}: {body:?} from {at:?} by {motion:?} is {} from {wall:?} \
                             on {leg:?}: {slide:?}",
                            swept.gap(wall)
                        );
                    }
                }
                slides += 1;
                contacts += usize::from(!slide.contacts.is_empty());
                moves += usize::from(slide.position.distance(at) > 0.05 * size);
                at = slide.position;
            }
        }
    });
    assert!(contacts > slides / 25 && moves > slides / 2, "{contacts} and {moves} of {slides}");
}

fn roam_mazes(is_planar: bool, size: UVec3) {
    for origin in [Vec3::ZERO, vec3(6e4, -8e4, 0.0)] {
        let (mut game, mut dice) = (Game::new(is_planar), Dice::new(1));
        let (mut grid, mut walls, mut free) = (empty_grid(is_planar, size), Vec::new(), Vec::new());
        let full = Vec::from_iter(box_corners(Vec3::splat(0.5), is_planar));
        let slope = Vec::from_iter(full.iter().copied().filter(|corner| corner.y <= corner.x));
        let in_cell = slope.iter().map(|&corner| flatten(is_planar, corner + 0.5));
        let slope_tile = grid.add_tile(Convex::hull(in_cell));
        for cell in cells(size) {
            let centre = flatten(is_planar, origin + (cell.as_vec3() + 0.5) * CELL);
            let is_border = (0..if is_planar { 2 } else { 3 })
                .any(|axis| cell[axis] == 0 || cell[axis] == size[axis] - 1);
            let (tile, corners) = if is_border || dice.chance(0.2) {
                (Tile::FULL, &full)
            } else if dice.chance(0.1) {
                (slope_tile, &slope)
            } else {
                free.push(centre);
                continue;
            };
            grid.set(cell, tile);
            let corners = corners.iter().map(|&corner| (centre + corner * CELL).as_dvec3());
            walls.push(Set::new(corners, 0.0, is_planar));
        }
        game.spawn((grid, Transform::from_translation(origin)));
        roam(&mut game, &walls, CELL / 2.0, 40, |dice| dice.pick(&free));
    }
}

#[test]
fn boxes_roam_a_tile_maze() {
    roam_mazes(true, uvec3(24, 24, 1));
}

#[test]
fn boxes_roam_a_voxel_maze() {
    roam_mazes(false, UVec3::splat(9));
}

#[test]
#[ignore = "needs the data sets"]
fn boxes_roam_the_levels() {
    for level in data::LEVELS {
        println!("{level}");
        let (mut game, walls) = (Game::planar(), data::segments(level));
        game.spawn_walls(&walls);
        let region = bounds(walls.as_flattened().iter().map(|end| end.extend(0.0)));
        let set =
            |ends: &[Vec2; 2]| Set::new(ends.map(|end| end.extend(0.0).as_dvec3()), 0.0, true);
        let walls = Vec::from_iter(walls.iter().map(set));
        roam(&mut game, &walls, 16.0, 400, |dice| dice.among(region));
    }
}

#[cfg(feature = "mesh")]
#[test]
#[ignore = "needs the data sets"]
fn boxes_roam_the_dungeon() {
    let (mut game, triangles) = (Game::spatial(), data::triangles("recast_dungeon"));
    game.spawn_mesh(mesh_of(&triangles), default());
    let region = bounds(triangles.as_flattened().iter().copied());
    let set = |corners: &[Vec3; 3]| Set::new(corners.map(|it| it.as_dvec3()), 0.0, false);
    let walls = Vec::from_iter(triangles.iter().map(set));
    roam(&mut game, &walls, 0.6, 400, |dice| dice.among(region));
}
