//! The effects on a bus. kira can add effects to a track only as it is made, so every bus has them all, and each costs
//! next to nothing until it is used.

mod filter;
mod reverb;

pub use filter::BusFilter;
pub(crate) use filter::FilterControl;
pub(crate) use reverb::ReverbControl;
