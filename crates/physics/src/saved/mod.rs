//! Saving and loading. A save is frozen records that name geometry by hash and know nothing of Rapier.

mod checks;
mod records;

use std::collections::BTreeMap;

use ridge_data::stored::descriptions::{BodyDescRecord, BodyKindRecord, MotionRecord, SurfaceFeaturesRecord};
use ridge_data::stored::{Comparer, FormatError, Record, SectionWriter, Sections};
use ridge_data::{BodyHandle, ColliderHandle, ContentHash, Invalid, JointHandle, kind};
use ridge_handle::Table;
use serde::{Deserialize, Serialize};

use self::records::*;
use crate::error::Result;
use crate::geometry::Geometry;
use crate::groups::Groups;
use crate::objects::{Objects, PhysicsGlobals};
use crate::pending::PendingCalls;
use crate::rows::CollisionShape;
use crate::server::PhysicsServer;
use crate::touches::ColliderPair;

/// Names the layout and the behaviour of [`PhysicsServer::save_solver`]'s bytes. It changes with Rapier's version,
/// and with how Ridge builds what it gives Rapier.
pub const SOLVER_TAG: &str = "rapier 0.36.1, parking 7";

const MAIN_SECTION: &str = "physics";
const DRIVEN_SECTION: &str = "physics.driven";
const LEADERS_SECTION: &str = "physics.leaders";
const TURNS_SECTION: &str = "physics.turns";
const LOADS_SECTION: &str = "physics.loads";
const SURFACES_SECTION: &str = "physics.surfaces";

/// All of a simulation but its geometry and the solver's caches.
///
/// [`SavedPhysics::write`] stores the whole of it. Serde gives only the `"physics"` section, which leaves out which
/// bodies are [driven](crate::Host::drive_body) or towed, the turns of joints, the features of surfaces, and what
/// contacts bear.
#[derive(Serialize, Deserialize)]
pub struct SavedPhysics {
    globals: PhysicsGlobalsRecord,
    shapes: Table<CollisionShapeRecord, kind::Shape>,
    bodies: Table<BodyRecord, kind::Body>,
    motions: Table<MotionRecord, kind::Body>,
    characters: Table<CharacterRecord, kind::Body>,
    colliders: Table<ColliderRecord, kind::Collider>,
    joints: Table<JointRecord, kind::Joint>,
    touches: Vec<(ColliderPair, TouchRecord)>,
    #[serde(skip)]
    driven: BTreeMap<BodyHandle, BodyKindRecord>,
    /// By the body that each tows.
    #[serde(skip)]
    leaders: BTreeMap<BodyHandle, BodyHandle>,
    /// The joints whose count of turns is not zero.
    #[serde(skip)]
    turns: BTreeMap<JointHandle, i32>,
    #[serde(skip)]
    surfaces: BTreeMap<ColliderHandle, SurfaceFeaturesRecord>,
    /// What each touching pair bears, whether or not it is in the solver.
    #[serde(skip)]
    loads: Vec<(ColliderPair, ParkedLoadsRecord)>,
}

/// A body's records from both sections, as a comparer is shown them.
#[derive(Serialize)]
struct ComparedBody {
    desc: BodyDescRecord,
    owner: u64,
    driven_as: Option<BodyKindRecord>,
}

impl SavedPhysics {
    /// The tick at which it was saved.
    pub fn tick(&self) -> u64 {
        self.globals.tick
    }

    /// Adds its sections to a file.
    pub fn write(&self, file: &mut SectionWriter) {
        file.record(MAIN_SECTION, self);
        file.record(DRIVEN_SECTION, &self.driven);
        file.record(LEADERS_SECTION, &self.leaders);
        if !self.turns.is_empty() {
            file.record(TURNS_SECTION, &self.turns);
        }
        if !self.surfaces.is_empty() {
            file.record(SURFACES_SECTION, &self.surfaces);
        }
        if !self.loads.is_empty() {
            file.record(LOADS_SECTION, &self.loads);
        }
    }

    /// Takes its sections from a file.
    pub fn read(file: &mut Sections) -> Result<Self, FormatError> {
        let mut saved: Self = file.record(MAIN_SECTION)?;
        saved.driven = file.optional(DRIVEN_SECTION)?.unwrap_or_default();
        saved.leaders = file.optional(LEADERS_SECTION)?.unwrap_or_default();
        if let Some(body) = saved.driven.keys().find(|&&body| !saved.bodies.contains(body)) {
            return Err(FormatError::Damaged(format!("{body:?} is driven, but does not exist")));
        }
        saved.turns = file.optional(TURNS_SECTION)?.unwrap_or_default();
        if let Some(joint) = saved.turns.keys().find(|&&joint| !saved.joints.contains(joint)) {
            return Err(FormatError::Damaged(format!("{joint:?} has made turns, but does not exist")));
        }
        saved.surfaces = file.optional(SURFACES_SECTION)?.unwrap_or_default();
        if let Some(collider) = saved.surfaces.keys().find(|&&collider| !saved.colliders.contains(collider)) {
            return Err(FormatError::Damaged(format!("{collider:?} has a surface, but does not exist")));
        }
        saved.loads = file.optional(LOADS_SECTION)?.unwrap_or_default();
        Ok(saved)
    }

    /// Shows a comparer each part of two saves.
    pub fn compare(saves: [&Self; 2], comparer: &mut impl Comparer) {
        comparer.values("physics", saves.map(|save| &save.globals));
        comparer.tables("", saves.map(|save| &save.shapes));
        comparer.tables("", saves.map(Self::compared_bodies).each_ref());
        comparer.tables("motion", saves.map(|save| &save.motions));
        comparer.tables("character", saves.map(|save| &save.characters));
        comparer.tables("", saves.map(|save| &save.colliders));
        if saves.iter().any(|save| !save.surfaces.is_empty()) {
            comparer.tables("surface", saves.map(Self::compared_surfaces).each_ref());
        }
        comparer.tables("", saves.map(|save| &save.joints));
        comparer.values("turns", saves.map(|save| Vec::from_iter(&save.turns)).each_ref());
        comparer.values("touches", saves.map(|save| &save.touches));
    }

    fn compared_bodies(&self) -> Table<ComparedBody, kind::Body> {
        let mut bodies =
            self.bodies.map(|body| ComparedBody { desc: body.desc.clone(), owner: body.owner, driven_as: None });
        for (&body, kind) in &self.driven {
            bodies[body].driven_as = Some(kind.clone());
        }
        bodies
    }

    fn compared_surfaces(&self) -> Table<SurfaceFeaturesRecord, kind::Collider> {
        let mut surfaces = self.colliders.map(|_| SurfaceFeaturesRecord::default());
        for (&collider, features) in &self.surfaces {
            surfaces[collider] = features.clone();
        }
        surfaces
    }

    fn freeze(objects: &Objects, groups: &Groups) -> Self {
        let pending = objects.globals.pending.to_lists();
        let driven = objects.bodies.iter().filter_map(|(handle, body)| Some((handle, body.driven_as?)));
        let wound = objects.joints.iter().filter(|(_, joint)| joint.turns != 0);
        let loads_of = |pair| objects.touches.parked_loads(pair).cloned().or_else(|| groups.loads_of(pair, objects));
        let solid_pairs = objects.touches.iter().filter(|(_, touch)| touch.is_solid()).map(|(pair, _)| pair);
        Self {
            globals: PhysicsGlobalsRecord {
                tick: objects.globals.tick,
                settings: Record::freeze(&objects.globals.settings),
                pending: PendingCallsRecord {
                    bodies: pending.bodies.iter().map(|(body, calls)| (*body, Record::freeze(calls))).collect(),
                    colliders: pending.colliders.into_iter().collect(),
                    joints: pending.joints.into_iter().collect(),
                    events: Record::freeze(&pending.events),
                },
                events: Record::freeze(&objects.globals.events),
            },
            shapes: objects
                .shapes
                .map(|shape| CollisionShapeRecord { geometry: shape.geometry.hash(), released: shape.released }),
            bodies: Record::freeze(&objects.bodies),
            motions: Record::freeze(&objects.motions),
            characters: Record::freeze(&objects.characters),
            colliders: Record::freeze(&objects.colliders),
            joints: Record::freeze(&objects.joints),
            touches: objects.touches.iter().map(|(pair, touch)| (pair, Record::freeze(&touch))).collect(),
            driven: driven.map(|(handle, kind)| (handle, Record::freeze(&kind))).collect(),
            leaders: objects.bodies.iter().filter_map(|(handle, body)| Some((handle, body.leader?))).collect(),
            turns: wound.map(|(handle, joint)| (handle, joint.turns)).collect(),
            surfaces: (objects.colliders.iter())
                .filter_map(|(handle, collider)| Some((handle, SurfaceFeaturesRecord::of(&collider.desc)?)))
                .collect(),
            loads: solid_pairs.filter_map(|pair| Some((pair, Record::freeze(&loads_of(pair)?)))).collect(),
        }
    }

    /// The checked state, with an empty index.
    fn thaw(&self, shapes: Table<CollisionShape, kind::Shape>) -> Result<Objects> {
        let mut objects = Objects {
            shapes,
            bodies: self.bodies.thaw(),
            motions: self.motions.thaw(),
            characters: self.characters.thaw(),
            colliders: self.colliders.thaw(),
            joints: self.joints.thaw(),
            globals: PhysicsGlobals {
                tick: self.globals.tick,
                settings: self.globals.settings.thaw(),
                pending: self.thaw_pending(),
                events: self.globals.events.thaw(),
                towed_count: 0,
            },
            ..Objects::default()
        };
        for (&body, kind) in &self.driven {
            objects.bodies[body].driven_as = Some(kind.thaw());
        }
        for (&body, &leader) in &self.leaders {
            objects.check_leader(body, leader)?;
            objects.link_to_leader(body, Some(leader));
        }
        for (&joint, &turns) in &self.turns {
            objects.joints[joint].turns = turns;
        }
        for (&collider, features) in &self.surfaces {
            features.apply_to(&mut objects.colliders[collider].desc);
        }
        checks::check_numbers(&objects)?;
        checks::link_objects(&mut objects, self.touches.thaw())?;
        for (pair, loads) in &self.loads {
            checks::park_loads(&mut objects, *pair, loads.thaw())?;
        }
        Ok(objects)
    }

    fn thaw_pending(&self) -> PendingCalls {
        let record = &self.globals.pending;
        let mut pending = PendingCalls::default();
        for (&body, calls) in &record.bodies {
            *pending.bodies.get_or_insert(body) = calls.thaw();
            if !self.bodies.contains(body) {
                pending.forget_body(body);
            }
        }
        for &collider in &record.colliders {
            pending.mark_collider(collider);
            if !self.colliders.contains(collider) {
                pending.forget_collider(collider);
            }
        }
        for &joint in &record.joints {
            pending.mark_joint(joint);
            if !self.joints.contains(joint) {
                pending.forget_joint(joint);
            }
        }
        for event in &record.events {
            pending.queue_event(event.thaw());
        }
        pending
    }
}

/// Follows the solver's own bytes if something was freed since the last step.
const FREED_OBJECTS_MARK: u8 = 1;

impl PhysicsServer {
    /// The state in Ridge's own schema. [`PhysicsServer::shapes`] has the geometry that it names.
    pub fn save(&self) -> SavedPhysics {
        SavedPhysics::freeze(&self.objects, &self.groups)
    }

    /// The solver's caches, with which a loaded simulation goes on bit for bit. They hold no geometry.
    pub fn save_solver(&self) -> Vec<u8> {
        let mut bytes = self.groups.to_bytes();
        if self.objects.globals.pending.freed_objects {
            bytes.push(FREED_OBJECTS_MARK);
        }
        bytes
    }

    /// Makes a server from a save, checking all of it. An error's kind is `NotFound` if `geometry` lacks a shape, and
    /// otherwise `BadFile`.
    ///
    /// `solver` is what [`PhysicsServer::save_solver`] gave at the same moment, under this [`SOLVER_TAG`]. Those bytes
    /// cannot be checked, so pass them only from a source that you trust. Without them the state is the same and
    /// stacks stand as they did, but the next steps differ in their last bits.
    pub fn load(
        saved: SavedPhysics,
        geometry: impl Fn(ContentHash) -> Option<Geometry>,
        solver: Option<&[u8]>,
    ) -> Result<Self> {
        let shapes = saved.shapes.try_map(|handle, shape| match geometry(shape.geometry) {
            Some(geometry) => Ok(CollisionShape::new(geometry, shape.released)),
            None => Err(Invalid::not_found(format!(
                "the geometry of {handle:?}, {}, is missing: load the scene that it came from",
                shape.geometry
            ))),
        })?;
        let mut objects = saved.thaw(shapes).map_err(|cause| Invalid::bad_file(cause.to_string()))?;
        let mut groups = match solver {
            Some(bytes) => {
                let (groups, rest) = Groups::from_bytes(bytes, &objects)
                    .map_err(|cause| Invalid::bad_file(format!("the solver's caches cannot be read: {cause}")))?;
                objects.globals.pending.freed_objects |= rest == [FREED_OBJECTS_MARK];
                groups
            }
            None => Groups::default(),
        };
        for &(pair, _) in &saved.loads {
            if groups.solver_of_pair(pair, &objects).is_some_and(|solver| solver.contact_pair(pair).is_some()) {
                objects.touches.take_loads(pair);
            }
        }
        if groups.is_idle() {
            groups.bodies_to_add = unmarked_awake_bodies(&objects);
        }
        build_index(&mut objects, &groups);
        Ok(Self::from_parts(objects, groups))
    }
}

/// The awake bodies that no call has marked. The next step adds the marked ones to the solver in any case.
fn unmarked_awake_bodies(objects: &Objects) -> Vec<BodyHandle> {
    let bodies = objects.bodies.iter().map(|(body, _)| body);
    bodies.filter(|&body| objects.is_awake(body) && objects.globals.pending.bodies.get(body).is_none()).collect()
}

/// Indexes every collider that the solver's broad phase does not answer for.
fn build_index(objects: &mut Objects, groups: &Groups) {
    let colliders: Vec<_> = objects.colliders.iter().map(|(handle, collider)| (handle, collider.body)).collect();
    for (collider, body) in colliders {
        let is_simulated = body.is_some_and(|body| groups.has_body(body) && !objects.motions[body].asleep);
        let is_changed = objects.globals.pending.colliders.get(collider).is_some();
        if !is_simulated || objects.colliders[collider].desc.sensor || is_changed {
            objects.update_index(collider);
        }
    }
}
