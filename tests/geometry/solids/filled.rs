//! The inside of a solid: what finds it, how a body leaves it, and how it is edited.

use super::*;
use crate::game::*;

const BOX: Cuboid = Cuboid { half_size: Vec3::splat(2.0) };

/// The games in which `spawn_tile` makes a closed surface.
fn games_with_surfaces() -> impl Iterator<Item = Game> {
    both_spaces().into_iter().filter(|game| game.is_planar || cfg!(feature = "mesh"))
}

fn pushed(game: &mut Game, at: Vec3) -> [Vec3; 2] {
    game.ask(|geometry| {
        [Body::from(BOX), Body::from(Sphere::new(2.0))]
            .map(|body| geometry.move_and_slide(body, at, Vec3::ZERO, ALL).position)
    })
}

#[test]
fn solid_fills_a_closed_surface_until_it_is_removed() {
    for mut game in games_with_surfaces() {
        let (shape, at) = (game.spawn_tile(40.0, default()), vec3(12.0, 1.0, 0.0));
        for is_solid in [false, true, false] {
            game.entity(shape).remove::<Solid>().insert_if(Solid, is_solid);
            let (distance, end) = if is_solid { (0.0, at.with_x(22.0)) } else { (8.0, at) };
            game.ask(|geometry| {
                let hit = geometry.cast_ray(ray(at, Vec3::X), FAR, ALL).unwrap();
                assert_near(hit.distance, distance, 1e-4);
                assert_near(geometry.nearest(at, FAR, ALL).unwrap().distance, distance, 1e-4);
                assert_eq!(geometry.sweep(BOX, at, Vec3::X, ALL).is_some(), is_solid);
                assert_eq!(geometry.line_of_sight(at, Vec3::ZERO, ALL), !is_solid);
                assert_eq!(geometry.overlapping(BOX, at, ALL).len(), usize::from(is_solid));
                assert_eq!(geometry.overlaps(BOX, at, ALL).is_empty(), !is_solid);
                assert_eq!(geometry.containing(at, ALL), [shape]);
            });
            pushed(&mut game, at).into_iter().for_each(|found| assert_at(found, end));
        }
    }
}

#[test]
fn a_body_in_a_block_is_pushed_to_the_nearest_free_place() {
    for kind in ["tiles", "boxes", "overlapping boxes", "solids"] {
        for mut game in both_spaces() {
            let is_planar = game.is_planar;
            println!("{kind}, planar: {is_planar}");
            if kind == "solids" && !is_planar && !cfg!(feature = "mesh") {
                continue;
            }
            let size = uvec3(5, 5, if is_planar { 1 } else { 5 });
            let mut grid = empty_grid(is_planar, size);
            for cell in cells(size) {
                let pose = Transform::from_translation((cell.as_vec3() + 0.5) * CELL);
                match kind {
                    "tiles" => grid.set(cell, Tile::FULL),
                    "solids" => {
                        let tile = game.spawn_tile(CELL, pose);
                        game.entity(tile).insert(Solid);
                    }
                    _ => _ = game.spawn((Convex::cuboid(CELL, CELL, CELL), pose)),
                }
            }
            game.spawn(grid);
            if kind == "overlapping boxes" {
                game.spawn((
                    Convex::cuboid(50.0, 50.0, 50.0),
                    Transform::from_xyz(40.0, 40.0, 40.0),
                ));
            }
            for (at, end) in [
                (vec2(17.0, 40.0), vec2(-2.0, 40.0)),
                (vec2(33.0, 75.0), vec2(33.0, 82.0)),
                (vec2(48.0, 16.0), vec2(48.0, -2.0)),
                (vec2(50.0, 41.0), vec2(82.0, 41.0)),
            ] {
                let [at, end] = [at, end].map(|point| flatten(is_planar, point.extend(40.0)));
                pushed(&mut game, at).into_iter().for_each(|found| assert_at(found, end));
            }
        }
    }
}

#[test]
fn a_tile_that_is_set_is_seen_by_the_next_system() {
    #[derive(Resource, Default)]
    struct Seen(Vec<Option<UVec3>>);
    let mut game = Game::planar();
    game.spawn(TileGrid::new(uvec2(300, 70), vec2(16.0, 8.0)));
    let edits = [(290, Tile::FULL), (7, Tile::FULL), (7, Tile::EMPTY), (290, Tile::EMPTY)];
    let edit = move |mut grid: Single<&mut TileGrid>, seen: Res<Seen>| {
        let (x, tile) = edits[seen.0.len()];
        grid.set(ivec2(x, 65), tile);
    };
    let look = |geometry: GeometryQuery, grid: Single<&TileGrid>, mut seen: ResMut<Seen>| {
        let hit = geometry.cast_ray(Ray2d::new(vec2(-5.0, 524.0), Dir2::X), FAR, ALL);
        seen.0.push(hit.map(|hit| grid.cell_of(hit.part)));
    };
    game.init_resource::<Seen>().add_systems(Update, (edit, look).chain());
    (0..4).for_each(|_| game.update());
    let [far, near] = [290, 7].map(|x| Some(uvec3(x, 65, 0)));
    assert_eq!(game.world().resource::<Seen>().0, [far, near, far, None]);
}

#[test]
fn an_edited_convex_is_seen() {
    for mut game in both_spaces() {
        let shape = game.spawn(Convex::from(BOX));
        let distance = |game: &mut Game| {
            game.ask(|geometry| geometry.nearest(Vec3::X * 10.0, FAR, ALL).map(|it| it.distance))
        };
        assert_near(distance(&mut game).unwrap(), 8.0, 1e-4);
        game.edit::<Convex>(shape).radius = 1.0;
        assert_near(distance(&mut game).unwrap(), 7.0, 1e-4);
        game.edit::<Transform>(shape).scale = vec3(1.0, 3.0, 1.0);
        assert_near(distance(&mut game).unwrap(), 5.0, 1e-4);
        game.entity(shape).remove::<Convex>();
        assert_eq!(distance(&mut game), None);
    }
}

#[test]
fn front_only_passes_through_back_faces() {
    for mut game in games_with_surfaces() {
        let [room, target] =
            [0.0, 60.0].map(|x| game.spawn_tile(40.0, Transform::from_xyz(x, 0.0, 0.0)));
        let is_planar = game.is_planar;
        game.ask(|geometry| {
            let (front, at, motion) = (Filter::default().front_only(), Vec3::Y, Vec3::X * 99.0);
            let (ray, named) = (ray(at, motion), |hit: Hit| (hit.entity, hit.side));
            assert_eq!(geometry.cast_ray(ray, FAR, ALL).map(named), Some((room, Side::Back)));
            for hits in [
                Vec::from_iter(geometry.cast_ray(ray, FAR, &front)),
                geometry.cast_ray_all(ray, FAR, &front),
                geometry.ricochet(ray, 50.0, &front).collect(),
                Vec::from_iter(geometry.sweep(BOX, at, motion, &front)),
                geometry.sweep_all(BOX, at, motion, &front),
            ] {
                assert_eq!(Vec::from_iter(hits.into_iter().map(named)), [(target, Side::Front)]);
            }
            assert_at(geometry.move_and_slide(BOX, at, motion, &front).position, at.with_x(38.0));
            let outside = at.with_x(30.0);
            assert!(geometry.line_of_sight(at, outside, &front));
            assert!(!geometry.line_of_sight(outside, at, &front));
            assert_eq!(geometry.overlapping(BOX, at.with_x(19.0), &front), [room]);
            if is_planar {
                let area = geometry.visible_area(at.xy(), 99.0, FieldOfView::Circle, &front);
                assert!(area.contains(outside.xy()) && !area.contains(vec2(50.0, 1.0)));
            }
        });
    }
}
