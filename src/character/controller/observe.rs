//! The first stage of a move: checks the characters, and finds what has moved since the last one.

use super::crowd::{Crowd, body_bounds};
use super::motions::{Motions, Poses, twist};
use crate::character::{Character, CharacterState};
use crate::index::{Fault, GeometryIndex, KeySet, Scene, key};
use crate::shapes::{Convex, Layers, Segment};
use crate::space::Space;
use crate::stopwatch::{Stage, Stopwatch};
use bevy::ecs::entity::EntityHashSet;
use bevy::math::{DAffine3, DVec3};
use bevy::prelude::*;

type Observed = (
    Entity,
    &'static Character,
    &'static mut CharacterState,
    &'static Transform,
    Option<&'static ChildOf>,
    (Has<Segment>, Has<Convex>),
);

pub(super) fn seconds(time: Option<Res<Time>>) -> f64 {
    time.map_or(0.0, |time| time.delta_secs_f64())
}

pub(super) fn observe(
    mut characters: Query<Observed>,
    (mut index, mut motions, mut crowd): (ResMut<GeometryIndex>, ResMut<Motions>, ResMut<Crowd>),
    (poses, names, time): (Poses, Query<&Name>, Option<Res<Time>>),
    (mut skipped, mut grounds): (Local<EntityHashSet>, Local<[KeySet; 2]>),
    stopwatch: Stopwatch,
) {
    let _timing = stopwatch.start(Stage::Move);
    let (space, seconds, mut layers) = (index.scene.space(), seconds(time), Layers::NONE);
    for entity in skipped.extract_if(|&entity| !characters.contains(entity)) {
        index.set_fault::<Character>(entity, None, &names);
    }
    if characters.is_empty() {
        (index.moved, *crowd) = default();
        motions.clear();
        return;
    }

    let [old_grounds, new_grounds] = &mut *grounds;
    core::mem::swap(old_grounds, new_grounds);
    new_grounds.clear();
    crowd.keys.clear();
    for (entity, character, mut state, transform, child_of, shapes) in &mut characters {
        let parent = parent_pose(child_of, &poses, space);
        let fault = check(character, shapes.0 || shapes.1, parent, space).err();
        if fault.is_some() || !skipped.is_empty() && skipped.remove(&entity) {
            skipped.extend(fault.map(|_| entity));
            index.set_fault::<Character>(entity, fault, &names);
        }
        // A body that is not in the index has a fault of its own.
        let Some(bounds) = body_bounds(&index.scene, entity).filter(|_| fault.is_none()) else {
            *state = default();
            continue;
        };
        let size = bounds.size().truncate().min_element();
        locate(&mut state, space.project(transform.translation), parent, character.gait.up, size);
        if state.ground.is_some_and(|ground| poses.was_teleported(ground.entity)) {
            (state.ground, state.ground_velocity) = default();
        }
        state.ground.into_iter().for_each(|ground| _ = new_grounds.insert(key(ground.entity)));
        // In a paused game, what stopped it last is still what stops it.
        if seconds > 0.0 {
            if motions.is_between_ticks() {
                state.keep_for_tick();
            }
            (state.wall, state.ceiling, state.refused_step) = default();
        }
        state.contacts.clear();
        crowd.insert(entity, character.layers, bounds, state.memory.is_overlapping);
        layers = layers | character.layers;
    }

    let GeometryIndex { scene, moved, .. } = &mut *index;
    let moved = moved.get_or_insert_with(|| scene.keys().collect());
    let shape = |key| solid_shape(scene, key, layers).filter(|_| !crowd.keys.contains(key));
    // The index does not change when a ball turns about its centre, so each ground is watched here.
    for key in new_grounds.iter() {
        if moved.insert(key)
            && !old_grounds.contains(key)
            && let Some(entity) = shape(key)
        {
            motions.remember(entity, poses.of(entity, space));
        }
    }
    motions.update(moved.iter().map(|key| (key, shape(key))), (&poses, space), seconds);
    core::mem::swap(moved, &mut motions.changed);
    moved.clear();
}

/// Only finds where the characters that have never moved are.
pub(super) fn locate_new(mut characters: Query<Observed>, index: Res<GeometryIndex>, poses: Poses) {
    let space = index.scene.space();
    for (entity, character, mut state, transform, child_of, _) in &mut characters {
        if state.memory.local.is_none()
            && body_bounds(&index.scene, entity).is_some()
            && let parent = parent_pose(child_of, &poses, space)
            && check(character, true, parent, space).is_ok()
        {
            locate(
                &mut state,
                space.project(transform.translation),
                parent,
                character.gait.up,
                0.0,
            );
        }
    }
}

fn parent_pose(
    child_of: Option<&ChildOf>,
    poses: &Poses,
    space: Space,
) -> Option<(Entity, DAffine3)> {
    child_of.map(|it| (it.parent(), poses.of(it.parent(), space).as_daffine3()))
}

fn check(
    &Character { velocity, gravity, gait, .. }: &Character,
    has_body: bool,
    parent: Option<(Entity, DAffine3)>,
    space: Space,
) -> Result<(), Fault> {
    let is_nan =
        [gait.max_slope, gait.step_height, gait.snap_distance].iter().any(|it| it.is_nan());
    if !has_body {
        Err(Fault::NoBody)
    } else if is_nan || !(velocity.is_finite() && gravity.is_finite() && gait.up.is_finite()) {
        Err(Fault::NonFiniteShape)
    } else if space.project(*gait.up) == Vec3::ZERO {
        Err(Fault::NoNormal)
    } else if parent.is_some_and(|(_, pose)| pose.is_finite() && !pose.inverse().is_finite()) {
        Err(Fault::FlatParent)
    } else {
        Ok(())
    }
}

/// Takes in what the game and the parent have done to a character's `Transform`. A jump of more than
/// half its `size` starts it afresh.
fn locate(
    state: &mut CharacterState,
    local: Vec3,
    parent: Option<(Entity, DAffine3)>,
    up: Dir3,
    size: f32,
) {
    let memory = &mut state.memory;
    let place = |parent: Option<(_, DAffine3)>, local: Vec3| {
        parent.map_or(local.as_dvec3(), |(_, pose)| pose.transform_point3(local.as_dvec3()))
    };
    let (old_parent, old_local) = (core::mem::replace(&mut memory.parent, parent), memory.local);
    (memory.local, memory.is_new) = (Some(local), false);
    (memory.parent_shift, memory.parent_turn) = (DVec3::ZERO, Quat::IDENTITY);
    if let Some(old_local) = old_local {
        if let (Some((old_entity, old)), Some((entity, pose))) = (old_parent, parent)
            && old_entity == entity
            && old != pose
        {
            memory.parent_shift = place(parent, old_local) - place(old_parent, old_local);
            memory.parent_turn = twist(pose.matrix3 * old.matrix3.inverse(), up);
        }
        let nudge = place(parent, local) - place(old_parent, old_local) - memory.parent_shift;
        let is_reparented = parent.map(|it| it.0) != old_parent.map(|it| it.0);
        if nudge.length() <= f64::from(size) / 2.0 {
            if is_reparented {
                memory.parent_shift = nudge;
            } else if local != old_local {
                memory.position = place(parent, local) - memory.parent_shift;
            }
            return;
        }
    }
    let contacts = core::mem::take(&mut state.contacts);
    *state = CharacterState { contacts, ..default() };
    let memory = &mut state.memory;
    (memory.local, memory.parent, memory.is_new) = (Some(local), parent, true);
    memory.position = place(parent, local);
}

/// The entity of a shape that can stop a character that collides with `layers`.
fn solid_shape(scene: &Scene, key: usize, layers: Layers) -> Option<Entity> {
    let shape = scene.filter_data(key)?;
    (!shape.is_zone() && shape.is_on(layers)).then_some(shape.entity)
}
