//! Sections, against tests of which points of the plane are in the shape.

#[cfg(feature = "mesh")]
mod meshes;

use crate::game::*;
use bevy::{math::DVec3, prelude::*};
use bevy_geometry_probe::prelude::*;
use core::f64::consts::{PI, TAU};

/// A plane, and what it has cut.
struct Cut {
    point: Vec3,
    normal: Dir3,
    sections: Vec<Section>,
}

impl Cut {
    fn new(game: &mut Game, point: Vec3, normal: Dir3) -> Self {
        Self { point, normal, sections: game.ask(|geometry| geometry.section(point, normal, ALL)) }
    }

    fn area(&self) -> f64 {
        self.sections.iter().map(|section| f64::from(section.area(self.normal))).sum()
    }

    fn any_point(&self, dice: &mut Dice, centre: Vec3, reach: f32) -> Vec3 {
        self.point + (centre + dice.vec3(reach) - self.point).reject_from_normalized(*self.normal)
    }

    /// How many times the loops go anticlockwise around a point. `None` if it is `near` a side.
    fn winding(&self, point: Vec3, near: f64) -> Option<i32> {
        let mut angle = 0.0;
        for ends in self.sections.iter().filter(|it| it.is_closed).flat_map(Section::sides) {
            let [a, b]: [DVec3; 2] = ends.map(|end| end.as_dvec3() - point.as_dvec3());
            if a.lerp(b, (a.dot(a - b) / a.distance_squared(b)).clamp(0.0, 1.0)).length() < near {
                return None;
            }
            angle += a.cross(b).dot(self.normal.as_dvec3()).atan2(a.dot(b));
        }
        Some((angle / TAU).round() as i32)
    }

    #[track_caller]
    fn assert_loops(&self) {
        for Section { points, is_closed, .. } in &self.sections {
            assert!(
                *is_closed && points.len() > 2,
                "{points:?} at {} along {}",
                self.point,
                *self.normal
            );
            for point in points {
                assert_near(
                    self.normal.dot(point - self.point),
                    0.0,
                    1e-6 * f64::from(1.0 + point.length()) * 4.0,
                );
            }
        }
    }

    /// Returns how many of the points that it tried are inside.
    #[track_caller]
    fn assert_fills(
        &self,
        dice: &mut Dice,
        (centre, reach): (Vec3, f32),
        mut is_inside: impl FnMut(Vec3) -> bool,
    ) -> usize {
        self.assert_loops();
        let tried = (0..60).filter_map(|_| {
            let point = self.any_point(dice, centre, reach);
            let (winding, expected) =
                (self.winding(point, 1e-3 * f64::from(reach))?, is_inside(point));
            assert_eq!(
                winding,
                i32::from(expected),
                "{point}, cut at {} along {}",
                self.point,
                *self.normal
            );
            Some(usize::from(expected))
        });
        tried.sum()
    }
}

const SIDE: u32 = 4;

/// Random cells of a cube, and planes through the corners, edges and faces of cells.
struct Voxels(Vec<UVec3>);

impl Voxels {
    fn new(dice: &mut Dice) -> Self {
        let cells = (0..SIDE.pow(3)).map(|i| uvec3(i % SIDE, i / SIDE % SIDE, i / SIDE / SIDE));
        Self(cells.filter(|_| dice.chance(0.55)).collect())
    }

    /// Cuts them, as `game` has them at `pose`.
    fn check(&self, game: &mut Game, dice: &mut Dice, pose: Transform) {
        let (to_world, mut inside) = (pose.compute_affine(), 0);
        for round in 0..24 {
            let steps = [
                Vec3::AXES[round % 3] * dice.pick(&[1.0, -1.0]),
                dice.vec3(1.49).round(),
                dice.vec3(1.0),
            ];
            let normal = to_world.matrix3.inverse().transpose() * steps[round / 8];
            let Ok(normal) = Dir3::new(normal) else { continue };
            let cut =
                Cut::new(game, to_world.transform_point3((dice.vec3(2.49) + 2.0).round()), normal);
            let centre = to_world.transform_point3(Vec3::splat(2.0));
            inside += cut.assert_fills(dice, (centre, 3.0), |point| {
                let local = to_world.inverse().transform_point3(point);
                self.0
                    .iter()
                    .any(|cell| (local - cell.as_vec3() - 0.5).abs().max_element() <= 0.5001)
            });
        }
        assert!(inside > 40, "{inside}");
    }
}

#[test]
fn voxels_give_the_outline_of_their_union() {
    for seed in rounds(12) {
        let (mut game, mut dice) = (Game::spatial(), Dice::new(seed));
        let (voxels, mut grid) =
            (Voxels::new(&mut dice), TileGrid::new(UVec3::splat(SIDE), Vec3::ONE));
        voxels.0.iter().for_each(|&cell| grid.set(cell, Tile::FULL));
        let pose = if seed % 2 == 0 { default() } else { dice.pose(5.0, false) };
        game.spawn((grid, pose));
        voxels.check(&mut game, &mut dice, pose);
    }
}

#[test]
fn slopes_and_slabs_merge_with_their_neighbours() {
    let mut inside = 0;
    for seed in rounds(8) {
        let (mut game, mut dice) = (Game::spatial(), Dice::new(seed));
        let mut grid = TileGrid::new(UVec3::splat(SIDE), Vec3::ONE);
        let prism = |profile: &[Vec2]| {
            Convex::hull(profile.iter().flat_map(|it| [it.extend(0.0), it.extend(1.0)]))
        };
        let slope = grid.add_tile(prism(&[Vec2::ZERO, Vec2::X, Vec2::ONE]));
        let slab = grid.add_tile(prism(&[Vec2::ZERO, Vec2::X, vec2(1.0, 0.5), vec2(0.0, 0.5)]));
        for cell in Voxels::new(&mut dice).0 {
            grid.set(cell, dice.pick(&[Tile::FULL, slope, slab]));
        }
        game.spawn(grid);
        for round in 0..20 {
            let normal = if round < 6 { Dir3::AXES[round % 3] } else { dice.dir3() };
            let cut = Cut::new(&mut game, (dice.vec3(3.0) + 4.0).round() / 2.0, normal);
            inside += cut.assert_fills(&mut dice, (Vec3::splat(2.0), 2.5), |point| {
                game.ask(|geometry| geometry.nearest(point, 1e-5, ALL).is_some())
            });
        }
    }
    assert!(inside > 1000, "{inside}");

    // A floor of whole tiles is one rectangle, also where the plane is between two layers.
    let (mut game, mut floor) = (Game::spatial(), TileGrid::new(uvec3(5, 2, 3), Vec3::ONE));
    (0..30).for_each(|i| floor.set(uvec3(i % 5, i / 15, i / 5 % 3), Tile::FULL));
    game.spawn(floor);
    for y in [0.0, 0.5, 1.0, 2.0] {
        let cut = Cut::new(&mut game, Vec3::Y * y, Dir3::Y);
        assert_eq!((cut.sections.len(), cut.sections[0].points.len(), cut.area()), (1, 4, 15.0));
    }
}

#[test]
fn hulls_and_capsules_give_one_loop_on_their_surface() {
    let mut inside = 0;
    for seed in rounds(120) {
        let (mut game, mut dice) = (Game::spatial(), Dice::new(seed));
        let (pose, radius) = (dice.pose(5.0, false), dice.pick(&[0.0, 0.0, 0.3, 1.0]));
        match seed % 3 {
            0 => game.spawn((
                Segment::new(dice.vec3(1.0), dice.vec3(1.0)).with_radius(radius + 0.3),
                pose,
            )),
            1 => game.spawn((Convex::cuboid(1.0, 2.0, 3.0).with_radius(radius), pose)),
            _ => game
                .spawn((Convex::hull((0..12).map(|_| dice.vec3(1.5))).with_radius(radius), pose)),
        };
        let cut = Cut::new(&mut game, pose.translation + dice.vec3(0.6), dice.dir3());
        assert!(cut.sections.len() <= 1);
        game.ask(|geometry| {
            inside += cut.assert_fills(&mut dice, (pose.translation, 2.5), |point| {
                !geometry.containing(point, ALL).is_empty()
            });
            for &point in cut.sections.iter().flat_map(|section| &section.points) {
                let hit = geometry.nearest(point, FAR, ALL).unwrap();
                assert_near(hit.distance + hit.depth, 0.0, 2e-5);
            }
        });
    }
    assert!(inside > 1000, "{inside}");
}

#[test]
fn a_ball_gives_its_circle_and_a_graze_gives_nothing() {
    let mut game = Game::spatial();
    game.spawn(Segment::ball(5.0));
    game.spawn((Convex::cuboid(2.0, 2.0, 2.0), Transform::from_xyz(20.0, 20.0, 0.0)));
    let circle = Cut::new(&mut game, Vec3::Y * 3.0, Dir3::NEG_Y);
    assert_near(circle.area() / (16.0 * PI), 1.0, 2e-4);
    assert!(Cut::new(&mut game, Vec3::Y * 5.0, Dir3::Y).sections.is_empty());
    let diagonal = Dir3::from_xyz(1.0, 1.0, 0.0).unwrap();
    assert!(Cut::new(&mut game, vec3(21.0, 21.0, 0.0), diagonal).sections.is_empty());
    assert_eq!([19.0, 21.0].map(|y| Cut::new(&mut game, Vec3::Y * y, Dir3::Y).area()), [4.0; 2]);
}

#[test]
fn thin_shapes_give_points_and_the_walls_that_lie_in_the_plane() {
    let mut game = Game::spatial();
    let wire = game.spawn(Segment::new(Vec3::NEG_Z, Vec3::Z));
    let corners = [
        [1.0, 0.0, -1.0],
        [1.0, 0.0, 0.0],
        [2.0, 0.0, 0.0],
        [2.0, 1.0, 0.0],
        [2.0, 1.0, 1.0],
        [3.0, 1.0, 0.0],
        [4.0, 1.0, 1.0],
    ];
    let corners = corners.map(Vec3::from);
    let path = game.spawn(Polyline::open(corners));
    let ring = game.spawn((
        Polyline::from(Annulus::new(1.0, 2.0)),
        Transform::from_scale(vec3(-1.0, 1.0, 1.0)),
    ));
    game.spawn(Plane::new(Dir3::X));
    let cut = Cut::new(&mut game, Vec3::ZERO, Dir3::Z);
    let found = Vec::from_iter(cut.sections.iter().map(|it| (it.entity, &it.points[..])));
    assert_eq!(
        found[..3],
        [(wire, &[Vec3::ZERO][..]), (path, &corners[1..4]), (path, &corners[5..6])]
    );
    assert_eq!(Vec::from_iter(found[3..].iter().map(|it| (it.0, it.1.len()))), [(ring, 64); 2]);
    assert_near(cut.area(), 3.0 * PI, 0.02);
}

#[test]
fn in_2d_a_line_gives_chords_and_crossings() {
    let mut game = Game::planar();
    let at = |y| Transform::from_xyz(0.0, y, 7.0);
    let mut grid = TileGrid::new(uvec2(1, 4), Vec2::ONE);
    [0, 1, 3].into_iter().for_each(|y| grid.set(uvec2(0, y), Tile::FULL));
    game.spawn((Segment::ball(1.0), at(0.0)));
    game.spawn((Convex::rectangle(2.0, 4.0), at(10.0)));
    game.spawn((grid, at(20.0)));
    game.spawn((Polyline::from(Rectangle::new(2.0, 2.0)), at(30.0)));
    game.spawn((Polyline::from(Annulus::new(1.0, 2.0)), Solid, at(40.0)));
    let cut = Cut::new(&mut game, Vec3::Z * 3.0, Dir3::X);
    assert!(
        cut.sections
            .iter()
            .all(|it| !it.is_closed && it.points.iter().all(|at| at.xz() == Vec2::ZERO))
    );
    let heights =
        cut.sections.iter().map(|it| Vec::from_iter(it.points.iter().map(|point| point.y)));
    let expected: [&[f32]; 8] = [
        &[-1.0, 1.0],
        &[8.0, 12.0],
        &[20.0, 22.0],
        &[23.0, 24.0],
        &[29.0],
        &[31.0],
        &[38.0, 39.0],
        &[41.0, 42.0],
    ];
    assert_eq!(Vec::from_iter(heights), expected);
    assert!(Cut::new(&mut game, Vec3::ZERO, Dir3::Z).sections.is_empty());
}

#[test]
fn the_filter_counts_and_bad_input_finds_nothing() {
    let mut game = Game::spatial();
    assert!(Cut::new(&mut game, Vec3::ZERO, Dir3::Y).sections.is_empty());
    let [ball, zone] = [
        game.spawn(Segment::ball(1.0)),
        game.spawn((Convex::cuboid(1.0, 1.0, 1.0), Zone, Layers(2))),
    ];
    game.ask(|geometry| {
        let cut = |point, filter: Filter| {
            Vec::from_iter(geometry.section(point, Dir3::Y, filter).iter().map(|it| it.entity))
        };
        assert_eq!(cut(Vec3::X * 1e9, default()), [ball, zone]);
        assert_eq!(cut(Vec3::ZERO, Filter::default().without_zones()), [ball]);
        assert_eq!(
            [cut(Vec3::ZERO, Layers(2).into()), cut(Vec3::ZERO, Filter::ignoring(ball))],
            [[zone]; 2]
        );
        assert!(
            [Vec3::NAN, Vec3::INFINITY, Vec3::X * 1e20]
                .into_iter()
                .all(|it| cut(it, default()).is_empty())
        );
    });
}
