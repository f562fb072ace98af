use bevy::camera::visibility::RenderLayers;
use bevy::picking::PickingSystems;
use bevy::picking::backend::ray::{RayId, RayMap};
use bevy::picking::hover::HoverMap;
use bevy::picking::pointer::PointerId;
use bevy::prelude::*;
use bevy_geometry_probe::prelude::*;

use crate::rig::{Rig, assert_near, at};

/// The shape that Bevy's picking has under the mouse, and where.
pub fn hovered(rig: &mut Rig, pixel: Vec2) -> Option<(Entity, Vec3)> {
    rig.point_at(pixel);
    let hits = rig.world().resource::<HoverMap>().get(&PointerId::Mouse)?;
    let mut shapes =
        hits.iter().filter(|(entity, _)| rig.world().get::<Pickable>(**entity).is_some());
    shapes.find_map(|(&entity, hit)| Some((entity, hit.position?)))
}

fn hovered_entity(rig: &mut Rig, point: Vec3, offset: Vec2) -> Option<Entity> {
    let pixel = rig.pixel(point) + offset;
    hovered(rig, pixel).map(|(entity, _)| entity)
}

#[test]
fn thin_shapes_are_picked_within_a_radius_in_pixels_at_any_depth() {
    let mut rig = Rig::spatial();
    for (y, z) in [(0.0, 5.0), (40.0, -500.0)] {
        let wire =
            rig.spawn((Segment::new(vec3(-1.0, y, z), vec3(1.0, y, z)), Pickable::default()));
        assert_eq!(hovered_entity(&mut rig, vec3(0.0, y, z), vec2(0.0, 7.0)), Some(wire));
        assert_eq!(hovered_entity(&mut rig, vec3(0.0, y, z), vec2(0.0, 9.0)), None);
    }
}

#[test]
fn a_shape_without_pickable_blocks_nothing() {
    let mut rig = Rig::spatial();
    rig.spawn((Plane::new(Dir3::Z), Transform::from_xyz(0.0, 0.0, 5.0)));
    let ball = rig.spawn((Segment::ball(1.0), Pickable::default()));
    let pixel = rig.pixel(Vec3::ZERO);
    let (entity, point) = hovered(&mut rig, pixel).unwrap();
    assert_eq!(entity, ball);
    assert_near(point, Vec3::Z, 1e-4);
}

#[test]
fn a_one_way_shape_is_picked_from_any_side() {
    let mut rig = Rig::spatial();
    let block = rig.spawn((Convex::cuboid(4.0, 4.0, 1.0), OneWay::default(), Pickable::default()));
    assert_eq!(hovered_entity(&mut rig, at(0.3, 0.1), Vec2::ZERO), Some(block));
}

#[test]
fn a_mesh_answers_through_the_pickable_above_it() {
    let mut rig = Rig::spatial();
    let cube = rig.world_mut().resource_mut::<Assets<Mesh>>().add(Cuboid::default());
    let root =
        rig.spawn((MeshShape, Pickable::default(), Visibility::default(), children![Mesh3d(cube)]));
    assert_eq!(hovered_entity(&mut rig, at(0.3, 0.1), Vec2::ZERO), Some(root));
}

fn cube(rig: &mut Rig) -> Mesh3d {
    Mesh3d(rig.world_mut().resource_mut::<Assets<Mesh>>().add(Cuboid::default()))
}

#[test]
fn a_hidden_shape_blocks_nothing() {
    let mut rig = Rig::spatial();
    let (cube, ahead) = (cube(&mut rig), Transform::from_xyz(0.0, 0.0, 3.0));
    let shown = rig.spawn((MeshShape, Pickable::default(), cube.clone()));
    let hidden = (Pickable::default(), Visibility::Hidden, ahead);
    let root = rig.spawn((MeshShape, hidden, children![cube]));
    rig.spawn((Segment::ball(0.3), hidden));
    assert_eq!(hovered_entity(&mut rig, at(0.1, 0.2), Vec2::ZERO), Some(shown));
    rig.world_mut().entity_mut(root).insert(Visibility::Visible);
    rig.frames(1);
    assert_eq!(hovered_entity(&mut rig, at(0.1, 0.2), Vec2::ZERO), Some(root));
}

#[test]
fn the_render_layers_of_the_mesh_decide_which_camera_picks_it() {
    let mut rig = Rig::spatial();
    let mesh = (cube(&mut rig), RenderLayers::layer(1));
    let root = rig.spawn((MeshShape, Pickable::default(), Visibility::default(), children![mesh]));
    for (layer, expected) in [(0, None), (1, Some(root))] {
        let camera = rig.camera;
        rig.world_mut().entity_mut(camera).insert(RenderLayers::layer(layer));
        rig.frames(2);
        assert_eq!(hovered_entity(&mut rig, at(0.3, 0.1), Vec2::ZERO), expected);
    }
}

#[test]
fn a_custom_ray_picks_what_is_along_it() {
    let mut rig = Rig::spatial();
    let mesh = (MeshShape, cube(&mut rig), Transform::from_xyz(3.0, 0.0, 0.0));
    let cube = rig.spawn((mesh, Pickable::default()));
    let wire = rig.spawn((Segment::new(at(-2.0, 2.0), at(-2.0, 3.0)), Pickable::default()));
    #[derive(Resource)]
    struct Custom(RayId, Ray3d);
    let replace = |custom: Res<Custom>, mut rays: ResMut<RayMap>| {
        rays.map.insert(custom.0, custom.1);
    };
    rig.add_systems(PreUpdate, replace.after(RayMap::repopulate).before(PickingSystems::Backend));
    for (from, direction, expected) in [
        (vec3(3.0, 0.1, 5.0), Dir3::NEG_Z, Some(cube)),
        (vec3(9.0, 0.1, 0.2), Dir3::NEG_X, Some(cube)),
        (vec3(8.0, 2.5, 0.05), Dir3::NEG_X, Some(wire)),
        (vec3(8.0, 2.5, 0.2), Dir3::NEG_X, None),
    ] {
        let id = RayId::new(rig.camera, PointerId::Mouse);
        rig.insert_resource(Custom(id, Ray3d::new(from, direction)));
        assert_eq!(hovered_entity(&mut rig, at(0.0, -3.0), Vec2::ZERO), expected, "from {from}");
    }
}

#[test]
fn in_2d_the_highest_z_wins_and_then_the_closest() {
    let mut rig = Rig::planar();
    let wall = |y| (Segment::new(at(-50.0, y), at(50.0, y)), Pickable::default());
    let [upper, lower] = [3.0, -3.0].map(|y| rig.spawn(wall(y)));
    assert_eq!(hovered_entity(&mut rig, at(0.0, 1.0), Vec2::ZERO), Some(upper));
    assert_eq!(hovered_entity(&mut rig, at(0.0, -1.0), Vec2::ZERO), Some(lower));
    let disc = rig.spawn((
        Segment::ball(40.0),
        Zone,
        Pickable::default(),
        Transform::from_xyz(30.0, 0.0, 1.0),
    ));
    assert_eq!(hovered_entity(&mut rig, at(0.0, 3.0), Vec2::ZERO), Some(disc));
}

#[test]
fn in_2d_polylines_and_planes_are_picked_on_their_lines() {
    let mut rig = Rig::planar();
    let room = rig.spawn((Polyline::from(Rectangle::from_length(100.0)), Pickable::default()));
    let ground = rig.spawn((
        Plane::new(Dir2::Y),
        Pickable::default(),
        Transform::from_xyz(0.0, -200.0, 0.0),
    ));
    assert_eq!(hovered_entity(&mut rig, at(45.0, 10.0), Vec2::ZERO), Some(room));
    assert_eq!(hovered_entity(&mut rig, at(0.0, 0.0), Vec2::ZERO), None);
    assert_eq!(hovered_entity(&mut rig, at(-500.0, -195.0), Vec2::ZERO), Some(ground));
}

#[test]
fn click_and_drag_observers_fire_with_the_inspector_open() {
    #[derive(Resource, Default)]
    struct Seen {
        clicks: usize,
        dragged: Vec2,
    }
    let mut rig = Rig::planar();
    let mirror = Segment::new(at(-100.0, 0.0), at(100.0, 0.0));
    let entity = rig.spawn((mirror, Pickable::default()));
    rig.init_resource::<Seen>();
    rig.world_mut()
        .entity_mut(entity)
        .observe(|_: On<Pointer<Click>>, mut seen: ResMut<Seen>| seen.clicks += 1)
        .observe(|drag: On<Pointer<Drag>>, mut seen: ResMut<Seen>| seen.dragged += drag.delta);
    rig.click(at(40.0, 2.0));
    rig.click(at(40.0, 2.0));
    rig.drag(at(40.0, 0.0), at(40.0, 80.0));
    let seen = rig.world().resource::<Seen>();
    assert_eq!(seen.clicks, 2);
    assert!(seen.dragged.abs_diff_eq(vec2(0.0, -80.0), 0.01));
    assert_eq!(rig.get::<Transform>(entity), Transform::IDENTITY, "the drag is the game's alone");
}

#[test]
fn a_skinned_mesh_is_picked_where_its_joint_has_put_it() {
    use bevy::mesh::skinning::{SkinnedMesh, SkinnedMeshInverseBindposes};
    let mut rig = Rig::spatial();
    rig.world_mut().init_resource::<Assets<SkinnedMeshInverseBindposes>>();
    let joints = bevy::mesh::VertexAttributeValues::Uint16x4(vec![[0; 4]; 24]);
    let cube = Mesh::from(Cuboid::default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_JOINT_INDEX, joints)
        .with_inserted_attribute(Mesh::ATTRIBUTE_JOINT_WEIGHT, vec![Vec4::X; 24]);
    let joint = rig.spawn(Transform::IDENTITY);
    let inverse_bindposes = rig.world_mut().add_asset(vec![Mat4::IDENTITY]);
    let skin = SkinnedMesh { inverse_bindposes, joints: vec![joint] };
    let cube = Mesh3d(rig.world_mut().add_asset(cube));
    let cube = rig.spawn((MeshShape, Pickable::default(), cube, skin));
    for x in [2.0, -2.0] {
        rig.world_mut().entity_mut(joint).insert(Transform::from_xyz(x, 0.0, 0.0));
        // Picking sees what the last frame drew.
        rig.frames(1);
        let found = [x, 0.0, -x].map(|x| hovered_entity(&mut rig, at(x, 0.1), Vec2::ZERO));
        assert_eq!(found, [Some(cube), None, None]);
    }
}
