use std::cell::Cell;

use ridge_data::require;

use crate::error::Result;

/// The most numbers that a scene may unpack to, beyond 64 for each byte of its data.
const SPARE_NUMBERS: usize = 1 << 28;

/// How many more numbers of four bytes may be made. A small file cannot then ask for unbounded memory, with accessors
/// that overlap, instances, or a collider at each of many scales.
pub(crate) struct Allowance(Cell<usize>);

impl Allowance {
    pub fn for_bytes(bytes: usize) -> Self {
        Self(bytes.saturating_mul(64).saturating_add(SPARE_NUMBERS).into())
    }

    /// Call it before the work. It returns the count.
    pub fn spend(&self, count: usize) -> Result<usize> {
        require!(
            count <= self.0.get(),
            "{count} more numbers pass the limit for a scene: {SPARE_NUMBERS}, and 64 for each of its bytes"
        );
        self.0.update(|left| left - count);
        Ok(count)
    }
}
