//! All shapes, in world space.

use super::{
    Fault, KeySet, Shape, Tag, capsule::CapsuleLeaf, fault::check_points, instance::Instance,
    pose::Pose,
};
use crate::{
    part::{Form, Part},
    shapes::Plane,
    tree::{Bounds, CULL_SLACK, LiveTree, Space, simd_level},
};
use bevy::{
    math::{DMat3, DVec3},
    prelude::*,
};
use fearless_simd::Level;
use std::collections::BTreeMap;

/// Which compiled version of a search to run.
#[derive(Clone, Copy)]
pub(crate) struct Engine {
    pub level: Level,
    pub space: Space,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct WorldPlane {
    pub tag: Tag,
    pub point: DVec3,
    pub normal: DVec3,
    pub margin: f64,
    pub tilt: f64,
}

impl WorldPlane {
    pub(super) fn place(tag: Tag, plane: &Plane, pose: &Pose, space: Space) -> Result<Self, Fault> {
        let local = space.keep(*plane.normal);
        check_points(&[local])?;
        check_points(&[pose.translation.as_vec3()]).map_err(|_| Fault::OutOfRange)?;
        // The inverse transpose, up to a factor. Unlike it, this survives one zero scale.
        let [x, y, z] = [pose.matrix.x_axis, pose.matrix.y_axis, pose.matrix.z_axis];
        let cofactors = DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y));
        let side = if pose.matrix.determinant() < 0.0 { -1.0 } else { 1.0 };
        let unscaled = || space.keep(pose.rotation.normalize() * local).as_dvec3().try_normalize();
        let normal = (cofactors * local.as_dvec3() * side).try_normalize().or_else(unscaled);
        Ok(Self {
            tag,
            point: pose.translation,
            normal: normal.ok_or(Fault::NoNormal)?,
            margin: pose.drift,
            tilt: pose.turn,
        })
    }

    /// Half the thickness of a slab round the plane that holds all that can touch it within `bounds`.
    pub fn slack_within(&self, bounds: Bounds) -> f64 {
        let reach = self.point.length() + 2.0 * f64::from(bounds.magnitude());
        self.margin + (self.tilt + f64::from(CULL_SLACK)) * reach
    }

    /// Whether it may touch something within `bounds`.
    #[inline]
    pub fn may_touch(&self, bounds: Bounds) -> bool {
        let height = self.normal.dot(bounds.centre().as_dvec3() - self.point);
        let extent = 0.5 * self.normal.abs().dot(bounds.size().as_dvec3());
        height.abs() <= extent + self.slack_within(bounds)
    }

    #[inline]
    pub fn part(&self, space: Space) -> Part {
        let Self { point, normal, margin, tilt, .. } = *self;
        Part { form: Form::Plane { point, normal, tilt }, margin, space, mirrored: false }
    }
}

pub(super) type Instances<const CORNERS: usize> = LiveTree<Option<Instance<CORNERS>>>;

pub(crate) struct Scene {
    pub engine: Engine,
    pub segments: LiveTree<CapsuleLeaf>,
    pub planes: BTreeMap<usize, WorldPlane>,
    pub polylines: Instances<2>,
    pub meshes: Instances<3>,
}

impl Scene {
    pub(super) fn new(space: Space) -> Self {
        Self {
            engine: Engine { level: simd_level(), space },
            segments: LiveTree::new(space),
            planes: BTreeMap::new(),
            polylines: LiveTree::new(space),
            meshes: LiveTree::new(space),
        }
    }

    #[inline(always)]
    pub fn space(&self) -> Space {
        self.engine.space
    }

    #[cfg(any(test, feature = "gizmos", feature = "picking"))]
    pub fn segment(&self, entity: Entity) -> Option<super::Capsule> {
        self.segments.get(super::key(entity)).filter(|capsule| capsule.tag.entity == entity)
    }

    pub fn contains(&self, key: usize) -> bool {
        let in_tree =
            self.segments.place(key).or(self.polylines.place(key)).or(self.meshes.place(key));
        in_tree.is_some() || self.planes.contains_key(&key)
    }

    /// A scene of only the shapes with these keys.
    pub fn subset(&self, keys: &KeySet) -> Self {
        let planes = self.planes.iter().filter(|(key, _)| keys.contains(**key));
        Self {
            engine: self.engine,
            segments: self.segments.subset(keys.iter()),
            planes: planes.map(|(&key, &plane)| (key, plane)).collect(),
            polylines: self.polylines.subset(keys.iter()),
            meshes: self.meshes.subset(keys.iter()),
        }
    }

    /// The key of every shape.
    pub fn keys(&self) -> impl Iterator<Item = usize> {
        let in_trees = self.segments.keys().chain(self.polylines.keys()).chain(self.meshes.keys());
        in_trees.chain(self.planes.keys().copied())
    }

    /// Every polyline and mesh.
    pub fn instances(&self) -> impl Iterator<Item = Shape<'_>> {
        let polylines = self.polylines.tree().leaves().iter().flatten().map(Shape::Polyline);
        polylines.chain(self.meshes.tree().leaves().iter().flatten().map(Shape::Mesh))
    }

    /// A distance from `point` that is well beyond every shape, or for a plane its entity.
    pub fn horizon(&self, point: DVec3) -> f64 {
        let trees = [
            self.segments.tree().bounds(),
            self.polylines.tree().bounds(),
            self.meshes.tree().bounds(),
        ];
        let corners = trees
            .into_iter()
            .filter(|bounds| !bounds.is_empty())
            .flat_map(|bounds| [bounds.min, bounds.max]);
        let points = corners
            .map(|corner| corner.as_dvec3())
            .chain(self.planes.values().map(|plane| plane.point));
        2.0 * points.fold(DVec3::ZERO, |reach, other| reach.max((other - point).abs())).length()
    }
}
