use std::collections::BTreeMap;
use std::fmt;
use std::ops::Deref;
use std::sync::{Arc, Weak};

use ridge_data::{ContentHash, Invalid, MeshDesc, Panorama, TextureDesc};
use ridge_physics::Geometry;
use serde::Serialize;

use crate::allowance::Allowance;
use crate::{BareScene, Claim, Fit, Revision, Scene};

/// A [`Scene`] that has been checked and can no longer change. Clones share it, and worlds and snapshots hold it.
///
/// It is a claim on the files that it came from, which the cache keeps until the last clone is dropped.
#[derive(Clone)]
pub struct Template(pub(crate) Claim<Sealed>);

pub(crate) struct Sealed {
    scene: Scene,
    hash: ContentHash,
    /// For each clip.
    driven: Vec<Vec<u32>>,
    /// The skins that each joint is in, and the nodes that have each skin.
    skins_of: BTreeMap<u32, Vec<usize>>,
    wearers: Vec<Vec<u32>>,
    physical: bool,
    origin: Origin,
}

/// What a template was made from, and keeps in the cache.
pub(crate) enum Origin {
    Parts(Parts),
    Derived(Template, Derivation),
}

/// The assets that a scene may share with others.
#[derive(Default)]
pub(crate) struct Parts {
    /// One for each texture, or none.
    pub images: Vec<Claim<TextureDesc>>,
    #[allow(dead_code, reason = "they are only held")]
    pub meshes: Vec<Claim<Arc<MeshDesc>>>,
    pub panorama: Option<Claim<Panorama>>,
}

pub(crate) enum Derivation {
    Colliders(Fit),
    Variant(String),
}

/// Tells whether a [`Template`] is still held, without holding it. While this lives, no other takes its identity.
pub struct WeakTemplate(Weak<Sealed>);

impl WeakTemplate {
    /// Whether any clone of the template is left, in a world, a snapshot or anywhere else.
    pub fn is_held(&self) -> bool {
        self.0.strong_count() > 0
    }
}

impl Sealed {
    pub fn new(mut scene: Scene, origin: Origin) -> Result<Self, Invalid> {
        scene.check()?;
        scene.add_followers();
        let physical = scene.nodes.iter().any(|node| node.body.is_some());
        let driven =
            scene.clips.iter().map(|clip| if physical { scene.nodes_driven_by(clip) } else { Vec::new() }).collect();
        let (mut skins_of, mut wearers) = (BTreeMap::<_, Vec<_>>::new(), vec![Vec::new(); scene.skins.len()]);
        for (at, skin) in scene.skins.iter().enumerate() {
            skin.joints.iter().for_each(|joint| skins_of.entry(joint.0).or_default().push(at));
        }
        scene
            .nodes
            .iter()
            .zip(0..)
            .filter_map(|(node, at)| Some((node.skin?, at)))
            .for_each(|(skin, at)| wearers[skin].push(at));
        let physical = physical || scene.nodes.iter().any(|node| !node.colliders.is_empty());
        Ok(Self { hash: ContentHash::of(&scene.bare()), scene, physical, driven, skins_of, wearers, origin })
    }
}

impl Template {
    /// Checks a scene and seals it.
    pub fn new(scene: Scene) -> Result<Self, Invalid> {
        scene.check_arrays()?;
        Ok(Self(Sealed::new(scene, Origin::Parts(Parts::default()))?.into()))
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
        let meshes: BTreeMap<_, _> =
            self.meshes.iter().flatten().map(|part| (Arc::as_ptr(&part.mesh), &part.mesh)).collect();
        let bytes = meshes.values().map(|mesh| size_of_val(&*mesh.positions) + 4 * mesh.index_count()).sum();
        scene.fit_colliders(&bare, &Allowance::for_bytes(bytes))?;
        self.derive(scene, Derivation::Colliders(fit))
    }

    /// This scene in the materials of one of its [variants](Scene::variants). It shares the meshes and textures, and
    /// has the same hash.
    pub fn with_variant(&self, name: &str) -> Result<Self, Invalid> {
        if let Origin::Derived(base, Derivation::Variant(_)) = &self.0.origin {
            return base.with_variant(name);
        }
        let variant = self.variants.iter().find(|variant| variant.name == name).ok_or_else(|| {
            let names: Vec<_> = self.variants.iter().map(|variant| &variant.name).collect();
            Invalid(format!("it has no material variant {name:?}; it has {}: {names:?}", names.len()))
        })?;
        // It takes the place of any variant that this already has.
        let plain = self.base().0;
        let (label, meshes) = (format!("{}#{name}", plain.name).into(), plain.meshes.clone());
        let mut scene = Scene { name: label, meshes, ..Scene::clone(self) };
        variant.materials.iter().for_each(|(&(mesh, part), &material)| scene.meshes[mesh][part].material = material);
        self.derive(scene, Derivation::Variant(name.into()))
    }

    /// What this template becomes, if `newer` is another version of the scene that it was made from. Fitted colliders
    /// and a variant are applied again. Scenes that are not from a cache are matched by name.
    pub fn reloaded(&self, newer: &Self) -> Option<Result<Self, Invalid>> {
        let (Origin::Derived(base, derivation), Origin::Parts(_)) = (&self.0.origin, &newer.0.origin) else {
            return self.is_version_of(newer).then(|| Ok(newer.clone()));
        };
        Some(base.reloaded(newer)?.and_then(|reloaded| match derivation {
            _ if reloaded.identity() == base.identity() => Ok(self.clone()),
            Derivation::Colliders(fit) => reloaded.with_colliders(*fit),
            Derivation::Variant(name) => reloaded.with_variant(name),
        }))
    }

    /// Which version of which file it comes from, unless it was made in code.
    pub fn revision(&self) -> Option<Revision> {
        self.base().0.0.revision()
    }

    /// The same for one of its textures, which other scenes may share.
    pub fn texture_revision(&self, texture: usize) -> Option<Revision> {
        self.base().1.images.get(texture)?.revision()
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
    pub fn deformed_by(&self, joint: u32) -> impl Iterator<Item = u32> {
        self.0.skins_of.get(&joint).into_iter().flatten().flat_map(|&skin| &self.0.wearers[skin]).copied()
    }

    /// Whether it has any body or collider.
    pub fn is_physical(&self) -> bool {
        self.0.physical
    }

    /// A way to learn when the last clone has gone.
    pub fn downgrade(&self) -> WeakTemplate {
        WeakTemplate(Arc::downgrade(self.0.shared()))
    }

    /// A number that clones of this template share, and that no other live template has.
    #[inline]
    pub fn identity(&self) -> usize {
        Arc::as_ptr(self.0.shared()).addr()
    }

    fn derive(&self, scene: Scene, derivation: Derivation) -> Result<Self, Invalid> {
        Ok(Self(Sealed::new(scene, Origin::Derived(self.clone(), derivation))?.into()))
    }

    fn base(&self) -> (&Self, &Parts) {
        match &self.0.origin {
            Origin::Parts(parts) => (self, parts),
            Origin::Derived(base, _) => base.base(),
        }
    }

    fn is_version_of(&self, other: &Self) -> bool {
        let assets = self.revision().zip(other.revision());
        self.name == other.name && assets.is_none_or(|(own, other)| own.asset == other.asset)
    }
}

impl Deref for Template {
    type Target = Scene;

    #[inline]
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

impl BareScene {
    /// A template that simulates as the scene did, and has the same hash.
    pub fn into_template(
        self,
        name: &str,
        geometry: impl Fn(ContentHash) -> Option<Geometry>,
    ) -> Result<Template, Invalid> {
        let mut scene = Scene { name: name.into(), ..Scene::default() };
        self.thaw_into(&mut scene, geometry)?;
        Template::new(scene).map_err(Invalid::blame_file)
    }
}
