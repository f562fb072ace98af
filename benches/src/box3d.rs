//! Box3D, with every shape on one static body.

use crate::{
    boxes::Block,
    contenders::{Contender, Form, RAY_LENGTH},
    inputs::Scene,
};
use bevy::prelude::*;
use boxddd_sys::ffi::*;
use core::{
    ffi::{c_int, c_void},
    hint::black_box,
    ptr::null_mut,
};

pub struct Box3d {
    world: b3WorldId,
    /// The world borrows it.
    mesh: Option<*mut b3MeshData>,
    bodies: [(Vec<b3Vec3>, f32); 3],
    filter: b3QueryFilter,
}

fn theirs(Vec3 { x, y, z }: Vec3) -> b3Vec3 {
    b3Vec3 { x, y, z }
}

impl Box3d {
    pub fn of_mesh(scene: &Scene<3>) -> Self {
        let (corners, mut indices) = scene.indexed();
        let mut corners: Vec<b3Vec3> = corners.into_iter().map(theirs).collect();
        let definition = b3MeshDef {
            vertices: corners.as_mut_ptr(),
            indices: indices.as_mut_ptr().cast(),
            materialIndices: null_mut(),
            weldTolerance: 0.0,
            vertexCount: corners.len() as c_int,
            triangleCount: indices.len() as c_int,
            weldVertices: false,
            useMedianSplit: false,
            identifyEdges: false,
        };
        // SAFETY: the counts are those of the two arrays, which Box3D copies.
        let mesh = unsafe { b3CreateMesh(&definition, null_mut(), 0) };
        assert!(!mesh.is_null(), "Box3D refused {}", scene.name);
        let mut peer = Self::new(&[mesh], |ground, shape, &mesh| {
            // SAFETY: the body is live, and the mesh is destroyed after the world.
            unsafe { b3CreateMeshShape(ground, shape, mesh, theirs(Vec3::ONE)) }
        });
        peer.mesh = Some(mesh);
        peer
    }

    pub fn of_blocks(blocks: &[Block]) -> Self {
        Self::new(blocks, |ground, shape, &(size, pose)| {
            let turn = b3Quat { v: theirs(pose.rotation.xyz()), s: pose.rotation.w };
            let (half, pose) = (size / 2.0, b3Transform { p: theirs(pose.translation), q: turn });
            // SAFETY: the body is live. Box3D copies the hull, whose arrays follow its header.
            unsafe {
                let hull = b3MakeTransformedBoxHull(half.x, half.y, half.z, pose);
                b3CreateHullShape(ground, shape, (&raw const hull).cast())
            }
        })
    }

    fn new<T>(parts: &[T], add: impl Fn(b3BodyId, &b3ShapeDef, &T) -> b3ShapeId) -> Self {
        let bodies = (Form::ALL.map(Form::core::<3>))
            .map(|(corners, radius)| (corners.into_iter().map(theirs).collect(), radius));
        // SAFETY: each definition is Box3D's default, and each id comes from the call before.
        unsafe {
            let world = b3CreateWorld(&b3DefaultWorldDef());
            let ground = b3CreateBody(world, &b3DefaultBodyDef());
            // Otherwise each new shape costs a pass over the others.
            let shape = b3ShapeDef { updateBodyMass: false, ..b3DefaultShapeDef() };
            for part in parts {
                assert_ne!(add(ground, &shape, part).index1, 0, "Box3D refused a shape");
            }
            b3World_RebuildStaticTree(world);
            Self { world, mesh: None, bodies, filter: b3DefaultQueryFilter() }
        }
    }

    fn body(&self, form: Form) -> b3ShapeProxy {
        let (corners, radius) = &self.bodies[form as usize];
        b3ShapeProxy { points: corners.as_ptr(), count: corners.len() as c_int, radius: *radius }
    }
}

impl Contender for Box3d {
    const NAME: &str = "Box3D";

    fn ray(&self, ray: Ray3d) -> Option<f32> {
        let (origin, motion) = (theirs(ray.origin), theirs(ray.direction * RAY_LENGTH));
        // SAFETY: the world is live.
        let result = unsafe { b3World_CastRayClosest(self.world, origin, motion, self.filter) };
        result.hit.then_some(result.fraction * RAY_LENGTH)
    }

    fn sweep(&self, form: Form, at: Vec3, motion: Vec3) -> Option<f32> {
        /// The fraction returned shortens the cast, so the last one reported is the least.
        unsafe extern "C" fn keep(
            _: b3ShapeId,
            _: b3Pos,
            _: b3Vec3,
            fraction: f32,
            _: u64,
            _: c_int,
            _: c_int,
            first: *mut c_void,
        ) -> f32 {
            // SAFETY: it points to `first` below.
            unsafe { *first.cast() = Some(fraction) };
            fraction
        }
        let (&Self { world, filter, .. }, body, mut first) = (self, self.body(form), None::<f32>);
        let context = (&raw mut first).cast();
        // SAFETY: the world is live, and the corners and `first` outlive the call.
        unsafe {
            b3World_CastShape(world, theirs(at), &body, theirs(motion), filter, Some(keep), context)
        };
        first.map(|fraction| fraction * motion.length())
    }

    fn overlapping(&self, form: Form, at: Vec3) -> usize {
        unsafe extern "C" fn keep(shape: b3ShapeId, found: *mut c_void) -> bool {
            // SAFETY: it points to `found` below.
            unsafe { (*found.cast::<Vec<b3ShapeId>>()).push(shape) };
            true
        }
        let (&Self { world, filter, .. }, mut found) = (self, Vec::<b3ShapeId>::new());
        let context = (&raw mut found).cast();
        // SAFETY: the world is live, and the corners and `found` outlive the call.
        unsafe {
            b3World_OverlapShape(world, theirs(at), &self.body(form), filter, Some(keep), context)
        };
        black_box(found).len()
    }
}

impl Drop for Box3d {
    fn drop(&mut self) {
        // SAFETY: both are live, and are not used again.
        unsafe {
            b3DestroyWorld(self.world);
            if let Some(mesh) = self.mesh {
                b3DestroyMesh(mesh);
            }
        }
    }
}
