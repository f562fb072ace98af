//! All shapes and probes, in world space.

use super::{
    Candidate, FilterData, Geometry, Instance, Instances, KeySet, key, segment::SegmentLeaf,
};
use crate::bvh::{Aabb, DynamicBvh, SimdTarget, Updates};
use crate::primitive::{AnyPrimitive, InfinitePlane, Part};
use crate::shapes::{Layers, TileGrid};
use crate::space::Space;
use crate::tolerance::CULL_SLACK;
use bevy::{ecs::entity::EntityHashMap, math::DVec3, platform::collections::HashMap, prelude::*};
use core::any::TypeId;
use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct WorldPlane {
    pub filter: FilterData,
    pub plane: InfinitePlane,
    pub margin: f64,
}

impl WorldPlane {
    /// How far from the plane something within `bounds` can be, and still touch it.
    fn slack_within(&self, bounds: Aabb) -> f64 {
        let reach = self.plane.point.length() + 2.0 * f64::from(bounds.magnitude());
        self.margin + (self.plane.angular_error + f64::from(CULL_SLACK)) * reach
    }

    /// The two half spaces that hold all within `bounds` that may touch it.
    pub fn slab_within(&self, bounds: Aabb) -> [Vec4; 2] {
        let (InfinitePlane { point, normal, .. }, slack) = (self.plane, self.slack_within(bounds));
        [normal, -normal].map(|side| side.extend(slack - side.dot(point)).as_vec4())
    }

    /// Whether it may touch something within `bounds`.
    #[inline]
    pub fn may_touch(&self, bounds: Aabb) -> bool {
        let InfinitePlane { point, normal, .. } = self.plane;
        let height = normal.dot(bounds.centre().as_dvec3() - point);
        height.abs() <= 0.5 * normal.abs().dot(bounds.size().as_dvec3()) + self.slack_within(bounds)
    }

    #[inline]
    pub fn candidate(&self, space: Space) -> Candidate<'static> {
        let primitive = AnyPrimitive::Plane(self.plane);
        Candidate::whole(
            self.filter,
            Part { primitive, margin: self.margin, space, mirrored: false },
        )
    }
}

pub(crate) struct Scene {
    pub target: SimdTarget,
    /// Segments are the most common shape, so they have their own tree, with eight per leaf.
    pub segments: DynamicBvh<SegmentLeaf>,
    pub instances: Instances,
    /// The keys of the instances, by the type of their component.
    instance_keys: HashMap<TypeId, KeySet>,
    /// The keys of the surfaces that have `Solid`.
    filled_keys: KeySet,
    pub planes: BTreeMap<usize, WorldPlane>,
    pub probes: EntityHashMap<Vec3>,
    /// The unit `up` of each entity that has `OneWay`.
    pub one_ways: EntityHashMap<DVec3>,
    /// By key, the `Meets` on each entity itself.
    pub meets: Vec<Option<Layers>>,
}

impl Scene {
    pub(super) fn new(space: Space) -> Self {
        Self {
            target: SimdTarget::new(space),
            segments: DynamicBvh::new(space),
            instances: Instances::of(space, [].into_iter()),
            instance_keys: default(),
            filled_keys: default(),
            planes: default(),
            probes: default(),
            one_ways: default(),
            meets: default(),
        }
    }

    #[inline(always)]
    pub fn space(&self) -> Space {
        self.target.space
    }

    pub fn contains(&self, key: usize) -> bool {
        self.segments.locate(key).is_some()
            || self.instance(key).is_some()
            || self.planes.contains_key(&key)
    }

    pub fn instance(&self, key: usize) -> Option<&Instance> {
        self.instances.get(key)
    }

    /// See `Hit::owner`.
    pub fn owner_of(&self, shape: Entity) -> Entity {
        self.instance(key(shape)).map_or(shape, |it| it.owner)
    }

    /// For a shape of any kind.
    pub fn filter_data(&self, key: usize) -> Option<FilterData> {
        let segment = self.segments.get(key).map(|segment| segment.filter);
        let instance = || self.instance(key).map(|instance| instance.filter);
        segment.or_else(instance).or_else(|| Some(self.planes.get(&key)?.filter))
    }

    /// Any grid may have one-way tiles.
    pub fn may_have_one_ways(&self) -> bool {
        !self.one_ways.is_empty() || self.count_instances::<TileGrid>() > 0
    }

    pub fn has_filled_surfaces(&self) -> bool {
        !self.filled_keys.is_empty()
    }

    /// The key of every shape.
    pub fn keys(&self) -> impl Iterator<Item = usize> {
        let instances = self.instances.trees().flat_map(|tree| tree.keys());
        self.segments.keys().chain(instances).chain(self.planes.keys().copied())
    }

    /// Applies updates to the instances of component `T`. It never removes those of other types.
    pub(super) fn update_instances<T: Component>(
        &mut self,
        mut updates: Updates<Instance>,
        changed: &mut KeySet,
    ) {
        let mut own = core::mem::take(self.instance_keys.entry(TypeId::of::<T>()).or_default());
        updates.retain(|key, is_placed| {
            if !is_placed {
                return own.remove(key);
            }
            if own.insert(key) {
                self.instance_keys.values_mut().for_each(|others| _ = others.remove(key));
            }
            true
        });
        self.instance_keys.insert(TypeId::of::<T>(), own);
        let mut keys = Vec::new();
        self.instances.apply(updates, |key| keys.push(key));
        for key in keys {
            changed.insert(key);
            match self.instance(key).is_some_and(|it| it.filter.is_filled()) {
                true => self.filled_keys.insert(key),
                false => self.filled_keys.remove(key),
            };
        }
    }

    /// Takes an instance's geometry, so that it can be edited without a copy. The instance must then
    /// be updated in the same sync.
    pub(super) fn take_geometry(&mut self, key: usize) -> Option<Geometry> {
        let instance = self.instances.get_mut(key)?;
        let nothing = Geometry::Box { half_size: Vec3::ZERO, radius: 0.0 };
        Some(core::mem::replace(&mut instance.geometry, nothing))
    }

    pub(super) fn count_instances<T: Component>(&self) -> usize {
        self.instance_keys.get(&TypeId::of::<T>()).map_or(0, KeySet::len)
    }

    /// A scene of only the shapes with these keys.
    pub fn subset(&self, keys: &KeySet) -> Self {
        let planes = self.planes.iter().filter(|(key, _)| keys.contains(**key));
        Self {
            segments: DynamicBvh::of(
                self.space(),
                keys.iter().filter_map(|key| self.segments.get(key)),
            ),
            instances: Instances::of(
                self.space(),
                keys.iter().filter_map(|key| self.instance(key).cloned()),
            ),
            planes: planes.map(|(&key, &plane)| (key, plane)).collect(),
            ..Self::new(self.space())
        }
    }

    /// A distance from `point` that is well beyond every bounded shape, and every plane's origin.
    pub fn horizon(&self, point: DVec3) -> f64 {
        let bounds = self.segments.bvh().bounds().union(self.instances.bounds());
        let corners = [bounds.min, bounds.max].into_iter().filter(|_| !bounds.is_empty());
        let points = corners
            .map(|corner| corner.as_dvec3())
            .chain(self.planes.values().map(|it| it.plane.point));
        2.0 * points.fold(DVec3::ZERO, |reach, other| reach.max((other - point).abs())).length()
    }
}
