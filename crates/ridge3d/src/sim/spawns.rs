//! The spawned copies of templates, and the keys that they are known by.

use std::ops::Index;
use std::sync::{Arc, Mutex};

use ridge_asset::{SceneNode, Template};
use ridge_data::{NodeHandle, SpawnHandle, TableChecksum, digest, kind, require};
use ridge_handle::{HandleError, LeakReport, Rows, Snapshot, Table, Usage};
use ridge_value::FieldNames;
use rpds::{RedBlackTreeMapSync, RedBlackTreeSetSync};
use serde::{Deserialize, Serialize};

use super::animation::clock::Clocks;
use super::nodes::{Node, NodeOrigin, Nodes};
use super::part::{Part, lock};
use crate::Result;

/// A name of your own for a spawn, such as (player, shot).
///
/// When a rollback replays a spawn after some other one that was not there before, it gets other handles. By its key,
/// lookups, events, smoothing and tints still know it as the same thing. The key is free again once the spawn's root
/// has been despawned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Key(pub u64, pub u64);

/// What stays the same of an object when a replay gives it another handle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum StableId {
    /// A node of a keyed spawn, by its index in the template. The root has none.
    Keyed(Key, Option<u32>),
    /// Anything else, by the bits of its handle.
    Handle(u64),
}

/// One copy of a template. It lives as long as any of its nodes.
#[derive(Clone)]
pub(crate) struct Spawn {
    pub template: Template,
    pub key: Option<Key>,
    pub clocks: Clocks,
    /// The root, and then the node for each of the template's. Some may have been despawned.
    members: Arc<[NodeHandle]>,
    /// How many of them are alive.
    alive: usize,
}

impl Spawn {
    /// It has no nodes yet.
    pub fn new(template: Template, key: Option<Key>, clocks: Clocks) -> Self {
        Self { template, key, clocks, members: Arc::default(), alive: 0 }
    }

    pub fn root(&self) -> NodeHandle {
        self.members[0]
    }

    /// The node for each of the template's.
    #[inline]
    pub fn nodes(&self) -> &[NodeHandle] {
        &self.members[1..]
    }

    pub fn members(&self) -> &Arc<[NodeHandle]> {
        &self.members
    }
}

/// The place in [`Spawn::members`] of a template's node, or with `None` of the root.
pub(crate) fn member_index(index: Option<u32>) -> usize {
    index.map_or(0, |index| 1 + index as usize)
}

#[derive(Default)]
pub(crate) struct Spawns {
    table: Table<Spawn, kind::Spawn>,
    index: SpawnIndex,
    checksum: Mutex<TableChecksum>,
}

/// None of this is in checksums or saves. Clones share it.
#[derive(Clone, Default)]
struct SpawnIndex {
    by_key: RedBlackTreeMapSync<Key, SpawnHandle>,
    /// At least those whose clips are moving physics. A step looks at no others.
    animating: RedBlackTreeSetSync<SpawnHandle>,
    /// Keyed nodes that were despawned since the last step, and that the events of the next may name.
    departed: DepartedNodes,
}

pub(crate) struct SpawnsSnapshot {
    table: Snapshot<Spawn, kind::Spawn>,
    index: SpawnIndex,
}

impl SpawnsSnapshot {
    pub fn rows(&self) -> Rows<'_, Spawn, kind::Spawn> {
        Rows::Snapshot(&self.table)
    }

    pub fn with_key(&self, key: Key) -> Option<&Spawn> {
        self.table.find(*self.index.by_key.get(&key)?)
    }
}

impl Spawns {
    /// The spawns of a save, which are given their nodes by [`Spawns::set_members`].
    pub fn from_table(table: Table<Spawn, kind::Spawn>) -> Result<Self> {
        let mut index = SpawnIndex::default();
        for (handle, spawn) in table.iter() {
            spawn.clocks.check(&spawn.template)?;
            if let Some(key) = spawn.key {
                require!(!index.by_key.contains_key(&key), "two spawns have {key:?}");
                index.by_key.insert_mut(key, handle);
            }
            if spawn.clocks.clips().next().is_some() {
                index.animating.insert_mut(handle);
            }
        }
        Ok(Self { table, index, ..Self::default() })
    }

    #[inline]
    pub fn table(&self) -> &Table<Spawn, kind::Spawn> {
        &self.table
    }

    #[inline]
    pub fn rows(&self) -> Rows<'_, Spawn, kind::Spawn> {
        Rows::Table(&self.table)
    }

    /// Its handle depends on `salt`.
    #[track_caller]
    pub fn insert(&mut self, salt: u64, spawn: Spawn) -> Result<SpawnHandle, HandleError> {
        let key = spawn.key;
        let handle = self.table.insert_digested(salt, spawn)?;
        if let Some(key) = key {
            self.index.by_key.insert_mut(key, handle);
        }
        Ok(handle)
    }

    /// Gives a spawn its root and its other nodes, of which `alive` exist. With none alive, it is removed.
    pub fn set_members(&mut self, handle: SpawnHandle, members: Arc<[NodeHandle]>, alive: usize) {
        self.table[handle].members = members;
        self.set_alive(handle, alive);
    }

    /// Counts a node out of its spawn, which loses its key with its root and is removed with its last node.
    pub fn remove_member(&mut self, origin: NodeOrigin) {
        if origin.index.is_none() {
            self.release_key(origin.spawn);
        }
        self.set_alive(origin.spawn, self.table[origin.spawn].alive - 1);
    }

    /// Keeps a spawn through a moment in which it has no nodes, until the next [`Spawns::set_members`].
    pub fn keep_alive(&mut self, handle: SpawnHandle) {
        self.table[handle].alive += 1;
    }

    fn set_alive(&mut self, handle: SpawnHandle, alive: usize) {
        self.table[handle].alive = alive;
        if alive == 0 {
            self.release_key(handle);
            self.index.animating.remove_mut(&handle);
            self.table.remove(handle).expect("it was just written");
        }
    }

    pub fn release_key(&mut self, handle: SpawnHandle) {
        if let Some(key) = self.table[handle].key.take() {
            self.index.by_key.remove_mut(&key);
        }
    }

    /// The caller sees to the spawn's members and clocks.
    pub fn set_template(&mut self, handle: SpawnHandle, template: Template) {
        self.table[handle].template = template;
    }

    pub fn set_clocks(&mut self, handle: SpawnHandle, clocks: Clocks) {
        self.table[handle].clocks = clocks;
    }

    pub fn with_key(&self, key: Key) -> Option<&Spawn> {
        self.table.find(*self.index.by_key.get(&key)?)
    }

    pub fn animating(&self) -> Vec<SpawnHandle> {
        if self.index.animating.is_empty() { Vec::new() } else { self.index.animating.iter().copied().collect() }
    }

    pub fn set_animating(&mut self, handle: SpawnHandle, animating: bool) {
        if !animating {
            self.index.animating.remove_mut(&handle);
        } else if !self.index.animating.contains(&handle) {
            self.index.animating.insert_mut(handle);
        }
    }

    /// The template that a node came from, and what that says of it.
    #[inline]
    pub fn source_of(&self, node: &Node) -> Option<(&Template, &SceneNode)> {
        let NodeOrigin { spawn, index } = node.origin?;
        let index = index? as usize;
        let template = &self.table[spawn].template;
        Some((template, &template.nodes[index]))
    }

    pub fn stable_id(&self, nodes: &Nodes, node: NodeHandle) -> StableId {
        let keyed = match nodes.table().find(node) {
            Some(record) => {
                record.origin.and_then(|origin| Some(StableId::Keyed(self.table[origin.spawn].key?, origin.index)))
            }
            None => self.index.departed.get(&node).copied(),
        };
        keyed.unwrap_or(StableId::Handle(node.to_bits()))
    }

    /// Has [`Spawns::stable_id`] answer for a despawned node until [`Spawns::forget_departed`].
    pub fn remember_departed(&mut self, node: NodeHandle, id: StableId) {
        self.index.departed.insert_mut(node, id);
    }

    pub fn departed(&self) -> DepartedNodes {
        self.index.departed.clone()
    }

    pub fn set_departed(&mut self, departed: DepartedNodes) {
        self.index.departed = departed;
    }

    pub fn forget_departed(&mut self) {
        self.index.departed = RedBlackTreeMapSync::default();
    }
}

/// The ids of keyed nodes that have been despawned since the last step.
pub(crate) type DepartedNodes = RedBlackTreeMapSync<NodeHandle, StableId>;

/// For handles that are known to be live.
impl Index<SpawnHandle> for Spawns {
    type Output = Spawn;

    #[inline]
    #[track_caller]
    fn index(&self, spawn: SpawnHandle) -> &Spawn {
        &self.table[spawn]
    }
}

impl Part for Spawns {
    type Snapshot = SpawnsSnapshot;

    fn snapshot(&mut self) -> SpawnsSnapshot {
        SpawnsSnapshot { table: self.table.snapshot(), index: self.index.clone() }
    }

    fn restore(&mut self, snapshot: &SpawnsSnapshot) {
        self.table.restore(&snapshot.table);
        self.index.clone_from(&snapshot.index);
    }

    fn checksum_terms(&self, _: Option<&FieldNames>) -> impl Serialize {
        lock(&self.checksum).sum(&self.table, |spawn| digest(&(spawn.template.hash(), spawn.key, spawn.clocks)))
    }

    fn compact(&mut self) {
        self.table.compact();
    }

    fn usage(&self) -> Vec<Usage> {
        vec![self.table.usage()]
    }

    fn leaks(&self) -> LeakReport {
        self.table.leaks()
    }
}
