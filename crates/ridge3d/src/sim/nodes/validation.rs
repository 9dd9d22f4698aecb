//! Making a tree of the nodes of a save, which may be a stranger's.

use ridge_data::{Number, kind, require};
use ridge_handle::Table;

use super::{Node, Nodes, non_null};
use crate::Result;

impl Nodes {
    /// Checks that the links are those of a forest and that the numbers are in range.
    pub fn from_table(table: Table<Node, kind::Node>) -> Result<Self> {
        check_forest(&table)?;
        let mut physical = Vec::new();
        for (handle, node) in table.iter() {
            node.transform.checked()?;
            if let Some(physics) = node.physics() {
                physics.scale.finite("a scale")?;
                physical.push(handle);
            }
        }
        let mut nodes = Self { table, ..Self::default() };
        for node in physical {
            nodes.physics_mut(node);
        }
        Ok(nodes)
    }
}

fn check_forest(table: &Table<Node, kind::Node>) -> Result<()> {
    let mut stack = Vec::new();
    for (root, node) in table.iter().filter(|(_, node)| node.parent().is_none()) {
        require!(node.links.next.is_null() && node.links.previous.is_null(), "{root:?} has siblings and no parent");
        stack.push(root);
    }
    let mut reached = stack.len();
    while let Some(parent) = stack.pop() {
        let first = table[parent].links.first_child;
        let mut next = non_null(first);
        while let Some(child) = next {
            let links = table.get(child)?.links;
            next = non_null(links.next);
            let linked_back = table.get(next.unwrap_or(first))?.links.previous == child;
            reached += 1;
            require!(
                links.parent == parent && linked_back && reached <= table.len(),
                "the links of {child:?} are broken"
            );
            stack.push(child);
        }
    }
    require!(reached == table.len(), "some nodes are under no root");
    Ok(())
}
