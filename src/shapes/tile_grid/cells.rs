//! The cells of a grid, and which regions of it are occupied.
//!
//! Cells are in Morton order within *blocks* of 2¹⁸, and a block is 64 *chunks*. Both are shared and
//! copied on write, so the index can keep a snapshot of a grid without copying its cells.

use crate::bvh::Occupancy;
use bevy::prelude::*;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

pub(crate) const MAX_SIDE: u32 = 1 << 20;
pub(crate) const MAX_CELLS: u64 = 1 << 31;

/// Levels of the octree. Each takes three bits of a Morton code.
const CHUNK_LEVEL: usize = 4;
const BLOCK_LEVEL: usize = 6;
const CHUNK_CELLS: usize = 1 << (3 * CHUNK_LEVEL);

#[derive(Clone, PartialEq, Eq, Reflect, Serialize, Deserialize)]
#[reflect(opaque, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Runs", into = "Runs")]
#[type_path = "bevy_geometry_probe"]
pub(crate) struct Cells {
    size: UVec3,
    /// Blocks on each axis. Zero if the grid is too large.
    block_counts: UVec3,
    /// By x, then y, then z. Empty blocks and chunks are `None`.
    blocks: Vec<Option<Arc<Block>>>,
}

#[derive(Clone, PartialEq, Eq)]
struct Block {
    chunks: [Option<Arc<Chunk>>; 64],
    masks: Masks<{ 1 + 8 }>,
}

#[derive(Clone, PartialEq, Eq)]
struct Chunk {
    tiles: [u8; CHUNK_CELLS],
    masks: Masks<{ 1 + 8 + 64 + 512 }>,
}

/// A complete octree, in the order of a heap. Each node has a bit for each occupied child.
#[derive(Clone, PartialEq, Eq)]
struct Masks<const N: usize>([u8; N]);

impl<const N: usize> Masks<N> {
    /// The node with this index among those at `depth`.
    #[inline(always)]
    fn get(&self, depth: usize, index: usize) -> u8 {
        self.0[[0, 1, 9, 73][depth] + index]
    }

    /// Marks one of the items below the lowest nodes. Returns whether any is now occupied.
    #[inline]
    fn set(&mut self, item: usize, mut is_occupied: bool) -> bool {
        let mut child = N + item;
        while child > 0 {
            let (parent, bit) = ((child - 1) / 8, 1 << ((child - 1) % 8));
            self.0[parent] = if is_occupied { self.0[parent] | bit } else { self.0[parent] & !bit };
            (child, is_occupied) = (parent, self.0[parent] != 0);
        }
        is_occupied
    }
}

/// The bits of each number, moved to every `AXES`th place.
const fn spread<const N: usize>(axes: usize) -> [u32; N] {
    let (mut table, mut number) = ([0; N], 1);
    while number < N {
        table[number] = table[number / 2] << axes | number as u32 & 1;
        number += 1;
    }
    table
}

impl Cells {
    pub fn new(size: UVec3) -> Self {
        let mut cells = Self { size, block_counts: UVec3::ZERO, blocks: Vec::new() };
        if !cells.is_too_large() {
            cells.block_counts = size.map(|side| side.div_ceil(1 << cells.block_bits()));
            cells.blocks.resize(cells.block_counts.element_product() as usize, None);
        }
        cells
    }

    pub fn is_too_large(&self) -> bool {
        self.size.max_element() > MAX_SIDE || self.size.as_u64vec3().element_product() > MAX_CELLS
    }

    /// A block is 2 to this power of cells on each side.
    #[inline(always)]
    fn block_bits(&self) -> u32 {
        if self.axes() == 2 { 9 } else { 6 }
    }

    #[inline(always)]
    fn block_index(&self, cell: UVec3) -> usize {
        let (UVec3 { x, y, z }, counts) = (cell >> self.block_bits(), self.block_counts);
        (x + counts.x * (y + counts.y * z)) as usize
    }

    /// The index of a cell's block, and its Morton code in that block. `None` outside the grid.
    #[inline(always)]
    fn locate(&self, cell: UVec3) -> Option<(usize, usize)> {
        static PAIRS: [u32; 512] = spread(2);
        static TRIPLES: [u32; 64] = spread(3);
        let [x, y, z] = cell.to_array().map(|coordinate| coordinate as usize);
        let code = match self.axes() {
            2 => PAIRS[x % 512] | PAIRS[y % 512] << 1,
            _ => TRIPLES[x % 64] | TRIPLES[y % 64] << 1 | TRIPLES[z % 64] << 2,
        };
        let is_inside = cell.cmplt(self.size).all() && !self.blocks.is_empty();
        is_inside.then(|| (self.block_index(cell), code as usize))
    }

    #[inline(always)]
    fn chunk(&self, block: usize, code: usize) -> Option<&Chunk> {
        self.blocks[block].as_ref()?.chunks[code / CHUNK_CELLS % 64].as_deref()
    }

    #[inline]
    pub fn get(&self, cell: UVec3) -> u8 {
        let tile = |(block, code)| Some(self.chunk(block, code)?.tiles[code % CHUNK_CELLS]);
        self.locate(cell).and_then(tile).unwrap_or(0)
    }

    pub fn set(&mut self, cell: UVec3, tile: u8) {
        let Some((index, code)) = self.locate(cell).filter(|_| self.get(cell) != tile) else {
            return;
        };
        let (chunk_index, place) = (code / CHUNK_CELLS, code % CHUNK_CELLS);
        let empty = || Arc::new(Block { chunks: [const { None }; 64], masks: Masks([0; _]) });
        let block = Arc::make_mut(self.blocks[index].get_or_insert_with(empty));
        let empty = || Arc::new(Chunk { tiles: [0; _], masks: Masks([0; _]) });
        let chunk = Arc::make_mut(block.chunks[chunk_index].get_or_insert_with(empty));
        chunk.tiles[place] = tile;
        let is_occupied = chunk.masks.set(place, tile != 0);
        if !is_occupied {
            block.chunks[chunk_index] = None;
        }
        if !block.masks.set(chunk_index, is_occupied) {
            self.blocks[index] = None;
        }
    }

    fn chunk_size(&self) -> UVec3 {
        if self.axes() == 2 { uvec3(64, 64, 1) } else { UVec3::splat(16) }
    }

    /// It skips empty chunks.
    pub fn occupied(&self) -> impl Iterator<Item = (UVec3, u8)> {
        let below =
            |UVec3 { x, y, z }| (0..x * y * z).map(move |i| uvec3(i % x, i / x % y, i / x / y));
        let size = self.chunk_size();
        let count =
            if self.blocks.is_empty() { UVec3::ZERO } else { (self.size + size - 1) / size };
        let is_stored = |&corner: &UVec3| {
            self.locate(corner).is_some_and(|(block, code)| self.chunk(block, code).is_some())
        };
        let chunks = below(count).map(move |chunk| chunk * size).filter(is_stored);
        let cells = chunks.flat_map(move |corner| below(size).map(move |it| corner + it));
        cells.map(|cell| (cell, self.get(cell))).filter(|&(_, tile)| tile != 0)
    }

    /// Cells are numbered by x, then y, then z.
    #[inline]
    pub fn number_of(&self, UVec3 { x, y, z }: UVec3) -> u32 {
        x + self.size.x * (y + self.size.y * z)
    }

    pub fn cell_of(&self, number: u32) -> UVec3 {
        let UVec3 { x, y, .. } = self.size.max(UVec3::ONE);
        uvec3(number % x, number / x % y, number / x / y)
    }

    fn count(&self) -> u32 {
        if self.is_too_large() { 0 } else { self.size.as_u64vec3().element_product() as u32 }
    }
}

impl Occupancy for Cells {
    #[inline(always)]
    fn size(&self) -> UVec3 {
        self.size
    }

    #[inline(always)]
    fn code(&self, cell: UVec3) -> usize {
        self.locate(cell).map_or(0, |(_, code)| code)
    }

    #[inline(always)]
    fn children(&self, level: usize, corner: UVec3, code: usize) -> Option<u8> {
        let index = |top: usize| (code % (1 << (3 * top))) >> (3 * level);
        if level > BLOCK_LEVEL {
            return None;
        }
        let block = self.block_index(corner);
        Some(if level > CHUNK_LEVEL {
            let masks = self.blocks[block].as_ref().map(|block| &block.masks);
            masks.map_or(0, |masks| masks.get(BLOCK_LEVEL - level, index(BLOCK_LEVEL)))
        } else {
            let chunk = self.chunk(block, code);
            chunk.map_or(0, |chunk| chunk.masks.get(CHUNK_LEVEL - level, index(CHUNK_LEVEL)))
        })
    }
}

impl core::fmt::Debug for Cells {
    fn fmt(&self, f: &mut core::fmt::Formatter) -> core::fmt::Result {
        f.debug_struct("Cells").field("size", &self.size).finish_non_exhaustive()
    }
}

/// Cells as a scene file holds them.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Runs {
    size: [u32; 3],
    /// A count and a tile, in the order of the cells' numbers. Cells after the last run are empty.
    runs: Vec<(u32, u8)>,
}

impl From<Cells> for Runs {
    fn from(cells: Cells) -> Self {
        let (mut runs, mut number) = (Vec::<(u32, u8)>::new(), 0);
        let chunk_side = cells.chunk_size().x;
        while number < cells.count() {
            let cell = cells.cell_of(number);
            let is_skipped =
                cells.locate(cell).is_some_and(|(block, code)| cells.chunk(block, code).is_none());
            let count = if is_skipped {
                (cells.size.x - cell.x).min(chunk_side - cell.x % chunk_side)
            } else {
                1
            };
            match (runs.last_mut(), cells.get(cell)) {
                (Some(last), tile) if last.1 == tile => last.0 += count,
                (_, tile) => runs.push((count, tile)),
            }
            number += count;
        }
        runs.pop_if(|last| last.1 == 0);
        Self { size: cells.size.into(), runs }
    }
}

impl TryFrom<Runs> for Cells {
    type Error = String;

    fn try_from(Runs { size, runs }: Runs) -> Result<Self, String> {
        let (mut cells, mut first) = (Self::new(size.into()), 0);
        let total: u64 = runs.iter().map(|run| u64::from(run.0)).sum();
        if total > cells.count().into() {
            return Err(format!(
                "the runs hold {total} cells, but the grid has room for {}",
                cells.count()
            ));
        }
        for (count, tile) in runs {
            if tile != 0 {
                (first..first + count).for_each(|number| cells.set(cells.cell_of(number), tile));
            }
            first += count;
        }
        Ok(cells)
    }
}
