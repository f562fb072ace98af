//! A set of small numbers that costs only its members to list and to clear.

use fixedbitset::FixedBitSet;

#[derive(Default)]
pub(crate) struct KeySet {
    bits: FixedBitSet,
    keys: Vec<u32>,
}

impl KeySet {
    /// Returns whether the key is new.
    #[inline]
    pub fn insert(&mut self, key: usize) -> bool {
        if key >= self.bits.len() {
            self.bits.grow((key + 1).next_power_of_two());
        }
        let is_new = !self.bits.put(key);
        if is_new {
            self.keys.push(key as u32);
        }
        is_new
    }

    #[inline]
    pub fn contains(&self, key: usize) -> bool {
        self.bits.contains(key)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = usize> {
        self.keys.iter().map(|&key| key as usize)
    }

    pub fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    pub fn clear(&mut self) {
        for key in self.keys.drain(..) {
            self.bits.remove(key as usize);
        }
    }
}
