//! Checks every reference of a loaded world, and derives what is not stored.

use ridge_data::{Filter, NodeHandle, Number, require};
use ridge_handle::SideTable;

use crate::{Result, World};

impl World {
    pub(super) fn link_loaded(&mut self) -> Result<()> {
        require!((0.0..1e15).contains(&self.loose.time), "its time, {}, is out of range", self.loose.time);
        require!(self.loose.layers.len() <= Filter::NAMED_LAYERS, "it has too many collision layers");
        self.check_links()?;

        let mut members = SideTable::new();
        let claimed: usize = self.spawns.iter().map(|(_, spawn)| 1 + spawn.template.nodes.len()).sum();
        require!(claimed <= 16 * ridge_handle::CAPACITY, "its spawns have {claimed} nodes between them");
        for (handle, spawn) in self.spawns.iter() {
            spawn.clocks.check(&spawn.template)?;
            members.insert(handle, vec![NodeHandle::NULL; 1 + spawn.template.nodes.len()])?;
        }
        for (handle, node) in self.nodes.iter() {
            node.transform.checked()?;
            if let Some((spawn, at)) = node.origin {
                let place = members.get_mut(spawn).and_then(|nodes| nodes.get_mut(at.map_or(0, |at| 1 + at as usize)));
                require!(
                    place.is_some_and(|place| std::mem::replace(place, handle).is_null()),
                    "{handle:?} has no place in {spawn:?}"
                );
            }
            if let Some(solid) = &node.solid {
                solid.scale.finite("a scale")?;
                let body = solid.body.map(|body| self.physics.body_owner(body)).transpose()?;
                require!(
                    body.is_none_or(|owner| owner == handle.to_bits()),
                    "the body of {handle:?} has another owner"
                );
            }
        }
        for (handle, nodes) in members.iter() {
            let spawn = &mut self.spawns[handle];
            (spawn.nodes, spawn.alive) = (nodes[..].into(), nodes.iter().filter(|node| !node.is_null()).count());
            require!(spawn.alive > 0, "{handle:?} has no nodes");
            if let Some(key) = spawn.key {
                require!(!self.loose.keys.contains_key(&key), "two spawns have {key:?}");
                self.loose.keys.insert_mut(key, handle);
            }
            if spawn.is_driving(self.loose.time) {
                self.loose.drivers.insert_mut(handle);
            }
        }
        Ok(())
    }
}
