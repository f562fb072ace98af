//! The error for a scene file that cannot be read or written.

use core::fmt;
use std::path::{Path, PathBuf};

/// Why a save or a load failed. Neither the file nor the world has been changed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SceneFileError {
    /// The file.
    pub path: PathBuf,
    /// The line at fault, counted from 1, if the file could be read.
    pub line: Option<usize>,
    /// What is wrong.
    pub cause: String,
}

impl fmt::Display for SceneFileError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}: {}", self.path.display(), self.cause),
            None => write!(f, "{}: {}", self.path.display(), self.cause),
        }
    }
}

impl core::error::Error for SceneFileError {}

impl SceneFileError {
    pub(crate) fn new(path: &Path, line: Option<usize>, cause: impl ToString) -> Self {
        Self { path: path.to_owned(), line, cause: cause.to_string() }
    }
}
