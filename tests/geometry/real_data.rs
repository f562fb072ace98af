//! Brute force on the real levels, maps and meshes.

use crate::{
    data,
    game::*,
    reference::{self, Core, checks, exact},
};
use bevy::prelude::*;
use bevy_geometry_probe::{math, prelude::*};

/// Checks at the identity, and then under random poses of `root`.
fn check_under_poses(game: &mut Game, root: Entity, count: usize) {
    let (mut dice, mut hits) = (Dice::new(7), 0);
    for _ in 0..6 {
        let corners =
            reference::pieces(game).into_iter().flat_map(|piece| match piece.solid.core {
                Core::Segment(ends) => ends,
                Core::Triangle([a, b, _]) => [a, b],
                Core::Plane(point, _) => [point; 2],
            });
        let region = bounds(corners.map(|corner| corner.as_vec3()));
        let size = region.0.distance(region.1);
        hits += checks::all_queries(game, &mut dice, region, size / 150.0, count);
        *game.edit::<Transform>(root) = dice.pose(size, game.is_planar);
    }
    assert!(hits > 20, "only {hits} rays hit");
}

#[test]
#[ignore = "needs the data sets"]
fn queries_agree_on_every_segment_set() {
    for (name, walls) in data::segment_sets() {
        println!("{name}");
        let count = (300_000 / walls.len()).clamp(8, 60);
        let mut game = Game::planar();
        let root = game.spawn(Transform::IDENTITY);
        for (i, &[a, b]) in walls.iter().enumerate() {
            game.spawn((Segment::new(a, b), Layers(1 << (i % 3)), ChildOf(root)));
        }
        check_under_poses(&mut game, root, count);

        let mut game = Game::planar();
        let root = game.spawn((Polyline::from_segments(walls), Layers::ALL));
        check_under_poses(&mut game, root, count);
    }
}

#[cfg(feature = "mesh")]
#[test]
#[ignore = "needs the data sets"]
fn queries_agree_on_every_mesh() {
    for name in ["spot", "recast_dungeon", "koala"] {
        println!("{name}");
        let triangles = data::triangles(name);
        let mut game = Game::spatial();
        let root = game.spawn_mesh(mesh_of(&triangles), Transform::IDENTITY);
        game.entity(root).insert(Layers::ALL);
        check_under_poses(&mut game, root, (300_000 / triangles.len()).clamp(8, 60));
    }
}

#[cfg(feature = "mesh")]
#[test]
#[ignore = "needs the data sets"]
fn containment_agrees_with_the_winding_number() {
    for (name, is_closed) in [("spot", true), ("koala", true), ("recast_dungeon", false)] {
        let (triangles, mut game, mut dice) =
            (data::triangles(name), Game::spatial(), Dice::new(3));
        let pose = dice.pose(5.0, false);
        game.spawn_mesh(mesh_of(&triangles), pose);
        let region = bounds(triangles.as_flattened().iter().copied());
        let mut inside = 0;
        game.ask(|geometry| {
            for _ in 0..200 {
                let point = dice.among(region);
                let solid_angle = |corners: &[Vec3; 3]| {
                    let [a, b, c] = corners.map(|corner| (corner - point).as_dvec3().normalize());
                    2.0 * a.dot(b.cross(c)).atan2(1.0 + a.dot(b) + b.dot(c) + c.dot(a))
                };
                let expected =
                    is_closed && triangles.iter().map(solid_angle).sum::<f64>().abs() > 6.0;
                assert_eq!(
                    geometry.containing(pose * point, ALL).len(),
                    usize::from(expected),
                    "{name} {point}"
                );
                inside += usize::from(expected);
            }
        });
        assert_eq!(inside > 10, is_closed);
    }
}

#[test]
#[ignore = "needs the data sets"]
fn known_numbers_of_pairs_are_found() {
    for (name, pairs) in
        [("freedoom_e1m1", 1_801), ("freedoom_map12", 10_626), ("ne_world_overlay", 195_306)]
    {
        let (walls, mut game) = (data::segments(name), Game::planar());
        game.spawn_walls(&walls);
        game.update();
        assert_eq!(
            (game.intersections().len(), game.intersections().iter().count()),
            (pairs, pairs),
            "{name}"
        );
        assert_eq!(math::all_intersections(&walls).len(), pairs, "{name}");
    }
}

#[test]
#[ignore = "needs the data sets"]
fn nearly_degenerate_pairs_agree_with_exact_arithmetic() {
    for walls in data::HARD.map(data::segments) {
        let mut expected = Vec::new();
        for (i, &a) in walls.iter().enumerate() {
            for (j, &b) in walls.iter().enumerate().skip(i + 1) {
                let boxes_meet = a[0].min(a[1]).cmple(b[0].max(b[1])).all()
                    && b[0].min(b[1]).cmple(a[0].max(a[1])).all();
                if boxes_meet && exact::shared(a, b) != exact::Shared::Nothing {
                    crate::math::check_pair(a, b);
                    expected.push([i as u32, j as u32]);
                }
            }
        }
        assert_eq!(
            Vec::from_iter(math::all_intersections(&walls).into_iter().map(|found| found.0)),
            expected
        );
    }
}
