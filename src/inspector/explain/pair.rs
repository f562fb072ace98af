//! Why two shapes give no intersection event.

use bevy::math::{DVec3, FloatOrd};
use bevy::prelude::*;

use super::gap::{self, Gap};
use super::presence::{shapes_of, with_shape};
use super::reason::{Reason, Verdict};
use crate::index::{Geometry, GeometryIndex};
use crate::measure::{Untracked, check_pair};
use crate::primitive::{AnyPrimitive, BodyHull, WorldBody};
use crate::search::{HalfSpaceVolume, Search, Shape};
use crate::{Filter, GeometrySettings, Intersections, Layers};

/// `None` for what is no pair of shapes, such as a probe and a segment.
pub(super) fn judge(world: &World, [a, b]: [Entity; 2]) -> Option<Verdict> {
    let [first, second] = match [a, b].map(|entity| shapes_of(world, entity)) {
        _ if a == b => return None,
        [Ok(first), Ok(second)] => [first, second],
        [Err(it), _] | [_, Err(it)] => {
            return (!matches!(it.reason, Reason::NoShape)).then_some(it);
        }
    };
    let (index, intersections) =
        (world.resource::<GeometryIndex>(), world.resource::<Intersections>());
    let mut found = first.iter().flat_map(|&shape| intersections.of(shape));
    if found.any(|it| it.entities.iter().any(|entity| second.contains(entity))) {
        return Some(Reason::Intersects(b).of(a));
    }
    let settings = *world.resource::<GeometrySettings>();
    let pairs = first.iter().flat_map(|&one| second.iter().map(move |&other| [one, other]));
    let verdicts = pairs.filter_map(|pair| {
        // A mesh is named by the entity that was selected.
        let both = |shape| if shape == pair[0] { (a, b) } else { (b, a) };
        let layers = |shape| with_shape(index, shape, |it| Layers(it.filter().layers));
        Some(match check_pair(index, settings, pair) {
            Err(Untracked::NoShape(shape)) => Reason::NoShape.of(both(shape).0),
            Err(Untracked::NotOnTrackedLayer(shape)) => {
                Reason::NotTracked { own: layers(shape)?, tracked: settings.tracked }
                    .of(both(shape).0)
            }
            Err(Untracked::DoesNotMeet(shape)) => {
                let layers = layers(pair[usize::from(shape == pair[0])])?;
                Reason::DoesNotMeet { other: both(shape).1, layers }.of(both(shape).0)
            }
            Err(Untracked::SkinnedWithoutMeets(shape)) => {
                Reason::SkinnedWithoutMeets.of(both(shape).0)
            }
            Err(Untracked::BothPassive) => Reason::BothPassive(b).of(a),
            Ok(()) if intersections.is_paused() => Reason::Paused.of(a),
            Ok(()) => match separation(index, pair)? {
                (_, Some(inner)) => Reason::InsideHollow(both(inner).1).of(both(inner).0),
                (gap, None) if gap.is_closed() => Reason::NotYetMeasured(b).of(a),
                (gap, None) => Reason::Apart(b, gap.distance as f32).across(a, gap.ends),
            },
        })
    });
    verdicts.min_by_key(|it| match it.reason {
        Reason::InsideHollow(_) => FloatOrd(0.0),
        ref reason => FloatOrd(reason.distance().unwrap_or(f32::MAX)),
    })
}

/// The gap between two shapes, and the one that is wholly inside the other, if that is hollow.
fn separation(index: &GeometryIndex, mut pair: [Entity; 2]) -> Option<(Gap, Option<Entity>)> {
    let filter = Filter::default().with_zones();
    let search = Search::new(index, &filter);
    // The parts of the simpler shape are taken as bodies, one by one.
    pair.sort_by_key(|&entity| match index.instance(entity).map(|it| &it.geometry) {
        Some(Geometry::Box { .. } | Geometry::Hull { .. }) => 0,
        None if index.segment(entity).is_some() => 0,
        Some(Geometry::Polyline(_)) => 1,
        _ => 2,
    });
    let mut best = None::<Gap>;
    with_shape(index, pair[0], |simple| {
        search.visit_parts_of(simple, &HalfSpaceVolume::new(&[]), 0.0, |candidate, limit| {
            let gap_to = |body: &WorldBody| {
                with_shape(index, pair[1], |other| gap::least(search, other, body, DVec3::ZERO))?
            };
            let gap = match candidate.part.primitive {
                AnyPrimitive::Capsule(it) => gap_to(&WorldBody::capsule(it.axis, it.radius)),
                AnyPrimitive::Hull(it) => {
                    let around = WorldBody::capsule([it.posed().centre(); 2], it.radius);
                    gap_to(&WorldBody { hull: Some(&BodyHull::new(it.posed())), ..around })
                }
                AnyPrimitive::Triangle(_) | AnyPrimitive::Plane(_) => None,
            };
            best = best.into_iter().chain(gap).min_by(|a, b| a.distance.total_cmp(&b.distance));
            limit
        })
    });
    let gap = best?;
    let is_inside = |side: usize| {
        let outer = index.instance(pair[1 - side]).map(Shape::Instance);
        outer.is_some_and(|outer| search.contains(outer, gap.ends[side].as_dvec3()))
    };
    Some((
        gap,
        [0, 1].into_iter().find(|&side| !gap.is_closed() && is_inside(side)).map(|it| pair[it]),
    ))
}
