//! Leaves to frames the pairs of a character and the shapes that move with its ground.
//!
//! A tick can move a platform, but its riders follow only when the characters next move. Until then
//! they lag behind it, and measuring them there would start and end their contacts in every frame.

use crate::character::CharacterState;
use crate::index::{KeySet, ParentMap, TickRange, Ticks};
use bevy::ecs::system::{SystemChangeTick, SystemParam};
use bevy::ecs::{change_detection::Tick, entity::EntityHashMap};
use bevy::prelude::*;

#[derive(Resource, Default)]
pub(super) struct RiderState {
    /// When a frame was last measured.
    last_frame: Tick,
    /// The riders' shapes whose pairs a tick has left to the next frame.
    pub postponed: KeySet,
}

#[derive(SystemParam)]
pub(super) struct Riders<'w, 's> {
    pub state: ResMut<'w, RiderState>,
    now: SystemChangeTick,
    characters: Query<'w, 's, (Entity, &'static CharacterState)>,
    transforms: Ticks<'w, 's, Transform>,
}

impl Riders<'_, '_> {
    pub fn end_frame(&mut self) {
        self.state.last_frame = self.now.this_run();
        self.state.postponed.clear();
    }

    /// Those of the characters whose ground has moved since the last frame. `None` if there are none.
    pub fn rides<'a>(&'a self, parents: &'a ParentMap) -> Option<Rides<'a>> {
        let since_frame = TickRange::between(self.state.last_frame, self.now.this_run());
        let transforms = self.transforms.as_readonly();
        let mut rides = Rides { parents, transforms, since_frame, platforms: default() };
        for (character, state) in &self.characters {
            // A child of its platform never lags.
            if let Some(platform) = state.ground.and_then(|it| rides.moved_with(it.entity))
                && parents.upwards(character).all(|above| above != platform)
            {
                rides.platforms.insert(character, platform);
            }
        }
        (!rides.platforms.is_empty()).then_some(rides)
    }
}

pub(super) struct Rides<'a> {
    parents: &'a ParentMap,
    transforms: Ticks<'a, 'a, Transform>,
    since_frame: TickRange,
    /// For each rider, the entity that its ground has moved with.
    platforms: EntityHashMap<Entity>,
}

impl Rides<'_> {
    /// If one shape is fixed to a rider and the other to its platform, the first of those.
    pub fn rider_in(&self, [a, b]: [Entity; 2]) -> Option<Entity> {
        let is_aboard = |&(own, other): &(Entity, Entity)| {
            let is_fixed = |it: &Entity| self.platforms.contains_key(it) || !self.has_moved(*it);
            let mut above = self.parents.upwards(own).take_while(is_fixed);
            let platform = above.find_map(|entity| self.platforms.get(&entity));
            platform.is_some_and(|&platform| self.moved_with(other) == Some(platform))
        };
        [(a, b), (b, a)].into_iter().find(is_aboard).map(|(own, _)| own)
    }

    /// The nearest entity at or above a shape that has moved.
    fn moved_with(&self, shape: Entity) -> Option<Entity> {
        self.parents.upwards(shape).find(|&entity| self.has_moved(entity))
    }

    fn has_moved(&self, entity: Entity) -> bool {
        let transform = self.transforms.get(entity);
        transform.is_ok_and(|(_, pose, _)| self.since_frame.contains(pose.last_changed()))
    }
}
