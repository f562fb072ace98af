//! Three whole games with default settings, on this crate and on avian. A library's share of a frame
//! is what it adds to the same game with no collision at all.

mod engine;

use crate::{
    animation::{self, Model},
    apps,
    inputs::{self, Inputs, Scene},
    table::{Goal, race, row, seconds},
};
use bevy::{mesh::skinning::SkinnedMeshInverseBindposes, prelude::*};
use bevy_geometry_probe::prelude::*;
use engine::{Actor, Engine, Form, Rays, Role, Tally};
use fastrand::Rng;
use std::path::Path;

pub fn run(inputs: &Inputs) {
    if inputs.wants("platformer") {
        compare("platformer", 100, platformer);
    }
    if inputs.wants("horde") {
        compare("horde", 8, horde);
    }
    let level = inputs.meshes.iter().find(|scene| scene.name.contains("dungeon"));
    if let Some((level, folder)) = level.zip(inputs.folder.as_deref()) {
        compare("dungeon", 40, |engine| dungeon(engine, level, folder));
    }
}

fn compare(name: &str, frames: u32, game: impl Fn(Engine) -> App) {
    let mut apps = [Engine::Ours, Engine::Avian, Engine::None].map(game);
    let [mut ours, mut avian, mut bare] = apps.each_mut().map(|app| {
        (0..240).for_each(|_| app.update());
        move || seconds(|| (0..frames).for_each(|_| app.update())) / f64::from(frames)
    });
    let [ours, avian, bare] = race([&mut ours, &mut avian, &mut bare]);
    // The two move bodies differently, so their games drift apart. About as much must happen in each.
    let tallies = [0, 1].map(|side| *apps[side].world().resource::<Tally>());
    // A slow fall takes several frames to cross avian's skin, so it finds the ground in fewer of them.
    let [own, theirs] = tallies.map(|it| [it.grounded.min(1), it.ray_hits, it.touches]);
    let are_alike = |(a, b): (usize, usize)| a.abs_diff(b) <= a.max(b) / 3;
    assert!(own.into_iter().zip(theirs).all(are_alike), "{name}: the games differ: {tallies:?}");
    row("Share of a game's frame", name, ours - bare, ("avian", avian - bare), Goal::Faster(4.0));
}

/// A velocity that turns back every two seconds.
#[derive(Component)]
struct Shuttle(Vec3);

fn shuttle(mut platforms: Query<(&Shuttle, &mut Transform)>, time: Res<Time>) {
    let way = if time.elapsed_secs() % 4.0 < 2.0 { 1.0 } else { -1.0 };
    for (shuttle, mut pose) in &mut platforms {
        pose.translation += shuttle.0 * way * time.delta_secs();
    }
}

/// 50 boxes run and jump over a map of 512 × 64 tiles, with 300 coins and 10 moving platforms. Each
/// looks ahead for a ledge.
fn platformer(engine: Engine) -> App {
    fn patrol(
        mut actors: Query<(&mut Actor, &Transform)>,
        mut rays: ResMut<Rays>,
        time: Res<Time>,
    ) {
        for (index, (mut actor, pose)) in actors.iter_mut().enumerate() {
            let beat = time.elapsed_secs() + 0.37 * index as f32;
            let way = if beat % 4.0 < 2.0 { 1.0 } else { -1.0 };
            actor.velocity.x = 4.0 * way;
            if actor.is_grounded && beat % 1.5 < 0.1 {
                actor.velocity.y = 10.0;
            }
            rays.looks.push((Ray3d::new(pose.translation + Vec3::X * way * 0.6, Dir3::NEG_Y), 1.5));
        }
    }
    let mut app = engine.app::<2, _>((shuttle, patrol), |_| {});
    let world = app.world_mut();
    let height =
        |x: u32| (20.0 + 6.0 * ops::sin(x as f32 * 0.05) + 2.0 * ops::sin(x as f32 * 0.21)) as u32;
    let above = |x: u32, by: f32| Transform::from_xyz(x as f32 + 0.5, height(x) as f32 + by, 0.0);
    let ground = (0..512).flat_map(|x| (0..height(x)).map(move |y| uvec2(x, y)));
    let ledges = (0..512).filter(|x| x % 16 < 4).map(|x| uvec2(x, height(x / 16 * 16) + 4));
    let tiles = Form::Tiles(uvec2(512, 64), Vec::from_iter(ground.chain(ledges)));
    engine.spawn::<2>(world, &tiles, Role::Wall, Transform::IDENTITY);
    for i in 0..10 {
        let plank = Form::Box(vec3(3.0, 0.5, 1.0));
        engine
            .spawn::<2>(world, &plank, Role::Platform, above(24 + 48 * i, 6.0))
            .insert(Shuttle(Vec3::X));
    }
    for i in 0..300 {
        engine.spawn::<2>(world, &Form::Ball(0.3), Role::Sensor, above(6 + 5 * i / 3, 1.5));
    }
    for i in 0..50 {
        let walker = Role::Actor { gravity: 30.0, is_tracked: true };
        engine.spawn::<2>(world, &Form::Box(vec3(0.75, 1.0, 1.0)), walker, above(30 + 9 * i, 1.6));
    }
    app
}

#[derive(Component)]
struct Bullet;

/// 2,000 circles chase a point among 64 posts, while 5,000 bullets fly through them.
fn horde(engine: Engine) -> App {
    const HALF_ARENA: f32 = 80.0;
    const BULLET_STEP: f32 = 0.3;
    fn chase(mut actors: Query<(&mut Actor, &Transform)>, time: Res<Time>) {
        let target = (Vec2::from_angle(0.3 * time.elapsed_secs()) * 10.0).extend(0.0);
        for (mut actor, pose) in &mut actors {
            actor.velocity = (target - pose.translation).normalize_or_zero() * 4.0;
        }
    }
    fn fly(mut bullets: Query<&mut Transform, With<Bullet>>) {
        for mut pose in &mut bullets {
            let next = pose.translation + pose.up() * BULLET_STEP;
            pose.translation =
                Vec3::select(next.abs().cmpgt(Vec3::splat(HALF_ARENA)), -pose.translation, next);
        }
    }
    let (mut app, rng) = (engine.app::<2, _>((chase, fly), |_| {}), &mut Rng::with_seed(7));
    let world = app.world_mut();
    let grid = |i: u32, side: u32, step: f32| {
        let place = (uvec2(i % side, i / side).as_vec2() - (side - 1) as f32 / 2.0) * step;
        Transform::from_translation(place.extend(0.0))
    };
    for i in 0..64 {
        engine.spawn::<2>(world, &Form::Box(Vec3::splat(0.8)), Role::Wall, grid(i, 8, 10.0));
    }
    for i in 0..2000 {
        let chaser = Role::Actor { gravity: 0.0, is_tracked: true };
        engine.spawn::<2>(world, &Form::Ball(0.3), chaser, grid(i, 46, 2.5));
    }
    for _ in 0..5000 {
        let pose = Transform::from_translation(inputs::point::<2>(rng) * HALF_ARENA)
            .with_rotation(Quat::from_rotation_z(rng.f32() * 6.3));
        engine
            .spawn::<2>(world, &Form::Capsule(0.05, BULLET_STEP), Role::Sensor, pose)
            .insert(Bullet);
    }
    app
}

/// Where an actor began. It stays near, and goes back there if it falls out of the level.
#[derive(Component)]
struct Home(Vec3);

/// 50 animated mannequins wander in a level. Each frame, all look at the next one, and one shoots.
fn dungeon(engine: Engine, level: &Scene<3>, folder: &Path) -> App {
    fn wander(mut actors: Query<(&mut Actor, &mut Transform, &Home)>, time: Res<Time>) {
        for (index, (mut actor, mut pose, home)) in actors.iter_mut().enumerate() {
            let way = Vec2::from_angle(1.5 * time.elapsed_secs() + index as f32);
            actor.velocity = vec3(3.0 * way.x, actor.velocity.y, 3.0 * way.y);
            pose.look_to(vec3(-way.x, 0.0, -way.y), Vec3::Y);
            if pose.translation.distance(home.0) > 8.0 {
                (pose.translation, actor.velocity) = (home.0, Vec3::ZERO);
            }
        }
    }
    fn aim(
        actors: Query<(Entity, &Transform), With<Actor>>,
        mut rays: ResMut<Rays>,
        mut frame: Local<usize>,
    ) {
        let actors = Vec::from_iter(actors.iter().map(|(entity, pose)| (entity, pose.translation)));
        let (shooter, from) = actors[*frame % actors.len()];
        *frame += 1;
        for (&(_, eye), &(_, other)) in actors.iter().zip(&actors[1..]) {
            if let Ok((direction, distance)) = Dir3::new_and_length(other - eye) {
                rays.looks.push((Ray3d::new(eye, direction), distance));
            }
        }
        let others = actors.iter().filter(|it| it.0 != shooter).map(|it| it.1 - from);
        let nearest = others.min_by(|a, b| a.length().total_cmp(&b.length()));
        rays.shot = nearest.and_then(|to| Some((shooter, Ray3d::new(from, Dir3::new(to).ok()?))));
    }
    let mut app = engine.app::<3, _>((wander, aim).chain(), |app| {
        app.add_plugins(AnimationPlugin).init_asset::<SkinnedMeshInverseBindposes>();
    });
    let model = Model::load(&folder.join("gltf").join(animation::MANNEQUIN), app.world_mut());
    let model = model.expect("the data sets have the mannequin");
    engine.spawn::<3>(app.world_mut(), &Form::Level(level), Role::Wall, Transform::IDENTITY);
    for (index, home) in floor_places(level, 50).into_iter().enumerate() {
        let (world, walker) = (app.world_mut(), Role::Actor { gravity: 9.8, is_tracked: false });
        let pose = Transform::from_translation(home);
        let actor = engine
            .spawn::<3>(world, &Form::Capsule(0.3, 1.2), walker, pose)
            .insert(Home(home))
            .id();
        let figure = model.spawn(world, Transform::from_xyz(0.0, -0.9, 0.0));
        world.entity_mut(figure).insert(ChildOf(actor));
        engine.make_target(world, figure);
        let (clip, length) = model.clips[animation::RUN];
        animation::play(&mut app, figure, clip, index as f32 * 0.37 % length);
    }
    app
}

/// Free places on level floor, with room around them.
fn floor_places(level: &Scene<3>, count: usize) -> Vec<Vec3> {
    let (mut app, mut places) = (apps::mesh(level), Vec::<Vec3>::new());
    let geometry = apps::geometry(&mut app);
    for ray in inputs::rays::<3>(level.bounds()).take(inputs::QUERIES) {
        let floor = geometry.cast_ray(Ray3d::new(ray.origin, Dir3::NEG_Y), apps::FAR, apps::ALL);
        let floor = floor.filter(|hit| hit.side == Side::Front && hit.normal.y > 0.99);
        let is_free = |&at: &Vec3| {
            geometry.overlapping(Sphere::new(0.9), at, apps::ALL).is_empty()
                && places.iter().all(|other| other.distance(at) > 2.0)
        };
        places.extend(floor.map(|hit| hit.point + Vec3::Y).filter(is_free));
    }
    assert!(places.len() >= count, "{} has too little floor", level.name);
    places[..count].to_vec()
}
