//! One mesh against obvhs, Embree and parry3d.

use crate::{
    apps::{self, ALL, FAR},
    inputs::{Inputs, QUERIES, Scene},
    table::{Goal, agree, each, race, row, seconds},
};
use bevy::prelude::*;
use bevy_geometry_probe::prelude::*;
use obvhs::{
    BvhBuildParams, cwbvh::builder::build_cwbvh_from_tris, ray::RayHit, rt_triangle::RtTriangle,
    triangle::Triangle,
};
use parry3d::{query::PointQuery, shape::TriMesh};

pub fn run(inputs: &Inputs) {
    for scene in &inputs.meshes {
        let mut app = apps::mesh(scene);
        let ours = apps::geometry(&mut app);
        rays(scene, &ours);
        against_embree(("Mesh", &scene.name), scene, &ours);
        nearest_and_build(scene, &ours);
    }
}

fn rays(scene: &Scene<3>, ours: &GeometryQuery) {
    let (rays, tolerance) = (scene.rays(QUERIES), scene.size() * 1e-5);
    let triangle = |corners: &[Vec3; 3]| {
        let [v0, v1, v2] = corners.map(|corner| corner.to_array().into());
        Triangle { v0, v1, v2 }
    };
    let triangles: Vec<Triangle> = scene.parts.iter().map(triangle).collect();
    let tree = build_cwbvh_from_tris(&triangles, BvhBuildParams::medium_build(), &mut default());
    let in_order = tree.primitive_indices.iter().map(|&index| &triangles[index as usize]);
    let triangles: Vec<RtTriangle> =
        in_order.map(|triangle| RtTriangle::new(triangle.v0, triangle.v1, triangle.v2)).collect();
    let obvhs = |ray: Ray3d| {
        let (ray, mut hit) = (
            obvhs::ray::Ray::new_inf(ray.origin.to_array().into(), ray.direction.to_array().into()),
            RayHit::none(),
        );
        tree.ray_traverse(ray, &mut hit, |ray, index| triangles[index].intersect(ray))
            .then_some(hit.t)
    };
    let distance = |ray| ours.cast_ray(ray, FAR, ALL).map(|hit| hit.distance);
    agree("obvhs", &rays, tolerance, 0.001, |ray| [distance(ray), obvhs(ray)]);

    let [time, peer] =
        race([&mut each(&rays, |ray| ours.cast_ray(ray, FAR, ALL)), &mut each(&rays, obvhs)]);
    row("Mesh ray", &scene.name, time, ("obvhs", peer), Goal::Faster(2.0));
}

/// Single rays and batches. Without Embree, the rows have only our time.
pub fn against_embree((work, input): (&str, &str), scene: &Scene<3>, ours: &GeometryQuery) {
    let (rays, mut hits) = (scene.rays(QUERIES), Vec::new());
    let (single_work, batch_work) = (format!("{work} ray"), format!("{work} rays in a batch"));
    let mut single = each(&rays, |ray| ours.cast_ray(ray, FAR, ALL));
    let mut batch = || seconds(|| ours.cast_rays(&rays, FAR, ALL, &mut hits)) / rays.len() as f64;
    #[cfg(not(feature = "embree"))]
    {
        crate::table::alone(&single_work, input, &mut single);
        crate::table::alone(&batch_work, input, &mut batch);
    }
    #[cfg(feature = "embree")]
    {
        use crate::embree::{Embree, Update};
        let ((corners, indices), tolerance) = (scene.indexed(), scene.size() * 1e-5);
        let embree = Embree::new(&corners, indices.as_flattened(), Update::Build);
        let distance = |ray| ours.cast_ray(ray, FAR, ALL).map(|hit| hit.distance);
        let packets = rays.as_chunks::<16>().0;
        agree("Embree", &rays, tolerance, 0.001, |ray| [distance(ray), embree.ray(ray)]);
        agree("Embree's packets", packets, tolerance, 0.001, |packet| {
            [distance(packet[9]), embree.packet(&packet)[9]]
        });
        let [one, many, peer, packet] = race([
            &mut single,
            &mut batch,
            &mut each(&rays, |ray| embree.ray(ray)),
            &mut each(packets, |packet| embree.packet(&packet)),
        ]);
        row(&single_work, input, one, ("Embree robust", peer), Goal::Faster(1.0));
        let better = if peer < packet / 16.0 {
            ("Embree robust", peer)
        } else {
            ("Embree robust packets", packet / 16.0)
        };
        row(&batch_work, input, many, better, Goal::Faster(1.5));
    }
}

fn nearest_and_build(scene: &Scene<3>, ours: &GeometryQuery) {
    let (corners, indices) = scene.indexed();
    let corners: Vec<parry3d::math::Vector> =
        corners.iter().map(|corner| corner.to_array().into()).collect();
    let parry = TriMesh::new(corners.clone(), indices.clone()).expect("it has triangles");
    let points: Vec<Vec3> = scene.rays(QUERIES / 10).iter().map(|ray| ray.origin).collect();
    let parry_nearest = |point: Vec3| {
        Vec3::from(parry.project_local_point(point.to_array().into(), false).point.to_array())
    };
    agree("Mesh nearest", &points, scene.size() * 1e-5, 0.002, |point| {
        [
            ours.nearest(point, FAR, ALL).map(|hit| hit.distance),
            Some(parry_nearest(point).distance(point)),
        ]
    });
    let [time, peer] = race([
        &mut each(&points, |point| ours.nearest(point, FAR, ALL)),
        &mut each(&points, parry_nearest),
    ]);
    row("Mesh nearest", &scene.name, time, ("parry3d", peer), Goal::Faster(4.0));

    // Ours is the whole sync that first sees the meshes. Small ones come many at a time, as in a level.
    let (mesh, copies) = (apps::mesh_asset(scene), 5000usize.div_ceil(scene.parts.len()));
    let [time, peer] = race([
        &mut || {
            let mut app = apps::ours::<3>(Layers::NONE);
            (0..copies)
                .for_each(|_| apps::add_instances(&mut app, mesh.clone(), &[Transform::IDENTITY]));
            seconds(|| sync_geometry(app.world_mut())) / copies as f64
        },
        &mut || {
            let inputs = vec![(corners.clone(), indices.clone()); copies];
            let build = |(corners, indices)| TriMesh::new(corners, indices);
            seconds(|| Vec::from_iter(inputs.into_iter().map(build))) / copies as f64
        },
    ]);
    row("Building a mesh's tree", &scene.name, time, ("parry3d", peer), Goal::Faster(2.0));
}
