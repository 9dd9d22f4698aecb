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
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use ridge_cli::Result;
use ridge3d::World;

/// Inspects, simulates, renders, views and compiles glTF scenes.
#[derive(Parser)]
#[command(name = "ridge", version)]
enum Command {
    /// Describes a file
    Inspect(inspect::InspectArguments),
    /// Steps a scene with no GPU, and prints its bodies and checksum
    Sim(sim::SimArguments),
    /// Draws a scene to a PNG file
    Render(Box<render::RenderArguments>),
    /// Opens a scene in a window: orbit, pause, throw a ball, and scrub back through time. It reloads on save
    View(view::ViewArguments),
    /// Writes a scene as one file with nothing left to decode or build
    Compile(compile::CompileArguments),
    /// Names the objects and fields in which two snapshots differ, and then exits with 1
    Diff {
        first: PathBuf,
        second: PathBuf,
        /// The most differences to list
        #[arg(long, default_value_t = 50, value_parser = clap::value_parser!(u32).range(1..))]
        limit: u32,
    },
}

fn run(command: Command) -> Result<ExitCode> {
    match command {
        Command::Inspect(arguments) => print(&inspect::run(&arguments)?)?,
        Command::Sim(arguments) => print(&sim::run(&arguments)?)?,
        Command::Render(arguments) => render::run(&arguments)?,
        Command::View(arguments) => view::run(&arguments)?,
        Command::Compile(arguments) => compile::run(&arguments)?,
        Command::Diff { first, second, limit } => return diff(&first, &second, limit as usize),
    }
    Ok(ExitCode::SUCCESS)
}

/// Prints how two saves differ, and exits with 1 if they do.
fn diff(first: &Path, second: &Path, limit: usize) -> Result<ExitCode> {
    let differences = ridge3d::diff(&World::read_save(first)?, &World::read_save(second)?, limit)
        .map_err(|cause| format!("{} or {}: {cause}", first.display(), second.display()))?;
    print(&differences.iter().map(|difference| format!("{difference}\n")).collect::<String>())?;
    Ok(if differences.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Writes to standard output. It is no error if the reader has stopped, as `head` does.
fn print(text: &str) -> Result<()> {
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(cause) if cause.kind() != std::io::ErrorKind::BrokenPipe => Err(format!("standard output: {cause}").into()),
        _ => Ok(()),
    }
}

fn main() -> ExitCode {
    ridge3d::asset::silence_caught_panics();
    run(Command::parse()).unwrap_or_else(|cause| {
        ridge_cli::tell("error", cause);
        ExitCode::FAILURE
    })
}
