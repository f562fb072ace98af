//! `move_and_slide`: never through, never stuck, never snagged.

#[cfg(feature = "mesh")]
mod meshes;

use crate::{
    data,
    game::*,
    reference::{
        Core, Solid,
        paths::{Grid, path},
    },
};
use bevy::prelude::*;
use bevy_geometry_probe::{math, prelude::*};
use core::f32::consts::FRAC_PI_2;

/// Steers `circles` at random, and judges every leg of every path: exactly for crossing, and in
/// `f64` with no tolerance for sinking.
fn roam(walls: &[[Vec2; 2]], radius: f32, speed: f32, circles: usize, steps: usize) {
    let (mut game, mut dice) = (Game::planar(), Dice::new(speed.to_bits().into()));
    game.spawn_walls(walls);
    let lifted = |ends: [Vec2; 2]| bounds(ends.map(|end| end.extend(0.0)));
    let (grid, region) = (
        Grid::new(8.0 * radius, walls, lifted),
        bounds(walls.as_flattened().iter().map(|end| end.extend(0.0))),
    );
    let is_clear = |leg: [Vec2; 2]| {
        let (low, high) = (leg[0].min(leg[1]) - 1.1 * radius, leg[0].max(leg[1]) + 1.1 * radius);
        let gap = |ends: [Vec2; 2], point: Vec2| {
            let wide = |point: Vec2| point.extend(0.0).as_dvec3();
            Solid { core: Core::Segment(ends.map(wide)), radius: radius.into() }
                .to_point(wide(point))
        };
        grid.near(lifted([low, high]))
            .filter(|[a, b]| a.min(*b).cmple(high).all() && a.max(*b).cmpge(low).all())
            .all(|wall| {
                math::intersect_segments(leg, wall).is_none()
                    && (0..2).all(|end| gap(wall, leg[end]) >= 0.0 && gap(leg, wall[end]) >= 0.0)
            })
    };
    let body = Segment::ball(radius);
    game.ask(|geometry| {
        let mut contacts = 0;
        for _ in 0..circles {
            let has_room = |point: &Vec2| {
                geometry
                    .nearest(*point, FAR, ALL)
                    .is_some_and(|hit| (1.5 * radius..6.0 * radius).contains(&hit.distance))
            };
            let mut at =
                core::iter::repeat_with(|| dice.among(region).xy()).find(has_room).unwrap();
            let (mut heading, mut still) = (dice.dir2(), 0);
            for _ in 0..steps {
                if dice.chance(0.05) || still > 0 {
                    heading = dice.dir2();
                }
                // One that starts outside the level is sent back towards it.
                let is_lost = at.cmplt(region.0.xy()).any() || at.cmpgt(region.1.xy()).any();
                let motion = if is_lost && still == 0 {
                    (dice.among(region).xy() - at).normalize()
                } else {
                    *heading
                } * speed;
                let slide = geometry.move_and_slide(body, at, motion, ALL);
                assert!(
                    path(at, &slide).windows(2).all(|leg| is_clear([leg[0], leg[1]])),
                    "from {at:?} by {motion:?}: {slide:?}"
                );
                still = if slide.position.distance(at) < 0.1 * speed.min(radius) {
                    still + 1
                } else {
                    0
                };
                assert!(still < 60, "stuck at {at:?}");
                (at, contacts) = (slide.position, contacts + slide.contacts.len());
            }
        }
        assert!(contacts > circles * steps / 50, "only {contacts} contacts");
    });
}

/// In level units, in metres, and in both 100,000 units from the origin.
fn roam_at_every_scale(walls: &[[Vec2; 2]], circles: usize, steps: usize) {
    for (scale, offset) in [(1.0, 0.0), (1.0 / 33.0, 0.0), (1.0, 1e5), (1.0 / 33.0, 1e5)] {
        let walls: Vec<[Vec2; 2]> =
            walls.iter().map(|ends| ends.map(|end| end * scale + offset)).collect();
        for speed in [5.0, 50.0, 5000.0] {
            println!("scale {scale}, offset {offset}, speed {speed}");
            roam(&walls, 16.0 * scale, speed * scale, circles, steps);
        }
    }
}

#[test]
fn circles_roam_a_random_maze() {
    let mut dice = Dice::new(0);
    let mut walls = loop_of(&[
        vec2(-900.0, -900.0),
        vec2(900.0, -800.0),
        vec2(800.0, 900.0),
        vec2(-900.0, 700.0),
    ]);
    walls.extend(
        (0..150)
            .map(|_| dice.vec2(800.0))
            .collect::<Vec<_>>()
            .into_iter()
            .map(|start| [start, start + dice.vec2(150.0)]),
    );
    roam_at_every_scale(&walls, 20, 200);
}

#[test]
#[ignore = "needs the data sets"]
fn circles_roam_the_levels() {
    for level in data::LEVELS {
        roam_at_every_scale(&data::segments(level), 200, 1000);
    }
}

#[test]
fn a_point_never_leaves_a_room_of_turned_walls() {
    for offset in [0.0, 1e5] {
        let (mut game, mut dice) = (Game::planar(), Dice::new(0));
        let corners = Vec::from_iter(
            RegularPolygon::new(50.0, 7).vertices(0.2).into_iter().map(|corner| corner + offset),
        );
        game.spawn_turned_walls(&loop_of(&corners));
        game.ask(|geometry| {
            let mut at = Vec2::splat(offset);
            for _ in 0..20_000 {
                let motion = if dice.bool() { dice.pick(&corners) - at } else { dice.vec2(50.0) }
                    * dice.pick(&[1.0, 2.0, 1e6]);
                at = geometry.move_and_slide(Segment::ball(0.0), at, motion, ALL).position;
                assert!(at.distance(Vec2::splat(offset)) <= 50.1);
            }
        });
    }
}

/// The share of its speed along `along` that a body keeps while it is also pressed by `press`.
fn speed_kept(
    game: &mut Game,
    body: Segment,
    from: Vec3,
    along: Vec3,
    press: Vec3,
    steps: usize,
) -> f32 {
    game.ask(|geometry| {
        let end = (0..steps).fold(from, |at, _| {
            let slide = geometry.move_and_slide(body, at, along + press, ALL);
            assert!(
                (slide.position - at).dot(along) >= 0.8 * along.length_squared(),
                "snagged at {at}: {slide:?}"
            );
            slide.position
        });
        // Far from the origin the pieces are visibly kinked, and the last one sets the heading.
        let kinks = if from.length() > 1e4 { 0.15 * along.length() } else { 0.0 };
        let sunk = (end - from).dot(press.normalize());
        assert!(
            (-0.2 * body.radius - kinks..0.1 * body.radius).contains(&sunk),
            "{sunk} from {from} by {along}"
        );
        (end - from).dot(along) / (along.length_squared() * steps as f32)
    })
}

#[test]
fn a_wall_of_a_thousand_pieces_does_not_snag() {
    for (angle, offset, is_turned) in [
        (0.0, 0.0, false),
        (0.7, 0.0, false),
        (2.1, 0.0, true),
        (0.7, 1e5, false),
        (2.1, 1e5, true),
    ] {
        let (mut game, along) = (Game::planar(), Vec2::from_angle(angle));
        let walls =
            Vec::from_iter((0..1000).map(|i| [i, i + 1].map(|i| along * i as f32 + offset)));
        if is_turned {
            game.spawn_turned_walls(&walls)
        } else {
            _ = game.spawn_walls(&walls)
        }
        for (speed, steps) in [(0.37, 2500), (9.0, 100), (900.0, 1)] {
            let [from, along, press] =
                [along * 5.0 + along.perp() * 0.5 + offset, along * speed, -along.perp() * speed]
                    .map(|v| v.extend(0.0));
            let kept = speed_kept(&mut game, Segment::ball(0.5), from, along, press, steps);
            // Rounding at 100,000 tilts a piece by up to a hundredth, and one step may follow just one piece.
            let least = if offset > 0.0 && steps == 1 { 0.98 } else { 0.99 };
            assert!(kept >= least, "{kept} at angle {angle}, offset {offset}, speed {speed}");
        }
    }
}

#[test]
fn a_body_settles_in_a_corner_and_leaves_it() {
    let mut dice = Dice::new(0);
    for round in 0..300 {
        let (mut game, tip, inward) =
            (Game::planar(), dice.vec2(if round % 3 == 0 { 1e5 } else { 10.0 }), dice.dir2());
        let half_angle = dice.pick(&[5f32, 20.0, 45.0, 70.0]).to_radians();
        game.spawn(Polyline::open([half_angle, 0.0, -half_angle].map(|angle| {
            tip - inward.rotate(Vec2::from_angle(angle)) * 90.0 * f32::from(angle != 0.0)
        })));
        game.ask(|geometry| {
            let (body, push) = (
                Segment::ball(1.0),
                inward.rotate(Vec2::from_angle(dice.between(-0.1, 0.1)))
                    * dice.pick(&[0.1, 1.0, 300.0]),
            );
            let step = |at| geometry.move_and_slide(body, at, push, ALL);
            let settled = (0..400).fold(tip - inward * 20.0, |at, _| step(at).position);
            assert_eq!(step(settled).position, settled, "round {round}");
            assert_eq!(step(settled).clip(push), Vec2::ZERO);
            assert_near(settled.distance(tip) * half_angle.sin(), 1.0, 0.06);
            assert_near(
                geometry
                    .move_and_slide(body, settled, inward * -5.0, ALL)
                    .position
                    .distance(settled),
                5.0,
                0.02,
            );
        });
    }
}

#[test]
fn a_fast_body_goes_round_a_post_and_along_a_rail() {
    let mut game = Game::spatial();
    game.spawn(Segment::new(Vec3::NEG_Y * 900.0, Vec3::Y * 900.0).with_radius(1.0));
    game.ask(|geometry| {
        let end =
            |from, motion| geometry.move_and_slide(Segment::ball(1.0), from, motion, ALL).position;
        let past = end(vec3(-5.0, 0.0, 1.0), Vec3::X * 100.0);
        assert!(past.x > 90.0 && (2.0..3.0).contains(&past.z), "{past}");
        assert!(
            end(Vec3::X * 2.0, vec3(-50.0, 800.0, 0.0)).abs_diff_eq(vec3(2.0, 800.0, 0.0), 0.01)
        );
    });
}

#[test]
fn a_body_follows_a_crease() {
    let mut game = Game::spatial();
    [1.0, -1.0]
        .into_iter()
        .for_each(|x| _ = game.spawn(Plane::new(Dir3::new(vec3(x, 1.0, 0.0)).unwrap())));
    let slide = game.ask(|geometry| {
        geometry.move_and_slide(
            Segment::capsule(1.0, 2.0),
            vec3(0.3, 5.0, 0.0),
            vec3(1.0, -20.0, 7.0),
            ALL,
        )
    });
    assert!(slide.position.abs_diff_eq(vec3(0.0, 1.0 + 2f32.sqrt(), 7.0), 1e-3), "{slide:?}");
    assert!(
        slide.clip(vec3(1.0, -2.0, 3.0)).abs_diff_eq(Vec3::Z * 3.0, 1e-6)
            && slide.clip(Vec3::Y) == Vec3::Y
    );
}

#[test]
fn a_door_pushes_a_body_but_never_through_a_wall() {
    let mut game = Game::planar();
    game.spawn(Segment::new(vec2(5.0, -9.0), vec2(5.0, 9.0)));
    let door = game.spawn(Segment::new(vec2(0.0, -9.0), vec2(0.0, 9.0)));
    let mut at = vec3(0.2, 0.0, 3.0);
    for step in 0..60 {
        let x = step as f32 * 0.1;
        game.edit::<Transform>(door).translation.x = x;
        at = game
            .ask(|geometry| geometry.move_and_slide(Segment::ball(1.0), at, Vec3::ZERO, ALL))
            .position;
        assert!(
            at.x <= 4.001 && at.z == 3.0 && (x > 2.9 || (at.x - x - 1.0).abs() < 1e-3),
            "{at} with the door at {x}"
        );
    }
}

#[test]
fn a_body_is_pushed_out_of_a_wedge_and_slides_in_a_slot_of_its_own_width() {
    let mut game = Game::planar();
    game.spawn(Polyline::open([vec2(50.0, 5.0), Vec2::ZERO, vec2(50.0, -5.0)]));
    game.spawn_walls(&Vec::from_iter(
        (0..40).map(|i| [0, 1].map(|end| vec2((i / 2 + end) as f32, 100.0 + (i % 2 * 2) as f32))),
    ));
    game.ask(|geometry| {
        let body = Segment::ball(1.0);
        let freed = geometry.move_and_slide(body, vec2(6.0, 0.1), Vec2::ZERO, ALL).position;
        assert!(geometry.overlaps(body, freed, ALL).is_empty() && freed.x < 10.2, "{freed}");
        assert!(
            geometry
                .move_and_slide(body, vec2(2.0, 101.0), vec2(15.0, 0.5), ALL)
                .position
                .abs_diff_eq(vec2(17.0, 101.0), 1e-3)
        );
    });
}

#[test]
fn a_long_shallow_slide_stays_above_a_turned_plane() {
    let mut dice = Dice::new(0);
    for round in 0..200 {
        let mut game = Game::spatial();
        let turn = Quat::from_rotation_y(dice.between(0.1, 6.0));
        game.spawn((Plane::new(Dir3::Y), Transform::from_rotation(turn)));
        let radius = dice.pick(&[0.0, 0.0, 1e-3, 0.5]);
        let drop = if round == 0 { 0.01 } else { dice.between(0.002, 0.02) };
        let (body, at, motion) =
            (Segment::ball(radius), Vec3::Y * (radius + 0.001), vec3(1e4, -drop, 0.0));
        game.ask(|geometry| {
            let end = geometry.move_and_slide(body, at, motion, ALL).position;
            assert!(end.y >= radius && end.x > 9999.0, "{radius} by {motion}: {end}");
            assert!(geometry.sweep(body, at, motion, ALL).is_some(), "{radius} by {motion}");
        });
    }
}

/// Slides a point over a floor whose top passes through `centre`. Returns the slides that snagged.
fn snags_of_a_point(game: &mut Game, dice: &mut Dice, centre: Vec3, size: f32) -> Vec<String> {
    let is_planar = game.is_planar;
    let level = |v: Vec3| vec3(v.x, 0.0, if is_planar { 0.0 } else { v.z });
    game.ask(|geometry| {
        let snag = |_| {
            let height = dice.pick(&[1e-3, 0.1, 3.0]) * size;
            let start = level(dice.vec3(2.0 * size)) * dice.pick(&[0.0, 1.0, 1.0]);
            let heading = level(*dice.dir3()).normalize();
            let (speed, steps) = dice.pick(&[(0.1, 30), (1.0, 3), (3.0, 1)]);
            let along = dice.pick(&[heading, heading, Vec3::X]) * speed * size;
            let motion = along - Vec3::Y * speed * size * dice.pick(&[0.0, 0.1, 1.0, 10.0]);
            // A radius below the margins makes a body as thin as a point.
            let body = Segment::ball(dice.pick(&[0.0, 0.0, 1e-8]));
            let slide = |at, by| geometry.move_and_slide(body, at, by, ALL);
            let mut at = slide(centre + start + Vec3::Y * height, Vec3::Y * -2.0 * height).position;
            (0..steps).find_map(|_| {
                let (from, moved) = (at, slide(at, motion));
                at = moved.position;
                let keeps = |kept: Vec3| kept.distance(along) <= 0.01 * along.length();
                let is_on_floor = (0.0..1e-4 * size).contains(&(at.y - centre.y));
                (!(is_on_floor && keeps(at - from) && keeps(moved.clip(along))))
                    .then(|| format!("{from} by {motion}: {moved:?}"))
            })
        };
        rounds(1000).filter_map(snag).collect()
    })
}

#[test]
fn a_point_slides_over_tiles_near_the_origin() {
    let mut dice = Dice::new(0);
    for is_planar in [true, !cfg!(feature = "mesh")] {
        for (size, shift, is_turned) in [
            (1.0, Vec3::ZERO, false),
            (1.0, vec3(0.5, -0.5, 0.5), false),
            (1.0, vec3(0.0, -0.5, 0.0), true),
            (1.7, vec3(0.5, -0.5, 0.5), true),
            (16.0, Vec3::ZERO, true),
        ] {
            let mut game = Game::new(is_planar);
            let rows = if is_planar { 0..=0 } else { -6..=6 };
            for (x, z) in rows.flat_map(|z| (-6..=6).map(move |x| (x as f32, z as f32))) {
                let quarters = if is_turned { dice.u8(..4) } else { 0 };
                let pose = Transform::from_translation((vec3(x, 0.0, z) + shift) * size)
                    .with_rotation(Quat::from_rotation_z(f32::from(quarters) * FRAC_PI_2));
                game.spawn_tile(size, pose);
            }
            let centre = Vec3::Y * (shift.y + 0.5) * size;
            let snags = snags_of_a_point(&mut game, &mut dice, centre, size);
            assert_eq!(snags.first(), None, "size {size}, shift {shift}, {} snags", snags.len());
        }
    }
}

#[test]
fn a_point_walks_over_tiles_and_rests_without_shaking() {
    for offset in [0.0, 1e3] {
        let mut game = Game::planar();
        for x in -5..=5 {
            game.spawn_tile(1.0, Transform::from_xyz(x as f32 + offset, 0.0, 0.0));
        }
        game.ask(|geometry| {
            let walk = |at, by| geometry.walk(Segment::ball(0.0), at, by, Gait::new(0.0), ALL);
            let mut at = walk(vec2(offset - 4.0, 1.0), Vec2::NEG_Y).position;
            for _ in 0..64 {
                let step = walk(at, vec2(0.125, -0.01));
                assert!(step.ground.is_some(), "from {at}: {step:?}");
                assert_near(step.position.x - at.x, 0.125, 2e-3);
                let rest = |at| walk(at, Vec2::NEG_Y).position;
                at = rest(step.position);
                assert_eq!(rest(at), at);
            }
        });
    }
}

#[test]
fn a_squeezed_body_is_told_how_deep_the_door_is() {
    for (start, door_x, depth) in [(6.0, 9.0, 3.0), (6.002, 11.0, 1.0), (5.0, 9.0, 2.0)] {
        let mut game = Game::planar();
        let [_, door] =
            [0.0, door_x].map(|x| game.spawn(Segment::new(vec2(x, -90.0), vec2(x, 90.0))));
        game.ask(|geometry| {
            let (body, at) = (Segment::ball(6.0), vec2(start, 0.0));
            for motion in [Vec2::ZERO, Vec2::Y, Vec2::NEG_X] {
                let walk = geometry.walk(body, at, motion, Gait::new(1.0), ALL);
                for slide in [geometry.move_and_slide(body, at, motion, ALL), walk.slide] {
                    let contact = slide.contacts.iter().find(|hit| hit.entity == door);
                    let contact = contact.unwrap_or_else(|| panic!("{slide:?}"));
                    assert_near(contact.depth, depth, 0.01);
                    assert_eq!(contact.normal, Dir2::NEG_X);
                }
            }
        });
    }
}
