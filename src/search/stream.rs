//! Takes a stream of rays through the scene's two levels of trees.

use super::{RayVolume, Search, Traversal, Visitor, Volume};
use crate::bvh::{Bvh, RayCull, RayStream, STREAM_SIZE, Simd, Simplices, StreamVisitor};
use crate::bvh::{dispatch, out_of_line};
use crate::index::{CandidateLeaf, Instance, with_surface};
use crate::space::Space;
use core::any::Any;

impl<'a> Search<'a> {
    /// [`run`](Self::run) for many rays at once, each with its visitor. `prepare` gives a limit.
    #[inline(always)]
    pub fn run_stream<V: Visitor<'a>>(
        &self,
        stream: &mut RayStream,
        visitors: &mut [V],
        prepare: impl Fn(&mut V, Space) -> f32,
        volume: impl Fn(&V) -> RayVolume,
    ) {
        dispatch!(self.scene.target, |simd, D| {
            for (visitor, limit) in visitors.iter_mut().zip(&mut stream.limits) {
                *limit = prepare(visitor, Space::with_axes(D));
            }
            let (traversal, entered) = (Traversal::<_, D>(simd, self), &mut [None; STREAM_SIZE]);
            let mut rays = Rays { traversal, visitors, volume: &volume, entered };
            rays.segments(stream);
            rays.merged(stream);
            // Polylines are streamed in 2D, and meshes in 3D.
            rays.instances::<Simplices<D>>(stream);
        });
        if !self.scene.planes.is_empty() {
            for (visitor, limit) in visitors.iter_mut().zip(stream.limits) {
                self.search_planes(limit, visitor);
            }
        }
    }
}

struct Rays<'s, 'a, S, const D: usize, V, F> {
    traversal: Traversal<'s, 'a, S, D>,
    visitors: &'s mut [V],
    volume: F,
    /// The instance that each ray is in.
    entered: &'s mut [Option<&'a Instance>; STREAM_SIZE],
}

impl<'a, S: Simd, const D: usize, V: Visitor<'a>, F: Fn(&V) -> RayVolume> Rays<'_, 'a, S, D, V, F> {
    #[inline(always)]
    fn set_culls(&self, stream: &mut RayStream, cull: impl Fn(RayVolume) -> RayCull) {
        stream.culls.clear();
        for visitor in &*self.visitors {
            stream.culls.push(cull((self.volume)(visitor)));
        }
    }

    #[inline(always)]
    fn segments(&mut self, stream: &mut RayStream) {
        let segments = &self.traversal.1.scene.segments;
        if segments.len() > 0 {
            self.set_culls(
                stream,
                #[inline(always)]
                |volume| volume.cull(),
            );
            self.parts(segments.bvh(), &(), stream);
        }
    }

    #[inline(always)]
    fn merged(&mut self, stream: &mut RayStream) {
        if D == 3
            && let Some(merged) = self.traversal.1.merged()
        {
            self.set_culls(
                stream,
                #[inline(always)]
                |volume| volume.cull_with_slack(merged.slack),
            );
            self.parts(&merged.bvh, merged, stream);
        }
    }

    #[inline(always)]
    fn instances<L: CandidateLeaf<Placement = Instance> + 'static>(
        &mut self,
        stream: &mut RayStream,
    ) {
        let Traversal(simd, search) = self.traversal;
        let instances = search.scene.instances.unmerged.bvh();
        // With only one instance, the root of its own tree does the same culling.
        if let [Some(only)] = instances.leaves()
            && only.filter.is_on(search.filter.layers)
            && !only.geometry.is_pending()
            && let Some(tree) = self.tree_of::<L>(only)
        {
            self.set_culls(
                stream,
                #[inline(always)]
                |volume| volume.cull_for(&only.frame),
            );
            self.parts(tree, only, stream);
        } else if search.scene.instances.unmerged.len() > 0 {
            self.set_culls(
                stream,
                #[inline(always)]
                |volume| volume.cull(),
            );
            out_of_line(
                simd,
                #[inline(always)]
                || {
                    instances.traverse_nested_stream::<S, D, L>(
                        simd,
                        stream,
                        search.filter.layers.0,
                        self,
                    )
                },
            );
        }
    }

    /// The tree of an instance, if it has this kind of leaf and nothing else about it needs a test.
    #[inline(always)]
    fn tree_of<L: 'static>(&self, instance: &'a Instance) -> Option<&'a Bvh<L>> {
        if instance.filter.is_filled() || !self.traversal.1.admits(instance.filter) {
            return None;
        }
        with_surface!(instance.geometry, |it| (&it.bvh as &dyn Any).downcast_ref(), else None)
    }

    #[inline(always)]
    fn parts<L: CandidateLeaf>(
        &mut self,
        tree: &Bvh<L>,
        placement: &L::Placement,
        stream: &mut RayStream,
    ) {
        let (traversal @ Traversal(simd, search), visitors) = (self.traversal, &mut *self.visitors);
        tree.traverse_stream::<S, D>(
            simd,
            stream,
            search.filter.layers.0,
            #[inline(always)]
            |ray, leaf, lane, limit| {
                traversal.offer((leaf, lane), placement, limit, &mut visitors[ray])
            },
        );
    }
}

impl<'a, S: Simd, const D: usize, V, F, L> StreamVisitor<'a, L> for Rays<'_, 'a, S, D, V, F>
where
    V: Visitor<'a>,
    F: Fn(&V) -> RayVolume,
    L: CandidateLeaf<Placement = Instance> + 'static,
{
    type Instance = Option<Instance>;

    #[inline(always)]
    fn enter(
        &mut self,
        ray: usize,
        instance: &'a Option<Instance>,
        limit: &mut f32,
    ) -> Option<(&'a Bvh<L>, RayCull)> {
        let instance = instance.as_ref()?;
        let Some(tree) = self.tree_of(instance) else {
            let (traversal, visitor, old) = (self.traversal, &mut self.visitors[ray], *limit);
            let volume = (self.volume)(visitor);
            *limit = out_of_line(
                traversal.0,
                #[inline(always)]
                move || traversal.instance(instance, &volume, old, visitor),
            );
            return None;
        };
        self.entered[ray] = Some(instance);
        Some((tree, (self.volume)(&self.visitors[ray]).cull_for(&instance.frame)))
    }

    #[inline(always)]
    fn visit(&mut self, ray: usize, leaf: &L, lane: usize, limit: f32) -> f32 {
        let instance = self.entered[ray].expect("a ray at a leaf has entered its instance");
        self.traversal.offer((leaf, lane), instance, limit, &mut self.visitors[ray])
    }
}
