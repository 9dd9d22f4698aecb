//! The rules. They read the inputs and change the world, and keep nothing of their own, so a rollback is safe.

use ridge3d::nav::{AgentDesc, BakeDesc, NavError};
use ridge3d::physics::CharacterDesc;
use ridge3d::{BodyDesc, Key, MaterialDesc, MeshDesc, NodeHandle, Quat, Result, SceneBuilder, ShapeDesc, Template};
use ridge3d::{Transform, Vec3, What, World};
use serde::{Deserialize, Serialize};

const SPEED: f32 = 6.0;
const RELOAD_TICKS: u64 = 18;
const SHOT_TICKS: u64 = 120;
const BOT_REST_TICKS: u64 = 120;
pub const HALF_WIDTH: f32 = 11.0;

/// What a player does in a tick.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Input {
    /// Along X and Z: -1, 0 or 1.
    pub walk: [i8; 2],
    pub jump: bool,
    pub fire: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Player {
    pub number: usize,
    pub score: u32,
    heading: f32,
    rising: f32,
    shots: u64,
    reloaded_at: u64,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Shot {
    by: NodeHandle,
    expires_at: u64,
}

/// It chases the nearest player, and takes a point from one that it catches.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Bot {
    rests_until: u64,
}

pub struct Game {
    level: Template,
    bot: Template,
    player: Template,
    shot: Template,
}

/// A player's own key. Its shots have the same first number.
pub fn key_of(player: usize) -> Key {
    Key(player as u64, 0)
}

impl Game {
    /// Peers may make or load their templates in any order.
    pub fn new(backwards: bool) -> Result<Self> {
        if backwards {
            return Ok(Self { shot: shot()?, player: player()?, bot: bot()?, level: level()? });
        }
        Ok(Self { level: level()?, bot: bot()?, player: player()?, shot: shot()? })
    }

    pub fn templates(&self) -> Vec<Template> {
        vec![self.level.clone(), self.bot.clone(), self.player.clone(), self.shot.clone()]
    }

    pub fn new_world(&self) -> Result<World> {
        let mut world = World::new();
        world.register::<Player>("player")?;
        world.register::<Shot>("shot")?;
        world.register::<Bot>("bot")?;
        world.spawn(&self.level, Transform::IDENTITY)?;

        // Every peer bakes the same mesh.
        let mesh = world.bake_nav(BakeDesc::default())?.wait()?;
        let map = world.nav_mut().create_map(Some(mesh))?;
        let agent = world.nav_mut().create_agent(map, AgentDesc::default(), Vec3::new(-9.0, 0.0, -9.0))?;
        let bot = world.spawn(&self.bot, Transform::IDENTITY).and_then(|root| world.find_in(root, "Bot"))?;
        world.attach_agent(bot, agent)?;
        world.insert(bot, Bot::default())?;
        Ok(world)
    }

    /// Runs before each step.
    pub fn rules(&self, world: &mut World, inputs: &[Input]) -> Result<()> {
        for (number, &input) in inputs.iter().enumerate() {
            let player = world.find_key(key_of(number)).map_or_else(|| self.join(world, number), Ok)?;
            walk(world, player, input)?;
            if input.fire && world.get::<Player>(player)?.reloaded_at <= world.tick() {
                self.fire(world, player)?;
            }
        }
        score_hits(world)?;
        world.nodes_with::<Bot>()?.into_iter().try_for_each(|bot| chase(world, bot))?;
        for shot in world.nodes_with::<Shot>()? {
            if world.get::<Shot>(shot)?.expires_at <= world.tick() {
                world.despawn(shot)?;
            }
        }
        Ok(())
    }

    fn join(&self, world: &mut World, number: usize) -> Result<NodeHandle> {
        let heading = (number as f32 * 0.5 + (number / 2) as f32 * 0.25 + 0.25) * std::f32::consts::TAU;
        let feet = Quat::from_rotation_y(heading) * Vec3::Z * 8.0;
        let player = world.spawn_keyed(&self.player, feet, key_of(number))?;
        let body = world.physics_mut().create_character(CharacterDesc::default(), feet)?;
        world.attach_body(player, body)?;
        world.insert(player, Player { number, heading, ..Player::default() })?;
        Ok(player)
    }

    fn fire(&self, world: &mut World, by: NodeHandle) -> Result<()> {
        let (now, place) = (world.tick(), world.world_transform(by)?);
        let player = world.get_mut::<Player>(by)?;
        (player.shots, player.reloaded_at) = (player.shots + 1, now + RELOAD_TICKS);
        let (key, ahead) = (Key(player.number as u64, player.shots), place.rotation * Vec3::NEG_Z);
        let muzzle = place.translation + Vec3::Y * 1.2 + ahead * 0.7;

        let shot = world.spawn_keyed(&self.shot, muzzle, key)?;
        let (body, lift) = (world.body(world.find_in(shot, "Shot")?)?, world.random().within(0.5..2.5));
        world.physics_mut().set_velocity(body, ahead * 22.0 + Vec3::Y * lift, Vec3::ZERO)?;
        world.insert(shot, Shot { by, expires_at: now + SHOT_TICKS })?;
        world.signal("shot", Some(shot), muzzle)
    }
}

fn walk(world: &mut World, node: NodeHandle, input: Input) -> Result<()> {
    let (body, dt, mut player) =
        (world.body(node)?, world.physics().settings().tick_length(), world.get::<Player>(node)?.clone());
    let way = Vec3::new(input.walk[0].signum().into(), 0.0, input.walk[1].signum().into()).normalize_or_zero();
    if way != Vec3::ZERO {
        // `f32::atan2` is the platform's, and may differ between peers in its last bit.
        player.heading = ridge3d::libm::atan2f(-way.x, -way.z);
    }
    player.rising -= 20.0 * dt;
    world.physics_mut().turn_character(body, player.heading)?;
    if world.physics_mut().move_character(body, (way * SPEED + Vec3::Y * player.rising) * dt)?.ground.is_some() {
        player.rising = if input.jump { 7.5 } else { 0.0 };
    }
    world.insert(node, player).map(drop)
}

fn chase(world: &mut World, bot: NodeHandle) -> Result<()> {
    let (agent, here, now) = (world.agent(bot)?, world.world_transform(bot)?.translation, world.tick());
    let places =
        world.each::<Player>()?.filter_map(|(node, _)| Some((node, world.world_transform(node).ok()?.translation)));
    let nearest = places.min_by(|a, b| a.1.distance(here).total_cmp(&b.1.distance(here)));
    let Some((prey, there)) = nearest.filter(|_| world.get::<Bot>(bot).is_ok_and(|bot| bot.rests_until <= now)) else {
        return Ok(());
    };
    if there.distance(here) < 1.0 {
        world.get_mut::<Bot>(bot)?.rests_until = now + BOT_REST_TICKS;
        let player = world.get_mut::<Player>(prey)?;
        player.score = player.score.saturating_sub(1);
        world.nav_mut().stop_agent(agent)?;
        return world.signal("hit", Some(prey), there);
    }
    match world.nav_mut().set_goal(agent, there) {
        // A player who has climbed out of reach is safe for now.
        Ok(()) | Err(NavError::OffMesh { .. } | NavError::Unreachable { .. }) => Ok(()),
        Err(cause) => Err(cause.into()),
    }
}

/// A shot that touches another player scores, and is spent.
fn score_hits(world: &mut World) -> Result<()> {
    let touches: Vec<_> = world.events().filter(|event| matches!(event.what, What::Touched(_))).collect();
    for event in touches {
        let roots = event.nodes.map(|node| node.and_then(|node| world.root(node).ok()?).unwrap_or_default());
        for [shot, victim] in [roots, [roots[1], roots[0]]] {
            if let Some(by) = world
                .get::<Shot>(shot)
                .ok()
                .map(|shot| shot.by)
                .filter(|&by| by != victim && world.has::<Player>(victim))
            {
                world.get_mut::<Player>(by)?.score += 1;
                world.signal("hit", Some(victim), world.world_transform(victim)?.translation)?;
                world.despawn(shot)?;
            }
        }
    }
    Ok(())
}

fn level() -> Result<Template> {
    let (mut scene, width) = (SceneBuilder::new("level"), 2.0 * HALF_WIDTH);
    scene
        .node("Floor", Vec3::NEG_Y * 0.5)
        .solid(ShapeDesc::Box { size: Vec3::new(width, 1.0, width) }, MaterialDesc::color(0.32, 0.36, 0.38));
    for side in [Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z] {
        let size = Vec3::new(width + 1.0, 4.0, width + 1.0) - side.abs() * width;
        scene.node("Wall", side * HALF_WIDTH).solid(ShapeDesc::Box { size }, MaterialDesc::color(0.12, 0.14, 0.17));
    }
    for (x, z, size) in
        [(-6.0, -3.5, [0.6, 6.0]), (6.0, 3.5, [0.6, 6.0]), (4.0, -6.5, [6.0, 0.6]), (-4.0, 6.5, [6.0, 0.6])]
    {
        let size = Vec3::new(size[0], 1.6, size[1]);
        scene
            .node("Barrier", Vec3::new(x, 0.8, z))
            .solid(ShapeDesc::Box { size }, MaterialDesc::color(0.2, 0.23, 0.28));
    }
    for (row, z) in (0..3).flat_map(|row| [-4.0, 0.0, 4.0].map(|z| (row, z))) {
        for column in 0..3 - row {
            let place = Vec3::new(z / 2.0, 0.45 + row as f32 * 0.9, z + column as f32 + row as f32 / 2.0 - 1.0);
            scene.node("Crate", place).solid(ShapeDesc::cube(0.9), MaterialDesc::color(0.62, 0.36, 0.14));
            scene.body(BodyDesc { mass: Some(6.0), ..BodyDesc::DYNAMIC });
        }
    }
    Ok(scene.build()?)
}

/// Only looks: its body is a character, attached when it joins.
fn player() -> Result<Template> {
    let mut scene = SceneBuilder::new("player");
    scene.node("Suit", Vec3::Y * 0.9).mesh(MeshDesc::capsule(1.1, 0.35), MaterialDesc::default());
    scene
        .node("Visor", Vec3::new(0.0, 1.45, -0.25))
        .mesh(MeshDesc::cuboid(Vec3::new(0.45, 0.18, 0.35)), MaterialDesc::color(0.01, 0.01, 0.02));
    Ok(scene.build()?)
}

/// Its body is kinematic, so it shoves crates aside.
fn bot() -> Result<Template> {
    let (mut scene, eye) =
        (SceneBuilder::new("bot"), MaterialDesc { emissive: Vec3::X * 6.0, ..MaterialDesc::default() });
    scene.node("Bot", Vec3::ZERO).body(BodyDesc::KINEMATIC);
    scene
        .node("Hull", Vec3::Y * 0.65)
        .under("Bot")
        .solid(ShapeDesc::cylinder(1.2, 0.4), MaterialDesc::color(0.03, 0.03, 0.04));
    scene.node("Eye", Vec3::new(0.0, 1.1, -0.3)).under("Bot").mesh(MeshDesc::sphere(0.2), eye);
    Ok(scene.build()?)
}

fn shot() -> Result<Template> {
    let glowing = MaterialDesc { emissive: Vec3::new(9.0, 4.0, 0.8), ..MaterialDesc::default() };
    let body = BodyDesc { mass: Some(3.0), bullet: true, ..BodyDesc::DYNAMIC };
    Ok(SceneBuilder::new("shot")
        .node("Shot", Vec3::ZERO)
        .solid(ShapeDesc::Sphere { radius: 0.18 }, glowing)
        .body(body)
        .build()?)
}
