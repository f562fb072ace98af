//! Shapes in world space, and keeping them up to date.

mod closure;
mod fault;
mod fingerprint;
mod frame;
mod freshness;
mod geometry;
mod instance;
mod instances;
mod key_set;
mod merged;
#[cfg(feature = "mesh")]
pub(crate) mod mesh;
mod parent_map;
mod pose;
mod scene;
mod segment;
mod surface;
mod sync;

pub use fault::Fault;
pub(crate) use frame::Frame;
pub(crate) use freshness::{FreshnessWanted, cover_app};
#[cfg(feature = "mesh")]
use geometry::MeshGeometry;
pub(crate) use geometry::{Geometry, with_surface};
pub(crate) use instance::Instance;
pub(crate) use instances::{InstanceTree, Instances};
pub(crate) use key_set::KeySet;
pub(crate) use merged::MergedMeshes;
pub(crate) use parent_map::{MAX_DEPTH, ParentMap};
pub(crate) use scene::{Scene, WorldPlane};
pub(crate) use segment::WorldSegment;
pub(crate) use surface::Surface;
#[cfg(feature = "mesh")]
pub(crate) use sync::MeshCache;
pub use sync::sync_geometry;
pub(crate) use sync::{SHAPE_KINDS, Synchronizer, TickRange, Ticks};

use crate::{GeometrySystems, bvh::PartLeaf, primitive::Part, shapes::Layers, space::Space};
use bevy::ecs::{schedule::ScheduleConfigs, system::ScheduleSystem};
use bevy::prelude::*;

pub(crate) fn plugin(app: &mut App, space: Space) {
    SHAPE_KINDS.iter().for_each(|kind| (kind.plugin)(app));
    app.insert_resource(GeometryIndex {
        scene: Scene::new(space),
        parents: default(),
        skipped: default(),
        moved: None,
    })
    .init_resource::<sync::ChangeTracker>()
    .init_resource::<Unmeasured>()
    .add_systems(PostStartup, sync_step())
    .add_systems(PostUpdate, sync_step());
    freshness::plugin(app);
}

pub(crate) fn sync_step() -> ScheduleConfigs<ScheduleSystem> {
    sync::sync.in_set(GeometrySystems::Sync)
}

/// Everything that queries know about the world, as of the last sync.
#[derive(Resource)]
pub(crate) struct GeometryIndex {
    pub scene: Scene,
    pub parents: ParentMap,
    skipped: fault::Skipped,
    /// While there are characters: the keys of the shapes that have changed since they last moved.
    pub moved: Option<KeySet>,
}

impl GeometryIndex {
    pub fn probe_position(&self, entity: Entity) -> Option<Vec3> {
        self.scene.probes.get(&entity).copied()
    }

    pub fn skipped(&self) -> impl Iterator<Item = (Entity, &Fault)> {
        self.skipped.iter()
    }

    /// Names the fault of a component that is not a shape, or that it has none.
    pub fn set_fault<T: Component>(
        &mut self,
        entity: Entity,
        fault: Option<Fault>,
        names: &Query<&Name>,
    ) {
        self.skipped.change::<T>(entity, fault, names);
    }
}

/// What has changed since it was last measured. Syncs add to it, and one system both measures and
/// empties it, so no sync can come between the two.
#[derive(Resource, Default)]
pub(crate) struct Unmeasured {
    pub shapes: KeySet,
    pub probes: KeySet,
    /// Each character with a zone that it has passed right through, in no order.
    pub crossings: Vec<[Entity; 2]>,
}

/// One part of one shape, which a search offers to a query.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Candidate<'a> {
    pub filter: FilterData,
    /// See `Hit::owner`.
    pub owner: Entity,
    pub number: u32,
    pub part: Part<'a>,
}

impl<'a> Candidate<'a> {
    /// A shape that has only one part.
    #[inline(always)]
    fn whole(filter: FilterData, part: Part<'a>) -> Self {
        Self { filter, owner: filter.entity, number: 0, part }
    }

    #[inline(always)]
    pub fn entity(&self) -> Entity {
        self.filter.entity
    }
}

/// A leaf whose lanes can be read in world space.
pub(crate) trait CandidateLeaf: PartLeaf {
    /// The transform from the tree's space to the world.
    type Placement;
    /// The fewest axes in which such a shape can exist. No search is compiled for fewer.
    const AXES: usize = 2;
    /// Whether its lanes can be of different shapes, so that each must be filtered.
    const HAS_MANY_SHAPES: bool = false;

    fn candidate<const D: usize>(
        &self,
        lane: usize,
        placement: &Self::Placement,
    ) -> Candidate<'static>;
}

/// What a filter needs to know about a shape.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct FilterData {
    pub entity: Entity,
    pub layers: u32,
    /// A whole word, because copying a struct that has padding stalls the processor.
    flags: u32,
}

impl FilterData {
    const ZONE: u32 = 1;
    const SOLID: u32 = 2;
    const ONE_WAY_TILE: u32 = 4;

    #[inline]
    fn new(entity: Entity, layers: u32, is_zone: bool) -> Self {
        Self { entity, layers, flags: 0 }.with(Self::ZONE, is_zone)
    }

    #[inline]
    fn with(self, flag: u32, is_set: bool) -> Self {
        Self { flags: self.flags | (flag * u32::from(is_set)), ..self }
    }

    #[inline]
    pub fn is_zone(self) -> bool {
        self.flags & Self::ZONE != 0
    }

    /// It is a surface with `Solid`.
    #[inline]
    pub fn is_filled(self) -> bool {
        self.flags & Self::SOLID != 0
    }

    #[inline]
    pub fn is_one_way_tile(self) -> bool {
        self.flags & Self::ONE_WAY_TILE != 0
    }

    #[inline]
    pub fn is_on(self, layers: Layers) -> bool {
        Layers(self.layers).intersects(layers)
    }
}

/// An entity's index, which no other living entity has. Tables of entities are indexed by it.
#[inline]
pub(crate) fn key(entity: Entity) -> usize {
    entity.index_u32() as usize
}
