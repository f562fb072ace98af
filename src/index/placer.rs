//! The steps that every kind of shape takes on its way into the index.

use super::{
    Fault, KeySet, Tag,
    changes::{Placed, Share, Source},
    fault::Skipped,
    key,
    pose::{Hierarchy, Kinship, Lineage, Pose, Poser},
    scene::Engine,
};
use crate::{
    parallel,
    tree::{Bucket, LiveTree, Resident, Room, Space, Updates, dispatch},
};
use bevy::prelude::*;

const CHANGES_PER_TASK: usize = 2048;

/// What placing shapes reads, and what it adds to afterwards.
pub(super) struct Ledger<'a, 'w, 's> {
    pub engine: Engine,
    pub hierarchy: &'a Hierarchy<'w, 's>,
    pub names: &'a Query<'w, 's, &'static Name>,
    pub lineage: &'a mut Lineage,
    pub skipped: &'a mut Skipped,
    pub changed: &'a mut KeySet,
}

/// Places shapes on one thread. It only reads the ledger, and notes what is news to it.
pub(super) struct Placer<'a, 'w, 's> {
    poser: Poser<'a, 'w, 's>,
    skipped: &'a Skipped,
    faults: Vec<(Entity, Option<Fault>)>,
}

pub(super) struct News {
    kinship: Kinship,
    faults: Vec<(Entity, Option<Fault>)>,
}

impl<'w, 's> Ledger<'_, 'w, 's> {
    /// Lends `work` a placer for shapes of type `T`.
    pub fn with_placer<T: Component>(&mut self, work: impl FnOnce(&mut Placer)) {
        let mut placer = self.placer();
        work(&mut placer);
        let news = placer.finish();
        self.record::<T>(news);
    }

    fn placer(&self) -> Placer<'_, 'w, 's> {
        Placer {
            poser: Poser::new(self.hierarchy, self.lineage),
            skipped: self.skipped,
            faults: Vec::new(),
        }
    }

    fn record<T: Component>(&mut self, news: News) {
        self.lineage.record(news.kinship);
        for (entity, fault) in news.faults {
            self.skipped.change::<T>(entity, fault, self.names);
        }
    }

    /// Places the entities of all the shares, on many threads if they are enough. If there are any,
    /// `aside` is done meanwhile.
    #[inline(always)]
    pub fn place_all<T: Placed, R: Resident>(
        &mut self,
        shares: &[Share<T>],
        aside: impl FnOnce() + Send,
        in_world: impl Fn(&Source<T>, Tag, &Pose, Space) -> Result<Option<R>, Fault> + Sync,
    ) -> Updates<R> {
        let total = shares.iter().map(Share::count).sum();
        let mut updates = Updates::default();
        if total == 0 {
            return updates;
        }
        let mut room = updates.room(total);
        let mut jobs =
            Vec::from_iter(shares.iter().map(|share| (share, room.split_off(share.count()))));
        let least = (jobs.len() * CHANGES_PER_TASK).div_ceil(total);
        let news = parallel::map_chunks_beside(aside, &mut jobs, least, |_, jobs| {
            dispatch!(self.engine.level, self.engine.space, |_simd, D| self
                .place_some::<T, R, D>(jobs, &in_world))
        });
        news.into_iter().for_each(|news| self.record::<T>(news));
        updates
    }

    #[inline(always)]
    fn place_some<T: Placed, R, const D: usize>(
        &self,
        jobs: &mut [(&Share<T>, Room<R>)],
        in_world: &impl Fn(&Source<T>, Tag, &Pose, Space) -> Result<Option<R>, Fault>,
    ) -> News {
        let mut placer = self.placer();
        for (share, room) in jobs {
            let mut room = room.split_off(share.count());
            share.each(
                #[inline(always)]
                |entity, source| {
                    let placed = placer.place(
                        Space::with_axes(D),
                        entity,
                        source,
                        #[inline(always)]
                        |source, tag, pose| in_world(source, tag, pose, Space::with_axes(D)),
                    );
                    room.push(key(entity), placed);
                },
            );
        }
        placer.finish()
    }

    pub fn apply<L: Bucket>(&mut self, tree: &mut LiveTree<L>, updates: Updates<L::Resident>) {
        tree.apply(updates, |key| _ = self.changed.insert(key));
    }
}

impl Placer<'_, '_, '_> {
    fn finish(self) -> News {
        News { kinship: self.poser.finish(), faults: self.faults }
    }

    /// The shape in world space; `None` if it is gone, empty or at fault.
    #[inline(always)]
    pub fn place<T: Component, P>(
        &mut self,
        space: Space,
        entity: Entity,
        source: Option<Source<T>>,
        in_world: impl FnOnce(&Source<T>, Tag, &Pose) -> Result<Option<P>, Fault>,
    ) -> Option<P> {
        let mut fault = None;
        if let Some(source) = source {
            let tag = Tag::new(entity, source.layers.0, source.zone);
            let outcome = self.poser.with_pose(
                space,
                entity,
                source.transform,
                source.parent,
                #[inline(always)]
                |pose| match source.is_displaced {
                    true => Err(Fault::SecondShape),
                    false => in_world(&source, tag, pose),
                },
            );
            match outcome {
                Ok(placed) => {
                    self.note::<T>(entity, None);
                    return placed;
                }
                Err(cause) => fault = Some(cause),
            }
        }
        self.note::<T>(entity, fault);
        None
    }

    #[inline(always)]
    fn note<T: Component>(&mut self, entity: Entity, fault: Option<Fault>) {
        if fault.is_some() || self.skipped.holds::<T>(entity) {
            self.faults.push((entity, fault));
        }
    }
}
