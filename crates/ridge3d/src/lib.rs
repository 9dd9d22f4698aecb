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

mod animation;
mod codecs;
mod columns;
mod components;
mod error;
mod events;
mod feed;
mod fixed_step;
mod hierarchy;
mod history;
mod journal;
mod names;
#[cfg(feature = "nav")]
mod navigation;
#[cfg(feature = "ggrs")]
pub mod netplay;
mod nodes;
mod plan;
mod random;
mod reload;
mod replay;
mod saves;
mod solids;
mod spawning;
#[cfg(feature = "audio")]
mod speakers;
#[cfg(feature = "render")]
mod view;
mod world;

pub use animation::{ClipName, Play, Playing};
pub use components::Component;
pub use error::Error;
pub use events::{Event, News, NewsKind, What};
pub use feed::{Change, Feed};
pub use fixed_step::FixedStep;
pub use random::Random;
pub use replay::{Recording, Replay};
pub use ridge_asset::{AssetError, Assets, Claim, Fit, NodeData, Request, SceneBuilder, Template, Watcher};
pub use ridge_data::*;
pub use ridge_handle::{Handle, HandleError, Kind, LeakReport, Usage};
pub use saves::{Difference, Geometries, Load, Loaded, Trust, diff};
pub use spawning::Key;
#[cfg(feature = "audio")]
pub use speakers::{Cue, Speakers};
#[cfg(feature = "render")]
pub use view::{Mirror, View};
pub use world::{Snapshot, World};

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
        CharacterDesc, CharacterMove, Contact, DebugKind, DebugLine, Event, EventKind, Geometry, Hit, IntoGeometry,
        JointLoad, MassProperties, Party, PhysicsError, PhysicsServer, Queries, QueryFilter, Settings,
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
