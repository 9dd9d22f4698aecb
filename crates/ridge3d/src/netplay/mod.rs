//! Rollback multiplayer on GGRS, over any socket.
//!
//! One peer hosts and the others join it; in the match, all talk to all. A joiner whose [`Fingerprint`] differs is
//! refused. Whenever someone joins, the host sends everyone its last confirmed state, and the match restarts from
//! that, since GGRS cannot add a player. When checksums disagree, the peers swap saves and name the fields.

mod fingerprint;
mod rollback;
mod wire;

use std::fmt::Debug;
use std::hash::Hash;

use ridge_data::{Invalid, require};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use fingerprint::Fingerprint;
pub use rollback::sync_test;
pub use wire::Socket;

use crate::{Difference, Recording, Result, Template, World, diff};
use rollback::Round;
use wire::Wire;

/// What one player does in one tick. Keep it small: every packet carries several.
pub trait Input: Copy + PartialEq + Default + Serialize + DeserializeOwned + 'static {}
impl<T: Copy + PartialEq + Default + Serialize + DeserializeOwned + 'static> Input for T {}

/// Where a peer is, such as a `SocketAddr`.
pub trait Address: Clone + Eq + Hash + Debug + Serialize + DeserializeOwned + 'static {}
impl<T: Clone + Eq + Hash + Debug + Serialize + DeserializeOwned + 'static> Address for T {}

/// How a match is run.
#[derive(Clone, Debug)]
pub struct MatchDesc {
    /// The name and version of the game's rules. Peers must agree on it.
    pub rules: String,
    /// Every template that the game spawns. Peers must have the same, in any order.
    pub templates: Vec<Template>,
    /// The host starts with the fewest, and takes joiners up to the most. By default 2 to 4.
    pub players: std::ops::RangeInclusive<usize>,
    /// Ticks by which local input is held back, to make rollbacks shorter. By default 2.
    pub input_delay: usize,
    /// The most ticks that are run on guessed input before waiting. By default 8.
    pub prediction: usize,
}

impl Default for MatchDesc {
    fn default() -> Self {
        Self { rules: String::new(), templates: Vec::new(), players: 2..=4, input_delay: 2, prediction: 8 }
    }
}

/// What a call of [`Match::advance`] has to tell.
#[derive(Clone, Debug, PartialEq)]
pub enum Notice {
    /// The match has started, or restarted for a joiner.
    Started {
        /// From this tick.
        tick: u64,
        /// With this many players.
        players: usize,
    },
    /// A guess was wrong, so these ticks were run again.
    RolledBack(std::ops::Range<u64>),
    /// Every input up to a tick is known, so its state is final.
    Confirmed {
        /// The tick.
        tick: u64,
        /// The same on every peer.
        checksum: u64,
    },
    /// A player has gone. Its input is the default from now on.
    Left(usize),
    /// A peer's state is not this one's. It is reported once for each peer, and does not mend.
    Desync {
        /// The earliest tick that was found to differ.
        tick: u64,
        /// Whose state it is.
        player: usize,
        /// This peer's value first.
        differences: Vec<Difference>,
    },
}

#[derive(Serialize, Deserialize)]
enum Message<A> {
    Hello(Fingerprint),
    Refused(String),
    Start { round: u32, you: usize, guests: Vec<A>, save: Vec<u8> },
    Evidence { round: u32, tick: u64, save: Vec<u8>, wants_answer: bool },
}

/// One peer's side of a match.
pub struct Match<I: Input, A: Address> {
    desc: MatchDesc,
    fingerprint: Fingerprint,
    wire: Wire<A>,
    /// `None` on the host, which is player 0.
    host: Option<A>,
    /// Players 1 and up.
    guests: Vec<A>,
    round: Option<Round<I, A>>,
    recording: Recording<I>,
    /// The players that have been sent this round's evidence, and those whose desync has been reported.
    accused: [Vec<usize>; 2],
}

impl<I: Input, A: Address> Match<I, A> {
    /// Hosts a match that starts from `world` as it is when enough players have joined.
    pub fn host(socket: impl Socket<A> + 'static, world: &World, desc: MatchDesc) -> Self {
        let fingerprint = Fingerprint::new(&desc.rules, world, &desc.templates);
        Self {
            desc,
            fingerprint,
            wire: Wire::new(socket),
            host: None,
            guests: Vec::new(),
            round: None,
            recording: Recording::default(),
            accused: Default::default(),
        }
    }

    /// Joins a host. `world` needs the game's components registered; its state will be replaced by the host's.
    pub fn join(socket: impl Socket<A> + 'static, host: A, world: &World, desc: MatchDesc) -> Self {
        let joining = Self { host: Some(host.clone()), ..Self::host(socket, world, desc) };
        joining.wire.post(&host, &Message::<A>::Hello(joining.fingerprint.clone()));
        joining
    }

    /// Which player this peer is, once the match has started.
    pub fn local_player(&self) -> Option<usize> {
        self.round.as_ref().map(|round| round.local)
    }

    /// The confirmed inputs so far.
    pub fn recording(&self) -> &Recording<I> {
        &self.recording
    }

    /// Call this once for each tick of real time. It talks to the peers, rolls back if a guess was wrong, and runs one
    /// tick, unless it is waiting for a start or for peers that are behind.
    ///
    /// `rules` gets every player's input before each step, replays included, and must change nothing but the world.
    pub fn advance(
        &mut self,
        world: &mut World,
        input: I,
        rules: impl FnMut(&mut World, &[I]) -> Result<()>,
    ) -> Result<Vec<Notice>> {
        let mut notices = Vec::new();
        for (from, message) in self.wire.collect::<Message<A>>() {
            self.take(from, message, world, &mut notices)?;
        }
        let lone_host = self.host.is_none() && self.round.is_none() && self.desc.players.contains(&1);
        if lone_host {
            self.restart(world, &mut notices)?;
        }
        let Some(round) = &mut self.round else { return Ok(notices) };
        for (player, tick) in round.advance(world, input, rules, &mut self.recording, &mut notices)? {
            self.send_evidence(world, player, tick, true)?;
        }
        Ok(notices)
    }

    fn take(&mut self, from: A, message: Message<A>, world: &mut World, notices: &mut Vec<Notice>) -> Result<()> {
        let from_host = self.host.as_ref() == Some(&from);
        match message {
            Message::Hello(theirs) if self.host.is_none() && !self.guests.contains(&from) => {
                let full = (1 + self.guests.len() >= *self.desc.players.end()).then(|| "the match is full".into());
                match self.fingerprint.mismatch(&theirs).or(full) {
                    Some(reason) => self.wire.post(&from, &Message::<A>::Refused(reason)),
                    None => {
                        self.guests.push(from);
                        if self.desc.players.contains(&(1 + self.guests.len())) {
                            self.restart(world, notices)?;
                        }
                    }
                }
            }
            Message::Refused(reason) if from_host => {
                return Err(Invalid(format!("the host refused to let this peer join: {reason:?}")).into());
            }
            Message::Start { round, you, guests, save }
                if from_host && self.round.as_ref().is_none_or(|old| old.number < round) =>
            {
                require!(
                    (1..=guests.len()).contains(&you) && guests.len() < 64,
                    "the host made this peer player {you} of {}",
                    1 + guests.len()
                );
                self.guests = guests;
                self.begin(world, round, you, save, notices)?;
            }
            Message::Evidence { round, tick, save, wants_answer }
                if self.round.as_ref().is_some_and(|now| now.number == round) =>
            {
                let Some(player) = self.addresses().position(|address| address == Some(&from)) else { return Ok(()) };
                let own = self
                    .round
                    .as_ref()
                    .and_then(|round| round.snapshot_at(tick))
                    .filter(|_| !self.accused[1].contains(&player));
                if let Some(own) = own.map(|own| world.save_snapshot(own)).transpose()? {
                    notices.push(Notice::Desync { tick, player, differences: diff(&own, &save, 20)? });
                    self.accused[1].push(player);
                }
                if wants_answer {
                    self.send_evidence(world, player, tick, false)?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Each player's address; `None` for a host's own.
    fn addresses(&self) -> impl Iterator<Item = Option<&A>> {
        [self.host.as_ref()].into_iter().chain(self.guests.iter().map(Some))
    }

    /// The host loads its own save as the guests do, so that all start with the same cold solver.
    fn restart(&mut self, world: &mut World, notices: &mut Vec<Notice>) -> Result<()> {
        let (round, save) = match &self.round {
            Some(old) => (old.number + 1, world.save_snapshot(old.last_confirmed())?),
            None => (1, world.save_for_peer()?),
        };
        for (guest, you) in self.guests.iter().zip(1..) {
            self.wire.post(guest, &Message::Start { round, you, guests: self.guests.clone(), save: save.clone() });
        }
        self.begin(world, round, 0, save, notices)
    }

    fn begin(
        &mut self,
        world: &mut World,
        number: u32,
        local: usize,
        save: Vec<u8>,
        notices: &mut Vec<Notice>,
    ) -> Result<()> {
        self.recording.restart(world, save, &self.desc.templates)?;
        let addresses: Vec<_> = self.addresses().map(Option::<&A>::cloned).collect();
        notices.push(Notice::Started { tick: world.tick(), players: addresses.len() });
        self.round = Some(Round::new(number, local, addresses, self.wire.channel(number), world, &self.desc)?);
        self.accused = Default::default();
        Ok(())
    }

    fn send_evidence(&mut self, world: &World, player: usize, tick: u64, wants_answer: bool) -> Result<()> {
        let Some((round, address)) = self.round.as_ref().zip(self.addresses().nth(player).flatten()) else {
            return Ok(());
        };
        if let Some(snapshot) = round.snapshot_at(tick).filter(|_| !self.accused[0].contains(&player)) {
            self.wire.post(
                address,
                &Message::<A>::Evidence {
                    round: round.number,
                    tick,
                    save: world.save_snapshot(snapshot)?,
                    wants_answer,
                },
            );
            self.accused[0].push(player);
        }
        Ok(())
    }
}
