//! The state of the simulation in Ridge's own terms, and what can be read from it without the solver.

use std::sync::Arc;

use ridge_data::{BodyHandle, BodyKind, Bounds, ColliderHandle, Motion, Pose, kind};
use ridge_handle::Table;

use crate::character::Character;
use crate::events::{Event, Party};
use crate::geometry::Geometry;
use crate::index::ColliderIndex;
use crate::pair_tests::{self, PosedGeometry};
use crate::pending::PendingCalls;
use crate::rows::{Body, Collider, CollisionShape, Joint, SortedHandles};
use crate::settings::Settings;
use crate::touches::Touches;

/// The part of the state that is not in tables, and is cheap to clone as it is.
#[derive(Clone, Default)]
pub(crate) struct PhysicsGlobals {
    pub tick: u64,
    pub settings: Settings,
    pub pending: PendingCalls,
    /// The events of the last step.
    pub events: Arc<Vec<Event>>,
    /// How many bodies have a leader.
    pub towed_count: usize,
}

#[derive(Default)]
pub(crate) struct Objects {
    pub shapes: Table<CollisionShape, kind::Shape>,
    pub bodies: Table<Body, kind::Body>,
    /// Motions are apart from `bodies`, because a step writes these and little else.
    pub motions: Table<Motion, kind::Body>,
    pub characters: Table<Character, kind::Body>,
    pub colliders: Table<Collider, kind::Collider>,
    pub joints: Table<Joint, kind::Joint>,
    pub touches: Touches,
    pub index: ColliderIndex,
    pub globals: PhysicsGlobals,
}

impl Objects {
    /// The kind of a collider's body; static if it has none.
    pub fn kind_of(&self, collider: &Collider) -> BodyKind {
        collider.body.map_or(BodyKind::Static, |body| self.bodies[body].kind())
    }

    pub fn is_static(&self, collider: ColliderHandle) -> bool {
        self.kind_of(&self.colliders[collider]) == BodyKind::Static
    }

    /// Whether a collider and its body are both enabled.
    pub fn is_enabled(&self, collider: &Collider) -> bool {
        collider.desc.enabled && collider.body.is_none_or(|body| self.bodies[body].desc.enabled)
    }

    /// A collider's body, if that can move.
    pub fn movable_body(&self, collider: ColliderHandle) -> Option<BodyHandle> {
        self.colliders[collider].body.filter(|&body| self.bodies[body].can_move())
    }

    /// A collider's body, if that is asleep and can be woken.
    pub fn sleeping_body(&self, collider: ColliderHandle) -> Option<BodyHandle> {
        self.movable_body(collider).filter(|&body| self.motions[body].asleep)
    }

    pub fn geometry(&self, collider: &Collider) -> &Geometry {
        &self.shapes[collider.shape].geometry
    }

    pub fn pose_of(&self, collider: &Collider) -> Pose {
        collider.body.map_or(collider.desc.pose, |body| self.motions[body].pose * collider.desc.pose)
    }

    pub fn posed_geometry(&self, handle: ColliderHandle) -> PosedGeometry<'_> {
        let collider = &self.colliders[handle];
        PosedGeometry { geometry: self.geometry(collider), pose: self.pose_of(collider) }
    }

    pub fn bounds_of(&self, collider: ColliderHandle) -> Bounds {
        self.posed_geometry(collider).bounds()
    }

    pub fn party(&self, collider: ColliderHandle) -> Party {
        self.colliders[collider].party(collider, |body| self.bodies[body].owner)
    }

    /// The solid colliders that a body touched in the last step.
    pub fn colliders_touching(&self, body: BodyHandle) -> impl Iterator<Item = ColliderHandle> {
        self.bodies[body].colliders.iter().flat_map(|&own| self.touches.in_contact_with(own))
    }

    /// Whether a body exists, can move and is not asleep.
    pub fn is_awake(&self, body: BodyHandle) -> bool {
        self.bodies.find(body).is_some_and(Body::can_move) && !self.motions[body].asleep
    }

    /// A body's enabled colliders that are solid.
    pub fn solids_of(&self, body: BodyHandle) -> impl Iterator<Item = ColliderHandle> {
        self.enabled_colliders_of(body, false)
    }

    /// A body's enabled colliders that are sensors.
    pub fn sensors_of(&self, body: BodyHandle) -> impl Iterator<Item = ColliderHandle> {
        self.enabled_colliders_of(body, true)
    }

    fn enabled_colliders_of(&self, body: BodyHandle, sensors: bool) -> impl Iterator<Item = ColliderHandle> {
        self.bodies[body].colliders.iter().copied().filter(move |&own| {
            let desc = &self.colliders[own].desc;
            desc.enabled && desc.sensor == sensors
        })
    }

    /// A copy of a body's list of colliders, to go through while the objects change.
    pub fn colliders_of(&self, body: BodyHandle) -> SortedHandles<kind::Collider> {
        self.bodies[body].colliders.clone()
    }

    /// A copy of a body's list of joints, to go through while the objects change.
    pub fn joints_of(&self, body: BodyHandle) -> SortedHandles<kind::Joint> {
        self.bodies[body].joints.clone()
    }

    /// A joint's frames in world space.
    pub fn frames_of(&self, joint: &Joint) -> [Pose; 2] {
        [0, 1].map(|side| {
            joint.bodies[side].map_or(Pose::IDENTITY, |body| self.motions[body].pose) * joint.desc.frames[side]
        })
    }

    /// A collider's shape as it would lie with its body in another pose.
    pub fn geometry_on(&self, handle: ColliderHandle, body_pose: Pose) -> PosedGeometry<'_> {
        let collider = &self.colliders[handle];
        PosedGeometry { geometry: self.geometry(collider), pose: body_pose * collider.desc.pose }
    }

    /// Whether the rules let two enabled colliders touch, wherever they are. Rapier is set up to agree with this.
    pub fn may_touch(&self, first: ColliderHandle, second: ColliderHandle) -> bool {
        let [a, b] = [first, second].map(|handle| &self.colliders[handle]);
        if self.are_one_assembly(a.body, b.body) || !a.desc.meets(&b.desc) || a.ignored.binary_search(&second).is_ok() {
            return false;
        }
        let kinds = [self.kind_of(a), self.kind_of(b)];
        if a.desc.sensor || b.desc.sensor {
            return a.desc.sensor != b.desc.sensor && kinds != [BodyKind::Static; 2];
        }
        kinds.contains(&BodyKind::Dynamic)
            && !a.body.zip(b.body).is_some_and(|(a, b)| self.joint_disables_contact(a, b))
    }

    fn joint_disables_contact(&self, first: BodyHandle, second: BodyHandle) -> bool {
        let [a, b] = [first, second].map(|body| &self.bodies[body].joints);
        let shorter_list = if a.len() <= b.len() { a } else { b };
        shorter_list.iter().any(|&handle| {
            let joint = &self.joints[handle];
            !joint.desc.collide && joint.bodies.contains(&Some(first)) && joint.bodies.contains(&Some(second))
        })
    }

    /// Whether two colliders are within a distance of each other.
    pub fn are_within(&self, first: ColliderHandle, second: ColliderHandle, gap: f32) -> bool {
        pair_tests::are_within(self.posed_geometry(first), self.posed_geometry(second), gap)
    }
}
