//! The broad phase for the pairs in which a `Convex` comes first: those with no `Segment` in them.

use super::narrow_phase::NarrowPhase;
use crate::bvh::Proxy;
use crate::index::{Instance, KeySet, key};
use crate::search::{HalfSpaceVolume, Kinds, Search, Shape};
use crate::shapes::Layers;

/// Tests a tracked instance against the instances and planes near it. A pair of two `changed` shapes
/// is tested only from the side of the one that comes first in it.
pub(super) fn test_instance(
    search: Search,
    tracked: Layers,
    own: &Instance,
    is_changed: impl Fn(usize) -> bool,
    narrow: &mut NarrowPhase,
) {
    let (bounds, limit) = (own.bounds(), narrow.limit(0.0));
    // Convex shapes come before others, and then lower keys before higher ones.
    let order = |it: &Instance| (!it.geometry.is_convex(), it.key());
    search.visit_shapes(
        Kinds::Instances,
        &HalfSpaceVolume::bounds(bounds),
        limit,
        &mut |shape, limit| match shape {
            Shape::Instance(other) if order(own) < order(other) => {
                narrow.test_convex(own, shape, limit)
            }
            Shape::Instance(other) if order(other) < order(own) && !is_changed(other.key()) => {
                narrow.test_convex(other, Shape::Instance(own), limit)
            }
            _ => limit,
        },
    );
    let planes = search.scene.planes.values().filter(|_| own.geometry.is_convex());
    for plane in planes.filter(|plane| plane.filter.is_on(tracked) && plane.may_touch(bounds)) {
        narrow.test_convex(own, Shape::Single(&plane.candidate(search.scene.space())), 0.0);
    }
}

/// Tests the changed planes against the convex shapes that have not changed.
pub(super) fn test_planes(
    search: Search,
    tracked: Layers,
    changed: &KeySet,
    narrow: &mut NarrowPhase,
) {
    let scene = search.scene;
    for (_, plane) in
        scene.planes.iter().filter(|(key, it)| changed.contains(**key) && it.filter.is_on(tracked))
    {
        let (candidate, limit) = (plane.candidate(scene.space()), narrow.limit(0.0));
        let slab = HalfSpaceVolume::new(&plane.slab_within(scene.instances.bvh().bounds()));
        search.visit_shapes(Kinds::Instances, &slab, limit, &mut |shape, limit| match shape {
            Shape::Instance(it) if !changed.contains(key(it.filter.entity)) => {
                narrow.test_convex(it, Shape::Single(&candidate), limit)
            }
            _ => limit,
        });
    }
}
