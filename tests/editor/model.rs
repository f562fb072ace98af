//! Random sequences of edits, saves and loads, checked against a model made of plain lists.

use std::fs;

use bevy::input::keyboard::Key;
use bevy::prelude::*;
use bevy_geometry_probe::inspector::{Snapping, load_scene};
use bevy_geometry_probe::prelude::*;
use fastrand::Rng;
use ron::Value;

use crate::rig::{Rig, at};

/// A name, an x coordinate, and the number in a component that the build does not know.
type Ball = (String, i32, i32);

#[derive(Default)]
struct Model {
    /// The level after each step, with a number that no other step has.
    steps: Vec<(u32, Vec<Ball>)>,
    undone: Vec<(u32, Vec<Ball>)>,
    step_count: u32,
    saved_step: u32,
    file: Vec<Ball>,
    /// The file was written by something else since the level last read or wrote it.
    is_file_new: bool,
    holds_other_file: bool,
    /// Until the inspector works on the level, a hot reload is not a step.
    is_worked_on: bool,
}

impl Model {
    fn balls(&self) -> Vec<Ball> {
        self.steps.last().unwrap().1.clone()
    }

    fn has_edits(&self) -> bool {
        self.steps.last().unwrap().0 != self.saved_step
    }

    fn step(&mut self, balls: Vec<Ball>) {
        self.step_count += 1;
        self.steps.push((self.step_count, balls));
        self.undone.clear();
        self.is_worked_on = true;
    }

    fn agree_with_own_file(&mut self) {
        self.saved_step = self.steps.last().unwrap().0;
        (self.is_file_new, self.holds_other_file, self.is_worked_on) = (false, false, true);
    }

    fn hot_reload(&mut self) {
        if !self.is_worked_on {
            self.steps = vec![(0, self.file.clone())];
            self.is_file_new = false;
        } else if self.is_file_new && !self.holds_other_file && !self.has_edits() {
            self.step(self.file.clone());
            self.agree_with_own_file();
        }
    }
}

/// Few names and places, so that many balls are alike.
fn random_level(rng: &mut Rng) -> (Vec<Ball>, String) {
    let mut ids: Vec<u32> = (2..9).collect();
    rng.shuffle(&mut ids);
    let (mut balls, mut text) =
        (Vec::new(), format!("// {}\n(resources: {{}}, entities: {{", rng.u64(..)));
    for id in &ids[..rng.usize(..6)] {
        let (name, x, tag) =
            (rng.choice(["a", "b", "c"]).unwrap(), -50 * rng.i32(0..4), rng.i32(0..999));
        text += &format!(
            r#"{id}: (components: {{
                "bevy_ecs::name::Name": "{name}",
                "bevy_geometry_probe::Segment": (radius: {}.0),
                "bevy_transform::components::transform::Transform": (translation: ({x}.0, 0.0, 0.0)),
                "unknown::Tag": {tag},
            }}),"#,
            tag + 1
        );
        balls.push((name.to_owned(), x, tag));
    }
    (balls, text + "})")
}

fn field<'a>(value: &'a Value, name: &str) -> Option<&'a Value> {
    let Value::Map(map) = value else { panic!("{value:?} is not a map") };
    let is_it = |key: &Value| matches!(key, Value::String(key) if key.ends_with(name));
    map.iter().find(|(key, _)| is_it(key)).map(|(_, value)| value)
}

/// Reads the file with `ron` alone.
fn balls_in_file(text: &str) -> Vec<Ball> {
    let file: Value = ron::from_str(text).unwrap();
    let Some(Value::Map(entities)) = field(&file, "entities") else { panic!("{text}") };
    let ball = |entity| {
        let components = field(entity, "components").unwrap();
        let get = |name| field(components, name).cloned();
        let position = get("Transform").map_or([0.0; 3], |pose| {
            let position = field(&pose, "translation").unwrap().clone();
            position.into_rust::<Vec<f64>>().unwrap().try_into().unwrap()
        });
        let (name, tag) = (get("Name").unwrap(), get("Tag").unwrap());
        (name.into_rust().unwrap(), position[0].round() as i32, tag.into_rust().unwrap())
    };
    entities.values().map(ball).collect()
}

/// The world cannot hold a tag, so each ball's radius repeats it.
fn balls_in_world(rig: &mut Rig, root: Entity) -> Vec<(Ball, Entity)> {
    let mut query = rig.world_mut().query::<(Entity, &Name, &Transform, &Segment, &ChildOf)>();
    let balls = query.iter(rig.world()).map(|(entity, name, pose, ball, parent)| {
        assert_eq!(parent.parent(), root);
        ((name.to_string(), pose.translation.x.round() as i32, ball.radius as i32 - 1), entity)
    });
    balls.collect()
}

fn sorted(mut balls: Vec<Ball>) -> Vec<Ball> {
    balls.sort();
    balls
}

fn edit(rig: &mut Rig, root: Entity, model: &mut Model, rng: &mut Rng) {
    let mut balls = model.balls();
    let Some(index) = rng.choice(0..balls.len()) else {
        return;
    };
    let (name, x, tag) = balls[index].clone();
    let found = balls_in_world(rig, root).into_iter().find(|(ball, _)| *ball == balls[index]);
    rig.select(found.unwrap().1);
    match rng.u8(..4) {
        0 => {
            rig.tap(KeyCode::Delete, Key::Delete);
            balls.remove(index);
        }
        1 => {
            rig.with_command(|rig| rig.tap(KeyCode::KeyD, Key::Character("d".into())));
            let numbered = |n| format!("{name} copy {n}").replace("copy 1", "copy");
            let is_taken = |n: &u32| balls.iter().any(|ball| ball.0 == numbered(*n));
            let highest = (1..10).rev().find(is_taken).unwrap_or(0);
            balls.push((numbered(highest + 1), x, tag));
        }
        _ => {
            balls[index].1 = if x < -300 { 0 } else { x - 50 };
            rig.drag(at(x as f32, 0.0), at(balls[index].1 as f32, 0.0));
        }
    }
    model.step(balls);
}

#[test]
fn the_file_and_the_world_always_agree_with_a_plain_model() {
    let rounds: u64 = std::env::var("GEOMETRY_ROUNDS").map_or(1, |factor| factor.parse().unwrap());
    for seed in 0..6 * rounds {
        let (mut rig, mut rng) = (Rig::planar(), Rng::with_seed(seed));
        rig.settings().snapping = Snapping { ends: false, intersections: false, ..default() };
        let player = rig.spawn((Segment::ball(5.0), Transform::from_xyz(0.0, 9000.0, 0.0)));
        let (file, text) = random_level(&mut rng);
        let root = rig.show_level(&text);
        let mut model = Model { steps: vec![(0, file.clone())], file, ..default() };
        let mut log = Vec::new();

        for _ in 0..60 {
            let actions = ["edit", "edit", "edit", "undo", "undo", "redo", "save", "save"];
            let actions =
                [&actions[..], &["load", "load other", "change", "reload", "reload"]].concat();
            log.push(rng.choice(actions).unwrap());
            match *log.last().unwrap() {
                "edit" => edit(&mut rig, root, &mut model, &mut rng),
                "undo" => {
                    rig.undo();
                    if model.steps.len() > 1 {
                        model.undone.extend(model.steps.pop());
                    }
                }
                "redo" => {
                    rig.redo();
                    model.steps.extend(model.undone.pop());
                }
                "save" => {
                    let old = rig.file();
                    rig.save();
                    let must_ask = model.is_file_new || model.holds_other_file;
                    assert_eq!(rig.shows("Replace"), must_ask, "{seed} {log:?} {:?}", rig.texts());
                    if must_ask {
                        rig.press("Replace");
                    }
                    assert!(rig.shows("Saved"), "{seed} {log:?} {:?}", rig.texts());
                    let backup = fs::read_to_string(rig.folder.join("level.scn.ron.bak"));
                    assert!(rig.file() == old || backup.unwrap() == old);
                    model.file = model.balls();
                    model.agree_with_own_file();
                }
                "load" => {
                    let path = rig.path();
                    load_scene(rig.world_mut(), path).unwrap();
                    model.step(model.file.clone());
                    model.agree_with_own_file();
                }
                "load other" => {
                    let ((balls, text), path) = (random_level(&mut rng), rig.folder.join("other"));
                    fs::write(&path, text).unwrap();
                    load_scene(rig.world_mut(), path).unwrap();
                    model.step(balls);
                    (model.saved_step, model.holds_other_file) = (model.step_count, true);
                }
                "change" => {
                    let (balls, text) = random_level(&mut rng);
                    fs::write(rig.path(), text).unwrap();
                    (model.file, model.is_file_new) = (balls, true);
                }
                _ => {
                    rig.hot_reload();
                    model.hot_reload();
                }
            }
            rig.frames(2);
            let world = balls_in_world(&mut rig, root).into_iter().map(|(ball, _)| ball);
            assert_eq!(sorted(world.collect()), sorted(model.balls()), "{seed} {log:?}");
            assert_eq!(
                sorted(balls_in_file(&rig.file())),
                sorted(model.file.clone()),
                "{seed} {log:?}"
            );
            assert_eq!(rig.count::<Segment>(), model.balls().len() + 1);
            assert_eq!(rig.get::<Transform>(player).translation.y, 9000.0);
            assert_eq!(rig.shows("no edits to save"), !model.has_edits(), "{seed} {log:?}");
            let recovery = fs::read_to_string(rig.folder.join("level.scn.ron.unsaved1"));
            let recovered = recovery.ok().map(|text| sorted(balls_in_file(&text)));
            assert_eq!(
                recovered,
                model.has_edits().then(|| sorted(model.balls())),
                "{seed} {log:?}"
            );
        }
    }
}
