//! Brings the index up to date with the world.

use super::{
    Capsule, Fault, GeometryIndex, KeySet, Scene, Tag, WorldPlane,
    changes::{Disturbances, Placeable, Source, Watch},
    fault::{Skipped, check_points},
    instance::Instance,
    key,
    pose::{Hierarchy, Pose, Poser},
    surface::Surface,
};
use crate::{
    shapes::{Plane, Polyline, Probe, Segment},
    stopwatch::{Stage, Stopwatch},
    tree::{Bucket, LiveTree, Space},
};
use bevy::{ecs::system::SystemParam, prelude::*};
use std::sync::Arc;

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

#[derive(SystemParam)]
pub(super) struct Sources<'w, 's> {
    hierarchy: Hierarchy<'w, 's>,
    names: Query<'w, 's, &'static Name>,
    segments: Placeable<'w, 's, Segment>,
    planes: Placeable<'w, 's, Plane>,
    polylines: Placeable<'w, 's, Polyline>,
    probes: Placeable<'w, 's, Probe>,
}

pub(super) fn sync(
    mut index: ResMut<GeometryIndex>,
    mut watch: ResMut<Watch>,
    disturbances: Disturbances,
    sources: Sources,
    #[cfg(feature = "mesh")] mut meshes: super::meshes::MeshSources,
    stopwatch: Stopwatch,
) {
    let _timing = stopwatch.start(Stage::Sync);
    let GeometryIndex { scene, lineage, probes, skipped, changed_shapes, changed_probes } =
        &mut *index;
    let space = scene.space();
    if !watch.look(&disturbances, lineage) {
        scene.keys().for_each(|key| _ = changed_shapes.insert(key));
        *scene = Scene { engine: scene.engine, ..Scene::new(space) };
        probes.clear();
        *skipped = default();
    }
    let mut placer = Placer {
        poser: Poser::new(space, &sources.hierarchy, lineage),
        names: &sources.names,
        skipped,
        changed: changed_shapes,
    };

    watch.each(
        &sources.segments,
        #[inline(always)]
        |entity, source| {
            let capsule = placer.place(
                entity,
                source,
                #[inline(always)]
                |source, tag, pose| Capsule::place(tag, source.shape, pose, space).map(Some),
            );
            placer.store(&mut scene.segments, entity, capsule);
        },
    );
    placer.settle(&mut scene.segments);

    watch.each(&sources.planes, |entity, source| {
        let plane = placer.place(entity, source, |source, tag, pose| {
            WorldPlane::place(tag, source.shape, pose, space).map(Some)
        });
        let before = match plane {
            Some(plane) => scene.planes.insert(key(entity), plane),
            None => scene.planes.remove(&key(entity)),
        };
        if before != plane {
            placer.changed.insert(key(entity));
        }
    });

    watch.each(&sources.polylines, |entity, source| {
        let instance = placer.place(entity, source, |source, tag, pose| {
            let surface = match scene.polylines.get(key(entity)).filter(|_| !source.is_edited) {
                Some(instance) => Some(instance.surface),
                None => polyline_surface(source.shape, space)?.map(Arc::new),
            };
            surface.map(|surface| Instance::place(tag, surface, pose)).transpose()
        });
        placer.store(&mut scene.polylines, entity, instance);
    });
    placer.settle(&mut scene.polylines);

    #[cfg(feature = "mesh")]
    meshes.sync(&watch, &mut placer, scene);

    watch.each(&sources.probes, |entity, source| {
        let position = placer.place(entity, source, |_, _, pose| {
            let position = pose.translation.as_vec3();
            check_points(&[position]).map(|()| Some(position)).map_err(|_| Fault::OutOfRange)
        });
        let before = match position {
            Some(position) => probes.insert(entity, position),
            None => probes.remove(&entity),
        };
        if before.or(position).is_some() {
            changed_probes.insert(key(entity));
        }
    });
    // A probe ignores its descendants, and a shape can join or leave them without moving.
    if core::mem::take(&mut lineage.is_rearranged) {
        for &probe in probes.keys().filter(|&&probe| lineage.is_ancestor(probe)) {
            changed_probes.insert(key(probe));
        }
    }
}

fn polyline_surface(polyline: &Polyline, space: Space) -> Result<Option<Surface<2>>, Fault> {
    polyline.points().iter().try_for_each(|&point| check_points(&[space.keep(point)]))?;
    let part = |part| Some(polyline.part(part).map(|end| space.keep(end)));
    Surface::build(space, polyline.parts().len(), part)
}

/// The steps that every kind of shape takes on its way into the index.
pub(super) struct Placer<'a, 'w, 's> {
    poser: Poser<'a, 'w, 's>,
    names: &'a Query<'w, 's, &'static Name>,
    skipped: &'a mut Skipped,
    changed: &'a mut KeySet,
}

impl Placer<'_, '_, '_> {
    /// The shape in world space; `None` if it is gone, empty or at fault.
    #[inline(always)]
    pub fn place<T: Component, P>(
        &mut self,
        entity: Entity,
        source: Option<Source<T>>,
        in_world: impl FnOnce(&Source<T>, Tag, &Pose) -> Result<Option<P>, Fault>,
    ) -> Option<P> {
        let outcome = match source {
            Some(source) => {
                let tag = Tag::new(entity, source.layers.0, source.zone);
                let pose = self.poser.pose(entity, source.transform, source.parent);
                pose.and_then(
                    #[inline(always)]
                    |pose| in_world(&source, tag, &pose),
                )
            }
            None => Ok(None),
        };
        self.skipped.note::<T>(entity, outcome.as_ref().err().copied(), self.names);
        outcome.unwrap_or(None)
    }

    #[inline(always)]
    pub fn store<L: Bucket>(
        &mut self,
        tree: &mut LiveTree<L>,
        entity: Entity,
        placed: Option<L::Resident>,
    ) {
        match placed {
            Some(resident) => tree.insert(resident),
            None if tree.remove(key(entity)) => _ = self.changed.insert(key(entity)),
            None => {}
        }
    }

    pub fn settle<L: Bucket>(&mut self, tree: &mut LiveTree<L>) {
        tree.settle(|key| _ = self.changed.insert(key));
    }
}
