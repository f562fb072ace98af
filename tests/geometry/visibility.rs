//! `visible_area` against `line_of_sight`.

use crate::{data, game::*};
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
