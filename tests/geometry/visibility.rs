//! `visible_area` against `line_of_sight`.

use crate::{data, game::*, reference};
use bevy::prelude::*;
use bevy_geometry_probe::prelude::*;

fn is_in_polygon(corners: &[Vec2], point: Vec2) -> bool {
    let crosses = |[a, b]: &[Vec2; 2]| {
        (a.y > point.y) != (b.y > point.y)
            && ((b - a).as_dvec2().perp_dot((point - a).as_dvec2()) > 0.0) == (b.y > a.y)
    };
    loop_of(corners).iter().filter(|side| crosses(side)).count() % 2 == 1
}

/// Returns how many of the points were visible. `blur` is the rounding allowed at the edge.
fn check(game: &mut Game, dice: &mut Dice, region: (Vec3, Vec3), blur: f32, eyes: usize) -> usize {
    let size = region.0.distance(region.1);
    let mut seen = 0;
    game.ask(|geometry| {
        for _ in 0..eyes {
            // Whole numbers put the eye in line with walls.
            let eye = dice.among(region).xy();
            let eye = dice.pick(&[eye, (eye / 8.0).round() * 8.0]);
            let (range, facing, half_angle) = (
                dice.pick(&[FAR, size / 20.0, size / 4.0]),
                dice.dir2(),
                dice.pick(&[0.3, 1.7, 3.0, 4.0]),
            );
            let field = if half_angle > 3.5 {
                FieldOfView::Circle
            } else {
                FieldOfView::Cone { facing, half_angle }
            };
            let area = geometry.visible_area(eye, range, field, ALL);
            let sides = loop_of(area.outline());
            let fan: f32 = area.triangles().map(|[a, b, c]| (b - a).perp_dot(c - a)).sum();
            let shoelace: f32 = sides.iter().map(|[a, b]| (a - eye).perp_dot(b - eye)).sum();
            assert_near(fan, shoelace, f64::from(1e-2 * fan + size * blur));
            for _ in 0..300 {
                let point = eye + dice.dir2() * size * 0.4 * dice.between(0.05, 1.0).powi(3);
                let is_seen = geometry.line_of_sight(eye, point, ALL)
                    && eye.distance(point) <= range
                    && facing.angle_to(point - eye).abs() <= half_angle;
                let to_edge = || {
                    sides
                        .iter()
                        .map(|&side| {
                            bevy_geometry_probe::math::nearest_on_segment(side, point)
                                .point
                                .distance(point)
                        })
                        .fold(FAR, f32::min)
                };
                assert!(
                    area.contains(point) == is_seen || to_edge() <= blur,
                    "{point} from {eye}, {range}, {field:?}"
                );
                assert!(
                    is_in_polygon(area.outline(), point) == is_seen
                        || to_edge() <= blur + 1.1e-4 * eye.distance(point),
                    "{point} from {eye}, {range}, {field:?}"
                );
                seen += usize::from(is_seen);
            }
        }
    });
    seen
}

#[test]
fn it_agrees_among_crossing_walls_balls_and_planes() {
    let mut seen = 0;
    for seed in rounds(30) {
        let (mut game, mut dice) = (Game::planar(), Dice::new(seed));
        for _ in 0..dice.usize(20..90) {
            let (pose, radius) = (dice.pose(100.0, true), dice.pick(&[0.0, 0.0, 3.0]));
            match dice.u8(..30) {
                0 => game.spawn((Plane::new(dice.dir2()), pose)),
                1..4 => game.spawn((Segment::ball(5.0), pose)),
                4..7 => game.spawn((Polyline::from(Rectangle::new(9.0, 20.0)), pose)),
                _ => game.spawn((
                    Segment::new(dice.vec2(20.0), dice.vec2(20.0)).with_radius(radius),
                    pose,
                )),
            };
        }
        seen += check(&mut game, &mut dice, (Vec3::splat(-100.0), Vec3::splat(100.0)), 0.01, 8);
    }
    assert!(seen > 5000);
}

#[test]
fn it_agrees_with_brute_force_among_many_balls_and_capsules() {
    for (seed, (radius, length)) in
        [(0.2, 0.0), (3.0, 0.0), (0.3, 4.0), (2.0, 9.0)].iter().enumerate()
    {
        let (mut game, mut dice) = (Game::planar(), Dice::new(seed as u64));
        for _ in 0..600 {
            // On whole numbers, some touch and some coincide.
            let (start, half) = (dice.vec2(100.0).round(), dice.vec2(*length).round());
            if start.length() > 20.0 {
                game.spawn(Segment::new(start, start + half).with_radius(*radius));
            }
        }
        let pieces = reference::pieces(&mut game);
        let gap = |path: [Vec2; 2]| {
            let path = path.map(|end| end.extend(0.0).as_dvec3());
            let near = pieces.iter().filter(|piece| piece.solid.at_least(path, 0.0) < 1.0);
            near.map(|piece| piece.solid.to_body(path, 0.0)).fold(1.0, f64::min)
        };
        let (eye, range) = (dice.vec2(3.0), 90.0);
        let area = game.ask(|geometry| geometry.visible_area(eye, range, FieldOfView::Circle, ALL));
        let (mut counts, blur) = ([0; 2], 3e-5 + 1e-4 * f64::from(*radius));
        for _ in 0..500 {
            let side = dice.usize(1..area.outline().len());
            let [a, b] = [side - 1, side].map(|corner| area.outline()[corner]);
            assert!(gap([eye, a.midpoint(b)]) >= -blur, "{a} to {b} is hidden");
            assert!(gap([a, a]) <= 3e-5 || a.distance(eye) > range - 1e-4, "{a} is on nothing");
            let point = a + dice.vec2(1.0) * dice.pick(&[1e-3, 1.0, 20.0]);
            let room = gap([eye, point]).min(f64::from(range - point.distance(eye)));
            assert!(room.abs() < 2e-5 || area.contains(point) == (room > 0.0), "{point}: {room}");
            counts[usize::from(room > 0.0)] += 1;
        }
        assert!(counts.iter().all(|&count| count > 100), "{counts:?}");
    }
}

#[test]
fn it_does_not_depend_on_how_the_shapes_came_to_be_there() {
    let mut dice = Dice::new(0);
    let shapes = Vec::from_iter((0..800).map(|_| {
        let (start, radius) = (dice.vec2(60.0).round(), dice.pick(&[0.0, 0.0, 0.5]));
        Segment::new(start, start + dice.vec2(3.0).round()).with_radius(radius)
    }));
    let (mut fresh, mut worn) = (Game::planar(), Game::planar());
    for &shape in &shapes {
        fresh.spawn(shape);
        worn.spawn(shape);
        worn.ask(|_| {});
    }
    for eye in (0..100).map(|_| dice.vec2(70.0)) {
        let look =
            |geometry: &GeometryQuery| geometry.visible_area(eye, FAR, FieldOfView::Circle, ALL);
        assert_eq!(fresh.ask(look), worn.ask(look));
    }
}

#[test]
fn a_room_of_turned_walls_lets_no_light_out() {
    let mut game = Game::planar();
    game.spawn_turned_walls(&loop_of(&Vec::from_iter(RegularPolygon::new(40.0, 50).vertices(0.1))));
    let area =
        game.ask(|geometry| geometry.visible_area(Vec2::splat(7.0), FAR, FieldOfView::Circle, ALL));
    assert!(
        area.outline().len() >= 50
            && area.outline().iter().all(|corner| (39.9..40.001).contains(&corner.length()))
    );
}

#[test]
#[ignore = "needs the data sets"]
fn it_agrees_on_the_levels() {
    for walls in data::LEVELS.map(data::segments) {
        let mut game = Game::planar();
        game.spawn_walls(&walls);
        let region = bounds(walls.as_flattened().iter().map(|end| end.extend(0.0)));
        assert!(check(&mut game, &mut Dice::new(0), region, 0.005, 500) > 5000);
    }
}
