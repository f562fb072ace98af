//! Just enough of Embree 4's C interface to refit one mesh, in its robust mode.

use bevy::prelude::*;
use core::ffi::{c_char, c_void};

type Handle = *mut c_void;

const SCENE_DYNAMIC_AND_ROBUST: u32 = 1 | 1 << 2;
const QUALITY_LOW: u32 = 0;
const QUALITY_REFIT: u32 = 3;
const TRIANGLES: u32 = 0;
const INDEX_BUFFER: u32 = 0;
const VERTEX_BUFFER: u32 = 1;
const UINT3: u32 = 0x5003;
const FLOAT3: u32 = 0x9003;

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
    fn rtcSetGeometryBuildQuality(geometry: Handle, quality: u32);
    fn rtcSetNewGeometryBuffer(
        geometry: Handle,
        kind: u32,
        slot: u32,
        format: u32,
        stride: usize,
        count: usize,
    ) -> *mut c_void;
    fn rtcUpdateGeometryBuffer(geometry: Handle, kind: u32, slot: u32);
    fn rtcCommitGeometry(geometry: Handle);
    fn rtcAttachGeometry(scene: Handle, geometry: Handle) -> u32;
    fn rtcReleaseGeometry(geometry: Handle);
}

pub struct Refitted {
    device: Handle,
    scene: Handle,
    geometry: Handle,
    vertices: *mut [Vec3],
}

impl Refitted {
    pub fn new(vertices: &[Vec3], indices: &[u32]) -> Self {
        // SAFETY: each handle comes from the call before, and each buffer is made for what is copied into it.
        unsafe {
            let device = rtcNewDevice(c"threads=1".as_ptr());
            assert!(!device.is_null(), "Embree did not start");
            let (scene, geometry) = (rtcNewScene(device), rtcNewGeometry(device, TRIANGLES));
            rtcSetSceneFlags(scene, SCENE_DYNAMIC_AND_ROBUST);
            rtcSetSceneBuildQuality(scene, QUALITY_LOW);
            rtcSetGeometryBuildQuality(geometry, QUALITY_REFIT);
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
        // SAFETY: the buffer lives as long as the geometry, and Embree reads it only in `commit`.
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
}

impl Drop for Refitted {
    fn drop(&mut self) {
        // SAFETY: all are live, and are not used again.
        unsafe {
            rtcReleaseGeometry(self.geometry);
            rtcReleaseScene(self.scene);
            rtcReleaseDevice(self.device);
        }
    }
}
