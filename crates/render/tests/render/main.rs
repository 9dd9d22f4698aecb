//! Pictures, checked against what geometry and the lighting model say that they must hold.

mod costs;
mod faults;
mod lights;
mod materials;
mod meshes;
mod studio;
mod viewports;
