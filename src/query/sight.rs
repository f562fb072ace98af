//! Whether anything is in the way.

use super::{Filter, GeometryQuery, Search, Zones};
use crate::{
    index::{Found, Kinds, Path, Shape, Visitor},
    math::Vector,
    part::Line,
    tree::{STOP, dispatch},
};
use bevy::prelude::*;
use core::ops::ControlFlow;

impl GeometryQuery<'_> {
    /// Whether nothing touches the straight line between two points, its ends included. Leave the
    /// shapes of the watcher and the watched out with the filter.
    #[inline]
    pub fn line_of_sight<'f, V: Vector>(
        &self,
        from: V,
        to: V,
        filter: impl Into<Filter<'f>>,
    ) -> bool {
        self.search::<V>(&filter.into()).line_of_sight(&[from.lift().into(), to.lift().into()])
    }
}

/// Stops at the first part that it finds on a line.
struct Lookout<'a> {
    search: &'a Search<'a>,
    line: &'a Line,
    is_clear: bool,
}

impl Visitor for Lookout<'_> {
    #[inline(always)]
    fn enter(&mut self, shape: Shape, limit: f32) -> ControlFlow<f32> {
        self.search.enter(shape, Zones::OnRequest, limit)
    }

    #[inline(always)]
    fn visit(&mut self, found: &Found, limit: f32) -> f32 {
        self.is_clear = found.part.strike(self.line).is_none();
        if self.is_clear { limit } else { STOP }
    }
}

impl Search<'_> {
    /// Bad input finds nothing, so nothing is in the way.
    #[inline(never)]
    fn line_of_sight(&self, ends: &[Vec3A; 2]) -> bool {
        let (scene, layers) = (self.scene(), self.filter.layers);
        let (from, to) = (scene.space().keep_wide(ends[0]), scene.space().keep_wide(ends[1]));
        if !(Self::is_in_range(from) && Self::is_in_range(to)) {
            return true;
        }
        let line = &Line::between(from.as_dvec3(), to.as_dvec3());
        let (path, limit) = (Path::along(from, line.direction.as_vec3a()), line.length as f32);
        let mut lookout = Lookout { search: self, line, is_clear: true };
        dispatch!(scene.engine.level, scene.space(), |simd, D| {
            scene.search::<_, D>(simd, Kinds::All, &path, layers, limit, &mut lookout)
        });
        if self.trace.is_some() {
            self.record_line(line, line.length, self.first_on(line).as_slice());
        }
        lookout.is_clear
    }
}
