//! Tells whether a level may still be on its way, so that new characters do not fall through it.

#[cfg(feature = "mesh")]
use crate::shapes::MeshShape;
use bevy::ecs::system::SystemParam;
#[cfg(feature = "mesh")]
use bevy::prelude::*;

#[cfg(feature = "mesh")]
#[derive(SystemParam)]
pub(super) struct Loading<'w, 's> {
    server: Option<Res<'w, AssetServer>>,
    owners: Query<'w, 's, Entity, With<MeshShape>>,
    children: Query<'w, 's, &'static Children>,
    meshes: Query<'w, 's, &'static Mesh3d>,
    #[cfg(feature = "scene")]
    scenes: Query<'w, 's, &'static WorldAssetRoot>,
}

#[cfg(feature = "mesh")]
impl Loading<'_, '_> {
    /// Whether the asset server is working on a mesh or a scene at or below a `MeshShape`.
    pub fn is_any(&self) -> bool {
        let Some(server) = &self.server else { return false };
        let is_loading = |entity| {
            let asset = self.meshes.get(entity).ok().map(|mesh| mesh.id().untyped());
            #[cfg(feature = "scene")]
            let asset = self.scenes.get(entity).ok().map(|scene| scene.id().untyped()).or(asset);
            asset.and_then(|id| server.get_load_states(id)).is_some_and(|(own, _, needed)| {
                own.is_loading() || own.is_loaded() && needed.is_loading()
            })
        };
        let below = |owner| self.children.iter_descendants(owner);
        self.owners.iter().any(|owner| is_loading(owner) || below(owner).any(is_loading))
    }
}

#[cfg(not(feature = "mesh"))]
#[derive(SystemParam)]
pub(super) struct Loading {}

#[cfg(not(feature = "mesh"))]
impl Loading {
    pub fn is_any(&self) -> bool {
        false
    }
}
