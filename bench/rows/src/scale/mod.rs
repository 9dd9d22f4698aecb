//! Every feature through every interface, on a small input, a usual one and one ten times larger. There is no peer:
//! this is for finding what grows faster than the job. Each run is a process of its own, for its peak memory.
//!
//! A runner is given a work, a file and a size, and prints a line of a name and milliseconds for each phase.

mod scenes;
pub mod works;

use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use crate::Result;
use crate::report::Report;

const INTERFACES: [&str; 4] = ["Rust", "C", "JavaScript", "ridge"];

struct Case {
    name: &'static str,
    /// What the runners do. C and JavaScript print nothing for a work that they have no calls for.
    work: &'static str,
    usual: usize,
    scene: fn(usize) -> scenes::Gltf,
    /// Phases for the command line, each with its arguments after the subcommand and the file.
    commands: &'static [(&'static str, &'static str)],
}

const LOOK: &[(&str, &str)] = &[("load", "inspect"), ("first frame", "render --size=320x180 -o out.png")];
const SIMULATE: &[(&str, &str)] = &[
    ("load", "inspect"),
    ("compile", "compile -o out.ridge"),
    ("save", "sim --ticks 0 --save out.snap"),
    ("open", "sim --ticks 0 --load out.snap"),
];

const fn case(name: &'static str, work: &'static str, usual: usize, scene: fn(usize) -> scenes::Gltf) -> Case {
    Case { name, work, usual, scene, commands: &[] }
}

const CASES: [Case; 18] = [
    Case { commands: &[("process", "sim --ticks 0")], ..case("start", "start", 10, scenes::wide) },
    Case { commands: LOOK, ..case("deep", "scene", 1_000, scenes::deep) },
    Case { commands: LOOK, ..case("wide", "scene", 10_000, scenes::wide) },
    Case { commands: LOOK, ..case("meshes", "scene", 1_000, scenes::meshes) },
    Case { commands: LOOK, ..case("lights", "scene", 200, scenes::lights) },
    case("characters", "characters", 500, |_| scenes::character()),
    Case { commands: SIMULATE, ..case("city", "city", 5_000, scenes::city) },
    case("bodies", "bodies", 2_000, |_| scenes::ball()),
    case("components", "components", 10_000, |_| scenes::ball()),
    Case { commands: &[("bake", "compile --nav -o out.ridge")], ..case("town", "town", 200, scenes::town) },
    case("voices", "voices", 200, |_| scenes::ball()),
    case("terrain", "terrain", 100_000, |_| scenes::ball()),
    case("compound", "compound", 1_000, |_| scenes::ball()),
    case("hulls", "hulls", 2_000, |_| scenes::ball()),
    case("joints", "joints", 1_000, |_| scenes::ball()),
    case("templates", "templates", 1_000, |_| scenes::ball()),
    case("signals", "signals", 1_000, |_| scenes::ball()),
    case("reload", "reload", 5_000, scenes::city),
];

/// The phases of one run with their milliseconds, and its peak memory in megabytes.
#[derive(Default)]
struct Run(Vec<(String, f64)>, f64);

/// Its output, its milliseconds from start to end, and its peak megabytes.
fn measure(command: &mut Command) -> Result<(String, f64, f64)> {
    let (start, mut output, mut status) = (Instant::now(), String::new(), 0);
    let mut child = command.stdout(Stdio::piped()).spawn().map_err(|cause| format!("{command:?}: {cause}"))?;
    child.stdout.take().expect("it is piped").read_to_string(&mut output)?;
    // SAFETY: `rusage` is plain numbers, and both pointers are to locals that outlive the call.
    let usage = unsafe {
        let mut usage = std::mem::zeroed();
        libc::wait4(child.id() as i32, &mut status, 0, &mut usage);
        usage
    };
    if status != 0 {
        return Err(format!("{command:?} failed").into());
    }
    Ok((output, start.elapsed().as_secs_f64() * 1e3, usage.ru_maxrss as f64 * 1024.0 / 1e6))
}

impl Case {
    fn run(&self, interface: &str, folder: &Path, size: usize) -> Result<Run> {
        let built = |path: &str| std::path::absolute(Path::new("target").join(path));
        let mut command = match interface {
            "Rust" => Command::new(std::env::current_exe()?),
            "C" => Command::new(built("c/scale")?),
            "JavaScript" => Command::new("node"),
            _ => return self.run_commands(&built("release/ridge")?, folder),
        };
        command.args((interface == "JavaScript").then_some(built("js/scale.js")?));
        command.args((interface == "Rust").then_some("work")).args([self.work, &size.to_string()]);
        let (output, whole, peak) = measure(command.current_dir(folder))?;
        let phase = |line: &str| line.rsplit_once(' ').and_then(|(name, time)| Some((name.into(), time.parse().ok()?)));
        let phases = output.lines().filter_map(phase).chain((self.work == "start").then(|| ("process".into(), whole)));
        Ok(Run(phases.collect(), peak))
    }

    fn run_commands(&self, ridge: &Path, folder: &Path) -> Result<Run> {
        self.commands.iter().try_fold(Run::default(), |Run(mut phases, most), (phase, words)| {
            let (_, time, peak) =
                measure(Command::new(ridge).args(words.split(' ')).arg("in.gltf").current_dir(folder))?;
            phases.push((phase.to_string(), time));
            Ok(Run(phases, most.max(peak)))
        })
    }
}

/// Two digits are all that the machine repeats.
fn rounded(number: f64) -> String {
    format!("{number:.1e}").parse::<f64>().unwrap_or(number).to_string()
}

fn print_row(report: &Report, title: &str, case: &Case, cells: [Option<Vec<f64>>; 4]) {
    let (phase, unit) = if title == "peak MB" { ("peak", "MB") } else { (title, "ms") };
    if !report.json {
        let cell = |times: Option<Vec<f64>>| times.into_iter().flatten().map(rounded).collect::<Vec<_>>().join(" / ");
        return println!("| `{}` {title} | {} |", case.name, cells.map(cell).join(" | "));
    }
    for (interface, times) in INTERFACES.iter().zip(cells) {
        for (size, time) in ["small", "usual", "large"].iter().zip(times.into_iter().flatten()) {
            let name = format!("scale/{}/{phase}/{interface}/{size}", case.name);
            println!(r#"{{"name": "{name}", "ridge": {time:.4}, "unit": "{unit}"}}"#);
        }
    }
}

pub fn write_scene(name: &str, size: usize) -> Result {
    let case = CASES.iter().find(|case| case.name == name).ok_or("there is no such case")?;
    Ok((case.scene)(size).write(Path::new("."))?)
}

/// `INTERFACE=Rust` runs only that one.
pub fn run(report: &Report) -> Result {
    if !report.json {
        println!("\n| Milliseconds: small / usual / large | {} |\n|---|---|---|---|---|", INTERFACES.join(" | "));
    }
    let only = std::env::var("INTERFACE").ok();
    for case in CASES.iter().filter(|case| report.wants(&format!("scale/{}", case.name))) {
        let mut runs: [Vec<Run>; 4] = Default::default();
        for size in [case.usual / 10, case.usual, case.usual * 10] {
            let folder = tempfile::tempdir()?;
            // In a process of its own, since a child's peak memory starts at its parent's.
            let mut writer = Command::new(std::env::current_exe()?);
            measure(writer.args(["scene", case.name, &size.to_string()]).current_dir(&folder))?;
            for (interface, runs) in INTERFACES.iter().zip(&mut runs) {
                if only.as_ref().is_none_or(|only| only == interface) {
                    runs.push(case.run(interface, folder.path(), size)?);
                }
            }
        }
        let mut phases = Vec::new();
        for (phase, _) in runs.iter().flatten().flat_map(|run| &run.0) {
            phases.extend((!phases.contains(&phase)).then_some(phase));
        }
        let column = |cell: &dyn Fn(&Run) -> Option<f64>| runs.each_ref().map(|runs| runs.iter().map(cell).collect());
        for phase in phases {
            print_row(report, phase, case, column(&|run| Some(run.0.iter().find(|named| named.0 == *phase)?.1)));
        }
        print_row(report, "peak MB", case, column(&|run| (!run.0.is_empty()).then_some(run.1)));
    }
    Ok(())
}
