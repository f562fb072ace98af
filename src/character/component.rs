//! The components of a character that the plugin moves.

use super::{Gait, StepRefusal, controller::Memory};
use crate::{search::Hit, shapes::Layers};
use bevy::prelude::*;

/// Moves its entity by `velocity`, as far as the shapes around it allow. Its body is the entity's own
/// [`Segment`](crate::prelude::Segment) or [`Convex`](crate::prelude::Convex).
///
/// It rides what it stands on, is pushed by shapes that move, and stops at other characters. It
/// ignores its own descendants, and may have a parent. [`CharacterState`] tells what it met.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_geometry_probe::prelude::*;
/// fn spawn(mut commands: Commands) {
///     commands.spawn((Character::walking(9.8, 0.35), Segment::capsule(0.3, 1.2)));
/// }
///
/// fn steer(hero: Single<(&mut Character, &CharacterState)>, keys: Res<ButtonInput<KeyCode>>) {
///     let (mut hero, state) = hero.into_inner();
///     hero.velocity.x = if keys.pressed(KeyCode::KeyD) { 4.0 } else { 0.0 };
///     if state.ground.is_some() && keys.just_pressed(KeyCode::Space) {
///         hero.velocity.y = 5.0;
///     }
/// }
/// # bevy::ecs::system::assert_is_system(steer);
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_geometry_probe"]
#[require(Transform, CharacterState)]
pub struct Character {
    /// In world axes, and relative to [`CharacterState::ground_velocity`]. The plugin adds gravity,
    /// and removes what a wall, a ceiling or the ground stops.
    pub velocity: Vec3,
    /// The acceleration against `gait.up`.
    pub gravity: f32,
    /// What it can walk on and over.
    pub gait: Gait,
    /// The layers that it collides with. At first, all.
    pub layers: Layers,
    /// It only slides: it has no ground, and all that it meets is a wall.
    pub is_floating: bool,
    /// Set by [`drop_through`](Self::drop_through), and cleared by the next move.
    pub is_dropping: bool,
}

impl Character {
    /// It stands, climbs steps up to `step_height`, and falls.
    pub fn walking(gravity: f32, step_height: f32) -> Self {
        Self {
            velocity: Vec3::ZERO,
            gravity,
            gait: Gait::new(step_height),
            layers: Layers::ALL,
            is_floating: false,
            is_dropping: false,
        }
    }

    /// For a top-down game, or for flying and swimming.
    pub fn floating() -> Self {
        Self { is_floating: true, ..Self::walking(0.0, 0.0) }
    }

    /// Leaves the [`OneWay`](crate::prelude::OneWay) shape or tile that it stands on, in the next move.
    /// On any other ground, it does nothing.
    pub fn drop_through(&mut self) {
        self.is_dropping = true;
    }
}

impl Default for Character {
    fn default() -> Self {
        Self::floating()
    }
}

/// What a [`Character`] met in its last move. The plugin writes it.
///
/// If there have been several moves since the last fixed tick, a tick sees the walls, ceilings, crushers
/// and contacts of them all. Of flush parts that a box touches, each hit names the one at its middle.
#[derive(Component, Clone, Debug, Default, Reflect)]
#[reflect(Component, Clone, Debug, Default)]
#[type_path = "bevy_geometry_probe"]
pub struct CharacterState {
    /// What it stands on, as in [`Walk::ground`](crate::prelude::Walk::ground).
    pub ground: Option<Hit>,
    /// What stopped it or pushed it from the side.
    pub wall: Option<Hit>,
    /// What stopped it or pushed it from above.
    pub ceiling: Option<Hit>,
    /// The velocity of the ground under it. In the air, that of the ground which it left.
    pub ground_velocity: Vec3,
    /// The moving shape that leaves it no room. The character stays against what is behind it.
    pub crushed_by: Option<Entity>,
    /// All that stopped, turned or pushed it, in order.
    pub contacts: Vec<Hit>,
    /// Why it did not step onto `wall`.
    pub refused_step: Option<StepRefusal>,
    /// Why it has no `ground`.
    pub no_ground: Option<NoGround>,
    #[reflect(ignore, clone)]
    pub(super) memory: Memory,
}

/// Why a [`Character`] has no ground.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
#[non_exhaustive]
pub enum NoGround {
    /// It is a floating character.
    Floating,
    /// Its velocity is upwards.
    Rising,
    /// Nothing on its layers is within reach below it.
    Falling,
    /// It is sliding down this, which is steeper than `max_slope`.
    TooSteep(Hit),
    /// It has never landed, and a `MeshShape` is still loading. It stays where it is until then.
    Loading,
}

/// Insert this when you put a shape somewhere else, each time that you do. Characters then take the
/// shape and its descendants to have appeared there: its riders stay behind, and it pushes nobody on
/// the way. A character itself needs none.
#[derive(Component, Clone, Copy, Debug, Default)]
#[component(storage = "SparseSet")]
pub struct Teleported;
