//! One call on the simulation. It follows from its seed and the state alone, and so can be made again.
//!
//! Each result is checked. A call that succeeds must have had its effect, and a refusal must have a cause: a handle
//! that names nothing, an extreme number, or one of the causes that the call lists.

use ridge3d::nav::{AgentDesc, LinkDesc};
use ridge3d::physics::{CharacterDesc, Settings};
use ridge3d::{BodyDesc, BodyKind, ColliderDesc, Error, ErrorKind, Handle, JointDesc, Key, Kind, NodeHandle, Play};
use ridge3d::{Result, Spring, Template, Vec3, World};

use crate::colliders::{assert_colliders_follow_nodes, is_extreme};
use crate::random::Dice;

const NO_GROUND: &str = "is off the mesh";
const DRIVEN: &str = "goes where its node goes";
const OWNED: &str = "has an owner";

#[derive(Clone)]
pub enum Call {
    /// The template is there in case the call needs one, and the node may well have been despawned.
    Random {
        seed: u64,
        template: Template,
        old_node: NodeHandle,
    },
    Reload(Template),
}

/// What a call gave.
struct Outcome {
    /// The bits of the handle that it made, or zero.
    result: Result<u64>,
    /// Words from each refusal that the state of the world can earn it, however good its arguments are.
    causes: &'static [&'static str],
}

impl Outcome {
    fn or_refused(self, causes: &'static [&'static str]) -> Self {
        Self { causes, ..self }
    }
}

fn made<K: Kind>(result: Result<Handle<K>, impl Into<Error>>) -> Outcome {
    Outcome { result: result.map(Handle::to_bits).map_err(Into::into), causes: &[] }
}

fn done<T>(result: Result<T, impl Into<Error>>) -> Outcome {
    Outcome { result: result.map(|_| 0).map_err(Into::into), causes: &[] }
}

impl Call {
    /// Returns the bits of the handle that the call made, or zero.
    pub fn make(&self, world: &mut World) -> Result<u64> {
        let (seed, template, old_node) = match self {
            Self::Random { seed, template, old_node } => (*seed, template, *old_node),
            Self::Reload(newer) => {
                let result = world.reload(newer);
                if let Err(refusal) = &result {
                    assert!(has_extreme_nodes(world), "a reload was refused: {refusal}");
                }
                return done(result).result;
            }
        };
        let dice = &mut Dice::new(seed);
        let node = if dice.one_in(12) { old_node } else { dice.handle(world.nodes()) };
        let node_was_live = world.contains(node);
        let outcome = match dice.below(10) {
            0..3 => step(world),
            3..6 => on_nodes(world, dice, template, node),
            6..9 => on_physics(world, dice, node),
            _ => on_navigation(world, dice, node),
        };
        if let Err(refusal) = &outcome.result {
            let had_bad_handle = !node_was_live || !dice.handles_were_known();
            let is_listed = outcome.causes.iter().any(|cause| refusal.to_string().contains(cause));
            let has_cause = match refusal {
                Error::Handle(_) => is_listed || had_bad_handle,
                _ => is_listed || !dice.numbers_were_ordinary() || has_extreme_nodes(world),
            };
            assert!(has_cause, "a good call was refused: {refusal}");
            let is_callers_fault = !matches!(refusal.kind(), ErrorKind::BadFile | ErrorKind::Desync);
            assert!(is_callers_fault, "a refusal is of the kind {:?}: {refusal}", refusal.kind());
        }
        outcome.result
    }
}

/// Where there are any, a call can be refused for putting one of them out of range.
fn has_extreme_nodes(world: &World) -> bool {
    world.nodes().any(|node| is_extreme(world, node))
}

fn step(world: &mut World) -> Outcome {
    world.step();
    assert_colliders_follow_nodes(world);
    Outcome { result: Ok(0), causes: &[] }
}

fn on_nodes(world: &mut World, dice: &mut Dice, template: &Template, node: NodeHandle) -> Outcome {
    const NO_TEMPLATE: &str = "is not from a template";
    let outcome = match dice.below(24) {
        0..5 => made(world.spawn(template, dice.transform())),
        5 => spawn_keyed(world, dice, template),
        6 => made(world.create_node("Empty", dice.transform())),
        7..10 => despawn(world, node),
        10..12 => set_parent(world, dice, node),
        12..14 => set_transform(world, dice, node),
        14 => done(world.set_visible(node, !dice.one_in(3))),
        15..17 => {
            let from = dice.number(0.0, 1.0);
            let speed = if dice.one_in(5) { 0.0 } else { dice.number(-2.0, 2.0) };
            let play = Play { from, speed, fade: dice.number(0.0, 0.2), looping: dice.one_in(2) };
            done(world.play(node, 0, play)).or_refused(&[NO_TEMPLATE, "has no animation 0; it has 0"])
        }
        17 => done(world.stop(node, dice.number(0.0, 0.2))).or_refused(&[NO_TEMPLATE]),
        18 => done(world.seek(node, dice.number(0.0, 1.0))).or_refused(&[NO_TEMPLATE, "is playing no animation"]),
        19 => done(world.replace_template(node, template)).or_refused(&[NO_TEMPLATE]),
        20 => done(world.insert(node, vec![dice.bits(); dice.below(40)])),
        21 => done(world.remove::<Vec<u64>>(node)),
        22 => {
            let causes = &["already has a body", "already belongs to a node", "must be kinematic"];
            done(world.attach_body(node, dice.handle(world.physics().bodies()))).or_refused(causes)
        }
        _ => done(world.signal("bang", Some(node), dice.point())),
    };
    assert_colliders_follow_nodes(world);
    outcome
}

fn spawn_keyed(world: &mut World, dice: &mut Dice, template: &Template) -> Outcome {
    let key = Key(0, dice.below(5) as u64);
    let holder = world.find_key(key);
    let result = world.spawn_keyed(template, dice.transform(), key);
    assert!(holder.is_none() || result.is_err(), "two spawns have {key:?}");
    assert_eq!(world.find_key(key), holder.or(result.as_ref().ok().copied()));
    made(result).or_refused(if holder.is_some() { &["is already in the world"] } else { &[] })
}

fn despawn(world: &mut World, node: NodeHandle) -> Outcome {
    let subtree: Vec<_> = world.descendants(node).into_iter().flatten().collect();
    let expected: Vec<_> = world.nodes().filter(|other| !subtree.contains(other)).collect();
    let result = world.despawn(node);
    assert_eq!(result.is_ok(), !subtree.is_empty());
    assert!(world.nodes().eq(expected), "a despawn removed other nodes than those at and below {node:?}");
    done(result)
}

fn set_parent(world: &mut World, dice: &mut Dice, node: NodeHandle) -> Outcome {
    let parent = (!dice.one_in(4)).then(|| dice.handle(world.nodes()));
    let is_circular = world.descendants(node).into_iter().flatten().any(|below| Some(below) == parent);
    let result = world.set_parent(node, parent);
    if result.is_ok() {
        assert!(!is_circular, "{node:?} was put below itself");
        assert_eq!(world.parent(node).unwrap(), parent);
    }
    done(result).or_refused(if is_circular { &["cannot be the parent"] } else { &[] })
}

fn set_transform(world: &mut World, dice: &mut Dice, node: NodeHandle) -> Outcome {
    let wanted = dice.transform();
    let result = if dice.one_in(2) { world.set_transform(node, wanted) } else { world.teleport(node, wanted) };
    // An agent is put on the nearest ground instead.
    if result.is_ok() && world.agent(node).is_err() && !is_extreme(world, node) && dice.numbers_were_ordinary() {
        let found = world.transform(node).unwrap().translation;
        assert!(found.distance(wanted.translation) < 0.05, "{node:?} was sent to {wanted:?}, and is at {found}");
    }
    done(result).or_refused(&["a clip sets", NO_GROUND])
}

fn on_physics(world: &mut World, dice: &mut Dice, node: NodeHandle) -> Outcome {
    let body = world.body(node).unwrap_or_else(|_| dice.handle(world.physics().bodies()));
    let physics = world.physics_mut();
    let other = dice.handle(physics.bodies());
    let kind = [BodyKind::Dynamic, BodyKind::Dynamic, BodyKind::Kinematic, BodyKind::Static][dice.below(4)];
    match dice.below(26) {
        0 => made(physics.create_body(BodyDesc { kind, bullet: dice.one_in(4), ..BodyDesc::DYNAMIC }, dice.point())),
        1..3 => {
            let desc = ColliderDesc { pose: dice.vector(1.0).into(), sensor: dice.one_in(6), ..Default::default() };
            made(physics.add_collider((!dice.one_in(5)).then_some(body), dice.shape(), desc)).or_refused(&["hull"])
        }
        3 => done(physics.free_body(body)).or_refused(&[OWNED]),
        4 => done(physics.free_collider(dice.handle(physics.colliders()))).or_refused(&[OWNED]),
        5..7 => {
            let first = (!dice.one_in(4)).then_some(other);
            let outcome = made(physics.create_joint(first, Some(body), random_joint(dice)));
            outcome.or_refused(if first == Some(body) { &["joint"] } else { &[] })
        }
        7 => done(physics.free_joint(dice.handle(physics.joints()))),
        // Far from the centre of a small body, an ordinary impulse gives a spin that is out of range.
        8..10 => done(physics.apply_impulse(body, dice.vector(3.0), Some(dice.point()))).or_refused(&["a velocity is"]),
        10 => done(physics.apply_force(body, dice.vector(30.0), None)),
        11 => done(physics.set_velocity(body, dice.vector(10.0), dice.vector(5.0))).or_refused(&[DRIVEN]),
        12..14 => done(physics.set_asleep(body, !dice.one_in(4))),
        14 => done(physics.move_kinematic(body, dice.point())).or_refused(&[DRIVEN, "only a kinematic body"]),
        15 => done(physics.edit_body(body, |desc| *desc = BodyDesc { kind, enabled: !dice.one_in(5), ..*desc })),
        16 => done(physics.edit_body(body, |desc| desc.mass = Some(dice.number(0.1, 100.0)))),
        17 => {
            let collider = dice.handle(physics.colliders());
            done(physics.edit_collider(collider, |desc| desc.surface.friction = dice.number(0.0, 1.0)))
        }
        18 => {
            let [first, second] = [(); 2].map(|()| dice.handle(physics.colliders()));
            let outcome = done(physics.set_ignored(first, second, !dice.one_in(3)));
            outcome.or_refused(if first == second { &["twice"] } else { &[] })
        }
        19 => {
            // A node's colliders keep their template's shapes, so that their sizes can be checked.
            let unowned = physics.colliders().filter(|&collider| physics.party(collider).unwrap().owner == 0);
            let shape = dice.handle(unowned.map(|collider| physics.collider_shape(collider).unwrap()));
            done(physics.replace_shape(shape, dice.shape())).or_refused(&["hull"])
        }
        20..22 => {
            let ground = dice.handle(physics.colliders().take(1));
            let center = dice.point();
            let radius = dice.number(0.5, 3.0);
            let result = physics.edit_heights(ground, center, radius, |_| dice.number(-0.2, 0.1));
            done(result).or_refused(&["is not a height field"])
        }
        22 => made(physics.create_character(CharacterDesc::default(), dice.point())),
        23..25 => done(physics.move_character(other, dice.vector(0.3))).or_refused(&["character", DRIVEN]),
        _ => {
            let gravity = Vec3::NEG_Y * dice.number(5.0, 12.0);
            let tick_rate = dice.number(30.0, 120.0);
            done(physics.set_settings(Settings { gravity, tick_rate, ..Settings::default() }))
        }
    }
}

fn random_joint(dice: &mut Dice) -> JointDesc {
    match dice.below(4) {
        0 => JointDesc::ball(),
        1 => JointDesc::hinge(),
        2 => JointDesc::rope(dice.number(0.5, 4.0)),
        _ => JointDesc::spring(1.0, Spring { stiffness: dice.number(1.0, 500.0), damping: dice.number(0.0, 5.0) }),
    }
}

fn on_navigation(world: &mut World, dice: &mut Dice, node: NodeHandle) -> Outcome {
    let nav = world.nav_mut();
    let map = dice.handle(nav.maps());
    let point = dice.point().with_y(0.0);
    match dice.below(14) {
        0..3 => made(nav.create_agent(map, AgentDesc { speed: dice.number(1.0, 6.0), ..Default::default() }, point)),
        3..7 => done(nav.set_goal(dice.handle(nav.agents()), point)),
        7 => done(nav.stop_agent(dice.handle(nav.agents()))),
        8 => done(nav.teleport_agent(dice.handle(nav.agents()), point)),
        9 => done(nav.free_agent(dice.handle(nav.agents()))).or_refused(&["belongs to a node"]),
        10 => {
            made(nav.create_link(map, LinkDesc { cost: dice.number(0.1, 2.0), ..LinkDesc::new(point, dice.point()) }))
        }
        11 => done(nav.free_link(dice.handle(nav.links(map)))),
        _ => {
            let agent = dice.handle(nav.agents());
            let result = world.attach_agent(node, agent);
            assert_colliders_follow_nodes(world);
            done(result).or_refused(&["is not kinematic", "already has an agent", "already belongs to a node"])
        }
    }
}
