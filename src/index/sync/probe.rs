//! Places `Probe`s.

use super::{Fault, Scene, ShapeComponent, SyncContext, Work, key};
use crate::{shapes::Probe, tolerance::is_in_range};

impl ShapeComponent for Probe {
    type Param = ();
    const IS_SHAPE: bool = false;

    fn sync(context: &mut SyncContext, work: Work<Self>, scene: &mut Scene) {
        context.for_each(work.batches, |worker, entity, source| {
            let position = worker.place(scene.space(), entity, source, |_, _, pose| {
                let position = pose.translation.as_vec3();
                if is_in_range(position) { Ok(Some(position)) } else { Err(Fault::OutOfRange) }
            });
            let before = match position {
                Some(position) => scene.probes.insert(entity, position),
                None => scene.probes.remove(&entity),
            };
            if before.or(position).is_some() {
                work.changed.probes.insert(key(entity));
            }
        });
    }

    fn count(scene: &Scene) -> usize {
        scene.probes.len()
    }
}
