//! The camera in which the user is working.

use bevy::prelude::*;

use super::PointerState;
use crate::{gizmos::CameraViews, view::View};

/// The camera that the pointer last worked in, or else the main one, and its view.
pub(in crate::inspector) fn current_camera(world: &World) -> Option<(Entity, View)> {
    let views = &world.get_resource::<CameraViews>()?.0;
    let camera = world.resource::<PointerState>().camera;
    let seen = views.iter().find(|it| Some(it.camera) == camera).or(views.first())?;
    Some((seen.camera, seen.view.clone()))
}

pub(in crate::inspector) fn current_view(world: &World) -> Option<View> {
    current_camera(world).map(|(_, view)| view)
}
