//! The part of a scene that a simulation needs, as a frozen record that names geometry by hash. A template's hash is
//! the hash of this record, and every stored scene holds one.

use ridge_data::stored::Record;
use ridge_data::stored::descriptions::{ClipRecord, ColliderDescRecord};
use ridge_data::{ContentHash, Invalid, Vec3};
use ridge_physics::Geometry;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::records::{SceneJointRecord, SceneNodeRecord};
use crate::scene::{Scene, SceneCollider, SceneNode};

/// A scene with nothing to draw. Its layout never changes.
#[derive(Serialize, Deserialize)]
pub struct BareScene {
    nodes: Vec<BareNode>,
    clips: Vec<ClipRecord>,
    joints: Vec<SceneJointRecord>,
    systems: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct BareNode {
    node: SceneNodeRecord,
    colliders: Vec<BareCollider>,
}

#[derive(Serialize, Deserialize)]
struct BareCollider {
    geometry: ContentHash,
    scale: Vec3,
    desc: ColliderDescRecord,
}

impl Scene {
    /// The scene's hierarchy, physics and animations, which are what [its hash](crate::Template::hash) covers.
    pub fn bare(&self) -> BareScene {
        let bare_collider = |SceneCollider { geometry, scale, desc }: &SceneCollider| BareCollider {
            geometry: geometry.hash(),
            scale: *scale,
            desc: Record::freeze(desc),
        };
        let bare_node = |node: &SceneNode| BareNode {
            node: Record::freeze(node),
            colliders: node.colliders.iter().map(bare_collider).collect(),
        };
        BareScene {
            nodes: self.nodes.iter().map(bare_node).collect(),
            clips: Record::freeze(&self.clips),
            joints: Record::freeze(&self.joints),
            systems: self.systems.clone(),
        }
    }
}

impl BareScene {
    /// Sets the nodes, clips, joints and collision systems of a scene. They have not been checked.
    pub(crate) fn thaw_into(
        self,
        scene: &mut Scene,
        find_geometry: impl Fn(ContentHash) -> Option<Geometry>,
    ) -> Result<()> {
        scene.nodes = Vec::with_capacity(self.nodes.len());
        for BareNode { node, colliders } in self.nodes {
            let mut node: SceneNode = node.thaw();
            for BareCollider { geometry: hash, scale, desc } in colliders {
                let Some(geometry) = find_geometry(hash) else {
                    let name = &scene.name;
                    return Err(Invalid::bad_file(format!("the geometry {hash} of the scene {name:?} is missing")));
                };
                node.colliders.push(SceneCollider { geometry, scale, desc: desc.thaw() });
            }
            scene.nodes.push(node);
        }
        // Each clip's record is freed as it is thawed, so that the keyframes are never all in memory twice.
        scene.clips = self.clips.into_iter().map(|clip| clip.thaw()).collect();
        scene.joints = self.joints.thaw();
        scene.systems = self.systems;
        Ok(())
    }
}
