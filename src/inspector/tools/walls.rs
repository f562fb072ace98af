//! Draws walls corner by corner, and boxes by a drag.
//!
//! In 2D a run of walls is one `Polyline`. In 3D, where a polyline is only a wire, it is a group of
//! upright boxes.

use bevy::prelude::*;

use super::{Phase, ToolInput};
use crate::index::GeometryIndex;
use crate::inspector::actions::{self, polyline_from};
use crate::inspector::handles::{Handle, HandleKind, to_local};
use crate::inspector::history::{self, History};
use crate::inspector::selection::InspectorSelection;
use crate::inspector::settings::InspectorSettings;
use crate::inspector::snap::{self, Snap, Snapper};
use crate::inspector::{hierarchy, status::Status};
use crate::picking::pointer_ray::{PointerRay, hits_ahead};
use crate::scene::Source;
use crate::view::View;
use crate::{Convex, Filter, Linking, Polyline};

/// Within this many pixels, a corner lines up with its neighbours along the axes.
const ALIGN_RADIUS: f32 = 6.0;

/// The run of walls, or the box, that is being drawn.
#[derive(Resource)]
pub(in crate::inspector) struct Sketch {
    /// Of walls and boxes in 3D.
    pub height: f32,
    /// Of walls in 3D.
    pub thickness: f32,
    pub start: Option<Vec3>,
    /// Where the next corner would go.
    pub cursor: Option<Snap>,
    /// The later corners, each with its step of undo, so that undo also steps the run back.
    corners: Vec<(Vec3, u64)>,
    entity: Option<Entity>,
}

impl Default for Sketch {
    fn default() -> Self {
        Self {
            height: 2.5,
            thickness: 0.2,
            start: None,
            cursor: None,
            corners: Vec::new(),
            entity: None,
        }
    }
}

impl Sketch {
    pub fn last_corner(&self, history: &History) -> Option<Vec3> {
        let last = self.corners.iter().rev().find(|(_, step)| history.is_done(*step));
        last.map(|(corner, _)| *corner).or(self.start)
    }

    /// Whether there is only a first corner, which is no edit yet.
    pub fn is_only_started(&self, history: &History) -> bool {
        self.start.is_some() && !self.corners.iter().any(|(_, step)| history.is_done(*step))
    }
}

/// Ends the run. Returns whether there was one.
pub(in crate::inspector) fn finish(world: &mut World) -> bool {
    let mut sketch = world.resource_mut::<Sketch>();
    (sketch.corners, sketch.entity, sketch.cursor) = default();
    sketch.start.take().is_some()
}

pub(super) fn draw_walls(world: &mut World, input: &ToolInput) {
    let cursor = place(world, input, true);
    world.resource_mut::<Sketch>().cursor = cursor;
    let Some(Snap { point, .. }) = cursor.filter(|_| input.phase == Phase::Press) else { return };
    world.resource_scope(|world, mut sketch: Mut<Sketch>| {
        let history = world.resource::<History>();
        sketch.corners.retain(|(_, step)| history.is_done(*step));
    });
    let sketch = world.resource::<Sketch>();
    let (Some(start), Some(from)) = (sketch.start, sketch.last_corner(world.resource())) else {
        world.resource_mut::<Sketch>().start = Some(point);
        return;
    };
    let closes = point == start;
    if point == from || closes && sketch.corners.len() < 2 {
        finish(world);
        return;
    }
    let run = sketch.entity.filter(|&entity| hierarchy::exists(world, entity));
    let entity = history::step(world, |world| {
        let pose = Transform::from_translation(start);
        let run = run.unwrap_or_else(|| actions::spawn(world, "Walls", pose));
        match world.resource::<GeometryIndex>().is_planar() {
            true => extend_polyline(world, run, [from, point], closes),
            false => add_upright_wall(world, run, [from, point]),
        }
        run
    });
    world.insert_resource(InspectorSelection::of(entity));
    let step = world.resource::<History>().changes();
    let mut sketch = world.resource_mut::<Sketch>();
    sketch.corners.push((point, step));
    sketch.entity = Some(entity);
    let text = match sketch.corners.len() {
        1 => "Drew a wall.".into(),
        count => format!("Drew {count} walls."),
    };
    world.insert_resource(Status::Done(text));
    if closes {
        finish(world);
    }
}

fn extend_polyline(world: &mut World, run: Entity, ends: [Vec3; 2], closes: bool) {
    let frame = world.get::<GlobalTransform>(run).copied().unwrap_or_default().affine();
    let [Some(from), Some(to)] = ends.map(|end| to_local(frame, end, Some(0.0))) else { return };
    let mut points = world.get::<Polyline>(run).map_or(vec![from], |it| it.points().to_vec());
    points.extend((!closes).then_some(to));
    let linking = if closes { Linking::Closed } else { Linking::Open };
    history::set(world, run, Some(polyline_from(points, linking)));
}

fn add_upright_wall(world: &mut World, run: Entity, [from, to]: [Vec3; 2]) {
    let &Sketch { height, thickness, .. } = world.resource();
    let along = to - from;
    let pose = Transform::from_translation(from.midpoint(to) + Vec3::Y * height / 2.0)
        .with_rotation(Quat::from_rotation_y(ops::atan2(-along.z, along.x)));
    let frame = world.get::<GlobalTransform>(run).copied().unwrap_or_default();
    let name = actions::distinct_name(world, "Wall");
    let wall = world.spawn((
        name,
        // Half a thickness longer at each end, which fills the corners.
        Convex::cuboid(along.length() + thickness, height, thickness),
        GlobalTransform::from(pose).reparented_to(&frame),
        ChildOf(run),
        Source::default(),
    ));
    let wall = wall.id();
    history::record_spawn(world, wall);
}

pub(super) fn draw_box(world: &mut World, input: &ToolInput) {
    if matches!(input.phase, Phase::Hover | Phase::Press) {
        finish(world);
    }
    let cursor = place(world, input, false);
    let mut sketch = world.resource_mut::<Sketch>();
    sketch.cursor = cursor;
    match (input.phase, sketch.start.zip(cursor), sketch.height) {
        (Phase::Press, ..) => sketch.start = cursor.map(|cursor| cursor.point),
        (Phase::Release, Some((from, Snap { point: to, .. })), height) => {
            finish(world);
            let (mut size, mut centre) = ((to - from).abs(), from.midpoint(to));
            if size.cmpgt(Vec3::ZERO).bitmask().count_ones() < 2 {
                return;
            }
            if !world.resource::<GeometryIndex>().is_planar() {
                (size.y, centre.y) = (height, centre.y + height / 2.0);
            }
            let entity = actions::spawn(world, "Box", Transform::from_translation(centre));
            world.entity_mut(entity).insert(Convex::cuboid(size.x, size.y, size.z));
            world.insert_resource(InspectorSelection::of(entity));
            let text = format!("Added {}.", hierarchy::label(world, entity));
            world.insert_resource(Status::Done(text));
        }
        _ => {}
    }
}

/// Where a corner goes. In 3D, the first one sets the height of the rest.
fn place(world: &mut World, input: &ToolInput, is_wall: bool) -> Option<Snap> {
    let (aim, sketch) = (&input.aim, world.resource::<Sketch>());
    let (index, start) = (world.resource::<GeometryIndex>(), sketch.start);
    let normal = if index.is_planar() { Dir3::Z } else { Dir3::Y };
    let origin = start.or_else(|| floor_under(index, aim)).unwrap_or_default();
    let flatten = |point| Vec3::select(normal.cmpeq(Vec3::ONE), origin, point);
    let free = flatten(aim.view.point_on_plane(aim.pixel, origin, normal)?);

    let last = sketch.last_corner(world.resource());
    let own: Vec<Vec3> = last.into_iter().chain(start).filter(|_| is_wall).collect();
    if let Some(&point) = own.iter().find(|&&corner| aim.pixels_to(corner).is_some()) {
        return Some(Snap { point, name: if Some(point) == last { "finish" } else { "close" } });
    }
    if input.has_shift {
        return Some(Snap { point: free, name: "" });
    }
    let feature = world.run_system_cached_with(feature_near, (aim.view.clone(), free));
    let pixel = aim.view.pixel_size(free);
    // In 3D, what only appears near the pointer may be far above the floor.
    let feature = feature.ok().flatten().filter(|it| flatten(it.point).distance(it.point) < pixel);
    let snapping = world.resource::<InspectorSettings>().snapping;
    let snap = feature.or_else(|| snap::to_grid(free, normal, snapping)).unwrap_or_else(|| {
        let align = |point: Vec3, &corner: &Vec3| {
            let is_near = (free - corner).abs().cmple(Vec3::splat(ALIGN_RADIUS * pixel));
            Vec3::select(is_near, corner, point)
        };
        Snap { point: own.iter().rev().fold(free, align), name: "" }
    });
    Some(Snap { point: flatten(snap.point), ..snap })
}

fn feature_near(
    In((view, point)): In<(View, Vec3)>,
    snapper: Snapper,
    settings: Res<InspectorSettings>,
) -> Option<Snap> {
    let handle = Handle { entity: Entity::PLACEHOLDER, kind: HandleKind::End(0), point };
    snapper.feature(&view, handle, point, settings.snapping, &default())
}

/// The point under the pointer, if it is on a surface that faces up.
fn floor_under(index: &GeometryIndex, aim: &PointerRay) -> Option<Vec3> {
    let hit = hits_ahead(index, aim.ray, &Filter::default()).next();
    hit.filter(|hit| !index.is_planar() && hit.normal.y > 0.7).map(|hit| hit.point)
}
