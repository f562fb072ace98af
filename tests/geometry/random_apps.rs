//! Apps of random writers, readers and observers, against a plain model of their scene.

use crate::{events::EventLog, game::*};
use bevy::{
    ecs::{
        schedule::{InternedScheduleLabel, ScheduleConfigs, ScheduleLabel, SingleThreadedExecutor},
        system::ScheduleSystem,
    },
    prelude::*,
    time::TimeUpdateStrategy,
};
use bevy_geometry_probe::prelude::*;
use core::time::Duration;
use std::collections::{BTreeMap, HashSet};

const BALL_RADIUS: f32 = 0.9;
const ZONE_HALF_SIZE: f32 = 1.3;
const PROBE_RANGE: f32 = 3.1;

/// All is at whole coordinates, where nothing comes within rounding of touching.
#[derive(Clone, Default, Debug)]
struct Model {
    balls: BTreeMap<Entity, Vec3>,
    probes: Vec<(Entity, Vec3)>,
    /// A cube's entity, its owner, its asset's number and its place.
    zones: Vec<(Entity, Entity, usize, Vec3)>,
    is_loaded: [bool; 2],
}

#[derive(Debug, PartialEq)]
struct Measured {
    events: HashSet<[Entity; 2]>,
    pairs: HashSet<[Entity; 2]>,
    feet: Vec<Vec<(Entity, Vec3)>>,
}

impl Model {
    fn measure(&self) -> Measured {
        let (mut pairs, mut at_owners) = (HashSet::new(), HashSet::new());
        for (&ball, &at) in &self.balls {
            let near = self
                .balls
                .iter()
                .filter(|&(&other, place)| other != ball && place.distance(at) < 2.0 * BALL_RADIUS);
            pairs.extend(near.map(|(&other, _)| [ball, other]));
            for &(zone, owner, asset, centre) in &self.zones {
                let gap = ((at - centre).abs() - ZONE_HALF_SIZE).max(Vec3::ZERO).length();
                if self.is_loaded[asset] && gap < BALL_RADIUS {
                    pairs.extend([[ball, zone], [zone, ball]]);
                    at_owners.insert([owner, ball]);
                }
            }
        }
        let feet = self.probes.iter().map(|&(_, at)| {
            let mut feet = Vec::from_iter(self.balls.iter().map(|(&ball, &place)| (ball, place)));
            feet.retain(|foot| foot.1.distance(at) < PROBE_RANGE);
            feet.sort_by_key(|foot| (foot.1.distance_squared(at) as u32, foot.0.index_u32()));
            feet.truncate(3);
            feet
        });
        Measured { events: &pairs | &at_owners, pairs, feet: feet.collect() }
    }
}

#[derive(Resource)]
struct Script {
    dice: Dice,
    now: Model,
    /// What the scene has been since the plugin's steps of this frame could begin.
    candidates: Vec<Model>,
    is_measuring: bool,
    meshes: [Handle<Mesh>; 2],
    is_in_tick: bool,
    written_by_tick: HashSet<Entity>,
    /// One of those has been written again since, so its pairs wait for the next tick.
    has_eased: bool,
}

impl Script {
    fn place(&mut self) -> Vec3 {
        self.dice.vec3(3.0).round()
    }

    fn any_ball(&mut self) -> Option<Entity> {
        self.dice.choice(self.now.balls.keys().copied())
    }

    fn note_write(&mut self, entity: Entity) {
        self.written_by_tick.extend(self.is_in_tick.then_some(entity));
        self.has_eased |= !self.is_in_tick && self.written_by_tick.contains(&entity);
    }

    fn edit(&mut self, change: impl FnOnce(&mut Model)) {
        change(&mut self.now);
        self.candidates.extend(self.is_measuring.then(|| self.now.clone()));
    }
}

fn move_ball(mut script: ResMut<Script>, mut poses: Query<&mut Transform>) {
    if let Some(ball) = script.any_ball().filter(|_| script.dice.chance(0.3)) {
        let place = script.place();
        poses.get_mut(ball).unwrap().translation = place;
        script.note_write(ball);
        script.edit(|model| _ = model.balls.insert(ball, place));
    }
}

/// Makes a sync read a mesh for one entity, before Bevy has announced it.
fn touch_zone(mut script: ResMut<Script>, mut poses: Query<&mut Transform>) {
    let zone = script.now.zones[0].0;
    poses.get_mut(zone).unwrap().set_changed();
    script.note_write(zone);
}

fn load_mesh(mut script: ResMut<Script>, mut assets: ResMut<Assets<Mesh>>) {
    let asset = script.dice.usize(..2);
    if !script.now.is_loaded[asset] && script.dice.chance(0.1) {
        assets
            .insert(&script.meshes[asset], Cuboid::from_length(2.0 * ZONE_HALF_SIZE).into())
            .unwrap();
        script.edit(|model| model.is_loaded[asset] = true);
    }
}

fn spawn_or_despawn(world: &mut World) {
    world.resource_scope(|world, mut script: Mut<Script>| match script.dice.usize(..40) {
        roll if roll < 4 => {
            let place = script.place();
            let ball =
                world.spawn((Segment::ball(BALL_RADIUS), Transform::from_translation(place))).id();
            script.note_write(ball);
            script.edit(|model| _ = model.balls.insert(ball, place));
        }
        roll if roll < 4 + script.now.balls.len() / 3 => {
            let ball = script.any_ball().unwrap();
            world.despawn(ball);
            script.edit(|model| _ = model.balls.remove(&ball));
        }
        _ => {}
    });
}

fn random_system(dice: &mut Dice) -> ScheduleConfigs<ScheduleSystem> {
    match dice.u8(..10) {
        0 | 1 => move_ball.into_configs(),
        2 => touch_zone.into_configs(),
        3 => load_mesh.into_configs(),
        4 => spawn_or_despawn.into_configs(),
        5 => (|mut commands: Commands| commands.queue(spawn_or_despawn)).into_configs(),
        6 | 7 => (|geometry: GeometryQuery| geometry.validate().unwrap()).into_configs(),
        8 => sync_geometry.into_configs(),
        _ => (|| {}).into_configs(),
    }
}

fn random_app(seed: u64) -> Game {
    let (mut game, mut dice) = (Game::spatial(), Dice::new(seed));
    game.add_plugins(TransformPlugin);
    EventLog::keep(&mut game);
    let meshes = [(); 2].map(|()| game.world().resource::<Assets<Mesh>>().reserve_handle());
    let mut now = Model::default();
    for _ in 0..3 {
        let (owner, at) = (game.spawn((MeshShape, Zone)), dice.vec3(3.0).round());
        now.probes.push((
            game.spawn((
                Probe { range: PROBE_RANGE, limit: 3, ..default() },
                Transform::from_translation(at),
            )),
            at,
        ));
        for (asset, mesh) in meshes.iter().enumerate() {
            let at = dice.vec3(3.0).round();
            let zone =
                game.spawn((Mesh3d(mesh.clone()), Transform::from_translation(at), ChildOf(owner)));
            now.zones.push((zone, owner, asset, at));
        }
    }

    let schedules: [InternedScheduleLabel; 5] = [
        PreUpdate.intern(),
        FixedUpdate.intern(),
        Update.intern(),
        PostUpdate.intern(),
        Last.intern(),
    ];
    game.add_systems(dice.pick(&schedules), (spawn_or_despawn, load_mesh));
    for _ in 0..dice.usize(3..10) {
        let chain = (0..dice.usize(..5))
            .fold(random_system(&mut dice), |chain, _| (chain, random_system(&mut dice)).chain());
        match dice.u8(..5) {
            0 | 1 => game.add_systems(PostUpdate, chain.after(TransformSystems::Propagate)),
            2 => game.add_systems(PostUpdate, chain.after(GeometrySystems::Sync)),
            _ => game.add_systems(dice.pick(&schedules), chain),
        };
    }
    game.add_observer(
        |_: On<IntersectionStarted>, mut script: ResMut<Script>, mut commands: Commands| {
            if script.dice.chance(0.1) {
                commands.queue(spawn_or_despawn);
                commands.queue(sync_geometry);
            }
        },
    );
    let begin = |mut script: ResMut<Script>| {
        (script.candidates, script.is_measuring) = (vec![script.now.clone()], true);
    };
    let end = |mut script: ResMut<Script>| script.is_measuring = false;
    game.add_systems(
        PostUpdate,
        (begin.before(GeometrySystems::Sync), end.after_ignore_deferred(GeometrySystems::Measure)),
    );
    game.add_systems(FixedFirst, |mut script: ResMut<Script>| {
        (script.is_in_tick, script.written_by_tick, script.has_eased) = (true, default(), false);
    })
    .add_systems(FixedPostUpdate, |mut script: ResMut<Script>| script.is_in_tick = false);
    if dice.bool() {
        for label in schedules {
            game.edit_schedule(label, |it| _ = it.set_executor(SingleThreadedExecutor::new()));
        }
    }
    let frame = Duration::from_millis(dice.pick(&[4, 16, 50]));
    game.insert_resource(TimeUpdateStrategy::ManualDuration(frame));
    game.insert_resource(Script {
        dice,
        now,
        candidates: Vec::new(),
        is_measuring: false,
        meshes,
        is_in_tick: false,
        written_by_tick: default(),
        has_eased: false,
    });
    game
}

/// Systems that are not ordered against the measuring can fall on either side of it, so the results
/// must be those of one of the scenes that there were meanwhile.
#[test]
fn after_every_frame_all_measurements_are_those_of_brute_force() {
    let (mut starts, mut with_one_candidate) = (0, 0);
    for seed in rounds(100) {
        let mut game = random_app(seed);
        for frame in 0..60 {
            game.update();
            let script = game.world().resource::<Script>();
            let pairs = game.intersections().iter().map(|found| found.entities);
            let feet = script.now.probes.iter().map(|&(probe, _)| {
                let feet = game.world().get::<Feet>(probe).unwrap();
                Vec::from_iter(feet.iter().map(|foot| (foot.entity, foot.point)))
            });
            let measured = Measured {
                events: EventLog::of(&game).open.clone(),
                pairs: pairs.flat_map(|[a, b]| [[a, b], [b, a]]).collect(),
                feet: feet.collect(),
            };
            let agrees = |model: Measured| match script.has_eased {
                true => model.feet == measured.feet,
                false => model == measured,
            };
            assert!(
                script.candidates.iter().map(Model::measure).any(agrees),
                "seed {seed}, frame {frame}: {measured:?} is none of {:?}",
                script.candidates
            );
            with_one_candidate += usize::from(script.candidates.len() == 1 && !script.has_eased);
        }
        starts += EventLog::of(&game).starts;
    }
    assert!(starts > 3000 && with_one_candidate > 3000, "{starts} starts, {with_one_candidate}");
}
