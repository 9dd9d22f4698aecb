//! The incremental checksum of a table.

use ridge_handle::{Cursor, Kind, Table};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The checksum of one table, kept by digesting only the slots that have changed.
#[derive(Default)]
pub struct TableChecksum {
    cursor: Cursor,
    /// What each slot adds to the sum.
    terms: Vec<u64>,
    sum: u64,
}

impl TableChecksum {
    /// The sum of a term for each slot that was ever used. It depends on the table's contents, vacant slots'
    /// validators included, and not on how they came about.
    pub fn sum<T, K: Kind>(&mut self, table: &Table<T, K>, digest: impl Fn(&T) -> u64) -> u64 {
        for change in table.changes(&mut self.cursor) {
            if self.terms.len() <= change.slot {
                self.terms.resize(change.slot + 1, 0);
            }
            // A slot with no validator was never used, or was used only in a future that was rolled away.
            let mut term = 0;
            if change.validator != 0 {
                let identity = u64::from(change.validator) << 32 | change.slot as u64;
                let content = change.now.map_or(0, |(_, value)| digest(value));
                term = xxh3_64_with_seed(&identity.to_le_bytes(), content);
            }
            let old_term = std::mem::replace(&mut self.terms[change.slot], term);
            self.sum = self.sum.wrapping_add(term).wrapping_sub(old_term);
        }
        self.sum
    }
}
