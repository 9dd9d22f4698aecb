//! Random calls on nodes, spawns and clips, whose results are checked against a plain model.

pub mod colliders;
mod session;
mod templates;
mod tree;

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::scene::seeds;
use session::Session;

const CALLS: usize = 120;

fn run_seeds(shear: bool) {
    let mut failed = Vec::new();
    for seed in seeds(40) {
        let mut session = Session::new(seed, shear);
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            for _ in 0..CALLS {
                session.call();
                session.check();
            }
            session.despawn_all();
        }));
        if outcome.is_err() {
            let latest = &session.log[session.log.len().saturating_sub(8)..];
            eprintln!("seed {seed} failed after {} calls, ending with {latest:?}", session.log.len());
            failed.push(seed);
        }
    }
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
}

#[test]
fn the_world_agrees_with_a_plain_tree() {
    run_seeds(false);
}

/// The model does not know poses here, but it knows all else.
#[test]
fn colliders_follow_nodes_under_uneven_and_mirrored_scales() {
    run_seeds(true);
}
