//! Polylines as paths, and feet on whole shapes.

use crate::{game::*, reference};
use bevy::{math::DVec3, prelude::*};
use bevy_geometry_probe::prelude::*;

fn feet(game: &Game, probe: Entity) -> Vec<Foot> {
    game.world().get::<Feet>(probe).unwrap().to_vec()
}

fn random_path(dice: &mut Dice) -> Polyline {
    let mut points = Vec::from_iter((0..2 * dice.usize(2..30)).map(|_| dice.vec3(5.0)));
    // Walls of no length, also at both ends.
    for index in [1, dice.usize(1..points.len()), points.len() - 1] {
        points[index] = if dice.chance(0.3) { points[index - 1] } else { points[index] };
    }
    points.extend(
        [Vec3::X, Vec3::Y].into_iter().filter(|_| points[0] == points[1]).collect::<Vec<_>>(),
    );
    match dice.u8(..3) {
        0 => Polyline::open(points),
        1 => Polyline::closed(points),
        _ => Polyline::from_segments(points.as_chunks().0.iter().copied()),
    }
}

#[test]
fn a_sample_is_where_walking_the_walls_ends() {
    for seed in rounds(200) {
        let mut dice = Dice::new(seed);
        let path = random_path(&mut dice);
        let walls = Vec::from_iter(path.parts().map(|ends| ends.map(|end| end.as_dvec3())));
        let length: f64 = walls.iter().map(|[a, b]| a.distance(*b)).sum();
        assert_near(path.length(), length, 1e-4);
        for _ in 0..20 {
            let distance = dice.between(-1.5, 2.5) * length as f32;
            let mut left = match path.linking() {
                Linking::Closed => f64::from(distance).rem_euclid(length),
                _ => f64::from(distance).clamp(0.0, length - 1e-9),
            };
            let expected = walls.iter().find_map(|&[a, b]| {
                left -= a.distance(b);
                (left < 0.0).then(|| (b + (b - a).normalize() * left, (b - a).normalize()))
            });
            let (actual, expected) = (path.sample(distance).unwrap(), expected.unwrap());
            assert_near(actual.0.as_dvec3().distance(expected.0), 0.0, 1e-4);
            assert_near(actual.1.as_dvec3().distance(expected.1), 0.0, 1e-6);
        }
    }
}

#[test]
fn samples_at_corners_ends_and_bad_distances() {
    let corners = [Vec3::ZERO, Vec3::X * 3.0, vec3(3.0, 4.0, 0.0)];
    let (open, closed) = (Polyline::open(corners), Polyline::closed(corners));
    assert_eq!([open.length(), closed.length()], [7.0, 12.0]);
    assert_eq!([open.sample(3.0), closed.sample(-9.0)], [Some((corners[1], Dir3::Y)); 2]);
    assert_eq!([open.sample(-FAR), closed.sample(12.0)], [Some((corners[0], Dir3::X)); 2]);
    assert_eq!([open.sample(7.0), open.sample(FAR)], [Some((corners[2], Dir3::Y)); 2]);
    assert_eq!([open.sample(f32::NAN), closed.sample(FAR)], [None; 2]);
    for points in [
        &[][..],
        &[Vec3::ONE],
        &[Vec3::ONE; 3],
        &[Vec3::ONE, Vec3::NAN],
        &[Vec3::ONE, Vec3::INFINITY],
    ] {
        for path in [Polyline::open(points.to_vec()), Polyline::closed(points.to_vec())] {
            assert_eq!((path.sample(0.0), path.to_curve()), (None, None));
        }
    }

    let curve = closed.to_curve().unwrap();
    assert_eq!(curve.domain(), Interval::new(0.0, 12.0).unwrap());
    assert_eq!([curve.sample(7.0), curve.sample(13.0)], [Some(corners[2]), None]);
}

#[test]
fn distances_follow_edits_by_any_means() {
    let mut game = Game::planar();
    let rail = game.spawn(Polyline::open([Vec2::ZERO, Vec2::X, Vec2::X * 2.0]));
    let probe =
        game.spawn((Probe { per_shape: true, ..default() }, Transform::from_xyz(9.0, 0.0, 0.0)));
    let lengths = |game: &mut Game| {
        game.update();
        [game.world().get::<Polyline>(rail).unwrap().length(), feet(game, probe)[0].along]
    };
    assert_eq!(lengths(&mut game), [2.0; 2]);
    game.edit::<Polyline>(rail).points_mut()[0].x = -1.0;
    assert_eq!(game.world().get::<Polyline>(rail).unwrap().length(), 3.0);
    assert_eq!(lengths(&mut game), [3.0; 2]);
    *game.edit::<Polyline>(rail).path_mut::<f32>("points[0].x").unwrap() = -2.0;
    assert_eq!(lengths(&mut game), [4.0; 2]);
}

#[test]
fn along_is_the_world_distance_under_any_pose() {
    for seed in rounds(40) {
        let (is_planar, mut dice) = (seed % 2 == 0, Dice::new(seed));
        let mut game = Game::new(is_planar);
        let (path, parent) = (random_path(&mut dice), game.spawn(Transform::IDENTITY));
        let rail = game.spawn((path.clone(), ChildOf(parent)));
        let probe = game.spawn(Probe { per_shape: dice.bool(), ..default() });
        for _ in 0..6 {
            *game.edit::<Transform>(dice.pick(&[parent, rail, probe])) = dice.pose(4.0, is_planar);
            game.update();
            let pose = reference::pose(&game, rail);
            let place = |point: Vec3| pose.transform_point3(point.as_dvec3());
            let walls: Vec<[DVec3; 2]> = path.parts().map(|ends| ends.map(place)).collect();
            assert!(!feet(&game, probe).is_empty());
            for foot in feet(&game, probe) {
                let (earlier, rest) = walls.split_at(foot.part as usize);
                let before: f64 = earlier.iter().map(|[a, b]| a.distance(*b)).sum();
                let expected = before + rest[0][0].distance(foot.point.as_dvec3());
                assert_near(foot.along, expected, 1e-5 * (1.0 + expected));
            }
        }
    }
}

#[test]
fn a_fine_rail_does_not_hide_the_next_one() {
    let mut game = Game::planar();
    let rail = |y| Polyline::open((0..=1000).map(move |x| vec2(x as f32 / 10.0, y)));
    let rails = [1.0, -3.0].map(|y| game.spawn(rail(y)));
    let probe = game.spawn((Probe::default(), Transform::from_xyz(42.25, 0.0, 0.0)));
    let seen = [false, true].map(|per_shape| {
        game.edit::<Probe>(probe).per_shape = per_shape;
        game.update();
        Vec::from_iter(feet(&game, probe).iter().map(|foot| foot.entity))
    });
    assert_eq!(seen, [vec![rails[0]; 8], rails.to_vec()]);
    let foot = feet(&game, probe)[1];
    assert_eq!(rail(-3.0).sample(foot.along), Some((foot.point, Dir3::X)));
}

#[test]
fn each_kind_of_shape_has_its_foot() {
    for is_planar in [true, false] {
        let mut game = Game::new(is_planar);
        let mut grid = TileGrid::new(uvec3(4, 1, 1), Vec3::ONE);
        (1..4).for_each(|x| grid.set(uvec3(x, 0, 0), Tile::FULL));
        let shapes = [
            game.spawn((
                Convex::cuboid(2.0, 2.0, 2.0).with_radius(0.5),
                Transform::from_xyz(2.5, 0.0, 0.0),
            )),
            game.spawn((grid, Transform::from_xyz(-2.5, 2.0, -0.5))),
            game.spawn((Plane::new(Dir2::Y), Transform::from_xyz(7.0, -3.0, 0.0))),
            game.spawn_tile(2.0, Transform::from_xyz(-5.0, 0.5, 0.0)),
        ];
        let probe = game.spawn(Probe { per_shape: true, ..default() });
        game.update();
        let found = Vec::from_iter(
            feet(&game, probe).iter().map(|it| (it.entity, it.point.xy(), it.distance)),
        );
        let points = [Vec2::X, Vec2::Y * 2.0, Vec2::Y * -3.0, Vec2::X * -4.0];
        assert_eq!(found.len(), 4);
        for (i, (entity, point, distance)) in found.into_iter().enumerate() {
            assert!(entity == shapes[i] && point.abs_diff_eq(points[i], 1e-6), "{i} is at {point}");
            assert_near(distance, points[i].length(), 1e-6);
        }
        assert_eq!(feet(&game, probe)[1].part, 2);

        // By default the box has one too, and a probe inside it is its own foot.
        game.entity(probe)
            .insert((Probe { limit: 1, ..default() }, Transform::from_xyz(2.0, 0.5, 0.0)));
        game.update();
        let point = vec3(2.0, 0.5, 0.0);
        let inside = Foot {
            entity: shapes[0],
            part: 0,
            point,
            on_line: point,
            t: 0.0,
            along: 0.0,
            distance: 0.0,
        };
        assert_eq!(feet(&game, probe), [inside]);
    }
}

#[test]
fn a_still_probe_notices_a_box_that_arrives() {
    let mut game = Game::spatial();
    let probes = Vec::from_iter((0..4).map(|_| game.spawn(Probe { range: 3.0, ..default() })));
    let cube = game.spawn(Convex::cuboid(2.0, 2.0, 2.0));
    let counts = [9.0, 3.0, 9.0].map(|x| {
        game.edit::<Transform>(cube).translation.x = x;
        game.update();
        feet(&game, probes[0]).len()
    });
    assert_eq!(counts, [0, 1, 0]);
}
