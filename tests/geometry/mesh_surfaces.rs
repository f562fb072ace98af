//! `MeshSurfaces`, and Bevy 0.20's compressed meshes.

use crate::{game::*, meshes::shoot, posing, reference::drawn};
use bevy::ecs::system::SystemState;
use bevy::mesh::{Indices, PrimitiveTopology, VertexAttributeValues as Values};
use bevy::prelude::*;
use bevy_geometry_probe::prelude::*;

fn surface(game: &mut Game, hit: &Hit) -> Option<SurfacePoint> {
    sync_geometry(game.world_mut());
    SystemState::<MeshSurfaces>::new(game.world_mut()).get(game.world()).unwrap().at(hit)
}

#[test]
fn it_gives_what_the_vertex_shader_gives_for_rays_points_and_bodies() {
    for seed in rounds(20) {
        let (mut game, mut dice) = (posing::game(), Dice::new(seed));
        let troupe = posing::Troupe::new(&mut game, &mut dice);
        for _ in 0..30 {
            troupe.change(&mut game, &mut dice);
            let from = dice.vec3(4.0);
            let hits = game.ask(|geometry| {
                let nearest = geometry.nearest(from, FAR, ALL).unwrap();
                let motion = (nearest.point - from + dice.vec3(0.1)) * 2.0;
                let ray = geometry.cast_ray(Ray3d::new(from, Dir3::new(motion).unwrap()), FAR, ALL);
                [Some(nearest), ray, geometry.sweep(Sphere::new(0.1), from, motion, ALL)]
            });
            for hit in hits.into_iter().flatten() {
                let found = surface(&mut game, &hit).unwrap();
                let (mesh, vertices) =
                    (drawn::mesh(&game, hit.entity), drawn::vertices(&game, hit.entity));
                let indices = mesh.indices().unwrap().iter().skip(3 * hit.part as usize).take(3);
                assert!(indices.eq(found.vertices));
                let Some(Values::Float32x2(uvs)) = mesh.attribute(Mesh::ATTRIBUTE_UV_0) else {
                    panic!()
                };
                let (mut uv, mut normal) = (Vec2::ZERO, Vec3::ZERO);
                for (corner, vertex) in found.vertices.into_iter().enumerate() {
                    assert_near(
                        found.corners[corner].distance(vertices[vertex][0].as_vec3()),
                        0,
                        1e-4,
                    );
                    uv += Vec2::from(uvs[vertex]) * hit.weights[corner];
                    normal += vertices[vertex][1].as_vec3() * hit.weights[corner];
                }
                assert_near(found.point.distance(hit.point), 0, 1e-4);
                assert_near(found.uv.unwrap().distance(uv), 0, 1e-6);
                assert_near((found.normal * normal.length()).distance(normal), 0, 1e-3);
            }
        }
    }
}

#[test]
fn every_triangle_of_a_strip_that_restarts_has_its_own_corners() {
    let corners = crate::meshes::CORNERS;
    let strip = Mesh::new(PrimitiveTopology::TriangleStrip, default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, corners.to_vec())
        .with_inserted_attribute(Mesh::ATTRIBUTE_UV_0, corners.map(|[x, y, _]| [x, y]).to_vec())
        .with_inserted_indices(Indices::U16(vec![0, 1, 2, 3, u16::MAX, 4, 5, 6, 7]));
    for mesh in [strip.clone(), posing::on_one_joint(strip)] {
        let mut game = posing::game();
        posing::Puppet::new(&mut game, mesh);
        for place in [vec2(0.2, 0.1), vec2(0.9, 0.7), vec2(2.1, 0.3), vec2(2.6, 0.9)] {
            let hit = shoot(&mut game, place.x, place.y).unwrap();
            let found = surface(&mut game, &hit).unwrap();
            assert!(
                found.uv.unwrap().abs_diff_eq(place, 1e-6) && found.normal == Dir3::Z,
                "{found:?}"
            );
        }
    }
}

#[test]
fn a_kept_hit_moves_with_its_mesh_until_that_is_gone() {
    let mut game = posing::game();
    let puppet = posing::Puppet::cube(&mut game);
    let hit = shoot(&mut game, 0.25, 0.5).unwrap();
    game.edit::<Transform>(puppet.joint).rotate_y(core::f32::consts::FRAC_PI_2);
    let found = surface(&mut game, &hit).unwrap();
    assert!(found.point.abs_diff_eq(vec3(1.0, 0.5, -0.25), 1e-6));
    assert!(found.normal.abs_diff_eq(Vec3::X, 1e-6));

    crate::mesh_edits::edit(&mut game, puppet.mesh, |mesh| {
        mesh.insert_indices(Indices::U16(vec![]))
    });
    assert_eq!(surface(&mut game, &hit), None);
    game.entity(puppet.root).despawn();
    game.spawn(Segment::ball(1.0));
    let on_ball = shoot(&mut game, 0.0, 0.0).unwrap();
    assert_eq!([hit, on_ball].map(|hit| surface(&mut game, &hit)), [None; 2]);
}

#[cfg(bevy_0_20)]
#[test]
fn a_compressed_mesh_is_hit_where_it_was_before_it_was_compressed() {
    use bevy::mesh::MeshCompressionArgs;
    let mut dice = Dice::new(0);
    let ball = Sphere::new(1.5).mesh().uv(16, 12).translated_by(vec3(0.2, 0.1, -3.0));
    let flat = Plane3d::new(Vec3::Z, Vec2::ONE).mesh().build();
    let weighted = posing::with_skin(ball.clone(), || ([0; 4], [0.3, 0.7, 0.0, 0.0]));
    for mut mesh in [ball, flat, weighted] {
        let Some(Values::Float32x2(uvs)) = mesh.attribute_mut(Mesh::ATTRIBUTE_UV_0) else {
            panic!()
        };
        uvs.as_flattened_mut().iter_mut().for_each(|uv| *uv = *uv * 3.0 - 1.0);
        let compressed = mesh.clone().compressed_mesh(&MeshCompressionArgs::regular()).unwrap();
        assert!(matches!(
            compressed.attribute(Mesh::ATTRIBUTE_POSITION),
            Some(Values::Snorm16x4(_))
        ));
        let mut games = [mesh, compressed].map(|mesh| {
            let mut game = posing::game();
            let puppet = posing::Puppet::new(&mut game, mesh);
            game.edit::<Transform>(puppet.joint).translation.z = 1.0;
            game
        });
        for place in (0..50).map(|_| dice.vec2(0.6)) {
            let [a, b] = games.each_mut().map(|game| {
                let hit = shoot(game, place.x, place.y).unwrap();
                (hit.point, surface(game, &hit).unwrap())
            });
            assert!(a.0.abs_diff_eq(b.0, 1e-3) && a.1.normal.abs_diff_eq(*b.1.normal, 1e-3));
            assert!(a.1.uv.unwrap().abs_diff_eq(b.1.uv.unwrap(), 1e-3), "{a:?} {b:?}");
        }
    }
}
