//! Segment intersection in rational arithmetic.

use bevy::prelude::*;
use num_rational::BigRational;
use num_traits::{One, ToPrimitive, Zero};

type Point = [BigRational; 2];

fn exactly(point: Vec2) -> Point {
    [point.x, point.y].map(|x| BigRational::from_float(x).unwrap())
}

fn minus(a: &Point, b: &Point) -> Point {
    [&a[0] - &b[0], &a[1] - &b[1]]
}

fn cross(a: &Point, b: &Point) -> BigRational {
    &a[0] * &b[1] - &a[1] * &b[0]
}

fn dot(a: &Point, b: &Point) -> BigRational {
    &a[0] * &b[0] + &a[1] * &b[1]
}

/// `t` and `u` where the lines meet, unless they are parallel.
pub fn parameters(a: [Vec2; 2], b: [Vec2; 2]) -> Option<[BigRational; 2]> {
    let ([a, b], [c, d]) = (a.map(exactly), b.map(exactly));
    let (ab, cd, ac) = (minus(&b, &a), minus(&d, &c), minus(&c, &a));
    let skew = cross(&ab, &cd);
    (!skew.is_zero()).then(|| [cross(&ac, &cd) / &skew, cross(&ac, &ab) / &skew])
}

pub fn point_at(ends: [Vec2; 2], t: &BigRational) -> Vec2 {
    let [a, b] = ends.map(exactly);
    Vec2::from([0, 1].map(|i| (&a[i] + (&b[i] - &a[i]) * t).to_f32().unwrap()))
}

pub fn is_between(ends: [Vec2; 2], point: Vec2) -> bool {
    let ([a, b], p) = (ends.map(exactly), exactly(point));
    dot(&minus(&p, &a), &minus(&p, &b)) <= Zero::zero()
}

fn is_on(ends: [Vec2; 2], point: Vec2) -> bool {
    let ([a, b], p) = (ends.map(exactly), exactly(point));
    cross(&minus(&b, &a), &minus(&p, &a)).is_zero() && is_between(ends, point)
}

#[derive(Debug, PartialEq)]
pub enum Shared {
    Nothing,
    Crossing(Vec2),
    /// The ends that lie on the other segment: one for a touch, two for an overlap.
    Ends(Vec<Vec2>),
}

pub fn shared(a: [Vec2; 2], b: [Vec2; 2]) -> Shared {
    let mut ends = Vec::new();
    for (end, other) in [(a[0], b), (a[1], b), (b[0], a), (b[1], a)] {
        if is_on(other, end) && !ends.contains(&end) {
            ends.push(end);
        }
    }
    match parameters(a, b) {
        _ if !ends.is_empty() => Shared::Ends(ends),
        Some(both) if both.iter().all(|t| *t > Zero::zero() && *t < One::one()) => {
            Shared::Crossing(point_at(a, &both[0]))
        }
        _ => Shared::Nothing,
    }
}
