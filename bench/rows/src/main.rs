//! Times Ridge and its peers in turn on the same work. `scripts/bench` builds and runs this.

mod assets;
mod ffi;
mod handles;
mod nav;
mod render;
mod report;
mod rollback;
mod worlds;

use std::process::ExitCode;

use report::Report;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;
type Group = (&'static str, fn(&Report) -> Result);

const GROUPS: [Group; 6] = [
    ("handles", handles::run),
    ("rollback", rollback::run),
    ("render", render::run),
    ("assets", assets::run),
    ("nav", nav::run),
    ("ffi", ffi::run),
];

fn run() -> Result {
    let (flags, words): (Vec<_>, Vec<_>) = std::env::args().skip(1).partition(|word| word == "--json");
    if let [mode, file, out] = &words[..]
        && mode == "first"
    {
        return assets::first(file.as_ref(), out.as_ref());
    }
    let prefix = words.first().map_or("", String::as_str);
    let report = Report::new(prefix, !flags.is_empty());
    if words.len() > 1 || !GROUPS.iter().any(|group| report.wants(group.0)) {
        return Err("usage: scripts/bench [handles|rollback|render|assets|nav|ffi|ROW] [--json]".into());
    }
    report.heading();
    GROUPS.iter().filter(|group| report.wants(group.0)).try_for_each(|group| group.1(&report))
}

fn main() -> ExitCode {
    run().inspect_err(|cause| eprintln!("error: {cause}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
