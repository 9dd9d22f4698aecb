//! Turns glTF and GLB files into [`Template`]s: immutable scenes, checked and ready to spawn any number of times.
//!
//! ```no_run
//! let assets = ridge_asset::Assets::from_folder("assets");
//! let request = assets.load("level.glb"); // returns at once; dropping it cancels
//! let level = request.wait()?;
//! println!("{} nodes, {} triangles", level.nodes.len(), level.triangles());
//! # Ok::<(), ridge_asset::AssetError>(())
//! ```

mod assets;
mod bare;
mod builder;
mod error;
mod fitting;
mod gltf;
mod images;
mod request;
mod scene;
mod source;
mod template;

pub use assets::Assets;
pub use bare::BareScene;
pub use builder::SceneBuilder;
pub use error::AssetError;
pub use fitting::Fit;
pub use request::{Progress, Request};
pub use scene::{Primitive, Scene, SceneBody, SceneCollider, SceneJoint, SceneNode, Skin};
pub use source::{MAX_FILE_BYTES, Source};
pub use template::{Template, WeakTemplate};
