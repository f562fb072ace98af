//! All that differs between Bevy 0.19 and 0.20.

#[cfg(not(bevy_0_20))]
pub(crate) use bevy_0_19::*;
#[cfg(bevy_0_20)]
pub(crate) use bevy_0_20::*;

#[cfg(not(bevy_0_20))]
mod bevy_0_19 {
    use bevy::{
        ecs::{
            query::FilteredAccessSet,
            schedule::{ConditionWithAccess, SystemWithAccess},
        },
        prelude::*,
    };

    /// `None` for an exclusive system.
    pub fn system_access(
        system: &mut SystemWithAccess,
        world: &mut World,
    ) -> Option<FilteredAccessSet> {
        // Only initialising a system tells its access, and that also makes it forget when it last ran.
        let last_run = system.get_last_run();
        let access = system.initialize(world);
        system.set_last_run(last_run);
        (!system.is_exclusive()).then_some(access)
    }

    pub fn condition_access(condition: &ConditionWithAccess) -> FilteredAccessSet {
        condition.access.clone()
    }
}

#[cfg(bevy_0_20)]
mod bevy_0_20 {
    use bevy::{
        ecs::{
            query::FilteredAccessSet,
            schedule::{ConditionWithAccess, SystemWithAccess},
        },
        prelude::*,
    };

    /// `None` for an exclusive system.
    pub fn system_access(
        system: &mut SystemWithAccess,
        _: &mut World,
    ) -> Option<FilteredAccessSet> {
        let access = system.access();
        (!access.is_exclusive()).then(|| access.to_filtered_access_set().into_owned())
    }

    pub fn condition_access(condition: &ConditionWithAccess) -> FilteredAccessSet {
        condition.access.to_filtered_access_set().into_owned()
    }
}
