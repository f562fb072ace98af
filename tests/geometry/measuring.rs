//! Feet, projections, intersections and their events, on scenes with known answers.

use crate::{
    game::*,
    math::{AB, CD, E},
};
use IntersectionKind::{Cross, Overlap, Touch};
use bevy::prelude::*;
use bevy_geometry_probe::prelude::*;

#[test]
fn the_worked_example_comes_out_in_2d_and_3d() {
    for is_planar in [true, false] {
        let mut game = Game::new(is_planar);
        let walls = game.spawn_walls(&[AB, CD]);
        game.update();
        let [found] = Vec::from_iter(game.intersections().iter().copied())[..] else { panic!() };
        assert!(
            found.entities[..] == walls
                && found.kind == Cross
                && found.point.xy().abs_diff_eq(E, 4e-5)
        );
        assert_near(found.t[0], 0.546_012_27, 1e-7);
        assert_near(found.t[1], 0.449_769_94, 1e-7);
    }
}

#[test]
fn a_foot_past_the_end_is_held_to_the_segment() {
    let mut game = Game::planar();
    let wall = game.spawn((
        Segment::new(Vec2::ZERO, Vec2::X * 2.0).with_radius(0.5),
        Transform::from_xyz(0.0, 0.0, 9.0),
    ));
    let floor = game.spawn((Plane::new(Dir2::Y), Transform::from_xyz(0.0, 6.0, 0.0)));
    let probe = game.spawn((
        Probe::default(),
        Segment::ball(1.0),
        Transform::from_xyz(5.0, 4.0, -3.0),
        children![Segment::ball(1.0)],
    ));
    game.update();
    let foot = Foot {
        entity: wall,
        part: 0,
        point: Vec3::X * 2.0,
        on_line: Vec3::X * 5.0,
        t: 2.5,
        along: 2.0,
        distance: 5.0,
    };
    assert_eq!(**game.world().get::<Feet>(probe).unwrap(), [foot]);
    let projection =
        PlaneProjection { entity: floor, point: vec3(5.0, 6.0, 0.0), signed_distance: -2.0 };
    assert_eq!(**game.world().get::<PlaneProjections>(probe).unwrap(), [projection]);
}

#[test]
fn results_are_marked_changed_only_when_they_differ() {
    #[derive(Resource, Default)]
    struct Changes(Vec<[bool; 2]>);
    let mut game = Game::planar();
    let walls = game.spawn_walls(&[AB, CD, [Vec2::splat(9e3), Vec2::splat(8e3)]]);
    game.spawn(Probe { limit: 2, ..default() });
    game.init_resource::<Changes>().add_systems(
        Last,
        |found: Res<Intersections>, feet: Single<Ref<Feet>>, mut changes: ResMut<Changes>| {
            changes.0.push([found.is_changed(), feet.is_changed()]);
        },
    );
    for (wall, step) in [(0, 0.0), (0, 0.0), (2, 1.0), (0, 1.0)] {
        game.edit::<Transform>(walls[wall]).translation.x += step;
        game.update();
    }
    assert_eq!(
        game.world().resource::<Changes>().0,
        [[true; 2], [false; 2], [false; 2], [true; 2]]
    );
}

fn kinds(game: &mut Game) -> Vec<IntersectionKind> {
    game.update();
    game.intersections().iter().map(|found| found.kind).collect()
}

#[test]
fn kinds_tell_crossing_from_touching_and_overlapping() {
    let level = |from: f32, to: f32, y: f32| Segment::new(vec2(from, y), vec2(to, y));
    let upright = |from: f32, to: f32| Segment::new(vec2(0.0, from), vec2(0.0, to));
    let turned = Transform::from_xyz(300.0, -70.0, 0.0).with_rotation(Quat::from_rotation_z(0.7));
    for (is_planar, pose) in
        [(true, default()), (true, turned), (false, default()), (false, turned)]
    {
        for (segment, expected) in [
            (upright(-1.0, 1.0), &[Cross][..]),
            (upright(0.0, 1.0), &[Touch]),
            (upright(0.01, 1.0), &[]),
            (level(0.5, 1.5, 0.0), &[Overlap]),
            (level(0.0, 1.0, 0.5).with_radius(0.5), &[Touch]),
            (level(0.0, 1.0, 0.4).with_radius(0.5), &[Overlap]),
        ] {
            for surface in 0..if is_planar || cfg!(not(feature = "mesh")) { 3 } else { 4 } {
                let mut game = Game::new(is_planar);
                game.spawn((segment, pose));
                match surface {
                    0 => game.spawn((level(-2.0, 2.0, 0.0), pose)),
                    1 => game.spawn((Plane::new(Dir2::Y), pose)),
                    #[cfg(feature = "mesh")]
                    3 => game.spawn_mesh(
                        mesh_of(&[[
                            vec3(-9.0, 0.0, -1.0),
                            vec3(9.0, 0.0, -1.0),
                            vec3(0.0, 0.0, 9.0),
                        ]]),
                        pose,
                    ),
                    _ => game.spawn((Polyline::open([vec2(-2.0, 0.0), vec2(2.0, 0.0)]), pose)),
                };
                assert_eq!(
                    kinds(&mut game),
                    expected,
                    "{segment:?} on surface {surface} at {pose:?}"
                );
            }
        }
    }
}

#[test]
fn turned_walls_that_meet_on_paper_touch() {
    for centre in [Vec2::ZERO, Vec2::splat(1e5)] {
        let mut game = Game::planar();
        game.spawn_turned_walls(&loop_of(&Vec::from_iter(
            RegularPolygon::new(40.0, 23).vertices(0.1).into_iter().map(|corner| corner + centre),
        )));
        assert_eq!(kinds(&mut game), [Touch; 23]);
        let mut places = game.intersections().iter().flat_map(|found| found.t);
        assert!(places.all(|t| t == 0.0 || t == 1.0));
    }
}

#[test]
fn a_probe_notices_a_shape_that_joins_or_leaves_it_without_moving() {
    let mut game = Game::spatial();
    let probe = game.spawn(Probe::default());
    let arm = game.spawn(Transform::IDENTITY);
    game.spawn((Segment::new(Vec3::X, Vec3::Y), ChildOf(arm)));
    game.spawn((Plane::new(Dir3::Z), ChildOf(arm)));
    let mut seen_under = |parent: Option<Entity>| {
        game.entity(arm).remove::<ChildOf>();
        if let Some(parent) = parent {
            game.entity(arm).insert(ChildOf(parent));
        }
        game.update();
        let probe = game.world().entity(probe);
        [probe.get::<Feet>().unwrap().len(), probe.get::<PlaneProjections>().unwrap().len()]
    };
    assert_eq!([None, Some(probe), None].map(&mut seen_under), [[1, 1], [0, 0], [1, 1]]);
}

#[test]
fn a_zone_holds_what_is_wholly_inside_and_stops_nothing() {
    let mut game = Game::planar();
    let room = game.spawn((Polyline::from(Rectangle::new(20.0, 20.0)), Zone));
    game.spawn(Polyline::from(Rectangle::new(40.0, 40.0)));
    let ball = game.spawn((Segment::ball(1.0), Transform::from_xyz(6.0, 0.0, 0.0)));
    assert_eq!(kinds(&mut game), [Overlap]);
    game.ask(|geometry| {
        let (filter, body, ray) =
            (Filter::ignoring(ball), Segment::ball(1.0), Ray2d::new(Vec2::ZERO, Dir2::X));
        let [inside] = geometry.overlaps(body, Vec2::X * 6.0, &filter)[..] else { panic!() };
        assert_eq!((inside.entity, inside.depth, inside.normal), (room, 5.0, Dir2::X));
        assert_eq!(geometry.cast_ray(ray, FAR, &filter).unwrap().distance, 20.0);
        assert_eq!(
            geometry.cast_ray(ray, FAR, filter.clone().with_zones()).unwrap().side,
            Side::Back
        );
        assert_eq!(
            geometry.sweep(body, Vec2::ZERO, Vec2::X * 99.0, &filter).unwrap().distance,
            19.0
        );
        assert_near(
            geometry.move_and_slide(body, Vec2::ZERO, Vec2::X * 99.0, &filter).position.x,
            19.0,
            1e-3,
        );
    });
}

#[test]
fn outlines_contain_by_position() {
    let square = loop_of(&[vec2(-2.0, -2.0), vec2(2.0, -2.0), vec2(2.0, 2.0), vec2(-2.0, 2.0)]);
    for (outline, at_centre, at_side) in [
        (Polyline::from_segments([square[2], square[0], square[3], square[1]]), true, true),
        (Polyline::from_segments(square[..3].iter().copied()), false, false),
        (Annulus::new(1.0, 3.0).into(), false, true),
        (Capsule2d::new(1.0, 2.0).into(), true, false),
        (Polyline::from(Rhombus::new(4.0, 4.0)), true, true),
        (
            Polyline::open(
                (0..=9).map(|i| Vec2::from_angle(i as f32 * core::f32::consts::TAU / 9.0)),
            ),
            true,
            false,
        ),
    ] {
        let mut game = Game::planar();
        game.spawn(outline.clone());
        let inside = game.ask(|geometry| {
            [Vec2::ZERO, Vec2::X * 2.0, Vec2::splat(2.9)]
                .map(|point| !geometry.containing(point, ALL).is_empty())
        });
        assert_eq!(inside, [at_centre, at_side, false], "{outline:?}");
    }
}

#[test]
fn a_radius_takes_the_largest_scale() {
    for (is_planar, radius) in [(true, 3.0), (false, 5.0)] {
        let mut game = Game::new(is_planar);
        game.spawn((Segment::ball(1.0), Transform::from_scale(vec3(2.0, -3.0, 5.0))));
        assert_eq!(
            game.ask(|geometry| geometry.nearest(Vec3::X * 10.0, FAR, ALL)).unwrap().distance,
            10.0 - radius
        );
    }
}

#[test]
fn ties_go_to_the_lower_entity_index_and_part() {
    let mut game = Game::planar();
    let twice = game.spawn(Polyline::from_segments([[vec2(1.0, -1.0), Vec2::ONE]; 20]));
    game.spawn_walls(&[[Vec2::ONE, vec2(1.0, -2.0)]; 20]);
    let hits = game.ask(|geometry| {
        [
            geometry.cast_ray(Ray2d::new(Vec2::ZERO, Dir2::X), 1.0, ALL),
            geometry.nearest(Vec2::ZERO, 1.0, ALL),
            geometry.sweep(Segment::ball(0.5), Vec2::ZERO, Vec2::X, ALL),
        ]
    });
    assert_eq!(hits.map(|hit| hit.map(|hit| (hit.entity, hit.part))), [Some((twice, 0)); 3]);
}

#[test]
fn a_trail_sets_off_a_tripwire_that_the_body_jumps() {
    for has_trail in [false, true] {
        let mut game = Game::planar();
        game.spawn((Segment::new(vec2(1500.0, -9.0), vec2(1500.0, 9.0)), Zone));
        let bullet = game.spawn(
            Segment::new(Vec2::X * -1000.0 * f32::from(has_trail), Vec2::ZERO).with_radius(1.0),
        );
        let met = [(); 3].map(|()| {
            game.edit::<Transform>(bullet).translation.x += 1000.0;
            kinds(&mut game).len()
        });
        assert_eq!(met, [0, has_trail.into(), 0]);
    }
}

#[test]
fn despawning_on_contact_ends_the_contact() {
    check_despawn_on_contact();
}

pub fn check_despawn_on_contact() {
    #[derive(Resource, Default)]
    struct Ended(Vec<[Entity; 2]>);
    let mut game = Game::spatial();
    let [coin, hero] =
        [2.0, 1.0].map(|y| game.spawn((Segment::ball(1.0), Transform::from_xyz(0.0, y, 0.0))));
    game.entity(coin).observe(|event: On<IntersectionStarted>, mut commands: Commands| {
        commands.entity(event.entity).despawn()
    });
    game.init_resource::<Ended>().add_observer(
        |event: On<IntersectionEnded>, mut ended: ResMut<Ended>| {
            ended.0.push([event.entity, event.other])
        },
    );
    (0..2).for_each(|_| game.update());
    assert_eq!(game.world().resource::<Ended>().0, [[coin, hero], [hero, coin]]);
    assert!(game.intersections().is_empty());
}

#[test]
fn the_nearest_of_many_equals_is_the_first_that_the_filter_admits() {
    let mut game = Game::planar();
    // Each touches the circle of radius 5, with a point that is exact.
    let spokes = [vec2(3.0, 4.0), vec2(-4.0, 3.0), vec2(0.0, -5.0), vec2(5.0, 0.0)];
    let walls = Vec::from_iter((0..400).map(|i| [spokes[i % 4], spokes[i % 4] * (2 + i) as f32]));
    let walls = game.spawn_walls(&walls);
    game.spawn((Segment::ball(1.0), Layers(2)));
    game.ask(|geometry| {
        for first in [0, 1, 77, 399] {
            let is_late = |entity| {
                let place = walls.iter().position(|&wall| wall == entity);
                place.expect("a predicate is asked only about shapes on its layers") >= first
            };
            let filter = Filter::from(Layers(1)).matching(&is_late);
            let hit = geometry.nearest(Vec2::ZERO, FAR, &filter).unwrap();
            assert_eq!((hit.entity, hit.distance), (walls[first], 5.0));
            assert_eq!(geometry.nearest(Vec2::ZERO, 4.999, &filter), None);
            assert_eq!(geometry.nearest(vec2(8.0, 8.0), 3.0, &filter).is_some(), first < 397);
        }
    });
}
