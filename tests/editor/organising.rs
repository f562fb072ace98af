//! Selecting several, the list, names, and moving the view.

use bevy::input::ButtonState;
use bevy::input::keyboard::Key;
use bevy::input::mouse::AccumulatedMouseScroll;
use bevy::prelude::*;
use bevy_geometry_probe::inspector::save_scene;
use bevy_geometry_probe::prelude::*;

use crate::rig::{Rig, assert_near, at};

fn balls(rig: &mut Rig) -> [Entity; 3] {
    let balls = [("a", -300.0), ("b", -200.0), ("c", -100.0)].map(|(name, x)| {
        rig.spawn((Name::new(name), Segment::ball(20.0), Transform::from_xyz(x, 0.0, 0.0)))
    });
    rig.until(|rig| rig.shows("3 of 3"));
    balls
}

fn drop_row(rig: &mut Rig, row: &str, target: &str) {
    let from = rig.find(row);
    rig.pull(from, from + vec2(40.0, 0.0));
    rig.frames(2);
    rig.point_at(rig.find(target));
    rig.button(ButtonState::Released);
    rig.frames(3);
}

fn position(rig: &Rig, entity: Entity) -> Vec3 {
    rig.get::<GlobalTransform>(entity).translation()
}

#[test]
fn several_are_selected_and_then_moved_duplicated_and_deleted_in_one_step_each() {
    let mut rig = Rig::planar();
    let [a, b, c] = balls(&mut rig);
    rig.drag(at(-350.0, 50.0), at(-100.0, -50.0));
    assert!(rig.shows("2 are selected"), "c is only partly inside: {:?}", rig.texts());
    rig.key(KeyCode::ShiftLeft, Key::Shift, ButtonState::Pressed);
    rig.press("c");
    rig.click(at(-200.0, 0.0));
    rig.key(KeyCode::ShiftLeft, Key::Shift, ButtonState::Released);
    rig.drag(at(-300.0, 0.0), at(-300.0, 100.0));
    for (ball, expected) in [(a, at(-300.0, 100.0)), (b, at(-200.0, 0.0)), (c, at(-100.0, 100.0))] {
        assert_near(position(&rig, ball), expected, 0.01);
    }
    rig.press("Duplicate");
    assert_eq!(rig.count::<Segment>(), 5);
    rig.press("Delete");
    assert_eq!(rig.count::<Segment>(), 3);
    (0..3).for_each(|_| rig.undo());
    assert_eq!([a, c].map(|ball| position(&rig, ball)), [at(-300.0, 0.0), at(-100.0, 0.0)]);
    assert_eq!(rig.count::<Segment>(), 3);
}

#[test]
fn a_row_dropped_on_another_becomes_its_child_and_stays_in_place() {
    let mut rig = Rig::planar();
    let [a, b, _] = balls(&mut rig);
    rig.world_mut().get_mut::<Transform>(b).unwrap().rotate_z(1.0);
    drop_row(&mut rig, "a", "b");
    assert_eq!(rig.get::<ChildOf>(a).parent(), b);
    assert_near(position(&rig, a), at(-300.0, 0.0), 0.01);
    drop_row(&mut rig, "b", "a");
    assert!(rig.shows("its own ancestor") && rig.count::<ChildOf>() == 1);
    drop_row(&mut rig, "a", "Drop on a new parent, or here for none");
    assert_eq!(rig.count::<ChildOf>(), 0);
    rig.undo();
    assert_eq!(rig.get::<ChildOf>(a).parent(), b);
    rig.undo();
    assert_eq!((rig.count::<ChildOf>(), position(&rig, a)), (0, at(-300.0, 0.0)));
}

#[test]
fn shapes_are_listed_as_what_they_are_and_new_ones_have_distinct_names() {
    let mut rig = Rig::planar();
    for template in ["Capsule", "Box", "Ball"] {
        rig.press("Add…");
        rig.press(template);
    }
    rig.press("Add…");
    rig.click_pixel(rig.find("Polyline") - vec2(0.0, 21.0));
    rig.press("Duplicate");
    rig.press("Ball 2");
    rig.press("Duplicate");
    for text in ["capsule", "box", "ball", "Ball", "Ball 2", "Ball 2 copy", "Ball 2 copy 2"] {
        rig.find(text);
    }
    rig.press("Search names and kinds");
    rig.type_text("segment");
    assert!(rig.shows("5 of 6"));
}

#[test]
fn layers_are_shown_and_switched_by_name() {
    let mut rig = Rig::planar();
    rig.insert_resource(LayerNames::new([(Layers(1), "walls"), (Layers(4), "glass")]));
    let pane =
        rig.spawn((Segment::ball(9.0), Layers(4 | 8), Probe { layers: !Layers(1), ..default() }));
    rig.select(pane);
    rig.find("all but walls");
    rig.press("glass, 3");
    rig.press("walls");
    assert_eq!(rig.get::<Layers>(pane), Layers(1 | 4 | 8));
    rig.press("Drawing");
    rig.press("glass");
    assert_eq!(rig.gizmos().layers, !Layers(4));
}

#[test]
fn the_2d_view_pans_and_zooms_and_the_games_camera_is_left_alone() {
    let mut rig = Rig::planar();
    let (point, pixel) = (at(-300.0, 100.0), vec2(340.0, 260.0));
    rig.point_at(pixel);
    rig.scroll(2.0);
    assert_eq!(rig.world().resource::<AccumulatedMouseScroll>().delta, Vec2::ZERO);
    rig.frames(3);
    assert!(rig.pixel(point).distance(pixel) < 0.01);
    assert!(rig.pixel(point + at(100.0, 0.0)).distance(pixel + vec2(144.0, 0.0)) < 0.01);
    rig.mouse(MouseButton::Middle, ButtonState::Pressed);
    rig.point_at(pixel + vec2(50.0, 70.0));
    rig.mouse(MouseButton::Middle, ButtonState::Released);
    assert!(rig.pixel(point).distance(pixel + vec2(50.0, 70.0)) < 0.01);
    assert_eq!(rig.get::<Transform>(rig.camera), Transform::IDENTITY);

    rig.tap(KeyCode::F1, Key::F1);
    assert_eq!(rig.get::<GlobalTransform>(rig.camera), GlobalTransform::IDENTITY);
    rig.tap(KeyCode::F1, Key::F1);
    rig.frames(2);
    rig.press("Back to the game's view");
    rig.settings().pan_and_zoom = false;
    rig.point_at(pixel);
    rig.scroll(1.0);
    assert_eq!(rig.world().resource::<AccumulatedMouseScroll>().delta.y, 1.0);
    assert_eq!(rig.get::<GlobalTransform>(rig.camera), GlobalTransform::IDENTITY);
}

#[test]
fn framing_fills_the_view_beside_the_panel() {
    for mut rig in [Rig::planar(), Rig::spatial()] {
        let ends = [at(9000.0, -700.0), at(9030.0, -660.0)];
        let rod = rig.spawn(Segment::new(ends[0], ends[1]));
        rig.select(rod);
        rig.press("Frame");
        let [a, b] = ends.map(|end| rig.pixel(end));
        let free = Rect::new(0.0, 0.0, rig.find("Add…").x, 720.0);
        assert!(free.contains(a) && free.contains(b) && a.distance(b) > 400.0, "{a} {b}");
        assert!(a.midpoint(b).distance(free.center()) < 30.0, "{a} {b}");
    }
}

#[test]
fn the_grid_has_its_lines_on_snap_points_and_is_bounded_at_any_step() {
    let mut rig = Rig::planar();
    rig.press("Grid");
    for step in [24.0, 0.001] {
        rig.settings().snapping.grid_step = step;
        rig.frames(2);
        let lines = rig.lines();
        assert!((80..400).contains(&lines.len()), "{}", lines.len());
        let is_on_grid = |end: &Vec3| ((end / 24.0).round() * 24.0).distance(*end) < 0.01;
        assert!(step < 1.0 || lines.iter().flatten().all(is_on_grid));
    }
}

#[test]
fn the_gizmo_turns_several_about_their_common_middle() {
    let mut rig = Rig::planar();
    let [a, b, c] = balls(&mut rig);
    rig.drag(at(-350.0, 50.0), at(-50.0, -50.0));
    rig.press("Rotate");
    rig.drag(at(-200.0, 84.0), at(-284.0, 0.0));
    for (ball, y) in [(a, -100.0), (b, 0.0), (c, 100.0)] {
        assert_near(position(&rig, ball), at(-200.0, y), 0.01);
    }
    rig.undo();
    assert_eq!(position(&rig, c), at(-100.0, 0.0));
}

#[test]
fn a_new_parent_in_a_level_is_an_edit_that_is_saved() {
    let mut rig = Rig::planar();
    let [a, _, _] = balls(&mut rig);
    let path = rig.path();
    save_scene(rig.world_mut(), &path).unwrap();
    let mut served = Rig::planar();
    served.show_level(&rig.file());
    served.until(|rig| rig.shows("4 of 4"));
    drop_row(&mut served, "a", "c");
    assert!(served.shows("unsaved edits"));
    served.save();

    let mut again = Rig::planar();
    again.show_level(&served.file());
    let [child, parent] = ["a", "c"].map(|name| again.named(name));
    assert_eq!(again.get::<ChildOf>(child).parent(), parent);
    assert_eq!(position(&again, child), position(&rig, a));
}
