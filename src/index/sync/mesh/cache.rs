//! What has been read from each mesh asset. All its instances share that.

use crate::index::mesh::{Attributes, Deformer, Reversals, Triangles};
use crate::index::surface::{Source, Surface};
use crate::index::{Fault, fingerprint::Fingerprint};
use crate::space::Space;
use bevy::ecs::message::MessageCursor;
use bevy::platform::collections::{HashMap, HashSet};
use bevy::prelude::*;
use std::sync::{Arc, Weak};

pub(super) struct Model {
    pub surface: Arc<Surface<3>>,
    /// If it has a skin or morph targets, with the hash of those.
    pub deformer: Option<(Arc<Deformer>, u64)>,
    reversals: Reversals,
}

#[derive(Resource, Default)]
pub(crate) struct MeshCache {
    /// Kept for as long as the asset is, since a mesh that has gone to the GPU cannot be read again.
    /// `None` if it has no triangles.
    models: HashMap<AssetId<Mesh>, Result<Option<Model>, Fault>>,
    /// The old trees of edited assets, until they are refitted later in the same sync.
    edited: HashMap<AssetId<Mesh>, (Arc<Surface<3>>, Fingerprint)>,
    /// Assets that entities are waiting for. Only the start of a sync takes one out, and it then
    /// places all the entities that use it.
    awaited: HashSet<AssetId<Mesh>>,
    events: MessageCursor<AssetEvent<Mesh>>,
    deformers: Vec<Weak<Deformer>>,
}

impl MeshCache {
    pub fn reversals(&self, id: AssetId<Mesh>) -> Option<&Reversals> {
        Some(&self.models.get(&id)?.as_ref().ok()?.as_ref()?.reversals)
    }

    /// `None` if the asset is empty, or has not loaded yet.
    pub(super) fn model(
        &mut self,
        id: AssetId<Mesh>,
        assets: Option<&Assets<Mesh>>,
    ) -> Result<Option<&Model>, Fault> {
        use bevy::platform::collections::hash_map::Entry;
        let model = match self.models.entry(id) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => {
                let Some(mesh) = assets.and_then(|assets| assets.get(id)) else {
                    self.awaited.insert(id);
                    return Ok(None);
                };
                let model = place.insert(Model::read(mesh, self.edited.remove(&id)));
                if let Ok(Some(Model { deformer: Some((deformer, _)), .. })) = model {
                    self.deformers.push(Arc::downgrade(deformer));
                }
                model
            }
        };
        model.as_ref().map(Option::as_ref).map_err(|&fault| fault)
    }

    /// Returns the assets that have arrived, gone or changed in shape, and drops their models.
    pub(super) fn take_outdated(
        &mut self,
        assets: &Assets<Mesh>,
        have_changed: bool,
        events: &Messages<AssetEvent<Mesh>>,
    ) -> HashSet<AssetId<Mesh>> {
        let Self { models, edited, awaited, events: cursor, .. } = self;
        let (mut outdated, mut suspects) = (HashSet::new(), HashSet::<AssetId<Mesh>>::new());
        if have_changed {
            outdated.extend(awaited.extract_if(|&id| assets.contains(id)));
        }
        if cursor.missed_messages(events) > 0 {
            suspects.extend(models.keys().chain(awaited.iter()));
        }
        for event in cursor.read(events) {
            if let AssetEvent::Modified { id }
            | AssetEvent::Removed { id }
            | AssetEvent::Unused { id } = event
            {
                suspects.insert(*id);
            }
        }
        for id in suspects {
            let Some(old) = models.remove(&id) else {
                outdated.extend(awaited.take(&id));
                continue;
            };
            if let (Ok(Some(old)), Some(Ok((new, deformer)))) =
                (old, assets.get(id).map(fingerprints))
            {
                if new == old.surface.fingerprint
                    && deformer == old.deformer.as_ref().map(|it| it.1)
                {
                    models.insert(id, Ok(Some(old)));
                    continue;
                }
                edited.insert(id, (old.surface, new));
            }
            outdated.insert(id);
        }
        outdated
    }

    /// Drops the old trees that no entity has asked for.
    pub(super) fn forget_edits(&mut self) {
        self.edited.clear();
    }
}

/// Runs once a frame.
pub(super) fn trim_spares(mut cache: ResMut<MeshCache>) {
    cache.deformers.retain(|weak| weak.upgrade().map(|deformer| deformer.trim_spares()).is_some());
}

fn fingerprints(mesh: &Mesh) -> Result<(Fingerprint, Option<u64>), Fault> {
    let attributes = Attributes::of(mesh)?;
    Ok((Triangles::of(attributes)?.fingerprint(), Deformer::fingerprint(attributes)))
}

impl Model {
    fn read(
        mesh: &Mesh,
        edit: Option<(Arc<Surface<3>>, Fingerprint)>,
    ) -> Result<Option<Self>, Fault> {
        let attributes = Attributes::of(mesh)?;
        let triangles = Triangles::of(attributes)?;
        let (old, fingerprint) = edit.unzip();
        let fingerprint = fingerprint.unwrap_or_else(|| triangles.fingerprint());
        let surface = Surface::update(old, Space::Spatial, &triangles, fingerprint)?;
        Ok(surface.map(|surface| Self {
            deformer: Deformer::fingerprint(attributes)
                .map(|hash| (Deformer::new(surface.clone(), attributes, &triangles).into(), hash)),
            surface,
            reversals: triangles.reversals,
        }))
    }
}
