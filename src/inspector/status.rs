//! The outcome of the last action, which the panel shows in its last line.

use bevy::prelude::*;

#[derive(Resource, Default)]
pub(super) enum Status {
    #[default]
    Quiet,
    Done(String),
    /// A save or a load. The next edit of the level clears it.
    InSync(String),
    Failed(String),
}
