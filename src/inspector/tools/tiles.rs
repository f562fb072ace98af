//! Paints the cells of a grid. A stroke is one step of undo.

use bevy::math::Affine3A;
use bevy::prelude::*;

use super::{Phase, ToolInput};
use crate::index::GeometryIndex;
use crate::inspector::handles::to_local;
use crate::inspector::hierarchy::label;
use crate::inspector::selection::{InspectorSelection, selected};
use crate::inspector::status::Status;
use crate::inspector::{actions, history};
use crate::picking::pointer_ray::{PointerRay, hits_ahead};
use crate::{Filter, Tile, TileGrid};

/// A stroke that crosses more cells than this in one frame skips some.
const MAX_SAMPLES: f32 = 10_000.0;

#[derive(Clone, Copy, PartialEq)]
pub(in crate::inspector) enum Brush {
    Tile(Tile),
    /// Added to the grid when it is first painted.
    Slope {
        rises: bool,
    },
}

#[derive(Resource)]
pub(in crate::inspector) struct Painter {
    pub brush: Brush,
    /// The grid and the part that a press would paint.
    pub hovered: Option<(Entity, u32)>,
    stroke: Option<Stroke>,
}

impl Default for Painter {
    fn default() -> Self {
        Self { brush: Brush::Tile(Tile::FULL), hovered: None, stroke: None }
    }
}

/// A stroke stays in one layer of cells. Its coordinates are counted in cells.
#[derive(Clone, Copy)]
struct Stroke {
    grid: Entity,
    /// The axis at right angles to the layer.
    axis: usize,
    layer: f32,
    /// Where on that axis the pointer meets the layer.
    plane: f32,
    last: Option<Vec3>,
}

pub(super) fn paint(world: &mut World, input: &ToolInput) {
    let painter = world.resource::<Painter>();
    let brush = if input.has_command { Brush::Tile(Tile::EMPTY) } else { painter.brush };
    let stroke = match input.phase {
        Phase::Hover | Phase::Press => begin(world, &input.aim, brush),
        Phase::Drag | Phase::Release => painter.stroke,
    };
    let point = stroke.and_then(|stroke| stroke.point(world, &input.aim));
    let hovered = stroke.zip(point).and_then(|(Stroke { grid: entity, .. }, point)| {
        let grid = world.get::<TileGrid>(entity)?;
        Some((entity, grid.cells.number_of(cell_at(grid, point)?)))
    });
    let mut painter = world.resource_mut::<Painter>();
    (painter.hovered, painter.stroke) = (hovered, stroke.map(|it| Stroke { last: point, ..it }));
    if input.phase == Phase::Press {
        let status = match (stroke, hovered) {
            (None, _) => Status::Failed("Select a tile grid to paint, or add one.".into()),
            (Some(stroke), None) => Status::Failed(format!(
                "That is outside {}. Give it more cells to paint there.",
                label(world, stroke.grid)
            )),
            (Some(_), Some((grid, part))) => {
                world.resource_mut::<InspectorSelection>().choose(grid, part, false);
                Status::Quiet
            }
        };
        world.insert_resource(status);
    }
    if let Some((stroke, to)) = stroke.zip(point).filter(|_| input.phase != Phase::Hover) {
        fill_line(world, stroke.grid, [stroke.last.unwrap_or(to), to], brush);
    }
}

fn fill_line(world: &mut World, entity: Entity, [from, to]: [Vec3; 2], brush: Brush) {
    let Some(mut grid) = world.get::<TileGrid>(entity).cloned() else { return };
    let tile = match brush {
        Brush::Tile(tile) => tile,
        Brush::Slope { rises } => grid.add_tile(actions::slope(rises)),
    };
    let is_known = [Tile::EMPTY, Tile::FULL, Tile::ONE_WAY].contains(&tile);
    if !is_known && grid.shape_of(tile).is_none() {
        let text = format!("{} has no such tile. Choose another.", label(world, entity));
        return world.insert_resource(Status::Failed(text));
    }
    let samples = (2.0 * from.distance(to)).ceil().clamp(1.0, MAX_SAMPLES);
    let mut has_changed = false;
    for sample in 0..=samples as u32 {
        if let Some(cell) = cell_at(&grid, from.lerp(to, sample as f32 / samples)) {
            has_changed |= grid.get(cell) != tile;
            grid.set(cell, tile);
        }
    }
    if has_changed {
        history::set(world, entity, Some(grid));
    }
}

fn cell_at(grid: &TileGrid, point: Vec3) -> Option<UVec3> {
    let is_inside = point.cmpge(Vec3::ZERO).all() && point.cmplt(grid.size().as_vec3()).all();
    (is_inside && !grid.cells.is_too_large()).then(|| point.as_uvec3())
}

/// From coordinates in cells to the world.
fn frame_of(world: &World, entity: Entity) -> Option<Affine3A> {
    let cell_size = world.get::<TileGrid>(entity)?.cell_size();
    Some(world.get::<GlobalTransform>(entity)?.affine() * Affine3A::from_scale(cell_size))
}

/// A stroke on the selected grid, or else on the one under the pointer.
///
/// In 3D it goes on top of the face under the pointer, erases behind it, and otherwise lies on the
/// grid's floor.
fn begin(world: &World, aim: &PointerRay, brush: Brush) -> Option<Stroke> {
    let index = world.resource::<GeometryIndex>();
    let is_grid = |entity| world.get::<TileGrid>(entity).is_some();
    let under = || Some(aim.shapes(index, crate::Layers::ALL, &is_grid).first()?.entity);
    let grid = selected(world).filter(|&entity| is_grid(entity)).or_else(under)?;
    let axis = if index.is_planar() { 2 } else { 1 };
    let floor = Stroke { grid, axis, layer: 0.0, plane: 0.0, last: None };
    let is_this_grid = |entity| entity == grid;
    let filter = Filter::default().with_zones().matching(&is_this_grid);
    let Some(hit) = hits_ahead(index, aim.ray, &filter).next().filter(|_| !index.is_planar())
    else {
        return Some(floor);
    };
    let frame = frame_of(world, grid)?;
    let outward = frame.matrix3.transpose() * *hit.normal;
    let axis = outward.abs().max_position();
    let own = world.get::<TileGrid>(grid)?.cell_of(hit.part)[axis] as f32;
    let layer = if brush == Brush::Tile(Tile::EMPTY) { own } else { own + outward[axis].signum() };
    Some(Stroke { axis, layer, plane: to_local(frame, hit.point, None)?[axis], ..floor })
}

impl Stroke {
    /// Where the pointer is in the layer.
    fn point(&self, world: &World, aim: &PointerRay) -> Option<Vec3> {
        let frame = frame_of(world, self.grid)?;
        let mut point = if world.resource::<GeometryIndex>().is_planar() {
            to_local(frame, aim.view.point_on_plane(aim.pixel, Vec3::ZERO, Dir3::Z)?, Some(0.0))?
        } else {
            let origin = frame.transform_point3(Vec3::AXES[self.axis] * self.plane);
            let normal = Dir3::new(frame.matrix3.inverse().row(self.axis).into()).ok()?;
            to_local(frame, aim.view.point_on_plane(aim.pixel, origin, normal)?, None)?
        };
        point[self.axis] = self.layer + 0.5;
        Some(point)
    }
}
