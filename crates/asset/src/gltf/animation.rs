use ridge_data::{Channel, Clip, Property};

use super::nodes::Places;
use super::{Document, item, json};
use crate::Scene;
use crate::error::{Context, Result};

pub(super) fn import(document: &Document, places: &Places, scene: &mut Scene) -> Result<()> {
    for (at, animation) in document.json.animations.iter().enumerate() {
        let read = |(number, channel)| {
            self::channel(document, places, animation, channel).within(|| format!("animation {at}, channel {number}"))
        };
        let channels: Vec<_> = animation.channels.iter().enumerate().map(read).collect::<Result<_>>()?;
        scene.clips.push(Clip::new(animation.name.clone(), channels.into_iter().flatten().collect()));
    }
    Ok(())
}

/// `None` for a channel with no keys, or whose target is outside the scene or belongs to an extension.
fn channel(
    document: &Document,
    places: &Places,
    animation: &json::Animation,
    channel: &json::Channel,
) -> Result<Option<Channel>> {
    let property = match channel.target.path.as_str() {
        "translation" => Property::Translation,
        "rotation" => Property::Rotation,
        "scale" => Property::Scale,
        "weights" => Property::Weights,
        _ => return Ok(None),
    };
    let Some(&Some(node)) = channel.target.node.map(|node| item(places, node, "node")).transpose()? else {
        return Ok(None);
    };
    let curve = item(&animation.samplers, channel.sampler, "sampler")?;
    let times = document.elements(Some(&curve.input), |[time]: [f32; 1]| time)?;
    let channel = Channel {
        node,
        property,
        interpolation: curve.interpolation,
        times,
        values: document.numbers(curve.output)?.0,
    };
    if channel.times.is_empty() { Ok(None) } else { channel.check().map(|()| Some(channel)) }
}
