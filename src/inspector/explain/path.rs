//! Why a ray or a moving body did not meet a shape.

use bevy::math::DVec3;
use bevy::prelude::*;

use super::gap;
use super::reason::{Reason, Verdict};
use crate::index::Candidate;
use crate::primitive::{Ray, WorldBody};
use crate::search::{RayVolume, Request, Search, Shape, SweepVolume, TracedQuery};
use crate::tolerance::CULL_SLACK;

/// A straight piece of a query's path.
#[derive(Clone, Copy)]
pub(super) struct Leg {
    pub from: DVec3,
    /// Zero if it does not move.
    pub direction: DVec3,
    pub length: f64,
    pub end: End,
    /// False for the move that a slide was asked for, which it may have been turned away from.
    pub is_taken: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum End {
    Hit(Entity),
    /// It went as far as it was allowed.
    Range,
    /// It is a corner of a slide.
    Turn,
}

/// Empty for a query that has no path.
pub(super) fn legs(search: &Search, query: &TracedQuery) -> Vec<Leg> {
    let (path, hits) = (query.path(search), &query.answer.hits);
    let leg = |from: Vec3, to: Vec3, end| {
        let motion = to.as_dvec3() - from.as_dvec3();
        let (direction, length) = (motion.normalize_or_zero(), motion.length());
        Leg { from: from.as_dvec3(), direction, length, end, is_taken: true }
    };
    let end = |hit: usize| hits.get(hit).map_or(End::Range, |hit| End::Hit(hit.owner));
    let heading = |vector| search.scene.space().project(vector).as_dvec3().normalize_or_zero();
    // The direction is the query's own, as a short path would give a rough one, or none.
    let straight = |from: Vec3, towards, length: f32, end| {
        let length = search.drawn_length(from.as_dvec3(), length).into();
        Leg { direction: heading(towards), length, ..leg(from, from, end) }
    };
    let stop = |range: f32| hits.first().map_or(range, |hit| hit.distance);
    let length = |motion| search.scene.space().project(motion).length();
    let Some(&start) = path.first() else { return Vec::new() };
    match query.request {
        Request::CastRay { ray, max_distance } => {
            vec![straight(start, *ray.direction, stop(max_distance), end(0))]
        }
        Request::CastRayAll { ray, max_distance } => {
            vec![straight(start, *ray.direction, max_distance, End::Range)]
        }
        Request::LineOfSight { from, to } => {
            vec![straight(start, to - from, stop(length(to - from)), end(0))]
        }
        Request::Sweep { motion, .. } => {
            vec![straight(start, motion, stop(length(motion)), end(0))]
        }
        Request::SweepAll { motion, .. } => {
            vec![straight(start, motion, length(motion), End::Range)]
        }
        Request::Ricochet { ray, .. } if path.len() == 1 => {
            vec![straight(start, *ray.direction, 0.0, End::Turn)]
        }
        Request::Ricochet { .. } => {
            path.windows(2).enumerate().map(|(index, it)| leg(it[0], it[1], end(index))).collect()
        }
        Request::Slide { motion, .. } | Request::Walk { motion, .. } => {
            let asked = straight(start, motion, stop(length(motion)), end(0));
            let taken = path.windows(2).map(|it| leg(it[0], it[1], End::Turn));
            taken.chain([Leg { is_taken: false, ..asked }]).collect()
        }
        Request::Nearest { .. }
        | Request::Containing { .. }
        | Request::Overlaps { .. }
        | Request::Overlapping { .. }
        | Request::VisibleArea { .. }
        | Request::Section { .. } => Vec::new(),
    }
}

/// Where along a line, with no end, a body meets a shape.
#[derive(Default)]
struct Meeting {
    /// The first part that stops it.
    stop: Option<f64>,
    /// The first one-sided part that lets it through, and whether that is for being a back face.
    pass: Option<(f64, bool)>,
}

fn meet<'a>(
    search: Search<'a>,
    shape: Shape<'_, 'a>,
    body: Option<&WorldBody>,
    leg: &Leg,
) -> Meeting {
    let (mut meeting, direction) = (Meeting::default(), leg.direction);
    let ray = Ray { origin: leg.from, direction, length: f64::INFINITY, end: None };
    let visit = |candidate: &Candidate, limit: f32| {
        let part = &candidate.part;
        let travel = match body {
            None => part.cast_ray(&ray).map(|hit| hit.distance),
            Some(body) => part.time_of_impact(body, direction, part.reach(body), f64::INFINITY),
        };
        let Some(travel) = travel.filter(|&it| meeting.stop.is_none_or(|stop| it < stop)) else {
            return limit;
        };
        let stops = match body {
            None => search.stops_ray(*candidate, ray),
            Some(body) => search.stops_body(candidate, body, Some(direction), travel),
        };
        if stops {
            meeting.stop = Some(travel);
            return (travel as f32).next_up();
        }
        if meeting.pass.is_none_or(|(pass, _)| travel < pass) {
            let is_back = part.front().is_some_and(|front| front.dot(direction) >= 0.0);
            meeting.pass = Some((travel, is_back && search.is_front_only()));
        }
        limit
    };
    match body {
        None => search.visit_parts_of(shape, &RayVolume::of_ray(&ray, 0.0), f32::INFINITY, visit),
        Some(body) => search.visit_parts_of(
            shape,
            &SweepVolume::of(body, direction, 0.0),
            f32::INFINITY,
            visit,
        ),
    };
    meeting
}

/// `body` is at the leg's start, and is `None` for a ray. [`Reason::Changed`] means that the shape
/// is in the way.
pub(super) fn judge<'a>(
    search: Search<'a>,
    shape: Shape<'_, 'a>,
    body: Option<&WorldBody>,
    leg: &Leg,
) -> Option<Verdict> {
    let (entity, point) = (shape.entity(), WorldBody::point(leg.from));
    let moving = body.unwrap_or(&point);
    let gap = gap::least(search, shape, moving, leg.direction * leg.length)?;
    // The path was recorded in `f32`.
    let slack = f64::from(CULL_SLACK) * (moving.magnitude() + leg.length) + gap.tolerance;
    let Meeting { stop, pass } = match leg.direction == DVec3::ZERO {
        true => Meeting { stop: gap.is_closed().then_some(0.0), pass: None },
        false => meet(search, shape, body, leg),
    };
    let beyond = stop.map(|stop| stop - leg.length);
    let span = |by: f64| {
        let front =
            moving.centre() + leg.direction * (leg.length + moving.width(leg.direction) / 2.0);
        [front, front + leg.direction * by].map(|end| end.as_vec3())
    };
    let has_volume = moving.inner_radius() > 0.0;
    let reason = match (beyond, leg.end) {
        (Some(by), End::Hit(other)) if by >= -slack && leg.direction != DVec3::ZERO => {
            let by = if by > slack { by } else { 0.0 };
            return Some(Reason::Behind { other, by: by as f32 }.across(entity, span(by)));
        }
        (Some(by), End::Range) if by > 0.0 && pass.is_none_or(|it| it.0 > leg.length) => {
            return Some(Reason::OutOfRange(by as f32).across(entity, span(by)));
        }
        _ if !leg.is_taken => return None,
        (Some(by), _) if by <= 0.0 && has_volume && gap.distance.abs() <= slack => Reason::Grazed,
        (Some(by), _) if by <= 0.0 => Reason::Changed,
        _ => match pass.filter(|&(travel, _)| travel <= leg.length) {
            Some((_, true)) => Reason::BackFace,
            Some((_, false)) => Reason::OneWay,
            None if gap.distance <= 0.0 => Reason::Grazed,
            None => return Some(Reason::Missed(gap.distance as f32).across(entity, gap.ends)),
        },
    };
    Some(reason.of(entity))
}
