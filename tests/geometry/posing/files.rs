//! Real rigged and morphing models, through Bevy's glTF loader. The benchmark's `agreement` section
//! plays their own clips.

use super::*;
use bevy::asset::io::{
    AssetSourceBuilder, AssetSourceId,
    memory::{Dir, MemoryAssetReader},
};
use serde_json::Value;

/// The tests' Bevy has no image formats.
fn without_textures(file: &[u8]) -> Vec<u8> {
    let strip = |json: &[u8]| {
        let mut document: Value = serde_json::from_slice(json).unwrap();
        document.as_object_mut().unwrap().retain(|key, _| key != "images" && key != "textures");
        for material in document["materials"].as_array_mut().unwrap() {
            material.as_object_mut().unwrap().clear();
        }
        document.to_string().into_bytes()
    };
    if !file.starts_with(b"glTF") {
        return strip(file);
    }
    let length = u32::from_le_bytes(file[12..16].try_into().unwrap()) as usize;
    let mut json = strip(&file[20..20 + length]);
    json.resize(json.len().next_multiple_of(4), b' ');
    let [total, own] =
        [file.len() - length + json.len(), json.len()].map(|it| (it as u32).to_le_bytes());
    [&file[..8], &total, &own, b"JSON", &json, &file[20 + length..]].concat()
}

fn load(name: &str) -> (Game, Vec<Entity>) {
    let (folder, mut app) = (Dir::default(), App::new());
    let path =
        std::path::Path::new(&std::env::var_os("GEOMETRY_DATA").unwrap()).join("gltf").join(name);
    folder.insert_asset(name.as_ref(), without_textures(&std::fs::read(path).unwrap()));
    app.register_asset_source(
        AssetSourceId::Default,
        AssetSourceBuilder::new(move || Box::new(MemoryAssetReader { root: folder.clone() })),
    );
    let mut game = Game::within(app, false);
    game.init_asset::<SkinnedMeshInverseBindposes>()
        .add_plugins(bevy::world_serialization::WorldSerializationPlugin)
        .add_plugins(bevy::gltf::GltfPlugin::default())
        .finish();
    let scene = game.world().load_asset(GltfAssetLabel::Scene(0).from_asset(name.to_owned()));
    game.spawn((MeshShape, WorldAssetRoot(scene), Transform::from_xyz(1.0, 2.0, 3.0)));
    for _ in 0..4000 {
        game.update();
        let mut meshes = game.world_mut().query_filtered::<Entity, With<Mesh3d>>();
        let meshes = Vec::from_iter(meshes.iter(game.world()));
        if !meshes.is_empty() {
            return (game, meshes);
        }
        std::thread::sleep(core::time::Duration::from_millis(5));
    }
    panic!("{name} did not load");
}

#[test]
#[ignore = "needs the data sets"]
fn real_models_agree_with_brute_force_at_rest_and_in_any_pose() {
    for name in ["Fox.glb", "mannequiny.glb", "MorphStressTest.gltf"] {
        let ((mut game, meshes), mut dice) = (load(name), Dice::new(0));
        let joints = game.world().get::<SkinnedMesh>(meshes[0]).cloned().unwrap_or_default().joints;
        let mut last = Vec::new();
        for _ in rounds(5) {
            let vertices = meshes.iter().flat_map(|&mesh| drawn::vertices(&game, mesh));
            let points = Vec::from_iter(vertices.map(|[position, _]| position.as_vec3()));
            let region = bounds(points.iter().copied());
            let size = region.0.distance(region.1) / 30.0;
            checks::all_queries(&mut game, &mut dice, region, size, 10);
            game.ask(|geometry| {
                assert!(
                    points.iter().all(|&it| geometry.nearest(it, size / 1000.0, ALL).is_some())
                );
            });
            assert!(points != last, "{name} did not move");
            last = points;
            for &joint in &joints {
                game.edit::<Transform>(joint).rotate(Quat::from_scaled_axis(dice.vec3(0.3)));
            }
            let world = game.world_mut();
            for mut weights in world.query::<&mut MorphWeights>().iter_mut(world) {
                weights.weights_mut().fill_with(|| dice.f32());
            }
        }
    }
}
