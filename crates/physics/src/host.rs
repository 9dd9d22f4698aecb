//! The calls of whoever owns the server: stepping, snapshots, and objects that are part of something of the owner's.

use std::sync::Arc;

use ridge_data::{BodyHandle, BodyKind, ColliderHandle, Motion, Pose};

use crate::error::Result;
use crate::server::PhysicsServer;
use crate::snapshot::PhysicsSnapshot;
use crate::step;

/// The calls that belong to whoever owns a [`PhysicsServer`]'s time.
///
/// They are in a trait so that a host, such as a world, can lend its server out without lending these.
pub trait Host {
    /// Advances one tick.
    fn step(&mut self);

    /// Records everything, at a cost set by what has changed since the last snapshot or restore.
    fn snapshot(&mut self) -> PhysicsSnapshot;

    /// Goes to a snapshot, earlier or later. The same calls from there give the same bits as they did before.
    fn restore(&mut self, snapshot: &PhysicsSnapshot);

    /// Marks a body as part of something of yours, by a number that hits and events carry. While that is not zero,
    /// the body cannot be freed.
    fn set_body_owner(&mut self, body: BodyHandle, owner: u64) -> Result<()>;

    /// The same as [`Host::set_body_owner`], for a collider.
    fn set_collider_owner(&mut self, collider: ColliderHandle, owner: u64) -> Result<()>;

    /// Takes a body over, or with `None` gives it back. Meanwhile it acts as the given kind, whatever its description
    /// says, and the server's own calls refuse to move it. It loses the velocity and the target that it had. A change
    /// of the kind that it acts as wakes it and its neighbours.
    fn drive_body(&mut self, body: BodyHandle, acting_as: Option<BodyKind>) -> Result<()>;

    /// Makes a driven body part of a leading one, or with `None` ends that. It passes through its leader and the others
    /// that that tows, is left out of queries with it, and jumps when it does. In a step the host still moves it. This
    /// also ends when it is given back, or its leader is driven or freed.
    fn set_leader(&mut self, body: BodyHandle, leader: Option<BodyHandle>) -> Result<()>;

    /// Whether any body has a leader.
    fn has_towed_bodies(&self) -> bool;

    /// The body that tows one.
    fn leader(&self, body: BodyHandle) -> Option<BodyHandle>;

    /// The bodies that one tows, in slot order.
    fn towed_by(&self, leader: BodyHandle) -> &[BodyHandle];

    /// Where a body will be after the coming step, if nothing pushes it.
    fn predicted_pose(&self, body: BodyHandle) -> Result<Pose>;

    /// [`PhysicsServer::set_motion`], also for a body that is driven.
    fn set_driven_motion(&mut self, body: BodyHandle, motion: Motion) -> Result<()>;

    /// [`PhysicsServer::move_kinematic`], also for a body that is driven.
    fn set_driven_target(&mut self, body: BodyHandle, target: Pose) -> Result<()>;

    /// [`PhysicsServer::attach_collider`], also for a collider that has an owner.
    fn move_owned_collider(&mut self, collider: ColliderHandle, body: Option<BodyHandle>, pose: Pose) -> Result<()>;

    /// The live bodies that calls have touched since the last step, in order. With each is whether its description,
    /// colliders or joints were changed.
    fn touched_bodies(&self) -> impl Iterator<Item = (BodyHandle, bool)>;

    /// How many events calls have already queued for the next step, as by freeing a collider that was touching.
    fn queued_events(&self) -> usize;

    /// Frees a body with its colliders and joints, whoever owns them.
    fn free_owned_body(&mut self, body: BodyHandle) -> Result<()>;

    /// Frees a collider, whoever owns it.
    fn free_owned_collider(&mut self, collider: ColliderHandle) -> Result<()>;
}

impl Host for PhysicsServer {
    fn step(&mut self) {
        self.note_step_start();
        let Self { objects, groups, runner, .. } = self;
        if !objects.globals.pending.is_empty() || !groups.is_idle() {
            step::run(objects, Arc::make_mut(groups), runner);
        } else {
            runner.skip_step(objects.globals.tick);
            if !objects.globals.events.is_empty() {
                objects.globals.events = Arc::default();
            }
        }
        objects.globals.tick += 1;
    }

    fn snapshot(&mut self) -> PhysicsSnapshot {
        self.take_snapshot()
    }

    fn restore(&mut self, snapshot: &PhysicsSnapshot) {
        self.restore_snapshot(snapshot);
    }

    fn set_body_owner(&mut self, body: BodyHandle, owner: u64) -> Result<()> {
        self.objects.bodies.get_mut(body)?.owner = owner;
        Ok(())
    }

    fn set_collider_owner(&mut self, collider: ColliderHandle, owner: u64) -> Result<()> {
        self.objects.colliders.get_mut(collider)?.owner = owner;
        Ok(())
    }

    fn drive_body(&mut self, body: BodyHandle, acting_as: Option<BodyKind>) -> Result<()> {
        let row = self.objects.bodies.get(body)?;
        if row.driven_as == acting_as {
            return Ok(());
        }
        let acts_alike = row.kind() == acting_as.unwrap_or(row.desc.kind);
        if row.driven_as.is_none() {
            self.objects.stop_body(body);
            self.objects.release_towed(body);
        } else if acting_as.is_none() {
            self.objects.set_leader(body, None);
        }
        if acts_alike {
            // The solver sees no difference, so nothing has to wake.
            self.objects.bodies[body].driven_as = acting_as;
        } else {
            self.objects.change_body(body, |row| row.driven_as = acting_as);
        }
        Ok(())
    }

    fn set_leader(&mut self, body: BodyHandle, leader: Option<BodyHandle>) -> Result<()> {
        self.objects.bodies.get(body)?;
        if let Some(leader) = leader {
            self.objects.check_leader(body, leader)?;
        }
        self.objects.set_leader(body, leader);
        Ok(())
    }

    fn has_towed_bodies(&self) -> bool {
        self.objects.globals.towed_count > 0
    }

    fn leader(&self, body: BodyHandle) -> Option<BodyHandle> {
        self.objects.bodies.find(body)?.leader
    }

    fn towed_by(&self, leader: BodyHandle) -> &[BodyHandle] {
        self.objects.bodies.find(leader).map_or(&[], |body| &body.towed)
    }

    fn predicted_pose(&self, body: BodyHandle) -> Result<Pose> {
        self.objects.bodies.get(body)?;
        Ok(self.objects.predicted_pose(body))
    }

    fn set_driven_motion(&mut self, body: BodyHandle, motion: Motion) -> Result<()> {
        self.write_motion(body, motion)
    }

    fn set_driven_target(&mut self, body: BodyHandle, target: Pose) -> Result<()> {
        self.write_target(body, target)
    }

    fn move_owned_collider(&mut self, collider: ColliderHandle, body: Option<BodyHandle>, pose: Pose) -> Result<()> {
        self.write_attachment(collider, body, pose)
    }

    fn touched_bodies(&self) -> impl Iterator<Item = (BodyHandle, bool)> {
        self.objects.globals.pending.bodies.to_vec().into_iter().map(|(body, pending)| (body, pending.rebuilt))
    }

    fn queued_events(&self) -> usize {
        self.objects.globals.pending.event_count()
    }

    fn free_owned_body(&mut self, body: BodyHandle) -> Result<()> {
        self.objects.bodies.get(body)?;
        self.objects.free_body(body);
        Ok(())
    }

    fn free_owned_collider(&mut self, collider: ColliderHandle) -> Result<()> {
        self.objects.colliders.get(collider)?;
        self.objects.free_collider(collider);
        Ok(())
    }
}
