//! Games that run on fixed ticks get the same events at any frame rate.

use crate::{events::EventLog, game::*};
use bevy::{prelude::*, time::TimeUpdateStrategy};
use bevy_geometry_probe::prelude::*;
use core::assert_matches;
use core::time::Duration;

/// With 64 ticks a second. At 64 frames a second, an eased body is a whole tick behind.
const RATES: [f64; 5] = [20.0, 60.0, 64.0, 144.0, 240.0];
const TICKS: u32 = 128;

#[derive(Resource, Default, Deref)]
struct Tick(u32);

/// The tick, whether it is a start, and the two entities.
#[derive(Resource, Default)]
struct Timeline(Vec<(u32, bool, [Entity; 2])>);

/// Where a body is after each tick.
#[derive(Component)]
struct Script(Box<dyn Fn(u32) -> Vec2 + Send + Sync>);

#[derive(Component)]
struct Eased;

fn scripted(path: impl Fn(u32) -> Vec2 + Send + Sync + 'static) -> impl Bundle {
    (Transform::from_translation(path(0).extend(0.0)), Script(Box::new(path)))
}

fn follow(tick: Res<Tick>, mut bodies: Query<(&Script, &mut Transform)>) {
    for (script, mut pose) in &mut bodies {
        pose.translation = script.0(**tick).extend(0.0);
    }
}

fn ease(
    tick: Res<Tick>,
    time: Res<Time<Fixed>>,
    mut bodies: Query<(&Script, &mut Transform), With<Eased>>,
) {
    for (script, mut pose) in &mut bodies {
        let [before, now] = [tick.saturating_sub(1), **tick].map(&script.0);
        pose.translation = before.lerp(now, time.overstep_fraction()).extend(0.0);
    }
}

fn game_at(rate: f64, plugin: GeometryProbePlugin) -> Game {
    let mut game = Game::with_plugin(App::new(), true, plugin);
    EventLog::keep(&mut game);
    game.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs_f64(1.0 / rate)))
        .init_resource::<Tick>()
        .init_resource::<Timeline>()
        .add_systems(FixedFirst, |mut tick: ResMut<Tick>| tick.0 += 1)
        .add_systems(FixedUpdate, follow)
        .add_systems(RunFixedMainLoop, ease.in_set(RunFixedMainLoopSystems::AfterFixedMainLoop))
        .add_observer(|it: On<IntersectionStarted>, tick: Res<Tick>, mut log: ResMut<Timeline>| {
            log.0.push((**tick, true, [it.entity, it.other]))
        })
        .add_observer(|it: On<IntersectionEnded>, tick: Res<Tick>, mut log: ResMut<Timeline>| {
            log.0.push((**tick, false, [it.entity, it.other]))
        });
    game
}

fn play_until(game: &mut Game, tick: u32) {
    while game.world().resource::<Tick>().0 < tick {
        game.update();
    }
}

/// The starts and ends at one entity, by tick.
fn events_at(game: &Game, entity: Entity) -> Vec<(u32, bool)> {
    let events = game.world().resource::<Timeline>().0.iter();
    events.filter(|it| it.2[0] == entity && it.0 <= TICKS).map(|it| (it.0, it.1)).collect()
}

fn both_plugins() -> [GeometryProbePlugin; 2] {
    let plugin = GeometryProbePlugin::planar();
    [plugin, plugin.in_schedule(FixedPostUpdate)]
}

#[test]
fn a_touch_of_one_tick_is_never_missed() {
    for (rate, plugin) in RATES.into_iter().flat_map(|rate| both_plugins().map(|it| (rate, it))) {
        for (period, is_eased) in [(7, false), (7, true), (2, false), (2, true)] {
            let mut game = game_at(rate, plugin);
            let enemy = game.spawn(Segment::ball(1.0));
            let swing = move |tick| Vec2::X * if tick % period == 1 { 0.0 } else { 9.0 };
            let sword = game.spawn((Convex::rectangle(1.0, 1.0), scripted(swing)));
            game.entity(sword).insert_if(Eased, is_eased);
            play_until(&mut game, TICKS);
            let hits = (1..TICKS).step_by(period as usize);
            let expected = Vec::from_iter(hits.flat_map(|tick| [(tick, true), (tick + 1, false)]));
            assert_eq!(events_at(&game, enemy), expected, "{rate} Hz, eased: {is_eased}");
        }
    }
}

#[test]
fn a_hitbox_that_lives_for_one_tick_hits() {
    #[derive(Component)]
    struct Hitbox;
    fn strike(tick: Res<Tick>, old: Query<Entity, With<Hitbox>>, mut commands: Commands) {
        old.iter().for_each(|hitbox| commands.entity(hitbox).despawn());
        if tick.is_multiple_of(5) {
            commands.spawn((Hitbox, Segment::ball(1.0), Zone));
        }
    }
    for (rate, plugin) in RATES.into_iter().flat_map(|rate| both_plugins().map(|it| (rate, it))) {
        let mut game = game_at(rate, plugin);
        let enemy =
            game.spawn((Segment::ball(1.0), scripted(|tick| Vec2::X * 0.01 * tick as f32), Eased));
        game.add_systems(FixedUpdate, strike);
        play_until(&mut game, TICKS);
        let expected = (5..TICKS).step_by(5).flat_map(|tick| [(tick, true), (tick + 1, false)]);
        assert_eq!(events_at(&game, enemy), Vec::from_iter(expected), "{rate} Hz");
    }
}

#[test]
fn an_eased_body_gives_one_start_and_one_end() {
    #[derive(Component)]
    struct Spinning;
    for (rate, is_child) in RATES.into_iter().flat_map(|rate| [(rate, false), (rate, true)]) {
        let mut game = game_at(rate, GeometryProbePlugin::planar());
        // A coin that moves in every frame must not be measured against the eased pose either.
        let coins = [false, true].map(|spins| {
            let coin = game.spawn((Segment::ball(1.0), Zone, Layers(2), Meets(Layers(1))));
            game.entity(coin).insert_if(Spinning, spins).id()
        });
        game.add_systems(Update, |mut coins: Query<&mut Transform, With<Spinning>>| {
            coins.iter_mut().for_each(|mut pose| pose.rotate_z(0.1))
        });
        let hero = game.spawn((scripted(|tick| Vec2::X * (0.3 * tick as f32 - 10.0)), Eased));
        let body = if is_child { game.spawn(ChildOf(hero)) } else { hero };
        game.entity(body).insert(Segment::ball(1.0));
        play_until(&mut game, TICKS);
        for coin in coins {
            // They touch from x = -2 to 2. The last tick within that is at 2.0 less rounding.
            let events = events_at(&game, coin);
            assert_matches!(events[..], [(27, true), (40 | 41, false)], "{rate} Hz");
        }
    }
}

#[test]
fn a_body_that_ticks_stop_writing_ends_up_measured_where_it_rests() {
    for rate in RATES {
        let mut game = game_at(rate, GeometryProbePlugin::planar());
        let coin = game.spawn(Segment::ball(1.0));
        let hero = game.spawn((Segment::ball(1.0), Transform::from_xyz(20.0, 0.0, 0.0)));
        // Tick 9 puts it on the coin. After that, only the easing writes its pose.
        let jump = move |tick: Res<Tick>, mut poses: Query<&mut Transform>| {
            if **tick == 9 {
                poses.get_mut(hero).unwrap().translation.x = 0.0;
            }
        };
        let ease =
            move |tick: Res<Tick>, time: Res<Time<Fixed>>, mut poses: Query<&mut Transform>| {
                let share = (**tick as f32 - 9.0 + time.overstep_fraction()).clamp(0.0, 1.0);
                poses.get_mut(hero).unwrap().translation.x = 20.0 * (1.0 - share);
            };
        game.add_systems(FixedUpdate, jump).add_systems(Update, ease);
        play_until(&mut game, 20);
        assert_eq!(events_at(&game, coin), [(9, true)], "{rate} Hz");
    }
}

#[test]
fn frames_still_decide_what_no_tick_can() {
    let mut game = game_at(1000.0, GeometryProbePlugin::planar());
    let drift = |tick| Vec2::X * 0.01 * tick as f32;
    let eased = game.spawn((Segment::ball(1.0), scripted(drift), Eased));
    let plain = game.spawn(scripted(move |tick| drift(tick) + Vec2::Y * 50.0));
    let sword = game.spawn((Segment::ball(1.0), ChildOf(plain)));
    game.spawn((Segment::ball(1.0), Transform::from_xyz(9.0, 50.0, 0.0)));
    play_until(&mut game, 3);
    let open_after = |game: &mut Game, change: &dyn Fn(&mut Game)| {
        change(game);
        game.update();
        assert_eq!(game.world().resource::<Tick>().0, 3);
        EventLog::of(game).open.len()
    };

    // A sword that frames swing, on a body that ticks move but nothing eases.
    assert_eq!(open_after(&mut game, &|game| game.edit::<Transform>(sword).translation.x = 9.0), 2);
    assert_eq!(open_after(&mut game, &|game| game.edit::<Transform>(sword).translation.x = 0.0), 0);
    // A blast that lasts one frame, on an eased body.
    let blast = game.spawn(Segment::ball(1.0));
    assert_eq!(open_after(&mut game, &|_| {}), 2);
    assert_eq!(open_after(&mut game, &|game| game.entity(blast).despawn()), 0);
    // An eased body that is dragged while the game is paused.
    game.spawn((Segment::ball(1.0), Transform::from_xyz(0.0, -20.0, 0.0)));
    game.world_mut().resource_mut::<Time<Virtual>>().pause();
    game.entity(eased).remove::<Eased>();
    assert_eq!(
        open_after(&mut game, &|game| game.edit::<Transform>(eased).translation.y = -20.0),
        2
    );
}

#[test]
fn a_crowd_gets_the_events_of_brute_force_tick_for_tick() {
    let (count, mut dice) = (60, Dice::new(0));
    let orbits = Vec::from_iter(
        (0..count).map(|_| (dice.vec2(12.0), dice.vec2(6.0), dice.between(-0.6, 0.6))),
    );
    let place = |(centre, arm, rate): (Vec2, Vec2, f32), tick: u32| {
        centre + Vec2::from_angle(rate * tick as f32).rotate(arm)
    };
    let touches = |a: usize, b: usize, tick| {
        tick > 0
            && place(orbits[a], tick).as_dvec2().distance(place(orbits[b], tick).as_dvec2()) <= 2.0
    };
    let mut expected = Vec::new();
    for (tick, is_start) in (1..=TICKS).flat_map(|tick| [(tick, false), (tick, true)]) {
        for (a, b) in (0..count).flat_map(|a| (a + 1..count).map(move |b| (a, b))) {
            if touches(a, b, tick) == is_start && touches(a, b, tick - 1) != is_start {
                expected.extend([(tick, is_start, [a, b]), (tick, is_start, [b, a])]);
            }
        }
    }
    assert!(expected.len() > 2000);

    for (rate, plugin) in RATES.into_iter().flat_map(|rate| both_plugins().map(|it| (rate, it))) {
        let mut game = game_at(rate, plugin);
        let bodies = Vec::from_iter(orbits.iter().enumerate().map(|(i, &orbit)| {
            // They are apart until the first tick.
            let path =
                move |tick| if tick == 0 { Vec2::X * 9.0 * i as f32 } else { place(orbit, tick) };
            let body = game.spawn((Segment::ball(1.0), scripted(path)));
            game.entity(body).insert_if(Eased, i % 3 != 0).id()
        }));
        play_until(&mut game, TICKS);
        let number = |entity| bodies.iter().position(|&body| body == entity).unwrap();
        let events = game.world().resource::<Timeline>().0.iter().filter(|it| it.0 <= TICKS);
        let events = Vec::from_iter(events.map(|it| (it.0, it.1, it.2.map(number))));
        assert!(events == expected, "{rate} Hz under {plugin:?}");
    }
}

#[test]
fn a_chosen_schedule_is_the_only_one_that_measures() {
    let mut game = game_at(1000.0, GeometryProbePlugin::planar().in_schedule(FixedPostUpdate));
    (0..2).for_each(|_| _ = game.spawn(Segment::ball(1.0)));
    let probe = game.spawn(Probe::default());
    let measured =
        |game: &Game| [game.intersections().len(), game.world().get::<Feet>(probe).unwrap().len()];
    (0..5).for_each(|_| game.update());
    assert_eq!(measured(&game), [0, 0]);
    play_until(&mut game, 1);
    assert_eq!(measured(&game), [1, 2]);

    let mut game = game_at(1000.0, GeometryProbePlugin::planar().in_schedule(PostUpdate));
    (0..2).for_each(|_| _ = game.spawn(Segment::ball(1.0)));
    game.update();
    assert_eq!(game.intersections().len(), 1);
}

#[test]
fn probes_see_what_ticks_have_moved() {
    let mut game = game_at(20.0, GeometryProbePlugin::planar());
    game.spawn((Segment::ball(1.0), scripted(|tick| Vec2::X * tick.min(5) as f32)));
    let probe = game.spawn(Probe::default());
    play_until(&mut game, 9);
    assert_eq!(game.world().get::<Feet>(probe).unwrap()[0].distance, 5.0);
}

#[test]
fn characters_and_their_events_are_the_same_tick_for_tick() {
    /// The guide's way to ease what the plugin moves.
    #[derive(Component)]
    struct Ticked([Vec3; 2]);
    #[derive(Resource, Default)]
    struct Positions(Vec<Vec3>);

    fn restore(mut bodies: Query<(&Ticked, &mut Transform)>) {
        bodies.iter_mut().for_each(|(ticked, mut pose)| pose.translation = ticked.0[1]);
    }
    fn steer(
        tick: Res<Tick>,
        mut characters: Query<(&mut Character, &CharacterState, &Transform)>,
    ) {
        for (mut character, state, pose) in &mut characters {
            character.velocity.x = -3.0 * pose.translation.x.signum();
            if state.ground.is_some() && tick.is_multiple_of(40) {
                character.velocity.y = 5.0;
            }
        }
    }
    fn record(mut bodies: Query<(&mut Ticked, &Transform)>, mut positions: ResMut<Positions>) {
        for (mut ticked, pose) in &mut bodies {
            ticked.0 = [ticked.0[1], pose.translation];
            positions.0.push(pose.translation);
        }
    }
    fn ease(mut bodies: Query<(&Ticked, &mut Transform)>, time: Res<Time<Fixed>>) {
        for (Ticked([before, now]), mut pose) in &mut bodies {
            pose.translation = before.lerp(*now, time.overstep_fraction());
        }
    }

    let play = |rate: f64, is_eased: bool| {
        let mut game = game_at(rate, GeometryProbePlugin::planar().in_schedule(FixedPostUpdate));
        game.init_resource::<Positions>()
            .add_systems(FixedUpdate, steer)
            .add_systems(FixedLast, record);
        if is_eased {
            game.add_systems(FixedFirst, restore).add_systems(Update, ease);
        }
        game.spawn(Plane::new(Dir2::Y));
        // A lift that also swings sideways, and a pusher.
        let lift = |tick| vec2(-4.0, 1.2) + Vec2::from_angle(tick as f32 / 20.0);
        let pusher = |tick| vec2(12.0 - 0.08 * tick as f32, 1.0);
        let platforms = [
            game.spawn((Convex::rectangle(4.0, 0.2), scripted(lift))),
            game.spawn((Convex::rectangle(1.0, 2.0), scripted(pusher))),
        ];
        for platform in platforms {
            game.entity(platform).insert_if(Eased, is_eased);
        }
        for x in -6..=6 {
            let at = vec3(x as f32 * 1.3, 3.5, 0.0);
            let body = (Segment::capsule(0.3, 1.2), Transform::from_translation(at));
            game.spawn((Character::walking(9.8, 0.35), body, Ticked([at; 2])));
            game.spawn((Segment::ball(0.2), Zone, Transform::from_xyz(x as f32, 1.5, 0.0)));
        }
        play_until(&mut game, 2 * TICKS);
        let positions = game.world().resource::<Positions>().0[..13 * 2 * TICKS as usize].to_vec();
        let events = game.world().resource::<Timeline>().0.iter().filter(|it| it.0 <= 2 * TICKS);
        // Entities are numbered from the first, as each system that is added can take an index.
        let number = |entity: Entity| entity.index_u32().wrapping_sub(platforms[0].index_u32());
        (positions, Vec::from_iter(events.map(|it| (it.0, it.1, it.2.map(number)))))
    };
    let (positions, events) = play(64.0, false);
    assert!(events.len() > 100 && positions[0].distance(positions[positions.len() - 13]) > 2.0);
    for (rate, is_eased) in RATES.into_iter().flat_map(|rate| [(rate, false), (rate, true)]) {
        let other = play(rate, is_eased);
        assert!(other.0 == positions, "positions at {rate} Hz, eased: {is_eased}");
        assert!(other.1 == events, "events at {rate} Hz, eased: {is_eased}");
    }
}
