//! What a spawn's clips make of one of its nodes at a time.

use ridge_asset::Template;
use ridge_data::{Channel, Look, LookSubject, Property, Transform};

use super::clock::{Clock, Clocks};

/// Whether a property is part of a node's transform.
pub(crate) fn moves_node(property: Property) -> bool {
    matches!(property, Property::Translation | Property::Rotation | Property::Scale)
}

#[inline]
pub(crate) fn transform(template: &Template, clocks: &Clocks, node: u32, time: f64, rest: Transform) -> Transform {
    blend(template, clocks, node, time, rest, Channel::pose, Transform::lerp)
}

pub(crate) fn morph_weights(template: &Template, clocks: &Clocks, node: u32, time: f64) -> Vec<f32> {
    let rest = template.nodes[node as usize].weights.clone();
    let apply = |channel: &Channel, time, weights: &mut Vec<f32>| {
        if channel.property == Property::Weights {
            channel.sample(time, weights);
        }
    };
    let mix = |from: Vec<f32>, to: Vec<f32>, share: f32| {
        from.iter().zip(to).map(|(from, to)| from + (to - from) * share).collect()
    };
    let weights = blend(template, clocks, node, time, rest, apply, mix);
    look(template, clocks, LookSubject::Node(node), time, weights)
}

/// Applies the look channels of a node or a material, for the clip that is playing and for one that is fading out.
pub(crate) fn look<L: Look>(template: &Template, clocks: &Clocks, subject: LookSubject, time: f64, rest: L) -> L {
    let channels = |clock: Clock| template.look_channels_of(clock.clip as usize, subject);
    let sample = |clock: Option<Clock>, mut look: L| {
        if let Some(clock) = clock {
            for channel in channels(clock) {
                channel.apply(clock.reading(template, time), &mut look);
            }
        }
        look
    };
    let Some(fade) = clocks.fade_under_way(time) else { return sample(clocks.playing, rest) };
    let from = sample(fade.from, rest.clone());
    let to = sample(clocks.playing, rest);
    let animated = fade.from.into_iter().chain(clocks.playing).flat_map(channels);
    L::mix(from, to, fade.progress(time), animated.map(|channel| channel.property))
}

/// Applies the node's channels to a value at rest, for the clip that is playing and for one that is fading out.
#[inline]
fn blend<T: Clone + PartialEq>(
    template: &Template,
    clocks: &Clocks,
    node: u32,
    time: f64,
    rest: T,
    apply: impl Fn(&Channel, f32, &mut T),
    mix: impl Fn(T, T, f32) -> T,
) -> T {
    let sample = |clock: Option<Clock>, mut value: T| {
        if let Some(clock) = clock {
            let reading = clock.reading(template, time);
            for channel in clock.clip(template).channels_of(node) {
                apply(channel, reading, &mut value);
            }
        }
        value
    };
    let Some(fade) = clocks.fade_under_way(time) else { return sample(clocks.playing, rest) };
    let from = sample(fade.from, rest.clone());
    let to = sample(clocks.playing, rest);
    if from == to { to } else { mix(from, to, fade.progress(time)) }
}
