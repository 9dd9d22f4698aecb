//! Drives every server at once with seeded random calls, and checks the laws of handles and of the world as it goes.
//!
//! One world, view, mixer and cache last for the whole run. After each round all that was made is freed, and then
//! nothing may be alive and the heap may not have grown.

mod calls;
mod dice;
mod files;
mod picture;
mod sound;
mod timeline;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::Parser;

use dice::Dice;
use files::Files;
use picture::Picture;
use sound::Mixer;
use timeline::Timeline;

#[global_allocator]
static HEAP: cap::Cap<std::alloc::System> = cap::Cap::new(std::alloc::System, usize::MAX);

const TURNS_IN_ROUND: usize = 1000;
/// Tables and pipelines keep their greatest size, so a rare round can add a little for good.
const HEAP_SLACK: usize = 256 << 10;

#[derive(Parser)]
struct Arguments {
    /// It ends with the first round that ends after this long
    #[arg(default_value_t = 60)]
    seconds: u64,
    /// Of the first round; each later one has the next [default: a random one]
    seed: Option<u64>,
}

struct Soak {
    files: Files,
    timeline: Timeline,
    picture: Picture,
    mixer: Mixer,
}

impl Soak {
    fn round(&mut self, dice: &mut Dice) {
        let Self { files, timeline, picture, mixer } = self;
        timeline.set_up();
        for _ in 0..TURNS_IN_ROUND {
            match dice.below(100) {
                0..68 => {
                    let template = files.template(dice);
                    timeline.call(dice, template);
                }
                68..73 => timeline.travel(dice),
                73..74 => timeline.save(dice, &files.held()),
                74..78 => files.act(dice).into_iter().for_each(|newer| timeline.reload(newer)),
                78..88 => picture.act(dice, &timeline.world),
                88..96 => mixer.act(dice),
                _ => {
                    picture.frame(dice, &timeline.world);
                    mixer.frame(&mut timeline.world);
                }
            }
        }
        timeline.clear();
        mixer.clear(&mut timeline.world);
        files.clear();
        picture.clear(&timeline.world);
    }
}

fn resident_megabytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kilobytes = status.lines().find_map(|line| line.strip_prefix("VmRSS:"))?.trim_end_matches("kB");
    Some(kilobytes.trim().parse::<u64>().ok()? / 1000)
}

fn main() -> ExitCode {
    let Arguments { seconds, seed } = Arguments::parse();
    let (first, start) = (seed.unwrap_or_else(|| fastrand::u32(..).into()), Instant::now());
    let mut soak =
        Soak { files: Files::new(), timeline: Timeline::new(), picture: Picture::new(), mixer: Mixer::new() };
    let (mut heaps, mut reports) = (Vec::with_capacity(1 << 16), 0);
    println!("first seed {first}");
    for seed in first.. {
        if catch_unwind(AssertUnwindSafe(|| soak.round(&mut Dice::new(seed)))).is_err() {
            eprintln!(
                "failed at seed {seed}. `scripts/soak 0 {seed}` runs that round alone, and with {first} after the rest"
            );
            // What is left may be in no state to be dropped.
            std::process::exit(1);
        }
        heaps.push(HEAP.allocated() - heaps.capacity() * size_of::<usize>());
        let (elapsed, whole) = (start.elapsed(), Duration::from_secs(seconds));
        if elapsed >= whole * (reports + 1) / 10 {
            reports += 1;
            let (heap, resident) = (heaps[heaps.len() - 1] / 1000, resident_megabytes().unwrap_or_default());
            println!(
                "{:>5} s {:>6} rounds {heap:>7} kB of heap {resident:>5} MB resident",
                elapsed.as_secs(),
                heaps.len()
            );
        }
        if elapsed >= whole {
            break;
        }
    }
    println!("{}", soak.timeline.counts);
    let (early, late) = (heaps[..heaps.len().div_ceil(2)].iter().max(), heaps[heaps.len() * 3 / 4..].iter().min());
    if let Some((early, late)) = early.zip(late).filter(|&(early, late)| *late > early + HEAP_SLACK) {
        eprintln!("from seed {first}, the heap grew from at most {early} bytes to at least {late}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
