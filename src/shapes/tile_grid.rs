//! Tile maps and voxels.

mod cells;

pub(crate) use cells::{MAX_CELLS, MAX_SIDE};

use super::Convex;
use crate::bvh::Occupancy;
use crate::math::{Vector, vector::Sealed};
use bevy::prelude::*;
use cells::Cells;

/// The most shapes that [`TileGrid::add_tile`] can give a [`Tile`].
pub(crate) const MAX_ADDED_TILES: usize = 256 - Tile::FIRST_ADDED;

/// A tile map in 2D, or voxels in 3D. Cell 0 has its low corner at the entity's origin, and each
/// cell that is not empty is a solid *part*.
///
/// A cell takes about a byte, and empty regions take none. Setting one costs the same in any size of
/// map.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_geometry_probe::prelude::*;
/// # let mut world = World::new();
/// let mut map = TileGrid::new(uvec2(200, 60), vec2(16.0, 16.0));
/// let slope = map.add_tile(Convex::hull([Vec2::ZERO, Vec2::X, Vec2::ONE]));
/// (0..200).for_each(|x| map.set(uvec2(x, 0), Tile::FULL));
/// map.set(uvec2(10, 1), slope);
/// map.set(uvec2(14, 4), Tile::ONE_WAY);
/// world.spawn(map);
/// ```
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_geometry_probe"]
#[require(Transform)]
pub struct TileGrid {
    cell_size: Vec3,
    added_tiles: Vec<Convex>,
    pub(crate) cells: Cells,
}

/// What fills a cell of a [`TileGrid`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reflect)]
#[reflect(Clone, Debug, Default, PartialEq, Hash)]
#[type_path = "bevy_geometry_probe"]
pub struct Tile(u8);

impl Tile {
    /// Nothing.
    pub const EMPTY: Self = Self(0);
    /// The whole cell.
    pub const FULL: Self = Self(1);
    /// Only the cell's top, which acts as a [`OneWay`](super::OneWay) shape.
    pub const ONE_WAY: Self = Self(2);

    const FIRST_ADDED: usize = 3;

    fn added(index: usize) -> Self {
        u8::try_from(Self::FIRST_ADDED + index).map_or(Self::EMPTY, Self)
    }
}

/// [`UVec2`], [`UVec3`], [`IVec2`] or [`IVec3`]. A 2D cell has a z of 0.
pub trait Cell: Sealed + Copy {
    #[doc(hidden)]
    fn lift(self) -> UVec3;
    #[doc(hidden)]
    const IS_2D: bool;
}

macro_rules! cells {
    ($($cell:ident: $type:ty, $is_2d:literal => $lifted:expr;)*) => {$(
        impl Sealed for $type {}

        impl Cell for $type {
            const IS_2D: bool = $is_2d;

            #[inline]
            fn lift(self) -> UVec3 {
                let $cell = self;
                $lifted
            }
        }
    )*};
}

// A negative coordinate becomes one that is beyond every grid.
cells! {
    cell: UVec2, true => cell.extend(0);
    cell: UVec3, false => cell;
    cell: IVec2, true => cell.as_uvec2().extend(0);
    cell: IVec3, false => cell.as_uvec3();
}

impl TileGrid {
    /// An empty grid of up to 2²⁰ cells on each axis, and 2³¹ in all. Under the 3D plugin, cells with a
    /// 2D size are as deep as their shorter side.
    pub fn new<C: Cell, V: Vector>(cells: C, cell_size: V) -> Self {
        let (size, cell_size) = (cells.lift(), cell_size.lift());
        Self {
            cell_size: if V::IS_2D {
                cell_size.with_z(cell_size.x.min(cell_size.y))
            } else {
                cell_size
            },
            added_tiles: Vec::new(),
            cells: Cells::new(if C::IS_2D { size.with_z(1) } else { size }),
        }
    }

    /// The same grid with another number of cells. It keeps the tiles that still fit.
    #[must_use]
    pub fn resized<C: Cell>(&self, cells: C) -> Self {
        let mut resized = Self { cells: Self::new(cells, Vec3::ONE).cells, ..self.clone() };
        self.tiles().for_each(|(cell, tile)| resized.set(cell, tile));
        resized
    }

    /// How many cells there are on each axis. A 2D grid has 1 on z.
    #[inline]
    pub fn size(&self) -> UVec3 {
        self.cells.size()
    }

    /// The size of one cell, in local space.
    #[inline]
    pub fn cell_size(&self) -> Vec3 {
        self.cell_size
    }

    /// The tile in a cell. Outside the grid, [`Tile::EMPTY`].
    #[inline]
    pub fn get(&self, cell: impl Cell) -> Tile {
        Tile(self.cells.get(cell.lift()))
    }

    /// Fills a cell. Outside the grid, it does nothing.
    #[inline]
    pub fn set(&mut self, cell: impl Cell, tile: Tile) {
        self.cells.set(cell.lift(), tile.0);
    }

    /// The cell that a [`Hit`](crate::prelude::Hit)'s `part` names.
    pub fn cell_of(&self, part: u32) -> UVec3 {
        self.cells.cell_of(part)
    }

    /// The cell that holds a point in the grid's local space. `None` outside the grid. If the grid is one
    /// cell deep, z is ignored.
    pub fn cell_at(&self, point: impl Vector) -> Option<UVec3> {
        let cell = (point.lift() / self.cell_size).floor();
        let cell = if self.size().z == 1 { cell.with_z(0.0) } else { cell };
        (cell.cmpge(Vec3::ZERO) & cell.cmplt(self.size().as_vec3())).all().then(|| cell.as_uvec3())
    }

    /// The middle of a cell, in the grid's local space. For a 2D cell, its z is 0.
    pub fn centre_of<C: Cell>(&self, cell: C) -> Vec3 {
        let centre = (cell.lift().as_vec3() + 0.5) * self.cell_size;
        if C::IS_2D { centre.with_z(0.0) } else { centre }
    }

    /// Each cell that is not empty, with its tile, in no order.
    pub fn tiles(&self) -> impl Iterator<Item = (UVec3, Tile)> {
        self.cells.occupied().map(|(cell, tile)| (cell, Tile(tile)))
    }

    /// The tile for a shape, such as a slope or a half block. Draw it in the square or the cube from 0 to
    /// 1, radius included; it is stretched to each cell. A rectangle or a box is centred in the cell.
    /// Equal shapes get the same tile, and a grid can have 253.
    pub fn add_tile(&mut self, shape: Convex) -> Tile {
        let known = self.added_tiles.iter().position(|old| *old == shape);
        known.map_or_else(|| self.add_distinct_tile(shape), Tile::added)
    }

    /// The same, but always a new tile. So a game can tell ice from brick, though both are whole cells.
    pub fn add_distinct_tile(&mut self, shape: Convex) -> Tile {
        self.added_tiles.push(shape);
        Tile::added(self.added_tiles.len() - 1)
    }

    /// The tiles that [`add_tile`](Self::add_tile) gave, and their shapes.
    pub fn added_tiles(&self) -> impl ExactSizeIterator<Item = (Tile, &Convex)> {
        self.added_tiles.iter().enumerate().map(|(index, shape)| (Tile::added(index), shape))
    }

    #[inline]
    pub(crate) fn shape_of(&self, tile: Tile) -> Option<&Convex> {
        self.added_tiles.get(usize::from(tile.0).checked_sub(Tile::FIRST_ADDED)?)
    }
}

impl Default for TileGrid {
    fn default() -> Self {
        Self::new(UVec2::ZERO, Vec2::ONE)
    }
}
