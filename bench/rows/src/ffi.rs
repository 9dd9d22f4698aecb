//! Ridge from other languages. `scripts/bench` puts their programs in `target`.

use std::hint::black_box;
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use ridge3d::{BodyDesc, Pose, Vec3, World};

use crate::Result;
use crate::report::{Report, median, milliseconds};

/// From C, against the same from Rust. The two take turns.
fn poses() -> Result<[f64; 2]> {
    let mut world = World::new();
    let create = |at| world.physics_mut().create_body(BodyDesc::DYNAMIC, Vec3::X * at as f32);
    let bodies = (0..10_000).map(create).collect::<std::result::Result<Vec<_>, _>>()?;
    let mut poses = vec![Pose::IDENTITY; bodies.len()];
    let mut read = || {
        let physics = black_box(&world).physics();
        poses.iter_mut().zip(&bodies).for_each(|(pose, &body)| *pose = physics.motion(body).unwrap().pose);
        black_box(&mut poses);
    };
    let mut program = Command::new("target/c/poses").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (mut ask, mut answers) =
        (program.stdin.take().unwrap(), BufReader::new(program.stdout.take().unwrap()).lines());
    let turn = |_| -> Result<(f64, f64)> {
        writeln!(ask)?;
        let from_c = answers.next().ok_or("the C program failed")??.parse()?;
        Ok((from_c, milliseconds(|| (0..1000).for_each(|_| read())) / 1000.0))
    };
    let (from_c, from_rust) = (0..21).map(turn).collect::<Result<_>>()?;
    drop(ask);
    program.wait()?;
    Ok([from_c, from_rust].map(median))
}

fn rollback() -> Result<[f64; 2]> {
    let output = Command::new("node").arg("target/js/rollback.js").stderr(Stdio::inherit()).output()?.stdout;
    let (ridge, peer) = std::str::from_utf8(&output)?.trim().split_once(' ').ok_or("Node failed")?;
    Ok([ridge.parse()?, peer.parse()?])
}

pub fn run(report: &Report) -> Result {
    if report.wants("ffi/c/poses") {
        report.row("ffi/c/poses", poses()?.map(|time| time * 1e3), "us", 0.9);
    }
    report.measure("ffi/wasm/rollback", 10.0, rollback)
}
