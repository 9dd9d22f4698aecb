//! The `ridge` command. Results go to standard output, and progress and warnings to standard error. It exits with 0
//! on success, 1 for a bad file or a failed check, and 2 for bad usage.

mod compile;
mod framing;
mod inspect;
mod progress;
mod render;
mod scene;
mod sim;
mod values;
mod view;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use ridge_cli::Result;
use ridge3d::World;

/// Inspects, simulates, renders, views and compiles glTF scenes.
#[derive(Parser)]
#[command(name = "ridge", version)]
enum Command {
    /// Describes a file
    Inspect(inspect::Arguments),
    /// Steps a scene with no GPU, and prints its bodies and checksum
    Sim(sim::Arguments),
    /// Draws a scene to a PNG file
    Render(Box<render::Arguments>),
    /// Opens a scene in a window: orbit, pause, throw a ball, and scrub back through time. It reloads on save
    View(view::Arguments),
    /// Writes a scene as one file with nothing left to decode or build
    Compile(compile::Arguments),
    /// Names the objects and fields in which two snapshots differ, and then exits with 1
    Diff {
        first: PathBuf,
        second: PathBuf,
        /// The most differences to list
        #[arg(long, default_value_t = 50, value_parser = clap::value_parser!(u32).range(1..))]
        limit: u32,
    },
}

/// What to print, and whether that is good news.
fn run(command: Command) -> Result<(String, bool)> {
    Ok(match command {
        Command::Inspect(arguments) => (inspect::run(&arguments)?, true),
        Command::Sim(arguments) => (sim::run(&arguments)?, true),
        Command::Render(arguments) => (render::run(&arguments).map(|()| String::new())?, true),
        Command::View(arguments) => (view::run(&arguments).map(|()| String::new())?, true),
        Command::Compile(arguments) => (compile::run(&arguments).map(|()| String::new())?, true),
        Command::Diff { first, second, limit } => {
            let differences = ridge3d::diff(&World::read_save(&first)?, &World::read_save(&second)?, limit as usize);
            let differences =
                differences.map_err(|cause| format!("{} or {}: {cause}", first.display(), second.display()))?;
            (differences.iter().map(|difference| format!("{difference}\n")).collect(), differences.is_empty())
        }
    })
}

fn main() -> ExitCode {
    let outcome = run(Command::parse()).and_then(|(text, good)| match std::io::stdout().write_all(text.as_bytes()) {
        Err(cause) if cause.kind() != std::io::ErrorKind::BrokenPipe => Err(format!("standard output: {cause}").into()),
        _ => Ok(good),
    });
    match outcome {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(cause) => {
            ridge_cli::tell("error", cause);
            ExitCode::FAILURE
        }
    }
}
