//! The traversals against each other and against a scan, on trees that ordinary scenes do not make.

use super::*;
use crate::{math::closest::on_triangle, space::Space};
use bevy::math::{Vec2, Vec3, Vec3A};
use fastrand::Rng;

/// Boxes inside boxes, so that a ray through them all leaves something waiting at every level.
fn lopsided_tree(levels: usize) -> Bvh<Simplices<2>> {
    let mut tree = Bvh { nodes: vec![Node::EMPTY; levels], leaves: Vec::new(), slack: 1e-3 };
    for level in 0..levels {
        for lane in 0..LANES {
            let x = (levels - level) as f32 + lane as f32 / 10.0;
            let ends = [Vec3::new(x, -1.0, 0.0), Vec3::new(x, 1.0, 0.0)];
            let (child, bounds) = if lane == 0 && level + 1 < levels {
                (Child::node(level + 1), Aabb::around(&[Vec3::NEG_Y, ends[1]]))
            } else {
                tree.leaves.push(Simplices::new([(0, ends)].into_iter()));
                (Child::leaf(tree.leaves.len() - 1), Aabb::around(&ends))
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
    let cull = RayCull::new(Vec3A::ZERO, Vec3A::X, Vec3A::ZERO);
    let x = |leaf: &Simplices<2>| leaf.corners.get(0)[0].x;
    let (mut alone, mut together) = (Vec::new(), Vec::new());
    let mut stream = RayStream::new();
    stream.culls.push(cull);
    stream.limits[0] = f32::INFINITY;
    dispatch!(SimdTarget::new(Space::Planar), |simd| {
        tree.traverse::<_, 2>(simd, &cull, !0, f32::INFINITY, |leaf, limit| {
            alone.push(x(leaf));
            limit
        });
        tree.traverse_stream::<_, 2>(simd, &mut stream, !0, |_, leaf, _, limit| {
            together.push(x(leaf));
            limit
        });
    });
    assert_eq!(alone.len(), tree.leaves.len());
    assert!(alone.is_sorted_by(|a, b| a < b));
    assert_eq!(together, alone);
}

/// Segments of no length.
struct Points(Vec<Vec3>);

impl super::Indexed<2> for Points {
    fn count(&self) -> usize {
        self.0.len()
    }

    fn vertices(&self, part: usize) -> [u32; 2] {
        [part as u32; 2]
    }

    fn position(&self, vertex: u32) -> Vec3 {
        self.0[vertex as usize]
    }
}

#[test]
fn a_tree_too_bushy_for_the_list_is_walked_whole_in_no_order() {
    // Each level has seven nodes that wait, and one that goes deeper.
    let (levels, bounds) = (40, Aabb::around(&[Vec3::NEG_ONE, Vec3::ONE]));
    let mut tree = Bvh::new(vec![Node::EMPTY; levels * LANES + 1], Vec::new());
    for node in 0..tree.nodes.len() {
        let is_fork = node % LANES == 0 && node < levels * LANES;
        for lane in 0..if is_fork { LANES } else { 1 } {
            let leaf = Child::leaf(tree.leaves.len());
            tree.leaves.extend(
                (!is_fork).then(|| Simplices::new([(node as u32, [Vec3::ZERO; 2])].into_iter())),
            );
            let child = if is_fork { Child::node(node + lane + 1) } else { leaf };
            tree.nodes[node].children[lane] = child.0;
            tree.nodes[node].boxes.set(lane, bounds);
        }
    }
    let cull = OverlapCull::new(BodyCull::new(Vec3A::ZERO, Vec3A::ZERO, Vec3A::ONE, 0.0), None);
    for level in crate::tests::levels() {
        let mut seen = Vec::new();
        dispatch!(SimdTarget { level, space: Space::Planar }, |simd| {
            tree.traverse::<_, 2>(simd, &cull, !0, 0.0, |leaf, limit| {
                seen.push(leaf.parts[0]);
                limit
            })
        });
        seen.sort_unstable();
        assert_eq!(seen, Vec::from_iter(tree.leaves.iter().map(|leaf| leaf.parts[0])));
    }
}

#[test]
fn no_input_makes_a_built_tree_deep() {
    fn depth(tree: &Bvh<Simplices<2>>, node: usize) -> usize {
        let below =
            (0..LANES).map(|lane| tree.nodes[node].child(lane)).filter(|child| !child.is_leaf());
        1 + below.map(|child| depth(tree, child.index())).max().unwrap_or(0)
    }
    let layouts: [fn(usize) -> f32; 3] =
        [|_| 1.0, |i| 1.002f32.powi(i as i32 - 10_000), |i| (i % 2) as f32];
    for place in layouts {
        let points = Points((0..20_000).map(|i| Vec3::X * place(i)).collect());
        let tree = Bvh::build(Space::Planar, &points).0;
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

/// Needle, cap and degenerate triangles of any size, with the point on, near or far from them.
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
        let cull = PointCull {
            body: BodyCull::new(point.into(), Vec3A::ZERO, Vec3A::ONE, 0.0),
            stretch: 1.0,
        };
        for level in crate::tests::levels() {
            let (keys, upper_bounds) =
                dispatch!(SimdTarget { level, space: Space::Spatial }, |simd| {
                    let kept = cull.triangles(cull::Triangles(simd, &leaf.corners, 0.0), f32::MAX);
                    (*kept.keys, *kept.upper_bounds)
                });
            for (lane, corners) in triangles.iter().enumerate() {
                let nearest =
                    on_triangle(corners.map(|corner| corner.as_dvec3()), point.as_dvec3());
                let distance = nearest.distance(point.as_dvec3()) as f32;
                assert!(keys[lane] <= cull.bound(distance), "{corners:?} from {point}");
                assert!(upper_bounds[lane] >= distance, "{corners:?} from {point}");
                tight += usize::from(keys[lane].sqrt() > 0.999 * upper_bounds[lane]);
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
    let tree = Bvh::build_hilbert(0..4096, segment);
    let spans = tree
        .leaves
        .iter()
        .map(|leaf| Aabb::around(Vec::from_iter(leaf.iter()).as_flattened()).size().max_element());
    assert_eq!(spans.filter(|&span| span > 8.0).count(), 1);
}
