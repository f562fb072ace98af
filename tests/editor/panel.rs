use bevy::camera::visibility::VisibilitySystems;
use bevy::diagnostic::DiagnosticsStore;
use bevy::input::ButtonState;
use bevy::input::keyboard::Key;
use bevy::prelude::*;
use bevy::render::sync_world::RenderEntity;
use bevy_geometry_probe::inspector::load_scene;
use bevy_geometry_probe::prelude::*;

use crate::rig::{Rig, assert_near, at};

#[derive(Component, Clone, Debug, PartialEq)]
struct Health(u32);

#[test]
fn the_working_shows_t_and_u_for_segments_that_meet_and_that_do_not() {
    let mut rig = Rig::planar();
    let shift = Transform::from_xyz(-600.0, 0.0, 0.0);
    rig.spawn((Name::new("ab"), Segment::new(vec2(288.0, 104.96), vec2(496.0, 29.44)), shift));
    let cd =
        rig.spawn((Name::new("cd"), Segment::new(vec2(344.0, 26.88), vec2(472.0, 108.8)), shift));
    rig.until(|rig| rig.shows("2 of 2"));
    rig.press("ab");
    rig.with_command(|rig| rig.click(at(-140.0, 101.0)));
    assert!(rig.shows("0.546 (on)") && rig.shows("0.4498 (on)"), "{:?}", rig.texts());

    rig.world_mut().entity_mut(cd).insert(Segment::new(vec2(600.0, 100.0), vec2(600.0, 200.0)));
    rig.frames(2);
    assert!(rig.shows("1.5 (past)") && rig.shows("-1.0832 (before)"), "{:?}", rig.texts());
}

#[test]
fn dragging_a_field_moves_the_results_and_is_one_step() {
    let mut rig = Rig::planar();
    rig.spawn((Name::new("Ground"), Plane::new(Dir2::Y)));
    let probe = rig.spawn((Probe::default(), Transform::from_xyz(0.0, 77.0, 0.0)));
    rig.select(probe);
    assert!(rig.shows("77 (in front)"));
    let field = rig.find("77");
    rig.pull(field, field - vec2(200.0, 0.0));
    rig.button(ButtonState::Released);
    rig.frames(2);
    assert!(rig.get::<PlaneProjections>(probe)[0].signed_distance < -50.0);
    assert!(rig.shows("(behind)"));
    rig.undo();
    assert_eq!(rig.get::<Transform>(probe).translation, at(0.0, 77.0));
}

#[test]
fn clicking_into_a_field_and_out_again_keeps_every_digit() {
    let mut rig = Rig::planar();
    let pose = Transform::from_xyz(0.0, 77.123_46, 0.0);
    let probe = rig.spawn((Probe::default(), pose));
    rig.select(probe);
    rig.press("77.12");
    rig.tap(KeyCode::Enter, Key::Enter);
    assert_eq!(rig.get::<Transform>(probe), pose);
    rig.press("77.12");
    rig.type_text("-5");
    rig.tap(KeyCode::Enter, Key::Enter);
    assert_eq!(rig.get::<Transform>(probe).translation, at(0.0, -5.0));
}

#[test]
fn a_normal_can_be_typed_field_by_field() {
    for (typed, expected) in [(["0", "0", "1"], Vec3::Z), (["3", "4", "0"], vec3(0.6, 0.8, 0.0))] {
        let mut rig = Rig::spatial();
        let plane = rig.spawn(Plane::new(Dir3::Y));
        rig.select(plane);
        rig.click_pixel(rig.find("Normal") + vec2(75.0, 0.0));
        for number in typed {
            rig.with_command(|rig| rig.tap(KeyCode::KeyA, Key::Character("a".into())));
            rig.type_text(number);
            rig.tap(KeyCode::Tab, Key::Tab);
        }
        assert_near(*rig.get::<Plane>(plane).normal, expected, 1e-6);
    }
}

#[test]
fn delete_removes_only_the_corner_that_was_clicked() {
    let mut rig = Rig::planar();
    let [a, b, c] = [at(-200.0, 0.0), at(-100.0, 100.0), at(100.0, 100.0)];
    let line = rig.spawn(Polyline::open([a, b, c]));
    for corner in [b, c] {
        rig.click(corner);
        rig.tap(KeyCode::Delete, Key::Delete);
        assert_eq!(rig.get::<Polyline>(line).points(), [a, c]);
    }
    assert!(rig.shows("needs two corners"));
    rig.undo();
    assert_eq!(rig.get::<Polyline>(line).points(), [a, b, c]);
    rig.click(b.midpoint(c));
    rig.tap(KeyCode::Delete, Key::Delete);
    assert_eq!(rig.count::<Polyline>(), 0);
}

#[test]
fn the_renderer_is_told_once_that_a_deleted_lamp_is_hidden() {
    let mut rig = Rig::spatial();
    let lamp = rig.spawn((Probe::default(), PointLight::default()));
    rig.world_mut().entity_mut(lamp).insert(RenderEntity::from(Entity::PLACEHOLDER));
    rig.select(lamp);
    assert!(rig.get::<ViewVisibility>(lamp).get());
    // The renderer's query runs between frames.
    let extracted = |rig: &mut Rig| {
        let mut lights = rig.world_mut().query_filtered::<&ViewVisibility, With<PointLight>>();
        lights.iter(rig.world()).map(|visibility| visibility.get()).collect::<Vec<_>>()
    };
    rig.key(KeyCode::Delete, Key::Delete, ButtonState::Pressed);
    assert_eq!(extracted(&mut rig), [false]);
    rig.key(KeyCode::Delete, Key::Delete, ButtonState::Released);
    assert!(extracted(&mut rig).is_empty());
    rig.undo();
    assert_eq!(extracted(&mut rig), [true]);

    // The panel can also run in the middle of Bevy's visibility checks.
    let empty = rig.folder.join("empty.scn.ron");
    std::fs::write(&empty, "(resources: {}, entities: {})").unwrap();
    let load = move |world: &mut World| _ = load_scene(world, &empty).unwrap();
    let load = load
        .after(VisibilitySystems::VisibilityPropagate)
        .before(VisibilitySystems::CheckVisibility);
    rig.add_systems(PostUpdate, load.run_if(run_once));
    rig.frames(1);
    assert_eq!(extracted(&mut rig), [false]);
}

#[test]
fn add_duplicate_and_delete_are_undone_in_order() {
    let mut rig = Rig::planar();
    rig.press("Add…");
    rig.press("Ball");
    let ball = rig.selected().unwrap();
    rig.world_mut().entity_mut(ball).insert(Health(3)).with_child(Probe::default());
    rig.press("Duplicate");
    let copy = rig.named("Ball copy");
    assert_eq!((rig.count::<Segment>(), rig.count::<Probe>()), (2, 2));
    assert_eq!(rig.get::<Health>(copy), Health(3));

    rig.select(ball);
    rig.tap(KeyCode::Delete, Key::Delete);
    assert_eq!((rig.count::<Segment>(), rig.count::<Probe>()), (1, 1));
    assert!(rig.world().resource::<Intersections>().is_empty());
    rig.undo();
    assert_eq!(rig.count::<Health>(), 2, "it returns with the game's components");
    assert_eq!(rig.world().resource::<Intersections>().len(), 1);
    rig.undo();
    assert_eq!((rig.count::<Segment>(), rig.count::<Probe>()), (1, 1));

    rig.press("Add…");
    rig.press("Plane");
    assert!(rig.world().get_entity(copy).is_err(), "no step can bring the copy back now");
}

#[test]
fn an_entity_that_carries_the_camera_is_not_deleted() {
    let mut rig = Rig::planar();
    let (player, camera) = (rig.spawn(Segment::ball(9.0)), rig.camera);
    rig.world_mut().entity_mut(player).add_child(camera);
    rig.select(player);
    rig.press("Delete");
    assert_eq!(rig.count::<Segment>(), 1);
    assert!(rig.shows("carries a camera"));
}

#[test]
fn a_list_of_100_000_lays_out_only_what_shows_and_can_be_searched() {
    let mut rig = Rig::planar();
    let wall = |index: u32| {
        let start = vec2(index as f32 * 10.0, 0.0);
        (Name::new(format!("Wall {index}")), Segment::new(start, start + Vec2::Y))
    };
    rig.world_mut().spawn_batch((0..100_000).map(wall));
    rig.until(|rig| rig.shows("100000 of 100000"));
    assert!(rig.texts().len() < 50);
    rig.press("Search names and kinds");
    rig.type_text("wall 76543");
    assert!(rig.shows("1 of 100000"));
    rig.press("Wall 76543");
    assert_eq!(rig.selected(), Some(rig.named("Wall 76543")));
}

#[test]
fn skipped_shapes_are_listed_and_costs_are_reported() {
    let mut rig = Rig::planar();
    rig.spawn(Segment::ball(5.0));
    let broken = rig.spawn((Name::new("Broken"), Segment::new(Vec2::NAN, Vec2::X)));
    rig.press("⚠ 1 skipped");
    rig.press("Broken");
    assert_eq!(rig.selected(), Some(broken));
    assert!(rig.shows("finite"), "{:?}", rig.texts());

    let store = rig.world().resource::<DiagnosticsStore>();
    let value = |path| store.get(&path).unwrap().value().unwrap();
    assert_eq!(value(GeometryDiagnostics::SEGMENTS), 1.0);
    for path in [
        GeometryDiagnostics::SYNC,
        GeometryDiagnostics::MEASURE,
        GeometryDiagnostics::DRAW,
        GeometryDiagnostics::INSPECTOR,
    ] {
        assert!(value(path) > 0.0);
    }
}
