//! Places `Polyline`s, and builds their trees.

use super::{Fault, Scene, ShapeComponent, SyncContext, Work, key};
use crate::index::{FilterData, Geometry, Instance, fault::check_points, surface::Surface};
use crate::shapes::Polyline;
use crate::space::Space;

impl ShapeComponent for Polyline {
    type Param = ();

    fn sync(context: &mut SyncContext, work: Work<Self>, scene: &mut Scene) {
        let updates = context.place_all(
            work.batches,
            || {},
            |source, filter, pose, space| {
                if source.is_edited {
                    source.shape.forget_distances();
                }
                let geometry = match scene.instance(key(filter.entity)).map(|old| &old.geometry) {
                    Some(old @ Geometry::Polyline(_)) if !source.is_edited => Some(old.clone()),
                    _ => build(source.shape, space)?,
                };
                let filter = filter.with(FilterData::SOLID, source.solid);
                geometry.map(|it| Instance::place(filter, filter.entity, it, pose)).transpose()
            },
        );
        scene.update_instances::<Self>(updates, &mut work.changed.shapes);
    }
}

fn build(polyline: &Polyline, space: Space) -> Result<Option<Geometry>, Fault> {
    polyline.points().iter().try_for_each(|&point| check_points(&[space.project(point)]))?;
    let part = |part| Some(polyline.part(part).map(|end| space.project(end)));
    let surface = Surface::build(space, polyline.parts().len(), part)?;
    Ok(surface.map(|surface| Geometry::Polyline(surface.into())))
}
