//! The tests for any two convex cores. They are used when the part or the body is a polytope.
//!
//! Separating axes give depths, and times of impact up to touching, in closed form. GJK gives the
//! distance between cores that are apart.

use super::gjk::{self, Difference};
use super::parallelogram::Parallelograms;
use super::{Contact, Core, Posed, separating_axes};
use crate::math::closest::{lowest_point, on_segment};
use crate::space::Space;
use crate::tolerance::{F64_ROUNDING, LEAST_DIRECTED_DISTANCE, PARALLEL_ANGLE, SAME_NORMAL_COSINE};
use arrayvec::ArrayVec;
use bevy::math::{DVec2, DVec3};
use core::hint::select_unpredictable;

/// Only a graze needs more than a few. If they run out, the bodies are counted as meeting.
const MAX_NEWTON_STEPS: usize = 64;

pub(crate) struct ConvexPair<'a> {
    /// Both are relative to `origin`, which is in the body.
    body: Core<'a>,
    part: Core<'a>,
    origin: DVec3,
    space: Space,
}

/// A direction in which to compare the two cores.
#[derive(Clone, Copy)]
pub(crate) struct SeparatingAxis {
    /// From the part towards the body, of length 1.
    pub normal: DVec3,
    /// From the top of the part to the bottom of the body. No more than their signed distance.
    pub gap: f64,
    pub is_face_of_part: bool,
}

impl<'a> ConvexPair<'a> {
    #[inline(always)]
    pub fn new(body: Core<'a>, part: Core<'a>, space: Space) -> Self {
        let origin = body.anchor();
        Self { body: body.moved(-origin), part: part.moved(-origin), origin, space }
    }

    #[inline(always)]
    fn size(&self) -> f64 {
        self.body.magnitude() + self.part.magnitude()
    }

    /// Whether the axes are sure to separate cores that are apart. For two flat cores they may not.
    #[inline(always)]
    fn has_every_axis(&self) -> bool {
        self.body.is_bounded_by_faces() || self.part.is_bounded_by_faces()
    }

    /// Whether `test` holds for each axis, in both of its directions.
    #[inline(always)]
    pub fn all_axes(&self, mut test: impl FnMut(SeparatingAxis) -> bool) -> bool {
        self.all_gaps(
            #[inline(always)]
            |axis, [ahead, behind], is_face_of_part| {
                let length = axis.length();
                let (normal, gaps) = (axis / length, DVec2::new(ahead, behind) / length);
                (ahead == f64::NEG_INFINITY
                    || test(SeparatingAxis { normal, gap: gaps.x, is_face_of_part }))
                    && (behind == f64::NEG_INFINITY
                        || test(SeparatingAxis { normal: -normal, gap: gaps.y, is_face_of_part }))
            },
        )
    }

    #[inline(always)]
    fn parallelograms(&self) -> Option<Parallelograms> {
        Parallelograms::new(&self.body, &self.part).filter(|_| self.space == Space::Planar)
    }

    /// See [`separating_axes::all_gaps`].
    #[inline(always)]
    fn all_gaps(&self, test: impl FnMut(DVec3, [f64; 2], bool) -> bool) -> bool {
        let Self { body, part, space, .. } = self;
        if let Some(pair) = self.parallelograms() {
            return pair.all_gaps(test);
        }
        // The same code, but compiled with the loops unrolled.
        if let (&Core::Polytope(posed @ Posed { polytope: None, .. }), &Core::Triangle(corners)) =
            (body, part)
        {
            let cuboid = Core::Polytope(Posed { polytope: None, space: Space::Spatial, ..posed });
            return separating_axes::all_gaps(
                &cuboid,
                &Core::Triangle(corners),
                Space::Spatial,
                test,
            );
        }
        separating_axes::all_gaps(body, part, *space, test)
    }

    /// The gap along a unit normal.
    pub fn gap(&self, normal: DVec3) -> f64 {
        let top = match self.part {
            Core::Plane(point, own) if own.dot(normal).abs() >= SAME_NORMAL_COSINE => {
                normal.dot(point)
            }
            _ => self.part.range(normal)[1],
        };
        self.body.range(normal)[0] - top
    }

    /// The axis with the greatest gap. Of those that tie, the one nearest to `hint`.
    fn best_axis(&self, hint: DVec3) -> SeparatingAxis {
        let rounding = F64_ROUNDING * self.size();
        let mut best = None::<SeparatingAxis>;
        self.all_axes(|axis| {
            if best.is_none_or(|best| {
                axis.gap > best.gap + rounding
                    || axis.gap >= best.gap - rounding
                        && (axis.normal - best.normal).dot(hint) > PARALLEL_ANGLE
            }) {
                best = Some(axis);
            }
            true
        });
        best.unwrap_or_else(|| {
            // Points, and parallel segments in 3D, have no axis.
            let edges = [&self.part, &self.body].into_iter().filter(|core| core.edge_count() > 0);
            let across = edges.filter_map(|core| core.edge(0).0.try_normalize()).next();
            let normal = across.map(|edge| edge.any_orthonormal_vector()).or(hint.try_normalize());
            SeparatingAxis { normal: normal.unwrap_or(DVec3::Y), gap: 0.0, is_face_of_part: false }
        })
    }

    /// The shortest offset from the part to the body, once the body has moved by `shift`.
    #[inline]
    fn nearest(&self, shift: DVec3) -> Difference {
        let quick = self.parallelograms().and_then(|pair| pair.nearest(shift));
        quick.unwrap_or_else(|| self.search_nearest(shift))
    }

    #[inline(never)]
    fn search_nearest(&self, shift: DVec3) -> Difference {
        let Self { body, part, .. } = self;
        if let Core::Plane(point, normal) = *part {
            let ends = [body.support(normal) + shift, body.support(-normal) + shift];
            let lowest = lowest_point(ends, point, normal);
            let offset = normal * normal.dot(lowest - point);
            return Difference { offset, on_part: lowest - offset };
        }
        gjk::nearest(
            part.anchor() - shift,
            F64_ROUNDING * self.size(),
            #[inline(always)]
            |direction| {
                let on_part = part.support(-direction);
                Difference { offset: body.support(direction) + shift - on_part, on_part }
            },
        )
    }

    /// On the body and on the part. If the cores overlap, one point of both.
    pub fn closest_points(&self) -> [DVec3; 2] {
        let Difference { offset, on_part } = self.nearest(DVec3::ZERO);
        [on_part + offset + self.origin, on_part + self.origin]
    }

    /// If the cores overlap, minus the least translation that separates them.
    pub fn distance(&self) -> f64 {
        let apart = self.nearest(DVec3::ZERO).offset.length();
        if apart > F64_ROUNDING * self.size() {
            apart
        } else {
            self.best_axis(DVec3::ZERO).gap.min(apart)
        }
    }

    /// Whether the cores are within `reach` of each other.
    pub fn is_within(&self, reach: f64) -> bool {
        let mut do_overlap = true;
        let is_near = self.all_gaps(
            #[inline(always)]
            |axis, [ahead, behind], _| {
                let gap = greater(ahead, behind);
                do_overlap &= gap <= 0.0;
                gap <= 0.0 && reach >= 0.0 || gap <= reach * axis.length()
            },
        );
        is_near
            && (do_overlap && self.has_every_axis()
                || self.nearest(DVec3::ZERO).offset.length() <= reach)
    }

    /// The contact of the cores. Rounded ones are usually apart, so they try GJK first.
    pub fn contact(&self, hint: DVec3, is_rounded: bool) -> Contact {
        let apart = || {
            let Difference { offset, on_part } = self.nearest(DVec3::ZERO);
            let (normal, distance) = offset.normalize_and_length();
            Contact { distance, point: on_part + self.origin, normal }
        };
        let (size, first) = (self.size(), is_rounded.then(apart));
        if let Some(contact) = first.filter(|it| it.distance > LEAST_DIRECTED_DISTANCE * size) {
            return contact;
        }
        let (axis, rounding) = (self.best_axis(hint), F64_ROUNDING * size);
        if axis.gap <= 0.0 && self.has_every_axis() {
            return self.contact_along(axis);
        }
        match first.unwrap_or_else(apart) {
            contact if contact.distance <= rounding => self.contact_along(axis),
            contact if axis.is_exact_for(contact, rounding) => {
                Contact { normal: axis.normal, ..contact }
            }
            contact => contact,
        }
    }

    /// The contact that the cores have when the body has been moved clear along `axis`.
    pub fn contact_along(
        &self,
        SeparatingAxis { normal, gap, is_face_of_part }: SeparatingAxis,
    ) -> Contact {
        let on_part = match self.part {
            // In 2D, either a corner of the body meets the wall, or an end of the wall meets the body.
            Core::Segment(wall) if self.space == Space::Planar => match is_face_of_part {
                true => on_segment(wall, self.body.support(-normal)),
                false => self.part.support(normal),
            },
            _ => self
                .corner_on_face(normal, gap, is_face_of_part)
                .unwrap_or_else(|| self.nearest(normal * (-gap).max(0.0)).on_part),
        };
        Contact { distance: gap, point: on_part + self.origin, normal }
    }

    /// Most contacts are a corner of one core on a face of the other, and need no search.
    #[inline(always)]
    fn corner_on_face(&self, normal: DVec3, gap: f64, is_face_of_part: bool) -> Option<DVec3> {
        let (Self { body, part, space, .. }, rounding) = (self, F64_ROUNDING * self.size());
        if is_face_of_part {
            let corner = body.support(-normal) - normal * gap;
            return part.holds(*space, corner, rounding).then_some(corner);
        }
        let corner = part.support(normal);
        body.holds(*space, corner + normal * gap, rounding).then_some(corner)
    }

    /// For cores that touch: the axis by which a body moving along `direction` enters the part, and
    /// how many axes tie for that within `tolerance`. More than one means an edge or a corner.
    /// A face of the part is preferred, and then the axis that opposes the motion most.
    pub fn entry(&self, direction: DVec3, tolerance: f64) -> Option<(SeparatingAxis, usize)> {
        let (mut tied, mut gap) = (ArrayVec::<SeparatingAxis, 8>::new(), f64::NEG_INFINITY);
        self.all_gaps(
            #[inline(always)]
            |axis, [ahead, behind], is_face_of_part| {
                let (own, length) = (greater(ahead, behind), axis.length());
                if own >= (gap - tolerance) * length {
                    // Both sides of a flat core can tie, and then the one that is approached counts.
                    let is_flat = (ahead - behind).abs() <= tolerance * length;
                    let side = if is_flat { -axis.dot(direction) } else { ahead - behind };
                    let (normal, own) = (axis / length.copysign(side), own / length);
                    gap = greater(own, gap);
                    tied.retain(|old| old.gap >= gap - tolerance);
                    let is_new = tied.iter().all(|old| old.normal.dot(normal) < SAME_NORMAL_COSINE);
                    if is_new && normal.dot(direction) < -PARALLEL_ANGLE {
                        _ = tied.try_push(SeparatingAxis { normal, gap: own, is_face_of_part });
                    }
                }
                true
            },
        );
        let merit = |axis: &SeparatingAxis| {
            f64::from(u8::from(axis.is_face_of_part)) - axis.normal.dot(direction)
        };
        Some((*tied.iter().max_by(|a, b| merit(a).total_cmp(&merit(b)))?, tied.len()))
    }

    /// How far the body moves along `direction` until the signed distance is `reach`.
    pub fn time_of_impact(&self, direction: DVec3, reach: f64, limit: f64) -> Option<f64> {
        // On each axis, gap − closing · travel ≤ reach.
        let (mut enter, mut leave) = (0.0, limit);
        let is_met = self.all_gaps(
            #[inline(always)]
            |axis, [ahead, behind], _| {
                let (rate, reach) =
                    (axis.dot(direction), if reach == 0.0 { 0.0 } else { reach * axis.length() });
                if rate == 0.0 {
                    return greater(ahead, behind) <= reach;
                }
                let [closing, opening] =
                    select_unpredictable(rate < 0.0, [ahead, behind], [behind, ahead]);
                let times = DVec2::new(closing - reach, reach - opening) / rate.abs();
                (enter, leave) = (greater(times.x, enter), -greater(-times.y, -leave));
                enter <= leave
            },
        );
        if !is_met || reach < 0.0 || reach == 0.0 && self.has_every_axis() {
            return is_met.then_some(enter);
        }
        // The axes treat rounded edges as sharp. The true distance is a convex function of the
        // travel, so Newton's method approaches the impact from before it.
        let rounding = F64_ROUNDING * (self.size() + enter + reach);
        for _ in 0..MAX_NEWTON_STEPS {
            let (normal, distance) = self.nearest(direction * enter).offset.normalize_and_length();
            if distance - reach <= rounding {
                break;
            }
            let closing = -normal.dot(direction);
            enter += (distance - reach) / closing;
            if !(closing > 0.0 && enter <= leave) {
                return None;
            }
        }
        Some(enter)
    }
}

/// Quicker than `f64::max`, which also handles NaN.
#[inline(always)]
fn greater(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

impl SeparatingAxis {
    /// Whether it is the direction of a contact. Its normal is then the more precise of the two.
    fn is_exact_for(&self, contact: Contact, rounding: f64) -> bool {
        self.gap >= contact.distance - rounding
    }
}
