//! Each of Rapier's objects carries its Ridge handle as user data.

use ridge_handle::{Handle, Kind};

pub(super) fn from_handle<K: Kind>(handle: Handle<K>) -> u128 {
    handle.to_bits().into()
}

/// The fixed body that stands for the world has no handle, and gives the null one.
pub(super) fn to_handle<K: Kind>(user_data: u128) -> Handle<K> {
    Handle::from_bits(user_data as u64).unwrap_or_default()
}
