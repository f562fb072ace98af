//! Whole frames with 100,000 segment entities, against avian and against Bevy alone.

use crate::{
    apps::{self, ALL, FAR, avian},
    inputs::{self, Inputs, Scene},
    table::{Goal, race, row, seconds},
};
use avian2d::prelude::{Collider, SpatialQuery, SpatialQueryFilter};
use bevy::{ecs::system::SystemState, prelude::*};
use bevy_geometry_probe::prelude::*;

/// Each frame, in lengths of the usual segment: three of its own lengths a second.
const SPEED: f32 = 0.05;

#[derive(Component, Clone)]
pub struct Velocity(Vec3);

/// Every entity whose number this divides moves. Zero moves none.
#[derive(Resource)]
pub struct Moving(pub usize);

/// Spawns the scene's segments around their own centres, to bounce about inside its box.
pub fn populate<B: Bundle<Effect: bevy::ecs::bundle::NoBundleEffect>>(
    app: &mut App,
    scene: &Scene<2>,
    shape: impl Fn(Vec2) -> B,
) {
    let (rng, (low, high)) = (&mut fastrand::Rng::with_seed(4), scene.bounds());
    app.world_mut().spawn_batch(scene.parts.iter().map(|&[a, b]| {
        (
            shape((b - a).xy() / 2.0),
            Transform::from_translation(a.midpoint(b)),
            Velocity(inputs::direction::<2>(rng) * SPEED),
        )
    }));
    app.insert_resource(Moving(0)).add_systems(
        Update,
        move |mut movers: Query<(&mut Transform, &mut Velocity)>, moving: Res<Moving>| {
            for (mut pose, mut velocity) in
                movers.iter_mut().step_by(moving.0.max(1)).take_while(|_| moving.0 > 0)
            {
                pose.translation += velocity.0;
                velocity.0 = Vec3::select(
                    pose.translation.cmplt(low),
                    velocity.0.abs(),
                    Vec3::select(pose.translation.cmpgt(high), -velocity.0.abs(), velocity.0),
                );
            }
        },
    );
}

pub fn segment(half: Vec2) -> Segment {
    Segment::new(-half, half)
}

/// A contender that returns the mean of ten frames.
pub fn frames(app: &mut App, moving: usize) -> impl FnMut() -> f64 {
    app.insert_resource(Moving(moving));
    (0..10).for_each(|_| app.update());
    || seconds(|| (0..10).for_each(|_| app.update())) / 10.0
}

pub fn run(_: &Inputs) {
    let scene = inputs::random::<2>("random 100k", 100_000);
    let ray = Ray2d::new(Vec2::ZERO, Dir2::X);
    let collider = |half: Vec2| Collider::segment(-half, half);
    let (mut ours, mut peer) = (App::new(), App::new());
    let mut distances = [None; 2];
    let [our_distance, their_distance] = &mut distances;
    let [spawn, their_spawn] = race([
        &mut || {
            ours = apps::ours::<2>(Layers::NONE);
            seconds(|| {
                populate(&mut ours, &scene, segment);
                ours.update();
                *our_distance =
                    apps::geometry(&mut ours).cast_ray(ray, FAR, ALL).map(|hit| hit.distance);
            })
        },
        &mut || {
            peer = avian!(avian2d);
            seconds(|| {
                populate(&mut peer, &scene, collider);
                peer.update();
                let mut state = SystemState::<SpatialQuery>::new(peer.world_mut());
                let spatial = state.get(peer.world()).expect("avian is added");
                *their_distance = spatial
                    .cast_ray(
                        ray.origin,
                        ray.direction,
                        f32::MAX,
                        false,
                        &SpatialQueryFilter::default(),
                    )
                    .map(|hit| hit.distance);
            })
        },
    ]);
    crate::table::agree("the first ray", &[()], 1e-3, 0.0, |()| distances);
    row("Spawn to first query", &scene.name, spawn, ("avian", their_spawn), Goal::Faster(4.0));

    let (mut bare, mut tracking) = (apps::with(|_| {}), apps::ours::<2>(ALL));
    populate(&mut bare, &scene, segment);
    populate(&mut tracking, &scene, segment);
    for (moving, share) in [(0, "none"), (100, "1%"), (10, "10%"), (1, "all")] {
        let [off, on, alone, theirs] = race([
            &mut frames(&mut ours, moving),
            &mut frames(&mut tracking, moving),
            &mut frames(&mut bare, moving),
            &mut frames(&mut peer, moving),
        ]);
        if moving == 0 {
            row(
                "What we add to an idle frame",
                &scene.name,
                on - alone,
                ("avian's frame", theirs),
                Goal::Within(0.05),
            );
            continue;
        }
        row(
            &format!("Frame, {share} moving"),
            &scene.name,
            off,
            ("avian", theirs),
            Goal::Faster(3.0),
        );
        row(
            &format!("Frame, {share} moving, with `Intersections`"),
            &scene.name,
            on,
            ("avian, without", theirs),
            Goal::None,
        );
        if moving == 1 {
            row(
                "What we add, all moving",
                &scene.name,
                off - alone,
                ("Bevy's frame", alone),
                Goal::Within(3.0),
            );
            row(
                "What we add, all moving, with `Intersections`",
                &scene.name,
                on - alone,
                ("Bevy's frame", alone),
                Goal::Within(8.0),
            );
        }
    }

    // Each system that could move a shape puts a sync before the query that follows it.
    let may_move = || |_: Query<&mut Transform>| {};
    let ask = || {
        move |geometry: GeometryQuery| _ = std::hint::black_box(geometry.cast_ray(ray, FAR, ALL))
    };
    tracking.add_systems(Update, (may_move(), ask(), may_move(), ask(), may_move(), ask()).chain());
    bare.add_systems(Update, (may_move(), may_move(), may_move()).chain());
    let [on, alone, theirs] =
        race([&mut frames(&mut tracking, 0), &mut frames(&mut bare, 0), &mut frames(&mut peer, 0)]);
    let work = "What we add to an idle frame, with three syncs for queries";
    row(work, &scene.name, on - alone, ("avian's frame", theirs), Goal::None);
}
