//! Searches the instances that have no tree: convex shapes, and grids.

use super::{Search, VisitPart, Visitor, Volume};
use crate::bvh::{dispatch, traverse_grid};
use crate::index::{Candidate, Geometry, Instance};

impl<'a> Search<'a> {
    #[inline(never)]
    pub(super) fn search_solid(
        &self,
        instance: &'a Instance,
        volume: &impl Volume,
        limit: f32,
        visit: VisitPart<'_, 'a>,
    ) -> f32 {
        let space = self.scene.space();
        let Geometry::Grid(grid, _) = &instance.geometry else {
            return instance.convex(space).map_or(limit, |candidate| visit(&candidate, limit));
        };
        let mut visit_cell = |cell, limit| {
            instance.tile(space, grid, cell).map_or(limit, |tile| visit(&tile, limit))
        };
        let (cells, visit_cell): (_, &mut dyn FnMut(_, _) -> _) =
            ((&grid.cells, space.project(grid.cell_size())), &mut visit_cell);
        dispatch!(self.scene.target, |simd, D| traverse_grid::<_, D>(
            simd,
            cells,
            &volume.cull_for(&instance.frame),
            limit,
            visit_cell
        ))
    }

    /// [`offer`](Self::offer), with one copy of the visitor for all kinds of part.
    #[inline(never)]
    pub fn offer_out_of_line(
        &self,
        candidate: &Candidate<'a>,
        limit: f32,
        visitor: &mut (impl Visitor<'a> + ?Sized),
    ) -> f32 {
        self.offer(candidate, limit, visitor)
    }
}
