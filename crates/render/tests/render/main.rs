//! Pictures, checked against what geometry and the lighting model say that they must hold.

#![allow(clippy::disallowed_methods, reason = "presentation need not be the same on every platform")]

mod costs;
mod faults;
mod lights;
mod materials;
mod meshes;
mod stage;
mod studio;
mod viewports;
