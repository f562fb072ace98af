//! Sections of meshes against parry.

use crate::{
    apps::{self, ALL},
    inputs::Inputs,
    table::{Goal, agree, each, race, row},
};
use bevy::prelude::*;
use parry3d::{math::Vector, query::IntersectResult, shape::TriMesh};

const PLANES: usize = 100;

pub fn run(inputs: &Inputs) {
    // parry's section is for manifold meshes, which the levels are not.
    let is_closed = |name: &str| ["spot", "koala", "ball"].iter().any(|it| name.starts_with(it));
    for scene in inputs.meshes.iter().filter(|scene| is_closed(&scene.name)) {
        let mut app = apps::mesh(scene);
        let (geometry, (corners, indices)) = (apps::geometry(&mut app), scene.indexed());
        let lift = |point: Vec3| Vector::from(point.to_array());
        let peer = TriMesh::new(corners.into_iter().map(lift).collect(), indices)
            .expect("it has triangles");
        let planes = scene.rays(PLANES);

        let ours = |plane: Ray3d| geometry.section(plane.origin, plane.direction, ALL);
        let theirs = |Ray3d { origin, direction }| {
            peer.intersection_with_local_plane(lift(*direction), direction.dot(origin), 0.0)
        };
        agree("the lengths of sections", &planes, 0.0, 0.02, |plane| {
            let our_length =
                ours(plane).iter().flat_map(|it| it.sides()).map(|[a, b]| a.distance(b)).sum();
            let their_length = match theirs(plane) {
                IntersectResult::Intersect(lines) => {
                    lines.segments().map(|side| side.length()).sum()
                }
                IntersectResult::Negative | IntersectResult::Positive => 0.0,
            };
            [Some(our_length), Some(their_length)]
        });
        let [ours, theirs] = race([&mut each(&planes, ours), &mut each(&planes, theirs)]);
        row("`section`", &scene.name, ours, ("parry", theirs), Goal::Faster(5.0));
    }
}
