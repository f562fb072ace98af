//! Follows the joints of skinned meshes. Meshes that have the same skin share one rig.

use super::skeleton::{Scratch, Skeleton};
use crate::index::sync::{ChangeTracker, ticks::Ticks, transform_cache::Hierarchy};
use crate::index::{Fault, Frame, KeySet, key};
use crate::parallel;
use bevy::ecs::entity::EntityHashMap;
use bevy::ecs::message::MessageCursor;
use bevy::ecs::system::SystemParam;
use bevy::math::Affine3A;
use bevy::mesh::skinning::{SkinnedMesh, SkinnedMeshInverseBindposes as Bindposes};
use bevy::platform::{collections::HashSet, hash::FixedHasher};
use bevy::prelude::*;
use indexmap::IndexMap;
use smallvec::SmallVec;
use std::sync::Arc;

const RIGS_PER_TASK: usize = 64;

#[derive(SystemParam)]
pub(super) struct RigInputs<'w, 's> {
    hierarchy: Hierarchy<'w, 's>,
    transforms: Ticks<'w, 's, Transform>,
    bindposes: Option<Res<'w, Assets<Bindposes>>>,
    events: Option<Res<'w, Messages<AssetEvent<Bindposes>>>>,
}

#[derive(PartialEq, Eq, Hash)]
struct RigKey {
    joints: Vec<Entity>,
    bindposes: AssetId<Bindposes>,
    is_in_world: bool,
}

pub(super) struct Rig {
    skeleton: Result<Skeleton, Fault>,
    pub frame: Result<Frame, Fault>,
    /// `None` until the inverse bind poses have loaded.
    pub matrices: Option<Arc<[Affine3A]>>,
    /// The matrices before those. Its users have let go of them, so they can be written again.
    spare: Option<Arc<[Affine3A]>>,
    pub users: SmallVec<Entity, 4>,
}

#[derive(Default)]
pub(super) struct Rigs {
    rigs: IndexMap<Arc<RigKey>, Rig, FixedHasher>,
    keys: EntityHashMap<Arc<RigKey>>,
    /// The entities that rigs depend on. An outdated one only costs a little time.
    watched: KeySet,
    /// Those of them whose `Transform` has changed in this sync.
    moved: KeySet,
    /// Those of them that have changed in any other way.
    relinked: KeySet,
    events: MessageCursor<AssetEvent<Bindposes>>,
    /// The indices of the rigs that have only moved in this sync.
    reposed: Vec<usize>,
}

/// What a sync finds has happened to a rig.
enum Change {
    Moved,
    /// Its users must be checked against it again.
    Rebuilt,
}

impl Rigs {
    /// Brings all rigs up to date, and invalidates the users of those that did more than move.
    pub fn update(&mut self, inputs: &RigInputs, tracker: &mut ChangeTracker) {
        self.reposed.clear();
        let outdated = self.outdated_bindposes(inputs);
        if self.rigs.is_empty() {
            return self.watched.clear();
        }
        let Self { rigs, watched, moved, relinked, .. } = self;
        let note = |keys: &mut KeySet, entity| {
            _ = watched.contains(key(entity)) && keys.insert(key(entity));
        };
        [&mut *moved, &mut *relinked].into_iter().for_each(KeySet::clear);
        tracker.new_ticks.each_changed(&inputs.transforms, |entity| note(moved, entity));
        tracker.invalidated.iter().for_each(|&entity| note(relinked, entity));
        let may_have_loaded = inputs
            .bindposes
            .as_ref()
            .is_some_and(|it| tracker.new_ticks.contains(it.last_changed()));
        // A loop of ancestors can be broken at an entity that is not watched.
        let may_be_mended = |rig: &Rig| rig.skeleton.is_err() && !tracker.invalidated.is_empty();
        let is_idle = moved.is_empty() && relinked.is_empty() && outdated.is_empty();
        if is_idle && !may_have_loaded && !rigs.values().any(may_be_mended) {
            return;
        }

        let (moved, relinked) = (&*moved, &*relinked);
        let mut all = Vec::from_iter(rigs.iter_mut());
        let changes = parallel::map_chunks(&mut all, RIGS_PER_TASK, |start, some| {
            let (mut changes, mut scratch) = (Vec::new(), Scratch::default());
            for (index, (skin, rig)) in (start..).zip(some) {
                let is_outdated = outdated.contains(&skin.bindposes)
                    || may_be_mended(rig)
                    || may_have_loaded
                        && rig.matrix_count() != inputs.matrix_count(skin)
                        && rig.skeleton.is_ok();
                let change = if is_outdated || rig.is_relinked(skin, moved, relinked) {
                    let users = core::mem::take(&mut rig.users);
                    **rig = Rig { users, ..Rig::new(skin, inputs) };
                    Some(Change::Rebuilt)
                } else {
                    rig.follow(skin, inputs, moved, &mut scratch).then_some(Change::Moved)
                };
                changes.extend(change.map(|change| (index, change)));
            }
            changes
        });
        for (index, change) in changes.into_iter().flatten() {
            match change {
                Change::Moved => self.reposed.push(index),
                Change::Rebuilt => {
                    tracker.invalidated.extend(&self.rigs[index].users);
                    self.watch(index);
                }
            }
        }
    }

    /// The rigs that have only moved in this sync. Call it before any is bound or unbound.
    pub fn reposed(&self) -> impl ExactSizeIterator<Item = &Rig> {
        self.reposed.iter().map(|&index| &self.rigs[index])
    }

    /// The rig for an entity's skin, which it uses until it is unbound.
    pub fn bind(
        &mut self,
        entity: Entity,
        skin: &SkinnedMesh,
        is_in_world: bool,
        inputs: &RigInputs,
    ) -> &Rig {
        let bindposes = skin.inverse_bindposes.id();
        let is_same = |key: &&Arc<RigKey>| {
            (&key.joints, key.bindposes, key.is_in_world) == (&skin.joints, bindposes, is_in_world)
        };
        if let Some(index) =
            self.keys.get(&entity).filter(is_same).and_then(|key| self.rigs.get_index_of(key))
        {
            return &self.rigs[index];
        }
        self.unbind(entity);
        let key = Arc::new(RigKey { joints: skin.joints.clone(), bindposes, is_in_world });
        let index = self.rigs.get_index_of(&key).unwrap_or_else(|| {
            self.rigs.insert(key.clone(), Rig::new(&key, inputs));
            self.watch(self.rigs.len() - 1);
            self.rigs.len() - 1
        });
        let (key, rig) = self.rigs.get_index_mut(index).expect("it was just found or added");
        self.keys.insert(entity, key.clone());
        rig.users.push(entity);
        rig
    }

    #[inline]
    pub fn unbind(&mut self, entity: Entity) {
        if !self.keys.is_empty()
            && let Some(key) = self.keys.remove(&entity)
            && let Some(rig) = self.rigs.get_mut(&key)
        {
            rig.users.retain(|user| *user != entity);
            if rig.users.is_empty() {
                self.rigs.swap_remove(&key);
            }
        }
    }

    fn watch(&mut self, index: usize) {
        if let Some((skin, rig)) = self.rigs.get_index(index) {
            rig.entities(skin).for_each(|entity| _ = self.watched.insert(key(entity)));
        }
    }

    /// The inverse bind poses that have been replaced.
    fn outdated_bindposes(&mut self, inputs: &RigInputs) -> HashSet<AssetId<Bindposes>> {
        let mut outdated = HashSet::new();
        let Some(events) = &inputs.events else { return outdated };
        if self.events.missed_messages(events) > 0 {
            outdated.extend(self.rigs.keys().map(|skin| skin.bindposes));
        }
        for event in self.events.read(events) {
            if let AssetEvent::Modified { id } | AssetEvent::Removed { id } = event {
                outdated.insert(*id);
            }
        }
        outdated
    }
}

impl RigInputs<'_, '_> {
    fn bindposes(&self, skin: &RigKey) -> Option<&[Mat4]> {
        Some(self.bindposes.as_ref()?.get(skin.bindposes)?)
    }

    fn matrix_count(&self, skin: &RigKey) -> Option<usize> {
        self.bindposes(skin).map(|bindposes| bindposes.len().min(skin.joints.len()))
    }
}

impl Rig {
    fn new(skin: &RigKey, inputs: &RigInputs) -> Self {
        let hierarchy = &inputs.hierarchy;
        let skeleton = Skeleton::new(&skin.joints, skin.is_in_world, hierarchy);
        let frame =
            skeleton.as_ref().map_err(|&fault| fault).and_then(|it| it.trunk_frame(hierarchy));
        let mut rig = Self { skeleton, frame, matrices: None, spare: None, users: SmallVec::new() };
        rig.compose(skin, inputs, &mut default());
        rig
    }

    /// Checks that it has each of these joints of `skin`, which are in order. `None` while it waits
    /// for its inverse bind poses.
    pub fn matrices_for(
        &self,
        skin: &SkinnedMesh,
        joints: impl Iterator<Item = usize>,
    ) -> Result<Option<&Arc<[Affine3A]>>, Fault> {
        let skeleton = self.skeleton.as_ref().map_err(|&fault| fault)?;
        for index in joints {
            let bad_index = Fault::MeshBadJoint { index, joints: skin.joints.len() };
            let joint = *skin.joints.get(index).ok_or(bad_index)?;
            if !skeleton.has_joint(index) {
                return Err(Fault::MissingJoint { joint });
            }
            if self.matrices.as_ref().is_some_and(|matrices| index >= matrices.len()) {
                return Err(Fault::MissingBindPose { index });
            }
        }
        Ok(self.matrices.as_ref())
    }

    fn matrix_count(&self) -> Option<usize> {
        self.matrices.as_ref().map(|matrices| matrices.len())
    }

    /// Its joints, missing ones too, and their ancestors.
    fn entities(&self, skin: &RigKey) -> impl Iterator<Item = Entity> {
        let nodes = self.skeleton.iter().flat_map(Skeleton::entities).flatten();
        nodes.chain(skin.joints.iter().copied())
    }

    fn is_relinked(&self, skin: &RigKey, moved: &KeySet, relinked: &KeySet) -> bool {
        let Ok(skeleton) = &self.skeleton else { return false };
        let is_any = |keys: &KeySet| {
            !keys.is_empty() && self.entities(skin).any(|entity| keys.contains(key(entity)))
        };
        // Gaining a `Transform` looks like a move.
        is_any(relinked) || !skeleton.is_whole() && is_any(moved)
    }

    /// Composes what has moved. Returns whether anything differs.
    fn follow(
        &mut self,
        skin: &RigKey,
        inputs: &RigInputs,
        moved: &KeySet,
        scratch: &mut Scratch,
    ) -> bool {
        let (Ok(skeleton), false) = (&self.skeleton, moved.is_empty()) else { return false };
        let [has_moved, has_bent] =
            skeleton.entities().map(|mut some| some.any(|entity| moved.contains(key(entity))));
        if has_moved {
            self.frame = skeleton.trunk_frame(&inputs.hierarchy);
        }
        (has_bent && self.compose(skin, inputs, scratch)) | has_moved
    }

    /// Returns whether the matrices differ. A paused animation still writes its joints.
    fn compose(&mut self, skin: &RigKey, inputs: &RigInputs, scratch: &mut Scratch) -> bool {
        let (Ok(skeleton), Some(bindposes)) = (&self.skeleton, inputs.bindposes(skin)) else {
            return false;
        };
        // The count never changes, as users have been checked against it.
        let count = self.matrix_count().unwrap_or(skin.joints.len().min(bindposes.len()));
        let mut new = self.spare.take().unwrap_or_else(|| vec![Affine3A::IDENTITY; count].into());
        skeleton.compose(&inputs.hierarchy, bindposes, scratch, Arc::make_mut(&mut new));
        let differs = self.matrices.as_deref() != Some(&*new);
        self.spare = if differs { self.matrices.replace(new) } else { Some(new) };
        differs
    }
}
