//! The steps that every kind of shape takes on its way into the index.

use super::batch::{Batch, Inputs, Precedence};
use super::transform_cache::{Hierarchy, TransformCache};
use crate::bvh::{Proxy, SimdTarget, UpdateSlice, Updates, dispatch};
use crate::index::fault::Skipped;
use crate::index::parent_map::{ParentChanges, ParentMap};
use crate::index::pose::Pose;
use crate::index::{Fault, FilterData, key};
use crate::parallel;
use crate::space::Space;
use bevy::prelude::*;

const CHANGES_PER_TASK: usize = 2048;

/// What placing shapes reads, and what it records afterwards.
pub(super) struct SyncContext<'a, 'w, 's> {
    pub target: SimdTarget,
    pub hierarchy: &'a Hierarchy<'w, 's>,
    pub names: &'a Query<'w, 's, &'static Name>,
    pub parents: &'a mut ParentMap,
    pub skipped: &'a mut Skipped,
    /// Entities on which a shape may have just taken precedence over another.
    pub displaced: Vec<Entity>,
}

/// Places shapes on one thread. It only reads the context, and collects what must be added to it.
pub(super) struct Worker<'a, 'w, 's> {
    transforms: TransformCache<'a, 'w, 's>,
    skipped: &'a Skipped,
    faults: Vec<(Entity, Option<Fault>)>,
    displaced: Vec<Entity>,
}

type WorkerOutput = (ParentChanges, Vec<(Entity, Option<Fault>)>, Vec<Entity>);

impl<'w, 's> SyncContext<'_, 'w, 's> {
    /// Calls `place` with each entity of the batches, on this thread.
    pub fn for_each<T: Component>(
        &mut self,
        batches: &[Batch<T>],
        mut place: impl FnMut(&mut Worker, Entity, Option<Inputs<T>>),
    ) {
        let mut worker = self.worker();
        for batch in batches {
            batch.for_each(|entity, source| place(&mut worker, entity, source));
        }
        let output = worker.finish();
        self.record::<T>(output);
    }

    /// Places the entities of the batches, on many threads if there are enough. If there are any,
    /// one thread runs `alongside` meanwhile.
    #[inline(always)]
    pub fn place_all<T: Component, P: Proxy>(
        &mut self,
        batches: &[Batch<T>],
        alongside: impl FnOnce() + Send,
        in_world: impl Fn(&Inputs<T>, FilterData, &Pose, Space) -> Result<Option<P>, Fault> + Sync,
    ) -> Updates<P> {
        let (total, mut updates) =
            (batches.iter().map(|batch| batch.count).sum(), Updates::default());
        if total == 0 {
            return updates;
        }
        let mut free = updates.reserve(total);
        let mut jobs =
            Vec::from_iter(batches.iter().map(|batch| (batch, free.split_off(batch.count))));
        let least = (jobs.len() * CHANGES_PER_TASK).div_ceil(total);
        let outputs = parallel::map_chunks_beside(alongside, &mut jobs, least, |_, jobs| {
            // There is no SIMD code here, but the compiler does better with the wider registers.
            dispatch!(self.target, |_simd, D| self.place_some::<T, P, D>(jobs, &in_world))
        });
        outputs.into_iter().for_each(|output| self.record::<T>(output));
        updates
    }

    #[inline(always)]
    fn place_some<T: Component, P, const D: usize>(
        &self,
        jobs: &mut [(&Batch<T>, UpdateSlice<P>)],
        in_world: &impl Fn(&Inputs<T>, FilterData, &Pose, Space) -> Result<Option<P>, Fault>,
    ) -> WorkerOutput {
        let mut worker = self.worker();
        for (batch, updates) in jobs {
            let mut updates = updates.split_off(batch.count);
            batch.for_each(
                #[inline(always)]
                |entity, source| {
                    let placed = worker.place(
                        Space::with_axes(D),
                        entity,
                        source,
                        #[inline(always)]
                        |source, filter, pose| in_world(source, filter, pose, Space::with_axes(D)),
                    );
                    updates.push(key(entity), placed);
                },
            );
        }
        worker.finish()
    }

    fn worker(&self) -> Worker<'_, 'w, 's> {
        let transforms = TransformCache::new(self.hierarchy, self.parents);
        Worker { transforms, skipped: self.skipped, faults: Vec::new(), displaced: Vec::new() }
    }

    fn record<T: Component>(&mut self, (parents, faults, displaced): WorkerOutput) {
        self.parents.record(parents);
        self.displaced.extend(displaced);
        for (entity, fault) in faults {
            self.skipped.change::<T>(entity, fault, self.names);
        }
    }
}

impl Worker<'_, '_, '_> {
    fn finish(self) -> WorkerOutput {
        (self.transforms.finish(), self.faults, self.displaced)
    }

    /// The shape in world space. `None` if it is removed, is empty or has a fault.
    #[inline(always)]
    pub fn place<T: Component, P>(
        &mut self,
        space: Space,
        entity: Entity,
        source: Option<Inputs<T>>,
        in_world: impl FnOnce(&Inputs<T>, FilterData, &Pose) -> Result<Option<P>, Fault>,
    ) -> Option<P> {
        let mut fault = None;
        if let Some(source) = source {
            if source.is_edited && source.precedence == Precedence::First {
                self.displaced.push(entity);
            }
            let filter = FilterData::new(entity, source.layers.0, source.zone);
            let outcome = self.transforms.with_pose(
                space,
                entity,
                source.transform,
                source.parent,
                #[inline(always)]
                |pose| match source.precedence {
                    Precedence::Later => Err(Fault::SecondShape),
                    Precedence::Alone | Precedence::First => in_world(&source, filter, pose),
                },
            );
            match outcome {
                Ok(placed) => {
                    self.record_fault::<T>(entity, None);
                    return placed;
                }
                Err(cause) => fault = Some(cause),
            }
        }
        self.record_fault::<T>(entity, fault);
        None
    }

    #[inline(always)]
    fn record_fault<T: Component>(&mut self, entity: Entity, fault: Option<Fault>) {
        if fault.is_some() || self.skipped.holds::<T>(entity) {
            self.faults.push((entity, fault));
        }
    }
}
