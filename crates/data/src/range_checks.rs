//! Checks that the numbers in a description are in range.

use std::ops::RangeInclusive;

use glam::{Quat, Vec2, Vec3, Vec4};

use crate::{Invalid, require};

/// The largest magnitude of any number in a description. Products of a few such numbers still fit an `f32`.
pub const LARGEST: f32 = 1e9;

/// Range checks on a float, or on each float of a vector or list. NaN is in no range.
pub trait Number {
    /// A component that is out of range, if there is one.
    fn stray(&self, range: &RangeInclusive<f32>) -> Option<f32>;

    /// Refuses a component outside the range. `what` begins the message.
    #[inline]
    fn within(&self, range: RangeInclusive<f32>, what: &str) -> Result<(), Invalid> {
        match self.stray(&range) {
            Some(value) => Err(out_of_range(value, range, what)),
            None => Ok(()),
        }
    }

    /// Refuses NaN, infinity and anything beyond [`LARGEST`].
    #[inline]
    fn finite(&self, what: &str) -> Result<(), Invalid> {
        self.within(-LARGEST..=LARGEST, what)
    }

    /// Refuses the same as [`Number::finite`], and anything below zero.
    #[inline]
    fn not_negative(&self, what: &str) -> Result<(), Invalid> {
        self.within(0.0..=LARGEST, what)
    }

    /// Refuses the same as [`Number::finite`], and any length too small to collide with or look through.
    #[inline]
    fn sizable(&self, what: &str) -> Result<(), Invalid> {
        self.within(1e-5..=LARGEST, what)
    }
}

#[cold]
fn out_of_range(value: f32, range: RangeInclusive<f32>, what: &str) -> Invalid {
    Invalid(format!("{what} is {value}, but must be from {} to {}", range.start(), range.end()))
}

impl Number for f32 {
    #[inline]
    fn stray(&self, range: &RangeInclusive<f32>) -> Option<f32> {
        (!range.contains(self)).then_some(*self)
    }
}

impl<T: Number> Number for [T] {
    #[inline]
    fn stray(&self, range: &RangeInclusive<f32>) -> Option<f32> {
        // This pass has no early exit, so it compiles to a few vector instructions. It is all that valid input costs.
        let mut any_outside = false;
        for number in self {
            any_outside |= number.stray(range).is_some();
        }
        if any_outside { self.iter().find_map(|number| number.stray(range)) } else { None }
    }
}

impl<T: Number> Number for Option<T> {
    #[inline]
    fn stray(&self, range: &RangeInclusive<f32>) -> Option<f32> {
        self.as_slice().stray(range)
    }
}

macro_rules! impl_number_for_vectors {
    ($($vector:ty),+) => {$(
        impl Number for $vector {
            #[inline]
            fn stray(&self, range: &RangeInclusive<f32>) -> Option<f32> {
                self.to_array().stray(range)
            }
        }
    )+};
}
impl_number_for_vectors!(Vec2, Vec3, Vec4);

/// Refuses a quaternion that is not a rotation. Rounding in files and in users' sums is let through.
#[inline]
pub(crate) fn rotation(rotation: Quat, what: &str) -> Result<(), Invalid> {
    require!((rotation.length_squared() - 1.0).abs() < 0.02, "{what} is {rotation}, but must have a length of 1");
    Ok(())
}
