//! Gives each of the characters that have just appeared at one spot a place of its own around it.
//! Pushing them apart would take many frames, with each character against all the others.

use super::actor::{Actor, ActorData};
use super::carry::displace;
use super::separation::{MARGIN, level_axes};
use crate::bvh::Aabb;
use crate::character::{Character, mover::Mover};
use crate::index::{GeometryIndex, KeySet, key};
use crate::search::{Filter, HalfSpaceVolume, Kinds, Search};
use bevy::math::{DVec2, DVec3};
use bevy::prelude::*;

/// A turn by 137.5°. Points that follow each other by it never line up.
const GOLDEN_TURN: DVec2 = DVec2::new(-0.737_368_878_078_319_7, 0.675_490_294_261_523_8);
/// The least distance between the points of that spiral, at a radius of √(k + ½) for the kth.
const SPIRAL_SPACING: f64 = 1.5;

struct Arrival<'w, 's> {
    actor: Actor<'w, 's>,
    /// A size, a cell of that size, and the layers that it collides with.
    spot: (u64, [i64; 3], u32),
    width: f64,
    height: f64,
}

impl<'w, 's> Arrival<'w, 's> {
    /// `None` if it would pass through its own kind.
    fn new(actor: Actor<'w, 's>, search: Search) -> Option<Self> {
        let (scene, layers) = (search.scene, actor.character.layers);
        let own = scene.filter_data(key(actor.entity))?;
        let shape = actor.body(scene.space())?;
        let body = search.body(&shape)?;
        let body = body.at(actor.state.memory.position);
        // The power of two below the radius. Any two in a cell of that size overlap.
        let size = f64::from_bits(body.inner_radius().to_bits() >> 52 << 52);
        let spot =
            (size.to_bits(), (body.centre() / size).round().as_i64vec3().to_array(), layers.0);
        let core =
            level_axes(&actor, scene.space()).map(|axis| body.width(axis) - 2.0 * body.radius);
        let width = DVec2::from(core).length() + 2.0 * body.radius;
        let height = body.centre().distance(actor.state.memory.position)
            + body.extent().length()
            + body.radius;
        (!own.is_zone() && own.is_on(layers) && size > 0.0).then_some(Self {
            actor,
            spot,
            width,
            height,
        })
    }
}

/// Returns whether there was any pile.
pub(super) fn spread(
    mut actors: Query<ActorData>,
    characters: Query<(), With<Character>>,
    index: Res<GeometryIndex>,
) -> bool {
    let is_still = |entity| !characters.contains(entity);
    let filter = Filter::default().matching(&is_still);
    let search = Search::new(&index, &filter);
    let new = actors.iter_mut().filter(|actor| actor.state.memory.is_new);
    let mut arrivals = Vec::from_iter(new.filter_map(|actor| Arrival::new(actor, search)));
    arrivals.sort_unstable_by_key(|it| (it.spot, key(it.actor.entity)));
    let piles = arrivals.chunk_by_mut(|a, b| a.spot == b.spot).filter(|pile| pile.len() > 1);
    let mut has_piles = false;
    for pile in piles {
        spread_one(pile, &index, search);
        has_piles = true;
    }
    has_piles
}

fn spread_one(pile: &mut [Arrival], index: &GeometryIndex, still_shapes: Search) {
    let (space, count) = (index.scene.space(), pile.len() as f64);
    let most = |size: fn(&Arrival) -> f64| pile.iter().map(size).fold(0.0, f64::max);
    let (width, height) = (most(|it| it.width) * (1.0 + MARGIN), most(|it| it.height));
    let (centre, [x, y]) = (pile[0].actor.state.memory.position, level_axes(&pile[0].actor, space));
    let radius = width * if y == DVec3::ZERO { count / 2.0 } else { count.sqrt() / SPIRAL_SPACING };

    // In the whole scene, each search would have to pass over all the others in the pile.
    let mut keys = KeySet::default();
    let region = Aabb::around(&[centre.as_vec3()]).grown(2.0 * (radius + height) as f32);
    still_shapes.visit_shapes(
        Kinds::All,
        &HalfSpaceVolume::bounds(region),
        0.0,
        &mut |shape, limit| {
            keys.insert(key(shape.entity()));
            limit
        },
    );
    let mut near = index.scene.subset(&keys);
    near.one_ways.clone_from(&index.scene.one_ways);

    let mut direction = DVec2::X;
    for (number, Arrival { actor, .. }) in (0..).map(f64::from).zip(pile) {
        let place = match y {
            DVec3::ZERO => DVec2::X * (number - (count - 1.0) / 2.0),
            _ => direction * (number + 0.5).sqrt() / SPIRAL_SPACING,
        };
        direction = GOLDEN_TURN.rotate(direction);
        let (start, filter) = (actor.state.memory.position, actor.filter());
        let way = place * width - DVec2::new((start - centre).dot(x), (start - centre).dot(y));
        let (mut search, way, shape) =
            (Search::new(index, &filter), x * way.x + y * way.y, actor.body(space));
        search.scene = &near;
        if let Some(body) = shape.as_ref().and_then(|shape| search.body(shape)) {
            let (mut mover, mut walker) = (Mover::at(search, &body, start), actor.walker(search));
            mover.perform(way, |mover| displace(mover, walker.as_mut(), way));
            actor.place(mover.position, space);
        }
    }
}
