//! What the toolbar and the keyboard shortcuts do.

use bevy::prelude::*;
use bevy::window::CursorOptions;
use bevy::world_serialization::{DynamicWorldRoot, WorldAssetRoot};
use bevy_egui::egui::{self, Key, KeyboardShortcut, Modifiers};
use bevy_egui::{EguiContext, PrimaryEguiContext};

use super::hierarchy::{self, exists, label};
use super::history::{self, History};
use super::panel::Panel;
use super::pointer::Gesture;
use super::{InspectorSelection, Status, guard};
use crate::gizmos::Sights;
use crate::index::GeometryIndex;
use crate::picking::aim::hits_ahead;
use crate::view::View;
use crate::{Filter, Plane, Polyline, Probe, Segment};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Action {
    Add(Template),
    Duplicate,
    Delete,
    Undo,
    Redo,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Template {
    Segment,
    Capsule,
    Ball,
    Polyline,
    Plane,
    Probe,
}

impl Template {
    pub const ALL: [Self; 6] =
        [Self::Segment, Self::Capsule, Self::Ball, Self::Polyline, Self::Plane, Self::Probe];
}

impl Action {
    pub fn shortcuts(self) -> &'static [KeyboardShortcut] {
        const fn command(key: Key) -> KeyboardShortcut {
            KeyboardShortcut::new(Modifiers::COMMAND, key)
        }
        const SHIFTED: Modifiers = Modifiers::COMMAND.plus(Modifiers::SHIFT);
        match self {
            Self::Add(_) => &[],
            Self::Duplicate => const { &[command(Key::D)] },
            Self::Delete => const { &[KeyboardShortcut::new(Modifiers::NONE, Key::Delete)] },
            Self::Undo => const { &[command(Key::Z)] },
            Self::Redo => const { &[command(Key::Y), KeyboardShortcut::new(SHIFTED, Key::Z)] },
        }
    }

    pub fn is_possible(self, world: &World) -> bool {
        match self {
            Self::Add(_) => true,
            Self::Duplicate | Self::Delete => selected(world).is_some(),
            Self::Undo => world.resource::<History>().can_undo(),
            Self::Redo => world.resource::<History>().can_redo(),
        }
    }

    pub fn run(self, world: &mut World) {
        let status = match (self, selected(world)) {
            (Self::Add(template), _) => history::step(world, |world| add(world, template)),
            (Self::Duplicate | Self::Delete, None) => return,
            (Self::Duplicate, Some(entity)) => {
                history::step(world, |world| duplicate(world, entity))
            }
            (Self::Delete, Some(entity)) => history::step(world, |world| delete(world, entity)),
            (Self::Undo, _) => replayed("Undone", history::undo(world)),
            (Self::Redo, _) => replayed("Redone", history::redo(world)),
        };
        world.insert_resource(status);
        world.resource_mut::<Panel>().relist();
    }
}

pub(super) fn selected(world: &World) -> Option<Entity> {
    let selection = world.resource::<InspectorSelection>();
    selection.entity.filter(|&entity| exists(world, entity))
}

fn replayed(verb: &str, complete: Option<bool>) -> Status {
    match complete {
        None => Status::Quiet,
        Some(true) => Status::Done(format!("{verb}.")),
        Some(false) => {
            Status::Failed(format!("{verb}, except on entities that have been despawned."))
        }
    }
}

fn add(world: &mut World, template: Template) -> Status {
    let (position, pixel) = middle_of_view(world).unwrap_or((Vec3::ZERO, 0.01));
    // About 80 pixels, rounded to one digit.
    let unit = ops::powf(10.0, ops::log10(80.0 * pixel).floor());
    let size = (80.0 * pixel / unit).round() * unit;
    let name = Name::new(format!("{template:?}"));
    let mut entity = world.spawn((name, Transform::from_translation(position)));
    match template {
        Template::Segment => entity.insert(Segment::new(Vec3::NEG_X * size, Vec3::X * size)),
        Template::Capsule => entity.insert(Segment::capsule(size / 4.0, size)),
        Template::Ball => entity.insert(Segment::ball(size / 2.0)),
        Template::Polyline => entity.insert(Polyline::from(Rectangle::from_length(size * 2.0))),
        Template::Plane => entity.insert(Plane::new(Dir3::Y)),
        Template::Probe => entity.insert(Probe::default()),
    };
    let entity = entity.id();
    #[cfg(not(target_family = "wasm"))]
    super::scene::place_in_level(world, entity);
    history::note_spawned(world, entity);
    world.insert_resource(InspectorSelection::of(entity));
    Status::Done(format!("Added {}.", label(world, entity)))
}

/// The view that the pointer last worked in, or else the main one.
pub(super) fn current_view(world: &World) -> Option<View> {
    let sights = &world.get_resource::<Sights>()?.0;
    let camera = world.resource::<Gesture>().camera;
    let sight = sights.iter().find(|sight| Some(sight.camera) == camera);
    Some(sight.or(sights.first())?.view.clone())
}

/// A free spot in the middle of the view, and the size of a pixel there.
fn middle_of_view(world: &World) -> Option<(Vec3, f32)> {
    let view = current_view(world)?;
    let ray = view.ray(view.viewport.center())?;
    let point = if world.resource::<GeometryIndex>().is_planar() {
        let ground = InfinitePlane3d::new(Dir3::Z);
        ray.plane_intersection_point(Vec3::ZERO, ground)?.with_z(0.0)
    } else {
        let wall = hits_ahead(world.resource(), ray, &Filter::default()).next();
        let open_space = ray.origin.length().max(5.0);
        ray.get_point(wall.map_or(open_space, |wall| open_space.min(0.85 * wall.distance)))
    };
    Some((point, view.pixel_size(point)))
}

fn duplicate(world: &mut World, original: Entity) -> Status {
    let name = label(world, original);
    if hierarchy::carries_camera(world, original) {
        return Status::Failed(format!("{name} carries a camera, so it cannot be duplicated."));
    }
    let parent = world.get::<ChildOf>(original).map(ChildOf::parent);
    let copy = copy_tree(world, original, parent);
    if world.entity(copy).contains::<Name>() {
        world.entity_mut(copy).insert(Name::new(format!("{name} copy")));
    }
    world.insert_resource(InspectorSelection::of(copy));
    Status::Done(format!("Duplicated {name}. The copy lies on the original."))
}

fn copy_tree(world: &mut World, original: Entity, parent: Option<Entity>) -> Entity {
    let copy = world.entity_mut(original).clone_and_spawn_with_opt_out(|cloner| {
        cloner.deny::<(ChildOf, Children)>();
    });
    if let Some(parent) = parent {
        world.entity_mut(copy).insert(ChildOf(parent));
    }
    history::note_spawned(world, copy);
    let original = world.entity(original);
    // The copy of a scene's root spawns that scene again by itself.
    let respawns = original.contains::<WorldAssetRoot>() || original.contains::<DynamicWorldRoot>();
    let children = original.get::<Children>().filter(|_| !respawns);
    for child in children.map(|children| children.to_vec()).unwrap_or_default() {
        if exists(world, child) {
            copy_tree(world, child, Some(copy));
        }
    }
    copy
}

fn delete(world: &mut World, entity: Entity) -> Status {
    let name = label(world, entity);
    if hierarchy::carries_camera(world, entity) {
        return Status::Failed(format!("{name} carries a camera, so it cannot be deleted."));
    }
    history::delete(world, entity);
    Status::Done(format!("Deleted {name}."))
}

pub(super) type Contexts = QueryState<&'static mut EguiContext, With<PrimaryEguiContext>>;

pub(super) fn primary_context(world: &mut World, contexts: &mut Contexts) -> Option<egui::Context> {
    Some(contexts.single_mut(world).ok()?.get_mut().clone())
}

pub(super) fn run_shortcuts(
    world: &mut World,
    contexts: &mut Contexts,
    cursors: &mut QueryState<&CursorOptions>,
) {
    let Some(context) = primary_context(world, contexts) else {
        return;
    };
    if context.text_edit_focused()
        || world.resource::<Gesture>().is_dragging()
        || guard::is_captured(cursors.iter(world))
    {
        return;
    }
    // Redo comes first because egui lets Ctrl+Z match with Shift held too.
    for action in [Action::Redo, Action::Undo, Action::Duplicate, Action::Delete] {
        let is_pressed = |shortcut| context.input_mut(|input| input.consume_shortcut(shortcut));
        let applies = matches!(action, Action::Redo) || action.is_possible(world);
        if applies && action.shortcuts().iter().any(is_pressed) {
            action.run(world);
        }
    }
}

/// Ends the frame: closes the open step once the drag or typing is over, and drops from the
/// selection what no longer exists.
pub(super) fn settle(world: &mut World, contexts: &mut Contexts) {
    if world.resource::<History>().is_open() && !world.resource::<Gesture>().is_dragging() {
        let is_busy = primary_context(world, contexts)
            .is_some_and(|context| context.egui_is_using_pointer() || context.text_edit_focused());
        if !is_busy {
            history::commit(world);
        }
    }
    let mut selection = *world.resource::<InspectorSelection>();
    selection.entity = selected(world);
    selection.compared =
        selection.entity.and(selection.compared.filter(|&entity| exists(world, entity)));
    world.resource_mut::<InspectorSelection>().set_if_neq(selection);
}
