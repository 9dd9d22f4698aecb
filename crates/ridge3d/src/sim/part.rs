//! What each part of the state can do, and how the servers do it.

use ridge_handle::{LeakReport, Usage};
use ridge_physics::{PhysicsServer, PhysicsSnapshot};
use ridge_value::FieldNames;
use serde::Serialize;

/// A part of the simulation's state. Each operation costs in proportion to what has changed.
pub(crate) trait Part: Default {
    type Snapshot: Send + Sync;

    fn snapshot(&mut self) -> Self::Snapshot;

    fn restore(&mut self, snapshot: &Self::Snapshot);

    /// The few values that stand for it in the world's checksum. Given `fields`, any other fields of the game's own types
    /// are left out.
    fn checksum_terms(&self, _fields: Option<&FieldNames>) -> impl Serialize {}

    /// A checksum of what many worlds never use, which is zero while it is unused. New state belongs here, so that it
    /// does not change the checksums in old recordings, or in builds without its feature.
    fn optional_checksum(&self) -> u64 {
        0
    }

    fn compact(&mut self) {}

    fn usage(&self) -> Vec<Usage> {
        Vec::new()
    }

    fn leaks(&self) -> LeakReport {
        LeakReport::default()
    }
}

macro_rules! server_part {
    ($server:ty, $snapshot:ty, $host:path, $checksum:item) => {
        impl Part for $server {
            type Snapshot = $snapshot;

            fn snapshot(&mut self) -> $snapshot {
                <Self as $host>::snapshot(self)
            }

            fn restore(&mut self, snapshot: &$snapshot) {
                <Self as $host>::restore(self, snapshot);
            }

            $checksum

            fn compact(&mut self) {
                self.compact();
            }

            fn usage(&self) -> Vec<Usage> {
                self.usage()
            }

            fn leaks(&self) -> LeakReport {
                self.leaks()
            }
        }
    };
}

server_part!(
    PhysicsServer,
    PhysicsSnapshot,
    ridge_physics::Host,
    fn checksum_terms(&self, _: Option<&FieldNames>) -> impl Serialize {
        self.checksum()
    }
);
#[cfg(feature = "nav")]
server_part!(
    ridge_nav::NavServer,
    ridge_nav::NavSnapshot,
    ridge_nav::Host,
    fn optional_checksum(&self) -> u64 {
        self.checksum()
    }
);

/// Locks a cache, which is right whatever a panic interrupted.
pub(crate) fn lock<T>(cache: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    cache.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
