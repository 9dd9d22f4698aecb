use std::collections::BTreeMap;
use std::fmt;
use std::ops::Deref;
use std::sync::{Arc, Weak};

use ridge_data::{ContentHash, Invalid};
use serde::Serialize;

use crate::{Fit, Scene};

/// A [`Scene`] that has been checked and can no longer change. Clones share it, and worlds and snapshots hold it.
#[derive(Clone)]
pub struct Template(Arc<Sealed>);

struct Sealed {
    scene: Scene,
    hash: ContentHash,
    /// For each clip.
    driven: Vec<Vec<u32>>,
    deformed: BTreeMap<u32, Vec<u32>>,
    physical: bool,
}

/// Tells whether a [`Template`] is still held, without holding it. While this lives, no other takes its identity.
pub struct WeakTemplate(Weak<Sealed>);

impl WeakTemplate {
    /// Whether any clone of the template is left, in a world, a snapshot or anywhere else.
    pub fn is_held(&self) -> bool {
        self.0.strong_count() > 0
    }
}

impl Template {
    /// Checks a scene and seals it. Meshes and textures are checked by the server that takes them.
    pub fn new(mut scene: Scene) -> Result<Self, Invalid> {
        scene.check()?;
        scene.add_followers();
        let physical = scene.nodes.iter().any(|node| node.body.is_some());
        let driven =
            scene.clips.iter().map(|clip| if physical { scene.nodes_driven_by(clip) } else { Vec::new() }).collect();
        let mut deformed = BTreeMap::<u32, Vec<u32>>::new();
        for (skin, at) in scene.nodes.iter().zip(0..).filter_map(|(node, at)| Some((node.skin?, at))) {
            scene.skins[skin].joints.iter().for_each(|joint| deformed.entry(joint.0).or_default().push(at));
        }
        let physical = physical || scene.nodes.iter().any(|node| !node.colliders.is_empty());
        Ok(Self(Arc::new(Sealed { hash: ContentHash::of(&scene.bare()), scene, physical, driven, deformed })))
    }

    /// This scene with a collider for each mesh that has none at or above its node. Spawn the result many times, as
    /// building them is slow.
    pub fn with_colliders(&self, fit: Fit) -> Result<Self, Invalid> {
        let mut scene = Scene::clone(self);
        // Which nodes need a following body depends on the colliders, so sealing works that out again.
        scene.nodes.iter_mut().for_each(|node| node.body = node.body.filter(|body| !body.follows));
        let solid = scene.accumulate(|above, node| {
            above == Some(true) || node.colliders.iter().any(|collider| !collider.desc.sensor)
        });
        let bare: Vec<_> = (0..solid.len()).filter(|&place| !solid[place]).map(|place| (place, fit)).collect();
        scene.fit_colliders(&bare, |_| Ok(()))?;
        Self::new(scene)
    }

    /// The hash of all that can affect a simulation. Meshes, materials, lights and the file's name are not in it.
    pub fn hash(&self) -> ContentHash {
        self.0.hash
    }

    /// The nodes whose bodies or colliders a clip moves, parents first.
    pub fn driven_by(&self, clip: usize) -> &[u32] {
        self.0.driven.get(clip).map_or(&[], Vec::as_slice)
    }

    /// The nodes whose skins a node is a joint of.
    pub fn deformed_by(&self, joint: u32) -> &[u32] {
        self.0.deformed.get(&joint).map_or(&[], Vec::as_slice)
    }

    /// Whether it has any body or collider.
    pub fn is_physical(&self) -> bool {
        self.0.physical
    }

    /// A way to learn when the last clone has gone.
    pub fn downgrade(&self) -> WeakTemplate {
        WeakTemplate(Arc::downgrade(&self.0))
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
