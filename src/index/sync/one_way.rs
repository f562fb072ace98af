//! Turns the `up` of each `OneWay` into world space.

use super::{Fault, Scene, ShapeComponent, SyncContext, Work};
use crate::shapes::OneWay;

impl ShapeComponent for OneWay {
    type Param = ();
    const IS_SHAPE: bool = false;

    fn sync(context: &mut SyncContext, work: Work<Self>, scene: &mut Scene) {
        let space = scene.space();
        context.for_each(work.batches, |worker, entity, source| {
            let up = worker.place(space, entity, source, |source, _, pose| {
                // A platform that is scaled flat still has a top.
                let turned =
                    || space.project(pose.rotation * *source.shape.up).as_dvec3().try_normalize();
                let up = pose.offset_of(space, *source.shape.up).try_normalize();
                up.or_else(turned).map(Some).ok_or(Fault::NoNormal)
            });
            match up {
                Some(up) => scene.one_ways.insert(entity, up),
                None => scene.one_ways.remove(&entity),
            };
        });
    }

    fn count(scene: &Scene) -> usize {
        scene.one_ways.len()
    }
}
