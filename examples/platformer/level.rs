//! The map, and its tiles.

use crate::{machines, props, scenery};
use bevy::prelude::*;
use bevy_geometry_probe::prelude::*;

pub const TILE: f32 = 32.0;
pub const SIZE: UVec2 = uvec2(MAP[0].len() as u32, MAP.len() as u32);

/// Ground, slopes, one-way planks (`-`), `B`ricks, lava (`~`), coins (`o`), the `H`ero, a `C`rate,
/// chec`K`points, the `F`lag, a `f`erry, crushers (`X`), a `L`ift, a `W`heel and a `S`eesaw.
const MAP: [&str; 25] = [
    r"#                                                                      #",
    r"#                                                                      #",
    r"#                                                                      #",
    r"#                                                    o                 #",
    r"#                    o                                                 #",
    r"#                          o                                           #",
    r"#                o /####                        o                      #",
    r"#        o        /#####  ---   o           o                          #",
    r"#       BBB      /######                             W                 #",
    r"#             o /#######       ---                                     #",
    r"#              /########                    S                          #",
    r"#   F         /#########             K                       K         #",
    r"########################################~~~~~~~~~~~~~~~~~~########     #",
    r"##################################################################     #",
    r"#                            #                  ############  BB    o  #",
    r"#                            #                  ############  BB       #",
    r"#         oo                 #                  ############  BB       #",
    r"#        BBBB           o    #                                BB    o  #",
    r"#                            #        o           X    X      BB       #",
    r"#                       ##---#     o     o                    BB       #",
    r"#         oo            ##                                    BB       #",
    r"#       /####\          ## o                                  BB o     #",
    r"#  H   /######\   C     ##    K   f           K   o  o o      BB    L  #",
    r"################################~~~~~~~~~~~~############################",
    r"########################################################################",
];

/// The picture of a tile that can be broken.
#[derive(Component)]
pub struct Brick(pub UVec2);

pub fn sign_at(cell: UVec2) -> u8 {
    let row = MAP.iter().rev().nth(cell.y as usize);
    row.and_then(|row| row.as_bytes().get(cell.x as usize).copied()).unwrap_or(b'#')
}

pub fn cells() -> impl Iterator<Item = UVec2> {
    (0..SIZE.y).flat_map(|y| (0..SIZE.x).map(move |x| uvec2(x, y)))
}

pub fn centre_of(cell: UVec2) -> Vec2 {
    (cell.as_vec2() + 0.5) * TILE
}

pub fn spawn(mut commands: Commands) {
    let mut grid = TileGrid::new(SIZE, Vec2::splat(TILE));
    let uphill = grid.add_tile(Convex::hull([Vec2::ZERO, Vec2::X, Vec2::ONE]));
    let downhill = grid.add_tile(Convex::hull([Vec2::ZERO, Vec2::X, Vec2::Y]));
    for cell in cells() {
        let (sign, at) = (sign_at(cell), centre_of(cell));
        match sign {
            b'#' | b'B' => grid.set(cell, Tile::FULL),
            b'-' => grid.set(cell, Tile::ONE_WAY),
            b'/' => grid.set(cell, uphill),
            b'\\' => grid.set(cell, downhill),
            b'f' | b'X' | b'L' | b'W' | b'S' => machines::spawn(&mut commands, sign, at),
            _ => props::spawn(&mut commands, sign, at),
        }
        if sign == b'B' {
            commands.spawn((Brick(cell), scenery::brick(at)));
        }
    }
    commands.spawn((Name::new("Tiles"), grid));
}
