//! Other libraries' test cases, and inputs on which they went wrong.

use crate::{data, game::*};
use bevy::prelude::*;
use bevy_geometry_probe::{
    math::{self, FlatPlane, SegmentIntersection},
    prelude::*,
};
use serde_json::Value;

fn rows(file: &str) -> Vec<Value> {
    data::read(&format!("cases/{file}.jsonl"))
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn number(value: &Value) -> f32 {
    value.as_f64().unwrap_or_else(|| value.as_str().unwrap().parse().unwrap()) as f32
}

fn point(value: &Value) -> Vec3 {
    vec3(number(&value[0]), number(&value[1]), value.get(2).map_or(0.0, number))
}

fn points<const N: usize>(value: &Value) -> [Vec3; N] {
    core::array::from_fn(|i| point(&value[i]))
}

fn ray(origin: &Value, direction: &Value) -> Ray3d {
    Ray3d::new(point(origin), Dir3::new(point(direction)).unwrap())
}

fn wall(ends: &Value) -> Segment {
    Segment::new(point(&ends[0]), point(&ends[1]))
}

#[track_caller]
fn assert_at(actual: Vec3, expected: &Value) {
    assert!(actual.abs_diff_eq(point(expected), 1e-5), "{actual} is not {expected}");
}

/// The shared points, which `math` and the components must agree on.
fn shared_points(input: &Value) -> Vec<Vec3> {
    let [a, b] = ["a", "b"].map(|name| points(&input[name]).map(Vec3::truncate));
    let shared = match math::intersect_segments(a, b) {
        None => vec![],
        Some(
            SegmentIntersection::Cross { point, .. } | SegmentIntersection::Touch { point, .. },
        ) => vec![point],
        Some(SegmentIntersection::Overlap { start, end }) => vec![start, end],
    };
    let mut game = Game::planar();
    game.spawn_walls(&[a, b]);
    game.update();
    let mut measured: Vec<Vec3> =
        game.intersections().iter().flat_map(|found| [found.point, found.end]).collect();
    measured.dedup();
    assert_eq!(Vec::from_iter(measured.iter().map(|point| point.xy())), shared);
    measured
}

fn plane(value: &Value) -> FlatPlane {
    FlatPlane::new(point(&value["normal"]) * number(&value["d"]), point(&value["normal"]))
}

fn spawn_plane(game: &mut Game, plane: FlatPlane) {
    game.spawn((
        Plane::new(Dir3::new(plane.normal).unwrap()),
        Transform::from_translation(plane.point),
    ));
}

#[test]
#[ignore = "needs the data sets"]
fn other_libraries_cases_pass() {
    let rows = rows("peer_cases");
    assert_eq!(rows.len(), 93);
    for row in rows {
        println!("{row}");
        let (op, input, expected) = (row["op"].as_str().unwrap(), &row["input"], &row["expected"]);
        let mut game = Game::new(op.ends_with("2d"));
        match op {
            "segment_intersection_2d" => {
                let (shared, none) = (shared_points(input), Vec::new());
                let listed = expected["points"].as_array().unwrap_or(&none);
                assert_eq!(shared.len(), listed.len());
                for (i, (&ours, theirs)) in shared.iter().zip(listed).enumerate() {
                    assert_at(ours, theirs);
                    for (segment, t) in [("a", "t_a"), ("b", "t_b")]
                        .into_iter()
                        .filter(|(_, t)| !expected[t].is_null())
                    {
                        assert_near(
                            math::nearest_on_segment(points(&input[segment]), ours).t,
                            number(&expected[t][i]),
                            1e-6,
                        );
                    }
                }
            }
            "point_segment_distance_2d"
            | "closest_point_segment_2d"
            | "closest_point_segment_3d" => {
                let (at, wall) = (point(&input["p"]), game.spawn(wall(&input["a"])));
                let hit = game.ask(|geometry| geometry.nearest(at, FAR, ALL)).unwrap();
                assert!(
                    hit.entity == wall
                        && hit.point.abs_diff_eq(
                            math::nearest_on_segment(points(&input["a"]), at).point,
                            1e-6
                        )
                );
                match expected.get("point") {
                    Some(expected) => assert_at(hit.point, expected),
                    None => assert_near(hit.distance, number(&expected["distance"]), 1e-5),
                }
            }
            "project_point_line_2d" => assert_at(
                math::foot_on_line(points(&input["a"]), point(&input["p"])).point,
                &expected["point"],
            ),
            "closest_points_segments_2d"
            | "closest_points_segments_3d"
            | "segment_segment_distance_3d" => {
                check_closest(input, expected, row["note"].is_null())
            }
            "segment_circle_2d" => {
                // Their circle is hollow and our ball is solid, so a segment from inside is cast backwards.
                let ([a, b], centre, radius) =
                    (points(&input["a"]), point(&input["center"]), number(&input["radius"]));
                game.spawn((Segment::ball(radius), Transform::from_translation(centre)));
                let is_inside = |point: Vec3| point.distance(centre) < radius;
                let (from, to) = if is_inside(a) { (b, a) } else { (a, b) };
                let hit = game.ask(|geometry| {
                    geometry.cast_ray(towards(from.xy(), to.xy()), a.distance(b), ALL)
                });
                let t = hit
                    .filter(|hit| hit.depth == 0.0)
                    .map(|hit| hit.point.distance(a.xy()) / a.distance(b));
                assert_eq!(t, expected["t"].as_f64().map(|t| t as f32));
            }
            #[cfg(feature = "mesh")]
            "ray_triangle_3d" | "segment_triangle_3d" => {
                game.spawn_mesh(mesh_of(&[points(&input["triangle"])]), default());
                let is_hit = game.ask(|geometry| match input.get("a").map(points) {
                    Some([a, b]) => !geometry.line_of_sight(a, b, ALL),
                    None => {
                        geometry.cast_ray(ray(&input["origin"], &input["dir"]), FAR, ALL).is_some()
                    }
                });
                assert_eq!(is_hit, expected["hit"]);
            }
            "three_planes_3d" => {
                let [a, b, c] = [0, 1, 2].map(|i| plane(&input["planes"][i]));
                let line = a.intersect_plane(b).unwrap();
                assert_at(
                    c.project_along(line.origin, *line.direction).unwrap(),
                    &expected["point"],
                );
            }
            "ray_plane_3d" => {
                spawn_plane(&mut game, plane(&input["plane"]));
                assert_at(
                    game.ask(|geometry| {
                        geometry.cast_ray(ray(&input["origin"], &input["dir"]), FAR, ALL)
                    })
                    .unwrap()
                    .point,
                    &expected["point"],
                );
            }
            "segment_plane_3d" => {
                assert_at(
                    plane(&input["plane"]).intersect_segment(points(&input["a"])).unwrap().point,
                    &expected["point"],
                );
                spawn_plane(&mut game, plane(&input["plane"]));
                game.spawn(wall(&input["a"]));
                game.update();
                assert_at(game.intersections().iter().next().unwrap().point, &expected["point"]);
            }
            _ => assert!(op.contains("triangle") && cfg!(not(feature = "mesh")), "unknown: {op}"),
        }
    }
}

fn check_closest(input: &Value, expected: &Value, is_unique: bool) {
    let [on_a, on_b] = math::closest_points(points(&input["a"]), points(&input["b"]));
    let distance = expected
        .get("distance")
        .map_or_else(|| point(&expected["on_a"]).distance(point(&expected["on_b"])), number);
    assert_near(on_a.distance(on_b), distance, 1e-5);
    if is_unique && !expected["on_a"].is_null() {
        assert_at(on_a, &expected["on_a"]);
        assert_at(on_b, &expected["on_b"]);
    }
}

#[cfg(feature = "mesh")]
#[test]
#[ignore = "needs the data sets"]
fn other_libraries_bugs_are_not_ours() {
    let rows = rows("reported_bugs");
    assert_eq!(rows.len(), 22);
    for row in rows {
        println!("{row}");
        let (kind, input, right) = (row["kind"].as_str().unwrap(), &row["input"], &row["right"]);
        let mut game = Game::new(kind.ends_with("2d"));
        let cast = |game: &mut Game| {
            game.ask(|geometry| {
                geometry.cast_ray(ray(&input["origin"], &input["direction"]), FAR, ALL)
            })
        };
        match kind {
            "segment_intersection_2d" => {
                let expected = right
                    .get("overlap")
                    .map_or(Vec::from_iter(right.get("point").map(point)), |ends| {
                        points::<2>(ends).to_vec()
                    });
                assert_eq!(shared_points(input), expected);
            }
            "segment_segment_closest_3d" => check_closest(input, right, true),
            "point_mesh_closest_3d" => {
                game.spawn_mesh(Cuboid::default(), default());
                assert_eq!(
                    game.ask(|geometry| geometry.nearest(point(&input["point"]), FAR, ALL)),
                    None
                );
            }
            "ray_segment_2d" => {
                game.spawn(wall(&input["segment"]));
                assert_eq!(cast(&mut game).is_some(), right["hit"]);
            }
            "ray_aabb_3d" => {
                let (low, high) = (point(&input["min"]), point(&input["max"]));
                game.spawn_mesh(
                    Mesh::from(Cuboid::from_corners(low, high)).translated_by(low.midpoint(high)),
                    default(),
                );
                assert_eq!(cast(&mut game).is_some(), right["hit"]);
            }
            "ray_plane_3d" => {
                spawn_plane(
                    &mut game,
                    match input.get("center") {
                        Some(centre) => {
                            FlatPlane::new(point(centre), point(&input["normal_unnormalised"]))
                        }
                        None => FlatPlane::new(
                            point(&input["normal"]) * -number(&input["d"]),
                            point(&input["normal"]),
                        ),
                    },
                );
                assert_near(
                    cast(&mut game).map_or(-1.0, |hit| hit.distance),
                    right.get("distance").map_or(-1.0, number),
                    1e-5,
                );
            }
            #[cfg(feature = "mesh")]
            "plane_mesh_section_3d" => {
                let (corners, normal) = (points::<4>(&input["vertices"]), point(&input["normal"]));
                let triangles = input["triangles"].as_array().unwrap().iter();
                let triangles =
                    triangles.map(|it| [0, 1, 2].map(|i| corners[number(&it[i]) as usize]));
                game.spawn_mesh(mesh_of(&Vec::from_iter(triangles)), default());
                let (on_plane, normal) =
                    (normal * number(&input["offset"]), Dir3::new(normal).unwrap());
                let [section] = &game.ask(|geometry| geometry.section(on_plane, normal, ALL))[..]
                else {
                    panic!("it is one line");
                };
                assert!(!section.is_closed);
                assert_eq!(section.points, points::<2>(&right["segment"]));
            }
            #[cfg(not(feature = "mesh"))]
            "plane_mesh_section_3d" => {}
            "shape_cast_2d" if input["radius"].is_null() => {
                game.spawn(wall(&input["segment"]));
                let (half, velocity) =
                    (point(&input["box_half_extents"]), point(&input["velocity"]));
                let body = Rectangle::from_size(2.0 * half.xy());
                let hit = game.ask(|geometry| {
                    geometry.sweep(body, point(&input["start"]), velocity * 100.0, ALL)
                });
                assert_near(
                    hit.unwrap().distance / velocity.length(),
                    number(&right["time"]),
                    1e-4,
                );
            }
            "shape_cast_2d" => {
                game.spawn(wall(&input["segment"]));
                let (body, start, motion) = (
                    Segment::ball(number(&input["radius"])),
                    point(&input["start"]),
                    point(&input["motion"]),
                );
                let (hit, slide) = game.ask(|geometry| {
                    (
                        geometry.sweep(body, start, motion, ALL),
                        geometry.move_and_slide(body, start, motion, ALL),
                    )
                });
                assert_near(hit.unwrap().distance, number(&right["distance"]), 1e-4);
                assert!(
                    hit.unwrap().normal.dot(slide.position - hit.unwrap().point) >= body.radius
                );
            }
            "shape_cast_3d" => {
                game.spawn_mesh(
                    Cuboid { half_size: point(&input["box_half_extents"]) },
                    Transform::from_translation(point(&input["box_center"])),
                );
                for start in points::<2>(&input["starts"]) {
                    let hit = game.ask(|geometry| {
                        geometry.sweep(
                            Segment::ball(number(&input["radius"])),
                            start,
                            point(&input["velocity"]),
                            ALL,
                        )
                    });
                    assert_at(*hit.unwrap().normal, &right["box_normal"]);
                }
            }
            "ecs_same_frame_spawn" | "ecs_same_frame_move" => {
                crate::freshness::check_in(Update, Game::spatial())
            }
            "ecs_despawn_during_contact" => crate::measuring::check_despawn_on_contact(),
            "ecs_hierarchy" => {
                let parent =
                    game.spawn(Transform::from_translation(point(&input["parent_translation"])));
                game.spawn((Segment::ball(number(&input["child_sphere_radius"])), ChildOf(parent)));
                assert_eq!(
                    game.ask(|geometry| geometry.nearest(point(&right["center"]), FAR, ALL))
                        .unwrap()
                        .depth,
                    1.0
                );
            }
            "point_plane_projection_3d" => {
                let turned = Transform::from_rotation(Quat::from_rotation_z(90f32.to_radians()));
                game.spawn((Plane::new(Dir3::new(point(&input["local_normal"])).unwrap()), turned));
                let probe = game
                    .spawn((Probe::default(), Transform::from_translation(point(&input["point"]))));
                game.update();
                assert_at(
                    game.world().get::<PlaneProjections>(probe).unwrap()[0].point,
                    &right["point"],
                );
            }
            _ => panic!("unknown: {kind}"),
        }
    }
}
