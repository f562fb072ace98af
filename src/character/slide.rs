//! Moving a body as far as the shapes around it allow.

use super::clip::clip;
use super::mover::Mover;
use crate::math::{AnyDirection, Vector};
use crate::query::GeometryQuery;
use crate::search::{Answer, Filter, Hit, Request, Search};
use crate::shapes::Body;
use crate::space::Space;
use bevy::prelude::*;

/// Where a move ended, and what it met.
#[derive(Clone, Debug, PartialEq, Reflect)]
#[non_exhaustive]
pub struct Slide<V: Vector = Vec3> {
    /// Where to put the body. Under the planar plugin, a 3D position keeps the z that it came with.
    pub position: V,
    /// What it was stopped, turned or pushed by, in order. Each `distance` is along its path.
    pub contacts: Vec<Hit<V>>,
    /// Where it turned. Its path is straight from the start, through these, to `position`.
    pub corners: Vec<V>,
}

impl<V: Vector> Slide<V> {
    /// `velocity`, clipped against the contacts. Use the result in the next frame, so that speed
    /// does not accumulate against a wall.
    pub fn clip(&self, velocity: V) -> V {
        let normals =
            self.contacts.iter().map(|contact| contact.normal.lift().as_dvec3().normalize());
        V::narrow(clip(velocity.widen(), normals))
    }
}

impl Slide {
    pub(super) fn unmoved(position: Vec3) -> Self {
        Self { position, contacts: Vec::new(), corners: Vec::new() }
    }

    pub(super) fn of(mover: &Mover, start: Vec3) -> Self {
        let is_planar = mover.search.scene.space() == Space::Planar;
        let keep_depth = |point: Vec3| if is_planar { point.with_z(start.z) } else { point };
        let (position, mut corners) =
            (keep_depth(mover.position.as_vec3()), mover.corners.to_vec());
        corners.iter_mut().for_each(|corner| *corner = keep_depth(*corner));
        corners.pop_if(|last| *last == position);
        Self { position, contacts: mover.contacts.to_vec(), corners }
    }

    /// For [`Search::record`].
    pub(super) fn answer(&self, start: Vec3) -> Answer {
        let points = [&[start], &self.corners[..], &[self.position]].concat();
        Answer { points, ..Answer::hits(&self.contacts) }
    }

    pub(super) fn lower<V: Vector>(self) -> Slide<V> {
        Slide {
            position: V::lower(self.position),
            contacts: Hit::lower_all(self.contacts),
            corners: self.corners.into_iter().map(V::lower).collect(),
        }
    }
}

impl GeometryQuery<'_> {
    /// Moves `body` from `at` by `motion`, sliding along what it meets. It never passes through
    /// anything, at any speed, and is first pushed out of whatever it overlaps.
    ///
    /// A ball or a capsule stops short of surfaces by a skin of 0.04% of its radius, plus what rounding
    /// its position needs. A box or a hull stops nearly flush, and fits a gap of exactly its own size. If
    /// the body is also a shape in the world, leave it out with the filter.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_geometry_probe::prelude::*;
    /// #[derive(Component)]
    /// struct Velocity(Vec3);
    ///
    /// fn glide(mut bodies: Query<(Entity, &Segment, &mut Transform, &mut Velocity)>, geometry: GeometryQuery, time: Res<Time>) {
    ///     for (entity, &body, mut pose, mut velocity) in &mut bodies {
    ///         let motion = velocity.0 * time.delta_secs();
    ///         let slide = geometry.move_and_slide(body, pose.translation, motion, Filter::ignoring(entity));
    ///         pose.translation = slide.position;
    ///         velocity.0 = slide.clip(velocity.0);
    ///     }
    /// }
    /// # bevy::ecs::system::assert_is_system(glide);
    /// ```
    #[track_caller]
    pub fn move_and_slide<'f, V: Vector>(
        &self,
        body: impl Into<Body>,
        at: V,
        motion: V,
        filter: impl Into<Filter<'f>>,
    ) -> Slide<V> {
        let (filter, body, at, motion) = (filter.into(), body.into(), at.lift(), motion.lift());
        let search = self.search::<V>(&filter);
        let slide = move_and_slide(search, &body, at, motion);
        search.record(|| (Request::Slide { body, at, motion }, slide.answer(at)));
        slide.lower()
    }
}

fn move_and_slide(search: Search, body: &Body, at: Vec3, motion: Vec3) -> Slide {
    let local = search.body(body);
    let mover = local.as_ref().and_then(|local| Mover::new(search, local, at));
    let Some((mut mover, motion)) = mover.zip(search.motion(motion)) else {
        return Slide::unmoved(at);
    };
    mover.perform(motion, |mover| mover.slide(motion));
    Slide::of(&mover, at)
}
