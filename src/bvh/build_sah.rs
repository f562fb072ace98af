//! Chooses binary splits by the binned surface area heuristic (SAH), and collapses them into nodes
//! of eight at the least cost (Ylitie, Karras and Laine, 2017).

mod tasks;

use super::{Aabb, LANES, SimdTarget, dispatch, out_of_line, simd::load};
use crate::{space::Space, tolerance::LEAST_DIVISOR};
use arrayvec::ArrayVec;
use bevy::math::{Vec3A, Vec4};
use core::ops::Range;
use fearless_simd::{f32x8, prelude::*};

/// A split is chosen from a sample of about this many entries.
const SAMPLES: usize = 256;
/// Deeper splits are at the median, so that no input makes a tree deep.
const MAX_SAH_DEPTH: u32 = 48;

/// A box to sort into the tree: its low faces, its index in a spare lane, and its high faces
/// negated. The box around two entries is then their minimum, lane by lane.
#[derive(Clone, Copy)]
#[repr(align(32))]
pub(super) struct BuildItem([f32; 8]);

impl BuildItem {
    /// Makes the index look like an ordinary float, as arithmetic on subnormals is slow.
    const NORMAL_BIT: u32 = 1 << 29;

    #[inline(always)]
    pub fn new(Aabb { min, max }: Aabb, index: usize) -> Self {
        let mut lanes = [0.0; 8];
        min.extend(f32::from_bits(index as u32 | Self::NORMAL_BIT)).write_to_slice(&mut lanes);
        (-max).extend(1.0).write_to_slice(&mut lanes[4..]);
        Self(lanes)
    }

    #[inline(always)]
    pub fn index(&self) -> usize {
        (self.0[3].to_bits() & !Self::NORMAL_BIT) as usize
    }

    #[inline(always)]
    fn halves(&self) -> [Vec3A; 2] {
        let half = |start: usize| Vec3A::from_vec4(Vec4::from_slice(&self.0[start..]));
        [half(0), half(4)]
    }

    #[inline(always)]
    fn bounds(&self) -> Aabb {
        let [min, max] = self.halves();
        Aabb { min, max: -max }
    }

    #[inline(always)]
    pub fn centre(&self) -> Vec3A {
        self.doubled_centre() * 0.5
    }

    #[inline(always)]
    fn doubled_centre(&self) -> Vec3A {
        let [min, max] = self.halves();
        min - max
    }

    #[inline(always)]
    fn doubled_centre_on(&self, axis: usize) -> f32 {
        self.0[axis % 4] - self.0[axis % 4 + 4]
    }
}

/// A plane that separates the entries by which side their centres are on.
#[derive(Clone, Copy)]
pub(super) struct Cut {
    axis: usize,
    at: f32,
}

enum Content {
    Entries(Range<usize>),
    Halves([usize; 2], Cut),
}

struct Split {
    bounds: Aabb,
    content: Content,
    /// The least total cost of the nodes under here, given 1 to 8 lanes in the node above.
    cost: [f32; LANES],
}

/// A binary tree over a slice of entries, which it has put in leaf order.
#[derive(Default)]
pub(super) struct SplitTree {
    splits: Vec<Split>,
}

impl SplitTree {
    /// Replaces the tree with one whose leaves hold up to `leaf_size` entries. Returns its root.
    pub fn make(&mut self, space: Space, entries: &mut [BuildItem], leaf_size: usize) -> usize {
        self.splits.clear();
        self.splits.reserve(3 * entries.len() / leaf_size);
        dispatch!(SimdTarget::new(space), |simd, D| self
            .divide::<_, D>(simd, entries, 0, leaf_size, 0))
    }

    pub fn leaf_count(&self) -> usize {
        self.splits.len().div_ceil(2)
    }

    pub fn bounds(&self, split: usize) -> Aabb {
        self.splits[split].bounds
    }

    /// The entries of a split that is a leaf.
    pub fn leaf_range(&self, split: usize) -> Option<Range<usize>> {
        match &self.splits[split].content {
            Content::Entries(range) => Some(range.clone()),
            Content::Halves(..) => None,
        }
    }

    /// The splits that become the children of a node, each with its share of the node's `cell`.
    pub fn children(&self, split: usize, cell: Aabb) -> ArrayVec<(usize, Aabb), LANES> {
        self.collapse_to(split, cell, LANES)
    }

    /// The same, for at most `lanes` children, which must be two or more.
    pub fn collapse_to(
        &self,
        split: usize,
        cell: Aabb,
        lanes: usize,
    ) -> ArrayVec<(usize, Aabb), LANES> {
        let mut children = ArrayVec::new();
        if !self.bounds(split).is_empty() {
            self.collapse(split, cell, lanes, &mut children);
        }
        children
    }

    fn collapse(
        &self,
        split: usize,
        cell: Aabb,
        lanes: usize,
        children: &mut ArrayVec<(usize, Aabb), LANES>,
    ) {
        match self.splits[split].content {
            Content::Halves(halves, cut) if lanes > 1 => {
                let (_, low_lanes) = self.best_share(halves, lanes);
                let (mut low, mut high) = (cell, cell);
                // Entries that have left their cell can put the cut outside it.
                let at = cut.at.clamp(cell.min[cut.axis], cell.max[cut.axis]);
                (low.max[cut.axis], high.min[cut.axis]) = (at, at);
                self.collapse(halves[0], low, low_lanes, children);
                self.collapse(halves[1], high, lanes - low_lanes, children);
            }
            _ => children.push((split, cell)),
        }
    }

    /// The cost of sharing `lanes` between two halves in the best way, and the first half's share.
    #[inline(always)]
    fn best_share(&self, halves: [usize; 2], lanes: usize) -> (f32, usize) {
        let (low, high) = (&self.splits[halves[0]].cost, &self.splits[halves[1]].cost);
        let mut best = (f32::INFINITY, 1);
        for share in 1..lanes {
            let cost = low[share - 1] + high[lanes - share - 1];
            best = if cost < best.0 { (cost, share) } else { best };
        }
        best
    }

    #[inline(always)]
    fn divide<S: Simd, const D: usize>(
        &mut self,
        simd: S,
        entries: &mut [BuildItem],
        start: usize,
        leaf_size: usize,
        depth: u32,
    ) -> usize {
        let split = if entries.len() <= leaf_size {
            let mut all = f32x8::splat(simd, f32::INFINITY);
            for entry in &*entries {
                all = all.min(load(simd, &entry.0));
            }
            Split {
                bounds: BuildItem(*all).bounds(),
                content: Content::Entries(start..start + entries.len()),
                cost: [0.0; LANES],
            }
        } else {
            self.divide_in_two::<S, D>(simd, entries, start, leaf_size, depth)
        };
        self.splits.push(split);
        self.splits.len() - 1
    }

    fn divide_in_two<S: Simd, const D: usize>(
        &mut self,
        simd: S,
        entries: &mut [BuildItem],
        start: usize,
        leaf_size: usize,
        depth: u32,
    ) -> Split {
        out_of_line(
            simd,
            #[inline(always)]
            || {
                let (cut, middle) = cut_in_two::<S, D>(simd, entries, depth);
                let (low, high) = entries.split_at_mut(middle);
                let halves = [
                    self.divide::<S, D>(simd, low, start, leaf_size, depth + 1),
                    self.divide::<S, D>(simd, high, start + middle, leaf_size, depth + 1),
                ];
                self.join(Space::with_axes(D), halves, cut, leaf_size)
            },
        )
    }

    #[inline(always)]
    fn join(&self, space: Space, halves: [usize; 2], cut: Cut, leaf_size: usize) -> Split {
        let bounds = self.bounds(halves[0]).union(self.bounds(halves[1]));
        let mut cost = [0.0; LANES];
        for lanes in 2..=LANES {
            cost[lanes - 1] = self.best_share(halves, lanes).0;
        }
        // With one entry to a leaf, nodes take much of the memory, so small nodes cost more.
        let own = bounds.half_area(space);
        cost[0] = if leaf_size == 1 { own.sqrt() } else { own } + cost[LANES - 1];
        Split { bounds, content: Content::Halves(halves, cut), cost }
    }
}

/// Reorders the entries into two halves, neither empty. Returns the cut and the first one's length.
#[inline(always)]
fn cut_in_two<S: Simd, const D: usize>(
    simd: S,
    entries: &mut [BuildItem],
    depth: u32,
) -> (Cut, usize) {
    let stride = (entries.len() / SAMPLES).max(1);
    let mut doubled = Aabb::EMPTY;
    for entry in entries.iter().step_by(stride) {
        let centre = entry.doubled_centre();
        doubled = doubled.union(Aabb { min: centre, max: centre });
    }
    if depth < MAX_SAH_DEPTH && entries.len() > LANES {
        let best = if entries.len() > 64 {
            best_cut::<S, D, 16>(simd, entries, stride, doubled)
        } else {
            best_cut::<S, D, 8>(simd, entries, stride, doubled)
        };
        if let Some(cut) = best {
            let middle =
                partition(entries, |entry| entry.doubled_centre_on(cut.axis) < 2.0 * cut.at);
            if (1..entries.len()).contains(&middle) {
                return (cut, middle);
            }
        }
    }
    median_cut(entries, doubled.size().max_position())
}

/// Splits at the median along an axis.
fn median_cut(entries: &mut [BuildItem], axis: usize) -> (Cut, usize) {
    let middle = entries.len() / 2;
    let place = |entry: &BuildItem| entry.doubled_centre_on(axis);
    entries.select_nth_unstable_by(middle, |a, b| place(a).total_cmp(&place(b)));
    let at = place(&entries[middle]) * 0.5;
    (Cut { axis, at }, middle)
}

/// Moves the entries that pass to the front, without branching, and counts them.
#[inline(always)]
pub(super) fn partition(entries: &mut [BuildItem], passes: impl Fn(&BuildItem) -> bool) -> usize {
    let mut passed = 0;
    for next in 0..entries.len() {
        let goes_first = passes(&entries[next]);
        entries.swap(passed, next);
        passed += usize::from(goes_first);
    }
    passed
}

/// The cheapest boundary between bins, on any axis: cost = Σ half area × ⌈entries / 8⌉ over the two
/// sides. A leaf or a node that is partly full costs as much as a full one.
#[inline(always)]
fn best_cut<S: Simd, const D: usize, const BINS: usize>(
    simd: S,
    entries: &[BuildItem],
    stride: usize,
    doubled_centres: Aabb,
) -> Option<Cut> {
    /// Added to a small float, this leaves its nearest integer in the low bits.
    const ROUNDER: f32 = (3 << 22) as f32;
    // The bins are a little wider than the centres' range, so that rounding stays inside them.
    let width = (doubled_centres.size() * (1.001 / BINS as f32)).max(Vec3A::splat(LEAST_DIVISOR));
    let (per_width, nothing) = (width.recip(), f32x8::splat(simd, f32::INFINITY));
    let first_middle = doubled_centres.min + width * 0.4999;
    let mut bins = [[nothing; BINS]; D];
    let mut counts = [[0u32; BINS]; D];
    for entry in entries.iter().step_by(stride) {
        let rounded = ((entry.doubled_centre() - first_middle) * per_width + ROUNDER).to_array();
        for axis in 0..D {
            let bin = rounded[axis].to_bits() as usize % BINS;
            bins[axis][bin] = bins[axis][bin].min(load(simd, &entry.0));
            counts[axis][bin] = counts[axis][bin].wrapping_add(1);
        }
    }

    let sampled = entries.len().div_ceil(stride) as u32;
    let leaves = |count: u32| (count * stride as u32).div_ceil(LANES as u32) as i32 as f32;
    let mut best = u32::MAX;
    for axis in 0..D {
        // For each boundary, the size on each axis of what is below it and of what is above.
        let (mut sizes, mut below) = ([[[0.0; BINS]; 3]; 2], [0; BINS]);
        let (mut low, mut high) = (nothing, nothing);
        for bin in 1..BINS {
            (low, high) = (low.min(bins[axis][bin - 1]), high.min(bins[axis][BINS - bin]));
            let (low, high) = (BuildItem(*low).bounds().size(), BuildItem(*high).bounds().size());
            for i in 0..D {
                (sizes[0][i][bin], sizes[1][i][BINS - bin]) = (low[i], high[i]);
            }
            below[bin] = below[bin - 1] + counts[axis][bin - 1];
        }
        for bin in 0..BINS {
            let half_area = |[x, y, z]: &[[f32; BINS]; 3]| {
                if D == 2 { x[bin] + y[bin] } else { x[bin] * y[bin] + (x[bin] + y[bin]) * z[bin] }
            };
            let cost = half_area(&sizes[0]) * leaves(below[bin])
                + half_area(&sizes[1]) * leaves(sampled - below[bin]);
            // The low bits of the cost hold the axis and the bin.
            let offer = cost.to_bits() & !0x3f | (axis * BINS + bin) as u32;
            best =
                best.min(if (below[bin] > 0) & (below[bin] < sampled) { offer } else { u32::MAX });
        }
    }
    let (axis, bin) = (best as usize % 0x40 / BINS, best as usize % BINS);
    (best != u32::MAX)
        .then(|| Cut { axis, at: (doubled_centres.min[axis] + width[axis] * bin as f32) * 0.5 })
}
