//! One tree in world space, over the triangles of many meshes that have never moved.
//!
//! A level is often many meshes, and if they are split by material a query is inside the box of
//! each. In one tree they cost no more than a single mesh. The tree only culls: a candidate is placed
//! from its own mesh's corners and pose, so merging changes no answer.

use super::{Candidate, CandidateLeaf, FilterData, Frame, Instance, InstanceTree, Surface, key};
use crate::bvh::{Bvh, Indexed, LANES, Proxy, TaggedTriangles};
use crate::space::Space;
use bevy::{ecs::entity::Entity, math::Vec3};

pub(crate) struct MergedMeshes {
    pub bvh: Bvh<MergedLeaf>,
    /// The most that any member's pose needs. The tree's boxes do not include it.
    pub slack: f32,
    /// Those of every member.
    pub layers: u32,
    /// For the queries that take a shape as a whole.
    pub members: InstanceTree,
    /// In order of key. The triangles of a mesh that has left stay in the tree, on no layer.
    placements: Vec<Placement>,
    /// The leaves of the members' own trees, now and at first.
    size: usize,
    first_size: usize,
}

/// An instance without its geometry, which would keep that alive.
#[repr(align(64))]
struct Placement {
    filter: FilterData,
    owner: Entity,
    frame: Frame,
}

/// The part number of each lane is the index of its [`Placement`].
pub(crate) type MergedLeaf = TaggedTriangles<LocalTriangle>;

/// A triangle in its own mesh.
#[derive(Clone, Copy, Default)]
pub(crate) struct LocalTriangle {
    corners: [Vec3; 3],
    number: u32,
}

/// The triangles of all members.
#[derive(Default)]
struct Soup {
    world: Vec<[Vec3; 3]>,
    /// Each with the index of its member.
    local: Vec<(u32, LocalTriangle)>,
}

impl Indexed<3> for Soup {
    fn count(&self) -> usize {
        self.world.len()
    }

    #[inline(always)]
    fn vertices(&self, part: usize) -> [u32; 3] {
        let first = 3 * part as u32;
        [first, first + 1, first + 2]
    }

    #[inline(always)]
    fn position(&self, vertex: u32) -> Vec3 {
        self.world.as_flattened()[vertex as usize]
    }
}

impl MergedMeshes {
    /// The meshes must be in order of key, and on the same layers.
    pub(super) fn new(meshes: &[(&Instance, &Surface<3>)]) -> Self {
        let size = meshes.iter().map(|(_, surface)| surface.bvh.leaves().len()).sum();
        let mut soup = Soup::default();
        soup.world.reserve(size * LANES);
        soup.local.reserve(size * LANES);
        for (member, (instance, surface)) in (0..).zip(meshes) {
            for leaf in surface.bvh.leaves() {
                for (corners, number) in leaf.iter().zip(leaf.parts) {
                    soup.world.push(instance.frame.place(corners).0.map(|it| it.as_vec3()));
                    soup.local.push((member, LocalTriangle { corners, number }));
                }
            }
        }
        let bvh = Bvh::build(Space::Spatial, &soup).0.map_leaves(|mut triangles| {
            let mut tags = [LocalTriangle::default(); LANES];
            let count = triangles.iter().count();
            for (part, tag) in triangles.parts[..count].iter_mut().zip(&mut tags) {
                (*part, *tag) = soup.local[*part as usize];
            }
            MergedLeaf { triangles, tags }
        });
        let placement = |&Instance { filter, owner, frame, .. }| Placement { filter, owner, frame };
        let instances = || meshes.iter().map(|&(instance, _)| instance);
        Self {
            bvh,
            slack: instances().map(|it| it.frame.slack).fold(0.0, f32::max),
            layers: instances().fold(0, |all, it| all | it.filter.layers),
            members: InstanceTree::of(Space::Spatial, instances().cloned()),
            placements: instances().map(placement).collect(),
            size,
            first_size: size,
        }
    }

    /// In leaves.
    pub(super) fn size(&self) -> usize {
        self.size
    }

    /// Whether no mesh has left.
    #[inline(always)]
    pub fn is_whole(&self) -> bool {
        self.size == self.first_size
    }

    /// Whether most of the tree is of meshes that have left.
    pub(super) fn is_worn(&self) -> bool {
        2 * self.size < self.first_size
    }

    /// Takes out the members with these keys, and returns them.
    pub(super) fn remove(&mut self, keys: impl Iterator<Item = usize>) -> Vec<Instance> {
        let leaving = self.members.take(keys);
        for instance in &leaving {
            let place =
                self.placements.partition_point(|it| key(it.filter.entity) < instance.key());
            self.placements[place].filter.layers = 0;
            self.size -= instance.geometry.leaf_count().unwrap_or_default();
        }
        leaving
    }
}

impl CandidateLeaf for MergedLeaf {
    type Placement = MergedMeshes;
    const AXES: usize = 3;
    const HAS_MANY_SHAPES: bool = true;

    #[inline(always)]
    fn candidate<const D: usize>(&self, lane: usize, merged: &MergedMeshes) -> Candidate<'static> {
        let LocalTriangle { corners, number } = self.tags[lane];
        let Placement { filter, owner, ref frame } =
            merged.placements[self.triangles.parts[lane] as usize];
        Candidate { filter, owner, number, part: frame.place_part::<3, D>(corners) }
    }
}
