//! A peer with no window: scripted input, a network made worse on purpose, and a line for all that happens.

use std::collections::BTreeMap;
use std::net::{SocketAddr, UdpSocket};
use std::time::{Duration, Instant};

use ridge_cli::Result;
use ridge3d::netplay::{Match, Notice, Socket};
use ridge3d::{Random, World};

use crate::game::{Game, Input, Player, key_of};

/// How long a peer stays after its last tick, for others that still lack some of its input.
const LINGER: Duration = Duration::from_millis(700);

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
pub fn scripted_input(tick: u64, player: usize) -> Input {
    let player = player as u64;
    let period = (tick + 7 * player) / 20;
    let mut random = Random::with_seed(period * 4 + player);
    let x = random.below(3) as i8 - 1;
    let z = random.below(3) as i8 - 1;
    Input { walk: [x, z], jump: random.chance(0.2), fire: random.chance(0.6) }
}

struct DelayedPacket {
    polls_left: u32,
    to: SocketAddr,
    datagram: Vec<u8>,
}

/// A UDP socket that delays, reorders and drops what it sends.
pub struct LossySocket {
    socket: UdpSocket,
    random: Random,
    max_delay: u32,
    loss: f32,
    delayed: Vec<DelayedPacket>,
}

impl LossySocket {
    fn send_due(&mut self) {
        for packet in self.delayed.extract_if(.., |packet| packet.polls_left == 0) {
            Socket::send(&mut self.socket, &packet.to, &packet.datagram);
        }
    }
}

impl Socket<SocketAddr> for LossySocket {
    fn send(&mut self, to: &SocketAddr, datagram: &[u8]) {
        if !self.random.chance(self.loss) {
            let polls_left = self.random.below(self.max_delay + 1);
            self.delayed.push(DelayedPacket { polls_left, to: *to, datagram: datagram.into() });
        }
        self.send_due();
    }

    fn receive(&mut self) -> Option<(SocketAddr, Vec<u8>)> {
        if let Some(received) = self.socket.receive() {
            return Some(received);
        }
        // A poll ends when there is nothing more to receive.
        for packet in &mut self.delayed {
            packet.polls_left = packet.polls_left.saturating_sub(1);
        }
        self.send_due();
        None
    }
}

impl Script {
    pub fn lossy_socket(&self, socket: UdpSocket) -> LossySocket {
        let random = Random::with_seed(self.seed);
        LossySocket { socket, random, max_delay: self.delay, loss: self.loss, delayed: Vec::new() }
    }

    pub fn play(
        &self,
        game: &Game,
        mut world: World,
        session: &mut Match<Input, SocketAddr>,
        last_tick: u64,
    ) -> Result<()> {
        // For each tick, how many nodes the rules added, less those that they removed.
        let mut node_growth = BTreeMap::new();
        let mut finished_at: Option<Instant> = None;
        let mut last_notice_at = Instant::now();
        while finished_at.is_none_or(|finished_at| finished_at.elapsed() < LINGER) {
            let input = scripted_input(world.tick(), session.local_player().unwrap_or(0));
            let notices = session.advance(&mut world, input, |world, inputs| {
                let nodes_before = world.nodes().count() as i64;
                game.rules(world, inputs)?;
                node_growth.insert(world.tick(), world.nodes().count() as i64 - nodes_before);
                self.cheat_if_due(world)
            })?;
            for notice in notices {
                last_notice_at = Instant::now();
                if finished_at.is_none() && matches!(notice, Notice::Confirmed { tick, .. } if tick >= last_tick) {
                    finished_at = Some(Instant::now());
                }
                print_notice(notice, &node_growth);
            }
            if last_notice_at.elapsed() > Duration::from_secs(60) {
                return Err("nothing has happened for a minute".into());
            }
            std::thread::sleep(Duration::from_micros(500));
        }
        Ok(())
    }

    fn cheat_if_due(&self, world: &mut World) -> ridge3d::Result<()> {
        if self.cheat == Some(world.tick() + 1)
            && let Some(player) = world.find_key(key_of(0))
        {
            world.get_mut::<Player>(player)?.score += 1;
        }
        Ok(())
    }
}

fn print_notice(notice: Notice, node_growth: &BTreeMap<u64, i64>) {
    match notice {
        Notice::Confirmed { tick, checksum } => println!("confirmed {tick} {checksum:016x}"),
        Notice::RolledBack(ticks) => {
            let spawns = node_growth.range(ticks.clone()).filter(|&(_, &growth)| growth > 0).count();
            let despawns = node_growth.range(ticks.clone()).filter(|&(_, &growth)| growth < 0).count();
            println!("rollback {ticks:?} across {spawns} spawns and {despawns} despawns");
        }
        Notice::Desync { tick, player, differences } => {
            for difference in differences {
                println!("desync with player {player} at tick {tick}: {difference}");
            }
        }
        Notice::Started { tick, players } => println!("started at {tick} with {players} players"),
        Notice::Left(player) => println!("player {player} left"),
    }
}
