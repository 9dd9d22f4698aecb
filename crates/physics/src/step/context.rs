//! What the stages of a step share.

use ridge_data::{BodyHandle, ColliderHandle, Pose};
use rustc_hash::FxHashMap;

use crate::events::Event;
use crate::groups::Groups;
use crate::objects::Objects;
use crate::solver::{Drowsiness, Orders};
use crate::touches::ColliderPair;

pub(super) struct StepContext<'a> {
    pub objects: &'a mut Objects,
    pub groups: &'a mut Groups,
    /// For each group, until the solvers have run.
    pub orders: Vec<Orders>,
    pub tick_length: f32,
    /// Of the bodies whose solver has been dropped, until they have another.
    pub drowsiness: FxHashMap<BodyHandle, Drowsiness>,
    /// The queue of bodies that should be awake. It may name some that are, or that cannot move.
    pub bodies_to_add: Vec<BodyHandle>,
    /// Pairs that may have begun or ceased to touch.
    pub changed_pairs: Vec<ColliderPair>,
    /// Colliders that may have entered or left a sensor, and sensors that may have moved.
    pub sensor_candidates: Vec<ColliderHandle>,
    pub events: Vec<Event>,
}

/// A body, with where it was before the step.
#[derive(Clone, Copy)]
pub(super) struct MovedBody {
    pub handle: BodyHandle,
    pub start_pose: Pose,
}
