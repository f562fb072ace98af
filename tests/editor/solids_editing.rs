//! Editing, saving and loading of boxes, hulls and grids.

use bevy::input::keyboard::Key;
use bevy::prelude::*;
use bevy_geometry_probe::inspector::{load_scene, save_scene};
use bevy_geometry_probe::prelude::*;

use crate::rig::{Rig, assert_near, at};

fn triangle() -> Convex {
    Convex::hull([at(0.0, 0.0), at(100.0, 0.0), at(100.0, 100.0)]).with_radius(4.0)
}

fn map() -> TileGrid {
    let mut grid = TileGrid::new(uvec2(7, 3), Vec2::splat(40.0));
    let slope = grid.add_tile(Convex::hull([Vec2::ZERO, Vec2::X, Vec2::ONE]));
    (0..4).for_each(|x| grid.set(uvec2(x, 0), Tile::FULL));
    grid.set(uvec2(1, 1), slope);
    grid.set(uvec2(3, 2), Tile::ONE_WAY);
    grid
}

#[test]
fn each_template_is_valid_and_can_be_duplicated_and_undone() {
    for mut rig in [Rig::planar(), Rig::spatial()] {
        let count = |rig: &mut Rig| rig.count::<Convex>() + rig.count::<TileGrid>();
        for (template, kind) in [("Box", "box"), ("Hull", "hull"), ("TileGrid", "tile grid")] {
            rig.press("Add…");
            rig.press(template);
            assert!(rig.shows(kind) && !rig.shows("skipped") && !rig.lines().is_empty());
            rig.press("Duplicate");
            assert_eq!(count(&mut rig), 2);
            rig.undo();
            rig.undo();
            assert_eq!(count(&mut rig), 0);
        }
    }
}

#[test]
fn a_box_corner_snaps_to_a_tile_and_its_opposite_stays() {
    let mut rig = Rig::planar();
    rig.spawn(map());
    let pose = Transform::from_xyz(-200.0, -100.0, 3.0).with_scale(Vec3::splat(2.0));
    let entity = rig.spawn((Convex::rectangle(50.0, 30.0), pose));
    rig.click(at(-190.0, -90.0));
    assert_eq!(rig.selected(), Some(entity));
    rig.drag(at(-150.0, -70.0), at(-4.0, -3.0));
    assert_near(rig.get::<Convex>(entity).box_size().unwrap(), at(125.0, 65.0), 1e-3);
    assert_near(rig.get::<Transform>(entity).translation, vec3(-125.0, -65.0, 3.0), 1e-3);
    rig.undo();
    assert_eq!((rig.get(entity), rig.get(entity)), (Convex::rectangle(50.0, 30.0), pose));
}

#[test]
fn a_hull_is_dragged_whole_or_by_a_point_and_loses_a_point() {
    let mut rig = Rig::planar();
    let entity = rig.spawn(triangle());
    rig.drag(at(70.0, 30.0), at(-30.0, 30.0));
    assert_near(rig.get::<Transform>(entity).translation, at(-100.0, 0.0), 0.01);
    rig.drag(at(0.0, 100.0), at(20.0, 150.0));
    assert_near(rig.get::<Convex>(entity).points()[2], at(120.0, 150.0), 0.01);
    rig.tap(KeyCode::Delete, Key::Delete);
    let hull = rig.get::<Convex>(entity);
    assert_eq!((hull.points().len(), hull.radius), (2, 4.0));
}

#[test]
fn a_clicked_cell_takes_a_tile_and_a_resize_keeps_it() {
    let mut rig = Rig::planar();
    let entity = rig.spawn((map(), Transform::from_xyz(-300.0, 0.0, 0.0)));
    rig.click(at(-200.0, 20.0));
    rig.press("One-way top");
    assert_eq!(rig.get::<TileGrid>(entity).get(uvec2(2, 0)), Tile::ONE_WAY);
    rig.press("7");
    rig.type_text("900");
    rig.tap(KeyCode::Enter, Key::Enter);
    rig.frames(2);
    rig.press("Resize");
    let grid = rig.get::<TileGrid>(entity);
    assert_eq!((grid.size(), grid.get(uvec2(2, 0))), (uvec3(900, 3, 1), Tile::ONE_WAY));
    rig.undo();
    rig.undo();
    assert_eq!(rig.get::<TileGrid>(entity), map());
}

#[test]
fn solid_and_one_way_are_check_boxes() {
    let mut rig = Rig::planar();
    let entity = rig.spawn(Polyline::from(Rectangle::from_length(100.0)));
    rig.select(entity);
    rig.press("Solid");
    rig.press("OneWay");
    assert_eq!((rig.count::<Solid>(), rig.get(entity)), (1, OneWay::default()));
    rig.undo();
    assert_eq!((rig.count::<Solid>(), rig.count::<OneWay>()), (1, 0));
}

#[test]
fn solids_load_again_through_the_inspector_and_the_asset_server() {
    let mut rig = Rig::planar();
    let (slab, one_way) = (Convex::cuboid(3.0, 2.0, 1.0), OneWay { up: Dir3::X });
    rig.spawn((Name::new("Slab"), slab.clone(), one_way));
    rig.spawn((Name::new("Ramp"), triangle()));
    rig.spawn((Name::new("Map"), map()));
    rig.spawn((Polyline::from(Rectangle::from_length(9.0)), Solid));
    let path = rig.path();
    save_scene(rig.world_mut(), &path).unwrap();

    let (mut loaded, mut served) = (Rig::planar(), Rig::planar());
    load_scene(loaded.world_mut(), &path).unwrap();
    served.show_level(&rig.file());
    for mut rig in [loaded, served] {
        let [first, ramp, grid] = ["Slab", "Ramp", "Map"].map(|name| rig.named(name));
        assert_eq!((rig.get(first), rig.get(first)), (slab.clone(), one_way));
        assert_eq!((rig.get(ramp), rig.get(grid)), (triangle(), map()));
        assert_eq!(rig.count::<Solid>(), 1);
    }
}

const WRITTEN: &str = r#"(resources: {}, entities: { 2: (components: {
  "bevy_ecs::name::Name": "Map",
  "bevy_geometry_probe::TileGrid": (
    cell_size: (16.0, 16.0, 16.0),
    added_tiles: [(form: Hull([(0.0, 0.0, 0.0), (1.0, 0.0, 0.0), (1.0, 1.0, 0.0)]), radius: 0.0)],
    cells: (size: (4, 2, 1), runs: [(4, 1), (1, 0), (2, 2)]),
  ),
})})"#;

#[test]
fn runs_that_overflow_their_grid_are_an_error_that_changes_nothing() {
    let mut rig = Rig::planar();
    let path = rig.path();
    std::fs::write(&path, WRITTEN).unwrap();
    load_scene(rig.world_mut(), &path).unwrap();
    let entity = rig.named("Map");
    let before = rig.get::<TileGrid>(entity);
    assert_eq!(before.get(uvec2(1, 1)), Tile::ONE_WAY);

    let broken = WRITTEN.replace("(4, 1)", "(40, 1)");
    std::fs::write(&path, &broken).unwrap();
    let error = load_scene(rig.world_mut(), &path).unwrap_err().to_string();
    assert!(error.contains("the runs hold 43 cells, but the grid has room for 8"), "{error}");
    assert_eq!((rig.get(entity), rig.file()), (before, broken));
}
