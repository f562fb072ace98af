//! Why a query did not find a shape.

use bevy::math::{DVec3, FloatOrd};
use bevy::prelude::*;

use super::presence::{shapes_of, with_shape};
use super::reason::{Reason, Verdict};
use super::{gap, path};
use crate::bvh::STOP;
use crate::index::{FilterData, Geometry, GeometryIndex, with_surface};
use crate::primitive::WorldBody;
use crate::search::{
    BodyVolume, HalfSpaceVolume, Kinds, MAX_HITS, Request, Search, Shape, TracedQuery,
};
use crate::tolerance::CULL_SLACK;
use crate::{Filter, Layers};

/// The most shapes that [`left_out`] lists, and the most that it tries.
const MAX_LEFT_OUT: usize = 4;
const MAX_TRIED: usize = 256;

pub(super) fn judge(world: &World, query: &TracedQuery, entity: Entity) -> Verdict {
    let (index, answer) = (world.resource::<GeometryIndex>(), &query.answer);
    let shapes = shapes_of(world, entity);
    let is_meant = |found| found == entity || shapes.as_ref().is_ok_and(|it| it.contains(&found));
    let hits = answer.hits.iter().chain(&answer.ground).map(|hit| hit.entity);
    if hits.chain(answer.entities.iter().copied()).any(is_meant) {
        return Reason::Found.of(entity);
    }
    let shapes = match shapes {
        Ok(shapes) => shapes,
        Err(absence) => return absence,
    };
    let mut search = Search::new(index, &query.filter);
    search.sees_interiors = true;
    if !query.is_valid(&search) {
        return Reason::InvalidQuery.of(entity);
    }
    // Of a scene's meshes, the one that came nearest to being found speaks for all.
    let verdicts = shapes.iter().filter_map(|&shape| {
        with_shape(index, shape, |shape| {
            let (reach, refusal) =
                (reach((index, search), query, shape), refusal(index, query, shape.filter()));
            Some((reach.as_ref().map(nearness), refusal.map(|it| it.of(entity)).or(reach)?))
        })?
    });
    let best = verdicts.min_by_key(|(nearness, _)| (nearness.is_none(), *nearness));
    let mut verdict = best.map_or(Reason::NoShape.of(entity), |(_, it)| Verdict { entity, ..it });
    let is_cut_short =
        answer.count > MAX_HITS && !matches!(query.request, Request::VisibleArea { .. });
    let is_ricochet = matches!(query.request, Request::Ricochet { .. });
    verdict.reason = match verdict.reason {
        Reason::Changed if is_cut_short => Reason::NotKept,
        // The predicate was only borrowed, so it is known by ruling out all else.
        Reason::Changed if query.has_predicate => Reason::Predicate,
        reason if is_cut_short && is_ricochet && reason.distance().is_some() => Reason::NotKept,
        reason => reason,
    };
    verdict
}

/// Less for a shape that came nearer to being found.
fn nearness(verdict: &Verdict) -> FloatOrd {
    FloatOrd(match verdict.reason {
        Reason::InView => -3.0,
        Reason::Behind { by: 0.0, .. } => -2.0,
        Reason::Changed => -1.0,
        Reason::OutOfView(_) | Reason::NoInside => f32::MAX,
        ref reason => reason.distance().unwrap_or(0.0),
    })
}

/// Why the filter leaves a shape out.
fn refusal(index: &GeometryIndex, query: &TracedQuery, shape: FilterData) -> Option<Reason> {
    let mut lineage = index.parents.upwards(shape.entity);
    if !shape.is_on(query.layers()) {
        Some(Reason::OtherLayer { own: Layers(shape.layers), wanted: query.layers() })
    } else if let Some(ignored) =
        lineage.find(|&it| query.filter.ignored().any(|other| other == it))
    {
        Some(Reason::Ignored(ignored))
    } else {
        let by_choice = query.request.sees_zones_by_default();
        (shape.is_zone() && !query.sees_zones()).then_some(Reason::Zone { by_choice })
    }
}

/// How the query fares against a shape, were the filter to admit it. [`Reason::Changed`] means that
/// it reaches the shape.
fn reach<'a>(
    (index, search): (&GeometryIndex, Search<'a>),
    query: &TracedQuery,
    shape: Shape<'_, 'a>,
) -> Option<Verdict> {
    let entity = shape.entity();
    let local = query.body().and_then(|body| search.body(body));
    let gap_to = |body: &WorldBody| gap::least(search, shape, body, DVec3::ZERO);
    let missed = |gap: gap::Gap| Reason::Missed(gap.distance as f32).across(entity, gap.ends);
    let is_filled = match shape {
        Shape::Instance(it) => with_surface!(it.geometry, |_it| it.filter.is_filled(), else true),
        Shape::Single(_) => true,
    };
    Some(match query.request {
        Request::Nearest { point, k, max_distance } => {
            let point = search.point(point)?;
            let gap = gap_to(&WorldBody::point(point))?;
            let is_inside = is_filled && search.contains(shape, point);
            let distance = if is_inside { 0.0 } else { gap.distance.max(0.0) as f32 };
            let span = |from: f32| [gap.ends[0].move_towards(gap.ends[1], from), gap.ends[1]];
            match query.answer.hits.last().filter(|_| query.answer.hits.len() == k) {
                _ if distance > max_distance => {
                    Reason::OutOfRange(distance - max_distance).across(entity, span(max_distance))
                }
                Some(last) if distance >= last.distance => {
                    let by = distance - last.distance;
                    Reason::Farther { other: last.owner, by }.across(entity, span(last.distance))
                }
                _ => Reason::Changed.of(entity),
            }
        }
        Request::Containing { point } => match search.point(point)? {
            point if search.contains(shape, point) => Reason::Changed.of(entity),
            _ if !has_inside(search, shape) => Reason::NoInside.of(entity),
            point => missed(gap_to(&WorldBody::point(point))?),
        },
        Request::Overlaps { at, .. } | Request::Overlapping { at, .. } => {
            let body = local.as_ref()?.at(search.point(at)?);
            match (gap_to(&body)?, search.contains(shape, body.centre())) {
                (gap, _) if gap.is_closed() => Reason::Changed.of(entity),
                (_, true) if is_filled || shape.filter().is_zone() => Reason::Changed.of(entity),
                (_, true) => Reason::Hollow.of(entity),
                (gap, false) => missed(gap),
            }
        }
        Request::VisibleArea { eye, range, cone } => {
            sight(search, query, shape, (eye, range, cone))?
        }
        Request::Section { point, normal } => {
            let is_shape = |other| other == entity;
            let only = Filter::default().with_zones().matching(&is_shape);
            let is_cut = || !Search::new(index, &only).section(point, normal).is_empty();
            let across = search.scene.space().project(*normal).as_dvec3().normalize_or_zero();
            match height_above(search, shape, search.point(point)?, across)? {
                0.0 if is_cut() => Reason::Changed.of(entity),
                0.0 => Reason::NotCut.of(entity),
                height => Reason::Missed(height as f32).of(entity),
            }
        }
        _ => {
            let verdicts = path::legs(&search, query).into_iter().filter_map(|leg| {
                path::judge(search, shape, local.as_ref().map(|it| it.at(leg.from)).as_ref(), &leg)
            });
            // A slide's miss is its gap, but it is more useful to know what it was stopped by.
            let is_slide = matches!(query.request, Request::Slide { .. } | Request::Walk { .. });
            let is_miss = |it: &Verdict| is_slide && matches!(it.reason, Reason::Missed(_));
            verdicts.min_by_key(|it| (is_miss(it), nearness(it)))?
        }
    })
}

fn has_inside(search: Search, shape: Shape) -> bool {
    match shape {
        Shape::Single(candidate) => candidate.part.is_solid(),
        Shape::Instance(it)
            if matches!(it.geometry, Geometry::Polyline(_)) && search.scene.space().axes() == 3 =>
        {
            false
        }
        Shape::Instance(it) => with_surface!(it.geometry, |it| it.closure().is_some(), else true),
    }
}

/// For a visible area, which has no hits: a shape that is seen lies on its outline.
fn sight<'a>(
    search: Search<'a>,
    query: &TracedQuery,
    shape: Shape<'_, 'a>,
    (eye, range, cone): (Vec2, f32, Option<(Dir2, f32)>),
) -> Option<Verdict> {
    let (entity, eye) = (shape.entity(), eye.extend(0.0));
    let gap_to =
        |it: Vec3| gap::least(search, shape, &WorldBody::point(it.as_dvec3()), DVec3::ZERO);
    let is_on_shape = |&corner: &Vec3| {
        let slack = f64::from(CULL_SLACK * (corner.length() + eye.length()));
        gap_to(corner).is_some_and(|gap| gap.distance <= slack)
    };
    if query.answer.points.iter().any(is_on_shape) {
        return Some(Reason::InView.of(entity));
    }
    let nearest = gap_to(eye)?.ends[1];
    let distance = eye.distance(nearest);
    let span = |from| [eye.move_towards(nearest, from), nearest];
    let outside =
        cone.map(|(facing, half)| facing.angle_to((nearest - eye).truncate()).abs() - half);
    Some(match (outside.filter(|&angle| angle > 0.0), search.blocker(eye, nearest)) {
        _ if distance > range => Reason::OutOfRange(distance - range).across(entity, span(range)),
        (Some(angle), _) => Reason::OutOfView(angle.to_degrees()).of(entity),
        (None, Some(hit)) if hit.entity != entity => {
            let by = distance - hit.distance;
            Reason::Behind { other: hit.owner, by }.across(entity, span(hit.distance))
        }
        _ => Reason::InView.of(entity),
    })
}

/// How far a plane is from the nearest part of a shape.
fn height_above<'a>(
    search: Search<'a>,
    shape: Shape<'_, 'a>,
    point: DVec3,
    normal: DVec3,
) -> Option<f64> {
    let mut least = None::<f64>;
    search.without_interiors().visit_parts_of(
        shape,
        &HalfSpaceVolume::new(&[]),
        0.0,
        |it, limit| {
            let [low, high] = it.part.core().range(normal);
            let level = point.dot(normal);
            let height = ((low - level).max(level - high) - it.part.radius()).max(0.0);
            least = Some(least.map_or(height, |least| least.min(height)));
            if height == 0.0 { STOP } else { limit }
        },
    );
    least
}

/// The first few shapes that the query reaches but its filter leaves out, each with a word for why.
pub(super) fn left_out(world: &World, query: &TracedQuery) -> Vec<(Entity, &'static str)> {
    let (index, everything) = (world.resource::<GeometryIndex>(), Filter::default().with_zones());
    let (own, all) = (Search::new(index, &query.filter), Search::new(index, &everything));
    let (mut found, mut tried) = (Vec::new(), 0);
    if matches!(query.request, Request::VisibleArea { .. }) || !query.is_valid(&own) {
        return found;
    }
    let body = query.body().and_then(|body| own.body(body));
    let radius = body
        .as_ref()
        .map(|it| it.at(DVec3::ZERO))
        .map_or(0.0, |it| (it.centre().length() + it.extent().length() + it.radius) as f32);
    let path = query.path(&own);
    let legs = path.iter().zip(path.iter().skip(usize::from(path.len() > 1)));
    for (from, to) in legs {
        let volume = BodyVolume::of(&WorldBody::capsule([from.as_dvec3(), to.as_dvec3()], 0.0));
        all.visit_shapes(Kinds::All, &volume, radius, &mut |shape, limit| {
            let why = match refusal(index, query, shape.filter()) {
                Some(Reason::OtherLayer { .. }) => "layer",
                Some(Reason::Ignored(_)) => "ignored",
                Some(_) => "zone",
                None => return limit,
            };
            if tried >= MAX_TRIED || found.len() >= MAX_LEFT_OUT {
                return STOP;
            }
            tried += 1;
            let owner = index.scene.owner_of(shape.entity());
            if !found.contains(&(owner, why))
                && reach((index, own), query, shape)
                    .is_some_and(|it| matches!(it.reason, Reason::Changed))
            {
                found.push((owner, why));
            }
            limit
        });
    }
    found.sort_unstable_by_key(|(entity, _)| entity.index_u32());
    found
}
