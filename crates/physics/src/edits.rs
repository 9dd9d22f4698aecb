//! The changes that calls and steps make to the state. Each keeps the back references, the index and the touches right,
//! wakes what it affects, and notes what the next step has to do. Its arguments have been checked.

use std::mem::discriminant;

use ridge_data::{
    BodyHandle, BodyKind, Bounds, ColliderDesc, ColliderHandle, JointHandle, Motion, Pose, ShapeHandle, Vec3,
};

use crate::events::{Event, EventKind};
use crate::index::ColliderClass;
use crate::objects::Objects;
use crate::pair_tests::{CONTACT_GAP, PARTING_GAP};
use crate::pending::PendingBody;
use crate::rows::{Body, insert_sorted, remove_sorted};
use crate::touches::{ColliderPair, Touch};

/// # Bodies
impl Objects {
    /// Marks a body as changed, and returns what is pending for it.
    pub fn mark_body(&mut self, body: BodyHandle) -> &mut PendingBody {
        self.globals.pending.bodies.get_or_insert(body)
    }

    pub fn wake(&mut self, body: BodyHandle) {
        if self.bodies[body].can_move() {
            self.clear_asleep(body);
            self.mark_body(body);
        }
    }

    /// Leaves the row of an awake body unwritten, so that snapshots go on sharing it.
    pub fn clear_asleep(&mut self, body: BodyHandle) {
        if self.motions[body].asleep {
            self.motions[body].asleep = false;
        }
    }

    /// Changes a body's kind or parameters. The body and its neighbours wake.
    pub fn change_body(&mut self, body: BodyHandle, change: impl FnOnce(&mut Body)) {
        self.change_colliders(&self.colliders_of(body), |objects| {
            change(&mut objects.bodies[body]);
            objects.motions[body] = objects.bodies[body].constrain(Motion { asleep: false, ..objects.motions[body] });
            objects.mark_body(body).rebuilt = true;
        });
        self.mark_joints_of(body);
    }

    /// Moves a body without the solver, which is told in the next step.
    pub fn move_body(&mut self, body: BodyHandle, pose: Pose) {
        let colliders = self.colliders_of(body);
        if !self.bodies[body].can_move() {
            self.change_colliders(&colliders, |objects| objects.motions[body].pose = pose);
            self.mark_joints_of(body);
            return;
        }
        for &collider in &colliders {
            self.wake_neighbours(collider);
        }
        self.motions[body].pose = pose;
        self.wake(body);
        for collider in colliders {
            self.update_index(collider);
            self.globals.pending.mark_collider(collider);
        }
    }

    /// Has a body stand still in the next step, unless it is given another target or motion before then.
    pub fn stop_body(&mut self, body: BodyHandle) {
        let Motion { linear_velocity, angular_velocity, .. } = self.motions[body];
        let has_target = self.globals.pending.bodies.get(body).is_some_and(|pending| pending.target.is_some());
        if has_target || linear_velocity != Vec3::ZERO || angular_velocity != Vec3::ZERO {
            let pending = self.mark_body(body);
            pending.target = None;
            pending.halt = true;
        }
    }

    pub fn free_body(&mut self, body: BodyHandle) {
        self.release_towed(body);
        self.link_to_leader(body, None);
        for joint in self.joints_of(body).into_iter().rev() {
            self.free_joint(joint);
        }
        for collider in self.colliders_of(body).into_iter().rev() {
            self.free_collider(collider);
        }
        if self.characters.contains(body) {
            self.characters.remove(body).expect("the body is a character");
        }
        self.motions.remove(body).expect("every body has a motion");
        self.bodies.remove(body).expect("the caller checked the handle");
        self.globals.pending.forget_body(body);
    }
}

/// # Colliders and shapes
impl Objects {
    /// Makes a change that alters where some colliders are, or what they collide with.
    pub fn change_colliders(&mut self, colliders: &[ColliderHandle], change: impl FnOnce(&mut Self)) {
        for &collider in colliders {
            self.wake_neighbours(collider);
        }
        change(self);
        for &collider in colliders {
            self.finish_collider_change(collider);
        }
    }

    pub fn set_collider_desc(&mut self, collider: ColliderHandle, desc: ColliderDesc) {
        if desc != self.colliders[collider].desc {
            self.change_colliders(&[collider], |objects| objects.colliders[collider].desc = desc);
        }
    }

    /// Adds a collider to the body that its row names, and to the index.
    pub fn link_collider(&mut self, collider: ColliderHandle) {
        if let Some(body) = self.colliders[collider].body {
            insert_sorted(&mut self.bodies[body].colliders, collider);
        }
        self.finish_collider_change(collider);
    }

    /// Takes a collider off its body and out of the index, and ends those of its touches that `ends` picks.
    pub fn unlink_collider(&mut self, collider: ColliderHandle, ends: impl Fn(&Touch) -> bool) {
        self.wake_neighbours(collider);
        self.mark_collider(collider);
        let mut events = Vec::new();
        for (other, _) in self.touches.of(collider).filter(|(_, touch)| ends(touch)).collect::<Vec<_>>() {
            self.update_touch([collider, other], None, &mut events);
        }
        for event in events {
            self.globals.pending.queue_event(event);
        }
        self.index.remove(collider);
        if let Some(body) = self.colliders[collider].body {
            remove_sorted(&mut self.bodies[body].colliders, collider);
        }
    }

    pub fn free_collider(&mut self, handle: ColliderHandle) {
        self.unlink_collider(handle, |_| true);
        let collider = self.colliders.remove(handle).expect("the caller checked the handle");
        self.shapes[collider.shape].users.remove_mut(&handle);
        self.free_shape_if_unused(collider.shape);
        for other in collider.ignored {
            remove_sorted(&mut self.colliders[other].ignored, handle);
        }
        self.globals.pending.forget_collider(handle);
    }

    /// Frees a shape that has been released and that no collider uses.
    pub fn free_shape_if_unused(&mut self, shape: ShapeHandle) {
        if self.shapes[shape].released && self.shapes[shape].users.is_empty() {
            self.shapes.remove(shape).expect("the shape was just read");
        }
    }

    /// Puts a collider in the index where it now is, or takes it out if it is disabled.
    pub fn update_index(&mut self, handle: ColliderHandle) {
        let collider = &self.colliders[handle];
        if self.is_enabled(collider) {
            let class = match self.kind_of(collider) {
                _ if collider.desc.sensor => ColliderClass::Sensor,
                BodyKind::Static => ColliderClass::Static,
                _ => ColliderClass::Movable,
            };
            self.index.insert(handle, self.bounds_of(handle), class);
        } else {
            self.index.remove(handle);
        }
    }

    /// Follows a change to a static collider that lies within a box of its own space. Only sleepers near that wake.
    pub fn finish_local_change(&mut self, collider: ColliderHandle, changed: Bounds) {
        self.update_index(collider);
        self.mark_collider(collider);
        let region = changed.transformed(&self.pose_of(&self.colliders[collider]).matrix()).grown(PARTING_GAP);
        for other in self.index.movables_in(region) {
            if let Some(body) = self.sleeping_body(other)
                && self.may_touch(collider, other)
            {
                self.wake(body);
            }
        }
    }

    fn finish_collider_change(&mut self, collider: ColliderHandle) {
        self.update_index(collider);
        self.mark_collider(collider);
        // An awake body finds its own contacts, and a body that is created asleep should wake nothing.
        if self.is_static(collider) {
            self.wake_neighbours(collider);
        }
    }

    /// Has the next step create a collider again in the solver, with its body.
    fn mark_collider(&mut self, collider: ColliderHandle) {
        self.globals.pending.mark_collider(collider);
        let Some(body) = self.movable_body(collider) else { return };
        // A body that was created or put to sleep since the last step is still being set up, and stays asleep.
        if self.globals.pending.bodies.get(body).is_none() {
            self.clear_asleep(body);
        }
        self.mark_body(body).rebuilt = true;
    }

    /// Wakes the sleeping bodies that touch a collider.
    fn wake_neighbours(&mut self, handle: ColliderHandle) {
        let touching = self.touches.in_contact_with(handle);
        let mut sleepers: Vec<_> = touching.filter_map(|other| self.sleeping_body(other)).collect();

        // Bodies that were created asleep have no recorded touches, so the index is searched as well.
        let collider = &self.colliders[handle];
        let at_rest = collider.body.is_none_or(|body| self.motions[body].asleep);
        if at_rest
            && !collider.desc.sensor
            && let Some(bounds) = self.index.bounds(handle)
        {
            for other in self.index.movables_in(bounds.grown(CONTACT_GAP)) {
                if let Some(body) = self.sleeping_body(other)
                    && self.may_touch(handle, other)
                    && self.are_within(handle, other, CONTACT_GAP)
                {
                    sleepers.push(body);
                }
            }
        }
        for body in sleepers {
            self.wake(body);
        }
    }
}

/// # Joints
impl Objects {
    /// Has the next step create a joint again in the solver, and wakes its bodies. Rapier goes on using a contact that
    /// it has found, so a change in whether the bodies collide needs `rebuild_bodies`.
    pub fn mark_joint(&mut self, joint: JointHandle, rebuild_bodies: bool) {
        self.globals.pending.mark_joint(joint);
        for body in self.joints[joint].bodies.into_iter().flatten() {
            if self.bodies[body].can_move() {
                self.clear_asleep(body);
                self.mark_body(body).rebuilt |= rebuild_bodies;
            }
        }
    }

    fn mark_joints_of(&mut self, body: BodyHandle) {
        for joint in self.joints_of(body) {
            self.mark_joint(joint, true);
        }
    }

    pub fn free_joint(&mut self, handle: JointHandle) {
        self.mark_joint(handle, true);
        let joint = self.joints.remove(handle).expect("the caller checked the handle");
        for body in joint.bodies.into_iter().flatten() {
            remove_sorted(&mut self.bodies[body].joints, handle);
        }
        self.globals.pending.forget_joint(handle);
    }
}

/// # Touches
impl Objects {
    /// Records how a pair touches now, and adds events for what that ends and begins.
    pub fn update_touch(&mut self, pair: ColliderPair, now: Option<Touch>, events: &mut Vec<Event>) {
        let before = self.touches.get(pair);
        if before.as_ref().map(discriminant) == now.as_ref().map(discriminant) {
            return;
        }
        self.touches.set(pair, now);
        if let Some(ended) = before {
            let (pair, touch) = in_event_order(pair, ended);
            let kind = if touch.is_solid() { EventKind::Parted } else { EventKind::Left };
            events.push(Event { kind, parties: pair.map(|collider| self.party(collider)) });
        }
        if let Some(begun) = now {
            let (pair, touch) = in_event_order(pair, begun);
            let kind = if let Touch::Solid(contact) = touch { EventKind::Touched(contact) } else { EventKind::Entered };
            events.push(Event { kind, parties: pair.map(|collider| self.party(collider)) });
        }
    }
}

/// An event names the sensor first, or else the collider in the lower slot.
fn in_event_order([a, b]: ColliderPair, touch: Touch) -> (ColliderPair, Touch) {
    let is_ordered = match touch {
        Touch::Solid(_) => a <= b,
        Touch::Senses => true,
        Touch::Sensed => false,
    };
    if is_ordered { ([a, b], touch) } else { ([b, a], touch.flipped()) }
}
