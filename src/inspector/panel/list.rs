//! The searchable list of entities. A frame costs the same however long it is.

use core::time::Duration;
use std::sync::Arc;

use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::query::Allow;
use bevy::ecs::system::SystemParam;
use bevy::platform::time::Instant;
use bevy::prelude::*;
use bevy_egui::egui::{self, Ui};

use crate::inspector::hierarchy::{self, Kind, ListRow, Listed, kind_name};
use crate::inspector::history::History;
use crate::inspector::level::{self, Levels};
use crate::inspector::reparent::reparent;
use crate::inspector::selection::{
    InspectorSelection, SelectedCorner, SelectedGroup, all_selected, selected_roots,
};
use crate::scene::Source;
use crate::{
    Character, Convex, GeometryGizmos, Layers, MeshShape, Plane, Polyline, Probe, Segment,
    TileGrid, Zone,
};

const VISIBLE_ROWS: usize = 8;
const CHECK_INTERVAL: Duration = Duration::from_millis(200);
/// If the world changes constantly, rebuilding the list takes 1 / `REBUILD_SHARE` of the time.
const REBUILD_SHARE: u32 = 30;

#[derive(Default)]
pub(super) struct List {
    search: String,
    all: Vec<ListRow>,
    shown: Vec<ListRow>,
    /// The search and the layers by which `shown` was chosen.
    shown_for: Option<(String, u32)>,
    next_check: Option<Instant>,
    /// The history's count of changes when `all` was built. An edit is listed at once.
    history_changes: u64,
    /// The selection that the list has already scrolled to.
    revealed: Option<Entity>,
}

type Matching<'w, 's, F> = Query<'w, 's, Entity, (F, Allow<Disabled>)>;

/// A query each, because one `Or` of them all takes several times as long to scan.
#[derive(SystemParam)]
struct Changes<'w, 's> {
    segments: Matching<'w, 's, Added<Segment>>,
    polylines: Matching<'w, 's, Added<Polyline>>,
    planes: Matching<'w, 's, Added<Plane>>,
    convexes: Matching<'w, 's, Added<Convex>>,
    grids: Matching<'w, 's, Added<TileGrid>>,
    meshes: Matching<'w, 's, Added<MeshShape>>,
    probes: Matching<'w, 's, Added<Probe>>,
    sources: Matching<'w, 's, Added<Source>>,
    names: Matching<'w, 's, Changed<Name>>,
    parents: Matching<'w, 's, Changed<ChildOf>>,
    layers: Matching<'w, 's, Changed<Layers>>,
}

fn has_changed(
    changes: Changes,
    all: Query<(), Listed>,
    children: Query<(), (Listed, With<ChildOf>)>,
    mut counts: Local<[usize; 2]>,
) -> bool {
    let Changes { segments, polylines, planes, convexes, grids, meshes, probes, .. } = &changes;
    let Changes { sources, names, parents, layers, .. } = &changes;
    let added = segments.iter().chain(polylines).chain(planes).chain(convexes).chain(grids);
    let added = added.chain(meshes).chain(probes);
    let mut changed = added.chain(sources).chain(names).chain(parents).chain(layers);
    // Removals leave no change tick, but do change a count.
    let now = [all.count(), children.count()];
    core::mem::replace(&mut *counts, now) != now || changed.any(|entity| all.contains(entity))
}

impl List {
    pub fn show(&mut self, world: &mut World, ui: &mut Ui) {
        self.refresh(world);
        ui.horizontal(|ui| {
            let search =
                egui::TextEdit::singleline(&mut self.search).hint_text("Search names and kinds");
            ui.add(search.desired_width(ui.available_width() - 120.0));
            ui.label(format!("{} of {}", self.shown.len(), self.all.len()));
        });

        let mut selection = *world.resource::<InspectorSelection>();
        let height = ui.spacing().interact_size.y;
        let pitch = height + ui.spacing().item_spacing.y;
        let mut scroll = egui::ScrollArea::vertical()
            .id_salt("list")
            .max_height(VISIBLE_ROWS as f32 * pitch)
            .min_scrolled_height(VISIBLE_ROWS as f32 * pitch)
            .auto_shrink([false, true]);
        if core::mem::replace(&mut self.revealed, selection.entity) != selection.entity
            && let Some(index) =
                self.shown.iter().position(|row| Some(row.entity) == selection.entity)
        {
            let top = index
                .saturating_sub(VISIBLE_ROWS / 2)
                .min(self.shown.len().saturating_sub(VISIBLE_ROWS));
            scroll = scroll.vertical_scroll_offset(top as f32 * pitch);
        }
        let is_dragging = egui::DragAndDrop::has_payload_of_type::<DraggedRow>(ui.ctx());
        scroll.show_rows(ui, height, self.shown.len(), |ui, range| {
            for row in &self.shown[range] {
                let response = show_row(world, ui, row, &selection);
                if response.clicked() {
                    let modifiers = ui.input(|input| input.modifiers);
                    let mut group = world.resource_mut::<SelectedGroup>();
                    if modifiers.shift {
                        group.toggle(&mut selection, row.entity);
                    } else {
                        group.clear();
                        selection.choose(row.entity, 0, modifiers.command);
                    }
                    self.revealed = selection.entity;
                    world.insert_resource(SelectedCorner(None));
                }
                response.dnd_set_drag_payload(DraggedRow(row.entity));
                accept_drop(world, ui, &response, Some(row.entity));
            }
            // A drag near an end of the list scrolls it, so that any row can be reached.
            if let Some(pointer) = ui.ctx().pointer_latest_pos().filter(|_| is_dragging) {
                let middle = ui.clip_rect().shrink2(egui::vec2(0.0, height / 2.0)).y_range();
                let excess = (middle.clamp(pointer.y) - pointer.y).clamp(-height, height);
                ui.scroll_with_delta(egui::vec2(0.0, 0.5 * excess));
            }
        });
        if is_dragging {
            let target = egui::Button::new("Drop on a new parent, or here for none");
            let response = ui.add(target.min_size(egui::vec2(ui.available_width(), 0.0)));
            accept_drop(world, ui, &response, None);
        }
        world.resource_mut::<InspectorSelection>().set_if_neq(selection);
        ui.separator();
    }

    fn refresh(&mut self, world: &mut World) {
        let now = Instant::now();
        let changes = world.resource::<History>().changes();
        if core::mem::replace(&mut self.history_changes, changes) != changes {
            self.next_check = None;
        }
        if self.next_check.is_none_or(|time| now >= time) {
            if world.run_system_cached(has_changed).unwrap_or(true) || self.next_check.is_none() {
                self.all = hierarchy::rows(world);
                self.shown_for = None;
            }
            self.next_check = Some(now + CHECK_INTERVAL.max(REBUILD_SHARE * now.elapsed()));
        }
        let store = world.get_resource::<GizmoConfigStore>();
        let config = store.and_then(|store| store.get_config::<GeometryGizmos>());
        let layers = config.map_or(Layers::ALL, |(_, config)| config.layers).0;
        if self
            .shown_for
            .as_ref()
            .is_some_and(|(search, shown)| *search == self.search && *shown == layers)
        {
            return;
        }
        self.shown_for = Some((self.search.clone(), layers));
        let search = self.search.trim().to_lowercase();
        self.shown.clone_from(&self.all);
        if !search.is_empty() || layers != Layers::ALL.0 {
            self.keep_matches(
                |entity| {
                    let is_shown = layers == Layers::ALL.0
                        || entity.get::<Layers>().copied().unwrap_or_default().0 & layers != 0;
                    let text = || {
                        entity
                            .get::<Name>()
                            .map_or_else(|| entity.id().to_string(), |name| name.to_lowercase())
                    };
                    is_shown
                        && (Kind::of(entity).name().starts_with(&search)
                            || kind_name(entity).starts_with(&search)
                            || text().contains(&search))
                },
                world,
            );
        }
    }

    /// Keeps the rows that match, and those above them.
    fn keep_matches(&mut self, matches: impl Fn(EntityRef) -> bool, world: &World) {
        let mut keep = vec![false; self.all.len()];
        for (index, row) in self.all.iter().enumerate().rev() {
            keep[index] = keep[index] || world.get_entity(row.entity).is_ok_and(&matches);
            if let Some(parent) = row.parent {
                keep[parent] |= keep[index];
            }
        }
        let mut keep = keep.into_iter();
        self.shown.retain(|_| keep.next() == Some(true));
    }
}

struct DraggedRow(Entity);

/// Reparents a row that is dropped on a widget. A selected row takes the rest of the selection along.
fn accept_drop(world: &mut World, ui: &Ui, widget: &egui::Response, parent: Option<Entity>) {
    let is_other = |dragged: &Arc<DraggedRow>| Some(dragged.0) != parent;
    if widget.dnd_hover_payload().filter(is_other).is_some() {
        let stroke = ui.visuals().selection.stroke;
        ui.painter().rect_stroke(widget.rect, 2.0, stroke, egui::StrokeKind::Inside);
    }
    if let Some(DraggedRow(entity)) = widget.dnd_release_payload().filter(is_other).as_deref() {
        let is_selected = all_selected(world).contains(entity);
        let moved = if is_selected { selected_roots(world) } else { vec![*entity] };
        let status = reparent(world, &moved, parent);
        world.insert_resource(status);
    }
}

fn show_row(
    world: &World,
    ui: &mut Ui,
    row: &ListRow,
    selection: &InspectorSelection,
) -> egui::Response {
    let entity = world.get_entity(row.entity).ok();
    let mut note = entity.map_or("", kind_name).to_owned();
    if entity.is_some_and(|entity| entity.contains::<Zone>()) {
        note.push_str(" zone");
    }
    if entity.is_some_and(|entity| entity.contains::<Character>()) {
        note.push_str(" character");
    }
    if entity.is_some_and(|entity| entity.contains::<Disabled>()) {
        note.insert_str(0, "disabled ");
    }
    if level::is_level_root(world, row.entity) {
        note = "level".into();
    } else if !level::is_in_level(world, row.entity, world.resource::<Levels>().open) {
        note.push_str(", not in level");
    }
    if selection.compared == Some(row.entity) {
        note.insert_str(0, "compared ");
    }
    let is_selected = selection.entity == Some(row.entity)
        || world.resource::<SelectedGroup>().contains(row.entity);
    let button = egui::Button::selectable(is_selected, hierarchy::label(world, row.entity));
    let response = ui.horizontal(|ui| {
        ui.add_space(12.0 * row.depth.min(8) as f32);
        let size = egui::vec2(ui.available_width(), 0.0);
        ui.add(
            button.right_text(note).truncate().min_size(size).sense(egui::Sense::click_and_drag()),
        )
    });
    response.inner
}
