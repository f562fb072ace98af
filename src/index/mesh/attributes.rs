//! Reads vertex attributes in each format that Bevy can draw, as the GPU would decode them.

use crate::index::Fault;
use bevy::mesh::morph::MorphAttributes;
use bevy::mesh::{MeshAccessError, MeshVertexAttribute, VertexAttributeValues as Values};
use bevy::prelude::*;
use std::borrow::Cow;

/// The joints that move a vertex. Those with a weight come first, and the others are joint 0.
#[derive(Clone, Copy, Default)]
pub(crate) struct Influence {
    pub joints: [u16; 4],
    pub weights: [f32; 4],
}

impl Influence {
    pub fn iter(&self) -> impl Iterator<Item = (usize, f32)> {
        let slots = self.joints.into_iter().map(usize::from).zip(self.weights);
        slots.take_while(|&(_, weight)| weight != 0.0)
    }
}

/// A mesh that has positions on the CPU.
#[derive(Clone, Copy)]
pub(crate) struct Attributes<'a> {
    pub mesh: &'a Mesh,
    positions: &'a Values,
}

impl<'a> Attributes<'a> {
    pub fn of(mesh: &'a Mesh) -> Result<Self, Fault> {
        match mesh.try_attribute(Mesh::ATTRIBUTE_POSITION) {
            Ok(positions) => Ok(Self { mesh, positions }),
            Err(MeshAccessError::ExtractedToRenderWorld) => Err(Fault::MeshNotOnCpu),
            Err(_) => Err(Fault::MeshWithoutPositions),
        }
    }

    pub fn vertex_count(self) -> usize {
        self.positions.len()
    }

    pub fn positions(self) -> Result<Cow<'a, [Vec3]>, Fault> {
        if let Values::Float32x3(positions) = self.positions {
            return Ok(Cow::Borrowed(bytemuck::cast_slice(positions)));
        }
        let mut positions = Vec::with_capacity(self.vertex_count());
        for vertex in 0..self.vertex_count() {
            positions.push(self.position(vertex).ok_or(Fault::MeshWithoutPositions)?);
        }
        Ok(positions.into())
    }

    #[inline]
    pub fn position(self, vertex: usize) -> Option<Vec3> {
        match self.positions {
            Values::Float32x3(positions) => positions.get(vertex).map(|&it| it.into()),
            #[cfg(bevy_0_20)]
            compressed @ Values::Snorm16x4(_) => {
                let (bounds, unit) = (self.mesh.final_aabb?, floats(compressed, vertex)?.xyz());
                let (min, max) = (Vec3::from(bounds.min), Vec3::from(bounds.max));
                Some((min + max) / 2.0 + (max - min) / 2.0 * unit)
            }
            _ => None,
        }
    }

    pub fn normal(self, vertex: usize) -> Option<Vec3> {
        match self.values(Mesh::ATTRIBUTE_NORMAL)? {
            #[cfg(bevy_0_20)]
            compressed @ Values::Snorm16x2(_) => {
                Some(bevy::mesh::octahedral_decode_signed(floats(compressed, vertex)?.xy()))
            }
            normals => Some(floats(normals, vertex)?.xyz()),
        }
    }

    pub fn uv(self, vertex: usize) -> Option<Vec2> {
        let values = self.values(Mesh::ATTRIBUTE_UV_0)?;
        let uv = floats(values, vertex)?.xy();
        #[cfg(bevy_0_20)]
        if let (Values::Unorm16x2(_), Some(range)) = (values, self.mesh.final_uv_ranges[0]) {
            return Some(range.min + (range.max - range.min) * uv);
        }
        Some(uv)
    }

    /// The joint indices and weights. Bevy skins a mesh only if it has both.
    pub fn skin(self) -> Option<[&'a Values; 2]> {
        Some([
            self.values(Mesh::ATTRIBUTE_JOINT_INDEX)?,
            self.values(Mesh::ATTRIBUTE_JOINT_WEIGHT)?,
        ])
    }

    /// The index of a joint that has no weight is not used, so it may be anything.
    pub fn influence([joints, weights]: [&Values; 2], vertex: usize) -> Option<Influence> {
        let joints = match joints {
            Values::Uint8x4(joints) => joints.get(vertex)?.map(u32::from),
            Values::Uint16x4(joints) => joints.get(vertex)?.map(u32::from),
            Values::Uint32x4(joints) => *joints.get(vertex)?,
            _ => return None,
        };
        let (mut influence, weights) = (Influence::default(), floats(weights, vertex)?.to_array());
        let used = joints.into_iter().zip(weights).filter(|&(_, weight)| weight != 0.0);
        for (slot, (joint, weight)) in used.enumerate() {
            (influence.joints[slot], influence.weights[slot]) = (joint.try_into().ok()?, weight);
        }
        Some(influence)
    }

    /// Each target in turn, with an offset for every vertex.
    pub fn morph_targets(self) -> &'a [MorphAttributes] {
        self.mesh.try_morph_targets().map_or(&[], |targets| targets)
    }

    fn values(self, attribute: MeshVertexAttribute) -> Option<&'a Values> {
        self.mesh.try_attribute_option(attribute).ok()?
    }
}

/// `None` for the formats that a shader cannot read as floats.
#[inline]
fn floats(values: &Values, vertex: usize) -> Option<Vec4> {
    fn read<T: Copy, const N: usize>(
        values: &[[T; N]],
        vertex: usize,
        decode: impl Fn(T) -> f32,
    ) -> Option<Vec4> {
        let mut floats = Vec4::W;
        values.get(vertex)?.iter().enumerate().for_each(|(i, &value)| floats[i] = decode(value));
        Some(floats)
    }
    fn scaled<T: Into<f32> + Copy>(max: T) -> impl Fn(T) -> f32 {
        move |value| (value.into() / max.into()).max(-1.0)
    }
    match values {
        Values::Float32x2(values) => read(values, vertex, f32::from),
        Values::Float32x3(values) => read(values, vertex, f32::from),
        Values::Float32x4(values) => read(values, vertex, f32::from),
        Values::Float16x2(values) => read(values, vertex, f32::from),
        Values::Float16x4(values) => read(values, vertex, f32::from),
        Values::Unorm8x2(values) => read(values, vertex, scaled(u8::MAX)),
        Values::Unorm8x4(values) => read(values, vertex, scaled(u8::MAX)),
        Values::Snorm8x2(values) => read(values, vertex, scaled(i8::MAX)),
        Values::Snorm8x4(values) => read(values, vertex, scaled(i8::MAX)),
        Values::Unorm16x2(values) => read(values, vertex, scaled(u16::MAX)),
        Values::Unorm16x4(values) => read(values, vertex, scaled(u16::MAX)),
        Values::Snorm16x2(values) => read(values, vertex, scaled(i16::MAX)),
        Values::Snorm16x4(values) => read(values, vertex, scaled(i16::MAX)),
        _ => None,
    }
}
