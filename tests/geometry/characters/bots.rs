//! Bots that wander and jump are never inside anything, never hang, never shake, and on the ground
//! never go further than they ask.

use super::*;
use std::collections::BTreeMap;

const BOTS: usize = 100;
/// An overlap or a shake below this is only the skin.
const SKIN: f32 = 5e-4;
/// Where a capsule meets a gap of exactly its own size, restoring the skin moves it up to this far.
const WEDGE_SKIN: f32 = 1.5e-3;

#[derive(Default)]
struct Bot {
    velocity: Vec3,
    at: Vec3,
    was_grounded: bool,
    last_move: Vec3,
    /// In a row, since it was last steered.
    reversals: usize,
    /// For how long it has been in the air without getting 1 cm below this height.
    hanging: (f32, f32),
}

/// Returns the share of the frames that were on the ground, and the distance covered in each.
fn wander(
    play: &mut Play,
    seed: u64,
    frames: usize,
    start: impl Fn(&mut Dice) -> Vec3,
) -> (f32, f32) {
    let (mut dice, kind) = (Dice::new(seed), play.kind);
    let body = if kind.is_box { Body::from(BOX) } else { CAPSULE.into() };
    let shrunk = match kind.is_box {
        true => Body::from(Cuboid::from_size(BOX.box_size().unwrap() - 2.0 * SKIN)),
        false => CAPSULE.with_radius(RADIUS - SKIN).into(),
    };
    let mut bots =
        Vec::from_iter((0..BOTS).map(|_| (play.ghost(Vec3::NEG_Y * 1e4), Bot::default())));
    let (mut problems, mut grounded, mut distance) = (BTreeMap::new(), 0, 0.0);
    for frame in 0..frames {
        if frame % 300 == 0 {
            play.set_frame(1.0 / dice.pick(&[20.0, 60.0, 60.0, 144.0, 240.0]));
        }
        for (entity, bot) in &mut bots {
            if play.at(*entity).y < -100.0 || dice.chance(0.001) {
                let at = play.ask(|geometry| {
                    let floor = |at| geometry.cast_ray(Ray3d::new(at, Dir3::NEG_Y), FAR, LEVEL);
                    let floors = core::iter::repeat_with(|| start(&mut dice)).filter_map(floor);
                    let mut places = floors
                        .filter(|hit| hit.side == Side::Front)
                        .map(|hit| hit.point + Vec3::Y * 1.3);
                    places.find(|&at| geometry.overlapping(&body, at, LEVEL).is_empty()).unwrap()
                });
                play.edit::<Transform>(*entity).translation = at;
                play.edit::<Character>(*entity).velocity = Vec3::ZERO;
                *bot = Bot { at, hanging: (0.0, at.y), ..default() };
            }
            if dice.chance(0.015) {
                let heading =
                    if kind.is_planar { Vec2::X * dice.pick(&[-1.0, 1.0]) } else { *dice.dir2() };
                bot.velocity =
                    vec3(heading.x, 0.0, heading.y) * dice.pick(&[0.0, 0.5, 4.0, 4.0, 8.0, 12.0]);
                bot.reversals = 0;
            }
            play.steer(*entity, bot.velocity);
            if bot.was_grounded && dice.chance(0.005) {
                play.jump(*entity);
                bot.reversals = 0;
            }
        }
        play.update();
        let places = Vec::from_iter(bots.iter().map(|bot| play.at(bot.0)));
        let insides = play.ask(|geometry| {
            Vec::from_iter(
                places.iter().map(|&at| !geometry.overlapping(&shrunk, at, LEVEL).is_empty()),
            )
        });
        for (((entity, bot), at), is_inside) in bots.iter_mut().zip(places).zip(insides) {
            let (moved, is_grounded) = (at - bot.at, play.ground(*entity).is_some());
            let is_reversal =
                moved.dot(bot.last_move) < 0.0 && moved.length().min(bot.last_move.length()) > SKIN;
            let is_return = is_reversal && (moved + bot.last_move).length() < 0.5 * moved.length();
            bot.reversals = if is_return { bot.reversals + 1 } else { 0 };
            let is_hanging = !is_grounded && moved.y <= 0.0 && at.y > bot.hanging.1 - 0.01;
            bot.hanging =
                if is_hanging { (bot.hanging.0 + play.frame, bot.hanging.1) } else { (0.0, at.y) };
            let overshoot = moved.xz().length() - bot.velocity.length() * play.frame;
            for (has_happened, problem) in [
                (is_inside, "inside"),
                (bot.hanging.0 > 0.3, "hanging"),
                (bot.reversals > 2, "shaking"),
                (bot.was_grounded && is_grounded && overshoot > WEDGE_SKIN, "too far"),
            ] {
                if has_happened {
                    let what = format!(
                        "from {:?} at {:?} for {} s to {at:?}",
                        bot.at, bot.velocity, play.frame
                    );
                    problems.entry((problem, entity.index_u32())).or_insert(what);
                }
            }
            (grounded, distance) =
                (grounded + usize::from(is_grounded), distance + f64::from(moved.xz().length()));
            (bot.at, bot.was_grounded, bot.last_move) = (at, is_grounded, moved);
        }
    }
    assert!(
        problems.is_empty(),
        "{kind:?}, seed {seed}: {}",
        Vec::from_iter(problems.iter().map(|it| format!("\n{it:?}"))).concat()
    );
    bots.iter().for_each(|bot| play.entity(bot.0).despawn());
    let all = (frames * BOTS) as f32;
    (grounded as f32 / all, distance as f32 / all)
}

/// Floors of blocks and slopes, with holes. A cell is exactly as wide as a bot.
pub(super) fn maze(kind: Kind, seed: u64) -> (Play, (Vec3, Vec3)) {
    let (mut play, mut dice) = (Play::new(kind, 60.0), Dice::new(seed));
    let (size, cell) = (if kind.is_planar { uvec3(90, 60, 1) } else { uvec3(24, 16, 24) }, 0.6);
    let mut grid = match kind.is_planar {
        true => TileGrid::new(size.xy(), Vec2::splat(cell)),
        false => TileGrid::new(size, Vec3::splat(cell)),
    };
    let mut tiles = vec![Tile::FULL; 3];
    for [left, right] in [[0.0, 1.0], [1.0, 0.0], [0.5, 0.5], [0.0, 0.5], [0.2, 0.2]] {
        let outline = [Vec2::ZERO, Vec2::X, vec2(1.0, right), vec2(0.0, left)];
        tiles.push(
            grid.add_tile(Convex::hull(
                outline.map(|it| [it.extend(0.0), it.extend(1.0)]).concat(),
            )),
        );
    }
    for (x, y, z) in
        (0..size.element_product()).map(|i| (i % size.x, i / size.x % size.y, i / size.x / size.y))
    {
        let is_border = y == 0 || x % (size.x - 1) == 0 || !kind.is_planar && z % (size.z - 1) == 0;
        if is_border || dice.chance([0.7, 0.3, 0.05, 0.0, 0.0, 0.02][y as usize % 6]) {
            grid.set(uvec3(x, y, z), if is_border { Tile::FULL } else { dice.pick(&tiles) });
        }
    }
    play.spawn(grid);
    let region = (
        Vec3::ZERO,
        size.as_vec3() * cell * if kind.is_planar { vec3(1.0, 1.0, 0.0) } else { Vec3::ONE },
    );
    (play, region)
}

#[test]
fn bots_in_tile_mazes() {
    for (kind, seed) in kinds().flat_map(|kind| rounds(1).map(move |seed| (kind, seed))) {
        let (mut play, region) = maze(kind, seed);
        let (grounded, pace) = wander(&mut play, seed, 1500, |dice| dice.among(region));
        assert!(grounded > 0.5 && pace > 0.005, "{kind:?}: {grounded} and {pace}");
    }
}

#[cfg(feature = "mesh")]
pub mod real_levels {
    use super::*;

    pub fn dungeon(is_box: bool) -> (Play, (Vec3, Vec3)) {
        let (mut play, triangles) = (
            Play::new(Kind { is_planar: false, is_box }, 60.0),
            crate::data::triangles("recast_dungeon"),
        );
        play.spawn_mesh(mesh_of(&triangles), default());
        (play, bounds(triangles.as_flattened().iter().copied()))
    }

    /// The guide's loop, and a `Character`. Returns the places of each over two seconds.
    fn run_from(play: &mut Play, from: Vec3, level: Vec3) -> [Vec<Vec3>; 2] {
        let (ghost, mut at, mut velocity) = (play.ghost(from), from, Vec3::ZERO);
        let frame = |_| {
            play.steer(ghost, level);
            play.update();
            velocity = level.with_y(velocity.y - GRAVITY / 60.0);
            let walk = play.ask(|it| it.walk(CAPSULE, at, velocity / 60.0, Gait::new(STEP), LEVEL));
            (at, velocity) = (walk.position, walk.clip(velocity));
            (at, play.at(ghost))
        };
        (0..120).map(frame).unzip::<_, _, Vec<_>, Vec<_>>().into()
    }

    #[test]
    #[ignore = "needs the data sets"]
    fn it_rests_in_a_corner_of_the_dungeon() {
        let from = vec3(-21.442873, 8.088853, -18.941336);
        for places in run_from(&mut dungeon(false).0, from, vec3(-4.97, 0.0, -6.27)) {
            assert!(places[60..].iter().all(|at| at.distance(places[60]) < 1e-4), "{places:?}");
        }
    }

    #[test]
    #[ignore = "needs the data sets"]
    fn bots_in_the_dungeon() {
        for (is_box, seed) in rounds(2).map(|seed| (seed % 2 == 1, seed)) {
            let (mut play, region) = dungeon(is_box);
            let (grounded, pace) = wander(&mut play, seed, 3000, |dice| dice.among(region));
            assert!(grounded > 0.5 && pace > 0.01, "{grounded} and {pace}");
        }
    }

    /// The level comes from the asset server, after a character that must wait for it.
    #[cfg(all(feature = "scene", not(bevy_0_20)))]
    pub fn zdm2(is_box: bool) -> Play {
        use bevy::asset::io::{AssetSourceBuilder, AssetSourceId};
        let (mut app, folder) = (App::new(), std::env::var("GEOMETRY_DATA").unwrap());
        app.register_asset_source(
            AssetSourceId::Default,
            AssetSourceBuilder::platform_default(&folder, None),
        );
        let mut game = Game::within(app, false);
        game.add_plugins((
            bevy::world_serialization::WorldSerializationPlugin,
            bevy::gltf::GltfPlugin::default(),
        ))
        .init_asset::<Image>()
        .finish();
        let mut play = Play::of(game, Kind { is_planar: false, is_box }, 60.0);
        let scene = play
            .world()
            .resource::<AssetServer>()
            .load(GltfAssetLabel::Scene(0).from_asset("gltf/zdm2.glb"));
        play.spawn((MeshShape, WorldAssetRoot(scene)));
        let early = play.ghost(BEFORE_A_STEP + Vec3::Y * 0.1);
        play.update();
        while play.state(early).no_ground == Some(NoGround::Loading) {
            play.update();
        }
        play.wait(1.0);
        assert!(play.ground(early).is_some() && play.at(early).distance(BEFORE_A_STEP) < 0.5);
        play
    }

    #[cfg(all(feature = "scene", not(bevy_0_20)))]
    const BEFORE_A_STEP: Vec3 = vec3(18.120602, 12.083911, -18.090305);

    #[cfg(all(feature = "scene", not(bevy_0_20)))]
    #[test]
    #[ignore = "needs the data sets"]
    fn it_takes_a_low_step_in_zdm2() {
        for places in run_from(&mut zdm2(false), BEFORE_A_STEP, vec3(-3.88, 0.0, 0.99)) {
            assert!(places[30].x < BEFORE_A_STEP.x - 1.0, "{:?}", &places[..30]);
        }
    }

    #[cfg(all(feature = "scene", not(bevy_0_20)))]
    #[test]
    #[ignore = "needs the data sets"]
    fn bots_in_zdm2() {
        for (is_box, seed) in rounds(2).map(|seed| (seed % 2 == 1, seed)) {
            let region = (vec3(-34.0, -12.0, -30.0), vec3(44.0, 24.0, 31.0));
            let (grounded, pace) = wander(&mut zdm2(is_box), seed, 3000, |dice| dice.among(region));
            assert!(grounded > 0.5 && pace > 0.01, "{grounded} and {pace}");
        }
    }
}
