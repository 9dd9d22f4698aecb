//! Animations, as clips and the look channels that go with them.

use std::collections::{BTreeMap, BTreeSet};

use ridge_data::{Channel, Clip, Interpolation, LookChannel, LookProperty, LookSubject, Number, Property};

use super::document::{GltfDocument, lookup};
use super::json::{GltfAnimation, GltfChannel, GltfRoot};
use super::nodes::NodeMap;
use super::pointer::{self, AnimatedObject, AnimatedProperty};
use crate::error::{Context, Result};
use crate::scene::Scene;

/// The keyframes of a sampler.
#[derive(Clone)]
struct SamplerKeys {
    interpolation: Interpolation,
    times: Vec<f32>,
    values: Vec<f32>,
}

/// The nodes of the scene that stand for the objects of the file.
#[derive(Default)]
struct NodesByObject {
    /// Each node itself, and the nodes that have each light and each camera.
    owners: BTreeMap<AnimatedObject, Vec<u32>>,
    /// The nodes that take their morph weights from a node or a mesh. Those of an instanced node are its instances.
    morphed: BTreeMap<AnimatedObject, Vec<u32>>,
}

/// Imports one animation.
struct ClipImporter<'a> {
    document: &'a GltfDocument<'a>,
    nodes: &'a NodesByObject,
    /// The index that the clip will have.
    clip: usize,
    channels: Vec<Channel>,
    look_channels: Vec<LookChannel>,
    animated_looks: BTreeSet<(AnimatedObject, LookProperty)>,
    /// The time of the last key of any pointer. A pointer that is left out counts too, so that a clip's length does not
    /// depend on what Ridge can draw.
    last_pointer_key: f32,
    /// The targets that Ridge does not animate.
    left_out: Vec<&'a str>,
}

pub(super) fn import(document: &GltfDocument, node_map: &NodeMap, scene: &mut Scene) -> Result<()> {
    if document.json.animations.is_empty() {
        return Ok(());
    }
    let nodes = NodesByObject::new(&document.json, node_map, scene);
    for (clip, animation) in document.json.animations.iter().enumerate() {
        let mut importer = ClipImporter {
            document,
            nodes: &nodes,
            clip,
            channels: Vec::new(),
            look_channels: Vec::new(),
            animated_looks: BTreeSet::new(),
            last_pointer_key: 0.0,
            left_out: Vec::new(),
        };
        for (index, channel) in animation.channels.iter().enumerate() {
            importer.add_channel(animation, channel).within(|| format!("animation {clip}, channel {index}"))?;
        }
        importer.finish(animation, scene).within(|| format!("animation {clip}"))?;
    }
    Ok(())
}

impl NodesByObject {
    fn new(json: &GltfRoot, node_map: &NodeMap, scene: &Scene) -> Self {
        let mut nodes = Self::default();
        for (index, (source, node)) in json.nodes.iter().zip(node_map).enumerate() {
            let Some(node) = *node else { continue };
            let light = source.extensions.light.light.map(AnimatedObject::Light);
            let camera = source.camera.map(AnimatedObject::Camera);
            for object in [Some(AnimatedObject::Node(index)), light, camera].into_iter().flatten() {
                nodes.owners.entry(object).or_default().push(node);
            }
            let instances = scene.instance_count(node as usize);
            let morphed: Vec<u32> = if instances == 0 { vec![node] } else { (node + 1..).take(instances).collect() };
            if let Some(mesh) = source.mesh
                && source.weights.is_none()
            {
                nodes.morphed.entry(AnimatedObject::Mesh(mesh)).or_default().extend(&morphed);
            }
            nodes.morphed.insert(AnimatedObject::Node(index), morphed);
        }
        nodes
    }

    fn find(&self, object: AnimatedObject, property: AnimatedProperty) -> &[u32] {
        let table = match property {
            AnimatedProperty::Pose(Property::Weights) | AnimatedProperty::Look(LookProperty::MorphWeight(_)) => {
                &self.morphed
            }
            _ => &self.owners,
        };
        table.get(&object).map_or(&[], Vec::as_slice)
    }
}

impl<'a> ClipImporter<'a> {
    fn add_channel(&mut self, animation: &GltfAnimation, channel: &'a GltfChannel) -> Result<()> {
        let target = &channel.target;
        if target.path == "pointer" {
            return self.add_pointer(&target.extensions.pointer.pointer, self.read_keys(animation, channel)?);
        }
        let Some(property @ AnimatedProperty::Pose(_)) = pointer::node_property(&target.path) else {
            self.left_out.push(&target.path);
            return Ok(());
        };
        // The specification has a channel with no node ignored.
        let Some(node) = target.node else { return Ok(()) };
        let object = AnimatedObject::Node(node);
        check_exists(&self.document.json, object)?;
        if self.nodes.find(object, property).is_empty() {
            return Ok(());
        }
        self.add_keys(object, property, self.read_keys(animation, channel)?)
    }

    fn add_pointer(&mut self, pointer: &'a str, keys: SamplerKeys) -> Result<()> {
        keys.times.finite("a key's time")?;
        self.last_pointer_key = self.last_pointer_key.max(keys.times.last().copied().unwrap_or(0.0));
        let Some((object, property)) = pointer::resolve(&self.document.json, pointer) else {
            self.left_out.push(pointer);
            return Ok(());
        };
        check_exists(&self.document.json, object)?;
        if let AnimatedProperty::Look(property) = property {
            self.animated_looks.insert((object, property));
        }
        self.add_keys(object, property, keys)
    }

    fn read_keys(&self, animation: &GltfAnimation, channel: &GltfChannel) -> Result<SamplerKeys> {
        let sampler = lookup(&animation.samplers, channel.sampler, "sampler")?;
        Ok(SamplerKeys {
            interpolation: sampler.interpolation,
            times: self.document.read_elements(Some(&sampler.input), |[time]: [f32; 1]| time)?,
            values: self.document.read_accessor(sampler.output)?.components,
        })
    }

    /// Adds a channel for each thing in the scene that stands for the object.
    fn add_keys(&mut self, object: AnimatedObject, property: AnimatedProperty, keys: SamplerKeys) -> Result<()> {
        if keys.times.is_empty() {
            return Ok(());
        }
        let nodes = self.nodes.find(object, property);
        let words = keys.times.len() + keys.values.len() + size_of::<LookChannel>() / 4;
        self.document.budget.reserve_words(words.saturating_mul(nodes.len().saturating_sub(1)))?;
        if let (AnimatedObject::Material(material), AnimatedProperty::Look(property)) = (object, property) {
            return self.add_look_channel(LookSubject::Material(material), property, keys);
        }
        for (&node, keys) in nodes.iter().zip(std::iter::repeat_n(keys, nodes.len())) {
            match property {
                AnimatedProperty::Look(property) => self.add_look_channel(LookSubject::Node(node), property, keys)?,
                AnimatedProperty::Pose(property) => {
                    let SamplerKeys { interpolation, times, values } = keys;
                    let channel = Channel { node, property, interpolation, times, values };
                    channel.check()?;
                    self.channels.push(channel);
                }
            }
        }
        Ok(())
    }

    fn add_look_channel(&mut self, subject: LookSubject, property: LookProperty, keys: SamplerKeys) -> Result<()> {
        let SamplerKeys { interpolation, times, mut values } = keys;
        if property == LookProperty::Visible {
            // Any number but zero is true.
            for value in &mut values {
                *value = f32::from(*value != 0.0);
            }
        }
        let channel = LookChannel { clip: self.clip, subject, property, interpolation, times, values };
        channel.check()?;
        self.look_channels.push(channel);
        Ok(())
    }

    /// Holds still the [partner](pointer::partner) of each animated property, unless the clip animates that too.
    fn add_partners(&mut self) -> Result<()> {
        let animated = std::mem::take(&mut self.animated_looks);
        for &(object, property) in &animated {
            if let Some((partner, values)) = pointer::partner(&self.document.json, object, property)
                && !animated.contains(&(object, partner))
            {
                let keys = SamplerKeys { interpolation: Interpolation::Step, times: vec![0.0], values };
                self.add_keys(object, AnimatedProperty::Look(partner), keys)?;
            }
        }
        Ok(())
    }

    fn finish(mut self, animation: &GltfAnimation, scene: &mut Scene) -> Result<()> {
        self.add_partners()?;
        let mut clip = Clip::new(animation.name.clone(), self.channels);
        clip.duration = clip.duration.max(self.last_pointer_key);
        scene.clips.push(clip);
        self.look_channels.sort_by_key(LookChannel::order);
        scene.look_channels.append(&mut self.look_channels);
        for target in self.left_out {
            scene.warnings.push(format!("animation {} targets {target:?}, which is not animated", self.clip));
        }
        Ok(())
    }
}

fn check_exists(json: &GltfRoot, object: AnimatedObject) -> Result<()> {
    match object {
        AnimatedObject::Node(index) => lookup(&json.nodes, index, "node").map(drop),
        AnimatedObject::Mesh(index) => lookup(&json.meshes, index, "mesh").map(drop),
        AnimatedObject::Material(index) => lookup(&json.materials, index, "material").map(drop),
        AnimatedObject::Light(index) => lookup(&json.extensions.lights.lights, index, "light").map(drop),
        AnimatedObject::Camera(index) => lookup(&json.cameras, index, "camera").map(drop),
    }
}
