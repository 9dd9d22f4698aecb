//! One peer's side of a match: who is in it, when it restarts, and the exchange of saves after a desync.

use std::collections::BTreeSet;

use ridge_data::require;
use serde::{Deserialize, Serialize};

use super::round::Round;
use super::wire::{MAX_MESSAGE_BYTES, Wire};
use super::{Address, Fingerprint, Input, MAX_PLAYERS, MatchDesc, Notice, Socket};
use crate::{ErrorKind, Invalid, Recording, Result, World, diff};

/// What a message leaves for a save, after the addresses of the guests.
const MAX_SAVE_BYTES: usize = MAX_MESSAGE_BYTES - (1 << 16);
/// The most differences that a desync reports.
const MAX_DIFFERENCES: usize = 20;

#[derive(Serialize, Deserialize)]
enum Message<A> {
    Hello(Fingerprint),
    Refused(String),
    Start {
        round: u32,
        you: usize,
        guests: Vec<Option<A>>,
        state: StartingState,
    },
    DesyncSave {
        round: u32,
        tick: u64,
        save: Vec<u8>,
        wants_answer: bool,
    },
    /// Says nothing, but has to be acknowledged.
    Ping,
}

/// The state that a round starts from.
#[derive(Clone, Serialize, Deserialize)]
struct StartingState {
    tick: u64,
    save: Vec<u8>,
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
    failure: Option<Invalid>,
    round: Option<Round<I, A>>,
    recording: Recording<I>,
    /// The players that have been sent a save for a desync in this round.
    desync_saves_sent: BTreeSet<usize>,
    /// The players whose desync has been reported in this round.
    desyncs_reported: BTreeSet<usize>,
}

impl<I: Input, A: Address> Match<I, A> {
    /// Hosts a match that starts from `world` as it is when enough players have joined.
    pub fn host(socket: impl Socket<A> + 'static, world: &World, desc: MatchDesc) -> Result<Self> {
        desc.check()?;
        Ok(Self {
            fingerprint: Fingerprint::new(&desc.rules, world, &desc.templates),
            desc,
            wire: Wire::new(socket),
            host: None,
            guests: Vec::new(),
            failure: None,
            round: None,
            recording: Recording::default(),
            desync_saves_sent: BTreeSet::new(),
            desyncs_reported: BTreeSet::new(),
        })
    }

    /// Joins a host. `world` needs the game's components registered; its state will be replaced by the host's.
    pub fn join(socket: impl Socket<A> + 'static, host: A, world: &World, desc: MatchDesc) -> Result<Self> {
        let guest = Self { host: Some(host.clone()), ..Self::host(socket, world, desc)? };
        guest.post(&host, &Message::Hello(guest.fingerprint.clone()));
        Ok(guest)
    }

    /// Which player this peer is, once the match has started.
    pub fn local_player(&self) -> Option<usize> {
        self.round.as_ref().map(|round| round.local_player)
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
        if let Some(failure) = &self.failure {
            return Err(failure.clone().within("the match has ended").into());
        }
        let mut notices = Vec::new();
        let outcome = self.update_members(world, &mut notices);
        let outcome = outcome.and_then(|()| self.advance_round(world, input, rules, &mut notices));
        if let Err(cause) = &outcome {
            self.failure = Some(Invalid::new(cause.kind(), cause.to_string()));
        }
        outcome.map(|()| notices)
    }

    fn is_host(&self) -> bool {
        self.host.is_none()
    }

    /// Each player's address; `None` for a host's own, and for one that has left.
    fn addresses(&self) -> impl Iterator<Item = Option<&A>> {
        std::iter::once(&self.host).chain(&self.guests).map(Option::as_ref)
    }

    fn post(&self, to: &A, message: &Message<A>) {
        self.wire.post(to, message);
    }

    /// Answers the messages that have come, and restarts the match if its players have changed.
    fn update_members(&mut self, world: &mut World, notices: &mut Vec<Notice>) -> Result<()> {
        for (from, message) in self.wire.collect::<Message<A>>() {
            self.receive(from, message, world, notices)?;
        }
        match (&self.host, &self.round) {
            (None, None) if self.desc.players.contains(&1) => self.restart(world, notices)?,
            // GGRS would wait for ever for a guest that went just before a start.
            (None, Some(round)) if round.is_synchronizing() => {
                let has_dropped_any = self.drop_silent_guests(notices);
                if has_dropped_any {
                    self.restart(world, notices)?;
                }
                // After a lost greeting GGRS is quiet for a time on the clock, which can be any number of polls.
                for guest in self.guests.iter().flatten().filter(|guest| !self.wire.awaits_answer(guest)) {
                    self.post(guest, &Message::Ping);
                }
            }
            (Some(host), None) => {
                let is_lost = self.wire.is_silent(host) && self.wire.awaits_answer(host);
                require!(!is_lost, Unavailable, "the host at {host:?} does not answer");
            }
            _ => {}
        }
        self.wire.prune(|peer| self.addresses().any(|address| address == Some(peer)));
        Ok(())
    }

    fn advance_round(
        &mut self,
        world: &mut World,
        input: I,
        rules: impl FnMut(&mut World, &[I]) -> Result<()>,
        notices: &mut Vec<Notice>,
    ) -> Result<()> {
        let Some(round) = &mut self.round else { return Ok(()) };
        let events = round.poll();
        notices.extend(events.left.iter().copied().map(Notice::Left));
        round.advance(world, input, rules, &mut self.recording, notices)?;
        let has_confirmed_nothing = round.has_confirmed_nothing();

        for (player, tick) in events.desyncs {
            self.send_desync_save(world, player, tick, true)?;
        }
        let mut has_lost_a_guest = false;
        for guest in events.left.iter().filter_map(|player| player.checked_sub(1)) {
            self.guests[guest] = None;
            has_lost_a_guest = true;
        }
        // Other guests may still be waiting for the lost one to greet them.
        if has_lost_a_guest && self.is_host() && has_confirmed_nothing {
            self.restart(world, notices)?;
        }
        Ok(())
    }

    /// Returns whether there were any.
    fn drop_silent_guests(&mut self, notices: &mut Vec<Notice>) -> bool {
        let mut has_dropped_any = false;
        for (guest, player) in self.guests.iter_mut().zip(1..) {
            if guest.take_if(|guest| self.wire.is_silent(guest)).is_some() {
                notices.push(Notice::Left(player));
                has_dropped_any = true;
            }
        }
        has_dropped_any
    }

    fn receive(&mut self, from: A, message: Message<A>, world: &mut World, notices: &mut Vec<Notice>) -> Result<()> {
        let is_from_host = self.host.as_ref() == Some(&from);
        let current_round = self.round.as_ref().map(|round| round.number);
        match message {
            Message::Hello(theirs) if self.is_host() => self.admit(from, &theirs, world, notices),
            Message::Refused(reason) if is_from_host => {
                let message = format!("the host refused to let this peer join: {reason:?}");
                Err(Invalid::new(ErrorKind::Unavailable, message).into())
            }
            Message::Start { round, you, guests, state } if is_from_host && current_round < Some(round) => {
                let players = 1 + guests.len();
                let is_in_range = (1..players).contains(&you) && players <= MAX_PLAYERS;
                require!(is_in_range, Unavailable, "the host made this peer player {you} of {players}");
                self.replace_guests(guests, notices);
                // A world remembers the saves that it has made. So after making its own of that tick, it knows the host's
                // equal one, and loading that does not cancel the events up to it.
                if let Some(own) = self.round.as_ref().and_then(|round| round.snapshot_at(state.tick)) {
                    world.save_snapshot(own)?;
                }
                self.start_round(world, round, you, state, notices)
            }
            Message::DesyncSave { round, tick, save, wants_answer } if current_round == Some(round) => {
                let Some(player) = self.addresses().position(|address| address == Some(&from)) else { return Ok(()) };
                self.report_desync(world, player, tick, &save, notices)?;
                if wants_answer {
                    self.send_desync_save(world, player, tick, false)?;
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// A peer that comes back to its old address gets its old place, and any other the first that is free.
    fn admit(&mut self, from: A, theirs: &Fingerprint, world: &mut World, notices: &mut Vec<Notice>) -> Result<()> {
        let place_of = |guest: Option<&A>| self.guests.iter().position(|known| known.as_ref() == guest);
        let place = place_of(Some(&from)).or(place_of(None)).unwrap_or(self.guests.len());
        let verdict = match self.fingerprint.mismatch(theirs) {
            Some(mismatch) => Err(mismatch),
            None if 1 + place >= *self.desc.players.end() => Err("the match is full".into()),
            None => self.starting_state(world).map_err(|cause| cause.to_string()),
        };
        let state = match verdict {
            Ok(state) => state,
            Err(reason) => {
                self.post(&from, &Message::Refused(reason));
                return Ok(());
            }
        };
        if place == self.guests.len() {
            self.guests.push(None);
        }
        self.guests[place] = Some(from);
        if self.desc.players.contains(&(1 + self.guests.len())) {
            self.restart_from(world, state, notices)?;
        }
        Ok(())
    }

    fn replace_guests(&mut self, guests: Vec<Option<A>>, notices: &mut Vec<Notice>) {
        for ((old, new), player) in self.guests.iter().zip(&guests).zip(1..) {
            if old.is_some() && new.is_none() {
                notices.push(Notice::Left(player));
            }
        }
        self.guests = guests;
    }

    /// The last confirmed state, or the world as it is before the first round.
    fn starting_state(&self, world: &World) -> Result<StartingState> {
        let state = match self.round.as_ref().map(Round::last_confirmed) {
            Some(snapshot) => StartingState { tick: snapshot.tick(), save: world.save_snapshot(snapshot)? },
            None => StartingState { tick: world.tick(), save: world.save_for_peer()? },
        };
        let bytes = state.save.len();
        require!(
            bytes <= MAX_SAVE_BYTES,
            OverLimit,
            "the world's save has {bytes} bytes, and the most that is sent is {MAX_SAVE_BYTES}"
        );
        Ok(state)
    }

    fn restart(&mut self, world: &mut World, notices: &mut Vec<Notice>) -> Result<()> {
        let state = self.starting_state(world)?;
        self.restart_from(world, state, notices)
    }

    /// The host loads its own save as the guests do, so that all start with the same cold solver.
    fn restart_from(&mut self, world: &mut World, state: StartingState, notices: &mut Vec<Notice>) -> Result<()> {
        let round = self.round.as_ref().map_or(1, |old| old.number + 1);
        for (guest, you) in self.guests.iter().zip(1..) {
            if let Some(guest) = guest {
                self.post(guest, &Message::Start { round, you, guests: self.guests.clone(), state: state.clone() });
            }
        }
        self.start_round(world, round, 0, state, notices)
    }

    fn start_round(
        &mut self,
        world: &mut World,
        number: u32,
        local_player: usize,
        state: StartingState,
        notices: &mut Vec<Notice>,
    ) -> Result<()> {
        self.recording.restart(world, state.save, &self.desc.templates)?;
        let addresses: Vec<_> = self.addresses().map(Option::<&A>::cloned).collect();
        notices.push(Notice::Started { tick: world.tick(), players: addresses.len() });
        let socket = self.wire.socket_for_round(number);
        self.round = Some(Round::new(number, local_player, addresses, socket, world, &self.desc)?);
        self.desync_saves_sent.clear();
        self.desyncs_reported.clear();
        Ok(())
    }

    fn report_desync(
        &mut self,
        world: &World,
        player: usize,
        tick: u64,
        their_save: &[u8],
        notices: &mut Vec<Notice>,
    ) -> Result<()> {
        let Some(own) = self.round.as_ref().and_then(|round| round.snapshot_at(tick)) else { return Ok(()) };
        if self.desyncs_reported.insert(player) {
            // A save that cannot be read is still a desync, with no fields to name.
            let differences = diff(&world.save_snapshot(own)?, their_save, MAX_DIFFERENCES).unwrap_or_default();
            notices.push(Notice::Desync { tick, player, differences });
        }
        Ok(())
    }

    fn send_desync_save(&mut self, world: &World, player: usize, tick: u64, wants_answer: bool) -> Result<()> {
        let Some(round) = &self.round else { return Ok(()) };
        let Some(snapshot) = round.snapshot_at(tick) else { return Ok(()) };
        let Some(address) = self.addresses().nth(player).flatten().cloned() else { return Ok(()) };
        if self.desync_saves_sent.insert(player) {
            let save = world.save_snapshot(snapshot)?;
            self.post(&address, &Message::DesyncSave { round: round.number, tick, save, wants_answer });
        }
        Ok(())
    }
}
