//! What a shape takes from its entity and its ancestors.

use crate::{bad_input::faults, game::*};
use bevy::{ecs::entity_disabling::Disabled, prelude::*};
use bevy_geometry_probe::prelude::*;

#[test]
fn a_shape_is_where_bevy_draws_it_below_a_disabled_or_placeless_ancestor() {
    let mut game = Game::spatial();
    game.add_plugins(TransformPlugin);
    let top = game.spawn(Transform::from_xyz(100.0, 0.0, 0.0));
    let middle = game.spawn((Transform::from_xyz(0.0, 10.0, 0.0), ChildOf(top)));
    let ball =
        game.spawn((Segment::ball(0.5), Transform::from_xyz(0.0, 0.0, 1.0), ChildOf(middle)));
    let mut drawn_after = |change: &dyn Fn(&mut Game)| {
        change(&mut game);
        for entity in [top, ball] {
            game.edit::<Transform>(entity).translation.x += 2.0;
        }
        game.update();
        let drawn = game.world().get::<GlobalTransform>(ball).unwrap().translation();
        assert_eq!(game.ask(|geometry| geometry.containing(drawn, ALL)), [ball], "at {drawn}");
        drawn.x
    };
    assert_eq!(drawn_after(&|_| {}), 104.0);
    assert_eq!(drawn_after(&|game| _ = game.entity(middle).insert(Disabled)), 104.0);
    assert_eq!(drawn_after(&|game| _ = game.entity(middle).remove::<Disabled>()), 112.0);
    assert_eq!(drawn_after(&|game| _ = game.entity(middle).remove::<Transform>()), 112.0);
    assert_eq!(drawn_after(&|game| _ = game.entity(middle).insert(Transform::IDENTITY)), 120.0);
    assert_eq!(drawn_after(&|game| _ = game.entity(top).insert(Disabled)), 120.0);
}

#[test]
fn a_second_shape_on_an_entity_is_named_and_skipped_in_any_order() {
    let shapes: [fn(&mut EntityWorldMut); 3] = [
        |entity| _ = entity.insert(Segment::new(vec2(-1.0, 1.0), Vec2::ONE)),
        |entity| _ = entity.insert(Polyline::open([vec2(-1.0, 2.0), vec2(1.0, 2.0)])),
        |entity| _ = entity.insert(Plane::default()),
    ];
    let distances = |game: &mut Game| {
        let hits = game.ask(|geometry| geometry.nearest_k(Vec2::NEG_Y, 9, FAR, ALL));
        Vec::from_iter(hits.iter().map(|hit| hit.distance))
    };
    for order in [[0, 1, 2], [2, 1, 0], [1, 2, 0], [2, 0, 1]] {
        let mut game = Game::planar();
        let entity = game.spawn(());
        for shape in order {
            shapes[shape](&mut game.entity(entity));
            game.update();
        }
        assert_eq!(distances(&mut game), [2.0]);
        assert_eq!(faults(&mut game), [(entity, Fault::SecondShape); 2]);
        game.entity(entity).remove::<Segment>();
        assert_eq!(distances(&mut game), [3.0]);
        game.entity(entity).remove::<Polyline>();
        assert_eq!((distances(&mut game), faults(&mut game)), (vec![1.0], vec![]));
    }
}

#[cfg(feature = "mesh")]
#[test]
fn the_nearest_layers_and_any_zone_in_a_scene_count() {
    let mut game = Game::spatial();
    let cube = game.add_mesh(Cuboid::default());
    let outside = game.spawn((Transform::IDENTITY, Layers(64), Zone));
    let root = game.spawn((MeshShape, ChildOf(outside)));
    let node = game.spawn((Transform::IDENTITY, ChildOf(root)));
    let mesh = game.spawn((cube, ChildOf(node)));
    let mut after = |change: &dyn Fn(&mut Game)| {
        change(&mut game);
        game.ask(|geometry| {
            let ray = Ray3d::new(Vec3::Z, Dir3::NEG_Z);
            let hit = |layers| geometry.cast_ray(ray, FAR, Filter::from(layers).with_zones());
            assert_eq!(hit(ALL).map(|hit| (hit.entity, hit.owner)), Some((mesh, root)));
            let layers = (0..8).map(|layer| 1 << layer).filter(|&bit| hit(Layers(bit)).is_some());
            (layers.sum::<u32>(), geometry.cast_ray(ray, FAR, ALL).is_none())
        })
    };
    assert_eq!(after(&|_| {}), (1, false));
    assert_eq!(after(&|game| _ = game.entity(root).insert(Layers(2))), (2, false));
    assert_eq!(after(&|game| _ = game.entity(node).insert((Layers(4), Zone))), (4, true));
    assert_eq!(after(&|game| game.edit::<Layers>(node).0 = 8), (8, true));
    assert_eq!(after(&|game| _ = game.entity(mesh).insert(Layers(16))), (16, true));
    assert_eq!(after(&|game| _ = game.entity(node).remove::<(Layers, Zone)>()), (16, false));
    assert_eq!(after(&|game| _ = game.entity(mesh).remove::<Layers>().insert(Zone)), (2, true));
}

#[cfg(feature = "mesh")]
#[test]
fn all_that_share_a_late_mesh_become_solid() {
    let mut game = Game::spatial();
    let handle = game.world().resource::<Assets<Mesh>>().reserve_handle();
    let places = [0.0, 2.0, 4.0, 6.0, 8.0, 10.0].map(|x| Vec3::X * x);
    let [spinner, ..] = places
        .map(|at| game.spawn((MeshShape, Mesh3d(handle.clone()), Transform::from_translation(at))));
    let spin =
        move |mut poses: Query<&mut Transform>| poses.get_mut(spinner).unwrap().rotate_y(0.1);
    game.add_systems(Update, (spin, |_: GeometryQuery| {}).chain()).update();
    game.world_mut()
        .resource_mut::<Assets<Mesh>>()
        .insert(&handle, Cuboid::default().into())
        .unwrap();
    (0..3).for_each(|_| game.update());
    assert_eq!(game.ask(|geometry| places.map(|at| geometry.containing(at, ALL).len())), [1; 6]);
}
