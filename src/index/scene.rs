//! All shapes, and the search through them that every query starts from.

use super::{
    Capsule, Fault, Path, Region, Tag, capsule::CapsuleLeaf, fault::check_points,
    instance::Instance, key, pose::Pose,
};
use crate::{
    part::{Body, Form, Part},
    shapes::{Layers, Plane},
    tree::{Beam, Cull, LiveTree, SegmentLanes, Space, dispatch},
};
use bevy::{math::DVec3, prelude::*};
use fearless_simd::{Level, Simd};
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
        let cofactors = bevy::math::DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y));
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

    #[inline]
    pub fn part(&self, space: Space) -> Part {
        let Self { point, normal, margin, tilt, .. } = *self;
        Part { form: Form::Plane { point, normal, tilt }, margin, space, mirrored: false }
    }
}

/// One part of one shape.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Found {
    pub tag: Tag,
    pub number: u32,
    pub part: Part,
}

#[derive(Clone, Copy)]
pub(crate) enum Shape<'a> {
    /// A segment or a plane.
    Single(Tag, &'a Part),
    Polyline(&'a Instance<2>),
    Mesh(&'a Instance<3>),
}

/// Visitors for queries that are not worth a copy of the search to themselves.
pub(crate) type PartVisitor<'a> = &'a mut dyn FnMut(u32, &Part, f32) -> f32;
type ShapeVisitor<'a> = &'a mut dyn FnMut(Shape, f32) -> f32;
pub(crate) type SegmentVisitor<'a> = &'a mut dyn FnMut(&Capsule, Space, f32) -> f32;

impl Shape<'_> {
    #[inline(always)]
    pub fn tag(self) -> Tag {
        match self {
            Self::Single(tag, _) => tag,
            Self::Polyline(instance) => instance.tag,
            Self::Mesh(instance) => instance.tag,
        }
    }

    /// Calls `visit` with the number of each part that may be within the limit, the part and the
    /// limit so far. It returns the new limit, as does this.
    #[inline(always)]
    pub fn visit_parts_inline(
        self,
        engine: Engine,
        region: &impl Region,
        limit: f32,
        mut visit: impl FnMut(u32, &Part, f32) -> f32,
    ) -> f32 {
        match self {
            Self::Single(_, part) => visit(0, part, limit),
            Self::Polyline(instance) => instance.visit_parts(engine, region, limit, visit),
            Self::Mesh(instance) => instance.visit_parts(engine, region, limit, visit),
        }
    }

    #[inline]
    pub fn visit_parts(
        self,
        engine: Engine,
        region: &impl Region,
        limit: f32,
        mut visit: impl FnMut(u32, &Part, f32) -> f32,
    ) -> f32 {
        self.visit_parts_inline(engine, region, limit, &mut visit as PartVisitor)
    }

    /// The same for many rays at once. `visit` also gets the ray's index.
    #[inline]
    pub fn visit_parts_on_paths(
        self,
        engine: Engine,
        paths: &[Path],
        limits: &mut [f32],
        mut visit: impl FnMut(usize, u32, &Part, f32) -> f32,
    ) {
        match self {
            Self::Single(_, part) => limits
                .iter_mut()
                .enumerate()
                .for_each(|(ray, limit)| *limit = visit(ray, 0, part, *limit)),
            Self::Polyline(instance) => instance.visit_parts_on_paths(engine, paths, limits, visit),
            Self::Mesh(instance) => instance.visit_parts_on_paths(engine, paths, limits, visit),
        }
    }

    /// Whether the shape has an inside, and the point is in it or on its surface.
    pub fn contains(self, engine: Engine, point: DVec3) -> bool {
        match self {
            Self::Single(_, part) => {
                let body = Body::point(point);
                part.radius() > 0.0 && part.distance(&body) <= part.tolerance(&body)
            }
            Self::Polyline(instance) => instance.contains(engine, point),
            Self::Mesh(instance) => instance.contains(engine, point),
        }
    }
}

type Instances<const CORNERS: usize> = LiveTree<Option<Instance<CORNERS>>>;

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
            engine: Engine { level: Level::new(), space },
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

    pub fn segment(&self, entity: Entity) -> Option<Capsule> {
        self.segments.get(key(entity)).filter(|capsule| capsule.tag.entity == entity)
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

    /// Calls `visit` with each shape on `layers` that may be within the limit, and the limit so far.
    /// It returns the new limit, or `STOP`.
    #[inline(always)]
    pub fn visit_shapes_inline(
        &self,
        region: &impl Region,
        layers: Layers,
        limit: f32,
        mut visit: impl FnMut(Shape, f32) -> f32,
    ) -> f32 {
        let mut limit = self.visit_planes(layers, limit, &mut visit);
        if self.segments.len() > 0 && limit >= 0.0 {
            limit = self.visit_segments(
                region.cull(),
                layers,
                limit,
                #[inline(always)]
                |capsule, space, limit| {
                    visit(Shape::Single(capsule.tag, &capsule.part(space)), limit)
                },
            );
        }
        self.visit_instances(region, layers, limit, visit)
    }

    #[inline]
    pub fn visit_shapes(
        &self,
        region: &impl Region,
        layers: Layers,
        limit: f32,
        mut visit: impl FnMut(Shape, f32) -> f32,
    ) -> f32 {
        self.visit_shapes_inline(region, layers, limit, &mut visit as ShapeVisitor)
    }

    #[inline(always)]
    pub fn visit_planes(
        &self,
        layers: Layers,
        mut limit: f32,
        mut visit: impl FnMut(Shape, f32) -> f32,
    ) -> f32 {
        if self.planes.is_empty() {
            return limit;
        }
        for plane in self.planes.values() {
            if plane.tag.is_on(layers) && limit >= 0.0 {
                limit = visit(Shape::Single(plane.tag, &plane.part(self.space())), limit);
            }
        }
        limit
    }

    #[inline(never)]
    pub fn visit_segments(
        &self,
        cull: &impl Cull,
        layers: Layers,
        limit: f32,
        mut visit: impl FnMut(&Capsule, Space, f32) -> f32,
    ) -> f32 {
        dispatch!(self.engine.level, self.space(), |simd, D| {
            self.segments.tree().walk::<_, D>(
                simd,
                cull,
                layers.0,
                limit,
                #[inline(always)]
                |leaf, limit| self.visit_leaf::<_, D>(simd, cull, layers, leaf, limit, &mut visit),
            )
        })
    }

    /// The same for many rays at once. `visit` also gets the ray's index.
    pub fn visit_segments_on_paths(
        &self,
        paths: &[Path],
        layers: Layers,
        limits: &mut [f32],
        mut visit: impl FnMut(usize, &Capsule, Space, f32) -> f32,
    ) {
        let beams: Vec<Beam> = paths.iter().map(|path| *path.cull()).collect();
        dispatch!(self.engine.level, self.space(), |simd, D| {
            self.segments.tree().walk_many::<_, D>(
                simd,
                &beams,
                limits,
                layers.0,
                #[inline(always)]
                |ray, leaf, limit| {
                    self.visit_leaf::<_, D>(
                        simd,
                        &beams[ray],
                        layers,
                        leaf,
                        limit,
                        #[inline(always)]
                        |capsule, space, limit| visit(ray, capsule, space, limit),
                    )
                },
            )
        });
    }

    #[inline(always)]
    fn visit_leaf<S: Simd, const D: usize>(
        &self,
        simd: S,
        cull: &impl Cull,
        layers: Layers,
        leaf: usize,
        limit: f32,
        mut visit: impl FnMut(&Capsule, Space, f32) -> f32,
    ) -> f32 {
        let leaf = &self.segments.tree().leaves()[leaf];
        let survivors = leaf.cull_on::<S, D>(simd, cull, layers.0, cull.bound(limit));
        survivors.visit(
            simd,
            cull,
            limit,
            #[inline(always)]
            |lane, limit| visit(&leaf.get_in::<D>(lane), Space::with_axes(D), limit),
        )
    }

    #[inline(always)]
    pub fn visit_instances(
        &self,
        region: &impl Region,
        layers: Layers,
        limit: f32,
        mut visit: impl FnMut(Shape, f32) -> f32,
    ) -> f32 {
        let limit = self.visit_each(
            &self.polylines,
            region.cull(),
            layers,
            limit,
            #[inline(always)]
            |instance, limit| visit(Shape::Polyline(instance), limit),
        );
        self.visit_each(
            &self.meshes,
            region.cull(),
            layers,
            limit,
            #[inline(always)]
            |instance, limit| visit(Shape::Mesh(instance), limit),
        )
    }

    #[inline(always)]
    fn visit_each<const CORNERS: usize>(
        &self,
        instances: &Instances<CORNERS>,
        cull: &impl Cull,
        layers: Layers,
        limit: f32,
        mut visit: impl FnMut(&Instance<CORNERS>, f32) -> f32,
    ) -> f32 {
        match instances.tree().leaves() {
            _ if instances.len() == 0 || limit < 0.0 => limit,
            // The root of the one instance's own tree does the same culling.
            [Some(only)] if only.tag.is_on(layers) => visit(only, limit),
            _ => self.walk_instances(instances, cull, layers, limit, &mut visit),
        }
    }

    #[inline(never)]
    fn walk_instances<const CORNERS: usize>(
        &self,
        instances: &Instances<CORNERS>,
        cull: &impl Cull,
        layers: Layers,
        limit: f32,
        visit: &mut dyn FnMut(&Instance<CORNERS>, f32) -> f32,
    ) -> f32 {
        let tree = instances.tree();
        dispatch!(self.engine.level, self.space(), |simd, D| {
            tree.walk::<_, D>(
                simd,
                cull,
                layers.0,
                limit,
                #[inline(always)]
                |leaf, limit| {
                    tree.leaves()[leaf].as_ref().map_or(limit, |instance| visit(instance, limit))
                },
            )
        })
    }
}
