//! A ball and a capsule in levels, against avian, Box2D and Box3D.

use crate::{
    apps,
    contenders::{Avian2d, Avian3d, Course, Form, Slider},
    inputs::{Inputs, Scene},
    table::Goal,
};
#[cfg(feature = "box2d")]
use crate::{box2d::Box2d, box3d::Box3d, contenders::Contender};
use bevy::prelude::*;

pub fn run(inputs: &Inputs) {
    inputs.flat.iter().filter(|scene| scene.is_level).for_each(flat_level);
    inputs.meshes.iter().filter(|scene| scene.is_level).for_each(mesh_level);
}

fn against_avian<const N: usize>(name: &str, course: &Course<N>, avian: &impl Slider, goal: f64) {
    course.overlaps(&format!("{name} `overlaps`"), avian, Goal::None);
    course.sweeps(&format!("{name} `sweep`"), avian, Goal::Faster(goal));
    course.slides(&format!("{name} `move_and_slide`"), avian, Goal::Faster(goal));
}

#[cfg(feature = "box2d")]
fn against_c<const N: usize>(name: &str, course: &Course<N>, peer: &impl Contender, goal: f64) {
    // Box3D stops at the first triangle that it finds, and we list them all.
    if N == 2 {
        course.overlaps(&format!("{name} `overlaps`"), peer, Goal::Faster(1.5));
    }
    course.sweeps(&format!("{name} `sweep`"), peer, Goal::Faster(goal));
}

fn flat_level(scene: &Scene<2>) {
    use avian2d::prelude::Collider;
    let scene = scene.in_metres();
    let mut app = apps::entities(&scene);
    let course = Course::<2>::new(&scene.name, &mut app, scene.bounds(), Form::Ball);
    let wall = |[a, b]: &[Vec3; 2]| (Collider::segment(a.xy(), b.xy()), Transform::IDENTITY);
    Avian2d::with(scene.parts.iter().map(wall), |avian| against_avian("Ball", &course, avian, 3.0));
    #[cfg(feature = "box2d")]
    against_c("Ball", &course, &Box2d::of_segments(&scene), 3.0);
}

fn mesh_level(scene: &Scene<3>) {
    let scene = scene.in_metres();
    let (mut app, (corners, indices)) = (apps::mesh(&scene), scene.indexed());
    let mesh = (avian3d::prelude::Collider::trimesh(corners, indices), Transform::IDENTITY);
    Avian3d::with([mesh], |avian| {
        for (name, form) in [("Ball", Form::Ball), ("Capsule", Form::Capsule)] {
            let course = Course::<3>::new(&scene.name, &mut app, scene.bounds(), form);
            against_avian(name, &course, avian, 5.0);
            #[cfg(feature = "box2d")]
            against_c(name, &course, &Box3d::of_mesh(&scene), 4.0);
            if form == Form::Capsule {
                course.walks("Capsule `walk`");
            }
        }
    });
}
