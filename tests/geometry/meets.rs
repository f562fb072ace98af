//! Which pairs are tracked: `Meets`, and the polylines that ask for it.

use crate::{events::EventLog, game::*, reference::checks};
use bevy::prelude::*;
use bevy_geometry_probe::prelude::*;

const ENEMIES: Layers = Layers::layer(1);
const BULLETS: Layers = Layers::layer(2);

/// Every kind of shape, around the origin. All but the last three can be the first of a pair.
fn spawn_kind(game: &mut Game, kind: usize) -> Entity {
    let square = || Polyline::from(Rectangle::new(2.0, 2.0));
    match kind {
        0 => game.spawn(Segment::ball(1.2)),
        1 => game.spawn(Convex::cuboid(2.4, 2.4, 2.4)),
        2 => game.spawn((square(), Zone)),
        3 => game.spawn(square()),
        4 => game.spawn(Plane::new(Dir2::Y)),
        _ => {
            let mut grid = TileGrid::new(UVec3::ONE, Vec3::splat(2.0));
            grid.set(UVec3::ZERO, Tile::FULL);
            game.spawn((grid, Transform::from_translation(Vec3::NEG_ONE)))
        }
    }
}

#[test]
fn a_pair_of_any_kinds_is_tracked_only_if_each_meets_the_other() {
    for (is_planar, kinds) in (0..72).map(|i| (i % 2 == 0, [i / 2 % 6, i / 12])) {
        let mut game = Game::new(is_planar);
        EventLog::keep(&mut game);
        let pair = kinds.map(|kind| spawn_kind(&mut game, kind));
        game.entity(pair[0]).insert(ENEMIES);
        game.entity(pair[1]).insert(BULLETS);
        // Only one of the two changes at a time, and neither moves.
        let mut meets = [None; 2];
        for (side, new) in [
            (0, None),
            (0, Some(BULLETS)),
            (1, Some(BULLETS)),
            (1, Some(ENEMIES)),
            (0, Some(Layers::NONE)),
            (0, None),
            (1, None),
        ] {
            meets[side] = new;
            game.entity(pair[side])
                .remove::<Meets>()
                .insert_if(Meets(new.unwrap_or(ALL)), new.is_some());
            game.update();
            let leads = |i: usize| kinds[i] < 3 || kinds[i] == 3 && meets[i].is_some();
            let accepts = |i: usize| meets[i].is_none_or(|it| it == [BULLETS, ENEMIES][i]);
            let expected = (leads(0) || leads(1)) && accepts(0) && accepts(1);
            let open = EventLog::of(&game).open.len();
            assert_eq!(open, 2 * usize::from(expected), "{kinds:?} with {meets:?}");
        }
    }
}

#[test]
fn crowds_with_random_layers_meet_what_brute_force_finds() {
    for (seed, is_planar) in rounds(4).map(|seed| (seed, seed % 2 == 0)) {
        let (mut game, mut dice) = (Game::new(is_planar), Dice::new(seed));
        let tracked = dice.pick(&[ALL, Layers(0b0111)]);
        game.insert_resource(GeometrySettings { tracked, ..default() });
        let shapes = Vec::from_iter((0..400).map(|i| {
            let entity = match i % 10 {
                0 => game.spawn(Polyline::from(RegularPolygon::new(dice.between(0.2, 4.0), 5))),
                _ => game.spawn(Segment::new(Vec3::ZERO, dice.vec3(1.0)).with_radius(0.6)),
            };
            game.entity(entity)
                .insert((dice.pose(8.0, is_planar), Layers(dice.u32(..16) & dice.u32(..16))))
                .insert_if(Zone, dice.chance(0.3))
                .insert_if(Meets(Layers(dice.u32(..16))), dice.chance(0.7))
                .id()
        }));
        for moving in [0, 3, 40, 600] {
            for _ in 0..moving {
                *game.edit::<Transform>(dice.pick(&shapes)) = dice.pose(8.0, is_planar);
            }
            game.update();
            checks::measurements(&mut game, 1e-3);
            assert!(game.intersections().len() > 30, "{}", game.intersections().len());
        }
    }
}

#[test]
fn bullets_at_one_muzzle_meet_only_the_enemy() {
    for is_convex in [false, true] {
        let mut game = Game::planar();
        for _ in 0..3000 {
            let bullet = game.spawn((BULLETS, Meets(ENEMIES)));
            game.entity(bullet)
                .insert_if(Convex::rectangle(1.0, 1.0), is_convex)
                .insert_if(Segment::ball(1.0), !is_convex);
        }
        let enemy = game.spawn((Segment::ball(1.0), ENEMIES));
        game.update();
        assert_eq!([game.intersections().len(), game.intersections().of(enemy).len()], [3000; 2]);
    }
}

#[test]
fn two_polylines_give_each_crossing_with_both_its_walls() {
    let mut game = Game::planar();
    let zigzag = Polyline::open([vec2(0.0, -1.0), vec2(2.0, 1.0), vec2(4.0, -1.0)]);
    let level = game.spawn(Polyline::open([vec2(-1.0, 0.0), vec2(2.0, 0.0), vec2(6.0, 0.0)]));
    let blade = game.spawn((zigzag, Meets::default()));
    game.update();
    let found = game.intersections().iter().map(|it| (it.entities, it.parts, it.point.x, it.kind));
    let crossing = |part, x| ([blade, level], [part; 2], x, IntersectionKind::Cross);
    assert_eq!(Vec::from_iter(found), [crossing(0, 1.0), crossing(1, 3.0)]);
}

#[test]
fn a_zone_holds_outlines_and_tiles_that_are_wholly_inside() {
    for kind in [2, 3, 5] {
        let mut game = Game::planar();
        let inner = spawn_kind(&mut game, kind);
        let ring = game.spawn((Polyline::from(Annulus::new(4.0, 20.0)), Zone));
        for (x, expected) in [(0.0, 0), (12.0, 1), (40.0, 0)] {
            game.edit::<Transform>(ring).translation.x = x;
            game.update();
            assert_eq!(game.intersections().of(inner).len(), expected, "kind {kind} at {x}");
        }
    }
}

#[cfg(feature = "mesh")]
#[test]
fn a_mesh_takes_the_nearest_meets_up_to_its_owner() {
    let mut game = Game::spatial();
    let above = game.spawn((Transform::IDENTITY, Meets(Layers::NONE)));
    let owner = game.spawn((MeshShape, ChildOf(above)));
    let node = game.spawn((Transform::IDENTITY, ChildOf(owner)));
    let cube = game.add_mesh(Cuboid::from_length(1.0));
    game.spawn((cube, ChildOf(node)));
    game.spawn((Segment::ball(1.0), BULLETS));
    let met = [(above, ENEMIES), (owner, ENEMIES), (node, BULLETS)].map(|(entity, layers)| {
        game.entity(entity).insert(Meets(layers));
        game.update();
        !game.intersections().is_empty()
    });
    assert_eq!(met, [true, false, true]);
}
