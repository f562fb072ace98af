use bevy::input::ButtonState;
use bevy::input::keyboard::Key;
use bevy::prelude::*;
use bevy_geometry_probe::inspector::DragPlane;
use bevy_geometry_probe::prelude::*;

use crate::rig::{Rig, assert_near, at};

fn world_end(rig: &Rig, entity: Entity) -> Vec3 {
    rig.get::<GlobalTransform>(entity).transform_point(rig.get::<Segment>(entity).end)
}

fn awkward_parent(scale: f32) -> Transform {
    Transform::from_xyz(-scale, 0.5 * scale, 0.0)
        .with_rotation(Quat::from_rotation_z(0.7))
        .with_scale(vec3(-2.0, 0.5, 3.0))
}

#[test]
fn a_click_selects_and_a_click_on_nothing_deselects() {
    let mut rig = Rig::planar();
    let wall = rig.spawn(Segment::new(at(-100.0, 0.0), at(100.0, 0.0)));
    let probe = rig.spawn((Probe::default(), Transform::from_xyz(50.0, 4.0, 0.0)));
    rig.click(at(-30.0, 5.0));
    assert_eq!(rig.selected(), Some(wall));
    rig.click(at(50.0, 0.0));
    assert_eq!(rig.selected(), Some(probe), "the smaller thing wins");
    rig.click(at(0.0, 200.0));
    assert_eq!(rig.selected(), None);
}

#[test]
fn in_3d_a_ball_is_picked_on_its_outline_as_a_line_is() {
    let mut rig = Rig::spatial();
    let ball = rig.spawn(Segment::ball(1.0));
    for (pixels, expected) in [(5.0, Some(ball)), (15.0, None)] {
        rig.click_pixel(rig.pixel(Vec3::X) + Vec2::X * pixels);
        assert_eq!(rig.selected(), expected);
    }
}

#[test]
fn in_3d_a_line_wins_over_the_mesh_behind_it_but_not_the_one_in_front() {
    let mut rig = Rig::spatial();
    let cube = rig.world_mut().resource_mut::<Assets<Mesh>>().add(Cuboid::from_length(2.0));
    let level = rig.spawn((MeshShape, Visibility::default(), children![Mesh3d(cube)]));
    let front = rig.spawn(Segment::new(vec3(-3.0, 0.5, 2.0), vec3(3.0, 0.5, 2.0)));
    rig.spawn(Segment::new(vec3(-3.0, -0.5, -3.0), vec3(3.0, -0.5, -3.0)));
    rig.click(vec3(0.4, 0.5, 2.0));
    assert_eq!(rig.selected(), Some(front));
    rig.click(vec3(0.4, -0.5, -3.0));
    assert_eq!(rig.selected(), Some(level));
}

#[test]
fn an_end_follows_the_pointer_under_a_mirrored_stretched_parent() {
    for (mut rig, unit) in [(Rig::planar(), 50.0), (Rig::spatial(), 1.0)] {
        let parent = rig.spawn(awkward_parent(unit));
        let pose = Transform::from_rotation(Quat::from_rotation_z(-0.3));
        let rod = rig.spawn((Segment::new(Vec3::ZERO, at(unit, 0.0)), pose, ChildOf(parent)));
        let target = at(1.5, -2.0) * unit;
        rig.drag(world_end(&rig, rod), target);
        assert_near(world_end(&rig, rod), target, 1e-3 * unit);
        assert_eq!(rig.get::<Segment>(rod).start, Vec3::ZERO);
        assert_eq!(rig.get::<Transform>(rod), pose);
    }
}

#[test]
fn a_probe_dragged_in_2d_keeps_its_draw_order_and_takes_its_foot_along() {
    let mut rig = Rig::planar();
    rig.spawn(Segment::new(at(-300.0, -100.0), at(200.0, -100.0)));
    let parent = rig.spawn(awkward_parent(50.0));
    let probe = rig.spawn((Probe::default(), Transform::from_xyz(0.0, 0.0, 7.0), ChildOf(parent)));
    rig.drag(at(-50.0, 25.0), at(120.0, 60.0));
    assert_eq!(rig.get::<Transform>(probe).translation.z, 7.0);
    assert_near(rig.get::<Feet>(probe)[0].point, at(120.0, -100.0), 0.01);
}

#[test]
fn a_plane_is_moved_by_its_line_and_turned_by_its_arrow() {
    let mut rig = Rig::planar();
    let parent = rig.spawn(Transform::from_scale(vec3(3.0, 1.0, 1.0)));
    let plane = rig.spawn((Plane::new(Dir2::Y), ChildOf(parent)));
    rig.drag(at(-200.0, 0.0), at(-200.0, 50.0));
    assert_near(rig.get::<Transform>(plane).translation, at(0.0, 50.0), 0.01);
    rig.drag(at(0.0, 106.0), at(100.0, 150.0));
    let probe = rig.spawn((Probe::default(), Transform::from_xyz(100.0, 150.0, 0.0)));
    assert_near(rig.get::<PlaneProjections>(probe)[0].point, at(0.0, 50.0), 0.01);
}

#[test]
fn a_drag_in_a_level_plane_keeps_the_height() {
    let mut rig = Rig::spatial();
    rig.settings().drag_plane = DragPlane::Xz;
    let ball = rig.spawn((Segment::ball(0.3), Transform::from_xyz(0.0, -2.0, 0.0)));
    rig.drag(vec3(0.0, -2.0, 0.0), vec3(-1.0, -2.0, -3.0));
    let position = rig.get::<Transform>(ball).translation;
    assert_near(position, vec3(-1.0, -2.0, -3.0), 1e-3);
    assert_eq!(position.y, -2.0);
}

#[test]
fn an_end_snaps_to_each_kind_of_feature_unless_shift_is_held() {
    let mut rig = Rig::planar();
    rig.spawn(Segment::new(at(-300.0, 100.0), at(200.5, 100.0)));
    rig.spawn(Polyline::open([at(-200.25, 50.0), at(-200.25, 250.0)]));
    rig.spawn((Probe::default(), Transform::from_xyz(-90.75, 200.0, 0.0)));
    let rod = rig.spawn(Segment::new(at(33.5, -200.0), at(0.0, -100.0)));
    rig.settings().snapping.grid = true;
    rig.settings().snapping.grid_step = 25.0;
    for (kind, feature) in [
        ("end", at(200.5, 100.0)),
        ("corner", at(-200.25, 250.0)),
        ("intersection", at(-200.25, 100.0)),
        ("foot", at(-90.75, 100.0)),
        ("right angle", at(33.5, 100.0)),
        ("grid", at(-125.0, -50.0)),
    ] {
        rig.drag(world_end(&rig, rod), feature + at(5.0, -6.0));
        assert_eq!(world_end(&rig, rod), feature, "{kind}");
    }
    rig.key(KeyCode::ShiftLeft, Key::Shift, ButtonState::Pressed);
    rig.drag(world_end(&rig, rod), at(205.0, 94.0));
    assert_near(world_end(&rig, rod), at(205.0, 94.0), 0.01);
}

#[test]
fn a_polyline_corner_snaps_to_its_own_other_corners() {
    let mut rig = Rig::planar();
    let corners = [at(0.5, 0.5), at(100.0, 0.0), at(100.0, 100.0), at(-50.0, 60.0)];
    let line = rig.spawn(Polyline::open(corners));
    rig.drag(corners[3], at(4.0, 6.0));
    assert_eq!(rig.get::<Polyline>(line).points()[3], corners[0]);
}

#[test]
fn each_drag_is_one_step_and_escape_cancels_one() {
    let mut rig = Rig::planar();
    let rod = rig.spawn(Segment::new(at(-100.0, 0.0), at(0.0, 0.0)));
    let stops = [at(0.0, 0.0), at(50.0, 80.0), at(120.0, -60.0)];
    rig.drag(stops[0], stops[1]);
    rig.drag(stops[1], stops[2]);

    rig.pull(rig.pixel(stops[2]), rig.pixel(at(200.0, 200.0)));
    assert_near(world_end(&rig, rod), at(200.0, 200.0), 0.01);
    rig.tap(KeyCode::Escape, Key::Escape);
    rig.button(ButtonState::Released);
    assert_near(world_end(&rig, rod), stops[2], 0.01);

    for stop in [1, 0, 0] {
        rig.undo();
        assert_near(world_end(&rig, rod), stops[stop], 0.01);
    }
    for stop in [1, 2, 2] {
        rig.redo();
        assert_near(world_end(&rig, rod), stops[stop], 0.01);
    }
}

#[test]
fn undo_leaves_alone_what_the_game_changed_meanwhile() {
    let mut rig = Rig::planar();
    let original = Segment::new(at(-100.0, 0.0), at(0.0, 0.0));
    let rod = rig.spawn(original);
    rig.drag(at(0.0, 0.0), at(50.0, 80.0));
    let moved = Transform::from_xyz(7.0, 0.0, 0.0);
    rig.world_mut().entity_mut(rod).insert(moved);
    rig.undo();
    assert_eq!((rig.get(rod), rig.get(rod)), (original, moved));
    rig.world_mut().despawn(rod);
    rig.redo();
    assert!(rig.shows("have been despawned"));
}

#[test]
fn a_drag_under_a_zero_scale_says_why_it_fails() {
    let mut rig = Rig::planar();
    let parent = rig.spawn(Transform::from_scale(vec3(1.0, 0.0, 1.0)));
    let probe = rig.spawn((Probe::default(), ChildOf(parent)));
    rig.drag(at(0.0, 0.0), at(50.0, 80.0));
    assert_eq!(rig.get::<Transform>(probe), Transform::IDENTITY);
    assert!(rig.shows("is zero"));
}
