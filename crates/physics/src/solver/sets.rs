//! Rapier's sets and the maps from Ridge's handles into them: adding and removing objects, and stepping.

use std::collections::{BTreeMap, BTreeSet};

use rapier3d::prelude as rapier;
use ridge_data::{BodyHandle, BodyKind, Bounds, ColliderHandle, JointHandle, Motion, Vec3};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::active_body::ActiveBody;
use super::extent::Extent;
use super::hubs::{HubBodies, starts_at_hub};
use super::rest::{DriftWatch, Drowsiness, WatchedBody};
use super::spin::Spin;
use super::surface_lists::SurfaceLists;
use super::{constraints, hooks, slip, user_data};
use crate::contacts::{ContactDispatcher, PatchLoads};
use crate::objects::Objects;
use crate::pending::PendingBody;
use crate::touches::ColliderPair;
use crate::{inertia, native};

/// In m/s. Rapier's own limit of 400 would slow a rifle's bullet.
const MAX_SPEED: f32 = 10_000.0;

/// Under Rapier's 30 Hz a tall stack leans on its contacts until it falls. This is nearly three times as stiff. With
/// more stiffness or damping, stacks tremble.
const BODY_CONTACTS: rapier::SpringCoefficients<f32> =
    rapier::SpringCoefficients { natural_frequency: 50.0, damping_ratio: 6.5 };

/// A contact gives way by its load over the mass of the body that bears it, so under Rapier's 60 Hz a crate presses a rod
/// into the floor. This is sixteen times as stiff, and pushes a body out at the same rate.
const STATIC_CONTACTS: rapier::SpringCoefficients<f32> =
    rapier::SpringCoefficients { natural_frequency: 240.0, damping_ratio: 40.0 };

/// The extra passes of the solver in each substep of a hard impact.
const IMPACT_ITERATIONS: usize = 6;

/// Rapier's scratch memory, which no snapshot keeps.
#[derive(Default)]
pub(crate) struct SolverScratch {
    pipeline: rapier::PhysicsPipeline,
}

/// A joint in the solver.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct ActiveJoint {
    pub natives: SmallVec<rapier::ImpulseJointHandle, 2>,
    /// The joint's constraints depend on the bodies' poses, and are made again for each step.
    pose_dependent: bool,
}

/// The order and the types of the serialised fields are part of what the solver tag names.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Solver {
    pub(super) islands: rapier::IslandManager,
    pub(super) broad_phase: rapier::BroadPhaseBvh,
    pub(super) narrow_phase: rapier::NarrowPhase,
    pub(super) bodies: rapier::RigidBodySet,
    pub(super) colliders: rapier::ColliderSet,
    pub(super) joints: rapier::ImpulseJointSet,
    /// The fixed body at the origin that stands for the world and for static bodies in joints.
    world_body: Option<rapier::RigidBodyHandle>,
    /// The length of the last step's substeps.
    pub(super) substep_length: f32,

    pub(super) active_bodies: Vec<ActiveBody>,
    statics: BTreeSet<ColliderHandle>,
    pub(super) active_joints: BTreeMap<JointHandle, ActiveJoint>,
    hub_bodies: HubBodies,
    /// For how long the bodies that came from another solver in the last step had been slow.
    inherited_slow_times: Vec<(BodyHandle, f32)>,
    /// The box round its bodies after the last step.
    pub(super) bounds: Option<Bounds>,
    /// The most bodies and colliders held at once. Rapier's arenas never shrink, so a clone costs this.
    peak_count: usize,
    /// Where each body is in `active_bodies`.
    #[serde(skip)]
    pub(super) body_indices: FxHashMap<BodyHandle, u32>,
    #[serde(skip)]
    pub(super) native_colliders: FxHashMap<ColliderHandle, rapier::ColliderHandle>,
    #[serde(skip)]
    pub(super) surfaces: SurfaceLists,
    /// What the pairs that enter in this step bore when they last left a solver.
    #[serde(skip)]
    pub(super) carried_loads: FxHashMap<ColliderPair, PatchLoads>,
}

impl Solver {
    pub fn collider_count(&self) -> usize {
        self.colliders.len()
    }

    /// The box round its bodies after the last step.
    pub fn bounds(&self) -> Option<Bounds> {
        self.bounds
    }

    pub fn body_handles(&self) -> impl ExactSizeIterator<Item = BodyHandle> {
        self.active_bodies.iter().map(|body| body.handle)
    }

    /// Where a body is in `active_bodies`.
    pub fn body_index(&self, body: BodyHandle) -> Option<usize> {
        self.body_indices.get(&body).map(|&index| index as usize)
    }

    /// A body that the solver has.
    pub(super) fn active_body(&self, body: BodyHandle) -> &ActiveBody {
        &self.active_bodies[self.body_indices[&body] as usize]
    }

    pub(super) fn active_body_mut(&mut self, body: BodyHandle) -> &mut ActiveBody {
        &mut self.active_bodies[self.body_indices[&body] as usize]
    }

    pub fn has_static(&self, collider: ColliderHandle) -> bool {
        self.statics.contains(&collider)
    }

    pub fn has_joint(&self, joint: JointHandle) -> bool {
        self.active_joints.contains_key(&joint)
    }

    /// The static colliders, in slot order.
    pub fn static_handles(&self) -> impl Iterator<Item = ColliderHandle> {
        self.statics.iter().copied()
    }

    /// The joints, in slot order.
    pub fn joint_handles(&self) -> impl Iterator<Item = JointHandle> {
        self.active_joints.keys().copied()
    }

    /// The joints whose constraints are made again for each step, in slot order.
    pub fn pose_dependent_joints(&self) -> impl Iterator<Item = JointHandle> {
        self.active_joints.iter().filter(|(_, joint)| joint.pose_dependent).map(|(&handle, _)| handle)
    }

    /// Whether starting afresh would make clones much cheaper, once `leaving` bodies have gone.
    pub fn is_mostly_empty(&self, leaving: usize) -> bool {
        let staying = (self.bodies.len() + self.colliders.len()).saturating_sub(2 * leaving);
        self.peak_count > 2 * staying + 64
    }

    /// Adds a body with its solid colliders.
    pub fn add_body(&mut self, handle: BodyHandle, extent: Extent, objects: &Objects) {
        let native = self.bodies.insert(body_builder(handle, objects));
        for part in objects.solids_of(handle) {
            let desc = &objects.colliders[part].desc;
            let builder = inertia::massless_at(hooks::collider_builder(part, objects), desc.pose);
            let native_collider = self.colliders.insert_with_parent(builder, native, &mut self.bodies);
            self.native_colliders.insert(part, native_collider);
            self.surfaces.add_collider(part, desc);
        }
        // Rapier would work out the mass only within the step.
        self.bodies[native].recompute_mass_properties_from_colliders(&self.colliders);
        self.body_indices.insert(handle, self.active_bodies.len() as u32);
        self.active_bodies.push(ActiveBody {
            handle,
            native,
            extent,
            impact_steps: 0,
            near_seam: false,
            seam_pose: None,
            can_rest: objects.bodies[handle].kind() == BodyKind::Dynamic && objects.bodies[handle].desc.can_sleep,
            drift: DriftWatch::default(),
            spin: Spin::of(handle, &self.bodies[native].mass_properties().local_mprops, objects),
        });
    }

    pub fn drowsiness_of(&self, body: BodyHandle) -> Drowsiness {
        let active = self.active_body(body);
        Drowsiness { drift: active.drift, slow_time: self.bodies[active.native].activation().time_since_can_sleep }
    }

    pub fn set_drowsiness(&mut self, body: BodyHandle, Drowsiness { drift, slow_time }: Drowsiness) {
        let active = self.active_body_mut(body);
        active.drift = drift;
        let native = active.native;
        self.bodies[native].activation_mut().time_since_can_sleep = slow_time;
        self.inherited_slow_times.push((body, slow_time));
    }

    /// Rapier takes a body's first step for a move from the origin, and so has started its count again.
    pub fn restore_slow_times(&mut self, tick_length: f32) {
        for (body, slow_time) in std::mem::take(&mut self.inherited_slow_times) {
            let native = self.active_body(body).native;
            self.bodies[native].activation_mut().time_since_can_sleep = slow_time + tick_length;
        }
    }

    /// Removes a body with its joints, if the solver has it. Its colliders are added to `retired`.
    pub fn remove_body(&mut self, handle: BodyHandle, retired: &mut Vec<rapier::ColliderHandle>) {
        let Some(index) = self.body_indices.remove(&handle) else { return };
        let native = self.active_bodies.swap_remove(index as usize).native;
        if let Some(moved) = self.active_bodies.get(index as usize) {
            self.body_indices.insert(moved.handle, index);
        }
        for &collider in self.bodies[native].colliders() {
            self.native_colliders.remove(&user_data::to_handle(self.colliders[collider].user_data));
            retired.push(collider);
        }
        for (_, _, _, joint) in self.joints.attached_joints(native) {
            self.active_joints.remove(&user_data::to_handle(joint.data.user_data));
        }
        self.bodies.remove(
            native,
            &mut self.islands,
            &mut self.colliders,
            &mut self.joints,
            &mut rapier::MultibodyJointSet::default(),
            &mut rapier::SoftBodySet::default(),
            false,
        );
    }

    /// Adds a static collider, unless the solver has it.
    pub fn add_static(&mut self, handle: ColliderHandle, objects: &Objects) {
        if self.statics.insert(handle) {
            let pose = native::pose(objects.pose_of(&objects.colliders[handle]));
            let native = self.colliders.insert(hooks::collider_builder(handle, objects).position(pose));
            self.native_colliders.insert(handle, native);
            self.surfaces.add_collider(handle, &objects.colliders[handle].desc);
        }
    }

    /// Forgets a collider, if the solver has it as a static one, and adds it to `retired`.
    pub fn remove_static(&mut self, handle: ColliderHandle, retired: &mut Vec<rapier::ColliderHandle>) {
        if self.statics.remove(&handle) {
            retired.extend(self.native_colliders.remove(&handle));
        }
    }

    /// Takes colliders out of Rapier. Do this once all others have been added: if one took a freed slot in the same
    /// step, Rapier's broad phase would keep the old one's pairs for ever.
    pub fn drop_retired(&mut self, retired: Vec<rapier::ColliderHandle>) {
        for native in retired {
            self.colliders.remove(native, &mut self.islands, &mut self.bodies, &mut Default::default(), false);
        }
    }

    /// Whether a joint acts: its bodies are enabled, one is dynamic, and the solver has those that can move.
    pub fn can_solve(&self, joint: JointHandle, objects: &Objects) -> bool {
        let bodies = || objects.joints[joint].bodies.into_iter().flatten().map(|body| (body, &objects.bodies[body]));
        bodies().any(|(_, row)| row.kind() == BodyKind::Dynamic)
            && bodies()
                .all(|(body, row)| row.desc.enabled && (!row.can_move() || self.body_indices.contains_key(&body)))
    }

    /// Adds a joint. Those of its bodies that can move have been added.
    pub fn add_joint(&mut self, handle: JointHandle, objects: &Objects) {
        let [first, second] =
            objects.joints[handle].bodies.map(|body| match body.and_then(|body| self.body_index(body)) {
                Some(index) => self.active_bodies[index].native,
                None => *self.world_body.get_or_insert_with(|| self.bodies.insert(rapier::RigidBodyBuilder::fixed())),
            });
        if starts_at_hub(&objects.joints[handle], objects) {
            self.hub_bodies.entering.extend([first, second]);
        }
        let constraints::JointConstraints { parts, pose_dependent } =
            constraints::build(handle, [&self.bodies[first], &self.bodies[second]], Vec3::ZERO, objects);
        let natives = parts.into_iter().map(|part| self.joints.insert(first, second, part, true)).collect();
        self.active_joints.insert(handle, ActiveJoint { natives, pose_dependent });
    }

    /// Brings a joint that the solver has up to date with its description and its bodies' poses. It keeps its impulses
    /// unless its number of parts has changed.
    pub fn update_joint(&mut self, handle: JointHandle, objects: &Objects) {
        let [first_spin, second_spin] = objects.joints[handle].bodies.map(|body| {
            let index = body.and_then(|body| self.body_index(body));
            index.map_or(Vec3::ZERO, |index| {
                let active = &self.active_bodies[index];
                *self.bodies[active.native].rotation() * active.spin.hidden
            })
        });
        let active = self.active_joints.get_mut(&handle).expect("the solver has the joint");
        let native = self.joints.get(active.natives[0]).expect("an active joint's parts are in the set");
        let constraints::JointConstraints { parts, pose_dependent } = constraints::build(
            handle,
            [&self.bodies[native.body1()], &self.bodies[native.body2()]],
            second_spin - first_spin,
            objects,
        );
        if parts.len() != active.natives.len() {
            self.remove_joint(handle);
            self.add_joint(handle, objects);
            return;
        }
        active.pose_dependent = pose_dependent;
        for (&native, mut part) in active.natives.iter().zip(parts) {
            // The step in which a joint falls asleep does not solve it, and its load is read from these.
            let old = &mut self.joints.get_mut(native, false).expect("an active joint's parts are in the set").data;
            for axis in 0..6 {
                part.limits[axis].impulse = old.limits[axis].impulse;
                part.motors[axis].impulse = old.motors[axis].impulse;
            }
            *old = part;
        }
    }

    /// Removes a joint, if the solver has it.
    pub fn remove_joint(&mut self, handle: JointHandle) {
        let Some(joint) = self.active_joints.remove(&handle) else { return };
        for native in joint.natives {
            self.joints.remove(native, true);
        }
    }

    /// Gives an active body the motion and the forces that calls have left it with.
    pub fn apply_calls(&mut self, handle: BodyHandle, motion: &Motion, pending: &PendingBody) {
        let native = self.active_body(handle).native;
        let body = &mut self.bodies[native];
        if native::from_pose(body.position()) != motion.pose {
            body.set_position(native::pose(motion.pose), true);
        }
        let velocity = rapier::RigidBodyVelocity { linvel: motion.linear_velocity, angvel: motion.angular_velocity };
        body.set_vels(velocity, true);
        body.reset_forces(false);
        body.reset_torques(false);
        self.surfaces.torqued.remove(&handle);
        body.add_force(pending.force, false);
        body.add_torque(pending.torque, false);
        body.wake_up(true);
    }

    /// Steps Rapier, and returns the pairs whose contact began or ended.
    pub fn step(&mut self, objects: &Objects, scratch: &mut SolverScratch) -> Vec<ColliderPair> {
        let balancing_torques = self.prepare_spins(objects);
        self.prepare_surfaces(objects);
        for (body, torque) in balancing_torques {
            self.add_torque_for_step(body, torque);
        }
        self.prepare_impacts();
        self.update_pose_dependent_joints(objects);
        self.hub_bodies.mark(&mut self.bodies);
        self.keep_drifting_bodies_awake(objects);
        let settings = objects.globals.settings;
        let parameters = rapier::IntegrationParameters {
            dt: settings.tick_length(),
            num_solver_iterations: settings.solver_iterations as usize,
            normalized_max_linear_velocity: MAX_SPEED,
            contact_softness: BODY_CONTACTS,
            static_contact_softness: STATIC_CONTACTS,
            // Ridge merges contacts and sweeps fast bodies itself.
            contact_clustering: false,
            max_ccd_substeps: 0,
            ..Default::default()
        };
        self.substep_length = parameters.dt / parameters.num_solver_iterations as f32;
        let carried_loads = std::mem::take(&mut self.carried_loads);
        self.narrow_phase
            .set_query_dispatcher(ContactDispatcher { carried_loads, substep_length: self.substep_length });
        let rules = hooks::ContactRules {
            objects,
            bodies: &self.active_bodies,
            body_indices: &self.body_indices,
            statics: &self.statics,
        };
        let listener = hooks::ContactListener::default();
        scratch.pipeline.step(
            settings.gravity,
            &parameters,
            &mut self.islands,
            &mut self.broad_phase,
            &mut self.narrow_phase,
            &mut self.bodies,
            &mut self.colliders,
            &mut self.joints,
            &mut rapier::MultibodyJointSet::default(),
            &mut rapier::SoftBodySet::default(),
            &mut rapier::CCDSolver::new(),
            &rules,
            &listener,
        );
        self.peak_count = self.peak_count.max(self.bodies.len() + self.colliders.len());
        listener.into_pairs()
    }

    /// Returns the torques that the step needs.
    fn prepare_spins(&mut self, objects: &Objects) -> Vec<(BodyHandle, Vec3)> {
        let mut torques = Vec::new();
        let tick_length = objects.globals.settings.tick_length();
        for ActiveBody { handle, native, spin, .. } in &mut self.active_bodies {
            let motion = &objects.motions[*handle];
            let body = &self.bodies[*native];
            let lies_flat = |axis: Vec3| {
                let pairs = body.colliders().iter().flat_map(|&own| self.narrow_phase.contact_pairs_with(own));
                let mut manifolds = pairs.flat_map(slip::solved_manifolds);
                manifolds.any(|manifold| {
                    manifold.data.solver_contacts.len() > 1 && manifold.data.normal.dot(axis).abs() > 0.99
                })
            };
            let Some(angular_velocity) = spin.begin_step(body, motion, objects, lies_flat) else { continue };
            torques.extend(spin.balancing_torque(body, tick_length).map(|torque| (*handle, torque)));
            if spin.was_hidden || spin.hidden != Vec3::ZERO {
                self.bodies[*native].set_position(native::pose(motion.pose), false);
                self.bodies[*native].wake_up(true);
            }
            // A change makes work for Rapier, and most bodies that are awake hardly turn.
            if !self.bodies[*native].angvel().abs_diff_eq(angular_velocity, 1e-6) {
                self.bodies[*native].set_angvel(angular_velocity, false);
            }
        }
        torques
    }

    /// One pass over four corners leaves a few percent of an impact's speed, which sends a crate that lands flat flying.
    fn prepare_impacts(&mut self) {
        for active in &mut self.active_bodies {
            let wanted = if active.impact_steps > 0 { IMPACT_ITERATIONS } else { 0 };
            active.impact_steps = active.impact_steps.saturating_sub(1);
            if self.bodies[active.native].additional_pgs_iterations() != wanted {
                self.bodies[active.native].set_additional_pgs_iterations(wanted);
            }
        }
    }

    fn keep_drifting_bodies_awake(&mut self, objects: &Objects) {
        let tick_length = objects.globals.settings.tick_length();
        for ActiveBody { handle, native, extent, drift, spin, .. } in
            self.active_bodies.iter_mut().filter(|body| body.can_rest)
        {
            let body = WatchedBody {
                handle: *handle,
                native: &self.bodies[*native],
                radius: extent.radius,
                is_round: spin.is_round(),
                objects,
            };
            if let Some(delay) = drift.update(&body, tick_length) {
                self.bodies[*native].activation_mut().time_until_sleep = delay;
            }
        }
    }

    fn update_pose_dependent_joints(&mut self, objects: &Objects) {
        for handle in self.pose_dependent_joints().collect::<Vec<_>>() {
            self.update_joint(handle, objects);
        }
    }
}

fn body_builder(handle: BodyHandle, objects: &Objects) -> rapier::RigidBodyBuilder {
    let body = &objects.bodies[handle];
    let motion = &objects.motions[handle];
    let kinematic = body.kind() == BodyKind::Kinematic;
    let kind = if kinematic { rapier::RigidBodyType::KinematicVelocityBased } else { rapier::RigidBodyType::Dynamic };
    rapier::RigidBodyBuilder::new(kind)
        .pose(native::pose(motion.pose))
        .linvel(motion.linear_velocity)
        .angvel(motion.angular_velocity)
        .additional_mass_properties(objects.mass_of(handle))
        .linear_damping(if kinematic { 0.0 } else { body.desc.linear_damping })
        .angular_damping(if kinematic { 0.0 } else { body.desc.angular_damping })
        .gravity_scale(body.desc.gravity_scale)
        .locked_axes(rapier::LockedAxes::from_bits_truncate(body.desc.locked.0))
        .can_sleep(body.desc.can_sleep)
        .gyroscopic_forces_enabled(!kinematic && !body.joints.is_empty())
        .allow_fast_rotation(true)
        .user_data(user_data::from_handle(handle))
}
