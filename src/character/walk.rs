//! The `walk` query, its settings and its result.

use super::walker::{Slopes, Walker, centred};
use super::{Slide, mover::Mover};
use crate::math::{AnyDirection, Vector};
use crate::query::GeometryQuery;
use crate::search::{Answer, Filter, Hit, Request, Search};
use crate::shapes::Body;
use bevy::prelude::*;

/// What a character can walk on and over.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
#[type_path = "bevy_geometry_probe"]
pub struct Gait<V: Vector = Vec3> {
    /// Against gravity.
    pub up: V::Dir,
    /// The steepest slope that is ground, in radians. Steeper ones are walls, and are slid down.
    pub max_slope: f32,
    /// The tallest ledge, log or steep bank that it steps onto. It also stands on the side of one,
    /// while the top is at most this far above the body's lowest point.
    pub step_height: f32,
    /// The deepest drop that it follows without leaving the ground.
    pub snap_distance: f32,
}

impl<V: Vector> Gait<V> {
    /// Up is +Y, slopes go to 46°, and it steps down as far as it steps up.
    pub fn new(step_height: f32) -> Self {
        Self {
            up: V::Dir::lower(Dir3::Y),
            max_slope: 46f32.to_radians(),
            step_height,
            snap_distance: step_height,
        }
    }
}

/// Where a walk ended. It dereferences to its [`Slide`], for the position and the contacts.
#[derive(Clone, Debug, PartialEq, Deref, Reflect)]
#[non_exhaustive]
pub struct Walk<V: Vector = Vec3> {
    /// The move itself.
    #[deref]
    pub slide: Slide<V>,
    /// What it stands on. On the edge or the side of a step, the normal is that of the tread.
    /// Between steep faces that hold it up, the normal is the direction in which they do. Of flush
    /// parts under a box, it is the one under the middle.
    pub ground: Option<Hit<V>>,
    #[reflect(ignore, clone)]
    slopes: Slopes,
}

impl<V: Vector> Walk<V> {
    /// The velocity for the next frame. On the ground, only its vertical part is removed. In the
    /// air, walls clip its level part and a ceiling ends its rise. It keeps its downward speed while
    /// it slides down a steep slope.
    pub fn clip(&self, velocity: V) -> V {
        let normals = self.contacts.iter().map(|it| it.normal.lift().as_dvec3().normalize());
        V::narrow(match self.ground {
            Some(_) => self.slopes.level(velocity.widen()),
            None => self.slopes.clip(velocity.widen(), normals),
        })
    }
}

impl GeometryQuery<'_> {
    /// [`move_and_slide`](Self::move_and_slide) for a character. It keeps its heading and level speed
    /// on walkable slopes and does not creep down them, climbs steps, and follows the ground down.
    ///
    /// Put gravity in `motion`. Any upward part is a jump, and leaves the ground.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_geometry_probe::prelude::*;
    /// #[derive(Component)]
    /// struct Velocity(Vec3);
    ///
    /// fn stroll(hero: Single<(&mut Transform, &mut Velocity)>, geometry: GeometryQuery, time: Res<Time>) {
    ///     let (mut pose, mut velocity) = hero.into_inner();
    ///     velocity.0.y -= 9.8 * time.delta_secs();
    ///     let (body, motion) = (Segment::capsule(0.3, 1.2), velocity.0 * time.delta_secs());
    ///     let walk = geometry.walk(body, pose.translation, motion, Gait::new(0.35), Layers::ALL);
    ///     pose.translation = walk.position;
    ///     velocity.0 = walk.clip(velocity.0);
    /// }
    /// # bevy::ecs::system::assert_is_system(stroll);
    /// ```
    #[track_caller]
    pub fn walk<'f, V: Vector>(
        &self,
        body: impl Into<Body>,
        at: V,
        motion: V,
        gait: Gait<V>,
        filter: impl Into<Filter<'f>>,
    ) -> Walk<V> {
        let Gait { up, max_slope, step_height, snap_distance } = gait;
        let gait = Gait { up: up.lift(), max_slope, step_height, snap_distance };
        let (filter, body, at, motion) = (filter.into(), body.into(), at.lift(), motion.lift());
        let search = self.search::<V>(&filter);
        let Walk { slide, ground, slopes } = walk(search, &body, at, motion, gait);
        search
            .record(|| (Request::Walk { body, at, motion }, Answer { ground, ..slide.answer(at) }));
        Walk { slide: slide.lower(), ground: ground.map(Hit::lower), slopes }
    }
}

fn walk(search: Search, body: &Body, at: Vec3, motion: Vec3, gait: Gait) -> Walk {
    let walked = || {
        let local = search.body(body)?;
        let (mut mover, motion) = (Mover::new(search, &local, at)?, search.motion(motion)?);
        let mut walker = Walker::new(search, gait)?;
        mover.perform(motion, |mover| walker.walk(mover, motion));
        let ground = walker.footing.ground.map(|ground| centred(&mover, ground.hit));
        Some(Walk { slide: Slide::of(&mover, at), ground, slopes: walker.slopes })
    };
    walked().unwrap_or_else(|| Walk { slide: Slide::unmoved(at), ground: None, slopes: default() })
}
