//! Scenes, generated or read from files, and the queries to ask of them.

use crate::table::median;
use bevy::prelude::*;
use fastrand::Rng;
use std::{error::Error, fs, path::Path};

pub const QUERIES: usize = 50_000;

/// Segments if `N` is 2, and triangles if it is 3.
pub struct Scene<const N: usize> {
    pub name: String,
    pub parts: Vec<[Vec3; N]>,
    /// Bodies are timed on it too.
    pub is_level: bool,
}

pub struct Inputs {
    pub flat: Vec<Scene<2>>,
    pub meshes: Vec<Scene<3>>,
    /// The data sets, if they were given.
    pub folder: Option<std::path::PathBuf>,
    names: Option<String>,
}

impl Inputs {
    /// Real files from `folder`, or else generated scenes. `names` keeps those whose names hold one of its words.
    pub fn new(folder: Option<&Path>, names: Option<&str>) -> Result<Self, Box<dyn Error>> {
        let (mut flat, mut meshes) = match folder {
            Some(folder) => (
                read_all(&folder.join("segments"), "txt", segments)?,
                read_all(&folder.join("meshes"), "obj", triangles)?,
            ),
            None => {
                let balls = [ball("ball 2k", 2000), ball("ball 100k", 100_000)];
                (generated(), generated().into_iter().chain(balls).collect())
            }
        };
        flat.retain(|scene| is_named(names, &scene.name));
        meshes.retain(|scene| is_named(names, &scene.name));
        Ok(Self { flat, meshes, folder: folder.map(Into::into), names: names.map(String::from) })
    }

    /// For the inputs that a section makes for itself.
    pub fn wants(&self, name: &str) -> bool {
        is_named(self.names.as_deref(), name)
    }
}

fn is_named(names: Option<&str>, name: &str) -> bool {
    names.is_none_or(|names| names.split(',').any(|word| name.contains(word)))
}

type Parts<const N: usize> = Result<Vec<[Vec3; N]>, Box<dyn Error>>;

fn read_all<const N: usize>(
    folder: &Path,
    extension: &str,
    parse: fn(&str) -> Parts<N>,
) -> Result<Vec<Scene<N>>, Box<dyn Error>> {
    let mut scenes = Vec::new();
    for entry in fs::read_dir(folder).map_err(|error| format!("{}: {error}", folder.display()))? {
        let path = entry?.path();
        if path.extension().is_some_and(|found| found == extension) {
            let parts = parse(&fs::read_to_string(&path)?)
                .map_err(|error| format!("{}: {error}", path.display()))?;
            let is_level = N == 3 || parts.len() < 50_000;
            scenes.push(Scene {
                name: path.file_stem().unwrap_or_default().display().to_string(),
                parts,
                is_level,
            });
        }
    }
    scenes.sort_by_key(|scene| scene.parts.len());
    Ok(scenes)
}

fn numbers<const N: usize>(line: &str) -> Result<[f32; N], Box<dyn Error>> {
    let numbers: Result<Vec<f32>, _> = line.split_whitespace().map(str::parse).collect();
    Ok(numbers
        .ok()
        .and_then(|numbers| numbers.try_into().ok())
        .ok_or_else(|| format!("expected {N} numbers in \"{line}\""))?)
}

fn segments(text: &str) -> Parts<2> {
    let lines = text.lines().filter(|line| !line.trim().is_empty());
    lines
        .map(|line| numbers(line).map(|[ax, ay, bx, by]| [vec3(ax, ay, 0.0), vec3(bx, by, 0.0)]))
        .collect()
}

fn triangles(text: &str) -> Parts<3> {
    let rows = |tag| text.lines().filter_map(move |line| line.strip_prefix(tag)).map(numbers::<3>);
    let vertices: Vec<[f32; 3]> = rows("v ").collect::<Result<_, _>>()?;
    let corner = |number: f32| {
        vertices
            .get((number as usize).wrapping_sub(1))
            .map(|&at| Vec3::from(at))
            .ok_or(format!("no vertex {number}"))
    };
    rows("f ")
        .map(|face| face.and_then(|[a, b, c]| Ok([corner(a)?, corner(b)?, corner(c)?])))
        .collect()
}

/// A point of the cube from -1 to 1, or of the square if `N` is 2.
pub fn point<const N: usize>(rng: &mut Rng) -> Vec3 {
    (vec3(rng.f32(), rng.f32(), rng.f32()) * 2.0 - 1.0) * vec3(1.0, 1.0, N as f32 - 2.0)
}

pub fn direction<const N: usize>(rng: &mut Rng) -> Dir3 {
    let in_ball = core::iter::repeat_with(|| point::<N>(rng))
        .find(|point| (0.01..1.0).contains(&point.length_squared()));
    in_ball.and_then(|point| Dir3::new(point).ok()).unwrap_or(Dir3::X)
}

/// From anywhere between two corners, in any direction, without end.
pub fn rays<const N: usize>((low, high): (Vec3, Vec3)) -> impl Iterator<Item = Ray3d> {
    let mut rng = Rng::with_seed(2);
    core::iter::repeat_with(move || {
        let origin = low.midpoint(high) + point::<N>(&mut rng) * (high - low) / 2.0;
        Ray3d::new(origin, direction::<N>(&mut rng))
    })
}

/// Half the side of a world that gives each of `count` parts a square or a cube of side 2.
fn reach<const N: usize>(count: usize) -> f32 {
    (count as f32).powf(1.0 / N as f32)
}

/// Parts about as large as the spaces between them.
pub fn random<const N: usize>(name: &str, count: usize) -> Scene<N> {
    let rng = &mut Rng::with_seed(count as u64);
    let part = |_| {
        let centre = point::<N>(rng) * reach::<N>(count);
        [(); N].map(|()| centre + point::<N>(rng))
    };
    Scene {
        name: name.into(),
        parts: (0..count).map(part).collect(),
        is_level: N == 2 && count == 100_000,
    }
}

fn generated<const N: usize>() -> Vec<Scene<N>> {
    let (count, rng) = (20_000, &mut Rng::with_seed(1));
    let reach = reach::<N>(count);
    let scene =
        |name: &str, parts| Scene { name: name.into(), parts, is_level: name.starts_with("grid") };
    let diagonal = vec3(1.0, 1.0, N as f32 - 2.0) * reach * 0.1;
    let diagonals = (0..count).map(|_| {
        let centre = point::<N>(rng) * reach;
        core::array::from_fn(|corner| {
            centre + point::<N>(rng) * 0.2 + if corner == 0 { -diagonal } else { diagonal }
        })
    });
    let diagonals = scene("diagonals 20k", diagonals.collect());
    let centres: Vec<Vec3> = (0..40).map(|_| point::<N>(rng) * reach * 2.0).collect();
    let clusters = (0..count).map(|i| {
        let centre = centres[i % 40] + direction::<N>(rng) * rng.f32() * reach * 0.1;
        [(); N].map(|()| centre + point::<N>(rng) * 0.3)
    });
    let clusters = scene("clusters 20k", clusters.collect());
    // A maze: unit walls on a lattice, of which a triangle is half.
    let mut cells: Vec<[Vec3; N]> = (0..count * 2)
        .map(|_| {
            let (corner, axis) = ((point::<N>(rng) * reach * 0.6).round(), rng.usize(..N));
            core::array::from_fn(
                |i| if i == 0 { corner } else { corner + Vec3::AXES[(axis + i) % N] },
            )
        })
        .collect();
    let mut seen = std::collections::HashSet::new();
    cells.retain(|corners| {
        seen.insert(corners.map(|corner| corner.as_ivec3())) && seen.len() <= count
    });
    vec![
        random("random 100", 100),
        diagonals,
        clusters,
        scene("grid 20k", cells),
        random("random 100k", 100_000),
        random("random 1M", 1_000_000),
    ]
}

/// A closed and lumpy surface of about `count` triangles.
fn ball(name: &str, count: usize) -> Scene<3> {
    let mesh = Sphere::new(1.0)
        .mesh()
        .ico((count as f32 / 20.0).sqrt() as u32 - 1)
        .expect("few enough subdivisions");
    let lumpy = |point: Vec3| point * (1.0 + 0.25 * (5.0 * point).map(f32::sin).element_product());
    let parts = mesh
        .triangles()
        .expect("a triangle list")
        .map(|triangle| triangle.vertices.map(lumpy))
        .collect();
    Scene { name: name.into(), parts, is_level: true }
}

impl<const N: usize> Scene<N> {
    pub fn bounds(&self) -> (Vec3, Vec3) {
        self.parts
            .as_flattened()
            .iter()
            .fold((Vec3::MAX, Vec3::MIN), |(low, high), &point| (low.min(point), high.max(point)))
    }

    pub fn size(&self) -> f32 {
        let (low, high) = self.bounds();
        low.distance(high)
    }

    pub fn scaled(&self, scale: f32) -> Self {
        let parts = self.parts.iter().map(|corners| corners.map(|corner| corner * scale)).collect();
        Self { name: self.name.clone(), parts, is_level: self.is_level }
    }

    /// From anywhere in the scene's box, in any direction.
    pub fn rays(&self, count: usize) -> Vec<Ray3d> {
        rays::<N>(self.bounds()).take(count).collect()
    }

    /// Corners with each position once, and the parts as indices, as a file would hold them.
    pub fn indexed(&self) -> (Vec<Vec3>, Vec<[u32; N]>) {
        let (mut corners, mut known) = (Vec::new(), std::collections::HashMap::new());
        let mut index = |corner: Vec3| {
            *known.entry(corner.to_array().map(f32::to_bits)).or_insert_with(|| {
                corners.push(corner);
                corners.len() as u32 - 1
            })
        };
        let indices = self.parts.iter().map(|part| part.map(&mut index)).collect();
        (corners, indices)
    }
}

impl Scene<2> {
    /// The median length of a segment.
    pub fn usual_wall(&self) -> f32 {
        median(self.parts.iter().map(|[a, b]| a.distance(*b).into()).collect()) as f32
    }

    /// In the units that the peers' tolerances assume. The usual wall becomes 2 m long, and the
    /// shortest are dropped, as Box2D refuses them.
    pub fn in_metres(&self) -> Self {
        let mut scene = self.scaled(2.0 / self.usual_wall());
        scene.parts.retain(|[a, b]| a.distance(*b) > 0.01);
        scene
    }
}

impl Scene<3> {
    /// In the units that the peers' tolerances assume, as a level that is 80 m across.
    pub fn in_metres(&self) -> Self {
        self.scaled(80.0 / self.size())
    }
}

pub fn flatten(ray: Ray3d) -> Ray2d {
    Ray2d::new(ray.origin.xy(), Dir2::new_unchecked(ray.direction.xy()))
}
