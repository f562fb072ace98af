//! Bad solids, grids and bodies get a named fault or a plain answer.

use super::*;
use crate::game::*;

/// The fault of a shape, which no query may then find.
#[track_caller]
fn fault_of(shape: impl Bundle) -> Option<Fault> {
    let mut game = Game::spatial();
    game.spawn(shape);
    game.update();
    game.ask(|geometry| {
        let fault = geometry.skipped().next().map(|(_, fault)| *fault);
        assert_eq!(geometry.nearest(Vec3::ONE, FAR, ALL).is_none(), fault.is_some(), "{fault:?}");
        fault
    })
}

/// Points that are all corners of their hull.
fn ball_of(count: usize) -> impl Iterator<Item = Vec3> {
    (0..count).map(move |i| {
        let z = 1.0 - (2 * i + 1) as f32 / count as f32;
        (Vec2::from_angle(i as f32 * 2.399_963) * (1.0 - z * z).sqrt()).extend(z)
    })
}

fn bad_convexes() -> [(Convex, Fault); 5] {
    [
        (Convex::hull(Vec::<Vec3>::new()), Fault::NoPoints),
        (Convex::hull([Vec3::ZERO, Vec3::X, Vec3::NAN, Vec3::Y]), Fault::NonFiniteShape),
        (Convex::cuboid(1.0, f32::INFINITY, 1.0), Fault::NonFiniteShape),
        (Convex::rectangle(1.0, 1.0).with_radius(-1.0), Fault::NegativeRadius),
        (Convex::hull(ball_of(4200)), Fault::HullTooLarge),
    ]
}

#[test]
fn a_bad_convex_is_named_as_a_shape_and_does_nothing_as_a_body() {
    let mut game = Game::spatial();
    game.spawn(Convex::cuboid(9.0, 9.0, 9.0));
    for (convex, fault) in bad_convexes() {
        game.ask(|geometry| {
            let (at, motion) = (Vec3::X * 4.0, Vec3::NEG_X);
            assert!(geometry.overlaps(&convex, at, ALL).is_empty(), "{fault:?}");
            assert!(geometry.overlapping(&convex, at, ALL).is_empty(), "{fault:?}");
            assert!(geometry.sweep_all(&convex, at, motion, ALL).is_empty(), "{fault:?}");
            assert_eq!(geometry.sweep(&convex, at, motion, ALL), None, "{fault:?}");
            assert_eq!(geometry.move_and_slide(&convex, at, motion, ALL).position, at);
            assert_eq!(geometry.walk(&convex, at, motion, Gait::new(0.1), ALL).position, at);
        });
        assert_eq!(fault_of(convex), Some(fault));
    }
    let spun = Body::from(Cuboid::default()).rotated(Quat::NAN);
    assert!(game.ask(|geometry| geometry.overlapping(spun, Vec3::ZERO, ALL)).is_empty());
}

#[test]
fn only_the_corners_of_a_hull_count_towards_its_limit() {
    let inner = ball_of(5000).map(|point| point * 0.5);
    assert_eq!(fault_of(Convex::hull(inner.chain(ball_of(100)))), None);
}

#[test]
fn a_bad_grid_is_named() {
    let fault = |size: UVec3, cell_size: Vec3, added: &[Convex]| {
        let mut grid = TileGrid::new(size, cell_size);
        grid.set(UVec3::ZERO, Tile::FULL);
        added.iter().for_each(|tile| _ = grid.add_tile(tile.clone()));
        fault_of(grid)
    };
    for size in [uvec3((1 << 20) + 1, 1, 1), UVec3::splat(1 << 11), UVec3::MAX] {
        assert_eq!(fault(size, Vec3::ONE, &[]), Some(Fault::GridTooLarge), "{size}");
    }
    assert_eq!(fault(uvec3(1 << 20, 1, 1), Vec3::ONE, &[]), None);
    for (side, expected) in
        [(0.0, Fault::NoCellSize), (-1.0, Fault::NoCellSize), (f32::NAN, Fault::NonFiniteShape)]
    {
        assert_eq!(fault(UVec3::ONE, vec3(1.0, side, 1.0), &[]), Some(expected));
    }
    let spike = |i: u32| Convex::hull([Vec3::ZERO, Vec3::X, Vec3::Z, Vec3::Y * i as f32 / 254.0]);
    let tiles = Vec::from_iter((1..=254).map(spike));
    assert_eq!(fault(UVec3::ONE, Vec3::ONE, &tiles[..253]), None);
    assert_eq!(fault(UVec3::ONE, Vec3::ONE, &tiles), Some(Fault::TooManyTiles));
    assert_eq!(fault(UVec3::ONE, Vec3::ONE, &[spike(300)]), Some(Fault::TileOutsideCell));
}

#[test]
fn a_cell_out_of_range_is_empty_and_stays_so() {
    let mut grid = TileGrid::new(uvec2(3, 2), vec2(16.0, 8.0));
    assert_eq!((grid.size(), grid.cell_size().xy()), (uvec3(3, 2, 1), vec2(16.0, 8.0)));
    for cell in [ivec3(3, 0, 0), ivec3(-1, 1, 0), ivec3(0, 2, 0), IVec3::Z, IVec3::MIN, IVec3::MAX]
    {
        grid.set(cell, Tile::FULL);
        assert_eq!(grid.get(cell), Tile::EMPTY, "{cell}");
    }
    assert!(cells(grid.size()).all(|cell| grid.get(cell) == Tile::EMPTY));
    grid.set(ivec2(2, 1), Tile::FULL);
    assert_eq!(grid.get(uvec2(2, 1)), Tile::FULL);
}
