//! Drives every server at once with seeded random calls, and checks the laws of handles and of the world as it goes.
//!
//! One world, view, mixer and cache last for the whole run. After each round all that was made is freed, and then
//! nothing may be alive and the heap may not have grown.

mod audio;
mod calls;
#[path = "../../crates/ridge3d/tests/world/model/colliders.rs"]
mod colliders;
mod files;
mod random;
mod refusals;
mod rendering;
mod simulation;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::Parser;

use audio::AudioSoak;
use files::FileSoak;
use random::Dice;
use rendering::RenderSoak;
use simulation::SimulationSoak;

#[global_allocator]
static HEAP: cap::Cap<std::alloc::System> = cap::Cap::new(std::alloc::System, usize::MAX);

const TURNS_IN_ROUND: usize = 1000;
/// Tables and pipelines keep their greatest size, so a rare round can add a little for good.
const HEAP_SLACK: usize = 256 << 10;

#[derive(Parser)]
struct Arguments {
    /// The run ends with the first round that ends after this many seconds
    #[arg(default_value_t = 60)]
    seconds: u64,
    /// The seed of the first round; each later round has the next [default: a random one]
    seed: Option<u64>,
}

struct Soak {
    files: FileSoak,
    simulation: SimulationSoak,
    rendering: RenderSoak,
    audio: AudioSoak,
}

impl Soak {
    fn new() -> Self {
        Self {
            files: FileSoak::new(),
            simulation: SimulationSoak::new(),
            rendering: RenderSoak::new(),
            audio: AudioSoak::new(),
        }
    }

    fn round(&mut self, dice: &mut Dice) {
        let Self { files, simulation, rendering, audio } = self;
        simulation.set_up();
        for _ in 0..TURNS_IN_ROUND {
            match dice.below(100) {
                0..68 => {
                    let template = files.template(dice);
                    simulation.call(dice, template);
                }
                68..73 => simulation.snapshot_or_restore(dice),
                73..74 => simulation.save_and_load(dice, &files.loaded_templates()),
                74..78 => {
                    if let Some(newer) = files.call(dice) {
                        simulation.reload(newer);
                    }
                }
                78..88 => rendering.call(&mut Dice::new(dice.bits()), &simulation.world),
                88..96 => audio.call(&mut Dice::new(dice.bits())),
                _ => {
                    rendering.frame(dice, &simulation.world);
                    audio.frame(&mut simulation.world);
                }
            }
        }
        simulation.clear();
        audio.clear(&mut simulation.world);
        files.clear();
        rendering.clear(&simulation.world);
    }
}

fn resident_megabytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kilobytes = status.lines().find_map(|line| line.strip_prefix("VmRSS:"))?.trim_end_matches("kB");
    Some(kilobytes.trim().parse::<u64>().ok()? / 1000)
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let first_seed = arguments.seed.unwrap_or_else(|| fastrand::u32(..).into());
    let duration = Duration::from_secs(arguments.seconds);
    let start = Instant::now();
    let mut soak = Soak::new();
    let mut heap_sizes = Vec::with_capacity(1 << 16);
    let mut reports = 0;
    println!("first seed {first_seed}");
    for seed in first_seed.. {
        if catch_unwind(AssertUnwindSafe(|| soak.round(&mut Dice::new(seed)))).is_err() {
            eprintln!("failed at seed {seed}. `scripts/soak 0 {seed}` runs that round alone");
            eprintln!("`scripts/soak {} {first_seed}` runs it after the rounds before it", arguments.seconds);
            // What is left may be in no state to be dropped.
            std::process::exit(1);
        }
        let heap_size = HEAP.allocated() - heap_sizes.capacity() * size_of::<usize>();
        heap_sizes.push(heap_size);
        let elapsed = start.elapsed();
        if elapsed >= duration * (reports + 1) / 10 {
            reports += 1;
            println!(
                "{:>5} s {:>6} rounds {:>7} kB of heap {:>5} MB resident",
                elapsed.as_secs(),
                heap_sizes.len(),
                heap_size / 1000,
                resident_megabytes().unwrap_or_default()
            );
        }
        if elapsed >= duration {
            break;
        }
    }
    println!("{}", soak.simulation.counts);
    let early = heap_sizes[..heap_sizes.len().div_ceil(2)].iter().max().expect("there was a round");
    let late = heap_sizes[heap_sizes.len() * 3 / 4..].iter().min().expect("there was a round");
    if *late > early + HEAP_SLACK {
        eprintln!("from seed {first_seed}, the heap grew from at most {early} bytes to at least {late}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
