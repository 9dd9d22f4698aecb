//! Whole matches between processes, on loopback.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};

struct ArenaProcess {
    process: Child,
    output: Receiver<String>,
    lines: Vec<String>,
}

impl ArenaProcess {
    fn start(words: &str, paths: &[&Path]) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_arena"));
        let mut process = command.args(words.split(' ')).args(paths).stdout(Stdio::piped()).spawn().unwrap();
        let stdout = BufReader::new(process.stdout.take().unwrap());
        let (sender, output) = channel();
        std::thread::spawn(move || {
            for line in stdout.lines().map_while(Result::ok) {
                if sender.send(line).is_err() {
                    break;
                }
            }
        });
        Self { process, output, lines: Vec::new() }
    }

    /// The rest of the next line that has this start.
    fn wait_for(&mut self, start: &str) -> String {
        loop {
            self.lines.push(self.output.recv().unwrap_or_else(|_| panic!("it ended before {start:?}")));
            if let Some(rest) = self.lines.last().unwrap().strip_prefix(start) {
                return rest.into();
            }
        }
    }

    fn finish(mut self) -> Vec<String> {
        self.lines.extend(self.output.iter());
        assert!(self.process.wait().unwrap().success());
        std::mem::take(&mut self.lines)
    }
}

impl Drop for ArenaProcess {
    fn drop(&mut self) {
        // Killing a process that has ended already is no error.
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

fn confirmed(lines: &[String]) -> BTreeMap<u64, &str> {
    let pairs = lines.iter().filter_map(|line| line.strip_prefix("confirmed ")?.split_once(' '));
    pairs.map(|(tick, checksum)| (tick.parse().unwrap(), checksum)).collect()
}

#[track_caller]
fn assert_agree(first: &[String], second: &[String], ticks: impl IntoIterator<Item = u64>) {
    let first = confirmed(first);
    let second = confirmed(second);
    for tick in ticks {
        assert_eq!(first[&tick], second[&tick], "tick {tick}");
    }
}

#[test]
fn two_peers_agree_for_3600_ticks_on_a_bad_network_and_so_does_the_recording() {
    let folder = tempfile::tempdir().unwrap();
    let recording = folder.path().join("match.rec");
    let script = "--ticks 3600 --delay 12 --loss 0.1";
    let mut host = ArenaProcess::start(&format!("host 127.0.0.1:0 {script} --seed 1 --record"), &[&recording]);
    let guest =
        ArenaProcess::start(&format!("join {} {script} --seed 2 --backwards", host.wait_for("listening on ")), &[]);
    let host = host.finish();
    let guest = guest.finish();
    assert_agree(&host, &guest, 1..=3600);
    for lines in [&host, &guest] {
        let rollbacks = || lines.iter().filter(|line| line.starts_with("rollback"));
        assert!(rollbacks().any(|line| !line.contains(" 0 spawns")));
        assert!(rollbacks().any(|line| !line.contains(" 0 despawns")));
        assert!(!lines.iter().any(|line| line.starts_with("desync")));
    }

    let ticks = ["3600", "100", "2500"].map(Path::new);
    let replay = ArenaProcess::start("replay", &[&[recording.as_path()], &ticks[..]].concat()).finish();
    assert_agree(&host, &replay, [3600, 100, 2500]);

    let sound = folder.path().join("match.wav");
    ArenaProcess::start("mix", &[&recording, &sound]).finish();
    let samples: Vec<_> =
        std::fs::read(sound).unwrap()[68..].as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect();
    let loud_seconds = samples.chunks(96_000).filter(|second| second.iter().any(|sample| sample.abs() > 0.1)).count();
    assert!(loud_seconds > 30, "{loud_seconds}");
}

#[test]
fn a_planted_desync_is_reported_by_tick_object_and_field() {
    let mut host = ArenaProcess::start("host 127.0.0.1:0 --ticks 9000", &[]);
    let _guest = ArenaProcess::start(&format!("join {} --ticks 9000 --cheat 150", host.wait_for("listening on ")), &[]);
    let report = host.wait_for("desync with player 1 ");
    assert!(["tick 150", "player", "score"].iter().all(|word| report.contains(word)), "{report}");
}

#[test]
fn a_late_joiner_restarts_everyone_from_a_confirmed_state() {
    let script = "--ticks 1000000 --delay 6 --loss 0.05";
    let mut host = ArenaProcess::start(&format!("host 127.0.0.1:0 {script}"), &[]);
    let join = format!("join {} {script}", host.wait_for("listening on "));
    let mut early = ArenaProcess::start(&join, &[]);
    host.wait_for("confirmed 100 ");
    let mut late = ArenaProcess::start(&join, &[]);
    let restart: u64 = late.wait_for("started at ").strip_suffix(" with 3 players").unwrap().parse().unwrap();
    assert!(restart >= 100);
    for peer in [&mut host, &mut early, &mut late] {
        peer.wait_for(&format!("confirmed {} ", restart + 600));
    }
    for guest in [early, late] {
        assert_agree(&host.lines, &guest.lines, restart + 1..=restart + 600);
    }
}

#[test]
fn the_sync_test_passes() {
    assert!(ArenaProcess::start("sync-test", &[]).finish()[0].contains("same checksums"));
}
