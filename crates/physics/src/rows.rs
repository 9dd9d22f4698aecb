//! The rows of the simulation's tables.
//!
//! A row's serialised form is its term in the checksum, and fields that serde skips are outside that. Saves hold
//! records and not these types.

use ridge_data::stored::Record;
use ridge_data::stored::descriptions::{ColliderDescRecord, SurfaceFeaturesRecord};
use ridge_data::{BodyDesc, BodyKind, ColliderDesc, JointDesc, Motion, Vec3, digest, kind};
use ridge_data::{BodyHandle, ColliderHandle, ShapeHandle};
use ridge_handle::Handle;
use serde::{Deserialize, Serialize, Serializer};
use smallvec::SmallVec;

use crate::events::Party;
use crate::geometry::Geometry;

/// Handles in slot order, so that the list does not depend on the order in which they were added.
pub(crate) type SortedHandles<K> = SmallVec<Handle<K>, 2>;

pub(crate) fn insert_sorted<K>(list: &mut SortedHandles<K>, handle: Handle<K>) {
    if let Err(index) = list.binary_search(&handle) {
        list.insert(index, handle);
    }
}

pub(crate) fn remove_sorted<K>(list: &mut SortedHandles<K>, handle: Handle<K>) {
    if let Ok(index) = list.binary_search(&handle) {
        list.remove(index);
    }
}

#[derive(Clone, Serialize)]
pub(crate) struct CollisionShape {
    pub geometry: Geometry,
    /// The shape is freed with its last collider.
    pub released: bool,
    #[serde(skip)]
    pub users: rpds::RedBlackTreeSetSync<ColliderHandle>,
}

impl CollisionShape {
    pub fn new(geometry: Geometry, released: bool) -> Self {
        Self { geometry, released, users: Default::default() }
    }
}

#[derive(Clone, Default, Serialize)]
pub(crate) struct Body {
    pub desc: BodyDesc,
    pub owner: u64,
    /// The kind that the body acts as while only its host may move it.
    #[serde(skip)]
    pub driven_as: Option<BodyKind>,
    #[serde(skip)]
    pub colliders: SortedHandles<kind::Collider>,
    #[serde(skip)]
    pub joints: SortedHandles<kind::Joint>,
    /// Of a driven body, the leading one that tows it.
    #[serde(skip)]
    pub leader: Option<BodyHandle>,
    #[serde(skip)]
    pub towed: SortedHandles<kind::Body>,
    /// The tick of the body's last teleport. Drawing must not interpolate across one.
    #[serde(skip)]
    pub teleported: Option<u64>,
}

impl Body {
    /// The kind that the body acts as.
    #[inline]
    pub fn kind(&self) -> BodyKind {
        self.driven_as.unwrap_or(self.desc.kind)
    }

    /// Whether the body belongs in the solver while it is awake.
    pub fn can_move(&self) -> bool {
        self.desc.enabled && self.kind() != BodyKind::Static
    }

    /// Applies the rules of sleep: a static body always sleeps, one that cannot sleep never does, and a sleeping one
    /// has no velocity.
    pub fn constrain(&self, motion: Motion) -> Motion {
        if self.kind() == BodyKind::Static || (motion.asleep && self.desc.can_sleep) {
            Motion { pose: motion.pose, asleep: true, ..Motion::default() }
        } else {
            Motion { asleep: false, ..motion }
        }
    }

    /// The body's term in the checksum. Being driven counts where it changes the kind that the body acts as.
    pub fn digest(&self) -> u64 {
        let undriven = digest(self);
        if self.kind() == self.desc.kind { undriven } else { digest(&(undriven, self.kind())) }
    }
}

#[derive(Clone, Serialize)]
pub(crate) struct Collider {
    pub body: Option<BodyHandle>,
    pub shape: ShapeHandle,
    #[serde(serialize_with = "serialize_collider_desc")]
    pub desc: ColliderDesc,
    /// The colliders that this one passes through. Each of them lists this one too.
    pub ignored: SortedHandles<kind::Collider>,
    pub owner: u64,
}

/// The features of a surface count in checksums and handles only where a collider uses them.
fn serialize_collider_desc<S: Serializer>(desc: &ColliderDesc, serializer: S) -> Result<S::Ok, S::Error> {
    let record = ColliderDescRecord::freeze(desc);
    match SurfaceFeaturesRecord::of(desc) {
        Some(features) => (record, features).serialize(serializer),
        None => record.serialize(serializer),
    }
}

impl Collider {
    /// How events and hits name this collider.
    pub fn party(&self, handle: ColliderHandle, body_owner: impl FnOnce(BodyHandle) -> u64) -> Party {
        let owner = if self.owner == 0 { self.body.map_or(0, body_owner) } else { self.owner };
        Party { collider: handle, body: self.body, owner }
    }
}

/// What a joint exerts on its second body, in world space. It exerts the opposite on its first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct JointLoad {
    /// In newtons.
    pub force: Vec3,
    /// About the origin of the second frame, in newton metres.
    pub torque: Vec3,
}

#[derive(Clone, Serialize)]
pub(crate) struct Joint {
    pub bodies: [Option<BodyHandle>; 2],
    pub desc: JointDesc,
    /// The joint's load when it last left the solver.
    pub parked_load: JointLoad,
    /// The whole turns that the joint has made, if its limits need them counted.
    #[serde(skip)]
    pub turns: i32,
}

impl Joint {
    /// The joint's term in the checksum. Its turns count where there are any.
    pub fn digest(&self) -> u64 {
        let unwound = digest(self);
        if self.turns == 0 { unwound } else { digest(&(unwound, self.turns)) }
    }
}
