//! Drawing and picking of boxes, hulls, tiles and filled outlines.

use bevy::prelude::*;
use bevy_geometry_probe::prelude::*;

use crate::picking::hovered;
use crate::rig::{Rig, at};

fn full_grid(size: UVec3, cell_size: f32) -> TileGrid {
    let mut grid = TileGrid::new(size, Vec3::splat(cell_size));
    for part in 0..size.element_product() {
        grid.set(grid.cell_of(part), Tile::FULL);
    }
    grid
}

fn hovered_at(rig: &mut Rig, point: Vec3) -> Option<Entity> {
    let pixel = rig.pixel(point);
    hovered(rig, pixel).map(|(entity, _)| entity)
}

#[test]
fn a_rounded_box_is_drawn_on_its_surface() {
    for (mut rig, half, radius) in
        [(Rig::planar(), at(80.0, 40.0), 20.0), (Rig::spatial(), vec3(1.0, 0.5, 0.7), 0.3)]
    {
        rig.gizmos().fills = false;
        let convex = Convex::from(Cuboid { half_size: half }).with_radius(radius);
        rig.spawn((convex, Transform::from_scale(vec3(-1.0, 1.0, 1.0))));
        let ends = rig.lines().into_flattened();
        let heights = ends.iter().map(|end| (end.abs() - half).max(Vec3::ZERO).length() / radius);
        let (core, surface): (Vec<f32>, Vec<f32>) = heights.partition(|&height| height < 1e-3);
        assert_eq!(core.len(), if half.z == 0.0 { 0 } else { 24 });
        assert!(surface.len() > 16 && surface.iter().all(|height| (height - 1.0).abs() < 1e-3));
        rig.gizmos().convexes = false;
        rig.frames(1);
        assert!(rig.lines().is_empty());
    }
}

#[test]
fn full_tiles_are_drawn_without_their_seams() {
    let mut rig = Rig::planar();
    rig.spawn(full_grid(uvec3(3, 2, 1), 20.0));
    assert_eq!(rig.lines().len(), 10);

    let mut rig = Rig::spatial();
    let mut step = full_grid(uvec3(2, 2, 1), 1.0);
    step.set(uvec2(1, 1), Tile::EMPTY);
    rig.spawn(step);
    assert_eq!(rig.lines().len(), 2 * 8 + 6, "two L shapes, and the creases between them");
    rig.gizmos().tile_grids = false;
    rig.frames(1);
    assert!(rig.lines().is_empty());
}

#[test]
fn a_grid_stops_at_its_budget_and_hides_no_other_shape() {
    let mut rig = Rig::planar();
    rig.gizmos().max_cells = 50;
    rig.spawn(full_grid(uvec3(300, 300, 1), 1.0));
    let wall = [at(-50.0, 0.0), at(-20.0, 0.0)];
    rig.spawn(Segment::new(wall[0], wall[1]));
    assert!(rig.lines().contains(&wall) && rig.lines().len() <= 101);
}

#[test]
fn one_way_shapes_and_tiles_get_an_arrow() {
    let mut rig = Rig::planar();
    rig.spawn((Segment::new(at(-200.0, 0.0), at(-100.0, 0.0)), OneWay::default()));
    let mut grid = TileGrid::new(UVec2::ONE, Vec2::splat(40.0));
    grid.set(UVec2::ZERO, Tile::ONE_WAY);
    rig.spawn(grid);
    for foot in [at(-150.0, 0.0), at(20.0, 40.0)] {
        assert!(rig.lines().iter().any(|[from, to]| *from == foot && to.y > foot.y));
    }
    rig.gizmos().one_ways = false;
    rig.frames(1);
    assert_eq!(rig.lines().len(), 2);
}

#[test]
fn a_solid_outline_is_hatched_and_picked_inside() {
    let mut rig = Rig::planar();
    let room = rig.spawn((Polyline::from(Rectangle::from_length(200.0)), Pickable::default()));
    assert_eq!(rig.lines().len(), 4);
    assert_eq!(hovered_at(&mut rig, at(10.0, 10.0)), None);
    rig.world_mut().entity_mut(room).insert(Solid);
    rig.frames(2);
    assert!(rig.lines().len() > 20);
    assert!(rig.lines().as_flattened().iter().all(|end| end.abs().max_element() < 100.01));
    assert_eq!(hovered_at(&mut rig, at(10.0, 10.0)), Some(room));
}

#[test]
fn boxes_that_meet_are_marked() {
    let mut rig = Rig::planar();
    rig.gizmos().fills = false;
    rig.spawn(Convex::rectangle(100.0, 100.0));
    rig.spawn((Convex::rectangle(100.0, 100.0), Transform::from_xyz(60.0, 30.0, 0.0)));
    assert!(rig.lines().len() > 8);
}

#[test]
fn a_turned_box_body_is_drawn_where_its_sweep_ends() {
    let mut rig = Rig::planar();
    rig.gizmos().queries = true;
    rig.add_systems(Update, |geometry: GeometryQuery| {
        let body = Body::from(Rectangle::new(80.0, 20.0)).rotated(Rot2::degrees(90.0));
        geometry.sweep(body, Vec2::ZERO, vec2(100.0, 0.0), Layers::ALL);
    });
    rig.frames(3);
    assert!(rig.lines().as_flattened().iter().any(|end| end.distance(at(110.0, 40.0)) < 0.01));
}

#[test]
fn boxes_and_tiles_are_picked_inside_and_near_their_edges() {
    for (mut rig, unit) in [(Rig::planar(), 87.0), (Rig::spatial(), 1.0)] {
        let pose = Transform::from_xyz(-2.0 * unit, 0.0, 0.0);
        let convex = rig.spawn((Convex::rectangle(unit, unit), pose, Pickable::default()));
        let mut grid = full_grid(uvec3(2, 1, 1), unit);
        grid.set(uvec2(1, 0), Tile::EMPTY);
        let behind = Transform::from_xyz(0.0, 0.0, -unit);
        let grid = rig.spawn((grid, behind, Pickable::default()));
        for (x, y, expected) in [
            (-2.0, 0.1, Some(convex)),
            (-2.0, 0.55, Some(convex)),
            (-2.0, 0.8, None),
            (0.5, 0.5, Some(grid)),
            (1.05, 0.5, Some(grid)),
            (1.5, 0.5, None),
        ] {
            assert_eq!(hovered_at(&mut rig, at(x, y) * unit), expected, "at {x}, {y}");
        }
    }
}
