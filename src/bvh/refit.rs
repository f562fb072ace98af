//! Fits a static tree to vertices that have moved. Its links stay as they were built.

use super::{Aabb, Bvh, Child, Indexed, LANES, Node, Row, Simplices, prefetch};
use crate::parallel;
use bevy::math::{Mat4, Vec3A, Vec4};
use core::ops::RangeInclusive;
use smallvec::SmallVec;

const NODES_PER_TASK: usize = 256;
/// In leaves.
const PREFETCH_DISTANCE: usize = 8;

/// A tree is worn when its boxes have grown by this factor, relative to the parts in them. The time
/// of a query grows about as much.
const WORN: f64 = 1.5;

/// What refitting needs to know about one tree. It is stored apart from what queries read.
#[derive(Clone, Default)]
pub(crate) struct Refitter {
    nodes: SmallVec<NodeRecord, 1>,
    looseness_as_built: f64,
}

#[derive(Clone, Copy, Default)]
struct NodeRecord {
    first_leaf: u32,
    leaves: LeafSummary,
    /// The total [`size`] of its boxes.
    boxes_size: f32,
    is_refitted: bool,
}

/// Of the leaves that are children of one node.
#[derive(Clone, Copy, Default)]
struct LeafSummary {
    /// The least and the greatest vertex that they use.
    vertices: [u32; 2],
    /// The total [`size`] of their parts.
    parts_size: f32,
}

impl Refitter {
    pub(super) fn add_node(&mut self, first_leaf: usize) {
        self.nodes.push(NodeRecord { first_leaf: first_leaf as u32, ..Default::default() });
    }

    /// The first fit of a tree that has only links.
    pub(super) fn fit<const CORNERS: usize>(
        &mut self,
        tree: &mut Bvh<Simplices<CORNERS>>,
        parts: &impl Indexed<CORNERS>,
    ) {
        self.nodes.shrink_to_fit();
        self.refit(tree, parts, &|_| true);
        self.looseness_as_built = self.looseness();
    }

    /// Refits the leaves that may use a vertex that has moved, and the boxes above them.
    pub fn refit<const CORNERS: usize>(
        &mut self,
        tree: &mut Bvh<Simplices<CORNERS>>,
        parts: &impl Indexed<CORNERS>,
        any_moved: &(dyn Fn(RangeInclusive<u32>) -> bool + Sync),
    ) {
        // Tasks take runs of nodes, from the last. The leaves of a run are a run too.
        let (mut rest, mut runs) = (&mut tree.leaves[..], SmallVec::<_, 1>::new());
        let nodes = tree.nodes.chunks_mut(NODES_PER_TASK);
        for (nodes, records) in nodes.zip(self.nodes.chunks_mut(NODES_PER_TASK)).rev() {
            let (first, leaves) = (records[0].first_leaf as usize, core::mem::take(&mut rest));
            let (earlier, leaves) = leaves.split_at_mut(first);
            runs.push((nodes, records, leaves, first));
            rest = earlier;
        }
        parallel::map_chunks(&mut runs, 1, |_, runs| {
            for (nodes, records, leaves, first) in runs {
                for (node, record) in nodes.iter_mut().zip(records.iter_mut()) {
                    let [least, greatest] = record.leaves.vertices;
                    record.is_refitted = least <= greatest && any_moved(least..=greatest);
                    if record.is_refitted {
                        record.leaves = refit_leaves(
                            node,
                            leaves,
                            *first,
                            #[inline(always)]
                            |_, leaf| leaf.vertices(parts),
                            #[inline(always)]
                            |vertex| parts.position(vertex).extend(0.0),
                        );
                        record.boxes_size = boxes_size::<CORNERS>(node);
                    }
                }
            }
        });
        drop(runs);

        for node in (0..tree.nodes.len()).rev() {
            if tree.refit_inner(node, |child| self.nodes[child].is_refitted) {
                self.nodes[node].is_refitted = true;
                self.nodes[node].boxes_size = boxes_size::<CORNERS>(&tree.nodes[node]);
            }
        }
        tree.slack = tree.bounds().slack();
    }

    /// Whether a new tree would be much quicker to search.
    pub fn is_worn(&self) -> bool {
        self.looseness() > WORN * self.looseness_as_built
    }

    /// The size of all boxes over that of all parts. Moving or scaling the whole leaves it the same.
    fn looseness(&self) -> f64 {
        let (boxes, parts) = self.nodes.iter().fold((0.0, 0.0), |(boxes, parts), node| {
            (boxes + f64::from(node.boxes_size), parts + f64::from(node.leaves.parts_size))
        });
        boxes / parts
    }
}

impl<const CORNERS: usize> Bvh<Simplices<CORNERS>> {
    /// Refits everything, on this thread. It takes the [`vertices`](Simplices::vertices) of each leaf.
    #[cfg_attr(not(feature = "mesh"), expect(dead_code, reason = "only meshes are posed"))]
    pub fn refit_all(&mut self, vertices: &[[[u32; CORNERS]; LANES]], positions: &[Vec4]) {
        // Forwards, as the leaves are stored, so that the processor fetches them ahead.
        for node in &mut self.nodes {
            refit_leaves(
                node,
                &mut self.leaves,
                0,
                #[inline(always)]
                |leaf, _| vertices[leaf],
                #[inline(always)]
                |vertex| positions[vertex as usize],
            );
        }
        for node in (0..self.nodes.len()).rev() {
            self.refit_inner(node, |_| true);
        }
        self.slack = self.bounds().slack();
    }

    /// Refits the boxes of a node's children that are nodes, and are due. Returns whether any was.
    #[inline(always)]
    fn refit_inner(&mut self, node: usize, is_due: impl Fn(usize) -> bool) -> bool {
        let mut is_any_due = false;
        for (lane, child) in self.nodes[node].children.into_iter().enumerate() {
            if !Child(child).is_leaf() && is_due(child as usize) {
                let bounds = self.nodes[child as usize].boxes.union();
                self.nodes[node].boxes.set(lane, bounds);
                is_any_due = true;
            }
        }
        is_any_due
    }
}

/// Refits a node's children that are leaves. `leaves` starts at the index `first`.
#[inline(always)]
fn refit_leaves<const CORNERS: usize>(
    node: &mut Node,
    leaves: &mut [Simplices<CORNERS>],
    first: usize,
    vertices: impl Fn(usize, &Simplices<CORNERS>) -> [[u32; CORNERS]; LANES],
    position: impl Fn(u32) -> Vec4,
) -> LeafSummary {
    let (mut least, mut greatest, mut parts_size) = (u32::MAX, 0, 0.0);
    for lane in 0..LANES {
        let child = node.child(lane);
        if !child.is_leaf() || child == Child::NONE {
            continue;
        }
        if let Some(later) = leaves.get(child.index() - first + PREFETCH_DISTANCE) {
            prefetch(later);
        }
        let leaf = &mut leaves[child.index() - first];
        let vertices = vertices(child.index(), leaf);
        for &vertex in vertices.as_flattened() {
            (least, greatest) = (least.min(vertex), greatest.max(vertex));
        }
        let (bounds, sizes) = fill(leaf, &vertices, &position);
        // A part is never smaller than its slack, so points that coincide still have a size.
        let slack = bounds.slack();
        parts_size += sizes + size::<CORNERS, _>(slack);
        node.boxes.set(lane, bounds.grown(slack));
    }
    LeafSummary { vertices: [least, greatest], parts_size }
}

/// Writes a leaf's corners, four lanes at a time. Returns its box, and the total size of its parts.
#[inline(always)]
fn fill<const CORNERS: usize>(
    leaf: &mut Simplices<CORNERS>,
    vertices: &[[u32; CORNERS]; LANES],
    position: impl Fn(u32) -> Vec4,
) -> (Aabb, f32) {
    let (mut lows, mut highs) = ([[Vec4::ZERO; 3]; 2], [[Vec4::ZERO; 3]; 2]);
    let mut sizes = Vec4::ZERO;
    for (half, [a, b, c, d]) in vertices.as_chunks().0.iter().enumerate() {
        let (low, high) = (&mut lows[half], &mut highs[half]);
        for corner in 0..CORNERS {
            let [a, b, c, d] = [a[corner], b[corner], c[corner], d[corner]];
            let rows =
                Mat4::from_cols(position(a), position(b), position(c), position(d)).transpose();
            for (axis, row) in [rows.x_axis, rows.y_axis, rows.z_axis].into_iter().enumerate() {
                row.write_to_slice(&mut leaf.corners.0[axis][corner][4 * half..]);
                low[axis] = if corner == 0 { row } else { low[axis].min(row) };
                high[axis] = if corner == 0 { row } else { high[axis].max(row) };
            }
        }
        for axis in 0..3 {
            sizes += size::<CORNERS, _>(high[axis] - low[axis]);
        }
    }
    (Aabb { min: reduce(lows, Vec4::min), max: reduce(highs, Vec4::max) }, sizes.element_sum())
}

/// For each axis, the one of its eight lanes that `pick` prefers.
#[inline(always)]
fn reduce([a, b]: [[Vec4; 3]; 2], pick: impl Fn(Vec4, Vec4) -> Vec4) -> Vec3A {
    let [x, y, z] = [pick(a[0], b[0]), pick(a[1], b[1]), pick(a[2], b[2])];
    let lanes = Mat4::from_cols(x, y, z, z).transpose();
    Vec3A::from_vec4(pick(pick(lanes.x_axis, lanes.y_axis), pick(lanes.z_axis, lanes.w_axis)))
}

/// One axis's share of a box's size: its length for segments, and its square for triangles. Unlike
/// the area, the total changes little when a flat part turns.
#[inline(always)]
fn size<const CORNERS: usize, T: Copy + core::ops::Mul<Output = T>>(side: T) -> T {
    if CORNERS == 2 { side } else { side * side }
}

#[inline(always)]
fn boxes_size<const CORNERS: usize>(node: &Node) -> f32 {
    let mut sizes: Row = [0.0; LANES];
    for [low, high] in &node.boxes.0 {
        for lane in 0..LANES {
            let side = high[lane] - low[lane];
            sizes[lane] += size::<CORNERS, _>(if side > 0.0 { side } else { 0.0 });
        }
    }
    sizes.iter().sum()
}
