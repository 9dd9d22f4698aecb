//! Finds stored keys that a map or a set would take for one, and so keep only one of.

use std::any::type_name;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use smallvec::SmallVec;

use crate::error::{Cause, ValueError};

/// Whether a collection drops repeated elements. Serde reads a set as it does a list, so only the name tells.
#[inline]
pub(crate) fn is_set<T>() -> bool {
    let name = type_name::<T>();
    if name.starts_with("alloc::vec::") {
        return false;
    }
    let outer = name.split_once('<').map_or(name, |(outer, _)| outer);
    ["HashSet", "BTreeSet", "IndexSet"].iter().any(|set| outer.ends_with(set))
}

/// Refuses a list of bytes that has a repeat.
pub(crate) fn check_distinct_bytes(bytes: &[u8]) -> Result<(), ValueError> {
    let mut seen = [false; 256];
    for &byte in bytes {
        if std::mem::replace(&mut seen[usize::from(byte)], true) {
            return Err(ValueError::new(Cause::Merged));
        }
    }
    Ok(())
}

/// Follows the reading of keys, and notes the parts that the type does not take as they are stored.
#[derive(Default)]
pub(crate) struct KeyWatcher {
    /// How many keys are being read, one inside another.
    open_keys: usize,
    /// In the order of the stored bytes.
    substitutions: Vec<Substitution>,
}

struct Substitution {
    stored: Range<usize>,
    meaning: u64,
}

#[derive(Clone, Copy)]
pub(crate) struct OpenKey {
    offset: usize,
    first_substitution: usize,
}

impl KeyWatcher {
    #[inline]
    pub fn open(&mut self, offset: usize) -> OpenKey {
        self.open_keys += 1;
        OpenKey { offset, first_substitution: self.substitutions.len() }
    }

    /// Notes which variant a stored name stands for. Serde's derive reads a name and its aliases as one variant of an
    /// enum called `__Field`. Any other identifier is left to stand for itself.
    #[inline]
    pub fn note_variant<Identifier>(&mut self, name: Range<usize>, identifier: &Identifier) {
        if self.open_keys > 0 && type_name::<Identifier>().ends_with("::__Field") {
            let mut hasher = DefaultHasher::new();
            std::mem::discriminant(identifier).hash(&mut hasher);
            self.substitutions.push(Substitution { stored: name, meaning: hasher.finish() });
        }
    }

    /// Notes a dropped value, which no longer tells keys apart.
    pub fn note_dropped(&mut self, stored: Range<usize>) {
        if self.open_keys > 0 {
            self.substitutions.push(Substitution { stored, meaning: 0 });
        }
    }

    /// Ends a map's key at the end of `read`. One that was taken as stored is as distinct as it was when it was saved.
    #[inline]
    pub fn close_map_key(&mut self, key: OpenKey, read: &[u8], keys: &mut KeyHashes) {
        if self.substitutions.len() == key.first_substitution {
            self.open_keys -= 1;
        } else {
            self.close(key, read, keys);
        }
    }

    /// Ends a key at the end of `read`, and adds it to those of its collection.
    pub fn close(&mut self, key: OpenKey, read: &[u8], keys: &mut KeyHashes) {
        let mut hasher = DefaultHasher::new();
        let mut offset = key.offset;
        for substitution in &self.substitutions[key.first_substitution..] {
            hasher.write(&read[offset..substitution.stored.start]);
            hasher.write_u64(substitution.meaning);
            offset = substitution.stored.end;
        }
        hasher.write(&read[offset..]);
        keys.0.push(hasher.finish());
        self.open_keys -= 1;
        if self.open_keys == 0 {
            self.substitutions.clear();
        }
    }
}

/// The keys of one collection, as its type saw them.
#[derive(Default)]
pub(crate) struct KeyHashes(SmallVec<u64, 2>);

impl KeyHashes {
    #[inline]
    pub fn check_distinct(&mut self) -> Result<(), ValueError> {
        if self.0.len() < 2 {
            return Ok(());
        }
        self.0.sort_unstable();
        if self.0.windows(2).any(|pair| pair[0] == pair[1]) { Err(ValueError::new(Cause::Merged)) } else { Ok(()) }
    }
}
