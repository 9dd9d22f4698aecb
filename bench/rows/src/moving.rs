//! Balls and cubes on a triangle mesh, each kicked once a second. The peer is Jolt, whose side is in `bench/jolt`.

use std::hint::black_box;
use std::process::Command;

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
        let (vertices, triangles) = if name == "heap" { terrain(100, 200.0, 1.5) } else { terrain(224, 1400.0, 0.0) };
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
        }
    }
    Ok(())
}
