//! Times Ridge and its peers in turn on the same work. `scripts/bench` builds and runs this.

mod assets;
mod ffi;
mod growth;
mod handles;
mod moving;
mod nav;
mod render;
mod report;
mod rollback;
mod scale;
mod worlds;

use std::process::ExitCode;

use report::Report;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;
type Group = (&'static str, fn(&Report) -> Result);

const GROUPS: [Group; 9] = [
    ("handles", handles::run),
    ("rollback", rollback::run),
    ("moving", moving::run),
    ("growth", growth::run),
    ("render", render::run),
    ("assets", assets::run),
    ("nav", nav::run),
    ("ffi", ffi::run),
    ("scale", scale::run),
];

fn run() -> Result {
    let (flags, words): (Vec<_>, Vec<_>) = std::env::args().skip(1).partition(|word| word == "--json");
    // The processes that rows start, in order to time them whole.
    match &words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["first", file, out] => return assets::first(file.as_ref(), out.as_ref()),
        ["work", work, size] => return scale::works::run(work, size.parse()?),
        ["scene", case, size] => return scale::write_scene(case, size.parse()?),
        _ => {}
    }
    let prefix = words.first().map_or("", String::as_str);
    let report = Report::new(prefix, !flags.is_empty());
    if words.len() > 1 || !GROUPS.iter().any(|group| report.wants(group.0)) {
        return Err(
            "usage: scripts/bench [handles|rollback|moving|growth|render|assets|nav|ffi|scale|ROW] [--json]".into()
        );
    }
    report.heading();
    GROUPS.iter().filter(|group| report.wants(group.0)).try_for_each(|group| group.1(&report))
}

fn main() -> ExitCode {
    run().inspect_err(|cause| eprintln!("error: {cause}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
