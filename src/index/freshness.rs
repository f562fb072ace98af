//! Puts a sync between each system that can change a shape and each later one that asks about
//! shapes, as Bevy does with `ApplyDeferred` for commands.

use super::{changes::watched_components, sync::sync};
use crate::compat;
use bevy::{
    app::Main,
    ecs::{
        component::ComponentId,
        query::FilteredAccessSet,
        schedule::{
            ConditionWithAccess, FlattenedDependencies, NodeId, ScheduleBuildError,
            ScheduleBuildPass, ScheduleBuilt, ScheduleGraph, SystemKey, SystemSetKey,
            graph::{DiGraph, Direction},
        },
    },
    platform::{collections::HashMap, hash::FixedHasher},
    prelude::*,
};

pub(super) fn plugin(app: &mut App) {
    // Any frame can add a schedule, and so can any system that runs for the first time.
    app.init_resource::<FreshnessWanted>()
        .add_systems(Main, cover_schedules.before(Main::run_main))
        .add_observer(|_: On<ScheduleBuilt>, schedules: Option<ResMut<Schedules>>| {
            schedules.map_or((), cover_schedules)
        });
    cover(&mut app.world_mut().resource_mut::<Schedules>());
}

/// Reading this resource is how a system asks for a sync before it.
#[derive(Resource, Default)]
pub(crate) struct FreshnessWanted;

/// An empty set that marks the schedules that have the pass.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
struct Covered;

fn cover_schedules(mut schedules: ResMut<Schedules>) {
    cover(schedules.bypass_change_detection());
}

fn cover(schedules: &mut Schedules) {
    let covered = Covered.intern();
    for (_, schedule) in schedules.iter_mut() {
        if schedule.graph().system_sets.get_key(covered).is_none() {
            schedule.add_build_pass(InsertSyncs::default()).configure_sets(Covered);
        }
    }
}

#[derive(Clone, Copy, Debug)]
struct Role {
    writes: bool,
    reads: bool,
}

#[derive(Debug, Default)]
struct InsertSyncs {
    roles: HashMap<SystemKey, Role>,
    /// In running order. They are kept for when the schedule is rebuilt.
    syncs: Vec<SystemKey>,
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
        let watched = watched_components(world);
        let wanted = world.register_component::<FreshnessWanted>();
        let (sorted, edges) =
            order.toposort_and_graph().map_err(ScheduleBuildError::FlatDependencySort)?;
        // Bevy's own pass has just added systems.
        graph.systems.initialize(world);
        for &system in sorted {
            self.roles
                .entry(system)
                .or_insert_with(|| role(world, graph, system, &watched, wanted));
        }
        let reads = |system: SystemKey| {
            self.roles[&system].reads || conditions_read(graph, NodeId::System(system), wanted)
        };

        // Going forwards: how many syncs have run by each system, and how many it takes to see all
        // that was written before it. The first is for what other schedules wrote.
        let mut counts: HashMap<SystemKey, (usize, usize)> = HashMap::new();
        for &system in sorted {
            let (mut run, mut needed) = (0, 1);
            for earlier in edges.neighbors_directed(system, Direction::Incoming) {
                let (its_run, its_needed) = counts[&earlier];
                run = run.max(its_run);
                needed =
                    needed.max(its_needed).max(its_run + usize::from(self.roles[&earlier].writes));
            }
            counts.insert(system, (if reads(system) { needed } else { run }, needed));
        }

        // Going backwards: only a writer with a reader after it has to hold up a sync.
        let mut leads_to_reader: HashMap<SystemKey, bool> = HashMap::new();
        let (mut before, mut after) = (Vec::new(), Vec::new());
        for &system in sorted.iter().rev() {
            let is_awaited = edges
                .neighbors_directed(system, Direction::Outgoing)
                .any(|later| leads_to_reader[&later]);
            let (is_reader, (run, _)) = (reads(system), counts[&system]);
            leads_to_reader.insert(system, is_awaited || is_reader);
            before.extend((is_awaited && self.roles[&system].writes).then_some((system, run)));
            after.extend(is_reader.then(|| (system, run - 1)));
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

fn role(
    world: &mut World,
    graph: &mut ScheduleGraph,
    system: SystemKey,
    watched: &[ComponentId],
    wanted: ComponentId,
) -> Role {
    match compat::system_access(&mut graph.systems[system], world) {
        Some(access) => Role {
            writes: watched.iter().any(|&id| access.combined_access().has_write(id)),
            reads: asks_for(&access, wanted),
        },
        // An exclusive system, as `ApplyDeferred` is, can change anything.
        None => Role { writes: true, reads: false },
    }
}

/// Reading the whole world is not asking.
fn asks_for(access: &FilteredAccessSet, wanted: ComponentId) -> bool {
    let mut accesses = access.filtered_accesses().iter().map(|filtered| filtered.access());
    accesses.any(|access| access.has_read(wanted) && !access.has_read_all())
}

/// Whether a run condition of a system or a set, or of any set that holds it, asks about shapes.
fn conditions_read(graph: &ScheduleGraph, node: NodeId, wanted: ComponentId) -> bool {
    let conditions: Option<&[ConditionWithAccess]> = match node {
        NodeId::System(system) => graph.systems.get_conditions(system),
        NodeId::Set(set) => graph.system_sets.get_conditions(set),
    };
    let mut sets = graph.hierarchy().graph().neighbors_directed(node, Direction::Incoming);
    conditions
        .into_iter()
        .flatten()
        .any(|condition| asks_for(&compat::condition_access(condition), wanted))
        || sets.any(|set| conditions_read(graph, set, wanted))
}
