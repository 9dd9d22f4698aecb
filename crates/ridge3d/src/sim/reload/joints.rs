//! Bringing a spawn's joints from the plan of one template to that of another.
//!
//! A node lists one handle for each joint that its template gives it, in order. That of a joint which was freed stays
//! in the list, which is how the joint is known to have been cut.

use std::collections::BTreeMap;

use ridge_data::{BodyHandle, JointDesc, JointHandle, NodeHandle};

use super::merge;
use crate::Result;
use crate::sim::State;
use crate::sim::physics_plan::{PhysicsPlan, create_joint};
use crate::sim::spawning::free_joints;

/// A joint as a template has it.
#[derive(PartialEq)]
struct FileJoint {
    /// The nodes with its bodies.
    carriers: [Option<NodeHandle>; 2],
    desc: JointDesc,
}

impl FileJoint {
    /// `None` if one of them has been despawned.
    fn bodies(&self, state: &State) -> Option<[Option<BodyHandle>; 2]> {
        let mut bodies = [None; 2];
        for (body, carrier) in bodies.iter_mut().zip(self.carriers) {
            if let Some(carrier) = carrier {
                *body = Some(state.nodes.table().find(carrier)?.body()?.handle);
            }
        }
        Some(bodies)
    }
}

/// A joint of the old template, and what has become of it.
struct OldJoint {
    file: FileJoint,
    handle: JointHandle,
    /// The game has freed it, or one of its bodies.
    is_cut: bool,
}

/// The joints of each node. They are noted before anything changes, since a joint goes with a body that is replaced.
pub(super) struct OldJoints(BTreeMap<NodeHandle, Vec<OldJoint>>);

impl OldJoints {
    /// `nodes` has a handle for each node of the plan's template.
    pub fn new(state: &State, plan: &PhysicsPlan, nodes: &[NodeHandle]) -> Self {
        let mut by_node = BTreeMap::new();
        for (node, planned) in file_joints(state, plan, nodes) {
            let handles = handles_of(state, node, &planned);
            let old_joint = |(file, handle)| OldJoint { file, handle, is_cut: state.physics.joint(handle).is_err() };
            by_node.insert(node, planned.into_iter().zip(handles).map(old_joint).collect());
        }
        Self(by_node)
    }

    /// `nodes` has a handle for each node of the new plan's template.
    pub fn renew(mut self, state: &mut State, plan: &PhysicsPlan, nodes: &[NodeHandle]) -> Result<()> {
        let mut planned = file_joints(state, plan, nodes);
        for &node in nodes {
            let old = self.0.remove(&node).unwrap_or_default();
            let new = planned.remove(&node).unwrap_or_default();
            if !(old.is_empty() && new.is_empty()) && state.nodes.contains(node) {
                renew_joints_of(state, node, old, new)?;
            }
        }
        Ok(())
    }
}

/// The joints that a plan gives each live node.
fn file_joints(state: &State, plan: &PhysicsPlan, nodes: &[NodeHandle]) -> BTreeMap<NodeHandle, Vec<FileJoint>> {
    let mut by_node = BTreeMap::<_, Vec<_>>::new();
    for joint in &plan.joints {
        let node = nodes[joint.index as usize];
        if state.nodes.contains(node) {
            let carriers = joint.carriers.map(|carrier| carrier.map(|index| nodes[index as usize]));
            by_node.entry(node).or_default().push(FileJoint { carriers, desc: joint.desc.clone() });
        }
    }
    by_node
}

/// The handle of each of a node's joints. An old save's list can have another length, and is then read by bodies.
fn handles_of(state: &State, node: NodeHandle, planned: &[FileJoint]) -> Vec<JointHandle> {
    let mut listed = state.nodes[node].physics().map_or(Vec::new(), |physics| physics.joints.clone());
    if listed.len() == planned.len() {
        return listed;
    }
    let mut handles = Vec::new();
    for joint in planned {
        let bodies = joint.bodies(state);
        let found = listed.iter().position(|&handle| state.physics.joint_bodies(handle).ok() == bodies);
        handles.push(found.map_or(JointHandle::NULL, |index| listed.remove(index)));
    }
    handles
}

fn renew_joints_of(state: &mut State, node: NodeHandle, mut old: Vec<OldJoint>, new: Vec<FileJoint>) -> Result<()> {
    let counterparts = take_counterparts(&mut old, &new);
    let mut stale = std::mem::take(&mut state.nodes.physics_mut(node).joints);
    for (joint, counterpart) in new.into_iter().zip(counterparts) {
        let bodies = joint.bodies(state);
        let handle = match (counterpart, bodies) {
            (Some(old), _) if old.is_cut => old.handle,
            (_, None) => JointHandle::NULL,
            (Some(old), _) if state.physics.joint_bodies(old.handle).ok() == bodies => {
                state.physics.edit_joint(old.handle, |live| *live = merge::joint(&old.file.desc, &joint.desc, live))?;
                old.handle
            }
            (_, Some(bodies)) => {
                create_joint(state, node, bodies, joint.desc)?;
                continue;
            }
        };
        stale.retain(|&listed| listed != handle);
        state.nodes.physics_mut(node).joints.push(handle);
    }
    free_joints(&mut state.physics, &stale);
    Ok(())
}

/// For each new joint of a node, the old one that it is a version of. Joints have no names, so those that are unchanged
/// pair first, then those between the same nodes, and then the rest in order.
fn take_counterparts(old: &mut Vec<OldJoint>, new: &[FileJoint]) -> Vec<Option<OldJoint>> {
    let likenesses: [fn(&FileJoint, &FileJoint) -> bool; 3] =
        [|old, new| old == new, |old, new| old.carriers == new.carriers, |_, _| true];
    let mut counterparts: Vec<_> = new.iter().map(|_| None).collect();
    for is_alike in likenesses {
        for (counterpart, joint) in counterparts.iter_mut().zip(new) {
            if counterpart.is_none() {
                *counterpart = old.iter().position(|old| is_alike(&old.file, joint)).map(|index| old.remove(index));
            }
        }
    }
    counterparts
}
