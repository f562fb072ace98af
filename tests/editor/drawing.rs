use std::time::Duration;

use bevy::camera::Viewport;
use bevy::prelude::*;
use bevy_geometry_probe::prelude::*;

use crate::rig::{FRAME, Rig, at};

fn lines_near(rig: &Rig, point: Vec3, radius: f32) -> usize {
    let is_near = |line: &&[Vec3; 2]| line.iter().all(|end| end.distance(point) <= radius);
    rig.lines().iter().filter(is_near).count()
}

#[test]
fn drawing_is_bounded_by_the_view() {
    let mut rig = Rig::planar();
    let corner = |index: i32| vec2((index % 400) as f32, (index / 400) as f32) * 100.0 + 10.0;
    let segments = (0..100_000).map(|index| Segment::new(corner(index), corner(index) + 20.0));
    rig.world_mut().spawn_batch(segments);
    rig.frames(2);
    // The window reaches to (640, 360).
    assert_eq!(rig.lines().len(), 7 * 4);
}

#[test]
fn drawing_stops_at_its_budget() {
    let mut rig = Rig::planar();
    rig.gizmos().max_lines = 10;
    rig.spawn(Polyline::from(Circle::new(100.0)));
    assert_eq!(rig.lines().len(), 10);
}

#[test]
fn two_cameras_draw_a_shape_once_and_each_adds_its_own_view() {
    let mut rig = Rig::planar();
    rig.spawn(Segment::new(at(600.0, 0.0), at(630.0, 0.0)));
    rig.spawn(Segment::new(at(700.0, 0.0), at(730.0, 0.0)));
    assert_eq!(rig.lines().len(), 1);
    let viewport = Viewport { physical_size: uvec2(300, 300), ..default() };
    let minimap = Camera { order: 1, viewport: Some(viewport), ..default() };
    rig.spawn((Camera2d, minimap, Transform::from_xyz(650.0, 0.0, 0.0)));
    assert_eq!(rig.lines().len(), 2);
}

#[test]
fn each_kind_of_intersection_has_its_own_mark_and_corners_have_none() {
    let mut rig = Rig::planar();
    rig.spawn(Segment::new(at(-300.0, 0.0), at(300.0, 0.0)));
    rig.spawn(Segment::new(at(-200.0, -50.0), at(-200.0, 50.0)));
    rig.spawn(Segment::new(at(-100.0, 0.0), at(-100.0, 50.0)));
    rig.spawn(Segment::new(at(0.0, 0.0), at(100.0, 0.0)));
    rig.spawn(Segment::new(at(300.0, 0.0), at(300.0, 50.0)));
    assert_eq!(lines_near(&rig, at(-200.0, 0.0), 12.0), 2, "a cross");
    assert_eq!(lines_near(&rig, at(-100.0, 0.0), 12.0), 12, "a ring");
    assert_eq!(lines_near(&rig, at(0.0, 0.0), 12.0), 4, "a diamond");
    assert_eq!(lines_near(&rig, at(300.0, 0.0), 12.0), 0, "a corner");
    rig.gizmos().joints = true;
    rig.frames(1);
    assert_eq!(lines_near(&rig, at(300.0, 0.0), 12.0), 12);
}

#[test]
fn a_foot_off_its_segment_gets_a_dashed_extension() {
    let mut rig = Rig::planar();
    rig.spawn(Segment::new(at(-100.0, 0.0), at(0.0, 0.0)));
    rig.spawn((Probe::default(), Transform::from_xyz(110.0, 80.0, 0.0)));
    assert!(rig.lines().contains(&[at(110.0, 80.0), at(0.0, 0.0)]));
    let is_dash = |line: &&[Vec3; 2]| line.iter().all(|end| end.y == 0.0 && end.x > 0.0);
    assert_eq!(rig.lines().iter().filter(is_dash).count(), 10);
}

#[test]
fn a_2d_plane_crosses_the_whole_view() {
    let mut rig = Rig::planar();
    rig.spawn((Plane::new(Dir2::Y), Transform::from_xyz(90_000.0, 25.0, 0.0)));
    let [[start, end]] = rig.lines()[..] else { panic!("{:?}", rig.lines()) };
    assert!((start.distance(end) - 1280.0).abs() < 0.1 && start.y == 25.0);
}

#[test]
fn layers_and_the_group_switch_hide_shapes() {
    let mut rig = Rig::planar();
    rig.spawn((Segment::new(at(0.0, 0.0), at(50.0, 0.0)), Layers(2)));
    rig.spawn(Segment::new(at(0.0, 9.0), at(50.0, 9.0)));
    rig.gizmos().layers = Layers(2);
    rig.frames(1);
    assert_eq!(rig.lines(), [[at(0.0, 0.0), at(50.0, 0.0)]]);
    let mut store = rig.world_mut().resource_mut::<GizmoConfigStore>();
    store.config_mut::<GeometryGizmos>().0.enabled = false;
    rig.frames(1);
    assert!(rig.lines().is_empty());
}

#[test]
fn a_mesh_is_drawn_only_on_request() {
    let mut rig = Rig::spatial();
    let cube = rig.world_mut().resource_mut::<Assets<Mesh>>().add(Cuboid::default());
    let root = rig.spawn((MeshShape, Visibility::default(), children![Mesh3d(cube)]));
    assert!(rig.lines().is_empty());
    rig.world_mut().entity_mut(root).insert(ShowWireframe);
    rig.frames(1);
    assert_eq!(rig.lines().len(), 12 * 3);
}

fn cast_right(geometry: GeometryQuery) {
    geometry.cast_ray(Ray2d::new(vec2(0.0, 7.0), Dir2::X), 200.0, Layers::ALL);
}

fn rays_drawn(rig: &Rig) -> usize {
    let is_ray = |line: &&[Vec3; 2]| **line == [at(0.0, 7.0), at(200.0, 7.0)];
    rig.lines().iter().filter(is_ray).count()
}

#[test]
fn queries_from_fixed_update_are_drawn_once_in_every_frame() {
    for tick in [FRAME * 5, FRAME / 3] {
        let mut rig = Rig::planar();
        rig.insert_resource(Time::<Fixed>::from_duration(tick));
        rig.add_systems(FixedUpdate, cast_right);
        rig.frames(6);
        assert_eq!(rays_drawn(&rig), 0, "off by default");
        rig.gizmos().queries = true;
        rig.frames(7);
        for _ in 0..20 {
            rig.frames(1);
            assert_eq!(rays_drawn(&rig), 1);
        }
        rig.world_mut().resource_mut::<Time<Virtual>>().pause();
        rig.frames(10);
        assert_eq!(rays_drawn(&rig), 1, "the last tick stays while paused");
        rig.gizmos().queries = false;
        rig.frames(1);
        assert_eq!(rays_drawn(&rig), 0);
    }
}

#[test]
fn a_single_query_lingers_as_long_as_asked() {
    let mut rig = Rig::planar();
    rig.gizmos().queries = true;
    for (linger, frames) in [(Duration::ZERO, 1), (FRAME * 4, 4)] {
        rig.gizmos().query_linger = linger;
        rig.frames(1);
        rig.world_mut().run_system_cached(cast_right).unwrap();
        let shown = (0..8).filter(|_| {
            rig.frames(1);
            rays_drawn(&rig) == 1
        });
        assert_eq!(shown.count(), frames);
    }
}

#[test]
fn a_character_on_its_ground_is_marked_on_request() {
    let mut rig = Rig::planar();
    rig.spawn(Segment::new(at(-300.0, 0.0), at(300.0, 0.0)));
    rig.spawn((
        Character::walking(900.0, 4.0),
        Convex::rectangle(60.0, 60.0),
        Transform::from_xyz(0.0, 30.0, 0.0),
    ));
    rig.frames(2);
    assert_eq!(rig.world().resource::<Intersections>().len(), 1);
    let without = rig.lines().len();
    rig.gizmos().joints = true;
    rig.frames(1);
    assert_eq!(rig.lines().len(), without + 8, "a diamond at each end of its sole");
}
