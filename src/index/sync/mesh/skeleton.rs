//! The joints of a skin and all their ancestors, as a list that is quick to compose.

use crate::index::sync::transform_cache::Hierarchy;
use crate::index::{Fault, Frame, parent_map::MAX_DEPTH, pose::Pose};
use bevy::ecs::entity::EntityHashMap;
use bevy::math::Affine3A;
use bevy::prelude::*;

pub(super) struct Skeleton {
    /// Each comes after its parent.
    nodes: Vec<Node>,
    /// How many of the first nodes are ancestors of every joint. They make the instance's pose, and
    /// joints are composed relative to that. So the mesh is as exact far from the origin as near it,
    /// and need not be posed again when it moves as a whole.
    trunk: usize,
    /// The node of each joint. `None` if it is despawned, is disabled or has no `Transform`.
    joints: Vec<Option<u32>>,
    is_whole: bool,
}

#[derive(Clone, Copy)]
struct Node {
    entity: Entity,
    /// One more than its parent's index, and zero for a root.
    parent_end: u32,
    /// Bevy leaves it at its last `GlobalTransform`.
    is_frozen: bool,
    freezes_children: bool,
}

/// Memory for composing one skeleton after another.
#[derive(Default)]
pub(super) struct Scratch {
    transforms: Vec<Transform>,
    poses: Vec<Affine3A>,
}

impl Skeleton {
    /// With `is_in_world`, joints are composed in world space.
    pub fn new(joints: &[Entity], is_in_world: bool, hierarchy: &Hierarchy) -> Result<Self, Fault> {
        let (mut nodes, mut ends) = (Vec::<Node>::new(), EntityHashMap::<u32>::new());
        let (mut indices, mut unknown) = (Vec::with_capacity(joints.len()), Vec::new());
        for &joint in joints {
            if !hierarchy.link(joint).is_active {
                indices.push(None);
                continue;
            }
            let mut next = Some(joint);
            while let Some(entity) = next.filter(|entity| !ends.contains_key(entity)) {
                if unknown.len() > MAX_DEPTH {
                    return Err(Fault::TooDeep);
                }
                let link = hierarchy.link(entity);
                unknown.push((entity, link.freezes));
                next = link.parent;
            }
            let mut parent_end = next.map_or(0, |known| ends[&known]);
            for (entity, freezes) in unknown.drain(..).rev() {
                let is_frozen =
                    nodes[..parent_end as usize].last().is_some_and(|it| it.freezes_children);
                let freezes_children = is_frozen || freezes;
                nodes.push(Node { entity, parent_end, is_frozen, freezes_children });
                parent_end = nodes.len() as u32;
                ends.insert(entity, parent_end);
            }
            indices.push(Some(parent_end - 1));
        }
        // The first joint's ancestors come first. The trunk ends where any other line leaves them.
        let forks = (0..).zip(&nodes).filter(|(index, node)| node.parent_end != *index);
        let trunk = forks.map(|(_, node)| node.parent_end).chain(indices.iter().flatten().copied());
        let is_frozen = nodes.iter().any(|node| node.is_frozen);
        let is_whole = !is_frozen && indices.iter().all(Option::is_some);
        let trunk = trunk.min().filter(|_| !is_in_world && !is_frozen).unwrap_or(0) as usize;
        Ok(Self { nodes, trunk, joints: indices, is_whole })
    }

    pub fn has_joint(&self, joint: usize) -> bool {
        self.joints[joint].is_some()
    }

    /// Whether it has all its joints, and Bevy propagates transforms to them.
    pub fn is_whole(&self) -> bool {
        self.is_whole
    }

    /// The entities of the trunk, and then all the others.
    pub fn entities(&self) -> [impl Iterator<Item = Entity>; 2] {
        let (trunk, limbs) = self.nodes.split_at(self.trunk);
        [trunk, limbs].map(|nodes| nodes.iter().map(|node| node.entity))
    }

    pub fn trunk_frame(&self, hierarchy: &Hierarchy) -> Result<Frame, Fault> {
        let own = |node: &Node| Pose::of(hierarchy.transform(node.entity));
        let trunk = self.nodes[..self.trunk].iter();
        let pose = trunk.fold(Pose::IDENTITY, |above, node| above.then(&own(node)));
        if pose.is_finite() { Frame::of(&pose) } else { Err(Fault::NonFinitePose) }
    }

    /// Writes each joint's pose relative to the trunk, times its inverse bind pose.
    pub fn compose(
        &self,
        hierarchy: &Hierarchy,
        inverse_bindposes: &[Mat4],
        Scratch { transforms, poses }: &mut Scratch,
        matrices: &mut [Affine3A],
    ) {
        // Looking them all up first lets the cache misses overlap.
        let limbs = &self.nodes[self.trunk..];
        transforms.clear();
        transforms.extend(limbs.iter().map(|node| *hierarchy.transform(node.entity)));
        poses.resize(limbs.len(), Affine3A::IDENTITY);
        for (index, (node, transform)) in limbs.iter().zip(&*transforms).enumerate() {
            poses[index] = match (node.parent_end as usize).checked_sub(self.trunk + 1) {
                _ if node.is_frozen => hierarchy.global(node.entity).affine(),
                Some(parent) => product(&poses[parent], &transform.compute_affine()),
                None => transform.compute_affine(),
            };
        }
        for ((matrix, node), inverse) in
            matrices.iter_mut().zip(&self.joints).zip(inverse_bindposes)
        {
            if let Some(node) = node {
                let pose = &poses[*node as usize - self.trunk];
                *matrix = product(pose, &Affine3A::from_mat4(*inverse));
            }
        }
    }
}

/// `*` does the same, but is not always inlined.
#[inline(always)]
fn product(a: &Affine3A, b: &Affine3A) -> Affine3A {
    let turn = |v: Vec3A| a.x_axis * v.xxx() + a.y_axis * v.yyy() + a.z_axis * v.zzz();
    let matrix3 = Mat3A::from_cols(turn(b.x_axis), turn(b.y_axis), turn(b.z_axis));
    Affine3A { matrix3, translation: turn(b.translation) + a.translation }
}
