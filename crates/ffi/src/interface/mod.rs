//! The interface itself. Each function is a thin call on `ridge3d`, whose documentation says the rest.

pub mod assets;
#[cfg(feature = "native")]
pub mod audio;
pub mod components;
pub mod events;
pub mod feed;
pub mod navigation;
pub mod physics;
pub mod queries;
#[cfg(feature = "native")]
pub mod render;
#[cfg(feature = "native")]
mod window;
pub mod world;

fn duration(seconds: f64) -> crate::Result<std::time::Duration> {
    Ok(std::time::Duration::try_from_secs_f64(seconds).map_err(|_| format!("{seconds} is not a number of seconds"))?)
}
