//! Parts characters that overlap. Those that walk are only moved sideways.

use super::actor::Actor;
use super::carry::Passenger;
use super::crowd::{Crowd, Neighbours};
use crate::character::mover::{Mover, Neighbour, bounds};
use crate::character::walker::Slopes;
use crate::index::{GeometryIndex, key};
use crate::search::{Filter, Search};
use crate::shapes::Layers;
use crate::space::Space;
use bevy::math::{DVec2, DVec3};
use bevy::prelude::*;
use smallvec::SmallVec;

/// A turn by 137.5°. Points that follow each other by it never line up.
const GOLDEN_TURN: DVec2 = DVec2::new(-0.737_368_878_078_319_7, 0.675_490_294_261_523_8);
/// The least distance between the points of that spiral, at a radius of √(k + ½) for the kth.
const SPIRAL_SPACING: f64 = 1.5;
/// In units. Boxes that rest against each other overlap by less.
const LEAST_OVERLAP: f64 = 6.0;
/// Characters are parted by this share of their radius more than they need, so that it comes to an end.
pub(super) const MARGIN: f64 = 1.0 / 32.0;
/// Each gives way by this share of an overlap. More than half spreads a large crowd in far fewer frames.
const OVER_RELAXATION: f64 = 0.85;

/// The axes along which a crowd spreads. The second is zero in a 2D game with gravity.
fn level_axes(actor: &Actor, space: Space) -> [DVec3; 2] {
    let up = space.project(*actor.character.gait.up).as_dvec3().normalize();
    match space {
        Space::Spatial => up.any_orthonormal_pair().into(),
        Space::Planar if actor.character.is_floating => [DVec3::X, DVec3::Y],
        Space::Planar => [up.cross(DVec3::Z), DVec3::ZERO],
    }
}

/// Gives each of the characters that have just appeared at one spot a place of its own around it.
/// Pushing them apart would take many frames, with each character against all the others.
pub(super) fn spread_piles(passengers: &mut [Passenger], index: &GeometryIndex) {
    let (filter, scene) = (Filter::default(), &index.scene);
    let (search, mut arrivals) = (Search::new(index, &filter), Vec::new());
    for (at, Passenger { actor, .. }) in passengers.iter().enumerate() {
        let shape = actor.state.memory.is_new.then(|| actor.body(scene.space())).flatten();
        let Some(body) = shape.as_ref().and_then(|shape| search.body(shape)) else { continue };
        let (body, entity) = (body.at(actor.state.memory.position), key(actor.entity));
        let own = scene.segments.get(entity).map(|it| it.filter);
        let own = own.or(scene.instance(entity).map(|it| it.filter));
        let layers = actor.character.layers;
        let is_solid = own.is_some_and(|own| !own.is_zone() && own.is_on(layers));
        if is_solid && body.inner_radius() > 0.0 {
            // The power of two below the radius. Any two in a cell of that size overlap.
            let size = f64::from_bits(body.inner_radius().to_bits() >> 52 << 52);
            let cell = (body.centre() / size).round().as_i64vec3().to_array();
            let core =
                level_axes(actor, scene.space()).map(|axis| body.width(axis) - 2.0 * body.radius);
            let width = DVec2::from(core).length() + 2.0 * body.radius;
            arrivals.push(((size.to_bits(), cell, layers.0), entity, at, width));
        }
    }
    arrivals.sort_unstable_by_key(|&(spot, entity, ..)| (spot, entity));
    for pile in arrivals.chunk_by(|a, b| a.0 == b.0).filter(|pile| pile.len() > 1) {
        let width = pile.iter().map(|arrival| arrival.3).fold(0.0, f64::max) * (1.0 + MARGIN);
        let first = &passengers[pile[0].2].actor;
        let (centre, [x, y]) = (first.state.memory.position, level_axes(first, scene.space()));
        let mut direction = DVec2::X;
        for (number, &(.., at, _)) in pile.iter().enumerate() {
            let place = match y {
                DVec3::ZERO => DVec2::X * (number as f64 - (pile.len() - 1) as f64 / 2.0),
                _ => direction * (number as f64 + 0.5).sqrt() / SPIRAL_SPACING,
            };
            let offset = passengers[at].actor.state.memory.position - centre;
            let way = place * width - DVec2::new(offset.dot(x), offset.dot(y));
            passengers[at].shift = x * way.x + y * way.y;
            direction = GOLDEN_TURN.rotate(direction);
        }
    }
}

/// How a character leaves those that it overlaps.
#[derive(Default)]
pub(super) struct Separation {
    pub push: DVec3,
    /// The direction away from each.
    pub normals: SmallVec<[DVec3; 8]>,
}

/// Also takes those out of `neighbours`, as a sweep that starts inside one has no meaning.
///
/// The push is as if springs kept the characters a margin apart. It changes smoothly with their places,
/// so even a crowd with too little room comes to rest.
pub(super) fn separate(
    actor: &Actor,
    (mover, slopes): (&Mover, Option<Slopes>),
    (crowd, own_layers): (&Crowd, Layers),
    neighbours: &mut Neighbours,
) -> Separation {
    let (body, least) = (mover.body(), LEAST_OVERLAP * mover.unit());
    let is_within = |Neighbour { candidate, bounds: other }: &Neighbour, gap: f64| {
        other.meets(bounds(&body).grown(gap.max(0.0) as f32))
            && candidate.part.distance(&body) < gap
            && mover.search.stops_body(candidate, &body, None, 0.0)
    };
    if !neighbours.iter().any(|neighbour| is_within(neighbour, -least)) {
        return Separation::default();
    }

    let (margin, mut separation) = (MARGIN * body.inner_radius(), Separation::default());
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
    let slant = ((own + other) as f64 * GOLDEN_TURN.y).fract() * 4.0 - 2.0;
    (x + y * slant).normalize() * if own < other { -1.0 } else { 1.0 }
}
