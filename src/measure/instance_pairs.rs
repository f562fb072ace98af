//! The broad phase for the pairs that have no `Segment` in them.

use super::narrow_phase::NarrowPhase;
use super::pair_rule::Role;
use super::profiles::Profiles;
use crate::bvh::Proxy;
use crate::index::{GeometryIndex, Instance, KeySet};
use crate::search::{HalfSpaceVolume, Kinds, Search, Shape};
use crate::shapes::Layers;

/// Tests an instance against the instances and planes near it. A pair of two changed shapes is tested
/// only from the side of the one that comes first in it.
pub(super) fn test_instance(
    (index, profiles): (&GeometryIndex, &Profiles),
    own: &Instance,
    is_changed: impl Fn(usize) -> bool,
    narrow: &mut NarrowPhase,
) {
    let wanted = profiles.wanted(own.key(), Role::NOT_SEGMENT);
    if wanted == Layers::NONE {
        return;
    }
    let (bounds, limit, entity) = (own.bounds(), narrow.limit(0.0), own.filter.entity);
    Search::new(index, &wanted.into()).with_zones().visit_shapes(
        Kinds::Instances,
        &HalfSpaceVolume::bounds(bounds),
        limit,
        &mut |shape, limit| match shape {
            _ if profiles.are_in_order([entity, shape.entity()]) => {
                narrow.test_instance(own, shape, limit)
            }
            Shape::Instance(other) if other.key() != own.key() && !is_changed(other.key()) => {
                narrow.test_instance(other, Shape::Instance(own), limit)
            }
            _ => limit,
        },
    );
    let planes = index.scene.planes.values();
    for plane in planes.filter(|plane| plane.filter.is_on(wanted) && plane.may_touch(bounds)) {
        narrow.test_instance(own, Shape::Single(&plane.candidate(index.scene.space())), 0.0);
    }
}

/// Tests the changed planes against the instances that have not changed.
pub(super) fn test_planes(
    (index, profiles): (&GeometryIndex, &Profiles),
    changed: &KeySet,
    narrow: &mut NarrowPhase,
) {
    let scene = &index.scene;
    for (&key, plane) in scene.planes.iter().filter(|(key, _)| changed.contains(**key)) {
        let (candidate, limit) = (plane.candidate(scene.space()), narrow.limit(0.0));
        let slab = HalfSpaceVolume::new(&plane.slab_within(scene.instances.bounds()));
        Search::new(index, &profiles.wanted(key, Role::NOT_SEGMENT).into())
            .with_zones()
            .visit_shapes(Kinds::Instances, &slab, limit, &mut |shape, limit| match shape {
                Shape::Instance(it) if !changed.contains(it.key()) => {
                    narrow.test_instance(it, Shape::Single(&candidate), limit)
                }
                _ => limit,
            });
    }
}
