//! A flat run of tiles, boxes, outlines or triangles behaves as one surface.

use super::{scenes::Specimen, *};
use crate::game::*;

const HALF: Vec3 = vec3(6.0, 8.0, 6.0);

/// Runs a check on floors of each kind, two cells thick, with their tops at y = 0 and seams at
/// every multiple of 16 in x and z. The check is given a name, and whether the floor is planar.
fn on_each_floor(check: impl Fn(&GeometryQuery, &str, bool)) {
    for is_planar in [true, false] {
        let size = uvec3(16, 2, if is_planar { 1 } else { 6 });
        let origin = flatten(is_planar, vec3(-8.0, -2.0, -3.0) * CELL);
        for kind in ["tiles", "boxes", "surfaces", "solids"] {
            if matches!(kind, "surfaces" | "solids") && !is_planar && !cfg!(feature = "mesh") {
                continue;
            }
            let (mut game, mut grid) = (Game::new(is_planar), empty_grid(is_planar, size));
            for cell in cells(size) {
                let centre = flatten(is_planar, origin + (cell.as_vec3() + 0.5) * CELL);
                let pose = Transform::from_translation(centre);
                match kind {
                    "tiles" => grid.set(cell, Tile::FULL),
                    "boxes" => _ = game.spawn((Convex::cuboid(CELL, CELL, CELL), pose)),
                    _ => {
                        let tile = game.spawn_tile(CELL, pose);
                        game.entity(tile).insert_if(Solid, kind == "solids");
                    }
                }
            }
            game.spawn((grid, Transform::from_translation(origin)));
            let name = format!("{kind}, planar: {is_planar}");
            game.ask(|geometry| check(geometry, &name, is_planar));
        }
    }
}

fn is_up(hit: &Hit) -> bool {
    hit.normal.abs_diff_eq(Vec3::Y, 1e-4)
}

/// Points on the seams, and 45° headings down onto them.
fn diagonals(is_planar: bool) -> impl Iterator<Item = (Vec3, Vec3)> {
    let headings = [Vec3::X, Vec3::NEG_X, Vec3::Z, vec3(-1.0, 0.0, -1.0), Vec3::ZERO];
    (-2..=2).flat_map(move |x| {
        let seams = [0.0, 5.0].map(|z| flatten(is_planar, vec3(x as f32 * CELL, 0.0, z)));
        seams.into_iter().flat_map(move |seam| {
            headings.map(|heading| (seam, flatten(is_planar, heading - Vec3::Y)))
        })
    })
}

#[test]
fn a_pressed_box_loses_no_speed() {
    on_each_floor(|geometry, name, is_planar| {
        let tilted = Quat::from_rotation_z(0.4);
        let spun = if is_planar { tilted.inverse() } else { Quat::from_rotation_y(0.7) };
        for turn in [Quat::IDENTITY, tilted, spun] {
            let body = Specimen::cuboid(HALF, turn, is_planar);
            let slide = |at, by| geometry.move_and_slide(body.body(), at, by, ALL);
            for (speed, press, drift) in
                [(2.0, 2.0, 0.0), (-3.7, 0.1, 0.1), (16.0, 90.0, 0.1), (-160.0, 9.0, 0.0)]
            {
                let along = flatten(is_planar, vec3(speed, 0.0, speed * drift));
                let above = vec3(-86.0 * f32::signum(speed), 20.0, 0.0);
                let mut at = slide(above, Vec3::NEG_Y * 20.0).position;
                for _ in 0..(160.0 / speed.abs()) as usize {
                    let moved = slide(at, along - Vec3::Y * press);
                    assert!(
                        (moved.position - at).abs_diff_eq(along, 0.01)
                            && moved.clip(along).abs_diff_eq(along, 0.01)
                            && moved.contacts.iter().all(is_up),
                        "{name}: {body:?} from {at:?} by {along}, pressed by {press}: {moved:?}"
                    );
                    at = moved.position;
                }
            }
        }
    });
}

#[test]
fn a_box_sweeps_along_the_floor_that_it_touches() {
    on_each_floor(|geometry, name, _| {
        let (body, at) = (Cuboid::from_size(2.0 * HALF), vec3(-86.0, HALF.y, 0.0));
        let hits = geometry.sweep_all(body, at, Vec3::X * 170.0, ALL);
        assert!(hits.iter().all(is_up), "{name}: {hits:?}");
        let slide = geometry.move_and_slide(body, at, Vec3::X * 170.0, ALL);
        assert!(slide.position.abs_diff_eq(at + Vec3::X * 170.0, 0.01), "{name}: {slide:?}");
    });
}

#[test]
fn a_corner_that_lands_on_a_seam_meets_the_top() {
    on_each_floor(|geometry, name, is_planar| {
        for (seam, heading) in diagonals(is_planar) {
            let at = flatten(is_planar, seam - heading * (HALF + 8.0));
            let hit = geometry.sweep(Cuboid::from_size(2.0 * HALF), at, heading * 16.0, ALL);
            assert!(
                hit.is_some_and(
                    |it| is_up(&it) && (it.distance - 8.0 * heading.length()).abs() < 0.01
                ),
                "{name}: from {at} along {heading}: {hit:?}"
            );
        }
    });
}

#[test]
fn a_ray_at_a_seam_meets_the_top_and_bounces_off_it() {
    on_each_floor(|geometry, name, is_planar| {
        for (seam, heading) in diagonals(is_planar) {
            let ray = ray(seam - heading * 8.0, heading);
            let is_right = |hit: &Hit| is_up(hit) && hit.point.abs_diff_eq(seam, 1e-3);
            let hit = geometry.cast_ray(ray, FAR, ALL);
            assert!(hit.as_ref().is_some_and(is_right), "{name}: {ray:?}: {hit:?}");
            let bounces = Vec::from_iter(geometry.ricochet(ray, 500.0, ALL).take(3));
            assert!(bounces.len() == 1 && is_right(&bounces[0]), "{name}: {ray:?}: {bounces:?}");
        }
    });
}

#[test]
fn a_sunken_box_is_told_to_go_up() {
    on_each_floor(|geometry, name, is_planar| {
        // At 5.75, the box is less deep in the next tile from the side than from above.
        for (x, z) in [(0.0, 0.0), (5.75, 8.0), (-5.75, 5.75), (6.0, 6.0), (8.0, 8.0)] {
            let at = flatten(is_planar, vec3(x, HALF.y - 1.0, z));
            let hits = geometry.overlaps(Cuboid::from_size(2.0 * HALF), at, ALL);
            assert!(
                hits.first().is_some_and(|hit| (hit.depth - 1.0).abs() < 1e-3)
                    // Hollow tiles have two-sided walls between them, which the box does overlap.
                    && (name.starts_with("surfaces") || hits.iter().all(is_up)),
                "{name}: at {at}: {hits:?}"
            );
        }
    });
}

#[test]
fn a_ricochet_never_leaves_a_room_of_tiles() {
    for is_planar in [true, false] {
        let (mut game, mut dice) = (Game::new(is_planar), Dice::new(0));
        let size = uvec3(6, 6, if is_planar { 1 } else { 6 });
        let mut grid = empty_grid(is_planar, size);
        for cell in cells(size) {
            // The walls meet only at their edges, so a ray into a corner has no tile behind it.
            let borders = (0..if is_planar { 2 } else { 3 }).filter(|&axis| cell[axis] % 5 == 0);
            grid.set(cell, if borders.count() == 1 { Tile::FULL } else { Tile::EMPTY });
        }
        game.spawn(grid);
        game.ask(|geometry| {
            for seed in rounds(100) {
                let from = flatten(is_planar, dice.vec3(3.0).round() * 8.0 + 48.0);
                let heading = flatten(is_planar, dice.vec3(1.0));
                let ray = ray(
                    from,
                    if seed % 2 == 0 { heading } else { flatten(is_planar, heading.signum()) },
                );
                let hits = Vec::from_iter(geometry.ricochet(ray, FAR, ALL).take(60));
                let is_inside =
                    |hit: &Hit| flatten(is_planar, hit.point - 48.0).abs().max_element() < 32.01;
                assert!(
                    hits.len() == 60 && hits.iter().all(is_inside) && hits[59].distance > 500.0,
                    "planar: {is_planar}, {ray:?}: {hits:?}"
                );
            }
        });
    }
}
