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
    platform::collections::{HashMap, HashSet},
    prelude::*,
};
use fixedbitset::FixedBitSet;
use std::sync::Arc;

enum Reading {
    NotLoaded,
    /// Kept for as long as the asset is, since a mesh that has gone to the GPU cannot be read again.
    Done(Result<Option<Arc<Surface<3>>>, Fault>),
}

#[derive(Resource, Default)]
pub(super) struct MeshTrees {
    readings: HashMap<AssetId<Mesh>, Reading>,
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
        let outdated = self.forget_outdated();
        let MeshTrees { readings, members, .. } = &mut *self.trees;
        let (space, mut updates) = (scene.space(), Updates::default());
        let mut refresh = |placer: &mut Placer, entity: Entity, source: Option<Source<Mesh3d>>| {
            let may_have_joined =
                source.as_ref().is_some_and(|source| source.is_disturbed || source.is_edited);
            if !may_have_joined && !members.contains(key(entity)) && source.is_some() {
                return;
            }
            let source = source.and_then(|source| {
                let (layers, zone) = owner(&self.ancestry, entity)?;
                Some(Source { layers, zone, ..source })
            });
            let was_member = members.contains(key(entity));
            members.grow(key(entity) + 1);
            members.set(key(entity), source.is_some());
            let instance = placer.place(space, entity, source, |source, tag, pose| {
                if space == Space::Planar {
                    return Err(Fault::MeshInPlanarMode);
                }
                let reading = readings.entry(source.shape.id()).or_insert(Reading::NotLoaded);
                if let Reading::NotLoaded = reading
                    && let Some(mesh) =
                        self.assets.as_ref().and_then(|assets| assets.get(source.shape))
                {
                    *reading = Reading::Done(read(mesh).map(|surface| surface.map(Arc::new)));
                }
                match reading {
                    Reading::NotLoaded => Ok(None),
                    Reading::Done(surface) => surface
                        .clone()?
                        .map(|surface| Instance::place(tag, surface, pose))
                        .transpose(),
                }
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
        ledger.apply(&mut scene.meshes, &mut updates);
    }

    /// Drops the readings that Bevy has announced news of, and returns their assets.
    fn forget_outdated(&mut self) -> HashSet<AssetId<Mesh>> {
        let MeshTrees { readings, announcements: cursor, .. } = &mut *self.trees;
        let mut outdated = HashSet::new();
        let Some(announcements) = &self.announcements else { return outdated };
        if cursor.missed_messages(announcements) > 0 {
            outdated.extend(readings.drain().map(|(id, _)| id));
        }
        for announcement in cursor.read(announcements) {
            let id = match announcement {
                // A mesh that was spawned as it was added has been read already.
                AssetEvent::Added { id }
                    if matches!(readings.get(id), Some(Reading::NotLoaded)) =>
                {
                    id
                }
                AssetEvent::Modified { id }
                | AssetEvent::Removed { id }
                | AssetEvent::Unused { id } => id,
                _ => continue,
            };
            outdated.extend(readings.remove(id).map(|_| *id));
        }
        outdated
    }
}

/// The layers of the nearest `MeshShape` at or above an entity, and whether it is a zone.
fn owner(
    ancestry: &Query<Ancestry, Allow<Disabled>>,
    mut entity: Entity,
) -> Option<(Layers, bool)> {
    for _ in 0..=MAX_DEPTH {
        let (child_of, is_owner, layers, zone, is_disabled) = ancestry.get(entity).ok()?;
        if is_owner {
            return (!is_disabled).then(|| (layers.copied().unwrap_or_default(), zone));
        }
        entity = child_of?.parent();
    }
    None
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
