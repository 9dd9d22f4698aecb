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

const MAX_PLAYERS: usize = 64;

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

impl MatchDesc {
    fn check(&self) -> Result<()> {
        let Self { players, input_delay, prediction, .. } = self;
        let seats = *players.start() >= 1 && !players.is_empty() && *players.end() <= MAX_PLAYERS;
        require!(seats, "the players are {players:?}, but must be within 1..={MAX_PLAYERS}");
        // GGRS keeps 128 ticks of input: those that are held back and guessed at, on both sides.
        require!(
            *input_delay.max(prediction) <= 30,
            "the input delay is {input_delay} and the prediction {prediction}, but each can be at most 30"
        );
        Ok(())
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
    /// Every input up to a tick is known, so its state is final, unless the match is [`Notice::Started`] from before it.
    Confirmed {
        /// The tick.
        tick: u64,
        /// The same on every peer.
        checksum: u64,
    },
    /// A player has gone. Its input is the default until a joiner takes its place.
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
    Start { round: u32, you: usize, guests: Vec<Option<A>>, save: Vec<u8> },
    Evidence { round: u32, tick: u64, save: Vec<u8>, wants_answer: bool },
}

/// One peer's side of a match.
pub struct Match<I: Input, A: Address> {
    desc: MatchDesc,
    fingerprint: Fingerprint,
    wire: Wire<A>,
    /// `None` on the host, which is player 0.
    host: Option<A>,
    /// Players 1 and up. `None` for one that has left.
    guests: Vec<Option<A>>,
    /// Why it cannot go on: the world may have been left between two ticks.
    failure: Option<String>,
    round: Option<Round<I, A>>,
    recording: Recording<I>,
    /// The players that have been sent this round's evidence, and those whose desync has been reported.
    accused: [Vec<usize>; 2],
}

impl<I: Input, A: Address> Match<I, A> {
    /// Hosts a match that starts from `world` as it is when enough players have joined.
    pub fn host(socket: impl Socket<A> + 'static, world: &World, desc: MatchDesc) -> Result<Self> {
        desc.check()?;
        let fingerprint = Fingerprint::new(&desc.rules, world, &desc.templates);
        Ok(Self {
            failure: None,
            desc,
            fingerprint,
            wire: Wire::new(socket),
            host: None,
            guests: Vec::new(),
            round: None,
            recording: Recording::default(),
            accused: Default::default(),
        })
    }

    /// Joins a host. `world` needs the game's components registered; its state will be replaced by the host's.
    pub fn join(socket: impl Socket<A> + 'static, host: A, world: &World, desc: MatchDesc) -> Result<Self> {
        let joining = Self { host: Some(host.clone()), ..Self::host(socket, world, desc)? };
        joining.wire.post(&host, &Message::<A>::Hello(joining.fingerprint.clone()));
        Ok(joining)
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
    /// An error, of theirs or any other, ends the match for this peer: every later call is refused.
    pub fn advance(
        &mut self,
        world: &mut World,
        input: I,
        rules: impl FnMut(&mut World, &[I]) -> Result<()>,
    ) -> Result<Vec<Notice>> {
        require!(self.failure.is_none(), "the match has ended: {}", self.failure.as_deref().unwrap_or_default());
        self.poll(world, input, rules).inspect_err(|cause| self.failure = Some(cause.to_string()))
    }

    fn poll(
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
        if lone_host || self.give_up_on_silent(&mut notices) {
            self.restart(world, self.starting_state(world)?, &mut notices)?;
        }
        if let Some(host) = self.host.as_ref().filter(|_| self.round.is_none()) {
            require!(
                !(self.wire.is_silent(host) && self.wire.awaits_answer(host)),
                "the host at {host:?} does not answer"
            );
        }
        self.wire.prune(|peer| self.addresses().any(|address| address == Some(peer)));
        let (Some(round), known) = (&mut self.round, notices.len()) else { return Ok(notices) };
        for (player, tick) in round.advance(world, input, rules, &mut self.recording, &mut notices)? {
            self.send_evidence(world, player, tick, true)?;
        }
        let mut has_lost_any = false;
        for notice in &notices[known..] {
            if let &Notice::Left(player @ 1..) = notice {
                (self.guests[player - 1], has_lost_any) = (None, true);
            }
        }
        // Other guests may still be waiting for that one to greet them.
        if has_lost_any && self.host.is_none() && self.round.as_ref().is_some_and(Round::has_confirmed_nothing) {
            self.restart(world, self.starting_state(world)?, &mut notices)?;
        }
        Ok(notices)
    }

    /// GGRS would wait for ever for a guest that went just before a start. Returns whether the host has dropped any.
    fn give_up_on_silent(&mut self, notices: &mut Vec<Notice>) -> bool {
        let (waiting, before) =
            (self.host.is_none() && self.round.as_ref().is_some_and(Round::is_gathering), notices.len());
        for (guest, player) in self.guests.iter_mut().zip(1..).filter(|_| waiting) {
            notices.extend(guest.take_if(|guest| self.wire.is_silent(guest)).map(|_| Notice::Left(player)));
        }
        notices.len() > before
    }

    /// A peer that comes back to its old address gets its old place, and any other the first that is free.
    fn admit(&mut self, from: A, theirs: &Fingerprint, world: &mut World, notices: &mut Vec<Notice>) -> Result<()> {
        let place_of = |guest: Option<&A>| self.guests.iter().position(|known| known.as_ref() == guest);
        let place = place_of(Some(&from)).or(place_of(None)).unwrap_or(self.guests.len());
        let full = (1 + place >= *self.desc.players.end()).then(|| "the match is full".into());
        let refusal = self.fingerprint.mismatch(theirs).or(full);
        let save = match refusal.map_or_else(|| self.starting_state(world).map_err(|cause| cause.to_string()), Err) {
            Ok(save) => save,
            Err(reason) => {
                self.wire.post(&from, &Message::<A>::Refused(reason));
                return Ok(());
            }
        };
        self.guests.resize(self.guests.len().max(place + 1), None);
        self.guests[place] = Some(from);
        if self.desc.players.contains(&(1 + self.guests.len())) { self.restart(world, save, notices) } else { Ok(()) }
    }

    fn take(&mut self, from: A, message: Message<A>, world: &mut World, notices: &mut Vec<Notice>) -> Result<()> {
        let from_host = self.host.as_ref() == Some(&from);
        match message {
            Message::Hello(theirs) if self.host.is_none() => self.admit(from, &theirs, world, notices)?,
            Message::Refused(reason) if from_host => {
                return Err(Invalid(format!("the host refused to let this peer join: {reason:?}")).into());
            }
            Message::Start { round, you, guests, save }
                if from_host && self.round.as_ref().is_none_or(|old| old.number < round) =>
            {
                require!(
                    (1..=guests.len()).contains(&you) && guests.len() < MAX_PLAYERS,
                    "the host made this peer player {you} of {}",
                    1 + guests.len()
                );
                let places = self.guests.iter().zip(&guests).zip(1..);
                notices.extend(
                    places
                        .filter(|((old, new), _)| old.is_some() && new.is_none())
                        .map(|(_, player)| Notice::Left(player)),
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
                    notices.push(Notice::Desync {
                        tick,
                        player,
                        differences: diff(&own, &save, 20).unwrap_or_default(),
                    });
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

    /// Each player's address; `None` for a host's own, and for one that has left.
    fn addresses(&self) -> impl Iterator<Item = Option<&A>> {
        [self.host.as_ref()].into_iter().chain(self.guests.iter().map(Option::as_ref))
    }

    fn starting_state(&self, world: &World) -> Result<Vec<u8>> {
        let save = self
            .round
            .as_ref()
            .map_or_else(|| world.save_for_peer(), |old| world.save_snapshot(old.last_confirmed()))?;
        let most = wire::MAX_MESSAGE_BYTES - (1 << 16);
        require!(save.len() <= most, "the world's save has {} bytes, and the most that is sent is {most}", save.len());
        Ok(save)
    }

    /// The host loads its own save as the guests do, so that all start with the same cold solver.
    fn restart(&mut self, world: &mut World, save: Vec<u8>, notices: &mut Vec<Notice>) -> Result<()> {
        let round = self.round.as_ref().map_or(1, |old| old.number + 1);
        for (guest, you) in self.guests.iter().zip(1..).filter_map(|(guest, you)| Some((guest.as_ref()?, you))) {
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
