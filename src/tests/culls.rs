//! The culls for bodies against the exact tests, at the tightest limits that must still keep a part.

use super::{ALL, app, geometry, levels};
use crate::index::Candidate;
use crate::prelude::*;
use crate::search::{HalfSpaceVolume, SweepVolume};
use bevy::prelude::*;
use fastrand::Rng;

fn point(rng: &mut Rng) -> Vec3 {
    let point = (vec3(rng.f32(), rng.f32(), rng.f32()) * 2.0 - 1.0) * 3.0;
    // Whole numbers make parallel edges, and parts with no area.
    if rng.bool() { point.round() } else { point }
}

/// Upright, turned, sheared, mirrored or flattened.
fn pose(rng: &mut Rng, size: f32) -> Transform {
    let turn = if rng.bool() { point(rng) } else { Vec3::ZERO };
    let scales = [1.0, 1.0, 1.0, 1.0, 1.0, 0.3, 4.0, -1.0, 1e-4, 0.0];
    Transform::from_translation(point(rng) * size * rng.choice([0.0, 1.0, 300.0]).unwrap())
        .with_rotation(Quat::from_scaled_axis(turn))
        .with_scale(Vec3::from([(); 3].map(|()| rng.choice(scales).unwrap())))
}

fn spawn(world: &mut World, rng: &mut Rng, size: f32) {
    let parent = world.spawn(pose(rng, size)).id();
    let placed = (ChildOf(parent), pose(rng, size));
    let corners = Vec::from_iter((0..90).map(|_| point(rng) * size));
    match rng.u8(..5) {
        0 => _ = world.spawn((placed, Polyline::open(corners))),
        1 => {
            let mut grid = TileGrid::new(uvec3(13, 9, rng.u32(1..4)), vec3(0.5, 0.7, 1.0) * size);
            (0..40).for_each(|_| grid.set(grid.cell_of(rng.u32(..351)), Tile::FULL));
            world.spawn((placed, grid));
        }
        #[cfg(feature = "mesh")]
        2 | 3 => {
            let mesh = Mesh::new(bevy::mesh::PrimitiveTopology::TriangleList, default())
                .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, corners);
            let mesh = world.get_resource_or_init::<Assets<Mesh>>().add(mesh);
            world.spawn((placed, MeshShape, Mesh3d(mesh)));
        }
        _ => {
            for &[a, b] in corners.as_chunks().0 {
                let radius = rng.choice([0.0, 0.3 * size]).unwrap();
                world.spawn((placed.clone(), Segment::new(a, b).with_radius(radius)));
            }
        }
    }
}

fn body(rng: &mut Rng, size: f32) -> Body {
    let (radius, sides) = (rng.choice([0.0, 0.2 * size]).unwrap(), point(rng).abs() * 0.3 * size);
    let body: Body = match rng.u8(..5) {
        0 => Segment::ball(radius).into(),
        1 => Segment::capsule(radius, size).into(),
        2 => Convex::hull([(); 5].map(|()| point(rng) * 0.2 * size)).with_radius(radius).into(),
        _ => Convex::cuboid(sides.x, sides.y, sides.z).with_radius(radius).into(),
    };
    if rng.bool() { body.rotated(Quat::from_scaled_axis(point(rng))) } else { body }
}

#[test]
fn no_cull_drops_a_part_that_a_body_touches() {
    let (levels, mut touches, mut drops) = (levels(), 0, 0);
    let factor = std::env::var("GEOMETRY_ROUNDS").map_or(1, |factor| factor.parse().unwrap());
    for seed in 0..400 * factor {
        let rng = &mut Rng::with_seed(seed);
        let plugin = if rng.bool() { GeometryProbePlugin::planar() } else { default() };
        let (mut app, size) =
            (app(plugin, levels[rng.usize(..levels.len())]), 10f32.powi(rng.i32(-9..8)));
        spawn(app.world_mut(), rng, size);
        sync_geometry(app.world_mut());
        let (geometry, filter) = (geometry(&mut app), ALL.into());
        let (search, mut parts) = (geometry.search::<Vec3>(&filter), Vec::new());
        search.visit_parts(&HalfSpaceVolume::new(&[]), f32::INFINITY, |candidate, limit| {
            parts.push(*candidate);
            limit
        });
        for _ in 0..parts.len().min(8) {
            let (body, aim) = (body(rng, size), parts[rng.usize(..parts.len())].part.anchor());
            let away = point(rng) * size * rng.choice([0.3, 1.0, 100.0]).unwrap();
            let (local, at) = (search.body(&body).unwrap(), search.point(aim.as_vec3() + away));
            let (placed, direction) = (local.at(at.unwrap()), search.motion(-away).unwrap());
            let direction = direction.normalize_or(bevy::math::DVec3::X);
            for wanted @ Candidate { part, .. } in &parts {
                let name = |it: &Candidate| (it.entity(), it.number);
                let mut offered = Vec::new();
                search.visit_near(&placed, part.distance(&placed), |candidate, limit| {
                    offered.push(name(candidate));
                    limit
                });
                assert!(
                    offered.contains(&name(wanted)),
                    "seed {seed}: at rest, {placed:?} {part:?}"
                );

                let reach = placed.radius + part.radius() + part.margin;
                let Some(travel) = part.time_of_impact(&placed, direction, reach, f64::INFINITY)
                else {
                    continue;
                };
                offered.clear();
                let path = SweepVolume::of(&placed, direction, 0.0);
                search.visit_parts(&path, (travel as f32).next_up(), |candidate, limit| {
                    offered.push(name(candidate));
                    limit
                });
                assert!(
                    offered.contains(&name(wanted)),
                    "seed {seed}: moving, {placed:?} {part:?}"
                );
                (touches, drops) = (touches + 1, drops + parts.len() - offered.len());
            }
        }
    }
    assert!(touches > 10_000 && drops > 5 * touches, "{drops} parts dropped for {touches} touches");
}
