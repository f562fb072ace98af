//! A polyline or a mesh, placed in the world.

use super::{
    Fault, Path, Region, Tag,
    frame::Frame,
    key,
    pose::Pose,
    scene::{Engine, PartVisitor},
    surface::{Closure, Surface},
};
use crate::{
    part::{Body, Form, Line, Part},
    tree::{
        Beam, Bounds, Bucket, Cull, Leaf, PartLanes, Resident, STOP, Simplices, Space, dispatch,
    },
};
use bevy::math::DVec3;
use fearless_simd::Simd;
use std::sync::Arc;

#[derive(Clone)]
pub(crate) struct Instance<const CORNERS: usize> {
    pub tag: Tag,
    pub(super) surface: Arc<Surface<CORNERS>>,
    frame: Frame,
}

impl<const CORNERS: usize> Instance<CORNERS>
where
    Simplices<CORNERS>: PartLanes,
{
    pub(super) fn place(
        tag: Tag,
        surface: Arc<Surface<CORNERS>>,
        pose: &Pose,
    ) -> Result<Self, Fault> {
        let frame = Frame::new(pose, surface.bounds)?;
        Ok(Self { tag, surface, frame })
    }

    /// Calls `visit` with the number of each part that may be within the limit, the part and the
    /// limit so far. It returns the new limit, as does this.
    #[inline(never)]
    pub fn visit_parts<R: Region>(
        &self,
        engine: Engine,
        region: &R,
        limit: f32,
        mut visit: impl FnMut(u32, &Part, f32) -> f32,
    ) -> f32 {
        dispatch!(engine.level, Self::space(engine), |simd, D| {
            let local;
            let cull = if self.frame.is_identity() {
                region.cull()
            } else {
                local = region.cull_in(&self.frame);
                &local
            };
            self.surface.tree.walk::<_, D>(
                simd,
                cull,
                !0,
                limit,
                #[inline(always)]
                |leaf, limit| self.visit_leaf::<_, D>(simd, cull, leaf, limit, &mut visit),
            )
        })
    }

    /// The same for many rays at once. `visit` also gets the ray's index.
    pub fn visit_parts_on_paths(
        &self,
        engine: Engine,
        paths: &[Path],
        limits: &mut [f32],
        mut visit: impl FnMut(usize, u32, &Part, f32) -> f32,
    ) {
        let beam = |path: &Path| {
            if self.frame.is_identity() { *path.cull() } else { path.cull_in(&self.frame) }
        };
        let beams: Vec<Beam> = paths.iter().map(beam).collect();
        dispatch!(engine.level, Self::space(engine), |simd, D| {
            self.surface.tree.walk_many::<_, D>(
                simd,
                &beams,
                limits,
                !0,
                #[inline(always)]
                |ray, leaf, limit| {
                    self.visit_leaf::<_, D>(
                        simd,
                        &beams[ray],
                        leaf,
                        limit,
                        #[inline(always)]
                        |number, part, limit| visit(ray, number, part, limit),
                    )
                },
            )
        });
    }

    /// Spares the compiler a planar version of the code for meshes.
    #[inline(always)]
    fn space(engine: Engine) -> Space {
        if CORNERS == 3 { Space::Spatial } else { engine.space }
    }

    #[inline(always)]
    fn visit_leaf<S: Simd, const D: usize>(
        &self,
        simd: S,
        cull: &impl Cull,
        leaf: usize,
        limit: f32,
        mut visit: impl FnMut(u32, &Part, f32) -> f32,
    ) -> f32 {
        let leaf = &self.surface.tree.leaves()[leaf];
        let survivors = leaf.cull::<S, D>(simd, cull, self.surface.slack, cull.bound(limit));
        survivors.among(leaf.occupied(simd)).visit(
            simd,
            cull,
            limit,
            #[inline(always)]
            |lane, limit| {
                let (corners, margin) = self.frame.place(leaf.corners.get_in::<D>(lane));
                let form = match corners[..] {
                    [a, b, c] => Form::Triangle([a, b, c]),
                    _ => Form::Capsule(Body { axis: [corners[0], corners[1]], radius: 0.0 }),
                };
                let part = Part {
                    form,
                    margin,
                    space: Space::with_axes(D),
                    mirrored: self.frame.mirrored,
                };
                visit(leaf.parts[lane], &part, limit)
            },
        )
    }

    /// Whether the surface is closed, and the point is inside it or on it.
    pub fn contains(&self, engine: Engine, point: DVec3) -> bool {
        let has_inside = CORNERS == 3 || engine.space == Space::Planar;
        let seam = match has_inside.then(|| self.surface.closure()) {
            Some(Closure::Closed) => 0.0,
            Some(Closure::Seamed) => self.frame.slack,
            _ => return false,
        };
        // A ray out of the inside crosses an odd number of parts. One that touches an edge or a
        // seam proves nothing, so another is tried.
        let mut is_odd = false;
        for attempt in 1..=16 {
            let spread = DVec3::new(0.819_172_5, 0.671_043_6, 0.549_700_5) * f64::from(attempt);
            let direction =
                engine.space.keep((spread.fract() - 0.5).as_vec3()).normalize().as_dvec3();
            let line = Line { origin: point, direction, length: f64::INFINITY, end: None };
            let (mut is_on, mut is_clean) = (false, true);
            is_odd = false;
            let mut count = |_: u32, part: &Part, limit: f32| {
                if let Some(strike) =
                    (Part { margin: part.margin + f64::from(seam), ..*part }).strike(&line)
                {
                    is_on |= strike.distance == 0.0;
                    is_clean &= strike.is_clean;
                    is_odd = !is_odd;
                }
                if is_on { STOP } else { limit }
            };
            self.visit_parts(
                engine,
                &Path::of_ray(&line, seam),
                f32::INFINITY,
                &mut count as PartVisitor,
            );
            if is_on || is_clean {
                return is_on || is_odd;
            }
        }
        is_odd
    }
}

impl<const CORNERS: usize> PartialEq for Instance<CORNERS> {
    fn eq(&self, other: &Self) -> bool {
        self.tag == other.tag
            && self.frame == other.frame
            && Arc::ptr_eq(&self.surface, &other.surface)
    }
}

impl<const CORNERS: usize> Resident for Instance<CORNERS> {
    fn key(&self) -> usize {
        key(self.tag.entity)
    }

    fn bounds(&self) -> Bounds {
        self.frame.bounds_around(self.surface.bounds)
    }
}

/// An instance is worth a leaf of its own: the traversal then enters instances nearest first.
impl<const CORNERS: usize> Leaf for Option<Instance<CORNERS>> {
    const LAYERED: bool = true;
}

impl<const CORNERS: usize> Bucket for Option<Instance<CORNERS>> {
    type Resident = Instance<CORNERS>;
    const CAPACITY: usize = 1;

    fn len(&self) -> usize {
        self.iter().len()
    }

    fn get(&self, _: usize) -> Instance<CORNERS> {
        self.clone().expect("only lanes in use are read")
    }

    fn set(&mut self, _: usize, instance: Instance<CORNERS>) {
        *self = Some(instance);
    }

    fn pop(&mut self) -> Option<Instance<CORNERS>> {
        self.take()
    }

    fn summary(&self) -> (Bounds, u32) {
        self.as_ref()
            .map_or((Bounds::EMPTY, 0), |instance| (instance.bounds(), instance.tag.layers))
    }
}
