//! The reasons, and the sentence for each.

use bevy::prelude::*;

use super::Explanation;
use crate::inspector::hierarchy::label;
use crate::inspector::working::number;
use crate::search::MAX_HITS;
use crate::{Fault, LayerNames, Layers};

#[derive(Clone, Debug)]
pub(super) enum Reason {
    // The shape is not in the index.
    Skipped(Fault),
    Disabled,
    Loading,
    FailedToLoad,
    NoTriangles,
    NoShape,

    // The filter leaves it out.
    OtherLayer {
        own: Layers,
        wanted: Layers,
    },
    /// The filter ignores this entity, which is the shape or an ancestor.
    Ignored(Entity),
    /// `by_choice` if this kind of query would otherwise see zones.
    Zone {
        by_choice: bool,
    },
    Predicate,

    // The query does not reach it.
    Behind {
        other: Entity,
        by: f32,
    },
    Farther {
        other: Entity,
        by: f32,
    },
    OutOfRange(f32),
    Missed(f32),
    /// In degrees.
    OutOfView(f32),
    OneWay,
    BackFace,
    Grazed,
    Hollow,
    NoInside,
    NotCut,

    Found,
    InView,
    InvalidQuery,
    NotKept,
    Changed,

    // Of a pair, with the other shape.
    Intersects(Entity),
    Apart(Entity, f32),
    InsideHollow(Entity),
    Paused,
    NotYetMeasured(Entity),
    NotTracked {
        own: Layers,
        tracked: Layers,
    },
    /// Its `Meets` has none of the other's layers.
    DoesNotMeet {
        other: Entity,
        layers: Layers,
    },
    BothPassive(Entity),
    SkinnedWithoutMeets,
}

/// A reason, the shape that it is about, and the distance that it names.
#[derive(Clone, Debug)]
pub(super) struct Verdict {
    pub entity: Entity,
    pub reason: Reason,
    pub span: Option<[Vec3; 2]>,
}

impl Reason {
    pub fn of(self, entity: Entity) -> Verdict {
        Verdict { entity, reason: self, span: None }
    }

    pub fn across(self, entity: Entity, span: [Vec3; 2]) -> Verdict {
        Verdict { entity, reason: self, span: Some(span) }
    }

    /// The distance that it names.
    pub fn distance(&self) -> Option<f32> {
        match *self {
            Self::Behind { by, .. } | Self::Farther { by, .. } => Some(by),
            Self::OutOfRange(by) | Self::Missed(by) | Self::Apart(_, by) => Some(by),
            _ => None,
        }
    }
}

impl Verdict {
    pub fn in_words(self, world: &World) -> Explanation {
        let span = self.span.zip(self.reason.distance().map(rounded));
        Explanation { sentence: sentence(world, self.entity, self.reason), span }
    }
}

fn sentence(world: &World, entity: Entity, reason: Reason) -> String {
    use Reason::*;
    let (name, layers) = (|it| label(world, it), |it| on_layers(world, it));
    let (it, by) = (name(entity), reason.distance().map_or_default(rounded));
    match reason {
        Skipped(fault) => format!("{it} is skipped: {fault}."),
        Disabled => format!("{it} is disabled."),
        Loading => format!("{it} is still loading."),
        FailedToLoad => format!("{it} failed to load; the log says why."),
        NoTriangles => format!("{it} has no mesh with triangles, at it or below it."),
        NoShape => format!("{it} has no shape of its own."),

        OtherLayer { own, wanted } => {
            format!("{it} is on {}, and this query looks at {}.", layers(own), layers(wanted))
        }
        Ignored(other) if other == entity => format!("{it} is ignored by the filter."),
        Ignored(other) => format!("{it} is below {}, which the filter ignores.", name(other)),
        Zone { by_choice: true } => format!("{it} is a zone, and the filter has without_zones()."),
        Zone { by_choice: false } => {
            format!("{it} is a zone, which this query passes unless its filter has with_zones().")
        }
        Predicate => format!("{it} is in reach, but the filter's matching() test refuses it."),

        Behind { other, by: 0.0 } | Farther { other, by: 0.0 } => {
            format!("{it} is at the same distance as {}, which won the tie.", name(other))
        }
        Behind { other, .. } => {
            format!("{it} is {by} behind {}, which was hit first.", name(other))
        }
        Farther { other, .. } => {
            format!("{it} is {by} farther than {}, the last that was asked for.", name(other))
        }
        OutOfRange(_) => format!("{it} is out of range by {by}."),
        Missed(_) => format!("{it} is missed by {by}."),
        OutOfView(degrees) => {
            format!("{it} is, at its nearest, {}° outside the field of view.", rounded(degrees))
        }
        OneWay => {
            format!("{it} is one-way, and this query does not come down from wholly above it.")
        }
        BackFace => format!("{it} is met from behind, and the filter has front_only()."),
        Grazed => format!("{it} is only grazed, which does not stop a moving body."),
        Hollow => {
            format!("{it} is hollow, and the body is wholly inside it; Solid or Zone fills it.")
        }
        NoInside => format!("{it} has no inside, as it is neither a solid nor closed."),
        NotCut => format!("{it} is a Plane or is only touched, so it has no section."),

        Found => format!("{it} was found by this query."),
        InView => format!("{it} is in view."),
        InvalidQuery => format!(
            "{it} cannot be found: an input of this query is NaN, infinite, negative or too large."
        ),
        NotKept => {
            format!("{it} is not among the first {MAX_HITS} results, which are all that are kept.")
        }
        Changed => format!("{it} would be found now, so it has changed since this query was made."),

        Intersects(other) => format!(
            "{it} and {} intersect, so IntersectionStarted has been triggered, once.",
            name(other)
        ),
        Apart(other, _) => format!("{it} and {} are {by} apart.", name(other)),
        InsideHollow(other) => format!(
            "{it} is wholly inside {}, which is hollow; Solid or Zone fills it.",
            name(other)
        ),
        Paused => {
            "Intersections are paused, as there are more than GeometrySettings::max_intersections."
                .into()
        }
        NotYetMeasured(other) => {
            format!("{it} and {} touch now, and have not been measured yet.", name(other))
        }
        NotTracked { own, tracked } => {
            format!(
                "{it} is on {}, and GeometrySettings::tracked has {}.",
                layers(own),
                layers(tracked)
            )
        }
        DoesNotMeet { other, layers: theirs } => {
            format!("{} is on {}, which the Meets of {it} leaves out.", name(other), layers(theirs))
        }
        SkinnedWithoutMeets => format!("{it} is skinned, so it is tracked only if it has Meets."),
        BothPassive(other) => format!(
            "{it} and {} are not tracked, as neither is a Segment, a Convex, or a Polyline with Zone or Meets.",
            name(other)
        ),
    }
}

/// Such as `layer glass`, `layers 0, 3` or `no layer`.
fn on_layers(world: &World, layers: Layers) -> String {
    let names = world.resource::<LayerNames>().describe(layers);
    match layers.0.count_ones() {
        0 => "no layer".into(),
        1 => format!("layer {names}"),
        2..=16 => format!("layers {names}"),
        _ => names.replacen("all", "all layers", 1),
    }
}

/// To three significant digits, but with every digit of a whole number.
pub(in crate::inspector) fn rounded(value: f32) -> String {
    let short = format!("{value:.2e}").parse().unwrap_or(value);
    number(if value.abs() >= 100.0 { value.round() } else { short })
}
