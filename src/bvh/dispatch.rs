//! Chooses the compiled copy of the SIMD code to run.

use crate::space::Space;
use fearless_simd::Level;

/// An instruction set and a number of axes.
#[derive(Clone, Copy)]
pub(crate) struct SimdTarget {
    pub level: Level,
    pub space: Space,
}

impl SimdTarget {
    /// The best that this processor has.
    #[inline]
    pub fn new(space: Space) -> Self {
        #[cfg(test)]
        if let Some(&level) = crate::tests::FORCED_LEVEL.get() {
            return Self { level, space };
        }
        Self { level: Level::new(), space }
    }
}

/// Runs `$body` for a [`SimdTarget`], with the constant `$d` set to the number of axes in use.
///
/// On x86-64 there are two copies: AVX2, whose registers hold all eight lanes, and SSE2.
macro_rules! dispatch {
    ($target:expr, |$simd:ident, $d:ident| $body:expr) => {
        match $target.space {
            $crate::space::Space::Planar => {
                const $d: usize = 2;
                $crate::bvh::dispatch!($target, |$simd| $body)
            }
            $crate::space::Space::Spatial => {
                const $d: usize = 3;
                $crate::bvh::dispatch!($target, |$simd| $body)
            }
        }
    };
    ($target:expr, |$simd:ident| $body:expr) => {{
        #[cfg(not(target_arch = "x86_64"))]
        let result = fearless_simd::dispatch!($target.level, $simd => $body);
        #[cfg(target_arch = "x86_64")]
        let result = if let Some($simd) = $target.level.as_avx2() {
            $crate::bvh::dispatch!(@with $simd, $body)
        } else {
            let $simd = $target.level.as_sse2().expect("every x86-64 processor has SSE2");
            $crate::bvh::dispatch!(@with $simd, $body)
        };
        result
    }};
    (@with $simd:ident, $body:expr) => {
        fearless_simd::Simd::vectorize($simd, #[inline(always)] || $body)
    };
}
pub(crate) use dispatch;
