//! The `walk` query, its settings and its result.

use super::{Slide, mover::Mover, step::Walker};
use crate::math::{AnyDirection, Vector};
use crate::query::GeometryQuery;
use crate::search::{Answer, Filter, Hit, Request, Search};
use crate::shapes::Body;
use crate::tolerance::LEAST_PROGRESS;
use bevy::prelude::*;

/// What a character can walk on and over.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
pub struct Gait<V: Vector = Vec3> {
    /// Against gravity.
    pub up: V::Dir,
    /// The steepest slope that is ground, in radians. Steeper ones are walls, and are slid down.
    pub max_slope: f32,
    /// The tallest ledge that it steps onto. A round foot also stands on an edge that is up to this
    /// far above the body's lowest point.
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
    /// What it stands on. On the edge of a step, the normal is that of the tread.
    pub ground: Option<Hit<V>>,
    up: Dir3,
}

impl<V: Vector> Walk<V> {
    /// The velocity for the next frame. On the ground, only its vertical part is removed. In the
    /// air, it is clipped against walls and ceilings. A steep slope adds no upward speed, and the
    /// body keeps its downward speed while it slides down one.
    pub fn clip(&self, velocity: V) -> V {
        let (up, rise) = (self.up.as_dvec3(), velocity.widen().dot(self.up.as_dvec3()));
        if self.ground.is_some() {
            return V::narrow(velocity.widen() - up * rise);
        }
        let clip = |velocity| self.slide.clip(V::narrow(velocity)).widen();
        let clipped = clip(velocity.widen() - up * rise.min(0.0));
        let is_wedged = || clip(-up).dot(up) > -LEAST_PROGRESS;
        let kept = if rise > 0.0 {
            clipped.dot(up).min(rise)
        } else if is_wedged() {
            0.0
        } else {
            rise
        };
        V::narrow(clipped.reject_from_normalized(up) + up * kept)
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
        let Walk { slide, ground, up } = walk(search, &body, at, motion, gait);
        search
            .record(|| (Request::Walk { body, at, motion }, Answer { ground, ..slide.answer(at) }));
        Walk { slide: slide.lower(), ground: ground.map(Hit::lower), up }
    }
}

fn walk(search: Search, body: &Body, at: Vec3, motion: Vec3, gait: Gait) -> Walk {
    let walked = || {
        let local = search.body(body)?;
        let (mut mover, motion) = (Mover::new(search, &local, at)?, search.motion(motion)?);
        let walker = Walker::new(search, gait)?;
        let ground = mover.perform(motion, |mover| walker.walk(mover, motion));
        Some(Walk { slide: Slide::of(mover, at), ground, up: gait.up })
    };
    walked().unwrap_or_else(|| Walk { slide: Slide::unmoved(at), ground: None, up: Dir3::Y })
}
