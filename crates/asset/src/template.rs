use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use ridge_data::{ContentHash, Invalid};
use serde::Serialize;

use crate::Scene;

/// A [`Scene`] that has been checked and can no longer change. Clones share it, and worlds and snapshots hold it.
#[derive(Clone)]
pub struct Template(Arc<Sealed>);

struct Sealed {
    scene: Scene,
    hash: ContentHash,
    /// For each clip.
    driven: Vec<Vec<u32>>,
}

impl Template {
    /// Checks a scene and seals it. Meshes and textures are checked by the server that takes them.
    pub fn new(mut scene: Scene) -> Result<Self, Invalid> {
        scene.check()?;
        scene.add_followers();
        let physical = scene.nodes.iter().any(|node| node.body.is_some());
        let driven =
            scene.clips.iter().map(|clip| if physical { scene.nodes_driven_by(clip) } else { Vec::new() }).collect();
        let nodes: Vec<_> = scene
            .nodes
            .iter()
            .map(|node| (&node.name, node.parent, node.transform, node.body, &node.colliders))
            .collect();
        let hash = ContentHash::of(&(nodes, &scene.clips, &scene.joints, &scene.systems));
        Ok(Self(Arc::new(Sealed { scene, hash, driven })))
    }

    /// The hash of all that can affect a simulation. Meshes, materials, lights and the file's name are not in it.
    pub fn hash(&self) -> ContentHash {
        self.0.hash
    }

    /// The nodes whose bodies or colliders a clip moves, parents first.
    pub fn driven_by(&self, clip: usize) -> &[u32] {
        self.0.driven.get(clip).map_or(&[], Vec::as_slice)
    }

    /// A number that clones of this template share, and that no other live template has.
    pub fn identity(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }
}

impl Deref for Template {
    type Target = Scene;

    fn deref(&self) -> &Scene {
        &self.0.scene
    }
}

impl fmt::Debug for Template {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Template({:?}, {})", self.name, self.hash())
    }
}

/// As its hash.
impl Serialize for Template {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.hash().serialize(serializer)
    }
}
