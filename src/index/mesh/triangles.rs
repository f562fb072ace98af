//! The triangles of a mesh asset: a list or a strip, with or without indices.

use super::Attributes;
use crate::bvh::Indexed;
use crate::index::surface::{Source, are_in_range};
use crate::index::{Fault, fault::check_points};
use bevy::mesh::{Indices, PrimitiveTopology};
use bevy::prelude::*;
use core::hash::Hash;
use fixedbitset::FixedBitSet;
use std::borrow::Cow;

/// The triangles of a strip that run the other way round: every second one since it last restarted.
#[derive(Default)]
pub(crate) struct Reversals(FixedBitSet);

#[derive(Clone, Copy, Hash)]
enum IndexList<'a> {
    /// So many vertices, in order.
    Implied(usize),
    Short(&'a [u16]),
    Long(&'a [u32]),
}

/// Which vertices each triangle has.
#[derive(Clone, Copy, Hash)]
pub(crate) struct Links<'a> {
    indices: IndexList<'a>,
    is_strip: bool,
}

impl<'a> Links<'a> {
    pub fn of(attributes: Attributes<'a>) -> Result<Self, Fault> {
        let is_strip = match attributes.mesh.primitive_topology() {
            PrimitiveTopology::TriangleList => false,
            PrimitiveTopology::TriangleStrip => true,
            _ => return Err(Fault::MeshNotTriangles),
        };
        let indices = match attributes.mesh.try_indices_option().map_err(|_| Fault::MeshNotOnCpu)? {
            None => IndexList::Implied(attributes.vertex_count()),
            Some(Indices::U16(list)) => IndexList::Short(list),
            Some(Indices::U32(list)) => IndexList::Long(list),
        };
        Ok(Self { indices, is_strip })
    }

    /// Triangles are numbered below this.
    #[inline]
    pub fn count(self) -> usize {
        if self.is_strip { self.len().saturating_sub(2) } else { self.len() / 3 }
    }

    #[inline(always)]
    pub fn vertices(self, part: usize, reversals: &Reversals) -> [u32; 3] {
        let first = if self.is_strip { part } else { 3 * part };
        let [a, b, c] = match self.indices {
            IndexList::Implied(_) => [first as u32, first as u32 + 1, first as u32 + 2],
            IndexList::Short(list) => {
                let three = &list[first..first + 3];
                [three[0].into(), three[1].into(), three[2].into()]
            }
            IndexList::Long(list) => {
                let three = &list[first..first + 3];
                [three[0], three[1], three[2]]
            }
        };
        if self.is_strip && reversals.0.contains(part) { [b, a, c] } else { [a, b, c] }
    }

    pub(in crate::index) fn reversals(self) -> Reversals {
        let count = if self.is_strip { self.count() } else { 0 };
        let (mut bits, mut is_reversed) = (FixedBitSet::with_capacity(count), true);
        for part in 0..count {
            is_reversed = self.index(part).is_none() || !is_reversed;
            bits.set(part, is_reversed);
        }
        Reversals(bits)
    }

    #[inline]
    fn len(self) -> usize {
        match self.indices {
            IndexList::Implied(len) => len,
            IndexList::Short(list) => list.len(),
            IndexList::Long(list) => list.len(),
        }
    }

    /// `None` for the largest index of its type, which ends one strip and starts another.
    #[inline]
    fn index(self, at: usize) -> Option<usize> {
        let (index, restart) = match self.indices {
            IndexList::Implied(_) => return Some(at),
            IndexList::Short(list) => (list[at].into(), u16::MAX.into()),
            IndexList::Long(list) => (list[at], u32::MAX),
        };
        (!self.is_strip || index != restart).then_some(index as usize)
    }

    /// A quick test that is false if a strip restarts.
    fn are_all_below(self, limit: usize) -> bool {
        let greatest = match self.indices {
            IndexList::Implied(_) => return true,
            IndexList::Short(list) => list.iter().fold(0, |max, &index| index.max(max)).into(),
            IndexList::Long(list) => list.iter().fold(0, |max, &index| index.max(max)),
        };
        (greatest as usize) < limit
    }
}

pub(in crate::index) struct Triangles<'a> {
    positions: Cow<'a, [Vec3]>,
    links: Links<'a>,
    pub reversals: Reversals,
}

impl<'a> Triangles<'a> {
    pub fn of(attributes: Attributes<'a>) -> Result<Self, Fault> {
        let links = Links::of(attributes)?;
        Ok(Self { positions: attributes.positions()?, links, reversals: links.reversals() })
    }
}

impl Indexed<3> for Triangles<'_> {
    fn count(&self) -> usize {
        self.links.count()
    }

    #[inline(always)]
    fn has_part(&self, part: usize) -> bool {
        !self.links.is_strip || (part..part + 3).all(|at| self.links.index(at).is_some())
    }

    #[inline(always)]
    fn vertices(&self, part: usize) -> [u32; 3] {
        self.links.vertices(part, &self.reversals)
    }

    #[inline(always)]
    fn position(&self, vertex: u32) -> Vec3 {
        self.positions[vertex as usize]
    }
}

impl Source<3> for Triangles<'_> {
    fn positions(&self) -> &[Vec3] {
        &self.positions
    }

    fn links(&self) -> impl Hash + Send {
        self.links
    }

    fn check(&self) -> Result<(), Fault> {
        let (links, vertices) = (self.links, self.positions.len());
        let used = || (0..links.len()).filter_map(|at| links.index(at));
        if !links.are_all_below(vertices)
            && let Some(index) = used().find(|&index| index >= vertices)
        {
            return Err(Fault::MeshBadIndex { index, vertices });
        }
        // A bad vertex does no harm unless it is used.
        if are_in_range(&self.positions) {
            return Ok(());
        }
        used().try_for_each(|index| check_points(&[self.positions[index]]))
    }
}
