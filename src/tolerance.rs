//! Every tolerance and numeric limit, with its reason. None is a length in the game's units.

use bevy::math::Vec3A;

/// The largest coordinate that the crate accepts. Its cube still fits in an `f32`.
pub const MAX_COORDINATE: f32 = 1e12;
/// A shape's box may pass that limit by this factor, because the box includes slack.
pub const BOX_ALLOWANCE: f32 = 1.001;

/// Whether every coordinate is within [`MAX_COORDINATE`]. NaN is not.
#[inline(always)]
pub fn is_in_range(point: impl Into<Vec3A>) -> bool {
    point.into().abs().cmple(Vec3A::splat(MAX_COORDINATE)).all()
}

// Exact tests. Lengths are relative to the coordinates involved.

/// The spacing of `f32`, in which users give their coordinates.
pub const F32_EPSILON: f64 = f32::EPSILON as f64;
/// A length below this can be the rounding error of a few `f64` operations.
pub const F64_ROUNDING: f64 = 1.0 / (1u64 << 44) as f64;
/// A sum that keeps this share of the size of its terms is still more precise than an `f32`.
pub const CANCELLATION_LIMIT: f64 = 1.0 / (1u64 << 22) as f64;
/// Below this squared sine, the cross product of two edges is only rounding error.
pub const DEGENERATE_SINE_SQUARED: f64 = 1e-24;
/// A shorter offset between two shapes has a direction that is less exact than [`PARALLEL_ANGLE`].
pub const LEAST_DIRECTED_DISTANCE: f64 = 1.0 / (1u64 << 18) as f64;
/// A direction within this angle of a surface, in radians, is parallel to it.
pub const PARALLEL_ANGLE: f64 = 1e-9;
/// Two lines in 3D almost never meet exactly, so thin shapes meet when they are this close.
pub const THIN_MARGIN: f64 = 4.0 * F32_EPSILON;
/// The least radius of a sweep. It gives a contact a direction, and is too small for `f32` to show.
pub const LEAST_SWEEP_RADIUS: f64 = 1.0 / (1u64 << 32) as f64;
/// A margin below this share of a radius cannot change an `f32` result.
pub const NEGLIGIBLE_MARGIN: f64 = 1e-10;

// Poses. These make up a shape's margin.

/// Relative error of a translation: from the user's arithmetic, its storage, and the moved points.
pub const TRANSLATION_ERROR: f64 = 3.0 * F32_EPSILON;
/// Error of an `f32` angle that is turned into an `f32` quaternion, in radians.
pub const ROTATION_ERROR: f64 = 8.0 * F32_EPSILON;
/// Relative error of a local coordinate and its scale.
pub const LENGTH_ERROR: f64 = 2.0 * F32_EPSILON;
/// Skin weights whose sum is this near to 1 move a vertex by no more than a translation's error.
#[cfg(feature = "mesh")]
pub const WEIGHT_SUM_ERROR: f32 = TRANSLATION_ERROR as f32;
/// A pose scales evenly if the products of its axes differ by less than this share.
pub const EVEN_SCALE_ERROR: f64 = 4.0 * ROTATION_ERROR;

// Sections.

/// A corner is moved onto a cutting plane by at most this share of its shape's size, if the plane
/// cuts the shape anyway.
pub const MAX_SNAP_SHARE: f64 = 1.0 / 4096.0;
/// How far a side may be inside the curve that it stands for, relative to the radius.
pub const CURVE_SAG: f64 = 1e-4;

// Culls. These change only the speed.

/// What a cull allows for its own rounding, relative to the coordinates that go into it. A box
/// includes the slack for its coordinates, and a query includes the slack for its own.
pub const CULL_SLACK: f32 = 16.0 * f32::EPSILON;
/// Slack for coordinates so small that their squares underflow.
pub const LEAST_SLACK: f32 = 1e-16;
/// Enlarges a size that went through several roundings before it is used to cull.
pub const CULL_GROWTH: f64 = 1.002;
/// Replaces a zero in a ray's direction, so that no slab test multiplies zero by infinity.
pub const LEAST_STEP: f32 = 1e-18;
/// The smallest number to divide by. Its reciprocal is still far from overflow.
pub const LEAST_DIVISOR: f32 = 1e-30;
/// A scale below this shrinks any shape to less than [`LEAST_SLACK`].
pub const LEAST_SCALE: f64 = 1e-28;
/// Replaces such a scale, so that an unused lane's infinity is not multiplied by zero.
pub const LEAST_WEIGHT: f32 = 1e-29;
/// Unit axes that span less than this volume are too sheared to invert in `f32`.
pub const LEAST_AXES_VOLUME: f64 = 1e-6;

// Moving bodies.

/// A little more than the relative error of storing a position as `f32`.
pub const POSITION_ROUNDING: f64 = 0.65 * F32_EPSILON;
/// Near the origin, this share of its radius keeps a body clear of the kinks in rounded walls.
pub const SKIN_PER_RADIUS: f64 = 1.0 / 8192.0;
/// Two unit normals with this dot product differ only by `f32` rounding.
pub const SAME_NORMAL_COSINE: f64 = 1.0 - 1e-6;
/// A share of an `f32` vector that is only its rounding error, and has no direction to trust.
pub const NEGLIGIBLE_SHARE: f64 = 1e-6;
/// The sine of 10°. A jump slides up a wall that overhangs by less, and is stopped by any other.
pub const UPRIGHT_SINE: f64 = 0.1736;
/// A motion that gains less than this share of its length in some direction makes no progress there.
pub const LEAST_PROGRESS: f64 = 1e-3;
