//! The points by which an entity is dragged, and how moving one edits the entity.

use bevy::ecs::system::SystemParam;
use bevy::math::{Affine3A, Vec3Swizzles};
use bevy::prelude::*;

use super::hierarchy::{self, Kind};
use super::selection::selected_roots;
use super::status::Status;
use super::{history, level};
use crate::gizmos::CameraViews;
use crate::gizmos::lines::Lines;
use crate::gizmos::shapes::normal_tip;
use crate::index::GeometryIndex;
use crate::primitive::AnyPrimitive;
use crate::view::{corner_signs, visit_edges};
use crate::{Convex, Linking, Plane, Polyline, Probe, Segment};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum HandleKind {
    /// Moves the entity's `Transform`.
    Body,
    /// The start (0) or end (1) of a segment.
    End(usize),
    /// A point of a polyline or a hull.
    Corner(usize),
    /// A corner of a box, with a bit for each axis. The opposite corner stays where it is.
    BoxCorner(usize),
    /// The middle of a box's side, given by its local normal. The opposite side stays where it is.
    BoxSide(Vec3),
    /// The middle of an edge. A drag makes it a new point with this index.
    Midpoint(usize),
    /// Sets a radius or a probe's range, as the distance from `core` along `outward`.
    Radius { core: Vec3, outward: Vec3 },
    /// Turns a plane's normal.
    Normal,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Handle {
    pub entity: Entity,
    pub kind: HandleKind,
    /// In world space.
    pub point: Vec3,
}

#[derive(SystemParam)]
pub(super) struct Handles<'w, 's> {
    pub lines: Lines<'w, 's>,
    views: Res<'w, CameraViews>,
    entities: Query<'w, 's, (&'static GlobalTransform, Option<&'static Polyline>)>,
    convexes: Query<'w, 's, &'static Convex, Without<Polyline>>,
    probes: Query<'w, 's, &'static Probe>,
}

/// Edges shorter than this many pixels get no handle in their middle, as it would hide their ends.
const LEAST_EDGE: f32 = 48.0;

impl Handles<'_, '_> {
    /// Points come before the body, and so win where they coincide with it.
    pub fn visit(&self, entity: Entity, mut visit: impl FnMut(Handle)) {
        let Ok((pose, polyline)) = self.entities.get(entity) else {
            return;
        };
        let mut visit = |kind, point| visit(Handle { entity, kind, point });
        let mut body = self.lines.place(pose, Vec3::ZERO);
        if let Some(segment) = self.lines.index.segment(entity) {
            body = segment.start.midpoint(segment.end);
            if segment.start != segment.end {
                visit(HandleKind::End(0), segment.start);
                visit(HandleKind::End(1), segment.end);
            }
        }
        for (corner, &point) in polyline.into_iter().flat_map(Polyline::points).enumerate() {
            visit(HandleKind::Corner(corner), self.lines.place(pose, point));
        }
        if let Ok(convex) = self.convexes.get(entity) {
            for (corner, &point) in convex.points().iter().enumerate() {
                visit(HandleKind::Corner(corner), self.lines.place(pose, point));
            }
            if let Some(size) = convex.box_size() {
                for bits in 0..1 << self.lines.index.scene.space().axes() {
                    let corner = corner_signs(bits) * size.abs() / 2.0;
                    visit(HandleKind::BoxCorner(bits), self.lines.place(pose, corner));
                }
            }
        }
        self.visit_middles(entity, pose, &mut visit);
        if let Some((core, outward, radius)) = self.radius(entity).filter(|it| it.2.is_normal()) {
            visit(HandleKind::Radius { core, outward }, core + outward * radius);
        }
        let plane = self.lines.index.plane(entity);
        if let Some(tip) = plane.and_then(|plane| normal_tip(plane, &self.views)) {
            visit(HandleKind::Normal, tip);
        }
        visit(HandleKind::Body, body);
    }

    /// The middles of a box's sides, and of the edges of a polyline or a hull.
    fn visit_middles(
        &self,
        entity: Entity,
        pose: &GlobalTransform,
        visit: &mut impl FnMut(HandleKind, Vec3),
    ) {
        let is_long = |[a, b]: [Vec3; 2]| {
            let pixel = self.views.pixel_size(a.midpoint(b));
            pixel.is_some_and(|pixel| a.distance(b) >= LEAST_EDGE * pixel)
        };
        let place = |point| self.lines.place(pose, point);
        let space = self.lines.index.scene.space();
        if let Ok((_, Some(polyline))) = self.entities.get(entity) {
            for (part, ends) in polyline.parts().map(|ends| ends.map(place)).enumerate() {
                if is_long(ends) {
                    visit(HandleKind::Midpoint(end_of(polyline, part)), ends[0].midpoint(ends[1]));
                }
            }
        } else if let Ok(convex) = self.convexes.get(entity) {
            if let Some(half) = convex.box_size().map(|size| size.abs() / 2.0) {
                for &axis in &Vec3::AXES[..space.axes()] {
                    let across = half * (Vec3::ONE - axis);
                    for side in
                        [axis, -axis].into_iter().filter(|_| is_long([across, -across].map(place)))
                    {
                        visit(HandleKind::BoxSide(side), place(side * half));
                    }
                }
            } else if let Some(hull) = self.hull(entity) {
                visit_edges(&hull.posed(), |[a, b], _| {
                    if is_long([a, b]) {
                        visit(HandleKind::Midpoint(convex.points().len()), a.midpoint(b));
                    }
                });
            }
        }
    }

    fn hull(&self, entity: Entity) -> Option<crate::primitive::Hull<'_>> {
        let index = &self.lines.index;
        match index.instance(entity)?.convex(index.scene.space())?.part.primitive {
            AnyPrimitive::Hull(hull) => Some(hull),
            _ => None,
        }
    }

    /// A point of the shape's core, a direction away from it across the screen, and the radius.
    fn radius(&self, entity: Entity) -> Option<(Vec3, Vec3, f32)> {
        let (index, turn) = (&self.lines.index, self.views.0.first()?.view.rotation());
        let right = turn * Vec3::X;
        if let Some(it) = index.segment(entity) {
            let side = (it.end - it.start).cross(turn * Vec3::Z).normalize_or(right);
            return Some((it.start.midpoint(it.end), side, it.radius));
        }
        if let Some(hull) = self.hull(entity) {
            let outward = turn * vec3(0.8, 0.6, 0.0);
            let mut corners = Vec::new();
            visit_edges(&hull.posed(), |ends, _| corners.extend(ends));
            let core = corners.into_iter().max_by(|a, b| a.dot(outward).total_cmp(&b.dot(outward)));
            return Some((core?, outward, hull.radius as f32));
        }
        Some((index.probe_position(entity)?, right, self.probes.get(entity).ok()?.range))
    }

    /// The index that a new corner on a polyline's part would have.
    pub fn insertion_index(&self, entity: Entity, part: u32) -> Option<usize> {
        Some(end_of(self.entities.get(entity).ok()?.1?, part as usize))
    }

    /// The world position of the entity itself.
    pub fn origin(&self, entity: Entity) -> Option<Vec3> {
        let (pose, _) = self.entities.get(entity).ok()?;
        Some(self.lines.place(pose, Vec3::ZERO))
    }
}

/// The index after that of the point at which a part starts.
fn end_of(polyline: &Polyline, part: usize) -> usize {
    if polyline.linking() == Linking::Pairs { 2 * part + 1 } else { part + 1 }
}

/// Puts `entity`'s origin at `target`, and moves the rest of the selection as far.
pub(super) fn move_selection(world: &mut World, entity: Entity, target: Vec3) {
    let roots = selected_roots(world);
    if roots == [entity] {
        return move_handle(world, entity, HandleKind::Body, target);
    }
    let origin = |world: &World, it| world.get::<GlobalTransform>(it).map(|it| it.translation());
    let Some(motion) = origin(world, entity).map(|now| target - now) else { return };
    for root in roots {
        if let Some(now) = origin(world, root) {
            move_handle(world, root, HandleKind::Body, now + motion);
        }
    }
}

/// Puts the handle at `target` in world space, as part of the open step. For the body, that is where
/// the entity's origin goes.
pub(super) fn move_handle(world: &mut World, entity: Entity, kind: HandleKind, target: Vec3) {
    if level::is_level_root(world, entity) {
        let name = hierarchy::label(world, entity);
        let text = format!("{name} cannot be moved here: the game's code places it.");
        world.insert_resource(Status::Failed(text));
    } else if hierarchy::exists(world, entity) && try_move(world, entity, kind, target).is_none() {
        let name = hierarchy::label(world, entity);
        world.insert_resource(Status::Failed(format!(
            "{name} cannot be dragged there: its scale or a parent's is zero."
        )));
    }
}

fn try_move(world: &mut World, entity: Entity, kind: HandleKind, target: Vec3) -> Option<()> {
    let planar = world.resource::<GeometryIndex>().is_planar();
    let pose_of = |entity| Some(world.get::<GlobalTransform>(entity)?.affine());
    let frame = match kind {
        HandleKind::Body | HandleKind::BoxCorner(_) | HandleKind::BoxSide(_) => {
            world.get::<ChildOf>(entity).and_then(|child| pose_of(child.parent()))
        }
        _ => pose_of(entity),
    };
    let frame = frame.unwrap_or_default();
    let place = |point: &mut Vec3| {
        let local = to_local(frame, target, planar.then_some(point.z))?;
        Some(core::mem::replace(point, local) != local)
    };
    match kind {
        HandleKind::Body => {
            edit(world, entity, |pose: &mut Transform| place(&mut pose.translation))
        }
        HandleKind::End(0) => {
            edit(world, entity, |segment: &mut Segment| place(&mut segment.start))
        }
        HandleKind::End(_) => edit(world, entity, |segment: &mut Segment| place(&mut segment.end)),
        HandleKind::BoxCorner(bits) => resize_box(world, entity, frame, corner_signs(bits), target),
        HandleKind::BoxSide(normal) => resize_box(world, entity, frame, normal, target),
        HandleKind::Midpoint(_) => Some(()),
        HandleKind::Radius { core, outward } => {
            let reach = outward.dot(target - core).max(0.0);
            let axes = [frame.x_axis, frame.y_axis, frame.z_axis].map(|axis| axis.length());
            let scale = axes.into_iter().take(if planar { 2 } else { 3 }).fold(0.0, f32::max);
            let set = |field: &mut f32, value: f32| {
                value.is_finite().then(|| core::mem::replace(field, value) != value)
            };
            match Kind::of(world.entity(entity)) {
                Kind::Segment => {
                    edit(world, entity, |it: &mut Segment| set(&mut it.radius, reach / scale))
                }
                Kind::Convex => {
                    edit(world, entity, |it: &mut Convex| set(&mut it.radius, reach / scale))
                }
                _ => edit(world, entity, |it: &mut Probe| set(&mut it.range, reach)),
            }
        }
        HandleKind::Corner(corner) if world.get::<Polyline>(entity).is_none() => {
            edit(world, entity, |hull: &mut Convex| {
                let mut points = hull.points().to_vec();
                let is_moved = points.get_mut(corner).map_or(Some(false), place)?;
                *hull = Convex::hull(points).with_radius(hull.radius);
                Some(is_moved)
            })
        }
        HandleKind::Corner(corner) => edit(world, entity, |polyline: &mut Polyline| {
            polyline.points_mut().get_mut(corner).map_or(Some(false), place)
        }),
        HandleKind::Normal => edit(world, entity, |plane: &mut Plane| {
            let keep = if planar { Vec3::ONE.with_z(0.0) } else { Vec3::ONE };
            // Normals go to the world by the inverse transpose, and so come back by the transpose.
            let world_normal = (target - Vec3::from(frame.translation)) * keep;
            let local = frame.matrix3.transpose() * world_normal * keep;
            let normal = Dir3::new(local).unwrap_or(plane.normal);
            Some(core::mem::replace(&mut plane.normal, normal) != normal)
        }),
    }
}

/// `signs` is zero on the axes that stay. A box is centred on its entity, so the entity moves half as far as the corner.
fn resize_box(
    world: &mut World,
    entity: Entity,
    parent: Affine3A,
    signs: Vec3,
    target: Vec3,
) -> Option<()> {
    let index = world.resource::<GeometryIndex>();
    let (space, keep_z) = (index.scene.space(), index.is_planar().then_some(0.0));
    let (convex, mut pose) = (world.get::<Convex>(entity)?, *world.get::<Transform>(entity)?);
    let (old, radius) = (convex.box_size()?.abs(), convex.radius);
    let corner = to_local(parent * pose.compute_affine(), target, keep_z)?;
    let growth = space.project((signs * corner - old / 2.0).max(-old) * signs.abs());
    if growth != Vec3::ZERO {
        let size = old + growth;
        pose.translation += space.project(pose.rotation * (pose.scale * signs * growth / 2.0));
        history::set(
            world,
            entity,
            Some(Convex::cuboid(size.x, size.y, size.z).with_radius(radius)),
        );
        history::set(world, entity, Some(pose));
    }
    Some(())
}

/// `change` says whether it changed anything, or fails.
fn edit<C: Component + Clone>(
    world: &mut World,
    entity: Entity,
    change: impl FnOnce(&mut C) -> Option<bool>,
) -> Option<()> {
    if let Some(mut component) = world.get::<C>(entity).cloned()
        && change(&mut component)?
    {
        history::set(world, entity, Some(component));
    }
    Some(())
}

/// The local point that `frame` puts at `target`. In 2D its z, the draw order, is kept.
pub(super) fn to_local(frame: Affine3A, target: Vec3, keep_z: Option<f32>) -> Option<Vec3> {
    let offset = target - Vec3::from(frame.translation);
    let local = match keep_z {
        Some(z) => (Mat2::from_mat3a(frame.matrix3).inverse() * offset.xy()).extend(z),
        None => frame.matrix3.inverse() * offset,
    };
    local.is_finite().then_some(local)
}
