//! The traversals against each other and against a scan, on trees that ordinary scenes do not make.

use super::*;
use crate::math::closest::on_triangle;
use bevy::math::Vec2;
use fastrand::Rng;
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

/// Needles, caps, points and lines, of any size, seen from on them, beside them and afar.
#[test]
fn the_point_cull_brackets_the_distance_to_any_triangle() {
    let rng = &mut Rng::with_seed(1);
    let mut tight = 0;
    for round in 0..40_000 {
        let size = 10f32.powi(rng.i32(-12..9));
        let mut offset = |scales: &[f32]| {
            let scale = size * scales[rng.usize(..scales.len())];
            (Vec3::new(rng.f32(), rng.f32(), rng.f32()) - 0.5) * scale
        };
        let thin = [0.0, 1e-7, 1e-5, 1e-3, 1e-2, 1.0];
        let (a, along) = (offset(&[0.0, 1.0, 1e3]), offset(&[1.0]));
        let triangles = [0.0, 0.3, 0.5, 1.0, 1.0, 2.0, -1.0, 1e-4]
            .map(|t| [a, a + along, a + along * t + offset(&thin)]);
        let triangles: [_; LANES] = core::array::from_fn(|lane| {
            let mut corners = triangles[lane];
            corners.rotate_left((round + lane) % 3);
            corners
        });
        let point = a + along * 0.4 + offset(&[0.0, 1e-6, 1e-4, 1e-2, 1.0, 1e2]);

        let leaf = Simplices::new((0..).zip(triangles));
        let cull =
            Point { around: Around::new(point.into(), Vec3A::ZERO, Vec3A::ONE, 0.0), stretch: 1.0 };
        for level in crate::tests::levels() {
            let (keys, ceilings) = dispatch!(level, |simd| {
                let survivors = cull.triangles(simd, &leaf.corners, 0.0, f32::MAX);
                (*survivors.keys, *survivors.ceilings)
            });
            for (lane, corners) in triangles.iter().enumerate() {
                let nearest =
                    on_triangle(corners.map(|corner| corner.as_dvec3()), point.as_dvec3());
                let distance = nearest.distance(point.as_dvec3()) as f32;
                assert!(keys[lane] <= cull.bound(distance), "{corners:?} from {point}");
                assert!(ceilings[lane] >= distance, "{corners:?} from {point}");
                tight += usize::from(keys[lane].sqrt() > 0.999 * ceilings[lane]);
            }
        }
    }
    assert!(tight > 20_000, "only {tight} brackets are tight");
}

#[test]
fn a_far_segment_does_not_spoil_a_packed_tree() {
    let segment = |part: u32| {
        let start = if part == 0 {
            Vec2::splat(1e11)
        } else {
            Vec2::new((part * 37 % 64) as f32, (part * 37 % 4096 / 64) as f32)
        };
        [start, start + 0.1]
    };
    let tree = Tree::pack(0..4096, segment);
    let spans = tree.leaves.iter().map(|leaf| {
        Bounds::around(Vec::from_iter(leaf.iter()).as_flattened()).size().max_element()
    });
    assert_eq!(spans.filter(|&span| span > 8.0).count(), 1);
}
