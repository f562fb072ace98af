//! What the primary button does in the scene.

pub(super) mod tiles;
pub(super) mod transform;
pub(super) mod walls;

use bevy::prelude::*;

use super::history;
use crate::picking::pointer_ray::PointerRay;

#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Tool {
    #[default]
    Select,
    Move,
    Rotate,
    Scale,
    Walls,
    Boxes,
    Tiles,
}

impl Tool {
    pub const ALL: [Self; 7] = [
        Self::Select,
        Self::Move,
        Self::Rotate,
        Self::Scale,
        Self::Walls,
        Self::Boxes,
        Self::Tiles,
    ];

    /// Whether a press makes something, and does not select.
    pub fn draws(self) -> bool {
        matches!(self, Self::Walls | Self::Boxes | Self::Tiles)
    }

    pub fn hint(self) -> &'static str {
        match self {
            Self::Select => "Drag shapes and their handles. Shift-click selects several.",
            Self::Move => "Drag an arrow, or the ring in the middle.",
            Self::Rotate => "Drag a ring.",
            Self::Scale => "Drag the end of an axis.",
            Self::Walls => "Click each corner. The first corner closes the run, and Enter ends it.",
            Self::Boxes => "Drag from one corner to the opposite one.",
            Self::Tiles => "Click or drag to paint. Hold Ctrl to erase.",
        }
    }

    pub fn choose(self, world: &mut World) {
        walls::finish(world);
        world.insert_resource(self);
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    Hover,
    Press,
    Drag,
    Release,
}

/// What the pointer has done with a tool that draws.
pub(super) struct ToolInput {
    pub phase: Phase,
    pub aim: PointerRay,
    /// Ctrl, or Cmd.
    pub has_command: bool,
    pub has_shift: bool,
}

pub(super) fn apply(world: &mut World, input: &ToolInput) {
    match *world.resource::<Tool>() {
        Tool::Walls => walls::draw_walls(world, input),
        Tool::Boxes => walls::draw_box(world, input),
        Tool::Tiles => tiles::paint(world, input),
        Tool::Select | Tool::Move | Tool::Rotate | Tool::Scale => {}
    }
    if input.phase == Phase::Release {
        history::commit(world);
    }
}
