use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use ridge_data::{Invalid, NodeHandle, kind};
use ridge_handle::{Cursor, SideTable};

use crate::world::lock;
use crate::{Result, World};

/// Nodes by name. It follows the table when it is asked, so a world that looks nothing up pays nothing for it.
#[derive(Default)]
pub(crate) struct Names {
    cursor: Cursor,
    known: SideTable<Arc<str>, kind::Node>,
    nodes: BTreeMap<Arc<str>, BTreeSet<NodeHandle>>,
}

impl Names {
    fn follow(&mut self, world: &World) {
        for change in world.nodes.changes(&mut self.cursor) {
            let now = change.now.and_then(|(node, _)| Some((node, world.nodes.label(node)?)));
            if now == self.known.at_slot(change.slot).map(|(node, name)| (node, &**name)) {
                continue;
            }
            if let Some((node, name)) = self.known.take_slot(change.slot)
                && self.nodes.get_mut(&name).is_some_and(|namesakes| namesakes.remove(&node) && namesakes.is_empty())
            {
                self.nodes.remove(&name);
            }
            if let Some((node, name)) = now {
                let name = self.nodes.get_key_value(name).map_or_else(|| name.into(), |(known, _)| known.clone());
                self.nodes.entry(Arc::clone(&name)).or_default().insert(node);
                let _ = self.known.insert(node, name);
            }
        }
    }
}

/// # Names
impl World {
    /// A node's name. A spawn's root is named after its template.
    pub fn name(&self, node: NodeHandle) -> Result<Option<&str>> {
        self.nodes.get(node)?;
        Ok(self.nodes.label(node))
    }

    /// Renames a node. Names are rewound and saved, but are not in the checksum.
    pub fn set_name(&mut self, node: NodeHandle, name: &str) -> Result<()> {
        Ok(self.nodes.set_label(node, name)?)
    }

    /// The node with a name, or at the end of a path of names such as `"Car/Axle/Wheel"`, which may start at any
    /// depth. Of several, it is the one in the lowest slot.
    pub fn find(&self, path: &str) -> Result<NodeHandle> {
        let mut names = lock(&self.names);
        names.follow(self);
        let mut candidates = suffixes(path).filter_map(|name| names.nodes.get(name)).flatten().copied();
        Ok(candidates
            .find(|&node| self.is_at(node, path))
            .ok_or_else(|| Invalid(format!("no node is named {path:?}")))?)
    }

    /// [`World::find`] at or below one node, such as the root of a spawn. Of several, it is the first from the top.
    pub fn find_in(&self, top: NodeHandle, path: &str) -> Result<NodeHandle> {
        let found = self.descendants(top)?.find(|&node| self.is_at(node, path));
        Ok(found.ok_or_else(|| Invalid(format!("no node in {} is named {path:?}", self.describe(top))))?)
    }

    fn is_at(&self, node: NodeHandle, mut path: &str) -> bool {
        for above in self.ancestors(node) {
            match self
                .nodes
                .label(above)
                .and_then(|name| path.strip_suffix(name))
                .map(|rest| (rest, rest.strip_suffix('/')))
            {
                Some(("", _)) => return true,
                Some((_, Some(rest))) => path = rest,
                _ => break,
            }
        }
        false
    }
}

/// What the last name of a path could be, since a name may have a slash in it.
fn suffixes(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |rest| Some(rest.split_once('/')?.1))
}
