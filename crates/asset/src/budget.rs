//! The limit on the memory that one scene may unpack to.

use std::cell::Cell;

use ridge_data::Invalid;

use crate::error::Result;

/// What any scene may unpack to: 1 GiB.
const BASE_WORDS: usize = 1 << 28;
/// What each byte of a scene's data adds to that.
const WORDS_PER_BYTE: usize = 64;

/// Counts what an import allocates, in words of 4 bytes. Without it a small file could ask for unbounded memory, with
/// accessors that overlap, with instances, or with a collider at each of many scales.
pub(crate) struct MemoryBudget {
    limit: usize,
    used: Cell<usize>,
}

impl MemoryBudget {
    /// The budget of a scene with this much data.
    pub fn for_bytes(bytes: usize) -> Self {
        Self { limit: bytes.saturating_mul(WORDS_PER_BYTE).saturating_add(BASE_WORDS), used: Cell::new(0) }
    }

    pub fn unlimited() -> Self {
        Self { limit: usize::MAX, used: Cell::new(0) }
    }

    /// Counts words that are about to be allocated.
    pub fn reserve_words(&self, words: usize) -> Result<()> {
        let needed = self.used.get().saturating_add(words);
        if needed > self.limit {
            return Err(self.exceeded(needed));
        }
        self.used.set(needed);
        Ok(())
    }

    fn exceeded(&self, needed: usize) -> Invalid {
        let gigabytes = |words: usize, decimals: usize| format!("{:.decimals$} GB", words as f64 * 4e-9);
        // The message has as many decimals as it takes to tell the two sizes apart.
        let differ = |&decimals: &usize| gigabytes(needed, decimals) != gigabytes(self.limit, decimals);
        let decimals = (1..9).find(differ).unwrap_or(9);
        Invalid::over_limit(format!(
            "it would unpack to at least {}; the limit for a file of its size is {}",
            gigabytes(needed, decimals),
            gigabytes(self.limit, decimals)
        ))
    }
}
