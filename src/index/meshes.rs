//! Reads mesh assets into trees, one for each asset, and places the entities that use them.

use super::{
    Fault, Scene,
    changes::{Placeable, Source, Watch},
    fault::check_points,
    instance::Instance,
    key,
    placer::{Ledger, Placer},
    pose::MAX_DEPTH,
    surface::Surface,
};
use crate::{
    shapes::{Layers, MeshShape, Zone},
    tree::{Space, Updates},
};
use bevy::{
    ecs::{entity_disabling::Disabled, message::MessageCursor, system::SystemParam},
    mesh::{Indices, MeshAccessError, PrimitiveTopology},
    platform::collections::{HashMap, HashSet, hash_map::Entry},
    prelude::*,
};
use fixedbitset::FixedBitSet;
use std::sync::Arc;

type Reading = Result<Option<Arc<Surface<3>>>, Fault>;

#[derive(Resource, Default)]
pub(super) struct MeshTrees {
    /// Kept for as long as the asset is, since a mesh that has gone to the GPU cannot be read again.
    readings: HashMap<AssetId<Mesh>, Reading>,
    /// Assets that entities are waiting for. Only the start of a sync takes one out, and it then
    /// places all the entities that use it.
    awaited: HashSet<AssetId<Mesh>>,
    announcements: MessageCursor<AssetEvent<Mesh>>,
    /// The `Mesh3d` entities under a `MeshShape`. The others can move without costing anything.
    members: FixedBitSet,
}

type Ancestry =
    (Option<&'static ChildOf>, Has<MeshShape>, Option<&'static Layers>, Has<Zone>, Has<Disabled>);

#[derive(SystemParam)]
pub(super) struct MeshSources<'w, 's> {
    trees: ResMut<'w, MeshTrees>,
    assets: Option<Res<'w, Assets<Mesh>>>,
    announcements: Option<Res<'w, Messages<AssetEvent<Mesh>>>>,
    meshes: Placeable<'w, 's, Mesh3d>,
    ancestry: Query<'w, 's, Ancestry, Allow<Disabled>>,
}

impl MeshSources<'_, '_> {
    pub fn sync(&mut self, watch: &Watch, ledger: &mut Ledger, scene: &mut Scene) {
        let outdated = self.forget_outdated(watch);
        let MeshTrees { readings, awaited, members, .. } = &mut *self.trees;
        let (space, mut updates) = (scene.space(), Updates::default());
        let mut refresh = |placer: &mut Placer, entity: Entity, source: Option<Source<Mesh3d>>| {
            let may_have_joined =
                source.as_ref().is_some_and(|source| source.is_disturbed || source.is_edited);
            if !may_have_joined && !members.contains(key(entity)) && source.is_some() {
                return;
            }
            let inherited = source.as_ref().and_then(|_| Inherited::by(entity, &self.ancestry));
            let source = source
                .zip(inherited)
                .map(|(source, Inherited { layers, zone, .. })| Source { layers, zone, ..source });
            let owner = inherited.map_or(entity, |inherited| inherited.owner);
            let was_member = members.contains(key(entity));
            members.grow(key(entity) + 1);
            members.set(key(entity), source.is_some());
            let instance = placer.place(space, entity, source, |source, tag, pose| {
                if space == Space::Planar {
                    return Err(Fault::MeshInPlanarMode);
                }
                let reading = match readings.entry(source.shape.id()) {
                    Entry::Occupied(reading) => reading.into_mut(),
                    Entry::Vacant(place) => {
                        let assets = self.assets.as_ref();
                        let Some(mesh) = assets.and_then(|assets| assets.get(source.shape)) else {
                            awaited.insert(source.shape.id());
                            return Ok(None);
                        };
                        place.insert(read(mesh).map(|surface| surface.map(Arc::new)))
                    }
                };
                reading
                    .clone()?
                    .map(|surface| Instance::place(tag, owner, surface, pose))
                    .transpose()
            });
            if instance.is_some() || was_member {
                updates.room(1).push(key(entity), instance);
            }
        };
        ledger.with_placer::<Mesh3d>(|placer| {
            watch.each(&self.meshes, |entity, source| refresh(placer, entity, source))
        });
        if !outdated.is_empty() {
            ledger.with_placer::<Mesh3d>(|placer| {
                for item in self.meshes.iter().filter(|item| outdated.contains(&item.1.id())) {
                    refresh(placer, item.0, Some(Source::new(item, watch.window)));
                }
            });
        }
        ledger.apply(&mut scene.meshes, updates);
    }

    /// Returns the assets that have arrived, changed or gone, and drops their readings.
    fn forget_outdated(&mut self, watch: &Watch) -> HashSet<AssetId<Mesh>> {
        let MeshTrees { readings, awaited, announcements: cursor, .. } = &mut *self.trees;
        let mut outdated = HashSet::new();
        if let Some(assets) = &self.assets
            && watch.window.holds(assets.last_changed())
        {
            outdated.extend(awaited.extract_if(|&id| assets.contains(id)));
        }
        let Some(announcements) = &self.announcements else { return outdated };
        if cursor.missed_messages(announcements) > 0 {
            outdated.extend(readings.drain().map(|(id, _)| id).chain(awaited.drain()));
        }
        for announcement in cursor.read(announcements) {
            if let AssetEvent::Modified { id }
            | AssetEvent::Removed { id }
            | AssetEvent::Unused { id } = announcement
                && (readings.remove(id).is_some() | awaited.remove(id))
            {
                outdated.insert(*id);
            }
        }
        outdated
    }
}

/// What a mesh takes from the entities between it and its `MeshShape`, both included.
#[derive(Clone, Copy)]
struct Inherited {
    owner: Entity,
    /// The nearest.
    layers: Layers,
    zone: bool,
}

impl Inherited {
    /// `None` if no enabled `MeshShape` is the nearest at or above the entity.
    fn by(mut entity: Entity, ancestry: &Query<Ancestry, Allow<Disabled>>) -> Option<Self> {
        let (mut layers, mut zone) = (None, false);
        for _ in 0..=MAX_DEPTH {
            let (child_of, is_owner, own_layers, is_zone, is_disabled) =
                ancestry.get(entity).ok()?;
            (layers, zone) = (layers.or(own_layers.copied()), zone || is_zone);
            if is_owner {
                let layers = layers.unwrap_or_default();
                return (!is_disabled).then_some(Self { owner: entity, layers, zone });
            }
            entity = child_of?.parent();
        }
        None
    }
}

fn read(mesh: &Mesh) -> Result<Option<Surface<3>>, Fault> {
    let fault = |error| match error {
        MeshAccessError::ExtractedToRenderWorld => Fault::MeshNotOnCpu,
        _ => Fault::MeshWithoutPositions,
    };
    let is_strip = match mesh.primitive_topology() {
        PrimitiveTopology::TriangleList => false,
        PrimitiveTopology::TriangleStrip => true,
        _ => return Err(Fault::MeshNotTriangles),
    };
    let positions = mesh.try_attribute(Mesh::ATTRIBUTE_POSITION).map_err(fault)?;
    let positions = positions.as_float3().ok_or(Fault::MeshWithoutPositions)?;
    let indices = mesh.try_indices_option().map_err(fault)?;
    let count = indices.map_or(positions.len(), Indices::len);
    // The largest index of its type ends one strip and starts another.
    let index = |i: usize| match indices {
        None => Some(i),
        Some(Indices::U16(list)) => (!is_strip || list[i] != u16::MAX).then(|| list[i].into()),
        Some(Indices::U32(list)) => (!is_strip || list[i] != u32::MAX).then(|| list[i] as usize),
    };
    if let Some(index) = (0..count).filter_map(index).find(|&index| index >= positions.len()) {
        return Err(Fault::MeshBadIndex { index, vertices: positions.len() });
    }
    // A bad vertex does no harm unless it is used.
    let check = |position: &[f32; 3]| check_points(&[Vec3::from(*position)]);
    if positions.iter().try_for_each(check).is_err() {
        (0..count).filter_map(index).try_for_each(|index| check(&positions[index]))?;
    }
    let triangles: Vec<[usize; 3]> = if is_strip {
        // Every second triangle of a strip runs the other way round.
        let mut is_reversed = true;
        let triangle = |first: usize| {
            is_reversed = index(first).is_none() || !is_reversed;
            let [a, b, c] = [first, first + 1, first + 2].map(|i| index(i).unwrap_or(usize::MAX));
            if is_reversed { [b, a, c] } else { [a, b, c] }
        };
        (0..count.saturating_sub(2)).map(triangle).collect()
    } else {
        let corner = |i: usize| index(i).unwrap_or(usize::MAX);
        (0..count / 3)
            .map(|part| [corner(3 * part), corner(3 * part + 1), corner(3 * part + 2)])
            .collect()
    };
    Surface::build(
        Space::Spatial,
        triangles.len(),
        #[inline(always)]
        |part| {
            let [a, b, c] = triangles[part];
            Some([
                Vec3::from(*positions.get(a)?),
                Vec3::from(*positions.get(b)?),
                Vec3::from(*positions.get(c)?),
            ])
        },
    )
}
