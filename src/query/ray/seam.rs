//! Which part a ray reports when it lands where several meet.
//!
//! At the seam of two tiles, a ray touches their tops and the walls between them at one point.
//! Those walls are *buried*, and must not come before a top. Few rays land there, so the search
//! only notes that one may have, and this module then looks at all the parts around the point.

use super::touching_hit;
use crate::index::Candidate;
use crate::primitive::{Part, Ray, RayHit, WorldBody};
use crate::search::{Hit, PointVolume, Rank, Search};
use crate::tolerance::F32_EPSILON;
use bevy::math::DVec3;
use smallvec::SmallVec;

/// The parts that pass through one point of a ray.
struct Seam<'a> {
    point: DVec3,
    ray: Ray,
    parts: SmallVec<Candidate<'a>, 8>,
    /// The indices of those that the ray hits, from the hit at the seam on, in order of rank.
    hits: SmallVec<(Rank, RayHit, usize), 8>,
}

impl<'a> Seam<'a> {
    /// `None` if the hit is on a part with no face, or is well inside one and ties with no other.
    fn at(search: Search<'a>, ray: Ray, hit: &Hit) -> Option<Self> {
        let point = WorldBody::point(ray.at(hit.distance.into()));
        // Hits that round to the same distance can be this far apart.
        let tie_range = 2.0 * F32_EPSILON * f64::from(hit.distance);
        let near = |reach: f64| {
            let (mut parts, centre) = (SmallVec::<Candidate, 8>::new(), point.axis[0]);
            let volume = PointVolume(centre.as_vec3a());
            search.without_interiors().visit_parts(&volume, reach as f32, |candidate, limit| {
                if candidate.part.distance(&point) <= reach + candidate.part.tolerance(&point)
                    && (!search.may_pass(candidate) || search.stops_ray(*candidate, ray))
                {
                    parts.push(*candidate);
                }
                limit
            });
            parts
        };
        let is_own = |candidate: &&Candidate| {
            (candidate.entity(), candidate.number) == (hit.entity, hit.part)
        };
        let mut parts = near(tie_range);
        let own = parts.iter().find(is_own)?.part;
        if own.front().is_none() && !(own.is_hull() && hit.distance > 0.0) {
            return None;
        }
        if own.margin > 0.0 {
            // The hit can be one margin from its part, and the part one margin from its true place.
            parts = near(tie_range + 2.0 * own.margin);
        }
        let ray_hits = parts.iter().enumerate().filter_map(|(index, candidate)| {
            let ray_hit = candidate.part.cast_ray(&ray)?;
            Some((Rank::rounded(candidate, ray_hit.distance), ray_hit, index))
        });
        let mut hits: SmallVec<_, 8> = ray_hits.filter(|other| other.0 >= hit.rank()).collect();
        hits.sort_unstable_by_key(|hit| hit.0);
        let ((_, first, _), rest) = hits.split_first()?;
        let mut tied = rest.iter().take_while(|(rank, ..)| rank.distance() == hit.distance);
        let is_shared = !first.is_interior
            || tied.any(|hit| {
                !parts[hit.2].part.is_rounded()
                    && (own.is_hull() || parts[hit.2].part.front().is_some())
            });
        is_shared.then_some(Self { point: ray.at(first.distance), ray, parts, hits })
    }

    fn is_buried(&self, index: usize) -> bool {
        let part = &self.parts[index].part;
        let faces = |part: &Part| part.entry_faces(self.point, self.ray.direction).map(|it| it.1);
        let own = faces(part).unwrap_or(0);
        self.parts.iter().any(|Candidate { part: other, .. }| {
            other.buries(part, self.ray.direction)
                || own > 1 && faces(other).is_some_and(|it| it < own)
        })
    }

    /// The hit on an exposed part, brought forward to the distance of a buried one. The two differ
    /// only by rounding and margins.
    fn hit_at(&self, index: usize, buried: RayHit) -> Hit {
        touching_hit(&self.ray, &self.parts[index], buried.distance)
    }
}

impl Search<'_> {
    /// Replaces a ray's first hit, if it is on a buried part, with the first on an exposed one.
    pub(super) fn prefer_exposed(self, ray: Ray, hit: &mut Option<Hit>) {
        let Some(seam) = hit.as_ref().and_then(|hit| Seam::at(self, ray, hit)) else { return };
        let exposed = seam.hits.iter().position(|hit| !seam.is_buried(hit.2));
        if let Some(exposed @ 1..) = exposed {
            *hit = Some(seam.hit_at(seam.hits[exposed].2, seam.hits[0].1));
        }
    }

    /// Given all of a ray's hits in order of rank, puts those on exposed parts first at each seam.
    /// `on_edges` has the ranks of those that touch the edge of a face.
    pub(super) fn put_exposed_first(self, ray: &Ray, hits: &mut [Hit], mut on_edges: Vec<Rank>) {
        on_edges.sort_unstable();
        // For each hit at a seam: its new form, and whether it is buried.
        let mut judged: Vec<Option<(Hit, bool)>> = Vec::new();
        for (place, hit) in hits.iter().enumerate() {
            let is_tied = hits.get(place + 1).is_some_and(|next| next.distance == hit.distance);
            let may_be_on_seam = is_tied || on_edges.binary_search(&hit.rank()).is_ok();
            if !may_be_on_seam || judged.get(place).is_some_and(Option::is_some) {
                continue;
            }
            let Some(seam) = Seam::at(self, *ray, hit) else { continue };
            judged.resize(hits.len(), None);
            let buried = Vec::from_iter(seam.hits.iter().map(|hit| seam.is_buried(hit.2)));
            let (has_exposed, mut first_buried) = (buried.contains(&false), None);
            for (&(rank, ray_hit, index), is_buried) in seam.hits.iter().zip(buried) {
                let Ok(place) = hits.binary_search_by_key(&rank, Hit::rank) else {
                    continue;
                };
                first_buried = first_buried.or(is_buried.then_some(ray_hit));
                let moved = first_buried.filter(|_| !is_buried).map(|at| seam.hit_at(index, at));
                let hit = moved.unwrap_or(hits[place]);
                judged[place].get_or_insert((hit, is_buried && has_exposed));
            }
        }
        if !judged.is_empty() {
            let judged = judged.into_iter().zip(&*hits);
            let mut all = Vec::from_iter(judged.map(|(new, &old)| new.unwrap_or((old, false))));
            all.sort_by_key(|(hit, is_buried)| (hit.distance.abs().to_bits(), *is_buried));
            hits.iter_mut().zip(all).for_each(|(old, (new, _))| *old = new);
        }
    }
}
