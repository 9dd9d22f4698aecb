//! A match against nobody that rolls back every tick.

use ggrs::SessionBuilder;

use super::Input;
use super::rollback::{GgrsTypes, Rollback, ggrs_error};
use crate::{Result, World};

const TICKS_ROLLED_BACK: usize = 7;

/// Runs GGRS's sync test: after every tick the last seven are rolled back and run again, and the checksums must agree.
/// It finds rules that keep state outside the world. `input` is given a tick and a player.
pub fn sync_test<I: Input>(
    world: &mut World,
    players: usize,
    ticks: u64,
    mut input: impl FnMut(u64, usize) -> I,
    mut rules: impl FnMut(&mut World, &[I]) -> Result<()>,
) -> Result<()> {
    let builder = SessionBuilder::<GgrsTypes<I, ()>>::new().with_num_players(players).map_err(ggrs_error)?;
    let mut session = builder.with_check_distance(TICKS_ROLLED_BACK).start_synctest_session().map_err(ggrs_error)?;
    let mut rollback = Rollback::new(world, (0..players).collect(), players);
    for _ in 0..ticks {
        for player in 0..players {
            session.add_local_input(player, input(world.tick(), player)).map_err(ggrs_error)?;
        }
        let requests = session.advance_frame().map_err(ggrs_error)?;
        rollback.serve(requests, world, |world, inputs| {
            rules(world, inputs)?;
            world.step();
            Ok(())
        })?;
        // GGRS holds the snapshots that it will go back to.
        rollback.history.forget_before(world.tick());
    }
    Ok(())
}
