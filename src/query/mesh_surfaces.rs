//! A mesh's own vertex data at a hit.

use crate::index::mesh::{Attributes, Deformation, Links};
use crate::index::{FreshnessWanted, GeometryIndex, Instance, MeshCache, key};
use crate::search::Hit;
use bevy::ecs::system::SystemParam;
use bevy::math::{Affine3A, DMat3, DVec3};
use bevy::prelude::*;

/// Gives the texture coordinate, the smooth normal and the triangle at a [`Hit`] on a mesh.
///
/// It reads `Assets<Mesh>`. A system that also edits meshes needs the two in a `ParamSet`.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_geometry_probe::prelude::*;
/// fn look(geometry: GeometryQuery, surfaces: MeshSurfaces) {
///     let hit = geometry.cast_ray(Ray3d::new(Vec3::Y, Dir3::NEG_Z), 100.0, Layers::ALL);
///     if let Some(point) = hit.and_then(|hit| surfaces.at(&hit)) {
///         info!("texel {:?}, shaded as if facing {}", point.uv, *point.normal);
///     }
/// }
/// # bevy::ecs::system::assert_is_system(look);
/// ```
#[derive(SystemParam)]
pub struct MeshSurfaces<'w, 's> {
    #[system_param(validation_message = "MeshSurfaces needs GeometryProbePlugin")]
    index: Res<'w, GeometryIndex>,
    cache: Res<'w, MeshCache>,
    assets: Option<Res<'w, Assets<Mesh>>>,
    meshes: Query<'w, 's, &'static Mesh3d>,
    _freshness: Res<'w, FreshnessWanted>,
}

/// A point on a mesh as it is drawn, in world space.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
#[non_exhaustive]
pub struct SurfacePoint {
    /// The point. For a hit that was kept from an earlier frame, it has moved with the mesh.
    pub point: Vec3,
    /// From `Mesh::ATTRIBUTE_UV_0`, if the mesh has it.
    pub uv: Option<Vec2>,
    /// The interpolated vertex normal, whichever side was hit. If the mesh has no normals, the
    /// triangle's front.
    pub normal: Dir3,
    /// The triangle's corners, in the order of [`Hit::weights`].
    pub corners: [Vec3; 3],
    /// Each corner's index in the mesh's attributes.
    pub vertices: [usize; 3],
}

impl MeshSurfaces<'_, '_> {
    /// The place on a triangle that a hit names, in the mesh's present pose.
    ///
    /// `None` if the hit is not on a mesh's surface, or if the mesh has gone or is no longer on the CPU.
    pub fn at(&self, hit: &Hit) -> Option<SurfacePoint> {
        let instance = self.index.scene.instance(key(hit.entity))?;
        let id = self.meshes.get(hit.entity).ok()?.id();
        let attributes = Attributes::of(self.assets.as_ref()?.get(id)?).ok()?;
        let (links, part) = (Links::of(attributes).ok()?, hit.part as usize);
        if instance.filter.entity != hit.entity
            || hit.weights == Vec3::ZERO
            || part >= links.count()
        {
            return None;
        }
        let vertices = links.vertices(part, self.cache.reversals(id)?).map(|it| it as usize);
        let [a, b, c] = vertices.map(|vertex| Corner::of(instance, attributes, vertex));
        let ([a, b, c], weights) = ([a?, b?, c?], hit.weights.as_dvec3());

        let blend = |[a, b, c]: [DVec3; 3]| DMat3::from_cols(a, b, c) * weights;
        let corners = [a.position, b.position, c.position];
        let point = blend(corners).as_vec3();
        let face = (b.position - a.position).cross(c.position - a.position);
        let front = if instance.frame.mirrored { -face } else { face };
        let normal =
            blend([a.normal, b.normal, c.normal]).try_normalize().or(front.try_normalize());
        let uv = |corner| Some(attributes.uv(vertices[corner])? * hit.weights[corner]);
        point.is_finite().then(|| SurfacePoint {
            point,
            uv: (0..3).map(uv).sum::<Option<Vec2>>().filter(|uv| uv.is_finite()),
            normal: normal.map_or(hit.normal, |normal| Dir3::new_unchecked(normal.as_vec3())),
            corners: corners.map(|corner| corner.as_vec3()),
            vertices,
        })
    }
}

/// A vertex in world space.
struct Corner {
    position: DVec3,
    /// Zero if it has none.
    normal: DVec3,
}

impl Corner {
    /// Bevy's vertex shader: the morph targets, then the skin, then the pose.
    fn of(instance: &Instance, attributes: Attributes, vertex: usize) -> Option<Self> {
        let (mut position, mut normal) = (attributes.position(vertex)?, attributes.normal(vertex));
        let mut skinning = Affine3A::IDENTITY;
        if let Some(posed) = instance.geometry.posed() {
            let Deformation { joints, morph_weights } = &posed.deformation;
            let targets = attributes.morph_targets().chunks_exact(attributes.vertex_count());
            for (target, &weight) in targets.zip(morph_weights).filter(|(_, it)| **it != 0.0) {
                position += target[vertex].position * weight;
                normal = normal.map(|normal| normal + target[vertex].normal * weight);
            }
            if let Some(joints) = joints {
                let influence = Attributes::influence(attributes.skin()?, vertex)?;
                let is_known = influence.iter().all(|(joint, _)| joint < joints.len());
                skinning = is_known.then(|| influence.blend(joints))?;
            }
        }
        let (matrix, translation) = (instance.frame.matrix.as_dmat3(), instance.frame.translation);
        let position = skinning.transform_point3a(position.into()).as_dvec3();
        // The inverse transpose, less its division, so that a flattened mesh still has normals.
        let linear = matrix * Mat3::from(skinning.matrix3).as_dmat3();
        let DMat3 { x_axis: x, y_axis: y, z_axis: z } = linear;
        let sign = if linear.determinant() < 0.0 { -1.0 } else { 1.0 };
        let cofactors = DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y)) * sign;
        Some(Self {
            position: matrix * position + translation.as_dvec3(),
            normal: (cofactors * normal.unwrap_or_default().as_dvec3()).normalize_or_zero(),
        })
    }
}
