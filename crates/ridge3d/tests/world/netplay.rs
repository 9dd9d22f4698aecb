//! Peers that come and go, on a network in memory. Whole matches between processes are the arena example's tests.

use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use ridge3d::netplay::{Match, MatchDesc, Notice, Socket};
use ridge3d::*;

use crate::scene::*;

type Network = Rc<RefCell<BTreeMap<u8, VecDeque<(u8, Vec<u8>)>>>>;

struct Port(u8, Network);

impl Socket<u8> for Port {
    fn send(&mut self, to: &u8, datagram: &[u8]) {
        self.1.borrow_mut().entry(*to).or_default().push_back((self.0, datagram.into()));
    }

    fn receive(&mut self) -> Option<(u8, Vec<u8>)> {
        self.1.borrow_mut().get_mut(&self.0)?.pop_front()
    }
}

struct Peer {
    world: World,
    session: Match<u8, u8>,
    /// Since the last start.
    confirmed: BTreeMap<u64, u64>,
}

/// The host is at address 0.
fn peer(address: u8, network: &Network) -> Peer {
    let (world, port, desc) =
        (registered(), Port(address, network.clone()), MatchDesc { players: 2..=3, ..MatchDesc::default() });
    let session = if address == 0 { Match::host(port, &world, desc) } else { Match::join(port, 0, &world, desc) };
    Peer { world, session: session.unwrap(), confirmed: BTreeMap::new() }
}

/// Until all have confirmed some ticks of one round, on which they must agree.
#[track_caller]
fn play(peers: &mut [&mut Peer]) {
    let add_up = |world: &mut World, inputs: &[u8]| {
        world.resource_mut::<Score>().map(|score| score.0 += inputs.iter().map(|&input| u32::from(input)).sum::<u32>())
    };
    peers.iter_mut().for_each(|peer| peer.confirmed.clear());
    // GGRS resends by the clock, so this has to let some time pass.
    for _ in 0..20_000 {
        for Peer { world, session, confirmed } in peers.iter_mut().map(|peer| &mut **peer) {
            for notice in session.advance(world, 1, add_up).unwrap() {
                match notice {
                    Notice::Started { .. } => confirmed.clear(),
                    Notice::Confirmed { tick, checksum } => _ = confirmed.insert(tick, checksum),
                    Notice::Desync { .. } => panic!("{notice:?}"),
                    _ => {}
                }
            }
        }
        if peers.iter().all(|peer| peer.confirmed.len() >= 40) {
            let (tick, checksum) = peers[0].confirmed.iter().nth(25).unwrap();
            return assert!(peers.iter().all(|peer| peer.confirmed[tick] == *checksum));
        }
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    panic!("the match hangs");
}

#[test]
fn a_place_is_filled_again_after_its_player_has_gone() {
    let network = &Network::default();
    let [mut host, mut first, mut second] = [0, 1, 2].map(|address| peer(address, network));
    play(&mut [&mut host, &mut first, &mut second]);

    // Back at its old address before anyone has missed it.
    first = peer(1, network);
    play(&mut [&mut host, &mut first, &mut second]);
    assert_eq!(first.session.local_player(), Some(1));

    // The others go on without it, and then a stranger takes its place.
    play(&mut [&mut host, &mut second]);
    let mut third = peer(3, network);
    play(&mut [&mut host, &mut second, &mut third]);
    assert_eq!([&second, &third].map(|peer| peer.session.local_player()), [Some(2), Some(1)]);

    // One goes just as another comes back, so the restart waits for somebody who will never answer.
    second = peer(2, network);
    play(&mut [&mut host, &mut second]);
    assert_eq!(second.session.local_player(), Some(2));
}

#[test]
fn a_bad_description_is_refused_and_failing_rules_end_the_match() {
    let (mut world, port) = (World::new(), || Port(0, Network::default()));
    for desc in
        [MatchDesc { input_delay: 128, ..MatchDesc::default() }, MatchDesc { players: 2..=65, ..MatchDesc::default() }]
    {
        assert_refused(Match::<u8, u8>::host(port(), &world, desc), "but");
    }
    let mut alone =
        Match::<u8, u8>::host(port(), &world, MatchDesc { players: 1..=1, ..MatchDesc::default() }).unwrap();
    assert_refused(alone.advance(&mut world, 0, |world, _| world.find("Nobody").map(drop)), "Nobody");
    assert_refused(alone.advance(&mut world, 0, |_, _| Ok(())), "has ended");
}

#[test]
fn a_joiner_is_told_when_no_host_answers() {
    let Peer { mut world, mut session, .. } = peer(1, &Network::default());
    assert_refused(
        (0..700).try_for_each(|_| session.advance(&mut world, 0, |_, _| Ok(())).map(drop)),
        "does not answer",
    );
}
