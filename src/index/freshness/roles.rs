//! Tells which systems can change shapes and which query them, without changing those systems.
//!
//! Bevy 0.19 keeps a system's access private, and initialising a system again would reset it. But
//! Bevy does tell whether two systems conflict, so each system is compared with two of our own.

use super::FreshnessWanted;
use crate::index::sync::watched_components;
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::schedule::graph::{Dag, Direction};
use bevy::ecs::schedule::{NodeId, ScheduleGraph, SystemKey, SystemWithAccess, Systems};
use bevy::ecs::system::{QueryParamBuilder, ScheduleSystem};
use bevy::ecs::world::FilteredEntityRef;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;

#[derive(Clone, Copy, Debug)]
pub(super) struct Role {
    /// It can change a shape.
    pub writes: bool,
    /// It, or a run condition of it, can query shapes.
    pub reads: bool,
}

pub(super) fn of_systems(
    world: &mut World,
    graph: &mut ScheduleGraph,
    systems: &[SystemKey],
) -> HashMap<SystemKey, Role> {
    let mut writers = ConflictTest::new(shape_reader(world), world);
    let mut readers = ConflictTest::new(Box::new(IntoSystem::into_system(marker_writer)), world);
    let marker_access = IntoSystem::into_system(marker_writer).initialize(world);
    let role = |&key: &SystemKey| {
        let system = &mut graph.systems[key];
        let mut role = if is_exclusive(system) {
            // Its access is unknown. It can hold a query only if it is piped from several systems.
            Role { writes: true, reads: system.default_system_sets().len() > 1 }
        } else {
            Role { writes: writers.conflicts_with(system), reads: readers.conflicts_with(system) }
        };
        let mut nodes = vec![NodeId::System(key)];
        while let Some(node) = nodes.pop() {
            let conditions = match node {
                NodeId::System(system) => graph.systems.get_conditions(system),
                NodeId::Set(set) => graph.system_sets.get_conditions(set),
            };
            let mut conditions = conditions.into_iter().flatten();
            role.reads |= conditions.any(|test| !test.access.is_compatible(&marker_access));
            nodes.extend(graph.hierarchy().graph().neighbors_directed(node, Direction::Incoming));
        }
        (key, role)
    };
    systems.iter().map(role).collect()
}

/// Conflicts with the systems that read [`FreshnessWanted`]. The filter keeps it clear of queries
/// for whole entities, such as `Query<EntityMut>`: those leave out disabled entities.
fn marker_writer(_: Query<&mut FreshnessWanted, With<Disabled>>) {}

/// Conflicts with the systems that write anything that a sync reads.
fn shape_reader(world: &mut World) -> ScheduleSystem {
    let components = watched_components(world).into_iter();
    let query = QueryParamBuilder::new(|query| {
        components.for_each(|id| _ = query.optional(|query| _ = query.ref_id(id)))
    });
    let system = |_: Query<FilteredEntityRef, Allow<Disabled>>| {};
    Box::new((query,).build_state(world).build_system(system))
}

fn is_exclusive(system: &SystemWithAccess) -> bool {
    #[cfg(bevy_0_20)]
    let system = system.access();
    system.is_exclusive()
}

/// One of our systems, and a place beside it for another.
struct ConflictTest {
    systems: Systems,
    unordered: Dag<SystemKey>,
    guest: SystemKey,
}

impl ConflictTest {
    fn new(system: ScheduleSystem, world: &mut World) -> Self {
        let (mut systems, mut unordered) = (Systems::default(), Dag::new());
        let guest = systems.insert(Box::new(IntoSystem::into_system(|| {})), Vec::new());
        unordered.add_node(guest);
        unordered.add_node(systems.insert(system, Vec::new()));
        systems.initialize(world);
        Self { systems, unordered, guest }
    }

    fn conflicts_with(&mut self, system: &mut SystemWithAccess) -> bool {
        let order = self.unordered.analyze().expect("a graph with no edges has no cycle");
        core::mem::swap(system, &mut self.systems[self.guest]);
        let conflicts =
            self.systems.get_conflicting_systems(&order, &default(), &default(), &default());
        core::mem::swap(system, &mut self.systems[self.guest]);
        !conflicts.is_empty()
    }
}
