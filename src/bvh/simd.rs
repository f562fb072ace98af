//! Loads, comparisons and prefetches.
//!
//! We have our own loads and masks because a game's development build has debug assertions on in
//! every crate. Those of `fearless_simd` copy through arrays, and each copy is then checked for
//! overlap. The check takes the vector's address, which keeps it out of registers and doubles the
//! time of a query.

use super::LANES;
use core::ops::{BitAnd, Not};
use fearless_simd::{f32x8, prelude::*, u32x8};

pub(super) const CACHE_LINE: usize = 64;

#[inline(always)]
pub(super) fn load<S: Simd>(simd: S, row: &[f32; LANES]) -> f32x8<S> {
    let mut vector = f32x8::splat(simd, 0.0);
    *vector = *row;
    vector
}

#[inline(always)]
pub(super) fn load_bits<S: Simd>(simd: S, row: &[u32; LANES]) -> u32x8<S> {
    let mut vector = u32x8::splat(simd, 0);
    *vector = *row;
    vector
}

/// Runs `work` in a function of its own, with the same instruction set. Nothing that it computes
/// can then be hoisted into the start of the caller, where every query would pay for it.
#[inline(never)]
pub(crate) fn out_of_line<S: Simd, R>(simd: S, work: impl FnOnce() -> R) -> R {
    simd.vectorize(work)
}

/// Prefetches all the cache lines of a value.
#[inline(always)]
pub(crate) fn prefetch<T>(value: &T) {
    let (start, size) = (core::ptr::from_ref(value).cast::<u8>(), size_of::<T>());
    prefetch_lines(start, size.div_ceil(CACHE_LINE));
    if align_of::<T>() < CACHE_LINE {
        prefetch_lines(start.wrapping_add(size - 1), 1);
    }
}

/// The address need not be valid. Only x86-64 has a safe way to do this.
#[inline(always)]
pub(super) fn prefetch_lines(start: *const u8, lines: usize) {
    #[cfg(target_arch = "x86_64")]
    if let Some(sse2) = fearless_simd::Level::baseline().as_sse2() {
        for line in 0..lines {
            x86::prefetch(sse2, start.wrapping_add(line * CACHE_LINE));
        }
    }
    let _ = (start, lines);
}

/// All ones in some lanes, and zero in the rest.
#[derive(Clone, Copy)]
pub(crate) struct Mask<S: Simd>(pub(super) u32x8<S>);

impl<S: Simd> Mask<S> {
    /// The lanes where `a <= b`. False for a NaN.
    #[inline(always)]
    pub(super) fn at_most(a: f32x8<S>, b: impl SimdInto<f32x8<S>, S>) -> Self {
        let b = b.simd_into(a.simd);
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = a.simd.level().as_avx2() {
            // Most callers negate the result, and the two negations then cancel.
            return !Self(x86::not_at_most(avx2, a.into(), b.into()).simd_into(a.simd));
        }
        Self(a.simd_le(b).to_vector().cast_unsigned())
    }

    #[inline(always)]
    pub(super) fn at_least(a: f32x8<S>, b: impl SimdInto<f32x8<S>, S>) -> Self {
        Self::at_most(b.simd_into(a.simd), a)
    }

    #[inline(always)]
    pub(super) fn equal(a: u32x8<S>, b: impl SimdInto<u32x8<S>, S>) -> Self {
        let b = b.simd_into(a.simd);
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = a.simd.level().as_avx2() {
            return Self(x86::equal(avx2, a.into(), b.into()).simd_into(a.simd));
        }
        Self(a.simd_eq(b).to_vector().cast_unsigned())
    }

    /// A bit for each lane.
    #[inline(always)]
    pub fn bits(self) -> u32 {
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = self.0.simd.level().as_avx2() {
            return x86::sign_bits(avx2, self.0.into());
        }
        self.0.cast_signed().simd_lt(0).to_bitmask() as u32
    }

    #[inline(always)]
    pub(super) fn from_bits(simd: S, bits: u32) -> Self {
        let each = load_bits(simd, &[1, 2, 4, 8, 16, 32, 64, 128]);
        Self::equal(each & bits, each)
    }

    /// Writes these lanes of `values` to the start of `room`, which must fit all eight, and counts them.
    #[inline(always)]
    pub(super) fn pack(self, values: u32x8<S>, room: &mut [u32]) -> usize {
        let (room, bits) = (&mut room[..LANES], self.bits());
        #[cfg(target_arch = "x86_64")]
        if self.0.simd.level().as_avx2().is_some() {
            values.compress(self.0.cast_signed().simd_lt(0)).store_slice(room);
            return bits.count_ones() as usize;
        }
        // Elsewhere, `compress` moves one byte at a time.
        (0..LANES).fold(0, |count, lane| {
            room[count % LANES] = values[lane];
            count + (bits >> lane & 1) as usize
        })
    }

    #[inline(always)]
    pub(super) fn select(self, yes: f32x8<S>, no: impl SimdInto<f32x8<S>, S>) -> f32x8<S> {
        f32x8::from_bits(yes.to_bits() & self.0 | no.simd_into(yes.simd).to_bits() & !self.0)
    }
}

impl<S: Simd> BitAnd for Mask<S> {
    type Output = Self;

    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl<S: Simd> Not for Mask<S> {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        Self(!self.0)
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use core::arch::x86_64::*;
    use fearless_simd::kernel;

    kernel!(
        #[inline(always)]
        pub fn prefetch(sse2: Sse2, address: *const u8) {
            _mm_prefetch::<_MM_HINT_T0>(address.cast());
        }
    );

    kernel!(
        #[inline(always)]
        pub fn not_at_most(avx2: Avx2, a: __m256, b: __m256) -> __m256i {
            _mm256_castps_si256(_mm256_cmp_ps::<_CMP_NLE_UQ>(a, b))
        }
    );

    kernel!(
        #[inline(always)]
        pub fn equal(avx2: Avx2, a: __m256i, b: __m256i) -> __m256i {
            _mm256_cmpeq_epi32(a, b)
        }
    );

    kernel!(
        #[inline(always)]
        pub fn sign_bits(avx2: Avx2, a: __m256i) -> u32 {
            _mm256_movemask_ps(_mm256_castsi256_ps(a)) as u32
        }
    );
}
