//! Shapes that carry, push and crush.

use super::{footing::jump_height, *};

const DECK: Vec2 = vec2(6.0, 0.2);

/// A character on a deck whose top is at y = 0.
fn aboard(kind: Kind, rate: f32, x: f32) -> (Play, Entity, Entity) {
    let mut play = Play::new(kind, rate);
    let (deck, hero) = (play.block(DECK, vec2(0.0, -0.1)), play.walker(Vec2::X * x));
    play.wait(0.25);
    (play, deck, hero)
}

fn place_on(play: &Play, deck: Entity, hero: Entity) -> Vec3 {
    let pose = play.world().get::<Transform>(deck).unwrap();
    pose.rotation.inverse() * (play.at(hero) - pose.translation)
}

#[test]
fn it_keeps_its_place_on_a_platform_at_any_speed_and_frame_length() {
    for (kind, seed) in kinds().flat_map(|kind| rounds(6).map(move |seed| (kind, seed))) {
        let ((mut play, deck, hero), mut dice) = (aboard(kind, 60.0, 2.0), Dice::new(seed));
        // A railing that is an entity of its own.
        play.spawn((
            Convex::cuboid(0.1, 4.0, 2.0),
            Transform::from_xyz(2.36, 0.0, 0.0),
            ChildOf(deck),
        ));
        play.update();
        let (place, mut velocity, mut spin) = (place_on(&play, deck, hero), Vec3::ZERO, 0.0);
        for frame in 0..600 {
            if frame % 20 == 0 {
                let direction = if kind.is_planar { dice.dir2().extend(0.0) } else { *dice.dir3() };
                velocity =
                    dice.pick(&[direction, Vec3::Y, Vec3::NEG_Y]) * dice.pick(&[0.01, 1.0, 20.0]);
                spin = if kind.is_planar { 0.0 } else { dice.pick(&[0.0, 1.0, -6.0]) };
            }
            let seconds = dice.pick(&[1.0 / 240.0, 1.0 / 60.0, 1.0 / 60.0, 0.25]);
            play.set_frame(seconds);
            play.edit::<Transform>(deck).rotate_y(spin * seconds);
            play.edit::<Transform>(deck).rotation =
                play.edit::<Transform>(deck).rotation.normalize();
            play.drive(deck, velocity);
            let drift = place_on(&play, deck, hero).distance(place);
            assert!(drift < 0.01 * RADIUS, "{kind:?}, seed {seed}, frame {frame}: {drift}");
            assert_eq!((play.ground(hero), play.state(hero).crushed_by), (Some(deck), None));
            if spin == 0.0 {
                assert!(play.state(hero).ground_velocity.abs_diff_eq(velocity, 0.02));
            }
        }
        let [deck, hero] = [deck, hero].map(|it| play.edit::<Transform>(it).rotation);
        assert!(deck.angle_between(hero) < 0.005, "it turns with its ground");
    }
}

#[test]
fn it_does_not_creep_on_a_seesaw_or_a_turning_ball() {
    for kind in kinds() {
        let (mut play, deck, hero) = aboard(kind, 60.0, 2.0);
        let from = play.at(hero);
        for frame in 1..=1200 {
            let angle = 0.5 * (frame as f32 * core::f32::consts::TAU / 120.0).sin();
            play.edit::<Transform>(deck).rotation = Quat::from_rotation_z(angle);
            play.update();
            assert_eq!(play.ground(hero), Some(deck), "{kind:?} in frame {frame}");
        }
        assert!(play.at(hero).abs_diff_eq(from, 0.01 * RADIUS), "{kind:?}: {}", play.at(hero));

        let mut play = Play::new(kind, 60.0);
        let (ball, hero) = (play.spawn(Segment::ball(20.0)), play.walker(Vec2::Y * 20.0));
        play.wait(0.25);
        for _ in 0..60 {
            play.edit::<Transform>(ball).rotate_z(0.1 / 60.0);
            play.update();
        }
        assert_near(play.at(hero).x, -2.0, 0.06);
    }
}

#[test]
fn a_child_of_its_platform_is_carried_only_once() {
    for kind in kinds() {
        let (mut play, deck, hero) = aboard(kind, 60.0, 1.0);
        play.entity(hero).insert((ChildOf(deck), Transform::from_xyz(1.0, 1.001, 0.0)));
        for frame in 0..120 {
            if frame == 20 {
                play.jump(hero);
            }
            play.drive(deck, vec3(9.0, 2.0, 0.0));
            assert_near(play.at(hero).x, 1.0, 0.003);
        }
        assert_eq!(play.ground(hero), Some(deck));
    }
}

#[test]
fn a_jump_keeps_the_velocity_of_the_ground() {
    for kind in kinds() {
        for velocity in [Vec3::NEG_Y, Vec3::Y * 4.0, Vec3::X * 15.0, vec3(-9.0, -15.0, 0.0)] {
            let (mut play, deck, hero) = aboard(kind, 60.0, 0.0);
            for _ in 0..120 {
                play.drive(deck, velocity);
                assert_eq!(play.ground(hero), Some(deck));
            }
            let (place, mut clear) = (place_on(&play, deck, hero), 0f32);
            play.jump(hero);
            for _ in 0..90 {
                play.steer(hero, Vec3::ZERO);
                play.drive(deck, velocity);
                clear = clear.max(place_on(&play, deck, hero).y - place.y);
            }
            assert_near(clear, JUMP_HEIGHT, 0.01);
            assert!(place_on(&play, deck, hero).abs_diff_eq(place, 0.01), "{kind:?} at {velocity}");
            assert_eq!(play.ground(hero), Some(deck));
        }
    }
}

#[test]
fn a_platform_that_moves_in_fixed_ticks_has_a_steady_velocity() {
    #[derive(Component)]
    struct Ferry;
    fn sail(mut ferry: Single<&mut Transform, With<Ferry>>, time: Res<Time>) {
        ferry.translation.x += 6.0 * time.delta_secs();
    }
    for (kind, rate) in kinds().flat_map(|kind| [25.0, 60.0, 240.0].map(|rate| (kind, rate))) {
        let (mut play, deck, hero) = aboard(kind, rate, 0.0);
        play.entity(deck).insert(Ferry);
        play.add_systems(FixedUpdate, sail);
        play.wait(0.1);
        for _ in 0..50 {
            play.update();
            assert_near(play.state(hero).ground_velocity.x, 6.0, 0.001);
        }
        assert_near(jump_height(&mut play, hero), JUMP_HEIGHT, 0.01);
        assert_near(place_on(&play, deck, hero).x, 0.0, 6.0 * (1.0 / 64.0 + 1.0 / rate) as f64);
    }
}

#[test]
fn it_lands_on_a_rising_one_way_lift_every_time() {
    for (kind, seed) in kinds().flat_map(|kind| rounds(50).map(move |seed| (kind, seed))) {
        let mut dice = Dice::new(seed);
        let mut play = Play::new(kind, dice.pick(&[4.0, 20.0, 60.0, 240.0]));
        let thickness = dice.pick(&[0.0, 0.2]);
        let lift = play.block(vec2(4.0, thickness), vec2(0.0, -thickness / 2.0));
        play.entity(lift).insert(OneWay::default());
        let hero = play.walker(vec2(dice.between(-1.0, 1.0), dice.between(0.01, 3.0)));
        play.update();
        let speed = dice.pick(&[0.5, 3.75, 20.0]);
        for _ in 0..play.frames_in(1.0) {
            play.drive(lift, Vec3::Y * speed);
        }
        assert_eq!(play.ground(hero), Some(lift), "{kind:?}, seed {seed}");
        assert_near(place_on(&play, lift, hero).y, STANDING + thickness / 2.0, 0.001);

        play.edit::<Character>(hero).drop_through();
        (0..play.frames_in(1.0)).for_each(|_| play.drive(lift, Vec3::Y * speed));
        assert_near(place_on(&play, lift, hero).y, STANDING - GRAVITY / 2.0, 0.15);
    }
}

#[test]
fn a_wall_pushes_it_at_any_speed_and_crushes_it_against_another() {
    let cases = [(0.05, 60.0), (2.0, 240.0), (2.0, 4.0), (20.0, 60.0), (20.0, 4.0), (500.0, 60.0)];
    for (kind, (speed, rate)) in kinds().flat_map(|kind| cases.map(|case| (kind, case))) {
        let (mut play, room) = (Play::new(kind, rate), f32::min(4.0 * speed, 12.0));
        play.floor();
        play.block(vec2(0.2, 0.1), vec2(room / 2.0, 0.0));
        play.terrain(&[vec2(room + RADIUS, 0.0), vec2(room + RADIUS, 9.0)], Vec3::ZERO);
        let (door, hero) =
            (play.block(vec2(0.02, 8.0), vec2(-0.4, 0.0)), play.walker(Vec2::Y * 0.05));
        play.wait(0.5);
        while play.at(door).x + speed / rate < room - RADIUS - 0.02 {
            play.drive(door, Vec3::X * speed);
            let gap = play.at(hero).x - RADIUS - play.at(door).x - 0.01;
            assert!(
                gap > -0.001 && play.state(hero).crushed_by.is_none(),
                "{kind:?} {speed} {rate}: {gap}"
            );
        }
        while play.at(door).x < room - RADIUS + 0.02 {
            play.drive(door, Vec3::X * speed);
        }
        assert_eq!(play.state(hero).crushed_by, Some(door), "{kind:?} at {speed} and {rate} Hz");
        assert_near(play.at(hero).x, room, 0.001);
    }
}

#[test]
fn a_crusher_holds_it_on_the_floor_until_it_lifts() {
    for (kind, is_lift) in kinds().flat_map(|kind| [false, true].map(|it| (kind, it))) {
        let (mut play, deck, hero) = aboard(kind, 60.0, 0.0);
        let roof = play.block(vec2(6.0, 4.0), vec2(0.0, 4.0));
        play.update();
        let (pusher, way) = if is_lift { (deck, Vec3::Y) } else { (roof, Vec3::NEG_Y) };
        (0..40).for_each(|_| play.drive(pusher, way * 2.0));
        for _ in 0..10 {
            play.update();
            assert_eq!(play.state(hero).crushed_by, Some(pusher), "{kind:?}, lift: {is_lift}");
            assert!(
                play.at(hero).abs_diff_eq(Vec3::Y * if is_lift { 1.1 } else { 0.9 }, 0.002),
                "{}",
                play.at(hero)
            );
        }
        (0..60).for_each(|_| play.drive(pusher, way * -2.0));
        play.wait(1.0);
        assert_eq!(
            (play.state(hero).crushed_by, play.ground(hero)),
            (None, Some(deck)),
            "{kind:?} {is_lift}"
        );
    }
}

#[test]
fn a_turning_paddle_never_passes_through_it() {
    for (kind, turn) in kinds().flat_map(|kind| [0.02, 0.4, 1.5].map(|turn| (kind, turn))) {
        let mut play = Play::new(kind, 60.0);
        let paddle = play.spawn(Convex::cuboid(400.0, 0.02, 8.0));
        let hero = play.character(Character::floating(), vec3(4.0, 1.5, 0.0));
        play.update();
        for _ in 0..(4.0 / turn) as usize {
            play.edit::<Transform>(paddle).rotate_z(turn);
            play.update();
            let place = place_on(&play, paddle, hero);
            assert!(place.x > 3.0 && place.y > RADIUS, "{kind:?} at {turn}: {place}");
        }
    }
}

#[test]
fn a_teleported_shape_leaves_its_rider_and_pushes_nobody() {
    for kind in kinds() {
        let (mut play, deck, rider) = aboard(kind, 60.0, 0.0);
        let bystander = play.character(Character::floating(), Vec3::X * 20.0);
        play.update();
        play.entity(deck).insert((Transform::from_xyz(40.0, 0.0, 0.0), Teleported));
        play.update();
        assert_eq!((play.at(rider).x, play.at(bystander).x, play.ground(rider)), (0.0, 20.0, None));
        (0..3).for_each(|_| play.drive(deck, Vec3::X * -400.0));
        assert!(play.at(bystander).x < 17.0, "it counts for one move only");
    }
}
