//! Moving a body among the shapes: sliding and walking.

mod clip;
mod mover;
mod slide;
mod step;
mod walk;

pub use slide::Slide;
pub use walk::{Gait, Walk};
