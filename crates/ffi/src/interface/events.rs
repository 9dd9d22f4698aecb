//! The calls for events, signals and news.

use ridge_data::Invalid;
use ridge3d::asset::Bytes;
use ridge3d::{NodeHandle, Payload, Vec3, What, kind};

use crate::abi::Token;
use crate::{Result, enums, functions, structs};

enums! {
    /// Two solids met or parted, the second node entered or left the first's sensor, or the rules raised a signal.
    EventKind { Touched, Parted, Entered, Left, Signal }
    /// Start an event's effect when it is added, and stop it if a rollback cancels it.
    NewsKind { Added, Cancelled, Confirmed }
}

structs! {
    /// Something that happened in a step.
    Event {
        /// The tick that the step led to.
        tick: u64,
        /// Zero for a collider with no node. It may have been despawned since.
        first: Token<kind::Node>,
        second: Token<kind::Node>,
        kind: EventKind,
        /// Of a signal, for `signal_name`.
        signal: u32,
        /// Of a touch or a signal.
        point: Vec3,
        /// Of a touch, from the first towards the second.
        normal: Vec3,
        /// Of a touch, in newton seconds.
        impulse: f32,
    }
    /// A change in what is known to have happened.
    News {
        /// The same in every news of one event.
        id: u64,
        event: Event,
        kind: NewsKind,
    }
}

/// The number by which events refer to a signal. A name that is new gets the next one.
fn signal_number(signal_names: &mut Vec<String>, name: &str) -> u32 {
    if let Some(index) = signal_names.iter().position(|known| known == name) {
        return index as u32;
    }
    signal_names.push(name.into());
    signal_names.len() as u32 - 1
}

fn convert(event: &ridge3d::Event, signal_names: &mut Vec<String>) -> Event {
    let [first, second] = event.nodes.map(Into::into);
    let plain = |kind| Event { tick: event.tick, first, second, kind, ..Event::default() };
    match &event.what {
        What::Touched(touch) => {
            Event { point: touch.point, normal: touch.normal, impulse: touch.impulse, ..plain(EventKind::Touched) }
        }
        What::Parted => plain(EventKind::Parted),
        What::Entered => plain(EventKind::Entered),
        What::Left => plain(EventKind::Left),
        What::Signal { name, point } => {
            Event { point: *point, signal: signal_number(signal_names, name), ..plain(EventKind::Signal) }
        }
    }
}

/// One of the payloads of the list that the function named `call` last returned.
fn payload_bytes(payloads: &[Payload], index: u32, call: &str) -> Result<Vec<u8>> {
    let Some(payload) = payloads.get(index as usize) else {
        let message = format!("the last list from `{call}` has {} entries, and none at {index}", payloads.len());
        return Err(Invalid::not_found(message).into());
    };
    if payload.is_empty() {
        return Ok(Vec::new());
    }
    Ok(payload.read::<Bytes>()?.to_vec())
}

functions! {
    /// The signals, contacts and sensor crossings of the last step, for your rules. A replay has them again.
    fn events(ridge) -> Vec<Event> {
        let mut events = Vec::new();
        ridge.event_payloads.clear();
        for event in ridge.world.events() {
            events.push(convert(&event, &mut ridge.signal_names));
            ridge.event_payloads.push(event.payload);
        }
        events
    }

    /// The bytes of the event at an index in the list that `events` last gave. They are empty if it carries none.
    fn event_payload(ridge, index: u32) -> Vec<u8> {
        payload_bytes(&ridge.event_payloads, index, "events")?
    }

    /// Raises an event of your own in the coming step, on a node or with zero on none.
    fn raise_signal(ridge, name: &str, node: Option<NodeHandle>, point: Vec3) {
        ridge.world.signal(name, node, point)?;
    }

    /// The same, with bytes for `event_payload` and `news_payload`. They are rewound, checksummed and saved.
    fn raise_signal_with(ridge, name: &str, node: Option<NodeHandle>, point: Vec3, payload[size]: &[u8]) {
        ridge.world.signal_with(name, node, point, &Bytes::copy_from_slice(payload))?;
    }

    /// The name of the signal in an event of this runtime.
    fn signal_name(ridge, signal: u32) -> String {
        let name = ridge.signal_names.get(signal as usize);
        name.ok_or_else(|| Invalid::not_found(format!("no event has had the signal {signal}")))?.clone()
    }

    /// What has been added, cancelled and confirmed since the last call, for effects. An event is added once, however
    /// often it is replayed. Call it once a frame, after any rollback; it also plays the sounds that are cued.
    fn news(ridge) -> Vec<News> {
        let world_news = ridge.world.news();
        #[cfg(feature = "native")]
        if let Some(audio) = &mut ridge.audio {
            audio.hear(&ridge.world, &world_news);
        }
        let mut news = Vec::new();
        ridge.news_payloads.clear();
        for ridge3d::News { kind, id, event } in world_news {
            let kind = match kind {
                ridge3d::NewsKind::Added => NewsKind::Added,
                ridge3d::NewsKind::Cancelled => NewsKind::Cancelled,
                ridge3d::NewsKind::Confirmed => NewsKind::Confirmed,
            };
            news.push(News { id, event: convert(&event, &mut ridge.signal_names), kind });
            ridge.news_payloads.push(event.payload);
        }
        news
    }

    /// The bytes of the event at an index in the list that `news` last gave. They are empty if it carries none.
    fn news_payload(ridge, index: u32) -> Vec<u8> {
        payload_bytes(&ridge.news_payloads, index, "news")?
    }

    /// Promises that the world will not be rolled back to before a tick, which confirms the events up to it.
    fn confirm(ridge, tick: u64) {
        ridge.world.confirm(tick);
    }
}
