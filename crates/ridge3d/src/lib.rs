//! An embeddable 3D runtime: a [`World`] of glTF scenes that rewinds exactly, at a cost set by what moved, and a
//! [`View`] that draws it. You own the main loop.
//!
//! Data flows one way: file → [`Template`] → [`World`] → [`View`]. The world is deterministic and rewindable. What
//! presents it follows its changes and never feeds back, so a rollback cannot leave a ghost on screen.
//!
//! | Feature | Adds |
//! |---|---|
//! | `render` (default) | [`View`], on wgpu. Without it, this is a game server |
//! | `nav` (default) | Navigation meshes, paths and agents in the [`World`] |
//! | `audio` | `Speakers`, on kira. On Linux it builds against ALSA |
//! | `ggrs` | `netplay`: rollback sessions over any socket |
//!
//! The manual is in the repository's `docs` folder.

// Each layer uses only those above it here, and the last two use only what this file exports of those.
mod error;

mod sim;

mod timeline;

mod persist;

mod world;

mod replay;

#[cfg(feature = "ggrs")]
#[path = "net/mod.rs"]
pub mod netplay;

mod present;

pub use error::Error;
pub use persist::diff::{Difference, diff};
pub use persist::load::{Load, Loaded, Trust};
pub use persist::patching::PatchedScene;
pub use persist::save::Geometries;
pub use present::feed::{Change, Feed};
pub use present::fixed_step::FixedStep;
#[cfg(feature = "audio")]
pub use present::speakers::{Cue, Speakers};
#[cfg(feature = "render")]
pub use present::view::{Mirror, View};
pub use replay::player::Replay;
pub use replay::recording::Recording;
pub use sim::animation::playback::{ClipName, Play, Playing};
pub use sim::components::Component;
pub use sim::events::{Event, Payload, What};
pub use sim::random::Random;
pub use sim::spawns::Key;
pub use timeline::history::History;
pub use timeline::journal::{News, NewsKind};
pub use timeline::snapshot::Snapshot;
pub use world::World;

pub use ridge_asset::{AssetError, Assets, Claim, Fit, NodeData, Request, SceneBuilder, Template, Watcher};
pub use ridge_data::kind::{self, handles::*};
pub use ridge_data::{Affine2, Affine3A, Bounds, Mat3, Mat4, Pose, Quat, Transform, Vec2, Vec3, Vec4, glam};
pub use ridge_data::{AlphaMode, ColorSpace, Map, MapKind, MaterialDesc, Panorama, Sampler, TextureDesc, Wrap};
pub use ridge_data::{Axes, JointDesc, Limit, Motor, Spring};
pub use ridge_data::{BodyDesc, BodyKind, ColliderDesc, Combine, Filter, Inertia, Motion, Surface};
pub use ridge_data::{CameraDesc, LightDesc, LightKind, MeshDesc, MorphTarget, Projection, Topology};
pub use ridge_data::{Channel, Clip, Interpolation, Property};
pub use ridge_data::{ContentHash, ErrorKind, Invalid, LARGEST, Progress, stored::FormatError};
pub use ridge_data::{HeightField, NavMeshDesc, NavPolygon, ShapeDesc};
pub use ridge_data::{Look, LookChannel, LookProperty, LookSubject, Visibility};
pub use ridge_handle::{Handle, HandleError, Kind, LeakReport, Mut, Usage};
pub use ridge_value::Schema;

/// The versions of Ridge and its solver. Builds that agree on this step alike.
pub fn engine() -> String {
    format!("Ridge {}, {}", env!("CARGO_PKG_VERSION"), ridge_physics::SOLVER_TAG)
}

/// Following a world at the cost of what changes in it, as [`Feed`] does. Start from [`World::observe`].
pub mod observe {
    pub use ridge_handle::Cursor;

    pub use crate::sim::observer::{NodeRef, Observer, SpawnRef};
    pub use crate::sim::spawns::StableId;
}

/// Templates, and where they come from.
pub use ridge_asset as asset;
/// The audio server.
#[cfg(feature = "audio")]
pub use ridge_audio as audio;
/// The render server, for drawing what is not in a world.
#[cfg(feature = "render")]
pub use ridge_render as render;

/// The navigation server's types. Stepping and rewinding it belong to the [`World`].
#[cfg(feature = "nav")]
pub mod nav {
    pub use ridge_nav::{
        AgentDesc, AgentState, AgentStatus, Bake, BakeDesc, Ground, LinkDesc, NavError, NavMesh, NavServer, Path,
        REACH, Ray, Region, RegionDesc,
    };
}

/// The physics server's types. Stepping and rewinding it belong to the [`World`].
pub mod physics {
    pub use ridge_physics::{
        CharacterDesc, CharacterMove, Contact, DebugKind, DebugLine, Event, EventKind, Execution, Geometry, Hit,
        IntoGeometry, JointLoad, MassProperties, Party, PhysicsError, PhysicsServer, Queries, QueryFilter, Settings,
        StepCounts,
    };
}

/// Trigonometry and powers that give the same bits on every platform, for a game's own rules.
pub use libm;

/// The result of a call that can be refused.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The examples in the README and the manual are compiled as tests.
#[cfg(all(doctest, feature = "audio", feature = "ggrs", feature = "nav", feature = "render"))]
mod manual {
    #[doc = include_str!("../../../README.md")]
    struct Readme;
    #[doc = include_str!("../../../docs/world.md")]
    struct World;
    #[doc = include_str!("../../../docs/assets.md")]
    struct Assets;
    #[doc = include_str!("../../../docs/patching.md")]
    struct Patching;
    #[doc = include_str!("../../../docs/physics.md")]
    struct Physics;
    #[doc = include_str!("../../../docs/rendering.md")]
    struct Rendering;
    #[doc = include_str!("../../../docs/audio.md")]
    struct Audio;
    #[doc = include_str!("../../../docs/navigation.md")]
    struct Navigation;
    #[doc = include_str!("../../../docs/multiplayer.md")]
    struct Multiplayer;
    #[doc = include_str!("../../../docs/blender.md")]
    struct Blender;
}
