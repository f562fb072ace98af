//! A set of entity indices. It is quick to test, and free to clear while it is empty.

use crate::bvh::set_bits;
use fixedbitset::FixedBitSet;

#[derive(Debug, Default)]
pub(crate) struct KeySet {
    bits: FixedBitSet,
    len: usize,
}

impl KeySet {
    /// Returns whether the key is new.
    #[inline]
    pub fn insert(&mut self, key: usize) -> bool {
        if key >= self.bits.len() {
            self.bits.grow((key + 1).next_power_of_two());
        }
        let is_new = !self.bits.put(key);
        self.len += usize::from(is_new);
        is_new
    }

    #[inline]
    pub fn remove(&mut self, key: usize) -> bool {
        let was_there = self.contains(key);
        if was_there {
            self.bits.remove(key);
            self.len -= 1;
        }
        was_there
    }

    #[inline]
    pub fn contains(&self, key: usize) -> bool {
        self.bits.contains(key)
    }

    pub fn add_all(&mut self, other: &Self) {
        if !other.is_empty() {
            self.bits.union_with(&other.bits);
            self.len = self.bits.count_ones(..);
        }
    }

    /// In order.
    pub fn iter(&self) -> impl Iterator<Item = usize> {
        self.bits.ones().take(self.len)
    }

    /// The keys that are in both, in order.
    pub fn shared_with(&self, other: &Self) -> impl Iterator<Item = usize> {
        let blocks = self.bits.as_slice().iter().zip(other.bits.as_slice()).enumerate();
        blocks.flat_map(|(block, (own, other))| {
            set_bits((own & other) as u64).map(move |bit| block * usize::BITS as usize + bit)
        })
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn clear(&mut self) {
        if core::mem::take(&mut self.len) > 0 {
            self.bits.clear();
        }
    }
}

impl FromIterator<usize> for KeySet {
    fn from_iter<I: IntoIterator<Item = usize>>(keys: I) -> Self {
        let mut set = Self::default();
        keys.into_iter().for_each(|key| _ = set.insert(key));
        set
    }
}
