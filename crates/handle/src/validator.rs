//! How a slot's validator advances when the slot is filled again. Zero means "never filled" and is never issued.

/// The last validator of a slot that counts by one. Once its object is removed, the slot is never used again.
pub(crate) const LAST: u32 = u32::MAX;

const DIGEST_BITS: u32 = 20;

/// Advances by one plus 20 bits of the digest, round the ring `1..LAST`, so that such a slot is never retired.
pub(crate) fn digested(validator: u32, digest: u64) -> u32 {
    // The top bits of a Fibonacci product depend on every bit of the digest, so small counters serve as digests too.
    let stride = digest.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (u64::BITS - DIGEST_BITS);
    ((u64::from(validator) + stride) % u64::from(LAST - 1)) as u32 + 1
}

/// The validator of a slot's `count`th object, in a table whose ring `1..=LAST` starts at `origin`.
pub(crate) fn rotated(count: u32, origin: u32) -> u32 {
    let (sum, carry) = count.overflowing_add(origin);
    sum + u32::from(carry)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rings_skip_zero() {
        assert_eq!(digested(LAST - 2, 0), LAST - 1);
        assert_eq!(digested(LAST - 1, 0), 1);
        assert!((0..100_000).all(|digest| (1..LAST).contains(&digested(LAST - 1 - digest as u32, digest))));
        assert_eq!([1, 2, 3, LAST].map(|count| rotated(count, LAST - 2)), [LAST - 1, LAST, 1, LAST - 2]);
        assert_eq!([1, LAST].map(|count| rotated(count, 0)), [1, LAST]);
    }
}
