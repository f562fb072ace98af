//! Places `Convex` shapes.

use super::{Fault, Scene, ShapeComponent, SyncContext, Work};
use crate::index::{Geometry, Instance, fault::check_convex};
use crate::shapes::Convex;
use crate::tolerance::MAX_COORDINATE;

impl ShapeComponent for Convex {
    type Param = ();

    fn sync(context: &mut SyncContext, work: Work<Self>, scene: &mut Scene) {
        let updates = context.place_all(
            work.batches,
            || {},
            |source, filter, pose, space| {
                let (polytope, half_size) = check_convex(source.shape, space)?;
                let radius = (f64::from(source.shape.radius) * pose.largest_scale(space)) as f32;
                if radius > MAX_COORDINATE {
                    return Err(Fault::OutOfRange);
                }
                let geometry = match polytope {
                    Some(polytope) => Geometry::Hull { polytope: polytope.clone(), radius },
                    None => Geometry::Box { half_size, radius },
                };
                Instance::place(filter, filter.entity, geometry, pose).map(Some)
            },
        );
        scene.update_instances::<Self>(updates, &mut work.changed.shapes);
    }
}
