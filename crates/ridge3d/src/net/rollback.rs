//! Carries out GGRS's requests to save, load and advance a world.

use std::marker::PhantomData;
use std::ops::Range;

use ggrs::{GgrsError, GgrsRequest};

use super::{Address, Input};
use crate::{Error, ErrorKind, History, Invalid, Result, Snapshot, World};

pub(super) struct GgrsTypes<I, A>(PhantomData<(I, A)>);

impl<I: Input, A: Address> ggrs::Config for GgrsTypes<I, A> {
    type Input = I;
    type InputPredictor = ggrs::PredictRepeatLast;
    type State = Snapshot;
    type Address = A;
}

pub(super) fn ggrs_error(cause: GgrsError) -> Error {
    let kind = match cause {
        GgrsError::MismatchedChecksum { .. } => ErrorKind::Desync,
        GgrsError::InvalidRequest { .. } => ErrorKind::BadArgument,
        _ => ErrorKind::Unavailable,
    };
    Invalid::new(kind, format!("GGRS: {cause}")).into()
}

/// How a tick was last reached.
pub(super) struct TickRecord<I> {
    pub inputs: Vec<I>,
    pub checksum: u64,
}

pub(super) struct Rollback<I> {
    /// The ticks that have been run, ending with the present.
    pub history: History<TickRecord<I>>,
    /// The player that each of GGRS's handles stands for. GGRS is not told of those that have left.
    pub player_of_handle: Vec<usize>,
    players: usize,
}

impl<I: Input> Rollback<I> {
    pub fn new(world: &mut World, player_of_handle: Vec<usize>, players: usize) -> Self {
        let mut rollback = Self { history: History::default(), player_of_handle, players };
        rollback.keep_present(world, Vec::new());
        rollback
    }

    /// Returns the ticks that were run again. `play` applies the inputs and steps.
    pub fn serve<A: Address>(
        &mut self,
        requests: Vec<GgrsRequest<GgrsTypes<I, A>>>,
        world: &mut World,
        mut play: impl FnMut(&mut World, &[I]) -> Result<()>,
    ) -> Result<Range<u64>> {
        let mut replayed = world.tick()..world.tick();
        for request in requests {
            match request {
                GgrsRequest::SaveGameState { cell, frame } => {
                    let (snapshot, record) = self.history.iter().next_back().expect("the present is always kept");
                    cell.save(frame, Some(snapshot.clone()), Some(record.checksum.into()));
                }
                GgrsRequest::LoadGameState { cell, .. } => {
                    world.restore(&cell.load().expect("GGRS loads only what it had saved"));
                    self.history.forget_after(world.tick());
                    replayed.start = replayed.start.min(world.tick());
                }
                GgrsRequest::AdvanceFrame { inputs: by_handle } => {
                    let mut inputs = vec![I::default(); self.players];
                    for (&player, (input, _)) in self.player_of_handle.iter().zip(by_handle) {
                        inputs[player] = input;
                    }
                    play(world, &inputs)?;
                    self.keep_present(world, inputs);
                }
            }
        }
        Ok(replayed)
    }

    fn keep_present(&mut self, world: &mut World, inputs: Vec<I>) {
        self.history.push(world.snapshot(), TickRecord { inputs, checksum: world.checksum() });
    }
}
