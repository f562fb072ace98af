//! Places `TileGrid`s.

use super::{Fault, Scene, ShapeComponent, SyncContext, Work, key};
use crate::bvh::Aabb;
use crate::index::fault::{check_convex, check_points};
use crate::index::{Geometry, Instance};
use crate::shapes::{MAX_ADDED_TILES, TileGrid};
use crate::space::Space;
use crate::tolerance::CULL_SLACK;
use bevy::math::{Vec3, Vec3A};

impl ShapeComponent for TileGrid {
    type Param = ();

    fn sync(context: &mut SyncContext, work: Work<Self>, scene: &mut Scene) {
        let updates = context.place_all(
            work.batches,
            || {},
            |source, filter, pose, space| {
                let geometry = match scene.instance(key(filter.entity)).map(|old| &old.geometry) {
                    Some(old @ Geometry::Grid(..)) if !source.is_edited => Some(old.clone()),
                    _ => snapshot(source.shape, space)?,
                };
                geometry.map(|it| Instance::place(filter, filter.entity, it, pose)).transpose()
            },
        );
        scene.update_instances::<Self>(updates, &mut work.changed.shapes);
    }
}

/// `None` if the grid has no cells.
fn snapshot(grid: &TileGrid, space: Space) -> Result<Option<Geometry>, Fault> {
    let cell_size = space.project(grid.cell_size());
    check_points(&[cell_size])?;
    if (0..space.axes()).any(|axis| cell_size[axis] <= 0.0) {
        return Err(Fault::NoCellSize);
    } else if grid.cells.is_too_large() {
        return Err(Fault::GridTooLarge);
    } else if grid.added_tiles().len() > MAX_ADDED_TILES {
        return Err(Fault::TooManyTiles);
    }
    check_points(&[cell_size * grid.size().as_vec3()])?;
    for (_, shape) in grid.added_tiles() {
        let (polytope, half_size) = check_convex(shape, space)?;
        let centred = Aabb::around(&[Vec3::splat(0.5) - half_size, Vec3::splat(0.5) + half_size]);
        let Aabb { min, max } = polytope.map_or(centred, |it| it.bounds()).grown(shape.radius);
        if space.project_wide((-min).max(max - Vec3A::ONE)).max_element() > CULL_SLACK / 2.0 {
            return Err(Fault::TileOutsideCell);
        }
    }
    Ok((grid.size().min_element() > 0).then(|| Geometry::Grid(grid.clone().into(), space)))
}
