//! Bad skins and targets are named, and the mesh returns when they are mended.

use super::*;
use crate::bad_input::faults;

#[track_caller]
fn assert_skipped(game: &mut Game, mesh: Entity, fault: Fault) {
    assert_eq!((faults(game), front(game)), (vec![(mesh, fault)], None));
}

#[track_caller]
fn assert_mended(game: &mut Game) {
    assert_eq!((faults(game), front(game)), (vec![], Some(1.0)));
}

#[test]
fn bad_vertex_data() {
    let cube = || Mesh::from(Cuboid::from_length(2.0));
    let weighted = |weight| with_skin(cube(), move || ([0; 4], [weight, 0.0, 0.0, 0.0]));
    let offset = |position| MorphAttributes { position, ..default() };
    for (bad, fault) in [
        (
            with_skin(cube(), || ([0, 7, 0, 0], [0.5, 0.5, 0.0, 0.0])),
            Fault::MeshBadJoint { index: 7, joints: 1 },
        ),
        (weighted(f32::NAN), Fault::NonFiniteShape),
        (weighted(1e30), Fault::OutOfRange),
        (weighted(0.0), Fault::MeshBadSkin),
        (
            weighted(1.0).with_inserted_attribute(Mesh::ATTRIBUTE_JOINT_WEIGHT, vec![Vec4::X; 3]),
            Fault::MeshBadSkin,
        ),
        (cube().with_morph_targets(vec![offset(Vec3::Z); 25]), Fault::MeshBadMorphTargets),
        (cube().with_morph_targets(vec![offset(Vec3::NAN); 24]), Fault::NonFiniteShape),
    ] {
        let mut game = game();
        let Puppet { mesh, .. } = Puppet::new(&mut game, bad);
        game.entity(mesh).insert(MeshMorphWeights::Value { weights: vec![1.0] });
        assert_skipped(&mut game, mesh, fault);
        let id = game.edit::<Mesh3d>(mesh).id();
        game.world_mut().resource_mut::<Assets<Mesh>>().insert(id, weighted(1.0)).unwrap();
        game.update();
        assert_mended(&mut game);
    }
}

#[test]
fn bad_joints() {
    let mut game = game();
    let Puppet { root, joint, mesh } = Puppet::cube(&mut game);
    assert_mended(&mut game);
    for (entity, pose, fault) in [
        (joint, Transform::from_translation(Vec3::NAN), Fault::NonFinitePose),
        (joint, Transform::from_scale(vec3(1.0, f32::INFINITY, 1.0)), Fault::NonFinitePose),
        (joint, Transform::from_xyz(0.0, 1e20, 0.0), Fault::OutOfRange),
        (root, Transform::from_rotation(Quat::NAN), Fault::NonFinitePose),
    ] {
        *game.edit(entity) = pose;
        assert_skipped(&mut game, mesh, fault);
        *game.edit(entity) = Transform::IDENTITY;
        assert_mended(&mut game);
    }
    game.entity(joint).insert(Disabled);
    assert_skipped(&mut game, mesh, Fault::MissingJoint { joint });
    game.entity(joint).remove::<Disabled>();
    assert_mended(&mut game);
    game.entity(joint).remove::<Transform>();
    assert_skipped(&mut game, mesh, Fault::MissingJoint { joint });
    game.entity(joint).insert(Transform::IDENTITY);
    assert_mended(&mut game);

    let other = game.spawn((Transform::IDENTITY, ChildOf(joint)));
    game.entity(joint).insert(ChildOf(other));
    assert_skipped(&mut game, mesh, Fault::TooDeep);
    game.entity(other).insert(ChildOf(root));
    assert_mended(&mut game);

    game.entity(joint).despawn();
    assert_skipped(&mut game, mesh, Fault::MissingJoint { joint });
    // A joint that moves no vertex is not missed.
    game.edit::<SkinnedMesh>(mesh).joints = vec![other, joint];
    assert_mended(&mut game);
    game.edit::<SkinnedMesh>(mesh).inverse_bindposes =
        game.world_mut().add_asset(Vec::<Mat4>::new());
    assert_skipped(&mut game, mesh, Fault::MissingBindPose { index: 0 });
    game.entity(root).despawn();
    assert_eq!(faults(&mut game), []);
}

#[test]
fn bad_morph_weights() {
    let mut game = game();
    let Puppet { mesh, .. } = Puppet::cube(&mut game);
    for (weight, fault) in [
        (f32::NAN, Fault::NonFiniteMorphWeight),
        (f32::INFINITY, Fault::NonFiniteMorphWeight),
        (1e20, Fault::OutOfRange),
    ] {
        game.entity(mesh).insert(MeshMorphWeights::Value { weights: vec![weight] });
        assert_skipped(&mut game, mesh, fault);
        // The second has no target.
        game.entity(mesh).insert(MeshMorphWeights::Value { weights: vec![0.0, weight] });
        assert_mended(&mut game);
    }
}
