//! `ridge sim`: steps a scene with no GPU, and prints its bodies and checksum.

use std::path::{Path, PathBuf};

use ridge_cli::{Result, tell};
use ridge3d::{Geometries, History, Load, Loaded, Motion, Play, Trust, World};
use serde_json::json;

use crate::progress::Bar;
use crate::scene::{self, SceneArguments};

/// The most differences that a failed rollback check lists, and the most added or removed nodes that a load names.
const MAX_LISTED: usize = 10;

#[derive(clap::Args)]
pub struct SimArguments {
    #[command(flatten)]
    scene: SceneArguments,
    /// How many ticks to step, at 60 a second
    #[arg(long, value_name = "N")]
    ticks: u64,
    /// Plays this clip, looping
    #[arg(long, value_name = "INDEX|NAME", conflicts_with = "load")]
    animation: Option<String>,
    /// After every tick, goes back this many, replays them, and fails on any difference
    #[arg(long, value_name = "D", default_value_t = 0)]
    rollback: u64,
    /// Starts from a snapshot of this scene, or of an earlier version of it
    #[arg(long, value_name = "SNAPSHOT")]
    load: Option<PathBuf>,
    /// The snapshot is a stranger's: its solver caches, which cannot be checked, are left unread
    #[arg(long, requires = "load")]
    untrusted: bool,
    /// Refuses the snapshot if the scene has changed since it was made
    #[arg(long, requires = "load")]
    exact: bool,
    /// Writes a snapshot at the end
    #[arg(long, value_name = "SNAPSHOT")]
    save: Option<PathBuf>,
    /// Prints JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &SimArguments) -> Result<String> {
    if let Some(path) = &arguments.save {
        arguments.scene.check_output(path)?;
    }
    let template = arguments.scene.load(false)?;
    let clip = arguments.animation.as_deref().map(|name| (name, Play::default()));
    let (mut world, _) = arguments.scene.spawn(&template, clip)?;
    if let Some(path) = &arguments.load {
        let trust = if arguments.untrusted { Trust::Untrusted } else { Trust::Trusted };
        let loaded = world.load_file(path, Load { exact: arguments.exact, ..Load::new(trust) })?;
        report_load(&world, path, &loaded)?;
    }
    advance(&mut world, arguments.ticks, arguments.rollback)?;
    if let Some(path) = &arguments.save {
        world.save_file(path, Geometries::Named)?;
    }
    if arguments.json { describe_as_json(&world) } else { describe_as_text(&world) }
}

/// Warns of each way in which the loaded world is not the one that was saved.
fn report_load(world: &World, path: &Path, loaded: &Loaded) -> Result<()> {
    let warn = |message: &str| tell("warning", scene::in_file(path)(&message));
    for patched in &loaded.patched {
        let mut added = Vec::new();
        for &node in &patched.added {
            added.push(world.name(node)?.unwrap_or(""));
        }
        let removed: Vec<_> = patched.removed.iter().map(|(_, path)| path.as_str()).collect();
        warn(&format!(
            "{} has changed since the save; of its nodes, {} matched, {}, {}",
            patched.name,
            patched.matched.len(),
            count_and_name(&added, "added"),
            count_and_name(&removed, "removed"),
        ));
    }
    if loaded.needs_nav_bake {
        warn("the navigation mesh is from before those changes, and needs baking again");
    }
    if loaded.caches_rebuilt {
        warn("the solver's caches were rebuilt, so the run will differ slightly from the saved one");
    }
    Ok(())
}

/// Such as `2 added ("Door", "Key")`.
fn count_and_name(names: &[&str], verb: &str) -> String {
    if names.is_empty() {
        return format!("0 {verb}");
    }
    let listed: Vec<_> = names.iter().take(MAX_LISTED).map(|name| format!("{name:?}")).collect();
    let more = if names.len() > MAX_LISTED { ", ..." } else { "" };
    format!("{} {verb} ({}{more})", names.len(), listed.join(", "))
}

/// A body that the file declares.
struct SceneBody<'a> {
    /// The index of its node in the file.
    file_node: Option<u32>,
    name: Option<&'a str>,
    motion: &'a Motion,
}

/// In the file's order. Bodies that exist only to carry an animated collider are left out.
fn scene_bodies(world: &World) -> Result<Vec<SceneBody<'_>>> {
    let mut bodies = Vec::new();
    for node in world.nodes() {
        if let Some((_, source)) = world.source(node)?
            && source.body.is_some_and(|body| !body.follows)
            && let Ok(body) = world.body(node)
        {
            let motion = world.physics().motion(body)?;
            bodies.push(SceneBody { file_node: source.index, name: world.name(node)?, motion });
        }
    }
    bodies.sort_by_key(|body| body.file_node);
    Ok(bodies)
}

fn describe_as_json(world: &World) -> Result<String> {
    let mut bodies = Vec::new();
    for SceneBody { file_node, name, motion } in scene_bodies(world)? {
        bodies.push(json!({
            "node": file_node,
            "name": name,
            "position": motion.pose.translation,
            "rotation": motion.pose.rotation,
            "linear_velocity": motion.linear_velocity,
            "angular_velocity": motion.angular_velocity,
            "asleep": motion.asleep,
        }));
    }
    let checksum = format!("{:016x}", world.checksum());
    Ok(format!("{}\n", json!({ "tick": world.tick(), "checksum": checksum, "bodies": bodies })))
}

fn describe_as_text(world: &World) -> Result<String> {
    let mut text = String::new();
    for SceneBody { file_node, name, motion } in scene_bodies(world)? {
        let file_node = file_node.unwrap_or_default();
        let name = name.unwrap_or("");
        let state = if motion.asleep { "asleep".into() } else { format!("moving at {:.3}", motion.linear_velocity) };
        text += &format!("node {file_node} {name:?} is at {:.3}, {state}\n", motion.pose.translation);
    }
    text += &format!("tick {}, checksum {:016x}\n", world.tick(), world.checksum());
    Ok(text)
}

/// Steps the world. With a `rollback_depth`, it goes back that many ticks after each step, and checks the replay.
pub fn advance(world: &mut World, ticks: u64, rollback_depth: u64) -> Result<()> {
    let mut progress = Bar::new("simulating");
    // Each snapshot's note is its checksum.
    let mut first_run = History::default();
    if rollback_depth > 0 {
        first_run.push(world.snapshot(), world.checksum());
    }
    for done in 0..ticks {
        progress.show(done, ticks);
        world.step();
        if rollback_depth > 0 {
            first_run.push(world.snapshot(), world.checksum());
            first_run.forget_before(world.tick().saturating_sub(rollback_depth));
            check_replay(world, &first_run)?;
        }
    }
    Ok(())
}

/// Goes back to the earliest snapshot, and compares the checksum of each later tick with that of its first run.
fn check_replay(world: &mut World, first_run: &History<u64>) -> Result<()> {
    let mut snapshots = first_run.iter();
    let Some((start, _)) = snapshots.next() else { return Ok(()) };
    world.restore(start);
    for (expected, &checksum) in snapshots {
        world.step();
        if world.checksum() != checksum {
            let mut message = format!("a replay from tick {} differs at tick {}:", start.tick(), world.tick());
            for difference in ridge3d::diff(&world.save_snapshot(expected)?, &world.save_for_peer()?, MAX_LISTED)? {
                message += &format!("\n  {difference}");
            }
            return Err(message.into());
        }
    }
    Ok(())
}
