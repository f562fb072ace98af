//! Hashes of every digit of every answer about seeded scenes. `.ci/platforms` builds this file for
//! ARM and the web too, so it uses only the public API. Its inputs avoid trigonometry, which differs
//! between platforms.

use super::{math, prelude::*};
use bevy::{ecs::system::SystemState, math::DQuat, prelude::*, time::TimeUpdateStrategy};
use core::fmt::{self, Debug, Write};
use core::time::Duration;
use fastrand::Rng;
use std::collections::BTreeMap;

const ALL: Layers = Layers::ALL;
const FAR: f32 = f32::INFINITY;

#[derive(Clone, Copy)]
struct Scene {
    /// The size of a usual shape.
    unit: f32,
    has_few_instances: bool,
    queries: usize,
}

/// The last two make the culls underflow and overflow, where instruction sets treat NaN differently.
const SCENES: [(&str, Scene); 4] = [
    ("many", Scene { unit: 1.0, has_few_instances: false, queries: 300 }),
    ("few", Scene { unit: 1.0, has_few_instances: true, queries: 300 }),
    ("tiny", Scene { unit: 1e-11, has_few_instances: false, queries: 60 }),
    ("huge", Scene { unit: 4e9, has_few_instances: false, queries: 60 }),
];

/// A line for each kind of answer in each scene. With `detour`, the shapes reach their places by way
/// of others, which leaves the trees in another state.
pub fn lines(detour: bool) -> Vec<String> {
    let mut lines = Vec::new();
    for (space, plugin) in [("2D", GeometryProbePlugin::planar()), ("3D", default())] {
        for (name, scene) in SCENES {
            let (mut app, mut hashes) = (App::new(), Hashes::default());
            let frame = TimeUpdateStrategy::ManualDuration(Duration::from_millis(20));
            app.add_plugins((MinimalPlugins, plugin)).insert_resource(frame);
            scene.populate(&mut app, detour);
            scene.measure(&mut app, &mut hashes);
            scene.query(&mut app, &mut hashes);
            scene.play(&mut app, &mut hashes);
            #[cfg(feature = "mesh")]
            if space == "3D" {
                scene.pose(&mut app, &mut hashes);
                scene.merge(&mut app, &mut hashes, detour);
            }
            let line = |(kind, Fnv(hash))| format!("fingerprint {space} {name} {kind} {hash:016x}");
            lines.extend(hashes.0.into_iter().map(line));
        }
    }
    lines
}

/// The standard hasher may change between versions of Rust.
struct Fnv(u64);

impl Write for Fnv {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for &byte in text.as_bytes() {
            self.0 = (self.0 ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        }
        Ok(())
    }
}

#[derive(Default)]
struct Hashes(BTreeMap<&'static str, Fnv>);

impl Hashes {
    fn note(&mut self, kind: &'static str, answer: &dyn Debug) {
        write!(self.0.entry(kind).or_insert(Fnv(0xcbf2_9ce4_8422_2325)), "{answer:?}").unwrap();
    }
}

fn point(rng: &mut Rng, reach: f32) -> Vec3 {
    (vec3(rng.f32(), rng.f32(), rng.f32()) * 2.0 - 1.0) * reach
}

fn turn(axis: Vec3) -> Quat {
    DQuat::from_vec4(axis.extend(1.0).as_dvec4().normalize()).as_quat()
}

/// One closed outline inside another.
fn rings(unit: f32) -> Polyline {
    let corner = |i: u8| {
        let t = f32::from(i % 16) / 16.0;
        let quarter = vec2(1.0 - t * t, 2.0 * t) / (1.0 + t * t);
        (0..i / 16).fold(quarter, |point, _| point.perp()) * unit
    };
    let ring = |size| (0..64).map(move |i| [corner(i), corner(i + 1)].map(|point| point * size));
    Polyline::from_segments(ring(3.0).chain(ring(1.0).map(|[a, b]| [b, a])))
}

/// Rough ground, with a triangle of no area in each row.
#[cfg(feature = "mesh")]
fn terrain(rng: &mut Rng, unit: f32) -> Mesh {
    use bevy::mesh::{Indices, PrimitiveTopology};
    let corner = |i: u32| (uvec3(i % 16, i / 16, 0).as_vec3() * 0.5 + point(rng, 0.2) - 3.0) * unit;
    let square = |i| if i % 16 == 15 { [i; 6] } else { [i, i + 1, i + 17, i, i + 17, i + 16] };
    Mesh::new(PrimitiveTopology::TriangleList, default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, Vec::from_iter((0..256).map(corner)))
        .with_inserted_indices(Indices::U32((0..240).flat_map(square).collect()))
}

impl Scene {
    fn populate(self, app: &mut App, detour: bool) {
        let (Self { unit, has_few_instances, .. }, rng) = (self, &mut Rng::with_seed(1));
        #[cfg(feature = "mesh")]
        let mesh = (app.world_mut().get_resource_or_init::<Assets<Mesh>>())
            .add(terrain(&mut Rng::with_seed(2), unit));
        let outlines = rings(unit);
        // Answers name entities, whose numbers must not depend on how many the plugin spawns.
        while app.world_mut().spawn_empty().id().index_u32() < 1000 {}
        let mut poses: Vec<(Entity, Transform)> = Vec::new();
        for i in 0..6000 {
            let mut entity = app.world_mut().spawn_empty();
            match i % 600 {
                1..5 if has_few_instances && i >= 600 => entity.insert(Segment::ball(6.0 * unit)),
                0 if i < 1000 => entity.insert(Plane::default()),
                1..4 => entity.insert(outlines.clone()),
                #[cfg(feature = "mesh")]
                4 => entity.insert((MeshShape, Mesh3d(mesh.clone()))),
                #[cfg(feature = "mesh")]
                46..56 if !has_few_instances => entity.insert((MeshShape, Mesh3d(mesh.clone()))),
                5..30 => entity.insert(Probe { per_shape: i % 4 == 0, ..default() }),
                30..40 if !has_few_instances => {
                    entity.insert(Convex::cuboid(2.0 * unit, unit, 3.0 * unit))
                }
                40..45 if !has_few_instances => {
                    entity.insert(Convex::hull([(); 6].map(|()| point(rng, 2.0 * unit))))
                }
                45 if !has_few_instances => {
                    let mut grid = TileGrid::new(uvec3(9, 7, 2), Vec3::splat(unit));
                    (0..126).step_by(4).for_each(|part| grid.set(grid.cell_of(part), Tile::FULL));
                    entity.insert(grid)
                }
                _ => entity.insert(
                    Segment::new(Vec3::ZERO, point(rng, 1.5).round() * unit)
                        .with_radius((i % 3 / 2) as f32 * 0.3 * unit),
                ),
            };
            if i % 7 == 6 {
                entity.insert(ChildOf(poses[i % 5 + 40 * (i / 100).min(1)].0));
            }
            // Whole numbers make many ties.
            let place = (point(rng, 90.0) * vec3(1.0, 1.0, 0.03)).round() * unit;
            let tilt = if i % 10 == 1 { point(rng, 0.5) } else { Vec3::Z * rng.f32() };
            let scale = Vec3::splat(if i % 1000 == 999 { f32::NAN } else { 1.0 });
            let pose = Transform::from_translation(place).with_scale(scale);
            poses.push((entity.id(), pose.with_rotation(turn(tilt * (i % 2) as f32))));
        }
        for step in (0..if detour { 8 } else { 2 }).rev() {
            if step == 0 {
                for &(entity, _) in poses.iter().step_by(50) {
                    app.world_mut().entity_mut(entity).remove::<Segment>();
                }
            }
            let rng = &mut Rng::with_seed(step);
            for &(entity, pose) in &poses {
                let place = pose.translation + point(rng, step as f32 * unit);
                app.world_mut().entity_mut(entity).insert(pose.with_translation(place));
            }
            app.update();
        }
    }

    fn measure(self, app: &mut App, hashes: &mut Hashes) {
        let intersections = app.world().resource::<Intersections>();
        assert!(intersections.len() > 300);
        intersections.iter().for_each(|found| hashes.note("intersections", &found));
        let mut probes = app.world_mut().query::<(&Feet, &PlaneProjections)>();
        let probes = probes.iter(app.world()).sort::<Entity>();
        probes.for_each(|results| hashes.note("probes", &results));

        let rng = &mut Rng::with_seed(3);
        for count in [100, 2000] {
            let segment = |_| {
                let [start, step] = [99.0, 11.0].map(|reach| point(rng, reach).xy().round());
                [start * self.unit, (start + step) * self.unit]
            };
            let segments = Vec::from_iter((0..count).map(segment));
            hashes.note("all_intersections", &math::all_intersections(&segments));
        }
    }

    /// Characters run into each other and the scene, and ride a platform that turns.
    fn play(self, app: &mut App, hashes: &mut Hashes) {
        let (unit, rng, world) = (self.unit, &mut Rng::with_seed(5), app.world_mut());
        world.resource_mut::<GeometrySettings>().tracked = Layers::NONE;
        let platform = world.spawn(Convex::cuboid(12.0 * unit, unit, 12.0 * unit)).id();
        let characters = Vec::from_iter((0..self.queries / 10).map(|i| {
            let place = (point(rng, 1.0) * vec3(8.0, 0.5, 3.0) + Vec3::Y * 21.8) * unit;
            let mut character = match i % 5 {
                0 => Character::floating(),
                _ => Character::walking(40.0 * unit, 0.3 * unit),
            };
            character.velocity = point(rng, 5.0 * unit);
            let mut entity = world.spawn((character, Transform::from_translation(place)));
            match i % 2 {
                0 => entity.insert(Segment::capsule(0.3 * unit, 0.6 * unit)).id(),
                _ => entity.insert(Convex::cuboid(0.6 * unit, unit, 0.6 * unit)).id(),
            }
        }));
        let mut grounded = 0;
        for frame in 0..25u8 {
            let time = f32::from(frame) * 0.02;
            let pose = Transform::from_translation(vec3(time, 20.0 + time, 0.0) * unit);
            let pose = pose.with_rotation(turn(vec3(0.0, 0.4, 0.1) * time));
            app.world_mut().entity_mut(platform).insert(pose);
            app.update();
            for &entity in &characters {
                let entity = app.world().entity(entity);
                let all = entity.components::<(&Transform, &Character, &CharacterState)>();
                let (pose, character, CharacterState { ground, wall, ceiling, .. }) = all;
                hashes.note("characters", &(pose, character.velocity, ground, wall, ceiling));
                grounded += usize::from(ground.is_some());
            }
        }
        assert!(grounded > characters.len());
    }

    /// Rays at a mesh that is morphed, and bent by a chain of joints.
    #[cfg(feature = "mesh")]
    fn pose(self, app: &mut App, hashes: &mut Hashes) {
        use bevy::mesh::skinning::{SkinnedMesh, SkinnedMeshInverseBindposes};
        use bevy::mesh::{VertexAttributeValues, morph};
        const POSED: Layers = Layers(2);
        let (unit, rng, world) = (self.unit, &mut Rng::with_seed(6), app.world_mut());
        let weights = Vec::from_iter((0..256).map(|_| point(rng, 0.3).abs()));
        let weights = Vec::from_iter(weights.iter().map(|it| it.extend(1.0 - it.element_sum())));
        let target = |_| morph::MorphAttributes { position: point(rng, 0.2 * unit), ..default() };
        let targets = (0..256).map(target).collect();
        let joints = VertexAttributeValues::Uint16x4(vec![[0, 1, 2, 3]; 256]);
        let mesh = (terrain(rng, unit).with_morph_targets(targets))
            .with_inserted_attribute(Mesh::ATTRIBUTE_JOINT_INDEX, joints)
            .with_inserted_attribute(Mesh::ATTRIBUTE_JOINT_WEIGHT, weights);
        let mut joints = vec![world.spawn(Transform::IDENTITY).id()];
        for parent in 0..3 {
            let pose = Transform::from_translation(point(rng, 0.2 * unit));
            let pose = pose.with_rotation(turn(point(rng, 0.1)));
            joints.push(world.spawn((pose, ChildOf(joints[parent]))).id());
        }
        let bindposes = vec![Mat4::from_translation(point(rng, 0.2 * unit)); 4];
        let inverse_bindposes =
            world.get_resource_or_init::<Assets<SkinnedMeshInverseBindposes>>().add(bindposes);
        let mesh = Mesh3d(world.resource_mut::<Assets<Mesh>>().add(mesh));
        let weights = morph::MeshMorphWeights::Value { weights: vec![0.7] };
        world.spawn((MeshShape, POSED, mesh, SkinnedMesh { inverse_bindposes, joints }, weights));
        sync_geometry(world);

        let geometry = SystemState::<GeometryQuery>::new(world).get(world).unwrap();
        let ray = |_| Ray3d::new((point(rng, 2.0) + Vec3::Z * 5.0) * unit, Dir3::NEG_Z);
        let hits = (0..100).map(ray).filter_map(|ray| geometry.cast_ray(ray, FAR, POSED));
        assert!(hits.map(|hit| hashes.note("posed", &hit)).count() > 50);
    }

    /// Queries among meshes that appear together, and so are merged. With `detour` they come one by one.
    #[cfg(feature = "mesh")]
    fn merge(self, app: &mut App, hashes: &mut Hashes, detour: bool) {
        const LEVEL: Layers = Layers(4);
        let (unit, rng, world) = (self.unit, &mut Rng::with_seed(7), app.world_mut());
        for _ in 0..8 {
            let mesh = Mesh3d(world.resource_mut::<Assets<Mesh>>().add(terrain(rng, unit)));
            let pose = Transform::from_translation(point(rng, 3.0 * unit));
            world.spawn((MeshShape, LEVEL, mesh, pose.with_rotation(turn(point(rng, 0.7)))));
            if detour {
                sync_geometry(world);
            }
        }
        sync_geometry(world);

        let geometry = SystemState::<GeometryQuery>::new(world).get(world).unwrap();
        let ray = |_| Ray3d::new(point(rng, 4.0 * unit), Dir3::new(point(rng, 1.0)).unwrap());
        let (rays, mut hits) = (Vec::from_iter((0..self.queries).map(ray)), Vec::new());
        geometry.cast_rays(&rays, FAR, LEVEL, &mut hits);
        assert!(hits.iter().flatten().count() > rays.len() / 4);
        let body = Segment::capsule(0.2 * unit, unit);
        for (ray, hit) in rays.into_iter().zip(hits) {
            assert_eq!(geometry.cast_ray(ray, FAR, LEVEL), hit);
            let sweep = geometry.sweep(body, ray.origin, ray.direction * 3.0 * unit, LEVEL);
            hashes.note("merged", &(hit, sweep, geometry.nearest(ray.origin, FAR, LEVEL)));
        }
    }

    fn query(self, app: &mut App, hashes: &mut Hashes) {
        let (unit, rng) = (self.unit, &mut Rng::with_seed(4));
        let geometry = SystemState::<GeometryQuery>::new(app.world_mut()).get(app.world()).unwrap();
        let skipped = geometry.skipped().filter(|(_, fault)| **fault == Fault::NonFinitePose);
        assert_eq!(skipped.count(), 6);
        let ray = |_| {
            Ray3d::new(
                (point(rng, 180.0) * vec3(1.0, 1.0, 0.03)).round() / 2.0 * unit,
                Dir3::new(point(rng, 2.4).round()).unwrap_or(Dir3::X),
            )
        };
        let (rays, mut hits) = (Vec::from_iter((0..16 * self.queries).map(ray)), Vec::new());
        geometry.cast_rays(&rays, FAR, ALL, &mut hits);
        hashes.note("cast_rays", &hits);

        for ray in &rays[..3] {
            hashes.note("section", &geometry.section(ray.origin, ray.direction, ALL));
        }

        let cuboid = Body::from(Cuboid::new(unit, 2.0 * unit, unit));
        let bodies = [
            Segment::capsule(0.4 * unit, unit).into(),
            cuboid.clone(),
            Segment::ball(0.7 * unit).into(),
            cuboid.rotated(turn(vec3(0.1, 0.2, 0.3))),
        ];
        for (i, &ray) in rays[..self.queries].iter().enumerate() {
            let (at, motion) = (ray.origin, ray.direction * 5.0 * unit);
            assert_eq!(geometry.cast_ray(ray, FAR, ALL), hits[i]);
            hashes.note("cast_ray_all", &geometry.cast_ray_all(ray, 30.0 * unit, ALL));
            hashes.note("line_of_sight", &geometry.line_of_sight(at, at + motion, ALL));
            hashes.note("ricochet", &Vec::from_iter(geometry.ricochet(ray, FAR, ALL).take(5)));
            hashes.note("nearest", &geometry.nearest(at, FAR, ALL));
            hashes.note("nearest_k", &geometry.nearest_k(at, 5, FAR, ALL));
            hashes.note("containing", &geometry.containing(at, ALL));
            let area = geometry.visible_area(at.xy(), 20.0 * unit, FieldOfView::Circle, ALL);
            hashes.note("visible_area", &area.outline());
            for body in [&bodies[i % 4], &bodies[(i + 1) % 4]] {
                hashes.note("overlaps", &geometry.overlaps(body, at, ALL));
                hashes.note("overlapping", &geometry.overlapping(body, at, ALL));
                hashes.note("sweep", &geometry.sweep(body, at, motion, ALL));
                hashes.note("sweep_all", &geometry.sweep_all(body, at, motion, ALL));
                hashes.note("move_and_slide", &geometry.move_and_slide(body, at, motion, ALL));
                hashes.note("walk", &geometry.walk(body, at, motion, Gait::new(0.3 * unit), ALL));
            }
        }
    }
}
