//! Compiled scenes. After the header of [`ridge_data::stored`] come the arrays, as they lie in memory; then a
//! [`Manifest`] in postcard; and last that manifest's offset in the body, as 8 bytes.
//!
//! Any change to a type that the manifest holds is a new version of the format, and needs a migration.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use bytemuck::{Pod, cast_slice};
use bytes::Bytes;
use ridge_data::stored::{Format, HEADER};
use ridge_data::{
    CameraDesc, ColorSpace, ContentHash, Invalid, LightDesc, MaterialDesc, MeshDesc, MorphTarget, Panorama,
};
use ridge_data::{NavMeshDesc, ShapeDesc, TextureDesc, Topology, require};
use ridge_physics::{Geometry, SOLVER_TAG};
use serde::{Deserialize, Serialize};

use crate::cache::Files;
use crate::error::{Context, Result};
use crate::gltf::Options;
use crate::source::MAX_FILE_BYTES;
use crate::template::{Origin, Parts, Sealed};
use crate::{BareScene, NodeData, Primitive, Scene, SceneNode, SceneStage, Skin, Template, Variant};

pub(crate) const FORMAT: Format =
    Format { name: "compiled scene", magic: *b"RIDGESCN", version: 1, max_bytes: MAX_FILE_BYTES - HEADER as u64 };

const _: () = assert!(cfg!(target_endian = "little"), "arrays are stored as they lie in memory");

/// Where an array is in the body.
type Span = Range<usize>;

#[derive(Serialize, Deserialize)]
struct Manifest {
    bare: BareScene,
    /// One for each node.
    looks: Vec<Look>,
    /// Each is stored once, however many primitives have it.
    meshes: Vec<RawMesh<Span>>,
    /// [`Scene::meshes`], as indices of a mesh and a material.
    primitives: Vec<Vec<(usize, usize)>>,
    materials: Vec<MaterialDesc<usize>>,
    /// The width and height, and the levels.
    textures: Vec<([u32; 2], ColorSpace, Vec<Span>)>,
    skins: Vec<Skin>,
    variants: Vec<Variant>,
    stage: SceneStage,
    /// Its width and its pixels.
    environment: Option<(u32, Span)>,
    navigation: Vec<Arc<NavMeshDesc>>,
    warnings: Vec<String>,
    /// Under another tag, the structures are left unread and built again.
    solver_tag: String,
    geometry: Vec<(ShapeDesc, Span)>,
}

/// What a node has beyond what is simulated.
#[derive(Serialize, Deserialize)]
struct Look {
    index: Option<u32>,
    mesh: Option<usize>,
    skin: Option<usize>,
    weights: Vec<f32>,
    light: Option<LightDesc>,
    camera: Option<CameraDesc>,
    data: Option<Arc<NodeData>>,
}

/// A mesh with something else in place of the bytes of each array.
#[derive(Serialize, Deserialize)]
pub(crate) struct RawMesh<T> {
    topology: Topology,
    attributes: [T; 8],
    indices: Option<T>,
    targets: Vec<[T; 2]>,
}

impl<T> RawMesh<T> {
    pub fn new(mesh: &MeshDesc, mut keep: impl FnMut(&[u8]) -> T) -> Self {
        let MeshDesc { topology, positions, normals, tangents, uvs, colors, joints, weights, indices, targets } = mesh;
        let attributes = [
            cast_slice(positions),
            cast_slice(normals),
            cast_slice(tangents),
            cast_slice(&uvs[0]),
            cast_slice(&uvs[1]),
            cast_slice(colors),
            cast_slice(joints),
            cast_slice(weights),
        ];
        let (attributes, indices) = (attributes.map(&mut keep), indices.as_deref().map(cast_slice).map(&mut keep));
        let target = |target: &MorphTarget| [&target.positions, &target.normals].map(|list| keep(cast_slice(list)));
        Self { topology: *topology, attributes, indices, targets: targets.iter().map(target).collect() }
    }
}

impl RawMesh<Span> {
    fn read(&self, arrays: &mut Arrays) -> Result<MeshDesc> {
        let [positions, normals, tangents, uv0, uv1, colors, joints, weights] = &self.attributes;
        let mut mesh = MeshDesc {
            topology: self.topology,
            positions: arrays.copy(positions)?,
            normals: arrays.copy(normals)?,
            tangents: arrays.copy(tangents)?,
            uvs: [arrays.copy(uv0)?, arrays.copy(uv1)?],
            colors: arrays.copy(colors)?,
            joints: arrays.copy(joints)?,
            weights: arrays.copy(weights)?,
            indices: self.indices.as_ref().map(|indices| arrays.copy(indices)).transpose()?,
            targets: Vec::new(),
        };
        for [positions, normals] in &self.targets {
            mesh.targets.push(MorphTarget { positions: arrays.copy(positions)?, normals: arrays.copy(normals)? });
        }
        mesh.check().map(|()| mesh)
    }
}

/// Hands out a file's arrays, and in all no more bytes than it has.
struct Arrays {
    bytes: Bytes,
    left: usize,
}

impl Arrays {
    fn share(&mut self, span: &Span) -> Result<Bytes> {
        require!(self.bytes.get(span.clone()).is_some() && span.len() <= self.left, "it has no array at {span:?}");
        self.left -= span.len();
        Ok(self.bytes.slice(span.clone()))
    }

    fn copy<T: Pod>(&mut self, span: &Span) -> Result<Vec<T>> {
        require!(span.len().is_multiple_of(size_of::<T>()), "the array at {span:?} ends within an element");
        Ok(bytemuck::pod_collect_to_vec(&self.share(span)?))
    }
}

impl Template {
    /// The scene as one file with nothing left to decode or build, which [`Assets::load`](crate::Assets::load) reads.
    /// It simulates and draws exactly as this does, and the same scene always gives the same bytes.
    pub fn compile(&self) -> Result<Vec<u8>, Invalid> {
        self.compile_with(self.navigation.clone())
    }

    /// [`Template::compile`] with these as its [navigation meshes](Scene::navigation).
    pub fn compile_with(&self, navigation: Vec<Arc<NavMeshDesc>>) -> Result<Vec<u8>, Invalid> {
        let custom = self.materials.iter().position(|material| material.shader.is_some());
        require!(custom.is_none(), "material {} has a shader, which is not stored", custom.unwrap_or_default());
        navigation.iter().try_for_each(|mesh| mesh.check())?;
        let mut file = self.write(navigation, self.geometries().map(|geometry| (geometry.hash(), geometry)).collect());
        FORMAT.seal(&mut file).map_err(|cause| Invalid(cause.to_string()))?;
        Ok(file)
    }

    /// The scene for a save to hold: a compiled one with no header and no geometry, and without its materials' shaders.
    pub fn pack(&self) -> Vec<u8> {
        self.write(self.navigation.clone(), BTreeMap::new()).split_off(HEADER)
    }

    /// Reads what [`Template::pack`] gave, and checks all of it.
    pub fn unpack(name: &str, packed: Bytes, geometry: impl Fn(ContentHash) -> Option<Geometry>) -> Result<Self> {
        let rest = Scene { name: name.into(), ..Scene::default() };
        Ok(Self(read(packed, rest, true, None, geometry)?.into()))
    }

    /// With room for the header.
    fn write(&self, navigation: Vec<Arc<NavMeshDesc>>, geometry: BTreeMap<ContentHash, &Geometry>) -> Vec<u8> {
        let mut file = vec![0; HEADER];
        let mut keep = |bytes: &[u8]| {
            file.extend_from_slice(bytes);
            file.len() - HEADER - bytes.len()..file.len() - HEADER
        };
        let (mut meshes, mut numbers) = (Vec::new(), BTreeMap::new());
        let mut primitive = |Primitive { mesh, material }: &Primitive| {
            let number = *numbers.entry(Arc::as_ptr(mesh)).or_insert_with(|| {
                meshes.push(RawMesh::new(mesh, &mut keep));
                meshes.len() - 1
            });
            (number, *material)
        };
        let primitives = self.meshes.iter().map(|mesh| mesh.iter().map(&mut primitive).collect()).collect();
        let texture = |desc: &TextureDesc| {
            ([desc.width, desc.height], desc.color_space, desc.levels.iter().map(|level| keep(level)).collect())
        };
        let look = |node: &SceneNode| {
            let SceneNode { index, mesh, skin, light, camera, .. } = *node;
            Look { index, mesh, skin, weights: node.weights.clone(), light, camera, data: node.data.clone() }
        };
        let manifest = Manifest {
            bare: self.bare(),
            looks: self.nodes.iter().map(look).collect(),
            meshes,
            primitives,
            materials: self
                .materials
                .iter()
                .map(|material| MaterialDesc { shader: None, ..material.clone() })
                .collect(),
            textures: self.textures.iter().map(texture).collect(),
            skins: self.skins.clone(),
            variants: self.variants.clone(),
            stage: self.stage.clone(),
            environment: self.stage.environment.as_ref().map(|sky| (sky.width, keep(cast_slice(&sky.pixels)))),
            navigation,
            warnings: self.warnings.clone(),
            solver_tag: SOLVER_TAG.into(),
            geometry: geometry.values().map(|built| (built.desc().clone(), keep(&built.structure()))).collect(),
        };
        let offset = (file.len() - HEADER) as u64;
        let mut file = postcard::to_extend(&manifest, file).expect("a scene is plain data");
        file.extend(offset.to_le_bytes());
        file
    }
}

fn split(body: &Bytes) -> Result<(Manifest, Arrays)> {
    let parts = body
        .split_last_chunk()
        .and_then(|(rest, offset)| rest.split_at_checked(usize::try_from(u64::from_le_bytes(*offset)).ok()?));
    let (arrays, manifest) = parts.ok_or(Invalid("it is damaged: it has no manifest".into()))?;
    let manifest = postcard::from_bytes(manifest).within(|| "it is damaged: its manifest cannot be read")?;
    Ok((manifest, Arrays { bytes: body.slice_ref(arrays), left: arrays.len() }))
}

pub(crate) fn import(files: &Files, path: &Path, file: Bytes, options: &Options) -> Result<Sealed> {
    require!(options.scene.is_none(), "a compiled file has one scene, so none can be chosen");
    let (_, body) = FORMAT.open(&file).map_err(|cause| Invalid(cause.to_string()))?;
    read(file.slice_ref(body), options.blank_scene(path), options.textures, Some(files), |_| None)
}

/// A compiled scene has `files` to tell of its progress. A packed one has none, and its geometry is all `elsewhere`.
fn read(
    body: Bytes,
    blank: Scene,
    with_textures: bool,
    files: Option<&Files>,
    elsewhere: impl Fn(ContentHash) -> Option<Geometry>,
) -> Result<Sealed> {
    let (manifest, mut arrays) = split(&body)?;
    require!(files.is_some() || manifest.geometry.is_empty(), "it is damaged: it brings geometry of its own");
    let advance = || files.map_or(Ok(()), Files::advance);
    let Manifest { mut materials, skins, variants, mut stage, navigation, warnings, .. } = manifest;
    files.inspect(|files| files.expect(manifest.meshes.len() + manifest.geometry.len()));

    let (mut meshes, mut geometry, mut textures) = (Vec::new(), BTreeMap::new(), Vec::new());
    for (at, mesh) in manifest.meshes.iter().enumerate() {
        meshes.push(Arc::new(mesh.read(&mut arrays).within(|| format!("mesh {at}"))?));
        advance()?;
    }
    for (at, (desc, span)) in manifest.geometry.into_iter().enumerate() {
        let structure = if manifest.solver_tag == SOLVER_TAG { arrays.share(&span)? } else { Bytes::new() };
        let built = Geometry::with_structure(desc, &structure).within(|| format!("geometry {at}"))?;
        geometry.insert(built.hash(), built);
        advance()?;
    }
    if with_textures {
        // Textures that share the file's bytes keep all of it in memory, so they do only if they are most of it.
        let pixels = manifest.textures.iter().flat_map(|texture| &texture.2);
        let in_place = pixels.fold(0, |sum, span| span.len().saturating_add(sum)) > body.len() / 4 * 3;
        let mut level = |span| Ok(if in_place { arrays.share(span)? } else { arrays.copy::<u8>(span)?.into() });
        for (at, &([width, height], color_space, ref levels)) in manifest.textures.iter().enumerate() {
            let levels = levels.iter().map(&mut level).collect::<Result<_>>()?;
            textures.push(TextureDesc { width, height, color_space, levels });
            textures[at].check().within(|| format!("texture {at}"))?;
        }
        if let Some((width, pixels)) = &manifest.environment {
            let panorama = Panorama { width: *width, pixels: arrays.copy(pixels)? };
            stage.environment = Some(panorama.check().within(|| "its environment").map(|()| panorama.into())?);
        }
    } else {
        materials.iter_mut().for_each(|material| material.maps.clear());
    }

    let primitive = |&(mesh, material): &(usize, usize)| {
        let mesh = meshes.get(mesh).ok_or_else(|| Invalid(format!("mesh {mesh} does not exist")))?.clone();
        Ok(Primitive { mesh, material })
    };
    let meshes = manifest.primitives.iter().map(|mesh| mesh.iter().map(primitive).collect()).collect::<Result<_>>()?;
    let rest = Scene { meshes, materials, textures, skins, variants, stage, navigation, warnings, ..blank };
    let mut scene = manifest.bare.into_scene(rest, |hash| geometry.get(&hash).cloned().or_else(|| elsewhere(hash)))?;
    for (node, Look { index, mesh, skin, weights, light, camera, data }) in scene.nodes.iter_mut().zip(manifest.looks) {
        *node = SceneNode { index, mesh, skin, weights, light, camera, data, ..std::mem::take(node) };
    }
    Sealed::new(scene, Origin::Parts(Parts::default()))
}
