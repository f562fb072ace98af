//! Moving a body among the shapes: sliding, walking, and the `Character` component.

mod clip;
mod component;
mod controller;
mod mover;
mod slide;
mod walk;
mod walker;

pub use component::{Character, CharacterState, NoGround, Teleported};
pub(crate) use controller::plugin;
pub use slide::Slide;
pub use walk::{Gait, Walk};
pub use walker::StepRefusal;
