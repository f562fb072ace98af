//! Plain functions on points, segments, lines and planes. Nothing here needs an app.
//!
//! A segment is its two ends, `[V; 2]`, and a line is any two points on it. A parameter `t` is 0
//! at the first and 1 at the second. Yes-or-no answers are exact for the numbers given; points and
//! parameters are worked out in `f64` and rounded once.
//!
//! ```
//! use bevy::math::vec2;
//! use bevy_geometry_probe::math::{self, SegmentIntersection};
//!
//! let ab = [vec2(288.0, 104.96), vec2(496.0, 29.44)];
//! let cd = [vec2(344.0, 26.88), vec2(472.0, 108.8)];
//! let Some(SegmentIntersection::Cross { point, t, u }) = math::intersect_segments(ab, cd) else {
//!     panic!("they cross");
//! };
//! assert!(point.abs_diff_eq(vec2(401.57055, 63.72515), 1e-4));
//! assert!((t - 0.546012).abs() < 1e-6 && (u - 0.449770).abs() < 1e-6);
//! ```

mod all_pairs;
pub(crate) mod closest;
pub(crate) mod convex_hull;
mod intersect;
mod plane;
pub(crate) mod predicates;
mod project;
pub(crate) mod vector;
pub(crate) mod weld;

pub use all_pairs::all_intersections;
pub use intersect::{
    Along, LineIntersection, SegmentIntersection, intersect_lines, intersect_segments,
};
pub use plane::{FlatPlane, PlaneCrossing};
pub use project::{
    LinePoint, closest_points, foot_on_axis, foot_on_line, is_between, nearest_on_segment, project,
    project_on_plane,
};
pub use vector::{AnyDirection, AnyRay, Vector};
