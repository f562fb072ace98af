//! A scene from the asset server.

use crate::{
    game::*,
    meshes::{CORNERS, shoot},
};
use bevy::{
    asset::io::{
        AssetSourceBuilder, AssetSourceId,
        memory::{Dir, MemoryAssetReader},
    },
    prelude::*,
};
use bevy_geometry_probe::prelude::*;

/// One triangle, used by a node that is moved and by its child, which is scaled.
fn glb() -> Vec<u8> {
    let json = r#"{"asset":{"version":"2.0"},"scenes":[{"nodes":[0]}],
        "nodes":[{"mesh":0,"translation":[10,0,1],"children":[1]},{"mesh":0,"translation":[0,0,-2],"scale":[4,4,4]}],
        "meshes":[{"primitives":[{"attributes":{"POSITION":0}}]}],"buffers":[{"byteLength":36}],
        "bufferViews":[{"buffer":0,"byteLength":36}],
        "accessors":[{"bufferView":0,"componentType":5126,"count":3,"type":"VEC3","min":[0,0,0],"max":[1,1,0]}]}"#;
    let json = format!("{json:width$}", width = json.len().next_multiple_of(4));
    let positions: Vec<u8> =
        CORNERS[..3].as_flattened().iter().flat_map(|x| x.to_le_bytes()).collect();
    let word = |value: usize| (value as u32).to_le_bytes();
    [
        b"glTF",
        &word(2)[..],
        &word(64 + json.len()),
        &word(json.len()),
        b"JSON",
        json.as_bytes(),
        &word(36),
        b"BIN\0",
        &positions,
    ]
    .concat()
}

#[test]
fn a_glb_from_the_asset_server_is_hit() {
    let folder = Dir::default();
    folder.insert_asset("level.glb".as_ref(), glb());
    let mut app = App::new();
    app.register_asset_source(
        AssetSourceId::Default,
        AssetSourceBuilder::new(move || Box::new(MemoryAssetReader { root: folder.clone() })),
    );
    let mut game = Game::within(app, false);
    game.add_plugins((
        bevy::world_serialization::WorldSerializationPlugin,
        bevy::gltf::GltfPlugin::default(),
    ))
    .finish();
    let scene = game
        .world()
        .resource::<AssetServer>()
        .load(GltfAssetLabel::Scene(0).from_asset("level.glb"));
    let root = game.spawn((
        MeshShape,
        WorldAssetRoot(scene),
        Layers(4),
        Visibility::Hidden,
        Transform::from_xyz(0.0, 20.0, 0.0),
    ));
    for _ in 0..2000 {
        game.update();
        if shoot(&mut game, 10.2, 20.2).is_some() {
            break;
        }
        std::thread::sleep(core::time::Duration::from_millis(5));
    }
    assert_eq!(
        [10.2, 12.0, 15.0].map(|x| shoot(&mut game, x, 20.2).map(|hit| hit.distance)),
        [Some(4.0), Some(6.0), None]
    );
    let hit = shoot(&mut game, 10.2, 20.2).unwrap();
    assert!(game.entity(hit.entity).contains::<Mesh3d>());
    let filters = [Layers(4).into(), Layers(1).into(), Filter::ignoring(root)];
    assert_eq!(
        game.ask(
            |geometry| filters.map(|filter| geometry.nearest(Vec3::ZERO, FAR, filter).is_some())
        ),
        [true, false, false]
    );
}
