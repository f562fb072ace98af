//! Things that take several queries to work out: sliding, walking, bouncing and seeing.

mod clip;
mod edge;
mod envelope;
mod mover;
mod occlusion;
mod ricochet;
mod slide;
mod visible;
mod walk;

pub use ricochet::Ricochet;
pub use slide::Slide;
pub use visible::{FieldOfView, VisibleArea};
pub use walk::{Gait, Walk};
