//! Runs this crate and its peers on the same inputs, checks that they agree, and prints the ratios.
//! `docs/performance.md` has the commands.

mod allocator;
mod animation;
mod apps;
mod bodies;
#[cfg(feature = "box2d")]
mod box2d;
#[cfg(feature = "box2d")]
mod box3d;
mod boxes;
mod bullets;
mod characters;
mod contenders;
mod edits;
#[cfg(feature = "embree")]
mod embree;
mod flat;
mod frames;
mod games;
mod inputs;
mod levels;
mod meshes;
mod query_growth;
mod rail;
mod scaling;
mod sections;
mod solo;
mod table;
mod tiles;
mod upkeep;

use bevy::tasks::{ComputeTaskPool, TaskPoolBuilder};
use std::{error::Error, path::PathBuf};

const USAGE: &str = "usage: geometry_benches [DATA_FOLDER] [--only SECTION,...] [--input NAME,...]";

type Section = (&'static str, fn(&inputs::Inputs));

const SECTIONS: [Section; 25] = [
    ("flat", flat::queries),
    ("pairs", flat::all_pairs),
    ("meshes", meshes::run),
    ("levels", levels::run),
    ("instances", levels::instances),
    ("agreement", animation::agreement),
    ("animation", animation::run),
    ("edits", edits::run),
    ("bodies", bodies::run),
    ("boxes", boxes::run),
    ("tiles", tiles::run),
    ("characters", characters::run),
    ("frames", frames::run),
    ("bullets", bullets::run),
    ("rail", rail::run),
    ("sections", sections::run),
    ("games", games::run),
    ("solo", solo::run),
    ("growth", scaling::growth),
    ("query_growth", query_growth::run),
    ("cores", scaling::cores),
    ("wear", scaling::wear),
    ("cliffs", upkeep::cliffs),
    ("minute", upkeep::minute),
    ("hour", upkeep::hour),
];

/// Sections that run only when `--only` names them.
const SLOW: [&str; 2] = ["minute", "hour"];

fn main() -> Result<(), Box<dyn Error>> {
    let (mut folder, mut only, mut names, mut threads) = (None, None, None, None);
    let mut arguments = std::env::args().skip(1);
    while let Some(argument) = arguments.next() {
        match argument.as_str() {
            "--only" => only = Some(arguments.next().ok_or(USAGE)?),
            "--input" => names = Some(arguments.next().ok_or(USAGE)?),
            scaling::THREADS_FLAG => threads = Some(arguments.next().ok_or(USAGE)?.parse()?),
            flag if flag.starts_with('-') => return Err(USAGE.into()),
            path => folder = Some(PathBuf::from(path)),
        }
    }
    ComputeTaskPool::get_or_init(|| {
        TaskPoolBuilder::new().num_threads(threads.unwrap_or(1)).build()
    });
    if threads.is_some() {
        match only.as_deref() {
            Some("characters") => characters::time_frames(),
            Some("edits") => edits::time_build(),
            _ => scaling::time_parallel_work(),
        }
        return Ok(());
    }

    let wanted: Vec<&str> = match &only {
        Some(only) => only.split(',').collect(),
        None => {
            SECTIONS.iter().map(|section| section.0).filter(|name| !SLOW.contains(name)).collect()
        }
    };
    let sections = wanted.iter().map(|name| {
        SECTIONS.iter().find(|section| section.0 == *name).ok_or_else(|| {
            format!("no section {name}; there are {:?}", SECTIONS.map(|section| section.0))
        })
    });
    let sections: Vec<&Section> = sections.collect::<Result<_, _>>()?;
    let inputs = inputs::Inputs::new(folder.as_deref(), names.as_deref())?;
    table::header();
    sections.iter().for_each(|section| section.1(&inputs));
    Ok(())
}
