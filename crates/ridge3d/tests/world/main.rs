//! The world, through its public interface.

mod animation;
mod attachments;
mod components;
mod costs;
mod errors;
mod events;
mod features;
mod ground;
mod layers;
#[cfg(feature = "render")]
mod looks;
mod model;
#[cfg(feature = "nav")]
mod navigation;
#[cfg(feature = "ggrs")]
mod netplay;
mod nodes;
mod patching;
mod pinned;
mod recordings;
#[cfg(feature = "render")]
mod reloading;
mod rewinding;
mod saves;
mod scene;
#[cfg(feature = "audio")]
mod shapes;
mod speakers;
#[cfg(feature = "nav")]
mod stored;
mod timeline;
#[cfg(feature = "render")]
mod view;
