//! Zones that a character passes through within one move.

use super::*;

/// Each event at the hero: the zone, and whether it is a start.
#[derive(Resource, Default)]
struct Heard(Vec<(Entity, bool)>);

impl Play {
    fn listen_to(&mut self, hero: Entity) {
        self.insert_resource(GeometrySettings::default()).init_resource::<Heard>();
        self.entity(hero)
            .observe(|it: On<IntersectionStarted>, mut heard: ResMut<Heard>| {
                heard.0.push((it.other, true))
            })
            .observe(|it: On<IntersectionEnded>, mut heard: ResMut<Heard>| {
                heard.0.push((it.other, false))
            });
    }

    fn coin(&mut self, x: f32, y: f32) -> Entity {
        self.spawn((Zone, Segment::ball(0.05), Transform::from_xyz(x, y, 0.0)))
    }

    /// Each of `zones` has given one start and then one end, and no other zone has given anything.
    #[track_caller]
    fn assert_passed_only(&self, zones: &[Entity]) {
        let (heard, case) = (&self.world().resource::<Heard>().0, (self.kind, self.frame));
        for &(other, _) in heard.iter().filter(|it| self.world().get::<Zone>(it.0).is_some()) {
            assert!(zones.contains(&other), "{case:?}");
        }
        for zone in zones {
            let own = heard.iter().filter(|it| it.0 == *zone).map(|&(_, is_start)| is_start);
            assert_eq!(Vec::from_iter(own), [true, false], "{case:?}");
        }
    }
}

fn cases() -> impl Iterator<Item = Play> {
    kinds().flat_map(|kind| [4.0, 11.0, 30.0, 240.0].map(|rate| Play::new(kind, rate)))
}

#[test]
fn a_fast_character_starts_and_ends_once_with_each_zone_on_its_way() {
    for mut play in cases() {
        let hero = play.walker(Vec2::ZERO);
        play.listen_to(hero);
        let mut on_the_way = Vec::from_iter((1..=10).map(|i| play.coin(0.2, -7.0 * i as f32)));
        let (_beside, refusing) = (play.coin(0.4, -30.0), play.coin(0.0, -40.0));
        play.entity(refusing).insert(Meets(GHOSTS));
        on_the_way.push(play.spawn((
            Zone,
            Plane::new(Dir3::Y),
            Transform::from_xyz(0.0, -75.0, 0.0),
        )));
        let room = play.spawn_tile(4.0, Transform::from_xyz(0.0, -85.0, 0.0));
        on_the_way.push(play.entity(room).insert(Zone).id());
        play.wait(5.0);
        let heard = &play.world().resource::<Heard>().0;
        assert_eq!(heard.len(), 2 * on_the_way.len(), "{:?} at {}", play.kind, play.frame);
        play.assert_passed_only(&on_the_way);
    }
}

#[test]
fn a_rider_passes_the_zones_beside_the_track_but_not_those_that_ride_along() {
    for walking_speed in [0.0, 3.0] {
        for mut play in cases() {
            let deck = play.block(vec2(40.0, 0.2), vec2(0.0, -0.1));
            let (hero, behind) = (play.walker(Vec2::ZERO), play.coin(-1.0, 1.0));
            play.entity(behind).insert(ChildOf(deck));
            let on_the_way = Vec::from_iter((1..=40).map(|i| play.coin(1.3 * i as f32, 1.0)));
            play.listen_to(hero);
            play.wait(0.25);
            for _ in 0..play.frames_in(2.0) {
                play.steer(hero, Vec3::X * walking_speed);
                play.drive(deck, Vec3::X * 30.0);
            }
            play.assert_passed_only(&on_the_way);
        }
    }
}

#[test]
fn a_character_that_is_pushed_or_thrown_passes_the_zones_on_its_way() {
    for is_thrown in [false, true] {
        for mut play in cases() {
            let mover = match is_thrown {
                true => play.block(vec2(6.0, 0.2), vec2(0.0, -0.1)),
                false => (play.floor(), play.block(vec2(1.0, 4.0), vec2(-1.0, 2.1))).1,
            };
            let hero = play.walker(Vec2::ZERO);
            let on_the_way = Vec::from_iter((1..=20).map(|i| play.coin(1.3 * i as f32, 1.6)));
            play.wait(0.25);
            play.listen_to(hero);
            for frame in 0..play.frames_in(1.0) {
                if is_thrown && frame == 1 {
                    play.jump(hero);
                }
                play.drive(mover, Vec3::X * 30.0);
            }
            play.assert_passed_only(&on_the_way);
        }
    }
}

#[test]
fn neither_a_treadmill_nor_a_parent_that_jumps_takes_it_through_a_zone() {
    for mut play in cases() {
        let (belt, hero) = (play.block(vec2(80.0, 0.2), vec2(0.0, -0.1)), play.walker(Vec2::ZERO));
        let _ahead = play.coin(0.8, 1.0);
        play.wait(0.25);
        play.listen_to(hero);
        for _ in 0..play.frames_in(1.0) {
            play.steer(hero, Vec3::NEG_X * 20.0);
            play.drive(belt, Vec3::X * 20.0);
        }
        play.steer(hero, Vec3::ZERO);
        let parent = play.spawn(Transform::IDENTITY);
        play.entity(hero).insert(ChildOf(parent));
        play.wait(0.25);
        play.edit::<Transform>(parent).translation.x = 10.0;
        play.wait(0.25);
        assert_near(play.state(hero).ground.unwrap().point.x, 10.0, 0.4);
        play.assert_passed_only(&[]);
    }
}

#[derive(Component)]
struct Lift;

/// Up for half a second and then down, at 3 m/s.
fn lift_height(seconds: f32) -> f32 {
    1.5 - 3.0 * (seconds % 1.0 - 0.5).abs()
}

fn drive_lift(mut lift: Single<&mut Transform, With<Lift>>, time: Res<Time>) {
    lift.translation.y = lift_height(time.elapsed_secs());
}

fn ease_lift(mut lift: Single<&mut Transform, With<Lift>>, time: Res<Time<Fixed>>) {
    let seconds = time.elapsed() + time.overstep();
    lift.translation.y = lift_height(seconds.saturating_sub(time.timestep()).as_secs_f32());
}

/// A hero on a lift that moves in fixed ticks.
fn on_a_lift(mut play: Play, is_eased: bool) -> (Play, Entity, Entity) {
    let (lift, hero) = (play.spawn((Lift, Transform::IDENTITY)), play.walker(Vec2::Y * 2.0));
    let deck = play.block(vec2(20.0, 0.2), vec2(0.0, -0.1));
    play.entity(deck).insert((ChildOf(lift), Meets(Layers::NONE)));
    play.add_systems(FixedUpdate, drive_lift);
    if is_eased {
        play.add_systems(Update, ease_lift);
    }
    play.wait(2.0);
    assert_eq!(play.ground(hero), Some(deck));
    play.listen_to(hero);
    (play, lift, hero)
}

fn lift_cases() -> impl Iterator<Item = (Play, Entity, Entity)> {
    [false, true].into_iter().flat_map(|is_eased| cases().map(move |it| on_a_lift(it, is_eased)))
}

#[test]
fn a_rider_does_not_lag_behind_the_zones_of_a_lift_that_moves_in_ticks() {
    for (mut play, lift, hero) in lift_cases() {
        let mut plate = |x, y| {
            let shape = (Zone, Convex::cuboid(1.0, 0.02, 2.0));
            play.spawn((shape, Transform::from_xyz(x, y, 0.0), ChildOf(lift)))
        };
        let (underfoot, _overhead) = (plate(0.0, 0.01), plate(0.0, 2.0 * STANDING + 0.03));
        let further_on = plate(3.0, 0.01);
        play.wait(2.0);
        assert_eq!(play.world().resource::<Heard>().0, [(underfoot, true)], "{:?}", play.kind);
        play.run(hero, 3.0, 2.0);
        play.assert_passed_only(&[underfoot, further_on]);
    }
}

#[test]
fn a_hitbox_of_one_tick_on_a_lift_hits_its_rider() {
    for (mut play, lift, _) in lift_cases() {
        let strike = move |mut commands: Commands, mut ticks: Local<u32>, mut blade: Local<_>| {
            *ticks += 1;
            let shape = (Zone, Segment::ball(0.2), Transform::from_xyz(0.0, 1.0, 0.0));
            match (*ticks, *blade) {
                (20, _) => *blade = Some(commands.spawn((shape, ChildOf(lift))).id()),
                (21, Some(blade)) => commands.entity(blade).despawn(),
                _ => {}
            }
        };
        play.add_systems(FixedUpdate, strike);
        play.wait(1.0);
        let heard = play.world().resource::<Heard>().0.iter().map(|&(_, is_start)| is_start);
        assert_eq!(Vec::from_iter(heard), [true, false], "{:?} at {}", play.kind, play.frame);
    }
}
