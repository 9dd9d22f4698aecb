//! Turns glTF, GLB and compiled files into [`Template`]s: immutable scenes, checked and ready to spawn any number of
//! times. It owns the cache that shares them, and the [`Watcher`] that reloads them.
//!
//! ```no_run
//! let assets = ridge_asset::Assets::from_folder("assets");
//! let request = assets.load("level.glb"); // returns at once; dropping it cancels
//! let level = request.wait()?;
//! println!("{} nodes, {} triangles", level.nodes.len(), level.triangles());
//! # Ok::<(), ridge_asset::AssetError>(())
//! ```

mod asset;
mod assets;
mod bare;
mod budget;
mod builder;
mod cache;
mod compiled;
mod deformation;
mod error;
mod fitting;
mod followers;
mod gltf;
mod images;
mod lenient_json;
mod lock;
mod memory;
mod node_data;
mod options;
mod records;
mod scene;
mod source;
mod template;
mod validation;
mod watcher;

pub use asset::Asset;
pub use assets::Assets;
pub use bare::BareScene;
pub use builder::SceneBuilder;
pub use bytes::Bytes;
pub use cache::{Claim, Request, Revision, silence_caught_panics};
pub use error::AssetError;
pub use fitting::Fit;
pub use memory::Memory;
pub use node_data::NodeData;
pub use scene::{Primitive, Scene, SceneBody, SceneCollider, SceneJoint, SceneNode, SceneStage, Skin, Sky, Variant};
pub use source::Source;
pub use template::{Template, WeakTemplate};
pub use watcher::{Reloaded, Watcher};
