//! `sweep` against a search on the distance function.

use crate::{game::*, reference};
use bevy::prelude::*;
use bevy_geometry_probe::prelude::*;

/// On a coarse grid most cases are degenerate: parallel, grazing, in contact, or of no size.
fn check(seed: u64, is_planar: bool) -> [usize; 2] {
    let (mut game, mut dice) = (Game::new(is_planar), Dice::new(seed));
    let point = |dice: &mut Dice, reach: f32| {
        let point = dice.vec3(reach) * vec3(1.0, 1.0, f32::from(!is_planar));
        if seed.is_multiple_of(2) { point.round() } else { point }
    };
    let corners = [(); 3].map(|()| point(&mut dice, 2.4));
    match dice.u8(..5) {
        0 => game.spawn(Plane::new(Dir3::new(corners[0]).unwrap_or(Dir3::X))),
        #[cfg(feature = "mesh")]
        1 | 2 if !is_planar => game.spawn_mesh(mesh_of(&[corners]), default()),
        _ => game.spawn(Segment::new(corners[0], corners[1]).with_radius(dice.pick(&[0.0, 1.0]))),
    };
    let solid = reference::pieces(&mut game)[0].solid;
    let mut counts = [0; 2];
    game.ask(|geometry| {
        for _ in 0..25 {
            let body = Segment::new(Vec3::ZERO, point(&mut dice, 1.4) * dice.pick(&[0.0, 1.0]))
                .with_radius(dice.pick(&[0.5, 1.0]));
            let at = point(&mut dice, 4.0);
            let motion = (point(&mut dice, 2.0) - at) * dice.pick(&[0.0, 1.0, 1.0, 2.0, 2.0]);
            let (axis, radius) = (
                [body.start, body.end].map(|end| end.as_dvec3() + at.as_dvec3()),
                f64::from(body.radius),
            );
            let reaches = |gap| solid.sweep(axis, radius, motion.as_dvec3(), gap);
            let (hit, start) = (geometry.sweep(body, at, motion, ALL), solid.to_body(axis, radius));
            let case = format!("{body:?} from {at} by {motion} at {solid:?}: {hit:?}");
            if start < -2e-3 {
                assert!(
                    hit.is_some_and(
                        |hit| hit.distance == 0.0 && f64::from(hit.depth) >= -start - 1e-5
                    ),
                    "{case}"
                );
            } else if start.abs() < 1e-9 {
                let (digs_in, keeps_out) =
                    (reaches(-2e-3).is_some() || motion == Vec3::ZERO, reaches(-1e-9).is_none());
                assert!(
                    if digs_in {
                        hit.is_some_and(|hit| hit.distance < 1e-4)
                    } else {
                        !keeps_out || hit.is_none()
                    },
                    "{case}"
                );
            } else if start > 2e-3 {
                // Touching counts, so a graze is a hit.
                let (earliest, latest) = (reaches(1e-6), reaches(1e-10));
                assert!(
                    hit.is_some() >= latest.is_some() && hit.is_some() <= earliest.is_some(),
                    "{case}"
                );
                if let Some(hit) = hit {
                    let distance = f64::from(hit.distance);
                    assert!(
                        distance >= earliest.unwrap() - 1e-6
                            && latest.is_none_or(|latest| distance <= latest + 1e-4),
                        "{case}"
                    );
                    let there = axis.map(|end| {
                        end + (motion.normalize() * hit.distance + hit.normal * 0.25).as_dvec3()
                    });
                    assert_near(solid.to_body(there, radius), 0.25, 1e-5);
                    assert_near(solid.to_point(hit.point.as_dvec3()), 0.0, 1e-5);
                }
            }
            counts[usize::from(hit.is_some_and(|hit| hit.distance > 0.0))] += 1;
        }
    });
    counts
}

#[test]
fn it_agrees_with_a_search_on_random_and_degenerate_input() {
    let counts: Vec<[usize; 2]> = rounds(400).map(|seed| check(seed, seed % 6 < 2)).collect();
    assert!([0, 1].iter().all(|&i| counts.iter().map(|count| count[i]).sum::<usize>() > 2000));
}

#[test]
fn from_an_earlier_hit_a_body_may_go_along_or_away_but_not_in() {
    let mut dice = Dice::new(0);
    for seed in 0..200 {
        let (along, origin) = (dice.dir2(), dice.vec2(if seed % 2 == 0 { 1.0 } else { 500.0 }));
        let mut game = Game::planar();
        game.spawn(Polyline::open((-20..=20).map(|i| origin + along * i as f32)));
        game.ask(|geometry| {
            let (body, from, motion) = (
                Segment::capsule(0.5, dice.pick(&[0.0, 1.0])),
                origin + along.perp() * 3.0,
                along * 2.0 - along.perp() * 5.0,
            );
            let at = from
                + motion.normalize() * geometry.sweep(body, from, motion, ALL).unwrap().distance;
            assert_eq!(
                [along * 9.0, along * -9.0, along.perp()]
                    .map(|motion| geometry.sweep(body, at, motion, ALL)),
                [None; 3]
            );
            assert_near(geometry.sweep(body, at, motion, ALL).unwrap().distance, 0.0, 1e-3);
        });
    }
}
