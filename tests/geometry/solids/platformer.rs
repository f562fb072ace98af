//! A 12 by 16 hero in a map of 16-pixel tiles, and the same in voxels.

use super::*;
use crate::game::*;

const HERO: Cuboid = Cuboid { half_size: vec3(6.0, 8.0, 6.0) };

/// Walks with gravity and a step height of 0. Returns each frame's position, and whether it stood.
fn stroll(game: &mut Game, mut at: Vec3, speed: f32, frames: usize) -> Vec<(Vec3, bool)> {
    game.ask(|geometry| {
        let (gait, mut fall) = (Gait { snap_distance: 4.0, ..Gait::new(0.0) }, 0.0);
        let frame = |_| {
            fall += 0.25;
            let walk = geometry.walk(HERO, at, vec3(speed, -fall, 0.0), gait, ALL);
            (at, fall) = (walk.position, if walk.ground.is_some() { 0.0 } else { fall });
            (at, walk.ground.is_some())
        };
        (0..frames).map(frame).collect()
    })
}

#[test]
fn it_stands_square_with_half_a_pixel_on_a_ledge() {
    for mut game in both_spaces() {
        spawn_map(&mut game, &[".#."]);
        for x in [10.5, 37.5] {
            let frames = stroll(&mut game, vec3(x, 24.0, 0.0), 0.0, 60);
            assert!(frames.iter().all(|frame| frame.1), "{frames:?}");
            assert_at(frames[59].0, vec3(x, 24.0, 0.0));
        }
        assert!(stroll(&mut game, vec3(38.5, 24.0, 0.0), 0.0, 60)[59].0.y < 0.0);
    }
}

#[test]
fn a_corner_one_pixel_high_stops_it() {
    for mut game in both_spaces() {
        let map = spawn_map(&mut game, &["......", "######"]);
        let top = vec3(1.0, 1.0 / CELL, f32::from(!game.is_planar));
        let mut grid = game.edit::<TileGrid>(map);
        let sliver =
            grid.add_tile(Convex::hull(cells(UVec3::splat(2)).map(|it| it.as_vec3() * top)));
        (0..3).for_each(|z| grid.set(uvec3(3, 1, z), sliver));
        for speed in [0.5, 3.0, 40.0] {
            let (end, stands) = stroll(&mut game, vec3(20.0, 24.0, 0.0), speed, 60)[59];
            assert_at(end, vec3(42.0, 24.0, 0.0));
            assert!(stands);
        }
    }
}

#[test]
fn it_bumps_a_ceiling_and_is_not_thrown_aside() {
    for mut game in both_spaces() {
        spawn_map(&mut game, &[".##.", "....", "...."]);
        game.ask(|geometry| {
            for x in [10.5, 16.0, 26.0, 32.0, 53.5] {
                let (at, jump) = (vec3(x, 8.0, 0.0), Vec3::Y * 30.0);
                let walk = geometry.walk(HERO, at, jump, Gait::new(0.0), ALL);
                assert_at(walk.position, vec3(x, 24.0, 0.0));
                assert_at(walk.clip(jump), Vec3::ZERO);
                assert_at(geometry.move_and_slide(HERO, at, jump, ALL).position, walk.position);
            }
        });
    }
}

#[test]
fn it_walks_through_a_gap_of_its_own_height() {
    for mut game in both_spaces() {
        spawn_map(&mut game, &["...###....", "..........", "##########"]);
        // It starts exactly on the floor, or falls onto it.
        for (y, speed) in [(24.0, 1.0), (24.0, 50.0), (27.3, 1.0), (27.3, 2.5)] {
            let frames = stroll(&mut game, vec3(10.0, y, 0.0), speed, (100.0 / speed) as usize);
            assert_at(frames.last().unwrap().0, vec3(110.0, 24.0, 0.0));
        }
    }
}

#[test]
fn a_cube_passes_a_hole_of_its_own_size_but_a_larger_one_does_not() {
    for is_planar in [true, false] {
        for origin in [Vec3::ZERO, vec3(6e4, -8e4, 0.0)] {
            let (mut game, size) =
                (Game::new(is_planar), uvec3(3, 3, if is_planar { 1 } else { 3 }));
            let mut grid = empty_grid(is_planar, size);
            for cell in cells(size).filter(|cell| cell.xz() != uvec2(1, size.z / 2)) {
                grid.set(cell, Tile::FULL);
            }
            game.spawn((grid, Transform::from_translation(origin)));
            game.ask(|geometry| {
                let (at, fall) =
                    (origin + flatten(is_planar, vec3(24.0, 70.0, 24.0)), Vec3::Y * -100.0);
                for (side, y) in [(16.0, -30.0), (16.5, 56.25)] {
                    let body = Cuboid::from_length(side);
                    let slide = geometry.move_and_slide(body, at, fall, ALL);
                    let end = at.with_y(origin.y + y);
                    assert!(slide.position.abs_diff_eq(end, 0.1), "{side} from {at}: {slide:?}");
                    let hit = geometry.sweep(body, at, fall, ALL);
                    assert_eq!(hit.is_some(), side > CELL, "{side} from {at}: {hit:?}");
                }
            });
        }
    }
}

#[test]
fn it_walks_up_and_down_slopes_at_full_speed() {
    let steep = [".../######", "../#######", "##########"];
    let gentle = ["....ab####", "..ab######", "##########"];
    for rows in [steep, gentle] {
        for mut game in both_spaces() {
            spawn_map(&mut game, &rows);
            for speed in [0.5, 2.0, 3.0] {
                let count = (120.0 / speed) as usize;
                let up = stroll(&mut game, vec3(10.0, 24.0, 0.0), speed, count);
                let down = stroll(&mut game, up[count - 1].0, -speed, count);
                for (frames, end) in [(up, vec3(130.0, 56.0, 0.0)), (down, vec3(10.0, 24.0, 0.0))] {
                    assert!(
                        frames[count - 1].0.abs_diff_eq(end, 0.1) && frames.iter().all(|it| it.1),
                        "{rows:?} at {speed}, planar: {}: {frames:?}",
                        game.is_planar
                    );
                }
            }
        }
    }
}
