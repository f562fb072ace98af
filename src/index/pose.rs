//! Poses composed from `Transform`s, with a bound on what rounding has done to them.

use super::{Fault, key};
use crate::{part::EPSILON, tree::Space};
use bevy::{
    ecs::{entity::EntityHashMap, entity_disabling::Disabled, system::SystemParam},
    math::{DMat3, DVec3},
    prelude::*,
    transform::systems::StaticTransformOptimizations,
};
use fixedbitset::FixedBitSet;

pub(super) const MAX_DEPTH: usize = 1 << 16;

/// What rounding can have done to a translation, relative to its length: the user's arithmetic,
/// storing it, and storing the points that it moves.
const TRANSLATION_ERROR: f64 = 3.0 * EPSILON;
/// The same for an `f32` angle turned into an `f32` quaternion, in radians.
const ROTATION_ERROR: f64 = 8.0 * EPSILON;
/// The same for a local coordinate and its scale.
const LENGTH_ERROR: f64 = 2.0 * EPSILON;

#[derive(Clone, Copy, Debug)]
pub(super) struct Pose {
    pub matrix: DMat3,
    pub translation: DVec3,
    /// The rotations alone, for when a zero scale leaves the matrix without a direction.
    pub rotation: Quat,
    /// How far the origin may be from where it was meant to be.
    pub drift: f64,
    /// The same for the axes, per unit of length. Zero only at the identity.
    pub turn: f64,
}

impl Pose {
    const IDENTITY: Self = Self {
        matrix: DMat3::IDENTITY,
        translation: DVec3::ZERO,
        rotation: Quat::IDENTITY,
        drift: 0.0,
        turn: 0.0,
    };

    #[inline]
    pub fn is_identity(&self) -> bool {
        self.turn == 0.0
    }

    /// Where a local point lies from the origin, in the world's axes.
    #[inline(always)]
    pub fn arm(&self, space: Space, local: Vec3) -> DVec3 {
        let (matrix, local) = (&self.matrix, local.as_dvec3());
        let planar = matrix.x_axis * local.x + matrix.y_axis * local.y;
        if space == Space::Planar { planar.with_z(0.0) } else { planar + matrix.z_axis * local.z }
    }

    #[inline(always)]
    fn of(transform: &Transform) -> Self {
        let is_turned = transform.rotation.xyz() != Vec3::ZERO;
        let mut matrix = DMat3::from_diagonal(transform.scale.as_dvec3());
        if is_turned {
            // Bevy's formula without its assertion: what is drawn is what is hit.
            let (axis, w) = (transform.rotation.xyz().as_dvec3(), f64::from(transform.rotation.w));
            let turned = |v: DVec3| v + axis.cross(axis.cross(v) + v * w) * 2.0;
            matrix = DMat3::from_cols(
                turned(matrix.x_axis),
                turned(matrix.y_axis),
                turned(matrix.z_axis),
            );
        }
        let is_moved =
            is_turned || transform.scale != Vec3::ONE || transform.translation != Vec3::ZERO;
        let translation = transform.translation.as_dvec3();
        Self {
            matrix,
            translation,
            rotation: transform.rotation,
            drift: TRANSLATION_ERROR * translation.length(),
            turn: if is_turned {
                ROTATION_ERROR + LENGTH_ERROR
            } else if is_moved {
                LENGTH_ERROR
            } else {
                0.0
            },
        }
    }

    /// How it was composed is unknown, so it counts as one turned `Transform`.
    fn of_global(space: Space, global: &GlobalTransform) -> Self {
        let translation = space.keep(global.translation()).as_dvec3();
        Self {
            matrix: Mat3::from(global.affine().matrix3).as_dmat3(),
            translation,
            rotation: Quat::IDENTITY,
            drift: TRANSLATION_ERROR * translation.length(),
            turn: if *global == default() { 0.0 } else { ROTATION_ERROR + LENGTH_ERROR },
        }
    }

    #[inline(always)]
    fn then(&self, child: &Self) -> Self {
        let offset = self.matrix * child.translation;
        let both_moved = !self.is_identity() && !child.is_identity();
        Self {
            matrix: self.matrix * child.matrix,
            translation: self.translation + offset,
            rotation: self.rotation * child.rotation,
            drift: self.drift + (self.turn + TRANSLATION_ERROR) * offset.length(),
            turn: self.turn + child.turn - if both_moved { LENGTH_ERROR } else { 0.0 },
        }
    }

    #[inline(always)]
    fn is_finite(&self) -> bool {
        let sum = self.matrix.x_axis + self.matrix.y_axis + self.matrix.z_axis + self.translation;
        sum.element_sum().is_finite()
    }

    /// The pose with z left alone, going in and coming out.
    #[inline(always)]
    fn flattened(self) -> Self {
        let (x, y) = (self.matrix.x_axis.with_z(0.0), self.matrix.y_axis.with_z(0.0));
        Self {
            matrix: DMat3::from_cols(x, y, DVec3::Z),
            translation: self.translation.with_z(0.0),
            ..self
        }
    }
}

/// The parents of shapes, probes and their ancestors, as of the last sync.
#[derive(Default)]
pub(crate) struct Lineage {
    parents: Vec<Option<Entity>>,
    /// Entities that a pose has been composed through. Old marks cost a little time and no more.
    ancestors: FixedBitSet,
    /// Set when a parent is found to have changed.
    pub(super) is_rearranged: bool,
}

impl Lineage {
    /// The entity, then its ancestors.
    #[inline]
    pub fn upwards(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        core::iter::successors(Some(entity), |&entity| self.parent(entity)).take(MAX_DEPTH + 1)
    }

    pub(super) fn is_ancestor(&self, entity: Entity) -> bool {
        self.ancestors.contains(key(entity))
    }

    #[inline(always)]
    fn parent(&self, entity: Entity) -> Option<Entity> {
        *self.parents.get(key(entity))?
    }

    pub(super) fn record(&mut self, Kinship { parents, ancestors }: Kinship) {
        for (entity, parent) in parents {
            if key(entity) >= self.parents.len() {
                self.parents.resize(key(entity) + 1, None);
            }
            self.parents[key(entity)] = parent;
            self.is_rearranged = true;
        }
        ancestors.into_iter().for_each(|entity| self.ancestors.grow_and_insert(key(entity)));
    }
}

/// What a [`Poser`] has found that the [`Lineage`] does not know.
#[derive(Default)]
pub(super) struct Kinship {
    parents: Vec<(Entity, Option<Entity>)>,
    ancestors: Vec<Entity>,
}

type Link = (Option<&'static Transform>, Option<&'static ChildOf>, Has<Disabled>);

#[derive(SystemParam)]
pub(super) struct Hierarchy<'w, 's> {
    links: Query<'w, 's, Link>,
    globals: Query<'w, 's, &'static GlobalTransform>,
    /// Present if the app has `TransformPlugin`. Without it, `GlobalTransform` means nothing.
    propagation: Option<Res<'w, StaticTransformOptimizations>>,
}

#[derive(Clone, Copy)]
struct Ancestor {
    pose: Pose,
    depth: usize,
    /// Bevy does not propagate transforms through an entity that is disabled or has no
    /// `Transform`. It draws all that is below at its last `GlobalTransform`.
    is_frozen: bool,
}

impl Ancestor {
    const NONE: Self = Self { pose: Pose::IDENTITY, depth: 0, is_frozen: false };
}

/// Composes poses, each ancestor's once.
pub(super) struct Poser<'a, 'w, 's> {
    hierarchy: &'a Hierarchy<'w, 's>,
    lineage: &'a Lineage,
    news: Kinship,
    known: EntityHashMap<Result<Ancestor, Fault>>,
}

impl<'a, 'w, 's> Poser<'a, 'w, 's> {
    pub fn new(hierarchy: &'a Hierarchy<'w, 's>, lineage: &'a Lineage) -> Self {
        Self { hierarchy, lineage, news: default(), known: default() }
    }

    pub fn finish(self) -> Kinship {
        self.news
    }

    /// Calls `place` with an entity's pose. Returned in a `Result`, it would go through memory.
    #[inline(always)]
    pub fn with_pose<P>(
        &mut self,
        space: Space,
        entity: Entity,
        transform: &Transform,
        parent: Option<Entity>,
        place: impl FnOnce(&Pose) -> Result<P, Fault>,
    ) -> Result<P, Fault> {
        self.note_parent(entity, parent);
        let pose = match parent {
            None => Self::compose(space, None, transform),
            Some(parent) => match self.ancestor(space, parent)? {
                Ancestor { pose, is_frozen: false, .. } => {
                    Self::compose(space, Some(&pose), transform)
                }
                _ => {
                    Pose::of_global(space, self.hierarchy.globals.get(entity).unwrap_or(&default()))
                }
            },
        };
        let pose = if space == Space::Planar { pose.flattened() } else { pose };
        if pose.is_finite() { place(&pose) } else { Err(Fault::NonFinitePose) }
    }

    #[inline(always)]
    fn note_parent(&mut self, entity: Entity, parent: Option<Entity>) {
        if self.lineage.parent(entity) != parent {
            self.news.parents.push((entity, parent));
        }
    }

    #[inline(always)]
    fn compose(space: Space, parent: Option<&Pose>, transform: &Transform) -> Pose {
        let mut transform = *transform;
        // Draw order is no reason for a margin, unless a tilted parent turns it into x or y.
        if space == Space::Planar
            && parent.is_none_or(|parent| parent.matrix.z_axis.truncate() == default())
        {
            transform.translation.z = 0.0;
        }
        let own = Pose::of(&transform);
        if let Some(parent) = parent { parent.then(&own) } else { own }
    }

    fn ancestor(&mut self, space: Space, entity: Entity) -> Result<Ancestor, Fault> {
        if let Some(known) = self.known.get(&entity) {
            return *known;
        }
        let mut unknown = smallvec::SmallVec::<[_; 8]>::new();
        let mut next = Some(entity);
        let mut above = loop {
            let Some(entity) = next else { break Ok(Ancestor::NONE) };
            // Until it is known, an ancestor that is met again is part of a loop.
            if let Some(known) = self.known.insert(entity, Err(Fault::TooDeep)) {
                self.known.insert(entity, known);
                break known;
            }
            let (transform, child_of, is_disabled) =
                self.hierarchy.links.get(entity).unwrap_or_default();
            next = child_of.map(ChildOf::parent);
            self.note_parent(entity, next);
            self.news.ancestors.extend((!self.lineage.is_ancestor(entity)).then_some(entity));
            let freezes =
                (is_disabled || transform.is_none()) && self.hierarchy.propagation.is_some();
            unknown.push((entity, transform.unwrap_or(&Transform::IDENTITY), freezes));
        };
        for (entity, transform, freezes) in unknown.into_iter().rev() {
            above = above.and_then(|Ancestor { pose, depth, is_frozen }| match depth {
                MAX_DEPTH => Err(Fault::TooDeep),
                _ => Ok(Ancestor {
                    pose: Self::compose(space, Some(&pose), transform),
                    depth: depth + 1,
                    is_frozen: is_frozen || freezes,
                }),
            });
            self.known.insert(entity, above);
        }
        above
    }
}
