//! Reads Bevy's `.scn.ron` files, for the asset server and for the inspector.
//!
//! Bevy's own loader trusts a file's hierarchy, and refuses a component that it does not know. This
//! loader checks the hierarchy, and keeps unknown components as text.

#![cfg_attr(not(feature = "inspector"), allow(dead_code, reason = "only saving reads some parts"))]

mod decode;
mod document;
mod error;
mod hierarchy;
mod loader;

pub use error::SceneFileError;
pub(crate) use loader::attach;
#[cfg(feature = "inspector")]
pub(crate) use {
    decode::{Decoded, Decoder, is_own_type},
    document::{Document, Entry, Source, comments_in},
    loader::SceneProblems,
};
