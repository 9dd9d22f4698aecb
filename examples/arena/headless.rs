//! A peer with no window: scripted input, a network made worse on purpose, and a line for all that happens.

use std::net::{SocketAddr, UdpSocket};
use std::time::{Duration, Instant};

use ridge_cli::Result;
use ridge3d::netplay::{Match, Notice, Socket};
use ridge3d::{Random, World};

use crate::game::{Game, Input, Player, key_of};

#[derive(clap::Args)]
pub struct Script {
    /// Plays by script with no window, as fast as it can, until this tick is confirmed
    #[arg(long)]
    pub ticks: Option<u64>,
    /// Holds each packet back for up to this many of its polls
    #[arg(long, default_value_t = 0)]
    delay: u32,
    /// Drops this share of packets
    #[arg(long, default_value_t = 0.0)]
    loss: f32,
    /// Seeds the delay and the loss
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Makes its templates in the other order
    #[arg(long)]
    pub backwards: bool,
    /// Gives player 0 a point before this tick, on this peer alone, to show how a desync is reported
    #[arg(long, value_name = "TICK")]
    cheat: Option<u64>,
}

/// A player holds each random input for a third of a second.
pub fn scripted(tick: u64, player: usize) -> Input {
    let mut random = Random::with_seed((tick + 7 * player as u64) / 20 * 4 + player as u64);
    Input { walk: [(); 2].map(|()| random.below(3) as i8 - 1), jump: random.chance(0.2), fire: random.chance(0.6) }
}

pub struct BadSocket {
    socket: UdpSocket,
    random: Random,
    delay: u32,
    loss: f32,
    /// Each with the polls that it has yet to wait.
    held: Vec<(u32, SocketAddr, Vec<u8>)>,
}

impl BadSocket {
    fn send_due(&mut self) {
        for (_, to, datagram) in self.held.extract_if(.., |held| held.0 == 0) {
            Socket::send(&mut self.socket, &to, &datagram);
        }
    }
}

impl Socket<SocketAddr> for BadSocket {
    fn send(&mut self, to: &SocketAddr, datagram: &[u8]) {
        if !self.random.chance(self.loss) {
            self.held.push((self.random.below(self.delay + 1), *to, datagram.into()));
        }
        self.send_due();
    }

    fn receive(&mut self) -> Option<(SocketAddr, Vec<u8>)> {
        self.socket.receive().or_else(|| {
            self.held.iter_mut().for_each(|held| held.0 = held.0.saturating_sub(1));
            self.send_due();
            None
        })
    }
}

impl Script {
    pub fn worsen(&self, socket: UdpSocket) -> BadSocket {
        BadSocket { socket, random: Random::with_seed(self.seed), delay: self.delay, loss: self.loss, held: Vec::new() }
    }

    pub fn play(&self, game: &Game, mut world: World, session: &mut Match<Input, SocketAddr>) -> Result<()> {
        let (mut populations, mut finished, mut news_at) =
            (std::collections::BTreeMap::new(), None::<Instant>, Instant::now());
        // It stays a moment after its last tick, for peers that still lack some of its input.
        while finished.is_none_or(|finished| finished.elapsed() < Duration::from_millis(700)) {
            let input = scripted(world.tick(), session.local_player().unwrap_or(0));
            let notices = session.advance(&mut world, input, |world, inputs| {
                let before = world.nodes().count();
                game.rules(world, inputs)?;
                populations.insert(world.tick(), world.nodes().count().cmp(&before));
                if let Some(cheat) = world.find_key(key_of(0)).filter(|_| self.cheat == Some(world.tick() + 1)) {
                    world.get_mut::<Player>(cheat)?.score += 1;
                }
                Ok(())
            })?;
            for notice in notices {
                news_at = Instant::now();
                match notice {
                    Notice::Confirmed { tick, checksum } => {
                        println!("confirmed {tick} {checksum:016x}");
                        finished = finished.or(self.ticks.filter(|&last| tick >= last).map(|_| Instant::now()));
                    }
                    Notice::RolledBack(ticks) => {
                        let crossed =
                            |change| populations.range(ticks.clone()).filter(|entry| *entry.1 == change).count();
                        println!(
                            "rollback {ticks:?} across {} spawns and {} despawns",
                            crossed(std::cmp::Ordering::Greater),
                            crossed(std::cmp::Ordering::Less)
                        );
                    }
                    Notice::Desync { tick, player, differences } => {
                        differences.iter().for_each(|difference| {
                            println!("desync with player {player} at tick {tick}: {difference}")
                        });
                    }
                    Notice::Started { tick, players } => println!("started at {tick} with {players} players"),
                    Notice::Left(player) => println!("player {player} left"),
                }
            }
            if news_at.elapsed() > Duration::from_secs(60) {
                return Err("nothing has happened for a minute".into());
            }
            std::thread::sleep(Duration::from_micros(500));
        }
        Ok(())
    }
}
