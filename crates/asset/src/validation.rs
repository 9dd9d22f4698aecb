//! What a scene must satisfy to become a template.

use std::collections::BTreeSet;
use std::sync::Arc;

use ridge_data::{Clip, Filter, LookChannel, LookSubject, MaterialDesc, Number, require};

use crate::error::{Context, Result};
use crate::scene::{Scene, SceneStage, Sky};

pub(crate) const MAX_NODES: usize = 4_000_000;
/// The limit on the joints of all skinned nodes together. Each such node is posed by its own copy of its joints.
const MAX_POSED_JOINTS: usize = 1 << 24;

pub(crate) fn check_node_count(count: usize) -> Result<()> {
    require!(count <= MAX_NODES, OverLimit, "it has {count} nodes; the limit for a scene is {MAX_NODES}");
    Ok(())
}

fn check_index(what: &str, index: usize, count: usize) -> Result<()> {
    require!(index < count, "{what} {index} does not exist");
    Ok(())
}

impl Scene {
    /// Checks the vertices and pixels of a scene that was made in code. Those of a file are checked as they are read.
    pub(crate) fn check_arrays(&self) -> Result<()> {
        let mut checked = BTreeSet::new();
        for (index, primitives) in self.meshes.iter().enumerate() {
            for primitive in primitives {
                if checked.insert(Arc::as_ptr(&primitive.mesh)) {
                    primitive.mesh.check().within(|| format!("mesh {index}"))?;
                }
            }
        }
        for (index, texture) in self.textures.iter().enumerate() {
            texture.check().within(|| format!("texture {index}"))?;
        }
        if let Some(environment) = &self.stage.environment {
            environment.check().within(|| "its environment")?;
        }
        Ok(())
    }

    /// Checks every index and number outside the arrays, and normalises the nodes' rotations.
    pub(crate) fn check(&mut self) -> Result<()> {
        check_node_count(self.nodes.len())?;
        require!(
            self.systems.len() <= Filter::NAMED_LAYERS,
            OverLimit,
            "it names {} collision systems; the limit for a scene is {}",
            self.systems.len(),
            Filter::NAMED_LAYERS
        );
        for index in 0..self.nodes.len() {
            self.check_node(index).within(|| self.describe(index))?;
        }
        self.check_primitives()?;
        for mesh in &self.navigation {
            mesh.check()?;
        }
        self.check_stage()?;
        for (index, material) in self.materials.iter().enumerate() {
            self.check_material(material).within(|| format!("material {index}"))?;
        }
        self.check_skins()?;
        for (index, clip) in self.clips.iter().enumerate() {
            self.check_clip(clip).within(|| format!("animation {index}"))?;
        }
        require!(self.look_channels.is_sorted_by_key(LookChannel::order), "its look channels are not in order");
        for channel in &self.look_channels {
            self.check_look_channel(channel).within(|| format!("animation {}", channel.clip))?;
        }
        for joint in &self.joints {
            for node in joint.nodes {
                self.check_node_index(node)?;
            }
            joint
                .desc
                .clone()
                .checked()
                .within(|| format!("the joint of {}", self.describe(joint.nodes[0] as usize)))?;
        }
        Ok(())
    }

    fn check_node_index(&self, node: u32) -> Result<()> {
        check_index("node", node as usize, self.nodes.len())
    }

    fn check_node(&mut self, index: usize) -> Result<()> {
        let node = &mut self.nodes[index];
        if let Some(parent) = node.parent {
            require!((parent as usize) < index, "its parent, node {parent}, does not come before it");
        }
        if let Some(mesh) = node.mesh {
            check_index("mesh", mesh, self.meshes.len())?;
        }
        if let Some(skin) = node.skin {
            check_index("skin", skin, self.skins.len())?;
        }
        node.transform = node.transform.checked()?;
        node.weights.finite("a morph weight")?;
        if let Some(light) = node.light {
            light.checked()?;
        }
        if let Some(camera) = node.camera {
            camera.checked()?;
        }
        if let Some(body) = &node.body {
            body.desc.check()?;
            [body.linear_velocity, body.angular_velocity].finite("a velocity")?;
        }
        for collider in &node.colliders {
            collider.desc.checked()?;
            collider.scale.abs().within(1e-20..=1e20, "a collider's scale")?;
        }
        Ok(())
    }

    /// Checks the material of each primitive, in the scene itself and in each variant.
    fn check_primitives(&self) -> Result<()> {
        for primitive in self.meshes.iter().flatten() {
            check_index("material", primitive.material, self.materials.len())?;
        }
        for (&(mesh, primitive), &material) in self.variants.iter().flat_map(|variant| &variant.materials) {
            let describe = || format!("a variant of mesh {mesh}");
            check_index("primitive", primitive, self.meshes.get(mesh).map_or(0, Vec::len)).within(describe)?;
            check_index("material", material, self.materials.len()).within(describe)?;
        }
        Ok(())
    }

    fn check_stage(&self) -> Result<()> {
        let SceneStage { environment_intensity, sky, exposure, camera, .. } = self.stage;
        if let Some(Sky::Color(color)) = sky {
            color.not_negative("the sky's colour")?;
        }
        environment_intensity.not_negative("the stage's environment intensity")?;
        exposure.not_negative("the stage's exposure")?;
        if let Some(camera) = camera {
            self.check_node_index(camera).within(|| "the stage's camera")?;
        }
        Ok(())
    }

    fn check_material(&self, material: &MaterialDesc<usize>) -> Result<()> {
        material.check()?;
        for map in material.maps.values() {
            check_index("texture", map.texture, self.textures.len())?;
        }
        Ok(())
    }

    fn check_skins(&self) -> Result<()> {
        let joint_counts = self.nodes.iter().filter_map(|node| node.skin).map(|skin| self.skins[skin].joints.len());
        let posed_joints = joint_counts.fold(0, usize::saturating_add);
        require!(
            posed_joints <= MAX_POSED_JOINTS,
            OverLimit,
            "its skinned nodes have {posed_joints} joints between them; the limit for a scene is {MAX_POSED_JOINTS}"
        );
        for (joint, inverse_bind_matrix) in self.skins.iter().flat_map(|skin| &skin.joints) {
            require!(inverse_bind_matrix.is_finite(), "an inverse bind matrix is not finite");
            self.check_node_index(*joint)?;
        }
        Ok(())
    }

    fn check_look_channel(&self, channel: &LookChannel) -> Result<()> {
        check_index("clip", channel.clip, self.clips.len())?;
        match channel.subject {
            LookSubject::Node(node) => self.check_node_index(node)?,
            LookSubject::Material(material) => check_index("material", material, self.materials.len())?,
        }
        channel.check()
    }

    fn check_clip(&self, clip: &Clip) -> Result<()> {
        require!(clip.channels.is_sorted_by_key(|channel| channel.node), "its channels are not in order of node");
        clip.duration.not_negative("a duration")?;
        for channel in &clip.channels {
            self.check_node_index(channel.node)?;
            channel.check()?;
        }
        Ok(())
    }
}
