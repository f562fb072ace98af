//! Which shapes a query or a probe looks at, and which are tracked against each other.

use bevy::prelude::*;
use core::ops::{BitAnd, BitOr, Not};

/// Up to 32 layers, one to a bit. On a shape it says which the shape is on; as a filter, which to
/// look at. They match if they share one. A shape without it is on layer 0.
///
/// ```
/// # use bevy_geometry_probe::prelude::*;
/// const WALLS: Layers = Layers::layer(0);
/// const GLASS: Layers = Layers::layer(1);
/// assert!((WALLS | GLASS).intersects(GLASS));
/// assert!(!(!GLASS).intersects(GLASS));
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_geometry_probe"]
pub struct Layers(pub u32);

/// The layers that this shape is tracked against, for `Intersections` and its events. A shape without
/// it meets all. A pair is tracked only if each meets one of the other's layers. Queries ignore it.
///
/// On a [`Polyline`](super::Polyline), it also asks for intersections with other polylines, planes,
/// grids and meshes. In a scene of meshes, the one nearest above a mesh counts.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_geometry_probe::prelude::*;
/// # let mut world = World::new();
/// const ENEMIES: Layers = Layers::layer(1);
/// const BULLETS: Layers = Layers::layer(2);
/// // Bullets do not meet each other, so a thousand at one muzzle are cheap.
/// world.spawn((Segment::ball(2.0), BULLETS, Meets(ENEMIES)));
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_geometry_probe"]
pub struct Meets(pub Layers);

impl Default for Meets {
    fn default() -> Self {
        Self(Layers::ALL)
    }
}

impl Layers {
    /// Every layer.
    pub const ALL: Self = Self(u32::MAX);
    /// No layer: it matches nothing, not even [`ALL`](Self::ALL).
    pub const NONE: Self = Self(0);

    /// One layer alone.
    ///
    /// # Panics
    ///
    /// If `number` is over 31.
    pub const fn layer(number: u32) -> Self {
        assert!(number < u32::BITS, "layers are numbered from 0 to 31");
        Self(1 << number)
    }

    /// The layers of both, as `|` gives them. It also works in a constant.
    #[must_use]
    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Whether the two share a layer.
    #[inline]
    pub const fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl Default for Layers {
    #[inline]
    fn default() -> Self {
        Self::layer(0)
    }
}

impl BitOr for Layers {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.union(other)
    }
}

impl BitAnd for Layers {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Not for Layers {
    type Output = Self;

    fn not(self) -> Self {
        Self(!self.0)
    }
}
