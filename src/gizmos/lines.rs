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

    /// Maps a local point to world space as the index does: in 2D, z is ignored before and after.
    pub fn place(&self, pose: &GlobalTransform, point: Vec3) -> Vec3 {
        let space = self.index.scene.space();
        space.project(pose.transform_point(space.project(point)))
    }
}
