//! Random shapes and bodies, each with its reference sets.

use super::{cells, flatten, reference::Set};
use crate::game::*;
use bevy::{
    math::{DAffine3, DVec3},
    prelude::*,
};
use bevy_geometry_probe::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Placement {
    /// Turned, and often mirrored or unevenly scaled.
    Posed,
    /// The same, below such a parent.
    Sheared,
    /// On whole numbers and not turned, so faces and edges are exactly parallel and often touch.
    Lattice,
    /// Posed, in pixels, 100,000 units out.
    Far,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Ball,
    Capsule,
    Point,
    Box,
    TurnedBox,
    Hull,
    RoundedHull,
    /// One to three points, some of them repeated.
    Degenerate,
}

pub const FORMS: [Form; 8] = {
    use Form::*;
    [Ball, Capsule, Point, Box, TurnedBox, Hull, RoundedHull, Degenerate]
};

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Single(Form),
    Plane,
    Polyline,
    #[cfg(feature = "mesh")]
    Mesh,
    Grid,
}

/// A `Segment` or a `Convex`, for use as a body or as a shape.
#[derive(Debug)]
pub struct Specimen {
    pub form: Form,
    points: Vec<Vec3>,
    radius: f32,
    turn: Quat,
    is_planar: bool,
}

pub fn box_corners(half: Vec3, is_planar: bool) -> Vec<Vec3> {
    let corners = cells(uvec3(2, 2, if is_planar { 1 } else { 2 }));
    corners.map(|corner| flatten(is_planar, (corner.as_vec3() * 2.0 - 1.0) * half)).collect()
}

impl Specimen {
    pub fn cuboid(half: Vec3, turn: Quat, is_planar: bool) -> Self {
        let form = if turn == Quat::IDENTITY { Form::Box } else { Form::TurnedBox };
        Self { form, points: box_corners(half, is_planar), radius: 0.0, turn, is_planar }
    }

    pub fn is_segment(&self) -> bool {
        matches!(self.form, Form::Ball | Form::Capsule | Form::Point)
    }

    fn segment(&self) -> Segment {
        Segment::new(self.points[0], self.points[1]).with_radius(self.radius)
    }

    fn convex(&self) -> Convex {
        let size = self.points[0].abs() * 2.0;
        match self.form {
            Form::Box | Form::TurnedBox if self.is_planar => Convex::rectangle(size.x, size.y),
            Form::Box | Form::TurnedBox => Convex::cuboid(size.x, size.y, size.z),
            _ => Convex::hull(self.points.iter().copied()).with_radius(self.radius),
        }
    }

    pub fn body(&self) -> Body {
        let body =
            if self.is_segment() { Body::from(self.segment()) } else { Body::from(self.convex()) };
        if self.turn == Quat::IDENTITY { body } else { body.rotated(self.turn) }
    }

    pub fn pose(&self, at: Vec3) -> Transform {
        Transform::from_translation(at).with_rotation(self.turn)
    }

    pub fn set_at(&self, at: Vec3) -> Set {
        self.set(affine(self.pose(at)))
    }

    fn set(&self, pose: DAffine3) -> Set {
        let axes = 0..if self.is_planar { 2 } else { 3 };
        let scale = axes.map(|axis| pose.matrix3.col(axis).length()).fold(0.0, f64::max);
        placed(&self.points, scale * f64::from(self.radius), pose, self.is_planar)
    }

    pub fn insert(&self, mut entity: EntityWorldMut) {
        if self.is_segment() {
            entity.insert(self.segment());
        } else {
            entity.insert(self.convex());
        }
    }
}

fn affine(Transform { translation, rotation, scale }: Transform) -> DAffine3 {
    let (scale, translation) = (scale.as_dvec3(), translation.as_dvec3());
    DAffine3::from_scale_rotation_translation(scale, rotation.as_dquat(), translation)
}

fn placed(points: &[Vec3], radius: f64, pose: DAffine3, is_planar: bool) -> Set {
    Set::new(points.iter().map(|point| pose.transform_point3(point.as_dvec3())), radius, is_planar)
}

/// One shape in the world.
pub struct Shape {
    pub entity: Entity,
    /// By part, or for a grid, in the order of `cells`.
    pub parts: Vec<Set>,
    pub grid: Option<(TileGrid, Vec<UVec3>)>,
    pub kind: Kind,
}

impl Shape {
    pub fn part(&self, part: u32) -> Option<&Set> {
        self.parts.get(match &self.grid {
            Some((grid, cells)) => cells.iter().position(|&cell| cell == grid.cell_of(part))?,
            None => part as usize,
        })
    }
}

pub struct Maker {
    pub dice: Dice,
    pub placement: Placement,
    pub is_planar: bool,
}

impl Maker {
    pub fn unit(&self) -> f32 {
        if self.placement == Placement::Far { 16.0 } else { 1.0 }
    }

    pub fn vector(&mut self, reach: f32) -> Vec3 {
        let vector = flatten(self.is_planar, self.dice.vec3(reach * self.unit()));
        if self.placement == Placement::Lattice { vector.round() } else { vector }
    }

    pub fn position(&mut self, reach: f32) -> Vec3 {
        let is_far = self.placement == Placement::Far;
        self.vector(reach) + if is_far { vec3(6e4, -8e4, 0.0) } else { Vec3::ZERO }
    }

    fn points(&mut self, count: usize, reach: f32) -> Vec<Vec3> {
        (0..count).map(|_| self.vector(reach)).collect()
    }

    pub fn specimen(&mut self, form: Form) -> Specimen {
        let (is_planar, round) = (self.is_planar, self.dice.pick(&[0.25, 0.5, 1.0]) * self.unit());
        let half = self.vector(1.0).abs() + 0.5 * self.unit();
        let (points, radius) = match form {
            Form::Ball => (vec![Vec3::ZERO; 2], round),
            Form::Capsule => (self.points(2, 1.5), round),
            Form::Point => (vec![Vec3::ZERO; 2], 0.0),
            Form::Box => return Specimen::cuboid(half, Quat::IDENTITY, is_planar),
            Form::TurnedBox => {
                let turn = match self.placement {
                    Placement::Lattice => Quat::from_rotation_z(core::f32::consts::FRAC_PI_2),
                    _ => self.dice.pose(0.0, is_planar).rotation,
                };
                return Specimen::cuboid(half, turn, is_planar);
            }
            Form::Hull => (self.points(7, 1.8), 0.0),
            Form::RoundedHull => (self.points(5, 1.4), round),
            Form::Degenerate => {
                let count = self.dice.usize(1..=3);
                (self.points(count, 1.8).repeat(2), 0.0)
            }
        };
        Specimen { form, points, radius, turn: Quat::IDENTITY, is_planar }
    }

    fn spawn_pose(&mut self, game: &mut Game) -> (Entity, DAffine3) {
        let at = self.position(2.0);
        let outer = match self.placement {
            Placement::Lattice => Transform::from_translation(at).with_scale(vec3(
                self.dice.pick(&[1.0, -1.0]),
                1.0,
                1.0,
            )),
            _ => self.dice.pose(0.0, self.is_planar).with_translation(at),
        };
        if self.placement != Placement::Sheared {
            return (game.spawn(outer), affine(outer));
        }
        let outer = outer.with_scale(vec3(self.dice.pick(&[1.5, -1.5]), 0.6, 1.0));
        let (parent, inner) = (game.spawn(outer), self.dice.pose(0.5, self.is_planar));
        (game.spawn((inner, ChildOf(parent))), affine(outer) * affine(inner))
    }

    pub fn spawn(&mut self, game: &mut Game, kind: Kind) -> Shape {
        let ((entity, pose), is_planar) = (self.spawn_pose(game), self.is_planar);
        let thin = |points: &[Vec3]| placed(points, 0.0, pose, is_planar);
        let mut grid = None;
        let parts = match kind {
            Kind::Single(form) => {
                let specimen = self.specimen(form);
                specimen.insert(game.entity(entity));
                vec![specimen.set(pose)]
            }
            Kind::Plane => {
                let normal = Dir3::new(self.vector(1.0)).unwrap_or(Dir3::Y);
                game.entity(entity).insert(Plane::new(normal));
                let normal: DVec3 = pose.matrix3.inverse().transpose() * normal.as_dvec3();
                vec![Set::plane(pose.translation, normal, is_planar)]
            }
            Kind::Polyline => {
                // It rises in x, so it cannot close.
                let mut points = self.points(4, 2.0);
                for (i, point) in points.iter_mut().enumerate() {
                    point.x = (i as f32 - 1.0) * self.unit();
                }
                game.entity(entity).insert(Polyline::open(points.iter().copied()));
                points.windows(2).map(thin).collect()
            }
            #[cfg(feature = "mesh")]
            Kind::Mesh => {
                let triangles = [(); 3].map(|()| [(); 3].map(|()| self.vector(2.5)));
                let mesh = game.add_mesh(mesh_of(&triangles));
                game.entity(entity).insert((MeshShape, mesh));
                triangles.iter().map(|corners| thin(corners)).collect()
            }
            Kind::Grid => {
                let (tiles, filled) = self.grid();
                game.entity(entity).insert(tiles.clone());
                grid = Some((tiles, filled.iter().map(|(cell, _)| *cell).collect()));
                filled.iter().map(|(_, corners)| thin(corners)).collect()
            }
        };
        Shape { entity, parts, grid, kind }
    }

    /// A grid, and the corners of each tile in it.
    fn grid(&mut self) -> (TileGrid, Vec<(UVec3, Vec<Vec3>)>) {
        let size = uvec3(3, 2, if self.is_planar { 1 } else { 2 });
        let cell_size = vec3(1.0, 2.0, 1.0) * self.unit();
        let mut grid = if self.is_planar {
            TileGrid::new(size.xy(), cell_size.xy())
        } else {
            TileGrid::new(size, cell_size)
        };
        let full = Vec::from_iter(cells(uvec3(2, 2, size.z)).map(|corner| corner.as_vec3()));
        let slope = Vec::from_iter(full.iter().copied().filter(|corner| corner.y <= corner.x));
        let slab = Vec::from_iter(full.iter().map(|&corner| corner * vec3(1.0, 0.5, 1.0)));
        let added = [&slope, &slab].map(|it| (grid.add_tile(Convex::hull(it.clone())), it));
        let mut filled = Vec::new();
        for cell in cells(size) {
            if cell == UVec3::ZERO || self.dice.bool() {
                let (tile, corners) = self.dice.pick(&[(Tile::FULL, &full), added[0], added[1]]);
                grid.set(cell, tile);
                let place = |&corner: &Vec3| (cell.as_vec3() + corner) * cell_size;
                filled.push((cell, corners.iter().map(place).collect()));
            }
        }
        (grid, filled)
    }
}
