//! The tab of the game's queries: what each asked, what it found, and why it missed a shape.

use bevy::prelude::*;
use bevy_egui::egui::{self, Ui};

use super::character;
use super::list::List;
use super::widgets::{self, row, section, table};
use crate::gizmos::query_log::{Clock, QueryLog, Site, SiteId};
use crate::index::GeometryIndex;
use crate::inspector::explain::{Explanations, rounded};
use crate::inspector::hierarchy::{label, name_list};
use crate::inspector::queries::{self, Queries, QueryId};
use crate::inspector::selection::{InspectorSelection, selected};
use crate::inspector::working::{number, point};
use crate::search::{Request, TracedQuery};
use crate::shapes::{Body, BodyShape};
use crate::{Hit, LayerNames};

const SITE_ROWS: usize = 5;
const QUERY_ROWS: usize = 3;
const RESULT_ROWS: usize = 3;

pub(super) fn show(world: &mut World, ui: &mut Ui, list: &mut List) {
    if !world.contains_resource::<QueryLog>() {
        ui.label("This app has no GizmoPlugin, so queries are not recorded.");
        return;
    }
    world.resource_mut::<Queries>().is_shown = true;
    ui.horizontal(|ui| time_controls(world, ui));
    if let Some(chosen) = sites(world, ui) {
        world.resource_mut::<Queries>().selected = Some(chosen);
    }
    let (log, queries) = (world.resource::<QueryLog>(), world.resource::<Queries>());
    let Some(query) = queries.selected_in(log) else {
        ui.label(match (log.sites.is_empty(), queries.selected) {
            (true, _) => "The game has made no query since this tab was opened.",
            (false, None) => "Select a query, here or in the scene.",
            (false, Some(_)) => "That line no longer makes the selected query.",
        });
        return;
    };
    let mut chosen = None;
    section(ui, "Query", |ui| chosen = details(world, ui, query));
    if let Some(entity) = queries.selected.and_then(|(site, _)| mover(site, query)) {
        character::reasons(world, ui, entity);
    }
    section(ui, "Why not this?", |ui| {
        chosen = why_not(world, ui).or(chosen);
        list.show(world, ui);
    });
    if let Some(entity) = chosen {
        world.insert_resource(InspectorSelection::of(entity));
    }
}

fn time_controls(world: &mut World, ui: &mut Ui) {
    let is_paused = world.resource::<Queries>().is_paused;
    if ui.button(if is_paused { "Resume" } else { "Pause" }).clicked() {
        queries::set_paused(world, !is_paused);
    }
    for (clock, name) in [(Clock::Frame, "Step a frame"), (Clock::Tick, "Step a tick")] {
        if ui.button(name).clicked() {
            queries::step(world, clock);
        }
    }
}

/// The lines of code, and the queries of the selected one. Returns what was clicked.
fn sites(world: &World, ui: &mut Ui) -> Option<QueryId> {
    let (log, selected) = (world.resource::<QueryLog>(), world.resource::<Queries>().selected);
    let (all, mut chosen) = (Vec::from_iter(&log.sites), None);
    let current = all.iter().position(|(id, _)| Some(**id) == selected.map(|it| it.0));
    widgets::choice_list(ui, "sites", (all.len(), SITE_ROWS), current, |ui, index| {
        let (&id @ (caller, _), site) = all[index];
        let file = caller.file().rsplit(['/', '\\']).next().unwrap_or_default();
        let method = site.calls.queries.first().map_or("", |query| method(&query.request));
        let title = match is_character_move(id) {
            true => "Character moves".into(),
            false => format!("{file}:{} {method}", caller.line()),
        };
        let button = widgets::row_button(ui, current == Some(index), title, rate(world, id, site));
        if button.on_hover_text(caller.to_string()).clicked() {
            chosen = Some((id, 0));
        }
    });
    let Some(((id, current), site)) = selected.zip(current.map(|index| all[index].1)) else {
        return chosen;
    };
    let kept = &site.calls.queries;
    if site.calls.count > 1 {
        ui.separator();
        widgets::choice_list(ui, "calls", (kept.len(), QUERY_ROWS), Some(current), |ui, index| {
            let mover = mover(id, &kept[index]);
            let title = mover.map_or_else(|| format!("#{}", index + 1), |it| label(world, it));
            if widgets::row_button(ui, index == current, title, outcome(world, &kept[index]))
                .clicked()
            {
                chosen = Some((id, index));
            }
        });
    }
    if site.calls.count > kept.len() {
        ui.weak(format!("Only the first {} are kept.", kept.len()));
    }
    chosen
}

/// Whether the line is this crate's own, which moves each `Character`.
fn is_character_move((caller, _): SiteId) -> bool {
    let source = file!().rsplit_once("inspector").map_or("", |(source, _)| source);
    caller.file().strip_prefix(source).is_some_and(|rest| rest.starts_with("character"))
}

/// The character that a query moved. Its filter ignores that and nothing else.
fn mover(site: SiteId, query: &TracedQuery) -> Option<Entity> {
    query.filter.ignored().next().filter(|_| is_character_move(site))
}

fn rate(world: &World, id @ (_, clock): SiteId, site: &Site) -> String {
    let count = site.calls.count;
    if world.resource::<QueryLog>().age(id, site) > 0 {
        let age = world.resource::<Time<Real>>().elapsed() - site.made;
        return format!("{count}, {} s ago", age.as_secs());
    }
    format!("{count} a {}", if clock == Clock::Frame { "frame" } else { "tick" })
}

fn method(request: &Request) -> &'static str {
    match request {
        Request::CastRay { .. } => "cast_ray",
        Request::CastRayAll { .. } => "cast_ray_all",
        Request::Ricochet { .. } => "ricochet",
        Request::LineOfSight { .. } => "line_of_sight",
        Request::Nearest { k: 1, .. } => "nearest",
        Request::Nearest { .. } => "nearest_k",
        Request::Containing { .. } => "containing",
        Request::Overlaps { .. } => "overlaps",
        Request::Overlapping { .. } => "overlapping",
        Request::Sweep { .. } => "sweep",
        Request::SweepAll { .. } => "sweep_all",
        Request::Slide { .. } => "move_and_slide",
        Request::Walk { .. } => "walk",
        Request::VisibleArea { .. } => "visible_area",
        Request::Section { .. } => "section",
    }
}

/// The result in a few words.
fn outcome(world: &World, TracedQuery { request, answer, .. }: &TracedQuery) -> String {
    let first = answer.hits.first().map(|hit| hit.owner).or(answer.entities.first().copied());
    match (request, first.map(|entity| label(world, entity)), answer.count) {
        (Request::VisibleArea { .. }, _, count) => format!("an outline of {count} corners"),
        (Request::LineOfSight { .. }, None, _) => "clear".into(),
        (Request::LineOfSight { .. }, Some(name), _) => format!("blocked by {name}"),
        (_, None, _) => "nothing".into(),
        (_, Some(name), 1) => name,
        (_, Some(name), count) => format!("{name} and {} more", count - 1),
    }
}

/// Returns the shape of a result that was clicked.
fn details(world: &World, ui: &mut Ui, query: &TracedQuery) -> Option<Entity> {
    let planar = world.resource::<GeometryIndex>().is_planar();
    let answer = &query.answer;
    table(ui, "query", |ui| {
        let mut rows = inputs(query, planar);
        rows.push(("Filter", filter(world, query)));
        if let Request::Slide { .. } | Request::Walk { .. } = query.request {
            rows.extend(answer.points.last().map(|&end| ("Ended at", point(end, planar))));
        }
        if let Request::Walk { .. } = query.request {
            rows.push(("Ground", answer.ground.map_or("none".into(), |it| label(world, it.owner))));
        }
        rows.push(("Result", outcome(world, query)));
        for (name, value) in rows {
            row(ui, name, |ui| {
                ui.add(egui::Label::new(egui::RichText::new(value).strong()).wrap())
            });
        }
    });
    let (count, mut chosen) = (answer.hits.len().max(answer.entities.len()), None);
    widgets::choice_list(ui, "results", (count, RESULT_ROWS), None, |ui, index| {
        let hit = answer.hits.get(index);
        let entity = hit.map_or_else(|| answer.entities[index], |hit| hit.owner);
        let place = |hit: &Hit| match hit.depth > 0.0 {
            true => format!("{} deep", rounded(hit.depth)),
            false => format!("at {}", rounded(hit.distance)),
        };
        let mut button =
            widgets::row_button(ui, false, label(world, entity), hit.map_or_default(place));
        if let Some(hit) = hit {
            let [at, normal] = [hit.point, *hit.normal].map(|it| point(it, planar));
            button =
                button.on_hover_text(format!("point {at}\nnormal {normal}\npart {}", hit.part));
        }
        chosen = chosen.or(button.clicked().then_some(entity));
    });
    chosen
}

fn inputs(query: &TracedQuery, planar: bool) -> Vec<(&'static str, String)> {
    let vector = |name, it: Vec3| (name, point(it, planar));
    let range =
        |it: f32| ("Range", if it == f32::INFINITY { "unlimited".into() } else { number(it) });
    let mut rows = Vec::from_iter(query.body().map(|it| ("Body", body(it, planar))));
    rows.extend(match query.request {
        Request::CastRay { ray, max_distance }
        | Request::CastRayAll { ray, max_distance }
        | Request::Ricochet { ray, max_distance } => {
            vec![
                vector("From", ray.origin),
                vector("Direction", *ray.direction),
                range(max_distance),
            ]
        }
        Request::LineOfSight { from, to } => vec![vector("From", from), vector("To", to)],
        Request::Nearest { point, k, max_distance } => {
            vec![vector("Point", point), ("Count", k.to_string()), range(max_distance)]
        }
        Request::Containing { point } => vec![vector("Point", point)],
        Request::Overlaps { at, .. } | Request::Overlapping { at, .. } => vec![vector("At", at)],
        Request::Sweep { at, motion, .. }
        | Request::SweepAll { at, motion, .. }
        | Request::Slide { at, motion, .. }
        | Request::Walk { at, motion, .. } => vec![vector("From", at), vector("Motion", motion)],
        Request::VisibleArea { eye, range: reach, cone } => {
            let field = cone.map_or("all round".into(), |(facing, half_angle)| {
                let facing = point(facing.extend(0.0), true);
                format!("{}° each side of {facing}", rounded(half_angle.to_degrees()))
            });
            vec![vector("Eye", eye.extend(0.0)), range(reach), ("Field", field)]
        }
        Request::Section { point, normal } => {
            vec![vector("Point", point), vector("Normal", *normal)]
        }
    });
    rows
}

fn body(body: &Body, planar: bool) -> String {
    let (shape, radius) = match &body.shape {
        BodyShape::Segment(it) if it.start == it.end && it.start == Vec3::ZERO => {
            ("ball".into(), it.radius)
        }
        BodyShape::Segment(it) => {
            (format!("{} to {}", point(it.start, planar), point(it.end, planar)), it.radius)
        }
        BodyShape::Convex(it) => match it.box_size() {
            Some(size) => (format!("box of {}", point(size, planar)), it.radius),
            None => (format!("hull of {} points", it.points().len()), it.radius),
        },
    };
    let radius = if radius == 0.0 { String::new() } else { format!(", radius {}", number(radius)) };
    format!("{shape}{radius}{}", if body.rotation.is_some() { ", turned" } else { "" })
}

fn filter(world: &World, query: &TracedQuery) -> String {
    const MAX_NAMES: usize = 1000;
    let ignored: Vec<_> =
        query.filter.ignored().take(MAX_NAMES).map(|it| label(world, it)).collect();
    let parts = [
        Some(format!("layers: {}", world.resource::<LayerNames>().describe(query.layers()))),
        Some(if query.sees_zones() { "with zones" } else { "no zones" }.into()),
        (!ignored.is_empty()).then(|| format!("ignores {}", name_list(&ignored))),
        query.is_front_only().then(|| "front only".into()),
        query.has_predicate.then(|| "a matching() test".into()),
    ];
    Vec::from_iter(parts.into_iter().flatten()).join("; ")
}

/// Returns the shape that was clicked.
fn why_not(world: &World, ui: &mut Ui) -> Option<Entity> {
    let explanations = world.resource::<Explanations>();
    match explanations.query.as_ref().filter(|_| selected(world).is_some()) {
        Some(explanation) => widgets::verdict(ui, &explanation.sentence),
        None => _ = ui.label("Select a shape, in the scene or below."),
    }
    let mut chosen = None;
    ui.horizontal_wrapped(|ui| {
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        if !explanations.left_out.is_empty() {
            ui.label("In its way, but left out:");
        }
        for &(entity, why) in &explanations.left_out {
            if ui.link(format!("{} ({why})", label(world, entity))).clicked() {
                chosen = Some(entity);
            }
        }
    });
    chosen
}
