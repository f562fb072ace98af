//! Judging the path that a body took, against the parts near it.

use bevy::prelude::*;
use bevy_geometry_probe::{math, prelude::*};
use std::collections::HashMap;

pub fn path<V: math::Vector>(from: V, slide: &Slide<V>) -> Vec<V> {
    [&[from], &slide.corners[..], &[slide.position]].concat()
}

/// Things filed by the cubes that their boxes touch.
pub struct Grid<T> {
    size: f32,
    cells: HashMap<IVec3, Vec<T>>,
}

impl<T: Copy> Grid<T> {
    pub fn new(size: f32, things: &[T], bounds: impl Fn(T) -> (Vec3, Vec3)) -> Self {
        let mut grid = Self { size, cells: HashMap::new() };
        for &thing in things {
            Self::cubes(size, bounds(thing))
                .for_each(|cube| grid.cells.entry(cube).or_default().push(thing));
        }
        grid
    }

    fn cubes(size: f32, (low, high): (Vec3, Vec3)) -> impl Iterator<Item = IVec3> {
        let [low, high] = [low, high].map(|corner| (corner / size).floor().as_ivec3());
        (low.x..=high.x).flat_map(move |x| {
            (low.y..=high.y).flat_map(move |y| (low.z..=high.z).map(move |z| IVec3::new(x, y, z)))
        })
    }

    pub fn near(&self, bounds: (Vec3, Vec3)) -> impl Iterator<Item = T> {
        Self::cubes(self.size, bounds).filter_map(|cube| self.cells.get(&cube)).flatten().copied()
    }
}

/// Checks that a body's path keeps clear of every triangle, by their distance function.
#[cfg(feature = "mesh")]
pub struct Referee(Grid<[Vec3; 3]>);

#[cfg(feature = "mesh")]
impl Referee {
    pub fn new(triangles: &[[Vec3; 3]], cell: f32) -> Self {
        Self(Grid::new(cell, triangles, crate::game::bounds))
    }

    /// The balls at the body's ends and middle cover its axis, so none of it can pass through.
    pub fn check(&self, body: Segment, path: &[Vec3]) {
        use super::{Core, Solid};
        let reach = body.radius + body.start.length().max(body.end.length());
        for leg in path.windows(2) {
            for triangle in self.0.near((leg[0].min(leg[1]) - reach, leg[0].max(leg[1]) + reach)) {
                let (solid, radius) = (
                    Solid {
                        core: Core::Triangle(triangle.map(|corner| corner.as_dvec3())),
                        radius: 0.0,
                    },
                    f64::from(body.radius),
                );
                for offset in [body.start, body.start.midpoint(body.end), body.end] {
                    let track = [leg[0], leg[1]].map(|at| at.as_dvec3() + offset.as_dvec3());
                    let is_far = solid.at_least(track, radius) > 0.0
                        || solid.to_point(track[0]) > radius + track[0].distance(track[1]);
                    assert!(
                        is_far || solid.to_body(track, radius) >= 0.0,
                        "{body:?} sinks into {triangle:?} on {leg:?}"
                    );
                }
            }
        }
    }
}
