//! How far back the coming rollbacks are likely to go.

/// In ticks.
const USUAL: u64 = 10;

/// For how many ticks a deeper rollback is remembered.
const MEMORY: u64 = 600;

/// The number of the latest ticks that are worth keeping ready for a rollback: ten, or as many as a recent one needed.
#[derive(Clone, Copy, Debug, Default)]
pub struct RollbackDepth {
    deepest: u64,
    ticks_left: u64,
}

impl RollbackDepth {
    /// Going back farther than this many ticks is a seek, which is not likely to come again soon.
    pub const MAX: u64 = 64;

    /// In ticks.
    pub fn ticks(self) -> u64 {
        if self.ticks_left > 0 { self.deepest } else { USUAL }
    }

    /// Notes that the world has gone back by some ticks.
    pub fn note_rollback(&mut self, ticks: u64) {
        if (self.ticks()..=Self::MAX).contains(&ticks) {
            *self = Self { deepest: ticks, ticks_left: MEMORY };
        }
    }

    /// Notes that it has stepped.
    pub fn note_step(&mut self) {
        self.ticks_left = self.ticks_left.saturating_sub(1);
    }
}
