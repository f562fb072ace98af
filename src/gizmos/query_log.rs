//! The latest queries from each line of the game's code.

use core::time::Duration;
use std::collections::{BTreeMap, VecDeque};

use bevy::prelude::*;

use crate::search::{Caller, Calls, MAX_QUERIES, QueryTrace, TracedQuery};

/// Beyond this count, the oldest replaced queries are dropped, whatever `query_linger` is.
const MAX_LINGERING: usize = 20_000;

pub(super) fn plugin(app: &mut App) {
    let is_recording = |trace: Res<QueryTrace>| trace.is_recording();
    app.init_resource::<QueryLog>()
        .add_systems(First, begin_frame.run_if(is_recording).in_set(BeginFrame))
        .add_systems(FixedFirst, begin_tick.run_if(is_recording))
        .add_systems(FixedLast, end_tick.run_if(is_recording));
}

#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct BeginFrame;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Clock {
    Frame,
    /// The fixed timestep.
    Tick,
}

pub(crate) type SiteId = (Caller, Clock);

/// What one line of code asked in the last frame or tick in which it asked anything.
pub(crate) struct Site {
    pub calls: Calls,
    /// In real time.
    pub made: Duration,
    run: u64,
}

#[derive(Resource, Default)]
pub(crate) struct QueryLog {
    pub sites: BTreeMap<SiteId, Site>,
    /// The inspector shows the log, so queries are recorded and drawn whatever the gizmos' switch is.
    pub is_watched: bool,
    /// The inspector has paused the game, so the log is kept even while it is not shown.
    pub is_kept: bool,
    /// Nothing is recorded in this frame.
    pub is_frozen: bool,
    /// How many frames and ticks have begun.
    runs: [u64; 2],
    /// Replaced queries, and when they were made.
    pub(super) lingering: VecDeque<(Duration, TracedQuery)>,
    pub(super) linger: Duration,
}

impl QueryLog {
    /// How many frames or ticks have begun since a site's queries were made.
    pub fn age(&self, (_, clock): SiteId, site: &Site) -> u64 {
        self.runs[clock as usize] - site.run
    }

    /// Takes the queries made since the last call.
    pub(super) fn collect(&mut self, trace: &mut QueryTrace, clock: Clock, now: Duration) {
        let run = self.runs[clock as usize];
        for (caller, calls) in trace.drain() {
            let fresh = || Site { calls: default(), made: now, run };
            let site = self.sites.entry((caller, clock)).or_insert_with(fresh);
            if site.run != run {
                let Site { calls, made, .. } = core::mem::replace(site, fresh());
                if !self.linger.is_zero() {
                    self.lingering.extend(calls.queries.into_iter().map(|query| (made, query)));
                }
            }
            let room = MAX_QUERIES - site.calls.queries.len();
            site.calls.queries.extend(calls.queries.into_iter().take(room));
            site.calls.count += calls.count;
        }
        self.lingering.drain(..self.lingering.len().saturating_sub(MAX_LINGERING));
    }

    /// Frees all that it holds.
    pub(super) fn clear(&mut self) {
        (self.sites, self.lingering) = default();
    }
}

fn begin_frame(mut log: ResMut<QueryLog>) {
    log.runs[Clock::Frame as usize] += 1;
}

fn begin_tick(mut trace: ResMut<QueryTrace>, time: Res<Time<Real>>, mut log: ResMut<QueryLog>) {
    log.collect(&mut trace, Clock::Frame, time.elapsed());
    log.runs[Clock::Tick as usize] += 1;
}

fn end_tick(mut trace: ResMut<QueryTrace>, time: Res<Time<Real>>, mut log: ResMut<QueryLog>) {
    log.collect(&mut trace, Clock::Tick, time.elapsed());
}
