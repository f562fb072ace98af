//! Places `Polyline`s, and builds or refits their trees.

use super::{Fault, Scene, ShapeComponent, SyncContext, Work, key};
use crate::bvh::Indexed;
use crate::index::surface::{Source, Surface};
use crate::index::{FilterData, Geometry, Instance, fault::check_points};
use crate::parallel::lock;
use crate::shapes::Polyline;
use crate::space::Space;
use bevy::ecs::entity::EntityHashMap;
use bevy::math::Vec3;
use core::hash::Hash;
use std::sync::Mutex;

impl ShapeComponent for Polyline {
    type Param = ();

    fn sync(context: &mut SyncContext, work: Work<Self>, scene: &mut Scene) {
        // Tasks share the scene, so the trees that they will refit are first taken out of it.
        let (space, mut edited) = (scene.space(), EntityHashMap::new());
        for batch in work.batches {
            batch.for_each(|entity, source| {
                if let Some(source) = source.filter(|source| source.is_edited)
                    && let Some(Instance { geometry: Geometry::Polyline(old), .. }) =
                        scene.instance(key(entity))
                {
                    let fingerprint = Walls(source.shape, space).fingerprint();
                    if fingerprint != old.fingerprint {
                        edited.insert(entity, Mutex::new(Some((old.clone(), fingerprint))));
                        scene.take_geometry(key(entity));
                    }
                }
            });
        }
        let updates = context.place_all(
            work.batches,
            || {},
            |source, filter, pose, space| {
                if source.is_edited {
                    source.shape.forget_distances();
                }
                let walls = Walls(source.shape, space);
                let surface = match scene.instance(key(filter.entity)).map(|old| &old.geometry) {
                    Some(Geometry::Polyline(old)) => Some(old.clone()),
                    _ => match edited.get(&filter.entity).and_then(|edit| lock(edit).take()) {
                        Some((old, new)) => Surface::update(Some(old), space, &walls, new)?,
                        None => Surface::update(None, space, &walls, walls.fingerprint())?,
                    },
                };
                let filter = filter.with(FilterData::SOLID, source.solid);
                let geometry = surface.map(Geometry::Polyline);
                geometry.map(|it| Instance::place(filter, filter.entity, it, pose)).transpose()
            },
        );
        scene.update_instances::<Self>(updates, &mut work.changed.shapes);
    }
}

struct Walls<'a>(&'a Polyline, Space);

impl Indexed<2> for Walls<'_> {
    fn count(&self) -> usize {
        self.0.parts().len()
    }

    #[inline(always)]
    fn vertices(&self, part: usize) -> [u32; 2] {
        let [start, end] = self.0.ends_of(part);
        [start as u32, end as u32]
    }

    #[inline(always)]
    fn position(&self, vertex: u32) -> Vec3 {
        self.1.project(self.0.points()[vertex as usize])
    }
}

impl Source<2> for Walls<'_> {
    fn positions(&self) -> &[Vec3] {
        self.0.points()
    }

    fn links(&self) -> impl Hash + Send {
        self.0.linking() as u8
    }

    fn check(&self) -> Result<(), Fault> {
        self.0.points().iter().try_for_each(|&point| check_points(&[self.1.project(point)]))
    }
}
