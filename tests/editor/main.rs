//! Gizmos, picking and the inspector, driven through window events in an app with no GPU.

mod characters;
mod contents;
mod dragging;
mod drawing;
mod files;
mod guest;
mod levels;
mod measurements;
mod model;
mod organising;
mod panel;
mod picking;
mod queries;
mod rig;
mod solids_drawing;
mod solids_editing;
mod tools;
mod why_not;
