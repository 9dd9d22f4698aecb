//! Finds what serde lost in its own buffer, by encoding the value that was read and comparing it with what is stored.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::difference::{byte_counts, is_equivalent};
use crate::error::{Cause, ValueError};
use crate::format::Head;
use crate::item::{StoredItem, spliced};
use crate::path::{PathStep, is_dropped, print_path};
use crate::reader::{ReadOptions, check_exact, read};
use crate::writer::write_noting_skips;

/// Each probe reads the whole value again, so their number is bounded. Only fields that are read under another name
/// use them up, and each such field only one.
const MAX_PROBES: usize = 256;

/// A string that no field is likely to hold.
const DECOY: &[u8] = b"\x65\x00\xf4\x8f\xbf\xbf";

/// Reads a value, and looks for losses in the parts that the reader could not watch.
pub(crate) fn read_audited<T: Serialize + DeserializeOwned>(
    bytes: &[u8],
    options: ReadOptions,
) -> Result<T, ValueError> {
    let outcome = read::<T>(bytes, options)?;
    if outcome.buffered {
        let kept = write_noting_skips(&outcome.value)?.bytes;
        if kept != bytes {
            let rewrite = |bytes: &[u8]| Ok(write_noting_skips(&read::<T>(bytes, options)?.value)?.bytes);
            let mut audit =
                Audit { stored: bytes, kept: &kept, options, rewrite: &rewrite, path: vec![], probed: BTreeSet::new() };
            let stored = StoredItem::root(bytes)?;
            let result = audit.compare(&stored, &StoredItem::root(&kept)?);
            result.map_err(|error| error.at(print_path(&audit.path)))?;
        }
    }
    Ok(outcome.value)
}

/// Reads bytes as the type, and encodes the result.
type Rewrite<'a> = &'a dyn Fn(&[u8]) -> Result<Vec<u8>, ValueError>;

struct Audit<'a> {
    stored: &'a [u8],
    /// The encoding of what was read from `stored`.
    kept: &'a [u8],
    options: ReadOptions<'a>,
    rewrite: Rewrite<'a>,
    path: Vec<PathStep<'a>>,
    /// The paths that were found to be read, each with the fields beside it, which tell variants apart.
    probed: BTreeSet<(String, Vec<&'a [u8]>)>,
}

/// A part of the stored value, and the same part of what was read from it.
struct Counterparts<'a> {
    step: PathStep<'a>,
    stored: StoredItem<'a>,
    kept: StoredItem<'a>,
}

impl<'a> Audit<'a> {
    fn compare(&mut self, stored: &StoredItem<'a>, kept: &StoredItem<'a>) -> Result<(), ValueError> {
        for part in &self.changed_parts(stored.unwrapped(), kept.unwrapped())? {
            self.path.push(part.step);
            self.compare(&part.stored, &part.kept)?;
            self.path.pop();
        }
        Ok(())
    }

    /// Checks one level of a value, and returns the children that need checking.
    #[inline(never)]
    fn changed_parts(
        &mut self,
        stored: StoredItem<'a>,
        kept: StoredItem<'a>,
    ) -> Result<Vec<Counterparts<'a>>, ValueError> {
        let mut parts = Vec::new();
        if let (Some(before), Some(after)) = (collection_length(stored.head()), collection_length(kept.head())) {
            if after < before {
                return Err(ValueError::new(Cause::Merged));
            }
            // A hash set comes back in another order, so its elements cannot be compared by position.
            if matches!(stored.head(), Head::Array(_)) && is_equivalent(&stored, &kept) {
                return Ok(parts);
            }
        }
        match (stored.head(), kept.head()) {
            (Head::Array(_), Head::Array(length)) => {
                for (index, (stored, kept)) in stored.children().zip(kept.children()).enumerate() {
                    if stored.bytes() != kept.bytes() {
                        let step = if length.is_some() { PathStep::Each } else { PathStep::Position(index) };
                        parts.push(Counterparts { step, stored, kept });
                    }
                }
            }
            (Head::Map(_), Head::Map(_) | Head::Unit) => return self.changed_entries(stored, kept),
            (number, Head::F32(_)) => check_exact(number, f32::MANTISSA_DIGITS)?,
            (number, Head::F64(_)) => check_exact(number, f64::MANTISSA_DIGITS)?,
            _ => {}
        }
        Ok(parts)
    }

    fn changed_entries(
        &mut self,
        stored: StoredItem<'a>,
        kept: StoredItem<'a>,
    ) -> Result<Vec<Counterparts<'a>>, ValueError> {
        let is_struct = !matches!(kept.head(), Head::Map(Some(_)));
        let mut unmatched: BTreeMap<_, _> = kept.entries().map(|(key, value)| (key.bytes(), value)).collect();
        let kept_keys: Vec<_> = unmatched.keys().copied().collect();
        let mut parts = Vec::new();
        let mut renamed = Vec::new();
        for (key, stored) in stored.entries() {
            let name = key.text().filter(|_| is_struct);
            let step = name.map_or(PathStep::Each, PathStep::Field);
            match unmatched.remove(key.bytes()) {
                Some(kept) if kept.bytes() != stored.bytes() => parts.push(Counterparts { step, stored, kept }),
                None if name.is_some() => {
                    self.path.push(step);
                    if !is_dropped(self.options.dropped, &self.path) {
                        self.require_read(stored, &kept_keys)?;
                        renamed.push((step, stored));
                    }
                    self.path.pop();
                }
                _ => {}
            }
        }
        // With one old name and one new name, it is certain which field the alias belongs to.
        if let [(step, stored)] = renamed[..]
            && unmatched.len() == 1
            && let Some((_, kept)) = unmatched.pop_first()
        {
            parts.push(Counterparts { step, stored, kept });
        }
        Ok(parts)
    }

    /// Fails if a field that was not written back makes no difference. One that is read through an alias does.
    fn require_read(&mut self, field: StoredItem, kept_keys: &[&'a [u8]]) -> Result<(), ValueError> {
        if !self.probed.insert((print_path(&self.path), kept_keys.to_vec())) {
            return Ok(());
        }
        if self.probed.len() > MAX_PROBES {
            let message = format!("more than {MAX_PROBES} of its fields are read under other names: migrate it");
            return Err(ValueError::new(Cause::Custom(message)));
        }
        match (self.rewrite)(&spliced(self.stored, field.range(), DECOY)) {
            Ok(bytes) if byte_counts(&bytes) == byte_counts(self.kept) => Err(ValueError::new(Cause::Unclaimed)),
            Err(error) if matches!(error.cause(), Cause::Unclaimed) => Err(error),
            _ => Ok(()),
        }
    }
}

/// How many entries a sequence or a map has. Tuples and structs, which have no length in their heads, give `None`.
fn collection_length(head: Head) -> Option<u64> {
    match head {
        Head::Array(length) | Head::Map(length) => length,
        Head::ByteList(bytes) => Some(bytes.len() as u64),
        _ => None,
    }
}
