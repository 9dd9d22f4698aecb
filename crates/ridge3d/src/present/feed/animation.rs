//! Finding the nodes that clips have moved. A pose follows from the clocks and the time, so a spawn whose clocks are
//! unchanged needs posing only at times before they stop.

use std::collections::{BTreeMap, BTreeSet};

use super::tracked::{Change, TrackedNodes};
use crate::observe::{Cursor, Observer, SpawnRef};
use crate::{LookProperty, LookSubject, NodeHandle, Property, SpawnHandle};

#[derive(Default)]
pub(super) struct AnimatedSpawns {
    cursor: Cursor,
    /// Each spawn that has a clip, in order of the time at which its poses stop changing.
    by_stop_time: BTreeSet<(u64, SpawnHandle)>,
    /// The same by slot.
    by_slot: BTreeMap<usize, (u64, SpawnHandle)>,
    /// The earliest time that the last poll could have shown.
    earliest_shown: f64,
}

impl AnimatedSpawns {
    /// `earliest` is the earliest time that this poll can show.
    pub fn mark_posed(&mut self, world: Observer, time_changed: bool, earliest: f64, tracked: &mut TrackedNodes) {
        for (slot, spawn) in world.changed_spawns(&mut self.cursor) {
            let had_clip = self.by_slot.remove(&slot).is_some_and(|entry| self.by_stop_time.remove(&entry));
            let Some(spawn) = spawn else { continue };
            if spawn.clips().next().is_some() {
                let entry = (sort_key(spawn.animated_until()), spawn.handle());
                self.by_slot.insert(slot, entry);
                self.by_stop_time.insert(entry);
            }
            if had_clip {
                // Whichever clip that was, the nodes that it moved have to go back.
                mark_targets(spawn, 0..spawn.template().clips.len(), tracked);
            } else {
                mark_targets(spawn, spawn.clips(), tracked);
            }
        }
        let earliest = earliest.min(std::mem::replace(&mut self.earliest_shown, earliest));
        if time_changed {
            // A time of zero sorts with those that never move, and is left out by starting just after it.
            let running = self.by_stop_time.range((sort_key(earliest).max(1), SpawnHandle::NULL)..);
            for spawn in running.filter_map(|&(_, handle)| world.spawn(handle)) {
                mark_targets(spawn, spawn.clips(), tracked);
            }
        }
    }
}

/// The bits of floats that are not negative sort as the floats do.
fn sort_key(time: f64) -> u64 {
    if time > 0.0 { time.to_bits() } else { 0 }
}

fn mark_targets(spawn: SpawnRef, clips: impl Iterator<Item = usize>, tracked: &mut TrackedNodes) {
    for clip in clips {
        for channel in &spawn.template().clips[clip].channels {
            let node = spawn.nodes()[channel.node as usize];
            if channel.property == Property::Weights {
                mark_morphed(node, tracked);
            } else {
                tracked.mark_dirty(node);
            }
        }
        mark_look_targets(spawn, clip, tracked);
    }
}

fn mark_look_targets(spawn: SpawnRef, clip: usize, tracked: &mut TrackedNodes) {
    let template = spawn.template();
    for channel in template.look_channels_in(clip) {
        let indices = match &channel.subject {
            LookSubject::Node(index) => std::slice::from_ref(index),
            LookSubject::Material(material) => template.users_of_animated_material(*material),
        };
        for &index in indices {
            let node = spawn.nodes()[index as usize];
            match channel.property {
                LookProperty::Visible => tracked.mark_dirty(node),
                LookProperty::MorphWeight(_) => mark_morphed(node, tracked),
                _ if tracked.get(node).is_some() => tracked.restyled.push(node),
                _ => {}
            }
        }
    }
}

fn mark_morphed(node: NodeHandle, tracked: &mut TrackedNodes) {
    if tracked.get(node).is_some() {
        tracked.changes.push(Change::Morphed(node));
    }
}
