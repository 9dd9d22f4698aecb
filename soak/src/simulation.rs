//! The simulation and its laws. A twin gets the same calls, and is never queried, drawn or compacted. It
//! has one thread, and reuses no old result.

use std::fmt;
use std::num::NonZero;
use std::sync::Arc;

use ridge3d::nav::{BakeDesc, NavMesh};
use ridge3d::physics::{Execution, QueryFilter};
use ridge3d::{ContentHash, ErrorKind, Vec2, Vec3, World};
use ridge3d::{Geometries, Load, MaterialDesc, NodeHandle, SceneBuilder, ShapeDesc, Snapshot, Template, Trust};

use crate::calls::Call;
use crate::random::Dice;
use crate::refusals::{assert_gone, was_refused};

/// A moment to go back to.
struct Checkpoint {
    snapshot: Snapshot,
    twin_snapshot: Snapshot,
    /// The length of the log at that moment.
    calls: usize,
    checksum: u64,
    nodes: Vec<NodeHandle>,
}

/// A call of this round, with what came of it.
struct LoggedCall {
    call: Call,
    result: Result<u64, ErrorKind>,
    checksum_after: u64,
}

impl LoggedCall {
    /// Makes the call again on a world in the same state, which must give the same result.
    fn repeat(&self, world: &mut World, who: &str) {
        assert_eq!(self.call.make(world).map_err(|refusal| refusal.kind()), self.result, "{who} gave another result");
        assert_eq!(world.checksum(), self.checksum_after, "{who} came to another state");
    }
}

#[derive(Default)]
pub struct SoakCounts {
    calls: u64,
    refused: u64,
    rollbacks: u64,
    saves: u64,
    /// Handles from futures that were rolled away.
    abandoned: u64,
    /// Those of them that later named the same node again.
    remade: u64,
    /// Those of them that later named another node.
    mistaken: u64,
}

pub struct SimulationSoak {
    pub world: World,
    twin: World,
    log: Vec<LoggedCall>,
    checkpoints: Vec<Checkpoint>,
    /// Nodes that have been alive in this round.
    past: Vec<NodeHandle>,
    /// The nodes of the future that was last rolled away. No later call should make their handles again.
    abandoned: Vec<(NodeHandle, Option<NodeSource>)>,
    ground: Template,
    mesh: NavMesh,
    pub counts: SoakCounts,
}

/// A node's template, and its name there.
type NodeSource = (ContentHash, Option<Arc<str>>);

fn source_of(world: &World, node: NodeHandle) -> Option<NodeSource> {
    world.source(node).unwrap().map(|(template, source)| (template.hash(), source.name.clone()))
}

fn new_world() -> World {
    let mut world = World::new();
    world.register::<Vec<u64>>("numbers").unwrap();
    world
}

impl SimulationSoak {
    pub fn new() -> Self {
        let field = ShapeDesc::HeightField { columns: 17, heights: vec![0.0; 17 * 17], size: Vec2::splat(24.0) };
        let ground = SceneBuilder::new("ground").solid(field, MaterialDesc::default()).build().unwrap();
        let mut site = World::new();
        site.spawn(&ground, Vec3::ZERO).unwrap();
        let mesh = site.bake_nav(BakeDesc::default()).unwrap().wait().unwrap();
        let mut twin = new_world();
        twin.physics_mut().set_execution(Execution { max_threads: NonZero::new(1), reuses_results: false });
        Self {
            world: new_world(),
            twin,
            log: Vec::new(),
            checkpoints: Vec::new(),
            past: Vec::new(),
            abandoned: Vec::new(),
            ground,
            mesh,
            counts: SoakCounts::default(),
        }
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
        let old_node = self.past[dice.below(self.past.len())];
        self.make(Call::Random { seed: dice.bits(), template, old_node });
        self.query(&mut Dice::new(dice.bits()));
    }

    pub fn reload(&mut self, newer: Template) {
        self.make(Call::Reload(newer));
    }

    fn make(&mut self, call: Call) {
        let before = self.world.checksum();
        let outcome = call.make(&mut self.world);
        if let Err(cause) = &outcome {
            assert_eq!(self.world.checksum(), before, "a call changed the world and was refused: {cause}");
            self.counts.refused += 1;
        }
        let result = outcome.map_err(|refusal| refusal.kind());
        let logged = LoggedCall { call, result, checksum_after: self.world.checksum() };
        logged.repeat(&mut self.twin, "the twin");
        self.log.push(logged);
        self.counts.calls += 1;
        self.count_reused_handles();
    }

    fn count_reused_handles(&mut self) {
        for (node, was) in self.abandoned.extract_if(.., |(node, _)| self.world.contains(*node)) {
            // A reload that is made again in the same tick adds the same nodes, under the same handles.
            if was.is_some() && was == source_of(&self.world, node) {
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
        let physics = self.world.physics();
        let anything = QueryFilter { sensors: true, ..QueryFilter::default() };
        let reach = dice.number(1.0, 50.0);
        match physics.queries().cast_ray(dice.point(), dice.vector(1.0), reach, anything) {
            Ok(hit) => assert!(hit.is_none_or(|hit| hit.distance <= reach), "{hit:?} is beyond {reach}"),
            Err(refusal) => {
                assert!(was_refused(Err(refusal)) && !dice.numbers_were_ordinary(), "a good ray was refused")
            }
        }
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
    pub fn snapshot_or_restore(&mut self, dice: &mut Dice) {
        if self.checkpoints.is_empty() || dice.one_in(2) {
            self.checkpoints.push(Checkpoint {
                snapshot: self.world.snapshot(),
                twin_snapshot: self.twin.snapshot(),
                calls: self.log.len(),
                checksum: self.world.checksum(),
                nodes: self.world.nodes().collect(),
            });
            self.checkpoints.drain(..self.checkpoints.len().saturating_sub(3));
            if dice.one_in(4) {
                self.world.compact();
            }
            return;
        }
        let index = dice.below(self.checkpoints.len());
        let future: Vec<_> = self.world.nodes().map(|node| (node, source_of(&self.world, node))).collect();
        let checkpoint = &self.checkpoints[index];
        self.world.restore(&checkpoint.snapshot);
        assert_eq!(self.world.checksum(), checkpoint.checksum, "a restore gave another state");
        assert!(self.world.nodes().eq(checkpoint.nodes.iter().copied()), "a restore gave other handles");
        self.counts.rollbacks += 1;
        if dice.one_in(4) {
            self.twin.restore(&checkpoint.twin_snapshot);
            self.log.truncate(checkpoint.calls);
            self.checkpoints.truncate(index + 1);
            self.abandoned = future.into_iter().filter(|(node, _)| !self.world.contains(*node)).collect();
            self.counts.abandoned += self.abandoned.len() as u64;
            return;
        }
        for logged in &self.log[checkpoint.calls..] {
            logged.repeat(&mut self.world, "a replay");
        }
    }

    /// A save opens to the same state, and the twin goes on from it. A damaged one changes nothing.
    pub fn save_and_load(&mut self, dice: &mut Dice, templates: &[Template]) {
        let geometries = [Geometries::Named, Geometries::Embedded][dice.below(2)];
        let load = Load { templates, exact: true, ..Load::new(Trust::Trusted) };
        let mut save = self.world.save(geometries).unwrap();
        let checksum = self.world.checksum();
        self.twin.load(&save, load).unwrap();
        assert_eq!(self.twin.checksum(), checksum, "a save opened to another state");
        let again = self.twin.save(geometries).unwrap();
        assert!(again == save, "what was loaded saves to other bytes: {:?}", ridge3d::diff(&save, &again, 3));

        let mut stranger = new_world();
        let untrusted = Load { exact: true, ..Load::new(Trust::Untrusted) };
        stranger.load(&self.world.save(Geometries::Embedded).unwrap(), untrusted).unwrap();
        assert_eq!(stranger.checksum(), checksum, "an untrusted save opened to another state");
        stranger.step();

        let byte = dice.below(save.len());
        save[byte] ^= 1 << dice.below(8);
        assert!(self.world.load(&save, load).is_err(), "a damaged save opened");
        assert_eq!(self.world.checksum(), checksum);
        self.counts.saves += 1;
    }

    /// Frees everything, one object at a time.
    pub fn clear(&mut self) {
        self.log = Vec::new();
        self.checkpoints = Vec::new();
        self.past = Vec::new();
        self.abandoned = Vec::new();
        for world in [&mut self.world, &mut self.twin] {
            world.keep_history(0);
            for node in world.nodes().collect::<Vec<_>>() {
                assert_gone(world.despawn(node));
            }
            let physics = world.physics_mut();
            for body in physics.bodies().collect::<Vec<_>>() {
                physics.free_body(body).unwrap();
            }
            for collider in physics.colliders().collect::<Vec<_>>() {
                physics.free_collider(collider).unwrap();
            }
            let nav = world.nav_mut();
            for agent in nav.agents().collect::<Vec<_>>() {
                nav.free_agent(agent).unwrap();
            }
            for map in nav.maps().collect::<Vec<_>>() {
                nav.free_map(map).unwrap();
            }
            world.step();
            world.step();
            world.confirm(world.tick());
            world.compact();
            assert!(world.leaks().is_empty(), "{}", world.leaks());
            assert_eq!(world.physics().solver_load(), (0, 0), "an empty world still has work to do");
        }
        self.twin.news();
    }
}

impl fmt::Display for SoakCounts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { calls, refused, rollbacks, saves, abandoned, remade, mistaken } = self;
        write!(f, "{calls} calls on the world, {refused} of them refused; {rollbacks} rollbacks; {saves} saves; ")?;
        write!(
            f,
            "of {abandoned} handles from abandoned futures, {remade} were made again and {mistaken} named another node"
        )
    }
}
