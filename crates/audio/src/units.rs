//! Ridge's seconds and gains as kira's tweens and decibels.

use std::time::Duration;

use kira::{Decibels, Tween};

/// The seconds that any change takes at least, so that it does not click.
pub(crate) const MIN_FADE: f32 = 0.01;

pub(crate) fn tween(seconds: f32) -> Tween {
    Tween { duration: Duration::from_secs_f32(seconds.max(MIN_FADE)), ..Tween::default() }
}

pub(crate) fn decibels(gain: f32) -> Decibels {
    Decibels((20.0 * libm::log10f(gain)).max(Decibels::SILENCE.0))
}
