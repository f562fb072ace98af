//! Looks up one segment or polyline part in world space.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use crate::Polyline;
use crate::index::GeometryIndex;

#[derive(SystemParam)]
pub(crate) struct Lines<'w, 's> {
    pub index: Res<'w, GeometryIndex>,
    polylines: Query<'w, 's, (&'static Polyline, &'static GlobalTransform)>,
}

impl Lines<'_, '_> {
    pub fn get(&self, entity: Entity, part: u32) -> Option<[Vec3; 2]> {
        if let Some(segment) = self.index.segment(entity) {
            return Some([segment.start, segment.end]);
        }
        let (polyline, pose) = self.polylines.get(entity).ok()?;
        let part = Some(part as usize).filter(|&part| part < polyline.parts().len())?;
        Some(polyline.part(part).map(|end| self.place(pose, end)))
    }

    /// Where the index has a local point: in 2D, z counts for nothing going in or coming out.
    pub fn place(&self, pose: &GlobalTransform, point: Vec3) -> Vec3 {
        match self.index.is_planar() {
            true => pose.transform_point(point.with_z(0.0)).with_z(0.0),
            false => pose.transform_point(point),
        }
    }
}
