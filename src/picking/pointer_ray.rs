//! Finds the shapes under a pointer, allowing thin ones a radius in pixels.

use core::ops::ControlFlow;

use bevy::prelude::*;

use crate::index::{Geometry, GeometryIndex};
use crate::search::{Kinds, PointVolume, Search, Shape};
use crate::view::{Frustum, LineRange, Outline, View, visit_edges};
use crate::{Filter, Hit, Layers, math};

/// The most cells of one grid whose edges are tried. With more near the pointer, they are too small
/// to aim at.
const MAX_CELLS: usize = 1024;

/// A pointer in a camera's view.
#[derive(Clone, Debug)]
pub(crate) struct PointerRay {
    pub view: View,
    pub pixel: Vec2,
    pub ray: Ray3d,
    radius: f32,
    frustum: Frustum,
}

/// A shape under the pointer.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pick {
    pub entity: Entity,
    #[cfg_attr(
        not(feature = "inspector"),
        expect(dead_code, reason = "only the inspector reads it")
    )]
    pub part: u32,
    pub point: Vec3,
    /// Set where the pointer's ray hit a surface.
    pub normal: Option<Vec3>,
    /// The distance along the pointer's ray.
    pub depth: f32,
    /// The distance on screen from the pointer to `point`.
    pub pixels: f32,
    /// In 2D, the pointer is within a filled shape, and `point` is on no edge.
    #[cfg_attr(
        not(feature = "inspector"),
        expect(dead_code, reason = "only the inspector reads it")
    )]
    pub is_inside: bool,
}

impl PointerRay {
    pub fn new(view: View, pixel: Vec2, radius: f32) -> Option<Self> {
        Some(Self {
            ray: view.ray(pixel)?,
            frustum: view.frustum(Rect::from_center_half_size(pixel, Vec2::splat(radius))),
            view,
            pixel,
            radius,
        })
    }

    /// Along any ray, with the radius measured as if the camera looked along it.
    pub fn along(view: &View, ray: Ray3d, radius: f32) -> Option<Self> {
        let (view, pixel) = view.along(ray)?;
        Some(Self { ray, ..Self::new(view, pixel, radius)? })
    }

    /// How far from the pointer `point` appears, if that is within the radius.
    #[cfg(feature = "inspector")]
    pub fn pixels_to(&self, point: Vec3) -> Option<f32> {
        let pixels = self.view.project(point)?.distance(self.pixel);
        (pixels <= self.radius).then_some(pixels)
    }

    /// The same for the nearest point of a line.
    #[cfg(feature = "inspector")]
    pub fn pixels_to_line(&self, ends: [Vec3; 2]) -> Option<f32> {
        Some(self.pick_line(Entity::PLACEHOLDER, 0, ends.into(), 0.0)?.pixels)
    }

    /// Visits the segments, walls and edges that may be within the radius, with their own radii.
    pub fn visit_lines(
        &self,
        index: &GeometryIndex,
        layers: Layers,
        wanted: impl Fn(Entity) -> bool,
        mut visit: impl FnMut(Entity, u32, [Vec3; 2], f32),
    ) {
        index.visit_inside(
            &self.frustum.0,
            layers,
            |_| false,
            |filter, part, outline| {
                match outline {
                    _ if !wanted(filter.entity) => {}
                    Outline::Convex(hull) => visit_edges(&hull.posed(), |ends, _| {
                        visit(filter.entity, part, ends, hull.radius as f32);
                    }),
                    Outline::Segment(capsule) => {
                        visit(filter.entity, part, [capsule.start, capsule.end], capsule.radius);
                    }
                    Outline::PolylinePart(ends) => visit(filter.entity, part, ends, 0.0),
                    Outline::Triangle(_) => {}
                }
                ControlFlow::Continue(())
            },
        );
        let mut visited = (Entity::PLACEHOLDER, 0);
        index.visit_tiles(&self.frustum.0, layers, &wanted, |tile| {
            let entity = tile.instance.filter.entity;
            visited = (entity, if visited.0 == entity { visited.1 + 1 } else { 1 });
            tile.visit_edges(|ends| visit(entity, tile.part, ends, tile.hull.radius as f32));
            if visited.1 < MAX_CELLS { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
    }

    /// Every wanted shape under the pointer, zones included, the closest on screen first.
    pub fn shapes(
        &self,
        index: &GeometryIndex,
        layers: Layers,
        wanted: &(impl Fn(Entity) -> bool + Sync),
    ) -> Vec<Pick> {
        let mut picks = Vec::new();
        self.visit_lines(index, layers, wanted, |entity, part, ends, radius| {
            // In 3D the ray below finds the body of a capsule, and the true point on it.
            let radius = if index.is_planar() { radius } else { 0.0 };
            picks.extend(self.pick_line(entity, part, ends.into(), radius));
        });
        if index.is_planar() {
            let planes = index
                .planes()
                .filter(|plane| plane.filter.is_on(layers) && wanted(plane.filter.entity));
            picks.extend(planes.filter_map(|plane| {
                let span = self.view.span_of_line(plane.point, plane.normal);
                self.pick_line(plane.filter.entity, 0, span, 0.0)
            }));
            self.pick_insides(index, layers, wanted, &mut picks);
        } else {
            picks.extend(surfaces(index, self.ray, layers, wanted));
        }
        picks.sort_by(|a, b| a.pixels.total_cmp(&b.pixels).then(a.depth.total_cmp(&b.depth)));
        picks
    }

    /// In 3D, the rounded shapes that the pointer is over or just beside, where their outline is drawn.
    #[cfg(feature = "inspector")]
    pub fn outlines(&self, index: &GeometryIndex, layers: Layers) -> Vec<Pick> {
        let mut picks = Vec::new();
        if !index.is_planar() {
            self.visit_lines(
                index,
                layers,
                |_| true,
                |entity, part, ends, radius| {
                    let pick = self.pick_line(entity, part, ends.into(), radius);
                    picks.extend(pick.filter(|pick| radius > 0.0 && pick.depth > radius));
                },
            );
        }
        picks
    }

    /// Adds the filled 2D shapes that hold the pointer. Each counts as being at the edge of the
    /// radius, so that a line across it can still be picked.
    fn pick_insides(
        &self,
        index: &GeometryIndex,
        layers: Layers,
        wanted: &impl Fn(Entity) -> bool,
        picks: &mut Vec<Pick>,
    ) {
        let ground = InfinitePlane3d::new(Dir3::Z);
        // A 2D camera's near plane may be on either side of z = 0.
        let rays = [self.ray, Ray3d::new(self.ray.origin, -self.ray.direction)];
        let point = rays.iter().find_map(|ray| ray.plane_intersection_point(Vec3::ZERO, ground));
        let point = point.unwrap_or(self.ray.origin).with_z(0.0);
        let filter = layers.into();
        let search = Search::new(index, &filter).with_zones();
        search.visit_shapes(
            Kinds::Instances,
            &PointVolume(point.into()),
            0.0,
            &mut |shape, limit| {
                let Shape::Instance(instance) = shape else { return limit };
                let is_hollow = matches!(instance.geometry, Geometry::Polyline(_))
                    && !instance.filter.is_filled();
                if !is_hollow
                    && wanted(shape.entity())
                    && search.contains(shape, point.as_dvec3())
                    && let Some(nearest) = search.nearest_part(shape, point.as_dvec3())
                {
                    picks.push(Pick {
                        entity: shape.entity(),
                        part: nearest.number,
                        point,
                        normal: None,
                        depth: self.ray.direction.dot(point - self.ray.origin),
                        pixels: self.radius,
                        is_inside: true,
                    });
                }
                limit
            },
        );
    }

    fn pick_line(&self, entity: Entity, part: u32, span: LineRange, radius: f32) -> Option<Pick> {
        let [start, end] = self.frustum.clip(span, radius)?;
        let on_screen = [self.view.project(start)?, self.view.project(end)?];
        let nearest = math::nearest_on_segment(on_screen, self.pixel);
        let point = start.lerp(end, nearest.t);
        let pixels = nearest.point.distance(self.pixel);
        (pixels <= self.radius + radius / self.view.pixel_size(point)).then(|| Pick {
            entity,
            part,
            point,
            normal: None,
            depth: self.ray.direction.dot(point - self.ray.origin),
            pixels,
            is_inside: false,
        })
    }
}

/// The wanted shapes that a ray itself hits, zones included, nearest first.
pub(super) fn surfaces(
    index: &GeometryIndex,
    ray: Ray3d,
    layers: Layers,
    wanted: &(impl Fn(Entity) -> bool + Sync),
) -> Vec<Pick> {
    let filter = Filter::from(layers).with_zones().matching(wanted);
    let picks = hits_ahead(index, ray, &filter).map(|hit| Pick {
        entity: hit.entity,
        part: hit.part,
        point: hit.point,
        normal: Some(*hit.normal),
        depth: hit.distance,
        pixels: 0.0,
        is_inside: false,
    });
    picks.collect()
}

/// What a ray from the camera hits, nearest first, except any body that the camera is inside.
///
/// It asks the index as it was last drawn, which is what the user aimed at, and so costs no sync.
pub(crate) fn hits_ahead(
    index: &GeometryIndex,
    ray: Ray3d,
    filter: &Filter,
) -> impl Iterator<Item = Hit> + use<> {
    let mut search = Search::new(index, filter);
    search.heeds_one_way = false;
    let hits = search.cast_ray_all(ray, f32::INFINITY);
    hits.into_iter().filter(|hit| hit.distance > 0.0)
}
