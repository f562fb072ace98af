//! The walls that stand still: read from a file, or generated.

use bevy::prelude::*;
use std::{
    ffi::OsString,
    fs::File,
    io::{BufRead, BufReader},
    path::Path,
};

const USAGE: &str = "usage: stress [FILE | --walls COUNT]";
/// The largest coordinate that the crate accepts.
const LIMIT: f32 = 1e12;

#[derive(Resource)]
pub struct Level {
    pub walls: Vec<[Vec2; 2]>,
    /// Around the walls, and never flat.
    pub bounds: Rect,
}

impl Level {
    pub fn from_arguments() -> Result<Self, String> {
        let arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
        let walls = match &arguments[..] {
            [] => maze(5000),
            [flag, count] if flag == "--walls" => match count.to_string_lossy().parse() {
                Ok(count @ 1..=10_000_000) => maze(count),
                _ => {
                    return Err(format!("--walls takes a count from 1 to 10000000, not {count:?}"));
                }
            },
            [file] if !file.to_string_lossy().starts_with("--") => read(Path::new(file))?,
            _ => return Err(USAGE.into()),
        };
        let tight =
            walls.iter().flatten().fold(Rect::EMPTY, |bounds, &end| bounds.union_point(end));
        let longest = tight.size().max_element();
        let bounds = tight.inflate(if longest > 0.0 { longest / 100.0 } else { 1.0 });
        Ok(Self { walls, bounds })
    }
}

fn read(path: &Path) -> Result<Vec<[Vec2; 2]>, String> {
    let name = path.display();
    let file = File::open(path).map_err(|cause| format!("{name}: {cause}"))?;
    let mut walls = Vec::new();
    for (index, line) in BufReader::new(file).lines().enumerate() {
        let wall = line.map_err(|cause| cause.to_string()).and_then(|line| parse(&line));
        walls.extend(wall.map_err(|cause| format!("{name}:{}: {cause}", index + 1))?);
    }
    if walls.is_empty() { Err(format!("{name}: there are no segments in it")) } else { Ok(walls) }
}

/// A blank line has no wall.
fn parse(line: &str) -> Result<Option<[Vec2; 2]>, String> {
    let numbers = line.trim_start_matches('\u{feff}').split_whitespace().map(|word| {
        match word.parse::<f32>() {
            Ok(number) if number.abs() <= LIMIT => Ok(number),
            Ok(_) => Err(format!("{word:?} is not between -{LIMIT:e} and {LIMIT:e}")),
            Err(_) => Err(format!("{word:?} is not a number")),
        }
    });
    match numbers.collect::<Result<Vec<_>, _>>()?[..] {
        [] => Ok(None),
        [ax, ay, bx, by] => Ok(Some([vec2(ax, ay), vec2(bx, by)])),
        ref found => Err(format!("expected 4 numbers, `ax ay bx by`, but found {}", found.len())),
    }
}

/// Diagonals on a grid, with clearings for the rays to cross.
fn maze(count: usize) -> Vec<[Vec2; 2]> {
    let mut random = fastrand::Rng::with_seed(1);
    let columns = (count as f32 * 2.8).sqrt().ceil() as usize;
    let cells = (0..).map(|cell| vec2((cell % columns) as f32, (cell / columns) as f32));
    let is_built_on = |cell: &Vec2| {
        let (x, y) = (cell.x * 0.19, cell.y * 0.23);
        (x + 1.3 * (0.6 * y).sin()).sin() * (y + 1.3 * (0.7 * x).sin()).sin() >= 0.0
    };
    let wall = |cell: Vec2| {
        let rise = f32::from(random.bool());
        [cell + vec2(0.0, rise), cell + vec2(1.0, 1.0 - rise)].map(|end| end * 32.0)
    };
    cells.filter(is_built_on).map(wall).take(count).collect()
}
