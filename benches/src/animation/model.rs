//! Loads a glTF file into the components and curves that Bevy's loader makes. That loader needs most
//! of the renderer's crates.

use base64::prelude::*;
use bevy::animation::gltf_curves::WideLinearKeyframeCurve;
use bevy::animation::{AnimatedBy, AnimationTargetId, VariableCurve, animated_field};
use bevy::curve::UnevenSampleAutoCurve;
use bevy::mesh::morph::{MeshMorphWeights, MorphAttributes};
use bevy::mesh::skinning::{SkinnedMesh, SkinnedMeshInverseBindposes};
use bevy::mesh::{Indices, PrimitiveTopology, VertexAttributeValues};
use bevy::prelude::*;
use gltf::animation::{Interpolation, util::ReadOutputs};
use std::{error::Error, path::Path};

pub struct Model {
    document: gltf::Document,
    /// For each mesh, its primitives.
    meshes: Vec<Vec<Handle<Mesh>>>,
    bindposes: Vec<Handle<SkinnedMeshInverseBindposes>>,
    graph: Handle<AnimationGraph>,
    /// With their lengths in seconds.
    pub clips: Vec<(AnimationNodeIndex, f32)>,
}

impl Model {
    /// The file must have one buffer, inside it, and linear keyframes.
    pub fn load(path: &Path, world: &mut World) -> Result<Self, Box<dyn Error>> {
        let gltf::Gltf { document, blob } = gltf::Gltf::open(path)?;
        let bytes = match document.buffers().next().ok_or("no buffer")?.source() {
            gltf::buffer::Source::Bin => blob.ok_or("no binary chunk")?,
            gltf::buffer::Source::Uri(uri) => {
                BASE64_STANDARD.decode(uri.split_once(',').ok_or("an outside buffer")?.1)?
            }
        };
        let meshes = document.meshes().map(|mesh| {
            Vec::from_iter(mesh.primitives().map(|it| world.add_asset(primitive(it, &bytes))))
        });
        let meshes = meshes.collect();
        let bindposes = Vec::from_iter(document.skins().map(|skin| {
            let matrices = skin.reader(|_| Some(&bytes)).read_inverse_bind_matrices();
            let matrices = matrices.into_iter().flatten().map(|it| Mat4::from_cols_array_2d(&it));
            world.add_asset(Vec::from_iter(matrices))
        }));
        let clips: Vec<_> =
            document.animations().map(|it| clip(it, &bytes)).collect::<Result<_, _>>()?;
        let lengths = Vec::from_iter(clips.iter().map(AnimationClip::duration));
        let handles = Vec::from_iter(clips.into_iter().map(|clip| world.add_asset(clip)));
        let (graph, nodes) = AnimationGraph::from_clips(handles);
        let (graph, clips) = (world.add_asset(graph), nodes.into_iter().zip(lengths).collect());
        Ok(Self { document, meshes, bindposes, graph, clips })
    }

    /// Returns its root, which has the `AnimationPlayer`.
    pub fn spawn(&self, world: &mut World, pose: Transform) -> Entity {
        let graph = AnimationGraphHandle(self.graph.clone());
        let root = world.spawn((pose, AnimationPlayer::default(), graph)).id();
        let nodes = Vec::from_iter(self.document.nodes().map(|node| {
            let pose = Transform::from_matrix(Mat4::from_cols_array_2d(&node.transform().matrix()));
            world.spawn((pose, ChildOf(root), target(&node), AnimatedBy(root))).id()
        }));
        for (node, &entity) in self.document.nodes().zip(&nodes) {
            for child in node.children() {
                world.entity_mut(entity).add_child(nodes[child.index()]);
            }
            let Some(mesh) = node.mesh() else { continue };
            let weights = mesh.weights().and_then(|it| MorphWeights::new(it.into(), None).ok());
            for handle in &self.meshes[mesh.index()] {
                let mut part = world.spawn((Mesh3d(handle.clone()), ChildOf(entity)));
                if let Some(skin) = node.skin() {
                    part.insert(SkinnedMesh {
                        inverse_bindposes: self.bindposes[skin.index()].clone(),
                        joints: skin.joints().map(|joint| nodes[joint.index()]).collect(),
                    });
                }
                if weights.is_some() {
                    part.insert(MeshMorphWeights::Reference(entity));
                }
            }
            if let Some(weights) = weights {
                world.entity_mut(entity).insert(weights);
            }
        }
        root
    }
}

fn target(node: &gltf::Node) -> AnimationTargetId {
    AnimationTargetId::from_name(&Name::new(node.index().to_string()))
}

fn primitive(primitive: gltf::Primitive, bytes: &[u8]) -> Mesh {
    let reader = primitive.reader(|_| Some(bytes));
    let positions = Vec::from_iter(reader.read_positions().into_iter().flatten());
    let mut mesh = Mesh::new(PrimitiveTopology::TriangleList, default());
    let indices = reader.read_indices().map(|indices| indices.into_u32().collect());
    mesh.insert_indices(Indices::U32(indices.unwrap_or((0..positions.len() as u32).collect())));
    if let (Some(joints), Some(weights)) = (reader.read_joints(0), reader.read_weights(0)) {
        let joints = VertexAttributeValues::Uint16x4(joints.into_u16().collect());
        mesh.insert_attribute(Mesh::ATTRIBUTE_JOINT_INDEX, joints);
        mesh.insert_attribute(Mesh::ATTRIBUTE_JOINT_WEIGHT, Vec::from_iter(weights.into_f32()));
    }
    let offsets = reader.read_morph_targets().flat_map(|target| target.0.into_iter().flatten());
    let offsets = offsets.map(|it| MorphAttributes { position: it.into(), ..default() });
    if primitive.morph_targets().len() > 0 {
        mesh.set_morph_targets(offsets.collect());
    }
    mesh.with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions)
}

fn clip(animation: gltf::Animation, bytes: &[u8]) -> Result<AnimationClip, Box<dyn Error>> {
    let mut clip = AnimationClip::default();
    for channel in animation.channels() {
        if channel.sampler().interpolation() != Interpolation::Linear {
            return Err("keyframes that are not linear".into());
        }
        let reader = channel.reader(|_| Some(bytes));
        let times = reader.read_inputs().ok_or("no times")?;
        macro_rules! curve {
            ($field:ident, $values:expr) => {{
                let mut keys = Vec::from_iter(times.zip($values));
                // A curve needs two.
                keys.extend((keys.len() == 1).then(|| (keys[0].0 + 1e-3, keys[0].1)));
                let curve = UnevenSampleAutoCurve::new(keys)?;
                VariableCurve::new(AnimatableCurve::new(animated_field!(Transform::$field), curve))
            }};
        }
        let curve = match reader.read_outputs().ok_or("no keyframes")? {
            ReadOutputs::Translations(all) => curve!(translation, all.map(Vec3::from)),
            ReadOutputs::Rotations(all) => curve!(rotation, all.into_f32().map(Quat::from_array)),
            ReadOutputs::Scales(all) => curve!(scale, all.map(Vec3::from)),
            ReadOutputs::MorphTargetWeights(all) => VariableCurve::new(WeightsCurve(
                WideLinearKeyframeCurve::new(times, all.into_f32())?,
            )),
        };
        clip.add_variable_curve_to_target(target(&channel.target().node()), curve);
    }
    Ok(clip)
}
