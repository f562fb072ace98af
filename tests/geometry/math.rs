//! The plain functions.

use crate::{
    game::*,
    reference::{
        Core, Solid,
        exact::{self, Shared},
    },
};
use bevy::prelude::*;
use bevy_geometry_probe::math::*;
use num_rational::BigRational;
use num_traits::{One, ToPrimitive, Zero};

pub const AB: [Vec2; 2] = [vec2(288.0, 104.96), vec2(496.0, 29.44)];
pub const CD: [Vec2; 2] = [vec2(344.0, 26.88), vec2(472.0, 108.8)];
pub const E: Vec2 = vec2(401.570_56, 63.725_15);

#[test]
fn the_worked_example_comes_out() {
    let Some(SegmentIntersection::Cross { point, t, u }) = intersect_segments(AB, CD) else {
        panic!()
    };
    assert!(point.abs_diff_eq(E, 4e-5));
    assert_near(t, 0.546_012_27, 1e-7);
    assert_near(u, 0.449_769_94, 1e-7);
    assert_eq!(
        intersect_lines(AB, CD),
        Some(LineIntersection { point, t, u, along: [Along::On; 2] })
    );
    assert!(is_between(CD, point));
    assert_near((point - CD[0]).dot(point - CD[1]), -5715.4518, 2e-3);
}

/// Two segments on a small grid, so that many touch, then scaled, shifted and nudged by an ulp.
fn awkward_pair(dice: &mut Dice) -> [[Vec2; 2]; 2] {
    let scale = dice.pick(&[1.0, 1.0, 0.1, 1e-20, 3e17, 1e-42]);
    let shift = dice.vec2(scale) * dice.pick(&[0.0, 0.0, 1e-9, 1.0, 1e5]);
    let slope = dice.pick(&[None, None, Some(0.3), Some(1.0)]);
    [[(); 2]; 2].map(|ends| {
        ends.map(|()| {
            let x = dice.i8(-3..4).into();
            let point =
                vec2(x, slope.map_or(dice.i8(-3..4).into(), |slope| slope * x)) * scale + shift;
            point.with_y(dice.pick(&[
                point.y,
                point.y,
                point.y,
                point.y.next_up(),
                point.y.next_down(),
            ]))
        })
    })
}

#[track_caller]
fn assert_within_ulps(actual: Vec2, expected: Vec2, of: [Vec2; 2]) {
    let size = expected.abs().max_element() + 1e-2 * (of[0].abs() + of[1].abs()).max_element();
    assert!(
        actual.abs_diff_eq(expected, 2.0 * f32::EPSILON * size + 3e-45),
        "{actual:?} is not {expected:?}"
    );
}

pub fn check_pair(a: [Vec2; 2], b: [Vec2; 2]) {
    match (intersect_segments(a, b), exact::shared(a, b)) {
        (None, Shared::Nothing) => {}
        (Some(SegmentIntersection::Cross { point, .. }), Shared::Crossing(expected)) => {
            assert_within_ulps(point, expected, a)
        }
        (Some(SegmentIntersection::Touch { point, .. }), Shared::Ends(ends)) => {
            assert_eq!(ends, [point])
        }
        (Some(SegmentIntersection::Overlap { start, end }), Shared::Ends(ends)) => {
            assert!(ends == [start, end] || ends == [end, start]);
            assert!(
                (end.as_dvec2() - start.as_dvec2()).dot(a[1].as_dvec2() - a[0].as_dvec2()) > 0.0
            );
        }
        (ours, expected) => panic!("{a:?} and {b:?} give {ours:?}, not {expected:?}"),
    }
}

#[test]
fn segments_meet_as_exact_arithmetic_says_in_every_order() {
    for seed in rounds(1500) {
        let [[a, b], [c, d]] = awkward_pair(&mut Dice::new(seed));
        for (first, second) in
            [([a, b], [c, d]), ([b, a], [c, d]), ([d, c], [a, b]), ([c, d], [b, a])]
        {
            check_pair(first, second);
        }
        assert_eq!(is_between([a, b], c), exact::is_between([a, b], c));
    }
}

#[test]
fn lines_meet_as_exact_arithmetic_says() {
    let along = |t: &BigRational| {
        if *t < Zero::zero() {
            Along::Before
        } else if *t > One::one() {
            Along::Past
        } else {
            Along::On
        }
    };
    for seed in rounds(3000) {
        let [a, b] = awkward_pair(&mut Dice::new(seed));
        let expected = exact::parameters(a, b).filter(|both| {
            exact::point_at(a, &both[0]).is_finite()
                && both.iter().all(|t| t.to_f32().unwrap().is_finite())
        });
        assert_eq!(intersect_lines(a, b).is_some(), expected.is_some(), "{a:?} {b:?}");
        let Some((ours, [t, u])) = intersect_lines(a, b).zip(expected) else { continue };
        assert_eq!(ours.along, [along(&t), along(&u)]);
        assert_eq!(
            ours.along,
            [ours.t, ours.u].map(|t| along(&BigRational::from_float(t).unwrap()))
        );
        assert_near(ours.t, t.to_f64().unwrap(), 3e-7 * f64::from(ours.t.abs()) + 2e-45);
        assert_within_ulps(ours.point, exact::point_at(a, &t), a);
    }
}

#[test]
fn all_intersections_is_every_pair_in_order() {
    for seed in rounds(40) {
        let mut dice = Dice::new(seed);
        let mut segments: Vec<[Vec2; 2]> =
            (0..dice.usize(..150)).flat_map(|_| awkward_pair(&mut dice)).collect();
        segments.retain(|[a, _]| seed % 2 == 0 || a.length() < 10.0);
        segments.push([Vec2::NAN, Vec2::ZERO]);
        check_all_pairs(&segments);
    }
}

#[test]
fn all_intersections_takes_any_number_with_outliers_and_repeats() {
    for count in [0, 1, 2, 63, 64, 65, 255, 256, 257, 513, 1500] {
        for seed in rounds(3) {
            let mut dice = Dice::new(seed);
            let mut segments: Vec<[Vec2; 2]> = Vec::new();
            while segments.len() < count {
                let start = dice.vec2(20.0).round();
                segments.push(match dice.u32(..100) {
                    0 => [start * dice.pick(&[1e5, 1e10, 1e30]); 2],
                    1 => [start, Vec2::new(dice.pick(&[f32::NAN, f32::INFINITY]), 0.0)],
                    2..10 => [Vec2::ZERO, Vec2::ONE],
                    10..14 => awkward_pair(&mut dice)[0],
                    _ => [start, start + dice.vec2(3.0).round()],
                });
            }
            check_all_pairs(&segments);
        }
    }
}

fn check_all_pairs(segments: &[[Vec2; 2]]) {
    let pairs = (0..segments.len()).flat_map(|i| (i + 1..segments.len()).map(move |j| [i, j]));
    let expected = pairs.filter_map(|[i, j]| {
        Some(([i as u32, j as u32], intersect_segments(segments[i], segments[j])?))
    });
    assert_eq!(all_intersections(segments), expected.collect::<Vec<_>>());
}

#[test]
fn closest_points_are_as_near_as_a_search_finds() {
    for seed in rounds(2000) {
        let mut dice = Dice::new(seed);
        let mut point = || if seed % 2 == 0 { dice.vec3(2.0).round() } else { dice.vec3(2.0) };
        let a = [point(), point()];
        let start = point();
        let b = [start, if seed % 3 == 0 { start + (a[1] - a[0]) * 0.7 } else { point() }];
        let solid = |ends: [Vec3; 2]| Solid {
            core: Core::Segment(ends.map(|end| end.as_dvec3())),
            radius: 0.0,
        };
        let [on_a, on_b] = closest_points(a, b);
        assert_near(
            solid(a).to_point(on_a.as_dvec3()) + solid(b).to_point(on_b.as_dvec3()),
            0.0,
            1e-6,
        );
        assert_near(on_a.distance(on_b), solid(b).to_body(a.map(|end| end.as_dvec3()), 0.0), 1e-6);
        assert_near(
            nearest_on_segment(a, start).point.distance(start),
            solid(a).to_point(start.as_dvec3()),
            1e-6,
        );
    }
}

#[test]
fn projections_take_any_length() {
    for length in [1e-30, 1.0, 7.0, 1e30] {
        assert_eq!(project(vec3(3.0, 4.0, 5.0), Vec3::Y * length), vec3(0.0, 4.0, 0.0));
        assert!(
            project_on_plane(vec2(3.0, 4.0), Vec2::NEG_Y * length)
                .abs_diff_eq(vec2(3.0, 0.0), 1e-12)
        );
    }
    assert_eq!(
        (project(Vec2::ONE, Vec2::ZERO), project_on_plane(Vec2::ONE, Vec2::ZERO)),
        (Vec2::ZERO, Vec2::ONE)
    );
    assert_eq!(foot_on_line([Vec2::ONE; 2], Vec2::X), LinePoint { point: Vec2::ONE, t: 0.0 });
    assert_eq!(
        foot_on_axis(Vec3::X, Dir3::NEG_Y, vec3(5.0, 2.0, 1.0)),
        LinePoint { point: vec3(1.0, 2.0, 0.0), t: -2.0 }
    );
    assert!(foot_on_line([vec2(-1e4, 0.0), Vec2::ZERO], vec2(1e-9, 1.0)).t > 1.0);
}

#[test]
fn planes_meet_lines_segments_and_planes() {
    let floor = FlatPlane::new(vec3(9.0, 1.0, 9.0), Vec3::Y * 3.0);
    let post = [vec3(2.0, 5.0, 0.0), vec3(2.0, 3.0, 0.0)];
    assert_eq!(
        floor.intersect_line(post),
        Some(PlaneCrossing { point: vec3(2.0, 1.0, 0.0), t: 2.0, along: Along::Past })
    );
    assert_eq!(floor.intersect_segment(post), None);
    assert_eq!(floor.intersect_segment([post[0], Vec3::Y]).map(|crossing| crossing.t), Some(1.0));
    assert_eq!(floor.intersect_line([Vec3::ZERO, Vec3::X]), None);
    assert_eq!(
        floor.intersect_segment([Vec3::Y, Vec3::ONE]).map(|crossing| crossing.point),
        Some(Vec3::Y)
    );
    assert_eq!(floor.project_segment(post), [vec3(2.0, 1.0, 0.0); 2]);
    assert_eq!(
        (floor.signed_distance(Vec3::ZERO), floor.project_along(Vec3::ZERO, Vec3::X)),
        (-1.0, None)
    );

    let slope = FlatPlane::new(vec3(4.0, 0.0, 0.0), vec3(1.0, 1.0, 0.0));
    let line = floor.intersect_plane(slope).unwrap();
    assert_eq!((line.origin.xy(), line.direction.abs()), (vec2(3.0, 1.0), Vec3::Z));
    assert_eq!(floor.intersect_plane(FlatPlane::new(Vec3::ZERO, Dir3::NEG_Y)), None);
    assert_eq!(
        FlatPlane::new(Vec2::Y, Dir2::Y).intersect_plane(FlatPlane::new(Vec2::X * 4.0, Vec2::ONE)),
        Some(vec2(3.0, 1.0))
    );
}
