//! What a scene must satisfy to become a template.

use ridge_data::{Affine3A, CameraDesc, Filter, Invalid, LightDesc, Number, Vec3, require};

use crate::error::{Context, Result};
use crate::scene::describe;
use crate::{Scene, SceneStage, Sky};

pub(crate) const MAX_NODES: usize = 4_000_000;
/// Each skinned node is posed by its own copy of its joints.
const MAX_POSED_JOINTS: usize = 1 << 24;

pub(crate) fn check_node_count(count: usize) -> Result<()> {
    require!(count <= MAX_NODES, "it has {count} nodes, and the limit is {MAX_NODES}");
    Ok(())
}

impl Scene {
    /// For a scene made in code. Those of a file are checked as they are read.
    pub(crate) fn check_arrays(&self) -> Result<()> {
        let mut seen = std::collections::BTreeSet::new();
        for (at, parts) in self.meshes.iter().enumerate() {
            let mut new = parts.iter().filter(|part| seen.insert(std::sync::Arc::as_ptr(&part.mesh)));
            new.try_for_each(|part| part.mesh.check()).within(|| format!("mesh {at}"))?;
        }
        self.textures
            .iter()
            .zip(0..)
            .try_for_each(|(texture, at)| texture.check().within(|| format!("texture {at}")))?;
        self.stage.environment.as_ref().map_or(Ok(()), |sky| sky.check().within(|| "its environment"))
    }

    pub(crate) fn check(&mut self) -> Result<()> {
        let count = self.nodes.len();
        check_node_count(count)?;
        let (systems, most) = (self.systems.len(), Filter::NAMED_LAYERS);
        require!(systems <= most, "it names {systems} collision systems, and the limit is {most}");
        let exists = |what: &str, index: Option<usize>, count: usize| {
            require!(index.is_none_or(|index| index < count), "{what} {} does not exist", index.unwrap_or_default());
            Ok::<_, Invalid>(())
        };
        for (at, node) in self.nodes.iter_mut().enumerate() {
            let mut check = || {
                exists("earlier node", node.parent.map(|parent| parent as usize), at)?;
                exists("mesh", node.mesh, self.meshes.len()).and(exists("skin", node.skin, self.skins.len()))?;
                node.transform = node.transform.checked()?;
                node.weights.finite("a morph weight")?;
                node.light.map(LightDesc::checked).transpose()?;
                node.camera.map(CameraDesc::checked).transpose()?;
                node.body.map_or(Ok(()), |body| {
                    body.desc.check().and([body.linear_velocity, body.angular_velocity].finite("a velocity"))
                })?;
                node.colliders.iter().try_for_each(|collider| {
                    collider.desc.checked().and(collider.scale.abs().within(1e-20..=1e20, "a collider's scale"))
                })
            };
            check().within(|| describe(node, at))?;
        }
        self.meshes
            .iter()
            .flatten()
            .try_for_each(|part| exists("material", Some(part.material), self.materials.len()))?;
        for (&(mesh, part), &material) in self.variants.iter().flat_map(|variant| &variant.materials) {
            exists("primitive", Some(part), self.meshes.get(mesh).map_or(0, Vec::len))
                .and(exists("material", Some(material), self.materials.len()))
                .within(|| format!("a variant of mesh {mesh}"))?;
        }
        self.navigation.iter().try_for_each(|mesh| mesh.check())?;
        let SceneStage { environment_intensity, sky, exposure, camera, .. } = self.stage;
        let color = if let Some(Sky::Color(color)) = sky { color } else { Vec3::ZERO };
        color
            .not_negative("the sky's colour")
            .and([environment_intensity, exposure].not_negative("the stage's intensity or exposure"))?;
        exists("the stage's camera node", camera.map(|node| node as usize), count)?;
        for (at, material) in self.materials.iter().enumerate() {
            let maps =
                material.maps.values().try_for_each(|map| exists("texture", Some(map.texture), self.textures.len()));
            material.check().and(maps).within(|| format!("material {at}"))?;
        }
        let posed = self.nodes.iter().filter_map(|node| node.skin).map(|skin| self.skins[skin].joints.len());
        let posed = posed.fold(0, usize::saturating_add);
        require!(
            posed <= MAX_POSED_JOINTS,
            "its skinned nodes have {posed} joints between them, and the limit is {MAX_POSED_JOINTS}"
        );
        let binds = self.skins.iter().flat_map(|skin| &skin.joints).map(|joint| &joint.1);
        require!(binds.into_iter().all(Affine3A::is_finite), "an inverse bind matrix is not finite");
        let joints = self.skins.iter().flat_map(|skin| &skin.joints).map(|joint| joint.0);
        let animated = self.clips.iter().flat_map(|clip| &clip.channels).map(|channel| channel.node);
        let joined = self.joints.iter().flat_map(|joint| joint.nodes);
        joints.chain(animated).chain(joined).try_for_each(|node| exists("node", Some(node as usize), count))?;
        for (at, clip) in self.clips.iter().enumerate() {
            require!(
                clip.channels.is_sorted_by_key(|channel| channel.node),
                "the channels of animation {at} are not in order of node"
            );
            clip.duration
                .not_negative("a duration")
                .and(clip.channels.iter().try_for_each(|channel| channel.check()))
                .within(|| format!("animation {at}"))?;
        }
        for joint in &self.joints {
            let node = joint.nodes[0] as usize;
            joint.desc.clone().checked().within(|| format!("the joint of {}", self.describe(node)))?;
        }
        Ok(())
    }
}
