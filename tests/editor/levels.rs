//! Which level is open, and what happens to its unsaved edits.

use std::fs;
use std::path::{Path, PathBuf};

use bevy::input::keyboard::Key;
use bevy::prelude::*;
use bevy::window::WindowCloseRequested;
use bevy_geometry_probe::inspector::{load_scene, save_scene};
use bevy_geometry_probe::prelude::*;

use crate::rig::{Rig, assert_near, at};

const LEVEL: &str = r#"(resources: {}, entities: {
  2: (components: {
    "bevy_ecs::name::Name": "Rock",
    "bevy_geometry_probe::Segment": (radius: 20.0),
  }),
})"#;

/// A game that shows `LEVEL`, and has a thief of its own.
fn game() -> (Rig, Entity) {
    let mut rig = Rig::planar();
    rig.spawn((Name::new("Thief"), Segment::ball(9.0), Transform::from_xyz(-300.0, 200.0, 0.0)));
    let root = rig.show_level(LEVEL);
    (rig, root)
}

fn rock_position(rig: &mut Rig) -> Vec3 {
    let rock = rig.named("Rock");
    rig.get::<Transform>(rock).translation.round()
}

fn files(rig: &Rig) -> Vec<String> {
    let names = fs::read_dir(&rig.folder).unwrap().map(|entry| entry.unwrap().file_name());
    let mut names: Vec<_> = names.map(|name| name.into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn loading_a_copy_replaces_the_level_and_nothing_else() {
    let (mut rig, root) = game();
    let (own, copy) = (rig.path(), rig.folder.join("copy.scn.ron"));
    fs::write(&copy, LEVEL.replace("Rock", "Tree")).unwrap();
    rig.file_action("Load", &copy);
    let tree = rig.named("Tree");
    assert_eq!((rig.get(tree), rig.count::<Segment>()), (ChildOf(root), 2));
    assert_eq!(rig.path(), copy);
    rig.named("Thief");

    rig.file_action("Save As", &own);
    assert_eq!(rig.file(), LEVEL);
    rig.press("Replace");
    assert!(rig.file().contains("Tree") && !rig.file().contains("Thief"));
    rig.hot_reload();
    assert_eq!((rig.named("Tree"), rig.count::<Segment>()), (tree, 2));
}

#[test]
fn the_levels_root_cannot_be_deleted_duplicated_or_moved() {
    let (mut rig, root) = game();
    rig.select(root);
    assert!(!rig.shows("Position"));
    rig.press("Delete");
    assert!(rig.shows("cannot be deleted"));
    rig.press("Duplicate");
    assert!(rig.shows("cannot be duplicated"));
    rig.drag(at(0.0, 0.0), at(90.0, 0.0));
    assert!(rig.shows("cannot be moved"));
    assert_eq!((rig.get(root), rig.count::<Segment>()), (Transform::IDENTITY, 2));
}

#[test]
fn a_level_that_the_game_has_despawned_is_not_saved_over_but_its_edits_are_kept() {
    let (mut rig, root) = game();
    rig.drag(at(0.0, 0.0), at(90.0, 0.0));
    rig.world_mut().despawn(root);
    rig.save();
    assert!(rig.shows("has despawned this level") && rig.file() == LEVEL);

    let level = rig.world().resource::<AssetServer>().load("level.scn.ron");
    rig.spawn(DynamicWorldRoot(level));
    rig.until(|rig| rig.count::<Segment>() == 2);
    rig.frames(3);
    rig.press("Restore");
    assert_eq!(rock_position(&mut rig), at(90.0, 0.0));
}

#[test]
fn undo_and_the_selection_survive_a_save_and_its_hot_reload() {
    let (mut rig, root) = game();
    rig.drag(at(0.0, 0.0), at(90.0, 0.0));
    rig.press("Add…");
    rig.press("Capsule");
    let added = rig.selected().unwrap();
    rig.save();
    rig.hot_reload();
    assert_eq!((rig.selected(), rig.get(added)), (Some(added), ChildOf(root)));
    assert_eq!(rig.count::<Segment>(), 3);
    rig.undo();
    rig.undo();
    assert_eq!((rock_position(&mut rig), rig.count::<Segment>()), (Vec3::ZERO, 2));
}

#[test]
fn a_saved_entity_that_undo_removed_is_not_blamed_on_the_game() {
    let (mut rig, _) = game();
    rig.press("Add…");
    rig.press("Probe");
    rig.save();
    rig.undo();
    rig.drag(at(0.0, 0.0), at(90.0, 0.0));
    rig.save();
    assert!(rig.shows("Saved") && !rig.file().contains("Probe"), "{:?}", rig.texts());
}

#[test]
fn the_panel_says_whether_there_are_unsaved_edits() {
    let (mut rig, _) = game();
    rig.drag(at(-300.0, 200.0), at(-200.0, 200.0));
    assert!(rig.shows("no edits to save") && rig.shows("Not in the open level"));
    rig.save();
    assert!(rig.shows("Saved"));
    rig.drag(at(0.0, 0.0), at(90.0, 0.0));
    assert!(rig.shows("unsaved edits") && !rig.shows("Saved"));
    let path = rig.folder.join("export.scn.ron");
    save_scene(rig.world_mut(), path).unwrap();
    rig.frames(2);
    assert!(rig.shows("unsaved edits"), "a copy elsewhere is not a save of the level");
    rig.undo();
    assert!(rig.shows("no edits to save"));
}

#[test]
fn an_outside_change_waits_while_there_are_unsaved_edits() {
    let (mut rig, _) = game();
    rig.drag(at(0.0, 0.0), at(90.0, 0.0));
    let theirs = LEVEL.replace("20.0", "35.0");
    rig.change_file(&theirs);
    assert!(rig.shows("has changed on disk"));
    assert_eq!(rock_position(&mut rig), at(90.0, 0.0));

    rig.press("Load the file");
    rig.press("Load anyway");
    let rock = rig.named("Rock");
    assert_eq!((rock_position(&mut rig), rig.get::<Segment>(rock).radius), (Vec3::ZERO, 35.0));
    rig.undo();
    assert_eq!((rock_position(&mut rig), rig.get::<Segment>(rock).radius), (at(90.0, 0.0), 20.0));
}

#[test]
fn closing_the_window_exits_at_once_and_the_next_run_offers_the_edits() {
    let (mut rig, _) = game();
    rig.drag(at(0.0, 0.0), at(90.0, 0.0));
    let window = rig.window;
    rig.world_mut().write_message(WindowCloseRequested { window });
    rig.frames(2);
    assert!(rig.should_exit().is_some() && rig.file() == LEVEL);

    let mut next = Rig::planar();
    let name = "level.scn.ron.unsaved1";
    fs::copy(rig.folder.join(name), next.folder.join(name)).unwrap();
    // Makes the rig look at its folder again, as a new run would.
    let path = core::mem::replace(&mut next.settings().scene_path, "elsewhere".into());
    next.frames(1);
    next.settings().scene_path = path;
    next.show_level(LEVEL);
    next.drag(at(0.0, 0.0), at(0.0, 50.0));
    next.undo();
    next.press("Restore");
    assert_eq!(rock_position(&mut next), at(90.0, 0.0));
    assert!(next.shows("unsaved edits") && next.file() == LEVEL);
    next.save();
    assert_eq!(files(&next), ["level.scn.ron", "level.scn.ron.bak"]);
}

#[test]
fn the_first_save_asks_nothing_and_a_second_keeps_the_backup() {
    let (mut rig, _) = game();
    for _ in 0..2 {
        rig.save();
        assert!(rig.shows("Saved") && !rig.shows("version") && rig.file() != LEVEL);
        assert_eq!(fs::read_to_string(rig.folder.join("level.scn.ron.bak")).unwrap(), LEVEL);
    }
}

#[test]
fn a_save_takes_the_number_that_is_being_typed() {
    let (mut rig, _) = game();
    let rock = rig.named("Rock");
    rig.select(rock);
    rig.press("20");
    rig.type_text("64");
    rig.save();
    assert!(rig.file().contains("radius: 64.0") && rig.shows("no edits to save"), "{}", rig.file());
}

#[test]
fn an_asset_path_names_the_file_that_the_asset_server_read() {
    for path in ["assets/level.scn.ron", "level.scn.ron", "./assets/level.scn.ron"] {
        let (mut rig, _) = game();
        rig.settings().scene_path = path.into();
        rig.drag(at(0.0, 0.0), at(90.0, 0.0));
        rig.save();
        assert!(rig.file().contains("translation") && !Path::new(path).exists());
    }
}

/// The working directory belongs to the process, so this test runs itself again in another one.
#[test]
fn a_relative_path_starts_at_the_asset_root_in_any_working_directory() {
    let mut rig = Rig::planar();
    if std::env::var_os("GEOMETRY_SAVE_AND_EXIT").is_some() {
        save_scene(rig.world_mut(), "assets/new.scn.ron").unwrap();
        return;
    }
    let [root, elsewhere]: [PathBuf; 2] = ["root", "elsewhere"].map(|name| rig.folder.join(name));
    fs::create_dir(&elsewhere).unwrap();
    let child = std::process::Command::new(std::env::current_exe().unwrap())
        .arg("a_relative_path_starts_at_the_asset_root")
        .envs([("BEVY_ASSET_ROOT", root.as_os_str()), ("GEOMETRY_SAVE_AND_EXIT", "1".as_ref())])
        .current_dir(&elsewhere)
        .output();
    assert!(child.unwrap().status.success());
    assert!(root.join("assets/new.scn.ron").is_file() && !elsewhere.join("assets").exists());
}

#[test]
fn a_level_whose_file_is_missing_can_be_started_in_the_panel() {
    let mut rig = Rig::planar();
    let level = rig.world().resource::<AssetServer>().load("level.scn.ron");
    rig.world_mut().spawn(DynamicWorldRoot(level));
    rig.await_scene_load();
    rig.press("Add…");
    rig.press("Ball");
    let ball = rig.selected();
    rig.save();
    rig.hot_reload();
    assert_eq!((rig.count::<Segment>(), rig.selected()), (1, ball));
}

#[test]
fn the_panel_follows_the_game_to_its_next_level() {
    let (mut rig, root) = game();
    rig.press("Add…");
    rig.press("Probe");
    rig.save();
    let (first, path) = (rig.file(), rig.folder.join("next.scn.ron"));
    fs::write(&path, LEVEL.replace("Rock", "Tree")).unwrap();
    let next = rig.world().resource::<AssetServer>().load("next.scn.ron");
    rig.world_mut().entity_mut(root).insert(DynamicWorldRoot(next));
    rig.await_scene_load();
    assert_eq!((rig.count::<Segment>(), rig.count::<Probe>()), (2, 0));

    let tree = rig.named("Tree");
    rig.select(tree);
    rig.tap(KeyCode::Delete, Key::Delete);
    rig.save();
    assert!(rig.file() == first && !fs::read_to_string(&path).unwrap().contains("Tree"));
}

#[test]
fn another_instance_of_the_level_follows_a_save_and_is_left_alone_by_a_load() {
    let (mut rig, root) = game();
    let other = (rig.get::<DynamicWorldRoot>(root), Transform::from_xyz(0.0, -200.0, 0.0));
    let other = rig.spawn(other);
    rig.drag(at(0.0, 0.0), at(90.0, 0.0));
    rig.save();
    rig.hot_reload();
    let rock = rig.world().get::<Children>(other).unwrap()[0];
    assert_near(rig.get::<Transform>(rock).translation, at(90.0, 0.0), 0.01);

    let empty = rig.folder.join("empty.scn.ron");
    fs::write(&empty, "(resources: {}, entities: {})").unwrap();
    load_scene(rig.world_mut(), empty).unwrap();
    assert_eq!((rig.count::<Segment>(), rig.get(rock)), (2, ChildOf(other)));
}

#[test]
fn a_level_that_the_settings_do_not_name_stays_out_of_a_save_until_it_is_opened() {
    let mut rig = Rig::planar();
    let other = rig.folder.join("other.scn.ron");
    rig.settings().scene_path = other.clone();
    rig.spawn((Name::new("Thief"), Probe::default(), Transform::from_xyz(0.0, 300.0, 0.0)));
    let root = rig.show_level(LEVEL);
    rig.drag(at(0.0, 0.0), at(90.0, 0.0));
    rig.save();
    let saved = fs::read_to_string(&other).unwrap();
    assert!(saved.contains("Thief") && !saved.contains("Rock") && rig.shows("outside this level"));

    rig.select(root);
    rig.press("Open this level");
    assert!(rig.shows("unsaved edits"));
    rig.save();
    assert!(rig.file().contains("translation") && !rig.file().contains("Thief"));
}
