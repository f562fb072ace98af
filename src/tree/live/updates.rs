//! The arrivals, moves and departures of one sync, which many threads can write at once.

use super::Resident;

/// A resident's key, with a bit that says whether it has gone.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct UpdateKey(u32);

impl UpdateKey {
    /// Room that was not used.
    pub const BLANK: Self = Self(u32::MAX);
    const GONE: u32 = 1 << 31;

    pub fn key(self) -> usize {
        (self.0 & !Self::GONE) as usize
    }

    /// The key, or a number beyond all keys if there is no resident.
    #[inline(always)]
    pub fn if_present(self) -> usize {
        self.0 as usize
    }
}

/// Where a key comes twice, the later update counts.
pub(crate) struct Updates<R> {
    /// Apart from the residents, so that the one pass that cannot be shared reads little.
    keys: Vec<UpdateKey>,
    residents: Vec<Option<R>>,
}

/// A stretch of [`Updates`] for one thread to write in.
pub(crate) struct Room<'a, R> {
    keys: &'a mut [UpdateKey],
    residents: &'a mut [Option<R>],
}

impl<R> Default for Updates<R> {
    fn default() -> Self {
        Self { keys: Vec::new(), residents: Vec::new() }
    }
}

impl<R: Resident> Updates<R> {
    /// Makes room for up to `count` more.
    pub fn room(&mut self, count: usize) -> Room<'_, R> {
        let (start, end) = (self.keys.len(), self.keys.len() + count);
        self.keys.resize(end, UpdateKey::BLANK);
        self.residents.resize_with(end, || None);
        Room { keys: &mut self.keys[start..], residents: &mut self.residents[start..] }
    }

    pub(super) fn keys(&self) -> &[UpdateKey] {
        &self.keys
    }

    #[inline]
    pub(super) fn resident(&self, index: u32) -> &Option<R> {
        &self.residents[index as usize]
    }
}

impl<'a, R> Room<'a, R> {
    /// Takes the first `count` places.
    pub fn split_off(&mut self, count: usize) -> Self {
        let keys = self.keys.split_off_mut(..count);
        let both = keys.zip(self.residents.split_off_mut(..count));
        let (keys, residents) = both.expect("updates are counted before they are written");
        Self { keys, residents }
    }

    /// With `None`, whatever has that key is removed.
    #[inline(always)]
    pub fn push(&mut self, key: usize, resident: Option<R>) {
        let Self { keys, residents } = self.split_off(1);
        keys[0] = UpdateKey(key as u32 | if resident.is_some() { 0 } else { UpdateKey::GONE });
        residents[0] = resident;
    }
}
