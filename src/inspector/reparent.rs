//! Gives entities another parent, and leaves them where they are in the world.

use bevy::prelude::*;

use super::hierarchy::{label, label_all, subtree};
use super::history;
use super::level::{self, Levels};
use super::status::Status;

/// One step of undo. With no `parent`, they go to the top of the open level.
pub(super) fn reparent(world: &mut World, entities: &[Entity], parent: Option<Entity>) -> Status {
    let place = parent.map_or("the top level".into(), |parent| label(world, parent));
    let parent = parent.or(world.resource::<Levels>().open);
    let frame = parent.and_then(|it| world.get::<GlobalTransform>(it)).copied().unwrap_or_default();
    let (mut moves, mut is_exact) = (Vec::new(), true);
    for &entity in entities {
        if world.get::<ChildOf>(entity).map(ChildOf::parent) == parent {
            continue;
        }
        let pose = world.get::<GlobalTransform>(entity).copied().unwrap_or_default();
        let local = pose.reparented_to(&frame);
        let refusal = if level::is_level_root(world, entity) {
            "the game's code places it"
        } else if parent.is_some_and(|parent| subtree(world, entity).contains(&parent)) {
            "it would be its own ancestor"
        } else if !local.is_finite() {
            "its scale or the new parent's is zero"
        } else {
            let [old, new] = [pose, frame * local].map(|it| it.affine().matrix3);
            is_exact &= old.abs_diff_eq(new, 1e-4 * pose.scale().abs().max_element());
            moves.push((entity, local));
            continue;
        };
        return Status::Failed(format!(
            "{} cannot go in {place}: {refusal}.",
            label(world, entity)
        ));
    }
    if moves.is_empty() {
        return Status::Quiet;
    }
    let what = label_all(world, &Vec::from_iter(moves.iter().map(|(entity, _)| *entity)));
    history::step(world, |world| {
        for (entity, local) in moves {
            history::set(world, entity, parent.map(ChildOf));
            history::set(world, entity, Some(local));
        }
    });
    match is_exact {
        true => Status::Done(format!("Moved {what} to {place}.")),
        false => Status::Failed(format!(
            "Moved {what} to {place}, but not in the same shape: a Transform cannot undo a parent's uneven scale."
        )),
    }
}
