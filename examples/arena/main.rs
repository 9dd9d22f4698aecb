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

use std::net::{SocketAddr, UdpSocket};
use std::path::{Path, PathBuf};

use clap::Parser;
use ridge_cli::Result;
use ridge3d::audio::{Output, write_wav};
use ridge3d::netplay::{Match, MatchDesc};
use ridge3d::{Recording, Replay, World};

use game::{Game, Input};
use sounds::Sounds;

#[derive(Parser)]
enum Command {
    /// Hosts a match at an address of this machine
    Host(Peer),
    /// Joins the match at an address
    Join(Peer),
    /// Plays a recording, in a window unless ticks are given to print the checksums of
    Replay { recording: PathBuf, ticks: Vec<u64> },
    /// Mixes the sound of a recording into a WAV file
    Mix { recording: PathBuf, output: PathBuf },
    /// Runs GGRS's sync test on scripted input
    SyncTest,
}

#[derive(clap::Args)]
struct Peer {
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

fn play(peer: &Peer, hosting: bool) -> Result<()> {
    let game = Game::new(peer.script.backwards)?;
    let world = game.new_world()?;
    let desc = MatchDesc {
        rules: "arena 2".into(),
        templates: game.templates(),
        players: peer.players..=4,
        ..MatchDesc::default()
    };
    let socket = UdpSocket::bind(match peer.address {
        own if hosting => own,
        host if host.ip().is_loopback() => SocketAddr::new(host.ip(), 0),
        SocketAddr::V4(_) => (std::net::Ipv4Addr::UNSPECIFIED, 0).into(),
        SocketAddr::V6(_) => (std::net::Ipv6Addr::UNSPECIFIED, 0).into(),
    })?;
    println!("listening on {}", socket.local_addr()?);
    let socket = peer.script.worsen(socket);
    let mut session: Match<Input, _> =
        if hosting { Match::host(socket, &world, desc) } else { Match::join(socket, peer.address, &world, desc) }?;
    match peer.script.ticks {
        Some(_) => peer.script.play(&game, world, &mut session)?,
        None => screen::play(&game, world, &mut session)?,
    }
    peer.record.as_ref().map_or(Ok(()), |path| Ok(session.recording().save_file(path)?))
}

fn open(recording: &Path) -> Result<(Game, World, Replay<Input>)> {
    let game = Game::new(false)?;
    let (world, replay) = (game.new_world()?, Replay::new(Recording::load_file(recording)?, &game.templates()));
    Ok((game, world, replay))
}

fn mix(recording: &Path, output: &Path) -> Result<()> {
    const RATE: u32 = 48_000;
    let ((game, mut world, mut replay), mut sounds) = (open(recording)?, Sounds::new(Output::Offline { rate: RATE })?);
    let mut frames = vec![[0.0; 2]; replay.recording().ticks().count() * RATE as usize / 60];
    for (tick, frames) in replay.recording().ticks().zip(frames.chunks_mut(RATE as usize / 60)) {
        replay.seek(&mut world, tick, |world, inputs| game.rules(world, inputs))?;
        let news = world.news();
        sounds.play(&world, &news, Default::default()).and_then(|()| sounds.mix(frames))?;
    }
    Ok(write_wav(output, RATE, &frames)?)
}

fn replay(recording: &Path, ticks: &[u64]) -> Result<()> {
    let (game, mut world, mut replay) = open(recording)?;
    for &tick in ticks {
        replay.seek(&mut world, tick, |world, inputs| game.rules(world, inputs))?;
        println!("confirmed {tick} {:016x}", world.checksum());
    }
    if ticks.is_empty() { screen::watch(&game, world, replay) } else { Ok(()) }
}

fn sync_test() -> Result<()> {
    let game = Game::new(false)?;
    ridge3d::netplay::sync_test(&mut game.new_world()?, 4, 600, headless::scripted, |world, inputs| {
        game.rules(world, inputs)
    })?;
    println!("600 ticks were each replayed 7 times, to the same checksums");
    Ok(())
}

fn main() {
    let outcome = match Command::parse() {
        Command::Host(peer) => play(&peer, true),
        Command::Join(peer) => play(&peer, false),
        Command::Replay { recording, ticks } => replay(&recording, &ticks),
        Command::Mix { recording, output } => mix(&recording, &output),
        Command::SyncTest => sync_test(),
    };
    if let Err(cause) = outcome {
        eprintln!("error: {cause}");
        std::process::exit(1);
    }
}
