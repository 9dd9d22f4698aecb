//! Balls and cubes on a triangle mesh, each kicked once a second. The peer is Jolt, whose side is in `bench/jolt`.

use std::hint::black_box;
use std::num::NonZero;
use std::process::Command;

use ridge3d::physics::Execution;
use ridge3d::{BodyDesc, BodyHandle, ColliderDesc, Motion, ShapeDesc, Surface, Vec3, World};

use crate::Result;
use crate::report::{Report, bytes_in_use, median, milliseconds};
use crate::worlds::terrain;

const DEPTH: usize = 8;
const ROUNDS: usize = 15;
const HISTORY_TICKS: usize = 600;

/// In [0, 1). Jolt's side draws the same numbers.
fn noise(seed: u32) -> f32 {
    let mixed = (seed ^ (seed >> 16)).wrapping_mul(0x7feb352d);
    let mixed = (mixed ^ (mixed >> 15)).wrapping_mul(0x846ca68b);
    ((mixed ^ (mixed >> 16)) >> 8) as f32 / 16_777_216.0
}

struct Workload {
    world: World,
    movers: Vec<BodyHandle>,
}

impl Workload {
    fn new(name: &str) -> Result<Self> {
        let place = |x: u32, y: u32, z: u32| Vec3::new(x as f32, y as f32, z as f32);
        let mut work = Self { world: World::new(), movers: Vec::new() };
        work.use_threads(1);
        let is_hollow = matches!(name, "heap" | "pile");
        let (vertices, triangles) = if is_hollow { terrain(100, 200.0, 1.5) } else { terrain(224, 1400.0, 0.0) };
        work.add(ShapeDesc::Mesh { vertices, triangles }, Vec3::ZERO, false)?;
        let movers: Vec<Vec3> = match name {
            "roam" => {
                for at in 0..50_000 {
                    let position = place(at % 223 * 4, 0, at / 223 * 4) + Vec3::new(-446.0, 0.5, -446.0);
                    work.add(ShapeDesc::cube(1.0), position, false)?;
                }
                for at in 0..20_000 {
                    let position = place(at / 4 % 250 * 3, at % 4, at / 1000 * 3) + Vec3::new(-375.0, 0.5, 500.0);
                    work.add(ShapeDesc::cube(1.0), position, true)?;
                }
                let along = |seed| noise(seed) * 200.0 - 100.0;
                (0..200).map(|at| Vec3::new(along(2 * at), 2.0, along(2 * at + 1))).collect()
            }
            "heap" => (0..200).map(|at| place(at % 5, 1 + at / 25, at / 5 % 5) + Vec3::X * noise(at) * 0.1).collect(),
            "pile" => {
                for side in [Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z] {
                    work.add(ShapeDesc::Box { size: Vec3::splat(60.0) - side.abs() * 58.0 }, side * 12.0, false)?;
                }
                let in_pile = |at: u32| place(at % 20, 3 + at / 400, at / 20 % 20) + Vec3::X * noise(at) * 0.1;
                (0..5000).map(|at| in_pile(at) - Vec3::new(9.5, 0.0, 9.5)).collect()
            }
            _ => {
                let in_heaps = |at: u32| place(at / 20 % 10 * 40 + at % 2, 1 + at % 20 / 4, at / 200 * 40 + at / 2 % 2);
                (0..2000).map(|at| in_heaps(at) - place(200, 0, 200)).collect()
            }
        };
        for (index, position) in movers.into_iter().enumerate() {
            let shape = if index % 2 == 0 { ShapeDesc::Sphere { radius: 0.4 } } else { ShapeDesc::cube(0.7) };
            let body = work.add(shape, position, true)?;
            work.movers.extend(body);
        }
        for _ in 0..120 {
            work.step();
        }
        Ok(work)
    }

    fn use_threads(&mut self, count: usize) {
        self.world.physics_mut().set_execution(Execution { max_threads: NonZero::new(count), ..Execution::default() });
    }

    fn add(&mut self, shape: ShapeDesc, position: Vec3, dynamic: bool) -> Result<Option<BodyHandle>> {
        let physics = self.world.physics_mut();
        let undamped = BodyDesc { linear_damping: 0.0, angular_damping: 0.0, ..BodyDesc::DYNAMIC };
        let body = dynamic.then(|| physics.create_body(undamped, position)).transpose()?;
        let pose = if dynamic { Vec3::ZERO } else { position }.into();
        let surface = Surface { friction: 0.5, ..Surface::default() };
        physics.add_collider(body, shape, ColliderDesc { pose, surface, ..ColliderDesc::default() })?;
        Ok(body)
    }

    fn step(&mut self) {
        let tick = self.world.tick() as u32;
        let physics = self.world.physics_mut();
        for at in (tick % 60..self.movers.len() as u32).step_by(60) {
            let seed = (tick * 4096 + at) * 2;
            let body = self.movers[at as usize];
            let linear_velocity = Vec3::new(noise(seed) * 16.0 - 8.0, 3.0, noise(seed + 1) * 16.0 - 8.0);
            let kicked = Motion { linear_velocity, ..physics.motion(body).unwrap().pose.into() };
            physics.set_motion(body, kicked).unwrap();
        }
        self.world.step();
    }

    fn time_steps(&mut self) -> f64 {
        let mut steps = || {
            for _ in 0..DEPTH {
                self.step();
            }
        };
        median((0..ROUNDS).map(|_| milliseconds(&mut steps)).collect())
    }

    /// Steps with a snapshot after each, and a small impulse on some movers before it.
    fn play(&mut self, corrected: &[usize]) {
        for _ in 0..DEPTH {
            for &mover in corrected {
                self.world.physics_mut().apply_impulse(self.movers[mover], Vec3::X, None).unwrap();
            }
            self.step();
            black_box(self.world.snapshot());
        }
    }

    fn time_rollback(&mut self, corrected: &[usize]) -> f64 {
        let start = self.world.snapshot();
        self.play(&[]);
        milliseconds(|| {
            self.world.restore(&start);
            self.play(corrected);
        })
    }

    /// Times the same steps on two threads and on one, in turns.
    fn time_threads(&mut self) -> [f64; 2] {
        let mut times = [const { Vec::new() }; 2];
        for _ in 0..ROUNDS {
            for (threads, times) in [2, 1].into_iter().zip(&mut times) {
                self.use_threads(threads);
                times.push(milliseconds(|| (0..DEPTH).for_each(|_| self.step())));
            }
        }
        times.map(median)
    }

    fn note_corrected_players(&mut self, report: &Report) {
        let players: Vec<_> = (0..16).map(|player| player * self.movers.len() / 16).collect();
        let (mut times, mut shares) = (Vec::new(), Vec::new());
        for _ in 0..60 {
            let start = self.world.snapshot();
            self.play(&[]);
            let before = self.world.physics().step_counts();
            times.push(milliseconds(|| {
                self.world.restore(&start);
                self.play(&players);
            }));
            let after = self.world.physics().step_counts();
            let (simulated, reused) = (after.simulated - before.simulated, after.reused - before.reused);
            shares.push(100.0 * simulated as f64 / (simulated + reused) as f64);
        }
        let [worst_time, worst_share] = [&times, &shares].map(|values| values.iter().copied().fold(0.0, f64::max));
        let [time, share] = [times, shares].map(median);
        report.note(format_args!(
            "16 corrected players: {share:.0}% stepped again in {time:.1} ms; at worst {worst_share:.0}%, {worst_time:.1} ms"
        ));
    }

    /// The slowest restore of a tick in the history, which has to be full.
    fn time_far_restores(&mut self) -> Result<f64> {
        let first = *self.world.history().ok_or("no history is kept")?.start();
        let mut slowest = 0.0f64;
        for tick in first + 100..first + 150 {
            let mut rewound = Ok(());
            slowest = slowest.max(milliseconds(|| rewound = self.world.rewind_to(tick)));
            rewound?;
        }
        Ok(slowest)
    }

    fn history_megabytes(&mut self) -> f64 {
        self.world.snapshot();
        let before = bytes_in_use();
        self.world.keep_history(HISTORY_TICKS);
        for _ in 0..HISTORY_TICKS {
            self.step();
        }
        (bytes_in_use() - before) as f64 / 1e6
    }
}

/// What Jolt's side prints.
struct JoltFigures {
    steps: f64,
    /// By the faster of its two ways to save.
    rollback: f64,
    bytes_per_tick: f64,
}

impl JoltFigures {
    fn measure(workload: &str) -> Result<Self> {
        let output = Command::new("bench/target/jolt/jolt-baseline").arg(workload).output()?.stdout;
        let words = std::str::from_utf8(&output)?.split([' ', ';']);
        let numbers: Vec<f64> = words.filter_map(|word| word.parse().ok()).collect();
        let [_awake, steps, exact, awake_alone, bytes_per_tick] = numbers[..] else { return Err("Jolt failed".into()) };
        Ok(Self { steps, rollback: exact.min(awake_alone), bytes_per_tick })
    }
}

pub fn run(report: &Report) -> Result {
    for (name, required) in [("roam", 4.0), ("heaps", 3.0), ("heap", 0.8)] {
        let row = |work: &str| format!("moving/{name}/{work}");
        if !report.wants(&row("")) {
            continue;
        }
        let mut work = Workload::new(name)?;
        let jolt = JoltFigures::measure(name)?;
        if name == "heaps" {
            report.measure(&row("steps"), 0.75, || Ok([Workload::new(name)?.time_steps(), jolt.steps]))?;
        }
        report.measure(&row("rollback"), required, || {
            Ok([median((0..ROUNDS).map(|_| work.time_rollback(&[0])).collect()), jolt.rollback])
        })?;
        if name == "heap" && report.wants(&row("history")) {
            let peer = jolt.bytes_per_tick * HISTORY_TICKS as f64 / 1e6;
            report.row(&row("history"), [work.history_megabytes(), peer], "MB", 1.0);
            report.note(format_args!("heap: the slowest of 50 far restores takes {:.1} ms", work.time_far_restores()?));
        }
        if name == "heaps" && report.wants(&row("players")) {
            Workload::new(name)?.note_corrected_players(report);
        }
    }
    for (name, required) in [("heaps", 1.5), ("pile", 1.3)] {
        report.measure(&format!("moving/{name}/threads"), required, || Ok(Workload::new(name)?.time_threads()))?;
    }
    Ok(())
}
