//! The world, through its public interface.

mod animation;
mod events;
mod features;
#[cfg(feature = "nav")]
mod navigation;
mod nodes;
#[cfg(feature = "render")]
mod reloading;
mod rewinding;
mod saves;
mod scene;
#[cfg(feature = "audio")]
mod speakers;
#[cfg(feature = "render")]
mod view;
