//! The state of the simulation, in Ridge's own terms. Fields that serde skips are derived from the others, and so
//! are in neither checksums nor stored files.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use ridge_data::kind;
use ridge_data::{BodyDesc, BodyKind, Bounds, ColliderDesc, Invalid, JointDesc, Motion, Number, Pose, Vec3, require};
use ridge_data::{BodyHandle, ColliderHandle, JointHandle, ShapeHandle};
use ridge_handle::{Handle, Table};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::index::Index;
use crate::touches::Touches;
use crate::{CharacterDesc, Event, Geometry, JointLoad};

/// What holds for the whole simulation. It is rewound with the rest.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// In m/s²; by default 9.81 down.
    pub gravity: Vec3,
    /// Steps in a simulated second; by default 60.
    pub tick_rate: f32,
    /// Substeps of the solver in each step; by default 4. More make stacks and joints stiffer.
    pub solver_iterations: u32,
}

impl Settings {
    /// The length of a step, in seconds.
    pub fn tick_length(&self) -> f32 {
        1.0 / self.tick_rate
    }

    pub(crate) fn check(&self) -> Result<(), Invalid> {
        self.gravity.finite("gravity")?;
        self.tick_rate.within(1.0..=10_000.0, "the tick rate")?;
        let iterations = self.solver_iterations;
        require!((1..=256).contains(&iterations), "solver iterations are {iterations}, but must be from 1 to 256");
        Ok(())
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self { gravity: Vec3::new(0.0, -9.81, 0.0), tick_rate: 60.0, solver_iterations: 4 }
    }
}

/// A few handles in slot order, so that the list does not depend on the order in which they were added.
pub(crate) type Few<K> = SmallVec<[Handle<K>; 2]>;

pub(crate) fn set_member<K>(list: &mut Few<K>, handle: Handle<K>, member: bool) {
    match (list.binary_search(&handle), member) {
        (Err(at), true) => list.insert(at, handle),
        (Ok(at), false) => _ = list.remove(at),
        _ => {}
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Shape<G = Geometry> {
    pub geometry: G,
    /// It is freed with its last collider.
    pub released: bool,
    #[serde(skip)]
    pub users: rpds::RedBlackTreeSetSync<ColliderHandle>,
}

impl<G> Shape<G> {
    pub fn new(geometry: G, released: bool) -> Self {
        Self { geometry, released, users: Default::default() }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Body {
    pub desc: BodyDesc,
    pub owner: u64,
    /// While its host alone moves it, the kind that it acts as. See [`Host::drive_body`](crate::Host::drive_body).
    #[serde(skip)]
    pub driven_as: Option<BodyKind>,
    #[serde(skip)]
    pub colliders: Few<kind::Collider>,
    #[serde(skip)]
    pub joints: Few<kind::Joint>,
    /// The tick of its last teleport. This is for drawing, which must not smear across one.
    #[serde(skip)]
    pub teleported: Option<u64>,
}

impl Body {
    /// The kind that it acts as.
    #[inline]
    pub fn kind(&self) -> BodyKind {
        self.driven_as.unwrap_or(self.desc.kind)
    }

    /// A static body is always asleep, a body that cannot sleep never is, and a sleeping one is still.
    pub fn constrain(&self, motion: Motion) -> Motion {
        if self.kind() == BodyKind::Static || (motion.asleep && self.desc.can_sleep) {
            Motion { pose: motion.pose, asleep: true, ..Motion::default() }
        } else {
            Motion { asleep: false, ..motion }
        }
    }

    /// Its term in the checksum.
    pub fn digest(&self) -> u64 {
        let own = ridge_data::digest(self);
        if self.kind() == self.desc.kind { own } else { ridge_data::digest(&(own, self.kind())) }
    }

    /// Whether it belongs in the solver while it is awake.
    pub fn can_move(&self) -> bool {
        self.desc.enabled && self.kind() != BodyKind::Static
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Collider {
    pub body: Option<BodyHandle>,
    pub shape: ShapeHandle,
    pub desc: ColliderDesc,
    /// Each of these lists this one in turn.
    pub ignored: Few<kind::Collider>,
    pub owner: u64,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Joint {
    pub bodies: [Option<BodyHandle>; 2],
    pub desc: JointDesc,
    /// What it carried when it last left the solver.
    pub parked_load: JointLoad,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Character {
    pub desc: CharacterDesc,
    /// The body that it stands on, and where that was at the time.
    pub footing: Option<(BodyHandle, Pose)>,
}

/// What calls have asked of a body for the next step.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Nudge {
    pub force: Vec3,
    pub torque: Vec3,
    /// Where a kinematic body is to be after the step.
    pub target: Option<Pose>,
    /// Its velocity only served to reach the last target.
    pub halt: bool,
    /// Its parameters or colliders changed, so the solver needs it anew.
    pub rebuilt: bool,
}

/// The objects that calls have touched since the last step. Some may have been freed since.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Pending {
    pub bodies: BTreeMap<BodyHandle, Nudge>,
    pub colliders: BTreeSet<ColliderHandle>,
    pub joints: BTreeSet<JointHandle>,
    /// The ends of freed colliders' touches.
    pub events: Vec<Event>,
}

impl Pending {
    pub fn is_empty(&self) -> bool {
        self.bodies.is_empty() && self.colliders.is_empty() && self.joints.is_empty() && self.events.is_empty()
    }
}

/// The part of the state that is not in tables, and is cheap to clone as it is.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Loose {
    pub tick: u64,
    pub settings: Settings,
    pub pending: Arc<Pending>,
    /// Of the last step.
    pub events: Arc<Vec<Event>>,
}

#[derive(Default)]
pub(crate) struct Objects {
    pub shapes: Table<Shape, kind::Shape>,
    pub bodies: Table<Body, kind::Body>,
    /// Apart from `bodies`, because a step writes these and nothing else.
    pub motions: Table<Motion, kind::Body>,
    pub characters: Table<Character, kind::Body>,
    pub colliders: Table<Collider, kind::Collider>,
    pub joints: Table<Joint, kind::Joint>,
    pub touches: Touches,
    pub index: Index,
    pub loose: Loose,
}

impl Objects {
    pub fn pending(&mut self) -> &mut Pending {
        Arc::make_mut(&mut self.loose.pending)
    }

    /// Brings a body to the next step's notice.
    pub fn nudge(&mut self, body: BodyHandle) -> &mut Nudge {
        self.pending().bodies.entry(body).or_default()
    }

    pub fn wake(&mut self, body: BodyHandle) {
        if self.bodies[body].can_move() {
            if self.motions[body].asleep {
                self.motions[body].asleep = false;
            }
            self.nudge(body);
        }
    }

    /// The kind of a collider's body; static if it has none.
    pub fn kind_of(&self, collider: &Collider) -> BodyKind {
        collider.body.map_or(BodyKind::Static, |body| self.bodies[body].kind())
    }

    pub fn is_active(&self, collider: &Collider) -> bool {
        collider.desc.enabled && collider.body.is_none_or(|body| self.bodies[body].desc.enabled)
    }

    pub fn geometry(&self, collider: &Collider) -> &Geometry {
        &self.shapes[collider.shape].geometry
    }

    pub fn pose_of(&self, collider: &Collider) -> Pose {
        collider.body.map_or(collider.desc.pose, |body| self.motions[body].pose * collider.desc.pose)
    }

    pub fn bounds_of(&self, collider: &Collider) -> Bounds {
        self.geometry(collider).bounds(self.pose_of(collider))
    }

    /// A joint's frames in world space.
    pub fn frames_of(&self, joint: &Joint) -> [Pose; 2] {
        [0, 1].map(|side| {
            joint.bodies[side].map_or(Pose::IDENTITY, |body| self.motions[body].pose) * joint.desc.frames[side]
        })
    }

    /// Whether the rules let two active colliders touch, wherever they are. Rapier is set up to agree with this.
    pub fn may_touch(&self, first: ColliderHandle, second: ColliderHandle) -> bool {
        let (a, b) = (&self.colliders[first], &self.colliders[second]);
        if a.body == b.body || !a.desc.filter.meets(b.desc.filter) || a.ignored.binary_search(&second).is_ok() {
            return false;
        }
        let kinds = [self.kind_of(a), self.kind_of(b)];
        if a.desc.sensor || b.desc.sensor {
            return a.desc.sensor != b.desc.sensor && kinds != [BodyKind::Static; 2];
        }
        let kept_apart = a.body.zip(b.body).is_some_and(|(one, other)| {
            let [own, theirs] = [one, other].map(|body| &self.bodies[body].joints);
            let mut joints =
                std::cmp::min_by_key(own, theirs, |joints| joints.len()).iter().map(|&joint| &self.joints[joint]);
            joints.any(|joint| !joint.desc.collide && joint.bodies.contains(&a.body) && joint.bodies.contains(&b.body))
        });
        kinds.contains(&BodyKind::Dynamic) && !kept_apart
    }

    /// Whether two colliders are within a distance of each other.
    pub fn are_within(&self, first: ColliderHandle, second: ColliderHandle, gap: f32) -> bool {
        let [a, b] = [first, second].map(|handle| &self.colliders[handle]);
        crate::pairs::are_within((self.geometry(a), self.pose_of(a)), (self.geometry(b), self.pose_of(b)), gap)
    }

    /// Puts a collider in the index where it now is, or takes it out if it is not active.
    pub fn refile(&mut self, handle: ColliderHandle) {
        let collider = &self.colliders[handle];
        if self.is_active(collider) {
            self.index.file(handle, self.bounds_of(collider), collider.desc.sensor);
        } else {
            self.index.unfile(handle);
        }
    }

    /// The colliders of a body, to go through while the objects change.
    pub fn colliders_of(&self, body: BodyHandle) -> Few<kind::Collider> {
        self.bodies[body].colliders.clone()
    }
}
