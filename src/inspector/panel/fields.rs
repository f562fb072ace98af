//! Edits every field of the selected entity.

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_egui::egui::{self, Ui};

use super::widgets::{self, Units, row, section, table};
use super::{character, convex_fields, grid_fields};
use crate::index::GeometryIndex;
use crate::inspector::hierarchy::Kind;
use crate::inspector::level::{self, Levels};
use crate::inspector::{actions, hierarchy, history, pointer};
use crate::{
    Character, Convex, LayerNames, Layers, Linking, Meets, MeshShape, OneWay, Plane, Polyline,
    Probe, Segment, ShowWireframe, Solid, Zone,
};

pub(super) fn show(world: &mut World, ui: &mut Ui, entity: Entity) {
    if level::is_level_root(world, entity) {
        ui.label(
            "The game's code places and names this level. Its file holds only what is below it.",
        );
        let is_open = world.resource::<Levels>().open == Some(entity);
        if !is_open && ui.button("Open this level").clicked() {
            level::open(world, entity);
        }
        return;
    }
    if !level::is_in_level(world, entity, world.resource::<Levels>().open) {
        widgets::warning(ui, "Not in the open level, so Save leaves it out.");
    }
    let units = units(world, ui, entity);
    if let Some((_, fault)) =
        world.resource::<GeometryIndex>().skipped().find(|(e, _)| *e == entity)
    {
        ui.colored_label(ui.visuals().warn_fg_color, format!("⚠ Skipped: {fault}"));
    }
    table(ui, "entity", |ui| identity(world, ui, entity));
    let names = &world.resource::<LayerNames>().clone();
    component(world, ui, entity, "Character", |ui, it: &mut Character| {
        character::fields(ui, it, units, names)
    });
    component(world, ui, entity, "Segment", |ui, segment: &mut Segment| {
        row(ui, "Start", |ui| units.point(ui, &mut segment.start))
            | row(ui, "End", |ui| units.point(ui, &mut segment.end))
            | row(ui, "Radius", |ui| units.length(ui, &mut segment.radius))
    });
    component(world, ui, entity, "Plane", |ui, plane: &mut Plane| {
        direction(ui, "Normal", &mut plane.normal, units)
    });
    component(world, ui, entity, "Probe", |ui, probe: &mut Probe| {
        probe_fields(ui, probe, units, names)
    });
    if let Some(polyline) = world.get::<Polyline>(entity) {
        let mut edited = None;
        section(ui, "Polyline", |ui| edited = polyline_fields(ui, polyline, units));
        if edited.is_some() {
            history::set(world, entity, edited);
        }
    }
    if let Some(convex) = world.get::<Convex>(entity) {
        let mut edited = None;
        section(ui, "Convex", |ui| edited = convex_fields::show(ui, convex, units));
        if edited.is_some() {
            history::set(world, entity, edited);
        }
    }
    grid_fields::show(world, ui, entity, units);
    component(world, ui, entity, "One-way", |ui, one_way: &mut OneWay| {
        direction(ui, "Up", &mut one_way.up, units)
    });
    component(world, ui, entity, "Pose", |ui, pose: &mut Transform| {
        // In 2D too, where z is the draw order.
        row(ui, "Position", |ui| widgets::numbers(ui, pose.translation.as_mut(), units.speed))
            | row(ui, "Rotation", |ui| rotation(ui, &mut pose.rotation, units.planar))
            | row(ui, "Scale", |ui| Units { speed: 0.01, ..units }.point(ui, &mut pose.scale))
    });
}

/// Dragging a field by a pixel moves the entity by about a pixel.
fn units(world: &World, ui: &Ui, entity: Entity) -> Units {
    let planar = world.resource::<GeometryIndex>().is_planar();
    // The speed is fixed during a drag, or it would grow as the entity leaves the camera.
    let id = ui.id().with("speed");
    let held = ui.data(|data| data.get_temp(id)).filter(|_| ui.ctx().egui_is_using_pointer());
    let speed = held.unwrap_or_else(|| {
        let position = world.get::<GlobalTransform>(entity).map(GlobalTransform::translation);
        let pixel =
            pointer::current_view(world).zip(position).map(|(view, at)| view.pixel_size(at));
        let fallback = if planar { 1.0 } else { 0.01 };
        pixel.filter(|pixel| (1e-3..1e6).contains(pixel)).unwrap_or(fallback)
    });
    ui.data_mut(|data| data.insert_temp(id, speed));
    Units { planar, speed }
}

/// A section for the component, if the entity has it.
fn component<C: Component + Clone>(
    world: &mut World,
    ui: &mut Ui,
    entity: Entity,
    title: &str,
    fields: impl FnOnce(&mut Ui, &mut C) -> bool,
) {
    let Some(mut value) = world.get::<C>(entity).cloned() else {
        return;
    };
    let mut changed = false;
    section(ui, title, |ui| table(ui, title, |ui| changed = fields(ui, &mut value)));
    if changed {
        history::set(world, entity, Some(value));
    }
}

fn identity(world: &mut World, ui: &mut Ui, entity: Entity) {
    let mut name = world.get::<Name>(entity).map_or_default(Name::to_string);
    let field = egui::TextEdit::singleline(&mut name).hint_text(entity.to_string());
    if row(ui, "Name", |ui| ui.add(field.desired_width(200.0)).changed()) {
        history::set(world, entity, (!name.is_empty()).then(|| Name::new(name)));
    }
    row(ui, "Layers", |ui| {
        ui.horizontal(|ui| {
            let mut layers = world.get::<Layers>(entity).copied().unwrap_or_default();
            if widgets::layers(ui, &mut layers, world.resource()) {
                history::set(world, entity, Some(layers));
            }
            marker(world, ui, entity, "Zone", Zone);
            if world.get::<Camera>(entity).is_none() {
                marker(world, ui, entity, "Disabled", Disabled);
            }
        });
    });
    let kind = Kind::of(world.entity(entity));
    if !matches!(kind, Kind::Probe | Kind::Other) {
        row(ui, "Acts as", |ui| {
            ui.horizontal(|ui| {
                if matches!(kind, Kind::Polyline | Kind::Mesh) {
                    marker(world, ui, entity, "Solid", Solid);
                }
                marker(world, ui, entity, "OneWay", OneWay::default());
                if matches!(kind, Kind::Segment | Kind::Convex) {
                    marker(world, ui, entity, "Character", Character::floating());
                }
            });
        });
        row(ui, "Events", |ui| {
            ui.horizontal(|ui| {
                marker(world, ui, entity, "Meets", Meets::default());
                if let Some(&Meets(mut layers)) = world.get(entity)
                    && widgets::layers(ui, &mut layers, world.resource())
                {
                    history::set(world, entity, Some(Meets(layers)));
                }
            });
        });
    }
    if world.get::<MeshShape>(entity).is_some() {
        row(ui, "Mesh", |ui| marker(world, ui, entity, "Wireframe", ShowWireframe));
    }
    if let Some(parent) = world.get::<ChildOf>(entity) {
        let name = egui::Label::new(hierarchy::label(world, parent.parent()));
        row(ui, "Parent", |ui| ui.add(name.truncate()));
    }
}

fn marker<C: Component + Clone>(
    world: &mut World,
    ui: &mut Ui,
    entity: Entity,
    name: &str,
    marker: C,
) {
    let mut is_on = world.get::<C>(entity).is_some();
    if ui.checkbox(&mut is_on, name).changed() {
        history::set(world, entity, is_on.then_some(marker));
    }
}

fn probe_fields(ui: &mut Ui, probe: &mut Probe, units: Units, names: &LayerNames) -> bool {
    let range = |ui: &mut Ui| {
        let mut is_unlimited = probe.range == f32::INFINITY;
        let toggled = ui.checkbox(&mut is_unlimited, "Unlimited").changed();
        if toggled {
            probe.range = if is_unlimited { f32::INFINITY } else { (200.0 * units.speed).ceil() };
        }
        toggled | (!is_unlimited && units.length(ui, &mut probe.range))
    };
    row(ui, "Range", |ui| ui.horizontal(range).inner)
        | row(ui, "Limit", |ui| ui.add(egui::DragValue::new(&mut probe.limit).speed(0.1)).changed())
        | row(ui, "Sees", |ui| widgets::layers(ui, &mut probe.layers, names))
        | row(ui, "Feet", |ui| ui.checkbox(&mut probe.per_shape, "One on each shape").changed())
}

pub(super) fn direction(ui: &mut Ui, name: &str, normal: &mut Dir3, units: Units) -> bool {
    // The vector as it was typed. Scaling it to length 1 after each field would change the others.
    let id = ui.id().with(("typed", name));
    let typed = ui.data(|data| data.get_temp::<(Dir3, Vec3)>(id));
    let mut vector = typed.filter(|(result, _)| result == normal).map_or(**normal, |typed| typed.1);
    let before = *normal;
    if row(ui, name, |ui| Units { speed: 0.01, ..units }.point(ui, &mut vector)) {
        *normal = Dir3::new(vector).unwrap_or(before);
        ui.data_mut(|data| data.insert_temp(id, (*normal, vector)));
    }
    if !vector.abs_diff_eq(**normal, 1e-3) {
        row(ui, "In use", |ui| ui.weak(format!("{:.3}", **normal)));
    }
    *normal != before
}

fn rotation(ui: &mut Ui, rotation: &mut Quat, planar: bool) -> bool {
    // The angles as they were last edited: derived afresh, they would jump at 90°.
    let id = ui.id().with("angles");
    let edited = ui.data(|data| data.get_temp::<(Quat, Vec3)>(id));
    let mut degrees = match edited {
        Some((result, degrees)) if result == *rotation => degrees,
        _ => {
            let (y, x, z) = rotation.to_euler(EulerRot::YXZ);
            vec3(x, y, z).map(|angle| angle.to_degrees() + 0.0)
        }
    };
    let changed = match planar {
        true => widgets::number(ui, &mut degrees.z, |field| field.suffix("°")),
        false => widgets::numbers(ui, degrees.as_mut(), 1.0),
    };
    if changed {
        let radians = degrees.map(f32::to_radians);
        *rotation = Quat::from_euler(EulerRot::YXZ, radians.y, radians.x, radians.z);
        ui.data_mut(|data| data.insert_temp(id, (*rotation, degrees)));
    }
    changed
}

/// The polyline is copied only when it is edited, as it may be a whole level.
fn polyline_fields(ui: &mut Ui, polyline: &Polyline, units: Units) -> Option<Polyline> {
    let mut linking = polyline.linking();
    let points = polyline.points();
    let mut edited: Option<Vec<Vec3>> = None;
    // With `Linking::Pairs`, points are added and removed two at a time.
    let stride = if linking == Linking::Pairs { 2 } else { 1 };
    ui.horizontal(|ui| {
        ui.radio_value(&mut linking, Linking::Open, "Open");
        ui.radio_value(&mut linking, Linking::Closed, "Closed");
        ui.add_enabled_ui(points.len().is_multiple_of(2), |ui| {
            ui.radio_value(&mut linking, Linking::Pairs, "Pairs");
        });
        if points.is_empty() && ui.button("Add points").clicked() {
            edited = Some(vec![Vec3::ZERO, Vec3::X * 80.0 * units.speed]);
        }
    });
    widgets::long_list(ui, "points", points.len(), |ui, index| {
        ui.add_sized([36.0, 18.0], egui::Label::new(index.to_string()));
        let mut point = points[index];
        if units.point(ui, &mut point) {
            edited.insert(points.to_vec())[index] = point;
        }
        let first = index - index % stride;
        let group = first..(first + stride).min(points.len());
        if ui.small_button("+").on_hover_text("Add a point after this one").clicked() {
            let next =
                points.get(group.end).or(points.first().filter(|_| linking == Linking::Closed));
            let from = points[group.end - 1];
            let to = next.map_or(from + Vec3::X * 80.0 * units.speed, |&next| next);
            let added = if stride == 2 { vec![from, to] } else { vec![from.midpoint(to)] };
            edited.insert(points.to_vec()).splice(group.end..group.end, added);
        }
        if ui.small_button("−").on_hover_text("Remove this point").clicked() {
            edited.insert(points.to_vec()).drain(group);
        }
    });
    if edited.is_none() && linking == polyline.linking() {
        return None;
    }
    let points = edited.unwrap_or_else(|| points.to_vec());
    Some(actions::polyline_from(points, linking))
}
