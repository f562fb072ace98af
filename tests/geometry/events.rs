//! No change is lost on its way to the events, and a scene of meshes behaves as one thing.

use crate::game::*;
use bevy::{
    ecs::{
        schedule::{ScheduleConfigs, SingleThreadedExecutor},
        system::ScheduleSystem,
    },
    prelude::*,
};
use bevy_geometry_probe::prelude::*;
use std::collections::HashSet;

/// The events so far, as the entity and the other. Starts and ends must take turns.
#[derive(Resource, Default)]
pub struct EventLog {
    pub open: HashSet<[Entity; 2]>,
    pub starts: usize,
    pub ends: usize,
}

impl EventLog {
    pub fn keep(game: &mut Game) {
        game.init_resource::<Self>()
            .add_observer(|event: On<IntersectionStarted>, mut log: ResMut<Self>| {
                log.starts += 1;
                assert!(log.open.insert([event.entity, event.other]), "started twice");
            })
            .add_observer(|event: On<IntersectionEnded>, mut log: ResMut<Self>| {
                log.ends += 1;
                assert!(log.open.remove(&[event.entity, event.other]), "ended without a start");
            });
    }

    pub fn of(game: &Game) -> &Self {
        game.world().resource()
    }
}

/// Adds systems that are not ordered against the plugin's. Idle systems before them move them along.
fn add_beside_measuring(
    game: &mut Game,
    steps: ScheduleConfigs<ScheduleSystem>,
    idle_systems: usize,
    is_serial: bool,
) {
    let steps = (0..idle_systems).fold(steps, |steps, _| (|| {}, steps).chain());
    game.add_systems(PostUpdate, steps.after(TransformSystems::Propagate));
    if is_serial {
        game.edit_schedule(PostUpdate, |it| _ = it.set_executor(SingleThreadedExecutor::new()));
    }
}

#[test]
fn a_sync_during_the_measuring_loses_no_change() {
    for (idle_systems, is_serial) in [(0, true), (1, true), (2, true), (1, false)] {
        let mut game = Game::planar();
        EventLog::keep(&mut game);
        game.spawn((Polyline::from(Rectangle::new(10.0, 10.0)), Zone));
        let ball = game.spawn((Segment::ball(1.0), Transform::from_xyz(30.0, 0.0, 0.0)));
        let probe = game.spawn(Probe { range: 2.0, ..default() });
        let move_ball = move |mut poses: Query<&mut Transform>| {
            let mut pose = poses.get_mut(ball).unwrap();
            if pose.translation.x > 0.0 {
                pose.translation.x -= 10.0;
            }
        };
        let steps = (move_ball, |_: GeometryQuery| {}).chain();
        add_beside_measuring(&mut game, steps, idle_systems, is_serial);
        (0..6).for_each(|_| game.update());
        let feet = game.world().get::<Feet>(probe).unwrap().len();
        assert_eq!((EventLog::of(&game).starts, game.intersections().len(), feet), (2, 1, 1));
    }
}

#[test]
fn an_observer_that_despawns_and_syncs_loses_no_end() {
    for (idle_systems, is_serial) in (0..5).flat_map(|idle| [(idle, true), (idle, false)]) {
        let mut game = Game::planar();
        EventLog::keep(&mut game);
        // Bevy applies the observer's commands wherever it applies these systems'.
        add_beside_measuring(&mut game, (|_: Commands| {}, || {}).chain(), idle_systems, is_serial);
        game.spawn(Segment::ball(1.0));
        for _ in 0..100 {
            let coin = game.spawn((Segment::ball(1.0), Zone));
            game.entity(coin).observe(|event: On<IntersectionStarted>, mut commands: Commands| {
                commands.entity(event.entity).despawn();
                commands.queue(sync_geometry);
            });
            (0..2).for_each(|_| game.update());
        }
        assert_eq!((EventLog::of(&game).ends, game.intersections().len()), (200, 0));
    }
}

#[test]
fn the_guides_trail_follows_a_turned_and_scaled_bullet() {
    #[derive(Component)]
    struct Bullet(Vec3);
    fn fly(mut bullets: Query<(&Bullet, &mut Transform, &mut Segment)>) {
        for (bullet, mut pose, mut trail) in &mut bullets {
            pose.translation += bullet.0;
            trail.start = pose.rotation.inverse() * -bullet.0 / pose.scale;
        }
    }
    let line = "trail.start = pose.rotation.inverse() * -bullet.0 / pose.scale;";
    assert!(include_str!("../../docs/guide.md").contains(line));

    let mut game = Game::planar();
    EventLog::keep(&mut game);
    game.spawn((Segment::new(vec2(1100.0, -9.0), vec2(1100.0, 9.0)), Zone));
    let pose = Transform::from_rotation(Quat::from_rotation_z(1.57)).with_scale(Vec3::splat(0.5));
    game.spawn((Bullet(Vec3::X * 1000.0), Segment::ball(1.0), pose));
    game.add_systems(Update, fly);
    (0..3).for_each(|_| game.update());
    assert_eq!((EventLog::of(&game).starts, EventLog::of(&game).ends), (2, 2));
}

#[cfg(feature = "mesh")]
#[test]
fn an_owner_gets_one_start_and_one_end_for_all_its_shapes() {
    #[derive(Resource, Default)]
    struct AtRoot(Vec<(bool, Entity)>);
    for own_shape in 0..3 {
        let mut game = Game::spatial();
        EventLog::keep(&mut game);
        let (cube, root) = (game.add_mesh(Cuboid::from_length(4.0)), game.spawn((MeshShape, Zone)));
        game.entity(root)
            .insert_if(cube.clone(), own_shape == 1)
            .insert_if(Segment::ball(2.0), own_shape == 2);
        for x in [3.0, 6.0, 10.5] {
            game.spawn((cube.clone(), Transform::from_xyz(x, 0.0, 0.0), ChildOf(root)));
        }
        game.init_resource::<AtRoot>();
        game.entity(root)
            .observe(|it: On<IntersectionStarted>, mut log: ResMut<AtRoot>| {
                log.0.push((true, it.other))
            })
            .observe(|it: On<IntersectionEnded>, mut log: ResMut<AtRoot>| {
                log.0.push((false, it.other))
            });
        let ball = game.spawn(Segment::ball(0.1));
        // In and out of the root's own shape, and from one mesh to the next in a single frame.
        for x in [-9.0, 0.0, 1.5, 4.5, 0.0, 1.5, 7.0, 11.0, 20.0] {
            let x = if own_shape == 0 && x == 0.0 { 3.0 } else { x };
            game.edit::<Transform>(ball).translation.x = x;
            game.update();
        }
        let events = &game.world().resource::<AtRoot>().0;
        let with_ball = events.iter().filter(|event| event.1 == ball).map(|event| event.0);
        assert_eq!(Vec::from_iter(with_ball), [true, false], "own shape {own_shape}");
        assert!(events.iter().all(|event| event.1 != root));
    }
}
