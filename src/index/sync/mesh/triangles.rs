//! Reads the triangles of a mesh asset into a tree.

use crate::index::{Fault, fault::check_points, surface::Surface};
use crate::space::Space;
use bevy::mesh::{Indices, MeshAccessError, PrimitiveTopology};
use bevy::prelude::*;

pub(super) fn read(mesh: &Mesh) -> Result<Option<Surface<3>>, Fault> {
    let fault = |error| match error {
        MeshAccessError::ExtractedToRenderWorld => Fault::MeshNotOnCpu,
        _ => Fault::MeshWithoutPositions,
    };
    let is_strip = match mesh.primitive_topology() {
        PrimitiveTopology::TriangleList => false,
        PrimitiveTopology::TriangleStrip => true,
        _ => return Err(Fault::MeshNotTriangles),
    };
    let positions = mesh.try_attribute(Mesh::ATTRIBUTE_POSITION).map_err(fault)?;
    let positions = positions.as_float3().ok_or(Fault::MeshWithoutPositions)?;
    let indices = mesh.try_indices_option().map_err(fault)?;
    let count = indices.map_or(positions.len(), Indices::len);
    // The largest index of its type ends one strip and starts another.
    let index = |i: usize| match indices {
        None => Some(i),
        Some(Indices::U16(list)) => (!is_strip || list[i] != u16::MAX).then(|| list[i].into()),
        Some(Indices::U32(list)) => (!is_strip || list[i] != u32::MAX).then(|| list[i] as usize),
    };
    if let Some(index) = (0..count).filter_map(index).find(|&index| index >= positions.len()) {
        return Err(Fault::MeshBadIndex { index, vertices: positions.len() });
    }
    // A bad vertex does no harm unless it is used.
    let check = |position: &[f32; 3]| check_points(&[Vec3::from(*position)]);
    if positions.iter().try_for_each(check).is_err() {
        (0..count).filter_map(index).try_for_each(|index| check(&positions[index]))?;
    }
    let triangles: Vec<[usize; 3]> = if is_strip {
        // Every second triangle of a strip runs the other way round.
        let mut is_reversed = true;
        let triangle = |first: usize| {
            is_reversed = index(first).is_none() || !is_reversed;
            let [a, b, c] = [first, first + 1, first + 2].map(|i| index(i).unwrap_or(usize::MAX));
            if is_reversed { [b, a, c] } else { [a, b, c] }
        };
        (0..count.saturating_sub(2)).map(triangle).collect()
    } else {
        let corner = |i: usize| index(i).unwrap_or(usize::MAX);
        (0..count / 3)
            .map(|part| [corner(3 * part), corner(3 * part + 1), corner(3 * part + 2)])
            .collect()
    };
    Surface::build(
        Space::Spatial,
        triangles.len(),
        #[inline(always)]
        |part| {
            let [a, b, c] = triangles[part];
            Some([
                Vec3::from(*positions.get(a)?),
                Vec3::from(*positions.get(b)?),
                Vec3::from(*positions.get(c)?),
            ])
        },
    )
}
