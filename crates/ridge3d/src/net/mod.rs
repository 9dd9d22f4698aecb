//! Rollback multiplayer on GGRS, over any socket.
//!
//! One peer hosts and the others join it; in the match, all talk to all. A joiner whose [`Fingerprint`] differs is
//! refused. Whenever someone joins, the host sends everyone its last confirmed state, and the match restarts from
//! that, since GGRS cannot add a player. When checksums disagree, the peers swap saves and name the fields.

mod fingerprint;
mod peer;
mod rollback;
mod round;
mod sync_test;
mod wire;

use std::fmt::Debug;
use std::hash::Hash;

use ridge_data::require;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use fingerprint::Fingerprint;
pub use peer::Match;
pub use sync_test::sync_test;
pub use wire::Socket;

use crate::{Difference, Result, Template};

const MAX_PLAYERS: usize = 64;
/// GGRS keeps 128 ticks of input, which must cover the delay and the prediction of two peers.
const MAX_TICKS_AHEAD: usize = 30;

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
        let is_in_range = *players.start() >= 1 && !players.is_empty() && *players.end() <= MAX_PLAYERS;
        require!(is_in_range, "the players are {players:?}, but must be within 1..={MAX_PLAYERS}");
        require!(
            *input_delay.max(prediction) <= MAX_TICKS_AHEAD,
            OverLimit,
            "the input delay is {input_delay} and the prediction {prediction}, but each can be at most {MAX_TICKS_AHEAD}"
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
    /// A peer's state is not this one's. It is reported once for each peer, and is not repaired.
    Desync {
        /// The earliest tick that was found to differ.
        tick: u64,
        /// Whose state it is.
        player: usize,
        /// This peer's value first.
        differences: Vec<Difference>,
    },
}
