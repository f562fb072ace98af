//! Draws the queries that the game made, each until the schedule that made it runs again.

use bevy::prelude::*;

use super::convex::draw_convex;
use super::pen::{Mark, Pen, Stroke};
use super::query_log::{Clock, QueryLog};
use super::{CameraViews, GeometryGizmos};
use crate::index::GeometryIndex;
use crate::primitive::Core;
use crate::search::{Hit, QueryTrace, Search, TracedQuery};
use crate::stopwatch::{Stage, Stopwatch};

pub(super) fn draw(
    mut gizmos: Gizmos<GeometryGizmos>,
    views: Res<CameraViews>,
    index: Res<GeometryIndex>,
    mut trace: ResMut<QueryTrace>,
    time: Res<Time<Real>>,
    mut log: ResMut<QueryLog>,
    stopwatch: Stopwatch,
) {
    let (config, now) = (gizmos.config_ext, time.elapsed());
    let is_drawn = gizmos.config.enabled && (config.queries || log.is_watched);
    let is_wanted = is_drawn || log.is_watched || log.is_kept;
    if !is_wanted && !trace.is_recording() && log.sites.is_empty() {
        return;
    }
    let _timing = stopwatch.start(Stage::Draw);
    log.linger = config.query_linger;
    log.collect(&mut trace, Clock::Frame, now);
    trace.set_recording(is_wanted && !log.is_frozen);
    if !is_wanted {
        log.clear();
    }
    let lingers = |made| now - made < config.query_linger;
    log.lingering.retain(|(made, _)| lingers(*made));
    if !is_drawn {
        return;
    }
    let mut pen = Pen::new(&mut gizmos, &views, index.is_planar(), config.mark_size);
    let mut draw = |query, opacity| {
        let colors = [config.colors.query, config.colors.hit].map(|it| it.with_alpha(opacity));
        draw_query(&mut pen, &index, query, colors);
    };
    log.lingering.iter().for_each(|(_, query)| draw(query, 0.3));
    // The inspector draws the selected query over these.
    let opacity = if log.is_watched { 0.35 } else { 0.8 };
    for (&id, site) in &log.sites {
        let is_current = log.age(id, site) == 0;
        for query in site.calls.queries.iter().take_while(|_| is_current || lingers(site.made)) {
            draw(query, if is_current { opacity } else { 0.3 });
        }
    }
}

pub(crate) fn draw_query<G: GizmoConfigGroup>(
    pen: &mut Pen<G>,
    index: &GeometryIndex,
    query: &TracedQuery,
    [color, hit_color]: [Color; 2],
) {
    let filter = default();
    let search = Search::new(index, &filter);
    let path = query.path(&search);
    if let ([point], None) = (&path[..], query.body()) {
        pen.mark(Mark::Plus, *point, 1.2, color);
    }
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
