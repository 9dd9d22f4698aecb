//! The world, through its public interface.

mod animation;
mod events;
mod features;
mod nodes;
mod reloading;
mod rewinding;
mod saves;
mod scene;
#[cfg(feature = "render")]
mod view;
