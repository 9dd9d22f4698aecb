//! The simulation in Ridge's own schema: plain data that names geometry by hash and knows nothing of Rapier.

use ridge_data::stored::descriptions::BodyKindRecord;
use ridge_data::stored::{Comparer, FormatError, Record, SectionWriter, Sections};
use ridge_data::{BodyKind, ContentHash, Invalid, Motion, Number, kind, require};
use ridge_handle::Table;
use serde::{Deserialize, Serialize};

use crate::objects::{Body, Character, Collider, Joint, Loose, Objects, Shape, set_member};
use crate::solver::Solver;
use crate::touches::{Pair, Touch};
use crate::{Geometry, PhysicsServer, Result};

/// Names the layout and the behaviour of [`PhysicsServer::save_solver`]'s bytes. It changes with Rapier's version,
/// and with how Ridge builds what it gives Rapier.
pub const SOLVER_TAG: &str = "rapier 0.36.1, parking 3";

/// All of a simulation but its geometry and the solver's caches, to serialise.
#[derive(Serialize, Deserialize)]
pub struct SavedPhysics {
    loose: Loose,
    shapes: Table<Shape<ContentHash>, kind::Shape>,
    bodies: Table<Body, kind::Body>,
    motions: Table<Motion, kind::Body>,
    characters: Table<Character, kind::Body>,
    colliders: Table<Collider, kind::Collider>,
    joints: Table<Joint, kind::Joint>,
    touches: Vec<(Pair, Touch)>,
}

impl SavedPhysics {
    /// The tick at which it was saved.
    pub fn tick(&self) -> u64 {
        self.loose.tick
    }

    /// Adds its sections to a file.
    pub fn write(&self, file: &mut SectionWriter) {
        file.record("physics", self);
        let driven = self.bodies.iter().filter_map(|(handle, body)| Some((handle, body.driven_as?)));
        let driven: Vec<_> = driven.map(|(handle, kind)| (handle, BodyKindRecord::freeze(&kind))).collect();
        file.record("physics.driven", &driven);
    }

    /// Takes its sections from a file.
    pub fn read(file: &mut Sections) -> Result<Self, FormatError> {
        let mut saved: Self = file.record("physics")?;
        let driven: Vec<(ridge_data::BodyHandle, BodyKindRecord)> =
            file.optional("physics.driven")?.unwrap_or_default();
        for (handle, kind) in driven {
            let body = saved.bodies.get_mut(handle).map_err(|cause| FormatError::Damaged(cause.to_string()))?;
            body.driven_as = Some(kind.thaw());
        }
        Ok(saved)
    }

    /// The length of the `"physics"` section that these bytes begin with, for files from before sections had tags.
    pub fn untagged_length(bytes: &[u8]) -> Option<usize> {
        postcard::take_from_bytes::<Self>(bytes).ok().map(|(_, rest)| bytes.len() - rest.len())
    }

    /// Shows a comparer each part of two saves.
    pub fn compare(saves: [&Self; 2], comparer: &mut impl Comparer) {
        comparer.values("physics", saves.map(|save| &save.loose));
        comparer.tables("", saves.map(|save| &save.shapes));
        comparer.tables("", saves.map(|save| &save.bodies));
        comparer.tables("motion", saves.map(|save| &save.motions));
        comparer.tables("character", saves.map(|save| &save.characters));
        comparer.tables("", saves.map(|save| &save.colliders));
        comparer.tables("", saves.map(|save| &save.joints));
        comparer.values("touches", saves.map(|save| &save.touches));
    }
}

impl PhysicsServer {
    /// The state in Ridge's own schema. [`PhysicsServer::shapes`](crate::PhysicsServer::shapes) has the geometry that
    /// it names.
    pub fn save(&self) -> SavedPhysics {
        let objects = &self.objects;
        let named = |shape: &Shape| Shape::new(shape.geometry.hash(), shape.released);
        SavedPhysics {
            loose: objects.loose.clone(),
            shapes: objects.shapes.map(named),
            bodies: objects.bodies.map(Clone::clone),
            motions: objects.motions.map(Clone::clone),
            characters: objects.characters.map(Clone::clone),
            colliders: objects.colliders.map(Clone::clone),
            joints: objects.joints.map(Clone::clone),
            touches: objects.touches.iter().collect(),
        }
    }

    /// The solver's caches, with which a loaded simulation goes on bit for bit. They hold no geometry.
    pub fn save_solver(&self) -> Vec<u8> {
        self.solver.to_bytes()
    }

    /// Makes a server from a save, checking all of it.
    ///
    /// `solver` is what [`PhysicsServer::save_solver`] gave at the same moment, under this [`SOLVER_TAG`]. Those bytes
    /// cannot be checked, so pass them only from a source that you trust. Without them the state is the same, but
    /// contacts start cold and the next steps differ slightly.
    pub fn load(
        saved: SavedPhysics,
        geometry: impl Fn(ContentHash) -> Option<Geometry>,
        solver: Option<&[u8]>,
    ) -> Result<Self> {
        let SavedPhysics { loose, shapes, bodies, motions, characters, colliders, joints, touches } = saved;
        let shapes = shapes.try_map(|handle, &Shape { geometry: hash, released, .. }| {
            let missing =
                || Invalid(format!("the geometry of {handle:?}, {hash}, is missing: load the scene that it came from"));
            Ok::<_, Invalid>(Shape::new(geometry(hash).ok_or_else(missing)?, released))
        })?;
        let mut objects =
            Objects { shapes, bodies, motions, characters, colliders, joints, loose, ..Objects::default() };
        objects.check_numbers()?;
        objects.link(touches)?;

        let mut solver = match solver {
            Some(bytes) => Solver::from_bytes(bytes, &objects)
                .map_err(|cause| Invalid(format!("the solver's caches cannot be read: {cause}")))?,
            None => Solver::default(),
        };
        if solver.is_idle() {
            let awake =
                objects.motions.iter().filter(|(body, motion)| !motion.asleep && objects.bodies[*body].can_move());
            // Those that calls have touched are brought in for that, as they would have been.
            solver.unseated =
                awake.map(|(body, _)| body).filter(|body| !objects.loose.pending.bodies.contains_key(body)).collect();
        }
        for (handle, body) in
            objects.colliders.iter().map(|(handle, collider)| (handle, collider.body)).collect::<Vec<_>>()
        {
            let in_flight = body.is_some_and(|body| solver.seat(body).is_some() && !objects.motions[body].asleep);
            if !(in_flight && solver.holds(handle)) || objects.loose.pending.colliders.contains(&handle) {
                objects.refile(handle);
            }
        }
        Ok(Self::with(objects, solver))
    }
}

impl Objects {
    fn check_numbers(&self) -> Result<()> {
        self.loose.settings.check()?;
        require!(self.loose.tick < u64::MAX / 2, "the tick, {}, is beyond reach", self.loose.tick);
        for nudge in self.loose.pending.bodies.values() {
            [nudge.force, nudge.torque].finite("a force or torque")?;
            nudge.target.map(|target| target.checked()).transpose()?;
        }
        require!(
            self.motions.len() == self.bodies.len(),
            "there are {} motions for {} bodies",
            self.motions.len(),
            self.bodies.len()
        );
        for (handle, body) in self.bodies.iter() {
            let motion = *self.motions.get(handle)?;
            body.desc.check().and(motion.checked())?;
            let at_rest = body.kind() != BodyKind::Static || body.constrain(motion) == motion;
            require!(at_rest, "{handle:?} is static, but moves");
        }
        for (handle, character) in self.characters.iter() {
            self.bodies.get(handle)?;
            character.desc.check()?;
            character.footing.map(|footing| footing.1.checked()).transpose()?;
        }
        self.colliders.iter().try_for_each(|(_, collider)| collider.desc.checked().map(drop))?;
        Ok(self.joints.iter().try_for_each(|(_, joint)| joint.desc.clone().checked().map(drop))?)
    }

    /// Checks every reference, and derives the lists that point back.
    fn link(&mut self, touches: Vec<(Pair, Touch)>) -> Result<()> {
        for (_, body) in self.bodies.iter_mut() {
            (body.colliders, body.joints) = Default::default();
        }
        for (handle, collider) in self.colliders.iter() {
            self.shapes.get_mut(collider.shape)?.users.insert_mut(handle);
            if let Some(body) = collider.body {
                set_member(&mut self.bodies.get_mut(body)?.colliders, handle, true);
            }
            for &other in &collider.ignored {
                let mutual = other != handle && self.colliders.get(other)?.ignored.binary_search(&handle).is_ok();
                require!(mutual, "{handle:?} ignores {other:?}, but not the other way round");
            }
            require!(collider.ignored.is_sorted_by(|a, b| a < b), "what {handle:?} ignores is out of order");
        }
        for (handle, joint) in self.joints.iter() {
            require!(joint.bodies[0] != joint.bodies[1], "both sides of {handle:?} are the same");
            for &body in joint.bodies.iter().flatten() {
                set_member(&mut self.bodies.get_mut(body)?.joints, handle, true);
            }
        }
        for (pair, touch) in touches {
            self.colliders.get_disjoint_mut(pair)?;
            self.touches.set(pair, Some(touch));
        }
        Ok(())
    }
}
