//! The inspector beside a game's own input, cameras and UI.

use bevy::camera::Viewport;
use bevy::input::ButtonState;
use bevy::input::keyboard::Key;
use bevy::input::mouse::MouseButtonInput;
use bevy::prelude::*;
use bevy::window::WindowEvent;
use bevy_geometry_probe::inspector::bevy_egui::{
    EguiContext, EguiPrimaryContextPass, PrimaryEguiContext, egui,
};
use bevy_geometry_probe::inspector::inspector_ui;
use bevy_geometry_probe::prelude::*;

use crate::picking::hovered;
use crate::rig::{Rig, assert_near, at};

#[test]
fn the_key_hides_the_panel_and_ends_editing() {
    let mut rig = Rig::planar();
    let ball = rig.spawn(Segment::ball(30.0));
    rig.tap(KeyCode::F1, Key::F1);
    assert!(rig.texts().is_empty());
    rig.drag(at(0.0, 0.0), at(100.0, 0.0));
    assert_eq!(rig.get::<Transform>(ball), Transform::IDENTITY);
    rig.tap(KeyCode::F1, Key::F1);
    assert!(rig.shows("Undo"));
}

#[test]
fn it_edits_while_the_game_is_paused() {
    let mut rig = Rig::planar();
    rig.world_mut().resource_mut::<Time<Virtual>>().pause();
    rig.spawn(Segment::new(at(100.0, -50.0), at(100.0, 50.0)));
    rig.spawn(Segment::ball(30.0));
    rig.drag(at(0.0, 0.0), at(100.0, 20.0));
    assert_eq!(rig.world().resource::<Intersections>().len(), 1);
}

#[test]
fn clicks_and_typing_on_the_panel_do_not_reach_the_game() {
    let mut rig = Rig::planar();
    rig.spawn((Segment::ball(5000.0), Pickable::default()));
    let search = rig.find("Search names and kinds");
    assert!(hovered(&mut rig, search).is_none());
    rig.button(ButtonState::Pressed);
    assert!(!rig.world().resource::<ButtonInput<MouseButton>>().pressed(MouseButton::Left));
    rig.button(ButtonState::Released);
    assert_eq!(rig.selected(), None);
    rig.frames(2);
    rig.key(KeyCode::KeyW, Key::Character("w".into()), ButtonState::Pressed);
    assert!(!rig.world().resource::<ButtonInput<KeyCode>>().pressed(KeyCode::KeyW));
    assert_eq!(rig.world().resource::<ButtonInput<Key>>().get_pressed().count(), 0);

    rig.point_at(vec2(200.0, 200.0));
    rig.frames(2);
    assert!(hovered(&mut rig, vec2(201.0, 200.0)).is_some());
    rig.button(ButtonState::Pressed);
    assert!(rig.world().resource::<ButtonInput<MouseButton>>().pressed(MouseButton::Left));
}

#[test]
fn clicks_on_the_panel_do_not_reach_the_windows_observers() {
    #[derive(Resource, Default)]
    struct Clicks(u32);
    let mut rig = Rig::planar();
    let window = rig.window;
    rig.init_resource::<Clicks>()
        .world_mut()
        .entity_mut(window)
        .observe(|_: On<Pointer<Click>>, mut clicks: ResMut<Clicks>| clicks.0 += 1);
    rig.press("Drawing");
    rig.press("Shapes");
    assert_eq!(rig.world().resource::<Clicks>().0, 0);
    rig.point_at(vec2(200.0, 200.0));
    rig.frames(2);
    rig.click_pixel(vec2(200.0, 200.0));
    assert_eq!(rig.world().resource::<Clicks>().0, 1);
}

#[test]
fn a_second_window_gets_its_presses_after_the_cursor_leaves_over_the_panel() {
    let mut rig = Rig::planar();
    let (first, window) = (rig.window, rig.spawn(Window::default()));
    rig.point_at(rig.find("Drawing"));
    rig.world_mut().write_message(WindowEvent::from(CursorLeft { window: first }));
    let press = MouseButtonInput { window, button: MouseButton::Left, state: ButtonState::Pressed };
    rig.world_mut().write_message(press);
    rig.world_mut().write_message(WindowEvent::from(press));
    rig.frames(1);
    assert!(rig.world().resource::<ButtonInput<MouseButton>>().just_pressed(MouseButton::Left));
}

#[test]
fn it_outlives_its_camera_even_in_the_middle_of_a_drag() {
    let mut rig = Rig::planar();
    let ball = rig.spawn(Segment::ball(30.0));
    rig.pull(rig.pixel(at(0.0, 0.0)), rig.pixel(at(50.0, 0.0)));
    let camera = rig.camera;
    rig.world_mut().despawn(camera);
    rig.frames(3);
    rig.button(ButtonState::Released);
    assert!(rig.texts().is_empty() && rig.lines().is_empty());

    rig.camera = rig.spawn(Camera2d);
    rig.frames(4);
    rig.press("Undo");
    assert_eq!(rig.get::<Transform>(ball), Transform::IDENTITY);
}

#[test]
fn the_panel_follows_the_active_camera_there_and_back() {
    let mut rig = Rig::planar();
    let cameras = [rig.camera, rig.spawn((Camera2d, Camera { is_active: false, ..default() }))];
    for active in [cameras[1], cameras[0]] {
        for camera in cameras {
            rig.world_mut().get_mut::<Camera>(camera).unwrap().is_active = camera == active;
        }
        rig.frames(4);
        assert!(rig.shows("Undo") && rig.world().get::<PrimaryEguiContext>(active).is_some());
        // Rendering panics over a camera that has had a context and has none.
        assert_eq!(rig.count::<EguiContext>(), 2);
    }
}

#[test]
fn a_drag_goes_through_the_camera_under_the_pointer() {
    let mut rig = Rig::planar();
    let ball = rig.spawn((Segment::ball(30.0), Transform::from_xyz(5000.0, 0.0, 0.0)));
    let viewport =
        Viewport { physical_position: uvec2(40, 300), physical_size: uvec2(400, 400), ..default() };
    let inset = Camera { order: 1, viewport: Some(viewport), ..default() };
    let pose = Transform::from_xyz(5000.0, 0.0, 0.0).with_scale(vec3(2.0, 2.0, 1.0));
    rig.camera = rig.spawn((Camera2d, inset, pose));
    rig.drag(at(5000.0, 0.0), at(5200.0, 100.0));
    assert_near(rig.get::<Transform>(ball).translation, at(5200.0, 100.0), 0.01);
}

#[test]
fn a_game_can_hold_the_panel_in_its_own_window() {
    let mut rig = Rig::planar();
    rig.settings().own_window = false;
    rig.add_systems(EguiPrimaryContextPass, |world: &mut World| {
        let mut contexts = world.query::<&mut EguiContext>();
        let context = contexts.single_mut(world).unwrap().get_mut().clone();
        egui::Window::new("My tools").show(&context, |ui| inspector_ui(world, ui));
    });
    rig.frames(4);
    assert!(rig.shows("My tools") && !rig.shows("F1"));
    rig.press("Add…");
    rig.press("Probe");
    assert_eq!(rig.count::<Probe>(), 1);
}
