//! The rules. They read the inputs and change the world, and keep nothing of their own, so a rollback is safe.

use ridge3d::nav::{AgentDesc, BakeDesc, NavError};
use ridge3d::physics::CharacterDesc;
use ridge3d::{BodyDesc, Key, MaterialDesc, MeshDesc, NodeHandle, Quat, Result, SceneBuilder, ShapeDesc, Template};
use ridge3d::{Transform, Vec3, What, World};
use serde::{Deserialize, Serialize};

/// In metres a second.
const WALK_SPEED: f32 = 6.0;
const JUMP_SPEED: f32 = 7.5;
const SHOT_SPEED: f32 = 22.0;
/// What a player falls by, which is more than the world's gravity, for a snappy jump.
const PLAYER_GRAVITY: f32 = 20.0;
const RELOAD_TICKS: u64 = 18;
const SHOT_LIFETIME_TICKS: u64 = 120;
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

/// The component on each player's root node.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Player {
    pub number: usize,
    pub score: u32,
    /// In radians about +Y.
    heading: f32,
    /// The upward speed.
    rising: f32,
    /// How many shots it has fired, which numbers their keys.
    shots: u64,
    /// The tick from which it can fire again.
    reloaded_at: u64,
}

/// The component on a shot in flight.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Shot {
    /// The player who fired it.
    by: NodeHandle,
    expires_at: u64,
}

/// The component on the bot, which chases the nearest player, and takes a point from one that it catches.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Bot {
    rests_until: u64,
}

/// The templates that the rules spawn.
pub struct Game {
    level: Template,
    bot: Template,
    player: Template,
    shot: Template,
}

/// The key of a player's spawn, by which it is found again after a rollback. Its shots have the same first number.
pub fn key_of(player: usize) -> Key {
    Key(player as u64, 0)
}

impl Game {
    /// Peers may make or load their templates in any order, as `backwards` shows.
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
        let bot_root = world.spawn(&self.bot, Transform::IDENTITY)?;
        let bot = world.find_in(bot_root, "Bot")?;
        world.attach_agent(bot, agent)?;
        world.insert(bot, Bot::default())?;
        Ok(world)
    }

    /// Runs before each step.
    pub fn rules(&self, world: &mut World, inputs: &[Input]) -> Result<()> {
        for (number, &input) in inputs.iter().enumerate() {
            let player = match world.find_key(key_of(number)) {
                Some(player) => player,
                None => self.spawn_player(world, number)?,
            };
            walk(world, player, input)?;
            if input.fire && world.get::<Player>(player)?.reloaded_at <= world.tick() {
                self.fire(world, player)?;
            }
        }
        score_hits(world)?;
        for bot in world.nodes_with::<Bot>()? {
            chase(world, bot)?;
        }
        for shot in world.nodes_with::<Shot>()? {
            if world.get::<Shot>(shot)?.expires_at <= world.tick() {
                world.despawn(shot)?;
            }
        }
        Ok(())
    }

    fn spawn_player(&self, world: &mut World, number: usize) -> Result<NodeHandle> {
        // Players start on a circle and face its middle. The first two are opposite, and the next two between them.
        let turns = number as f32 * 0.5 + (number / 2) as f32 * 0.25 + 0.25;
        let heading = turns * std::f32::consts::TAU;
        let feet = Quat::from_rotation_y(heading) * Vec3::Z * 8.0;
        let player = world.spawn_keyed(&self.player, feet, key_of(number))?;
        let body = world.physics_mut().create_character(CharacterDesc::default(), feet)?;
        world.attach_body(player, body)?;
        world.insert(player, Player { number, heading, ..Player::default() })?;
        Ok(player)
    }

    fn fire(&self, world: &mut World, shooter: NodeHandle) -> Result<()> {
        let now = world.tick();
        let player = world.get_mut::<Player>(shooter)?;
        player.shots += 1;
        player.reloaded_at = now + RELOAD_TICKS;
        let key = Key(player.number as u64, player.shots);

        let transform = world.world_transform(shooter)?;
        let forward = transform.rotation * Vec3::NEG_Z;
        let muzzle = transform.translation + Vec3::Y * 1.2 + forward * 0.7;
        let shot = world.spawn_keyed(&self.shot, muzzle, key)?;
        let body = world.body(world.find_in(shot, "Shot")?)?;
        let lift = world.random().within(0.5..2.5);
        world.physics_mut().set_velocity(body, forward * SHOT_SPEED + Vec3::Y * lift, Vec3::ZERO)?;
        world.insert(shot, Shot { by: shooter, expires_at: now + SHOT_LIFETIME_TICKS })?;
        world.signal("shot", Some(shot), muzzle)
    }
}

fn walk(world: &mut World, node: NodeHandle, input: Input) -> Result<()> {
    let body = world.body(node)?;
    let dt = world.physics().settings().tick_length();
    let mut player = world.get::<Player>(node)?.clone();

    let [x, z] = input.walk;
    let direction = Vec3::new(x.signum().into(), 0.0, z.signum().into()).normalize_or_zero();
    if direction != Vec3::ZERO {
        // `f32::atan2` is the platform's, and may differ between peers in its last bit.
        player.heading = ridge3d::libm::atan2f(-direction.x, -direction.z);
    }
    player.rising -= PLAYER_GRAVITY * dt;
    let velocity = direction * WALK_SPEED + Vec3::Y * player.rising;

    world.physics_mut().turn_character(body, player.heading)?;
    let moved = world.physics_mut().move_character(body, velocity * dt)?;
    if moved.ground.is_some() {
        player.rising = if input.jump { JUMP_SPEED } else { 0.0 };
    }
    world.insert(node, player)?;
    Ok(())
}

fn chase(world: &mut World, bot: NodeHandle) -> Result<()> {
    let now = world.tick();
    if world.get::<Bot>(bot)?.rests_until > now {
        return Ok(());
    }
    let agent = world.agent(bot)?;
    let position = world.world_transform(bot)?.translation;
    let Some((target, goal)) = nearest_player(world, position)? else { return Ok(()) };

    if goal.distance(position) < 1.0 {
        world.get_mut::<Bot>(bot)?.rests_until = now + BOT_REST_TICKS;
        let player = world.get_mut::<Player>(target)?;
        player.score = player.score.saturating_sub(1);
        world.nav_mut().stop_agent(agent)?;
        return world.signal("hit", Some(target), goal);
    }
    match world.nav_mut().set_goal(agent, goal) {
        // A player who has climbed out of reach is safe for now.
        Ok(()) | Err(NavError::OffMesh { .. } | NavError::Unreachable { .. }) => Ok(()),
        Err(cause) => Err(cause.into()),
    }
}

/// The player nearest to a point, and where that player is.
fn nearest_player(world: &World, point: Vec3) -> Result<Option<(NodeHandle, Vec3)>> {
    let mut nearest = None;
    let mut least_distance = f32::INFINITY;
    for (player, _) in world.each::<Player>()? {
        let position = world.world_transform(player)?.translation;
        let distance = position.distance(point);
        if distance < least_distance {
            least_distance = distance;
            nearest = Some((player, position));
        }
    }
    Ok(nearest)
}

fn score_hits(world: &mut World) -> Result<()> {
    let touches: Vec<_> = world.events().filter(|event| matches!(event.what, What::Touched(_))).collect();
    for event in touches {
        let [first, second] = event.nodes;
        // The shot may be either side of the contact.
        if let Some(first) = spawn_root(world, first)
            && let Some(second) = spawn_root(world, second)
        {
            score_hit(world, first, second)?;
            score_hit(world, second, first)?;
        }
    }
    Ok(())
}

/// The root of the spawn that one side of an event is from, unless that has been despawned since.
fn spawn_root(world: &World, node: Option<NodeHandle>) -> Option<NodeHandle> {
    world.root(node?).ok().flatten()
}

/// If these are a shot and a player who did not fire it, the shooter scores and the shot is despawned.
fn score_hit(world: &mut World, shot: NodeHandle, victim: NodeHandle) -> Result<()> {
    if !world.has::<Shot>(shot) || !world.has::<Player>(victim) {
        return Ok(());
    }
    let shooter = world.get::<Shot>(shot)?.by;
    if shooter != victim {
        world.get_mut::<Player>(shooter)?.score += 1;
        world.signal("hit", Some(victim), world.world_transform(victim)?.translation)?;
        world.despawn(shot)?;
    }
    Ok(())
}

/// A walled floor, with four barriers and three pyramids of crates.
fn level() -> Result<Template> {
    let mut scene = SceneBuilder::new("level");
    let width = 2.0 * HALF_WIDTH;
    let floor = ShapeDesc::Box { size: Vec3::new(width, 1.0, width) };
    scene.node("Floor", Vec3::NEG_Y * 0.5).solid(floor, MaterialDesc::color(0.32, 0.36, 0.38));
    for side in [Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z] {
        let size = Vec3::new(width + 1.0, 4.0, width + 1.0) - side.abs() * width;
        scene.node("Wall", side * HALF_WIDTH).solid(ShapeDesc::Box { size }, MaterialDesc::color(0.12, 0.14, 0.17));
    }

    let along_x = Vec3::new(6.0, 1.6, 0.6);
    let along_z = Vec3::new(0.6, 1.6, 6.0);
    for (x, z, size) in [(-6.0, -3.5, along_z), (6.0, 3.5, along_z), (4.0, -6.5, along_x), (-4.0, 6.5, along_x)] {
        let material = MaterialDesc::color(0.2, 0.23, 0.28);
        scene.node("Barrier", Vec3::new(x, 0.8, z)).solid(ShapeDesc::Box { size }, material);
    }

    for row in 0..3 {
        for pyramid_z in [-4.0, 0.0, 4.0] {
            for column in 0..3 - row {
                let y = 0.45 + row as f32 * 0.9;
                let z = pyramid_z + column as f32 + row as f32 / 2.0 - 1.0;
                scene
                    .node("Crate", Vec3::new(pyramid_z / 2.0, y, z))
                    .solid(ShapeDesc::cube(0.9), MaterialDesc::color(0.62, 0.36, 0.14))
                    .body(BodyDesc { mass: Some(6.0), ..BodyDesc::DYNAMIC });
            }
        }
    }
    Ok(scene.build()?)
}

/// A player has only meshes here. Its body is a character, which is attached when it is spawned.
fn player() -> Result<Template> {
    let mut scene = SceneBuilder::new("player");
    scene.node("Suit", Vec3::Y * 0.9).mesh(MeshDesc::capsule(1.1, 0.35), MaterialDesc::default());
    let visor = MeshDesc::cuboid(Vec3::new(0.45, 0.18, 0.35));
    scene.node("Visor", Vec3::new(0.0, 1.45, -0.25)).mesh(visor, MaterialDesc::color(0.01, 0.01, 0.02));
    Ok(scene.build()?)
}

/// The bot's body is kinematic, so it shoves crates aside.
fn bot() -> Result<Template> {
    let dark = MaterialDesc::color(0.03, 0.03, 0.04);
    let glowing_red = MaterialDesc { emissive: Vec3::X * 6.0, ..MaterialDesc::default() };
    let mut scene = SceneBuilder::new("bot");
    scene.node("Bot", Vec3::ZERO).body(BodyDesc::KINEMATIC);
    scene.node("Hull", Vec3::Y * 0.65).under("Bot").solid(ShapeDesc::cylinder(1.2, 0.4), dark);
    scene.node("Eye", Vec3::new(0.0, 1.1, -0.3)).under("Bot").mesh(MeshDesc::sphere(0.2), glowing_red);
    Ok(scene.build()?)
}

fn shot() -> Result<Template> {
    let glowing = MaterialDesc { emissive: Vec3::new(9.0, 4.0, 0.8), ..MaterialDesc::default() };
    let body = BodyDesc { mass: Some(3.0), bullet: true, ..BodyDesc::DYNAMIC };
    let mut scene = SceneBuilder::new("shot");
    scene.node("Shot", Vec3::ZERO).solid(ShapeDesc::Sphere { radius: 0.18 }, glowing).body(body);
    Ok(scene.build()?)
}
