//! Whether a surface has an inside, in time proportional to its size.
//!
//! Parts meet at *joints*: segments at their ends, and triangles along their edges. Each joint has
//! a 64-bit hash. The hashes cancel under XOR if each joint is shared by an even number of parts.
//! Signed by direction, they cancel in a sum if each is used as often one way as the other. Neither
//! depends on the order of the parts, and the chance of a false zero is about 2⁻⁶⁴.

use crate::bvh::{BodyCull, Bvh, STOP, Simplices};
use crate::math::weld::weld;
use crate::tolerance::CULL_SLACK;
use bevy::math::{Vec3, Vec3A};
use fixedbitset::FixedBitSet;

/// How many leaves are tested for a free joint before any pass over the whole surface. If this
/// sample finds none, free joints are few enough to list quickly.
const SAMPLES: usize = 64;

/// A closed surface: an even number of parts meet at each joint.
#[derive(Clone, Copy)]
pub(crate) struct Closure {
    /// Some joints have gaps the size of rounding error, as on Bevy's spheres and cylinders.
    pub has_seams: bool,
    /// It is made of triangles that agree with their neighbours on which side is the front.
    /// Polylines never count as oriented: a loop inside a loop is a hole, whichever way it runs.
    pub is_oriented: bool,
}

/// A directed edge, or the end of a segment twice.
type Joint = [Vec3; 2];

impl Closure {
    /// `None` if the surface is open.
    pub fn of<const CORNERS: usize>(tree: &Bvh<Simplices<CORNERS>>) -> Option<Self> {
        let (leaves, tolerance) = (tree.leaves(), tree.bounds().magnitude() * CULL_SLACK / 2.0);
        let sampled = leaves.iter().step_by(leaves.len().div_ceil(SAMPLES).max(1));
        let sampled = sampled.filter_map(|leaf| leaf.iter().next());
        // A sheet has its boundary at a corner of its bounds.
        let sampled = tree.corner_leaf()?.iter().chain(sampled.skip(1));
        // Welding moves each of two corners by up to the tolerance.
        if sampled.flat_map(joints).any(|joint| is_free(tree, joint, 2.0 * tolerance)) {
            return None;
        }

        // Part of the XOR is also kept in buckets, which tell which joints may have no partner.
        let mut buckets = vec![0u32; (leaves.len() / 2).next_power_of_two()];
        let (mask, mut unpaired, mut sum) = (buckets.len() - 1, 0, 0u64);
        for_each_joint(leaves, |hash, _| {
            buckets[hash.value as usize & mask] ^= (hash.value >> 32) as u32;
            unpaired ^= hash.value;
            sum = sum.wrapping_add(hash.signed());
        });
        let has_seams = unpaired != 0;
        if has_seams {
            let mut is_suspect = FixedBitSet::with_capacity(buckets.len());
            is_suspect.extend((0..buckets.len()).filter(|&index| buckets[index] != 0));
            let mut suspects = Vec::new();
            for_each_joint(leaves, |hash, joint| {
                if is_suspect.contains(hash.value as usize & mask) {
                    suspects.push((hash, joint));
                }
            });
            suspects.sort_unstable_by_key(|(hash, _)| hash.value);
            let runs = suspects.chunk_by(|a, b| a.0.value == b.0.value);
            let boundary = Vec::from_iter(runs.filter(|run| run.len() % 2 == 1).flatten());
            let corners = boundary.iter().flat_map(|(_, joint)| joint.map(|it| it.as_dvec3()));
            let welded = weld(corners, tolerance.into());
            unpaired = 0;
            for ((old, _), ends) in boundary.iter().zip(welded.as_chunks().0) {
                let new = Hash::of::<CORNERS>(ends.map(|end| hash_corner(end.as_vec3())));
                unpaired ^= new.value;
                sum = sum.wrapping_sub(old.signed()).wrapping_add(new.signed());
            }
            if unpaired != 0 {
                return None;
            }
        }
        Some(Self { has_seams, is_oriented: CORNERS == 3 && sum == 0 })
    }
}

#[inline(always)]
fn joints<T: Copy, const CORNERS: usize>(corners: [T; CORNERS]) -> [[T; 2]; CORNERS] {
    core::array::from_fn(|i| [corners[i], corners[(i + CORNERS - 2) % CORNERS]])
}

#[inline(always)]
fn for_each_joint<const CORNERS: usize>(
    leaves: &[Simplices<CORNERS>],
    mut visit: impl FnMut(Hash, Joint),
) {
    for leaf in leaves {
        for corners in leaf.iter() {
            let hashes: [u64; CORNERS] = core::array::from_fn(|i| hash_corner(corners[i]));
            for (ends, joint) in joints(hashes).into_iter().zip(joints(corners)) {
                visit(Hash::of::<CORNERS>(ends), joint);
            }
        }
    }
}

/// Whether no other joint has its ends within `reach` of this one's, which proves a surface open.
fn is_free<const CORNERS: usize>(
    tree: &Bvh<Simplices<CORNERS>>,
    [a, b]: Joint,
    reach: f32,
) -> bool {
    let is_near = |p: Vec3, q: Vec3| (p - q).abs().max_element() <= reach;
    if CORNERS == 3 && is_near(a, b) {
        return false;
    }
    let is_same =
        |[p, q]: &Joint| is_near(a, *p) && is_near(b, *q) || is_near(a, *q) && is_near(b, *p);
    let (cull, mut count) = (BodyCull::new(a.midpoint(b).into(), Vec3A::ZERO, Vec3A::ONE, 0.0), 0);
    tree.visit_leaves(&cull, reach, &mut |leaf| {
        count += leaf.iter().flat_map(joints).filter(is_same).count();
        if count > 1 { STOP } else { reach }
    });
    count == 1
}

/// The hash of a joint.
#[derive(Clone, Copy)]
struct Hash {
    /// The same in both directions. Zero for an edge of no length, which joins nothing.
    value: u64,
    is_reversed: bool,
}

impl Hash {
    /// From the hashes of its ends.
    #[inline(always)]
    fn of<const CORNERS: usize>([a, b]: [u64; 2]) -> Self {
        let value = if CORNERS == 3 && a == b { 0 } else { mix(a.wrapping_add(b)) };
        Self { value, is_reversed: a > b }
    }

    #[inline(always)]
    fn signed(self) -> u64 {
        core::hint::select_unpredictable(self.is_reversed, self.value.wrapping_neg(), self.value)
    }
}

#[inline(always)]
fn hash_corner(corner: Vec3) -> u64 {
    // Adding zero makes -0 into 0.
    let bits = |coordinate: f32| u64::from((coordinate + 0.0).to_bits());
    mix(mix(bits(corner.x) << 32 | bits(corner.y)) ^ bits(corner.z))
}

/// Makes every bit depend on all the others, by folding a 128-bit product.
#[inline(always)]
fn mix(value: u64) -> u64 {
    /// The first binary digits of the fractions of π and of the golden ratio.
    const KEYS: [u64; 2] = [0x243f_6a88_85a3_08d3, 0x9e37_79b9_7f4a_7c15];
    let product = u128::from(value ^ KEYS[0]) * u128::from(value.rotate_left(32) ^ KEYS[1]);
    (product >> 64) as u64 ^ product as u64
}
