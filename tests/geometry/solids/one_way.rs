//! `OneWay` stops what comes down onto it from wholly above, and nothing else.

use super::*;
use crate::game::*;

const BOX: Cuboid = Cuboid { half_size: Vec3::splat(2.0) };

/// Platforms of each kind, whose tops pass through the origin of `pose`.
fn platforms(pose: Transform) -> Vec<(String, Game, Entity)> {
    let mut platforms = Vec::new();
    for is_planar in [true, false] {
        let mut add = |name: &str, offset: Vec3, insert: &dyn Fn(&mut Game, Entity)| {
            let mut game = Game::new(is_planar);
            let entity =
                game.spawn((OneWay::default(), pose * Transform::from_translation(offset)));
            insert(&mut game, entity);
            platforms.push((format!("{name}, planar: {is_planar}"), game, entity));
        };
        let ends = [Vec3::X * -24.0, Vec3::X * 24.0];
        add("capsule", Vec3::NEG_Y, &|game, it| {
            game.entity(it).insert(Segment::new(ends[0], ends[1]).with_radius(1.0));
        });
        add("box", Vec3::NEG_Y, &|game, it| {
            game.entity(it).insert(Convex::cuboid(48.0, 2.0, 48.0));
        });
        add("tile", flatten(is_planar, vec3(-24.0, -16.0, -8.0)), &|game, it| {
            let mut grid = empty_grid(is_planar, uvec3(3, 1, 1));
            (0..3).for_each(|x| grid.set(uvec2(x, 0), Tile::ONE_WAY));
            game.entity(it).insert(grid).remove::<OneWay>();
        });
        if is_planar {
            add("segment", Vec3::ZERO, &|game, it| {
                game.entity(it).insert(Segment::new(ends[0], ends[1]));
            });
            add("polyline", Vec3::ZERO, &|game, it| {
                game.entity(it).insert(Polyline::open([ends[0], Vec3::ZERO, ends[1]]));
            });
        }
        #[cfg(feature = "mesh")]
        if !is_planar {
            add("mesh", Vec3::ZERO, &|game, it| {
                let mesh = game.add_mesh(Plane3d::new(Vec3::Y, Vec2::splat(24.0)));
                game.entity(it).insert((MeshShape, mesh));
            });
        }
    }
    platforms
}

/// Whether each kind of query is stopped on the way from `from` to the opposite point.
fn stops(game: &mut Game, from: Vec3, turn: Quat) -> Vec<bool> {
    let (is_planar, motion) = (game.is_planar, from * -2.0);
    game.ask(|geometry| {
        let (ray, body) = (ray(from, motion), || Body::from(BOX).rotated(turn));
        let is_short = |end: Vec3| end.distance(-from) > 1.0;
        let mut stops = vec![
            geometry.cast_ray(ray, FAR, ALL).is_some(),
            !geometry.cast_ray_all(ray, FAR, ALL).is_empty(),
            !geometry.line_of_sight(from, -from, ALL),
            geometry.ricochet(ray, FAR, ALL).next().is_some(),
            geometry.sweep(body(), from, motion, ALL).is_some(),
            geometry.sweep(Sphere::new(2.0), from, motion, ALL).is_some(),
            !geometry.sweep_all(body(), from, motion, ALL).is_empty(),
            is_short(geometry.move_and_slide(body(), from, motion, ALL).position),
            is_short(geometry.walk(body(), from, motion, Gait::new(0.0), ALL).position),
        ];
        if is_planar {
            let area = geometry.visible_area(from.xy(), 99.0, FieldOfView::Circle, ALL);
            stops.push(!area.contains(-from.xy()));
        }
        stops
    })
}

#[test]
fn it_stops_only_what_comes_from_its_own_above() {
    for angle in [0.0, 0.5, core::f32::consts::FRAC_PI_2, 3.0] {
        let turn = Quat::from_rotation_z(angle);
        for (name, mut game, _) in platforms(Transform::from_rotation(turn)) {
            let [down, up] = [30.0, -30.0].map(|y| stops(&mut game, turn * Vec3::Y * y, turn));
            assert!(
                !down.contains(&false) && !up.contains(&true),
                "{name}, {angle}: {down:?} {up:?}"
            );
        }
    }
}

#[test]
fn a_body_partly_through_is_found_but_neither_pushed_nor_stopped() {
    for (name, mut game, platform) in platforms(default()) {
        println!("{name}");
        let at = Vec3::Y * 1.5;
        let body = game.spawn((Convex::from(BOX), Transform::from_translation(at)));
        game.update();
        assert!(game.intersections().of(body).any(|found| found.other(body) == platform));
        game.entity(body).despawn();
        game.ask(|geometry| {
            for motion in [Vec3::ZERO, Vec3::Y * -9.0, Vec3::Y * 9.0, Vec3::X * 60.0] {
                assert_at(geometry.move_and_slide(BOX, at, motion, ALL).position, at + motion);
            }
            assert_eq!(geometry.overlapping(BOX, at, ALL), [platform]);
            assert_eq!(geometry.overlaps(BOX, at, ALL)[0].entity, platform);
            assert_eq!(geometry.nearest(Vec3::Y * -30.0, FAR, ALL).unwrap().entity, platform);
            assert_eq!(geometry.sweep(BOX, at - Vec3::X * 60.0, Vec3::X * 120.0, ALL), None);
        });
    }
}

#[test]
fn a_body_that_landed_stays_on_top() {
    for angle in [0.0, 0.4] {
        for (name, mut game, platform) in
            platforms(Transform::from_rotation(Quat::from_rotation_z(angle)))
        {
            game.ask(|geometry| {
                let walk = |at, by| geometry.walk(BOX, at, by, Gait::new(0.5), ALL);
                let mut at = walk(Vec3::Y * 9.0, Vec3::Y * -20.0).position;
                for frame in 0..120 {
                    let step = walk(at, vec3([0.1, 0.0, -0.1][frame / 20 % 3], -0.3, 0.0));
                    let ground = step.ground.map(|ground| ground.entity);
                    assert_eq!(ground, Some(platform), "{name}, {angle}: from {at:?}: {step:?}");
                    at = step.position;
                }
            });
        }
    }
}

#[test]
fn it_can_be_removed_added_and_reversed() {
    for (name, mut game, platform) in platforms(default()) {
        if name.starts_with("tile") {
            continue;
        }
        let ways = |game: &mut Game| {
            [30.0, -30.0].map(|y| {
                let mut stops = stops(game, Vec3::Y * y, Quat::IDENTITY);
                stops.dedup();
                stops
            })
        };
        assert_eq!(ways(&mut game), [[true], [false]], "{name}");
        game.entity(platform).remove::<OneWay>();
        assert_eq!(ways(&mut game), [[true], [true]], "{name}");
        game.entity(platform).insert(OneWay::default());
        assert_eq!(ways(&mut game), [[true], [false]], "{name}");
        game.edit::<OneWay>(platform).up = Dir3::NEG_Y;
        assert_eq!(ways(&mut game), [[false], [true]], "{name}");
    }
}
