//! A record of the queries that a game makes, for the gizmos to draw and the inspector to explain.
//!
//! Each public query is `#[track_caller]`, and ends with a call of [`Search::record`].
#![cfg_attr(not(feature = "inspector"), allow(dead_code, reason = "the inspector reads it"))]

use super::{Filter, Hit, RayInput, Search};
use crate::{
    math::Vector,
    parallel::lock,
    shapes::{Body, Layers},
};
use bevy::{math::DVec3, platform::collections::HashMap, prelude::*};
use core::panic::Location;
use std::sync::Mutex;

/// The most queries kept from one line of code between two drains. The rest are only counted.
pub(crate) const MAX_QUERIES: usize = 2_000;
/// The most hits kept for one query.
pub(crate) const MAX_HITS: usize = 64;
/// The most corners kept of a visible area.
const MAX_CORNERS: usize = 512;

/// The line of code that made a query.
pub(crate) type Caller = &'static Location<'static>;

/// A query's arguments, as the game gave them. They may be invalid.
#[derive(Clone, Debug)]
pub(crate) enum Request {
    CastRay { ray: Ray3d, max_distance: f32 },
    CastRayAll { ray: Ray3d, max_distance: f32 },
    Ricochet { ray: Ray3d, max_distance: f32 },
    LineOfSight { from: Vec3, to: Vec3 },
    Nearest { point: Vec3, k: usize, max_distance: f32 },
    Containing { point: Vec3 },
    Overlaps { body: Body, at: Vec3 },
    Overlapping { body: Body, at: Vec3 },
    Sweep { body: Body, at: Vec3, motion: Vec3 },
    SweepAll { body: Body, at: Vec3, motion: Vec3 },
    Slide { body: Body, at: Vec3, motion: Vec3 },
    Walk { body: Body, at: Vec3, motion: Vec3 },
    VisibleArea { eye: Vec2, range: f32, cone: Option<(Dir2, f32)> },
    Section { point: Vec3, normal: Dir3 },
}

/// A query's result.
#[derive(Clone, Debug, Default)]
pub(crate) struct Answer {
    pub hits: Vec<Hit>,
    /// From the queries that give no hits.
    pub entities: Vec<Entity>,
    /// How many hits or entities there were, of which [`MAX_HITS`] are kept.
    pub count: usize,
    /// The path of a slide or a ricochet, or the outline of a visible area.
    pub points: Vec<Vec3>,
    /// What a walk ended on.
    pub ground: Option<Hit>,
}

impl Answer {
    #[cold]
    pub fn hit<V: Vector>(hit: Option<Hit<V>>) -> Self {
        Self::hits(hit.map(Hit::lift).as_slice())
    }

    pub fn hits(hits: &[Hit]) -> Self {
        Self { hits: hits.iter().take(MAX_HITS).copied().collect(), count: hits.len(), ..default() }
    }

    pub fn entities(all: &[Entity]) -> Self {
        let entities = all.iter().take(MAX_HITS).copied().collect();
        Self { entities, count: all.len(), ..default() }
    }

    /// A long outline is thinned.
    pub fn outline(corners: &[Vec2]) -> Self {
        let kept = corners.iter().step_by(corners.len().div_ceil(MAX_CORNERS).max(1));
        let points = kept.map(|corner| corner.extend(0.0)).collect();
        Self { points, count: corners.len(), ..default() }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct TracedQuery {
    pub request: Request,
    pub answer: Answer,
    /// With the query's own choice about zones, and without the predicate, which was only borrowed.
    pub filter: Filter<'static>,
    pub has_predicate: bool,
}

/// The queries from one line of code.
#[derive(Default)]
pub(crate) struct Calls {
    pub count: usize,
    pub queries: Vec<TracedQuery>,
}

/// Where a query is in the trace, for one whose answer comes in pieces.
#[derive(Clone, Copy)]
pub(crate) struct TraceSlot(Caller, usize);

#[derive(Resource, Default)]
pub(crate) struct QueryTrace {
    is_recording: bool,
    calls: Mutex<HashMap<Caller, Calls>>,
}

impl QueryTrace {
    #[inline]
    pub fn is_recording(&self) -> bool {
        self.is_recording
    }

    pub fn set_recording(&mut self, is_recording: bool) {
        self.is_recording = is_recording;
    }

    pub fn drain(&mut self) -> HashMap<Caller, Calls> {
        core::mem::take(&mut lock(&self.calls))
    }

    /// Counts `count` more queries, and returns how many of them there is room for.
    #[cold]
    fn reserve(&self, caller: Caller, count: usize) -> usize {
        let mut calls = lock(&self.calls);
        let total = &mut calls.entry(caller).or_default().count;
        let room = MAX_QUERIES.saturating_sub(*total);
        *total += count;
        room.min(count)
    }

    #[cold]
    fn push(&self, caller: Caller, search: &Search, call: (Request, Answer)) -> TraceSlot {
        let (filter, has_predicate) = search.filter.detached();
        let filter =
            if search.includes_zones { filter.with_zones() } else { filter.without_zones() };
        let mut calls = lock(&self.calls);
        let queries = &mut calls.entry(caller).or_default().queries;
        queries.push(TracedQuery { request: call.0, answer: call.1, filter, has_predicate });
        TraceSlot(caller, queries.len() - 1)
    }
}

impl Search<'_> {
    /// Records a query under the caller's line. `call` runs only while recording.
    #[inline(always)]
    #[track_caller]
    pub fn record(&self, call: impl FnOnce() -> (Request, Answer)) -> Option<TraceSlot> {
        let (trace, caller) = (self.trace?, Location::caller());
        (trace.reserve(caller, 1) > 0).then(|| trace.push(caller, self, call()))
    }

    /// [`record`](Self::record) for a batch.
    #[inline(always)]
    #[track_caller]
    pub fn record_each(&self, calls: impl ExactSizeIterator<Item = (Request, Answer)>) {
        if let Some(trace) = self.trace {
            let caller = Location::caller();
            let room = trace.reserve(caller, calls.len());
            calls.take(room).for_each(|call| _ = trace.push(caller, self, call));
        }
    }

    /// Adds a ricochet's next hit to its answer, or else the last leg, which meets nothing.
    #[cold]
    pub fn record_bounce(&self, slot: TraceSlot, hit: Option<Hit>, onward: Option<(Dir3, f32)>) {
        let Some(mut calls) = self.trace.map(|trace| lock(&trace.calls)) else { return };
        let Some(query) = calls.get_mut(slot.0).and_then(|it| it.queries.get_mut(slot.1)) else {
            return;
        };
        let Answer { hits, points, count, .. } = &mut query.answer;
        *count += usize::from(hit.is_some());
        if *count > MAX_HITS || points.len() > hits.len() + 1 {
            return;
        }
        let last_leg = points.last().zip(onward).map(|(&from, (direction, length))| {
            from + direction * self.drawn_length(from.as_dvec3(), length)
        });
        points.extend(hit.map(|hit| hit.point).or(last_leg));
        hits.extend(hit);
    }

    pub fn is_front_only(&self) -> bool {
        self.filter.is_front_only
    }

    /// A ray's length, cut off just beyond the scene if it is endless.
    pub fn drawn_length(&self, origin: DVec3, length: f32) -> f32 {
        if length.is_finite() { length } else { self.scene.horizon(origin).max(1e3) as f32 }
    }
}

impl Request {
    pub fn sees_zones_by_default(&self) -> bool {
        use Request::*;
        matches!(
            self,
            Nearest { .. }
                | Containing { .. }
                | Overlaps { .. }
                | Overlapping { .. }
                | Section { .. }
        )
    }
}

impl TracedQuery {
    pub fn layers(&self) -> Layers {
        self.filter.layers
    }

    pub fn sees_zones(&self) -> bool {
        self.filter.zones == Some(true)
    }

    pub fn is_front_only(&self) -> bool {
        self.filter.is_front_only
    }

    /// Whether its arguments pass the checks that the query made.
    pub fn is_valid(&self, search: &Search) -> bool {
        use Request::*;
        let is_point = |point| search.point(point).is_some();
        self.body().is_none_or(|body| search.body(body).is_some())
            && match self.request {
                CastRay { ray, max_distance }
                | CastRayAll { ray, max_distance }
                | Ricochet { ray, max_distance } => {
                    RayInput::new(ray, max_distance).checked(search.scene.space()).is_some()
                }
                LineOfSight { from, to } => is_point(from) && is_point(to),
                Nearest { point, k, max_distance } => {
                    is_point(point) && k > 0 && max_distance >= 0.0
                }
                Containing { point } | Section { point, .. } => is_point(point),
                Overlaps { at, .. } | Overlapping { at, .. } => is_point(at),
                Sweep { at, motion, .. }
                | SweepAll { at, motion, .. }
                | Slide { at, motion, .. }
                | Walk { at, motion, .. } => is_point(at) && search.motion(motion).is_some(),
                VisibleArea { eye, range, cone } => {
                    is_point(eye.extend(0.0)) && range > 0.0 && cone.is_none_or(|it| it.1 > 0.0)
                }
            }
    }

    /// The body around the path, for overlaps, sweeps and slides.
    pub fn body(&self) -> Option<&Body> {
        use Request::*;
        match &self.request {
            Overlaps { body, .. } | Overlapping { body, .. } => Some(body),
            Sweep { body, .. } | SweepAll { body, .. } => Some(body),
            Slide { body, .. } | Walk { body, .. } => Some(body),
            _ => None,
        }
    }

    /// Where it went, or its one point. For a visible area, the closed outline. Empty if the
    /// arguments were invalid.
    pub fn path(&self, search: &Search) -> Vec<Vec3> {
        use Request::*;
        let Answer { hits, points, .. } = &self.answer;
        let stop = hits.first().map(|hit| hit.distance);
        let along = |ray, length| {
            let ray = RayInput::new(ray, length).ray_in(search.scene.space())?;
            let end = ray.at(search.drawn_length(ray.origin, length).into());
            Some(vec![ray.origin.as_vec3(), end.as_vec3()])
        };
        let path = match self.request {
            CastRay { ray, max_distance } => along(ray, stop.unwrap_or(max_distance)),
            CastRayAll { ray, max_distance } => along(ray, max_distance),
            LineOfSight { from, to } => Some(vec![from, to]),
            Nearest { point, .. } | Containing { point } | Section { point, .. } => {
                Some(vec![point])
            }
            Overlaps { at, .. } | Overlapping { at, .. } => Some(vec![at]),
            Sweep { at, motion, .. } => {
                let motion = search.scene.space().project(motion);
                Some(vec![at, at + stop.map_or(motion, |it| motion.normalize_or_zero() * it)])
            }
            SweepAll { at, motion, .. } => Some(vec![at, at + motion]),
            Ricochet { .. } | Slide { .. } | Walk { .. } => Some(points.clone()),
            VisibleArea { .. } => Some(points.iter().chain(points.first()).copied().collect()),
        };
        let path = path.unwrap_or_default().into_iter().map(|it| search.scene.space().project(it));
        path.map(|it| it.is_finite().then_some(it)).collect::<Option<_>>().unwrap_or_default()
    }
}
