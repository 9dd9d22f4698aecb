//! The generator of random numbers that rules draw from.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// Random numbers that are the same on every platform and in every release: SplitMix64. It is not for secrets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Random(pub(crate) u64);

impl Random {
    /// A generator that starts from a seed. A world's starts from zero: assign to
    /// [`World::random`](crate::World::random).
    pub const fn with_seed(seed: u64) -> Self {
        Self(seed)
    }

    /// 64 random bits.
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mix = |bits: u64, shift: u32, factor: u64| (bits ^ (bits >> shift)).wrapping_mul(factor);
        mix(mix(mix(self.0, 30, 0xBF58_476D_1CE4_E5B9), 27, 0x94D0_49BB_1331_11EB), 31, 1)
    }

    /// A whole number below `count`, or zero if that is zero.
    pub fn below(&mut self, count: u32) -> u32 {
        ((u128::from(self.bits()) * u128::from(count)) >> 64) as u32
    }

    /// A number spread evenly over a range.
    pub fn within(&mut self, range: Range<f32>) -> f32 {
        range.start + (range.end - range.start) * ((self.bits() >> 40) as f32 / (1 << 24) as f32)
    }

    /// True with this probability.
    pub fn chance(&mut self, probability: f32) -> bool {
        self.within(0.0..1.0) < probability
    }
}
