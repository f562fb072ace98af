//! A query sees what the systems before it did, with nothing annotated.

use crate::{bad_input::logged, game::*};
use bevy::{
    ecs::{
        entity_disabling::Disabled,
        schedule::{LogLevel, ScheduleBuildSettings, ScheduleLabel},
        world::EntityMutExcept,
    },
    prelude::*,
    time::TimeUpdateStrategy,
};
use bevy_geometry_probe::prelude::*;
use core::time::Duration;

/// The distance to the ball's surface at each look, or -1.
#[derive(Resource, Default, Deref, DerefMut)]
struct Seen(Vec<f32>);

type Ball<'w, 's> = Single<'w, 's, Entity, (With<Segment>, Allow<Disabled>)>;

fn distance(geometry: &GeometryQuery) -> f32 {
    geometry
        .cast_ray(Ray3d::new(Vec3::ZERO, Dir3::X), FAR, Layers(1))
        .map_or(-1.0, |hit| hit.distance.round())
}

fn look(geometry: GeometryQuery, mut seen: ResMut<Seen>) {
    seen.push(distance(&geometry));
}

fn spawn(mut commands: Commands) {
    commands.spawn((Segment::ball(1.0), Transform::from_xyz(10.0, 0.0, 0.0)));
}

fn shove(mut pose: Single<&mut Transform, With<Segment>>) {
    pose.translation.x += 100.0;
}

pub fn check_in(schedule: impl ScheduleLabel, mut game: Game) {
    let steps = (
        (spawn, look).chain(),
        (shove, || {}, look).chain(),
        (|mut ball: Single<&mut Segment>| ball.radius = 5.0, look).chain(),
        (
            |ball: Ball, mut commands: Commands| {
                _ = commands.spawn(Transform::from_xyz(7.0, 0.0, 0.0)).add_child(*ball)
            },
            look,
        )
            .chain(),
        (|mut parent: Single<&mut Transform, With<Children>>| parent.translation.x = 20.0, look)
            .chain(),
        (|ball: Ball, mut commands: Commands| _ = commands.entity(*ball).insert(Disabled), look)
            .chain(),
        (
            |ball: Ball, mut commands: Commands| {
                _ = commands.entity(*ball).remove::<Disabled>().insert(Layers(1))
            },
            look,
        )
            .chain(),
        (|mut layers: Single<&mut Layers>| layers.0 = 2, look).chain(),
        (|world: &mut World| world.query::<&mut Layers>().single_mut(world).unwrap().0 = 1, look)
            .chain(),
        (
            |parent: Single<Entity, With<Children>>, mut commands: Commands| {
                commands.entity(*parent).despawn()
            },
            look,
        )
            .chain(),
    );
    game.init_resource::<Seen>().add_systems(schedule, steps.chain());
    game.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(20)));
    (0..3).for_each(|_| game.update());
    let seen = game.world().resource::<Seen>();
    assert!(!seen.is_empty());
    seen.chunks(10).for_each(|run| {
        assert_eq!(run, [9.0, 109.0, 105.0, 112.0, 125.0, -1.0, 125.0, -1.0, 125.0, -1.0])
    });
}

#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
struct Own;

#[test]
fn in_bevys_schedules() {
    check_in(Startup, Game::spatial());
    check_in(FixedUpdate, Game::spatial());
    check_in(Update, Game::planar());
    check_in(PostUpdate, Game::spatial());
}

#[test]
fn while_paused() {
    let mut game = Game::spatial();
    game.world_mut().resource_mut::<Time<Virtual>>().pause();
    check_in(Update, game);
}

#[test]
fn in_a_games_own_schedule() {
    let mut game = Game::spatial();
    game.add_systems(Update, |world: &mut World| (0..2).for_each(|_| world.run_schedule(Own)));
    check_in(Own, game);
}

#[test]
fn in_a_schedule_added_later_and_then_rebuilt() {
    let mut game = Game::spatial();
    game.init_resource::<Seen>().add_systems(Startup, spawn).update();
    game.add_systems(Own, (shove, look).chain())
        .add_systems(Update, |world: &mut World| world.run_schedule(Own))
        .update();
    game.add_systems(Own, (|| {}, || {}).chain()).update();
    assert_eq!(**game.world().resource::<Seen>(), [109.0, 209.0]);
}

#[test]
fn a_schedule_that_is_run_as_it_is_added_sees_what_came_before_and_warns_of_the_rest() {
    for writes_too in [false, true] {
        let mut game = Game::spatial();
        game.init_resource::<Seen>().add_systems(Startup, spawn).update();
        game.world_mut().run_system_cached(shove).unwrap();
        let steps = if writes_too { (look, shove, look).chain() } else { look.into_configs() };
        game.add_systems(Own, steps).world_mut().run_schedule(Own);
        assert_eq!(game.world().resource::<Seen>()[0], 109.0);

        game.update();
        let log = logged(|| game.world_mut().run_schedule(Own));
        assert_eq!(log.iter().filter(|line| line.contains("Own")).count(), usize::from(writes_too));
        assert_eq!(
            game.world().resource::<Seen>().last(),
            Some(&if writes_too { 309.0 } else { 109.0 })
        );
    }
}

#[test]
fn in_a_sub_apps_own_schedule() {
    for (is_named_first, is_finished) in [(true, false), (false, true), (false, false)] {
        let mut sub_app = SubApp::new();
        sub_app.update_schedule = is_named_first.then(|| Own.intern());
        sub_app.init_resource::<AppTypeRegistry>().init_resource::<Seen>();
        sub_app.add_plugins(GeometryProbePlugin::default()).add_systems(Own, (shove, look).chain());
        sub_app.update_schedule = Some(Own.intern());
        sub_app.world_mut().run_system_cached(spawn).unwrap();
        if is_finished {
            sub_app.finish();
        }
        let log = logged(|| (0..2).for_each(|_| sub_app.update()));
        if is_named_first || is_finished {
            assert_eq!(
                (&sub_app.world().resource::<Seen>()[..], log),
                (&[109.0, 209.0][..], vec![])
            );
        } else {
            assert!(log.len() == 1 && log[0].contains("Own"), "{log:?}");
        }
    }
}

#[test]
fn in_a_system_that_is_piped_into_an_exclusive_one() {
    let record =
        |In(distance): In<f32>, world: &mut World| world.resource_mut::<Seen>().push(distance);
    let measure = |geometry: GeometryQuery| distance(&geometry);
    let mut game = Game::spatial();
    game.init_resource::<Seen>().add_systems(Startup, spawn);
    game.add_systems(Update, (shove, measure.pipe(record)).chain());
    (0..2).for_each(|_| game.update());
    assert_eq!(**game.world().resource::<Seen>(), [109.0, 209.0]);
}

#[test]
fn beside_access_to_whole_entities() {
    let with_world = |geometry: GeometryQuery, _: &World, mut commands: Commands| {
        commands.insert_resource(Seen(vec![distance(&geometry)]))
    };
    let with_entities = |mut both: ParamSet<(Query<EntityMut>, GeometryQuery, ResMut<Seen>)>| {
        let distance = distance(&both.p1());
        both.p2().push(distance);
    };
    let shove_whole = |mut balls: Query<EntityMut, With<Segment>>| {
        balls.single_mut().unwrap().get_mut::<Transform>().unwrap().translation.x += 100.0
    };
    let mut game = Game::spatial();
    game.add_systems(Update, (spawn, shove, with_world, shove_whole, with_entities).chain());
    game.update();
    assert_eq!(**game.world().resource::<Seen>(), [109.0, 209.0]);
}

#[test]
fn access_to_whole_entities_alone_costs_no_sync() {
    let mut game = Game::spatial();
    let systems = (
        |_: Query<EntityMutExcept<Name>>| {},
        |_: Query<EntityMutExcept<Name>, Without<bevy::ecs::resource::IsResource>>| {},
        |_: Query<EntityRef>| {},
        |_: &mut World| {},
    );
    game.add_systems(Update, systems.chain()).update();
    assert_eq!(game.get_schedule(Update).unwrap().systems_len(), 4);
}

#[test]
fn other_systems_are_initialised_once() {
    struct Counter(f32);
    impl FromWorld for Counter {
        fn from_world(world: &mut World) -> Self {
            world.resource_mut::<Seen>().push(-1.0);
            Self(0.0)
        }
    }
    let count = |world: &mut World, mut counter: Local<Counter>| {
        counter.0 += 1.0;
        world.resource_mut::<Seen>().push(counter.0);
    };
    let mut game = Game::spatial();
    game.init_resource::<Seen>().add_systems(Own, count).update();
    for _ in 0..3 {
        game.world_mut().run_schedule(Own);
        game.add_systems(Own, || {});
    }
    assert_eq!(**game.world().resource::<Seen>(), [-1.0, 1.0, 2.0, 3.0]);
}

#[test]
fn in_run_conditions() {
    #[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
    struct Gated;
    let note = |value: f32| move |mut seen: ResMut<Seen>| seen.push(value);
    let is_at = |expected: f32| move |geometry: GeometryQuery| distance(&geometry) == expected;
    let mut game = Game::spatial();
    game.init_resource::<Seen>()
        .configure_sets(Update, Gated.run_if(is_at(109.0)))
        .add_systems(
            Update,
            (spawn, note(1.0).run_if(is_at(9.0)), shove, note(2.0).in_set(Gated)).chain(),
        )
        .update();
    assert_eq!(**game.world().resource::<Seen>(), [1.0, 2.0]);
}

#[test]
fn beside_mutable_transforms_and_in_parallel() {
    let mut game = Game::spatial();
    game.spawn(Plane::default());
    let movers: Vec<Entity> = (1..200)
        .map(|y| game.spawn((Transform::from_xyz(0.0, y as f32, 0.0), Name::default())))
        .collect();
    game.add_systems(
        Update,
        |mut poses: Query<&mut Transform, With<Name>>, geometry: GeometryQuery| {
            poses.par_iter_mut().for_each(|mut pose| {
                pose.translation = geometry.nearest(pose.translation, FAR, ALL).unwrap().point
            });
        },
    );
    game.edit_schedule(Update, |schedule| {
        _ = schedule.set_build_settings(ScheduleBuildSettings {
            ambiguity_detection: LogLevel::Error,
            ..default()
        })
    });
    game.update();
    assert!(
        movers
            .iter()
            .all(|&mover| game.world().get::<Transform>(mover).unwrap().translation == Vec3::ZERO)
    );
}

#[test]
fn after_removals_that_no_sync_saw() {
    let mut game = Game::spatial();
    let [gone, stays] = [1.0, 2.0].map(|radius| game.spawn(Segment::ball(radius)));
    game.update();
    game.entity(gone).despawn();
    (0..3).for_each(|_| game.world_mut().clear_trackers());
    game.update();
    assert_eq!(game.ask(|geometry| geometry.containing(Vec3::ZERO, ALL)), [stays]);
    assert!(game.intersections().is_empty());
}

#[test]
fn components_are_inert_without_the_plugin() {
    let mut app = App::new();
    let probe = app.add_plugins(MinimalPlugins).world_mut().spawn(Probe::default()).id();
    app.world_mut().spawn(Segment::ball(1.0));
    app.update();
    assert!(app.world().get::<Feet>(probe).unwrap().is_empty());
}
