//! One GGRS session, from a start of the match to its next restart.

use ggrs::{DesyncDetection, GgrsError, GgrsEvent, P2PSession, PlayerType, SessionBuilder, SessionState};

use super::rollback::{GgrsTypes, Rollback, ggrs_error};
use super::wire::RoundSocket;
use super::{Address, Input, MatchDesc, Notice};
use crate::{Recording, Result, Snapshot, World};

/// Confirmed ticks that are kept, so that there is a state to compare when a peer reports a desync.
const TICKS_KEPT_FOR_DESYNCS: u64 = 180;

pub(super) struct Round<I: Input, A: Address> {
    pub number: u32,
    pub local_player: usize,
    session: P2PSession<GgrsTypes<I, A>>,
    rollback: Rollback<I>,
    first_tick: u64,
    confirmed_tick: u64,
    /// So that peers that are behind catch up.
    ticks_to_skip: u32,
}

/// What GGRS has learnt of the other peers.
#[derive(Default)]
pub(super) struct PeerEvents {
    pub left: Vec<usize>,
    /// Each player and tick at which a checksum disagreed, in order.
    pub desyncs: Vec<(usize, u64)>,
}

impl<I: Input, A: Address> Round<I, A> {
    pub fn new(
        number: u32,
        local_player: usize,
        addresses: Vec<Option<A>>,
        socket: RoundSocket<A>,
        world: &mut World,
        desc: &MatchDesc,
    ) -> Result<Self> {
        let players = addresses.len();
        let mut present = Vec::new();
        for (player, address) in addresses.into_iter().enumerate() {
            match address {
                _ if player == local_player => present.push((player, PlayerType::Local)),
                Some(address) => present.push((player, PlayerType::Remote(address))),
                None => {}
            }
        }
        let (player_of_handle, types) = present.into_iter().unzip();
        let tick_rate = world.physics().settings().tick_rate as usize;
        Ok(Self {
            number,
            local_player,
            session: start_session(types, tick_rate, desc, socket).map_err(ggrs_error)?,
            rollback: Rollback::new(world, player_of_handle, players),
            first_tick: world.tick(),
            confirmed_tick: world.tick(),
            ticks_to_skip: 0,
        })
    }

    pub fn snapshot_at(&self, tick: u64) -> Option<&Snapshot> {
        self.rollback.history.get(tick).map(|(snapshot, _)| snapshot)
    }

    pub fn last_confirmed(&self) -> &Snapshot {
        self.snapshot_at(self.confirmed_tick).expect("the last confirmed tick is kept")
    }

    /// Whether it is still waiting for every peer to answer.
    pub fn is_synchronizing(&self) -> bool {
        self.session.current_state() != SessionState::Running
    }

    pub fn has_confirmed_nothing(&self) -> bool {
        self.confirmed_tick == self.first_tick
    }

    /// Sends and receives packets.
    pub fn poll(&mut self) -> PeerEvents {
        self.session.poll_remote_clients();
        let mut events = PeerEvents::default();
        for event in self.session.events().collect::<Vec<_>>() {
            match event {
                GgrsEvent::WaitRecommendation { skip_frames } => self.ticks_to_skip = skip_frames,
                GgrsEvent::Disconnected { addr } => events.left.extend(self.players_at(addr)),
                GgrsEvent::DesyncDetected { frame, addr, .. } => {
                    let tick = self.first_tick + frame as u64;
                    events.desyncs.extend(self.players_at(addr).map(|player| (player, tick)));
                }
                _ => {}
            }
        }
        events.desyncs.sort_unstable();
        events
    }

    /// Rolls back if a guess was wrong, and runs one tick unless it has to wait.
    pub fn advance(
        &mut self,
        world: &mut World,
        input: I,
        mut rules: impl FnMut(&mut World, &[I]) -> Result<()>,
        recording: &mut Recording<I>,
        notices: &mut Vec<Notice>,
    ) -> Result<()> {
        if self.is_synchronizing() || self.ticks_to_skip > 0 {
            self.ticks_to_skip = self.ticks_to_skip.saturating_sub(1);
            return Ok(());
        }
        let local_handle = self.rollback.player_of_handle.partition_point(|&player| player < self.local_player);
        self.session.add_local_input(local_handle, input).map_err(ggrs_error)?;
        let requests = match self.session.advance_frame() {
            Err(GgrsError::PredictionThreshold) => return Ok(()),
            requests => requests.map_err(ggrs_error)?,
        };
        let replayed = self.rollback.serve(requests, world, |world, inputs| {
            rules(world, inputs)?;
            world.step();
            recording.note_fields(world);
            Ok(())
        })?;
        if !replayed.is_empty() {
            notices.push(Notice::RolledBack(replayed));
        }
        self.confirm(world, recording, notices);
        Ok(())
    }

    /// Records and reports the ticks whose inputs have all arrived.
    fn confirm(&mut self, world: &mut World, recording: &mut Recording<I>, notices: &mut Vec<Notice>) {
        let frames_known = i64::from(self.session.confirmed_frame()) + 1;
        let last_known = self.first_tick.saturating_add_signed(frames_known).min(world.tick());
        for tick in self.confirmed_tick + 1..=last_known {
            let (_, record) = self.rollback.history.get(tick).expect("every unconfirmed tick is kept");
            recording.push(record.inputs.clone(), record.checksum);
            notices.push(Notice::Confirmed { tick, checksum: record.checksum });
            self.confirmed_tick = tick;
        }
        world.confirm(self.confirmed_tick);
        self.rollback.history.forget_before(self.confirmed_tick.saturating_sub(TICKS_KEPT_FOR_DESYNCS));
    }

    fn players_at(&self, address: A) -> impl Iterator<Item = usize> {
        self.session.handles_by_address(address).into_iter().map(|handle| self.rollback.player_of_handle[handle])
    }
}

fn start_session<I: Input, A: Address>(
    players: Vec<PlayerType<A>>,
    tick_rate: usize,
    desc: &MatchDesc,
    socket: RoundSocket<A>,
) -> Result<P2PSession<GgrsTypes<I, A>>, GgrsError> {
    let mut builder = SessionBuilder::new()
        .with_num_players(players.len())?
        .with_fps(tick_rate)?
        .with_input_delay(desc.input_delay)
        .with_max_prediction_window(desc.prediction)
        .with_desync_detection_mode(DesyncDetection::On { interval: 1 });
    for (handle, player) in players.into_iter().enumerate() {
        builder = builder.add_player(player, handle)?;
    }
    builder.start_p2p_session(socket)
}
