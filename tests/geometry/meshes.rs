//! `MeshShape`: every way that a mesh can be stored, placed, edited and loaded.

use crate::{game::*, reference::checks};
use bevy::{
    asset::RenderAssetUsages,
    mesh::{Indices, PrimitiveTopology},
    prelude::*,
};
use bevy_geometry_probe::prelude::*;

/// Two squares in the plane z = 0, facing +z, from x = 0 to 1 and from 2 to 3.
pub const CORNERS: [[f32; 3]; 8] = [
    [0., 0., 0.],
    [1., 0., 0.],
    [0., 1., 0.],
    [1., 1., 0.],
    [2., 0., 0.],
    [3., 0., 0.],
    [2., 1., 0.],
    [3., 1., 0.],
];

fn squares(topology: PrimitiveTopology, indices: Option<Indices>) -> Mesh {
    let mut mesh = Mesh::new(topology, default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, CORNERS.to_vec());
    indices.into_iter().for_each(|indices| mesh.insert_indices(indices));
    mesh
}

pub fn shoot(game: &mut Game, x: f32, y: f32) -> Option<Hit> {
    game.ask(|geometry| geometry.cast_ray(Ray3d::new(vec3(x, y, 5.0), Dir3::NEG_Z), FAR, ALL))
}

#[test]
fn lists_and_strips_with_any_indices_are_hit_from_the_front() {
    use PrimitiveTopology::{TriangleList, TriangleStrip};
    let list = [0, 1, 2, 2, 1, 3, 4, 5, 6, 6, 5, 7];
    for mesh in [
        squares(TriangleList, Some(Indices::U16(list.to_vec()))),
        squares(TriangleList, Some(Indices::U32(list.map(u32::from).to_vec()))),
        squares(TriangleList, Some(Indices::U16(list.to_vec()))).with_duplicated_vertices(),
        squares(TriangleStrip, Some(Indices::U16(vec![0, 1, 2, 3, u16::MAX, 4, 5, 6, 7]))),
        squares(TriangleStrip, Some(Indices::U32(vec![0, 1, 2, 3, u32::MAX, 4, 5, 6, 7]))),
    ] {
        let mut game = Game::spatial();
        game.spawn_mesh(mesh, default());
        for (x, y) in [(0.2, 0.05), (0.9, 0.97), (2.1, 0.01), (2.9, 0.9)] {
            let hit = shoot(&mut game, x, y).unwrap();
            assert_eq!((hit.distance, hit.normal, hit.side), (5.0, Dir3::Z, Side::Front), "at {x}");
        }
        assert_eq!(shoot(&mut game, 1.5, 0.5), None);
    }
    let mut game = Game::spatial();
    game.spawn_mesh(squares(TriangleStrip, None), default());
    assert_eq!(shoot(&mut game, 0.9, 0.3).map(|hit| (hit.part, hit.side)), Some((1, Side::Front)));
}

#[test]
fn any_scale_keeps_distances_and_the_outside() {
    for scale in [
        vec3(2.0, 3.0, 4.0),
        vec3(-2.0, 3.0, 4.0),
        vec3(1e-4, 1e3, -4.0),
        vec3(2.0, 3.0, 0.0),
        Vec3::ZERO,
    ] {
        let mut game = Game::spatial();
        game.spawn_mesh(Cuboid::default(), Transform::from_scale(scale));
        let hit = shoot(&mut game, 0.0, 0.0).unwrap();
        assert_near(hit.distance, 5.0 - scale.z.abs() / 2.0, 1e-5);
        assert!(scale.z == 0.0 || hit.side == Side::Front);
    }
}

#[test]
fn sheared_and_flattened_instances_agree_with_brute_force() {
    for seed in rounds(30) {
        let (mut game, mut dice) = (Game::spatial(), Dice::new(seed));
        let squash = Vec3::from([(); 3].map(|()| dice.pick(&[0.0, 0.01, 1.0, 1.0, 5.0])));
        let outer = dice.pose(1.0, false).with_scale(squash);
        let (parent, inner) = (game.spawn(outer), dice.pose(1.0, false));
        let child = game.spawn_mesh(
            Sphere::new(1.0).mesh().ico(2).unwrap(),
            dice.pick(&[inner, Transform::IDENTITY]),
        );
        game.entity(child).insert((ChildOf(parent), Layers::ALL));
        checks::all_queries(&mut game, &mut dice, (Vec3::splat(-4.0), Vec3::splat(4.0)), 0.4, 10);
    }
}

#[test]
fn bevys_own_solids_are_closed() {
    let meshes: [(Mesh, bool); 7] = [
        (Cuboid::default().into(), true),
        (Sphere::default().mesh().uv(24, 12), true),
        (Cylinder::default().into(), true),
        (Capsule3d::default().into(), true),
        (Cone::default().into(), true),
        (Cylinder::default().mesh().without_caps().into(), false),
        (Torus::default().into(), false),
    ];
    for (i, (mesh, holds_centre)) in meshes.into_iter().enumerate() {
        let mut game = Game::spatial();
        game.spawn_mesh(mesh, default());
        assert_eq!(
            game.ask(|geometry| [Vec3::ZERO, Vec3::splat(0.51)]
                .map(|point| geometry.containing(point, ALL).len())),
            [holds_centre.into(), 0],
            "mesh {i}"
        );
    }
}

fn triangles_of(mesh: impl Into<Mesh>, offset: Vec3) -> Vec<[Vec3; 3]> {
    let mesh = mesh.into().translated_by(offset);
    mesh.triangles().unwrap().map(|triangle| triangle.vertices).collect()
}

fn is_inside(triangles: &[[Vec3; 3]], point: Vec3) -> bool {
    let mut game = Game::spatial();
    game.spawn_mesh(mesh_of(triangles), default());
    game.ask(|geometry| !geometry.containing(point, ALL).is_empty())
}

#[test]
fn merged_solids_hold_the_points_where_they_overlap() {
    for seed in rounds(24) {
        let (mut game, mut dice) = (Game::spatial(), Dice::new(seed));
        let centres = [Vec3::ZERO, vec3(0.5, 0.1, 0.2), dice.vec3(0.4), dice.vec3(0.4)];
        // Bevy's spheres have seams.
        let is_round = seed % 2 == 1;
        let solid: Mesh =
            if is_round { Sphere::new(0.5).mesh().uv(32, 18) } else { Cuboid::default().into() };
        let mut triangles = centres.map(|centre| triangles_of(solid.clone(), centre)).concat();
        if seed % 3 == 1 {
            triangles.iter_mut().for_each(|corners| corners.reverse());
        }
        let pose = if seed < 6 { Transform::IDENTITY } else { dice.pose(9.0, false) };
        game.spawn_mesh(mesh_of(&triangles), pose);
        game.ask(|geometry| {
            for point in (0..200).map(|_| dice.vec3(0.8)).chain([vec3(0.25, 0.05, 0.1)]) {
                let norm = |v: Vec3| if is_round { v.length() } else { v.abs().max_element() };
                let gap = centres.map(|centre| norm(point - centre) - 0.5).into_iter();
                let (gap, found) =
                    (gap.fold(FAR, f32::min), geometry.containing(pose * point, ALL));
                assert!(gap.abs() < 0.01 || found.is_empty() == (gap > 0.0), "{seed}: {point}");
            }
        });
    }
}

#[test]
fn a_cavity_is_outside_and_a_mesh_of_mixed_windings_has_an_inside() {
    let [outer, mut inner] =
        [4.0, 2.0].map(|size| triangles_of(Cuboid::from_length(size), default()));
    inner.iter_mut().for_each(|corners| corners.reverse());
    let (mut hollow, mut dice) = ([outer, inner].concat(), Dice::new(0));
    for _ in 0..20 {
        let found = [0.1, 1.5, 2.5].map(|x| is_inside(&hollow, Vec3::splat(x)));
        assert_eq!(found, [false, true, false]);
        hollow[dice.usize(..24)].reverse();
    }
}

#[test]
fn a_loop_inside_a_loop_is_a_hole_whichever_way_it_runs() {
    for mirror in [Vec3::ONE, vec3(-1.0, 1.0, 1.0)] {
        let [outer, inner] = [4.0, 2.0].map(|size| Polyline::from(Rectangle::from_length(size)));
        let inner = inner.parts().map(|ends| ends.map(|end| end * mirror));
        let mut game = Game::planar();
        game.spawn(Polyline::from_segments(outer.parts().chain(inner)));
        let count = |x| game.ask(|geometry| geometry.containing(Vec2::splat(x), ALL).len());
        assert_eq!([0.1, 1.5, 2.5].map(count), [0, 1, 0]);
    }
}

#[test]
fn one_missing_triangle_opens_a_mesh() {
    let mut dice = Dice::new(0);
    for mesh in [Sphere::new(1.0).mesh().ico(15).unwrap(), Sphere::new(1.0).mesh().uv(80, 40)] {
        let whole = triangles_of(mesh, Vec3::ZERO);
        assert!(is_inside(&whole, Vec3::ZERO));
        for _ in 0..10 {
            let mut holed = whole.clone();
            holed.swap_remove(dice.usize(..whole.len()));
            assert!(!is_inside(&holed, Vec3::ZERO));
        }
        // With every corner moved by rounding, every edge is a seam.
        let shaken = whole.iter().map(|corners| corners.map(|corner| corner + dice.vec3(1e-7)));
        assert!(is_inside(&Vec::from_iter(shaken), Vec3::ZERO));
    }
}

#[test]
fn a_fine_mesh_far_away_keeps_its_inside() {
    // Out there the margin is as wide as a triangle, so every ray comes near an edge.
    let (centre, mut dice) = (Vec3::splat(1e5), Dice::new(0));
    for mesh in [Sphere::new(2.0).mesh().ico(20).unwrap(), Sphere::new(2.0).mesh().uv(100, 50)] {
        let mut game = Game::spatial();
        game.spawn_mesh(mesh, Transform::from_translation(centre));
        game.ask(|geometry| {
            for offset in (0..100).map(|_| dice.vec3(2.0)) {
                let (gap, found) =
                    (offset.length() - 2.0, geometry.containing(centre + offset, ALL));
                assert!(gap.abs() < 0.6 || found.is_empty() == (gap > 0.0), "{offset}");
            }
        });
    }
}

#[test]
fn it_follows_late_loads_edits_and_removal() {
    let mut game = Game::spatial();
    let handle = game.world().resource::<Assets<Mesh>>().reserve_handle();
    game.spawn((MeshShape, children![(Mesh3d(handle.clone()), Transform::IDENTITY)]));
    let mut after = |change: &dyn Fn(&mut Assets<Mesh>)| {
        change(&mut game.world_mut().resource_mut());
        game.update();
        shoot(&mut game, 0.0, 0.0).map(|hit| hit.distance)
    };
    assert_eq!(after(&|_| {}), None);
    assert_eq!(
        after(&|meshes| meshes.insert(&handle, Cuboid::from_length(2.0).into()).unwrap()),
        Some(4.0)
    );
    assert_eq!(after(&|meshes| meshes.get_mut(&handle).unwrap().translate_by(Vec3::Z)), Some(3.0));
    assert_eq!(
        after(&|meshes| meshes.insert(&handle, Cuboid::from_length(8.0).into()).unwrap()),
        Some(1.0)
    );
    assert_eq!(after(&|meshes| _ = meshes.remove(&handle)), None);
}

#[test]
fn an_unreadable_mesh_is_named_and_returns_when_mended() {
    let mut uploaded = Mesh::from(Cuboid::default());
    uploaded.asset_usage = RenderAssetUsages::RENDER_WORLD;
    uploaded.take_gpu_data().unwrap();
    for (mesh, fault) in [
        (uploaded, Fault::MeshNotOnCpu),
        (squares(PrimitiveTopology::LineList, None), Fault::MeshNotTriangles),
        (Mesh::new(PrimitiveTopology::TriangleList, default()), Fault::MeshWithoutPositions),
        (
            squares(PrimitiveTopology::TriangleList, Some(Indices::U16(vec![0, 1, 8]))),
            Fault::MeshBadIndex { index: 8, vertices: 8 },
        ),
        (mesh_of(&[[Vec3::X, Vec3::NAN, Vec3::Y]]), Fault::NonFiniteShape),
    ] {
        let mut game = Game::spatial();
        let entity = game.spawn_mesh(mesh, default());
        assert_eq!(crate::bad_input::faults(&mut game), [(entity, fault)]);
        let handle = game.edit::<Mesh3d>(entity).id();
        game.world_mut()
            .resource_mut::<Assets<Mesh>>()
            .insert(handle, Cuboid::default().into())
            .unwrap();
        game.update();
        assert!(
            crate::bad_input::faults(&mut game).is_empty() && shoot(&mut game, 0.0, 0.0).is_some()
        );
    }
    let mut game = Game::planar();
    let entity = game.spawn_mesh(Cuboid::default(), default());
    assert_eq!(crate::bad_input::faults(&mut game), [(entity, Fault::MeshInPlanarMode)]);
}
