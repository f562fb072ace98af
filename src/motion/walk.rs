//! A character's move: slopes, steps and staying on the ground.

use super::{
    Slide,
    mover::{Mover, Response},
};
use crate::{
    math::{AnyDirection, Vector},
    part::{Line, PARALLEL},
    query::{Filter, GeometryQuery, Hit, Obstacle, Search},
    shapes::Segment,
    tree::MAX_COORDINATE,
};
use bevy::{math::DVec3, prelude::*};

/// A long move is taken in strides of about a radius, so that it can take several stairs.
const MOST_STRIDES: f64 = 32.0;
/// How often a stride is halved when it would take more than one stair.
const MOST_HALVINGS: u32 = 2;

/// What a character can walk on and over.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gait<V: Vector = Vec3> {
    /// Against gravity.
    pub up: V::Dir,
    /// The steepest slope that is ground, in radians. Steeper ones are walls, and are slid down.
    pub max_slope: f32,
    /// The tallest ledge that it steps onto. A round foot also stands on an edge that is up to
    /// this far above its sole.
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
#[derive(Clone, Debug, PartialEq, Deref)]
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
    /// The velocity to keep for the next frame. On the ground it has no rise or fall, and is
    /// otherwise left alone. In the air it loses what runs into walls and ceilings. It gains no lift
    /// from a steep slope, and keeps its fall while sliding down one.
    pub fn clip(&self, velocity: V) -> V {
        let (up, rise) = (self.up.as_dvec3(), velocity.widen().dot(self.up.as_dvec3()));
        if self.ground.is_some() {
            return V::narrow(velocity.widen() - up * rise);
        }
        let clip = |velocity| self.slide.clip(V::narrow(velocity)).widen();
        let clipped = clip(velocity.widen() - up * rise.min(0.0));
        let is_wedged = || clip(-up).dot(up) > -1e-3;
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
    pub fn walk<'f, V: Vector>(
        &self,
        body: Segment,
        at: V,
        motion: V,
        gait: Gait<V>,
        filter: impl Into<Filter<'f>>,
    ) -> Walk<V> {
        let Gait { up, max_slope, step_height, snap_distance } = gait;
        let gait = Gait { up: up.lift(), max_slope, step_height, snap_distance };
        let Walk { slide, ground, up } =
            walk(self.search::<V>(&filter.into()), body, at.lift(), motion.lift(), gait);
        Walk { slide: slide.lower(), ground: ground.map(Hit::lower), up }
    }
}

fn walk(search: Search, body: Segment, at: Vec3, motion: Vec3, gait: Gait) -> Walk {
    let walked = || {
        let (mut mover, motion) = (Mover::new(search, body, at)?, search.motion(motion)?);
        let walker = Walker::new(search, gait)?;
        let ground = mover.perform(motion, |mover| walker.walk(mover, motion));
        Some(Walk { slide: Slide::of(mover, body, at), ground, up: gait.up })
    };
    walked().unwrap_or_else(|| Walk { slide: Slide::unmoved(at), ground: None, up: Dir3::Y })
}

struct Walker {
    up: DVec3,
    /// The least upward part of the ground's normal.
    least_rise: f64,
    step_height: f64,
    snap_distance: f64,
}

impl Walker {
    fn new(search: Search, gait: Gait) -> Option<Self> {
        let length =
            |length: f32| (!length.is_nan()).then(|| f64::from(length.clamp(0.0, MAX_COORDINATE)));
        // A slope of just the limit is walkable, however it was rounded. An upright wall never is.
        let least_rise = ops::cos(gait.max_slope.clamp(0.0, core::f32::consts::FRAC_PI_2)) - 1e-6;
        Some(Self {
            up: search.motion(*gait.up)?.try_normalize()?,
            least_rise: (!least_rise.is_nan()).then(|| f64::from(least_rise).max(1e-3))?,
            step_height: length(gait.step_height)?,
            snap_distance: length(gait.snap_distance)?,
        })
    }

    fn walk(&self, mover: &mut Mover, motion: DVec3) -> Option<Hit> {
        let rise = motion.dot(self.up);
        let level = motion - self.up * rise;
        // A level motion under a tilted `up` has a rise of rounding.
        let is_jump = rise > 1e-6 * level.length();
        let mut ground = None;
        if is_jump {
            mover.slide(self.up * rise, |_, _| Response::Slide);
            mover.note_corner();
        } else {
            ground = self.snap(mover, 0.0);
        }

        if level.length_squared() > 1e-12 * motion.length_squared() {
            let strides = (level.length() / mover.body().radius).ceil().clamp(1.0, MOST_STRIDES);
            for _ in 0..strides as usize {
                ground = self.stride(mover, level / strides, ground, MOST_HALVINGS);
            }
        }
        if ground.is_none() && !is_jump {
            ground = self.fall(mover, -rise);
        }
        ground
    }

    fn stride(
        &self,
        mover: &mut Mover,
        stride: DVec3,
        ground: Option<Hit>,
        halvings: u32,
    ) -> Option<Hit> {
        let (start, from) = (mover.mark(), mover.position);
        let is_blocked = self.go_level(mover, stride);
        let ground = ground?;
        if is_blocked && self.step_height > 0.0 {
            let mut stepper = mover.clone();
            stepper.rewind(start);
            let landing = self.step(&mut stepper, stride);
            let gain = (stepper.position - mover.position).dot(stride.normalize());
            if let Some(landing) = landing.filter(|_| gain > mover.unit()) {
                if self.height_between(&ground, &landing) <= self.step_height + 2.0 * stepper.unit()
                {
                    *mover = stepper;
                    return Some(landing);
                }
                if let Some(halvings) = halvings.checked_sub(1) {
                    mover.rewind(start);
                    let halfway = self.stride(mover, stride / 2.0, Some(ground), halvings);
                    return self.stride(mover, stride / 2.0, halfway, halvings);
                }
            }
        }
        // Running off the top of a ramp lifts the body, and a downward slope falls away from it.
        let climbed = (mover.position - from).dot(self.up).max(0.0);
        let slope = (1.0 - self.least_rise * self.least_rise).sqrt() / self.least_rise;
        let follow = if self.snap_distance > 0.0 {
            self.snap_distance.max(stride.length() * slope.min(2.0))
        } else {
            0.0
        };
        self.snap(mover, climbed + follow)
    }

    /// Returns whether something too steep to walk on was in the way.
    fn go_level(&self, mover: &mut Mover, stride: DVec3) -> bool {
        let mut is_blocked = false;
        mover.slide(stride, |_, obstacle| {
            let normal = obstacle.gap.normal;
            let rise = normal.dot(self.up);
            if rise >= self.least_rise {
                return Response::Ramp(self.up);
            }
            is_blocked = true;
            if rise > PARALLEL {
                Response::Wall((normal - self.up * rise).normalize())
            } else {
                Response::Slide
            }
        });
        mover.note_corner();
        is_blocked
    }

    /// Goes up, along and down. Returns the ground there.
    fn step(&self, mover: &mut Mover, stride: DVec3) -> Option<Hit> {
        let from = mover.position;
        mover.slide(self.up * self.step_height, |_, _| Response::Stop);
        mover.note_corner();
        self.go_level(mover, stride);
        let raised = (mover.position - from).dot(self.up);
        self.fall(mover, raised + self.snap_distance)
    }

    /// How far up a step goes, less what the slope of the old ground accounts for.
    fn height_between(&self, old: &Hit, new: &Hit) -> f64 {
        let (offset, normal) = ((new.point - old.point).as_dvec3(), old.normal.as_dvec3());
        offset.dot(self.up).min(offset.dot(normal) / self.up.dot(normal))
    }

    /// Falls to the ground if it is within `distance`, and otherwise stays.
    fn snap(&self, mover: &mut Mover, distance: f64) -> Option<Hit> {
        let start = mover.mark();
        // Resting on an edge by its side, the body is furthest from touching it straight down.
        let skin = 64.0 * mover.unit() + (8.0 * mover.body().radius * mover.unit()).sqrt();
        let ground = self.fall(mover, distance + skin);
        if ground.is_none() {
            mover.rewind(start);
        }
        ground
    }

    /// Slides down until it reaches the ground.
    fn fall(&self, mover: &mut Mover, distance: f64) -> Option<Hit> {
        let mut ground = None;
        mover.slide(-self.up * distance, |mover, obstacle| {
            ground = self.footing(mover, obstacle);
            if ground.is_some() { Response::Stop } else { Response::Slide }
        });
        mover.note_corner();
        ground
    }

    /// The ground that an obstacle gives: a gentle enough surface, or the edge of one.
    fn footing(&self, mover: &Mover, obstacle: &Obstacle) -> Option<Hit> {
        let (part, normal, body) = (&obstacle.found.part, obstacle.gap.normal, mover.body());
        let contact = Hit::across(&obstacle.found, &obstacle.gap, 0.0);
        let rise = normal.dot(self.up);
        let is_edge = part.radius() == 0.0 && !obstacle.is_on_face();
        let is_low = body.radius * (1.0 - rise) <= self.step_height + 2.0 * mover.unit();
        if is_edge && rise > 0.0 && (is_low || rise >= self.least_rise) {
            // A round foot meets an edge at any angle. What counts is the tread just beyond it.
            let inset = body.radius / 64.0 + 8.0 * mover.unit();
            let beyond = obstacle.gap.point - (normal - self.up * rise).normalize_or_zero() * inset;
            let reach = inset / self.least_rise.max(0.125);
            let line = Line {
                origin: beyond + self.up * reach,
                direction: -self.up,
                length: 2.0 * reach,
                end: None,
            };
            let tread = mover.search.first_on(&line);
            if let Some(tread) = tread.filter(|tread| {
                tread.normal.as_dvec3().dot(self.up) >= self.least_rise && tread.distance > 0.0
            }) {
                return Some(Hit { normal: tread.normal, ..contact });
            }
        }
        (rise >= self.least_rise).then_some(contact)
    }
}
