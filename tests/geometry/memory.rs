//! What the library allocates, counted on the test's own thread.

mod allocator;

use crate::{
    game::*,
    lives::{Crowd, Life},
};
use allocator::*;
use bevy::{ecs::schedule::SingleThreadedExecutor, prelude::*, time::TimeUpdateStrategy};
use bevy_geometry_probe::prelude::*;
use std::hint::black_box;

fn on_this_thread(mut game: Game) -> Game {
    for (_, schedule) in game.world_mut().resource_mut::<Schedules>().iter_mut() {
        schedule.set_executor(SingleThreadedExecutor::new());
    }
    // The first fixed tick builds its schedules. By the real clock, it could come in any frame.
    game.insert_resource(TimeUpdateStrategy::FixedTimesteps(1));
    (0..3).for_each(|_| game.update());
    game
}

fn busy_scene() -> Game {
    let (mut game, mut dice) = (on_this_thread(Game::spatial()), Dice::new(0));
    let parent = game.spawn(Transform::from_xyz(1.0, 0.0, 0.0));
    for _ in 0..300 {
        game.spawn((Segment::capsule(0.2, 1.0), dice.pose(9.0, false), ChildOf(parent)));
    }
    game.spawn(Plane::default());
    game.spawn(Polyline::from(Circle::new(5.0)));
    game.spawn(Probe::default());
    #[cfg(feature = "mesh")]
    (0..5).for_each(|_| _ = game.spawn_mesh(Sphere::new(2.0), dice.pose(9.0, false)));
    (0..5).for_each(|_| game.update());
    game
}

#[test]
fn queries_with_one_answer_allocate_nothing() {
    let mut dice = Dice::new(0);
    busy_scene().ask(|geometry| {
        assert!(
            allocations(
                || _ = black_box(geometry.cast_ray_all(Ray3d::new(Vec3::Y, Dir3::NEG_Y), FAR, ALL))
            ) > 0
        );
        for _ in 0..2000 {
            let (from, to, filter) =
                (dice.vec3(9.0), dice.vec3(9.0), Filter::ignoring(Entity::PLACEHOLDER));
            let (ray, body) = (Ray3d::new(from, dice.dir3()), Segment::capsule(0.5, 1.0));
            assert_eq!(
                allocations(|| _ = black_box((
                    geometry.cast_ray(ray, FAR, &filter),
                    geometry.line_of_sight(from, to, ALL),
                    geometry.nearest(from, FAR, ALL),
                    geometry.sweep(body, from, to, ALL)
                ))),
                0
            );
        }
    });
}

#[test]
fn settled_characters_allocate_nothing() {
    let mut game = busy_scene();
    let idle = allocations(|| (0..100).for_each(|_| game.update()));
    for x in 0..100 {
        let pose = Transform::from_xyz(20.0 + x as f32, 1.0, 0.0);
        let character = game.spawn((Character::walking(9.8, 0.3), pose));
        match x % 2 {
            0 => game.entity(character).insert(Segment::capsule(0.3, 1.2)),
            _ => game.entity(character).insert(Convex::cuboid(0.6, 1.8, 0.6)),
        };
    }
    (0..100).for_each(|_| game.update());
    assert!(allocations(|| (0..100).for_each(|_| game.update())) <= idle);
}

#[test]
fn a_borrowed_filter_allocates_nothing_however_many_it_ignores() {
    let mut game = Game::planar();
    let balls = Vec::from_iter(
        (0..100).map(|x| game.spawn((Segment::ball(0.1), Transform::from_xyz(x as f32, 0.0, 0.0)))),
    );
    game.ask(|geometry| {
        for count in [3, 4, 5, 99] {
            let filter = Filter::default().and_ignoring(balls[..count].iter().copied());
            let mut hit = None;
            assert_eq!(
                allocations(
                    || hit = geometry.cast_ray(Ray2d::new(Vec2::NEG_X, Dir2::X), FAR, &filter)
                ),
                0
            );
            assert_eq!(hit.unwrap().entity, balls[count]);
        }
    });
}

#[test]
fn an_idle_frame_allocates_no_more_than_bevy_alone() {
    let mut bare = App::new();
    bare.add_plugins(MinimalPlugins);
    #[cfg(feature = "mesh")]
    bare.add_plugins(AssetPlugin { watch_for_changes_override: Some(false), ..default() })
        .init_asset::<Mesh>();
    let [bare, ours] = [&mut bare, &mut *busy_scene()].map(|app| {
        app.insert_resource(bevy::time::TimeUpdateStrategy::ManualDuration(default()));
        for (_, schedule) in app.world_mut().resource_mut::<Schedules>().iter_mut() {
            schedule.set_executor(SingleThreadedExecutor::new());
        }
        (0..5).for_each(|_| app.update());
        allocations(|| (0..10).for_each(|_| app.update()))
    });
    assert!(ours <= bare, "{ours} against {bare}");
}

#[test]
fn a_segment_takes_under_200_bytes() {
    let (mut game, mut dice) = (on_this_thread(Game::spatial()), Dice::new(0));
    (0..20_000).for_each(|_| _ = game.spawn((Segment::capsule(0.1, 1.0), dice.pose(100.0, false))));
    let each = bytes_held(|| game.ask(|_| ())) / 20_000;
    assert!((30..200).contains(&each), "{each}");
}

#[cfg(feature = "mesh")]
fn check_instances(mesh: Mesh) {
    let (mut game, mut dice) = (on_this_thread(Game::spatial()), Dice::new(0));
    let (triangles, mesh) = (mesh.triangles().unwrap().count() as isize, game.add_mesh(mesh));
    game.ask(|_| ());
    game.spawn((MeshShape, mesh.clone()));
    let per_triangle = bytes_held(|| game.ask(|_| ())) / triangles;
    (0..10_000).for_each(|_| _ = game.spawn((MeshShape, mesh.clone(), dice.pose(100.0, false))));
    let per_instance = bytes_held(|| game.ask(|_| ())) / 10_000;
    println!("{per_triangle} bytes a triangle, {per_instance} an instance");
    assert!((36..80).contains(&per_triangle) && (100..300).contains(&per_instance));
}

#[cfg(feature = "mesh")]
#[test]
fn a_level_is_merged_until_most_of_it_has_moved() {
    if !is_alone("a_level_is_merged_until_most_of_it_has_moved") {
        return;
    }
    let (mut game, mut dice) = (on_this_thread(Game::spatial()), Dice::new(0));
    let ball = Sphere::new(1.0).mesh().ico(9).unwrap();
    let triangles = 20 * ball.triangles().unwrap().count() as isize;
    game.ask(|_| ());
    let pieces = [(); 20].map(|()| game.spawn_mesh(ball.clone(), dice.pose(20.0, false)));
    let merged = bytes_held(|| game.ask(|_| ())) / triangles;
    let mut change = |pieces: &[Entity]| {
        pieces.iter().for_each(|&piece| game.edit::<Transform>(piece).translation.x += 1.0);
        bytes_held(|| game.ask(|_| ())) / triangles
    };
    assert_eq!(change(&pieces[..5]), 0);
    let apart = merged + change(&pieces[5..12]);
    println!("{merged} bytes a triangle, and {apart} when they are not merged");
    assert!((120..180).contains(&merged) && (36..80).contains(&apart));
}

#[cfg(feature = "mesh")]
#[test]
fn instances_share_a_tree() {
    check_instances(Sphere::new(1.0).mesh().ico(12).unwrap());
}

#[cfg(feature = "mesh")]
#[test]
#[ignore = "needs the data sets"]
fn instances_of_spot_share_a_tree() {
    check_instances(mesh_of(&crate::data::triangles("spot")));
}

#[test]
fn memory_stays_flat_over_100_000_frames_of_spawning() {
    let (mut game, mut dice, mut living) =
        (on_this_thread(Game::spatial()), Dice::new(0), Vec::new());
    game.add_observer(|_: On<IntersectionEnded>| {});
    let mut run = |frames: usize| {
        for _ in 0..frames {
            let pose = dice.pose(5.0, false);
            living.push(match dice.u8(..40) {
                0 => game.spawn((Plane::default(), pose)),
                1 => game.spawn((Probe::default(), pose)),
                2 => game.spawn((Polyline::from(Rectangle::default()), pose)),
                3 => game.spawn((Segment::ball(f32::NAN), pose)),
                #[cfg(feature = "mesh")]
                4 => game.spawn_mesh(Cuboid::default(), pose),
                _ => game.spawn((pose, children![Segment::capsule(0.3, 2.0)])),
            });
            if living.len() > 100 {
                game.entity(living.swap_remove(dice.usize(..100))).despawn();
            }
            game.update();
        }
    };
    run(10_000);
    let growth = bytes_held(|| run(90_000));
    assert!(growth < 64 << 10, "grew by {growth} bytes");
}

#[test]
fn a_pool_a_runner_and_a_convoy_stay_under_twice_a_fresh_index() {
    for (life, is_planar) in [Life::Pool, Life::Runner, Life::Convoy]
        .into_iter()
        .flat_map(|life| [(life, true), (life, false)])
    {
        let [mut game, mut fresh] = [(); 2].map(|()| on_this_thread(Game::new(is_planar)));
        let mut crowd = Crowd::new(life, 1000, is_planar, game.world_mut());
        let (mut held, mut most) = (0, 0);
        for frame in rounds(3000) {
            crowd.step(game.world_mut());
            held += bytes_held(|| sync_geometry(game.world_mut()));
            most = most.max(held);
            game.world_mut().clear_trackers();
            if frame % 20 == 0 {
                game.ask(|geometry| geometry.validate()).unwrap();
            }
        }
        fresh.world_mut().spawn_batch(crowd.copy(game.world()));
        let least = bytes_held(|| sync_geometry(fresh.world_mut()));
        assert!(most < 2 * least, "{life:?}: {most} bytes against {least}");
    }
}

#[test]
fn a_pile_that_despawns_gives_back_its_memory() {
    let mut game = on_this_thread(Game::planar());
    game.spawn_walls(&[crate::math::AB, crate::math::CD]);
    let kept = bytes_held(|| {
        let pile = Vec::from_iter((0..700).map(|_| game.spawn(Segment::ball(1.0))));
        game.update();
        assert_eq!(game.intersections().len(), 1 + 700 * 699 / 2);
        pile.into_iter().for_each(|ball| game.entity(ball).despawn());
        game.update();
    });
    assert!(game.intersections().len() == 1 && kept < 1 << 20, "{kept} bytes");
}

#[test]
fn a_box_takes_under_300_bytes() {
    let (mut game, mut dice) = (on_this_thread(Game::spatial()), Dice::new(0));
    let mut boxes = Vec::with_capacity(20_000);
    let owned = bytes_held(|| {
        boxes.extend((0..20_000).map(|_| Convex::cuboid(dice.between(0.1, 2.0), 1.0, 1.0)));
    });
    boxes.into_iter().for_each(|shape| _ = game.spawn((shape, dice.pose(100.0, false))));
    let each = (owned + bytes_held(|| game.ask(|_| ()))) / 20_000;
    println!("{each} bytes a box");
    assert!((50..300).contains(&each), "{each}");
}

#[test]
fn a_full_map_of_20_million_tiles_takes_under_32_megabytes() {
    let mut game = on_this_thread(Game::planar());
    let held = bytes_held(|| {
        let mut grid = TileGrid::new(uvec2(8400, 2400), Vec2::splat(16.0));
        // Mixed tiles, so that no region is uniform.
        let slope = grid.add_tile(Convex::hull([Vec2::ZERO, Vec2::X, Vec2::ONE]));
        for y in 0..2400 {
            for x in 0..8400 {
                grid.set(uvec2(x, y), if (x + y) % 7 == 0 { slope } else { Tile::FULL });
            }
        }
        let map = game.spawn(grid);
        game.update();
        // An edit must not leave a second copy behind.
        game.edit::<TileGrid>(map).set(uvec2(8399, 2399), Tile::EMPTY);
        let down = Ray2d::new(vec2(8399.5, 2401.0) * 16.0, Dir2::NEG_Y);
        assert_near(game.ask(|it| it.cast_ray(down, FAR, ALL)).unwrap().distance, 32.0, 0.1);
    });
    assert!((2_000_000..32_000_000).contains(&held), "{held}");
}

#[test]
fn a_box_body_allocates_nothing_where_a_ball_does_not() {
    let (mut game, mut dice) = (busy_scene(), Dice::new(0));
    (0..30).for_each(|_| _ = game.spawn((Convex::cuboid(1.0, 2.0, 1.0), dice.pose(9.0, false))));
    let mut grid = TileGrid::new(UVec3::splat(9), Vec3::ONE);
    (0..9).for_each(|i| grid.set(UVec3::splat(i), Tile::FULL));
    game.spawn(grid);
    game.ask(|geometry| {
        let mut free_slides = 0;
        for _ in 0..1000 {
            let (Transform { translation: at, rotation, .. }, motion) =
                (dice.pose(12.0, false), dice.vec3(4.0));
            let turned = || Body::from(Convex::cuboid(0.5, 1.0, 0.5)).rotated(rotation);
            let sweeps = || {
                black_box(geometry.sweep(Cuboid::default(), at, motion, ALL));
                black_box(geometry.sweep(turned(), at, motion, ALL));
            };
            assert_eq!(allocations(sweeps), 0, "from {at} by {motion}");

            // This ball holds the box, so if it meets nothing, the box has nothing to list.
            let others = |body: &dyn Fn() -> Body| {
                allocations(|| {
                    black_box(geometry.overlaps(body(), at, ALL));
                    black_box(geometry.overlapping(body(), at, ALL));
                    black_box(geometry.sweep_all(body(), at, motion, ALL));
                    black_box(geometry.move_and_slide(body(), at, motion, ALL));
                })
            };
            if others(&|| Sphere::new(0.7).into()) == 0 {
                free_slides += 1;
                assert_eq!(others(&turned), 0, "from {at} by {motion}");
            }
        }
        assert!(free_slides > 50, "{free_slides}");
    });
}

#[cfg(feature = "mesh")]
#[test]
fn an_edit_keeps_the_tree_until_it_is_worn() {
    use crate::mesh_edits::{edit, positions, terrain};
    if !is_alone("an_edit_keeps_the_tree_until_it_is_worn") {
        return;
    }
    let (mut game, mut dice) = (on_this_thread(Game::spatial()), Dice::new(0));
    let mesh = game.spawn_mesh(terrain(50), default());
    let line = game.spawn(Polyline::open((0..5000).map(|x| Vec3::X * x as f32)));
    (0..3).for_each(|_| game.update());
    // A build, or a copy, takes at least 28 bytes for each of about 5,000 parts.
    let mut is_rebuilt = |change: &mut dyn FnMut(&mut [Vec3])| {
        [true, false].map(|is_mesh| {
            match is_mesh {
                true => edit(&mut game, mesh, |mesh| change(positions(mesh))),
                false => change(game.edit::<Polyline>(line).points_mut()),
            }
            bytes_allocated(|| game.update()) > 100_000
        })
    };
    assert_eq!(is_rebuilt(&mut |_| {}), [false; 2]);
    assert_eq!(is_rebuilt(&mut |points| points[77].y += 0.5), [false; 2]);
    for _ in 0..20 {
        let turn = Quat::from_scaled_axis(dice.vec3(1.0));
        let mut swing =
            |points: &mut [Vec3]| points.iter_mut().for_each(|it| *it = turn * *it * 1.2);
        assert_eq!(is_rebuilt(&mut swing), [false; 2]);
    }

    // Triangles that fly apart leave boxes that hold mostly nothing.
    let shards = game.spawn_mesh(terrain(50).with_duplicated_vertices(), default());
    game.update();
    edit(&mut game, shards, |mesh| {
        for triangle in positions(mesh).chunks_mut(3) {
            let offset = dice.vec3(1.0);
            triangle.iter_mut().for_each(|corner| *corner += offset);
        }
    });
    assert!(bytes_allocated(|| game.update()) > 100_000);
}

#[cfg(feature = "mesh")]
#[test]
fn a_skinned_instance_has_a_tree_only_while_queries_reach_it() {
    use crate::posing::{self, Puppet};
    if !is_alone("a_skinned_instance_has_a_tree_only_while_queries_reach_it") {
        return;
    }
    let mut game = on_this_thread(posing::game());
    let ball = posing::on_one_joint(Sphere::new(1.0).mesh().ico(12).unwrap());
    let (tree, first) = (36 * ball.triangles().unwrap().count(), Puppet::new(&mut game, ball));
    let mut joints = vec![first.joint];
    let frame = |game: &mut Game, joints: &[Entity], y: f32| {
        joints.iter().for_each(|&joint| game.edit::<Transform>(joint).rotate_y(0.1));
        game.update();
        let ray = Ray3d::new(vec3(-9.0, y, 0.0), Dir3::X);
        game.ask(|geometry| {
            geometry.cast_rays(&[ray; 100], FAR, ALL, &mut Vec::new());
            geometry.cast_ray_all(ray, FAR, ALL).len()
        })
    };
    game.update();
    assert!(bytes_held(|| assert_eq!(frame(&mut game, &joints, 5.0), 0)) < tree as isize / 2);

    let mesh = game.edit::<Mesh3d>(first.mesh).clone();
    for x in 1..50 {
        joints.push(game.spawn(Transform::from_xyz(3.0 * x as f32, 0.0, 0.0)));
        let skin = posing::skin(&mut game, &joints[x..]);
        game.spawn((MeshShape, mesh.clone(), skin));
    }
    let [shared, posed] = [5.0, 0.1].map(|y| bytes_held(|| _ = frame(&mut game, &joints, y)));
    assert!(shared < 49 * 2000 && posed > 50 * tree as isize, "{shared} and {posed}");
    assert!(bytes_allocated(|| assert!(frame(&mut game, &joints, 0.1) >= 50)) < 5 * tree);
    let freed = -bytes_held(|| (0..10).for_each(|_| _ = frame(&mut game, &joints, 5.0)));
    assert!(freed > posed * 9 / 10, "{freed} of {posed}");
}
