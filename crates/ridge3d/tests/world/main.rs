//! The world, through its public interface.

mod animation;
mod events;
mod features;
mod ground;
#[cfg(feature = "nav")]
mod navigation;
#[cfg(feature = "ggrs")]
mod netplay;
mod nodes;
mod pinned;
#[cfg(feature = "render")]
mod reloading;
mod rewinding;
mod saves;
mod scene;
#[cfg(feature = "audio")]
mod speakers;
#[cfg(feature = "nav")]
mod stored;
#[cfg(feature = "render")]
mod view;
