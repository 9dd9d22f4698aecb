//! The part of a scene that a simulation needs, as plain data that names geometry by hash. It is what a template's
//! hash is taken of, and what a stored snapshot embeds.

use std::sync::Arc;

use ridge_data::{Clip, ColliderDesc, ContentHash, Invalid, Transform, Vec3};
use ridge_physics::Geometry;
use serde::{Deserialize, Serialize};

use crate::{Scene, SceneBody, SceneCollider, SceneJoint, SceneNode, Template};

/// A scene with nothing to draw.
#[derive(Serialize, Deserialize)]
pub struct BareScene {
    nodes: Vec<BareNode>,
    clips: Vec<Clip>,
    joints: Vec<SceneJoint>,
    systems: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct BareNode {
    name: Option<Arc<str>>,
    parent: Option<u32>,
    transform: Transform,
    body: Option<SceneBody>,
    colliders: Vec<(ContentHash, Vec3, ColliderDesc)>,
}

impl Scene {
    /// All of the scene that can affect a simulation.
    pub fn bare(&self) -> BareScene {
        let node = |node: &SceneNode| {
            let colliders = node
                .colliders
                .iter()
                .map(|collider| (collider.geometry.hash(), collider.scale, collider.desc))
                .collect();
            BareNode {
                name: node.name.clone(),
                parent: node.parent,
                transform: node.transform,
                body: node.body,
                colliders,
            }
        };
        BareScene {
            nodes: self.nodes.iter().map(node).collect(),
            clips: self.clips.clone(),
            joints: self.joints.clone(),
            systems: self.systems.clone(),
        }
    }
}

impl BareScene {
    /// A template that simulates as the scene did, and has the same hash.
    pub fn into_template(
        self,
        name: &str,
        geometry: impl Fn(ContentHash) -> Option<Geometry>,
    ) -> Result<Template, Invalid> {
        Template::new(self.into_scene(Scene { name: name.into(), ..Scene::default() }, geometry)?)
    }

    /// Puts its parts into a scene.
    pub(crate) fn into_scene(
        self,
        rest: Scene,
        geometry: impl Fn(ContentHash) -> Option<Geometry>,
    ) -> Result<Scene, Invalid> {
        let name = &rest.name;
        let collider = |(hash, scale, desc)| {
            let geometry = geometry(hash)
                .ok_or_else(|| Invalid(format!("the geometry {hash} of the scene {name:?} is missing")))?;
            Ok(SceneCollider { geometry, scale, desc })
        };
        let node = |BareNode { name, parent, transform, body, colliders }| {
            Ok(SceneNode {
                name,
                parent,
                transform,
                body,
                colliders: colliders.into_iter().map(collider).collect::<Result<_, Invalid>>()?,
                ..Default::default()
            })
        };
        let Self { nodes, clips, joints, systems } = self;
        let nodes = nodes.into_iter().map(node).collect::<Result<_, Invalid>>()?;
        Ok(Scene { nodes, clips, joints, systems, ..rest })
    }
}
