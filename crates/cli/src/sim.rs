use std::collections::VecDeque;
use std::path::PathBuf;

use ridge_cli::{Result, tell};
use ridge3d::{Geometries, Load, Motion, Play, Trust, World};
use serde_json::json;

use crate::progress::Bar;
use crate::scene;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    scene: scene::Arguments,
    /// How many ticks to step, at 60 a second
    #[arg(long, value_name = "N")]
    ticks: u64,
    /// Plays this clip, looping
    #[arg(long, value_name = "INDEX|NAME", conflicts_with = "load")]
    animation: Option<String>,
    /// After every tick, goes back this many, replays them, and fails on any difference
    #[arg(long, value_name = "D", default_value_t = 0)]
    rollback: usize,
    /// Starts from a snapshot of this scene
    #[arg(long, value_name = "SNAPSHOT")]
    load: Option<PathBuf>,
    /// The snapshot is a stranger's: its solver caches, which cannot be checked, are left unread
    #[arg(long, requires = "load")]
    untrusted: bool,
    /// Writes a snapshot at the end
    #[arg(long, value_name = "SNAPSHOT")]
    save: Option<PathBuf>,
    /// Prints JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<String> {
    arguments.save.as_ref().map_or(Ok(()), |path| arguments.scene.spare(path))?;
    let template = arguments.scene.load(false)?;
    let (mut world, _) =
        arguments.scene.spawn(&template, arguments.animation.as_deref().map(|name| (name, Play::default())))?;
    if let Some(path) = &arguments.load {
        let loaded =
            world.load_file(path, Load::new(if arguments.untrusted { Trust::Untrusted } else { Trust::Trusted }))?;
        if loaded.caches_rebuilt {
            let warning = "the solver's caches were rebuilt, so the run will differ slightly from the saved one";
            tell("warning", scene::in_file(path)(&warning));
        }
    }
    advance(&mut world, arguments.ticks, arguments.rollback)?;
    if let Some(path) = &arguments.save {
        world.save_file(path, Geometries::Named)?;
    }

    let body = |node| {
        let (_, source) =
            world.source(node).ok()?.filter(|(_, source)| source.body.is_some_and(|body| !body.follows))?;
        Some((source.index, world.name(node).ok()?, *world.physics().motion(world.body(node).ok()?).ok()?))
    };
    let mut bodies: Vec<_> = world.nodes().filter_map(body).collect();
    bodies.sort_by_key(|body| body.0);
    let checksum = format!("{:016x}", world.checksum());
    if arguments.json {
        let bodies = bodies.iter().map(|&(node, name, Motion { pose, linear_velocity, angular_velocity, asleep })| {
            json!({
                "node": node, "name": name, "position": pose.translation, "rotation": pose.rotation,
                "linear_velocity": linear_velocity, "angular_velocity": angular_velocity, "asleep": asleep,
            })
        });
        return Ok(format!(
            "{}\n",
            json!({ "tick": world.tick(), "checksum": checksum, "bodies": bodies.collect::<Vec<_>>() })
        ));
    }
    let lines = bodies.iter().map(|(node, name, motion)| {
        let state = if motion.asleep { "asleep".into() } else { format!("moving at {:.3}", motion.linear_velocity) };
        format!(
            "node {} {:?} is at {:.3}, {state}\n",
            node.unwrap_or_default(),
            name.unwrap_or(""),
            motion.pose.translation
        )
    });
    Ok(lines.chain([format!("tick {}, checksum {checksum}\n", world.tick())]).collect())
}

/// Steps, and after each step goes back `depth` ticks and compares every tick of the replay with its first run.
pub fn advance(world: &mut World, ticks: u64, depth: usize) -> Result<()> {
    let (mut progress, mut past) = (Bar::new("simulating"), VecDeque::new());
    past.extend((depth > 0).then(|| (world.snapshot(), world.checksum())));
    for done in 0..ticks {
        progress.show(done, ticks);
        world.step();
        if depth == 0 {
            continue;
        }
        past.push_back((world.snapshot(), world.checksum()));
        past.drain(..(past.len() - 1).saturating_sub(depth));
        world.restore(&past[0].0);
        for (first_run, checksum) in past.iter().skip(1) {
            world.step();
            if world.checksum() != *checksum {
                let differences = ridge3d::diff(&world.save_snapshot(first_run)?, &world.save_for_peer()?, 10)?;
                let lines: String = differences.iter().map(|difference| format!("\n  {difference}")).collect();
                return Err(format!(
                    "a replay from tick {} differs at tick {}:{lines}",
                    past[0].0.tick(),
                    world.tick()
                )
                .into());
            }
        }
    }
    Ok(())
}
