//! Places `Segment`s.

use super::{Fault, Scene, ShapeComponent, SyncContext, Work};
use crate::index::{FilterData, WorldSegment, pose::Pose};
use crate::shapes::Segment;
use crate::space::Space;
use crate::tolerance::{MAX_COORDINATE, is_in_range};
use bevy::math::{DVec2, DVec3};
use bevy::prelude::*;

impl ShapeComponent for Segment {
    type Param = ();

    fn sync(context: &mut SyncContext, work: Work<Self>, scene: &mut Scene) {
        let updates = context.place_all(
            work.batches,
            || scene.segments.reinsert_deferred(),
            #[inline(always)]
            |source, filter, pose, space| place(filter, source.shape, pose, space).map(Some),
        );
        scene.segments.apply(updates, |key| _ = work.changed.shapes.insert(key));
    }

    fn count(scene: &Scene) -> usize {
        scene.segments.len()
    }
}

#[inline(always)]
fn place(
    filter: FilterData,
    segment: &Segment,
    pose: &Pose,
    space: Space,
) -> Result<WorldSegment, Fault> {
    let local = [space.project(segment.start), space.project(segment.end)];
    let offsets = [pose.offset_of(space, local[0]), pose.offset_of(space, local[1])];
    let placed = |offset: DVec3| (offset + pose.translation).as_vec3();
    let (start, end) = (placed(offsets[0]), placed(offsets[1]));
    let mut radius = f64::from(segment.radius);
    if radius != 0.0 {
        radius *= pose.largest_scale(space);
    }
    let reach =
        DVec2::new(offsets[0].length_squared(), offsets[1].length_squared()).max_element().sqrt()
            + radius;
    let margin = (pose.position_error + pose.angular_error * reach) as f32;
    let radius = radius as f32;
    if is_in_range(start)
        && is_in_range(end)
        && segment.radius >= 0.0
        && radius + margin <= MAX_COORDINATE
    {
        return Ok(WorldSegment { filter, start, end, radius, margin });
    }
    Err(if !(local[0].is_finite() && local[1].is_finite() && segment.radius.is_finite()) {
        Fault::NonFiniteShape
    } else if segment.radius < 0.0 {
        Fault::NegativeRadius
    } else {
        Fault::OutOfRange
    })
}
