//! Takes a body out of solids that touch or overlap each other.
//!
//! A push out of one of them only leads into the next. So the body is tried along several straight
//! lines at once, always on the one where it has gone least far, until one of them is free.

use super::Mover;
use crate::bvh::STOP;
use crate::index::{Candidate, Instance, key};
use crate::primitive::{Contact, Ray, WorldBody};
use crate::search::{Kinds, NearContact, Obstacle, PointVolume, RayVolume, Shape};
use crate::tolerance::SAME_NORMAL_COSINE;
use arrayvec::ArrayVec;
use bevy::math::DVec3;

/// Each step takes the body past at least one part. When they run out, it stays where it is.
const MAX_STEPS: usize = 1 << 14;
const MAX_DIRECTIONS: usize = 24;

impl<'a> Mover<'a> {
    /// Frees the body at the start of a move.
    pub(super) fn free(&mut self, hint: DVec3) {
        let start = self.checkpoint();
        let surface = self.solid_surface_around(self.body().centre());
        if surface.is_none() && !self.depenetrate(hint) {
            return;
        }
        let mut escaping = self.clone();
        escaping.rewind(start);
        if escaping.escape(surface) {
            *self = escaping;
        }
        self.depenetrate(hint);
    }

    /// A `Solid` surface that holds a point, with its inside as an obstacle.
    fn solid_surface_around(&self, point: DVec3) -> Option<(&'a Instance, Candidate<'a>)> {
        let (search, mut found) = (self.search, None::<(&Instance, Candidate)>);
        if search.scene.has_filled_surfaces() {
            search.visit_shapes(
                Kinds::Instances,
                &PointVolume(point.as_vec3a()),
                0.0,
                &mut |shape, limit| {
                    if let Shape::Instance(it) = shape
                        && it.filter.is_filled()
                        && found
                            .is_none_or(|(old, _)| key(it.filter.entity) < key(old.filter.entity))
                        && let Some(inside) = search.interior(it, Some(point.as_vec3a()))
                        && search.stops_body(&inside, &WorldBody::point(point), None, 0.0)
                    {
                        found = Some((it, inside));
                    }
                    limit
                },
            );
        }
        found
    }

    /// Moves the body to the nearest free place that it finds. Returns whether there is one.
    fn escape(&mut self, surface: Option<(&Instance, Candidate<'a>)>) -> bool {
        let (body, space) = (self.body(), self.search.scene.space());
        let mut overlaps = Vec::new();
        self.visit_overlapped_solids(&body, |near| overlaps.push(near));
        overlaps.sort_unstable_by(NearContact::tightest_first);
        let inside = surface.map(|(_, candidate)| Obstacle {
            candidate,
            travel: 0.0,
            contact: candidate.part.contact(&body, DVec3::ZERO),
        });
        let obstacles =
            Vec::from_iter(inside.into_iter().chain(overlaps.iter().map(|near| near.obstacle)));
        let centre = WorldBody::point(body.centre());
        let is_embedded = obstacles.iter().any(|it| it.candidate.part.touches(&centre));

        let mut lines = ArrayVec::<(f64, DVec3), MAX_DIRECTIONS>::new();
        let mut add = |direction: DVec3| {
            if lines.iter().all(|(_, old)| old.dot(direction) < SAME_NORMAL_COSINE) {
                _ = lines.try_push((0.0, direction));
            }
        };
        // Of lines that tie, the first wins, so a body leaves upwards if it can.
        [DVec3::Y, DVec3::X, DVec3::Z]
            .into_iter()
            .take(space.axes())
            .flat_map(|axis| [axis, -axis])
            .for_each(&mut add);
        obstacles.iter().take(4).for_each(|it| add(it.contact.normal));
        obstacles
            .iter()
            .take(4)
            .for_each(|it| it.candidate.part.core().visit_normals(space, &mut add));

        for _ in 0..MAX_STEPS {
            let Some(line) = (0..lines.len()).min_by(|&a, &b| lines[a].0.total_cmp(&lines[b].0))
            else {
                break;
            };
            let (travel, direction) = lines[line];
            // A body that is only squeezed may slip out, but not go far or through anything.
            let is_too_far = !is_embedded && travel > body.width(direction);
            match self.way_past(&body.moved(direction * travel), direction) {
                Some(step) if !is_too_far => lines[line].0 += step.max(self.unit()),
                _ if is_too_far || self.is_walled_off(direction, travel, is_embedded) => {
                    _ = lines.remove(line)
                }
                _ => {
                    obstacles.first().into_iter().for_each(|deepest| {
                        let contact =
                            Contact { normal: direction, distance: -travel, ..deepest.contact };
                        self.record_contact(&Obstacle { contact, ..*deepest });
                    });
                    self.advance(direction, travel.min(self.space_ahead(direction)));
                    self.record_corner();
                    return true;
                }
            }
        }
        false
    }

    fn visit_overlapped_solids(&self, body: &WorldBody, mut visit: impl FnMut(NearContact<'a>)) {
        self.search.visit_near_contacts(body, 0.0, DVec3::ZERO, |near| {
            if near.separation < -self.unit() && is_solid(&near.obstacle.candidate) {
                visit(near);
            }
        });
    }

    /// How far a body must go to leave the solids that it is in. `None` if it is in none.
    fn way_past(&self, body: &WorldBody, direction: DVec3) -> Option<f64> {
        let mut way = None::<f64>;
        self.visit_overlapped_solids(body, |near| {
            // The place where it leaves is where it would first meet the part on its way back.
            let part = near.obstacle.candidate.part;
            let reach = part.reach(body) + 3.0 * self.unit();
            let beyond = 2.0 * (reach.max(0.0) - part.pair(body).gap(direction)).max(self.unit());
            let back =
                part.time_of_impact(&body.moved(direction * beyond), -direction, reach, beyond);
            way = Some(way.unwrap_or(0.0).max(beyond - back.unwrap_or(beyond)));
        });
        way.or_else(|| {
            let ((surface, _), mut nearest) =
                (self.solid_surface_around(body.centre())?, f64::INFINITY);
            let ray = Ray { origin: body.centre(), direction, length: f64::INFINITY, end: None };
            self.search.visit_parts_of(
                Shape::Instance(surface),
                &RayVolume::of_ray(&ray, 0.0),
                f32::INFINITY,
                |wall, _| {
                    nearest =
                        wall.part.cast_ray(&ray).map_or(nearest, |hit| hit.distance.min(nearest));
                    (nearest as f32).next_up()
                },
            );
            Some(nearest + 3.0 * self.unit()).filter(|way| way.is_finite())
        })
    }

    /// Whether the body's centre would pass through a thin wall, or through anything if it starts free.
    fn is_walled_off(&self, direction: DVec3, travel: f64, is_embedded: bool) -> bool {
        let (search, mut is_blocked) = (self.search, false);
        let ray = Ray { origin: self.body().centre(), direction, length: travel, end: None };
        search.visit_parts(
            &RayVolume::of_ray(&ray, 0.0),
            (travel as f32).next_up(),
            |candidate, limit| {
                is_blocked = !(is_embedded && is_solid(candidate))
                    && candidate.part.cast_ray(&ray).is_some_and(|hit| hit.distance > 0.0)
                    && search.stops_ray(*candidate, ray);
                if is_blocked { STOP } else { limit }
            },
        );
        is_blocked
    }
}

fn is_solid(candidate: &Candidate) -> bool {
    candidate.part.is_solid() || candidate.filter.is_filled()
}
