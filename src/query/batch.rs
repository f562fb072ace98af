//! Many rays at once.

use super::{Aim, Filter, GeometryQuery, Hit, Search, rays::First};
use crate::{
    math::AnyRay,
    parallel,
    tree::{Flight, IN_FLIGHT, Space, dispatch, set_bits},
};
use bevy::prelude::*;

/// Fewer rays than this are not worth another thread's waking.
const RAYS_PER_TASK: usize = 1024;
/// Fewer rays than this are quicker one by one.
const LEAST_BATCH: usize = 64;

impl GeometryQuery<'_> {
    /// Replaces `hits` with exactly what [`cast_ray`](Self::cast_ray) gives for each ray, in order.
    /// It is faster for hundreds of rays, and shares thousands across Bevy's task pool.
    pub fn cast_rays<'f, R: AnyRay>(
        &self,
        rays: &[R],
        max_distance: f32,
        filter: impl Into<Filter<'f>>,
        hits: &mut Vec<Option<Hit<R::Vector>>>,
    ) {
        let filter = filter.into();
        let search = self.search::<R::Vector>(&filter);
        // Old hits are overwritten as each batch comes up, which saves a pass through memory.
        hits.resize_with(rays.len(), || None);
        parallel::map_chunks(hits, RAYS_PER_TASK, |start, hits| {
            let rays = &rays[start..][..hits.len()];
            if rays.len() < LEAST_BATCH || !search.scene().suits_batches() {
                for (&ray, hit) in rays.iter().zip(hits) {
                    *hit = search.cast_ray(ray, max_distance);
                }
                return;
            }
            let mut batch = Batch::new(max_distance);
            for (rays, hits) in rays.chunks(IN_FLIGHT).zip(hits.chunks_mut(IN_FLIGHT)) {
                hits.iter_mut().for_each(|hit| *hit = None);
                batch.rays.clear();
                batch.rays.extend(rays.iter().map(|ray| ray.lift()));
                for (word, struck) in batch.cast(&search).into_iter().enumerate() {
                    for ray in set_bits(struck).map(|bit| 64 * word + bit) {
                        hits[ray] = batch.hits[ray].take().map(Hit::lower);
                    }
                }
            }
        });
    }
}

/// Rays that are cast together, at most [`IN_FLIGHT`].
struct Batch {
    rays: Vec<Ray3d>,
    max_distance: f32,
    /// All `None` between casts.
    hits: Vec<Option<Hit>>,
    flight: Flight,
}

impl Batch {
    fn new(max_distance: f32) -> Self {
        Self { rays: Vec::new(), max_distance, hits: Vec::new(), flight: Flight::new() }
    }

    /// Returns a bit for each ray that has a hit.
    #[inline(never)]
    fn cast(&mut self, search: &Search) -> [u64; IN_FLIGHT / 64] {
        let (Self { rays, max_distance, hits, flight }, scene) = (self, search.scene());
        hits.resize(rays.len(), None);
        let mut firsts = Vec::with_capacity(rays.len());
        flight.limits.fill(*max_distance);
        dispatch!(scene.engine.level, scene.space(), |simd, D| {
            for (&ray, hit) in rays.iter().zip(hits.iter_mut()) {
                if let Some(line) = Aim::new(ray, *max_distance).checked(Space::with_axes(D)) {
                    firsts.push(First::new(search, line, hit));
                }
            }
            scene.search_many::<_, D, _>(
                simd,
                flight,
                search.filter.layers,
                &mut firsts,
                #[inline(always)]
                |first| first.line.path(),
            );
        });
        firsts.iter_mut().for_each(First::finish);
        if search.trace.is_some() {
            firsts.iter().for_each(First::record);
        }
        let mut struck = [0; IN_FLIGHT / 64];
        for (word, hits) in struck.iter_mut().zip(hits.chunks(64)) {
            *word = hits.iter().rev().fold(0, |word, hit| word << 1 | u64::from(hit.is_some()));
        }
        struck
    }
}
