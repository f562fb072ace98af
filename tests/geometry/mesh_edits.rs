//! Meshes and polylines that are edited: refits, rebuilds, and what is left alone.

use crate::{bad_input::faults, game::*, reference::checks};
use bevy::mesh::{Indices, VertexAttributeValues as Values};
use bevy::prelude::*;
use bevy_geometry_probe::prelude::*;

/// From -4 to 4 in x and z.
pub fn terrain(side: u32) -> Mesh {
    Plane3d::new(Vec3::Y, Vec2::splat(4.0)).mesh().subdivisions(side - 2).build()
}

/// Edits the mesh of an entity. The next frame announces it.
pub fn edit(game: &mut Game, entity: Entity, edit: impl FnOnce(&mut Mesh)) {
    let id = game.world().get::<Mesh3d>(entity).unwrap().id();
    edit(&mut game.world_mut().resource_mut::<Assets<Mesh>>().get_mut(id).unwrap());
}

pub fn positions(mesh: &mut Mesh) -> &mut [Vec3] {
    let Some(Values::Float32x3(all)) = mesh.attribute_mut(Mesh::ATTRIBUTE_POSITION) else {
        panic!()
    };
    bytemuck::cast_slice_mut(all)
}

/// Moves one point, a run, scattered ones or all, or shuffles them.
fn disturb(points: &mut [Vec3], dice: &mut Dice) {
    let (at, lift) = (dice.usize(..points.len()), dice.vec3(1.0));
    match dice.u8(..9) {
        0 | 1 => points[at] += lift,
        2 | 3 => points[at..].iter_mut().take(40).for_each(|point| *point += lift),
        4 => *points.last_mut().unwrap() += lift,
        5 => points.iter_mut().step_by(at + 1).for_each(|point| *point += lift),
        6 | 7 => points.iter_mut().for_each(|point| *point += dice.vec3(0.05)),
        _ => dice.shuffle(&mut points[at..]),
    }
}

const REGION: (Vec3, Vec3) = (Vec3::splat(-4.0), Vec3::splat(4.0));

/// Each part that a refit leaves out would be missing from its place.
fn assert_every_part_is_in_place(game: &mut Game) {
    let pieces = crate::reference::pieces(game);
    game.ask(|geometry| {
        for piece in pieces {
            let middle = match piece.solid.core {
                crate::reference::Core::Triangle([a, b, c]) => (a + b + c) / 3.0,
                crate::reference::Core::Segment([a, b]) => a.midpoint(b),
                crate::reference::Core::Plane(..) => unreachable!(),
            };
            let found = geometry.overlaps(Segment::ball(1e-4), middle.as_vec3(), ALL);
            assert!(found.iter().any(|hit| (hit.entity, hit.part) == (piece.entity, piece.part)));
        }
    });
}

#[test]
fn an_edited_mesh_agrees_with_brute_force_in_all_its_instances() {
    // The last is large enough to be built and refitted by several tasks.
    for (seed, side) in [(0, 2), (1, 9), (2, 30), (3, 30), (4, 100)] {
        let (mut game, mut dice) = (Game::spatial(), Dice::new(seed));
        let mesh = game.add_mesh(terrain(side));
        let first = game.spawn((MeshShape, mesh.clone()));
        game.spawn((MeshShape, mesh, dice.pose(1.0, false)));
        for _ in rounds(if side > 30 { 5 } else { 15 }) {
            game.update();
            checks::all_queries(&mut game, &mut dice, REGION, 0.2, 2);
            assert_every_part_is_in_place(&mut game);
            edit(&mut game, first, |mesh| match (dice.u8(..6), mesh.indices_mut()) {
                (0, Some(Indices::U32(indices))) => indices.rotate_left(3),
                _ => disturb(positions(mesh), &mut dice),
            });
        }
    }
}

#[test]
fn an_edited_polyline_agrees_with_brute_force() {
    for seed in rounds(12) {
        let (mut game, mut dice) = (Game::new(seed % 2 == 0), Dice::new(seed));
        let count = dice.pick(&[5, 256, 257, 1500]);
        let points = Vec::from_iter(
            (0..count).map(|i| Vec2::from_angle(6.0 * i as f32 / count as f32) * 3.0),
        );
        let line = game.spawn(Polyline::closed(points));
        for _ in 0..15 {
            checks::all_queries(&mut game, &mut dice, REGION, 0.2, 2);
            assert_every_part_is_in_place(&mut game);
            let mut polyline = game.edit::<Polyline>(line);
            match dice.u8(..8) {
                0 => polyline.points_mut().push(dice.vec3(3.0)),
                1 => *polyline = Polyline::open(polyline.points().to_vec()),
                2 => _ = polyline.points_mut(),
                _ => disturb(polyline.points_mut(), &mut dice),
            }
        }
    }
}

#[test]
fn a_bad_edit_is_named_unless_no_triangle_uses_the_vertex() {
    let mut game = Game::spatial();
    let mesh = terrain(2).with_inserted_indices(Indices::U16(vec![0, 1, 2]));
    let entity = game.spawn_mesh(mesh, default());
    game.update();
    for (vertex, position, fault) in [
        (3, Vec3::NAN, None),
        (0, Vec3::NAN, Some(Fault::NonFiniteShape)),
        (0, Vec3::ONE, None),
        (1, Vec3::splat(1e13), Some(Fault::OutOfRange)),
    ] {
        edit(&mut game, entity, |mesh| positions(mesh)[vertex] = position);
        game.update();
        assert_eq!(faults(&mut game), Vec::from_iter(fault.map(|fault| (entity, fault))));
        assert_eq!(game.ask(|it| it.nearest(Vec3::ZERO, FAR, ALL).is_some()), fault.is_none());
    }
}

#[test]
fn a_refit_can_open_a_surface_and_start_an_intersection() {
    let mut game = Game::spatial();
    let cube = game.spawn_mesh(Cuboid::default(), default());
    game.spawn((Segment::ball(0.1), Transform::from_xyz(2.0, 2.0, 2.0)));
    let state = |game: &mut Game| {
        game.update();
        (game.ask(|it| it.containing(Vec3::ZERO, ALL).len()), game.intersections().is_empty())
    };
    assert_eq!(state(&mut game), (1, true));
    edit(&mut game, cube, |mesh| positions(mesh)[0] = Vec3::splat(2.0));
    assert_eq!(state(&mut game), (0, false));
}
