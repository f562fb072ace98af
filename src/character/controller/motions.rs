//! How the shapes that characters can meet have moved since the last move.

use crate::bvh::Aabb;
use crate::character::Teleported;
use crate::index::{KeySet, MAX_DEPTH, key};
use crate::space::Space;
use bevy::ecs::change_detection::Tick;
use bevy::ecs::system::{SystemChangeTick, SystemParam};
use bevy::math::{Affine3A, DAffine3, DMat3, DQuat, DVec3};
use bevy::prelude::*;

/// A turn is followed in steps whose half angle has at least this cosine: about 6° each.
const STEP_COSINE: f64 = 0.9986;

#[derive(Clone, Copy)]
pub(super) struct Motion {
    pub entity: Entity,
    /// From where a point of the shape was to where it is now.
    pub whole: DAffine3,
    /// How long it took, in seconds.
    pub duration: f64,
    /// It happened in fixed ticks, so its velocity holds until the next tick.
    is_ticked: bool,
    /// It happened since the last move.
    pub is_new: bool,
}

impl Motion {
    pub fn still(entity: Entity) -> Self {
        Self { entity, whole: DAffine3::IDENTITY, duration: 0.0, is_ticked: false, is_new: true }
    }

    pub fn shift_at(&self, point: DVec3) -> DVec3 {
        self.whole.transform_point3(point) - point
    }

    /// Equal parts of it that turn little enough to be taken as straight: one part, and their number.
    pub fn steps(&self) -> (DAffine3, usize) {
        let (mut turn, mut translation) = (rotation_of(self.whole.matrix3), self.whole.translation);
        let mut count = 1;
        while turn.w < STEP_COSINE {
            // Half of x ↦ Rx + t is x ↦ Hx + u, where H² = R and Hu + u = t.
            turn = (turn + DQuat::IDENTITY).normalize();
            translation = (DMat3::from_quat(turn) + DMat3::IDENTITY).inverse() * translation;
            count *= 2;
        }
        let part = DAffine3::from_rotation_translation(turn, translation);
        (if count == 1 { self.whole } else { part }, count)
    }

    /// A box around all the places that a shape passed through, given its box now.
    pub fn swept(&self, now: Aabb) -> Aabb {
        let (part, count) = self.steps();
        let (back, mut to_then, mut all) = (part.inverse(), DAffine3::IDENTITY, now);
        for step in 1..=count {
            to_then = if step == count { self.whole.inverse() } else { back * to_then };
            let centre = to_then.transform_point3(now.centre().as_dvec3());
            let extent = to_then.matrix3.abs() * now.size().as_dvec3() / 2.0;
            let [min, max] = [centre - extent, centre + extent].map(|corner| corner.as_vec3a());
            all = all.union(Aabb { min, max });
        }
        // An arc bulges past its chord.
        let is_turned = self.whole.matrix3 != DMat3::IDENTITY;
        all.grown(if is_turned { all.size().max_element() / 32.0 } else { 0.0 }).with_slack()
    }
}

/// The rotation nearest to a matrix, by the shorter way round.
fn rotation_of(matrix: DMat3) -> DQuat {
    let x = matrix.x_axis.normalize_or(DVec3::X);
    let y = matrix.y_axis.reject_from_normalized(x).normalize_or(x.any_orthonormal_vector());
    let rotation = DQuat::from_mat3(&DMat3::from_cols(x, y, x.cross(y))).normalize();
    if rotation.w < 0.0 { -rotation } else { rotation }
}

/// The part of a matrix's rotation that is about `up`.
pub(super) fn twist(matrix: DMat3, up: Dir3) -> Quat {
    let rotation = rotation_of(matrix);
    let twist = rotation.xyz().project_onto(up.as_dvec3()).extend(rotation.w).try_normalize();
    twist.map_or(Quat::IDENTITY, |twist| Quat::from_vec4(twist.as_vec4()))
}

type Link = (Option<Ref<'static, Transform>>, Option<&'static ChildOf>);

/// Composes poses from `Transform`s, as those of this frame have not been propagated yet.
#[derive(SystemParam)]
pub(super) struct Poses<'w, 's> {
    links: Query<'w, 's, Link>,
    teleported: Query<'w, 's, (), Changed<Teleported>>,
    now: SystemChangeTick,
}

impl Poses<'_, '_> {
    fn upwards(
        &self,
        entity: Entity,
    ) -> impl Iterator<Item = (Entity, Option<Ref<'_, Transform>>)> {
        let mut next = Some(entity);
        let links = core::iter::from_fn(move || {
            let entity = next?;
            let (transform, child_of) = self.links.get(entity).ok()?;
            next = child_of.map(ChildOf::parent);
            Some((entity, transform))
        });
        links.take(MAX_DEPTH + 1)
    }

    pub fn of(&self, entity: Entity, space: Space) -> Affine3A {
        let locals = self.upwards(entity).filter_map(|(_, local)| Some(local?.compute_affine()));
        let mut pose = locals.reduce(|below, above| above * below).unwrap_or_default();
        if space == Space::Planar {
            let Mat3A { x_axis, y_axis, .. } = pose.matrix3;
            pose.matrix3 = Mat3A::from_cols(x_axis.with_z(0.0), y_axis.with_z(0.0), Vec3A::Z);
            pose.translation.z = 0.0;
        }
        pose
    }

    pub fn was_teleported(&self, entity: Entity) -> bool {
        self.upwards(entity).any(|(entity, _)| self.teleported.contains(entity))
    }

    fn has_moved_between(&self, entity: Entity, [first, last]: [Tick; 2]) -> bool {
        let now = self.now.this_run();
        let mut ticks = self.upwards(entity).filter_map(|(_, local)| Some(local?.last_changed()));
        ticks.any(|tick| tick.is_newer_than(first, now) && !tick.is_newer_than(last, now))
    }
}

#[derive(Resource, Default)]
pub(super) struct Motions {
    /// By key: each shape's entity, and its pose at the last move.
    poses: Vec<Option<(Entity, [f32; 12])>>,
    /// In order of key.
    list: Vec<Motion>,
    /// Every shape that has changed since the last move, zones too.
    pub changed: KeySet,
    /// When the fixed ticks since the last move began and ended, and the seconds that they stand for.
    ticks: Option<([Tick; 2], f64)>,
    /// Whether the game has fixed ticks, and moves its characters outside them.
    has_ticks: bool,
}

impl Motions {
    pub fn clear(&mut self) {
        *self = Self { has_ticks: self.has_ticks, ..default() };
    }

    /// Whether a tick is still to come that has not seen the last move.
    pub fn is_between_ticks(&self) -> bool {
        self.has_ticks && self.ticks.is_none()
    }

    /// Replaces the motions. `changed` gives keys in order, and their shapes if characters can meet them.
    pub fn update(
        &mut self,
        changed: impl Iterator<Item = (usize, Option<Entity>)>,
        (poses, space): (&Poses, Space),
        frame_duration: f64,
    ) {
        let ticks = self.ticks.take();
        self.list.retain_mut(|motion| {
            motion.is_new = false;
            motion.is_ticked && ticks.is_none()
        });
        for (key, shape) in changed {
            let Some(entity) = shape else {
                self.poses.get_mut(key).map(Option::take);
                continue;
            };
            let pose = poses.of(entity, space);
            let Some(old) = self.remember(entity, pose).filter(|&old| old != pose) else {
                continue;
            };
            let mut whole = pose.as_daffine3() * old.as_daffine3().inverse();
            if old.matrix3 == pose.matrix3 {
                whole = DAffine3::from_translation(
                    pose.translation.as_dvec3() - old.translation.as_dvec3(),
                );
            }
            if whole.is_finite()
                && whole.matrix3.determinant() > 0.0
                && !poses.was_teleported(entity)
            {
                let ticked = ticks.filter(|&(range, _)| poses.has_moved_between(entity, range));
                let duration = ticked.map_or(frame_duration, |(_, seconds)| seconds);
                self.list.push(Motion {
                    entity,
                    whole,
                    duration,
                    is_ticked: ticked.is_some(),
                    is_new: true,
                });
            }
        }
        self.list.sort_unstable_by_key(|motion| (key(motion.entity), !motion.is_new));
        self.list.dedup_by_key(|motion| key(motion.entity));
    }

    /// Returns the pose that was remembered before.
    pub fn remember(&mut self, entity: Entity, pose: Affine3A) -> Option<Affine3A> {
        if key(entity) >= self.poses.len() {
            self.poses.resize(key(entity) + 1, None);
        }
        let (owner, old) = self.poses[key(entity)].replace((entity, pose.to_cols_array()))?;
        (owner == entity).then(|| Affine3A::from_cols_array(&old))
    }

    pub fn has_changed(&self, entity: Entity) -> bool {
        self.changed.contains(key(entity))
    }

    pub fn new_ones(&self) -> impl Iterator<Item = &Motion> {
        self.list.iter().filter(|motion| motion.is_new)
    }

    /// The motion that gives a shape its present velocity.
    pub fn of(&self, entity: Entity) -> Option<&Motion> {
        let index = self.list.binary_search_by_key(&key(entity), |motion| key(motion.entity));
        Some(&self.list[index.ok()?]).filter(|motion| motion.entity == entity)
    }

    /// How many seconds a shape can be behind the place that its velocity would have taken it to.
    pub fn lag(&self, entity: Entity) -> f64 {
        self.of(entity).filter(|motion| motion.is_ticked).map_or(0.0, |motion| motion.duration)
    }

    pub fn velocity_at(&self, entity: Entity, point: DVec3) -> DVec3 {
        let motion = self.of(entity).filter(|motion| motion.duration > 0.0);
        // Backwards, as the point is where the shape is now.
        let velocity =
            |it: &Motion| (point - it.whole.inverse().transform_point3(point)) / it.duration;
        motion.map_or(DVec3::ZERO, velocity)
    }
}

pub(super) fn begin_tick(mut motions: ResMut<Motions>, now: SystemChangeTick) {
    motions.has_ticks = true;
    motions.ticks.get_or_insert(([now.this_run(); 2], 0.0));
}

pub(super) fn end_tick(
    mut motions: ResMut<Motions>,
    now: SystemChangeTick,
    time: Option<Res<Time>>,
) {
    if let Some(([_, last], seconds)) = &mut motions.ticks {
        (*last, *seconds) = (now.this_run(), *seconds + super::observe::seconds(time));
    }
}
