//! Sections of meshes.

use super::{Cut, Voxels};
use crate::{data, game::*};
use bevy::prelude::*;
use bevy_geometry_probe::prelude::*;

fn triangles_of(mesh: &Mesh) -> Vec<[Vec3; 3]> {
    mesh.triangles().unwrap().map(|triangle| triangle.vertices).collect()
}

/// By the divergence theorem.
fn volume_of(triangles: &[[Vec3; 3]]) -> f64 {
    let corners = triangles.iter().map(|triangle| triangle.map(|corner| corner.as_dvec3()));
    corners.map(|[a, b, c]| a.dot(b.cross(c)) / 6.0).sum()
}

/// By the solid angle that the triangles subtend.
fn encloses(triangles: &[[Vec3; 3]], point: Vec3) -> bool {
    let angles = triangles.iter().map(|triangle| {
        let [a, b, c] = triangle.map(|corner| (corner - point).as_dvec3().normalize());
        a.dot(b.cross(c)).atan2(1.0 + a.dot(b) + b.dot(c) + c.dot(a))
    });
    angles.sum::<f64>().abs() > 3.0
}

#[test]
fn planes_through_corners_edges_and_faces_give_loops_however_the_mesh_is_wound() {
    let cube = triangles_of(&Cuboid::from_length(1.0).into());
    for seed in rounds(24) {
        let (mut game, mut dice) = (Game::spatial(), Dice::new(seed));
        let (voxels, mut triangles) = (Voxels::new(&mut dice), Vec::new());
        for (cell, &[a, b, c]) in
            voxels.0.iter().flat_map(|cell| cube.iter().map(move |it| (cell, it)))
        {
            let beyond = cell.as_ivec3() + (b - a).cross(c - a).as_ivec3();
            if !voxels.0.iter().any(|other| other.as_ivec3() == beyond) {
                let is_flipped = [false, true, dice.bool()][seed as usize % 3];
                triangles.push(
                    if is_flipped { [c, b, a] } else { [a, b, c] }
                        .map(|it| it + cell.as_vec3() + 0.5),
                );
            }
        }
        let pose = if seed % 2 == 0 { default() } else { dice.pose(5.0, false) };
        game.spawn_mesh(mesh_of(&triangles), pose);
        voxels.check(&mut game, &mut dice, pose);
    }
}

#[test]
fn bevys_meshes_give_loops_across_their_seams() {
    let meshes: [Mesh; 6] = [
        Sphere::new(1.0).mesh().uv(16, 9),
        Sphere::new(1.0).mesh().ico(2).unwrap(),
        Torus::new(0.5, 1.2).mesh().major_resolution(12).minor_resolution(8).build(),
        Cylinder::new(1.0, 2.0).into(),
        Cone::new(1.0, 2.0).into(),
        Capsule3d::new(0.6, 1.0).mesh().longitudes(8).latitudes(8).build(),
    ];
    for (seed, mesh) in (0..).zip(meshes.iter().flat_map(|mesh| [mesh; 2])) {
        let (mut game, mut dice, mut inside) = (Game::spatial(), Dice::new(seed), 0);
        let pose = if seed % 2 == 0 { default() } else { dice.pose(5.0, false) };
        game.spawn_mesh(mesh.clone(), pose);
        let triangles =
            Vec::from_iter(triangles_of(mesh).iter().map(|it| it.map(|corner| pose * corner)));
        for round in 0..60 {
            let point =
                if round < 3 { pose.translation } else { dice.pick(triangles.as_flattened()) };
            let normal =
                if round < 40 { pose.rotation * Dir3::AXES[round % 3] } else { dice.dir3() };
            // A point of a face that lies in the plane has the solid on only one side.
            inside += Cut::new(&mut game, point, normal).assert_fills(
                &mut dice,
                (pose.translation, 1.5),
                |point| {
                    [1e-5, -1e-5]
                        .into_iter()
                        .any(|step| encloses(&triangles, point + normal * step))
                },
            );
        }
        assert!(inside > 100, "mesh {seed}: {inside}");
    }
}

#[test]
fn a_torus_gives_a_loop_and_a_hole_with_their_owner() {
    let mut game = Game::spatial();
    let (owner, mesh) = (game.spawn(MeshShape), game.add_mesh(Torus::new(1.0, 2.0)));
    let entity = game.spawn((mesh, ChildOf(owner)));
    let cut = Cut::new(&mut game, Vec3::ZERO, Dir3::Y);
    let found = cut.sections.iter().map(|it| (it.entity, it.owner, it.area(Dir3::Y).round()));
    assert_eq!(Vec::from_iter(found), [(entity, owner, 12.0), (entity, owner, -3.0)]);
}

#[test]
fn a_face_is_found_far_from_the_origin() {
    for seed in rounds(100) {
        let (mut game, mut dice) = (Game::spatial(), Dice::new(seed));
        let reach = dice.pick(&[10.0, 100.0, 1e3, 1e5]);
        let pose = dice.pose(reach, false).with_scale(Vec3::ONE);
        game.spawn_mesh(Cuboid::from_length(4.0), pose);
        for side in [-2.0, 2.0] {
            let cut = Cut::new(&mut game, pose * (Vec3::Y * side), pose.up());
            cut.assert_loops();
            assert_near(cut.area(), 16.0, 1e-3 + 2e-6 * f64::from(reach));
        }
    }
}

#[test]
fn an_open_mesh_gives_lines_and_the_outline_of_a_face_in_the_plane() {
    for is_wound_alike in [true, false] {
        let (mut game, mut dice) = (Game::spatial(), Dice::new(0));
        let mut sheet =
            triangles_of(&Plane3d::new(Vec3::Y, Vec2::ONE).mesh().subdivisions(3).build());
        sheet.iter_mut().filter(|_| !is_wound_alike && dice.bool()).for_each(|it| it.reverse());
        game.spawn_mesh(mesh_of(&sheet), default());
        // Across triangles, along their edges, and along both borders.
        for x in [0.3, 0.5, -1.0, 1.0] {
            let [section] = &Cut::new(&mut game, Vec3::X * x, Dir3::X).sections[..] else {
                panic!("at {x}")
            };
            let mut ends = section.points.clone();
            ends.sort_by(|a, b| a.z.total_cmp(&b.z));
            assert_eq!(
                (ends, section.is_closed),
                (vec![vec3(x, 0.0, -1.0), vec3(x, 0.0, 1.0)], false)
            );
        }
        for normal in [Dir3::Y, Dir3::NEG_Y] {
            let cut = Cut::new(&mut game, Vec3::ZERO, normal);
            assert_eq!((cut.sections.len(), cut.sections[0].points.len(), cut.area()), (1, 4, 4.0));
        }
    }
}

#[test]
fn solids_that_overlap_in_one_mesh_keep_their_own_areas() {
    for seed in rounds(200) {
        let (mut game, mut dice, mut triangles) = (Game::spatial(), Dice::new(seed), Vec::new());
        // On a small lattice they share corners, edges and faces.
        for _ in 0..5 {
            let [a, b, c, d] = [(); 4].map(|()| dice.vec3(1.49).round());
            let volume = (b - a).cross(c - a).dot(d - a);
            if volume != 0.0 {
                let [a, b] = if volume > 0.0 { [a, b] } else { [b, a] };
                triangles.extend([[a, c, b], [a, b, d], [b, c, d], [c, a, d]]);
                game.spawn(Convex::hull([a, b, c, d]));
            }
        }
        let mesh = game.spawn_mesh(mesh_of(&triangles), default());
        let normal = Dir3::new(dice.vec3(1.49).round()).unwrap_or(Dir3::Y);
        let cut = Cut::new(&mut game, dice.vec3(1.49).round(), normal);
        let signed = cut
            .sections
            .iter()
            .map(|it| it.area(normal) * if it.entity == mesh { 1.0 } else { -1.0 });
        assert!(cut.sections.iter().all(|it| it.is_closed));
        assert_near(signed.sum::<f32>(), 0.0, 1e-5);
    }
}

#[test]
fn no_soup_or_pose_causes_a_panic_a_hang_or_a_nan() {
    let mut found = 0;
    for seed in rounds(300) {
        let (mut game, mut dice) = (Game::new(seed % 4 == 0), Dice::new(seed));
        let corners = Vec::from_iter((0..36).map(|_| dice.vec3(1.49).round()));
        let mut grid = TileGrid::new(UVec3::splat(4), Vec3::ONE);
        let rock =
            grid.add_tile(Convex::hull((0..6).map(|_| dice.vec3(0.3) + 0.5)).with_radius(0.1));
        for cell in Voxels::new(&mut dice).0 {
            grid.set(cell, dice.pick(&[Tile::FULL, Tile::ONE_WAY, rock]));
        }
        let scale =
            Vec3::from([(); 3].map(|()| dice.pick(&[1.0, 1.0, 1.0, -1.0, 0.0, 1e-25, 1e-6, 1e10])));
        let reach = dice.pick(&[0.0, 1.0, 1e9]);
        let pose = dice.pose(reach, false).with_scale(scale);
        let pose = if dice.bool() { pose } else { pose.with_rotation(Quat::IDENTITY) };
        game.spawn((grid, pose));
        game.spawn((Polyline::closed(corners.clone()), Solid, pose));
        game.spawn((
            Convex::hull(corners[..dice.usize(1..6)].to_vec())
                .with_radius(dice.pick(&[0.0, 1e-20, 1.0])),
            pose,
        ));
        if !game.is_planar {
            game.spawn_mesh(mesh_of(corners.as_chunks().0), pose);
        }
        for normal in [Dir3::X, Dir3::Y, dice.dir3()] {
            for section in Cut::new(&mut game, pose * dice.pick(&corners), normal).sections {
                assert!(
                    !section.points.is_empty() && section.points.iter().all(|it| it.is_finite())
                );
                found += 1;
            }
        }
    }
    assert!(found > 3000, "{found}");
}

#[test]
#[ignore = "needs the data sets"]
fn slices_of_real_meshes_add_up_to_their_volumes() {
    for name in ["spot", "koala"] {
        let (mut game, mut dice, triangles) =
            (Game::spatial(), Dice::new(0), data::triangles(name));
        game.spawn_mesh(mesh_of(&triangles), default());
        for normal in [Dir3::X, Dir3::Y, Dir3::NEG_Z, dice.dir3()] {
            let heights = triangles.as_flattened().iter().map(|corner| normal.dot(*corner));
            let (low, high) =
                heights.fold((FAR, -FAR), |(low, high), it| (it.min(low), it.max(high)));
            let step = (high - low) / 500.0;
            let areas = (0..500).map(|i| {
                Cut::new(&mut game, normal * (low + step * (i as f32 + 0.5)), normal).area()
            });
            let error = areas.sum::<f64>() * f64::from(step) / volume_of(&triangles) - 1.0;
            println!("{name} along {:.2}: off by {error:.1e}", *normal);
            assert_near(error, 0.0, 1e-3);
        }
    }
}

#[test]
#[ignore = "needs the data sets"]
fn a_plane_through_any_vertex_of_a_real_mesh_gives_loops() {
    for name in ["spot", "koala"] {
        let (mut game, mut dice, triangles) =
            (Game::spatial(), Dice::new(0), data::triangles(name));
        game.spawn_mesh(mesh_of(&triangles), default());
        let (size, mut loops) = (volume_of(&triangles).cbrt(), 0);
        for round in 0..1000 {
            // Also through a whole edge, and a whole face.
            let [a, b, c] = dice.pick(&triangles);
            let normals = [
                Vec3::AXES[round % 3],
                *dice.dir3(),
                (b - a).cross(*dice.dir3()),
                (b - a).cross(c - a),
            ];
            for (kind, normal) in normals.into_iter().map(|it| Dir3::new(it).unwrap()).enumerate() {
                let cut = Cut::new(&mut game, a, normal);
                cut.assert_loops();
                loops += cut.sections.len();
                let aside = Cut::new(&mut game, a + normal * 2e-5 * size as f32, normal);
                assert!(cut.area() >= 0.0);
                assert!(
                    kind > 1 || (cut.area() - aside.area()).abs() < 1e-2 * size * size,
                    "{name}: {a} {normal:?}"
                );
            }
        }
        println!("{name}: {loops} loops");
        assert!(loops > 4000);
    }
}
