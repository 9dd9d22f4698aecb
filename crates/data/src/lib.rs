//! What Ridge's crates say to one another: plain descriptions that importers make and servers take, the kinds of
//! handle, content hashes, the header of stored files, and two containers that every server needs.
//!
//! A description with options has defaults for them. Servers call its `check` at the door, or its `checked` where that
//! also returns it with its rotations normalised.
//!
//! ```
//! use ridge_data::{BodyDesc, ShapeDesc, Vec3};
//!
//! let heavy = BodyDesc { mass: Some(80.0), ..Default::default() };
//! assert!(heavy.check().is_ok());
//!
//! let flat = ShapeDesc::Box { size: Vec3::new(1.0, 0.0, 1.0) };
//! assert_eq!(flat.check().unwrap_err().to_string(), "a box's size is 0, but must be from 0.00001 to 1000000000");
//! ```
//!
//! Units are metres, seconds, kilograms and radians. +Y is up, and a camera or light looks along its -Z.

mod animation;
mod body;
mod bounds;
mod camera;
mod checksum;
mod error;
mod hash;
mod height_field;
mod joint;
pub mod kind;
mod light;
mod look;
mod material;
mod mesh;
mod navigation;
mod panorama;
mod progress;
mod range_checks;
mod shape;
mod solids;
pub mod stored;
mod texture;
mod transform;
mod tree;

pub use animation::{Channel, Clip, Interpolation, Property};
pub use body::{BodyDesc, BodyKind, ColliderDesc, Combine, Filter, Inertia, Motion, Surface};
pub use bounds::Bounds;
pub use camera::{CameraDesc, Projection};
pub use checksum::TableChecksum;
pub use error::{ErrorKind, Invalid};
pub use glam::{self, Affine2, Affine3A, Mat3, Mat4, Quat, Vec2, Vec3, Vec4};
pub use hash::{ContentHash, digest, try_digest};
pub use height_field::HeightField;
pub use joint::{Axes, JointDesc, Limit, Motor, Spring};
pub use kind::handles::*;
pub use light::{LightDesc, LightKind};
pub use look::{Look, LookChannel, LookProperty, LookSubject, Visibility};
pub use material::{AlphaMode, Map, MapKind, MaterialDesc};
pub use mesh::{MeshDesc, MorphTarget, Topology};
pub use navigation::{NavMeshDesc, NavPolygon};
pub use panorama::Panorama;
pub use progress::Progress;
pub use range_checks::{LARGEST, Number};
pub use shape::ShapeDesc;
pub use texture::{ColorSpace, Sampler, TextureDesc, Wrap};
pub use transform::{Pose, Transform, unit_rotation};
pub use tree::BoundsTree;
