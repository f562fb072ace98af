//! Many rays at once.

use super::{GeometryQuery, ray::FirstHit};
use crate::bvh::{RayStream, STOP, STREAM_SIZE, set_bits};
use crate::math::AnyRay;
use crate::parallel;
use crate::search::{Answer, Filter, Hit, RayInput, Request, Search};
use bevy::prelude::*;

/// Fewer rays than this are not worth waking another thread.
const RAYS_PER_TASK: usize = 1024;
/// Fewer rays than this are quicker one by one.
const LEAST_BATCH: usize = 64;

impl GeometryQuery<'_> {
    /// Replaces `hits` with exactly what [`cast_ray`](Self::cast_ray) gives for each ray, in order.
    /// It is faster for hundreds of rays, and shares thousands across Bevy's task pool.
    #[track_caller]
    pub fn cast_rays<'f, R: AnyRay>(
        &self,
        rays: &[R],
        max_distance: f32,
        filter: impl Into<Filter<'f>>,
        hits: &mut Vec<Option<Hit<R::Vector>>>,
    ) {
        let filter = filter.into();
        let search = self.search::<R::Vector>(&filter);
        // Old hits are overwritten batch by batch, which saves a pass through memory.
        hits.resize_with(rays.len(), || None);
        parallel::map_chunks(hits, RAYS_PER_TASK, |start, hits| {
            let rays = &rays[start..][..hits.len()];
            if rays.len() < LEAST_BATCH {
                for (&ray, hit) in rays.iter().zip(hits) {
                    *hit = search.cast_ray(ray, max_distance);
                }
                return;
            }
            let (mut stream, mut firsts) = (RayStream::new(), Vec::with_capacity(STREAM_SIZE));
            for (rays, hits) in rays.chunks(STREAM_SIZE).zip(hits.chunks_mut(STREAM_SIZE)) {
                hits.iter_mut().for_each(|hit| *hit = None);
                firsts.clear();
                firsts.extend(
                    rays.iter().map(|ray| FirstHit::new(RayInput::new(ray.lift(), max_distance))),
                );
                for (word, due) in
                    cast_stream(&search, &mut stream, &mut firsts).into_iter().enumerate()
                {
                    for ray in set_bits(due).map(|bit| 64 * word + bit) {
                        hits[ray] = firsts[ray].finish(&search);
                    }
                }
            }
        });
        search.record_each(rays.iter().zip(&*hits).map(|(ray, &hit)| {
            (Request::CastRay { ray: ray.lift(), max_distance }, Answer::hit(hit))
        }));
    }
}

/// Returns a bit for each ray that has a hit. Bits avoid a branch for each ray.
#[inline(never)]
fn cast_stream(
    search: &Search,
    stream: &mut RayStream,
    firsts: &mut [FirstHit<RayInput>],
) -> [u64; STREAM_SIZE / 64] {
    search.run_stream(
        stream,
        firsts,
        #[inline(always)]
        |first, space| {
            let Some(ray) = first.ray.checked(space) else { return STOP };
            first.ray = ray;
            ray.max_distance
        },
        #[inline(always)]
        |first| first.ray.volume(),
    );
    let mut due = [0; STREAM_SIZE / 64];
    for (word, firsts) in due.iter_mut().zip(firsts.chunks(64)) {
        let is_due = firsts.iter().map(|first| first.best.item.is_some());
        *word = is_due.rev().fold(0, |word, is_due| word << 1 | u64::from(is_due));
    }
    due
}
