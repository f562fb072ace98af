//! One box body's queries, asked alike of this crate and of its peers, and the rows that compare them.
//! Lengths are in metres, which the peers' tolerances assume. In 2D, z is 0.

use crate::{
    apps::{self, ALL},
    bodies::moves_into_walls,
    inputs::{self, QUERIES, flatten},
    table::{Goal, agree, each, race, row},
};
use bevy::{ecs::system::SystemState, prelude::*};
use bevy_geometry_probe::prelude::*;
use core::{hint::black_box, time::Duration};

/// The full size of the body, which is upright.
pub const BODY: Vec3 = vec3(0.75, 1.0, 0.75);
pub const RAY_LENGTH: f32 = 50.0;

pub trait Contender {
    const NAME: &str;

    /// The distance to the first hit within [`RAY_LENGTH`].
    fn ray(&self, ray: Ray3d) -> Option<f32>;
    /// The distance to the first touch.
    fn sweep(&self, at: Vec3, motion: Vec3) -> Option<f32>;
    /// Lists the shapes that the body overlaps, and returns the list's length.
    fn overlapping(&self, at: Vec3) -> usize;
}

pub trait Slider: Contender {
    /// Where the body ends.
    fn slide(&self, at: Vec3, motion: Vec3) -> Vec3;
}

/// Whole answers go through `black_box`, so that no part of the work is optimised away.
struct Ours<'a, const N: usize> {
    query: GeometryQuery<'a>,
    ray_filter: Filter<'static>,
}

impl<const N: usize> Ours<'_, N> {
    fn body() -> Body {
        match N {
            2 => Rectangle::from_size(BODY.xy()).into(),
            _ => Cuboid::from_size(BODY).into(),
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

    fn sweep(&self, at: Vec3, motion: Vec3) -> Option<f32> {
        let (query, body) = (&self.query, Self::body());
        match N {
            2 => black_box(query.sweep(body, at.xy(), motion.xy(), ALL)).map(|hit| hit.distance),
            _ => black_box(query.sweep(body, at, motion, ALL)).map(|hit| hit.distance),
        }
    }

    fn overlapping(&self, at: Vec3) -> usize {
        match N {
            2 => black_box(self.query.overlapping(Self::body(), at.xy(), ALL)).len(),
            _ => black_box(self.query.overlapping(Self::body(), at, ALL)).len(),
        }
    }
}

impl<const N: usize> Slider for Ours<'_, N> {
    fn slide(&self, at: Vec3, motion: Vec3) -> Vec3 {
        let (query, body) = (&self.query, Self::body());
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
    ($name:ident, $avian:ident, $body:expr, $lower:expr, $lift:expr, $direction:ty, $upright:expr) => {
        pub struct $name<'w, 's> {
            slider: $avian::prelude::MoveAndSlide<'w, 's>,
            body: $avian::prelude::Collider,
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
                work(&$name { slider, body: $body, filter: default(), config: default() });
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

            fn sweep(&self, at: Vec3, motion: Vec3) -> Option<f32> {
                let (direction, length) = <$direction>::new_and_length($lower(motion)).ok()?;
                let config = $avian::prelude::ShapeCastConfig::from_max_distance(length);
                self.slider
                    .spatial_query
                    .cast_shape(&self.body, $lower(at), $upright, direction, &config, &self.filter)
                    .map(|hit| hit.distance)
            }

            fn overlapping(&self, at: Vec3) -> usize {
                let Self { slider, body, filter, .. } = self;
                let spatial = &slider.spatial_query;
                black_box(spatial.shape_intersections(body, $lower(at), $upright, filter)).len()
            }
        }

        impl Slider for $name<'_, '_> {
            fn slide(&self, at: Vec3, motion: Vec3) -> Vec3 {
                let slide = self.slider.move_and_slide(
                    &self.body,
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
    avian2d::prelude::Collider::rectangle(BODY.x, BODY.y),
    Vec3::truncate,
    |point: Vec2| point.extend(0.0),
    Dir2,
    0.0
);
avian_contender!(
    Avian3d,
    avian3d,
    avian3d::prelude::Collider::cuboid(BODY.x, BODY.y, BODY.z),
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
    /// 2 m long, and at a wall after 1 m.
    moves: Vec<(Vec3, Vec3)>,
}

impl<'a, const N: usize> Course<'a, N> {
    pub fn new(name: &'a str, app: &'a mut App, bounds: (Vec3, Vec3)) -> Self {
        let ours = Ours { query: apps::geometry(app), ray_filter: ALL.into() };
        let moves = moves_into_walls::<N>(bounds, 0.5, |at, motion| ours.sweep(at, motion));
        assert!(!moves.is_empty(), "{name} has no room for the body");
        Self { name, ours, bounds, moves }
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
        // Box2D and Box3D stop 5 mm from a wall, which is much earlier on a slanting path.
        agree(&self.label::<P>(work), &self.moves, 0.05, 0.05, |(at, motion)| {
            [self.ours.sweep(at, motion), peer.sweep(at, motion)]
        });
        let times = race([
            &mut each(&self.moves, |(at, motion)| self.ours.sweep(at, motion)),
            &mut each(&self.moves, |(at, motion)| peer.sweep(at, motion)),
        ]);
        self.row::<P>(work, times, goal);
    }

    pub fn overlaps<P: Contender>(&self, work: &str, peer: &P, goal: Goal) {
        // Halfway plus a little is just inside the wall.
        let places: Vec<Vec3> = self.moves.iter().map(|&(at, motion)| at + motion * 0.55).collect();
        agree(&self.label::<P>(work), &places, 0.0, 0.02, |at| {
            [self.ours.overlapping(at), peer.overlapping(at)].map(|count| Some(count as f32))
        });
        let times = race([
            &mut each(&places, |at| self.ours.overlapping(at)),
            &mut each(&places, |at| peer.overlapping(at)),
        ]);
        self.row::<P>(work, times, goal);
    }

    pub fn slides<P: Slider>(&self, work: &str, peer: &P, goal: Goal) {
        // The two turn corners differently, and a box meets more corners than a ball does.
        agree(&self.label::<P>(work), &self.moves, 0.25, 0.5, |(at, motion)| {
            [Some(self.ours.slide(at, motion).distance(peer.slide(at, motion))), Some(0.0)]
        });
        let times = race([
            &mut each(&self.moves, |(at, motion)| self.ours.slide(at, motion)),
            &mut each(&self.moves, |(at, motion)| peer.slide(at, motion)),
        ]);
        self.row::<P>(work, times, goal);
    }

    fn label<P: Contender>(&self, work: &str) -> String {
        format!("{work}, {N}D, against {} in {}", P::NAME, self.name)
    }

    fn row<P: Contender>(&self, work: &str, [ours, theirs]: [f64; 2], goal: Goal) {
        row(&format!("{work}, {N}D"), self.name, ours, (P::NAME, theirs), goal);
    }
}
