//! The records of the physics sections. Their layout is frozen, and their field names are the paths that a diff
//! prints. New state goes into a new section.

use std::collections::{BTreeMap, BTreeSet};

use ridge_data::stored::descriptions::{BodyDescRecord, ColliderDescRecord, FilterRecord, JointDescRecord, PoseRecord};
use ridge_data::{BodyHandle, ColliderHandle, ContentHash, JointHandle, ShapeHandle, Vec3, records};
use serde::{Deserialize, Serialize};

use crate::character::{Character, CharacterDesc};
use crate::contacts::PatchLoad;
use crate::events::{Contact, Event, EventKind, Party};
use crate::pending::PendingBody;
use crate::rows::{Body, Collider, Joint, JointLoad};
use crate::settings::Settings;
use crate::touches::{ParkedLoads, Touch};

#[derive(Serialize, Deserialize)]
pub(super) struct PhysicsGlobalsRecord {
    pub tick: u64,
    pub settings: SettingsRecord,
    pub pending: PendingCallsRecord,
    pub events: Vec<PhysicsEventRecord>,
}

/// Older saves also list objects that had been freed since the last step.
#[derive(Serialize, Deserialize)]
pub(super) struct PendingCallsRecord {
    pub bodies: BTreeMap<BodyHandle, PendingBodyRecord>,
    pub colliders: BTreeSet<ColliderHandle>,
    pub joints: BTreeSet<JointHandle>,
    pub events: Vec<PhysicsEventRecord>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct CollisionShapeRecord {
    pub geometry: ContentHash,
    pub released: bool,
}

records! {
    pub(super) struct SettingsRecord for Settings { gravity: Vec3, tick_rate: f32, solver_iterations: u32 };
    pub(super) struct PendingBodyRecord for PendingBody {
        force: Vec3,
        torque: Vec3,
        target: Option<PoseRecord>,
        halt: bool,
        rebuilt: bool,
    };

    pub(super) struct PartyRecord for Party { collider: ColliderHandle, body: Option<BodyHandle>, owner: u64 };
    pub(super) struct ContactRecord for Contact { point: Vec3, normal: Vec3, impulse: f32 };
    pub(super) enum EventKindRecord for EventKind { Touched(contact: ContactRecord), Parted, Entered, Left };
    pub(super) struct PhysicsEventRecord for Event { kind: EventKindRecord, parties: [PartyRecord; 2] };
    pub(super) enum TouchRecord for Touch { Solid(contact: ContactRecord), Senses, Sensed };
    pub(super) struct PatchLoadRecord for PatchLoad { normal: Vec3, friction: Vec3, twist: f32, points: Vec<(Vec3, f32)> };
    pub(super) struct ParkedLoadsRecord for ParkedLoads { patches: Vec<PatchLoadRecord>, inverse_mass: f32 };

    pub(super) struct BodyRecord for Body { desc: BodyDescRecord, owner: u64 }
        except { driven_as, colliders, joints, leader, towed, teleported };
    pub(super) struct CharacterDescRecord for CharacterDesc {
        height: f32,
        radius: f32,
        step_height: f32,
        max_slope: f32,
        snap_distance: f32,
        mass: f32,
        filter: FilterRecord,
    };
    pub(super) struct CharacterRecord for Character {
        desc: CharacterDescRecord,
        footing: Option<(BodyHandle, PoseRecord)>,
    };
    pub(super) struct ColliderRecord for Collider {
        body: Option<BodyHandle>,
        shape: ShapeHandle,
        desc: ColliderDescRecord,
        ignored: Vec<ColliderHandle>,
        owner: u64,
    };
    pub(super) struct JointLoadRecord for JointLoad { force: Vec3, torque: Vec3 };
    pub(super) struct JointRecord for Joint {
        bodies: [Option<BodyHandle>; 2],
        desc: JointDescRecord,
        parked_load: JointLoadRecord,
    } except { turns };
}
