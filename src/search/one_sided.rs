//! Parts that stop a query from only one side: `OneWay` shapes, and all faces under `front_only`.

use super::{Search, Shape};
use crate::index::{Candidate, key};
use crate::primitive::{Part, Ray, WorldBody};
use crate::tolerance::{LEAST_PROGRESS, PARALLEL_ANGLE, SAME_NORMAL_COSINE};
use bevy::{ecs::entity::Entity, math::DVec3};

impl<'a> Search<'a> {
    /// A quick test that is false for most parts of most scenes.
    #[inline(always)]
    pub fn may_pass(&self, candidate: &Candidate) -> bool {
        self.is_one_sided | candidate.filter.is_one_way_tile()
    }

    /// Whether a part stops a ray, if the ray meets it.
    #[inline(never)]
    pub fn stops_ray(&self, candidate: Candidate, ray: Ray) -> bool {
        let front = candidate.part.front().filter(|_| self.filter.is_front_only);
        front.is_none_or(|front| front.dot(ray.direction) < 0.0)
            && self.one_way_up(&candidate).is_none_or(|up| {
                let (start, hit) = (WorldBody::point(ray.origin), candidate.part.cast_ray(&ray));
                hit.is_some_and(|hit| {
                    self.lands_on(&candidate, up, &start, ray.direction, hit.distance)
                })
            })
    }

    /// Whether a part stops a body that meets it after `travel`. With no `direction`, whether it
    /// holds a body that rests against it.
    #[inline(always)]
    pub fn stops_body(
        &self,
        candidate: &Candidate,
        body: &WorldBody,
        direction: Option<DVec3>,
        travel: f64,
    ) -> bool {
        !self.may_pass(candidate) || self.is_on_stopping_side(candidate, body, direction, travel)
    }

    #[inline(never)]
    fn is_on_stopping_side(
        &self,
        candidate: &Candidate,
        body: &WorldBody,
        direction: Option<DVec3>,
        travel: f64,
    ) -> bool {
        let (part, heading) = (&candidate.part, direction.unwrap_or_default());
        let is_in_front = |front: DVec3| {
            front.dot(body.centre() - part.anchor()) >= 0.0
                && front.dot(part.contact(&body.moved(heading * travel), front).normal) >= 0.0
        };
        part.front().filter(|_| self.filter.is_front_only).is_none_or(is_in_front)
            && self.one_way_up(candidate).is_none_or(|up| {
                self.lands_on(candidate, up, body, direction.unwrap_or(-up), travel)
            })
    }

    /// Whether all of a shape is one-way.
    pub fn is_one_way(&self, shape: Entity) -> bool {
        self.inherited_up(shape, self.scene.owner_of(shape)).is_some()
    }

    /// For a mesh, that of the nearest `OneWay` up to its owner.
    fn inherited_up(&self, shape: Entity, owner: Entity) -> Option<DVec3> {
        self.parents
            .up_to(shape, owner)
            .find_map(|entity| self.scene.one_ways.get(&entity).copied())
    }

    fn one_way_up(&self, candidate: &Candidate) -> Option<DVec3> {
        if !self.heeds_one_way {
            return None;
        }
        if let Some(up) = self.inherited_up(candidate.entity(), candidate.owner) {
            return Some(up);
        }
        let grid = candidate
            .filter
            .is_one_way_tile()
            .then(|| self.scene.instance(key(candidate.entity())))??;
        grid.frame.matrix.y_axis.as_dvec3().try_normalize()
    }

    /// Whether a body comes down onto the top of a part from wholly above it.
    fn lands_on(
        &self,
        candidate: &Candidate,
        up: DVec3,
        body: &WorldBody,
        direction: DVec3,
        travel: f64,
    ) -> bool {
        let part = &candidate.part;
        comes_from_above(part, up, body, direction)
            && part.contact(&body.moved(direction * travel), up).normal.dot(up) > LEAST_PROGRESS
            && !self.is_covered(candidate, up)
    }

    /// Whether the inside of a closed surface is just above this part of it, as it is for a box's bottom.
    fn is_covered(&self, Candidate { filter, part, .. }: &Candidate, up: DVec3) -> bool {
        let (corners, surface) = (part.corners(), self.scene.instance(key(filter.entity)));
        surface.filter(|_| !corners.is_empty()).is_some_and(|surface| {
            let middle = part.middle();
            let lift = LEAST_PROGRESS * middle.distance(corners[0]) + 4.0 * part.margin;
            self.contains(Shape::Instance(surface), middle + up * lift)
        })
    }
}

/// Whether a plane has all of the body above it and all of the part below, and the body moves down
/// through it. The plane may lean from `up` as far as the part's own top does.
fn comes_from_above(part: &Part, up: DVec3, body: &WorldBody, direction: DVec3) -> bool {
    // A body that rests on the part can be a little inside it.
    let skin = 4.0 * body.rounding(body.centre()) + part.tolerance(body);
    let (pair, least_gap) = (part.pair(body), part.radius() + body.radius - skin);
    let separates =
        |normal: DVec3| normal.dot(direction) < -PARALLEL_ANGLE && pair.gap(normal) >= least_gap;

    let (mut is_above, mut least_rise) = (separates(up), 1f64);
    let mut try_top = |normal: DVec3| {
        if normal.dot(up) > LEAST_PROGRESS {
            is_above = is_above || separates(normal);
            least_rise = least_rise.min(normal.dot(up));
        }
    };
    match part.axis().and_then(|[a, b]| (b - a).try_normalize()) {
        Some(axis) => try_top(up.reject_from_normalized(axis).normalize_or_zero()),
        None => part.core().visit_normals(part.space, try_top),
    }
    // A round body that passes over a ridge is above neither of its slopes.
    is_above
        || least_rise < SAME_NORMAL_COSINE && {
            let normal = part.contact(body, up).normal;
            normal.dot(up) >= least_rise && separates(normal)
        }
}
