//! Nothing slips through a shared vertex or edge.

use crate::game::*;
use bevy::prelude::*;
use bevy_geometry_probe::prelude::*;

const ORIGINS: [f32; 2] = [0.0, 1e5];

/// A room whose every corner can be seen from near its centre.
fn star_room(dice: &mut Dice, centre: Vec2) -> Vec<Vec2> {
    let count = dice.usize(5..40);
    (0..count)
        .map(|i| {
            centre
                + Vec2::from_angle(i as f32 * core::f32::consts::TAU / count as f32)
                    * dice.between(30.0, 60.0)
        })
        .collect()
}

fn build_room(corners: &[Vec2], style: u64) -> Game {
    let mut game = Game::planar();
    match style % 3 {
        0 => _ = game.spawn(Polyline::closed(corners.iter().copied())),
        1 => _ = game.spawn_walls(&loop_of(corners)),
        _ => game.spawn_turned_walls(&loop_of(corners)),
    }
    game
}

#[test]
fn no_ray_leaves_a_room() {
    for (offset, style) in
        ORIGINS.into_iter().flat_map(|offset| (0..3).map(move |style| (offset, style)))
    {
        let mut dice = Dice::new(style);
        for _ in rounds(50) {
            let corners = star_room(&mut dice, Vec2::splat(offset));
            let walls = loop_of(&corners);
            build_room(&corners, style).ask(|geometry| {
                for _ in 0..20_000 {
                    let (from, [a, b]) = (dice.vec2(1.0) + offset, dice.pick(&walls));
                    let ray = towards(from, dice.pick(&[a, a, a.midpoint(b)]));
                    assert!(
                        geometry.cast_ray(ray, FAR, ALL).is_some(),
                        "{ray:?} leaks in style {style}"
                    );
                }
            });
        }
    }
}

#[test]
fn touching_is_decided_exactly_at_the_identity() {
    let mut game = Game::planar();
    game.spawn(Segment::new(vec2(3.0, 3.0), vec2(3.0, 9.0)));
    game.ask(|geometry| {
        let distance = |ray| geometry.cast_ray(ray, FAR, ALL).map(|hit| hit.distance);
        assert_eq!(distance(Ray2d::new(vec2(0.0, 3.0), Dir2::X)), Some(3.0));
        assert_eq!(distance(Ray2d::new(vec2(0.0, 3f32.next_down()), Dir2::X)), None);
        assert_eq!(distance(Ray2d::new(vec2(3.0, 0.0), Dir2::Y)), Some(3.0));
        assert_eq!(distance(Ray2d::new(vec2(3.0, 5.0), Dir2::NEG_X)), Some(0.0));
        assert_eq!(distance(Ray2d::new(vec2(3f32.next_down(), 5.0), Dir2::NEG_X)), None);
        assert!(distance(Ray2d::new(Vec2::ZERO, Dir2::NORTH_EAST)).is_some());
        assert!(!geometry.line_of_sight(vec2(0.1, 0.7), vec2(3.0, 4.1), ALL));
        assert!(geometry.line_of_sight(vec2(0.1, 0.7), vec2(3f32.next_down(), 4.1), ALL));
    });
}

#[test]
fn a_ray_aimed_at_a_thin_segment_in_3d_hits_it() {
    let mut dice = Dice::new(0);
    for offset in [0.0, 1e5].into_iter().cycle().take(40) {
        let (mut game, [a, b]) = (Game::spatial(), [(); 2].map(|()| dice.vec3(50.0) + offset));
        game.spawn(Segment::new(a, b));
        game.ask(|geometry| {
            for _ in 0..500 {
                let (from, to) = (dice.vec3(500.0) + offset, a.lerp(b, dice.f32()));
                let aside = (to - from).cross(b - a).normalize() * (0.01 + 1e-5 * offset);
                let hits = [to, to + aside].map(|to| {
                    geometry
                        .cast_ray(Ray3d::new(from, Dir3::new(to - from).unwrap()), FAR, ALL)
                        .is_some()
                });
                assert!(
                    hits[0]
                        && (!hits[1]
                            || (to - from).normalize().dot((b - a).normalize()).abs() > 0.99)
                );
            }
        });
    }
}

#[test]
fn a_ricochet_stays_in_a_room_with_sharp_corners() {
    let half_angle = 5f32.to_radians().tan();
    for (offset, style) in
        ORIGINS.into_iter().flat_map(|offset| (0..3).map(move |style| (offset, style)))
    {
        let turn = Vec2::from_angle(0.4 * style as f32);
        let corners = [
            vec2(100.0, 0.0),
            vec2(0.0, 100.0 * half_angle),
            vec2(-100.0, 0.0),
            vec2(0.0, -100.0 * half_angle),
        ]
        .map(|corner| turn.rotate(corner) + offset);
        let centre = Vec2::splat(offset);
        build_room(&corners, style).ask(|geometry| {
            for ray in [
                towards(centre, corners[0]),
                towards(centre, corners[1]),
                towards(centre + Vec2::ONE, corners[2]),
                Ray2d::new(centre, Dir2::new(vec2(0.3, 0.9)).unwrap()),
            ] {
                let mut distances = Vec::new();
                for hit in geometry.ricochet(ray, FAR, ALL).take(100_000) {
                    let local = Vec2::new(turn.x, -turn.y).rotate(hit.point - offset).abs();
                    assert!(
                        local.x * half_angle + local.y <= 100.0 * half_angle + 1e-3 + 1e-6 * offset
                    );
                    assert_eq!(hit.side, Side::Back, "struck from outside");
                    distances.push(hit.distance);
                }
                assert_eq!(distances.len(), 100_000, "{ray:?} got out in style {style}");
                assert!(
                    distances.is_sorted()
                        && distances.chunks(100).all(|run| run[99] - run[0] > 100.0),
                    "{ray:?} stalled"
                );
            }
        });
    }
}

#[test]
fn a_ricochet_reflects_and_adds_up() {
    let mut game = Game::planar();
    game.spawn_walls(&[[vec2(0.0, 0.0), vec2(1.0, 0.0)], [vec2(1.0, 0.0), vec2(9.0, 0.0)]]);
    game.spawn((Plane::new(Dir2::Y), Transform::from_xyz(0.0, 1.0, 0.0)));
    let ball = game.spawn((Segment::ball(0.2), Transform::from_xyz(-5.0, 0.5, 0.0)));
    game.ask(|geometry| {
        // It starts on one mirror and is aimed at a joint in the other.
        let mut beam = geometry.ricochet(Ray2d::new(Vec2::Y, Dir2::SOUTH_EAST), 5.0, ALL);
        let hits: Vec<_> = beam.by_ref().collect();
        let (onward, left) = beam.onward().unwrap();
        assert!(onward.abs_diff_eq(*Dir2::NORTH_EAST, 1e-6));
        assert_near(left, 5.0 - 18f32.sqrt(), 1e-5);
        assert_eq!(hits.len(), 3);
        for (hit, x) in hits.iter().zip([1.0, 2.0, 3.0]) {
            assert!(hit.point.abs_diff_eq(vec2(x, 1.0 - x % 2.0), 1e-5), "{hit:?}");
            assert_near(hit.distance, x * 2f32.sqrt(), 1e-5);
        }
        let trapped: Vec<_> = geometry
            .ricochet(Ray2d::new(vec2(-5.1, 0.5), Dir2::X), FAR, ALL)
            .map(|hit| (hit.entity, hit.distance))
            .collect();
        assert_eq!(trapped, [(ball, 0.0)]);
    });
}

#[test]
fn a_ricochet_from_a_hit_point_leaves_that_mirror() {
    let mut dice = Dice::new(0);
    for style in 0..30 {
        let corners = star_room(&mut dice, Vec2::splat(100.0));
        build_room(&corners, style).ask(|geometry| {
            for _ in 0..200 {
                let ray = Ray2d::new(Vec2::splat(100.0), dice.dir2());
                let hit = geometry.cast_ray(ray, FAR, ALL).unwrap();
                let onward =
                    Ray2d::new(hit.point, Dir2::new(ray.direction.reflect(*hit.normal)).unwrap());
                let next = geometry.ricochet(onward, FAR, ALL).next().expect("it stays inside");
                assert_ne!((next.entity, next.part), (hit.entity, hit.part));
            }
        });
    }
}

/// Casts the rays in every way. Each must find the floor, whose normal is `up`, at its `distance`.
fn check_floor(game: &mut Game, rays: &[(Ray3d, f32)], up: Vec3, tolerance: f64) {
    game.ask(|geometry| {
        let mut batch = Vec::new();
        geometry.cast_rays(&Vec::from_iter(rays.iter().map(|ray| ray.0)), FAR, ALL, &mut batch);
        for (&(ray, distance), batched) in rays.iter().zip(batch) {
            let hit = geometry.cast_ray(ray, FAR, ALL).unwrap();
            assert!(hit.normal.dot(up) > 0.999 && hit.side == Side::Front, "{ray:?}: {hit:?}");
            assert_near(hit.distance, distance, tolerance);
            let all = geometry.cast_ray_all(ray, FAR, ALL);
            assert_eq!([batched, all.first().copied()], [Some(hit); 2], "{ray:?}");
            assert!(all.is_sorted_by_key(|hit| hit.distance));
            let at_seam = all.iter().take_while(|other| other.distance == hit.distance);
            // A wall that is seen edge on has no normal of its own to be told by.
            let at_seam = at_seam.filter(|hit| hit.normal.dot(*ray.direction) > -0.9999);
            assert!(at_seam.is_sorted_by_key(|hit| hit.normal.dot(up) < 0.999), "{all:?}");
        }
    });
}

/// Rays at the seams of a floor of tiles of that size, whose top is at y = 0 in `floor`'s space.
fn rays_at_seams(dice: &mut Dice, floor: Transform, size: f32, depth: f32) -> Vec<(Ray3d, f32)> {
    let ray = |_| {
        let mut whole = |reach: i8| f32::from(dice.i8(-reach..=reach));
        let (seam, lean) = (vec3(whole(2), 0.0, whole(2)), vec3(whole(2), 1.0, whole(2)));
        let to = seam + Vec3::Z * dice.pick(&[0.0, 0.5, 0.3]);
        let any = dice.vec3(3.0).with_y(1.0);
        let from = to + dice.pick(&[lean, any]) * dice.pick(&[0.5, 1.0, 7.0]);
        let [from, to] = [from, to].map(|point| floor * (point * vec3(size, size, size * depth)));
        (Ray3d::new(from, Dir3::new(to - from).unwrap()), from.distance(to))
    };
    (0..500).map(ray).collect()
}

#[test]
fn a_ray_at_a_seam_of_one_polyline_hits_the_floor() {
    let mut dice = Dice::new(0);
    let square = |x: i8| {
        let corners = [vec2(0.0, -1.0), vec2(1.0, -1.0), vec2(1.0, 0.0), Vec2::ZERO];
        loop_of(&corners.map(|corner| (corner + Vec2::X * f32::from(x)) * 16.0))
    };
    for is_one_entity in [true, false] {
        let (mut game, mut walls) = (Game::planar(), Vec::from_iter((-4..4).flat_map(square)));
        dice.shuffle(&mut walls);
        if is_one_entity {
            game.spawn(Polyline::from_segments(walls));
        } else {
            game.spawn_walls(&walls);
        }
        check_floor(&mut game, &rays_at_seams(&mut dice, default(), 16.0, 0.0), Vec3::Y, 1e-3);
    }
}

#[test]
fn a_ray_at_a_seam_of_posed_tiles_hits_the_floor() {
    for seed in rounds(24) {
        let is_planar = seed % 2 == 0 || !cfg!(feature = "mesh");
        let (mut game, mut dice) = (Game::new(is_planar), Dice::new(seed));
        let size = dice.pick(&[1.0, 1.7, 16.0]);
        let floor = match seed % 3 {
            0 => Transform::IDENTITY,
            // The first tile is then at the identity, and has no margin.
            1 => Transform::from_translation(vec3(-0.5, 0.5, -0.5) * size),
            _ => dice.pose(50.0 * size, is_planar).with_scale(Vec3::ONE),
        };
        let rows = if is_planar { 0..1 } else { -4..4 };
        let mut cells = Vec::from_iter(rows.flat_map(|z| (-4..4).map(move |x| ivec3(x, -1, z))));
        dice.shuffle(&mut cells);
        for cell in cells {
            let quarters = if seed < 12 { 0.0 } else { f32::from(dice.u8(..4)) };
            let pose = Transform::from_translation((cell.as_vec3() + 0.5) * size)
                .with_rotation(Quat::from_rotation_z(quarters * core::f32::consts::FRAC_PI_2));
            game.spawn_tile(size, floor * pose);
        }
        let rays = rays_at_seams(&mut dice, floor, size, f32::from(!is_planar));
        check_floor(&mut game, &rays, *floor.up(), 1e-3 * f64::from(size));
    }
}

#[test]
fn an_endless_ray_along_a_plane_never_meets_it() {
    let mut dice = Dice::new(0);
    for round in 0..50 {
        let pose = if round == 0 { Transform::IDENTITY } else { dice.pose(5.0, false) };
        let (mut game, pose) = (Game::spatial(), pose.with_scale(Vec3::ONE));
        game.spawn((Plane::new(Dir3::Y), pose));
        let ray = Ray3d::new(pose * Vec3::Y, pose.right());
        game.ask(|geometry| {
            assert_eq!(geometry.cast_ray(ray, FAR, ALL), None);
            assert_eq!(geometry.ricochet(ray, FAR, ALL).next(), None);
        });
    }
}

#[cfg(feature = "mesh")]
mod meshes {
    use super::*;

    #[test]
    fn no_ray_passes_between_floor_tiles() {
        let mut dice = Dice::new(0);
        for offset in ORIGINS {
            let (mut game, size) = (Game::spatial(), 1.7);
            let tile = game.add_mesh(Plane3d::new(Vec3::Y, Vec2::splat(size / 2.0)));
            let floor = Transform::from_translation(Vec3::splat(offset))
                .with_rotation(Quat::from_euler(EulerRot::YXZ, 0.6, 0.2, 0.0));
            for (x, z) in (-10..=10).flat_map(|x| (-10..=10).map(move |z| (x as f32, z as f32))) {
                let turn =
                    Quat::from_rotation_y(dice.pick(&[0.0, 90f32, 180.0, 270.0]).to_radians());
                game.spawn((
                    MeshShape,
                    tile.clone(),
                    floor * Transform::from_xyz(x * size, 0.0, z * size).with_rotation(turn),
                ));
            }
            game.ask(|geometry| {
                for _ in rounds(1_000_000) {
                    let [seam, other] = [(); 2].map(|()| (f32::from(dice.i8(-9..9)) + 0.5) * size);
                    let along = if dice.bool() { other } else { dice.between(-15.0, 15.0) };
                    let to = floor * dice.pick(&[vec3(seam, 0.0, along), vec3(along, 0.0, seam)]);
                    let from = to + floor.up() * 12.0 + dice.vec3(5.0);
                    assert!(
                        geometry
                            .cast_ray(Ray3d::new(from, Dir3::new(to - from).unwrap()), FAR, ALL)
                            .is_some(),
                        "{from} to {to}"
                    );
                }
            });
        }
    }

    #[test]
    fn a_ray_at_a_seam_of_merged_cubes_hits_the_floor() {
        let cube = |cell: IVec3| Mesh::from(Cuboid::default()).translated_by(cell.as_vec3() + 0.5);
        let mut cubes = (-4..4).flat_map(|z| (-4..4).map(move |x| cube(ivec3(x, -1, z))));
        let mut merged = cubes.next().unwrap();
        cubes.for_each(|cube| merged.merge(&cube).unwrap());
        for seed in rounds(8) {
            let (mut game, mut dice) = (Game::spatial(), Dice::new(seed));
            let floor = if seed == 0 { Transform::IDENTITY } else { dice.pose(20.0, false) };
            game.spawn_mesh(merged.clone(), floor);
            let up = floor.up() * floor.scale.y.signum();
            check_floor(&mut game, &rays_at_seams(&mut dice, floor, 1.0, 1.0), up, 1e-3);
        }
    }

    fn check_closed(triangles: &[[Vec3; 3]], count: usize) {
        let region = bounds(triangles.as_flattened().iter().copied());
        let scale = 100.0 / region.0.distance(region.1);
        let far = Transform::from_translation(Vec3::splat(1e5)).with_scale(Vec3::splat(scale));
        let baked: Vec<[Vec3; 3]> =
            triangles.iter().map(|corners| corners.map(|corner| far * corner)).collect();
        let turned = far.with_rotation(Quat::from_rotation_x(1.0)).with_scale(vec3(
            scale,
            -2.0 * scale,
            scale,
        ));
        for (triangles, pose) in
            [(triangles, Transform::IDENTITY), (&baked, Transform::IDENTITY), (triangles, turned)]
        {
            let (mut game, mut dice) = (Game::spatial(), Dice::new(0));
            let region = bounds(triangles.as_flattened().iter().copied());
            game.spawn_mesh(mesh_of(triangles), pose);
            game.ask(|geometry| {
                let is_inside = |point: &Vec3| {
                    geometry.containing(*point, ALL).len() == 1
                        && geometry.nearest(*point, 0.1 / scale.max(1.0), ALL).is_none()
                };
                let starts: Vec<Vec3> = (0..100_000)
                    .map(|_| pose * dice.among(region))
                    .filter(is_inside)
                    .take(500)
                    .collect();
                let mut aim = || {
                    let (from, [a, b, _]) = (dice.pick(&starts), dice.pick(triangles));
                    Ray3d::new(
                        from,
                        Dir3::new(pose * dice.pick(&[a, b, a.midpoint(b)]) - from).unwrap(),
                    )
                };
                let rays: Vec<Ray3d> = (0..count).map(|_| aim()).collect();
                assert_eq!(
                    rays.iter().find(|&&ray| geometry.cast_ray(ray, FAR, ALL).is_none()),
                    None
                );
                for &ray in &rays[..20] {
                    assert_eq!(
                        geometry.ricochet(ray, FAR, ALL).take(1000).count(),
                        1000,
                        "{ray:?}"
                    );
                }
            });
        }
    }

    #[test]
    fn no_ray_leaves_a_ball_of_triangles() {
        let mesh = Sphere::new(1.3).mesh().ico(5).unwrap();
        check_closed(
            &Vec::from_iter(mesh.triangles().unwrap().map(|triangle| triangle.vertices)),
            30_000,
        );
    }

    #[test]
    #[ignore = "needs the data sets"]
    fn no_ray_leaves_spot_or_the_koala() {
        check_closed(&crate::data::triangles("spot"), 1_000_000);
        check_closed(&crate::data::triangles("koala"), 1_000_000);
    }
}
