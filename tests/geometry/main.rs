//! The library through its public API, with no window. Tests that read the data sets are ignored
//! by default: see CONTRIBUTING.md.

mod data;
mod game;
mod lives;
mod reference;

mod bad_input;
mod cases;
mod characters;
mod churn;
mod crowds;
mod events;
mod fixed_ticks;
mod freshness;
// The tests for Bevy 0.20 leave out the glTF loader, which takes minutes to build.
#[cfg(all(feature = "mesh", not(bevy_0_20)))]
mod gltf;
mod hierarchy;
#[cfg(feature = "mesh")]
mod levels;
mod math;
mod measuring;
mod meets;
mod memory;
#[cfg(feature = "mesh")]
mod mesh_edits;
#[cfg(feature = "mesh")]
mod mesh_surfaces;
#[cfg(feature = "mesh")]
mod meshes;
mod paths;
#[cfg(feature = "mesh")]
mod posing;
#[cfg(feature = "mesh")]
mod random_apps;
mod real_data;
mod sections;
mod sliding;
mod solids;
mod sweeping;
mod visibility;
mod walking;
mod watertight;
