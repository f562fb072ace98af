//! Where a plane cuts shapes.
//!
//! Each shape is cut in the plane's own coordinates: x and y in it, and z as the height above it.
//! A corner within rounding of the plane gets a height of exactly zero. That depends only on the
//! corner, so parts that share it agree, and loops stay closed.

mod chain;
mod convex;
mod mesh;
mod slicer;
mod tiles;

use super::GeometryQuery;
use crate::bvh::Proxy;
use crate::index::{Candidate, Geometry, key};
use crate::search::{Answer, Filter, Kinds, Request, Search, Shape};
use crate::space::Space;
use bevy::math::DVec2;
use bevy::prelude::*;
use chain::Chain;
use convex::ConvexCut;
use slicer::Slicer;

/// One connected piece of a shape's cut by a plane, in world space.
#[derive(Clone, Debug, PartialEq, Reflect)]
#[non_exhaustive]
pub struct Section {
    /// The shape.
    pub entity: Entity,
    /// For a mesh, the entity with its `MeshShape`. Otherwise the same as `entity`.
    pub owner: Entity,
    /// Its corners, in order. There is only one where a thin segment or wall passes through the plane.
    pub points: Vec<Vec3>,
    /// The last point joins the first, which is not repeated.
    pub is_closed: bool,
}

impl Section {
    /// The ends of each side.
    pub fn sides(&self) -> impl Iterator<Item = [Vec3; 2]> {
        let next = self.points.iter().skip(1).chain(self.points.first().filter(|_| self.is_closed));
        self.points.iter().zip(next).map(|(&start, &end)| [start, end])
    }

    /// The area of a loop, as seen from where `normal` points. It is negative for a hole, and zero if
    /// the section is open.
    pub fn area(&self, normal: Dir3) -> f32 {
        let Some(first) = self.points.first().filter(|_| self.is_closed) else { return 0.0 };
        let arms = self.sides().map(|ends| ends.map(|end| end.as_dvec3() - first.as_dvec3()));
        (arms.map(|[a, b]| a.cross(b).dot(normal.as_dvec3())).sum::<f64>() / 2.0) as f32
    }
}

impl GeometryQuery<'_> {
    /// Where the plane through `point` cuts each shape, with the pieces joined end to end, by entity index.
    ///
    /// A solid or a closed mesh gives closed loops: anticlockwise about `normal`, and clockwise around
    /// holes. A face that lies in the plane is included, but a mere corner or edge is not. `Plane`s
    /// are left out. Under the planar plugin the plane is a line, so a solid gives its chords.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_geometry_probe::prelude::*;
    /// fn draw_waterline(geometry: GeometryQuery) {
    ///     for section in geometry.section(Vec3::ZERO, Dir3::Y, Layers::ALL) {
    ///         info!("{} covers {} of the water", section.owner, section.area(Dir3::Y));
    ///     }
    /// }
    /// # bevy::ecs::system::assert_is_system(draw_waterline);
    /// ```
    #[track_caller]
    pub fn section<'f>(
        &self,
        point: Vec3,
        normal: Dir3,
        filter: impl Into<Filter<'f>>,
    ) -> Vec<Section> {
        let filter = filter.into();
        let search = self.search::<Vec3>(&filter).with_zones();
        let sections = search.section(point, normal);
        search.record(|| {
            let entities = Vec::from_iter(sections.iter().map(|section| section.entity));
            (Request::Section { point, normal }, Answer::entities(&entities))
        });
        sections
    }
}

impl<'a> Search<'a> {
    pub(crate) fn section(self, point: Vec3, normal: Dir3) -> Vec<Section> {
        let (scene, mut sections) = (self.scene, Vec::new());
        let Some(slicer) = self.point(point).and_then(|it| Slicer::new(it, *normal, scene.space()))
        else {
            return sections;
        };
        let slab = slicer.slab(scene.segments.bvh().bounds().union(scene.instances.bounds()));
        for kinds in [Kinds::Segments, Kinds::Instances] {
            self.visit_shapes(kinds, &slab, 0.0, &mut |shape, limit| {
                let [fine, full] = slicer.fitted_to(shape);
                let mut chains = self.without_interiors().cut(shape, &fine);
                if chains.is_empty() && full.tolerance > fine.tolerance {
                    chains = self.without_interiors().cut(shape, &full);
                }
                let (entity, owner) = match shape {
                    Shape::Single(single) => (single.entity(), single.owner),
                    Shape::Instance(instance) => (instance.filter.entity, instance.owner),
                };
                sections.extend(chains.iter().filter_map(|chain| {
                    let (points, is_closed) = (slicer.corners_of(chain)?, chain.is_closed);
                    Some(Section { entity, owner, points, is_closed })
                }));
                limit
            });
        }
        // The order of the parts depends on the trees, and this does not.
        sections.sort_unstable_by(|a, b| {
            let [a_points, b_points] = [a, b].map(|it| it.points.iter().map(Vec3::to_array));
            key(a.entity)
                .cmp(&key(b.entity))
                .then_with(|| a_points.partial_cmp(b_points).unwrap_or(core::cmp::Ordering::Equal))
        });
        sections
    }

    fn cut(self, shape: Shape<'_, 'a>, slicer: &Slicer) -> Vec<Chain> {
        let instance = match shape {
            _ if self.scene.space() == Space::Planar => return self.chords(shape, slicer),
            Shape::Single(single) => {
                return Vec::from_iter(ConvexCut::of(&single.part, slicer).outline());
            }
            Shape::Instance(instance) => instance,
        };
        let outlines = || {
            let mut outlines = Vec::new();
            self.visit_cuts(shape, slicer, |part, cut| {
                outlines.extend(cut.outline().map(|it| (part.number, it)))
            });
            outlines.sort_unstable_by_key(|(number, _)| *number);
            outlines.into_iter()
        };
        match &instance.geometry {
            Geometry::Mesh(it) => {
                mesh::cut(self.scene.target, it.surface(), &instance.frame, slicer)
            }
            Geometry::Box { .. } | Geometry::Hull { .. } => outlines().map(|(_, it)| it).collect(),
            Geometry::Polyline(_) => {
                chain::join_thin(outlines().map(|(_, it)| it), slicer.tolerance)
            }
            Geometry::Grid(grid, _) => tiles::union(
                outlines().map(|(number, it)| (grid.cell_of(number), it)),
                slicer.tolerance,
            ),
        }
    }

    fn visit_cuts(
        self,
        shape: Shape<'_, 'a>,
        slicer: &Slicer,
        mut visit: impl FnMut(&Candidate, ConvexCut),
    ) {
        let mut visit = |candidate: &Candidate, limit| {
            visit(candidate, ConvexCut::of(&candidate.part, slicer));
            limit
        };
        match shape {
            Shape::Single(single) => visit(single, 0.0),
            Shape::Instance(it) => {
                self.visit_parts_of(shape, &slicer.slab(it.bounds()), 0.0, visit)
            }
        };
    }

    /// In 2D, each part covers a range of x on the line. Ranges that touch are merged.
    fn chords(self, shape: Shape<'_, 'a>, slicer: &Slicer) -> Vec<Chain> {
        let mut ranges = Vec::new();
        self.visit_cuts(shape, slicer, |_, cut| {
            ranges.extend(cut.extremes(DVec2::X).map(|ends| ends.map(|end| end.x)))
        });
        ranges.sort_unstable_by(|a, b| a[0].total_cmp(&b[0]));
        let has_inside = shape.filter().is_zone() || shape.filter().is_filled();
        ranges.dedup_by(|[start, end], [_, last]| {
            let gap = slicer.lift(DVec2::X * start.midpoint(*last));
            let is_joined =
                *start - *last <= slicer.tolerance || has_inside && self.contains(shape, gap);
            *last = if is_joined { last.max(*end) } else { *last };
            is_joined
        });
        let chord = |[start, end]: [f64; 2]| {
            let ends =
                [start, end].into_iter().take(1 + usize::from(end - start > slicer.tolerance));
            Chain { points: ends.map(|x| DVec2::X * x).collect(), is_closed: false }
        };
        ranges.into_iter().map(chord).collect()
    }
}
