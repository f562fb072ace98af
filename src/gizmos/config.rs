//! What is drawn, and in which colours.

use core::time::Duration;

use bevy::prelude::*;

use crate::Layers;

/// The gizmo group of this crate. Its [`GizmoConfig`] switches all drawing and sets the line width.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_geometry_probe::prelude::*;
/// fn show_my_raycasts(mut store: ResMut<GizmoConfigStore>) {
///     let (config, gizmos) = store.config_mut::<GeometryGizmos>();
///     config.line.width = 3.0;
///     gizmos.queries = true;
/// }
/// ```
#[derive(Reflect, GizmoConfigGroup, Clone, Debug)]
#[reflect(Default)]
pub struct GeometryGizmos {
    /// Only shapes on these layers are drawn. The inspector lists and picks the same ones.
    pub layers: Layers,
    /// Segments, balls and capsules.
    pub segments: bool,
    /// Polylines.
    pub polylines: bool,
    /// Boxes and hulls.
    pub convexes: bool,
    /// The tiles of grids.
    pub tile_grids: bool,
    /// Hatches on the inner side of [`Solid`](crate::Solid) shapes, and of boxes and hulls in 2D.
    pub fills: bool,
    /// An arrow that points up from each one-way shape or tile.
    pub one_ways: bool,
    /// Planes and their normals.
    pub planes: bool,
    /// The wireframe of every mesh. Off by default; [`ShowWireframe`] asks for a single one.
    pub meshes: bool,
    /// Probes and their ranges.
    pub probes: bool,
    /// The line from each probe to each of its feet.
    pub feet: bool,
    /// The line from each probe to each of its projections.
    pub projections: bool,
    /// A cross where shapes cross, a ring where they touch and a diamond where they overlap.
    pub intersections: bool,
    /// Where the plane that is selected in the inspector cuts the shapes.
    pub sections: bool,
    /// Also mark walls that only meet end to end, and what stops a character. Off by default, as it
    /// marks every corner and every foot.
    pub joints: bool,
    /// The rays, sweeps and slides of the game's own systems. Off by default.
    pub queries: bool,
    /// How long a query stays on screen. At zero, until the schedule that made it runs again.
    pub query_linger: Duration,
    /// The radius of a mark, in logical pixels.
    pub mark_size: f32,
    /// Half the side of the square that stands for a plane in 3D, in world units.
    pub plane_size: f32,
    /// Drawing shapes stops, with a warning, after this many lines in a frame.
    pub max_lines: usize,
    /// Drawing grids stops, with a warning, after this many occupied cells in a frame.
    pub max_cells: usize,
    /// The colours.
    pub colors: GeometryColors,
}

impl Default for GeometryGizmos {
    fn default() -> Self {
        Self {
            layers: Layers::ALL,
            segments: true,
            polylines: true,
            convexes: true,
            tile_grids: true,
            fills: true,
            one_ways: true,
            planes: true,
            meshes: false,
            probes: true,
            feet: true,
            projections: true,
            intersections: true,
            sections: true,
            joints: false,
            queries: false,
            query_linger: Duration::ZERO,
            mark_size: 6.0,
            plane_size: 2.0,
            max_lines: 250_000,
            max_cells: 100_000,
            colors: GeometryColors::default(),
        }
    }
}

/// The colours of [`GeometryGizmos`].
///
/// The defaults suit a dark background and come from the Okabe–Ito palette for colour-blind
/// readers. No two kinds of mark differ by colour alone.
#[derive(Reflect, Clone, Debug)]
#[reflect(Default)]
pub struct GeometryColors {
    /// Every shape but planes and zones.
    pub shape: Color,
    /// Shapes with [`Zone`](crate::Zone), which are also dashed.
    pub zone: Color,
    /// Planes, and projections onto them.
    pub plane: Color,
    /// Probes and their feet.
    pub probe: Color,
    /// Intersection marks and sections.
    pub intersection: Color,
    /// The paths of queries.
    pub query: Color,
    /// The hits of queries.
    pub hit: Color,
}

impl Default for GeometryColors {
    fn default() -> Self {
        Self {
            shape: Color::srgb_u8(86, 180, 233),
            zone: Color::srgb_u8(0, 158, 115),
            plane: Color::srgb_u8(204, 121, 167),
            probe: Color::srgb_u8(240, 228, 66),
            intersection: Color::srgb_u8(255, 122, 26),
            query: Color::srgb_u8(225, 225, 225),
            hit: Color::srgb_u8(230, 159, 0),
        }
    }
}

/// Draws the wireframe of the meshes that are shapes on this entity and below it.
#[derive(Component, Reflect, Clone, Copy, Debug, Default)]
#[reflect(Component, Default)]
pub struct ShowWireframe;
