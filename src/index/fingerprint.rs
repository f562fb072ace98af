//! Tells what an edit did to a mesh or a polyline, without keeping a copy of it. The chance that a
//! changed run of vertices keeps its hash is about 2⁻⁶⁴.

use crate::parallel;
use bevy::math::Vec3;
use bevy::platform::hash::FixedHasher;
use core::hash::{BuildHasher, Hash};
use smallvec::SmallVec;

/// The vertices that share a hash.
pub(super) const RUN: usize = 256;
const RUNS_PER_TASK: usize = 256;

#[derive(Clone, Default, PartialEq)]
pub(super) struct Fingerprint {
    /// Of which vertices each part has, and of how many there are.
    pub topology: u64,
    /// Of the positions in each run.
    pub runs: SmallVec<u64, 1>,
}

impl Fingerprint {
    pub fn of(positions: &[Vec3], links: impl Hash + Send) -> Self {
        let (mut topology, mut runs) = (0, SmallVec::from_iter(positions.chunks(RUN).map(|_| 0)));
        parallel::map_chunks_beside(
            || topology = hash((positions.len(), links)),
            &mut runs,
            RUNS_PER_TASK,
            |start, hashes| {
                for (own, run) in hashes.iter_mut().zip(positions[start * RUN..].chunks(RUN)) {
                    *own = hash(bytemuck::cast_slice::<_, u8>(run));
                }
            },
        );
        Self { topology, runs }
    }
}

pub(super) fn hash(value: impl Hash) -> u64 {
    FixedHasher.hash_one(value)
}
