//! Says why a query did not find a shape, and why two shapes give no intersection event.

mod gap;
mod pair;
mod path;
mod presence;
mod query;
mod reason;

use core::time::Duration;

use bevy::platform::time::Instant;
use bevy::prelude::*;

pub(super) use reason::rounded;

use super::hierarchy::exists;
use super::queries::{Queries, QueryId};
use super::selection::InspectorSelection;
use crate::gizmos::query_log::QueryLog;
use crate::stopwatch::{Spent, Stage};
use reason::Verdict;

/// An explanation that takes longer than this is not worked out in every frame.
const QUICK: Duration = Duration::from_millis(2);
/// A slow one then takes 1 / `SLOW_SHARE` of the time.
const SLOW_SHARE: u32 = 10;

/// One sentence, and what to draw with it.
pub(super) struct Explanation {
    pub sentence: String,
    /// The distance that the sentence names: its ends, and its length in words.
    pub span: Option<([Vec3; 2], String)>,
}

#[derive(Resource, Default)]
pub(super) struct Explanations {
    /// For the selected query and the selected shape.
    pub query: Option<Explanation>,
    /// The shapes in the selected query's way that its filter leaves out.
    pub left_out: Vec<(Entity, &'static str)>,
    /// For the selected and the compared shape.
    pub pair: Option<Explanation>,
    subjects: (Option<QueryId>, InspectorSelection),
    next_update: Option<Instant>,
}

/// Runs just after the log has taken this frame's queries, so the shapes are as those saw them.
pub(super) fn update(world: &mut World) {
    let (log, queries) = (world.resource::<QueryLog>(), world.resource::<Queries>());
    let selection = *world.resource::<InspectorSelection>();
    let subjects = (queries.selected.filter(|_| log.is_watched), selection);
    let (old, start) = (world.resource::<Explanations>(), Instant::now());
    if old.subjects == subjects && old.next_update.is_some_and(|time| start < time) {
        return;
    }
    let traced = subjects.0.and(queries.selected_in(log));
    let [shape, other] =
        [selection.entity, selection.compared].map(|it| it.filter(|&it| exists(world, it)));
    let in_words = |verdict: Verdict| verdict.in_words(world);
    let mut new = Explanations {
        query: traced.zip(shape).map(|(it, shape)| in_words(query::judge(world, it, shape))),
        left_out: traced.map_or_default(|it| query::left_out(world, it)),
        pair: shape.zip(other).and_then(|(a, b)| pair::judge(world, [a, b])).map(in_words),
        subjects,
        next_update: None,
    };
    let spent = start.elapsed();
    new.next_update = (spent > QUICK).then(|| start + SLOW_SHARE * spent);
    world.insert_resource(new);
    if let Some(spent) = world.get_resource::<Spent>() {
        spent.add_since(Stage::Inspector, start);
    }
}
