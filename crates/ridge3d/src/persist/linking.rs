//! Checking the references between the parts of a loaded state, and deriving what is not stored.

use ridge_data::{NodeHandle, require};
use ridge_handle::{CAPACITY, SideTable};

use crate::Result;
use crate::sim::State;
use crate::sim::components::Storage;
use crate::sim::events::owner_node;
use crate::sim::nodes::BodyOrigin;
use crate::sim::spawns::member_index;

pub(super) fn link(state: &mut State) -> Result<()> {
    link_spawns(state)?;
    #[cfg(feature = "nav")]
    link_agents(state)?;
    check_physics(state)?;
    for column in state.components.columns().filter(|column| column.registration().storage == Storage::Component) {
        let name = &column.registration().name;
        require!(
            column.is_only_on(&|node| state.nodes.contains(node)),
            "the component {name:?} is on a node that does not exist"
        );
    }
    Ok(())
}

fn link_spawns(state: &mut State) -> Result<()> {
    let sizes = state.spawns.table().iter().map(|(handle, spawn)| (handle, 1 + spawn.template.nodes.len()));
    let sizes: Vec<_> = sizes.collect();
    let total = sizes.iter().fold(0u64, |total, &(_, size)| total + size as u64);
    require!(total <= 16 * CAPACITY as u64, OverLimit, "its spawns have {total} nodes between them");
    let mut members = SideTable::new();
    for (handle, size) in sizes {
        members.insert(handle, vec![NodeHandle::NULL; size])?;
    }
    for (handle, node) in state.nodes.table().iter() {
        let Some(origin) = node.origin else { continue };
        let place = members.get_mut(origin.spawn).and_then(|nodes| nodes.get_mut(member_index(origin.index)));
        let was_empty = place.is_some_and(|place| std::mem::replace(place, handle).is_null());
        require!(was_empty, "{handle:?} has no place in {:?}", origin.spawn);
    }
    for (handle, nodes) in members.iter() {
        let alive = nodes.iter().filter(|node| !node.is_null()).count();
        require!(alive > 0, "{handle:?} has no nodes");
        state.spawns.set_members(handle, nodes[..].into(), alive);
        // Saves before version 4 could hold a key that had outlived its root.
        if nodes[0].is_null() {
            state.spawns.release_key(handle);
        }
    }
    Ok(())
}

#[cfg(feature = "nav")]
fn link_agents(state: &mut State) -> Result<()> {
    for agent in state.nav.agents() {
        let owner = state.nav.agent_owner(agent)?;
        if owner != 0 {
            let node = NodeHandle::from_bits(owner)?;
            state.nodes.get(node)?;
            state.nodes[node].has_agent = true;
        }
    }
    Ok(())
}

/// Each node's body must name it as its owner, so that nothing but the node can free it.
fn check_physics(state: &State) -> Result<()> {
    for (handle, node) in state.nodes.table().iter() {
        if let Some(body) = node.body() {
            let owner = owner_node(state.physics.body_owner(body.handle)?);
            require!(owner == Some(handle), "the body of {handle:?} has another owner");
            require!(!body.leads || body.origin != BodyOrigin::Follower, "{handle:?} is led by a follower");
            require!(!body.leads || !state.physics.is_driven(body.handle)?, "{handle:?} is led by a driven body");
        }
    }
    Ok(())
}
