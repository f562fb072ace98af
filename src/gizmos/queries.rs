//! Draws the queries that the game made, each until the schedule that made it runs again.

use core::time::Duration;

use bevy::prelude::*;

use super::convex::draw_convex;
use super::pen::{Mark, Pen, Stroke};
use super::{CameraViews, GeometryGizmos};
use crate::index::GeometryIndex;
use crate::primitive::Core;
use crate::search::{Hit, QueryTrace, Search, TracedQuery};
use crate::stopwatch::{Stage, Stopwatch};

/// Beyond this count, the oldest queries are dropped, whatever `query_linger` is.
const MAX_LINGERING: usize = 20_000;

pub(super) fn plugin(app: &mut App) {
    let is_recording = |trace: Res<QueryTrace>| trace.is_recording();
    app.init_resource::<Recent>()
        .add_systems(FixedFirst, begin_tick.run_if(is_recording))
        .add_systems(FixedLast, end_tick.run_if(is_recording));
}

#[derive(Resource, Default)]
pub(super) struct Recent(Vec<ShownQuery>);

struct ShownQuery {
    query: TracedQuery,
    made: Duration,
    clock: Clock,
    /// Its schedule has run again, so only `query_linger` keeps it.
    superseded: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Clock {
    Frame,
    Tick,
}

impl Recent {
    fn collect(&mut self, trace: &mut QueryTrace, clock: Clock, time: &Time<Real>) {
        self.0.extend(
            trace.drain().into_values().flat_map(|calls| calls.queries).map(|query| ShownQuery {
                query,
                made: time.elapsed(),
                clock,
                superseded: false,
            }),
        );
    }

    fn supersede(&mut self, clock: Clock) {
        for entry in self.0.iter_mut().filter(|entry| entry.clock == clock) {
            entry.superseded = true;
        }
    }

    fn forget(&mut self, time: &Time<Real>, linger: Duration) {
        let mut excess = self.0.len().saturating_sub(MAX_LINGERING);
        self.0.retain(|entry| {
            let keep = !entry.superseded || (excess == 0 && time.elapsed() - entry.made < linger);
            excess = excess.saturating_sub(usize::from(!keep));
            keep
        });
    }
}

fn begin_tick(mut trace: ResMut<QueryTrace>, time: Res<Time<Real>>, mut recent: ResMut<Recent>) {
    recent.collect(&mut trace, Clock::Frame, &time);
    recent.supersede(Clock::Tick);
}

fn end_tick(mut trace: ResMut<QueryTrace>, time: Res<Time<Real>>, mut recent: ResMut<Recent>) {
    recent.collect(&mut trace, Clock::Tick, &time);
}

pub(super) fn draw(
    mut gizmos: Gizmos<GeometryGizmos>,
    views: Res<CameraViews>,
    index: Res<GeometryIndex>,
    mut trace: ResMut<QueryTrace>,
    time: Res<Time<Real>>,
    mut recent: ResMut<Recent>,
    stopwatch: Stopwatch,
) {
    let config = gizmos.config_ext;
    let wanted = gizmos.config.enabled && config.queries;
    if !wanted && !trace.is_recording() {
        return;
    }
    let _timing = stopwatch.start(Stage::Draw);
    recent.collect(&mut trace, Clock::Frame, &time);
    trace.set_recording(wanted);
    if !wanted {
        *recent = Recent::default();
    }
    recent.forget(&time, config.query_linger);
    let mut pen = Pen::new(&mut gizmos, &views, index.is_planar(), config.mark_size);
    for entry in &recent.0 {
        let opacity = if entry.superseded { 0.3 } else { 0.8 };
        draw_query(&mut pen, &index, &entry.query, config, opacity);
    }
    recent.supersede(Clock::Frame);
}

fn draw_query(
    pen: &mut Pen<GeometryGizmos>,
    index: &GeometryIndex,
    query: &TracedQuery,
    config: &GeometryGizmos,
    opacity: f32,
) {
    let color = config.colors.query.with_alpha(opacity);
    let hit_color = config.colors.hit.with_alpha(opacity);
    let filter = default();
    let search = Search::new(index, &filter);
    let path = query.path(&search);
    for leg in path.windows(2) {
        // A ray that hit nothing is very long, and must be clipped to be drawn accurately.
        if let Some((_, ends)) = pen.views.seen([leg[0], leg[1]], 0.0) {
            pen.line(ends, Stroke::Solid(color));
        }
    }
    if let Some(body) = query.body().and_then(|it| search.body(it))
        && let (Some(from), Some(to)) = (path.first(), path.last())
    {
        for (at, stroke) in [(from, Stroke::Dashed(color)), (to, Stroke::Solid(color))] {
            let body = body.at(at.as_dvec3());
            let radius = body.radius as f32;
            if let Core::Polytope(posed) = body.core() {
                draw_convex(pen, &posed, radius, stroke);
            } else {
                pen.capsule(body.axis.map(|end| end.as_vec3()), radius, stroke);
            }
        }
    }
    for &Hit { point, normal, .. } in &query.answer.hits {
        pen.mark(Mark::Triangle, point, 1.0, hit_color);
        if let Some(radius) = pen.mark_radius(point) {
            pen.arrow([point, point + 5.0 * radius * normal], hit_color);
        }
    }
}
