//! Reads mesh assets, and deforms them as Bevy's vertex shader does.

mod attributes;
mod deformer;
mod morph;
mod posed;
mod skin;
mod triangles;

pub(crate) use attributes::{Attributes, Influence};
pub(super) use deformer::Deformer;
pub(crate) use posed::{Deformation, PosedMesh};
pub(super) use triangles::Triangles;
pub(crate) use triangles::{Links, Reversals};
