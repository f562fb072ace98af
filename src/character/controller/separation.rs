//! Parts characters that overlap. Those that walk are only moved sideways.

use super::actor::{Actor, Memory};
use super::crowd::{Crowd, Neighbours};
use crate::character::mover::{Mover, Neighbour};
use crate::character::walker::Slopes;
use crate::index::key;
use crate::shapes::Layers;
use crate::space::Space;
use bevy::{math::DVec3, prelude::*};
use smallvec::SmallVec;

/// In units. Boxes that rest against each other overlap by less.
const LEAST_OVERLAP: f64 = 6.0;
/// Characters are parted by this share of their radius more than they need, so that it comes to an end.
pub(super) const MARGIN: f64 = 1.0 / 32.0;
/// Each gives way by this share of an overlap. More than half spreads a large crowd in far fewer frames.
const OVER_RELAXATION: f64 = 0.85;
/// A crowd that still overlaps after this many moves has too little room.
const PATIENCE: u16 = 200;

/// The axes along which a crowd spreads. The second is zero in a 2D game with gravity.
pub(super) fn level_axes(actor: &Actor, space: Space) -> [DVec3; 2] {
    let up = space.project(*actor.character.gait.up).as_dvec3().normalize();
    match space {
        Space::Spatial => up.any_orthonormal_pair().into(),
        Space::Planar if actor.character.is_floating => [DVec3::X, DVec3::Y],
        Space::Planar => [up.cross(DVec3::Z), DVec3::ZERO],
    }
}

/// How a character leaves those that it overlaps.
#[derive(Default)]
pub(super) struct Separation {
    pub push: DVec3,
    /// The direction away from each.
    pub normals: SmallVec<DVec3, 8>,
}

impl Separation {
    /// A shorter push is not made, so that a crowd comes to rest. Boxes with too little room keep
    /// changing the axis on which they part, so the limit rises for one that has long been overlapping.
    pub fn least_push(&self, memory: &mut Memory, mover: &Mover) -> f64 {
        memory.is_overlapping = !self.normals.is_empty();
        let change = if memory.is_overlapping { 1 } else { -1 };
        memory.crowding = memory.crowding.saturating_add_signed(change).min(2 * PATIENCE);
        let stiffness = f64::from(memory.crowding.saturating_sub(PATIENCE)) / f64::from(PATIENCE);
        mover.unit() + stiffness * mover.body().inner_radius() / 4.0
    }
}

/// Also takes those out of `neighbours`, as a sweep that starts inside one has no meaning.
///
/// The push is as if springs kept the characters a margin apart.
pub(super) fn separate(
    actor: &Actor,
    (mover, slopes): (&Mover, Option<Slopes>),
    (crowd, own_layers): (&Crowd, Layers),
    neighbours: &mut Neighbours,
) -> Separation {
    let (body, least) = (mover.body(), LEAST_OVERLAP * mover.unit());
    let is_within = |neighbour @ Neighbour { candidate, .. }: &Neighbour, gap: f64| {
        neighbour.least_separation(mover.position) < gap
            && candidate.part.distance(&body) < gap
            && mover.search.stops_body(candidate, &body, None, 0.0)
    };
    // It also makes room for a neighbour that overlaps a third.
    let margin = MARGIN * body.inner_radius();
    let presses = |neighbour: &Neighbour| {
        let needs_room =
            || crowd.get(neighbour.candidate.entity()).is_some_and(|it| it.was_overlapping);
        is_within(neighbour, if needs_room() { margin } else { -least })
    };
    if !neighbours.iter().any(presses) {
        return Separation::default();
    }

    let mut separation = Separation::default();
    let was_pushed = crowd.get(actor.entity).is_some_and(|own| own.was_pushed);
    let mut springs = 0.0;
    neighbours.sort_unstable_by_key(|neighbour| key(neighbour.candidate.entity()));
    neighbours.retain(|neighbour| {
        if !is_within(neighbour, margin) {
            return true;
        }
        let (part, other) = (&neighbour.candidate.part, neighbour.candidate.entity());
        let tie = tie_break(actor, other, part.space);
        let contact = part.contact(&body, tie);
        let (mut normal, mut depth) = (contact.normal, -contact.distance);
        if let Some(slopes) = slopes {
            if !slopes.is_steep(normal) && depth < 0.5 * body.inner_radius() {
                // One stands on the other, and has only sunk in a little.
                if slopes.is_ground(normal) {
                    separation.push += slopes.up * depth.max(0.0);
                }
                return true;
            }
            let sideways = slopes.level(normal);
            normal = match slopes.is_steep(normal) {
                true => sideways.normalize(),
                false => slopes.level(body.centre() - part.middle()).normalize_or(tie),
            };
            let whole_way = body.radius + part.radius() - part.pair(&body).gap(normal);
            depth = whole_way.min(depth / sideways.length());
        }
        // One that a shape is pushing cannot give way, and one that ignores this character will not.
        let share = match crowd.get(other) {
            Some(other) if !other.layers.intersects(own_layers) => 1.0,
            Some(other) if other.was_pushed != was_pushed => f64::from(other.was_pushed),
            _ => OVER_RELAXATION,
        };
        separation.push += normal * share * (depth + margin).max(0.0);
        separation.normals.extend((depth > least).then_some(normal));
        springs += 1.0;
        depth <= least
    });
    let push =
        (separation.push / f64::max(springs / 2.0, 1.0)).clamp_length_max(body.inner_radius());
    Separation { push, ..separation }
}

/// A level direction for two characters at the same place. It is opposite for the other one.
fn tie_break(actor: &Actor, other: Entity, space: Space) -> DVec3 {
    let ([x, y], own, other) = (level_axes(actor, space), key(actor.entity), key(other));
    let slant = ((own + other) as f64 * core::f64::consts::FRAC_1_SQRT_2).fract() * 4.0 - 2.0;
    (x + y * slant).normalize() * if own < other { -1.0 } else { 1.0 }
}
