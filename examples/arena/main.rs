//! Two to four players knock crates over and shoot at each other while a bot chases them, on GGRS over UDP.
//!
//! ```text
//! arena host 127.0.0.1:7000
//! arena join 127.0.0.1:7000
//! ```
//!
//! Read `game.rs` first: it is the whole game. `screen.rs` draws it, `sounds.rs` makes it heard, and `headless.rs`
//! plays it by script.

mod game;
mod headless;
mod screen;
mod sounds;

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use ridge_cli::Result;
use ridge3d::audio::{Output, write_wav};
use ridge3d::netplay::{Match, MatchDesc};
use ridge3d::{Recording, Replay};

use game::{Game, Input};
use sounds::Sounds;

#[derive(Parser)]
enum ArenaCommand {
    /// Hosts a match at an address of this machine
    Host(PeerArguments),
    /// Joins the match at an address
    Join(PeerArguments),
    /// Plays a recording, in a window unless ticks are given to print the checksums of
    Replay { recording: PathBuf, ticks: Vec<u64> },
    /// Mixes the sound of a recording into a WAV file
    Mix { recording: PathBuf, output: PathBuf },
    /// Runs GGRS's sync test on scripted input
    SyncTest,
}

#[derive(clap::Args)]
struct PeerArguments {
    address: SocketAddr,
    /// The host waits for this many players; others may join later
    #[arg(long, default_value_t = 2)]
    players: usize,
    /// Writes the match's inputs here
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    #[command(flatten)]
    script: headless::Script,
}

/// The address that a guest sends from: any free port, on loopback if the host is there.
fn guest_address(host: SocketAddr) -> SocketAddr {
    if host.ip().is_loopback() {
        return SocketAddr::new(host.ip(), 0);
    }
    match host {
        SocketAddr::V4(_) => (Ipv4Addr::UNSPECIFIED, 0).into(),
        SocketAddr::V6(_) => (Ipv6Addr::UNSPECIFIED, 0).into(),
    }
}

fn play(peer: &PeerArguments, hosting: bool) -> Result<()> {
    let game = Game::new(peer.script.backwards)?;
    let world = game.new_world()?;
    let desc = MatchDesc {
        rules: "arena 2".into(),
        templates: game.templates(),
        players: peer.players..=4,
        ..MatchDesc::default()
    };
    let socket = UdpSocket::bind(if hosting { peer.address } else { guest_address(peer.address) })?;
    println!("listening on {}", socket.local_addr()?);
    let socket = peer.script.lossy_socket(socket);
    let mut session: Match<Input, _> =
        if hosting { Match::host(socket, &world, desc)? } else { Match::join(socket, peer.address, &world, desc)? };
    match peer.script.ticks {
        Some(last_tick) => peer.script.play(&game, world, &mut session, last_tick)?,
        None => screen::play(&game, world, &mut session)?,
    }
    if let Some(path) = &peer.record {
        session.recording().save_file(path)?;
    }
    Ok(())
}

fn open_replay(game: &Game, path: &Path) -> Result<Replay<Input>> {
    let recording = Recording::load_file(path)?;
    if let Some(engine) = recording.other_engine() {
        eprintln!("warning: {} was made by {engine}, and this is {}", path.display(), ridge3d::engine());
    }
    Ok(Replay::new(recording, &game.templates()))
}

/// A recording from another version of Ridge plays on where it turns out otherwise, so the user has to be told.
fn warn_of_drift(replay: &Replay<Input>) {
    if let Some(tick) = replay.first_drift() {
        eprintln!("warning: from tick {tick} on, the replay is not the match that was recorded");
    }
}

fn mix(recording: &Path, output: &Path) -> Result<()> {
    const SAMPLE_RATE: u32 = 48_000;
    const FRAMES_PER_TICK: usize = SAMPLE_RATE as usize / 60;
    let game = Game::new(false)?;
    let mut world = game.new_world()?;
    let mut replay = open_replay(&game, recording)?;
    let mut sounds = Sounds::new(Output::Offline { rate: SAMPLE_RATE })?;

    let mut frames = Vec::new();
    for tick in replay.recording().ticks() {
        replay.seek(&mut world, tick, |world, inputs| game.rules(world, inputs))?;
        let news = world.news();
        sounds.play(&world, &news, Duration::ZERO)?;
        let mut block = [[0.0; 2]; FRAMES_PER_TICK];
        sounds.mix(&mut block)?;
        frames.extend(block);
    }
    warn_of_drift(&replay);
    Ok(write_wav(output, SAMPLE_RATE, &frames)?)
}

fn replay(recording: &Path, ticks: &[u64]) -> Result<()> {
    let game = Game::new(false)?;
    let mut world = game.new_world()?;
    let mut replay = open_replay(&game, recording)?;
    if ticks.is_empty() {
        screen::watch(&game, &mut world, &mut replay)?;
    }
    for &tick in ticks {
        replay.seek(&mut world, tick, |world, inputs| game.rules(world, inputs))?;
        println!("confirmed {tick} {:016x}", world.checksum());
    }
    warn_of_drift(&replay);
    Ok(())
}

fn sync_test() -> Result<()> {
    const PLAYERS: usize = 4;
    const TICKS: u64 = 600;
    let game = Game::new(false)?;
    let mut world = game.new_world()?;
    ridge3d::netplay::sync_test(&mut world, PLAYERS, TICKS, headless::scripted_input, |world, inputs| {
        game.rules(world, inputs)
    })?;
    println!("{TICKS} ticks were each replayed 7 times, to the same checksums");
    Ok(())
}

fn main() -> ExitCode {
    let outcome = match ArenaCommand::parse() {
        ArenaCommand::Host(peer) => play(&peer, true),
        ArenaCommand::Join(peer) => play(&peer, false),
        ArenaCommand::Replay { recording, ticks } => replay(&recording, &ticks),
        ArenaCommand::Mix { recording, output } => mix(&recording, &output),
        ArenaCommand::SyncTest => sync_test(),
    };
    if let Err(cause) = outcome {
        eprintln!("error: {cause}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
