//! Just enough of Embree 4's C interface to refit one mesh and cast rays at it, in its robust mode.

use bevy::prelude::*;
use core::ffi::{c_char, c_void};

type Handle = *mut c_void;

const SCENE_DYNAMIC: u32 = 1;
const SCENE_ROBUST: u32 = 1 << 2;
const QUALITY_LOW: u32 = 0;
const QUALITY_REFIT: u32 = 3;
const TRIANGLES: u32 = 0;
const INDEX_BUFFER: u32 = 0;
const VERTEX_BUFFER: u32 = 1;
const UINT3: u32 = 0x5003;
const FLOAT3: u32 = 0x9003;
const NO_GEOMETRY: u32 = u32::MAX;

/// `RTCRayHit` if `N` is 1, and `RTCRayHit16` if it is 16.
#[repr(C, align(64))]
struct RayHits<const N: usize> {
    origin: [[f32; N]; 3],
    near: [f32; N],
    direction: [[f32; N]; 3],
    time: [f32; N],
    far: [f32; N],
    mask: [u32; N],
    id_and_flags: [[u32; N]; 2],
    normal_and_weights: [[f32; N]; 5],
    triangle: [u32; N],
    geometry: [u32; N],
    instances: [[u32; N]; 2],
}

#[repr(C, align(64))]
struct Valid([i32; 16]);

#[link(name = "embree4")]
unsafe extern "C" {
    fn rtcNewDevice(config: *const c_char) -> Handle;
    fn rtcGetDeviceError(device: Handle) -> u32;
    fn rtcReleaseDevice(device: Handle);
    fn rtcNewScene(device: Handle) -> Handle;
    fn rtcSetSceneFlags(scene: Handle, flags: u32);
    fn rtcSetSceneBuildQuality(scene: Handle, quality: u32);
    fn rtcCommitScene(scene: Handle);
    fn rtcReleaseScene(scene: Handle);
    fn rtcNewGeometry(device: Handle, kind: u32) -> Handle;
    fn rtcSetNewGeometryBuffer(
        geometry: Handle,
        kind: u32,
        slot: u32,
        format: u32,
        stride: usize,
        count: usize,
    ) -> *mut c_void;
    fn rtcSetGeometryBuildQuality(geometry: Handle, quality: u32);
    fn rtcUpdateGeometryBuffer(geometry: Handle, kind: u32, slot: u32);
    fn rtcCommitGeometry(geometry: Handle);
    fn rtcAttachGeometry(scene: Handle, geometry: Handle) -> u32;
    fn rtcReleaseGeometry(geometry: Handle);
    fn rtcIntersect1(scene: Handle, ray: *mut RayHits<1>, arguments: Handle);
    fn rtcIntersect16(
        valid: *const Valid,
        scene: Handle,
        rays: *mut RayHits<16>,
        arguments: Handle,
    );
}

pub struct Embree {
    device: Handle,
    scene: Handle,
    geometry: Handle,
    vertices: *mut [Vec3],
}

/// What a commit does.
#[derive(PartialEq)]
pub enum Update {
    Build,
    Refit,
}

impl Embree {
    pub fn new(vertices: &[Vec3], indices: &[u32], update: Update) -> Self {
        // SAFETY: each handle comes from the call before, and each buffer is made for what is copied into it.
        unsafe {
            let device = rtcNewDevice(c"threads=1".as_ptr());
            assert!(!device.is_null(), "Embree did not start");
            let (scene, geometry) = (rtcNewScene(device), rtcNewGeometry(device, TRIANGLES));
            rtcSetSceneFlags(scene, SCENE_ROBUST);
            if update == Update::Refit {
                rtcSetSceneFlags(scene, SCENE_ROBUST | SCENE_DYNAMIC);
                rtcSetSceneBuildQuality(scene, QUALITY_LOW);
                rtcSetGeometryBuildQuality(geometry, QUALITY_REFIT);
            }
            rtcSetNewGeometryBuffer(geometry, INDEX_BUFFER, 0, UINT3, 12, indices.len() / 3)
                .cast::<u32>()
                .copy_from(indices.as_ptr(), indices.len());
            let own =
                rtcSetNewGeometryBuffer(geometry, VERTEX_BUFFER, 0, FLOAT3, 12, vertices.len());
            own.cast::<Vec3>().copy_from(vertices.as_ptr(), vertices.len());
            rtcAttachGeometry(scene, geometry);
            let vertices = core::ptr::slice_from_raw_parts_mut(own.cast(), vertices.len());
            let mut embree = Self { device, scene, geometry, vertices };
            embree.commit();
            embree
        }
    }

    pub fn vertices(&mut self) -> &mut [Vec3] {
        // SAFETY: the buffer lives as long as the geometry, and Embree reads it only in other methods.
        unsafe { &mut *self.vertices }
    }

    pub fn commit(&mut self) {
        // SAFETY: all are live.
        unsafe {
            rtcUpdateGeometryBuffer(self.geometry, VERTEX_BUFFER, 0);
            rtcCommitGeometry(self.geometry);
            rtcCommitScene(self.scene);
            assert_eq!(rtcGetDeviceError(self.device), 0);
        }
    }

    pub fn ray(&self, ray: Ray3d) -> Option<f32> {
        let mut hits = RayHits::new(&[ray]);
        // SAFETY: the scene is committed, and `hits` has the layout and alignment that Embree asks for.
        unsafe { rtcIntersect1(self.scene, &mut hits, core::ptr::null_mut()) };
        hits.distances()[0]
    }

    pub fn packet(&self, rays: &[Ray3d; 16]) -> [Option<f32>; 16] {
        let mut hits = RayHits::new(rays);
        // SAFETY: as for one ray.
        unsafe { rtcIntersect16(&Valid([-1; 16]), self.scene, &mut hits, core::ptr::null_mut()) };
        hits.distances()
    }
}

impl Drop for Embree {
    fn drop(&mut self) {
        // SAFETY: all are live, and are not used again.
        unsafe {
            rtcReleaseGeometry(self.geometry);
            rtcReleaseScene(self.scene);
            rtcReleaseDevice(self.device);
        }
    }
}

impl<const N: usize> RayHits<N> {
    fn new(rays: &[Ray3d; N]) -> Self {
        Self {
            origin: [0, 1, 2].map(|axis| rays.each_ref().map(|ray| ray.origin[axis])),
            near: [0.0; N],
            direction: [0, 1, 2].map(|axis| rays.each_ref().map(|ray| ray.direction[axis])),
            time: [0.0; N],
            far: [f32::INFINITY; N],
            mask: [u32::MAX; N],
            id_and_flags: [[0; N]; 2],
            normal_and_weights: [[0.0; N]; 5],
            triangle: [NO_GEOMETRY; N],
            geometry: [NO_GEOMETRY; N],
            instances: [[NO_GEOMETRY; N]; 2],
        }
    }

    fn distances(&self) -> [Option<f32>; N] {
        core::array::from_fn(|i| (self.geometry[i] != NO_GEOMETRY).then_some(self.far[i]))
    }
}
