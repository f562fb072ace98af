//! Plans a tree: binary splits by the binned surface area heuristic, then the cheapest way to
//! gather them into nodes of eight (Ylitie, Karras and Laine, 2017).

use super::{Bounds, LANES, Space};
use arrayvec::ArrayVec;
use bevy::math::{Vec3A, Vec4};
use core::ops::Range;

/// A split is chosen from about this many entries, however many it divides.
const SAMPLES: usize = 256;
/// Below this depth splits are by count, so that no input makes a tree deep.
const MAX_FREE_DEPTH: u32 = 48;

/// The bounds of one thing to sort into the tree, with its index riding in a spare lane.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    min: Vec4,
    max: Vec4,
}

impl Entry {
    /// Makes the index look like an ordinary float, as arithmetic on subnormals is slow.
    const DISGUISE: u32 = 1 << 29;

    #[inline]
    pub fn new(bounds: Bounds, index: usize) -> Self {
        Self {
            min: bounds.min.extend(f32::from_bits(index as u32 | Self::DISGUISE)),
            max: bounds.max.extend(1.0),
        }
    }

    #[inline]
    pub fn index(&self) -> usize {
        (self.min.w.to_bits() & !Self::DISGUISE) as usize
    }

    #[inline]
    pub fn bounds(&self) -> Bounds {
        Bounds { min: Vec3A::from_vec4(self.min), max: Vec3A::from_vec4(self.max) }
    }

    #[inline]
    pub fn centre(&self) -> Vec3A {
        self.bounds().centre()
    }
}

/// A plane that sends centres below it one way and those above it the other.
#[derive(Clone, Copy)]
pub(super) struct Cut {
    axis: usize,
    at: f32,
}

enum Below {
    Entries(Range<usize>),
    Halves([usize; 2], Cut),
}

struct Split {
    bounds: Bounds,
    below: Below,
    /// The least total cost of the nodes under here, given 1 to 8 lanes in the node above.
    cost: [f32; LANES],
}

/// A binary tree over a slice of entries, which it has put in leaf order.
#[derive(Default)]
pub(super) struct Plan {
    splits: Vec<Split>,
}

impl Plan {
    /// Replaces the plan with one whose leaves hold up to `leaf_size` entries. Returns its root.
    pub fn make(&mut self, space: Space, entries: &mut [Entry], leaf_size: usize) -> usize {
        self.splits.clear();
        self.splits.reserve(3 * entries.len() / leaf_size);
        self.divide(space, entries, 0, leaf_size, 0)
    }

    pub fn leaf_count(&self) -> usize {
        self.splits.len().div_ceil(2)
    }

    pub fn bounds(&self, split: usize) -> Bounds {
        self.splits[split].bounds
    }

    /// The entries of a split that is a leaf.
    pub fn leaf_range(&self, split: usize) -> Option<Range<usize>> {
        match &self.splits[split].below {
            Below::Entries(range) => Some(range.clone()),
            Below::Halves(..) => None,
        }
    }

    /// The splits that become the children of a node, each with its share of the node's `cell`.
    pub fn children(&self, split: usize, cell: Bounds) -> ArrayVec<(usize, Bounds), LANES> {
        self.spread_over(split, cell, LANES)
    }

    /// The same, for at most `lanes` children, which must be two or more.
    pub fn spread_over(
        &self,
        split: usize,
        cell: Bounds,
        lanes: usize,
    ) -> ArrayVec<(usize, Bounds), LANES> {
        let mut children = ArrayVec::new();
        if !self.bounds(split).is_empty() {
            self.spread(split, cell, lanes, &mut children);
        }
        children
    }

    fn spread(
        &self,
        split: usize,
        cell: Bounds,
        lanes: usize,
        children: &mut ArrayVec<(usize, Bounds), LANES>,
    ) {
        match self.splits[split].below {
            Below::Halves(halves, cut) if lanes > 1 => {
                let (_, low_lanes) = self.best_share(halves, lanes);
                let (mut low, mut high) = (cell, cell);
                // Entries that have strayed can put the cut outside the cell.
                let at = cut.at.clamp(cell.min[cut.axis], cell.max[cut.axis]);
                (low.max[cut.axis], high.min[cut.axis]) = (at, at);
                self.spread(halves[0], low, low_lanes, children);
                self.spread(halves[1], high, lanes - low_lanes, children);
            }
            _ => children.push((split, cell)),
        }
    }

    /// The cost of sharing `lanes` between two halves in the best way, and the first half's share.
    #[inline]
    fn best_share(&self, halves: [usize; 2], lanes: usize) -> (f32, usize) {
        let [low, high] = halves.map(|half| &self.splits[half].cost);
        let mut best = (f32::INFINITY, 1);
        for share in 1..lanes {
            let cost = low[share - 1] + high[lanes - share - 1];
            best = if cost < best.0 { (cost, share) } else { best };
        }
        best
    }

    fn divide(
        &mut self,
        space: Space,
        entries: &mut [Entry],
        start: usize,
        leaf_size: usize,
        depth: u32,
    ) -> usize {
        let split = if entries.len() <= leaf_size {
            Split {
                bounds: entries.iter().map(Entry::bounds).fold(Bounds::EMPTY, Bounds::union),
                below: Below::Entries(start..start + entries.len()),
                cost: [0.0; LANES],
            }
        } else {
            let (cut, middle) = cut_in_two(space, entries, depth);
            let (low, high) = entries.split_at_mut(middle);
            let halves = [
                self.divide(space, low, start, leaf_size, depth + 1),
                self.divide(space, high, start + middle, leaf_size, depth + 1),
            ];
            let bounds = self.bounds(halves[0]).union(self.bounds(halves[1]));
            let mut cost: [f32; LANES] = core::array::from_fn(|i| self.best_share(halves, i + 1).0);
            // With one entry to a leaf, nodes are much of the memory, so small ones count for more.
            let own =
                if leaf_size == 1 { bounds.exposure(space).sqrt() } else { bounds.exposure(space) };
            cost[0] = own + cost[LANES - 1];
            Split { bounds, below: Below::Halves(halves, cut), cost }
        };
        self.splits.push(split);
        self.splits.len() - 1
    }
}

/// Reorders the entries into two halves, neither empty. Returns the cut and the first one's length.
fn cut_in_two(space: Space, entries: &mut [Entry], depth: u32) -> (Cut, usize) {
    let stride = (entries.len() / SAMPLES).max(1);
    let centres = entries.iter().step_by(stride).fold(Bounds::EMPTY, |bounds, entry| {
        let centre = entry.centre();
        bounds.union(Bounds { min: centre, max: centre })
    });
    if depth < MAX_FREE_DEPTH && entries.len() > 2 * LANES {
        let best_cut = match (space, entries.len() > 64) {
            (Space::Planar, false) => best_cut::<2, 8>,
            (Space::Planar, true) => best_cut::<2, 16>,
            (Space::Spatial, false) => best_cut::<3, 8>,
            (Space::Spatial, true) => best_cut::<3, 16>,
        };
        if let Some(cut) = best_cut(entries, stride, centres) {
            let middle = partition(entries, |entry| {
                entry.min[cut.axis] + entry.max[cut.axis] < 2.0 * cut.at
            });
            if (1..entries.len()).contains(&middle) {
                return (cut, middle);
            }
        }
    }
    halve(entries, centres.size().max_position())
}

/// Splits at the median along an axis.
fn halve(entries: &mut [Entry], axis: usize) -> (Cut, usize) {
    let middle = entries.len() / 2;
    let place = |entry: &Entry| entry.min[axis] + entry.max[axis];
    if entries.len() <= 2 * LANES {
        // Counting ranks takes no branches, which beats selection on so few.
        let mut places = [f32::INFINITY; 2 * LANES];
        entries.iter().zip(&mut places).for_each(|(entry, slot)| *slot = place(entry));
        let mut ranks = [0; 2 * LANES];
        for (i, &other) in places[..entries.len()].iter().enumerate() {
            for j in 0..2 * LANES {
                ranks[j] += u32::from((other < places[j]) | (other == places[j]) & (i < j));
            }
        }
        let unsorted: ArrayVec<Entry, { 2 * LANES }> = entries.iter().copied().collect();
        for (&entry, rank) in unsorted.iter().zip(ranks) {
            entries[rank as usize] = entry;
        }
    } else {
        entries.select_nth_unstable_by(middle, |a, b| place(a).total_cmp(&place(b)));
    }
    let at = place(&entries[middle]) * 0.5;
    (Cut { axis, at }, middle)
}

/// Moves the entries that pass to the front, without branching, and counts them.
#[inline]
pub(super) fn partition(entries: &mut [Entry], passes: impl Fn(&Entry) -> bool) -> usize {
    let mut passed = 0;
    for next in 0..entries.len() {
        let goes_first = passes(&entries[next]);
        entries.swap(passed, next);
        passed += usize::from(goes_first);
    }
    passed
}

/// The cheapest boundary between bins, on any axis. Entries are counted in eights, as a
/// part-filled leaf or node costs as much as a full one.
fn best_cut<const D: usize, const BINS: usize>(
    entries: &[Entry],
    stride: usize,
    centres: Bounds,
) -> Option<Cut> {
    /// Added to a small float, this leaves its nearest integer in the low bits.
    const ROUNDER: f32 = (3 << 22) as f32;
    let space = Space::with_axes(D);
    let width = (centres.size() * (1.001 / BINS as f32)).max(Vec3A::splat(1e-30));
    let per_width = width.recip();
    let mut bins = [[Bounds::EMPTY; BINS]; D];
    let mut counts = [[0u32; BINS]; D];
    for entry in entries.iter().step_by(stride) {
        let rounded = ((entry.centre() - centres.min) * per_width - 0.4999 + ROUNDER).to_array();
        for axis in 0..D {
            let bin = rounded[axis].to_bits() as usize % BINS;
            bins[axis][bin] = bins[axis][bin].union(entry.bounds());
            counts[axis][bin] += 1;
        }
    }

    let sampled = entries.len().div_ceil(stride) as u32;
    let leaves = |count: u32| (count * stride as u32).div_ceil(LANES as u32) as f32;
    let mut best = (f32::INFINITY, 0, 0);
    for axis in 0..D {
        let mut high = Bounds::EMPTY;
        let mut high_exposure = [0.0; BINS];
        for bin in (1..BINS).rev() {
            high = high.union(bins[axis][bin]);
            high_exposure[bin] = high.exposure(space);
        }
        let (mut low, mut count) = (Bounds::EMPTY, 0);
        for bin in 1..BINS {
            low = low.union(bins[axis][bin - 1]);
            count += counts[axis][bin - 1];
            let cost =
                low.exposure(space) * leaves(count) + high_exposure[bin] * leaves(sampled - count);
            let is_better = (cost < best.0) & (count < sampled);
            best = core::hint::select_unpredictable(is_better, (cost, axis, bin), best);
        }
    }
    let (cost, axis, bin) = best;
    cost.is_finite().then(|| Cut { axis, at: centres.min[axis] + width[axis] * bin as f32 })
}
