//! The section with the nodes and their names.

use ridge_data::stored::descriptions::TransformRecord;
use ridge_data::stored::{Comparer, Record, SectionWriter, Sections};
use ridge_data::{BodyHandle, ColliderHandle, JointHandle, NodeHandle, SpawnHandle, Vec3, kind, records};
use ridge_handle::Table;
use serde::{Deserialize, Serialize};

use super::{Differ, LoadContext, SpawnedScenes, StoredPart};
use crate::Result;
use crate::sim::nodes::{BodyOrigin, Node, NodeBody, NodeOrigin, NodePhysics, Nodes, TreeLinks};

pub const SECTION: &str = "nodes";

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
    };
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

impl StoredPart for Nodes {
    type Saved = Table<NodeRecord, kind::Node>;

    fn write(&self, file: &mut SectionWriter, _: &SpawnedScenes) -> Result<()> {
        file.record(SECTION, &Self::Saved::freeze(self.table()));
        Ok(())
    }

    fn read(file: &mut Sections) -> Result<Self::Saved> {
        Ok(file.record(SECTION)?)
    }

    fn load(saved: Self::Saved, _: &LoadContext) -> Result<Self> {
        Self::from_table(saved.thaw())
    }

    fn compare(saves: [&Self::Saved; 2], differ: &mut Differ) {
        differ.tables("", saves);
    }
}
