//! The real levels, maps and meshes, which are not part of the project.

use bevy::prelude::*;
use std::{fs, path::PathBuf};

pub const LEVELS: [&str; 3] = ["freedoom_e1m1", "freedoom_e1m7", "freedoom_map12"];
pub const HARD: [&str; 4] =
    ["hard/issue96", "hard/many_rects", "hard/overlapping_segments2", "hard/vertical_ulp_slopes1"];

pub fn read(file: &str) -> String {
    let folder = std::env::var_os("GEOMETRY_DATA").expect("set GEOMETRY_DATA to the data folder");
    let path = PathBuf::from(folder).join(file);
    fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

fn numbers(line: &str) -> Vec<f32> {
    line.split_whitespace().map(|number| number.parse().unwrap()).collect()
}

pub fn segments(name: &str) -> Vec<[Vec2; 2]> {
    let text = read(&format!("segments/{name}.txt"));
    text.lines().map(numbers).map(|n| [vec2(n[0], n[1]), vec2(n[2], n[3])]).collect()
}

pub fn segment_sets() -> impl Iterator<Item = (&'static str, Vec<[Vec2; 2]>)> {
    LEVELS.into_iter().chain(HARD).chain(["ne_world_overlay"]).map(|name| (name, segments(name)))
}

#[cfg(feature = "mesh")]
pub fn triangles(name: &str) -> Vec<[Vec3; 3]> {
    let text = read(&format!("meshes/{name}.obj"));
    let rows = |tag| text.lines().filter_map(move |line| line.strip_prefix(tag)).map(numbers);
    let vertices: Vec<Vec3> = rows("v ").map(|n| Vec3::from_slice(&n)).collect();
    rows("f ").map(|n| [0, 1, 2].map(|corner| vertices[n[corner] as usize - 1])).collect()
}
