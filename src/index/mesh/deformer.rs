//! All that posing a mesh needs and that does not depend on the pose. Its instances share it.

use super::{Attributes, Deformation, Triangles, morph::Morph, skin::Skin};
use crate::bvh::{Aabb, Bvh, Indexed, LANES, Simplices};
use crate::index::{Fault, fingerprint::hash, surface::Surface};
use crate::parallel::lock;
use bevy::math::{Vec3A, Vec4};
use bevy::platform::collections::HashMap;
use core::mem::take;
use std::sync::{Arc, Mutex};

type Tree = Bvh<Simplices<3>>;

/// It has one vertex for all of the asset's that move alike, and none for those that no triangle
/// uses. A fault in the skin or the targets matters only to the instances that use them.
pub(in crate::index) struct Deformer {
    /// The mesh as it is stored. Each pose refits a copy of its tree.
    base: Arc<Surface<3>>,
    positions: Vec<Vec4>,
    /// The vertices in each leaf.
    leaves: Vec<[[u32; 3]; LANES]>,
    pub skin: Option<Result<Skin, Fault>>,
    morph: Option<Result<Morph, Fault>>,
    spares: Mutex<Spares>,
}

/// The memory of earlier poses. Getting it from the system again would take longer than posing.
#[derive(Default)]
struct Spares {
    positions: Vec<Vec4>,
    trees: Vec<Tree>,
    /// The fewest trees that there have been since the last trim.
    unneeded: usize,
}

impl Deformer {
    /// A hash of the skin and the targets. `None` if the mesh has neither.
    pub fn fingerprint(attributes: Attributes) -> Option<u64> {
        let skin = attributes.skin().map(|both| both.map(|it| (it.len(), it.get_bytes())));
        let targets: &[u8] = bytemuck::cast_slice(attributes.morph_targets());
        (skin.is_some() || !targets.is_empty()).then(|| hash((skin, targets)))
    }

    pub fn new(base: Arc<Surface<3>>, attributes: Attributes, source: &Triangles) -> Self {
        let mut leaves = Vec::from_iter(base.bvh.leaves().iter().map(|leaf| leaf.vertices(source)));
        let vertices = weld(leaves.as_flattened_mut().as_flattened_mut(), attributes, source);
        let positions = Vec::from_iter(vertices.iter().map(|&it| source.position(it).extend(0.0)));
        let skin = attributes.skin();
        let influence = |vertex: u32| Attributes::influence(skin?, vertex as usize);
        let skin = skin.map(|_| {
            let influences: Option<_> = vertices.iter().map(|&vertex| influence(vertex)).collect();
            Skin::new(influences.ok_or(Fault::MeshBadSkin)?, &positions)
        });
        let has_targets = !attributes.morph_targets().is_empty();
        let morph = has_targets.then(|| Morph::read(attributes, &vertices));
        Self { base, positions, leaves, skin, morph, spares: Mutex::default() }
    }

    pub fn leaf_count(&self) -> usize {
        self.leaves.len()
    }

    /// The weights that have a target. Empty if they are all zero.
    pub fn morph_weights<'a>(&self, weights: &'a [f32]) -> Result<&'a [f32], Fault> {
        let Some(morph) = &self.morph else { return Ok(&[]) };
        let count = morph.as_ref().map_or(usize::MAX, Morph::target_count);
        let weights = &weights[..weights.len().min(count)];
        if weights.iter().all(|&weight| weight == 0.0) {
            return Ok(&[]);
        }
        morph.as_ref().map_err(|&fault| fault)?;
        let are_finite = weights.iter().all(|weight| weight.is_finite());
        if are_finite { Ok(weights) } else { Err(Fault::NonFiniteMorphWeight) }
    }

    /// A box around a pose. It costs a little for each joint and target, and nothing for a vertex.
    pub(super) fn bounds(&self, pose: &Deformation) -> Result<Aabb, Fault> {
        let (base, mut offsets) = (self.base.bounds, Aabb { min: Vec3A::ZERO, max: Vec3A::ZERO });
        if let Some(Ok(morph)) = &self.morph {
            offsets = morph.offsets(&pose.morph_weights, base);
        }
        if !(offsets.min + offsets.max).is_finite() {
            return Err(Fault::OutOfRange);
        }
        let bounds = match (&self.skin, &pose.joints) {
            (Some(Ok(skin)), Some(joints)) => skin.bounds(joints, offsets),
            _ => Aabb { min: base.min + offsets.min, max: base.max + offsets.max },
        };
        let is_finite = (bounds.min + bounds.max).is_finite();
        if is_finite { Ok(bounds) } else { Err(Fault::NonFinitePose) }
    }

    /// It must not wait for the task pool: the wait could run a query that waits for this pose.
    #[cold]
    pub(super) fn pose(&self, pose: &Deformation) -> Surface<3> {
        let (tree, mut positions) = {
            let spares = &mut *lock(&self.spares);
            let tree = spares.trees.pop();
            spares.unneeded = spares.unneeded.min(spares.trees.len());
            (tree, take(&mut spares.positions))
        };
        positions.clone_from(&self.positions);
        if let Some(Ok(morph)) = &self.morph {
            morph.apply(&pose.morph_weights, &mut positions);
        }
        if let (Some(Ok(skin)), Some(joints)) = (&self.skin, &pose.joints) {
            skin.apply(joints, &mut positions);
        }
        let mut tree = tree.unwrap_or_else(|| self.base.bvh.clone());
        tree.refit_all(&self.leaves, &positions);
        lock(&self.spares).positions = positions;
        Surface::of_tree(tree)
    }

    pub(super) fn recycle(&self, tree: Tree) {
        lock(&self.spares).trees.push(tree);
    }

    /// Frees half of the trees that have not been needed since the last call.
    pub fn trim_spares(&self) {
        let spares = &mut *lock(&self.spares);
        spares.trees.truncate(spares.trees.len() - spares.unneeded / 2);
        spares.unneeded = spares.trees.len();
    }
}

/// Renumbers the corners, and returns the asset's number for each new vertex. Seams in normals and
/// UVs often double the vertices of a model.
fn weld(corners: &mut [u32], attributes: Attributes, source: &Triangles) -> Vec<u32> {
    let (count, skin) = (attributes.vertex_count(), attributes.skin());
    let (mut firsts, mut vertices) = (vec![None; count], Vec::new());
    let mut by_hash = HashMap::new();
    for corner in corners.iter_mut() {
        let vertex = *corner as usize;
        *corner = *firsts[vertex].get_or_insert_with(|| {
            let influence = skin.and_then(|skin| Attributes::influence(skin, vertex));
            let offsets = attributes.morph_targets().iter().skip(vertex).step_by(count);
            let points = offsets.map(|offset| offset.position).chain([source.position(*corner)]);
            let all = hash(influence.map(|it| (it.joints, it.weights.map(f32::to_bits))));
            let all =
                points.fold(all, |all, point| hash((all, point.to_array().map(f32::to_bits))));
            *by_hash.entry(all).or_insert_with(|| {
                vertices.push((influence.map(|it| it.iter().count()), *corner));
                *corner
            })
        });
    }
    // In this order, the loop over a vertex's joints is well predicted.
    vertices.sort_by_key(|&(joint_count, _)| joint_count);
    let mut numbers = vec![0; count];
    (0..).zip(&vertices).for_each(|(new, &(_, vertex))| numbers[vertex as usize] = new);
    corners.iter_mut().for_each(|corner| *corner = numbers[*corner as usize]);
    vertices.into_iter().map(|(_, vertex)| vertex).collect()
}
