//! A retained render server on wgpu. Objects live on the GPU, only changes are uploaded, and draws are culled and
//! instanced, so a frame costs what has changed and what is in view.
//!
//! A [`RenderServer`] holds the objects, by handle, and any thread may use it. A [`Renderer`] owns the device and
//! follows the server. Nothing on the GPU is the only copy of anything, so a lost device is only a slow frame.
//!
//! ```
//! use ridge_data::{CameraDesc, MaterialDesc, MeshDesc, Vec3};
//! use ridge_render::{InstanceDesc, Renderer, Target, ViewportDesc};
//!
//! let mut renderer = Renderer::offscreen()?;
//! let server = renderer.server().clone();
//! let mesh = server.create_mesh(MeshDesc::sphere(1.0))?;
//! let material = server.create_material(MaterialDesc::color(0.8, 0.1, 0.1))?;
//! let picture = server.create_target(64, 64)?;
//!
//! server.stage().create_instance(InstanceDesc::new(mesh, material))?;
//! let camera = server.stage().create_camera(CameraDesc::looking_at(Vec3::Z * 4.0, Vec3::ZERO))?;
//! server.stage().create_viewport(ViewportDesc::new(camera, Target::Texture(picture)))?;
//!
//! renderer.render()?;
//! let [red, green, ..] = renderer.read_image(picture)?.pixel(32, 32);
//! assert!(red > green);
//! # Ok::<(), ridge_render::RenderError>(())
//! ```
//!
//! It has no second renderer on the CPU: without a GPU it runs on software Vulkan.

#![allow(clippy::disallowed_methods, reason = "presentation need not be the same on every platform")]

mod deformation;
mod environment;
mod error;
mod gpu;
mod image;
mod instance;
mod limits;
mod mesh;
mod mesh_bounds;
mod objects;
mod renderer;
mod server;
mod shader;
mod stage;
mod stage_lock;
mod store;
mod streams;
mod texture;
mod viewport;
mod window;

pub use error::RenderError;
pub use gpu::{FrameStats, Overlay, Picked};
pub use image::Image;
pub use instance::{InstanceDesc, SkeletonDesc};
pub use limits::Limits;
pub use mesh::MeshData;
pub use renderer::Renderer;
pub use server::RenderServer;
pub use stage::Stage;
pub use viewport::{Background, Fog, Shading, Target, ToneMap, ViewportDesc};
/// For a host that shares its device, its window or a pass.
pub use wgpu;
