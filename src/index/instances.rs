//! Every bounded shape but the segments, and which of them are merged.

use super::{Instance, KeySet, MergedMeshes, Surface};
use crate::bvh::{Aabb, DynamicBvh, LANES, Proxy, Updates};
use crate::space::Space;

/// Fewer meshes are quick enough to search one by one.
const LEAST_MESHES: usize = 4;
/// A mesh with more leaves gains too little for the memory that it would take.
const LARGEST_MESH: usize = (1 << 16) / LANES;
/// In leaves. The largest meshes are left out to keep within it.
const LARGEST_MERGE: usize = (1 << 19) / LANES;
/// A sync merges again only if its new meshes are at least this share of those that are merged. So
/// the work is in proportion to what is being loaded.
const LEAST_NEW_SHARE: f64 = 0.25;
/// All members get the slack of the furthest. So one that needs this many times the median is left out.
const MOST_SLACK: f32 = 16.0;

pub(crate) type InstanceTree = DynamicBvh<Option<Instance>>;

pub(crate) struct Instances {
    pub unmerged: InstanceTree,
    pub merged: Option<Box<MergedMeshes>>,
}

impl Instances {
    /// It merges none of them.
    pub(super) fn of(space: Space, instances: impl Iterator<Item = Instance>) -> Self {
        Self { unmerged: InstanceTree::of(space, instances), merged: None }
    }

    /// Each instance is in one of these.
    #[inline(always)]
    pub fn trees(&self) -> impl Iterator<Item = &InstanceTree> {
        core::iter::once(&self.unmerged).chain(self.merged.as_ref().map(|it| &it.members))
    }

    #[inline]
    pub fn get(&self, key: usize) -> Option<&Instance> {
        self.unmerged.leaf(key).or_else(|| self.merged.as_ref()?.members.leaf(key))?.as_ref()
    }

    pub fn len(&self) -> usize {
        self.trees().map(InstanceTree::len).sum()
    }

    /// Every key is below this.
    pub fn key_limit(&self) -> usize {
        self.trees().map(InstanceTree::key_limit).fold(0, usize::max)
    }

    pub fn bounds(&self) -> Aabb {
        self.trees().fold(Aabb::EMPTY, |all, tree| all.union(tree.bvh().bounds()))
    }

    /// For a change that an update to the same key will follow, before any query.
    pub(super) fn get_mut(&mut self, key: usize) -> Option<&mut Instance> {
        self.unmerge([key].into_iter());
        self.unmerged.leaf_mut(key)?.as_mut()
    }

    /// As [`DynamicBvh::apply`] does. A merged mesh that changes is never merged again.
    pub(super) fn apply(
        &mut self,
        mut updates: Updates<Instance>,
        changed: impl FnMut(usize) + Send,
    ) {
        let (mut new, mut leaving) = (Vec::new(), KeySet::default());
        for (key, update) in updates.iter() {
            match self.merged.as_ref().and_then(|merged| merged.members.leaf(key)) {
                Some(old) if old != update => _ = leaving.insert(key),
                None if update.as_ref().is_some_and(|it| it.geometry.rigid_mesh().is_some()) => {
                    new.extend(self.unmerged.locate(key).is_none().then_some(key));
                }
                _ => {}
            }
        }
        self.unmerge(leaving.iter());
        if let Some(merged) = &self.merged {
            updates.retain(|key, _| merged.members.locate(key).is_none());
        }
        self.unmerged.apply(updates, changed);
        if !new.is_empty() {
            self.merge(new);
        }
    }

    fn unmerge(&mut self, keys: impl Iterator<Item = usize>) {
        let Some(merged) = &mut self.merged else { return };
        self.unmerged.insert(merged.remove(keys).into_iter());
        if merged.is_worn() {
            self.unmerge_all();
        }
    }

    fn unmerge_all(&mut self) {
        if let Some(MergedMeshes { members, .. }) = self.merged.take().as_deref() {
            self.unmerged.insert(members.keys().filter_map(|key| members.get(key)));
        }
    }

    /// Merges the new meshes with these keys, and those that are merged now, if that is worth it.
    fn merge(&mut self, new: Vec<usize>) {
        let mergeable = |key| mergeable(self.get(key)?);
        let mut meshes = Vec::from_iter(new.into_iter().filter_map(mergeable));
        if let Some(merged) = &self.merged {
            if (meshes.iter().map(size).sum::<usize>() as f64)
                < LEAST_NEW_SHARE * merged.size() as f64
            {
                return;
            }
            meshes.extend(merged.members.keys().filter_map(mergeable));
        }
        choose(&mut meshes);
        if meshes.len() >= LEAST_MESHES {
            let merged = MergedMeshes::new(&meshes);
            self.unmerge_all();
            self.unmerged.take(merged.members.keys());
            self.merged = Some(merged.into());
        }
    }
}

type Mergeable<'a> = (&'a Instance, &'a Surface<3>);

fn size((_, surface): &Mergeable) -> usize {
    surface.bvh.leaves().len()
}

/// A mesh that other instances share would be copied for each. A zone or a solid needs a test of the whole.
fn mergeable(instance: &Instance) -> Option<Mergeable<'_>> {
    let surface = instance.geometry.rigid_mesh()?;
    // The cache of assets holds the other reference.
    let is_shared = std::sync::Arc::strong_count(surface) > 2;
    let has_inside = instance.filter.is_zone() || instance.filter.is_filled();
    Some((instance, &**surface)).filter(|it| !is_shared && !has_inside && size(it) <= LARGEST_MESH)
}

/// Keeps the meshes that can share a tree, in order of key.
fn choose(meshes: &mut Vec<Mergeable>) {
    // The tree has no layers, so it takes those that most meshes are on.
    meshes.sort_unstable_by_key(|(it, _)| (it.filter.layers, it.frame.slack.to_bits(), it.key()));
    meshes.dedup_by_key(|(it, _)| it.key());
    let groups = meshes.chunk_by(|(a, _), (b, _)| a.filter.layers == b.filter.layers);
    let Some(group) = groups.max_by_key(|group| group.len()) else { return };
    let (median, _) = group[group.len() / 2];
    meshes.retain(|(it, _)| {
        it.filter.layers == median.filter.layers
            && it.frame.slack <= MOST_SLACK * median.frame.slack
    });

    meshes.sort_by_key(size);
    let mut total = 0;
    meshes.retain(|mesh| {
        total += size(mesh);
        total <= LARGEST_MERGE
    });
    meshes.sort_unstable_by_key(|(it, _)| it.key());
}
