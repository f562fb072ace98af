//! Shares the splitting of many entries across threads. The splits are the same on any number.

use super::{BuildItem, Content, Cut, SplitTree, cut_in_two};
use crate::bvh::{LANES, SimdTarget, dispatch};
use crate::parallel::{self, lock};
use crate::space::Space;
use std::sync::Mutex;

/// A task finishes this many entries by itself. They and their splits fit in a core's cache.
const ENTRIES_PER_TASK: usize = 8192;

/// Entries that are not split yet, and the index at which they start.
type Unsplit<'a> = (&'a mut [BuildItem], usize);

enum Outcome {
    /// The root of all their splits.
    Finished(usize),
    /// The first cut, and how many entries are below it.
    Cut(Cut, usize),
}

impl SplitTree {
    /// [`make`](Self::make) for an empty tree, with full-sized leaves.
    pub fn make_in_parallel(&mut self, space: Space, entries: &mut [BuildItem]) -> usize {
        if entries.len() <= ENTRIES_PER_TASK || parallel::pool().is_none() {
            return self.make(space, entries, LANES);
        }
        self.splits.reserve(3 * entries.len() / LANES);
        self.divide_level(SimdTarget::new(space), vec![(entries, 0)], 0)[0]
    }

    /// Splits all the ranges of one depth, and then those below. Returns the root of each.
    fn divide_level(
        &mut self,
        target: SimdTarget,
        mut level: Vec<Unsplit>,
        depth: u32,
    ) -> Vec<usize> {
        if level.is_empty() {
            return Vec::new();
        }
        let shared = Mutex::new(&mut *self);
        let outcomes = parallel::map_chunks(&mut level, 1, |_, some| {
            let mut own = Self::default();
            Vec::from_iter(some.iter_mut().map(|(entries, start)| {
                if entries.len() > ENTRIES_PER_TASK {
                    let (cut, middle) =
                        dispatch!(target, |simd, D| cut_in_two::<_, D>(simd, entries, depth));
                    return Outcome::Cut(cut, middle);
                }
                dispatch!(target, |simd, D| own
                    .divide::<_, D>(simd, entries, *start, LANES, depth));
                Outcome::Finished(lock(&shared).append(&mut own))
            }))
        });
        let (outcomes, mut next) = (Vec::from_iter(outcomes.into_iter().flatten()), Vec::new());
        for ((entries, start), outcome) in level.into_iter().zip(&outcomes) {
            if let Outcome::Cut(_, middle) = *outcome {
                let (low, high) = entries.split_at_mut(middle);
                next.extend([(low, start), (high, start + middle)]);
            }
        }
        let (roots, mut used) = (self.divide_level(target, next, depth + 1), 0);
        let root = |outcome| match outcome {
            Outcome::Finished(root) => root,
            Outcome::Cut(cut, _) => {
                let split = self.join(target.space, [roots[used], roots[used + 1]], cut, LANES);
                used += 2;
                self.splits.push(split);
                self.splits.len() - 1
            }
        };
        outcomes.into_iter().map(root).collect()
    }

    /// Takes the splits of another tree. Returns where its root now is.
    fn append(&mut self, other: &mut Self) -> usize {
        let offset = self.splits.len();
        self.splits.extend(other.splits.drain(..).map(|mut split| {
            if let Content::Halves(halves, _) = &mut split.content {
                *halves = [halves[0] + offset, halves[1] + offset];
            }
            split
        }));
        self.splits.len() - 1
    }
}
