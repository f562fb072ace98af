//! What the toolbar's buttons do.

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_egui::egui::{Key, KeyboardShortcut, Modifiers};

use super::duplicate::duplicate;
use super::handles::to_local;
use super::hierarchy::{self, Deleted, label, label_all};
use super::history::{self, History};
use super::level::{self, Levels};
use super::navigation;
use super::pointer::current_view;
use super::selection::{InspectorSelection, SelectedCorner, selected, selected_roots};
use super::status::Status;
use super::tools::walls::{self, Sketch};
use crate::index::GeometryIndex;
use crate::picking::pointer_ray::hits_ahead;
use crate::{Convex, Filter, Linking, Plane, Polyline, Probe, Segment, Tile, TileGrid};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Action {
    Add(Template),
    Duplicate,
    Delete,
    Undo,
    Redo,
    /// Moves the view to the selection.
    Frame,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Template {
    Segment,
    Capsule,
    Ball,
    Polyline,
    Box,
    Hull,
    TileGrid,
    Plane,
    Probe,
    /// An entity with no shape, to hold others.
    Group,
}

impl Template {
    pub const ALL: [Self; 10] = [
        Self::Segment,
        Self::Capsule,
        Self::Ball,
        Self::Polyline,
        Self::Box,
        Self::Hull,
        Self::TileGrid,
        Self::Plane,
        Self::Probe,
        Self::Group,
    ];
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
            Self::Frame => const { &[command(Key::F)] },
            Self::Undo => const { &[command(Key::Z)] },
            Self::Redo => const { &[command(Key::Y), KeyboardShortcut::new(SHIFTED, Key::Z)] },
        }
    }

    pub fn is_possible(self, world: &World) -> bool {
        match self {
            Self::Add(_) => true,
            Self::Duplicate | Self::Delete | Self::Frame => selected(world).is_some(),
            Self::Undo => {
                world.resource::<History>().can_undo() || world.resource::<Sketch>().start.is_some()
            }
            Self::Redo => world.resource::<History>().can_redo(),
        }
    }

    pub fn run(self, world: &mut World) {
        let roots = selected_roots(world);
        let refused = |world: &World, verb| roots.iter().find_map(|&it| refusal(world, it, verb));
        let status = match self {
            Self::Add(template) => history::step(world, |world| add(world, template)),
            Self::Duplicate | Self::Delete | Self::Frame if roots.is_empty() => return,
            Self::Duplicate => refused(world, "duplicated")
                .unwrap_or_else(|| history::step(world, |world| duplicate(world, &roots))),
            Self::Delete => history::step(world, |world| {
                let corner = if let [only] = roots[..] { delete_corner(world, only) } else { None };
                corner
                    .or_else(|| refused(world, "deleted"))
                    .unwrap_or_else(|| delete(world, &roots))
            }),
            Self::Undo if world.resource::<Sketch>().is_only_started(world.resource()) => {
                walls::finish(world);
                Status::Done("Undone.".into())
            }
            Self::Undo => replayed("Undone", history::undo(world)),
            Self::Redo => replayed("Redone", history::redo(world)),
            Self::Frame => navigation::frame_selection(world),
        };
        if !matches!(status, Status::Failed(_)) {
            world.insert_resource(SelectedCorner(None));
        }
        world.insert_resource(status);
    }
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
    let planar = world.resource::<GeometryIndex>().is_planar();
    let id = spawn(world, &format!("{template:?}"), Transform::from_translation(position));
    let mut entity = world.entity_mut(id);
    match template {
        Template::Segment => entity.insert(Segment::new(Vec3::NEG_X * size, Vec3::X * size)),
        Template::Capsule => entity.insert(Segment::capsule(size / 4.0, size)),
        Template::Ball => entity.insert(Segment::ball(size / 2.0)),
        Template::Polyline => entity.insert(Polyline::from(Rectangle::from_length(size * 2.0))),
        Template::Box => entity.insert(Convex::cuboid(2.0 * size, size, size)),
        Template::Hull => entity.insert(pyramid(size, planar)),
        Template::TileGrid => entity.insert(small_grid(size / 2.0, planar)),
        Template::Plane => entity.insert(Plane::new(Dir3::Y)),
        Template::Probe => entity.insert(Probe::default()),
        Template::Group => &mut entity,
    };
    world.insert_resource(InspectorSelection::of(id));
    Status::Done(format!("Added {}.", label(world, id)))
}

/// Adds an entity to the open level at a pose in the world, as part of the open step.
pub(super) fn spawn(world: &mut World, name: &str, pose: Transform) -> Entity {
    let name = distinct_name(world, name);
    let entity = world.spawn((name, pose, GlobalTransform::from(pose))).id();
    level::add_to_level(world, entity, world.resource::<Levels>().open);
    history::record_spawn(world, entity);
    entity
}

/// `stem`, or if an entity has that name, `stem` with a number after it.
pub(super) fn distinct_name(world: &mut World, stem: &str) -> Name {
    let number = |name: &Name| match name.strip_prefix(stem)? {
        "" => Some(1),
        rest => rest.strip_prefix(' ')?.parse::<u32>().ok(),
    };
    let mut names = world.query_filtered::<&Name, (Without<Deleted>, Allow<Disabled>)>();
    let highest = names.iter(world).filter_map(number).max();
    Name::new(highest.map_or(stem.into(), |it| format!("{stem} {}", u64::from(it) + 1)))
}

/// In 2D, a triangle.
fn pyramid(size: f32, planar: bool) -> Convex {
    let depths: &[f32] = if planar { &[0.0] } else { &[-1.0, 1.0] };
    let base = depths.iter().flat_map(|&z| [vec3(-1.0, -0.5, z), vec3(1.0, -0.5, z)]);
    Convex::hull(base.chain([Vec3::Y]).map(|point| point * size))
}

/// A floor, with room above it.
fn small_grid(cell_size: f32, planar: bool) -> TileGrid {
    let size = uvec3(6, 4, if planar { 1 } else { 4 });
    let mut grid = TileGrid::new(size, Vec3::splat(cell_size));
    for cell in 0..size.x * size.z {
        grid.set(uvec3(cell % size.x, 0, cell / size.x), Tile::FULL);
    }
    grid
}

/// A tile that rises or falls along x, in 2D or 3D.
pub(super) fn slope(rises: bool) -> Convex {
    let profile = [Vec2::ZERO, Vec2::X, if rises { Vec2::ONE } else { Vec2::Y }];
    Convex::hull(profile.into_iter().flat_map(|point| [point.extend(0.0), point.extend(1.0)]))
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

/// Why `entity` and its descendants cannot be deleted or duplicated.
fn refusal(world: &World, entity: Entity, verb: &str) -> Option<Status> {
    let is_root = |entity| level::is_level_root(world, entity);
    let reason = if hierarchy::carries_camera(world, entity) {
        "carries a camera"
    } else if hierarchy::subtree(world, entity).into_iter().any(is_root) {
        "holds a level for the game's code"
    } else {
        return None;
    };
    Some(Status::Failed(format!("{} {reason}, so it cannot be {verb}.", label(world, entity))))
}

fn delete(world: &mut World, entities: &[Entity]) -> Status {
    entities.iter().for_each(|&entity| history::delete(world, entity));
    Status::Done(format!("Deleted {}.", label_all(world, entities)))
}

/// Adds a point to a polyline or a hull, as part of the open step. `point` is in world space.
pub(super) fn insert_corner(world: &mut World, entity: Entity, index: usize, point: Vec3) {
    let frame = world.get::<GlobalTransform>(entity).copied().unwrap_or_default().affine();
    let keep_z = world.resource::<GeometryIndex>().is_planar().then_some(0.0);
    let Some(point) = to_local(frame, point, keep_z) else { return };
    if let Some(polyline) = world.get::<Polyline>(entity) {
        let (mut points, linking) = (polyline.points().to_vec(), polyline.linking());
        // With `Linking::Pairs`, one wall becomes two.
        let count = if linking == Linking::Pairs { 2 } else { 1 };
        let index = index.min(points.len());
        points.splice(index..index, core::iter::repeat_n(point, count));
        history::set(world, entity, Some(polyline_from(points, linking)));
    } else if let Some(hull) = world.get::<Convex>(entity) {
        let points = hull.points().iter().copied().chain([point]);
        let hull = Convex::hull(points).with_radius(hull.radius);
        history::set(world, entity, Some(hull));
    }
}

/// `None` if no corner of `entity` is selected.
fn delete_corner(world: &mut World, entity: Entity) -> Option<Status> {
    let (_, corner) = world.resource::<SelectedCorner>().0.filter(|(of, _)| *of == entity)?;
    let Some(polyline) = world.get::<Polyline>(entity) else {
        return delete_hull_point(world, entity, corner);
    };
    let (mut points, linking) = (polyline.points().to_vec(), polyline.linking());
    // With `Linking::Pairs`, both ends of the segment are removed.
    let count = if linking == Linking::Pairs { 2 } else { 1 };
    let first = corner - corner % count;
    points.get(first..first + count)?;
    points.drain(first..first + count);
    let name = label(world, entity);
    if points.len() < 2 {
        let text = format!("{name} needs two corners. Click its line to delete all of it.");
        return Some(Status::Failed(text));
    }
    history::set(world, entity, Some(polyline_from(points, linking)));
    Some(Status::Done(format!("Deleted corner {corner} of {name}.")))
}

fn delete_hull_point(world: &mut World, entity: Entity, index: usize) -> Option<Status> {
    let hull = world.get::<Convex>(entity).filter(|hull| index < hull.points().len())?;
    let (mut points, name) = (hull.points().to_vec(), label(world, entity));
    points.remove(index);
    if points.is_empty() {
        let text = format!("{name} needs a point. Select it in the list to delete all of it.");
        return Some(Status::Failed(text));
    }
    let hull = Convex::hull(points).with_radius(hull.radius);
    history::set(world, entity, Some(hull));
    Some(Status::Done(format!("Deleted point {index} of {name}.")))
}

pub(super) fn polyline_from(points: Vec<Vec3>, linking: Linking) -> Polyline {
    match linking {
        Linking::Open => Polyline::open(points),
        Linking::Closed => Polyline::closed(points),
        Linking::Pairs => Polyline::from_segments(points.as_chunks().0.iter().copied()),
    }
}
