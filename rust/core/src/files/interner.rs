//! A list of byte strings that can merge equal ones.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::RandomState;
use hashbrown::HashTable;

pub struct Interner {
    bytes: Vec<u8>,
    /// Where each string starts, and where the last one ends.
    bounds: Vec<usize>,
    codes: HashTable<usize>,
    state: RandomState,
}

impl Default for Interner {
    fn default() -> Self {
        Self {
            bytes: Vec::new(),
            bounds: vec![0],
            codes: HashTable::new(),
            state: RandomState::default(),
        }
    }
}

impl Interner {
    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        let bounds = self.bounds.windows(2);
        bounds.map(|bounds| &self.bytes[bounds[0]..bounds[1]])
    }

    /// Adds `string` as a new entry, which `intern` will not find, and returns its code.
    pub fn push(&mut self, string: &[u8]) -> usize {
        self.bytes.extend_from_slice(string);
        self.bounds.push(self.bytes.len());
        self.bounds.len() - 2
    }

    /// The code of `string`. Codes count up from 0 in order of first appearance.
    #[inline]
    pub fn intern(&mut self, string: &[u8]) -> usize {
        let hash = self.hash(string);
        if let Some(&code) = self.codes.find(hash, |&code| self.get(code) == string) {
            return code;
        }
        let code = self.push(string);
        let mut codes = std::mem::take(&mut self.codes);
        codes.insert_unique(hash, code, |&code| self.hash(self.get(code)));
        self.codes = codes;
        code
    }

    fn get(&self, code: usize) -> &[u8] {
        &self.bytes[self.bounds[code]..self.bounds[code + 1]]
    }

    fn hash(&self, string: &[u8]) -> u64 {
        let mut hasher = self.state.build_hasher();
        hasher.write(string);
        hasher.finish()
    }
}
