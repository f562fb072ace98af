//! A character's fields, and each sentence about its last move.

use std::future::pending;

use bevy::input::keyboard::Key;
use bevy::prelude::*;
use bevy_geometry_probe::inspector::{load_scene, save_scene};
use bevy_geometry_probe::prelude::*;

use crate::rig::{Rig, at};

/// A hero 20 wide and 60 high, with a step of 12, who walks right from x = -300 on a floor at y = 0.
fn walking_hero() -> (Rig, Entity) {
    let mut rig = Rig::planar();
    block(&mut rig, "Floor", Rect::new(-600.0, -20.0, 200.0, 0.0));
    let body = (Convex::rectangle(20.0, 60.0), Transform::from_xyz(-300.0, 30.0, 0.0));
    let hero = rig.spawn((Name::new("Hero"), Character::walking(900.0, 12.0), body));
    rig.add_systems(Update, move |mut characters: Query<&mut Character>| {
        if let Ok(mut hero) = characters.get_mut(hero) {
            hero.velocity.x = 120.0;
        }
    });
    rig.select(hero);
    (rig, hero)
}

fn block(rig: &mut Rig, name: &'static str, rect: Rect) -> Entity {
    let pose = Transform::from_translation(rect.center().extend(0.0));
    rig.world_mut()
        .spawn((Name::new(name), Convex::rectangle(rect.width(), rect.height()), pose))
        .id()
}

fn ramp(rig: &mut Rig, foot: f32, degrees: f32) {
    let top = at(foot + 100.0, 100.0 * degrees.to_radians().tan());
    rig.world_mut().spawn((Name::new("Ramp"), Convex::hull([at(foot, 0.0), top.with_y(0.0), top])));
}

#[track_caller]
fn comes_to_say(rig: &mut Rig, sentence: &str) {
    for _ in 0..90 {
        rig.frames(1);
        if rig.texts().contains(&sentence) {
            return;
        }
    }
    rig.find(sentence);
}

#[test]
fn why_it_did_not_step() {
    type Build = fn(&mut Rig);
    let cases: [(Build, &str); 7] = [
        (|rig| ramp(rig, -270.0, 60.0), "Ramp slopes at 60°, and max_slope is 46°"),
        (
            |rig| _ = block(rig, "Kerb", Rect::new(-270.0, 0.0, 0.0, 13.0)),
            "Kerb is 13 high, and step_height is 12",
        ),
        (
            |rig| _ = block(rig, "Wall", Rect::new(-270.0, 0.0, 0.0, 300.0)),
            "Wall is higher than its step_height of 12",
        ),
        (
            |rig| {
                block(rig, "Kerb", Rect::new(-270.0, 0.0, 0.0, 10.0));
                block(rig, "Roof", Rect::new(-400.0, 65.0, 0.0, 80.0));
            },
            "there is no headroom above Kerb",
        ),
        (
            |rig| {
                block(rig, "Trim", Rect::new(-270.0, 0.0, -269.0, 8.0));
                block(rig, "Wall", Rect::new(-269.0, 0.0, 0.0, 300.0));
            },
            "the top of Trim is too narrow to stand on",
        ),
        (
            |rig| {
                let cat = block(rig, "Cat", Rect::new(-270.0, 0.0, -250.0, 8.0));
                rig.world_mut().entity_mut(cat).insert(Character::walking(900.0, 1.0));
            },
            "Cat is another character",
        ),
        (
            |rig| {
                let floor = rig.named("Floor");
                rig.world_mut().despawn(floor);
                block(rig, "Cliff", Rect::new(-270.0, -900.0, 0.0, 300.0));
            },
            "it met Cliff in the air",
        ),
    ];
    for (build, why) in cases {
        let (mut rig, _) = walking_hero();
        build(&mut rig);
        comes_to_say(&mut rig, &format!("Did not step up: {why}."));
    }
}

#[test]
fn why_it_is_not_grounded() {
    let (mut rig, hero) = walking_hero();
    let edit = |rig: &mut Rig, change: fn(&mut Character)| {
        change(&mut rig.world_mut().get_mut(hero).unwrap())
    };
    ramp(&mut rig, -280.0, 20.0);
    comes_to_say(&mut rig, "Ramp at 20°");
    assert!(!rig.shows("Not grounded"));
    edit(&mut rig, |it| it.gait.max_slope = 10f32.to_radians());
    rig.world_mut().get_mut::<Transform>(hero).unwrap().translation = at(-230.0, 53.0);
    comes_to_say(&mut rig, "Not grounded: Ramp slopes at 20°, and max_slope is 10°.");
    edit(&mut rig, |it| it.velocity.y = 300.0);
    comes_to_say(&mut rig, "Not grounded: its velocity is upwards.");
    comes_to_say(&mut rig, "Not grounded: nothing is within reach below it.");
    edit(&mut rig, |it| it.layers = Layers(2));
    comes_to_say(&mut rig, "Not grounded: nothing on its layers (1) is within reach below it.");
    rig.press("Floating");
    comes_to_say(&mut rig, "Not grounded: it is a floating character.");

    let mut rig = Rig::spatial();
    let level =
        rig.world().resource::<AssetServer>().add_async(pending::<Result<Mesh, std::fmt::Error>>());
    rig.spawn((MeshShape, Mesh3d(level)));
    let hero = rig.spawn((Character::walking(9.8, 0.3), Segment::capsule(0.3, 1.2)));
    rig.select(hero);
    comes_to_say(&mut rig, "Not grounded: it waits for a MeshShape that is still loading.");
}

#[test]
fn what_crushes_it() {
    let (mut rig, _) = walking_hero();
    let press = block(&mut rig, "Press", Rect::new(-600.0, 70.0, 200.0, 90.0));
    rig.add_systems(Update, move |mut poses: Query<&mut Transform>| {
        poses.get_mut(press).unwrap().translation.y -= 1.0;
    });
    comes_to_say(&mut rig, "Crushed: Press leaves it no room.");
}

#[test]
fn contacts_are_drawn_outside_the_body_and_stay_while_paused() {
    let (mut rig, _) = walking_hero();
    block(&mut rig, "Wall", Rect::new(-270.0, 0.0, 0.0, 300.0));
    rig.frames(40);
    rig.press("Queries");
    rig.press("Pause");
    rig.press_part("Character");
    assert!(rig.shows("Did not step up") && rig.shows("ignores Hero"), "{:?}", rig.texts());
    let is_arrow = |direction: Vec2| {
        rig.painted().iter().any(|&[tail, tip]| (tip - tail).distance(direction * 44.0) < 0.01)
    };
    assert!(is_arrow(Vec2::NEG_Y) && is_arrow(Vec2::NEG_X));
}

#[test]
fn a_character_is_edited_and_saved_but_its_state_is_not() {
    let (mut rig, hero) = walking_hero();
    rig.press_part("Last move");
    rig.frames(20);
    rig.click_pixel(rig.find("Step height") + vec2(85.0, 0.0));
    rig.type_text("25");
    rig.tap(KeyCode::Enter, Key::Enter);
    assert_eq!(rig.get::<Character>(hero).gait.step_height, 25.0);
    let path = rig.path();
    let summary = save_scene(rig.world_mut(), &path).unwrap();
    assert!(!format!("{summary:?}{}", rig.file()).contains("CharacterState"));

    let (mut loaded, mut served) = (Rig::planar(), Rig::planar());
    load_scene(loaded.world_mut(), &path).unwrap();
    served.show_level(&rig.file());
    for mut other in [loaded, served] {
        other.frames(3);
        let copy = other.named("Hero");
        assert_eq!(other.get::<Character>(copy).gait, rig.get::<Character>(hero).gait);
        assert!(other.get::<CharacterState>(copy).ground.is_some());
    }
    rig.undo();
    assert_eq!(rig.get::<Character>(hero).gait.step_height, 12.0);
}
