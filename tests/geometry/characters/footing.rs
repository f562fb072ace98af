//! One character among shapes that stand still.

use super::*;
use core::assert_matches;

/// Jumps, and returns how high the sole gets above where it began.
pub fn jump_height(play: &mut Play, hero: Entity) -> f32 {
    let from = play.at(hero).y;
    play.jump(hero);
    let heights = (0..play.frames_in(1.5)).map(|_| {
        play.update();
        play.at(hero).y - from
    });
    heights.fold(0.0, f32::max)
}

#[test]
fn it_stands_in_a_steep_wedge_and_jumps_out() {
    for (kind, degrees) in kinds().flat_map(|kind| [50f32, 65.0, 80.0].map(|it| (kind, it))) {
        let (mut play, side) =
            (Play::new(kind, 60.0), Vec2::from_angle(degrees.to_radians()) * 9.0);
        play.terrain(&[side.with_x(-side.x), Vec2::ZERO, side], Vec3::ZERO);
        let hero = play.walker(vec2(0.1, 4.0));
        play.wait(2.0);
        let (rest, ground) = (play.at(hero), play.state(hero).ground.expect("it is held up"));
        assert!(ground.normal.y > 0.999 && play.velocity(hero) == Vec3::ZERO, "{kind:?} {degrees}");
        play.wait(1.0);
        assert_eq!(play.at(hero), rest);
        assert_near(jump_height(&mut play, hero), JUMP_HEIGHT, 0.005);
    }
}

#[test]
fn it_stands_between_three_boulders() {
    let mut play = Play::new(Kind { is_planar: false, is_box: false }, 60.0);
    for third in 0..3 {
        let centre = Quat::from_rotation_y(2.094 * third as f32) * Vec3::X * 2.2;
        play.spawn((Segment::ball(2.0), Transform::from_translation(centre)));
    }
    let hero = play.walker(vec2(0.2, 2.0));
    play.wait(2.0);
    assert!(play.ground(hero).is_some() && play.at(hero).xz().length() < 0.01);
    assert_near(jump_height(&mut play, hero), JUMP_HEIGHT, 0.005);
}

#[test]
fn it_walks_up_and_down_a_steep_sided_gully() {
    for is_box in [false, true] {
        let mut play = Play::new(Kind { is_planar: false, is_box }, 60.0);
        for side in [-1.0, 1.0] {
            play.spawn(Plane::new(Dir3::new(vec3(-0.2, 1.0, 2.0 * side)).unwrap()));
        }
        let hero = play.walker(vec2(0.0, 1.0));
        play.wait(1.0);
        for speed in [0.5, 6.0, -6.0, -0.5, 0.0] {
            let from = play.at(hero).x;
            play.run(hero, speed, 1.0);
            assert_near(play.at(hero).x - from, speed, 0.01);
            assert!(play.ground(hero).is_some());
        }
    }
}

#[test]
fn a_straight_jump_into_a_slanted_ceiling_lands_where_it_began() {
    for (kind, degrees) in kinds().flat_map(|kind| [0f32, 20.0, 45.0, 70.0].map(|it| (kind, it))) {
        let (mut play, along) = (Play::new(kind, 60.0), Vec2::from_angle(degrees.to_radians()));
        play.floor();
        play.terrain(
            &[along * -9.0, along * 9.0],
            Vec3::Y * (2.1 + RADIUS * along.to_angle().tan()),
        );
        let hero = play.walker(Vec2::ZERO);
        play.wait(0.1);
        let (from, body) =
            (play.at(hero), if kind.is_box { Body::from(BOX) } else { CAPSULE.into() });
        assert!((0.2..1.0).contains(&jump_height(&mut play, hero)));
        assert!(play.at(hero).abs_diff_eq(from, 2e-4), "{kind:?} {degrees}: {}", play.at(hero));

        let end = play.ask(|geometry| {
            let (mut at, mut velocity) = (from, Vec3::Y * JUMP);
            for _ in 0..90 {
                velocity.y -= GRAVITY / 60.0;
                let filter = Filter::ignoring(hero);
                let walk = geometry.walk(&body, at, velocity / 60.0, Gait::new(STEP), filter);
                (at, velocity) = (walk.position, walk.clip(velocity));
            }
            at
        });
        assert!(end.abs_diff_eq(from, 2e-4), "{kind:?} {degrees}: {end}");
    }
}

#[test]
fn a_jump_clears_the_same_ledges_at_any_frame_rate() {
    for (kind, rate) in kinds().flat_map(|kind| [4.0, 20.0, 61.0, 240.0].map(|it| (kind, it))) {
        // Near the top, a round foot can catch the edge as a step.
        let most = JUMP_HEIGHT + if kind.is_box { 0.0 } else { RADIUS };
        for (height, is_cleared) in [(JUMP_HEIGHT - 0.01, true), (most + 0.01, false)] {
            let mut play = Play::new(kind, rate);
            play.floor();
            play.block(vec2(20.0, 2.0 * height), vec2(10.4, 0.0));
            let hero = play.walker(Vec2::ZERO);
            play.run(hero, 2.0, 0.5);
            assert_matches!(play.state(hero).refused_step, Some(StepRefusal::TooHigh(_)));
            assert!(play.state(hero).wall.is_some() && play.velocity(hero).length() < 1e-4);
            play.jump(hero);
            play.run(hero, 2.0, 2.0);
            assert_near(play.sole(hero), if is_cleared { height } else { 0.0 }, 0.001);
        }
    }
}

#[test]
fn it_says_why_it_did_not_step_and_why_it_has_no_ground() {
    use StepRefusal::*;
    let reasons: [(&[Vec2], &[Vec2], _); 4] = [
        (&[vec2(1.0, 0.5), vec2(9.0, 0.5)], &[], TooHigh(Some(0.5))),
        (&[vec2(4.0, 6.0)], &[], TooSteep),
        (&[vec2(1.0, 0.3), vec2(9.0, 0.3)], &[vec2(-9.0, 1.9), vec2(9.0, 1.9)], NoHeadroom),
        (&[vec2(1.0, 0.3), vec2(1.04, 0.3), vec2(1.04, 9.0)], &[], TooNarrow),
    ];
    for (kind, (profile, ceiling, expected)) in
        kinds().flat_map(|kind| reasons.map(|it| (kind, it)))
    {
        let mut play = Play::new(kind, 60.0);
        play.terrain(&[&[vec2(-9.0, 0.0), Vec2::X], profile].concat(), Vec3::ZERO);
        play.terrain(ceiling, Vec3::ZERO);
        let hero = play.walker(Vec2::ZERO);
        play.run(hero, 2.0, 1.0);
        // A paused game keeps the reason.
        play.set_frame(0.0);
        play.update();
        match (play.state(hero).refused_step, expected) {
            (Some(TooHigh(Some(height))), TooHigh(_)) => assert_near(height, 0.5, 0.001),
            (refusal, _) => assert_eq!(refusal, Some(expected), "{kind:?}"),
        }
    }
    for kind in kinds() {
        let mut play = Play::new(kind, 60.0);
        let (slope, hero) =
            (play.spawn(Plane::new(Dir3::from_xyz(2.0, 1.0, 0.0).unwrap())), play.walker(Vec2::Y));
        play.jump(hero);
        let reasons = [0.1, 0.6, 1.0].map(|seconds| {
            play.wait(seconds);
            play.state(hero).no_ground.unwrap()
        });
        use NoGround::{Falling, Rising};
        assert_matches!(reasons, [Rising, Falling, NoGround::TooSteep(it)] if it.entity == slope);
    }
}

#[test]
fn it_drops_through_one_way_tiles_and_no_others() {
    for kind in kinds() {
        let mut play = Play::new(kind, 60.0);
        let mut grid = match kind.is_planar {
            true => TileGrid::new(uvec2(4, 8), Vec2::ONE),
            false => TileGrid::new(uvec3(4, 8, 1), vec3(1.0, 1.0, 4.0)),
        };
        for (y, tile) in [(0, Tile::FULL), (3, Tile::ONE_WAY), (4, Tile::ONE_WAY)] {
            (0..4).for_each(|x| grid.set(uvec3(x, y, 0), tile));
        }
        play.spawn((grid, Transform::from_xyz(-2.0, 0.0, -2.0)));
        let hero = play.walker(vec2(0.1, 5.0));
        for floor in [5.0, 4.0, 1.0, 1.0] {
            play.wait(1.0);
            assert_near(play.sole(hero), floor, 0.001);
            play.edit::<Character>(hero).drop_through();
        }
        play.update();
        assert!(play.ground(hero).is_some());
    }
}

#[test]
fn it_ignores_its_descendants_and_may_have_a_parent() {
    for kind in kinds() {
        let mut play = Play::new(kind, 60.0);
        play.floor();
        play.block(vec2(2.0, 20.0), vec2(6.0, 0.0));
        let pose = Transform::from_xyz(1.0, 3.0, 0.0)
            .with_rotation(Quat::from_rotation_z(core::f32::consts::PI))
            .with_scale(Vec3::splat(2.0));
        let (parent, hero) = (play.spawn(pose), play.walker(Vec2::NEG_Y));
        play.entity(hero).insert(ChildOf(parent));
        play.spawn((
            Convex::cuboid(1.0, 0.1, 0.1),
            Transform::from_xyz(-0.5, 0.0, 0.0),
            ChildOf(hero),
        ));
        play.run(hero, 4.0, 2.0);
        let end = pose.transform_point(play.at(hero));
        assert!(end.abs_diff_eq(vec3(5.0 - 2.0 * RADIUS, 2.0 * STANDING, 0.0), 0.001), "{end}");
    }
}

#[test]
fn a_floating_character_slides_and_keeps_its_depth() {
    let mut play = Play::new(Kind { is_planar: true, is_box: false }, 60.0);
    let wall = play.block(vec2(2.0, 90.0), vec2(2.0, 0.0));
    let hero = play.character(
        Character { velocity: vec3(3.0, 4.0, 0.0), ..Character::floating() },
        Vec3::Z * 7.0,
    );
    let mut met = None;
    for _ in 0..60 {
        play.update();
        met = met.or(play.state(hero).wall.map(|hit| hit.entity));
    }
    assert!(play.at(hero).abs_diff_eq(vec3(0.7, 4.0, 7.0), 0.001), "{}", play.at(hero));
    assert_eq!((met, play.velocity(hero), play.ground(hero)), (Some(wall), Vec3::Y * 4.0, None));
}

#[test]
fn bad_characters_are_named_and_left_where_they_are() {
    let mut play = Play::new(Kind { is_planar: true, is_box: false }, 60.0);
    let good = Character::walking(GRAVITY, STEP);
    let flat = play.spawn(Transform::from_scale(Vec3::ZERO));
    let bad = [
        (play.spawn(good), Fault::NoBody),
        (play.spawn((Character { velocity: Vec3::NAN, ..good }, CAPSULE)), Fault::NonFiniteShape),
        (play.spawn((Character::walking(f32::INFINITY, 0.0), CAPSULE)), Fault::NonFiniteShape),
        (
            play.spawn((Character { gait: Gait { up: Dir3::Z, ..good.gait }, ..good }, CAPSULE)),
            Fault::NoNormal,
        ),
        (play.spawn((good, CAPSULE, ChildOf(flat))), Fault::FlatParent),
    ];
    let fast = play.character(Character { velocity: Vec3::splat(f32::MAX), ..good }, Vec3::X * 9.0);
    play.wait(0.2);
    let skipped = |play: &mut Play| {
        play.ask(|it| Vec::from_iter(it.skipped().map(|(entity, &fault)| (entity, fault))))
    };
    let named = skipped(&mut play);
    assert!(bad.iter().all(|it| named.contains(it) && play.at(it.0) == Vec3::ZERO), "{named:?}");
    assert!(play.at(fast).is_finite() && play.velocity(fast).is_finite());

    play.edit::<Character>(bad[1].0).velocity = Vec3::ZERO;
    [0, 2, 3, 4].into_iter().for_each(|index| play.entity(bad[index].0).despawn());
    play.entity(fast).despawn();
    play.wait(0.2);
    assert!(skipped(&mut play).is_empty() && play.at(bad[1].0).y < -0.1);
}

#[cfg(feature = "mesh")]
#[test]
fn a_new_character_waits_for_a_level_that_is_loading() {
    use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
    static HAS_ARRIVED: AtomicBool = AtomicBool::new(false);
    let mut play = Play::new(Kind { is_planar: false, is_box: false }, 60.0);
    let mesh = play.world().resource::<AssetServer>().add_async(async {
        while !HAS_ARRIVED.load(Relaxed) {
            bevy::tasks::futures_lite::future::yield_now().await;
        }
        Ok::<_, core::fmt::Error>(Mesh::from(Cuboid::from_length(2.0)))
    });
    let (level, hero) = (play.spawn(MeshShape), play.walker(Vec2::Y * 2.0));
    play.spawn((Mesh3d(mesh), ChildOf(level)));
    play.wait(0.1);
    let reason = play.state(hero).no_ground;
    HAS_ARRIVED.store(true, Relaxed);
    assert_eq!(reason, Some(NoGround::Loading));
    assert_near(play.sole(hero), 2.001, 1e-5);
    while play.state(hero).no_ground == reason {
        play.update();
    }
    play.wait(1.0);
    assert_near(play.sole(hero), 1.0, 0.001);
}

#[test]
fn ticks_see_every_wall_and_ceiling_at_any_frame_rate_and_frames_see_each_once() {
    #[derive(Resource, Default)]
    struct Seen {
        ticks_without_wall: usize,
        ticks_with_ceiling: usize,
    }
    fn push(hero: Single<(&mut Character, &CharacterState)>, mut seen: ResMut<Seen>) {
        let (mut hero, state) = hero.into_inner();
        hero.velocity.x = 2.0;
        let has_wall = state.wall.is_some() && state.contacts.iter().any(|it| it.normal.x < -0.9);
        seen.ticks_without_wall += usize::from(!has_wall);
        seen.ticks_with_ceiling += usize::from(state.ceiling.is_some());
    }
    for (kind, rate) in kinds().flat_map(|kind| [64.0, 144.0, 500.0].map(|rate| (kind, rate))) {
        let mut play = Play::new(kind, rate);
        play.init_resource::<Seen>().add_systems(FixedUpdate, push);
        play.floor();
        play.block(vec2(1.0, 9.0), vec2(0.85, 0.0));
        play.block(vec2(9.0, 1.0), vec2(0.0, 2.8));
        let hero = play.walker(Vec2::ZERO);
        play.wait(0.2);
        play.insert_resource(Seen::default()).update();
        play.jump(hero);
        let frames = 0..play.frames_in(1.0);
        let bumps = frames.filter(|_| {
            play.update();
            play.state(hero).ceiling.is_some()
        });
        assert_eq!(bumps.count(), 1);
        let seen = play.world().resource::<Seen>();
        assert_eq!(
            (seen.ticks_without_wall, seen.ticks_with_ceiling),
            (0, 1),
            "{kind:?} at {rate}"
        );
    }
}

#[test]
fn a_box_reports_the_tiles_at_its_middle() {
    for (kind, x) in kinds().filter(|it| it.is_box).flat_map(|it| [0.75, 1.25].map(|x| (it, x))) {
        let mut play = Play::new(kind, 60.0);
        let mut grid = TileGrid::new(uvec3(2, 4, 1), vec3(1.0, 1.0, 4.0));
        (0..4).for_each(|i| grid.set(uvec2(i % 2, i / 2 * 3), Tile::FULL));
        play.spawn((grid.clone(), Transform::from_xyz(0.0, 0.0, -2.0)));
        let hero = play.walker(vec2(x, 1.0));
        let cell = |hit: Option<Hit>| hit.map(|hit| grid.cell_of(hit.part));
        play.wait(0.1);
        assert_eq!(cell(play.state(hero).ground), grid.cell_at(vec2(x, 0.5)));
        play.jump(hero);
        let ceiling = (0..20).find_map(|_| {
            play.update();
            cell(play.state(hero).ceiling)
        });
        assert_eq!(ceiling, Some(uvec3(x as u32, 3, 0)));
    }
}
