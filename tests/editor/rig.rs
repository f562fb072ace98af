//! An app with a pretend window, a mouse, a keyboard and a way to read the screen.

use std::any::TypeId;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bevy::asset::AssetLoadFailedEvent;
use bevy::gizmos::GizmoHandles;
use bevy::input::ButtonState;
use bevy::input::keyboard::{Key, KeyboardInput};
use bevy::input::mouse::{MouseButtonInput, MouseScrollUnit, MouseWheel};
use bevy::input::touch::TouchPhase;
use bevy::log::LogPlugin;
use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy::render::settings::WgpuSettings;
use bevy::render::sync_world::SyncWorldPlugin;
use bevy::time::TimeUpdateStrategy;
use bevy::window::{PrimaryWindow, WindowEvent};
use bevy::winit::WinitPlugin;
use bevy_geometry_probe::inspector::bevy_egui::{
    EguiFullOutput, EguiPlugin, EguiPostUpdateSet, egui,
};
use bevy_geometry_probe::prelude::*;

pub const FRAME: Duration = Duration::from_millis(16);

#[derive(Deref, DerefMut)]
pub struct Rig {
    #[deref]
    pub app: App,
    pub camera: Entity,
    /// The asset folder, which is removed with the rig.
    pub folder: PathBuf,
    pub window: Entity,
}

/// Each piece of text that egui showed in the last frame, and its middle.
#[derive(Resource, Default)]
struct Texts(Vec<(String, Vec2)>);

/// The straight lines that egui painted in the last frame, in pixels.
#[derive(Resource, Default)]
struct Painted(Vec<[Vec2; 2]>);

/// How many times the asset server has finished with a scene file, for better or worse.
#[derive(Resource, Default)]
struct SceneLoads(usize);

impl Rig {
    /// One world unit is one pixel, and the origin is in the middle of a 1280 by 720 window.
    pub fn planar() -> Self {
        Self::new(GeometryProbePlugin::planar(), Camera2d)
    }

    /// Looks at the origin from 10 units along Z.
    pub fn spatial() -> Self {
        let camera = (Camera3d::default(), Transform::from_xyz(0.0, 0.0, 10.0));
        Self::new(GeometryProbePlugin::default(), camera)
    }

    pub fn new(plugin: GeometryProbePlugin, camera: impl Bundle) -> Self {
        let folder =
            Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("editor-{}", fastrand::u64(..)));
        std::fs::create_dir_all(&folder).unwrap();
        let no_gpu = WgpuSettings { backends: None, ..default() };
        let mut app = App::new();
        app.add_plugins((
            DefaultPlugins
                .set(RenderPlugin { render_creation: no_gpu.into(), ..default() })
                .set(AssetPlugin {
                    file_path: folder.display().to_string(),
                    watch_for_changes_override: Some(false),
                    ..default()
                })
                .disable::<WinitPlugin>()
                .disable::<LogPlugin>(),
            // Without a GPU nothing adds this, and despawning a camera needs it.
            SyncWorldPlugin,
            plugin,
            EguiPlugin::default(),
        ))
        .insert_resource(TimeUpdateStrategy::ManualDuration(FRAME))
        .insert_resource(InspectorSettings {
            scene_path: folder.join("level.scn.ron"),
            ..default()
        })
        .init_resource::<Texts>()
        .init_resource::<Painted>()
        .init_resource::<SceneLoads>()
        .add_systems(Update, count_scene_loads)
        .add_systems(
            PostUpdate,
            read_texts.after(EguiPostUpdateSet::EndPass).before(EguiPostUpdateSet::ProcessOutput),
        );
        app.finish();
        app.cleanup();
        let world = app.world_mut();
        let camera = world.spawn(camera).id();
        let window = world.query_filtered::<Entity, With<PrimaryWindow>>().single(world).unwrap();
        let mut rig = Self { app, camera, folder, window };
        rig.frames(4);
        rig
    }

    pub fn frames(&mut self, count: usize) {
        (0..count).for_each(|_| self.app.update());
    }

    /// Runs frames until `is_done`, for what happens on other threads or by the wall clock.
    pub fn until(&mut self, is_done: impl Fn(&mut Self) -> bool) {
        for _ in 0..2000 {
            self.frames(1);
            if is_done(self) {
                return;
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        panic!("it never happened; on screen: {:?}", self.texts());
    }

    pub fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        let entity = self.world_mut().spawn(bundle).id();
        self.frames(2);
        entity
    }

    pub fn get<C: Component + Clone>(&self, entity: Entity) -> C {
        self.world().get::<C>(entity).unwrap().clone()
    }

    pub fn count<C: Component>(&mut self) -> usize {
        let world = self.world_mut();
        world.query_filtered::<(), With<C>>().iter(world).count()
    }

    pub fn named(&mut self, name: &str) -> Entity {
        let world = self.world_mut();
        let mut names = world.query::<(Entity, &Name)>();
        names.iter(world).find(|(_, found)| found.as_str() == name).expect(name).0
    }

    pub fn settings(&mut self) -> Mut<'_, InspectorSettings> {
        self.world_mut().resource_mut()
    }

    pub fn path(&self) -> PathBuf {
        self.world().resource::<InspectorSettings>().scene_path.clone()
    }

    pub fn selected(&self) -> Option<Entity> {
        self.world().resource::<InspectorSelection>().entity
    }

    pub fn select(&mut self, entity: Entity) {
        self.insert_resource(InspectorSelection::of(entity));
        self.frames(3);
    }

    pub fn gizmos(&mut self) -> &mut GeometryGizmos {
        let store = self.world_mut().resource_mut::<GizmoConfigStore>();
        store.into_inner().config_mut().1
    }

    /// The lines that the crate's gizmo group drew in the last frame.
    pub fn lines(&self) -> Vec<[Vec3; 2]> {
        let handles = self.world().resource::<GizmoHandles>().handles();
        let Some(handle) = &handles[&TypeId::of::<GeometryGizmos>()] else {
            return Vec::new();
        };
        let asset = self.world().resource::<Assets<GizmoAsset>>().get(handle).unwrap();
        asset.buffer().list_positions.as_chunks().0.to_vec()
    }

    /// What the inspector drew over the scene, and the panel's own lines.
    pub fn painted(&self) -> &[[Vec2; 2]] {
        &self.world().resource::<Painted>().0
    }

    pub fn pixel(&self, point: Vec3) -> Vec2 {
        let camera = self.get::<Camera>(self.camera);
        camera.world_to_viewport(&self.get(self.camera), point).unwrap()
    }

    pub fn point_at(&mut self, position: Vec2) {
        let event = CursorMoved { window: self.window, position, delta: None };
        self.world_mut().write_message(WindowEvent::from(event));
        self.frames(1);
    }

    pub fn button(&mut self, state: ButtonState) {
        self.mouse(MouseButton::Left, state);
    }

    pub fn scroll(&mut self, y: f32) {
        let (unit, phase) = (MouseScrollUnit::Line, TouchPhase::Moved);
        let event = MouseWheel { unit, x: 0.0, y, window: self.window, phase };
        self.world_mut().write_message(event);
        self.world_mut().write_message(WindowEvent::from(event));
        self.frames(1);
    }

    pub fn mouse(&mut self, button: MouseButton, state: ButtonState) {
        let event = MouseButtonInput { window: self.window, button, state };
        self.world_mut().write_message(event);
        self.world_mut().write_message(WindowEvent::from(event));
        self.frames(1);
    }

    pub fn click_pixel(&mut self, pixel: Vec2) {
        self.point_at(pixel);
        self.button(ButtonState::Pressed);
        self.button(ButtonState::Released);
        self.frames(3);
    }

    pub fn click(&mut self, point: Vec3) {
        self.click_pixel(self.pixel(point));
    }

    /// Presses at `from` and moves to `to` over several frames, without letting go.
    pub fn pull(&mut self, from: Vec2, to: Vec2) {
        self.point_at(from);
        self.button(ButtonState::Pressed);
        for step in 1..=4 {
            self.point_at(from.lerp(to, step as f32 / 4.0));
        }
    }

    pub fn drag(&mut self, from: Vec3, to: Vec3) {
        self.pull(self.pixel(from), self.pixel(to));
        self.button(ButtonState::Released);
        self.frames(2);
    }

    pub fn key(&mut self, key_code: KeyCode, logical_key: Key, state: ButtonState) {
        let window = self.window;
        let event =
            KeyboardInput { key_code, logical_key, state, text: None, repeat: false, window };
        self.world_mut().write_message(event);
        self.frames(1);
    }

    pub fn tap(&mut self, code: KeyCode, key: Key) {
        self.key(code, key.clone(), ButtonState::Pressed);
        self.key(code, key, ButtonState::Released);
        self.frames(1);
    }

    pub fn type_text(&mut self, text: &str) {
        self.tap(KeyCode::KeyW, Key::Character(text.into()));
    }

    pub fn with_command(&mut self, act: impl FnOnce(&mut Self)) {
        let (code, key) = match cfg!(target_os = "macos") {
            true => (KeyCode::SuperLeft, Key::Super),
            false => (KeyCode::ControlLeft, Key::Control),
        };
        self.key(code, key.clone(), ButtonState::Pressed);
        act(self);
        self.key(code, key, ButtonState::Released);
    }

    pub fn undo(&mut self) {
        self.with_command(|rig| rig.tap(KeyCode::KeyZ, Key::Character("z".into())));
    }

    pub fn redo(&mut self) {
        self.with_command(|rig| rig.tap(KeyCode::KeyY, Key::Character("y".into())));
    }

    pub fn save(&mut self) {
        self.with_command(|rig| rig.tap(KeyCode::KeyS, Key::Character("s".into())));
        self.frames(3);
    }

    /// Types a path into the File tab, and clicks a button there.
    pub fn file_action(&mut self, button: &str, path: &Path) {
        self.press("File");
        let field = self.find("Load") - vec2(0.0, 21.0);
        self.click_pixel(field);
        self.with_command(|rig| rig.tap(KeyCode::KeyA, Key::Character("a".into())));
        self.type_text(path.to_str().unwrap());
        self.press(button);
    }

    /// A new app that has loaded a file through the panel.
    pub fn planar_loading(path: PathBuf) -> Self {
        let mut rig = Self::planar();
        rig.settings().scene_path = path;
        rig.press("File");
        rig.press("Load");
        rig
    }

    pub fn file(&self) -> String {
        std::fs::read_to_string(self.folder.join("level.scn.ron")).unwrap()
    }

    /// Writes the level's file, and has the asset server show it below a new root.
    pub fn show_level(&mut self, text: &str) -> Entity {
        std::fs::write(self.folder.join("level.scn.ron"), text).unwrap();
        let level = self.world().resource::<AssetServer>().load("level.scn.ron");
        let root = self.world_mut().spawn((Name::new("Level"), DynamicWorldRoot(level))).id();
        self.await_scene_load();
        root
    }

    /// Does what the file watcher does when the level's file changes.
    pub fn hot_reload(&mut self) {
        self.world().resource::<AssetServer>().reload("level.scn.ron");
        self.await_scene_load();
    }

    pub fn change_file(&mut self, text: &str) {
        std::fs::write(self.folder.join("level.scn.ron"), text).unwrap();
        self.hot_reload();
    }

    pub fn await_scene_load(&mut self) {
        let before = self.world().resource::<SceneLoads>().0;
        self.until(|rig| rig.world().resource::<SceneLoads>().0 > before);
        // Bevy ignores a reload that follows another within a few frames.
        self.frames(6);
    }

    pub fn texts(&self) -> Vec<&str> {
        let texts = &self.world().resource::<Texts>().0;
        texts.iter().map(|(text, _)| text.as_str()).collect()
    }

    pub fn shows(&self, part: &str) -> bool {
        self.texts().iter().any(|text| text.contains(part))
    }

    #[track_caller]
    pub fn find(&self, text: &str) -> Vec2 {
        let texts = &self.world().resource::<Texts>().0;
        let found = texts.iter().find(|(shown, _)| shown == text);
        found.unwrap_or_else(|| panic!("no {text:?} among {:?}", self.texts())).1
    }

    /// Clicks the first widget whose text has `part` in it.
    #[track_caller]
    pub fn press_part(&mut self, part: &str) {
        let text = self.texts().into_iter().find(|text| text.contains(part)).unwrap_or(part);
        self.click_pixel(self.find(text));
    }

    /// Clicks the widget that shows `text`.
    #[track_caller]
    pub fn press(&mut self, text: &str) {
        self.click_pixel(self.find(text));
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        std::fs::remove_dir_all(&self.folder).ok();
    }
}

fn count_scene_loads(
    mut events: MessageReader<AssetEvent<DynamicWorld>>,
    mut failures: MessageReader<AssetLoadFailedEvent<DynamicWorld>>,
    mut loads: ResMut<SceneLoads>,
) {
    let is_load =
        |event: &&AssetEvent<_>| matches!(event, AssetEvent::LoadedWithDependencies { .. });
    loads.0 += events.read().filter(is_load).count() + failures.read().count();
}

fn read_texts(
    outputs: Query<&EguiFullOutput>,
    mut texts: ResMut<Texts>,
    mut painted: ResMut<Painted>,
) {
    texts.0.clear();
    painted.0.clear();
    for clipped in
        outputs.iter().filter_map(|output| output.0.as_ref()).flat_map(|output| &output.shapes)
    {
        if let egui::Shape::LineSegment { points, .. } = &clipped.shape {
            painted.0.push(points.map(|point| vec2(point.x, point.y)));
        }
        if let egui::Shape::Text(text) = &clipped.shape {
            let middle = text.visual_bounding_rect().center();
            if clipped.clip_rect.contains(middle) {
                texts.0.push((text.galley.text().into(), vec2(middle.x, middle.y)));
            }
        }
    }
}

pub fn at(x: f32, y: f32) -> Vec3 {
    vec3(x, y, 0.0)
}

#[track_caller]
pub fn assert_near(found: Vec3, expected: Vec3, tolerance: f32) {
    assert!(found.distance(expected) <= tolerance, "{found} is not {expected}");
}
