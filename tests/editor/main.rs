//! Gizmos, picking and the inspector, driven through window events in an app with no GPU.

mod contents;
mod dragging;
mod drawing;
mod files;
mod guest;
mod levels;
mod model;
mod panel;
mod picking;
mod rig;
mod solids_drawing;
mod solids_editing;
