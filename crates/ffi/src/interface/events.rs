use ridge3d::{NodeHandle, Vec3, What, kind};

use crate::abi::Token;
use crate::{enums, functions, structs};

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

fn convert(event: ridge3d::Event, signals: &mut Vec<String>) -> Event {
    let [first, second] = event.nodes.map(Into::into);
    let plain = |kind| Event { tick: event.tick, first, second, kind, ..Event::default() };
    match event.what {
        What::Touched(touch) => {
            Event { point: touch.point, normal: touch.normal, impulse: touch.impulse, ..plain(EventKind::Touched) }
        }
        What::Parted => plain(EventKind::Parted),
        What::Entered => plain(EventKind::Entered),
        What::Left => plain(EventKind::Left),
        What::Signal { name, point } => {
            let signal = signals.iter().position(|known| *known == name).unwrap_or(signals.len());
            signals.extend((signal == signals.len()).then_some(name));
            Event { point, signal: signal as u32, ..plain(EventKind::Signal) }
        }
    }
}

functions! {
    /// The contact and sensor events of the last step, for your rules. A replay has them again.
    fn events(ridge) -> Vec<Event> {
        ridge.world.events().map(|event| convert(event, &mut ridge.signals)).collect()
    }

    /// Raises an event of your own in the coming step, on a node or with zero on none.
    fn raise_signal(ridge, name: &str, node: Option<NodeHandle>, point: Vec3) {
        ridge.world.signal(name, node, point)?;
    }

    /// The name of the signal in an event of this runtime.
    fn signal_name(ridge, signal: u32) -> String {
        ridge.signals.get(signal as usize).ok_or_else(|| format!("no event has had the signal {signal}"))?.clone()
    }

    /// What has been added, cancelled and confirmed since the last call, for effects. An event is added once, however
    /// often it is replayed. Call it once a frame, after any rollback; it also plays the sounds that are cued.
    fn news(ridge) -> Vec<News> {
        let news = ridge.world.news();
        #[cfg(feature = "native")]
        ridge.audio.iter_mut().for_each(|audio| audio.hear(&ridge.world, &news));
        let kind = |status| match status {
            ridge3d::NewsKind::Added => NewsKind::Added,
            ridge3d::NewsKind::Cancelled => NewsKind::Cancelled,
            ridge3d::NewsKind::Confirmed => NewsKind::Confirmed,
        };
        news.into_iter().map(|news| News { id: news.id, event: convert(news.event, &mut ridge.signals), kind: kind(news.kind) }).collect()
    }

    /// Promises that the world will not be rolled back to before a tick, which confirms the events up to it.
    fn confirm(ridge, tick: u64) {
        ridge.world.confirm(tick);
    }
}
