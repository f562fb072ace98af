//! One body's queries, asked alike of this crate and of its peers, and the rows that compare them.
//! Lengths are in metres, which the peers' tolerances assume. In 2D, z is 0.

use crate::{
    apps::{self, ALL},
    inputs::{self, QUERIES, flatten},
    table::{Goal, agree, alone, each, race, row, share},
};
use bevy::{ecs::system::SystemState, prelude::*};
use bevy_geometry_probe::prelude::*;
use core::{hint::black_box, time::Duration};

/// The full size of the box.
pub const BOX: Vec3 = vec3(0.75, 1.0, 0.75);
/// Of the ball and the capsule, whose axis is twice as long.
pub const RADIUS: f32 = 0.4;
pub const RAY_LENGTH: f32 = 50.0;

/// The body that moves. It is upright.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Box,
    Ball,
    Capsule,
}

impl Form {
    #[cfg(feature = "box2d")]
    pub const ALL: [Self; 3] = [Self::Box, Self::Ball, Self::Capsule];

    /// As Box2D and Box3D describe it: the corners of its core in `N` axes, and its radius.
    #[cfg(feature = "box2d")]
    pub fn core<const N: usize>(self) -> (Vec<Vec3>, f32) {
        let corner = |i: usize| {
            Vec3::select(BVec3::from([1, 2, 4].map(|bit| i & bit != 0)), BOX, -BOX) / 2.0
        };
        match self {
            Self::Box => ((0..1 << N).map(corner).collect(), 0.0),
            Self::Ball => (vec![Vec3::ZERO], RADIUS),
            Self::Capsule => (vec![-RADIUS * Vec3::Y, RADIUS * Vec3::Y], RADIUS),
        }
    }
}

pub trait Contender {
    const NAME: &str;

    /// The distance to the first hit within [`RAY_LENGTH`].
    fn ray(&self, ray: Ray3d) -> Option<f32>;
    /// The distance to the first touch.
    fn sweep(&self, form: Form, at: Vec3, motion: Vec3) -> Option<f32>;
    /// Lists the shapes that the body overlaps, and returns the list's length.
    fn overlapping(&self, form: Form, at: Vec3) -> usize;

    /// Counts what the body overlaps. Only this crate also works out the contacts.
    fn overlaps(&self, form: Form, at: Vec3) -> usize {
        self.overlapping(form, at)
    }
}

pub trait Slider: Contender {
    /// Where the body ends.
    fn slide(&self, form: Form, at: Vec3, motion: Vec3) -> Vec3;
}

/// Whole answers go through `black_box`, so that no part of the work is optimised away.
struct Ours<'a, const N: usize> {
    query: GeometryQuery<'a>,
    ray_filter: Filter<'static>,
}

impl<const N: usize> Ours<'_, N> {
    fn body(form: Form) -> Body {
        match form {
            Form::Box if N == 2 => Rectangle::from_size(BOX.xy()).into(),
            Form::Box => Cuboid::from_size(BOX).into(),
            Form::Ball => Segment::ball(RADIUS).into(),
            Form::Capsule => Segment::capsule(RADIUS, 2.0 * RADIUS).into(),
        }
    }
}

impl<const N: usize> Contender for Ours<'_, N> {
    const NAME: &'static str = "ours";

    fn ray(&self, ray: Ray3d) -> Option<f32> {
        let Self { query, ray_filter } = self;
        match N {
            2 => black_box(query.cast_ray(flatten(ray), RAY_LENGTH, ray_filter))
                .map(|hit| hit.distance),
            _ => black_box(query.cast_ray(ray, RAY_LENGTH, ray_filter)).map(|hit| hit.distance),
        }
    }

    fn sweep(&self, form: Form, at: Vec3, motion: Vec3) -> Option<f32> {
        let (query, body) = (&self.query, Self::body(form));
        match N {
            2 => black_box(query.sweep(body, at.xy(), motion.xy(), ALL)).map(|hit| hit.distance),
            _ => black_box(query.sweep(body, at, motion, ALL)).map(|hit| hit.distance),
        }
    }

    fn overlapping(&self, form: Form, at: Vec3) -> usize {
        match N {
            2 => black_box(self.query.overlapping(Self::body(form), at.xy(), ALL)).len(),
            _ => black_box(self.query.overlapping(Self::body(form), at, ALL)).len(),
        }
    }

    fn overlaps(&self, form: Form, at: Vec3) -> usize {
        match N {
            2 => black_box(self.query.overlaps(Self::body(form), at.xy(), ALL)).len(),
            _ => black_box(self.query.overlaps(Self::body(form), at, ALL)).len(),
        }
    }
}

impl<const N: usize> Slider for Ours<'_, N> {
    fn slide(&self, form: Form, at: Vec3, motion: Vec3) -> Vec3 {
        let (query, body) = (&self.query, Self::body(form));
        match N {
            2 => black_box(query.move_and_slide(body, at.xy(), motion.xy(), ALL))
                .position
                .extend(0.0),
            _ => black_box(query.move_and_slide(body, at, motion, ALL)).position,
        }
    }
}

/// avian's 2D and 3D crates have the same names for different types.
macro_rules! avian_contender {
    ($name:ident, $avian:ident, $bodies:expr, $lower:expr, $lift:expr, $direction:ty, $upright:expr) => {
        pub struct $name<'w, 's> {
            slider: $avian::prelude::MoveAndSlide<'w, 's>,
            bodies: [$avian::prelude::Collider; 3],
            filter: $avian::prelude::SpatialQueryFilter,
            config: $avian::prelude::MoveAndSlideConfig,
        }

        impl $name<'_, '_> {
            /// Lends `work` a world of these static colliders.
            pub fn with(
                colliders: impl IntoIterator<Item = ($avian::prelude::Collider, Transform)>,
                work: impl FnOnce(&$name),
            ) {
                use $avian::prelude::*;
                let mut app = apps::avian!($avian);
                let fixed = |(collider, pose)| (RigidBody::Static, collider, pose);
                app.world_mut().spawn_batch(colliders.into_iter().map(fixed));
                (0..3).for_each(|_| app.update());
                let mut state = SystemState::<MoveAndSlide>::new(app.world_mut());
                let slider = state.get(app.world()).expect("avian is added");
                work(&$name { slider, bodies: $bodies, filter: default(), config: default() });
            }
        }

        impl Contender for $name<'_, '_> {
            const NAME: &'static str = "avian";

            fn ray(&self, ray: Ray3d) -> Option<f32> {
                let direction = <$direction>::new_unchecked($lower(*ray.direction));
                self.slider
                    .spatial_query
                    .cast_ray($lower(ray.origin), direction, RAY_LENGTH, true, &self.filter)
                    .map(|hit| hit.distance)
            }

            fn sweep(&self, form: Form, at: Vec3, motion: Vec3) -> Option<f32> {
                let (direction, length) = <$direction>::new_and_length($lower(motion)).ok()?;
                let body = &self.bodies[form as usize];
                let config = $avian::prelude::ShapeCastConfig::from_max_distance(length);
                self.slider
                    .spatial_query
                    .cast_shape(body, $lower(at), $upright, direction, &config, &self.filter)
                    .map(|hit| hit.distance)
            }

            fn overlapping(&self, form: Form, at: Vec3) -> usize {
                let Self { slider, bodies, filter, .. } = self;
                let (spatial, body) = (&slider.spatial_query, &bodies[form as usize]);
                black_box(spatial.shape_intersections(body, $lower(at), $upright, filter)).len()
            }
        }

        impl Slider for $name<'_, '_> {
            fn slide(&self, form: Form, at: Vec3, motion: Vec3) -> Vec3 {
                let slide = self.slider.move_and_slide(
                    &self.bodies[form as usize],
                    $lower(at),
                    $upright,
                    $lower(motion),
                    Duration::from_secs(1),
                    &self.config,
                    &self.filter,
                    |_| $avian::prelude::MoveAndSlideHitResponse::Accept,
                );
                $lift(slide.position)
            }
        }
    };
}

avian_contender!(
    Avian2d,
    avian2d,
    {
        use avian2d::prelude::Collider;
        [
            Collider::rectangle(BOX.x, BOX.y),
            Collider::circle(RADIUS),
            Collider::capsule(RADIUS, 2.0 * RADIUS),
        ]
    },
    Vec3::truncate,
    |point: Vec2| point.extend(0.0),
    Dir2,
    0.0
);
avian_contender!(
    Avian3d,
    avian3d,
    {
        use avian3d::prelude::Collider;
        [
            Collider::cuboid(BOX.x, BOX.y, BOX.z),
            Collider::sphere(RADIUS),
            Collider::capsule(RADIUS, 2.0 * RADIUS),
        ]
    },
    Vec3::from,
    Vec3::from,
    Dir3,
    Quat::IDENTITY
);

/// Our side of one input, and the queries to ask of it. Each method checks a peer and prints a row.
pub struct Course<'a, const N: usize> {
    name: &'a str,
    ours: Ours<'a, N>,
    bounds: (Vec3, Vec3),
    form: Form,
    /// 2 m long, and at a wall after 1 m.
    moves: Vec<(Vec3, Vec3)>,
}

impl<'a, const N: usize> Course<'a, N> {
    pub fn new(name: &'a str, app: &'a mut App, bounds: (Vec3, Vec3), form: Form) -> Self {
        let ours = Ours::<N> { query: apps::geometry(app), ray_filter: ALL.into() };
        let moves = inputs::rays::<N>(bounds).take(4 * QUERIES).filter_map(|ray| {
            let wall = ours.sweep(form, ray.origin, ray.direction * 500.0)?;
            (wall > 1.0).then(|| (ray.get_point(wall - 1.0), ray.direction * 2.0))
        });
        let moves = Vec::from_iter(moves.take(2000));
        assert!(!moves.is_empty(), "{name} has no room for the body");
        Self { name, ours, bounds, form, moves }
    }

    /// Rays pass through the backs of triangles.
    pub fn front_only(mut self) -> Self {
        self.ours.ray_filter = self.ours.ray_filter.front_only();
        self
    }

    pub fn rays<P: Contender>(&self, work: &str, peer: &P, goal: Goal) {
        // Box2D and Box3D ignore a solid that a ray starts in.
        let rays = inputs::rays::<N>(self.bounds).take(QUERIES);
        let rays: Vec<Ray3d> = rays.filter(|&ray| self.ours.ray(ray) != Some(0.0)).collect();
        agree(&self.label::<P>(work), &rays, 1e-3, 0.005, |ray| {
            [self.ours.ray(ray), peer.ray(ray)]
        });
        let times = race([
            &mut each(&rays, |ray| self.ours.ray(ray)),
            &mut each(&rays, |ray| peer.ray(ray)),
        ]);
        self.row::<P>(work, times, goal);
    }

    pub fn sweeps<P: Contender>(&self, work: &str, peer: &P, goal: Goal) {
        let Self { ours, form, moves, .. } = self;
        // Box2D and Box3D stop 5 mm from a wall, which is much earlier on a slanting path.
        agree(&self.label::<P>(work), moves, 0.05, 0.05, |(at, motion)| {
            [ours.sweep(*form, at, motion), peer.sweep(*form, at, motion)]
        });
        let times = race([
            &mut each(moves, |(at, motion)| ours.sweep(*form, at, motion)),
            &mut each(moves, |(at, motion)| peer.sweep(*form, at, motion)),
        ]);
        self.row::<P>(work, times, goal);
    }

    /// Halfway plus a little is just inside the wall.
    fn places(&self) -> Vec<Vec3> {
        self.moves.iter().map(|&(at, motion)| at + motion * 0.55).collect()
    }

    pub fn overlapping<P: Contender>(&self, work: &str, peer: &P, goal: Goal) {
        let (Self { ours, form, .. }, places) = (self, self.places());
        agree(&self.label::<P>(work), &places, 0.0, 0.02, |at| {
            [ours.overlapping(*form, at), peer.overlapping(*form, at)].map(|it| Some(it as f32))
        });
        let times = race([
            &mut each(&places, |at| ours.overlapping(*form, at)),
            &mut each(&places, |at| peer.overlapping(*form, at)),
        ]);
        self.row::<P>(work, times, goal);
    }

    pub fn overlaps<P: Contender>(&self, work: &str, peer: &P, goal: Goal) {
        let (Self { ours, form, .. }, places) = (self, self.places());
        // We count a mesh's triangles, and the peers count it once.
        agree(&self.label::<P>(work), &places, 0.0, 0.02, |at| {
            [ours.overlaps(*form, at), peer.overlaps(*form, at)].map(|it| (it > 0).then_some(0.0))
        });
        let times = race([
            &mut each(&places, |at| ours.overlaps(*form, at)),
            &mut each(&places, |at| peer.overlaps(*form, at)),
        ]);
        self.row::<P>(work, times, goal);
    }

    pub fn slides<P: Slider>(&self, work: &str, peer: &P, goal: Goal) {
        let Self { ours, form, moves, .. } = self;
        // The two turn corners differently, and among clutter most moves meet a corner.
        let alike = agree(&self.label::<P>(work), moves, 0.2, 0.5, |(at, motion)| {
            [Some(ours.slide(*form, at, motion).distance(peer.slide(*form, at, motion))), Some(0.0)]
        });
        let times = race([
            &mut each(moves, |(at, motion)| ours.slide(*form, at, motion)),
            &mut each(moves, |(at, motion)| peer.slide(*form, at, motion)),
        ]);
        self.row::<P>(work, times, goal);
        share(&format!("{work}, {N}D: ends within 0.2 m"), self.name, P::NAME, alike);
    }

    pub fn walks(&self, work: &str) {
        let (query, body) = (&self.ours.query, Ours::<N>::body(self.form));
        let walk = |(at, motion)| query.walk(&body, at, motion, Gait::new(RADIUS), ALL);
        alone(&format!("{work}, {N}D"), self.name, each(&self.moves, walk));
    }

    fn label<P: Contender>(&self, work: &str) -> String {
        format!("{work}, {N}D, against {} in {}", P::NAME, self.name)
    }

    fn row<P: Contender>(&self, work: &str, [ours, theirs]: [f64; 2], goal: Goal) {
        row(&format!("{work}, {N}D"), self.name, ours, (P::NAME, theirs), goal);
    }
}
