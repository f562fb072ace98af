//! A record of the queries that a game makes, for the inspector to draw.

use super::{Hit, Search};
use crate::{parallel::lock, shapes::Body};
use bevy::prelude::*;
use std::sync::Mutex;

/// The most queries recorded between two drains. A drawing of more would be unreadable.
const MAX_QUERIES: usize = 10_000;

#[derive(Clone, Debug)]
#[cfg_attr(not(feature = "gizmos"), expect(dead_code, reason = "only the gizmos read it"))]
pub(crate) struct TracedQuery {
    /// Around each point of the path, for sweeps and slides.
    pub body: Option<Body>,
    pub path: Vec<Vec3>,
    /// A point and a normal for each.
    pub hits: Vec<(Vec3, Vec3)>,
}

#[derive(Resource, Default)]
pub(crate) struct QueryTrace {
    is_recording: bool,
    queries: Mutex<Vec<TracedQuery>>,
}

impl QueryTrace {
    #[inline]
    pub fn is_recording(&self) -> bool {
        self.is_recording
    }

    #[cfg(feature = "gizmos")]
    pub fn set_recording(&mut self, is_recording: bool) {
        self.is_recording = is_recording;
    }

    #[cfg(feature = "gizmos")]
    pub fn drain(&self) -> Vec<TracedQuery> {
        core::mem::take(&mut lock(&self.queries))
    }

    #[cold]
    fn push(&self, body: Option<&Body>, path: Vec<Vec3>, hits: &[Hit]) {
        let mut queries = lock(&self.queries);
        if queries.len() < MAX_QUERIES {
            let hits = hits.iter().map(|hit| (hit.point, *hit.normal)).collect();
            queries.push(TracedQuery { body: body.cloned(), path, hits });
        }
    }
}

impl Search<'_> {
    /// `path` is called only while recording.
    #[inline(always)]
    pub fn record(self, body: Option<&Body>, hits: &[Hit], path: impl FnOnce() -> Vec<Vec3>) {
        if let Some(trace) = self.trace {
            trace.push(body, path(), hits);
        }
    }

    /// Records a ray. An endless one is cut off just beyond the scene.
    #[inline(always)]
    pub fn record_ray(self, ray: &crate::primitive::Ray, length: f64, hits: &[Hit]) {
        self.record(None, hits, || {
            let length =
                if length.is_finite() { length } else { self.scene.horizon(ray.origin).max(1e3) };
            vec![ray.origin.as_vec3(), ray.at(length).as_vec3()]
        });
    }
}
