//! The Queries tab: its list, its clock and its cost.

use std::time::Duration;

use bevy::prelude::*;
use bevy_geometry_probe::prelude::*;

use crate::rig::{Rig, at};

const FAN_LINE: u32 = line!() + 5;

fn fan(geometry: GeometryQuery) {
    for y in [0.0, 100.0, 200.0] {
        let ray = Ray2d::new(vec2(-500.0, y), Dir2::X);
        geometry.cast_ray(ray, 400.0, Filter::from(Layers(3)).front_only());
    }
}

/// Asks about a point whose x is the number of ticks so far.
fn count_ticks(geometry: GeometryQuery, mut ticks: Local<f32>) {
    *ticks += 1.0;
    geometry.containing(vec2(*ticks, 0.5), Layers::ALL);
}

fn ticks_shown(rig: &Rig) -> u32 {
    let point = rig.texts().into_iter().find_map(|text| text.strip_suffix(", 0.5)")).unwrap();
    point[1..].parse().unwrap()
}

#[test]
fn queries_are_grouped_by_line_with_their_inputs_filter_and_result() {
    let mut rig = Rig::planar();
    rig.insert_resource(LayerNames::new([(Layers(1), "walls")]));
    rig.spawn((Name::new("Post"), Segment::ball(10.0), Transform::from_xyz(-200.0, 100.0, 0.0)));
    rig.add_systems(Update, fan).add_systems(FixedUpdate, count_ticks);
    rig.press("Queries");
    rig.frames(2);
    assert!(rig.shows("3 a frame") && rig.shows("1 a tick"), "{:?}", rig.texts());
    rig.press(&format!("queries.rs:{FAN_LINE} cast_ray"));
    rig.press("#2");
    for text in ["(-500, 100)", "(1, 0)", "400", "layers: walls, 1; no zones; front only", "at 290"]
    {
        rig.find(text);
    }
    rig.click(at(-300.0, 203.0));
    rig.find("(-500, 200)");
}

#[test]
fn every_kind_of_query_is_listed_under_the_line_that_made_it() {
    type Ask = fn(&GeometryQuery);
    const RAY: Ray2d = Ray2d { origin: Vec2::ZERO, direction: Dir2::X };
    const BALL: Segment = Segment::ball(1.0);
    const ALL: Layers = Layers::ALL;
    let (mut rig, first) = (Rig::planar(), line!() + 3);
    #[rustfmt::skip]
    let asks: [(&str, Ask); 14] = [
        ("cast_ray", |it| _ = it.cast_ray(RAY, 1.0, ALL)),
        ("cast_ray", |it| it.cast_rays(&[RAY; 5000], 1.0, ALL, &mut Vec::new())),
        ("cast_ray_all", |it| _ = it.cast_ray_all(RAY, 1.0, ALL)),
        ("ricochet", |it| _ = it.ricochet(RAY, 1.0, ALL).count()),
        ("line_of_sight", |it| _ = it.line_of_sight(Vec2::ZERO, Vec2::X, ALL)),
        ("nearest", |it| _ = it.nearest(Vec2::X, 1.0, ALL)),
        ("nearest_k", |it| _ = it.nearest_k(Vec2::X, 2, 1.0, ALL)),
        ("containing", |it| _ = it.containing(Vec2::X, ALL)),
        ("overlaps", |it| _ = it.overlaps(BALL, Vec2::X, ALL)),
        ("overlapping", |it| _ = it.overlapping(BALL, Vec2::X, ALL)),
        ("sweep", |it| _ = it.sweep(BALL, Vec2::X, Vec2::X, ALL)),
        ("sweep_all", |it| _ = it.sweep_all(BALL, Vec2::X, Vec2::X, ALL)),
        ("move_and_slide", |it| _ = it.move_and_slide(BALL, Vec2::X, Vec2::X, ALL)),
        ("walk", |it| _ = it.walk(BALL, Vec2::X, Vec2::X, Gait::new(1.0), ALL)),
    ];
    for (line, (name, ask)) in (first..).zip(asks) {
        rig.press("Shapes");
        rig.press("Queries");
        let once = |In(ask): In<Ask>, geometry: GeometryQuery| ask(&geometry);
        rig.world_mut().run_system_cached_with(once, ask).unwrap();
        rig.frames(4);
        rig.press(&format!("queries.rs:{line} {name}"));
        assert!(rig.shows("s ago") && rig.shows("Result"), "a single query stays in the list");
        assert_eq!(rig.texts().iter().filter(|text| text.contains(".rs:")).count(), 1);
    }
}

#[test]
fn a_paused_game_steps_by_exactly_one_tick_or_one_frame() {
    let mut rig = Rig::planar();
    rig.insert_resource(Time::<Fixed>::from_duration(Duration::from_millis(50)));
    rig.add_systems(FixedUpdate, count_ticks);
    rig.press("Queries");
    rig.frames(4);
    rig.press_part("containing");
    rig.press("Pause");
    let paused_at = ticks_shown(&rig);
    rig.frames(20);
    for step in 1..=3 {
        rig.press("Step a tick");
        assert_eq!(ticks_shown(&rig), paused_at + step);
    }
    let elapsed = |rig: &Rig| rig.world().resource::<Time<Virtual>>().elapsed().as_secs_f64();
    let before = elapsed(&rig);
    rig.press("Step a frame");
    assert!((elapsed(&rig) - before - 1.0 / 60.0).abs() < 1e-6);
    rig.press("Resume");
    rig.frames(20);
    assert!(ticks_shown(&rig) > paused_at + 8);
}

#[test]
fn a_pause_keeps_the_queries_of_the_last_frame_that_moved() {
    let mut rig = Rig::planar();
    rig.add_systems(Update, |geometry: GeometryQuery, time: Res<Time>| {
        geometry.sweep(
            Segment::ball(1.0),
            Vec2::ZERO,
            Vec2::X * 600.0 * time.delta_secs(),
            Layers::ALL,
        );
    });
    rig.press("Queries");
    rig.press_part("sweep");
    rig.press("Pause");
    rig.press("Shapes");
    rig.press("Queries (paused)");
    rig.find("(9.6, 0)");
    rig.press("Step a frame");
    rig.find("(10, 0)");
}

#[test]
fn a_flood_of_queries_is_counted_but_neither_kept_nor_laid_out() {
    let mut rig = Rig::planar();
    rig.add_systems(
        Update,
        (fan, |geometry: GeometryQuery| {
            let rays = vec![Ray2d::new(Vec2::ZERO, Dir2::Y); 100_000];
            geometry.cast_rays(&rays, 9.0, Layers::ALL, &mut Vec::new());
        }),
    );
    rig.press("Queries");
    rig.press("100000 a frame");
    assert!(rig.shows("Only the first 2000 are kept.") && rig.shows("3 a frame"));
    assert!(rig.texts().len() < 70);
    assert_eq!(rig.lines().len(), 2003);
    rig.press("Shapes");
    assert!(rig.lines().is_empty());
}
