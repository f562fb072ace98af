//! Linear blend skinning: each vertex moves by the weighted sum of up to four joints' matrices.

use super::Influence;
use crate::bvh::Aabb;
use crate::index::{Fault, fault::check_points};
use crate::tolerance::WEIGHT_SUM_ERROR;
use bevy::math::{Affine3A, Mat3A, Vec3, Vec3A, Vec4};
use std::collections::BTreeMap;

pub(in crate::index) struct Skin {
    influences: Vec<Influence>,
    /// In order of joint.
    limbs: Vec<Limb>,
    /// The joint that has the most weight.
    pub main_joint: usize,
    /// The least and the greatest sum of a vertex's weights.
    sums: [f32; 2],
    /// The greatest such sum, without signs.
    magnitude: f32,
}

/// A joint that has weight, and the box around the vertices that it moves, before they move.
struct Limb {
    centre: Vec3A,
    half_size: Vec3A,
    joint: usize,
}

impl Skin {
    pub(super) fn new(influences: Vec<Influence>, positions: &[Vec4]) -> Result<Self, Fault> {
        let mut limbs = BTreeMap::<usize, (Aabb, f32)>::new();
        let (mut sums, mut magnitude) = ([f32::MAX, f32::MIN], 0f32);
        for (influence, &position) in influences.iter().zip(positions) {
            let (mut sum, mut size) = (0.0, 0.0);
            for (joint, weight) in influence.iter() {
                check_points(&[Vec3::splat(weight)])?;
                let (bounds, total) = limbs.entry(joint).or_insert((Aabb::EMPTY, 0.0));
                (*bounds, *total) =
                    (bounds.union(Aabb::around(&[position.truncate()])), *total + weight);
                (sum, size) = (sum + weight, size + weight.abs());
            }
            (sums, magnitude) = ([sums[0].min(sum), sums[1].max(sum)], magnitude.max(size));
        }
        let heaviest = limbs.iter().max_by(|(_, a), (_, b)| a.1.total_cmp(&b.1));
        let main_joint = *heaviest.ok_or(Fault::MeshBadSkin)?.0;
        let limb = |(joint, (bounds, _)): (usize, (Aabb, f32))| {
            let bounds = bounds.with_slack();
            Limb { centre: bounds.centre(), half_size: bounds.size() / 2.0, joint }
        };
        let limbs = limbs.into_iter().map(limb).collect();
        Ok(Self { influences, limbs, main_joint, sums, magnitude })
    }

    /// The joints that have weight, in order.
    pub fn joints(&self) -> impl DoubleEndedIterator<Item = usize> {
        self.limbs.iter().map(|limb| limb.joint)
    }

    /// Bevy does not normalise weights. A vertex whose weights do not add up to 1 is drawn nearer
    /// to the world's origin or further from it, so it can be posed only in world space.
    pub fn is_normalised(&self) -> bool {
        self.sums.iter().all(|sum| (sum - 1.0).abs() <= WEIGHT_SUM_ERROR)
    }

    /// A box around the posed vertices, if each has first moved by an offset in `offsets`. It is NaN
    /// if a joint is not finite.
    #[inline]
    pub(super) fn bounds(&self, joints: &[Affine3A], offsets: Aabb) -> Aabb {
        let (shift, growth) = (offsets.centre(), offsets.size() / 2.0);
        let (mut all, mut poison) = (Aabb::EMPTY, Vec3A::ZERO);
        for limb in &self.limbs {
            let joint = &joints[limb.joint];
            let centre = joint.transform_point3a(limb.centre + shift);
            let extent = joint.matrix3.abs() * (limb.half_size + growth);
            all = all.union(Aabb { min: centre - extent, max: centre + extent });
            // `min` and `max` can lose a NaN.
            poison += centre;
        }
        // Σ wᵢ xᵢ = (Σ wᵢ) c + Σ wᵢ (xᵢ − c), for the centre c of the box around all the xᵢ.
        let [low, high] = self.sums.map(|sum| all.centre() * sum);
        let extent = (all.size() / 2.0 + all.slack()) * self.magnitude + poison * 0.0;
        Aabb { min: low.min(high) - extent, max: low.max(high) + extent }
    }

    pub(super) fn apply(&self, joints: &[Affine3A], positions: &mut [Vec4]) {
        for (position, influence) in positions.iter_mut().zip(&self.influences) {
            *position =
                influence.blend(joints).transform_point3a(Vec3A::from_vec4(*position)).extend(0.0);
        }
    }
}

impl Influence {
    /// Its joints must all be in the list, which must not be empty.
    #[inline(always)]
    pub fn blend(&self, joints: &[Affine3A]) -> Affine3A {
        let weighted = |slot: usize| -> (Mat3A, Vec3A) {
            let (joint, weight) = (&joints[self.joints[slot] as usize], self.weights[slot]);
            (joint.matrix3 * weight, joint.translation * weight)
        };
        let (mut matrix3, mut translation) = weighted(0);
        for slot in (1..4).take_while(|&slot| self.weights[slot] != 0.0) {
            let (more, further) = weighted(slot);
            (matrix3, translation) = (matrix3 + more, translation + further);
        }
        Affine3A { matrix3, translation }
    }
}
