//! The part of a scene that a simulation needs, as a frozen record that names geometry by hash. A template's hash
//! covers this record, and every stored scene holds one.

use std::mem::take;

use ridge_data::stored::Record;
use ridge_data::stored::descriptions::{ClipRecord, ColliderDescRecord, SurfaceFeaturesRecord};
use ridge_data::{Channel, Clip, ContentHash, Invalid, Vec3};
use ridge_physics::Geometry;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::records::{NodeDataRecord, SceneJointRecord, SceneNodeRecord};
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

/// What the bare scene leaves out of one collider.
#[derive(Serialize, Deserialize)]
pub(crate) struct SceneSurfaceRecord {
    pub node: usize,
    /// An index into the node's colliders.
    pub collider: usize,
    pub features: SurfaceFeaturesRecord,
}

impl Scene {
    /// The scene's hierarchy, physics and animations.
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

    /// A record for each collider that the bare scene does not describe in full.
    pub(crate) fn surface_records(&self) -> Vec<SceneSurfaceRecord> {
        let mut records = Vec::new();
        for (node, SceneNode { colliders, .. }) in self.nodes.iter().enumerate() {
            for (collider, SceneCollider { desc, .. }) in colliders.iter().enumerate() {
                if let Some(features) = SurfaceFeaturesRecord::of(desc) {
                    records.push(SceneSurfaceRecord { node, collider, features });
                }
            }
        }
        records
    }

    /// What the bare scene lacks is added only where it is used, so that other scenes keep their hashes.
    pub(crate) fn simulation_hash(&self) -> ContentHash {
        let bare = ContentHash::of(&self.bare());
        let data = self.nodes.iter().zip(0u32..).filter_map(|(node, index)| Some((index, node.data.as_ref()?)));
        let data: Vec<_> = data.map(|(index, data)| (index, NodeDataRecord::freeze(data))).collect();
        let with_data = if data.is_empty() { bare } else { ContentHash::of(&(bare, data)) };
        let hidden = self.hidden_nodes();
        let with_hidden = if hidden.is_empty() { with_data } else { ContentHash::of(&(with_data, "hidden", hidden)) };
        let surfaces = self.surface_records();
        if surfaces.is_empty() { with_hidden } else { ContentHash::of(&(with_hidden, "surfaces", surfaces)) }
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
        scene.clips = self.clips.into_iter().map(into_clip).collect();
        scene.joints = self.joints.thaw();
        scene.systems = self.systems;
        Ok(())
    }
}

/// Thaws a clip, moving its keyframes where [`Record::thaw`] would copy them. They are most of a rigged character.
fn into_clip(mut record: ClipRecord) -> Clip {
    let mut channels = Vec::with_capacity(record.channels.len());
    for mut channel in take(&mut record.channels) {
        let times = take(&mut channel.times);
        let values = take(&mut channel.values);
        channels.push(Channel { times, values, ..channel.thaw() });
    }
    Clip { channels, ..record.thaw() }
}
