//! A box body in levels and among boxes, against avian, Box2D and Box3D.

use crate::{
    apps,
    contenders::{Avian2d, Avian3d, Course, Form, Slider},
    inputs::{self, Inputs, Scene},
    table::Goal,
};
#[cfg(feature = "box2d")]
use crate::{box2d::Box2d, box3d::Box3d, contenders::Contender};
use avian2d::prelude::Collider as Collider2d;
use avian3d::prelude::Collider as Collider3d;
use bevy::prelude::*;
use bevy_geometry_probe::prelude::*;
use core::f32::consts::PI;

const SCATTERED: &str = "boxes 20k";

/// A box's full size, and its pose.
pub type Block = (Vec3, Transform);

pub fn run(inputs: &Inputs) {
    inputs.flat.iter().filter(|scene| scene.is_level).for_each(flat_level);
    inputs.meshes.iter().filter(|scene| scene.is_level).for_each(mesh_level);
    if inputs.wants(SCATTERED) {
        among_rectangles();
        among_cuboids();
    }
}

fn against_avian<const N: usize>(course: &Course<N>, avian: &impl Slider) {
    course.sweeps("Box `sweep`", avian, Goal::Faster(4.0));
    course.overlapping("Box `overlapping`", avian, Goal::Faster(4.0));
    course.slides("Box `move_and_slide`", avian, Goal::None);
}

#[cfg(feature = "box2d")]
fn against_c<const N: usize>(course: &Course<N>, peer: &impl Contender) {
    course.sweeps("Box `sweep`", peer, Goal::Faster(2.0));
    course.overlapping("Box `overlapping`", peer, Goal::Faster(2.0));
    course.rays("Ray of 50 m", peer, Goal::Faster(3.0));
}

fn flat_level(scene: &Scene<2>) {
    let scene = scene.in_metres();
    let mut app = apps::entities(&scene);
    let course = Course::<2>::new(&scene.name, &mut app, scene.bounds(), Form::Box);
    let wall = |[a, b]: &[Vec3; 2]| (Collider2d::segment(a.xy(), b.xy()), Transform::IDENTITY);
    Avian2d::with(scene.parts.iter().map(wall), |avian| against_avian(&course, avian));
    #[cfg(feature = "box2d")]
    against_c(&course, &Box2d::of_segments(&scene));
}

fn mesh_level(scene: &Scene<3>) {
    let scene = scene.in_metres();
    let (mut app, (corners, indices)) = (apps::mesh(&scene), scene.indexed());
    // Box3D's rays hit only the fronts of triangles, though its bodies hit both sides.
    let course = Course::<3>::new(&scene.name, &mut app, scene.bounds(), Form::Box).front_only();
    let mesh = (Collider3d::trimesh(corners, indices), Transform::IDENTITY);
    Avian3d::with([mesh], |avian| against_avian(&course, avian));
    #[cfg(feature = "box2d")]
    against_c(&course, &Box3d::of_mesh(&scene));
}

/// Turned boxes with sides of 0.5 to 2 m, one to a square or a cube of side 4 m, and their bounds.
pub fn scattered<const N: usize>() -> (Vec<Block>, (Vec3, Vec3)) {
    let (count, rng) = (20_000, &mut fastrand::Rng::with_seed(4));
    let reach = 2.0 * (count as f32).powf(1.0 / N as f32);
    let block = |_| {
        let axis = if N == 2 { Dir3::Z } else { inputs::direction::<3>(rng) };
        let pose = Transform::from_translation(inputs::point::<N>(rng) * reach)
            .with_rotation(Quat::from_axis_angle(*axis, rng.f32() * PI));
        (1.25 + 0.75 * inputs::point::<3>(rng), pose)
    };
    let corner = vec3(1.0, 1.0, N as f32 - 2.0) * reach;
    ((0..count).map(block).collect(), (-corner, corner))
}

fn among_rectangles() {
    let ((blocks, bounds), mut app) = (scattered::<2>(), apps::ours::<2>(Layers::NONE));
    let convex = |&(size, pose): &Block| (Convex::rectangle(size.x, size.y), pose);
    app.world_mut().spawn_batch(blocks.iter().map(convex));
    let course = Course::<2>::new(SCATTERED, &mut app, bounds, Form::Box);
    let collider = |&(size, pose): &Block| (Collider2d::rectangle(size.x, size.y), pose);
    Avian2d::with(blocks.iter().map(collider), |avian| against_avian(&course, avian));
    #[cfg(feature = "box2d")]
    against_c(&course, &Box2d::of_blocks(&blocks));
}

fn among_cuboids() {
    let ((blocks, bounds), mut app) = (scattered::<3>(), apps::ours::<3>(Layers::NONE));
    let convex = |&(size, pose): &Block| (Convex::cuboid(size.x, size.y, size.z), pose);
    app.world_mut().spawn_batch(blocks.iter().map(convex));
    let course = Course::<3>::new(SCATTERED, &mut app, bounds, Form::Box);
    let collider = |&(size, pose): &Block| (Collider3d::cuboid(size.x, size.y, size.z), pose);
    Avian3d::with(blocks.iter().map(collider), |avian| against_avian(&course, avian));
    #[cfg(feature = "box2d")]
    against_c(&course, &Box3d::of_blocks(&blocks));
}
