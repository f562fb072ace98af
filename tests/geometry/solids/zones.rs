//! Solids as zones, and their events.

use super::*;
use crate::game::*;

const BOX: Cuboid = Cuboid { half_size: Vec3::splat(2.0) };

/// The events at one entity: whether each was a start, and the other entity.
#[derive(Resource, Default)]
struct Log(Vec<(bool, Entity)>);

fn watch(game: &mut Game, entity: Entity) {
    game.init_resource::<Log>();
    game.entity(entity)
        .observe(|it: On<IntersectionStarted>, mut log: ResMut<Log>| log.0.push((true, it.other)))
        .observe(|it: On<IntersectionEnded>, mut log: ResMut<Log>| log.0.push((false, it.other)));
}

fn next_events(game: &mut Game) -> Vec<(bool, Entity)> {
    game.update();
    core::mem::take(&mut game.world_mut().resource_mut::<Log>().0)
}

/// Games with a zone that covers x from 0 to 48 and y from 0 to 16.
fn zones() -> impl Iterator<Item = (Game, Entity)> {
    [false, true].into_iter().flat_map(|is_grid| {
        both_spaces().map(|mut game| {
            let zone = if is_grid {
                spawn_map(&mut game, &["###"])
            } else {
                game.spawn((Convex::cuboid(48.0, 16.0, 48.0), Transform::from_xyz(24.0, 8.0, 0.0)))
            };
            game.entity(zone).insert(Zone);
            (game, zone)
        })
    })
}

#[test]
fn a_zone_is_found_but_does_not_block_unless_the_filter_says_so() {
    for (mut game, zone) in zones() {
        game.ask(|geometry| {
            let (from, inside, motion) =
                (vec3(-9.0, 8.0, 0.0), vec3(16.0, 8.0, 0.0), Vec3::X * 70.0);
            let with = Filter::default().with_zones();
            let without = Filter::default().without_zones();
            for (filter, blocks, is_found) in
                [(Filter::default(), false, true), (with, true, true), (without, false, false)]
            {
                assert_eq!(geometry.cast_ray(ray(from, motion), FAR, &filter).is_some(), blocks);
                assert_eq!(
                    geometry.sweep_all(BOX, from, motion, &filter).len(),
                    usize::from(blocks)
                );
                let end = geometry.move_and_slide(BOX, from, motion, &filter).position;
                assert_at(end, from.with_x(if blocks { -2.0 } else { 61.0 }));
                let found = Vec::from_iter(is_found.then_some(zone));
                assert_eq!(geometry.overlapping(BOX, inside, &filter), found);
                assert_eq!(geometry.containing(inside, &filter), found);
                assert_eq!(geometry.overlaps(BOX, inside, &filter).is_empty(), !is_found);
                assert_eq!(geometry.nearest(from, FAR, &filter).is_some(), is_found);
            }
        });
    }
}

#[test]
fn a_box_that_crosses_a_zone_starts_once_and_ends_once() {
    for (mut game, zone) in zones() {
        let sword = game.spawn((Convex::from(BOX), Transform::from_xyz(-9.0, 8.0, 0.0)));
        watch(&mut game, sword);
        for x in (-9..60).step_by(3) {
            game.edit::<Transform>(sword).translation.x = x as f32;
            let expected = Vec::from_iter((x == 0 || x == 51).then_some((x == 0, zone)));
            assert_eq!(next_events(&mut game), expected, "at {x}");
        }
    }
}

#[test]
fn digging_and_despawning_end_an_intersection() {
    let mut game = Game::planar();
    let map = spawn_map(&mut game, &["..."]);
    let hero = game.spawn((Convex::from(BOX), Transform::from_xyz(24.0, 8.0, 0.0)));
    watch(&mut game, hero);
    assert_eq!(next_events(&mut game), []);
    for (tile, starts) in [(Tile::FULL, true), (Tile::EMPTY, false), (Tile::FULL, true)] {
        game.edit::<TileGrid>(map).set(uvec2(1, 0), tile);
        assert_eq!(next_events(&mut game), [(starts, map)]);
    }
    game.entity(map).despawn();
    assert_eq!(next_events(&mut game), [(false, map)]);
}

#[test]
fn a_box_wholly_inside_a_solid_or_a_zone_meets_it() {
    let mut game = Game::planar();
    let (room, hero) = (game.spawn_tile(40.0, default()), game.spawn(Convex::from(BOX)));
    watch(&mut game, hero);
    assert_eq!(next_events(&mut game), []);
    game.entity(room).insert(Solid);
    assert_eq!(next_events(&mut game), [(true, room)]);
    game.entity(room).remove::<Solid>();
    assert_eq!(next_events(&mut game), [(false, room)]);
    game.entity(room).insert(Zone);
    assert_eq!(next_events(&mut game), [(true, room)]);
}
