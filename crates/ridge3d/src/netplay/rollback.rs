//! One GGRS session, from a start to the next restart.

use std::collections::VecDeque;
use std::marker::PhantomData;

use ggrs::{DesyncDetection, GgrsError, GgrsEvent, GgrsRequest, P2PSession, PlayerType, SessionBuilder, SessionState};
use ridge_data::Invalid;

use super::wire::Channel;
use super::{Address, Input, MatchDesc, Notice};
use crate::{Error, Recording, Result, Snapshot, World};

/// Confirmed ticks that are kept, so that there is a state to show when a peer reports a desync.
const EVIDENCE_TICKS: usize = 180;

struct Types<I, A>(PhantomData<(I, A)>);

impl<I: Input, A: Address> ggrs::Config for Types<I, A> {
    type Input = I;
    type InputPredictor = ggrs::PredictRepeatLast;
    type State = Snapshot;
    type Address = A;
}

fn failure(cause: GgrsError) -> Error {
    Invalid(format!("GGRS: {cause}")).into()
}

/// A tick as it was last run.
struct Ran<I> {
    inputs: Vec<I>,
    snapshot: Snapshot,
    checksum: u64,
}

/// The ticks that have been run, in order, ending with the present.
struct Timeline<I>(VecDeque<Ran<I>>);

impl<I: Input> Timeline<I> {
    fn new(world: &mut World) -> Self {
        Self([Ran { inputs: Vec::new(), snapshot: world.snapshot(), checksum: world.checksum() }].into())
    }

    fn at(&self, tick: u64) -> Option<&Ran<I>> {
        self.0.get(usize::try_from(tick.checked_sub(self.0.front()?.snapshot.tick())?).ok()?)
    }

    /// Does what GGRS asks, and returns the ticks that were run again. `seats` has the player of each of its inputs.
    fn serve<A: Address>(
        &mut self,
        requests: Vec<GgrsRequest<Types<I, A>>>,
        (seats, players): (&[usize], usize),
        world: &mut World,
        mut rules: impl FnMut(&mut World, &[I]) -> Result<()>,
    ) -> Result<std::ops::Range<u64>> {
        let mut replayed = world.tick()..world.tick();
        for request in requests {
            match request {
                GgrsRequest::SaveGameState { cell, frame } => {
                    let now = self.0.back().expect("the present is always there");
                    cell.save(frame, Some(now.snapshot.clone()), Some(now.checksum.into()));
                }
                GgrsRequest::LoadGameState { cell, .. } => {
                    world.restore(&cell.load().expect("GGRS loads only what it had saved"));
                    self.0.truncate(self.0.partition_point(|ran| ran.snapshot.tick() <= world.tick()));
                    replayed.start = replayed.start.min(world.tick());
                }
                GgrsRequest::AdvanceFrame { inputs: given } => {
                    let mut inputs = vec![I::default(); players];
                    seats.iter().zip(given).for_each(|(&player, (input, _))| inputs[player] = input);
                    rules(world, &inputs)?;
                    world.step();
                    self.0.push_back(Ran { inputs, snapshot: world.snapshot(), checksum: world.checksum() });
                }
            }
        }
        Ok(replayed)
    }

    fn forget_before(&mut self, tick: u64) {
        while self.0.pop_front_if(|ran| ran.snapshot.tick() < tick).is_some() {}
    }
}

pub(super) struct Round<I: Input, A: Address> {
    pub number: u32,
    pub local: usize,
    /// The player that each of GGRS's stands for. It is not told of those that have left.
    seats: Vec<usize>,
    players: usize,
    session: P2PSession<Types<I, A>>,
    timeline: Timeline<I>,
    first_tick: u64,
    confirmed: u64,
    /// Ticks to sit out, so that peers that are behind catch up.
    lead: u32,
}

impl<I: Input, A: Address> Round<I, A> {
    pub fn new(
        number: u32,
        local: usize,
        addresses: Vec<Option<A>>,
        channel: Channel<A>,
        world: &mut World,
        desc: &MatchDesc,
    ) -> Result<Self> {
        let seats: Vec<_> =
            (0..addresses.len()).filter(|&player| player == local || addresses[player].is_some()).collect();
        let start = || {
            let mut builder = SessionBuilder::new()
                .with_num_players(seats.len())?
                .with_fps(world.physics().settings().tick_rate as usize)?
                .with_input_delay(desc.input_delay)
                .with_max_prediction_window(desc.prediction)
                .with_desync_detection_mode(DesyncDetection::On { interval: 1 });
            for (seat, &player) in seats.iter().enumerate() {
                let address = addresses[player].clone().filter(|_| player != local);
                builder = builder.add_player(address.map_or(PlayerType::Local, PlayerType::Remote), seat)?;
            }
            builder.start_p2p_session(channel)
        };
        Ok(Self {
            number,
            local,
            session: start().map_err(failure)?,
            seats,
            players: addresses.len(),
            timeline: Timeline::new(world),
            first_tick: world.tick(),
            confirmed: world.tick(),
            lead: 0,
        })
    }

    pub fn snapshot_at(&self, tick: u64) -> Option<&Snapshot> {
        self.timeline.at(tick).map(|ran| &ran.snapshot)
    }

    /// Whether it is still waiting for every peer to answer.
    pub fn is_gathering(&self) -> bool {
        self.session.current_state() != SessionState::Running
    }

    pub fn has_confirmed_nothing(&self) -> bool {
        self.confirmed == self.first_tick
    }

    fn players_at(&self, address: A) -> impl Iterator<Item = usize> {
        self.session.handles_by_address(address).into_iter().map(|seat| self.seats[seat])
    }

    pub fn last_confirmed(&self) -> &Snapshot {
        self.snapshot_at(self.confirmed).expect("the last confirmed tick is kept")
    }

    /// Returns each (player, tick) at which a checksum disagreed.
    pub fn advance(
        &mut self,
        world: &mut World,
        input: I,
        rules: impl FnMut(&mut World, &[I]) -> Result<()>,
        recording: &mut Recording<I>,
        notices: &mut Vec<Notice>,
    ) -> Result<Vec<(usize, u64)>> {
        self.session.poll_remote_clients();
        let mut desyncs = Vec::new();
        for event in self.session.events().collect::<Vec<_>>() {
            match event {
                GgrsEvent::WaitRecommendation { skip_frames } => self.lead = skip_frames,
                GgrsEvent::Disconnected { addr } => notices.extend(self.players_at(addr).map(Notice::Left)),
                GgrsEvent::DesyncDetected { frame, addr, .. } => {
                    desyncs.extend(self.players_at(addr).map(|player| (player, self.first_tick + frame as u64)));
                }
                _ => {}
            }
        }
        desyncs.sort_unstable();
        if self.is_gathering() || self.lead > 0 {
            self.lead = self.lead.saturating_sub(1);
            return Ok(desyncs);
        }

        let seat = self.seats.partition_point(|&player| player < self.local);
        self.session.add_local_input(seat, input).map_err(failure)?;
        let requests = match self.session.advance_frame() {
            Err(GgrsError::PredictionThreshold) => return Ok(desyncs),
            requests => requests.map_err(failure)?,
        };
        let replayed = self.timeline.serve(requests, (&self.seats, self.players), world, rules)?;
        notices.extend((!replayed.is_empty()).then_some(Notice::RolledBack(replayed)));

        let known =
            self.first_tick.saturating_add_signed(i64::from(self.session.confirmed_frame()) + 1).min(world.tick());
        for (tick, ran) in (self.confirmed + 1..=known).filter_map(|tick| Some((tick, self.timeline.at(tick)?))) {
            recording.push(ran.inputs.clone(), || ran.checksum);
            notices.push(Notice::Confirmed { tick, checksum: ran.checksum });
        }
        self.confirmed = self.confirmed.max(known);
        world.confirm(self.confirmed);
        self.timeline.forget_before(self.confirmed.saturating_sub(EVIDENCE_TICKS as u64));
        Ok(desyncs)
    }
}

/// Runs GGRS's sync test: after every tick the last seven are rolled back and run again, and the checksums must agree.
/// It finds rules that keep state outside the world. `input` is given a tick and a player.
pub fn sync_test<I: Input>(
    world: &mut World,
    players: usize,
    ticks: u64,
    mut input: impl FnMut(u64, usize) -> I,
    mut rules: impl FnMut(&mut World, &[I]) -> Result<()>,
) -> Result<()> {
    let builder = SessionBuilder::<Types<I, ()>>::new().with_num_players(players).map_err(failure)?;
    let (mut session, mut timeline) =
        (builder.with_check_distance(7).start_synctest_session().map_err(failure)?, Timeline::new(world));
    let seats: Vec<_> = (0..players).collect();
    for _ in 0..ticks {
        (0..players)
            .try_for_each(|player| session.add_local_input(player, input(world.tick(), player)))
            .map_err(failure)?;
        timeline.serve(session.advance_frame().map_err(failure)?, (&seats, players), world, &mut rules)?;
        timeline.forget_before(world.tick().saturating_sub(16));
    }
    Ok(())
}
