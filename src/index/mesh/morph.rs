//! Morph targets: each adds its offsets to the vertices, times its weight.

use super::Attributes;
use crate::bvh::Aabb;
use crate::index::{Fault, fault::check_points};
use bevy::math::{Vec3, Vec3A, Vec4};

pub(super) struct Morph(Vec<Target>);

struct Target {
    /// Only of the vertices that it moves. On a face, those are few.
    offsets: Vec<(u32, Vec3)>,
    /// Around the offsets, and zero.
    bounds: Aabb,
}

impl Morph {
    /// `vertices` has the asset's number for each of ours.
    pub fn read(attributes: Attributes, vertices: &[u32]) -> Result<Self, Fault> {
        let (all, count) = (attributes.morph_targets(), attributes.vertex_count());
        if !all.len().is_multiple_of(count) {
            return Err(Fault::MeshBadMorphTargets);
        }
        let targets = all.chunks(count).map(|target| {
            let (mut offsets, mut bounds) = (Vec::new(), Aabb::around(&[Vec3::ZERO]));
            for (own, &vertex) in vertices.iter().enumerate() {
                let offset = target[vertex as usize].position;
                check_points(&[offset])?;
                offsets.extend((offset != Vec3::ZERO).then_some((own as u32, offset)));
                bounds = bounds.union(Aabb::around(&[offset]));
            }
            offsets.shrink_to_fit();
            Ok(Target { offsets, bounds })
        });
        targets.collect::<Result<_, _>>().map(Self)
    }

    pub fn target_count(&self) -> usize {
        self.0.len()
    }

    /// A box around the total offset of every vertex in `base`, rounding included.
    pub fn offsets(&self, weights: &[f32], base: Aabb) -> Aabb {
        let mut all = Aabb { min: Vec3A::ZERO, max: Vec3A::ZERO };
        for (target, weight) in self.active(weights) {
            let (a, b) = (target.bounds.min * weight, target.bounds.max * weight);
            all = Aabb { min: all.min + a.min(b), max: all.max + a.max(b) };
            all = all.with_slack().grown(base.slack());
        }
        all
    }

    pub fn apply(&self, weights: &[f32], positions: &mut [Vec4]) {
        for (target, weight) in self.active(weights) {
            for &(vertex, offset) in &target.offsets {
                positions[vertex as usize] += offset.extend(0.0) * weight;
            }
        }
    }

    fn active(&self, weights: &[f32]) -> impl Iterator<Item = (&Target, f32)> {
        self.0.iter().zip(weights.iter().copied()).filter(|&(_, weight)| weight != 0.0)
    }
}
