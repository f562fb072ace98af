//! The insertions, moves and removals of one sync. Many threads can write them at once.

use super::Proxy;

/// A proxy's key, with a bit that says whether the proxy was removed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct UpdateKey(u32);

impl UpdateKey {
    /// A reserved place that was not used.
    pub const BLANK: Self = Self(u32::MAX);
    const GONE: u32 = 1 << 31;

    pub fn key(self) -> usize {
        (self.0 & !Self::GONE) as usize
    }

    /// The key, or a number beyond all keys if there is no proxy.
    #[inline(always)]
    pub fn if_present(self) -> usize {
        self.0 as usize
    }
}

/// Where a key comes twice, the later update counts.
pub(crate) struct Updates<R> {
    /// Stored apart from the proxies, so that the one serial pass reads little memory.
    keys: Vec<UpdateKey>,
    proxies: Vec<Option<R>>,
}

/// A part of [`Updates`] for one thread to write in.
pub(crate) struct UpdateSlice<'a, R> {
    keys: &'a mut [UpdateKey],
    proxies: &'a mut [Option<R>],
}

impl<R> Default for Updates<R> {
    fn default() -> Self {
        Self { keys: Vec::new(), proxies: Vec::new() }
    }
}

impl<R: Proxy> Updates<R> {
    /// Reserves places for up to `count` more updates.
    pub fn reserve(&mut self, count: usize) -> UpdateSlice<'_, R> {
        let (start, end) = (self.keys.len(), self.keys.len() + count);
        self.keys.resize(end, UpdateKey::BLANK);
        self.proxies.resize_with(end, || None);
        UpdateSlice { keys: &mut self.keys[start..], proxies: &mut self.proxies[start..] }
    }

    /// Each key, with its new proxy.
    pub fn iter(&self) -> impl Iterator<Item = (usize, &Option<R>)> {
        let used = self.keys.iter().zip(&self.proxies).filter(|(key, _)| **key != UpdateKey::BLANK);
        used.map(|(key, proxy)| (key.key(), proxy))
    }

    /// Cancels the updates for which `keep` is false. It gets the key, and whether it has a proxy.
    pub fn retain(&mut self, mut keep: impl FnMut(usize, bool) -> bool) {
        for update in self.keys.iter_mut().filter(|update| **update != UpdateKey::BLANK) {
            if !keep(update.key(), update.0 & UpdateKey::GONE == 0) {
                *update = UpdateKey::BLANK;
            }
        }
    }

    pub(super) fn keys(&self) -> &[UpdateKey] {
        &self.keys
    }

    #[inline]
    pub(super) fn proxy(&self, index: u32) -> &Option<R> {
        &self.proxies[index as usize]
    }
}

impl<'a, R> UpdateSlice<'a, R> {
    /// Takes the first `count` places.
    pub fn split_off(&mut self, count: usize) -> Self {
        let keys = self.keys.split_off_mut(..count);
        let both = keys.zip(self.proxies.split_off_mut(..count));
        let (keys, proxies) = both.expect("updates are counted before they are written");
        Self { keys, proxies }
    }

    /// With `None`, whatever has that key is removed.
    #[inline(always)]
    pub fn push(&mut self, key: usize, proxy: Option<R>) {
        let Self { keys, proxies } = self.split_off(1);
        keys[0] = UpdateKey(key as u32 | if proxy.is_some() { 0 } else { UpdateKey::GONE });
        proxies[0] = proxy;
    }
}
