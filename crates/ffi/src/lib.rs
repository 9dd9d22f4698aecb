//! Ridge's foreign interface, listed once. [`functions!`] makes each entry both a C function and a description, from
//! which [`generate`] writes the bindings for C, C++, JavaScript and Dart.
//!
//! A game whose rules are in Rust links this crate into a library of its own and adds to the list:
//!
//! ```
//! ridge_ffi::functions! {
//!     /// Runs the rules, steps, and returns the new tick.
//!     fn tick(ridge, jump: bool) -> u64 {
//!         if jump {
//!             let body = ridge.world.body(ridge.world.find("Player")?)?;
//!             ridge.world.physics_mut().apply_impulse(body, ridge3d::Vec3::Y * 5.0, None)?;
//!         }
//!         ridge.world.step();
//!         ridge.world.tick()
//!     }
//! }
//!
//! let functions = [ridge_ffi::portable(), FUNCTIONS.into()].concat();
//! assert!(ridge_ffi::generate::typescript(&functions).contains("tick(jump: boolean): bigint;"));
//! ```

#![allow(unsafe_code, reason = "this is the boundary")]

pub mod abi;
mod blobs;
mod error;
pub mod generate;
#[cfg(target_arch = "wasm32")]
mod heap;
mod host_assets;
#[cfg(feature = "native")]
mod host_audio;
mod interface;
mod macros;
mod runtime;
pub mod schema;
mod seconds;

pub use blobs::Blobs;
pub use runtime::Runtime;
use schema::Function;

/// The result of a call from another language, whose error becomes that language's own.
///
/// An error of Ridge's or of I/O keeps its [kind](ridge_data::ErrorKind), also as the source of another. Any other
/// error, such as plain text, is a bad argument.
pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The functions that every build has.
pub fn portable() -> Vec<Function> {
    use interface::{assets, components, events, feed, navigation, past, physics, queries, saves, world};
    [
        assets::FUNCTIONS,
        world::FUNCTIONS,
        saves::FUNCTIONS,
        components::FUNCTIONS,
        past::FUNCTIONS,
        events::FUNCTIONS,
        feed::FUNCTIONS,
        physics::FUNCTIONS,
        queries::FUNCTIONS,
        navigation::FUNCTIONS,
    ]
    .concat()
}

/// Those, and the ones for rendering and audio.
#[cfg(feature = "native")]
pub fn native() -> Vec<Function> {
    [&portable(), interface::render::FUNCTIONS, interface::audio::FUNCTIONS].concat()
}
