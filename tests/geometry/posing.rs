//! Skinned and morphed meshes.

mod faults;
// The tests for Bevy 0.20 leave out the glTF loader.
#[cfg(not(bevy_0_20))]
mod files;

use crate::{
    game::*,
    meshes::shoot,
    reference::{checks, drawn},
};
use bevy::ecs::entity_disabling::Disabled;
use bevy::mesh::VertexAttributeValues as Values;
use bevy::mesh::morph::{MeshMorphWeights, MorphAttributes, MorphWeights};
use bevy::mesh::skinning::{SkinnedMesh, SkinnedMeshInverseBindposes};
use bevy::prelude::*;
use bevy_geometry_probe::prelude::*;

pub fn game() -> Game {
    let mut game = Game::spatial();
    game.init_asset::<SkinnedMeshInverseBindposes>();
    game
}

pub fn with_skin(mesh: impl Into<Mesh>, mut each: impl FnMut() -> ([u16; 4], [f32; 4])) -> Mesh {
    let mesh = mesh.into();
    let (joints, weights): (_, Vec<_>) = (0..mesh.count_vertices()).map(|_| each()).unzip();
    mesh.with_inserted_attribute(Mesh::ATTRIBUTE_JOINT_INDEX, Values::Uint16x4(joints))
        .with_inserted_attribute(Mesh::ATTRIBUTE_JOINT_WEIGHT, weights)
}

/// Every vertex follows joint 0.
pub fn on_one_joint(mesh: impl Into<Mesh>) -> Mesh {
    with_skin(mesh, || ([0; 4], [1.0, 0.0, 0.0, 0.0]))
}

/// It has one target, which moves it by +z.
fn with_lift(mesh: impl Into<Mesh>) -> Mesh {
    let (mesh, lift) = (mesh.into(), MorphAttributes { position: Vec3::Z, ..default() });
    let count = mesh.count_vertices();
    mesh.with_morph_targets(vec![lift; count])
}

pub fn skin(game: &mut Game, joints: &[Entity]) -> SkinnedMesh {
    let inverse_bindposes = game.world_mut().add_asset(vec![Mat4::IDENTITY; joints.len()]);
    SkinnedMesh { inverse_bindposes, joints: joints.to_vec() }
}

/// A root, with a joint and a mesh below it.
#[derive(Clone, Copy)]
pub struct Puppet {
    pub root: Entity,
    pub joint: Entity,
    pub mesh: Entity,
}

impl Puppet {
    pub fn new(game: &mut Game, mesh: Mesh) -> Self {
        let root = game.spawn(MeshShape);
        let joint = game.spawn((Transform::IDENTITY, ChildOf(root)));
        let parts = (game.add_mesh(mesh), skin(game, &[joint]), ChildOf(root));
        Self { root, joint, mesh: game.spawn(parts) }
    }

    /// Its front is at z = 1.
    pub fn cube(game: &mut Game) -> Self {
        Self::new(game, on_one_joint(with_lift(Cuboid::from_length(2.0))))
    }
}

/// The z of what is seen from the front.
fn front(game: &mut Game) -> Option<f32> {
    shoot(game, 0.1, 0.2).map(|hit| hit.point.z)
}

const JOINTS: usize = 5;

/// A sheet with random weights and targets. With `is_wild`, weights have any sign and any sum.
pub fn random_mesh(dice: &mut Dice, is_wild: bool) -> Mesh {
    let sheet = Plane3d::new(Vec3::Z, Vec2::ONE).mesh().subdivisions(dice.u32(..7));
    let mesh = with_skin(sheet, || {
        let mut weights = [(); 4].map(|()| dice.pick(&[0.0, 1.0]) * dice.between(0.1, 1.0));
        weights[dice.usize(..4)] = 1.0;
        let sum: f32 = weights.iter().sum();
        let weights =
            weights.map(|it| it / sum * if is_wild { dice.between(-0.5, 1.5) } else { 1.0 });
        (weights.map(|it| if it == 0.0 { 999 } else { dice.u16(..JOINTS as u16) }), weights)
    });
    let targets = (0..3 * mesh.count_vertices()).map(|_| {
        let position = dice.vec3(0.5) * dice.pick(&[0.0, 1.0]);
        MorphAttributes { position, normal: dice.vec3(0.2), ..default() }
    });
    let targets = targets.collect();
    mesh.with_morph_targets(targets)
}

/// Meshes that share joints and assets, among nodes in a random forest.
pub struct Troupe {
    nodes: Vec<Entity>,
    pub meshes: Vec<Entity>,
    assets: Vec<Mesh3d>,
}

impl Troupe {
    pub fn new(game: &mut Game, dice: &mut Dice) -> Self {
        let assets = [false, false, true].map(|is_wild| game.add_mesh(random_mesh(dice, is_wild)));
        let nodes = (0..12).map(|_| game.spawn(Self::pose(dice))).collect();
        let mut troupe = Self { nodes, meshes: Vec::new(), assets: assets.to_vec() };
        (1..12).for_each(|node| troupe.reparent(game, dice, node));
        for _ in 0..4 {
            let asset = dice.choice(&troupe.assets).unwrap().clone();
            let mesh = game.spawn((MeshShape, asset, Self::pose(dice), ChildOf(troupe.nodes[0])));
            troupe.reskin(game, dice, mesh);
            troupe.reweigh(game, dice, mesh);
            troupe.meshes.push(mesh);
        }
        troupe
    }

    fn pose(dice: &mut Dice) -> Transform {
        let pose = dice.pose(0.7, false);
        pose.with_scale(pose.scale.signum() * pose.scale.abs().powf(0.3))
    }

    /// To an earlier node, often the one before, so that some skeletons have a trunk.
    fn reparent(&self, game: &mut Game, dice: &mut Dice, node: usize) {
        let parent = if node < 4 { node - 1 } else { dice.usize(2..node) };
        match dice.chance(0.05) {
            true => game.entity(self.nodes[node]).remove::<ChildOf>(),
            false => game.entity(self.nodes[node]).insert(ChildOf(self.nodes[parent])),
        };
    }

    fn reskin(&self, game: &mut Game, dice: &mut Dice, mesh: Entity) {
        let other = dice.choice(&self.meshes).and_then(|&it| game.world().get::<SkinnedMesh>(it));
        let skin = other.cloned().filter(|_| dice.bool()).unwrap_or_else(|| {
            let bindposes = Vec::from_iter((0..JOINTS).map(|_| Self::pose(dice).to_matrix()));
            let joints = (0..JOINTS).map(|_| dice.pick(&self.nodes[3..])).collect();
            SkinnedMesh { inverse_bindposes: game.world_mut().add_asset(bindposes), joints }
        });
        game.entity(mesh).insert(skin);
    }

    fn reweigh(&self, game: &mut Game, dice: &mut Dice, mesh: Entity) {
        let weights = Vec::from_iter((0..dice.usize(..5)).map(|_| dice.between(-1.0, 1.5)));
        let source = dice.pick(&self.nodes[..2]);
        match dice.u8(..4) {
            0 => game.entity(mesh).insert(MeshMorphWeights::Value { weights }),
            1 => game.entity(mesh).insert(MeshMorphWeights::Reference(source)),
            _ => game.entity(source).insert(MorphWeights::new(weights, None).unwrap()),
        };
    }

    pub fn change(&self, game: &mut Game, dice: &mut Dice) {
        let (mesh, node) = (dice.pick(&self.meshes), dice.usize(1..self.nodes.len()));
        match dice.u8(..16) {
            0 => self.reparent(game, dice, node),
            1 => self.reskin(game, dice, mesh),
            2 | 3 => self.reweigh(game, dice, mesh),
            4 => _ = game.entity(mesh).remove::<SkinnedMesh>(),
            5 => _ = game.entity(mesh).remove::<MeshMorphWeights>(),
            6 => _ = game.entity(self.nodes[node % 2]).remove::<MorphWeights>(),
            7 => _ = game.entity(mesh).insert(dice.choice(&self.assets).unwrap().clone()),
            8 => {
                let (id, mut world) = (
                    dice.choice(&self.assets).unwrap(),
                    game.world_mut().resource_mut::<Assets<Mesh>>(),
                );
                match dice.bool() {
                    true => world.get_mut(id).unwrap().translate_by(dice.vec3(0.3)),
                    false => world.insert(id, random_mesh(dice, false)).unwrap(),
                }
                game.update();
            }
            9 => *game.edit(self.nodes[0]) = Self::pose(dice),
            _ => *game.edit(self.nodes[node]) = Self::pose(dice),
        }
    }
}

#[test]
fn every_query_agrees_with_brute_force_through_any_changes() {
    let mut hits = 0;
    for seed in rounds(25) {
        let (mut game, mut dice) = (game(), Dice::new(seed));
        let troupe = Troupe::new(&mut game, &mut dice);
        for _ in 0..20 {
            (0..dice.usize(1..4)).for_each(|_| troupe.change(&mut game, &mut dice));
            if dice.bool() {
                game.update();
            }
            let region = (Vec3::splat(-3.0), Vec3::splat(3.0));
            hits += checks::all_queries(&mut game, &mut dice, region, 0.2, 3);
            assert_eq!(crate::bad_input::faults(&mut game), []);
            // The bounds from the joints must hold every vertex.
            for &mesh in &troupe.meshes {
                let vertices = drawn::vertices(&game, mesh);
                game.ask(|geometry| {
                    let is_own = |entity| entity == mesh;
                    for [position, _] in vertices {
                        let filter = Filter::default().matching(&is_own);
                        assert!(
                            geometry.nearest(position.as_vec3(), 1e-4, filter).is_some(),
                            "{seed}"
                        );
                    }
                });
            }
        }
    }
    assert!(hits > 1000, "{hits}");
}

#[test]
fn a_query_sees_the_joints_and_weights_that_an_earlier_system_wrote() {
    #[derive(Resource, Default)]
    struct Seen(Vec<f32>);
    let mut game = game();
    let Puppet { root, joint, mesh } = Puppet::cube(&mut game);
    game.entity(root).insert(MorphWeights::new(vec![0.0], None).unwrap());
    game.entity(mesh).insert(MeshMorphWeights::Reference(root));
    // As Bevy's animation writes them.
    let bend = move |mut all: Query<bevy::ecs::world::EntityMutExcept<Name>>| {
        all.get_mut(joint).unwrap().get_mut::<Transform>().unwrap().translation.z -= 1.0;
    };
    let morph = |mut weights: Single<&mut MorphWeights>| weights.weights_mut()[0] += 0.25;
    let look = || {
        |geometry: GeometryQuery, mut seen: ResMut<Seen>| {
            let ray = Ray3d::new(Vec3::Z * 5.0, Dir3::NEG_Z);
            seen.0.push(geometry.cast_ray(ray, FAR, ALL).unwrap().point.z);
        }
    };
    game.init_resource::<Seen>()
        .insert_resource(bevy::time::TimeUpdateStrategy::FixedTimesteps(2))
        .add_systems(FixedUpdate, (bend, look()).chain())
        .add_systems(Update, (morph, look()).chain());
    (0..3).for_each(|_| game.update());
    assert_eq!(game.world().resource::<Seen>().0, [1.25, 0.25, -0.75, -0.5, -1.5, -2.5, -2.25]);
}

#[test]
fn a_skinned_mesh_ignores_its_own_transform_and_a_morphed_one_does_not() {
    let mut game = game();
    let Puppet { mesh, .. } = Puppet::cube(&mut game);
    let weights = MeshMorphWeights::Value { weights: vec![0.5] };
    game.entity(mesh).insert((weights, Transform::from_xyz(0.0, 0.0, 2.0)));
    assert_eq!(front(&mut game), Some(1.5));
    game.entity(mesh).remove::<SkinnedMesh>();
    assert_eq!(front(&mut game), Some(3.5));
}

#[test]
fn a_posed_mesh_keeps_its_outside_and_its_inside_in_any_mirror() {
    for mirrors in 0..8 {
        let mut game = game();
        let Puppet { root, joint, mesh } = Puppet::cube(&mut game);
        let scale = |bit: u8| vec3(if mirrors >> bit & 1 == 1 { -1.0 } else { 1.0 }, 1.0, 1.0);
        game.entity(root).insert((Solid, Transform::from_scale(scale(0))));
        game.entity(joint).insert(Transform::from_xyz(0.0, 0.0, -3.0).with_scale(scale(1)));
        let bindposes = game.world_mut().add_asset(vec![Mat4::from_scale(scale(2))]);
        game.edit::<SkinnedMesh>(mesh).inverse_bindposes = bindposes;
        assert_eq!(shoot(&mut game, 0.1, 0.2).unwrap().side, Side::Front, "{mirrors}");
        let holders = game.ask(|it| [-3.0, 0.0].map(|z| it.containing(Vec3::Z * z, ALL).len()));
        assert_eq!(holders, [1, 0]);
    }
}

#[test]
fn no_ray_leaks_out_of_a_bent_ball_near_the_origin_or_far_from_it() {
    for (seed, place) in [(0, Vec3::ZERO), (1, Vec3::splat(1e5))] {
        let (mut game, mut dice) = (game(), Dice::new(seed));
        let ball = Sphere::new(8.0).mesh().ico(3).unwrap();
        let points =
            ball.attribute(Mesh::ATTRIBUTE_POSITION).unwrap().as_float3().unwrap().to_vec();
        let mut shares = points.iter().map(|point| 0.5 + point[1] / 16.0);
        let ball = with_skin(ball, || {
            shares.next().map(|it| ([0, 1, 0, 0], [it, 1.0 - it, 0.0, 0.0])).unwrap()
        });
        let Puppet { root, joint, mesh } = Puppet::new(&mut game, ball);
        let still = game.spawn((Transform::IDENTITY, ChildOf(root)));
        let skin = skin(&mut game, &[joint, still]);
        game.entity(mesh).insert(skin);
        game.edit::<Transform>(root).translation = place;
        for _ in 0..5 {
            game.edit::<Transform>(joint).rotation = Quat::from_scaled_axis(dice.vec3(0.5));
            let triangles = drawn::triangles(&game, mesh);
            game.ask(|geometry| {
                for target in triangles.iter().flat_map(|&[a, b, _]| [a, a.midpoint(b)]) {
                    let offset = (target - place.as_dvec3()).as_vec3();
                    let hit =
                        geometry.cast_ray(Ray3d::new(place, Dir3::new(offset).unwrap()), FAR, ALL);
                    assert_near(
                        hit.unwrap().distance,
                        offset.length(),
                        1e-4 + 1e-6 * f64::from(place.x),
                    );
                }
            });
        }
    }
}

#[test]
fn it_waits_for_inverse_bind_poses_and_follows_new_ones() {
    type Bindposes = Assets<SkinnedMeshInverseBindposes>;
    let mut game = game();
    let Puppet { mesh, .. } = Puppet::cube(&mut game);
    let handle = game.world().resource::<Bindposes>().reserve_handle();
    game.edit::<SkinnedMesh>(mesh).inverse_bindposes = handle.clone();
    assert_eq!((front(&mut game), crate::bad_input::faults(&mut game)), (None, vec![]));
    for z in [1.0, 2.0] {
        let bindposes = vec![Mat4::from_translation(Vec3::Z * z)].into();
        game.world_mut().resource_mut::<Bindposes>().insert(&handle, bindposes).unwrap();
        game.update();
        assert_eq!(front(&mut game), Some(1.0 + z));
    }
    game.world_mut().resource_mut::<Bindposes>().remove(&handle);
    game.update();
    assert_eq!(front(&mut game), None);
}

#[test]
fn joints_below_a_disabled_node_stay_where_bevy_draws_them() {
    let mut game = game();
    game.add_plugins(TransformPlugin);
    let Puppet { root, joint, .. } = Puppet::cube(&mut game);
    let node = game.spawn((Transform::from_xyz(0.0, 0.0, 1.0), ChildOf(root)));
    game.entity(joint).insert(ChildOf(node));
    game.update();
    game.entity(node).insert(Disabled);
    game.edit::<Transform>(joint).translation.z = 1.0;
    game.update();
    let drawn = game.world().get::<GlobalTransform>(joint).unwrap().translation().z;
    assert_eq!((drawn, front(&mut game)), (1.0, Some(2.0)));
    game.entity(node).remove::<Disabled>();
    assert_eq!(front(&mut game), Some(3.0));
}

#[test]
fn a_crowd_that_comes_and_goes_is_hit_in_each_pose_and_carries_its_shapes() {
    let (mut game, mut dice, mut crowd) = (game(), Dice::new(0), Vec::new());
    let cube = game.add_mesh(on_one_joint(Cuboid::default()));
    for frame in 0..12 {
        while crowd.len() < 300 {
            let root = game.spawn(MeshShape);
            let joint = game.spawn((Transform::IDENTITY, ChildOf(root)));
            let skin = skin(&mut game, &[joint]);
            game.spawn((cube.clone(), skin, ChildOf(root)));
            if dice.bool() {
                game.spawn((
                    Segment::ball(0.25),
                    Transform::from_xyz(0.0, 1.0, 0.0),
                    ChildOf(joint),
                ));
            }
            crowd.push([root, joint]);
        }
        let depths = Vec::from_iter(crowd.iter().enumerate().map(|(x, &[root, joint])| {
            game.edit::<Transform>(root)
                .reborrow()
                .map_unchanged(|it| &mut it.translation.x)
                .set_if_neq(2.0 * x as f32);
            game.edit::<Transform>(joint).translation.z = dice.between(-1.0, 1.0);
            (game.edit::<Transform>(joint).translation.z, game.entity(joint).contains::<Children>())
        }));
        game.update();
        game.ask(|geometry| {
            for (x, (z, has_ball)) in depths.into_iter().enumerate() {
                let ray = |y| Ray3d::new(vec3(2.0 * x as f32, y, 5.0), Dir3::NEG_Z);
                let [cube, ball] = [0.0, 1.0].map(|y| geometry.cast_ray(ray(y), FAR, ALL));
                assert_near(cube.unwrap().point.z, z + 0.5, 1e-3);
                assert_eq!(
                    ball.map(|hit| (hit.point.z - z - 0.25).abs() < 1e-3),
                    has_ball.then_some(true)
                );
            }
        });
        (0..frame * 5).for_each(|_| game.entity(crowd.swap_remove(dice.usize(..200))[0]).despawn());
    }
}

#[test]
fn a_skinned_mesh_is_tracked_only_with_meets_and_then_follows_its_joints() {
    #[derive(Resource, Default)]
    struct Events(Vec<bool>);
    let mut game = game();
    let Puppet { root, joint, mesh } = Puppet::cube(&mut game);
    game.init_resource::<Events>();
    game.entity(root)
        .observe(|_: On<IntersectionStarted>, mut events: ResMut<Events>| events.0.push(true))
        .observe(|_: On<IntersectionEnded>, mut events: ResMut<Events>| events.0.push(false));
    game.spawn((Segment::ball(0.1), Transform::from_xyz(0.0, 0.0, 1.0)));
    game.spawn((Convex::cuboid(0.1, 0.1, 0.1), Transform::from_xyz(0.5, 0.0, 1.0)));
    let events = |game: &mut Game| {
        game.update();
        core::mem::take(&mut game.world_mut().resource_mut::<Events>().0)
    };
    assert_eq!(events(&mut game), [false; 0]);
    game.entity(root).insert(Meets(ALL));
    assert_eq!(events(&mut game), [true; 2]);
    for (z, is_touching) in [(-1.0, false), (0.0, true)] {
        game.edit::<Transform>(joint).translation.z = z;
        assert_eq!(events(&mut game), [is_touching; 2]);
    }
    game.entity(root).remove::<Meets>();
    assert_eq!(events(&mut game), [false; 2]);
    // One that is only morphed needs none.
    game.entity(mesh)
        .remove::<SkinnedMesh>()
        .insert(MeshMorphWeights::Value { weights: vec![2.0] });
    assert_eq!(events(&mut game), [true; 2]);
}

#[test]
fn a_skinned_mesh_takes_other_changes_in_a_frame_in_which_it_moves() {
    let mut game = game();
    let Puppet { root, joint, mesh } = Puppet::cube(&mut game);
    let small = game.add_mesh(on_one_joint(Cuboid::default()));
    let mut after = |change: &dyn Fn(&mut Game)| {
        game.edit::<Transform>(root).translation.z += 1.0;
        game.edit::<Transform>(joint).translation.z -= 1.0;
        change(&mut game);
        let ray = Ray3d::new(Vec3::Z * 5.0, Dir3::NEG_Z);
        game.ask(|it| it.cast_ray(ray, FAR, Layers(1)).map(|hit| hit.point.z))
    };
    assert_eq!(after(&|_| {}), Some(1.0));
    assert_eq!(after(&|game| _ = game.entity(mesh).insert(small.clone())), Some(0.5));
    for entity in [root, mesh] {
        assert_eq!(after(&|game| _ = game.entity(entity).insert(Layers(2))), None);
        assert_eq!(after(&|game| *game.edit(entity) = Layers(1)), Some(0.5));
    }
    // This displaces the mesh, and the root has carried it behind the ray.
    assert_eq!(after(&|game| _ = game.entity(mesh).insert(Segment::ball(0.1))), None);
    assert_eq!(crate::bad_input::faults(&mut game), [(mesh, Fault::SecondShape)]);
}
