//! Composes poses from the `Transform`s of an entity and its ancestors.

use crate::index::{
    Fault,
    parent_map::{MAX_DEPTH, ParentChanges, ParentMap},
    pose::Pose,
};
use crate::space::Space;
use bevy::ecs::{entity::EntityHashMap, entity_disabling::Disabled, system::SystemParam};
use bevy::prelude::*;
use bevy::transform::systems::StaticTransformOptimizations;

type LinkData = (Option<&'static Transform>, Option<&'static ChildOf>, Has<Disabled>);

#[derive(SystemParam)]
pub(super) struct Hierarchy<'w, 's> {
    links: Query<'w, 's, LinkData>,
    #[cfg(feature = "mesh")]
    transforms: Query<'w, 's, &'static Transform, Allow<Disabled>>,
    globals: Query<'w, 's, &'static GlobalTransform>,
    /// Present if the app has `TransformPlugin`. Without it, `GlobalTransform` means nothing.
    propagation: Option<Res<'w, StaticTransformOptimizations>>,
}

/// An entity's place in the hierarchy.
pub(super) struct Link<'a> {
    transform: &'a Transform,
    pub parent: Option<Entity>,
    /// It has a `Transform`, and is not disabled.
    #[cfg_attr(not(feature = "mesh"), expect(dead_code, reason = "only joints must be"))]
    pub is_active: bool,
    /// Bevy does not propagate transforms through an entity that is not active. It draws all that
    /// is below at its last `GlobalTransform`.
    pub freezes: bool,
}

impl Hierarchy<'_, '_> {
    #[inline]
    pub fn link(&self, entity: Entity) -> Link<'_> {
        let (transform, child_of, is_disabled) = self.links.get(entity).unwrap_or_default();
        let is_active = !is_disabled && transform.is_some();
        Link {
            transform: transform.unwrap_or(&Transform::IDENTITY),
            parent: child_of.map(ChildOf::parent),
            is_active,
            freezes: !is_active && self.propagation.is_some(),
        }
    }

    /// Quicker than a whole [`link`](Self::link).
    #[cfg(feature = "mesh")]
    #[inline(always)]
    pub fn transform(&self, entity: Entity) -> &Transform {
        self.transforms.get(entity).unwrap_or(&Transform::IDENTITY)
    }

    pub fn global(&self, entity: Entity) -> &GlobalTransform {
        self.globals.get(entity).unwrap_or(&GlobalTransform::IDENTITY)
    }
}

#[derive(Clone, Copy)]
struct Ancestor {
    pose: Pose,
    depth: usize,
    /// It, or one of its own ancestors, [freezes](Link::freezes) what is below.
    is_frozen: bool,
}

impl Ancestor {
    const NONE: Self = Self { pose: Pose::IDENTITY, depth: 0, is_frozen: false };
}

/// Composes each ancestor's pose only once.
pub(super) struct TransformCache<'a, 'w, 's> {
    hierarchy: &'a Hierarchy<'w, 's>,
    parents: &'a ParentMap,
    changes: ParentChanges,
    known: EntityHashMap<Result<Ancestor, Fault>>,
}

impl<'a, 'w, 's> TransformCache<'a, 'w, 's> {
    pub fn new(hierarchy: &'a Hierarchy<'w, 's>, parents: &'a ParentMap) -> Self {
        Self { hierarchy, parents, changes: default(), known: default() }
    }

    pub fn finish(self) -> ParentChanges {
        self.changes
    }

    /// Calls `place` with an entity's pose. Returning the pose instead would copy it through
    /// memory.
    #[inline(always)]
    pub fn with_pose<P>(
        &mut self,
        space: Space,
        entity: Entity,
        transform: &Transform,
        parent: Option<Entity>,
        place: impl FnOnce(&Pose) -> Result<P, Fault>,
    ) -> Result<P, Fault> {
        self.record_parent(entity, parent);
        let pose = match parent {
            None => Self::compose(space, None, transform),
            Some(parent) => match self.ancestor(space, parent)? {
                Ancestor { pose, is_frozen: false, .. } => {
                    Self::compose(space, Some(&pose), transform)
                }
                _ => Pose::of_global(space, self.hierarchy.global(entity)),
            },
        };
        let pose = if space == Space::Planar { pose.flattened() } else { pose };
        if pose.is_finite() { place(&pose) } else { Err(Fault::NonFinitePose) }
    }

    #[inline(always)]
    fn record_parent(&mut self, entity: Entity, parent: Option<Entity>) {
        if self.parents.parent(entity) != parent {
            self.changes.parents.push((entity, parent));
        }
    }

    #[inline(always)]
    fn compose(space: Space, parent: Option<&Pose>, transform: &Transform) -> Pose {
        let mut transform = *transform;
        // In 2D, z is draw order and must not add to the margin, unless a tilted parent turns it
        // into x or y.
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
        let mut unknown = smallvec::SmallVec::<_, 8>::new();
        let mut next = Some(entity);
        let mut above = loop {
            let Some(entity) = next else { break Ok(Ancestor::NONE) };
            // An ancestor that is reached again before its pose is known is part of a loop.
            if let Some(known) = self.known.insert(entity, Err(Fault::TooDeep)) {
                self.known.insert(entity, known);
                break known;
            }
            let Link { transform, parent, freezes, .. } = self.hierarchy.link(entity);
            next = parent;
            self.record_parent(entity, next);
            self.changes.ancestors.extend((!self.parents.is_ancestor(entity)).then_some(entity));
            unknown.push((entity, transform, freezes));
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
