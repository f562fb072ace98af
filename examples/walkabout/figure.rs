//! A skinned figure that dances on the spot. Shots hit it as it is drawn, and stain it there.

use crate::common::palette::*;
use crate::{TARGETS, shooting::Landed};
use bevy::camera::visibility::NoFrustumCulling;
use bevy::mesh::skinning::{SkinnedMesh, SkinnedMeshInverseBindposes};
use bevy::mesh::{Indices, PrimitiveTopology, VertexAttributeValues as Values};
use bevy::prelude::*;
use bevy_geometry_probe::prelude::*;
use core::f32::consts::TAU;

const PLACE: Vec3 = vec3(2.2, 0.0, 5.0);
const SIZE: f32 = 1.4;
const BEATS_PER_SECOND: f32 = 0.6;
const STAIN_RADIUS: f32 = 0.1;
/// The spacing of the vertices, which is as fine as a stain's edge can be.
const GRAIN: f32 = 0.02;

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn).add_systems(Update, dance).add_observer(stain);
}

/// A joint's turn: `rest` and `reach` are scaled axes, and `lag` is in beats.
#[derive(Component, Clone, Copy, Default)]
struct Swing {
    rest: Vec3,
    reach: Vec3,
    lag: f32,
}

/// A capsule from `from` to `to`, with a joint at `from` and another halfway.
struct Limb {
    from: Vec3,
    to: Vec3,
    radius: f32,
    /// The joint that it hangs from, as an index into all the limbs' joints.
    parent: Option<usize>,
    swings: [Swing; 2],
}

fn limbs() -> Vec<Limb> {
    let limb = |from, to, radius, parent, swings| Limb { from, to, radius, parent, swings };
    let swing = |rest, reach, lag| Swing { rest, reach, lag };
    let sway = |reach, lag| swing(Vec3::ZERO, reach, lag);
    let (hips, chest) = (Some(0), Some(1));
    let back = [sway(Vec3::Y * 0.4, 0.25), sway(Vec3::Z * 0.35, 0.0)];
    let mut limbs = vec![
        limb(Vec3::Y * 0.95, Vec3::Y * 1.35, 0.17, None, back),
        limb(Vec3::Y * 1.64, Vec3::Y * 1.7, 0.13, chest, [sway(Vec3::Z * 0.3, 0.2), default()]),
    ];
    for (side, lag) in [(1.0, 0.0), (-1.0, 0.5)] {
        let (at, lift) = (|x: f32, y| vec3(side * x, y, 0.0), Vec3::Z * side);
        let arm = [sway(lift * 0.8, lag), swing(lift * 0.6, lift * 0.6, lag + 0.15)];
        let leg = [Vec3::X * -0.45, Vec3::X * 0.7].map(|bend| swing(bend, bend, lag));
        limbs.push(limb(at(0.17, 1.38), at(0.8, 1.38), 0.065, chest, arm));
        limbs.push(limb(at(0.1, 0.88), at(0.14, 0.08), 0.085, hips, leg));
    }
    limbs
}

fn spawn(
    mut commands: Commands,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
    mut bindposes: ResMut<Assets<SkinnedMeshInverseBindposes>>,
) {
    // `MeshShape` is all that it needs to be hit in each pose.
    let pose = Transform::from_translation(PLACE).with_scale(Vec3::splat(SIZE));
    let root = commands.spawn((Name::new("Dancer"), MeshShape, TARGETS, pose)).id();

    let (limbs, mut joints) = (limbs(), Vec::<(Entity, Vec3)>::new());
    for limb in &limbs {
        let mut parent = limb.parent.map_or((root, Vec3::ZERO), |index| joints[index]);
        for (place, swing) in [limb.from, limb.from.midpoint(limb.to)].into_iter().zip(limb.swings)
        {
            let pose = Transform::from_translation(place - parent.1);
            parent = (commands.spawn((swing, pose, ChildOf(parent.0))).id(), place);
            joints.push(parent);
        }
    }
    let inverses = Vec::from_iter(joints.iter().map(|(_, place)| Mat4::from_translation(-place)));
    commands.entity(root).insert((
        Mesh3d(meshes.add(body(&limbs))),
        MeshMaterial3d(materials.add(Color::WHITE)),
        SkinnedMesh {
            inverse_bindposes: bindposes.add(inverses),
            joints: joints.iter().map(|&(joint, _)| joint).collect(),
        },
        NoFrustumCulling,
    ));
}

fn body(limbs: &[Limb]) -> Mesh {
    let (mut positions, mut normals, mut indices) = (Vec::new(), Vec::new(), Vec::new());
    let (mut joints, mut weights) = (Vec::new(), Vec::new());
    for (joint, limb) in (0..).step_by(2).zip(limbs) {
        let (axis, length) = (limb.to - limb.from).normalize_and_length();
        let (turn, girth) = (Quat::from_rotation_arc(Vec3::Y, axis), TAU * limb.radius);
        let outline = length + girth / 2.0;
        let [rings, sides] = [outline, girth].map(|size| (size / GRAIN).ceil() as u32);
        for ring in 0..=rings {
            // Over one cap, along the side, and over the other cap.
            let walked = outline * ring as f32 / rings as f32 - girth / 4.0;
            let along = walked.clamp(0.0, length);
            let tilt = Quat::from_rotation_z((walked - along) / limb.radius);
            let share = ((along - length / 2.0) / (3.0 * limb.radius) + 0.5).clamp(0.0, 1.0);
            let first = positions.len() as u32;
            for side in 0..sides {
                let around = Quat::from_rotation_y(TAU * side as f32 / sides as f32);
                let normal = turn * around * tilt * Vec3::X;
                positions.push(limb.from + axis * along + normal * limb.radius);
                normals.push(normal);
                joints.push([joint, joint + 1, 0, 0]);
                weights.push([1.0 - share, share, 0.0, 0.0]);
                if ring < rings {
                    let (here, next) = (first + side, first + (side + 1) % sides);
                    indices.extend([here, next, here + sides, next, next + sides, here + sides]);
                }
            }
        }
    }
    Mesh::new(PrimitiveTopology::TriangleList, default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, vec![Vec4::ONE; positions.len()])
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions)
        .with_inserted_attribute(Mesh::ATTRIBUTE_NORMAL, normals)
        .with_inserted_attribute(Mesh::ATTRIBUTE_JOINT_INDEX, Values::Uint16x4(joints))
        .with_inserted_attribute(Mesh::ATTRIBUTE_JOINT_WEIGHT, weights)
        .with_inserted_indices(Indices::U32(indices))
}

fn dance(mut joints: Query<(&Swing, &mut Transform)>, time: Res<Time>) {
    for (swing, mut pose) in &mut joints {
        let beat = TAU * (BEATS_PER_SECOND * time.elapsed_secs() - swing.lag);
        pose.rotation = Quat::from_scaled_axis(swing.rest + swing.reach * beat.sin());
    }
}

/// Paints the vertices round a hit. Their positions stay the same, so the mesh keeps its tree.
fn stain(
    landed: On<Landed>,
    figures: Query<&Mesh3d, With<SkinnedMesh>>,
    mut meshes: ParamSet<(MeshSurfaces, ResMut<Assets<Mesh>>)>,
) {
    let Landed(hit) = *landed;
    let (Ok(figure), Some(surface)) = (figures.get(hit.entity), meshes.p0().at(&hit)) else {
        return;
    };
    let mut assets = meshes.p1();
    let Some(mut mesh) = assets.get_mut(figure) else { return };
    let stored = mesh.attribute(Mesh::ATTRIBUTE_POSITION).and_then(Values::as_float3);
    let stored = Vec::from_iter(stored.into_iter().flatten().copied().map(Vec3::from));
    let [a, b, c] = surface.vertices.map(|vertex| stored[vertex]);
    let centre = Mat3::from_cols(a, b, c) * hit.weights;
    if let Some(Values::Float32x4(colors)) = mesh.attribute_mut(Mesh::ATTRIBUTE_COLOR) {
        for (color, position) in colors.iter_mut().zip(stored) {
            let cover =
                ((STAIN_RADIUS - position.distance(centre)) / (2.0 * GRAIN)).clamp(0.0, 1.0);
            *color = Vec4::from(*color).lerp(VERMILION.to_linear().to_vec4(), cover).into();
        }
    }
}
