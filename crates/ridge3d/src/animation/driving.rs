//! Moving the bodies and colliders that clips move. These are the only poses that a step works out.

use ridge_data::{BodyKind, NodeHandle, SpawnHandle, Transform};

use super::Clocks;
use crate::spawning::Spawn;
use crate::{Result, World};

impl Spawn {
    /// The nodes whose bodies or colliders its clips move, parents first.
    fn driven(&self) -> Vec<u32> {
        let mut driven: Vec<u32> =
            self.clocks.clips().flat_map(|clip| self.template.driven_by(clip)).copied().collect();
        driven.sort_unstable();
        driven.dedup();
        driven
    }

    pub fn is_driving(&self, time: f64) -> bool {
        let drives = self.clocks.clips().any(|clip| !self.template.driven_by(clip).is_empty());
        drives && (self.clocks.fade.is_some() || self.clocks.are_running(&self.template, time))
    }
}

impl World {
    /// Colliders jump to the new pose at once, so that queries see it and nothing is struck by the jump.
    pub(crate) fn set_clocks(&mut self, handle: SpawnHandle, clocks: Clocks) -> Result<()> {
        clocks.check(&self.spawns[handle].template)?;
        let before = self.spawns[handle].driven();
        self.spawns[handle].clocks = clocks;
        let now = self.spawns[handle].driven();
        let released: Vec<u32> = before.into_iter().filter(|at| now.binary_search(at).is_err()).collect();
        for &at in &released {
            let (node, source) = (self.spawns[handle].node(at), self.spawns[handle].template.nodes[at as usize].body);
            match source.filter(|body| !body.follows).zip(self.body(node).ok()) {
                Some((source, body)) => _ = self.physics.edit_body(body, |desc| desc.kind = source.desc.kind),
                None => self.drive(handle, &[at], self.time(), true),
            }
        }
        self.drive(handle, &now, self.time(), true);
        if self.spawns[handle].is_driving(self.time()) {
            self.loose.drivers.insert_mut(handle)
        } else {
            _ = self.loose.drivers.remove_mut(&handle)
        }
        Ok(())
    }

    /// Sends animated bodies and colliders to where they are to be at the end of the step.
    pub(crate) fn drive_colliders(&mut self, next: f64) {
        for &handle in &self.loose.drivers.clone() {
            let (Spawn { template, clocks, .. }, driven) = (&self.spawns[handle], self.spawns[handle].driven());
            // A loop that does not end where it starts must not sweep its colliders back through everything.
            if let Some(wrapped) = clocks.playing.and_then(|clock| clock.wrap_between(template, self.time(), next)) {
                self.drive(handle, &driven, wrapped, true);
            }
            self.drive(handle, &driven, next, false);
        }
    }

    /// After a step, ends the fades that are over, and forgets the spawns that have stopped moving.
    pub(crate) fn retire_drivers(&mut self) {
        for &handle in &self.loose.drivers.clone() {
            let clocks = self.spawns[handle].clocks;
            if clocks.fade.is_some() && clocks.fading(self.time()).is_none() {
                let _ = self.set_clocks(handle, Clocks { fade: None, ..clocks });
            } else if !self.spawns[handle].is_driving(self.time()) {
                self.loose.drivers.remove_mut(&handle);
            }
        }
    }

    /// A pose that the physics server would refuse, being out of all range, leaves the node's colliders where they are.
    fn drive(&mut self, spawn: SpawnHandle, driven: &[u32], time: f64, jump: bool) {
        for &at in driven {
            let node = self.spawns[spawn].node(at);
            let Some((above, body)) = self.contains(node).then(|| self.body_above(node)).flatten() else { continue };
            let place = self.driven_place(node, spawn, driven, time);
            let carrier = if above == node { place } else { self.driven_place(above, spawn, driven, time) };
            let Ok(fit) = self.fit(node, place, Some((body, carrier.pose()))) else { continue };
            if above == node {
                let _ = self.physics.edit_body(body, |desc| desc.kind = BodyKind::Kinematic);
                let _ = match jump {
                    true if self.physics.motion(body).is_ok_and(|motion| motion.pose == fit.place.pose()) => Ok(()),
                    true => self.physics.set_motion(body, fit.place.pose().into()),
                    false => self.physics.move_kinematic(body, fit.place.pose()),
                };
            }
            self.apply_to_colliders(fit);
        }
    }

    /// Where a node is at a time, taking the `driven` bodies above it where the clips put them and not where they are.
    fn driven_place(&self, node: NodeHandle, spawn: SpawnHandle, driven: &[u32], time: f64) -> Transform {
        let mut chain = Vec::new();
        for node in self.ancestors(node).map(|above| &self.nodes[above]) {
            match (node.leader(), node.origin) {
                (Some(_), Some((from, Some(at)))) if from == spawn && driven.binary_search(&at).is_ok() => {
                    chain.push(self.animated(node, self.spawns[spawn].template.nodes[at as usize].transform, time));
                }
                (leader, _) => {
                    chain.push(self.own_transform(node, time));
                    if leader.is_some() {
                        break;
                    }
                }
            }
        }
        chain.into_iter().rev().reduce(Transform::compose).unwrap_or_default()
    }
}
