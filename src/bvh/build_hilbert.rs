//! A 2D tree for one use, with its segments in the order of a Hilbert curve (Kamel and Faloutsos,
//! 1993). It is slower to search than an SAH tree, and several times quicker to build.

use super::{Aabb, Bvh, Child, LANES, Node, Simplices};
use bevy::math::Vec2;

/// Up to this many parts at one place on the curve are left in any order.
const FEW_TIES: usize = 2 * LANES;

impl Bvh<Simplices<2>> {
    /// Builds a tree over the segments numbered `parts`.
    #[inline(always)]
    pub fn build_hilbert(
        parts: impl Iterator<Item = u32>,
        segment: impl Fn(u32) -> [Vec2; 2],
    ) -> Self {
        // A place on the curve in the high half, and the part in the low.
        let mut order = Vec::from_iter(parts.map(u64::from));
        sort_along_curve(&mut order, |part| segment(part)[0].midpoint(segment(part)[1]));

        let leaf_count = order.len().div_ceil(LANES);
        let (mut leaves, mut level) =
            (Vec::with_capacity(leaf_count), Vec::with_capacity(leaf_count));
        for some in order.chunks(LANES) {
            let mut bounds = Aabb::EMPTY;
            leaves.push(Simplices::new(some.iter().map(|&entry| {
                let [start, end] = segment(entry as u32);
                let ends = [start.extend(0.0), end.extend(0.0)];
                bounds = bounds.union(Aabb::around(&ends));
                (entry as u32, ends)
            })));
            level.push((Child::leaf(leaves.len() - 1), bounds.with_slack()));
        }

        let gather = |children: &[(Child, Aabb)]| {
            let mut node = Node::EMPTY;
            for (lane, &(child, bounds)) in children.iter().enumerate() {
                node.children[lane] = child.0;
                node.boxes.set(lane, bounds);
            }
            node
        };
        let mut nodes = Vec::with_capacity(leaf_count / 6 + 2);
        nodes.push(Node::EMPTY);
        while level.len() > LANES {
            let parents = level.chunks(LANES).map(|children| {
                nodes.push(gather(children));
                (Child::node(nodes.len() - 1), nodes[nodes.len() - 1].boxes.union())
            });
            level = parents.collect();
        }
        nodes[0] = gather(&level);
        Self::new(nodes, leaves)
    }
}

#[inline(always)]
fn sort_along_curve(order: &mut [u64], centre: impl Fn(u32) -> Vec2) {
    // One distant part puts all the others at a few places, so ties are sorted again on a finer
    // curve.
    let mut unsorted = vec![order];
    while let Some(order) = unsorted.pop() {
        let centres = Vec::from_iter(order.iter().map(|&entry| centre(entry as u32)));
        let low = centres.iter().fold(Vec2::MAX, |low, &centre| low.min(centre));
        let size = centres.iter().fold(Vec2::ZERO, |size, &centre| size.max(centre - low));
        let scale = f32::from(u16::MAX) / size.max_element();
        if !scale.is_finite() {
            continue;
        }
        for (entry, centre) in order.iter_mut().zip(&centres) {
            /// Adding this to a smaller float leaves that float's nearest integer in the low bits.
            const ROUNDER: f32 = (1 << 23) as f32;
            let cell = (*centre - low) * scale + ROUNDER;
            let place = place_on_curve(cell.x.to_bits(), cell.y.to_bits());
            *entry = u64::from(place) << 32 | *entry & u64::from(u32::MAX);
        }
        order.sort_unstable();
        unsorted.extend(
            order.chunk_by_mut(|a, b| a >> 32 == b >> 32).filter(|ties| ties.len() > FEW_TIES),
        );
    }
}

/// The position on the curve of the cell given by the low 16 bits of `x` and `y`. It has no branch,
/// so the compiler vectorises it.
#[inline(always)]
fn place_on_curve(mut x: u32, mut y: u32) -> u32 {
    let mut place = 0;
    for bit in 16..32 {
        let everywhere = |bits: u32| ((bits << bit) as i32 >> 31) as u32;
        let (right, top) = (everywhere(x), everywhere(y));
        place = place << 2 | right & 2 | (right ^ top) & 1;
        // The curve is mirrored in the lower quarters, each in its own diagonal.
        let mirror = (x ^ y ^ right) & !top;
        (x, y) = (x ^ mirror, y ^ mirror);
    }
    place
}
