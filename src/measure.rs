//! Feet, projections and intersections, which are measured again where something has changed.

mod broad_phase;
mod easing;
mod events;
mod feet;
mod instance_pairs;
mod intersections;
mod narrow_phase;
mod pair_rule;
mod pause;
mod probes;
mod profiles;
mod riders;
mod tracking;

pub use events::{IntersectionEnded, IntersectionStarted};
pub use intersections::{Intersection, Intersections};
#[cfg(feature = "inspector")]
pub(crate) use pair_rule::{Untracked, check_pair};

use crate::GeometrySystems;
use crate::index::{GeometryIndex, KeySet, Unmeasured, sync_step};
use crate::shapes::Layers;
use crate::stopwatch::{Stage, Stopwatch};
use bevy::app::FixedMain;
use bevy::ecs::schedule::{InternedScheduleLabel, ScheduleLabel};
use bevy::prelude::*;

/// With a `schedule`, it measures only there.
pub(crate) fn plugin(app: &mut App, schedule: Option<InternedScheduleLabel>) {
    app.init_resource::<GeometrySettings>()
        .init_resource::<Intersections>()
        .init_resource::<easing::EasingState>()
        .init_resource::<riders::RiderState>()
        .init_resource::<tracking::TrackingState>()
        .init_resource::<Unprobed>();
    let measure_step = || measure.in_set(GeometrySystems::Measure);
    if let Some(schedule) = schedule {
        app.add_systems(schedule, measure_step());
        if schedule != PostUpdate.intern() && schedule != PostStartup.intern() {
            app.add_systems(schedule, sync_step());
        }
        return;
    }
    let is_tracking = |settings: Res<GeometrySettings>| settings.tracked != Layers::NONE;
    let after_tick = (sync_step(), measure_tick.in_set(GeometrySystems::Measure));
    app.add_systems(PostStartup, measure_step())
        .add_systems(PostUpdate, measure_step())
        .add_systems(FixedMain, easing::note_start_of_tick.before(FixedMain::run_fixed_main))
        .add_systems(FixedLast, after_tick.run_if(is_tracking));
}

/// Settings for [`Intersections`]. Insert it before the plugin, or change it at any time.
#[derive(Resource, Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[reflect(Resource, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_geometry_probe"]
pub struct GeometrySettings {
    /// Only pairs in which both shapes are on one of these layers are tracked. By default, all.
    /// [`Layers::NONE`] switches tracking off. To choose pairs of layers, use [`Meets`](crate::Meets).
    pub tracked: Layers,
    /// With more intersections than this, tracking [pauses](Intersections::is_paused).
    /// By default 1,048,576.
    pub max_intersections: usize,
}

impl Default for GeometrySettings {
    fn default() -> Self {
        Self { tracked: Layers::ALL, max_intersections: 1 << 20 }
    }
}

/// The changed shapes that a fixed tick has measured, and that the probes have yet to see.
#[derive(Resource, Default)]
struct Unprobed(KeySet);

/// It must stay one system: a sync between reading the changes and clearing them would lose some.
fn measure(
    index: Res<GeometryIndex>,
    mut changed: ResMut<Unmeasured>,
    mut unprobed: ResMut<Unprobed>,
    probes: probes::Probes,
    mut tracker: tracking::Tracker,
    stopwatch: Stopwatch,
) {
    let _timing = stopwatch.start(Stage::Measure);
    tracker.report_crossings(&index, core::mem::take(&mut changed.crossings));
    tracker.after_frame(&index, &mut changed.shapes);
    changed.shapes.add_all(&unprobed.0);
    probes::update(&index, &changed, probes);
    changed.shapes.clear();
    changed.probes.clear();
    unprobed.0.clear();
}

/// Measures only the intersections, so that a touch that lasts one tick is not missed.
fn measure_tick(
    index: Res<GeometryIndex>,
    mut changed: ResMut<Unmeasured>,
    mut unprobed: ResMut<Unprobed>,
    mut tracker: tracking::Tracker,
    stopwatch: Stopwatch,
) {
    let _timing = stopwatch.start(Stage::Measure);
    tracker.after_tick(&index, &changed.shapes);
    unprobed.0.add_all(&changed.shapes);
    changed.shapes.clear();
}
