//! Gives skinned and morphed meshes their present pose.

use super::cache::Model;
use super::rigs::{Rig, RigInputs, Rigs};
use crate::index::mesh::{Deformation, PosedMesh};
use crate::index::sync::{ChangeTracker, ticks::Ticks};
use crate::index::{
    Fault, FilterData, Frame, Geometry, Instance, KeySet, MeshGeometry, Scene, key, pose::Pose,
};
use crate::shapes::Layers;
use bevy::ecs::entity::{EntityHashMap, EntityHashSet};
use bevy::ecs::system::SystemParam;
use bevy::mesh::morph::{MeshMorphWeights, MorphWeights};
use bevy::mesh::skinning::SkinnedMesh;
use bevy::prelude::*;
use std::sync::Arc;

#[derive(SystemParam)]
pub(super) struct PoseInputs<'w, 's> {
    rigs: RigInputs<'w, 's>,
    skins: Ticks<'w, 's, SkinnedMesh>,
    morphs: Ticks<'w, 's, MeshMorphWeights>,
    layers: Ticks<'w, 's, Layers, With<SkinnedMesh>>,
    shared_weights: Ticks<'w, 's, MorphWeights>,
}

#[derive(Default)]
pub(super) struct Poses {
    pub rigs: Rigs,
    /// The entity whose `MorphWeights` each mesh refers to.
    weight_sources: EntityHashMap<Entity>,
}

impl Poses {
    /// Updates the rigs, and invalidates the meshes that need more than a rig's new pose.
    pub fn update(&mut self, inputs: &PoseInputs, members: &KeySet, tracker: &mut ChangeTracker) {
        self.rigs.update(&inputs.rigs, tracker);
        let ChangeTracker { new_ticks, invalidated, .. } = tracker;
        if !self.weight_sources.is_empty() {
            let mut changed = EntityHashSet::from_iter(invalidated.iter().copied());
            new_ticks.each_changed(&inputs.shared_weights, |entity| _ = changed.insert(entity));
            if !changed.is_empty() {
                let users = self.weight_sources.iter().filter(|(_, it)| changed.contains(*it));
                invalidated.extend(users.map(|(user, _)| user));
            }
        }
        let mut invalidate =
            |entity| invalidated.extend(members.contains(key(entity)).then_some(entity));
        new_ticks.each_changed(&inputs.skins, &mut invalidate);
        // Otherwise a change of layers would be lost on a mesh that is also carried along.
        new_ticks.each_changed(&inputs.layers, &mut invalidate);
        new_ticks.each_changed(&inputs.morphs, &mut invalidate);
    }

    #[inline]
    pub fn forget(&mut self, entity: Entity) {
        self.rigs.unbind(entity);
        if !self.weight_sources.is_empty() {
            self.weight_sources.remove(&entity);
        }
    }

    /// A mesh's instance. `pose` is its entity's, which a skinned mesh ignores.
    pub fn place(
        &mut self,
        inputs: &PoseInputs,
        (filter, owner): (FilterData, Entity),
        model: &Model,
        pose: &Pose,
        old: Option<&Instance>,
    ) -> Result<Option<Instance>, Fault> {
        let entity = filter.entity;
        let rigid = || {
            let geometry = Geometry::Mesh(MeshGeometry::Rigid(model.surface.clone()));
            Instance::place(filter, owner, geometry, pose).map(Some)
        };
        let Some((deformer, _)) = &model.deformer else {
            self.forget(entity);
            return rigid();
        };
        let morph_weights = deformer.morph_weights(self.weights(inputs, entity))?.to_vec();
        let (joints, frame) = match (&deformer.skin, inputs.skins.get(entity)) {
            (Some(skin), Ok((_, component, false))) => {
                let skin = skin.as_ref().map_err(|&fault| fault)?;
                let rig = self.rigs.bind(entity, &component, !skin.is_normalised(), &inputs.rigs);
                let Some(matrices) = rig.matrices_for(&component, skin.joints())? else {
                    return Ok(None);
                };
                (Some(matrices.clone()), rig.frame?)
            }
            _ => {
                self.rigs.unbind(entity);
                if morph_weights.is_empty() {
                    return rigid();
                }
                (None, Frame::of(pose)?)
            }
        };
        let deformation = Deformation { joints, morph_weights };
        let posed = match old.and_then(|old| old.geometry.posed()) {
            Some(old) if Arc::ptr_eq(&old.deformer, deformer) && old.deformation == deformation => {
                old.clone()
            }
            _ => PosedMesh::new(deformer.clone(), deformation)?.into(),
        };
        place_posed((filter, owner), posed, frame).map(Some)
    }

    /// Like Bevy, it leaves a mesh unmorphed if it refers to an entity that has no weights.
    fn weights<'a>(&mut self, inputs: &'a PoseInputs, entity: Entity) -> &'a [f32] {
        self.weight_sources.remove(&entity);
        match inputs.morphs.get(entity).map(|(_, weights, _)| weights.into_inner()) {
            Ok(MeshMorphWeights::Value { weights }) => weights,
            Ok(&MeshMorphWeights::Reference(source)) => {
                self.weight_sources.insert(entity, source);
                match inputs.shared_weights.get(source) {
                    Ok((_, weights, false)) => weights.into_inner().weights(),
                    _ => &[],
                }
            }
            Err(_) => &[],
        }
    }
}

/// A skinned instance again, when only its rig has moved. It takes the geometry from the old one.
pub(super) fn follow(
    rig: &Rig,
    user: Entity,
    scene: &mut Scene,
) -> Option<Result<Instance, Fault>> {
    let old = scene
        .instance(key(user))
        .filter(|it| it.filter.entity == user && it.geometry.is_skinned())?;
    let (names, joints) = ((old.filter, old.owner), rig.matrices.as_ref()?);
    let Geometry::Mesh(MeshGeometry::Posed(mut posed)) = scene.take_geometry(key(user))? else {
        unreachable!("it is skinned");
    };
    let is_same = posed.deformation.joints.as_ref().is_some_and(|old| Arc::ptr_eq(old, joints));
    let bent = if is_same { Ok(()) } else { Arc::make_mut(&mut posed).bend(joints.clone()) };
    Some(rig.frame.and_then(|frame| bent.and_then(|()| place_posed(names, posed, frame))))
}

#[inline]
fn place_posed(
    (filter, owner): (FilterData, Entity),
    posed: Arc<PosedMesh>,
    frame: Frame,
) -> Result<Instance, Fault> {
    let mut frame = frame.around(posed.bounds)?;
    frame.mirrored ^= posed.is_mirrored();
    Ok(Instance { filter, owner, geometry: Geometry::Mesh(MeshGeometry::Posed(posed)), frame })
}
