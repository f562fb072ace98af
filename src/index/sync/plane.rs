//! Places `Plane`s.

use super::{Fault, Scene, ShapeComponent, SyncContext, Work, key};
use crate::index::{FilterData, WorldPlane, fault::check_points, pose::Pose};
use crate::primitive;
use crate::shapes::Plane;
use crate::space::Space;
use bevy::math::DMat3;

impl ShapeComponent for Plane {
    type Param = ();

    fn sync(context: &mut SyncContext, work: Work<Self>, scene: &mut Scene) {
        let space = scene.space();
        context.for_each(work.batches, |worker, entity, source| {
            let plane = worker.place(space, entity, source, |source, filter, pose| {
                place(filter, source.shape, pose, space).map(Some)
            });
            let before = match plane {
                Some(plane) => scene.planes.insert(key(entity), plane),
                None => scene.planes.remove(&key(entity)),
            };
            if before != plane {
                work.changed.shapes.insert(key(entity));
            }
        });
    }

    fn count(scene: &Scene) -> usize {
        scene.planes.len()
    }
}

fn place(
    filter: FilterData,
    plane: &Plane,
    pose: &Pose,
    space: Space,
) -> Result<WorldPlane, Fault> {
    let local = space.project(*plane.normal);
    check_points(&[local])?;
    check_points(&[pose.translation.as_vec3()]).map_err(|_| Fault::OutOfRange)?;
    // The cofactors are the inverse transpose times the determinant, and exist even if one
    // scale is zero.
    let [x, y, z] = [pose.matrix.x_axis, pose.matrix.y_axis, pose.matrix.z_axis];
    let cofactors = DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y));
    let side = if pose.matrix.determinant() < 0.0 { -1.0 } else { 1.0 };
    let unscaled = || space.project(pose.rotation.normalize() * local).as_dvec3().try_normalize();
    let normal = (cofactors * local.as_dvec3() * side).try_normalize().or_else(unscaled);
    let (point, normal) = (pose.translation, normal.ok_or(Fault::NoNormal)?);
    let plane = primitive::InfinitePlane { point, normal, angular_error: pose.angular_error };
    Ok(WorldPlane { filter, plane, margin: pose.position_error })
}
