//! Bad input is named and contained. The allocator in `memory` caps what these may take.

use crate::game::*;
use bevy::{log::tracing, prelude::*};
use bevy_geometry_probe::prelude::*;
use std::sync::{Arc, Mutex};

pub fn faults(game: &mut Game) -> Vec<(Entity, Fault)> {
    game.ask(|geometry| geometry.skipped().map(|(entity, fault)| (entity, *fault)).collect())
}

/// What `work` logs on this thread.
pub fn logged(work: impl FnOnce()) -> Vec<String> {
    #[derive(Clone, Default)]
    struct Log(Arc<Mutex<Vec<u8>>>);
    impl std::io::Write for Log {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            self.0.lock().unwrap().write(bytes)
        }
        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }
    let log = Log::default();
    let writer = log.clone();
    tracing::subscriber::with_default(
        bevy::log::tracing_subscriber::fmt().with_writer(move || writer.clone()).finish(),
        work,
    );
    String::from_utf8(log.0.lock().unwrap().clone()).unwrap().lines().map(String::from).collect()
}

#[test]
fn a_bad_shape_is_named_once_and_returns_when_mended() {
    let ball = Segment::ball(1.0);
    for (segment, pose, fault) in [
        (Segment::new(Vec3::ZERO, Vec3::NAN), Transform::IDENTITY, Fault::NonFiniteShape),
        (Segment::ball(FAR), Transform::IDENTITY, Fault::NonFiniteShape),
        (Segment::ball(-1.0), Transform::IDENTITY, Fault::NegativeRadius),
        (ball, Transform::from_xyz(FAR, 0.0, 0.0), Fault::NonFinitePose),
        (ball, Transform::from_rotation(Quat::NAN), Fault::NonFinitePose),
        (ball, Transform::from_xyz(2e12, 0.0, 0.0), Fault::OutOfRange),
        (ball, Transform::from_scale(Vec3::MAX), Fault::OutOfRange),
    ] {
        let mut game = Game::spatial();
        let parent = game.spawn(pose);
        let entity = game.spawn((segment, Name::new("culprit"), ChildOf(parent)));
        let log = logged(|| {
            for _ in 0..3 {
                game.edit::<Segment>(entity).set_changed();
                assert_eq!(faults(&mut game), [(entity, fault)]);
            }
        });
        assert!(
            log.len() == 1
                && [entity.to_string(), "culprit".into(), fault.to_string()]
                    .iter()
                    .all(|part| log[0].contains(part)),
            "{log:?}"
        );
        assert_eq!(game.ask(|geometry| geometry.nearest(Vec3::ZERO, FAR, ALL)), None);
        (*game.edit::<Transform>(parent)) = default();
        *game.edit::<Segment>(entity) = ball;
        assert!(faults(&mut game).is_empty());
        assert_eq!(game.ask(|geometry| geometry.containing(Vec3::ZERO, ALL)), [entity]);
    }
}

#[test]
fn a_bad_query_finds_nothing_and_moves_nothing() {
    let mut game = Game::planar();
    game.spawn(Segment::ball(5.0));
    game.spawn(Plane::default());
    game.ask(|geometry| {
        let (ball, at) = (Segment::ball(1.0), Vec2::ONE);
        for bad in [Vec2::NAN, vec2(0.0, FAR), vec2(-3e38, 0.0)] {
            let ray = Ray2d::new(bad, Dir2::X);
            assert!(
                geometry
                    .cast_ray(ray, FAR, ALL)
                    .or(geometry.nearest(bad, FAR, ALL))
                    .or(geometry.ricochet(ray, FAR, ALL).next())
                    .is_none()
            );
            assert!(
                geometry.line_of_sight(at, bad, ALL)
                    && geometry.overlaps(ball, bad, ALL).is_empty()
            );
            assert!(geometry.visible_area(bad, FAR, FieldOfView::Circle, ALL).outline().is_empty());
        }
        for (body, motion) in [
            (ball, Vec2::NAN),
            (ball, Vec2::INFINITY),
            (Segment::ball(-1.0), at),
            (Segment::capsule(1.0, f32::NAN), at),
        ] {
            assert_eq!(geometry.sweep(body, at, motion, ALL), None);
            assert_eq!(
                [
                    geometry.move_and_slide(body, at, motion, ALL).position,
                    geometry.walk(body, at, motion, Gait::new(1.0), ALL).position
                ],
                [at; 2]
            );
        }
        for range in [-1.0, f32::NAN] {
            assert!(
                geometry
                    .cast_ray(Ray2d::new(at, Dir2::X), range, ALL)
                    .or(geometry.nearest(at, range, ALL))
                    .is_none()
            );
        }
    });
}

struct Mischief(Dice, f32);

impl Mischief {
    fn number(&mut self) -> f32 {
        let odd = self.0.pick(&[
            0.0,
            -0.0,
            1e-45,
            1e-38,
            1e-20,
            1e-7,
            1e6,
            9e11,
            1e12,
            1e20,
            f32::MAX,
            FAR,
            f32::NAN,
        ]);
        self.0.pick(&[1.0, -1.0]) * if self.0.chance(self.1) { odd } else { self.0.i8(0..4).into() }
    }

    fn point(&mut self) -> Vec3 {
        vec3(self.number(), self.number(), self.number())
    }

    fn body(&mut self) -> Segment {
        Segment::new(self.point(), self.point()).with_radius(self.number().abs())
    }

    fn direction(&mut self) -> Dir3 {
        Dir3::new(self.point().as_dvec3().normalize_or(bevy::math::DVec3::X).as_vec3()).unwrap()
    }

    fn pose(&mut self) -> Transform {
        let rotation = Quat::from_xyzw(self.number(), self.number(), self.number(), self.number());
        let pose = Transform {
            translation: self.point(),
            rotation: self.0.pick(&[rotation, Quat::IDENTITY, Quat::from_rotation_z(1.0)]),
            scale: self.point(),
        };
        self.0.pick(&[pose, Transform::IDENTITY])
    }
}

#[test]
fn no_numbers_cause_a_panic_a_hang_or_a_nan() {
    let is_sound = |text: String| assert!(!text.contains("NaN") && !text.contains("inf"), "{text}");
    for seed in rounds(300) {
        println!("seed {seed}");
        let (mut game, mut mischief) = (
            Game::new(seed % 2 == 0),
            Mischief(Dice::new(seed), [0.03, 0.15, 0.5][seed as usize % 3]),
        );
        let (m, mut parent) = (&mut mischief, game.spawn(Transform::IDENTITY));
        for _ in 0..14 {
            let entity = match m.0.u8(..6) {
                0 => game.spawn(Plane::new(m.direction())),
                1 => game
                    .spawn(Polyline::closed(Vec::from_iter((0..m.0.u8(..5)).map(|_| m.point())))),
                2 => game.spawn(Probe {
                    per_shape: m.0.bool(),
                    range: m.number(),
                    limit: m.0.pick(&[0, 3, usize::MAX]),
                    layers: ALL,
                }),
                #[cfg(feature = "mesh")]
                3 => game.spawn_mesh(
                    mesh_of(&Vec::from_iter(
                        (0..m.0.u8(..4)).map(|_| [m.point(), m.point(), m.point()]),
                    )),
                    default(),
                ),
                _ => game.spawn(m.body().with_radius(m.number().max(0.0))),
            };
            game.entity(entity)
                .insert(m.pose())
                .insert_if(Zone, m.0.chance(0.2))
                .insert_if(ChildOf(parent), m.0.chance(0.2));
            parent = entity;
        }
        game.update();
        game.intersections().iter().for_each(|found| is_sound(format!("{found:?}")));
        game.world_mut()
            .query::<(&Feet, &PlaneProjections)>()
            .iter(game.world())
            .for_each(|results| is_sound(format!("{results:?}")));
        game.ask(|geometry| {
            for _ in 0..20 {
                let (at, motion, body, range) = (m.point(), m.point(), m.body(), m.number().abs());
                let ray = Ray3d::new(at, m.direction());
                let mut batch = Vec::new();
                geometry.cast_rays(&[ray], range, ALL, &mut batch);
                assert_eq!(batch[0], geometry.cast_ray(ray, range, ALL));
                is_sound(format!(
                    "{:?}",
                    (
                        batch,
                        geometry.cast_ray_all(ray, FAR, ALL),
                        Vec::from_iter(geometry.ricochet(ray, range, ALL).take(20))
                    )
                ));
                is_sound(format!(
                    "{:?}",
                    (
                        geometry.nearest_k(at, usize::MAX, range, ALL),
                        geometry.containing(at, ALL),
                        geometry.line_of_sight(at, motion, ALL)
                    )
                ));
                is_sound(format!(
                    "{:?}",
                    (geometry.overlaps(body, at, ALL), geometry.sweep(body, at, motion, ALL))
                ));
                let field = FieldOfView::Cone { facing: m.0.dir2(), half_angle: m.number() };
                is_sound(format!(
                    "{:?}",
                    geometry.visible_area(at.xy(), range, field, ALL).outline()
                ));
                let gait = Gait {
                    up: m.direction(),
                    max_slope: m.number(),
                    step_height: m.number(),
                    snap_distance: m.number(),
                };
                if at.is_finite() {
                    is_sound(format!(
                        "{:?}",
                        (
                            geometry.move_and_slide(body, at, motion, ALL),
                            geometry.walk(body, at, motion, gait, ALL)
                        )
                    ));
                }
            }
        });
    }
}

#[test]
fn deep_hierarchies_work_and_loops_are_named() {
    let mut game = Game::spatial();
    let root = game.spawn(Transform::IDENTITY);
    let tip = (0..20_000)
        .fold(root, |parent, _| game.spawn((Transform::from_xyz(0.5, 0.0, 0.0), ChildOf(parent))));
    game.entity(tip).insert(Segment::ball(1.0));
    for lift in [0.0, 7.0] {
        game.edit::<Transform>(root).translation.y = lift;
        assert_eq!(game.ask(|geometry| geometry.containing(vec3(1e4, lift, 0.0), ALL)), [tip]);
    }
    game.entity(root).insert(ChildOf(tip));
    assert_eq!(faults(&mut game), [(tip, Fault::TooDeep)]);
}

#[test]
fn twenty_thousand_shapes_at_one_point_pause_tracking_until_they_part() {
    #[derive(Resource, Default)]
    struct Open(i32);
    let mut game = Game::planar();
    game.init_resource::<Open>()
        .add_observer(|_: On<IntersectionStarted>, mut open: ResMut<Open>| open.0 += 1)
        .add_observer(|_: On<IntersectionEnded>, mut open: ResMut<Open>| open.0 -= 1);
    // Only this thread's log is read, and a tick or a frame may be the first to measure.
    for (_, schedule) in game.world_mut().resource_mut::<Schedules>().iter_mut() {
        schedule.set_executor(bevy::ecs::schedule::SingleThreadedExecutor::new());
    }
    game.spawn_walls(&[crate::math::AB, crate::math::CD]);
    game.update();
    let state = |game: &Game| {
        (
            game.intersections().is_paused(),
            game.intersections().len(),
            game.world().resource::<Open>().0,
        )
    };
    assert_eq!(state(&game), (false, 1, 2));

    let crowd = Vec::from_iter((0..20_000).map(|_| game.spawn(Segment::ball(1.0))));
    let log = logged(|| {
        for _ in 0..130 {
            game.edit::<Transform>(crowd[5]).translation.x += 1e-3;
            game.update();
        }
    });
    assert!(
        log.len() == 1 && log[0].contains("ERROR") && log[0].contains("GeometrySettings"),
        "{log:?}"
    );
    assert_eq!(state(&game), (true, 0, 0));
    assert_eq!(
        game.ask(|geometry| geometry.cast_ray(Ray2d::new(Vec2::X * -3.0, Dir2::X), FAR, ALL))
            .unwrap()
            .entity,
        crowd[0]
    );

    crowd
        .iter()
        .enumerate()
        .for_each(|(i, &ball)| game.edit::<Transform>(ball).translation.x = -3.0 * i as f32);
    game.update();
    assert_eq!(state(&game), (false, 1, 2));
}
