//! The points by which an entity is dragged, and how moving one edits the entity.

use bevy::ecs::system::SystemParam;
use bevy::math::{Affine3A, Vec3Swizzles};
use bevy::prelude::*;

use super::status::Status;
use super::{hierarchy, history, level};
use crate::gizmos::CameraViews;
use crate::gizmos::lines::Lines;
use crate::gizmos::shapes::normal_tip;
use crate::index::GeometryIndex;
use crate::view::corner_signs;
use crate::{Convex, Plane, Polyline, Segment};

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
}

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
        let plane = self.lines.index.plane(entity);
        if let Some(tip) = plane.and_then(|plane| normal_tip(plane, &self.views)) {
            visit(HandleKind::Normal, tip);
        }
        visit(HandleKind::Body, body);
    }

    /// The world position of the entity itself.
    pub fn origin(&self, entity: Entity) -> Option<Vec3> {
        let (pose, _) = self.entities.get(entity).ok()?;
        Some(self.lines.place(pose, Vec3::ZERO))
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
        HandleKind::Body | HandleKind::BoxCorner(_) => {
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

/// A box is centred on its entity, so the entity moves half as far as the corner.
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
    let growth = space.project((signs * corner - old / 2.0).max(-old));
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
fn to_local(frame: Affine3A, target: Vec3, keep_z: Option<f32>) -> Option<Vec3> {
    let offset = target - Vec3::from(frame.translation);
    let local = match keep_z {
        Some(z) => (Mat2::from_mat3a(frame.matrix3).inverse() * offset.xy()).extend(z),
        None => frame.matrix3.inverse() * offset,
    };
    local.is_finite().then_some(local)
}
