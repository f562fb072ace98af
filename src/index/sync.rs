//! Brings the index up to date with the world.

use super::{
    Capsule, Fault, GeometryIndex, Scene, Unmeasured, WorldPlane,
    changes::{Disturbances, Placeable, Share, Watch},
    fault::check_points,
    instance::Instance,
    key,
    placer::Ledger,
    pose::Hierarchy,
    surface::Surface,
};
use crate::{
    shapes::{Plane, Polyline, Probe, Segment},
    stopwatch::{Stage, Stopwatch},
    tree::Space,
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

pub(super) fn sync(mut synchronizer: Synchronizer) {
    synchronizer.run();
}

#[derive(SystemParam)]
pub(super) struct Synchronizer<'w, 's> {
    index: ResMut<'w, GeometryIndex>,
    unmeasured: ResMut<'w, Unmeasured>,
    watch: ResMut<'w, Watch>,
    disturbances: Disturbances<'w, 's>,
    hierarchy: Hierarchy<'w, 's>,
    names: Query<'w, 's, &'static Name>,
    segments: Placeable<'w, 's, Segment>,
    planes: Placeable<'w, 's, Plane>,
    polylines: Placeable<'w, 's, Polyline>,
    probes: Placeable<'w, 's, Probe>,
    #[cfg(feature = "mesh")]
    meshes: super::meshes::MeshSources<'w, 's>,
    stopwatch: Stopwatch<'w>,
}

impl Synchronizer<'_, '_> {
    pub fn run(&mut self) {
        let _timing = self.stopwatch.start(Stage::Sync);
        let GeometryIndex { scene, lineage, probes, skipped } = &mut *self.index;
        let Unmeasured { shapes: changed_shapes, probes: changed_probes } = &mut *self.unmeasured;
        let (space, watch) = (scene.space(), &mut *self.watch);
        if !watch.look(&self.disturbances, lineage) {
            scene.keys().for_each(|key| _ = changed_shapes.insert(key));
            probes.drain().for_each(|(probe, _)| _ = changed_probes.insert(key(probe)));
            *scene = Scene::new(space);
            *skipped = default();
        }
        let mut ledger = Ledger {
            engine: scene.engine,
            hierarchy: &self.hierarchy,
            names: &self.names,
            lineage,
            skipped,
            changed: changed_shapes,
        };
        sync_segments(&watch.shares(&self.segments), &mut ledger, scene);
        sync_planes(watch, &self.planes, &mut ledger, scene);
        sync_polylines(&watch.shares(&self.polylines), &mut ledger, scene);
        #[cfg(feature = "mesh")]
        self.meshes.sync(watch, &mut ledger, scene);

        ledger.with_placer::<Probe>(|placer| {
            watch.each(&self.probes, |entity, source| {
                let position = placer.place(space, entity, source, |_, _, pose| {
                    let position = pose.translation.as_vec3();
                    check_points(&[position]).map_err(|_| Fault::OutOfRange)?;
                    Ok(Some(position))
                });
                let before = match position {
                    Some(position) => probes.insert(entity, position),
                    None => probes.remove(&entity),
                };
                if before.or(position).is_some() {
                    changed_probes.insert(key(entity));
                }
            })
        });
        // A probe ignores its descendants, and a shape can join or leave them without moving.
        if core::mem::take(&mut lineage.is_rearranged) {
            let shapes = watch.disturbed().filter(|&key| scene.contains(key));
            shapes.for_each(|key| _ = changed_shapes.insert(key));
        }
    }
}

fn sync_segments(shares: &[Share<Segment>], ledger: &mut Ledger, scene: &mut Scene) {
    let updates = ledger.place_all(
        shares,
        || scene.segments.tidy(),
        #[inline(always)]
        |source, tag, pose, space| Capsule::place(tag, source.shape, pose, space).map(Some),
    );
    ledger.apply(&mut scene.segments, updates);
}

fn sync_planes(watch: &Watch, planes: &Placeable<Plane>, ledger: &mut Ledger, scene: &mut Scene) {
    let (space, mut changed) = (scene.space(), Vec::new());
    ledger.with_placer::<Plane>(|placer| {
        watch.each(planes, |entity, source| {
            let plane = placer.place(space, entity, source, |source, tag, pose| {
                WorldPlane::place(tag, source.shape, pose, space).map(Some)
            });
            let before = match plane {
                Some(plane) => scene.planes.insert(key(entity), plane),
                None => scene.planes.remove(&key(entity)),
            };
            changed.extend((before != plane).then_some(key(entity)));
        })
    });
    changed.into_iter().for_each(|key| _ = ledger.changed.insert(key));
}

fn sync_polylines(shares: &[Share<Polyline>], ledger: &mut Ledger, scene: &mut Scene) {
    let updates = ledger.place_all(
        shares,
        || {},
        |source, tag, pose, space| {
            let surface = match scene.polylines.get(key(tag.entity)).filter(|_| !source.is_edited) {
                Some(instance) => Some(instance.surface),
                None => polyline_surface(source.shape, space)?.map(Arc::new),
            };
            surface.map(|surface| Instance::place(tag, tag.entity, surface, pose)).transpose()
        },
    );
    ledger.apply(&mut scene.polylines, updates);
}

fn polyline_surface(polyline: &Polyline, space: Space) -> Result<Option<Surface<2>>, Fault> {
    polyline.points().iter().try_for_each(|&point| check_points(&[space.keep(point)]))?;
    let part = |part| Some(polyline.part(part).map(|end| space.keep(end)));
    Surface::build(space, polyline.parts().len(), part)
}
