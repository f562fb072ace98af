//! What characters know of each other during a move, and the order in which they take their turns.
//!
//! Characters move one at a time, so that each stops at where the others really are. For threads, the
//! crowd is cut into strips, and strips that cannot reach each other run together. The strips depend
//! only on the characters, so the number of threads changes nothing.

use super::actor::{Actor, reuse};
use crate::bvh::{Aabb, Proxy};
use crate::character::mover::{Mover, Neighbour};
use crate::index::{KeySet, Scene, key};
use crate::parallel;
use crate::search::{BodyVolume, Kinds, Search, Shape};
use crate::shapes::Layers;
use bevy::{math::DVec3, prelude::*};
use core::sync::atomic::{AtomicU64, Ordering::Relaxed};
use smallvec::SmallVec;

/// Fewer characters in a strip are not worth a thread.
const LEAST_STRIP: usize = 48;

pub(super) type Neighbours<'a> = SmallVec<Neighbour<'a>, 16>;

/// The characters that are being moved.
#[derive(Resource, Default)]
pub(super) struct Crowd {
    pub keys: KeySet,
    /// By key.
    members: Vec<Member>,
}

#[derive(Default)]
pub(super) struct Member {
    pub layers: Layers,
    /// Around its body, before it moves itself.
    pub bounds: Aabb,
    pub was_overlapping: bool,
    /// The character that it stands on.
    pub carrier: Option<Entity>,
    /// How far the shapes have moved it, and whether any pushed it.
    pub carried: DVec3,
    pub was_pushed: bool,
    /// How far it has then moved itself. No thread reads this while another writes it.
    shift: [AtomicU64; 3],
}

impl Member {
    pub fn shift(&self) -> DVec3 {
        DVec3::from(self.shift.each_ref().map(|bits| f64::from_bits(bits.load(Relaxed))))
    }

    pub fn set_shift(&self, shift: DVec3) {
        (0..3).for_each(|axis| self.shift[axis].store(shift[axis].to_bits(), Relaxed));
    }
}

impl Crowd {
    pub fn insert(&mut self, entity: Entity, layers: Layers, bounds: Aabb, was_overlapping: bool) {
        self.members.resize_with(self.members.len().max(key(entity) + 1), default);
        self.members[key(entity)] = Member { layers, bounds, was_overlapping, ..default() };
        self.keys.insert(key(entity));
    }

    #[inline]
    pub fn get(&self, entity: Entity) -> Option<&Member> {
        self.keys.contains(key(entity)).then(|| &self.members[key(entity)])
    }

    pub fn get_mut(&mut self, entity: Entity) -> Option<&mut Member> {
        self.keys.contains(key(entity)).then(|| &mut self.members[key(entity)])
    }

    /// Adds the characters that may now be within `distance` of a body, but for those that ride on
    /// `entity`. Only those that began in `region` count. Returns whether any other shape is that near.
    pub fn find_neighbours<'a>(
        &self,
        search: Search<'a>,
        (entity, mover): (Entity, &Mover),
        (region, distance): (Aabb, f32),
        neighbours: &mut Neighbours<'a>,
    ) -> bool {
        let (body, mut has_shapes) = (mover.body(), false);
        let limit = distance + region.slack();
        search.visit_shapes(Kinds::All, &BodyVolume::of(&body), limit, &mut |shape, limit| {
            let Some(member) = self.get(shape.entity()) else {
                has_shapes = true;
                return limit;
            };
            // The culls may offer others too. Those must not count, or the tree's shape would matter.
            if member.bounds.meets(region)
                && member.carrier != Some(entity)
                && let Some(mut candidate) = match shape {
                    Shape::Single(candidate) => Some(*candidate),
                    Shape::Instance(instance) => instance.convex(search.scene.space()),
                }
                && let contact = candidate.part.contact(&body, DVec3::ZERO)
                && contact.distance <= f64::from(distance)
            {
                let (normal, shift) = (contact.normal, member.shift());
                let separation = candidate.part.separation(&body, contact.distance);
                let offset = normal.dot(mover.position + shift) - separation;
                candidate.part = candidate.part.moved(shift);
                neighbours.push(Neighbour { candidate, normal, offset });
            }
            limit
        });
        has_shapes
    }
}

/// The box around a `Segment` or a `Convex`.
pub(super) fn body_bounds(scene: &Scene, entity: Entity) -> Option<Aabb> {
    let convex =
        || scene.instance(key(entity)).filter(|it| it.geometry.is_convex()).map(Proxy::bounds);
    scene.segments.get(key(entity)).map(|segment| segment.bounds()).or_else(convex)
}

/// A character that waits for its turn.
pub(super) struct Turn<'w, 's> {
    pub actor: Actor<'w, 's>,
    pub layers: Layers,
    /// Around its body, at every height that it can step to.
    pub bounds: Aabb,
    pub size: f32,
    /// The furthest that it can move in this turn.
    pub reach: f32,
}

#[derive(Default)]
pub(super) struct Strips<'w, 's> {
    pub waiting: Vec<Turn<'w, 's>>,
    strips: Vec<Vec<Turn<'w, 's>>>,
    /// Those that go last, on one thread: riders, and those that are far quicker than the rest.
    last: Vec<Turn<'w, 's>>,
    coordinates: Vec<f32>,
}

impl<'w, 's> Strips<'w, 's> {
    /// Empty, with the same memory.
    pub fn reuse<'x, 'y>(self) -> Strips<'x, 'y> {
        Strips {
            waiting: reuse(self.waiting),
            strips: self.strips.into_iter().map(reuse).collect(),
            last: reuse(self.last),
            coordinates: reuse(self.coordinates),
        }
    }

    /// Gives each waiting character its turn. `take` also gets the furthest that any other has moved.
    pub fn take_turns(&mut self, crowd: &Crowd, take: impl Fn(&mut Turn, f32) + Sync) {
        let total: f64 = self.waiting.iter().map(|turn| f64::from(turn.reach)).sum();
        let usual = (total / self.waiting.len() as f64) as f32;
        let is_rider =
            |turn: &Turn| crowd.get(turn.actor.entity).is_some_and(|it| it.carrier.is_some());
        let goes_last =
            |turn: &mut Turn| turn.reach > (3.0 * usual).max(turn.size / 2.0) || is_rider(turn);
        self.last.extend(self.waiting.extract_if(.., goes_last));

        let most_reach = |turns: &[Turn]| turns.iter().map(|turn| turn.reach).fold(0.0, f32::max);
        let reach = most_reach(&self.waiting);
        let period = self.cut(reach);
        for phase in 0..period {
            let strips = self.strips.iter_mut().skip(phase).step_by(period);
            parallel::map_chunks(&mut SmallVec::<_, 32>::from_iter(strips), 1, |_, strips| {
                for strip in strips {
                    strip.sort_unstable_by_key(|turn| key(turn.actor.entity));
                    strip.iter_mut().for_each(|turn| take(turn, reach));
                }
            });
        }

        self.last.sort_unstable_by(|a, b| {
            let by_height = a.actor.height().total_cmp(&b.actor.height());
            by_height.then(key(a.actor.entity).cmp(&key(b.actor.entity)))
        });
        let mut reach = reach;
        for turn in &mut self.last {
            take(turn, reach);
            let shift =
                crowd.get(turn.actor.entity).map_or(0.0, |it| it.shift().abs().max_element());
            reach = reach.max(shift as f32);
        }
    }

    /// Deals the waiting characters into strips of equal numbers across the crowd's longest side.
    /// Returns how many strips apart two must be to be out of each other's reach.
    fn cut(&mut self, reach: f32) -> usize {
        let count = self.waiting.len();
        let strips = match (count / LEAST_STRIP).min(count.isqrt() / 2) {
            ..4 => 1,
            most => most / 4 * 4,
        };
        let all = self.waiting.iter().fold(Aabb::EMPTY, |all, turn| all.union(turn.bounds));
        let axis = all.size().max_position();
        self.coordinates.extend(self.waiting.iter().map(|turn| turn.bounds.min[axis]));
        self.coordinates.sort_unstable_by(f32::total_cmp);
        let cuts = (1..strips).map(|strip| self.coordinates[strip * count / strips]);
        let cuts = SmallVec::<f32, 64>::from_iter(cuts);

        self.strips.resize_with(strips, Vec::new);
        let mut ends = SmallVec::<f32, 64>::from_iter(core::iter::repeat_n(f32::MIN, strips));
        for turn in self.waiting.drain(..) {
            let strip = cuts.partition_point(|&cut| cut <= turn.bounds.min[axis]);
            ends[strip] = ends[strip].max(turn.bounds.max[axis]);
            self.strips[strip].push(turn);
        }
        let gap = 3.0 * reach + all.slack();
        let reached = |strip: usize| cuts.partition_point(|&cut| cut <= ends[strip] + gap);
        (0..strips).map(|strip| reached(strip).saturating_sub(strip) + 1).max().unwrap_or(1)
    }
}
