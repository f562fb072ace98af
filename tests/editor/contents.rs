//! What a save keeps, and what it says about the rest.

use std::fs;

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_geometry_probe::inspector::{load_scene, save_scene};
use bevy_geometry_probe::prelude::*;

use crate::rig::{Rig, at};

#[derive(Component, Reflect, Clone, Debug, PartialEq)]
#[reflect(Component)]
#[type_path = "game"]
struct Lever {
    #[entities]
    opens: Entity,
    label: String,
}

#[derive(Component, Reflect)]
#[reflect(Component)]
#[type_path = "game"]
struct Mirror;

#[derive(Component)]
struct Unreflected;

/// Laid out as a save lays it out, so a save with no edits must give back every byte.
const MIXED: &str = r#"// bevy_geometry_probe scene, format 1
// The cellar.
#![enable(implicit_some)]
(
  resources: {
    "mod::Weather": (rain: 0.5),
  },
  entities: {
    // Where the player starts.
    40: (
      components: {
        "bevy_transform::components::transform::Transform": (translation: (1.0, 2.0, 3.0)),
        "bevy_ecs::name::Name": "Start // here",
      },
    ),
    4294967295: (
      components: {
        "bevy_ecs::name::Name": "Lamp",
        /* Warm /* and dim */ light. */
        "bevy_light::point_light::PointLight": (intensity: 500.0),
      },
    ),
    7: (
      components: {
        "bevy_ecs::name::Name": "Wall",
        "bevy_geometry_probe::Segment": (
          // Thick.
          radius: 20.0,
        ),
        "game::Lever": (opens: 4294967295, label: "a \"b\""),
        "mod::Loot": Chest(items: [Some('x'), None], owner: 40, note: r"}),"),
      },
    ),
  },
)
// The end.
"#;

fn rig() -> Rig {
    let mut rig = Rig::planar();
    rig.register_type::<Lever>().register_type::<Mirror>();
    rig
}

/// `text` as the open level: through the asset server, and through the panel.
fn both_routes(text: &str) -> [Rig; 2] {
    let (mut served, mut loaded) = (rig(), rig());
    served.show_level(text);
    fs::write(loaded.path(), text).unwrap();
    loaded.press("File");
    loaded.press("Load");
    loaded.press("Shapes");
    [served, loaded]
}

#[test]
fn whatever_the_file_held_comes_back_out() {
    for mut rig in both_routes(MIXED) {
        let [wall, lamp] = ["Wall", "Lamp"].map(|name| rig.named(name));
        assert_eq!(rig.get::<PointLight>(lamp).intensity, 500.0);
        assert_eq!(rig.get::<Lever>(wall).opens, lamp);
        rig.save();
        assert!(rig.shows("Saved"), "{:?}", rig.texts());
        assert_eq!(rig.file(), MIXED);

        rig.drag(at(0.0, 0.0), at(64.0, 0.0));
        rig.save();
        let file = rig.file();
        let mut lines = file.lines();
        assert!(MIXED.lines().all(|old| lines.any(|line| line == old)), "{file}");
        assert!(file.len() > MIXED.len());
    }
}

#[test]
fn a_comment_stays_with_its_component_through_edits() {
    let text = MIXED.replace(r#""Start // here","#, r#""Start // here", // Facing north."#);
    for mut rig in both_routes(&text) {
        let [wall, lamp] = ["Wall", "Lamp"].map(|name| rig.named(name));
        rig.world_mut().entity_mut(wall).insert(Segment::ball(3.0));
        rig.select(lamp);
        rig.press("Delete");
        let path = rig.path();
        save_scene(rig.world_mut(), path).unwrap();
        let file = rig.file();
        let line_after = |comment| file.lines().skip_while(|line| line.trim() != comment).nth(1);
        assert!(line_after("// Facing north.").unwrap().contains("Start // here"));
        assert!(line_after("// Thick.").unwrap().contains("::Segment"));
    }
}

#[test]
fn a_duplicate_has_the_games_components_and_the_unknown_ones() {
    for mut rig in both_routes(MIXED) {
        let wall = rig.named("Wall");
        rig.world_mut().entity_mut(wall).insert(Mirror);
        rig.select(wall);
        rig.press("Duplicate");
        rig.save();
        let file = rig.file();
        assert_eq!(["mod::Loot", "game::Mirror"].map(|name| file.matches(name).count()), [2, 2]);
        assert!(file.split("    7: (").nth(1).unwrap().contains("\"Wall\""));

        for mut restarted in both_routes(&file) {
            let [copy, lamp] = ["Wall copy", "Lamp"].map(|name| restarted.named(name));
            assert_eq!(
                (restarted.get::<Lever>(copy).opens, restarted.count::<Mirror>()),
                (lamp, 2)
            );
        }
    }
}

#[test]
fn a_duplicate_has_observers_and_its_own_links_and_names_what_it_lacks() {
    #[derive(EntityEvent)]
    struct Pull(Entity);
    let mut rig = rig();
    let door = rig.spawn(Name::new("Door"));
    let lever =
        rig.spawn((Segment::ball(9.0), Lever { opens: door, label: "".into() }, Unreflected));
    rig.world_mut()
        .entity_mut(lever)
        .add_child(door)
        .observe(|pull: On<Pull>, mut commands: Commands| _ = commands.entity(pull.0).insert(Zone));
    rig.select(lever);
    rig.press("Duplicate");
    assert!(rig.shows("without Unreflected."), "{:?}", rig.texts());
    let copy = rig.selected().unwrap();
    assert_eq!(rig.get::<ChildOf>(rig.get::<Lever>(copy).opens), ChildOf(copy));
    rig.world_mut().trigger(Pull(copy));
    rig.frames(1);
    assert!(rig.world().entity(copy).contains::<Zone>());
}

#[test]
fn a_mesh_made_in_code_is_named_before_a_save_and_outlives_any_load() {
    let start = |x| {
        let mut rig = Rig::spatial();
        let mesh = rig.world_mut().resource_mut::<Assets<Mesh>>().add(Cuboid::default());
        let pose = Transform::from_xyz(x, 0.0, 0.0);
        let entity = rig.spawn((Name::new("Crate"), MeshShape, Mesh3d(mesh), pose));
        (rig, entity)
    };
    let (mut rig, original) = start(0.0);
    rig.select(original);
    rig.press("Duplicate");
    rig.world_mut().entity_mut(original).insert(Name::new("Box"));
    rig.save();
    assert!(
        rig.shows("Mesh3d (its Mesh was made in code), on Box, Crate copy."),
        "{:?}",
        rig.texts()
    );
    assert!(!rig.path().exists());
    rig.press("Save the rest");
    rig.save();
    assert!(!rig.shows("Save the rest"), "it asks once");

    for (x, name, shapes) in [(0.0, "Box", 2), (5.0, "Crate", 3)] {
        let (mut restarted, entity) = start(x);
        load_scene(restarted.world_mut(), rig.path()).unwrap();
        assert_eq!((restarted.named(name), restarted.count::<Mesh3d>()), (entity, 1));
        assert_eq!(restarted.count::<MeshShape>(), shapes);
    }
}

#[test]
fn what_a_file_cannot_hold_is_named_and_no_load_deletes_it() {
    type Attach = fn(&mut EntityWorldMut, Entity);
    let cases: [(Attach, &str); 4] = [
        (
            |it, _| _ = it.insert(Unreflected),
            "Unreflected (it has no #[reflect(Component)]), on Wall",
        ),
        (|it, _| _ = it.with_child(PointLight::default()), "children made in code"),
        (|it, _| _ = it.observe(|_: On<Pointer<Click>>| {}), "observers, on Wall"),
        (|it, opens| _ = it.insert(Lever { opens, label: "".into() }), "outside the level"),
    ];
    for (attach, note) in cases {
        let mut rig = rig();
        rig.show_level(MIXED);
        let (wall, camera, path) = (rig.named("Wall"), rig.camera, rig.path());
        attach(&mut rig.world_mut().entity_mut(wall), camera);
        let notes = save_scene(rig.world_mut(), path).unwrap().notes;
        assert!(notes.len() == 1 && notes[0].contains(note), "{notes:?}");
        assert_eq!(rig.file(), MIXED);

        rig.change_file("(resources: {}, entities: {})");
        assert_eq!((rig.named("Wall"), rig.shows("but kept")), (wall, true));
        let level = rig.get::<ChildOf>(wall).parent();
        let children = rig.world().get::<Children>(level).unwrap().iter();
        let remaining = children.filter(|&child| rig.world().get::<Disabled>(child).is_none());
        assert_eq!(remaining.collect::<Vec<_>>(), [wall]);
    }
}

#[test]
fn what_the_game_has_removed_is_named_before_the_file_loses_it() {
    for mut rig in both_routes(MIXED) {
        let [wall, start] = ["Wall", "Start // here"].map(|name| rig.named(name));
        rig.world_mut().despawn(start);
        rig.world_mut().entity_mut(wall).remove::<Lever>();
        rig.save();
        assert!(rig.shows("removed them: Start // here.") && rig.shows("Lever, which the game"));
        rig.press("Cancel");
        assert_eq!(rig.file(), MIXED);
    }
}

#[test]
fn undoing_a_load_brings_back_what_only_the_old_file_held() {
    for mut rig in both_routes(MIXED) {
        let other = rig.folder.join("other.scn.ron");
        fs::write(&other, MIXED.replace("mod::", "other::").replace("500.0", "9.0")).unwrap();
        load_scene(rig.world_mut(), other).unwrap();
        rig.undo();
        let path = rig.path();
        save_scene(rig.world_mut(), path).unwrap();
        assert_eq!(rig.file(), MIXED);
    }
}

#[test]
fn a_required_component_is_saved_even_when_it_has_its_default() {
    #[derive(Component, Reflect, Default, Clone, Debug, PartialEq)]
    #[reflect(Component, Default)]
    struct Health(u32);
    #[derive(Component, Reflect)]
    #[reflect(Component)]
    #[require(Health(10))]
    struct Guard;
    let [mut first, mut second] = [rig(), rig()];
    for rig in [&mut first, &mut second] {
        rig.register_type::<Health>().register_type::<Guard>();
    }
    first.spawn((Name::new("Guard"), Segment::ball(1.0), Guard, Health(0)));
    first.save();
    load_scene(second.world_mut(), first.path()).unwrap();
    let guard = second.named("Guard");
    assert_eq!(second.get::<Health>(guard), Health(0));
}

#[test]
fn an_asset_is_saved_by_its_path_and_a_nested_scene_is_not_unpacked() {
    let mut rig = rig();
    fs::write(rig.folder.join("prop.scn.ron"), MIXED).unwrap();
    let root = "bevy_world_serialization::components::DynamicWorldRoot";
    let prop = format!(r#""{root}": (Path("prop.scn.ron"))"#);
    rig.show_level(&format!("(resources: {{}}, entities: {{ 2: (components: {{ {prop} }}) }})"));
    rig.until(|rig| rig.count::<Segment>() == 1);
    rig.save();
    assert!(rig.shows("1 entity.") && rig.file().contains(&prop), "{:?}", rig.texts());
}
