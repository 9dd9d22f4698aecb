//! The simulation and its laws. A twin gets the same calls, and is never queried, drawn or compacted.

use std::fmt;
use std::sync::Arc;

use ridge3d::nav::{BakeDesc, NavMesh};
use ridge3d::physics::QueryFilter;
use ridge3d::{ContentHash, Vec2, Vec3, World};
use ridge3d::{Geometries, Load, MaterialDesc, NodeHandle, SceneBuilder, ShapeDesc, Snapshot, Template, Trust};

use crate::calls::Call;
use crate::dice::Dice;

/// A moment to go back to.
struct Mark {
    snapshots: [Snapshot; 2],
    /// The length of the log then.
    calls: usize,
    checksum: u64,
    nodes: Vec<NodeHandle>,
}

#[derive(Default)]
pub struct Counts {
    calls: u64,
    refused: u64,
    rollbacks: u64,
    saves: u64,
    /// Handles from futures that were rolled away, and how many later named the same node or another.
    abandoned: u64,
    remade: u64,
    mistaken: u64,
}

pub struct Timeline {
    pub world: World,
    twin: World,
    /// Each call of this round, with what it gave and the checksum after it.
    log: Vec<(Call, Option<u64>, u64)>,
    marks: Vec<Mark>,
    /// Nodes that have been alive in this round, and those that no later call should have made again.
    past: Vec<NodeHandle>,
    abandoned: Vec<(NodeHandle, Option<Origin>)>,
    ground: Template,
    mesh: NavMesh,
    pub counts: Counts,
}

/// A node's template, and its name there.
type Origin = (ContentHash, Option<Arc<str>>);

fn origin(world: &World, node: NodeHandle) -> Option<Origin> {
    world.source(node).unwrap().map(|(template, source)| (template.hash(), source.name.clone()))
}

fn new_world() -> World {
    let mut world = World::new();
    world.register::<Vec<u64>>("numbers").unwrap();
    world
}

impl Timeline {
    pub fn new() -> Self {
        let field = ShapeDesc::HeightField { columns: 17, heights: vec![0.0; 17 * 17], size: Vec2::splat(24.0) };
        let ground = SceneBuilder::new("ground").solid(field, MaterialDesc::default()).build().unwrap();
        let mut site = World::new();
        site.spawn(&ground, Vec3::ZERO).unwrap();
        let mesh = site.bake_nav(BakeDesc::default()).unwrap().wait().unwrap();
        let (log, marks, past, abandoned, counts) = Default::default();
        Self { world: new_world(), twin: new_world(), log, marks, past, abandoned, ground, mesh, counts }
    }

    pub fn set_up(&mut self) {
        for world in [&mut self.world, &mut self.twin] {
            world.physics_mut().set_settings(Default::default()).unwrap();
            world.spawn(&self.ground, Vec3::ZERO).unwrap();
            world.nav_mut().create_map(Some(self.mesh.clone())).unwrap();
        }
        self.world.keep_history(8);
    }

    pub fn call(&mut self, dice: &mut Dice, template: Template) {
        self.past.push(dice.handle(self.world.nodes()));
        self.make(Call::Random(dice.bits(), template, self.past[dice.below(self.past.len())]));
        self.query(dice);
    }

    pub fn reload(&mut self, newer: Template) {
        self.make(Call::Reload(newer));
    }

    fn make(&mut self, call: Call) {
        let (before, outcome) = (self.world.checksum(), call.make(&mut self.world));
        if let Err(cause) = &outcome {
            assert_eq!(self.world.checksum(), before, "a call changed the world and was refused: {cause}");
            self.counts.refused += 1;
        }
        let (made, checksum) = (outcome.ok(), self.world.checksum());
        assert_eq!(
            (call.make(&mut self.twin).ok(), self.twin.checksum()),
            (made, checksum),
            "the twin went another way"
        );
        self.log.push((call, made, checksum));
        self.counts.calls += 1;
        for (node, was) in self.abandoned.extract_if(.., |(node, _)| self.world.contains(*node)) {
            // A reload that is made again in the same tick adds the same nodes, under the same handles.
            if was.is_some() && was == origin(&self.world, node) {
                self.counts.remade += 1;
            } else {
                self.counts.mistaken += 1;
            }
        }
        // The stated odds are one in a million.
        assert!(self.counts.mistaken <= 3 + self.counts.abandoned / 100_000, "{}", self.counts);
    }

    /// A query sees every call so far, with no step in between.
    fn query(&self, dice: &mut Dice) {
        let (physics, anything) = (self.world.physics(), QueryFilter { sensors: true, ..QueryFilter::default() });
        let _ = physics.queries().cast_ray(dice.point(), dice.vector(1.0), dice.number(1.0, 50.0), anything);
        let collider = dice.handle(physics.colliders());
        // Far out on its body, a float cannot place a collider to within its own size.
        let Some(desc) = physics.collider(collider).ok().filter(|desc| desc.pose.translation.length() < 1e3) else {
            return;
        };
        let party = physics.party(collider).unwrap();
        let geometry = physics.shape(physics.collider_shape(collider).unwrap()).unwrap();
        let near = physics.queries().near(geometry.bounds(physics.collider_pose(collider).unwrap()), anything);
        let enabled = desc.enabled && party.body.is_none_or(|body| physics.body(body).unwrap().enabled);
        let state = party.body.map(|body| (physics.body(body), physics.motion(body)));
        assert_eq!(near.contains(&collider), enabled, "a query is wrong about {collider:?}, {desc:?}, on {state:?}");
    }

    /// Takes a snapshot, or goes back to one and either replays the calls since or does without them.
    pub fn travel(&mut self, dice: &mut Dice) {
        if self.marks.is_empty() || dice.one_in(2) {
            let snapshots = [self.world.snapshot(), self.twin.snapshot()];
            let (calls, checksum, nodes) = (self.log.len(), self.world.checksum(), self.world.nodes().collect());
            self.marks.push(Mark { snapshots, calls, checksum, nodes });
            self.marks.drain(..self.marks.len().saturating_sub(3));
            if dice.one_in(4) {
                self.world.compact();
            }
            return;
        }
        let at = dice.below(self.marks.len());
        let future: Vec<_> = self.world.nodes().map(|node| (node, origin(&self.world, node))).collect();
        let mark = &self.marks[at];
        self.world.restore(&mark.snapshots[0]);
        assert_eq!(self.world.checksum(), mark.checksum, "a restore gave another state");
        assert!(self.world.nodes().eq(mark.nodes.iter().copied()), "a restore gave other handles");
        self.counts.rollbacks += 1;
        if dice.one_in(4) {
            self.twin.restore(&mark.snapshots[1]);
            self.log.truncate(mark.calls);
            self.marks.truncate(at + 1);
            self.abandoned = future.into_iter().filter(|(node, _)| !self.world.contains(*node)).collect();
            return self.counts.abandoned += self.abandoned.len() as u64;
        }
        for (call, made, checksum) in &self.log[mark.calls..] {
            assert_eq!(
                (call.make(&mut self.world).ok(), self.world.checksum()),
                (*made, *checksum),
                "a replay differs"
            );
        }
    }

    /// A save opens to the same state, and the twin goes on from it. A damaged one changes nothing.
    pub fn save(&mut self, dice: &mut Dice, templates: &[Template]) {
        let (geometries, load) =
            ([Geometries::Named, Geometries::Embedded][dice.below(2)], |trust| Load { templates, ..Load::new(trust) });
        let (mut save, checksum) = (self.world.save(geometries).unwrap(), self.world.checksum());
        self.twin.load(&save, load(Trust::Trusted)).unwrap();
        assert_eq!(self.twin.checksum(), checksum, "a save opened to another state");
        let again = self.twin.save(geometries).unwrap();
        assert!(again == save, "what was loaded saves to other bytes: {:?}", ridge3d::diff(&save, &again, 3));

        let mut stranger = new_world();
        stranger.load(&self.world.save(Geometries::Embedded).unwrap(), Load::new(Trust::Untrusted)).unwrap();
        assert_eq!(stranger.checksum(), checksum, "an untrusted save opened to another state");
        stranger.step();

        let at = dice.below(save.len());
        save[at] ^= 1 << dice.below(8);
        assert!(self.world.load(&save, load(Trust::Trusted)).is_err(), "a damaged save opened");
        assert_eq!(self.world.checksum(), checksum);
        self.counts.saves += 1;
    }

    /// Frees everything, one object at a time.
    pub fn clear(&mut self) {
        (self.log, self.marks, self.past, self.abandoned) = Default::default();
        for world in [&mut self.world, &mut self.twin] {
            world.keep_history(0);
            world.nodes().collect::<Vec<_>>().into_iter().for_each(|node| _ = world.despawn(node));
            let physics = world.physics_mut();
            physics.bodies().collect::<Vec<_>>().into_iter().for_each(|body| physics.free_body(body).unwrap());
            physics.colliders().collect::<Vec<_>>().into_iter().for_each(|part| physics.free_collider(part).unwrap());
            let nav = world.nav_mut();
            nav.agents().collect::<Vec<_>>().into_iter().for_each(|agent| nav.free_agent(agent).unwrap());
            nav.maps().collect::<Vec<_>>().into_iter().for_each(|map| nav.free_map(map).unwrap());
            (0..2).for_each(|_| world.step());
            world.confirm(world.tick());
            world.compact();
            assert!(world.leaks().is_empty(), "{}", world.leaks());
            assert_eq!(world.physics().solver_load(), (0, 0), "an empty world still has work to do");
        }
        self.twin.news();
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { calls, refused, rollbacks, saves, abandoned, remade, mistaken } = self;
        write!(f, "{calls} calls on the world, {refused} of them refused; {rollbacks} rollbacks; {saves} saves; ")?;
        write!(
            f,
            "of {abandoned} handles from abandoned futures, {remade} were made again and {mistaken} named another node"
        )
    }
}
