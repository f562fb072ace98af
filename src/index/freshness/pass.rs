//! Puts a sync between each system that can change a shape and each later one that queries
//! shapes, as Bevy does with `ApplyDeferred` for commands.

use super::roles;
use crate::index::sync::sync;
use bevy::ecs::schedule::{
    FlattenedDependencies, InternedScheduleLabel, NodeId, ScheduleBuildError, ScheduleBuildPass,
    ScheduleGraph, SystemKey, SystemSetKey,
    graph::{DiGraph, Direction},
};
use bevy::platform::{collections::HashMap, hash::FixedHasher};
use bevy::prelude::*;

#[derive(Debug)]
pub(super) struct InsertSyncs {
    /// In running order. They are kept for when the schedule is rebuilt.
    syncs: Vec<SystemKey>,
    /// The schedule, if it has already run without this pass.
    missed: Option<InternedScheduleLabel>,
}

impl InsertSyncs {
    pub fn new(missed: Option<InternedScheduleLabel>) -> Self {
        Self { syncs: Vec::new(), missed }
    }
}

impl ScheduleBuildPass for InsertSyncs {
    type EdgeOptions = ();

    fn add_dependency(&mut self, _: NodeId, _: NodeId, _: Option<&()>) {}

    fn collapse_set(
        &mut self,
        _: SystemSetKey,
        _: &indexmap::IndexSet<SystemKey, FixedHasher>,
        _: &DiGraph<NodeId>,
    ) -> impl Iterator<Item = (NodeId, NodeId)> {
        core::iter::empty()
    }

    fn build(
        &mut self,
        world: &mut World,
        graph: &mut ScheduleGraph,
        mut order: FlattenedDependencies<'_>,
    ) -> Result<(), ScheduleBuildError> {
        let (sorted, edges) =
            order.toposort_and_graph().map_err(ScheduleBuildError::FlatDependencySort)?;
        // Bevy's own pass has just added systems.
        graph.systems.initialize(world);
        let roles = roles::of_systems(world, graph, sorted);

        // First pass, in running order: how many syncs have run before each system, and how many it
        // needs to see all earlier writes. The first sync is for what other schedules wrote.
        let mut counts: HashMap<SystemKey, (usize, usize)> = HashMap::new();
        for &system in sorted {
            let (mut run, mut needed) = (0, 1);
            for earlier in edges.neighbors_directed(system, Direction::Incoming) {
                let (its_run, its_needed) = counts[&earlier];
                run = run.max(its_run);
                needed = needed.max(its_needed).max(its_run + usize::from(roles[&earlier].writes));
            }
            counts.insert(system, (if roles[&system].reads { needed } else { run }, needed));
        }

        // Second pass, in reverse: a sync waits for a writer only if a reader comes after that
        // writer.
        let mut leads_to_reader: HashMap<SystemKey, bool> = HashMap::new();
        let (mut before, mut after) = (Vec::new(), Vec::new());
        for &system in sorted.iter().rev() {
            let is_awaited = edges
                .neighbors_directed(system, Direction::Outgoing)
                .any(|later| leads_to_reader[&later]);
            let (role, (run, _)) = (roles[&system], counts[&system]);
            leads_to_reader.insert(system, is_awaited || role.reads);
            before.extend((is_awaited && role.writes).then_some((system, run)));
            after.extend(role.reads.then(|| (system, run - 1)));
        }
        if let Some(label) = self.missed.take().filter(|_| !before.is_empty()) {
            warn!(
                "The schedule {label:?} was added and run at once, so until now its geometry queries did not see what its own systems changed. Add it at least a frame before it first runs."
            );
        }

        let count = after.iter().map(|(_, sync)| sync + 1).max().unwrap_or(0);
        while self.syncs.len() < count {
            let added = graph.systems.insert(Box::new(IntoSystem::into_system(sync)), Vec::new());
            graph.ambiguous_with_all.insert(NodeId::System(added));
            self.syncs.push(added);
        }
        graph.systems.initialize(world);
        self.syncs[..count].windows(2).for_each(|pair| order.add_edge(pair[0], pair[1]));
        before.into_iter().for_each(|(writer, sync)| order.add_edge(writer, self.syncs[sync]));
        after.into_iter().for_each(|(reader, sync)| order.add_edge(self.syncs[sync], reader));
        Ok(())
    }
}
