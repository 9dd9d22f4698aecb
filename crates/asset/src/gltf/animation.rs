//! Animations, as clips.

use ridge_data::{Channel, Clip, Property};

use super::document::{GltfDocument, lookup};
use super::json::{GltfAnimation, GltfChannel};
use super::nodes::NodeMap;
use crate::error::{Context, Result};
use crate::scene::Scene;

pub(super) fn import(document: &GltfDocument, node_map: &NodeMap, scene: &mut Scene) -> Result<()> {
    for (index, animation) in document.json.animations.iter().enumerate() {
        let mut channels = Vec::new();
        for (channel_index, channel) in animation.channels.iter().enumerate() {
            let describe = || format!("animation {index}, channel {channel_index}");
            if let Some(channel) = import_channel(document, node_map, animation, channel).within(describe)? {
                channels.push(channel);
            }
        }
        scene.clips.push(Clip::new(animation.name.clone(), channels));
    }
    Ok(())
}

/// `None` for a channel with no keyframes, or whose target is outside the scene or belongs to an extension.
fn import_channel(
    document: &GltfDocument,
    node_map: &NodeMap,
    animation: &GltfAnimation,
    channel: &GltfChannel,
) -> Result<Option<Channel>> {
    let property = match channel.target.path.as_str() {
        "translation" => Property::Translation,
        "rotation" => Property::Rotation,
        "scale" => Property::Scale,
        "weights" => Property::Weights,
        _ => return Ok(None),
    };
    let Some(target) = channel.target.node else { return Ok(None) };
    let Some(node) = *lookup(node_map, target, "node")? else { return Ok(None) };
    let sampler = lookup(&animation.samplers, channel.sampler, "sampler")?;
    let times = document.read_elements(Some(&sampler.input), |[time]: [f32; 1]| time)?;
    let values = document.read_accessor(sampler.output)?.components;
    if times.is_empty() {
        return Ok(None);
    }
    let channel = Channel { node, property, interpolation: sampler.interpolation, times, values };
    channel.check()?;
    Ok(Some(channel))
}
