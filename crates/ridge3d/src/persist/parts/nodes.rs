//! The section with the nodes and their names.

use ridge_data::stored::descriptions::TransformRecord;
use ridge_data::stored::{Comparer, Record, SectionWriter, Sections};
use ridge_data::{
    BodyHandle, ColliderHandle, JointHandle, Mat3, NodeHandle, SpawnHandle, Vec3, kind, records, require,
};
use ridge_handle::Table;
use serde::{Deserialize, Serialize};

use super::{Differ, LoadContext, SpawnedScenes, StoredPart};
use crate::Result;
use crate::sim::nodes::{BodyOrigin, Node, NodeBody, NodeOrigin, NodePhysics, Nodes, TreeLinks};

pub const SECTION: &str = "nodes";
const SHEARS_SECTION: &str = "nodes.shears";

/// `P` is [`NodePhysicsRecord`], except in saves before version 4.
#[derive(Clone, Serialize, Deserialize)]
pub struct NodeRecord<P = NodePhysicsRecord> {
    pub transform: TransformRecord,
    pub visible: bool,
    pub links: TreeLinksRecord,
    pub origin: Option<NodeOriginRecord>,
    pub physics: Option<P>,
}

records! {
    pub struct TreeLinksRecord for TreeLinks {
        parent: NodeHandle,
        first_child: NodeHandle,
        next: NodeHandle,
        previous: NodeHandle,
    };
    pub struct NodeOriginRecord for NodeOrigin { spawn: SpawnHandle, index: Option<u32> };
    pub struct NodePhysicsRecord for NodePhysics {
        body: Option<NodeBodyRecord>,
        colliders: Vec<ColliderHandle>,
        scale: Vec3,
        joints: Vec<JointHandle>,
    } except { shear };
    pub struct NodeBodyRecord for NodeBody { handle: BodyHandle, origin: BodyOriginRecord, leads: bool };
    pub enum BodyOriginRecord for BodyOrigin { Template, User, Follower };
}

impl Record<Node> for NodeRecord {
    fn freeze(node: &Node) -> Self {
        Self {
            transform: Record::freeze(&node.transform),
            visible: node.visible,
            links: Record::freeze(&node.links),
            origin: Record::freeze(&node.origin),
            physics: node.physics().map(Record::freeze),
        }
    }

    fn thaw(&self) -> Node {
        let mut node =
            Node::new(self.transform.thaw(), self.origin.thaw()).stored(self.links.thaw(), self.physics.thaw());
        node.visible = self.visible;
        node
    }
}

pub struct SavedNodes {
    pub table: Table<NodeRecord, kind::Node>,
    /// The columns of each shear that a node's shapes were made for.
    shears: Vec<(NodeHandle, [f32; 9])>,
}

impl StoredPart for Nodes {
    type Saved = SavedNodes;

    fn write(&self, file: &mut SectionWriter, _: &SpawnedScenes) -> Result<()> {
        file.record(SECTION, &Table::<NodeRecord, _>::freeze(self.table()));
        let with_physics = self.table().iter().filter_map(|(handle, node)| Some((handle, node.physics()?)));
        let sheared = with_physics.filter(|(_, physics)| physics.is_sheared());
        let shears: Vec<_> = sheared.map(|(handle, physics)| (handle, physics.shear.to_cols_array())).collect();
        if !shears.is_empty() {
            file.record(SHEARS_SECTION, &shears);
        }
        Ok(())
    }

    fn read(file: &mut Sections) -> Result<Self::Saved> {
        Ok(SavedNodes { table: file.record(SECTION)?, shears: file.optional(SHEARS_SECTION)?.unwrap_or_default() })
    }

    fn load(saved: Self::Saved, _: &LoadContext) -> Result<Self> {
        let mut nodes = Self::from_table(saved.table.thaw())?;
        for (node, columns) in saved.shears {
            let shear = Mat3::from_cols_array(&columns);
            require!(nodes.get(node)?.physics().is_some() && shear.is_finite(), BadFile, "{node:?} has a wrong shear");
            nodes.physics_mut(node).shear = shear;
        }
        Ok(nodes)
    }

    fn compare(saves: [&Self::Saved; 2], differ: &mut Differ) {
        differ.tables("", saves.map(|save| &save.table));
        differ.values("shears", saves.map(|save| &save.shears));
    }
}
