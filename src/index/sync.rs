//! Brings the index up to date with the world.

mod batch;
mod changes;
mod context;
mod convex;
mod meets;
#[cfg(feature = "mesh")]
mod mesh;
mod one_way;
mod plane;
mod polyline;
mod probe;
mod segment;
mod shape_list;
mod ticks;
mod tile_grid;
mod transform_cache;

pub(super) use changes::{ChangeTracker, watched_components};
#[cfg(feature = "mesh")]
pub(crate) use mesh::MeshCache;
pub(crate) use shape_list::SHAPE_KINDS;
pub(crate) use ticks::{TickRange, Ticks};

use super::{Fault, GeometryIndex, Scene, Unmeasured, key};
use crate::stopwatch::{Stage, Stopwatch};
use bevy::{ecs::system::SystemParam, prelude::*};
use context::SyncContext;
use shape_list::{AllShapes, ShapeComponent, Work};

/// Makes queries see the world as it is now.
///
/// Systems in the app's schedules never need this. Observers, one-shot systems and `SystemState`
/// see the last sync, and can call this first, or queue it as a command. So can a [`Schedule`]
/// that is kept outside the app: it is a system too.
///
/// ```
/// # use bevy::{ecs::system::SystemState, prelude::*};
/// # use bevy_geometry_probe::prelude::*;
/// # let mut app = App::new();
/// # app.add_plugins((MinimalPlugins, GeometryProbePlugin::default()));
/// # let world = app.world_mut();
/// let ball = world.spawn(Segment::ball(1.0)).id();
/// sync_geometry(world);
///
/// let mut state = SystemState::<GeometryQuery>::new(world);
/// let geometry = state.get(world).unwrap();
/// assert_eq!(geometry.containing(Vec3::ZERO, Layers::ALL), [ball]);
/// ```
pub fn sync_geometry(world: &mut World) {
    if let Err(error) = world.run_system_cached(sync) {
        error!("sync_geometry needs GeometryProbePlugin: {error}");
    }
}

pub(super) fn sync(mut synchronizer: Synchronizer) {
    synchronizer.run();
}

#[derive(SystemParam)]
pub(crate) struct Synchronizer<'w, 's> {
    index: ResMut<'w, GeometryIndex>,
    unmeasured: ResMut<'w, Unmeasured>,
    tracker: ResMut<'w, ChangeTracker>,
    changes: changes::WorldChanges<'w, 's>,
    hierarchy: transform_cache::Hierarchy<'w, 's>,
    names: Query<'w, 's, &'static Name>,
    shapes: AllShapes<'w, 's>,
    meets: meets::MeetsQuery<'w, 's>,
    stopwatch: Stopwatch<'w>,
}

impl Synchronizer<'_, '_> {
    pub fn run(&mut self) {
        let _timing = self.stopwatch.start(Stage::Sync);
        let GeometryIndex { scene, parents, skipped, moved } = &mut *self.index;
        let (tracker, changed) = (&mut *self.tracker, &mut *self.unmeasured);
        // Characters take in each change once, however many syncs pass before it is measured.
        core::mem::swap(&mut changed.shapes, &mut tracker.earlier_changes);
        if !tracker.begin(&self.changes, parents) {
            scene.keys().for_each(|key| _ = changed.shapes.insert(key));
            scene.probes.keys().for_each(|&probe| _ = changed.probes.insert(key(probe)));
            (*scene, *skipped) = (Scene::new(scene.space()), default());
        }
        self.shapes.invalidate(tracker, scene, parents);
        tracker.add_descendants(&self.changes, parents);

        let (target, hierarchy, names) = (scene.target, &self.hierarchy, &self.names);
        let mut context =
            SyncContext { target, hierarchy, names, parents, skipped, displaced: Vec::new() };
        self.shapes.sync(&mut context, (tracker, scene, changed));
        // Without moving, a shape can get another `Meets`, or join or leave a probe's descendants.
        if meets::sync(&self.meets, tracker, scene) | core::mem::take(&mut parents.is_rearranged) {
            let shapes = tracker.invalidated_keys.iter().filter(|&key| scene.contains(key));
            shapes.for_each(|key| _ = changed.shapes.insert(key));
        }
        if let Some(moved) = moved {
            moved.add_all(&changed.shapes);
        }
        changed.shapes.add_all(&tracker.earlier_changes);
        tracker.earlier_changes.clear();
    }
}
