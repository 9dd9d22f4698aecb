//! Two things over one unreliable socket: GGRS's packets as they are, and Ridge's own messages, cut into pieces that
//! are sent until they are acknowledged. Time here is counted in polls, so nothing reads a clock.

use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::hash::{BuildHasher, RandomState};
use std::net::{SocketAddr, UdpSocket};
use std::rc::Rc;

use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Address;

/// With its header, a piece fits the smallest packet that the internet carries whole.
const PIECE_BYTES: usize = 1100;
const PIECES_IN_FLIGHT: u32 = 64;
const POLLS_BETWEEN_RESENDS: u64 = 8;
/// The longest message that is taken in, and the most addresses that are listened to.
pub(super) const MAX_MESSAGE_BYTES: usize = 256 << 20;
const MAX_PEERS: usize = 256;
/// A peer that has sent nothing for this many polls is gone.
const PATIENCE: u64 = 600;

/// Sends and receives datagrams, which may be lost, late, repeated or out of order. It must never block.
pub trait Socket<A> {
    /// Sends one, or drops it.
    fn send(&mut self, to: &A, datagram: &[u8]);
    /// The next that has arrived.
    fn receive(&mut self) -> Option<(A, Vec<u8>)>;
}

impl Socket<SocketAddr> for UdpSocket {
    fn send(&mut self, to: &SocketAddr, datagram: &[u8]) {
        let _ = self.send_to(datagram, to);
    }

    fn receive(&mut self) -> Option<(SocketAddr, Vec<u8>)> {
        let mut buffer = [0; 4096];
        let (length, from) = self.set_nonblocking(true).and_then(|()| self.recv_from(&mut buffer)).ok()?;
        Some((from, buffer[..length].into()))
    }
}

#[derive(Serialize, Deserialize)]
enum Packet<'a> {
    Ggrs {
        round: u32,
        message: ggrs::Message,
    },
    Piece {
        /// The [lives](Shared::life) of the sender and, if it has been heard from, of the receiver.
        lives: (u32, Option<u32>),
        number: u32,
        last: bool,
        bytes: &'a [u8],
    },
    /// Every piece before this one has arrived.
    Expecting {
        lives: (u32, u32),
        number: u32,
    },
}

/// The two ordered streams of pieces between this peer and another.
#[derive(Default)]
struct Link {
    /// Each with whether it ends a message. The first has the number `acknowledged`.
    outgoing: VecDeque<(bool, Vec<u8>)>,
    acknowledged: u32,
    sent: u32,
    expecting: u32,
    early: BTreeMap<u32, (bool, Vec<u8>)>,
    partial: Vec<u8>,
    /// The other's life, and the one before it, whose packets may still be on their way.
    life: Option<u32>,
    former: Option<u32>,
    /// The poll in which it last sent anything, or was given something to answer.
    heard: u64,
}

struct Shared<A> {
    socket: Box<dyn Socket<A>>,
    links: FxHashMap<A, Link>,
    /// Tells this peer from an earlier one at the same address, which numbered its pieces from zero too.
    life: u32,
    round: u32,
    for_ggrs: Vec<(A, ggrs::Message)>,
    whole: Vec<(A, Vec<u8>)>,
    polls: u64,
}

fn transmit<A>(socket: &mut dyn Socket<A>, to: &A, packet: &Packet) {
    socket.send(to, &postcard::to_stdvec(packet).expect("packets are plain data"));
}

impl<A: Address> Shared<A> {
    /// What cannot be read, or belongs to another round, is dropped like any lost packet.
    fn receive(&mut self) {
        while let Some((from, datagram)) = self.socket.receive() {
            self.links.entry(from.clone()).and_modify(|link| link.heard = self.polls);
            match postcard::from_bytes(&datagram) {
                Ok(Packet::Ggrs { round, message }) if round == self.round && round > 0 => {
                    self.for_ggrs.push((from, message))
                }
                Ok(Packet::Piece { lives: (theirs, own), number, last, bytes })
                    if own.is_none_or(|own| own == self.life)
                        && (self.links.len() < MAX_PEERS || self.links.contains_key(&from)) =>
                {
                    let link = self.links.entry(from.clone()).or_default();
                    if link.former == Some(theirs) {
                        continue;
                    } else if link.life.is_some_and(|known| known != theirs) {
                        *link = Link { former: link.life, ..Link::default() };
                    }
                    (link.life, link.heard) = (Some(theirs), self.polls);
                    if number.wrapping_sub(link.expecting) < PIECES_IN_FLIGHT && link.partial.len() < MAX_MESSAGE_BYTES
                    {
                        link.early.insert(number, (last, bytes.into()));
                    }
                    while let Some((last, bytes)) = link.early.remove(&link.expecting) {
                        link.expecting += 1;
                        link.partial.extend(bytes);
                        self.whole.extend(last.then(|| (from.clone(), std::mem::take(&mut link.partial))));
                    }
                    transmit(
                        &mut *self.socket,
                        &from,
                        &Packet::Expecting { lives: (self.life, theirs), number: link.expecting },
                    );
                }
                Ok(Packet::Expecting { lives: (theirs, own), number }) if own == self.life => {
                    if let Some(link) = self.links.get_mut(&from).filter(|link| {
                        link.life.is_none_or(|known| known == theirs)
                            && (link.acknowledged..=link.sent).contains(&number)
                    }) {
                        link.outgoing.drain(..(number - link.acknowledged) as usize);
                        link.acknowledged = number;
                    }
                }
                _ => {}
            }
        }
    }
}

pub(super) struct Wire<A>(Rc<RefCell<Shared<A>>>);

impl<A: Address> Wire<A> {
    pub fn new(socket: impl Socket<A> + 'static) -> Self {
        let (links, round, for_ggrs, whole, polls) = Default::default();
        let life = RandomState::new().hash_one(0) as u32;
        Self(Rc::new(RefCell::new(Shared { socket: Box::new(socket), links, life, round, for_ggrs, whole, polls })))
    }

    /// Queues a message. It arrives once, and after those queued before it.
    pub fn post(&self, to: &A, message: &impl Serialize) {
        let bytes = postcard::to_stdvec(message).expect("messages are plain data");
        let pieces = bytes
            .chunks(PIECE_BYTES)
            .zip(1..)
            .map(|(piece, count)| (count * PIECE_BYTES >= bytes.len(), piece.to_vec()));
        let shared = &mut *self.0.borrow_mut();
        let link = shared.links.entry(to.clone()).or_default();
        if link.outgoing.is_empty() {
            link.heard = shared.polls;
        }
        link.outgoing.extend(pieces);
    }

    /// Whether a peer has sent nothing for a long while.
    pub fn is_silent(&self, peer: &A) -> bool {
        let shared = self.0.borrow();
        shared.links.get(peer).is_none_or(|link| shared.polls - link.heard > PATIENCE)
    }

    /// Whether anything that was posted to a peer has yet to be acknowledged.
    pub fn awaits_answer(&self, peer: &A) -> bool {
        self.0.borrow().links.get(peer).is_some_and(|link| !link.outgoing.is_empty())
    }

    /// Forgets the silent peers that are not `wanted`, with whatever was still to be sent to them.
    pub fn prune(&self, wanted: impl Fn(&A) -> bool) {
        let Shared { links, polls, .. } = &mut *self.0.borrow_mut();
        links.retain(|peer, link| *polls - link.heard <= PATIENCE || wanted(peer));
    }

    /// Sends what is due, and returns the messages that have arrived.
    pub fn collect<M: DeserializeOwned>(&self) -> Vec<(A, M)> {
        let shared = &mut *self.0.borrow_mut();
        shared.receive();
        shared.polls += 1;
        for (to, link) in &mut shared.links {
            let first = if shared.polls.is_multiple_of(POLLS_BETWEEN_RESENDS) { link.acknowledged } else { link.sent };
            for (number, (last, bytes)) in (link.acknowledged..link.acknowledged + PIECES_IN_FLIGHT)
                .zip(&link.outgoing)
                .filter(|piece| piece.0 >= first)
            {
                transmit(
                    &mut *shared.socket,
                    to,
                    &Packet::Piece { lives: (shared.life, link.life), number, last: *last, bytes },
                );
                link.sent = link.sent.max(number + 1);
            }
        }
        shared.whole.drain(..).filter_map(|(from, bytes)| Some((from, postcard::from_bytes(&bytes).ok()?))).collect()
    }

    /// The socket for a new round's GGRS session. Packets of other rounds are dropped from now on.
    pub fn channel(&self, round: u32) -> Channel<A> {
        let mut shared = self.0.borrow_mut();
        (shared.round, shared.for_ggrs) = (round, Vec::new());
        Channel(self.0.clone())
    }
}

pub(super) struct Channel<A>(Rc<RefCell<Shared<A>>>);

impl<A: Address> ggrs::NonBlockingSocket<A> for Channel<A> {
    fn send_to(&mut self, message: &ggrs::Message, to: &A) {
        let shared = &mut *self.0.borrow_mut();
        transmit(&mut *shared.socket, to, &Packet::Ggrs { round: shared.round, message: message.clone() });
    }

    fn receive_all_messages(&mut self) -> Vec<(A, ggrs::Message)> {
        let mut shared = self.0.borrow_mut();
        shared.receive();
        std::mem::take(&mut shared.for_ggrs)
    }
}
