//! `walk`: slopes, steps and the ground.

use crate::game::*;
use bevy::prelude::*;
use bevy_geometry_probe::prelude::*;

const BODY: Segment = Segment::capsule(0.4, 1.0);
const STANDING: f32 = 0.9;

/// Walks with gravity at 60 frames a second. Returns each frame's position, and whether it stood.
fn stroll(game: &mut Game, from: Vec3, step: Vec3, frames: usize) -> Vec<(Vec3, bool)> {
    game.ask(|geometry| {
        let (mut at, mut fall) = (from, 0.0);
        let frame = |_| {
            fall += 9.8 / 3600.0;
            let walk = geometry.walk(BODY, at, step - Vec3::Y * fall, Gait::new(0.3), ALL);
            (at, fall) = (walk.position, if walk.ground.is_some() { 0.0 } else { fall });
            (at, walk.ground.is_some())
        };
        (0..frames).map(frame).collect()
    })
}

/// The same profile as 2D walls and, where meshes are compiled in, as a 3D strip.
fn terrains(profile: &[Vec2]) -> Vec<Game> {
    let mut games = vec![Game::planar()];
    games[0].spawn(Polyline::open(profile.iter().copied()));
    #[cfg(feature = "mesh")]
    {
        let quad = |side: &[Vec2]| {
            [
                [side[0].extend(-9.0), side[0].extend(9.0), side[1].extend(9.0)],
                [side[0].extend(-9.0), side[1].extend(9.0), side[1].extend(-9.0)],
            ]
        };
        games.push(Game::spatial());
        games[1].spawn_mesh(mesh_of(&Vec::from_iter(profile.windows(2).flat_map(quad))), default());
    }
    games
}

fn stairs(rise: f32, count: usize) -> Vec<Vec2> {
    let steps =
        (0..count).flat_map(|i| [i, i + 1].map(|level| vec2(0.3 * i as f32, rise * level as f32)));
    [vec2(-30.0, 0.0)].into_iter().chain(steps).chain([vec2(30.0, rise * count as f32)]).collect()
}

#[test]
fn it_goes_up_and_down_stairs_without_leaving_them() {
    for (rise, speed) in [(0.18, 0.01), (0.18, 0.08), (0.28, 0.05), (0.2, 0.9)] {
        for mut game in terrains(&stairs(rise, 8)) {
            let frames = (5.0 / speed) as usize;
            let up = stroll(&mut game, vec3(-1.0, STANDING, 0.0), Vec3::X * speed, frames);
            let top = up.last().unwrap().0;
            assert!(
                top.x > 3.2 && (top.y - STANDING - 8.0 * rise).abs() < 1e-3,
                "{top} on {rise} at {speed}"
            );
            let down = stroll(&mut game, top, Vec3::NEG_X * speed, frames);
            assert_near(down.last().unwrap().0.y, STANDING, 1e-3);
            assert_eq!(
                up.iter().chain(&down).find(|(_, stands)| !stands),
                None,
                "on {rise} at {speed}"
            );
        }
    }
}

/// A pixel game's loop, which sets the level speed in every frame.
fn platform(game: &mut Game, mut at: Vec2, speed: f32, frames: usize) -> Vec<(Vec2, bool)> {
    game.ask(|geometry| {
        let mut velocity = Vec2::ZERO;
        let frame = |_| {
            velocity = vec2(speed, velocity.y - 1000.0 / 64.0);
            let body = Segment::capsule(10.0, 20.0);
            let walk = geometry.walk(body, at, velocity / 64.0, Gait::new(12.0), ALL);
            (at, velocity) = (walk.position, walk.clip(velocity));
            (at, walk.ground.is_some())
        };
        (0..frames).map(frame).collect()
    })
}

#[test]
fn it_takes_whole_numbered_stairs_as_tall_as_its_radius() {
    for (rise, tread) in [(8.0, 8.0), (10.0, 10.0), (10.0, 12.0), (12.0, 12.0), (12.0, 30.0)] {
        let mut game = Game::planar();
        let steps = (0..10)
            .flat_map(|i| [i, i + 1].map(|level| vec2(tread * i as f32, rise * level as f32)));
        let ends = [vec2(-900.0, 0.0), vec2(900.0, 10.0 * rise)];
        game.spawn(Polyline::open([ends[0]].into_iter().chain(steps).chain([ends[1]])));
        for speed in [40.0, 64.0, 128.0, 200.0, 320.0, 640.0] {
            let frames = (64.0 * (10.0 * tread + 120.0) / speed) as usize;
            let up = platform(&mut game, vec2(-50.0, 20.0), speed, frames);
            let top = vec2(10.0 * tread + 20.0, 10.0 * rise + 20.0);
            let down = platform(&mut game, top, -speed, frames);
            assert_near(up[frames - 1].0.y, top.y, 0.01);
            assert_near(down[frames - 1].0.y, 20.0, 0.01);
            assert!(up.iter().chain(&down).all(|frame| frame.1), "{rise} by {tread} at {speed}");
        }
    }
}

#[test]
fn it_slides_down_a_steep_slope_however_it_is_steered() {
    for (degrees, speed) in [(47f32, 0.0), (47.0, 200.0), (60.0, 200.0), (80.0, 0.0)] {
        let (mut game, slope) = (Game::planar(), Vec2::from_angle(degrees.to_radians()));
        game.spawn(Segment::new(slope * -900.0, slope * 900.0));
        let from = vec2(0.0, 10.0 + 10.1 / slope.x);
        let drop = from.y - platform(&mut game, from, speed, 64)[63].0.y;
        assert_near(drop, 0.5 * 1000.0 * slope.y * slope.y, 10.0);
    }
}

#[test]
fn a_fall_does_not_build_up_in_a_wedge() {
    let mut game = Game::planar();
    game.spawn(Polyline::open([vec2(-1.0, 3.0), Vec2::ZERO, vec2(1.0, 3.0)]));
    game.ask(|geometry| {
        let walk = geometry.walk(BODY, Vec2::Y * 3.0, Vec2::NEG_Y * 3.0, Gait::new(0.3), ALL);
        assert_eq!((walk.ground.is_some(), walk.clip(Vec2::NEG_Y)), (true, Vec2::ZERO));
    });
}

#[test]
fn a_ledge_over_the_step_height_is_a_wall() {
    for (rise, speed) in [(0.31, 0.05), (0.45, 0.3), (0.31, 2.0), (3.0, 0.05)] {
        for mut game in terrains(&stairs(rise, 1)) {
            let (end, stands) =
                *stroll(&mut game, vec3(-1.0, STANDING, 0.0), Vec3::X * speed, 100).last().unwrap();
            assert!(stands && end.x < -0.38 && (end.y - STANDING).abs() < 1e-3, "{end} at {rise}");
        }
    }
}

#[test]
fn slopes_are_climbed_up_to_the_limit() {
    for (degrees, is_walkable) in [(20f32, true), (45.0, true), (47.0, false), (70.0, false)] {
        let slope = Vec2::from_angle(degrees.to_radians());
        for mut game in terrains(&[vec2(-30.0, 0.0), Vec2::ZERO, slope * 30.0]) {
            let end =
                stroll(&mut game, vec3(-1.0, STANDING, 0.0), Vec3::X * 0.05, 100).last().unwrap().0;
            assert!(
                if is_walkable {
                    (end.x - 4.0).abs() < 0.01
                } else {
                    end.x < 0.0 && end.y < STANDING + 0.01
                },
                "{end} on {degrees}°"
            );

            let dropped =
                stroll(&mut game, (slope * 5.0 + Vec2::Y * 2.0).extend(0.0), Vec3::ZERO, 600);
            assert!(dropped[599].1);
            assert!(
                if is_walkable {
                    dropped[599] == dropped[60] && dropped[60].0.x == slope.x * 5.0
                } else {
                    dropped[599].0.x < 0.0
                },
                "{:?} on {degrees}°",
                dropped[599]
            );
        }
    }
}

#[test]
fn it_keeps_its_heading_across_a_slope() {
    let mut game = Game::spatial();
    game.spawn(Plane::new(Dir3::new(vec3(-0.5, 1.0, 0.0)).unwrap()));
    for step in [vec3(0.05, 0.0, 0.05), vec3(-0.05, 0.0, 0.05)] {
        let frames = stroll(&mut game, Vec3::Y * 0.95, step, 100);
        assert!(
            frames[99].0.xz().abs_diff_eq(step.xz() * 100.0, 1e-3)
                && frames[5..].iter().all(|frame| frame.1)
        );
    }
}

#[test]
fn it_jumps_falls_off_cliffs_and_takes_any_up() {
    let mut game = Game::planar();
    let floor = game.spawn(Segment::new(vec2(0.0, -5.0), vec2(0.0, 5.0)));
    game.ask(|geometry| {
        let (body, gait) = (Segment::ball(1.0), Gait { up: Dir2::X, ..Gait::new(0.3) });
        let landed = geometry.walk(body, vec2(3.0, 0.0), vec2(-9.0, 0.0), gait, ALL);
        assert_eq!(
            landed.ground.map(|ground| (ground.entity, ground.normal)),
            Some((floor, Dir2::X))
        );
        assert_eq!(landed.clip(vec2(-9.0, 2.0)), vec2(0.0, 2.0));
        let jumped = geometry.walk(body, landed.position, vec2(0.1, 0.0), gait, ALL);
        assert!(jumped.ground.is_none() && jumped.position.x > 1.1);
        assert_eq!(jumped.clip(Vec2::ONE), Vec2::ONE);
        let off = geometry.walk(body, landed.position, vec2(0.0, 9.0), gait, ALL);
        assert!(off.ground.is_none() && off.position.y == 9.0 && off.position.x > 0.6);
    });
}

#[cfg(feature = "mesh")]
#[test]
#[ignore = "needs the data sets"]
fn a_capsule_walks_the_dungeon() {
    use crate::reference::paths::{Referee, path};
    let (triangles, mut game, mut dice) =
        (crate::data::triangles("recast_dungeon"), Game::spatial(), Dice::new(0));
    game.spawn_mesh(mesh_of(&triangles), default());
    let (referee, region) =
        (Referee::new(&triangles, 2.0), bounds(triangles.as_flattened().iter().copied()));
    let (mut standing, mut climbed, mut travelled) = (0, 0.0, 0.0);
    game.ask(|geometry| {
        let (mut at, mut fall, mut heading) = (Vec3::NEG_INFINITY, 0.0, Vec3::X);
        for step in 0..100_000 {
            // It is put down somewhere new now and then, and when it walks off the open edge.
            while at.y < region.0.y || step % 2000 == 0 && fall >= 0.0 {
                let floor = geometry
                    .cast_ray(Ray3d::new(dice.among(region), Dir3::NEG_Y), FAR, ALL)
                    .filter(|hit| hit.side == Side::Front);
                if let Some(start) = floor
                    .map(|hit| hit.point + Vec3::Y)
                    .filter(|&start| geometry.overlaps(BODY, start, ALL).is_empty())
                {
                    (at, fall) = (start, -1e-6);
                }
            }
            if dice.chance(0.02) {
                heading = dice.dir2().extend(0.0).xzy() * dice.pick(&[0.05, 0.1, 0.3]);
            }
            fall += 9.8 / 3600.0;
            let walk = geometry.walk(BODY, at, heading - Vec3::Y * fall, Gait::new(0.9), ALL);
            referee.check(BODY, &path(at, &walk));
            if walk.ground.is_some() {
                (standing, fall, climbed) =
                    (standing + 1, 0.0, climbed + (walk.position.y - at.y).max(0.0));
            }
            (travelled, at) = (travelled + at.distance(walk.position), walk.position);
        }
    });
    println!("stood for {standing} steps, climbed {climbed}, travelled {travelled}");
    assert!(standing > 80_000 && climbed > 200.0 && travelled > 5000.0);
}
