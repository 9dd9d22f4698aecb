//! The interface itself. Each function is a thin call on `ridge3d`, whose documentation says the rest.

pub mod assets;
#[cfg(feature = "native")]
pub mod audio;
pub mod components;
pub mod events;
pub mod feed;
pub mod navigation;
pub mod past;
pub mod physics;
pub mod queries;
#[cfg(feature = "native")]
pub mod render;
pub mod saves;
#[cfg(feature = "native")]
mod window;
pub mod world;
