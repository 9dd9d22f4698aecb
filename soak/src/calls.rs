//! One call on the simulation, which follows from its seed and the state alone, and so can be made again.

use ridge3d::nav::{AgentDesc, LinkDesc};
use ridge3d::physics::{CharacterDesc, Settings};
use ridge3d::{BodyDesc, BodyKind, ColliderDesc, Handle, JointDesc, Key, Kind, NodeHandle, Play, Result, Spring};
use ridge3d::{Template, Vec3, World};

use crate::dice::Dice;

#[derive(Clone)]
pub enum Call {
    /// With a template in case it needs one, and a node that may well be dead.
    Random(u64, Template, NodeHandle),
    Reload(Template),
}

/// The bits of the handle that it made, or zero.
type Made = Result<u64>;

fn made<K: Kind>(outcome: std::result::Result<Handle<K>, impl Into<ridge3d::Error>>) -> Made {
    outcome.map(Handle::to_bits).map_err(Into::into)
}

fn done<T>(outcome: std::result::Result<T, impl Into<ridge3d::Error>>) -> Made {
    outcome.map(|_| 0).map_err(Into::into)
}

impl Call {
    pub fn make(&self, world: &mut World) -> Made {
        let (dice, template, old) = match self {
            Self::Random(seed, template, old) => (&mut Dice::new(*seed), template, *old),
            Self::Reload(newer) => return done(world.reload(newer)),
        };
        let node = if dice.one_in(12) { old } else { dice.handle(world.nodes()) };
        match dice.below(10) {
            0..3 => {
                world.step();
                Ok(0)
            }
            3..6 => on_nodes(world, dice, template, node),
            6..9 => on_physics(world, dice, node),
            _ => on_navigation(world, dice, node),
        }
    }
}

fn on_nodes(world: &mut World, dice: &mut Dice, template: &Template, node: NodeHandle) -> Made {
    match dice.below(24) {
        0..5 => made(world.spawn(template, dice.transform())),
        5 => made(world.spawn_keyed(template, dice.transform(), Key(0, dice.below(5) as u64))),
        6 => made(world.create_node("Empty", dice.transform())),
        7..10 => done(world.despawn(node)),
        10..12 => done(world.set_parent(node, (!dice.one_in(4)).then(|| dice.handle(world.nodes())))),
        12 => done(world.set_transform(node, dice.transform())),
        13 => done(world.teleport(node, dice.transform())),
        14 => done(world.set_visible(node, !dice.one_in(3))),
        15..17 => {
            let (from, speed, fade) = (dice.number(0.0, 1.0), dice.number(-2.0, 2.0), dice.number(0.0, 0.2));
            done(world.play(node, 0, Play { from, speed, fade, looping: dice.one_in(2) }))
        }
        17 => done(world.stop(node, dice.number(0.0, 0.2))),
        18 => done(world.seek(node, dice.number(0.0, 1.0))),
        19 => done(world.replace_template(node, template)),
        20 => done(world.insert(node, vec![dice.bits(); dice.below(40)])),
        21 => done(world.remove::<Vec<u64>>(node)),
        22 => done(world.attach_body(node, dice.handle(world.physics().bodies()))),
        _ => done(world.signal("bang", Some(node), dice.point())),
    }
}

fn on_physics(world: &mut World, dice: &mut Dice, node: NodeHandle) -> Made {
    let (own, physics) = (world.body(node), world.physics_mut());
    let (body, other) = (own.unwrap_or_else(|_| dice.handle(physics.bodies())), dice.handle(physics.bodies()));
    let (collider, joint) = (dice.handle(physics.colliders()), dice.handle(physics.joints()));
    let kind = [BodyKind::Dynamic, BodyKind::Dynamic, BodyKind::Kinematic, BodyKind::Static][dice.below(4)];
    match dice.below(26) {
        0 => made(physics.create_body(BodyDesc { kind, bullet: dice.one_in(4), ..BodyDesc::DYNAMIC }, dice.point())),
        1..3 => {
            let desc = ColliderDesc { pose: dice.vector(1.0).into(), sensor: dice.one_in(6), ..Default::default() };
            made(physics.add_collider((!dice.one_in(5)).then_some(body), dice.shape(), desc))
        }
        3 => done(physics.free_body(body)),
        4 => done(physics.free_collider(collider)),
        5..7 => {
            let spring = Spring { stiffness: dice.number(1.0, 500.0), damping: dice.number(0.0, 5.0) };
            let kinds = [
                JointDesc::ball(),
                JointDesc::hinge(),
                JointDesc::rope(dice.number(0.5, 4.0)),
                JointDesc::spring(1.0, spring),
            ];
            made(physics.create_joint((!dice.one_in(4)).then_some(other), Some(body), kinds[dice.below(4)].clone()))
        }
        7 => done(physics.free_joint(joint)),
        8..10 => done(physics.apply_impulse(body, dice.vector(3.0), Some(dice.point()))),
        10 => done(physics.apply_force(body, dice.vector(30.0), None)),
        11 => done(physics.set_velocity(body, dice.vector(10.0), dice.vector(5.0))),
        12..14 => done(physics.set_asleep(body, !dice.one_in(4))),
        14 => done(physics.move_kinematic(body, dice.point())),
        15 => done(physics.edit_body(body, |desc| (desc.kind, desc.enabled) = (kind, !dice.one_in(5)))),
        16 => done(physics.edit_body(body, |desc| desc.mass = Some(dice.number(0.1, 100.0)))),
        17 => done(physics.edit_collider(collider, |desc| desc.surface.friction = dice.number(0.0, 1.0))),
        18 => done(physics.set_ignored(collider, dice.handle(physics.colliders()), !dice.one_in(3))),
        19 => done(physics.replace_shape(dice.handle(physics.shapes().map(|shape| shape.0)), dice.shape())),
        20..22 => {
            let ground = physics.colliders().next().unwrap_or_default();
            done(physics.edit_heights(ground, dice.point(), dice.number(0.5, 3.0), |_| dice.number(-0.2, 0.1)))
        }
        22 => made(physics.create_character(CharacterDesc::default(), dice.point())),
        23..25 => done(physics.move_character(other, dice.vector(0.3))),
        _ => {
            let (gravity, tick_rate) = (Vec3::NEG_Y * dice.number(5.0, 12.0), dice.number(30.0, 120.0));
            done(physics.set_settings(Settings { gravity, tick_rate, ..Settings::default() }))
        }
    }
}

fn on_navigation(world: &mut World, dice: &mut Dice, node: NodeHandle) -> Made {
    let nav = world.nav_mut();
    let (map, agent) = (dice.handle(nav.maps()), dice.handle(nav.agents()));
    let (link, point) = (dice.handle(nav.links(map)), dice.point().with_y(0.0));
    match dice.below(14) {
        0..3 => made(nav.create_agent(map, AgentDesc { speed: dice.number(1.0, 6.0), ..Default::default() }, point)),
        3..7 => done(nav.set_goal(agent, point)),
        7 => done(nav.stop_agent(agent)),
        8 => done(nav.teleport_agent(agent, point)),
        9 => done(nav.free_agent(agent)),
        10 => {
            made(nav.create_link(map, LinkDesc { cost: dice.number(0.1, 2.0), ..LinkDesc::new(point, dice.point()) }))
        }
        11 => done(nav.free_link(link)),
        _ => done(world.attach_agent(node, agent)),
    }
}
