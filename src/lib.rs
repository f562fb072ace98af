//! Exact, fast geometry queries for Bevy games, in 2D and 3D, without a physics engine.
//!
//! Add [`GeometryProbePlugin`], give entities shapes, and ask a [`GeometryQuery`] about them:
//!
//! ```
//! use bevy::prelude::*;
//! use bevy_geometry_probe::prelude::*;
//!
//! fn build(mut commands: Commands) {
//!     commands.spawn(Plane::new(Dir3::Y));
//!     commands.spawn((Segment::capsule(0.5, 1.0), Transform::from_xyz(4.0, 1.0, 0.0)));
//! }
//!
//! fn look(geometry: GeometryQuery) {
//!     let hit = geometry.cast_ray(Ray3d::new(Vec3::Y, Dir3::X), 100.0, Layers::ALL).unwrap();
//!     assert_eq!((hit.distance, hit.normal), (3.5, Dir3::NEG_X));
//!
//!     let slide = geometry.move_and_slide(Segment::ball(0.5), Vec3::Y, vec3(1.0, -9.0, 0.0), Layers::ALL);
//!     assert!(slide.position.abs_diff_eq(vec3(1.0, 0.5, 0.0), 0.001));
//! }
//!
//! App::new()
//!     .add_plugins((MinimalPlugins, GeometryProbePlugin::default()))
//!     .add_systems(Update, (build, look).chain())
//!     .update();
//! ```
//!
//! `look` sees what `build` spawned a moment before. That holds for every change made by a system
//! ordered earlier, with nothing to annotate.
//!
//! # Shapes
//!
//! A [`Segment`] is a wall, a capsule or a ball, and a [`Polyline`] is many walls. A [`Plane`] is
//! endless. A [`Convex`] is a box or a hull, and a [`TileGrid`] is a tile map or voxels. `MeshShape`
//! makes a mesh or a whole glTF scene hittable.
//!
//! [`Solid`] fills an outline or a mesh, [`OneWay`] makes a platform, and a [`Zone`] is a trigger that
//! stops nothing. [`Layers`] and a [`Filter`] choose what a query looks at.
//!
//! # Characters
//!
//! A [`Character`] moves its entity by a velocity. It walks over steps, rides platforms and stops at
//! other characters, and its [`CharacterState`] tells what it met.
//!
//! # Measured for you
//!
//! Each frame a [`Probe`] gets its [`Feet`] and [`PlaneProjections`], and [`Intersections`] lists
//! where shapes meet, after each fixed tick too. [`IntersectionStarted`] and [`IntersectionEnded`]
//! announce them, and [`Meets`] chooses the pairs.
//!
//! # 2D
//!
//! Use [`GeometryProbePlugin::planar`]. Queries that are given 2D types give 2D types back.
//!
//! # Without an app
//!
//! [`math`] has the geometry as plain functions.
//!
//! # Cargo features
//!
//! | Feature | Adds |
//! |---|---|
//! | `mesh` | `MeshShape` and `MeshSurfaces` |
//! | `gizmos` | Drawing of shapes, measurements and queries |
//! | `picking` | Hover, click and drag observers on shapes that have `Pickable` |
//! | `scene` | Checks and repairs of the `.scn.ron` files that the asset server loads |
//! | `inspector` | An egui editor, which F1 hides, and which saves and loads scene files |
//!
//! All are on by default. With none, the crate needs no renderer or window.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

// Each module uses only those above it.
mod parallel;
mod space;
mod stopwatch;
mod tolerance;

mod bvh;

pub mod math;

mod primitive;

mod shapes;

mod index;

mod search;

mod query;

mod character;
mod measure;

mod diagnostics;
#[cfg(any(feature = "gizmos", feature = "picking"))]
mod view;

#[cfg(feature = "gizmos")]
mod gizmos;
#[cfg(feature = "picking")]
mod picking;

#[cfg(feature = "scene")]
mod scene;

#[cfg(feature = "inspector")]
pub mod inspector;

#[cfg(test)]
mod tests;

/// Compiles the manual's code with the tests.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/guide.md")]
mod manual {}

use bevy::ecs::schedule::{InternedScheduleLabel, ScheduleLabel};
use bevy::prelude::*;
use space::Space;

/// What a game needs: everything but [`math`] and the inspector's functions.
pub mod prelude {
    #[cfg(feature = "gizmos")]
    pub use crate::gizmos::{GeometryColors, GeometryGizmos, ShowWireframe};
    #[cfg(feature = "inspector")]
    pub use crate::inspector::{InspectorSelection, InspectorSettings};
    #[cfg(feature = "picking")]
    pub use crate::picking::GeometryPickingSettings;
    pub use crate::{
        GeometryProbePlugin, GeometrySystems,
        character::{
            Character, CharacterState, Gait, NoGround, Slide, StepRefusal, Teleported, Walk,
        },
        diagnostics::GeometryDiagnostics,
        index::{Fault, sync_geometry},
        measure::{
            GeometrySettings, Intersection, IntersectionEnded, IntersectionStarted, Intersections,
        },
        primitive::IntersectionKind,
        query::{FieldOfView, GeometryQuery, Ricochet, Section, VisibleArea},
        search::{Filter, Hit, Side},
        shapes::{
            Body, Convex, Feet, Foot, LayerNames, Layers, Linking, Meets, OneWay, Plane,
            PlaneProjection, PlaneProjections, Polyline, PolylineCurve, Probe, Segment, Solid,
            Tile, TileGrid, Zone,
        },
    };
    #[cfg(feature = "mesh")]
    pub use crate::{
        query::{MeshSurfaces, SurfacePoint},
        shapes::MeshShape,
    };
}

pub use prelude::*;
pub use shapes::{AnyRotation, Cell};

/// Adds all that is compiled in and that the app can support. The default is for 3D.
#[derive(Clone, Copy, Debug, Default)]
pub struct GeometryProbePlugin {
    space: Space,
    schedule: Option<InternedScheduleLabel>,
}

impl GeometryProbePlugin {
    /// For 2D, where z is draw order and is ignored.
    pub fn planar() -> Self {
        Self { space: Space::Planar, schedule: None }
    }

    /// Moves characters and measures in this schedule, and in no other. With a fixed one, the results
    /// and the events are the same tick for tick at any frame rate.
    ///
    /// By default, characters move in `PostUpdate`. All is measured there and in `PostStartup`, and
    /// intersections also in `FixedLast`.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_geometry_probe::prelude::*;
    /// App::new().add_plugins(GeometryProbePlugin::planar().in_schedule(FixedPostUpdate));
    /// ```
    #[must_use]
    pub fn in_schedule(self, schedule: impl ScheduleLabel) -> Self {
        Self { schedule: Some(schedule.intern()), ..self }
    }
}

impl Plugin for GeometryProbePlugin {
    fn build(&self, app: &mut App) {
        app.register_type::<Layers>()
            .register_type::<Meets>()
            .register_type::<Zone>()
            .register_type::<Solid>()
            .register_type::<GeometrySettings>()
            .init_resource::<search::QueryTrace>();

        let steps =
            || (GeometrySystems::Sync, GeometrySystems::Measure, GeometrySystems::Draw).chain();
        let chosen = self.schedule.unwrap_or(FixedLast.intern());
        for schedule in [PostStartup.intern(), PostUpdate.intern(), chosen] {
            app.configure_sets(schedule, steps());
        }
        app.configure_sets(PostUpdate, steps().after(TransformSystems::Propagate));

        index::plugin(app, self.space);
        character::plugin(app, self.schedule.unwrap_or(PostUpdate.intern()));
        measure::plugin(app, self.schedule);
        attach_what_is_supported(app);
        #[cfg(feature = "inspector")]
        app.add_plugins(inspector::InspectorPlugin);
    }

    fn finish(&self, app: &mut App) {
        attach_what_is_supported(app);
    }

    fn cleanup(&self, app: &mut App) {
        index::cover_app(app);
    }
}

/// Called twice, as Bevy's plugins may be added before ours or after it.
fn attach_what_is_supported(app: &mut App) {
    diagnostics::attach(app);
    #[cfg(feature = "gizmos")]
    gizmos::attach(app);
    #[cfg(feature = "picking")]
    picking::attach(app);
    #[cfg(feature = "scene")]
    scene::attach(app);
    index::cover_app(app);
}

/// The plugin's steps, which run in this order in `PostUpdate`. Transforms propagate after `Move`.
///
/// The others also run in `PostStartup`, and `Sync` and `Measure` in `FixedLast`. Under
/// [`in_schedule`](GeometryProbePlugin::in_schedule), `Move` and `Measure` run only in that schedule.
/// Queries need no ordering against them.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum GeometrySystems {
    /// Moves each [`Character`].
    Move,
    /// Takes in what has changed.
    Sync,
    /// Updates [`Feet`], [`PlaneProjections`] and [`Intersections`], and triggers their events.
    Measure,
    /// Draws the gizmos.
    Draw,
}
