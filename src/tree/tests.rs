//! The traversals against each other and against a scan, on trees that ordinary scenes do not make.

use super::*;
use fearless_simd::{Level, f32x8, prelude::*};

/// Boxes inside boxes, so that a ray through them all leaves something waiting at every level.
fn lopsided_tree(levels: usize) -> Tree<Simplices<2>> {
    let mut tree = Tree { nodes: vec![Node::EMPTY; levels], leaves: Vec::new() };
    for level in 0..levels {
        for lane in 0..LANES {
            let x = (levels - level) as f32 + lane as f32 / 10.0;
            let ends = [Vec3::new(x, -1.0, 0.0), Vec3::new(x, 1.0, 0.0)];
            let (child, bounds) = if lane == 0 && level + 1 < levels {
                (Child::node(level + 1), Bounds::around(&[Vec3::NEG_Y, ends[1]]))
            } else {
                tree.leaves.push(Simplices::new([(0, ends)].into_iter()));
                (Child::leaf(tree.leaves.len() - 1), Bounds::around(&ends))
            };
            tree.nodes[level].children[lane] = child.0;
            tree.nodes[level].boxes.set(lane, bounds.with_slack());
        }
    }
    tree
}

#[test]
fn a_tree_deeper_than_the_stacks_is_walked_whole_and_in_order() {
    let tree = lopsided_tree(70);
    let beam = Beam::new(Vec3A::ZERO, Vec3A::X, Vec3A::ZERO);
    let x = |leaf: usize| tree.leaves[leaf].corners.get(0)[0].x;
    let (mut alone, mut together) = (Vec::new(), Vec::new());
    let mut flight = Flight::new();
    flight.beams.push(beam);
    flight.limits[0] = f32::INFINITY;
    dispatch!(Level::new(), |simd| {
        tree.walk::<_, 2>(simd, &beam, !0, f32::INFINITY, |leaf, limit| {
            alone.push(leaf);
            limit
        });
        tree.walk_many::<_, 2>(
            simd,
            &mut flight,
            !0,
            |beam, leaf, limit| {
                beam.segments::<_, 2>(
                    simd,
                    &tree.leaves[leaf].corners,
                    f32x8::splat(simd, 1e-3),
                    limit,
                )
            },
            |_, _, leaf, _, limit| {
                together.push(leaf);
                limit
            },
        );
    });
    assert_eq!(alone.len(), tree.leaves.len());
    assert!(alone.is_sorted_by(|&a, &b| x(a) < x(b)));
    assert_eq!(together, alone);
}

#[test]
fn no_input_makes_a_built_tree_deep() {
    fn depth(tree: &Tree<Simplices<2>>, node: usize) -> usize {
        let below =
            (0..LANES).map(|lane| tree.nodes[node].child(lane)).filter(|child| !child.is_leaf());
        1 + below.map(|child| depth(tree, child.index())).max().unwrap_or(0)
    }
    let layouts: [fn(usize) -> f32; 3] =
        [|_| 1.0, |i| 1.002f32.powi(i as i32 - 10_000), |i| (i % 2) as f32];
    for place in layouts {
        let tree = Tree::build(Space::Planar, 20_000, |i| Some([Vec3::X * place(i); 2]));
        let mut parts: Vec<u32> = tree
            .leaves
            .iter()
            .flat_map(|leaf| leaf.parts.into_iter().take(leaf.iter().count()))
            .collect();
        parts.sort_unstable();
        assert!(parts.into_iter().eq(0..20_000));
        assert!(depth(&tree, 0) <= 32, "{}", depth(&tree, 0));
    }
}
