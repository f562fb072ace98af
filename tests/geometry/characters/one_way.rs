//! One-way platforms: boarding them, leaving them, and riding them into a ceiling.

use super::*;

#[derive(Component)]
struct Lift(f32);

/// A lift whose top is at y = 0, and that moves in fixed ticks.
fn with_lift(kind: Kind, rate: f32, speed: f32) -> (Play, Entity) {
    fn rise(lift: Single<(&Lift, &mut Transform)>, time: Res<Time>) {
        let (lift, mut pose) = lift.into_inner();
        pose.translation.y += lift.0 * time.delta_secs();
    }
    let mut play = Play::new(kind, rate);
    let lift = play.block(vec2(4.0, 0.2), vec2(0.0, -0.1));
    play.entity(lift).insert((OneWay::default(), Lift(speed)));
    play.add_systems(FixedUpdate, rise);
    (play, lift)
}

fn top(play: &Play, lift: Entity) -> f32 {
    play.at(lift).y + 0.1
}

fn cases() -> impl Iterator<Item = (Kind, f32, usize)> {
    let rates = kinds().flat_map(|kind| [30.0, 60.0, 144.0].map(|rate| (kind, rate)));
    rates.flat_map(|(kind, rate)| (0..5).map(move |delay| (kind, rate, delay)))
}

#[test]
fn it_drops_through_a_lift_that_moves_in_ticks() {
    for ((kind, rate, delay), speed) in cases().flat_map(|it| [(it, 3.0), (it, -3.0)]) {
        let (mut play, lift) = with_lift(kind, rate, 0.0);
        let hero = play.walker(Vec2::ZERO);
        play.wait(0.1);
        play.edit::<Lift>(lift).0 = speed;
        (0..10 + delay).for_each(|_| play.update());
        assert_eq!(play.ground(hero), Some(lift));
        play.edit::<Character>(hero).drop_through();
        play.wait(0.5);
        assert!(play.sole(hero) < top(&play, lift) - 1.0, "{kind:?} at {rate}, {delay}, {speed}");
    }
}

#[test]
fn one_that_is_put_on_a_rising_lift_stays_on_it() {
    for (kind, rate, delay) in cases() {
        let (mut play, lift) = with_lift(kind, rate, 3.0);
        (0..10 + delay).for_each(|_| play.update());
        let hero = play.walker(Vec2::Y * top(&play, lift));
        play.wait(0.3);
        assert_eq!(play.ground(hero), Some(lift), "{kind:?} at {rate}, {delay}");
        assert_near(play.sole(hero), top(&play, lift), 0.002);
    }
}

#[test]
fn it_steps_from_a_ledge_onto_a_one_way_platform_within_its_step_height() {
    for (kind, height) in kinds().flat_map(|kind| [0.003, 0.2, 0.6].map(|height| (kind, height))) {
        let mut play = Play::new(kind, 60.0);
        play.block(vec2(4.0, 1.0), vec2(-2.0, -0.5));
        let platform = play.block(vec2(4.0, 0.2), vec2(2.0, height - 0.1));
        play.entity(platform).insert(OneWay::default());
        let hero = play.walker(Vec2::NEG_X);
        for _ in 0..60 {
            play.run(hero, 3.0, 1.0 / 60.0);
            assert!(height > STEP || play.sole(hero) > -0.001, "{kind:?} dips at {height}");
        }
        assert_eq!(play.ground(hero), (height < STEP).then_some(platform), "{kind:?}, {height}");
        assert_near(play.at(hero).x, 2.0, 0.1);
    }
}

#[test]
fn on_a_floor_it_walks_through_a_low_one_way_platform() {
    for kind in kinds() {
        let mut play = Play::new(kind, 60.0);
        let (floor, platform) = (play.floor(), play.block(vec2(4.0, 0.2), vec2(2.0, 0.1)));
        play.entity(platform).insert(OneWay::default());
        let hero = play.walker(Vec2::NEG_X);
        play.run(hero, 3.0, 1.0);
        assert_eq!(play.ground(hero), Some(floor));
    }
}

#[test]
fn a_one_way_lift_crushes_nobody() {
    for (kind, rate, _) in cases().filter(|it| it.2 == 0) {
        let (mut play, lift) = with_lift(kind, rate, 1.0);
        play.block(vec2(4.0, 1.0), vec2(0.0, 2.8));
        let hero = play.walker(Vec2::Y * 0.05);
        for _ in 0..play.frames_in(1.2) {
            play.update();
            assert_eq!(play.state(hero).crushed_by, None);
            assert!(play.sole(hero) < 0.51);
        }
        assert!(play.sole(hero) < top(&play, lift) - 1.0, "{kind:?} at {rate}");
    }
}
