//! What a game asks of a collision library, done with this crate, with avian, or not at all.

use crate::{apps, inputs::Scene};
use bevy::{ecs::system::ScheduleSystem, mesh::skinning::SkinnedMesh, prelude::*};
use bevy_geometry_probe::prelude::*;

const WALLS: u32 = 1;
const ACTORS: u32 = 2;
const SENSORS: u32 = 4;
const TARGETS: u32 = 8;

const SHOT_LENGTH: f32 = 100.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Engine {
    Ours,
    Avian,
    None,
}

pub enum Form<'a> {
    Ball(f32),
    /// An upright one's radius, and the length of its axis.
    Capsule(f32, f32),
    Box(Vec3),
    /// A map's size, and its full cells.
    Tiles(UVec2, Vec<UVec2>),
    Level(&'a Scene<3>),
}

#[derive(Clone, Copy)]
pub enum Role {
    Wall,
    Platform,
    /// It stops nothing, and has an event when a tracked actor touches it.
    Sensor,
    Actor {
        gravity: f32,
        is_tracked: bool,
    },
}

impl Role {
    /// Its layer, and those whose touches it hears of.
    fn layers(self) -> (u32, u32) {
        match self {
            Self::Wall | Self::Platform => (WALLS, 0),
            Self::Sensor => (SENSORS, ACTORS),
            Self::Actor { is_tracked, .. } => (ACTORS, if is_tracked { SENSORS } else { 0 }),
        }
    }
}

/// The game writes the velocity. The engine adds gravity, moves the actor and clips the velocity.
#[derive(Component)]
pub struct Actor {
    pub velocity: Vec3,
    pub is_grounded: bool,
    gravity: f32,
}

/// What the game casts in this frame.
#[derive(Resource, Default)]
pub struct Rays {
    /// At walls, each with its length.
    pub looks: Vec<(Ray3d, f32)>,
    /// At walls and targets, from an actor.
    pub shot: Option<(Entity, Ray3d)>,
}

/// What has happened in all frames.
#[derive(Resource, Clone, Copy, Debug, Default)]
pub struct Tally {
    pub grounded: usize,
    pub ray_hits: usize,
    pub touches: usize,
}

#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
struct Game;

/// avian's 2D and 3D crates have the same names for different types.
macro_rules! add_avian {
    ($avian:ident, $app:expr, $lower:expr, $lift:expr, $direction:ty, $upright:expr) => {{
        use $avian::prelude::*;
        // It finds the ground from the slide's hits. It has no steps, and rides nothing.
        let slide = |mut actors: Query<(Entity, &Collider, &mut Transform, &mut Actor)>,
                     slider: MoveAndSlide,
                     time: Res<Time>| {
            let config = MoveAndSlideConfig::default();
            for (entity, body, mut pose, mut actor) in &mut actors {
                let filter =
                    SpatialQueryFilter::from_mask(WALLS | ACTORS).with_excluded_entities([entity]);
                let velocity = actor.velocity - Vec3::Y * actor.gravity * time.delta_secs();
                let (at, velocity, mut is_grounded) =
                    ($lower(pose.translation), $lower(velocity), false);
                let on_hit = |hit: MoveAndSlideHitData| {
                    is_grounded |= hit.normal.y > 0.7;
                    MoveAndSlideHitResponse::Accept
                };
                let end = slider.move_and_slide(
                    body,
                    at,
                    $upright,
                    velocity,
                    time.delta(),
                    &config,
                    &filter,
                    on_hit,
                );
                (pose.translation, actor.velocity) =
                    ($lift(end.position), $lift(end.projected_velocity));
                actor.is_grounded = is_grounded && actor.gravity > 0.0;
            }
        };
        let cast = |spatial: SpatialQuery,
                    mut rays: ResMut<Rays>,
                    mut tally: ResMut<Tally>,
                    children: Query<&Children>| {
            let hits = |ray: Ray3d, length, filter: &SpatialQueryFilter| {
                let direction = <$direction>::new_unchecked($lower(*ray.direction));
                usize::from(
                    spatial.cast_ray($lower(ray.origin), direction, length, true, filter).is_some(),
                )
            };
            let walls = SpatialQueryFilter::from_mask(WALLS);
            tally.ray_hits +=
                rays.looks.drain(..).map(|(ray, length)| hits(ray, length, &walls)).sum::<usize>();
            if let Some((shooter, ray)) = rays.shot.take() {
                let filter = SpatialQueryFilter::from_mask(WALLS | TARGETS)
                    .with_excluded_entities(children.iter_descendants(shooter));
                tally.ray_hits += hits(ray, SHOT_LENGTH, &filter);
            }
        };
        $app.add_plugins(PhysicsPlugins::default())
            .add_systems(FixedUpdate, (cast, slide).chain().after(Game))
            .add_observer(|_: On<CollisionStart>, mut tally: ResMut<Tally>| tally.touches += 1);
    }};
}

macro_rules! insert_avian {
    ($avian:ident, $entity:expr, $collider:expr, $role:expr) => {{
        use $avian::prelude::*;
        let (own, others) = $role.layers();
        match $role {
            Role::Wall => $entity.insert(RigidBody::Static),
            Role::Platform | Role::Actor { .. } => $entity.insert(RigidBody::Kinematic),
            Role::Sensor => $entity.insert((Sensor, CollisionEventsEnabled)),
        };
        // It comes last, as avian reads the other components when it is added.
        $entity.insert(($collider, CollisionLayers::new(own, others)));
    }};
}

fn add_ours<const N: usize>(app: &mut App) {
    fn cast(geometry: GeometryQuery, mut rays: ResMut<Rays>, mut tally: ResMut<Tally>) {
        let hits = |(ray, length)| geometry.cast_ray(ray, length, Layers(WALLS));
        tally.ray_hits += rays.looks.drain(..).filter_map(hits).count();
        if let Some((shooter, ray)) = rays.shot.take() {
            let filter = Filter::ignoring(shooter).with_layers(Layers(WALLS | TARGETS));
            tally.ray_hits += usize::from(geometry.cast_ray(ray, SHOT_LENGTH, filter).is_some());
        }
    }
    fn read(mut actors: Query<(&mut Actor, &Character, &CharacterState)>) {
        for (mut actor, character, state) in &mut actors {
            (actor.velocity, actor.is_grounded) = (character.velocity, state.ground.is_some());
        }
    }
    fn write(mut actors: Query<(&Actor, &mut Character)>) {
        actors.iter_mut().for_each(|(actor, mut character)| character.velocity = actor.velocity);
    }
    let count = |started: On<IntersectionStarted>,
                 zones: Query<(), With<Zone>>,
                 mut tally: ResMut<Tally>| {
        tally.touches += usize::from(zones.contains(started.entity));
    };
    app.add_plugins(if N == 2 { GeometryProbePlugin::planar() } else { default() })
        .add_systems(FixedUpdate, (read.before(Game), (cast, write).after(Game)))
        .add_observer(count);
}

/// Actors pass through everything, and do not fall.
fn drift(mut actors: Query<(&Actor, &mut Transform)>, mut rays: ResMut<Rays>, time: Res<Time>) {
    rays.looks.clear();
    for (actor, mut pose) in &mut actors {
        pose.translation += actor.velocity * time.delta_secs();
    }
}

fn count_grounded(actors: Query<&Actor>, mut tally: ResMut<Tally>) {
    tally.grounded += actors.iter().filter(|actor| actor.is_grounded).count();
}

impl Engine {
    /// An app in `N` axes that runs the game's `systems` once a frame, in a fixed tick.
    pub fn app<const N: usize, M>(
        self,
        systems: impl IntoScheduleConfigs<ScheduleSystem, M>,
        setup: impl FnOnce(&mut App),
    ) -> App {
        let mut app = apps::with(|app| {
            app.init_resource::<Rays>()
                .init_resource::<Tally>()
                .add_systems(Update, count_grounded);
            setup(app);
            match self {
                Self::Ours => add_ours::<N>(app),
                Self::Avian if N == 2 => {
                    add_avian!(avian2d, app, Vec3::truncate, |it: Vec2| it.extend(0.0), Dir2, 0.0)
                }
                Self::Avian => {
                    add_avian!(avian3d, app, Vec3::from, Vec3::from, Dir3, Quat::IDENTITY)
                }
                Self::None => _ = app.add_systems(FixedUpdate, drift.after(Game)),
            }
        });
        app.add_systems(FixedUpdate, systems.in_set(Game));
        app
    }

    pub fn spawn<'w, const N: usize>(
        self,
        world: &'w mut World,
        form: &Form,
        role: Role,
        pose: Transform,
    ) -> EntityWorldMut<'w> {
        let mut entity = world.spawn(pose);
        if let Role::Actor { gravity, .. } = role {
            entity.insert(Actor { velocity: Vec3::ZERO, is_grounded: false, gravity });
        }
        match self {
            Self::Ours => insert_ours(&mut entity, form, role),
            Self::Avian if N == 2 => insert_avian!(avian2d, entity, flat_collider(form), role),
            Self::Avian => insert_avian!(avian3d, entity, collider(form), role),
            Self::None => {}
        }
        entity
    }

    /// Lets shots hit an animated model. avian has no skinned shapes, so it gets a capsule on every
    /// fourth joint.
    pub fn make_target(self, world: &mut World, root: Entity) {
        use avian3d::prelude::{Collider, CollisionLayers, Sensor};
        if self == Self::Ours {
            world.entity_mut(root).insert((MeshShape, Layers(TARGETS)));
        } else if self == Self::Avian {
            let mut below = vec![root];
            let joints = loop {
                let entity = below.pop().expect("it is skinned");
                below.extend(world.get::<Children>(entity).into_iter().flatten());
                if let Some(skin) = world.get::<SkinnedMesh>(entity) {
                    break skin.joints.clone();
                }
            };
            for joint in joints.into_iter().step_by(4) {
                let hitbox =
                    (Collider::capsule(0.1, 0.2), Sensor, CollisionLayers::new(TARGETS, 0));
                world.entity_mut(joint).insert(hitbox);
            }
        }
    }
}

fn insert_ours(entity: &mut EntityWorldMut, form: &Form, role: Role) {
    match *form {
        Form::Ball(radius) => entity.insert(Segment::ball(radius)),
        Form::Capsule(radius, length) => entity.insert(Segment::capsule(radius, length)),
        Form::Box(size) => entity.insert(Convex::cuboid(size.x, size.y, size.z)),
        Form::Tiles(size, ref cells) => {
            let mut grid = TileGrid::new(size, Vec2::ONE);
            cells.iter().for_each(|&cell| grid.set(cell, Tile::FULL));
            entity.insert(grid)
        }
        Form::Level(scene) => {
            let mesh = entity.resource_mut::<Assets<Mesh>>().add(apps::mesh_asset(scene));
            entity.insert((MeshShape, Mesh3d(mesh)))
        }
    };
    let (own, others) = role.layers();
    entity.insert((Layers(own), Meets(Layers(others))));
    match role {
        Role::Wall | Role::Platform => {}
        Role::Sensor => _ = entity.insert(Zone),
        Role::Actor { gravity, .. } => {
            let mut character = if gravity > 0.0 {
                Character::walking(gravity, 0.35)
            } else {
                Character::floating()
            };
            character.layers = Layers(WALLS | ACTORS);
            entity.insert(character);
        }
    }
}

fn flat_collider(form: &Form) -> avian2d::prelude::Collider {
    use avian2d::prelude::Collider;
    match *form {
        Form::Ball(radius) => Collider::circle(radius),
        Form::Capsule(radius, length) => Collider::capsule(radius, length),
        Form::Box(size) => Collider::rectangle(size.x, size.y),
        Form::Tiles(_, ref cells) => {
            Collider::voxels(Vec2::ONE, &Vec::from_iter(cells.iter().map(|cell| cell.as_ivec2())))
        }
        Form::Level(_) => unreachable!("meshes are for 3D"),
    }
}

fn collider(form: &Form) -> avian3d::prelude::Collider {
    use avian3d::prelude::Collider;
    match *form {
        Form::Capsule(radius, length) => Collider::capsule(radius, length),
        Form::Level(scene) => {
            let (corners, indices) = scene.indexed();
            Collider::trimesh(corners, indices)
        }
        Form::Ball(_) | Form::Box(_) | Form::Tiles(..) => unreachable!("no 3D game has one"),
    }
}
