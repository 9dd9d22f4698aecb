//! Keyframes, and the clips that move nodes with them.

use std::fmt::Debug;

use glam::{Quat, Vec3, Vec4};
use serde::{Deserialize, Serialize};

use crate::{Invalid, Number, Transform, require, unit_rotation};

/// The part of a node that a channel sets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Property {
    /// Three numbers for each key.
    Translation,
    /// A quaternion for each key.
    Rotation,
    /// Three numbers for each key.
    Scale,
    /// A number for each morph target, for each key.
    Weights,
}

/// How a channel gets from one key to the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Interpolation {
    /// It jumps at each key.
    Step,
    /// In a straight line, or along the shorter arc.
    #[default]
    Linear,
    /// On a Hermite curve. Each key holds its incoming tangent, its value and its outgoing tangent.
    CubicSpline,
}

/// One property of one node over time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Channel {
    /// The node, by its place in the template.
    pub node: u32,
    /// What is set.
    pub property: Property,
    /// What happens between keys.
    pub interpolation: Interpolation,
    /// The time of each key in seconds, never falling.
    pub times: Vec<f32>,
    /// The keys, one after another.
    pub values: Vec<f32>,
}

impl Channel {
    #[inline(always)]
    fn keyframes(&self) -> Keyframes<'_> {
        let is_rotation = self.property == Property::Rotation;
        Keyframes { interpolation: self.interpolation, times: &self.times, values: &self.values, is_rotation }
    }

    /// The count of numbers in one value.
    pub fn width(&self) -> usize {
        self.keyframes().width()
    }

    /// Refuses keys that are out of order, out of range or of the wrong size.
    pub fn check(&self) -> Result<(), Invalid> {
        let width = match self.property {
            Property::Translation | Property::Scale => Some(3),
            Property::Rotation => Some(4),
            Property::Weights => None,
        };
        self.keyframes().check(width, self.property)
    }

    /// Writes the value at a time, or as much of it as fits. Before the first key and after the last, it holds still.
    pub fn sample(&self, time: f32, out: &mut [f32]) {
        self.keyframes().sample(self.width(), time, out);
    }

    /// Sets this channel's part of a transform to its value at a time.
    #[inline]
    pub fn pose(&self, time: f32, transform: &mut Transform) {
        let mut value = [0.0; 4];
        match self.property {
            Property::Translation | Property::Scale => self.keyframes().sample(3, time, &mut value),
            Property::Rotation => self.keyframes().sample(4, time, &mut value),
            Property::Weights => {}
        }
        match self.property {
            Property::Translation => transform.translation = Vec3::from_slice(&value),
            Property::Rotation => transform.rotation = unit_rotation(value.into()),
            Property::Scale => transform.scale = Vec3::from_slice(&value),
            Property::Weights => {}
        }
    }
}

/// The keys of a channel, whatever it sets.
#[derive(Clone, Copy)]
pub(crate) struct Keyframes<'a> {
    pub interpolation: Interpolation,
    pub times: &'a [f32],
    pub values: &'a [f32],
    pub is_rotation: bool,
}

impl Keyframes<'_> {
    /// The values in one key: a cubic spline has two tangents too.
    fn parts(self) -> usize {
        if self.interpolation == Interpolation::CubicSpline { 3 } else { 1 }
    }

    fn width(self) -> usize {
        self.values.len() / (self.times.len() * self.parts())
    }

    /// `width` is the count of numbers that a value of the property has, or `None` if it may have any.
    pub fn check(self, width: Option<usize>, property: impl Debug) -> Result<(), Invalid> {
        self.times.finite("a key's time")?;
        self.values.finite("a key's value")?;
        require!(!self.times.is_empty() && self.times.is_sorted(), "a channel needs keys, in order of time");
        let width = width.unwrap_or_else(|| self.width().max(1));
        let keys = self.times.len();
        let found = self.values.len();
        require!(found == keys * self.parts() * width, "{found} numbers do not fit {keys} keys of {property:?}");
        Ok(())
    }

    /// Inlined so that each constant `width` gets loops of its own.
    #[inline(always)]
    pub fn sample(self, width: usize, time: f32, out: &mut [f32]) {
        let parts = self.parts();
        let part = |key: usize, part: usize| &self.values[(key * parts + part) * width..][..width];
        let next = self.times.partition_point(|&key| key <= time);
        let (key, next) = (next.saturating_sub(1), next.min(self.times.len() - 1));
        let (from, to) = (part(key, parts / 2), part(next, parts / 2));
        let span = self.times[next] - self.times[key];
        let t = (time - self.times[key]) / span;
        let out = out.iter_mut().take(width).enumerate();
        match self.interpolation {
            _ if key == next => out.for_each(|(at, out)| *out = from[at]),
            Interpolation::Step => out.for_each(|(at, out)| *out = from[at]),
            Interpolation::Linear if self.is_rotation => {
                let turned =
                    slerp(unit_rotation(Vec4::from_slice(from)), unit_rotation(Vec4::from_slice(to)), t).to_array();
                out.for_each(|(at, out)| *out = turned[at]);
            }
            Interpolation::Linear => out.for_each(|(at, out)| *out = from[at] + (to[at] - from[at]) * t),
            Interpolation::CubicSpline => {
                let (leaving, arriving, u) = (part(key, 2), part(next, 0), 1.0 - t);
                let blend = t * t * (3.0 - 2.0 * t);
                out.for_each(|(at, out)| {
                    *out = from[at] + (to[at] - from[at]) * blend + span * t * u * (leaving[at] * u - arriving[at] * t);
                });
            }
        }
    }
}

/// Keys are nearly always under 50° apart. There, five terms of the series of sin(tθ) / sin θ in cos θ - 1 are as exact
/// as a float is, at a fraction of the cost of the portable trigonometry.
#[inline]
fn slerp(from: Quat, to: Quat, t: f32) -> Quat {
    let cosine = from.dot(to);
    if cosine < 0.9 {
        return from.slerp(to, t);
    }
    let weight = |t: f32| {
        let ratio = |n: f32| (t * t - n * n) * (n * (2.0 * n + 1.0)).recip() * (cosine - 1.0);
        t * [4.0, 3.0, 2.0, 1.0].into_iter().fold(1.0, |later, n| 1.0 + ratio(n) * later)
    };
    from * weight(1.0 - t) + to * weight(t)
}

/// An animation of some of a template's nodes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Clip {
    /// Its name in the file.
    pub name: Option<String>,
    /// The time of its last key, in seconds.
    pub duration: f32,
    /// In order of node.
    pub channels: Vec<Channel>,
}

impl Clip {
    /// A clip of these channels, as long as the longest.
    pub fn new(name: Option<String>, mut channels: Vec<Channel>) -> Self {
        channels.sort_by_key(|channel| channel.node);
        let duration = channels.iter().filter_map(|channel| channel.times.last().copied()).fold(0.0, f32::max);
        Self { name, duration, channels }
    }

    /// The channels of one node.
    pub fn channels_of(&self, node: u32) -> impl Iterator<Item = &Channel> {
        let first = self.channels.partition_point(|channel| channel.node < node);
        self.channels[first..].iter().take_while(move |channel| channel.node == node)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_turn_between_keys_goes_at_an_even_pace() {
        for (degrees, tenths) in (0..180).flat_map(|degrees| (0..=10).map(move |tenths| (degrees, tenths))) {
            let (angle, t) = ((degrees as f32).to_radians(), tenths as f32 / 10.0);
            let found = slerp(Quat::IDENTITY, Quat::from_rotation_y(angle), t);
            assert!(found.abs_diff_eq(Quat::from_rotation_y(angle * t), 1e-6), "{degrees}° at {t}");
        }
    }
}
