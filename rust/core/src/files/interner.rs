//! Numbers byte strings in order of first appearance.
//!
//! With many distinct strings, the time goes in waiting for memory. So strings come in batches,
//! whose slots are all fetched before any is compared, and a slot holds its string's first bytes.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::RandomState;

/// The slots of this many strings fit in the fastest cache.
const BATCH: usize = 128;
const HEAD: usize = 16;

/// Byte strings, end to end.
#[derive(Default)]
pub(super) struct Strings {
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Strings {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    #[inline]
    pub fn get(&self, index: usize) -> &[u8] {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.bytes[start..self.ends[index]]
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.len()).map(|index| self.get(index))
    }

    #[inline]
    pub fn push(&mut self, string: &[u8]) {
        self.bytes.extend_from_slice(string);
        self.ends.push(self.bytes.len());
    }

    pub fn clear(&mut self) {
        self.bytes.clear();
        self.ends.clear();
    }
}

#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Slot {
    /// The first bytes, padded with zeros.
    head: [u8; HEAD],
    length: usize,
    hash: u32,
    /// The code plus one, or 0 in a free slot.
    number: u32,
}

/// A hash table with linear probing. General-purpose ones offer no way to fetch slots ahead.
pub struct Interner {
    pub(super) strings: Strings,
    slots: Vec<Slot>,
    state: RandomState,
}

impl Default for Interner {
    fn default() -> Self {
        Self {
            strings: Strings::default(),
            slots: vec![Slot::default(); 2 * BATCH],
            state: RandomState::default(),
        }
    }
}

impl Interner {
    /// Passes the code of each string to `visit`, in order.
    #[inline]
    pub fn intern<'a>(
        &mut self,
        mut strings: impl Iterator<Item = &'a [u8]>,
        mut visit: impl FnMut(usize),
    ) {
        let mut batch = Vec::with_capacity(BATCH);
        loop {
            batch.clear();
            batch.extend(strings.by_ref().take(BATCH).map(|it| (it, self.slot(it))));
            if batch.is_empty() {
                return;
            }
            if 2 * (self.strings.len() + BATCH) > self.slots.len() {
                self.grow();
            }
            let mask = self.slots.len() - 1;
            let home = |slot: &Slot| self.slots[slot.hash as usize & mask].number;
            std::hint::black_box(batch.iter().fold(0, |all, (_, slot)| all ^ home(slot)));
            for (string, slot) in &mut batch {
                slot.number = self.number(string, slot);
            }
            for (_, slot) in &batch {
                visit(slot.number as usize - 1);
            }
        }
    }

    #[inline]
    fn slot(&self, string: &[u8]) -> Slot {
        let mut hasher = self.state.build_hasher();
        hasher.write(string);
        let mut head = [0; HEAD];
        let kept = string.len().min(HEAD);
        head[..kept].copy_from_slice(&string[..kept]);
        Slot {
            head,
            length: string.len(),
            hash: (hasher.finish() >> 16) as u32,
            number: 0,
        }
    }

    #[inline]
    fn number(&mut self, string: &[u8], wanted: &Slot) -> u32 {
        let mask = self.slots.len() - 1;
        let mut index = wanted.hash as usize;
        loop {
            let slot = &mut self.slots[index & mask];
            if slot.number == 0 {
                self.strings.push(string);
                let number = self.strings.len().try_into();
                let number = number.expect("size limits keep strings fewer than 2^32");
                *slot = Slot { number, ..*wanted };
                return number;
            }
            if (slot.hash, slot.length, slot.head) == (wanted.hash, wanted.length, wanted.head)
                && (string.len() <= HEAD || self.strings.get(slot.number as usize - 1) == string)
            {
                return slot.number;
            }
            index += 1;
        }
    }

    fn grow(&mut self) {
        let mut slots = vec![Slot::default(); 2 * self.slots.len()];
        let mask = slots.len() - 1;
        for slot in self.slots.iter().filter(|slot| slot.number != 0) {
            let mut index = slot.hash as usize;
            while slots[index & mask].number != 0 {
                index += 1;
            }
            slots[index & mask] = *slot;
        }
        self.slots = slots;
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    #[test]
    fn numbers_strings_as_a_map_does() {
        // Strings that differ only in padding, or only after the bytes that a slot holds.
        let string = |i: usize| [vec![0; i % 23], (i * i % 997).to_string().into_bytes()].concat();
        let strings: Vec<_> = (0..50_000).map(string).chain([vec![], vec![0]]).collect();
        let mut codes = Vec::new();
        Interner::default().intern(strings.iter().map(Vec::as_slice), |code| codes.push(code));
        let mut map = HashMap::new();
        let code = |string| {
            let next = map.len();
            *map.entry(string).or_insert(next)
        };
        assert_eq!(codes, strings.iter().map(code).collect::<Vec<_>>());
    }
}
