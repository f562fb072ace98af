//! One mesh in one pose. A sync only bounds it, and the first query to come inside poses it.

use super::Deformer;
use crate::bvh::Aabb;
use crate::index::{Fault, surface::Surface};
use bevy::math::Affine3A;
use std::sync::{Arc, OnceLock};

/// What moves the vertices of one instance.
#[derive(Clone, PartialEq)]
pub(crate) struct Deformation {
    /// From the mesh's space to the instance's, for each joint. `None` if it is not skinned.
    pub joints: Option<Arc<[Affine3A]>>,
    /// Empty if it is not morphed.
    pub morph_weights: Vec<f32>,
}

#[derive(Clone)]
pub(crate) struct PosedMesh {
    pub(in crate::index) deformer: Arc<Deformer>,
    pub deformation: Deformation,
    pub(in crate::index) bounds: Aabb,
    /// Boxed, as most poses are never needed.
    surface: OnceLock<Box<Surface<3>>>,
}

impl PosedMesh {
    /// The deformation must have every joint that the deformer's skin uses.
    pub(in crate::index) fn new(
        deformer: Arc<Deformer>,
        deformation: Deformation,
    ) -> Result<Self, Fault> {
        let bounds = deformer.bounds(&deformation)?;
        Ok(Self { deformer, deformation, bounds, surface: OnceLock::new() })
    }

    /// Gives a skinned mesh other joints. It is unusable after an error.
    pub(in crate::index) fn bend(&mut self, joints: Arc<[Affine3A]>) -> Result<(), Fault> {
        self.recycle();
        self.deformation.joints = Some(joints);
        self.bounds = self.deformer.bounds(&self.deformation)?;
        Ok(())
    }

    fn recycle(&mut self) {
        if let Some(surface) = self.surface.take() {
            self.deformer.recycle(surface.bvh);
        }
    }

    #[inline(always)]
    pub(in crate::index) fn surface(&self) -> &Surface<3> {
        self.surface.get_or_init(|| self.deformer.pose(&self.deformation).into())
    }

    #[inline]
    pub(in crate::index) fn is_pending(&self) -> bool {
        self.surface.get().is_none()
    }

    /// Whether its joints turn it inside out.
    pub(in crate::index) fn is_mirrored(&self) -> bool {
        match (&self.deformer.skin, &self.deformation.joints) {
            (Some(Ok(skin)), Some(joints)) => joints[skin.main_joint].matrix3.determinant() < 0.0,
            _ => false,
        }
    }
}

impl Drop for PosedMesh {
    fn drop(&mut self) {
        self.recycle();
    }
}
