use std::convert::Infallible;
use std::fmt;

use postcard::ser_flavors::Flavor;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64_with_seed, xxh3_128};

/// The name of immutable content, the same in every process: 128 bits of XXH3. It is no defence against a forger.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ContentHash([u8; 16]);

impl ContentHash {
    /// The hash of some bytes.
    pub fn of_bytes(bytes: &[u8]) -> Self {
        Self(xxh3_128(bytes).to_le_bytes())
    }

    /// The hash of a description.
    pub fn of(value: &impl Serialize) -> Self {
        Self::of_bytes(&postcard::to_vec(value).expect("descriptions are plain data"))
    }
}

impl fmt::Display for ContentHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", u128::from_le_bytes(self.0))
    }
}

impl fmt::Debug for ContentHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// 64 bits that depend on every bit of a value, on any platform, with no allocation.
///
/// `None` for a type that has no compact form, as with serde's `flatten`, or that fails to serialise.
#[inline]
pub fn try_digest<T: Serialize + ?Sized>(value: &T) -> Option<u64> {
    let mut block = [0; BLOCK];
    postcard::serialize_with_flavor(value, Digester { block: &mut block, filled: 0, chain: 0 }).ok()
}

/// [`try_digest`] for plain data, which always has a compact form.
#[inline]
pub fn digest<T: Serialize + ?Sized>(value: &T) -> u64 {
    try_digest(value).expect("descriptions are plain data")
}

/// XXH3 is quickest on inputs up to this size.
const BLOCK: usize = 128;

struct Digester<'a> {
    block: &'a mut [u8; BLOCK],
    filled: usize,
    chain: u64,
}

impl Flavor for Digester<'_> {
    type Output = u64;
    type PushError = Infallible;
    type FinalizeError = Infallible;

    #[inline]
    fn try_push(&mut self, byte: u8) -> Result<(), Infallible> {
        self.try_extend(&[byte])
    }

    #[inline]
    fn try_extend(&mut self, bytes: &[u8]) -> Result<(), Infallible> {
        if let Some(place) = self.block.get_mut(self.filled..self.filled + bytes.len()) {
            place.copy_from_slice(bytes);
            self.filled += bytes.len();
        } else {
            self.chain = xxh3_64_with_seed(bytes, xxh3_64_with_seed(&self.block[..self.filled], self.chain));
            self.filled = 0;
        }
        Ok(())
    }

    #[inline]
    fn finalize(self) -> Result<u64, Infallible> {
        Ok(xxh3_64_with_seed(&self.block[..self.filled], self.chain))
    }
}
