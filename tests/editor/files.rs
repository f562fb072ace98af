use std::collections::BTreeSet;
use std::fs;

use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::query::Allow;
use bevy::prelude::*;
use bevy_geometry_probe::inspector::{load_scene, save_scene};
use bevy_geometry_probe::prelude::*;

use crate::rig::{Rig, at};

/// Saved by the first release. Every later one must read it, so it is never regenerated.
const FORMAT_1: &str = include_str!("fixtures/format_1.scn.ron");

const COURTYARD: &str = include_str!("fixtures/format_1_courtyard.scn.ron");
const VAULT: &str = include_str!("fixtures/format_1_vault.scn.ron");

#[derive(Component, Reflect, Clone, Debug, PartialEq)]
struct Door(u32);

/// What `FORMAT_1` holds.
fn spawn_fixture(world: &mut World) {
    let pose = Transform::from_xyz(1.5, -2.0, 0.25)
        .with_rotation(Quat::from_xyzw(0.0, 0.6, 0.0, 0.8))
        .with_scale(vec3(-1.0, 2.0, 0.5));
    let probe = Probe { range: 12.5, limit: 3, layers: Layers(0b110), ..default() };
    world.spawn((
        Name::new("Tür «Süd» 扉"),
        pose,
        children![
            (
                Name::new("Hinge"),
                Segment::capsule(0.1, 2.0),
                Layers(1 << 31),
                children![(Name::new("Sensor"), probe)]
            ),
            (Name::new("Sill \"A\""), Polyline::open([Vec3::ZERO, Vec3::X, vec3(1.0, 0.1, 1e-7)])),
        ],
    ));
    world.spawn((Name::new("Floor"), Plane::new(Dir3::Y)));
    world.spawn((Name::new("Pit"), Polyline::from(Rectangle::new(2.0, 4.0)), Zone));
    world.spawn((
        Name::new("Rails"),
        Polyline::from_segments([[Vec2::ZERO, Vec2::X], [Vec2::Y, Vec2::ONE]]),
    ));
    world.spawn((Name::new("Spare"), Segment::ball(0.5), Disabled));
    world.spawn((Name::new("Statue"), MeshShape));
    world.spawn((Probe::default(), Transform::from_xyz(0.1, 100_000.0, 0.0)));
}

/// Every saved value of every entity, in a form that does not depend on ids or order.
fn describe(rig: &mut Rig) -> BTreeSet<String> {
    type Saved<'a> = (
        (
            Option<&'a Name>,
            &'a Transform,
            Option<&'a Layers>,
            Has<Zone>,
            Has<Disabled>,
            Has<MeshShape>,
        ),
        (Option<&'a Segment>, Option<&'a Polyline>, Option<&'a Plane>, Option<&'a Probe>),
    );
    let world = rig.world_mut();
    let mut query = world.query_filtered::<(Saved, Option<&ChildOf>), (Without<Camera>, Without<DynamicWorldRoot>, Allow<Disabled>)>();
    let parent =
        |child: &ChildOf| world.get::<Name>(child.parent()).filter(|name| name.as_str() != "Level");
    let entities = query.iter(world);
    entities.map(|(saved, child)| format!("{saved:?} under {:?}", child.and_then(parent))).collect()
}

fn fixture() -> BTreeSet<String> {
    let mut rig = Rig::spatial();
    spawn_fixture(rig.world_mut());
    describe(&mut rig)
}

#[test]
fn select_drag_undo_redo_save_restart_and_load_gives_the_same_scene() {
    let mut rig = Rig::planar();
    let parent = rig.spawn((
        Name::new("Gate"),
        Transform::from_xyz(-64.0, 32.0, 0.0).with_scale(Vec3::splat(2.0)),
    ));
    let bar = Segment::new(at(-50.0, 0.0), at(0.0, 0.0));
    let entity = rig.spawn((Name::new("Bar"), bar, Layers(6), ChildOf(parent)));
    rig.spawn(Segment::new(at(100.5, 120.25), at(200.0, 200.0)));

    rig.click(at(-90.0, 33.0));
    assert_eq!(rig.selected(), Some(entity));
    rig.drag(at(-64.0, 32.0), at(104.0, 115.0));
    let snapped = Segment { end: at(82.25, 44.125), ..bar };
    assert_eq!(rig.get::<Segment>(entity), snapped);
    rig.press("Undo");
    assert_eq!(rig.get::<Segment>(entity), bar);
    rig.press("Redo");
    assert_eq!(rig.get::<Segment>(entity), snapped);
    rig.press("File");
    rig.press("Save");

    let mut restarted = Rig::planar_loading(rig.path());
    assert_eq!(describe(&mut restarted), describe(&mut rig));
    assert_eq!(restarted.world().resource::<Intersections>().len(), 1);
}

#[test]
fn format_1_loads_through_the_inspector_with_crlf_and_a_byte_order_mark() {
    let (expected, crlf) = (fixture(), FORMAT_1.replace('\n', "\r\n"));
    for text in [FORMAT_1, &crlf, &format!("\u{feff}{crlf}")] {
        let mut rig = Rig::spatial();
        fs::write(rig.path(), text).unwrap();
        rig.press("File");
        rig.press("Load");
        assert_eq!(describe(&mut rig), expected);
    }
}

#[test]
fn format_1_loads_through_the_asset_server_with_crlf_and_a_byte_order_mark() {
    let (expected, crlf) = (fixture(), FORMAT_1.replace('\n', "\r\n"));
    for text in [FORMAT_1, &crlf, &format!("\u{feff}{}", crlf.trim_end())] {
        let mut rig = Rig::spatial();
        rig.show_level(text);
        assert_eq!(describe(&mut rig), expected);
    }
}

#[test]
fn a_save_loads_again_and_names_what_it_left_out() {
    let mut rig = Rig::spatial();
    rig.register_type::<Door>();
    spawn_fixture(rig.world_mut());
    let (hinge, path) = (rig.named("Hinge"), rig.folder.join("new/level.scn.ron"));
    rig.world_mut().entity_mut(hinge).insert(Door(1));
    rig.frames(1);
    let summary = save_scene(rig.world_mut(), &path).unwrap();
    assert_eq!(summary.notes, ["Not saved: Door (it has no #[reflect(Component)]), on Hinge."]);
    assert_eq!(
        fs::read_dir(path.parent().unwrap()).unwrap().count(),
        1,
        "no temporary file is left"
    );

    let mut other = Rig::spatial();
    assert_eq!(load_scene(other.world_mut(), &path).unwrap().entities, 10);
    assert_eq!(describe(&mut other), fixture());
}

#[test]
fn a_load_keeps_the_games_components_and_can_be_undone() {
    let mut rig = Rig::planar();
    let path = rig.path();
    let wall = |x, door| (Segment::new(at(x, 0.0), at(x, 9.0)), Door(door));
    let walls = [0, 1, 2].map(|index| rig.spawn(wall(index as f32, index)));
    save_scene(rig.world_mut(), &path).unwrap();

    rig.world_mut().despawn(walls[0]);
    rig.world_mut().entity_mut(walls[2]).insert((Zone, Layers(8)));
    rig.spawn((Name::new("Extra"), Probe::default()));
    let summary = load_scene(rig.world_mut(), &path).unwrap();
    assert!(summary.notes[0].ends_with("not in the file: 1."));
    assert_eq!((rig.count::<Segment>(), rig.count::<Probe>(), rig.count::<Zone>()), (3, 0, 0));
    assert_eq!((rig.get(walls[2]), rig.get(walls[2])), wall(2.0, 2));

    rig.undo();
    assert_eq!((rig.count::<Segment>(), rig.count::<Probe>(), rig.count::<Zone>()), (2, 1, 1));
}

#[test]
fn a_failed_load_names_file_line_and_cause_and_changes_nothing() {
    let mut rig = Rig::spatial();
    spawn_fixture(rig.world_mut());
    let (before, path) = (describe(&mut rig), rig.path());
    let line_of = |text: &str| FORMAT_1.lines().position(|line| line.contains(text)).unwrap() + 1;
    // What is replaced, by what, the line to blame, and the cause.
    for (old, new, line, cause) in [
        ("radius: 0.5", "radius: half", "radius: 0.5", "float"),
        ("radius: 0.5", "radios: 0.5", "radius: 0.5", "radios"),
        ("translation:", "translaton:", "translation:", "translaton"),
        ("bevy_geometry_probe::Zone", "glam::Vec3", "::Zone", "no #[reflect(Component)]"),
        ("    3: (", "    2: (", "    3: (", "entity 2 is in the file twice"),
        (r#"name::Name": "Pit""#, r#"hierarchy::ChildOf": (77)"#, "    3: (", "the parent 77"),
        ("ChildOf\": (8)", "ChildOf\": (9)", "    8: (", "lists the child 9"),
    ] {
        assert!(FORMAT_1.contains(old), "{old}");
        fs::write(&path, FORMAT_1.replacen(old, new, 1)).unwrap();
        let error = load_scene(rig.world_mut(), &path).unwrap_err();
        let message = error.to_string();
        assert!(
            message.starts_with(path.to_str().unwrap()) && message.contains(cause),
            "{message}"
        );
        assert_eq!(error.line, Some(line_of(line)), "{message}");
    }
    let looped = r#"(resources: {}, entities: { 2: (components: { "bevy_ecs::hierarchy::ChildOf": (2) }) })"#;
    let trailing = format!("{FORMAT_1}{FORMAT_1}");
    for bytes in
        [&b""[..], b"\xe9", &FORMAT_1.as_bytes()[..400], looped.as_bytes(), trailing.as_bytes()]
    {
        fs::write(&path, bytes).unwrap();
        assert!(load_scene(rig.world_mut(), &path).unwrap_err().line.is_some());
    }
    assert_eq!(describe(&mut rig), before);
}

#[test]
fn the_panel_asks_before_replacing_a_file_that_it_has_not_seen() {
    let mut rig = Rig::planar();
    fs::write(rig.path(), FORMAT_1).unwrap();
    rig.press("File");
    rig.press("Save");
    assert_eq!(fs::read_to_string(rig.path()).unwrap(), FORMAT_1);
    rig.press("Replace");
    assert!(!fs::read_to_string(rig.path()).unwrap().contains("Floor"));
    rig.press("Save");
    assert!(!rig.shows("Replace"), "its own save is no news");

    fs::write(rig.path(), COURTYARD).unwrap();
    rig.press("Save");
    assert!(rig.shows("Replace"), "something else has written it since");
}

#[test]
fn the_first_releases_scenes_open_whole_by_both_routes_and_survive_a_save() {
    for text in [FORMAT_1, COURTYARD, VAULT] {
        let (mut served, mut loaded) = (Rig::spatial(), Rig::spatial());
        served.show_level(text);
        let path = served.path();
        let summary = load_scene(loaded.world_mut(), &path).unwrap();
        let expected = describe(&mut served);
        assert_eq!(describe(&mut loaded), expected);
        assert_eq!([summary.entities, expected.len()], [text.matches("components: {").count(); 2]);
        assert!(summary.notes.is_empty() && served.texts().contains(&"Health"));

        served.save();
        let mut restarted = Rig::spatial();
        restarted.show_level(&served.file());
        assert_eq!(describe(&mut restarted), expected);
    }
}

#[test]
fn a_link_that_only_one_side_states_is_completed_by_both_routes() {
    let without = |part: &str| {
        let lines: Vec<_> = COURTYARD.lines().filter(|line| !line.contains(part)).collect();
        lines.join("\n")
    };
    let repeated = COURTYARD.replace("[5, 6]", "[5, 5]");
    let missing = COURTYARD.replace("[5, 6]", "[5, 66, 6]");
    for text in [without("::ChildOf"), without("::Children"), repeated, missing] {
        let (mut served, mut loaded) = (Rig::spatial(), Rig::spatial());
        served.show_level(&text);
        load_scene(loaded.world_mut(), served.path()).unwrap();
        for rig in [&mut served, &mut loaded] {
            rig.frames(1);
            let [gate, left, right] = ["Gate", "Left bar", "Right bar"].map(|name| rig.named(name));
            assert_eq!(**rig.world().get::<Children>(gate).unwrap(), [left, right]);
            assert_eq!(rig.get::<GlobalTransform>(right).translation(), vec3(0.0, 0.0, 3.0));
        }
    }
}

#[test]
fn the_health_tab_names_what_is_wrong_with_a_file_from_the_asset_server() {
    for (old, new, error) in [
        ("    8: (", "    7: (", "level.scn.ron:36: entity 7 is in the file twice"),
        ("[5, 6]", "[5, 6, 4]", "level.scn.ron:16: entity 4 has a loop"),
        ("ChildOf\": (4)", "ChildOf\": (44)", "level.scn.ron:21: entity 5 has the parent 44"),
        ("radius: 0.8", "radius: wide", "level.scn.ron:38: "),
        ("bevy_geometry_probe::Zone", "glam::Vec3", "level.scn.ron:39: `glam::Vec3` cannot"),
    ] {
        let (mut rig, broken) = (Rig::spatial(), COURTYARD.replace(old, new));
        rig.show_level(&broken);
        rig.press("⚠ Health");
        assert!(rig.shows(error), "{:?}", rig.texts());
        rig.save();
        assert!(rig.shows("has not been loaded") && rig.file() == broken);

        rig.change_file(COURTYARD);
        assert_eq!((rig.count::<Segment>(), rig.shows(error)), (4, false));
        rig.change_file(&broken);
        assert_eq!((rig.count::<Segment>(), rig.shows(error)), (4, true));
    }
}

/// Deletes, repeats or replaces a few words or lines.
fn damage(text: &str, rng: &mut fastrand::Rng) -> String {
    const JUNK: [&str; 14] =
        ["", "0", "1", "-1", "NaN", "inf", "1e39", "4294967296", "(", ")", "[", "\"", "\\", "扉"];
    let is_by_line = rng.u8(..4) == 0;
    let ends_piece = |c: char| if is_by_line { c == '\n' } else { " ,:()[]\n".contains(c) };
    let mut pieces: Vec<String> = text.split_inclusive(ends_piece).map(String::from).collect();
    for _ in 0..rng.usize(1..3) {
        let is_number = |piece: &String| piece.starts_with(|c: char| c.is_ascii_digit());
        let numbers: Vec<usize> = (0..pieces.len()).filter(|&i| is_number(&pieces[i])).collect();
        let (at, other) = (rng.usize(..pieces.len()), rng.usize(..pieces.len()));
        match (rng.u8(..6), rng.choice(numbers)) {
            (0, _) => drop(pieces.remove(at)),
            (1, _) => pieces.insert(at, pieces[other].clone()),
            (2, _) | (_, None) => pieces.swap(at, other),
            (_, Some(at)) => {
                let ending = pieces[at].pop().unwrap();
                pieces[at] = format!("{}{ending}", rng.choice(JUNK).unwrap());
            }
        }
    }
    pieces.concat()
}

#[test]
fn a_damaged_file_is_refused_at_a_line_or_loads_and_saves_again() {
    let rounds: u64 = std::env::var("GEOMETRY_ROUNDS").map_or(1, |factor| factor.parse().unwrap());
    let (mut refused, mut loaded) = (0, 0);
    for seed in 0..4 * rounds {
        let (mut rig, mut rng) = (Rig::spatial(), fastrand::Rng::with_seed(seed));
        let path = rig.path();
        for _ in 0..50 {
            let (text, before) = (damage(FORMAT_1, &mut rng), describe(&mut rig));
            fs::write(&path, &text).unwrap();
            if let Err(error) = load_scene(rig.world_mut(), &path) {
                assert!(error.line.is_some(), "{error} for\n{text}");
                assert_eq!(describe(&mut rig), before, "{text}");
                refused += 1;
                continue;
            }
            rig.frames(1);
            let first = describe(&mut rig);
            save_scene(rig.world_mut(), &path).unwrap();
            load_scene(rig.world_mut(), &path)
                .unwrap_or_else(|error| panic!("{error} after\n{text}"));
            assert_eq!(describe(&mut rig), first, "{text}");
            loaded += 1;
        }
    }
    assert!(refused > 20 && loaded > 20, "{refused} refused, {loaded} loaded");
}
