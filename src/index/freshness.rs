//! Gives every schedule of the app the build pass that keeps its queries fresh.

mod pass;
mod roles;

use super::sync::Synchronizer;
use bevy::app::Main;
use bevy::ecs::{
    schedule::{InternedScheduleLabel, ScheduleBuilt},
    system::SystemParam,
};
use bevy::platform::collections::HashSet;
use bevy::prelude::*;
use pass::InsertSyncs;

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<FreshnessWanted>().init_resource::<Coverage>().add_observer(on_built);
}

/// Adds the pass to the existing schedules now, and to new schedules once per frame.
pub(crate) fn cover_app(app: &mut App) {
    if let Some(root) = app.main().update_schedule
        && app.world_mut().resource_mut::<Coverage>().root.replace(root) != Some(root)
    {
        app.add_systems(root, cover_each_frame.before(Main::run_main).ambiguous_with_all());
    }
    app.world_mut().resource_scope(|world, mut coverage: Mut<Coverage>| {
        coverage.cover(&mut world.resource_mut::<Schedules>())
    });
}

/// A system that reads this resource gets a sync before it.
#[derive(Resource, Default)]
pub(crate) struct FreshnessWanted;

/// An empty set that marks the schedules that have the pass.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
struct Covered;

#[derive(Resource, Default)]
struct Coverage {
    /// The schedule that the app runs each frame.
    root: Option<InternedScheduleLabel>,
    root_has_run: bool,
    covered: HashSet<InternedScheduleLabel>,
}

impl Coverage {
    fn cover(&mut self, schedules: &mut Schedules) {
        let marker = Covered.intern();
        for (_, schedule) in schedules.iter_mut() {
            if schedule.graph().system_sets.get_key(marker).is_none() {
                let has_run = schedule.systems().is_ok();
                let pass = InsertSyncs::new(has_run.then(|| schedule.label()));
                schedule.add_build_pass(pass).configure_sets(Covered);
                self.covered.insert(schedule.label());
            }
        }
    }
}

#[derive(SystemParam)]
struct AppSchedules<'w> {
    schedules: If<ResMut<'w, Schedules>>,
    coverage: ResMut<'w, Coverage>,
}

fn cover_each_frame(AppSchedules { mut schedules, mut coverage }: AppSchedules) {
    coverage.root_has_run = true;
    coverage.cover(schedules.bypass_change_detection());
}

/// A schedule that is added and run at once is built without the pass. Bevy takes a running
/// schedule out of the world, so all that can be done for that run is to sync before it.
fn on_built(built: On<ScheduleBuilt>, app: AppSchedules, mut synchronizer: Synchronizer) {
    let (label, AppSchedules { mut schedules, mut coverage }) = (built.label, app);
    if !coverage.covered.contains(&label) {
        synchronizer.run();
        if !coverage.root_has_run && schedules.get_temporarily_removed().contains(&label) {
            warn!(
                "The schedule {label:?} was run before GeometryProbePlugin could see it, so its geometry queries may be stale. Call App::finish or App::update first, or chain sync_geometry before those queries."
            );
        }
    }
    // Initialising a system can add a schedule.
    coverage.cover(schedules.bypass_change_detection());
}
