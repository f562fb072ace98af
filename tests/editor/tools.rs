//! Drawing, painting, handles and the transform gizmo.

use bevy::input::ButtonState;
use bevy::input::keyboard::Key;
use bevy::prelude::*;
use bevy_geometry_probe::inspector::{load_scene, save_scene};
use bevy_geometry_probe::prelude::*;

use crate::rig::{Rig, assert_near, at};

/// The length of the transform gizmo's axes, in pixels.
const AXIS: f32 = 84.0;

fn world_points(rig: &Rig, entity: Entity) -> Vec<Vec3> {
    let pose = rig.get::<GlobalTransform>(entity);
    rig.get::<Polyline>(entity).points().iter().map(|&point| pose * point).collect()
}

fn census(rig: &mut Rig) -> [usize; 3] {
    let world = rig.world_mut();
    let walls = world.query::<&Polyline>().iter(world).map(|it| it.parts().len()).sum();
    [walls, rig.count::<Convex>(), rig.count::<Zone>()]
}

#[test]
fn a_room_of_12_walls_with_a_door_and_a_zone_takes_20_actions_and_each_edit_is_one_step() {
    let mut rig = Rig::planar();
    let corners = [
        (-40, -20),
        (-55, -20),
        (-55, 5),
        (-45, 5),
        (-45, 25),
        (-5, 25),
        (-5, 5),
        (15, 5),
        (15, -10),
        (0, -10),
        (0, -30),
        (-25, -30),
        (-25, -20),
    ]
    .map(|(x, y)| at(x as f32, y as f32) * 10.0);
    type Action = Box<dyn Fn(&mut Rig)>;
    let click = |point: Vec3| Box::new(move |rig: &mut Rig| rig.click(point)) as Action;
    let press = |text: &'static str| Box::new(move |rig: &mut Rig| rig.press(text)) as Action;
    let mut actions = vec![press("Walls")];
    actions.extend(corners.map(click));
    actions.push(Box::new(|rig| rig.tap(KeyCode::Enter, Key::Enter)));
    actions.extend([click(corners[0] + 3.0), click(corners[12] - 3.0), press("Boxes")]);
    actions.push(Box::new(|rig| rig.drag(at(-400.0, 100.0), at(-200.0, 200.0))));
    actions.push(press("Zone"));
    assert_eq!(actions.len(), 20);

    let mut states = vec![census(&mut rig)];
    for action in actions {
        action(&mut rig);
        states.push(census(&mut rig));
    }
    states.dedup();
    assert_eq!((states.len(), states[15]), (16, [13, 1, 1]));
    let [room, door, zone] = ["Walls", "Walls 2", "Box"].map(|name| rig.named(name));
    for (found, corner) in world_points(&rig, room).into_iter().zip(corners) {
        assert_near(found, corner, 0.01);
    }
    assert_near(world_points(&rig, door)[1], corners[12], 0.01);
    assert_near(rig.get::<Convex>(zone).box_size().unwrap(), at(200.0, 100.0), 0.01);

    for &state in states.iter().rev().skip(1) {
        rig.undo();
        assert_eq!(census(&mut rig), state);
    }
    for &state in &states[1..] {
        rig.redo();
        assert_eq!(census(&mut rig), state);
    }
}

#[test]
fn undo_steps_a_run_back_and_its_first_corner_closes_it() {
    let mut rig = Rig::planar();
    rig.press("Walls");
    rig.click(at(-500.0, 200.0));
    rig.undo();
    let corners = [at(-200.0, 0.0), at(0.0, 0.0), at(0.0, 100.0)];
    rig.click(corners[0]);
    rig.click(at(0.0, 4.0));
    rig.click(at(90.0, -90.0));
    rig.undo();
    rig.click(at(-3.0, 100.0));
    rig.click(corners[0] + 2.0);
    let run = rig.named("Walls");
    assert_eq!(rig.get::<Polyline>(run).linking(), Linking::Closed);
    assert_eq!(world_points(&rig, run).len(), 3);
    for (found, corner) in world_points(&rig, run).into_iter().zip(corners) {
        assert_near(found, corner, 0.01);
    }
    rig.tap(KeyCode::Escape, Key::Escape);
    rig.click(at(-300.0, 300.0));
    assert_eq!(rig.selected(), None, "Escape went back to selecting");
}

fn from_above() -> Rig {
    let mut rig = Rig::spatial();
    let (camera, pose) = (rig.camera, Transform::from_xyz(0.0, 12.0, 12.0));
    rig.world_mut().entity_mut(camera).insert(pose.looking_at(Vec3::ZERO, Vec3::Y));
    rig.frames(2);
    rig
}

#[test]
fn walls_in_3d_stand_on_the_floor_that_was_clicked_stop_rays_and_are_saved() {
    let mut rig = from_above();
    rig.spawn((Convex::cuboid(30.0, 2.0, 30.0), Transform::IDENTITY));
    rig.press("Walls");
    for (x, z) in [(-4.0, -3.0), (1.0, -3.0), (-1.0, 2.0), (-4.0, -3.0)] {
        rig.click(vec3(x, 1.0, z));
    }
    let path = rig.path();
    save_scene(rig.world_mut(), &path).unwrap();
    let mut loaded = Rig::spatial();
    load_scene(loaded.world_mut(), &path).unwrap();
    loaded.frames(1);
    let escapes = |In(height): In<f32>, geometry: GeometryQuery| {
        let ray =
            |turn| Ray3d::new(vec3(-1.0, height, -1.0), Quat::from_rotation_y(turn) * Dir3::X);
        let rays = (0..628).map(|step| ray(step as f32 / 100.0));
        rays.filter(|&ray| geometry.cast_ray(ray, 50.0, Layers::ALL).is_none()).count()
    };
    for (height, count) in [(1.1, 0), (3.4, 0), (3.6, 628)] {
        assert_eq!(loaded.world_mut().run_system_cached_with(escapes, height).unwrap(), count);
    }
    rig.undo();
    assert_eq!(rig.count::<Convex>(), 3);
}

#[test]
fn a_corner_is_inserted_by_a_drag_or_a_double_click_and_then_deleted() {
    let mut rig = Rig::planar();
    let square = Polyline::from(Rectangle::from_length(200.0));
    let room = rig.spawn((square.clone(), Transform::from_xyz(-100.0, 0.0, 0.0)));
    rig.select(room);
    for part in 0..4 {
        let [a, b] = square.parts().nth(part).unwrap();
        rig.drag(a.midpoint(b) - at(100.0, 0.0), 1.5 * a.midpoint(b) - at(100.0, 0.0));
        assert_near(rig.get::<Polyline>(room).points()[part + 1], 1.5 * a.midpoint(b), 0.01);
        rig.undo();
        assert_eq!(rig.get::<Polyline>(room), square);
    }
    rig.click(at(-150.0, 103.0));
    rig.click(at(-150.0, 103.0));
    let points = world_points(&rig, room);
    assert!(points.len() == 5 && points.iter().any(|it| it.distance(at(-150.0, 100.0)) < 0.01));
    rig.tap(KeyCode::Delete, Key::Delete);
    assert_eq!(rig.get::<Polyline>(room), square);

    let hull = rig.spawn(Convex::hull([at(100.0, 0.0), at(200.0, 0.0), at(100.0, 100.0)]));
    rig.select(hull);
    rig.drag(at(150.0, 50.0), at(200.0, 100.0));
    assert_near(rig.get::<Convex>(hull).points()[3], at(200.0, 100.0), 0.01);
}

#[test]
fn radii_ranges_and_the_sides_of_a_box_have_handles() {
    for (mut rig, unit) in [(Rig::planar(), 60.0), (Rig::spatial(), 1.0)] {
        let pose = Transform::from_scale(Vec3::splat(2.0));
        let ball = rig.spawn((Segment::ball(0.5 * unit), pose));
        rig.select(ball);
        rig.drag(at(unit, 0.0), at(3.0 * unit, 0.2 * unit));
        assert!((rig.get::<Segment>(ball).radius / unit - 1.5).abs() < 1e-3);
        assert_eq!(rig.get::<Transform>(ball), pose);
        rig.world_mut().despawn(ball);

        let probe = rig.spawn(Probe { range: unit, ..default() });
        rig.select(probe);
        rig.drag(at(unit, 0.0), at(2.0 * unit, 0.0));
        assert!((rig.get::<Probe>(probe).range / unit - 2.0).abs() < 1e-3);
        rig.world_mut().despawn(probe);

        let block = rig.spawn(Convex::cuboid(2.0 * unit, 2.0 * unit, 2.0 * unit));
        rig.select(block);
        rig.drag(at(-unit, 0.0), at(-3.0, 0.5) * unit);
        let size = rig.get::<Convex>(block).box_size().unwrap();
        assert_near(size / unit, vec3(4.0, 2.0, 2.0), 1e-3);
        assert_near(rig.get::<Transform>(block).translation / unit, at(-1.0, 0.0), 1e-3);
    }
}

#[test]
fn a_stroke_paints_every_cell_that_it_crosses_in_one_step() {
    let mut rig = Rig::planar();
    let empty = TileGrid::new(uvec2(40, 4), Vec2::splat(10.0));
    let map = rig.spawn((empty.clone(), Transform::from_xyz(-400.0, 0.0, 0.0)));
    let row =
        |rig: &Rig| Vec::from_iter((0..40).map(|x| rig.get::<TileGrid>(map).get(uvec2(x, 1))));
    rig.press("Tiles");
    rig.click(at(-395.0, 15.0));
    assert!(rig.shows("Select a tile grid"));
    rig.select(map);
    rig.drag(at(-395.0, 15.0), at(100.0, 15.0));
    assert_eq!(row(&rig), [Tile::FULL; 40]);
    rig.with_command(|rig| rig.click(at(-385.0, 15.0)));
    rig.press("slope up");
    rig.click(at(-375.0, 15.0));
    let slope = rig.get::<TileGrid>(map).added_tiles().next().unwrap().0;
    assert_eq!(row(&rig)[..4], [Tile::FULL, Tile::EMPTY, slope, Tile::FULL]);
    (0..3).for_each(|_| rig.undo());
    assert_eq!(rig.get::<TileGrid>(map), empty);
}

#[test]
fn in_3d_tiles_go_on_the_face_that_is_clicked() {
    let mut rig = from_above();
    let map =
        rig.spawn((TileGrid::new(UVec3::splat(4), Vec3::ONE), Transform::from_xyz(-3.0, 0.0, 0.0)));
    rig.select(map);
    rig.press("Tiles");
    rig.drag(vec3(-2.5, 0.0, 1.5), vec3(-0.5, 0.0, 1.5));
    rig.click(vec3(-1.5, 1.0, 1.5));
    rig.click(vec3(-2.5, 0.5, 2.0));
    rig.with_command(|rig| rig.click(vec3(-0.5, 1.0, 1.5)));
    let grid = rig.get::<TileGrid>(map);
    let cells = (0..64).map(|part| uvec3(part % 4, part / 4 % 4, part / 16));
    let full: Vec<_> = cells.filter(|&cell| grid.get(cell) == Tile::FULL).collect();
    assert_eq!(full, [uvec3(0, 0, 1), uvec3(1, 0, 1), uvec3(1, 1, 1), uvec3(0, 0, 2)]);
}

#[test]
fn the_gizmo_moves_turns_and_scales_about_the_middle_of_a_shape_far_from_its_origin() {
    for (mut rig, unit) in [(Rig::planar(), 50.0), (Rig::spatial(), 1.0)] {
        let mirrored = Transform::from_xyz(unit, 0.0, 0.0).with_scale(vec3(-2.0, 2.0, 2.0));
        let parent = rig.spawn(mirrored);
        let rod =
            rig.spawn((Segment::new(at(2.0, 0.5) * unit, at(1.0, 0.5) * unit), ChildOf(parent)));
        rig.select(rod);
        let middle = rig.pixel(at(-2.0, 1.0) * unit);
        let pixels = middle.distance(rig.pixel(at(-1.0, 1.0) * unit));
        let diagonal = AXIS * 0.5f32.sqrt();
        for (tool, from, to, expected) in [
            ("Move", vec2(60.0, 0.0), vec2(60.0 + pixels, 30.0), [at(-2.0, 1.0), at(0.0, 1.0)]),
            ("Scale", vec2(0.0, -70.0), vec2(0.0, -140.0), [at(-3.0, 1.0), at(-1.0, 1.0)]),
            ("Scale", vec2(-70.0, 0.0), vec2(-140.0, 0.0), [at(-4.0, 1.0), at(0.0, 1.0)]),
            (
                "Rotate",
                vec2(diagonal, -diagonal),
                vec2(-90.0, -90.0),
                [at(-2.0, 0.0), at(-2.0, 2.0)],
            ),
        ] {
            rig.press(tool);
            // The axes of a scale are the shape's own, and a mirrored pose's x may point either way.
            let flip = tool == "Scale" && rig.get::<GlobalTransform>(rod).rotation().w.abs() > 0.5;
            let flip = vec2(if flip { -1.0 } else { 1.0 }, 1.0);
            rig.pull(middle + from * flip, middle + to * flip);
            assert!(!rig.world().resource::<ButtonInput<MouseButton>>().pressed(MouseButton::Left));
            rig.button(ButtonState::Released);
            rig.frames(2);
            let (pose, segment) = (rig.get::<GlobalTransform>(rod), rig.get::<Segment>(rod));
            assert_near(pose * segment.start / unit, expected[0], 0.01);
            assert_near(pose * segment.end / unit, expected[1], 0.01);
            rig.undo();
            assert_eq!(rig.get::<Transform>(rod), Transform::IDENTITY, "{tool}");
        }
        assert_eq!(rig.count::<Camera>(), 1);
    }
}

#[test]
fn escape_cancels_a_drag_of_the_gizmo() {
    let mut rig = Rig::planar();
    let ball = rig.spawn((Segment::ball(5.0), Transform::from_xyz(0.0, 0.0, 7.0)));
    rig.select(ball);
    rig.press("Move");
    rig.pull(rig.pixel(at(-9.0, -9.0)), rig.pixel(at(-59.0, -29.0)));
    assert_near(rig.get::<Transform>(ball).translation, vec3(-50.0, -20.0, 7.0), 0.01);
    rig.tap(KeyCode::Escape, Key::Escape);
    rig.button(ButtonState::Released);
    assert_eq!(rig.get::<Transform>(ball).translation, vec3(0.0, 0.0, 7.0));
}

#[test]
fn handles_are_painted_over_the_scene_and_its_gizmos() {
    let mut rig = Rig::planar();
    let rod = rig.spawn(Segment::new(at(-300.0, 0.0), at(-100.0, 50.0)));
    let end = rig.pixel(at(-100.0, 50.0));
    let is_marked =
        |rig: &Rig| rig.painted().iter().any(|line| line.iter().all(|it| it.distance(end) < 9.0));
    assert!(!is_marked(&rig));
    rig.select(rod);
    assert!(is_marked(&rig));
}
