//! Rapier, holding the awake bodies and the static colliders near them, and the maps between its handles and Ridge's.
//!
//! This is a cache: it decides the last bits of the next step, but the world is whole without it. Between steps it
//! has no unprocessed changes, which Rapier would not serialise.

mod constraints;
mod hooks;
mod loads;
mod stored;

use std::collections::{BTreeMap, BTreeSet};

use rapier3d::prelude as rapier;
use ridge_data::{BodyHandle, BodyKind, Bounds, ColliderHandle, JointHandle, Motion, Pose, ShapeDesc, Vec3};
use ridge_handle::{Handle, Kind};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

pub use loads::JointLoad;

use crate::inertia::weightless;
use crate::objects::{Nudge, Objects};
use crate::touches::Pair;
use crate::{Contact, native};

/// In m/s. Rapier's own limit of 400 would slow a rifle's bullet.
const TOP_SPEED: f32 = 10_000.0;

/// Rapier's scratch memory, which no snapshot keeps.
#[derive(Default)]
pub(crate) struct Workspace {
    pipeline: rapier::PhysicsPipeline,
    ccd: rapier::CCDSolver,
}

/// A body in the solver.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Resident {
    pub handle: BodyHandle,
    native: rapier::RigidBodyHandle,
    /// No point of its colliders is farther than this from its origin.
    pub radius: f32,
    /// Where it was when it last looked at what is parked around it.
    pub anchor: Pose,
    /// What it saw then may not cover the next step.
    pub must_look: bool,
    /// It has a sensor, or saw one.
    pub senses: bool,
}

#[derive(Clone, Serialize, Deserialize)]
struct Link {
    natives: SmallVec<[rapier::ImpulseJointHandle; 2]>,
    /// Its constraints depend on the bodies' poses, and are made again for each step.
    steered: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Solver {
    islands: rapier::IslandManager,
    broad_phase: rapier::BroadPhaseBvh,
    narrow_phase: rapier::NarrowPhase,
    bodies: rapier::RigidBodySet,
    colliders: rapier::ColliderSet,
    joints: rapier::ImpulseJointSet,
    /// The fixed body at the origin that stands for the world and for static bodies in joints.
    ground: Option<rapier::RigidBodyHandle>,
    /// The length of the last step's substeps.
    substep: f32,

    pub residents: Vec<Resident>,
    pub statics: BTreeSet<ColliderHandle>,
    links: BTreeMap<JointHandle, Link>,
    /// Fell asleep in the last step, and leave at the start of the next.
    pub dozed: Vec<BodyHandle>,
    /// Awake but not in the solver, because the world was loaded without one.
    pub unseated: Vec<BodyHandle>,
    /// The most bodies and colliders held at once. Rapier's arenas never shrink, so a clone costs this.
    peak: usize,
    #[serde(skip)]
    seats: FxHashMap<BodyHandle, u32>,
    #[serde(skip)]
    native_colliders: FxHashMap<ColliderHandle, rapier::ColliderHandle>,
}

/// Rapier's objects carry their Ridge handles.
fn handle_in<K: Kind>(user_data: u128) -> Handle<K> {
    Handle::from_bits(user_data as u64).unwrap_or_default()
}

impl Solver {
    pub fn load(&self) -> (usize, usize) {
        (self.residents.len(), self.colliders.len())
    }

    pub fn is_idle(&self) -> bool {
        self.load() == (0, 0) && self.unseated.is_empty()
    }

    pub fn seat(&self, body: BodyHandle) -> Option<usize> {
        self.seats.get(&body).map(|&seat| seat as usize)
    }

    pub fn holds(&self, collider: ColliderHandle) -> bool {
        self.native_colliders.contains_key(&collider)
    }

    pub fn is_linked(&self, joint: JointHandle) -> bool {
        self.links.contains_key(&joint)
    }

    /// Whether starting afresh would make clones much cheaper, once `leaving` bodies have gone.
    pub fn is_mostly_empty(&self, leaving: usize) -> bool {
        let staying = (self.bodies.len() + self.colliders.len()).saturating_sub(2 * leaving);
        self.peak > 2 * staying + 64
    }

    /// Adds a body with its solid colliders.
    pub fn admit(&mut self, handle: BodyHandle, objects: &Objects) {
        let (body, motion) = (&objects.bodies[handle], &objects.motions[handle]);
        let kinematic = body.kind() == BodyKind::Kinematic;
        let kind =
            if kinematic { rapier::RigidBodyType::KinematicVelocityBased } else { rapier::RigidBodyType::Dynamic };
        // Rapier holds a body to an eighth of a turn in a step, lest it swing through a wall. That would brake a wheel.
        let rolls = |&part: &ColliderHandle| {
            matches!(
                objects.geometry(&objects.colliders[part]).desc(),
                ShapeDesc::Sphere { .. } | ShapeDesc::Cylinder { .. }
            )
        };
        let builder = rapier::RigidBodyBuilder::new(kind)
            .pose(native::pose(motion.pose))
            .linvel(motion.linear_velocity)
            .angvel(motion.angular_velocity)
            .additional_mass_properties(objects.mass_of(handle))
            .linear_damping(if kinematic { 0.0 } else { body.desc.linear_damping })
            .angular_damping(if kinematic { 0.0 } else { body.desc.angular_damping })
            .gravity_scale(body.desc.gravity_scale)
            .locked_axes(rapier::LockedAxes::from_bits_truncate(body.desc.locked.0))
            .can_sleep(body.desc.can_sleep)
            .ccd_enabled(body.desc.bullet)
            .gyroscopic_forces_enabled(!kinematic)
            .allow_fast_rotation(kinematic || !body.joints.is_empty() || body.colliders.iter().all(rolls))
            .user_data(handle.to_bits().into());
        // Never zero, so that a runaway spin is noticed even in a body that has no collider.
        let (native, mut radius) = (self.bodies.insert(builder), 1e-3f32);
        for &part in &body.colliders {
            let collider = &objects.colliders[part];
            if collider.desc.enabled {
                radius = radius.max(collider.desc.pose.translation.length() + objects.geometry(collider).radius());
                if !collider.desc.sensor {
                    let built = weightless(hooks::collider(part, objects), collider.desc.pose);
                    self.native_colliders
                        .insert(part, self.colliders.insert_with_parent(built, native, &mut self.bodies));
                }
            }
        }
        self.seats.insert(handle, self.residents.len() as u32);
        self.residents.push(Resident { handle, native, radius, anchor: motion.pose, must_look: true, senses: false });
    }

    /// Takes a body out with its colliders and joints, if it is in.
    pub fn evict(&mut self, handle: BodyHandle) {
        let Some(seat) = self.seats.remove(&handle) else { return };
        let native = self.residents.swap_remove(seat as usize).native;
        self.seats.extend(self.residents.get(seat as usize).map(|moved| (moved.handle, seat)));
        for &collider in self.bodies[native].colliders() {
            self.native_colliders.remove(&handle_in(self.colliders[collider].user_data));
        }
        for (_, _, _, joint) in self.joints.attached_joints(native) {
            self.links.remove(&handle_in(joint.data.user_data));
        }
        let (multibodies, soft) = &mut Default::default();
        self.bodies.remove(native, &mut self.islands, &mut self.colliders, &mut self.joints, multibodies, soft, true);
    }

    pub fn admit_static(&mut self, handle: ColliderHandle, objects: &Objects) {
        if self.statics.insert(handle) {
            let pose = native::pose(objects.pose_of(&objects.colliders[handle]));
            self.native_colliders
                .insert(handle, self.colliders.insert(hooks::collider(handle, objects).position(pose)));
        }
    }

    pub fn evict_static(&mut self, handle: ColliderHandle) {
        if let Some(native) = self.statics.remove(&handle).then(|| self.native_colliders.remove(&handle)).flatten() {
            self.colliders.remove(native, &mut self.islands, &mut self.bodies, &mut Default::default(), false);
        }
    }

    /// Adds a joint. Each of its bodies that can move is already in.
    pub fn link(&mut self, handle: JointHandle, objects: &Objects) {
        let [first, second] = objects.joints[handle].bodies.map(|body| match body.and_then(|body| self.seat(body)) {
            Some(seat) => self.residents[seat].native,
            None => *self.ground.get_or_insert_with(|| self.bodies.insert(rapier::RigidBodyBuilder::fixed())),
        });
        let (parts, steered) = constraints::of(handle, objects);
        let natives = parts.into_iter().map(|part| self.joints.insert(first, second, part, true)).collect();
        self.links.insert(handle, Link { natives, steered });
    }

    pub fn unlink(&mut self, handle: JointHandle) {
        self.links
            .remove(&handle)
            .into_iter()
            .flat_map(|link| link.natives)
            .for_each(|native| _ = self.joints.remove(native, true));
    }

    /// Tells a resident what calls have done to it.
    pub fn apply(&mut self, seat: usize, motion: &Motion, nudge: &Nudge) {
        let body = &mut self.bodies[self.residents[seat].native];
        if native::from_pose(body.position()) != motion.pose {
            body.set_position(native::pose(motion.pose), true);
        }
        body.set_vels(
            rapier::RigidBodyVelocity { linvel: motion.linear_velocity, angvel: motion.angular_velocity },
            true,
        );
        body.reset_forces(false);
        body.reset_torques(false);
        body.add_force(nudge.force, false);
        body.add_torque(nudge.torque, false);
        body.wake_up(true);
    }

    /// Steps Rapier, and returns the pairs whose contact began or ended.
    pub fn step(&mut self, objects: &Objects, workspace: &mut Workspace) -> Vec<Pair> {
        for (&handle, link) in self.links.iter().filter(|(_, link)| link.steered) {
            for (&native, mut part) in link.natives.iter().zip(constraints::of(handle, objects).0) {
                // The impulses are kept, since the step in which a joint falls asleep does not solve it.
                let old = &mut self.joints.get_mut(native, false).expect("a link's joints are in the set").data;
                for axis in 0..6 {
                    (part.limits[axis].impulse, part.motors[axis].impulse) =
                        (old.limits[axis].impulse, old.motors[axis].impulse);
                }
                *old = part;
            }
        }
        let settings = objects.loose.settings;
        let (dt, num_solver_iterations) = (settings.tick_length(), settings.solver_iterations as usize);
        let parameters = rapier::IntegrationParameters {
            dt,
            num_solver_iterations,
            normalized_max_linear_velocity: TOP_SPEED,
            ..Default::default()
        };
        let (changes, (multibodies, soft)) = (hooks::Changes::default(), &mut Default::default());
        workspace.pipeline.step(
            settings.gravity,
            &parameters,
            &mut self.islands,
            &mut self.broad_phase,
            &mut self.narrow_phase,
            &mut self.bodies,
            &mut self.colliders,
            &mut self.joints,
            multibodies,
            soft,
            &mut workspace.ccd,
            &hooks::Rules(objects),
            &changes,
        );
        self.substep = dt / num_solver_iterations as f32;
        self.peak = self.peak.max(self.bodies.len() + self.colliders.len());
        changes.into_pairs()
    }

    /// Each resident, with its motion as Rapier has it.
    #[inline]
    pub fn outcomes(&mut self) -> impl Iterator<Item = (&mut Resident, Motion)> {
        self.residents.iter_mut().map(|resident| {
            let body = &self.bodies[resident.native];
            let pose = native::from_pose(body.position());
            // Rapier disables a body whose numbers have overflowed, at its last finite pose.
            let motion = if body.is_sleeping() || !body.is_enabled() {
                Motion { pose, asleep: true, ..Motion::default() }
            } else {
                Motion { pose, linear_velocity: body.linvel(), angular_velocity: body.angvel(), asleep: false }
            };
            (resident, motion)
        })
    }

    /// The colliders of residents whose padded boxes, as of the last step, are `wanted`.
    pub fn moving_colliders(&self, wanted: impl Fn(Bounds) -> bool) -> impl Iterator<Item = ColliderHandle> {
        self.moving(wanted).map(|collider| handle_in(collider.user_data))
    }

    /// The bodies of those colliders.
    pub fn bodies_near(&self, region: Bounds) -> impl Iterator<Item = BodyHandle> {
        let parents = self.moving(move |bounds| bounds.meets(region)).filter_map(rapier::Collider::parent);
        parents.map(|parent| handle_in(self.bodies[parent].user_data))
    }

    fn moving(&self, wanted: impl Fn(Bounds) -> bool) -> impl Iterator<Item = &rapier::Collider> {
        let dispatcher = self.narrow_phase.query_dispatcher();
        let bvh = self.broad_phase.as_query_pipeline(dispatcher, &self.bodies, &self.colliders, Default::default()).bvh;
        let leaves = bvh.leaves(move |node| wanted(Bounds { min: node.mins(), max: node.maxs() }));
        leaves
            .filter_map(|leaf| Some(self.colliders.get_unknown_gen(leaf)?.0))
            .filter(|collider| collider.parent().is_some())
    }

    /// How a pair touched in the last step, if it was in the solver and did.
    pub fn contact(&self, [a, b]: Pair) -> Option<Contact> {
        let (first, second) = (*self.native_colliders.get(&a)?, *self.native_colliders.get(&b)?);
        // Rapier goes through every pair of the one that is named first, and the ground may have thousands.
        let pair = match self.colliders[first].parent() {
            Some(_) => self.narrow_phase.contact_pair(first, second)?,
            None => self.narrow_phase.contact_pair(second, first)?,
        };
        let pressing = pair.solver_manifolds().iter().filter(|manifold| !manifold.data.solver_contacts.is_empty());
        let load =
            |manifold: &rapier::ContactManifold| manifold.points.iter().map(|point| point.data.impulse).sum::<f32>();
        let manifold = pressing.max_by(|a, b| load(a).total_cmp(&load(b)))?;

        // Bodies have moved since the contact was found, so a static side tells best where it is.
        let on_second = self.colliders[pair.collider2].parent().is_none();
        let body = self.colliders[if on_second { pair.collider2 } else { pair.collider1 }]
            .parent()
            .map(|body| &self.bodies[body]);
        let points = &manifold.data.solver_contacts;
        let anchor = points.iter().map(|point| if on_second { point.anchor2 } else { point.anchor1 }).sum::<Vec3>()
            / points.len() as f32;
        let point = body.map_or(anchor, |body| body.center_of_mass() + *body.rotation() * anchor);
        let contact = Contact { point, normal: manifold.data.normal, impulse: pair.total_impulse_magnitude() };
        Some(if pair.collider1 == first { contact } else { contact.flipped() })
    }
}
