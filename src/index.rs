//! Shapes in world space, and keeping them fresh.

mod capsule;
mod changes;
mod closure;
mod fault;
mod frame;
mod freshness;
mod inside;
mod instance;
mod key_set;
#[cfg(feature = "mesh")]
mod meshes;
mod parts;
mod placer;
mod pose;
mod region;
mod scene;
mod search;
mod surface;
mod sync;
#[cfg(any(feature = "gizmos", feature = "picking"))]
mod view;

pub(crate) use capsule::Capsule;
pub use fault::Fault;
pub(crate) use freshness::{FreshnessWanted, cover_app};
pub(crate) use key_set::KeySet;
pub(crate) use pose::Lineage;
pub(crate) use region::{Inside, Passage, Path, Place, Region, Sight, Spot};
pub(crate) use scene::{Scene, WorldPlane};
pub(crate) use search::{Found, Kinds, Shape, Visitor};
pub use sync::sync_geometry;
#[cfg(any(feature = "gizmos", feature = "picking"))]
pub(crate) use view::Outline;
#[cfg(feature = "gizmos")]
pub(crate) use view::PlaneOutline;

use crate::{GeometrySystems, shapes::Layers, tree::Space};
use bevy::{ecs::entity::EntityHashMap, prelude::*};

pub(crate) fn plugin(app: &mut App, space: Space) {
    app.insert_resource(GeometryIndex {
        scene: Scene::new(space),
        lineage: default(),
        probes: default(),
        skipped: default(),
    })
    .init_resource::<changes::Watch>()
    .init_resource::<Unmeasured>()
    .add_systems(PostStartup, sync::sync.in_set(GeometrySystems::Sync))
    .add_systems(PostUpdate, sync::sync.in_set(GeometrySystems::Sync));
    #[cfg(feature = "mesh")]
    app.init_resource::<meshes::MeshTrees>();
    freshness::plugin(app);
}

/// Everything that queries know about the world, as of the last sync.
#[derive(Resource)]
pub(crate) struct GeometryIndex {
    pub scene: Scene,
    pub lineage: Lineage,
    probes: EntityHashMap<Vec3>,
    skipped: fault::Skipped,
}

/// What has changed since it was last measured. Syncs add to it, and one system both measures and
/// empties it, so no sync can come between the two.
#[derive(Resource, Default)]
pub(crate) struct Unmeasured {
    pub shapes: KeySet,
    pub probes: KeySet,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Counts {
    pub segments: usize,
    pub planes: usize,
    pub polylines: usize,
    pub meshes: usize,
    pub probes: usize,
}

impl GeometryIndex {
    pub fn counts(&self) -> Counts {
        Counts {
            segments: self.scene.segments.len(),
            planes: self.scene.planes.len(),
            polylines: self.scene.polylines.len(),
            meshes: self.scene.meshes.len(),
            probes: self.probes.len(),
        }
    }

    pub fn probe_position(&self, entity: Entity) -> Option<Vec3> {
        self.probes.get(&entity).copied()
    }

    pub fn skipped(&self) -> impl Iterator<Item = (Entity, &Fault)> {
        self.skipped.iter()
    }
}

/// What a filter needs to know about a shape.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Tag {
    pub entity: Entity,
    pub layers: u32,
    /// A whole word, as copying a struct with padding in it stalls the processor.
    zone: u32,
}

impl Tag {
    #[inline]
    fn new(entity: Entity, layers: u32, is_zone: bool) -> Self {
        Self { entity, layers, zone: is_zone.into() }
    }

    #[inline]
    pub fn is_zone(self) -> bool {
        self.zone != 0
    }

    #[inline]
    pub fn is_on(self, layers: Layers) -> bool {
        Layers(self.layers).intersects(layers)
    }
}

/// A small number that no other living entity has.
#[inline]
pub(crate) fn key(entity: Entity) -> usize {
    entity.index_u32() as usize
}
