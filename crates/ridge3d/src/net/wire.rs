//! Two channels over one unreliable socket: GGRS's packets as they are, and Ridge's own messages, which are reliable
//! and ordered. Those are cut into fragments, each resent until it is acknowledged. Time here is counted in polls, so
//! nothing reads a clock.

use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::hash::{BuildHasher, Hash, RandomState};
use std::net::{SocketAddr, UdpSocket};
use std::rc::Rc;

use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// With its header, a fragment fits the smallest packet that the internet carries whole.
const FRAGMENT_BYTES: usize = 1100;
/// The most fragments that are sent and not yet acknowledged.
const WINDOW: u32 = 64;
const POLLS_BETWEEN_RESENDS: u64 = 8;
/// The longest message that is taken in.
pub(super) const MAX_MESSAGE_BYTES: usize = 256 << 20;
/// The most addresses that are listened to.
const MAX_PEERS: usize = 256;
/// A peer that has sent nothing for this many polls is gone.
const TIMEOUT_POLLS: u64 = 600;

/// Sends and receives datagrams, which may be lost, late, repeated or out of order. It must never block.
pub trait Socket<A> {
    /// Sends one, or drops it.
    fn send(&mut self, to: &A, datagram: &[u8]);
    /// The next that has arrived.
    fn receive(&mut self) -> Option<(A, Vec<u8>)>;
}

impl Socket<SocketAddr> for UdpSocket {
    fn send(&mut self, to: &SocketAddr, datagram: &[u8]) {
        // A datagram that cannot be sent is a lost one, which both channels recover from.
        self.send_to(datagram, to).ok();
    }

    fn receive(&mut self) -> Option<(SocketAddr, Vec<u8>)> {
        let mut buffer = [0; 4096];
        self.set_nonblocking(true).ok()?;
        let (length, from) = self.recv_from(&mut buffer).ok()?;
        Some((from, buffer[..length].into()))
    }
}

/// A random number that tells a peer from an earlier one at the same address, which also numbered its fragments from
/// zero.
type SessionId = u32;

#[derive(Serialize, Deserialize)]
enum Packet<'a> {
    Ggrs {
        round: u32,
        message: ggrs::Message,
    },
    Fragment {
        sender: SessionId,
        /// This is `None` until the receiver has been heard from.
        receiver: Option<SessionId>,
        sequence: u32,
        ends_message: bool,
        bytes: &'a [u8],
    },
    /// Every fragment before `next_sequence` has arrived.
    Ack {
        sender: SessionId,
        receiver: SessionId,
        next_sequence: u32,
    },
}

impl Packet<'_> {
    fn send<A>(&self, socket: &mut dyn Socket<A>, to: &A) {
        socket.send(to, &postcard::to_vec(self).expect("packets are plain data"));
    }
}

struct MessageFragment {
    ends_message: bool,
    bytes: Vec<u8>,
}

/// The two ordered streams of fragments between this peer and another.
#[derive(Default)]
struct PeerConnection {
    /// The first of these has the sequence number `first_unacked`.
    unacked: VecDeque<MessageFragment>,
    first_unacked: u32,
    first_unsent: u32,
    next_expected: u32,
    /// The fragments that came ahead of `next_expected`.
    out_of_order: BTreeMap<u32, MessageFragment>,
    partial_message: Vec<u8>,
    session: Option<SessionId>,
    /// The peer's session before this one, whose packets may still be on their way.
    previous_session: Option<SessionId>,
    /// The poll in which the peer last sent anything, or was given something to answer.
    last_heard: u64,
}

impl PeerConnection {
    fn has_timed_out(&self, now: u64) -> bool {
        now - self.last_heard > TIMEOUT_POLLS
    }

    /// Starts again if the peer has, and returns whether this session is its current one.
    fn accept_session(&mut self, session: SessionId) -> bool {
        if self.previous_session == Some(session) {
            return false;
        }
        if self.session.is_some_and(|known| known != session) {
            *self = Self { previous_session: self.session, ..Self::default() };
        }
        self.session = Some(session);
        true
    }

    /// Takes a fragment in, and delivers the messages that it completes.
    fn receive_fragment(&mut self, sequence: u32, fragment: MessageFragment, mut deliver: impl FnMut(Vec<u8>)) {
        let is_in_window = sequence.wrapping_sub(self.next_expected) < WINDOW;
        if is_in_window && self.partial_message.len() < MAX_MESSAGE_BYTES {
            self.out_of_order.insert(sequence, fragment);
        }
        while let Some(fragment) = self.out_of_order.remove(&self.next_expected) {
            self.next_expected += 1;
            self.partial_message.extend(fragment.bytes);
            if fragment.ends_message {
                deliver(std::mem::take(&mut self.partial_message));
            }
        }
    }

    fn receive_ack(&mut self, sender: SessionId, next_sequence: u32) {
        let is_current = self.session.is_none_or(|known| known == sender);
        if is_current && (self.first_unacked..=self.first_unsent).contains(&next_sequence) {
            self.unacked.drain(..(next_sequence - self.first_unacked) as usize);
            self.first_unacked = next_sequence;
        }
    }

    /// Sends the fragments in the window that are new, and with `resend` all of them.
    fn send_window(&mut self, own_session: SessionId, resend: bool, mut send: impl FnMut(Packet)) {
        let window = self.first_unacked..self.first_unacked + WINDOW;
        for (sequence, MessageFragment { ends_message, bytes }) in window.zip(&self.unacked) {
            if resend || sequence >= self.first_unsent {
                let ends_message = *ends_message;
                send(Packet::Fragment { sender: own_session, receiver: self.session, sequence, ends_message, bytes });
                self.first_unsent = self.first_unsent.max(sequence + 1);
            }
        }
    }
}

/// The socket, and all that the two channels know of it.
struct Endpoint<A> {
    socket: Box<dyn Socket<A>>,
    connections: FxHashMap<A, PeerConnection>,
    session: SessionId,
    /// The round whose GGRS packets are taken in. It is zero before the first.
    round: u32,
    ggrs_inbox: Vec<(A, ggrs::Message)>,
    message_inbox: Vec<(A, Vec<u8>)>,
    polls: u64,
}

impl<A: Clone + Eq + Hash> Endpoint<A> {
    /// Empties the socket. A packet that cannot be read, or is for another round or session, is dropped as if lost.
    fn receive(&mut self) {
        while let Some((from, datagram)) = self.socket.receive() {
            if let Ok(packet) = postcard::from_bytes(&datagram) {
                self.receive_packet(&from, packet);
            }
            if let Some(connection) = self.connections.get_mut(&from) {
                connection.last_heard = self.polls;
            }
        }
    }

    fn receive_packet(&mut self, from: &A, packet: Packet) {
        match packet {
            Packet::Ggrs { round, message } => {
                if round == self.round && round > 0 {
                    self.ggrs_inbox.push((from.clone(), message));
                }
            }
            Packet::Fragment { sender, receiver, sequence, ends_message, bytes } => {
                let has_room = self.connections.len() < MAX_PEERS || self.connections.contains_key(from);
                if !has_room || receiver.is_some_and(|receiver| receiver != self.session) {
                    return;
                }
                let connection = self.connections.entry(from.clone()).or_default();
                if !connection.accept_session(sender) {
                    return;
                }
                let fragment = MessageFragment { ends_message, bytes: bytes.into() };
                connection.receive_fragment(sequence, fragment, |bytes| self.message_inbox.push((from.clone(), bytes)));
                let ack =
                    Packet::Ack { sender: self.session, receiver: sender, next_sequence: connection.next_expected };
                ack.send(&mut *self.socket, from);
            }
            Packet::Ack { sender, receiver, next_sequence } => {
                if receiver == self.session
                    && let Some(connection) = self.connections.get_mut(from)
                {
                    connection.receive_ack(sender, next_sequence);
                }
            }
        }
    }
}

/// The reliable channel.
pub(super) struct Wire<A>(Rc<RefCell<Endpoint<A>>>);

impl<A: Clone + Eq + Hash> Wire<A> {
    pub fn new(socket: impl Socket<A> + 'static) -> Self {
        Self(Rc::new(RefCell::new(Endpoint {
            socket: Box::new(socket),
            connections: FxHashMap::default(),
            session: RandomState::new().hash_one(0) as SessionId,
            round: 0,
            ggrs_inbox: Vec::new(),
            message_inbox: Vec::new(),
            polls: 0,
        })))
    }

    /// Queues a message. It arrives once, and after those queued before it.
    pub fn post(&self, to: &A, message: &impl Serialize) {
        let bytes = postcard::to_vec(message).expect("messages are plain data");
        let endpoint = &mut *self.0.borrow_mut();
        let connection = endpoint.connections.entry(to.clone()).or_default();
        if connection.unacked.is_empty() {
            connection.last_heard = endpoint.polls;
        }
        let mut chunks = bytes.chunks(FRAGMENT_BYTES).peekable();
        while let Some(chunk) = chunks.next() {
            connection
                .unacked
                .push_back(MessageFragment { ends_message: chunks.peek().is_none(), bytes: chunk.into() });
        }
    }

    /// Whether a peer has sent nothing for a long while.
    pub fn is_silent(&self, peer: &A) -> bool {
        let endpoint = self.0.borrow();
        endpoint.connections.get(peer).is_none_or(|connection| connection.has_timed_out(endpoint.polls))
    }

    /// Whether anything that was posted to a peer has yet to be acknowledged.
    pub fn awaits_answer(&self, peer: &A) -> bool {
        self.0.borrow().connections.get(peer).is_some_and(|connection| !connection.unacked.is_empty())
    }

    /// Forgets the silent peers that are not `wanted`, with whatever was still to be sent to them.
    pub fn prune(&self, wanted: impl Fn(&A) -> bool) {
        let Endpoint { connections, polls, .. } = &mut *self.0.borrow_mut();
        connections.retain(|peer, connection| !connection.has_timed_out(*polls) || wanted(peer));
    }

    /// Sends what is due, and returns the messages that have arrived and can be read.
    pub fn collect<M: DeserializeOwned>(&self) -> Vec<(A, M)> {
        let endpoint = &mut *self.0.borrow_mut();
        endpoint.receive();
        endpoint.polls += 1;
        let resend = endpoint.polls.is_multiple_of(POLLS_BETWEEN_RESENDS);
        for (to, connection) in &mut endpoint.connections {
            connection.send_window(endpoint.session, resend, |packet| packet.send(&mut *endpoint.socket, to));
        }
        let arrived = endpoint.message_inbox.drain(..);
        arrived.filter_map(|(from, bytes)| Some((from, postcard::from_bytes(&bytes).ok()?))).collect()
    }

    /// The socket for a new round's GGRS session. Packets of other rounds are dropped from now on.
    pub fn socket_for_round(&self, round: u32) -> RoundSocket<A> {
        let mut endpoint = self.0.borrow_mut();
        endpoint.round = round;
        endpoint.ggrs_inbox.clear();
        RoundSocket(self.0.clone())
    }
}

/// The unreliable channel, which GGRS takes for its socket.
pub(super) struct RoundSocket<A>(Rc<RefCell<Endpoint<A>>>);

impl<A: Clone + Eq + Hash> ggrs::NonBlockingSocket<A> for RoundSocket<A> {
    fn send_to(&mut self, message: &ggrs::Message, to: &A) {
        let endpoint = &mut *self.0.borrow_mut();
        Packet::Ggrs { round: endpoint.round, message: message.clone() }.send(&mut *endpoint.socket, to);
    }

    fn receive_all_messages(&mut self) -> Vec<(A, ggrs::Message)> {
        let mut endpoint = self.0.borrow_mut();
        endpoint.receive();
        std::mem::take(&mut endpoint.ggrs_inbox)
    }
}
