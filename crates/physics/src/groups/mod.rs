//! The awake bodies, in groups that cannot meet in the coming step. Each group has a solver of its own.
//!
//! So groups can step on separate threads, and one that a correction has not touched can take its old result. A body's
//! last bits depend on what shares its solver, so the grouping is state: it is rewound, and saved with the solvers.

mod clusters;
mod member;
mod overlaps;
mod records;
mod runner;

use std::error::Error;
use std::sync::Arc;

use ridge_data::{BodyHandle, Bounds, ColliderHandle, JointHandle};

pub(crate) use self::clusters::{Move, regroup};
pub(crate) use self::member::{Member, QUERY_MARGIN};
pub(crate) use self::overlaps::for_each_overlap;
pub(crate) use self::runner::Runner;
pub use self::runner::{Execution, StepCounts};
use crate::events::Contact;
use crate::objects::Objects;
use crate::rows::JointLoad;
use crate::solver::Solver;
use crate::touches::{ColliderPair, ParkedLoads};

/// A place in [`Groups::solvers`].
pub(crate) type GroupIndex = usize;

#[derive(Clone, Default)]
pub(crate) struct Groups {
    /// In slot order.
    pub members: Vec<Member>,
    /// Each is shared with snapshots until its next step, which copies it if it has to. A place may be vacant.
    pub solvers: Vec<Option<Arc<Solver>>>,
    /// The awake bodies that the next step has to add, because the world was loaded without its solvers.
    pub bodies_to_add: Vec<BodyHandle>,
}

impl Groups {
    /// The numbers of bodies and of colliders. A static collider counts once for each solver that holds it.
    pub fn counts(&self) -> (usize, usize) {
        (self.members.len(), self.solvers().map(Solver::collider_count).sum())
    }

    pub fn is_idle(&self) -> bool {
        self.members.is_empty() && self.bodies_to_add.is_empty()
    }

    pub fn solvers(&self) -> impl Iterator<Item = &Solver> {
        self.solvers.iter().flatten().map(|solver| &**solver)
    }

    /// Where a body is in `members`.
    #[inline]
    pub fn member_index(&self, body: BodyHandle) -> Option<usize> {
        self.members.binary_search_by_key(&body, |member| member.handle).ok()
    }

    pub fn has_body(&self, body: BodyHandle) -> bool {
        self.member_index(body).is_some()
    }

    pub fn group_of(&self, body: BodyHandle) -> Option<GroupIndex> {
        self.members[self.member_index(body)?].group
    }

    /// The only group that can have a pair's contact.
    pub fn group_of_pair(&self, pair: ColliderPair, objects: &Objects) -> Option<GroupIndex> {
        pair.into_iter().find_map(|collider| self.group_of(objects.colliders.find(collider)?.body?))
    }

    pub fn group_of_joint(&self, joint: JointHandle, objects: &Objects) -> Option<GroupIndex> {
        objects.joints[joint].bodies.into_iter().find_map(|body| self.group_of(body?))
    }

    pub fn solver(&self, group: GroupIndex) -> Option<&Solver> {
        self.solvers.get(group)?.as_deref()
    }

    pub fn solver_of_pair(&self, pair: ColliderPair, objects: &Objects) -> Option<&Solver> {
        self.solver(self.group_of_pair(pair, objects)?)
    }

    /// How a pair touched in the last step, if it was in a solver and did.
    pub fn contact(&self, pair: ColliderPair, objects: &Objects) -> Option<Contact> {
        self.solver_of_pair(pair, objects)?.contact(pair)
    }

    /// What a pair bore in the last step, if it was in a solver and bore anything.
    pub fn loads_of(&self, pair: ColliderPair, objects: &Objects) -> Option<ParkedLoads> {
        self.solver_of_pair(pair, objects)?.loads_of(pair)
    }

    /// What a joint carried in the last step, if a solver has it.
    pub fn joint_load(&self, joint: JointHandle, objects: &Objects) -> Option<JointLoad> {
        self.solver(self.group_of_joint(joint, objects)?)?.joint_load(joint)
    }

    /// Finds the solid colliders of members whose boxes, as of the last step, may pass a test.
    pub fn search(&self, test: &impl Fn(Bounds) -> bool, mut found: impl FnMut(ColliderHandle)) {
        for solver in self.solvers().filter(|solver| solver.bounds().is_some_and(test)) {
            solver.moving_colliders(test).for_each(&mut found);
        }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let solvers: Vec<_> = self.solvers.iter().map(|solver| solver.as_deref().map(Solver::without_shapes)).collect();
        postcard::to_vec(&(&self.members, solvers, &self.bodies_to_add)).expect("Rapier's state is plain data")
    }

    /// Returns the groups and the bytes that follow them. Rapier follows its stored indices unchecked, so the bytes must
    /// be what `to_bytes` made for these objects.
    pub fn from_bytes<'a>(bytes: &'a [u8], objects: &Objects) -> Result<(Self, &'a [u8]), Box<dyn Error>> {
        let ((members, solvers, bodies_to_add), rest): ((_, Vec<Option<Solver>>, _), _) =
            postcard::take_from_bytes(bytes)?;
        let solvers = solvers.into_iter().map(|solver| Some(Arc::new(solver?.with_shapes(objects)))).collect();
        Ok((Self { members, solvers, bodies_to_add }, rest))
    }
}
