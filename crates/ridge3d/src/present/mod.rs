//! Showing a world and making it heard. All of this follows the world through its public interface, is never
//! snapshotted, and never feeds back.

pub mod feed;
pub mod fixed_step;
#[cfg(feature = "audio")]
pub mod speakers;
#[cfg(feature = "render")]
pub mod view;
