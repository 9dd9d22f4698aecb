//! Templates: checked, immutable scenes, and the templates that are derived from them.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Deref;
use std::sync::{Arc, Weak};

use ridge_data::{ContentHash, Invalid, LookSubject, MeshDesc, Panorama, TextureDesc};
use ridge_physics::Geometry;
use serde::Serialize;

use crate::bare::BareScene;
use crate::budget::MemoryBudget;
use crate::cache::{Claim, Revision};
use crate::fitting::Fit;
use crate::scene::Scene;

/// A [`Scene`] that has been checked and can no longer change. Clones share it, and worlds and snapshots hold it.
///
/// It is a claim on the files that it came from, which the cache keeps until the last clone is dropped.
#[derive(Clone)]
pub struct Template(pub(crate) Claim<TemplateData>);

/// A checked scene, with what is worked out from it once.
pub(crate) struct TemplateData {
    scene: Scene,
    hash: ContentHash,
    /// For each node that is a joint, the skins that it is in.
    skins_by_joint: BTreeMap<u32, Vec<usize>>,
    /// For each skin, the nodes that use it.
    nodes_by_skin: Vec<Vec<u32>>,
    /// For each material that a clip animates, the nodes that are drawn with it.
    nodes_by_animated_material: BTreeMap<usize, Vec<u32>>,
    has_physics: bool,
    origin: TemplateOrigin,
}

/// What a template was made from, and keeps in the cache.
enum TemplateOrigin {
    /// A file, or code.
    Original(SharedAssets),
    Derived(Template, Derivation),
}

/// The assets that a scene may share with others.
#[derive(Default)]
pub(crate) struct SharedAssets {
    /// One for each texture, or none.
    pub images: Vec<Claim<TextureDesc>>,
    #[allow(dead_code, reason = "they are only held")]
    pub meshes: Vec<Claim<Arc<MeshDesc>>>,
    #[allow(dead_code, reason = "it is only held")]
    pub panorama: Option<Claim<Panorama>>,
}

/// How one template was made from another, so that a reload can do the same again.
enum Derivation {
    Colliders(Fit),
    Variant(String),
}

/// Tells whether a [`Template`] is still held, without holding it. While this lives, no other takes its identity.
pub struct WeakTemplate(Weak<TemplateData>);

impl WeakTemplate {
    /// Whether any clone of the template is left, in a world, a snapshot or anywhere else.
    pub fn is_held(&self) -> bool {
        self.0.strong_count() > 0
    }
}

impl TemplateData {
    /// Checks all of a scene but its arrays, which the caller has checked.
    pub fn new(scene: Scene, assets: SharedAssets) -> Result<Self, Invalid> {
        Self::with_origin(scene, TemplateOrigin::Original(assets))
    }

    fn with_origin(mut scene: Scene, origin: TemplateOrigin) -> Result<Self, Invalid> {
        scene.check()?;
        scene.add_followers();
        let mut skins_by_joint: BTreeMap<u32, Vec<usize>> = BTreeMap::new();
        for (index, skin) in scene.skins.iter().enumerate() {
            for &(joint, _) in &skin.joints {
                skins_by_joint.entry(joint).or_default().push(index);
            }
        }
        let mut nodes_by_skin = vec![Vec::new(); scene.skins.len()];
        for (index, node) in scene.nodes.iter().enumerate() {
            if let Some(skin) = node.skin {
                nodes_by_skin[skin].push(index as u32);
            }
        }
        let has_physics = scene.nodes.iter().any(|node| node.body.is_some() || !node.colliders.is_empty());
        let hash = scene.simulation_hash();
        let nodes_by_animated_material = nodes_by_animated_material(&scene);
        Ok(Self { scene, hash, skins_by_joint, nodes_by_skin, nodes_by_animated_material, has_physics, origin })
    }
}

fn nodes_by_animated_material(scene: &Scene) -> BTreeMap<usize, Vec<u32>> {
    let mut users: BTreeMap<usize, Vec<u32>> = BTreeMap::new();
    for channel in &scene.look_channels {
        if let LookSubject::Material(material) = channel.subject {
            users.entry(material).or_default();
        }
    }
    if users.is_empty() {
        return users;
    }
    for (index, node) in (0..).zip(&scene.nodes) {
        let Some(mesh) = node.mesh else { continue };
        for primitive in &scene.meshes[mesh] {
            if let Some(nodes) = users.get_mut(&primitive.material)
                && nodes.last() != Some(&index)
            {
                nodes.push(index);
            }
        }
    }
    users
}

impl Template {
    /// Checks a scene and makes it immutable.
    pub fn new(scene: Scene) -> Result<Self, Invalid> {
        scene.check_arrays()?;
        Ok(Self(TemplateData::new(scene, SharedAssets::default())?.into()))
    }

    /// This scene with a collider for each mesh that has none at or above its node. Spawn the result many times, as
    /// building them is slow.
    pub fn with_colliders(&self, fit: Fit) -> Result<Self, Invalid> {
        let mut scene = Scene::clone(self);
        // Which nodes need a following body depends on the colliders, so the new template works that out again.
        for node in &mut scene.nodes {
            node.body = node.body.filter(|body| !body.follows);
        }
        let is_solid = scene.accumulate(|parent_is_solid, node| {
            parent_is_solid == Some(true) || node.colliders.iter().any(|collider| !collider.desc.sensor)
        });
        let to_fit: Vec<_> = (0..scene.nodes.len()).filter(|&node| !is_solid[node]).map(|node| (node, fit)).collect();
        let distinct_meshes: BTreeMap<_, _> =
            self.meshes.iter().flatten().map(|primitive| (Arc::as_ptr(&primitive.mesh), &primitive.mesh)).collect();
        let bytes = distinct_meshes.values().map(|mesh| size_of_val(&*mesh.positions) + 4 * mesh.index_count()).sum();
        scene.fit_colliders(&to_fit, &MemoryBudget::for_bytes(bytes))?;
        self.derive(scene, Derivation::Colliders(fit))
    }

    /// This scene in the materials of one of its [variants](Scene::variants). It shares the meshes and textures, and
    /// has the same hash.
    pub fn with_variant(&self, name: &str) -> Result<Self, Invalid> {
        if let TemplateOrigin::Derived(base, Derivation::Variant(_)) = &self.0.origin {
            return base.with_variant(name);
        }
        let variant = self.variants.iter().find(|variant| variant.name == name).ok_or_else(|| {
            let names: Vec<_> = self.variants.iter().map(|variant| &variant.name).collect();
            Invalid::not_found(format!("it has no material variant {name:?}; it has {}: {names:?}", names.len()))
        })?;
        // The primitives start from the original's materials, so this variant replaces any earlier one.
        let (original, _) = self.original();
        let mut scene = Scene::clone(self);
        scene.name = format!("{}#{name}", original.name).into();
        scene.meshes = original.meshes.clone();
        for (&(mesh, primitive), &material) in &variant.materials {
            scene.meshes[mesh][primitive].material = material;
        }
        self.derive(scene, Derivation::Variant(name.into()))
    }

    /// What this template becomes, if `newer` is another version of the scene that it was made from. Fitted colliders
    /// and a variant are applied again. Scenes that are not from a cache are matched by name.
    pub fn reloaded(&self, newer: &Self) -> Option<Result<Self, Invalid>> {
        let newer_is_original = matches!(newer.0.origin, TemplateOrigin::Original(_));
        let (base, derivation) = match &self.0.origin {
            TemplateOrigin::Derived(base, derivation) if newer_is_original => (base, derivation),
            _ => return self.is_version_of(newer).then(|| Ok(newer.clone())),
        };
        let new_base = match base.reloaded(newer)? {
            Ok(new_base) => new_base,
            Err(cause) => return Some(Err(cause)),
        };
        if new_base.identity() == base.identity() {
            return Some(Ok(self.clone()));
        }
        Some(match derivation {
            Derivation::Colliders(fit) => new_base.with_colliders(*fit),
            Derivation::Variant(name) => new_base.with_variant(name),
        })
    }

    /// How colliders were fitted to it, if it comes from [`Template::with_colliders`].
    pub fn fit(&self) -> Option<Fit> {
        match &self.0.origin {
            TemplateOrigin::Original(_) => None,
            TemplateOrigin::Derived(base, Derivation::Variant(_)) => base.fit(),
            TemplateOrigin::Derived(base, Derivation::Colliders(fit)) => base.fit().or(Some(*fit)),
        }
    }

    /// Which version of which file it comes from, unless it was made in code.
    pub fn revision(&self) -> Option<Revision> {
        let (Self(claim), _) = self.original();
        claim.revision()
    }

    /// The same for one of its textures, which other scenes may share.
    pub fn texture_revision(&self, texture: usize) -> Option<Revision> {
        let (_, assets) = self.original();
        assets.images.get(texture)?.revision()
    }

    /// The hash of all that can affect a simulation, which includes the `extras` that become components. Meshes,
    /// materials, lights and the file's name are not in it.
    pub fn hash(&self) -> ContentHash {
        self.0.hash
    }

    /// The nodes whose skins a node is a joint of.
    pub fn deformed_by(&self, joint: u32) -> impl Iterator<Item = u32> {
        let skins = self.0.skins_by_joint.get(&joint).map_or(&[][..], Vec::as_slice);
        skins.iter().flat_map(|&skin| &self.0.nodes_by_skin[skin]).copied()
    }

    /// The nodes that are drawn with a material that some clip animates. There are none for any other material.
    pub fn users_of_animated_material(&self, material: usize) -> &[u32] {
        self.0.nodes_by_animated_material.get(&material).map_or(&[], Vec::as_slice)
    }

    /// Whether it has any body or collider.
    pub fn is_physical(&self) -> bool {
        self.0.has_physics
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
        Ok(Self(TemplateData::with_origin(scene, TemplateOrigin::Derived(self.clone(), derivation))?.into()))
    }

    /// The template at the start of this one's chain of derivations, and the assets that it holds.
    fn original(&self) -> (&Self, &SharedAssets) {
        match &self.0.origin {
            TemplateOrigin::Original(assets) => (self, assets),
            TemplateOrigin::Derived(base, _) => base.original(),
        }
    }

    fn is_version_of(&self, other: &Self) -> bool {
        let same_asset = match (self.revision(), other.revision()) {
            (Some(own), Some(other)) => own.asset == other.asset,
            _ => true,
        };
        same_asset && self.name == other.name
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

/// A template serialises as its hash.
impl Serialize for Template {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.hash().serialize(serializer)
    }
}

impl BareScene {
    /// A template that simulates as the scene did.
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
