//! A rollback is a restore and eight steps. The peer is Rapier's own `clone`, its fastest way.

use std::hint::black_box;
use std::num::NonZero;

use rapier3d::prelude::PhysicsWorld;
use ridge3d::physics::Execution;
use ridge3d::{BodyDesc, ColliderDesc, Motion, ShapeDesc, Vec3, World};

use crate::Result;
use crate::report::{Report, bytes_in_use, median, milliseconds, race};
use crate::worlds::{Layout, awake, spot};

const DEPTH: usize = 8;

/// A world, and the ratios required with a snapshot every tick, at the last tick, and never.
const WORLDS: [(&str, Layout, [Option<f64>; 3]); 4] = [
    ("arena", Layout { awake: 200, asleep: 0, statics: 0, terrain_cells: 1 }, [Some(1.0), None, None]),
    ("level", Layout { awake: 200, asleep: 2_000, statics: 5_000, terrain_cells: 224 }, [Some(9.0), Some(3.0), None]),
    (
        "city",
        Layout { awake: 200, asleep: 20_000, statics: 50_000, terrain_cells: 708 },
        [Some(120.0), Some(25.0), Some(0.85)],
    ),
    ("all-awake", Layout { awake: 10_000, asleep: 0, statics: 0, terrain_cells: 1 }, [None, None, Some(0.9)]),
];

fn copy(world: &PhysicsWorld) -> PhysicsWorld {
    PhysicsWorld {
        islands: world.islands.clone(),
        broad_phase: world.broad_phase.clone(),
        narrow_phase: world.narrow_phase.clone(),
        bodies: world.bodies.clone(),
        colliders: world.colliders.clone(),
        impulse_joints: world.impulse_joints.clone(),
        ..PhysicsWorld::new()
    }
}

/// Keeps the pipeline's warm buffers, to the peer's advantage. That is right only without joints.
fn install(world: &mut PhysicsWorld, mut state: PhysicsWorld) {
    std::mem::swap(&mut state.physics_pipeline, &mut world.physics_pipeline);
    *world = state;
}

/// Rollbacks with a snapshot after every step from `first_kept` on.
pub fn rollbacks(world: &mut World, peer: &mut PhysicsWorld, first_kept: usize) -> [f64; 2] {
    let (snapshot, kept) = (world.snapshot(), copy(peer));
    let mut ours = || {
        world.restore(&snapshot);
        for step in 1..=DEPTH {
            world.step();
            black_box((step >= first_kept).then(|| world.snapshot()));
        }
    };
    let mut theirs = || {
        install(peer, copy(&kept));
        for step in 1..=DEPTH {
            peer.step();
            black_box((step >= first_kept).then(|| copy(peer)));
        }
    };
    race([&mut ours, &mut theirs])
}

fn checksums(report: &Report, name: &str, world: &mut World) {
    let tick = |_| (milliseconds(|| world.step()), milliseconds(|| _ = black_box(world.checksum())));
    let (steps, sums) = (0..101).map(tick).unzip();
    report.note(format_args!("{name}: a step takes {:.3} ms and its checksum {:.4} ms", median(steps), median(sums)));
}

fn history(report: &Report, name: &str, world: &mut World) {
    world.snapshot();
    let before = bytes_in_use();
    world.keep_history(600);
    (0..600).for_each(|_| world.step());
    report.note(format_args!("{name}: 600 ticks of history take {:.0} MB", (bytes_in_use() - before) as f64 / 1e6));
    world.keep_history(0);
}

/// Drives a ball along a row of sleeping stacks for ten seconds, with a snapshot every tick.
fn plough(report: &Report, name: &str, world: &mut World) -> Result {
    let (x, z) = spot(250);
    let motion = Motion { linear_velocity: Vec3::X * 30.0, ..Vec3::new(x - 5.0, 1.0, z + 3.0).into() };
    let ball = world.physics_mut().create_body(BodyDesc { mass: Some(1e5), ..BodyDesc::DYNAMIC }, motion)?;
    world.physics_mut().add_collider(Some(ball), ShapeDesc::Sphere { radius: 1.0 }, ColliderDesc::default())?;
    let tick = |_| {
        milliseconds(|| {
            world.step();
            black_box(world.snapshot());
        })
    };
    let times: Vec<f64> = (0..600).map(tick).collect();
    let (worst, usual, awake) = (times.iter().copied().fold(0.0, f64::max), median(times), awake(world));
    report.note(format_args!("{name}: ploughing, median tick {usual:.2} ms, worst {worst:.2} ms, {awake} left awake"));
    Ok(())
}

pub fn run(report: &Report) -> Result {
    for (name, layout, [every_tick, last_tick, steps]) in WORLDS {
        let row = |work: &str| format!("rollback/{name}/{work}");
        if !report.wants(&row("")) {
            continue;
        }
        let (mut world, mut peer) = (layout.ridge()?, layout.rapier()?);
        // These rows guard the cost of a full replay.
        world.physics_mut().set_execution(Execution { max_threads: NonZero::new(1), reuses_results: false });
        if let Some(required) = steps {
            let times =
                race([&mut || (0..DEPTH).for_each(|_| world.step()), &mut || (0..DEPTH).for_each(|_| peer.step())]);
            report.row(&row("steps"), times, "ms", required);
        }
        for (work, first_kept, required) in [("every-tick", 1, every_tick), ("last-tick", DEPTH, last_tick)] {
            if let Some(required) = required.filter(|_| report.wants(&row(work))) {
                report.row(&row(work), rollbacks(&mut world, &mut peer, first_kept), "ms", required);
            }
        }
        if every_tick.is_some() && report.wants(&row("figures")) {
            checksums(report, name, &mut world);
            history(report, name, &mut world);
            if layout.asleep > 0 {
                plough(report, name, &mut world)?;
            }
        }
    }
    Ok(())
}
