//! Having physics keep up with the nodes that clips move.

use ridge_data::{NodeHandle, SpawnHandle};

use super::clock::Clocks;
use super::sampling::moves_node;
use crate::Result;
use crate::sim::State;
use crate::sim::attachments::movement::{self, Travel};
use crate::sim::attachments::takeover::{give_back_if_dynamic, take_over};
use crate::sim::attachments::towing::take_over_if_moved;

/// Gives a spawn other clocks. Colliders jump to the new pose, so that queries see it and nothing is struck on the way.
pub(crate) fn set_clocks(state: &mut State, spawn: SpawnHandle, clocks: Clocks) -> Result<()> {
    clocks.check(&state.spawns[spawn].template)?;
    let time = state.globals.time;
    let starting = physical_targets(state, spawn, clocks.active_clips(time));
    // This comes first, since a body is taken over from where it is under the old clocks.
    for top in topmost(state, &starting) {
        take_over(state, top, |node| starting.binary_search(&node).is_ok());
    }
    let affected = physical_targets(state, spawn, state.spawns[spawn].clocks.clips().chain(clocks.clips()));
    for &ending in affected.iter().filter(|node| starting.binary_search(node).is_err()) {
        give_back_if_dynamic(state, ending);
    }
    state.spawns.set_clocks(spawn, clocks);
    move_below(state, &affected, Travel::Jump, time);
    state.spawns.set_animating(spawn, !affected.is_empty() && is_running(state, spawn));
    Ok(())
}

/// Hands the physics at and below a node to the clips at and above it, which may not have had it to move before.
pub(crate) fn notice_physics_at(state: &mut State, node: NodeHandle) {
    if !state.nodes[node].carries_physics() {
        return;
    }
    take_over_if_moved(state, node);
    let origins = state.nodes.ancestors(node).filter_map(|above| state.nodes[above].origin);
    let mut spawns: Vec<_> = origins.map(|origin| origin.spawn).collect();
    spawns.dedup();
    for spawn in spawns {
        if is_running(state, spawn) {
            state.spawns.set_animating(spawn, true);
        }
    }
}

/// Sends what clips move to where it is to be at the end of the step.
pub(crate) fn sweep_to(state: &mut State, end_time: f64) {
    let mut all_targets = Vec::new();
    for handle in state.spawns.animating() {
        let spawn = &state.spawns[handle];
        let mut targets = physical_targets(state, handle, spawn.clocks.clips());
        targets.retain(|&node| !state.nodes[node].is_in_world_space());
        if targets.is_empty() || !is_running(state, handle) {
            state.spawns.set_animating(handle, false);
            continue;
        }
        let wrap =
            spawn.clocks.playing.and_then(|clock| clock.wrap_between(&spawn.template, state.globals.time, end_time));
        // The game may have made a body kinematic, or put one under these nodes, since the last step.
        for top in topmost(state, &targets) {
            take_over(state, top, |_| false);
        }
        // A loop that does not end where it starts must not sweep its colliders back through everything.
        if let Some(time) = wrap {
            move_below(state, &targets, Travel::Jump, time);
        }
        all_targets.extend(targets);
    }
    all_targets.sort_unstable();
    move_below(state, &all_targets, Travel::Sweep, end_time);
}

/// After a step, ends the fades that are over, which gives back the bodies that only the old clip moved.
pub(crate) fn end_fades(state: &mut State) {
    for spawn in state.spawns.animating() {
        let clocks = state.spawns[spawn].clocks;
        if clocks.fade.is_some() && clocks.fade_under_way(state.globals.time).is_none() {
            set_clocks(state, spawn, Clocks { fade: None, ..clocks }).expect("its clock was checked when it was set");
        }
    }
}

/// Whether a step has anything to do for a spawn's clocks.
fn is_running(state: &State, spawn: SpawnHandle) -> bool {
    let spawn = &state.spawns[spawn];
    spawn.clocks.fade.is_some() || state.globals.time < spawn.clocks.stop_at(&spawn.template)
}

/// The nodes that these clips move and that have physics at or below them, in slot order.
fn physical_targets(state: &State, spawn: SpawnHandle, clips: impl Iterator<Item = usize>) -> Vec<NodeHandle> {
    let spawn = &state.spawns[spawn];
    let channels = clips.flat_map(|clip| &spawn.template.clips[clip].channels);
    let mut targets: Vec<_> = channels
        .filter(|channel| moves_node(channel.property))
        .map(|channel| spawn.nodes()[channel.node as usize])
        .filter(|&node| state.nodes.table().find(node).is_some_and(|node| node.carries_physics()))
        .collect();
    targets.sort_unstable();
    targets.dedup();
    targets
}

/// Those of some sorted nodes that do not move with another of them.
fn topmost(state: &State, targets: &[NodeHandle]) -> Vec<NodeHandle> {
    let follows_parent = |node: &NodeHandle| !state.nodes[*node].is_in_world_space();
    let moves_with_another = |&node: &NodeHandle| {
        let mut above = state.nodes.ancestors(node).take_while(follows_parent).skip(1);
        above.any(|above| targets.binary_search(&above).is_ok())
    };
    targets.iter().filter(|node| !moves_with_another(node)).copied().collect()
}

fn move_below(state: &mut State, targets: &[NodeHandle], travel: Travel, time: f64) {
    for top in topmost(state, targets) {
        movement::follow_node(state, top, travel, time);
    }
}
