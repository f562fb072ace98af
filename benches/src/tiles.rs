//! Rays and box slides in a `TileGrid` against avian's voxels, and the cost of an edit.

use crate::{
    apps,
    contenders::{Avian2d, Avian3d, Course, Form, Slider},
    inputs::Inputs,
    table::{Goal, each, race, row},
};
use bevy::prelude::*;
use bevy_geometry_probe::prelude::*;

const FLAT_CAVES: &str = "caves 1024×256";
const DEEP_CAVES: &str = "caves 128×64×128";
const FULL_MAP: &str = "full 8400×2400";

pub fn run(inputs: &Inputs) {
    if inputs.wants(FLAT_CAVES) {
        flat_caves(uvec2(1024, 256));
    }
    if inputs.wants(DEEP_CAVES) {
        deep_caves(uvec3(128, 64, 128));
    }
    if inputs.wants(FULL_MAP) {
        edits([uvec2(8400, 2400), uvec2(200, 60)]);
    }
}

fn cells(size: UVec3) -> impl Iterator<Item = UVec3> {
    (0..size.z)
        .flat_map(move |z| (0..size.y).flat_map(move |y| (0..size.x).map(move |x| uvec3(x, y, z))))
}

/// The full cells of hills about three quarters as high as the map, with winding caves under them.
fn terrain(size: UVec3) -> Vec<UVec3> {
    let is_full = |cell: &UVec3| {
        let at = cell.as_vec3();
        let hills = 0.1 * (0.05 * at.x).sin() * (0.07 * at.z).cos()
            + 0.03 * (0.19 * at.x + 0.13 * at.z).sin();
        let warped = at * vec3(0.17, 0.29, 0.21) + 1.5 * (0.11 * at.yzx()).map(f32::sin);
        at.y < (0.75 + hills) * size.y as f32 && warped.map(f32::sin).element_sum() < 0.6
    };
    cells(size).filter(is_full).collect()
}

fn grid_app<const N: usize>(grid: TileGrid) -> (App, Entity) {
    let mut app = apps::ours::<N>(Layers::NONE);
    let entity = app.world_mut().spawn(grid).id();
    sync_geometry(app.world_mut());
    (app, entity)
}

fn against_avian<const N: usize>(course: &Course<N>, avian: &impl Slider) {
    course.rays("Ray of 50 m in tiles", avian, Goal::Faster(3.0));
    course.slides("Box `move_and_slide` in tiles", avian, Goal::Faster(3.0));
    // In 3D, avian's sweeps miss too many of the voxels to be compared.
    if N == 2 {
        course.sweeps("Box `sweep` in tiles", avian, Goal::None);
    }
}

fn flat_caves(size: UVec2) {
    let (full, mut grid) = (terrain(size.extend(1)), TileGrid::new(size, Vec2::ONE));
    for cell in &full {
        grid.set(cell.xy(), Tile::FULL);
    }
    let (mut app, _) = grid_app::<2>(grid);
    let course =
        Course::<2>::new(FLAT_CAVES, &mut app, (Vec3::ZERO, size.extend(0).as_vec3()), Form::Box);
    let full: Vec<IVec2> = full.iter().map(|cell| cell.xy().as_ivec2()).collect();
    let voxels = avian2d::prelude::Collider::voxels(Vec2::ONE, &full);
    Avian2d::with([(voxels, Transform::IDENTITY)], |avian| against_avian(&course, avian));
}

fn deep_caves(size: UVec3) {
    let (full, mut grid) = (terrain(size), TileGrid::new(size, Vec3::ONE));
    for &cell in &full {
        grid.set(cell, Tile::FULL);
    }
    let (mut app, _) = grid_app::<3>(grid);
    let course = Course::<3>::new(DEEP_CAVES, &mut app, (Vec3::ZERO, size.as_vec3()), Form::Box);
    let full: Vec<IVec3> = full.into_iter().map(UVec3::as_ivec3).collect();
    let voxels = avian3d::prelude::Collider::voxels(Vec3::ONE, &full);
    Avian3d::with([(voxels, Transform::IDENTITY)], |avian| against_avian(&course, avian));
}

fn full_map(size: UVec2) -> TileGrid {
    let mut grid = TileGrid::new(size, Vec2::ONE);
    for cell in cells(size.extend(1)) {
        grid.set(cell.xy(), Tile::FULL);
    }
    grid
}

/// Digs out 250 cells from all over the map and fills them again, so that every round has work to do.
fn digs(size: UVec2) -> Vec<(UVec2, Tile)> {
    let mut rng = fastrand::Rng::with_seed(5);
    let cells: Vec<UVec2> = (0..250).map(|_| uvec2(rng.u32(..size.x), rng.u32(..size.y))).collect();
    let set_all = |tile| cells.iter().map(move |&cell| (cell, tile));
    set_all(Tile::EMPTY).chain(set_all(Tile::FULL)).collect()
}

fn edits(sizes: [UVec2; 2]) {
    let report = |work, [large, small]: [f64; 2]| {
        row(work, FULL_MAP, large, ("200×60", small), Goal::Within(2.0));
    };
    let ([mut large, mut small], [in_large, in_small]) = (sizes.map(full_map), sizes.map(digs));
    // One pass is too short to time.
    let times = race([
        &mut each(&in_large.repeat(100), |(cell, tile)| large.set(cell, tile)),
        &mut each(&in_small.repeat(100), |(cell, tile)| small.set(cell, tile)),
    ]);
    report("`TileGrid::set`", times);

    let set_and_sync = |grid| {
        let (mut app, entity) = grid_app::<2>(grid);
        move |(cell, tile): (UVec2, Tile)| {
            app.world_mut().get_mut::<TileGrid>(entity).expect("it was spawned").set(cell, tile);
            sync_geometry(app.world_mut());
        }
    };
    let times = race([
        &mut each(&in_large, set_and_sync(large)),
        &mut each(&in_small, set_and_sync(small)),
    ]);
    report("`TileGrid::set` and a sync", times);
}
