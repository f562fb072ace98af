//! A character while it is being moved, and what it remembers between moves.

use super::unseen::Unseen;
use crate::character::walker::{Ground, Walker};
use crate::character::{Character, CharacterState};
use crate::search::{Filter, Search};
use crate::shapes::{Body, BodyShape, Convex, Segment};
use crate::space::Space;
use bevy::ecs::query::QueryData;
use bevy::math::{DAffine3, DVec3};
use bevy::prelude::*;

#[derive(Clone, Debug, Default)]
pub(in crate::character) struct Memory {
    /// In world space. It is finer than the `Transform`, so that rounding cannot add up over a ride.
    pub(super) position: DVec3,
    /// The translation that was last written or seen. `None` before the first move.
    pub(super) local: Option<Vec3>,
    pub(super) parent: Option<(Entity, DAffine3)>,
    /// How the parent has moved and turned the character since the last move.
    pub(super) parent_shift: DVec3,
    pub(super) parent_turn: Quat,
    /// The part of the ground's velocity that the parent already gives it.
    pub(super) parent_velocity: Vec3,
    /// See [`Ground::slope`].
    pub(super) slope: Option<DVec3>,
    /// It has just been spawned, or put somewhere else by the game.
    pub(super) is_new: bool,
    pub(super) has_moved: bool,
    pub(super) has_landed: bool,
    /// It began its last move inside another character.
    pub(super) is_overlapping: bool,
    /// It counts up in each such move, and down in any other.
    pub(super) crowding: u16,
    /// While it is crushed, the way in which it is being pushed.
    pub(super) crush_direction: DVec3,
    pub(super) unseen: Unseen,
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct ActorData {
    pub entity: Entity,
    pub character: &'static mut Character,
    pub state: &'static mut CharacterState,
    transform: &'static mut Transform,
    segment: Option<&'static Segment>,
    convex: Option<&'static Convex>,
}

pub(super) type Actor<'w, 's> = ActorDataItem<'w, 's>;

impl Actor<'_, '_> {
    /// Its shape in world axes, around its origin.
    pub fn body(&self, space: Space) -> Option<Body> {
        let (shape, Transform { rotation, scale, .. }) =
            (self.segment.map(Body::from).or(self.convex.map(Body::from))?, *self.transform);
        let parent = self.state.memory.parent.map(|(_, pose)| pose.matrix3.as_mat3());
        if (rotation, scale, parent) == (Quat::IDENTITY, Vec3::ONE, None) {
            return Some(shape);
        }
        let own = Mat3::from_quat(rotation) * Mat3::from_diagonal(scale);
        let (axes, mut shape) = (parent.map_or(own, |parent| parent * own), shape.shape);
        let (BodyShape::Segment(Segment { radius, .. }) | BodyShape::Convex(Convex { radius, .. })) =
            &mut shape;
        *radius *=
            (0..space.axes()).map(|i| space.project(axes.col(i)).length()).fold(0.0, f32::max);
        Some(Body { shape, rotation: Some(axes) })
    }

    /// The shapes that it collides with.
    pub fn filter(&self) -> Filter<'static> {
        Filter::ignoring(self.entity).with_layers(self.character.layers)
    }

    /// `None` if it is floating.
    pub fn walker(&self, search: Search) -> Option<Walker> {
        let gait = (!self.character.is_floating).then_some(self.character.gait)?;
        let mut walker = Walker::new(search, gait)?;
        walker.footing.ground =
            self.state.ground.map(|hit| Ground { hit, slope: self.state.memory.slope });
        Some(walker)
    }

    pub fn height(&self) -> f64 {
        self.state.memory.position.dot(self.character.gait.up.as_dvec3())
    }

    /// Moves it to a position in world space.
    pub fn place(&mut self, position: DVec3, space: Space) {
        let (memory, old) = (&mut self.state.memory, self.transform.translation);
        if position != memory.position || memory.parent_shift != DVec3::ZERO {
            let to_local = |(_, pose): (_, DAffine3)| pose.inverse().transform_point3(position);
            let local = memory.parent.map_or(position, to_local).as_vec3();
            let local = if space == Space::Planar { local.with_z(old.z) } else { local };
            if local != old {
                self.transform.translation = local;
            }
            (memory.position, memory.local) = (position, Some(space.project(local)));
        }
    }

    /// Turns it about its origin, in world space.
    pub fn turn(&mut self, turn: Quat) {
        // A mirrored parent reverses the sense of a turn.
        let axis = self.state.memory.parent.map_or(turn.xyz(), |(_, pose)| {
            let local = (pose.matrix3.inverse() * turn.xyz().as_dvec3()).normalize_or_zero();
            (local * pose.matrix3.determinant().signum()).as_vec3() * turn.xyz().length()
        });
        if axis != Vec3::ZERO {
            // How `Quat` rounds depends on the platform's SIMD.
            let turn = Quat::from_vec4(axis.extend(turn.w)).as_dquat();
            self.transform.rotation =
                (turn * self.transform.rotation.as_dquat()).normalize().as_quat();
        }
    }
}

/// An empty list with the memory of an old one, which may have held borrows of another lifetime.
pub(super) fn reuse<Old, New>(mut old: Vec<Old>) -> Vec<New> {
    old.clear();
    old.into_iter().filter_map(|_| None).collect()
}
