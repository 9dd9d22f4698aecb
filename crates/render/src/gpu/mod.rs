//! Everything on the device. All of it is derived from the server's objects by following their changes, so it can be
//! dropped and made again.

mod bindings;
mod culling;
mod device;
mod draws;
mod formats;
mod frame;
mod growable_buffer;
mod instances;
mod lights;
mod materials;
mod meshes;
mod picking;
mod pipelines;
mod post_process;
mod readback;
mod scene;
mod shadows;
mod skeletons;
mod stats;
mod texture_layout;
mod textures;
mod upload;
mod view;

pub(crate) use device::GpuDevice;
pub(crate) use frame::Gpu;
pub use frame::Overlay;
pub use picking::Picked;
pub use stats::FrameStats;
