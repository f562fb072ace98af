//! `move_and_slide` among triangles.

use super::speed_kept;
use crate::{
    data,
    game::*,
    reference::paths::{Referee, path},
};
use bevy::prelude::*;
use bevy_geometry_probe::prelude::*;

fn throw_about(triangles: &[[Vec3; 3]], steps: usize) {
    let (mut game, mut dice) = (Game::spatial(), Dice::new(0));
    game.spawn_mesh(mesh_of(triangles), default());
    let region = bounds(triangles.as_flattened().iter().copied());
    let size = region.0.distance(region.1) / 100.0;
    let referee = Referee::new(triangles, 3.0 * size);
    game.ask(|geometry| {
        for body in [
            Segment::ball(size),
            Segment::ball(3.0 * size),
            Segment::capsule(size, 3.0 * size),
            Segment::ball(size / 100.0),
        ] {
            let fits = |at: &Vec3| {
                !geometry.containing(*at, ALL).is_empty()
                    && geometry.overlaps(body, *at, ALL).is_empty()
            };
            let mut at = core::iter::repeat_with(|| dice.among(region)).find(fits).unwrap();
            let mut travelled = 0.0;
            for step in 0..steps {
                let slide = geometry.move_and_slide(
                    body,
                    at,
                    dice.dir3() * size * dice.pick(&[1.0, 10.0, 100.0, 1e4]),
                    ALL,
                );
                if step % 50 == 0 {
                    referee.check(body, &path(at, &slide));
                }
                (travelled, at) = (travelled + at.distance(slide.position), slide.position);
                assert!(fits(&at), "{body:?} at {at}");
            }
            assert!(travelled > 3.0 * size * steps as f32);
        }
    });
}

#[test]
fn bodies_stay_inside_a_torus() {
    throw_about(
        &Vec::from_iter(
            Mesh::from(Torus::new(1.0, 3.0)).triangles().unwrap().map(|triangle| triangle.vertices),
        ),
        500,
    );
}

#[test]
#[ignore = "needs the data sets"]
fn bodies_stay_inside_spot_and_the_koala() {
    throw_about(&data::triangles("spot"), 10_000);
    throw_about(&data::triangles("koala"), 5000);
}

#[test]
fn a_floor_of_ten_thousand_triangles_does_not_snag() {
    for pose in [
        Transform::IDENTITY,
        Transform::from_rotation(Quat::from_rotation_z(0.3)),
        Transform::from_xyz(1e5, 0.0, 1e5),
    ] {
        let mut game = Game::spatial();
        game.spawn_mesh(Plane3d::default().mesh().size(71.0, 71.0).subdivisions(70), pose);
        for (body, heading) in
            [(Segment::ball(0.5), Vec3::X), (Segment::capsule(0.5, 1.0), vec3(0.8, 0.0, 0.6))]
        {
            for (speed, steps) in [(0.25, 200), (50.0, 1)] {
                let from = pose * vec3(-30.0, 0.5 + body.end.y, -20.5);
                let kept = speed_kept(
                    &mut game,
                    body,
                    from,
                    pose.rotation * heading * speed,
                    pose.down() * speed,
                    steps,
                );
                assert!(kept >= 0.99, "{kept} at {pose:?}");
            }
        }
    }
}

#[test]
fn a_capsule_sunk_in_a_floor_rises_out_of_it() {
    let mut game = Game::spatial();
    game.spawn_mesh(Plane3d::default().mesh().size(4.0, 4.0).subdivisions(20), default());
    let slide = game.ask(|geometry| {
        geometry.move_and_slide(Segment::capsule(0.4, 1.0), vec3(0.03, 0.1, 0.07), Vec3::ZERO, ALL)
    });
    assert!(slide.position.abs_diff_eq(vec3(0.03, 0.9, 0.07), 1e-3), "{slide:?}");
}
