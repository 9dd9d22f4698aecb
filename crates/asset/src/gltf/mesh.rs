use std::collections::btree_map::{BTreeMap, Entry};
use std::sync::Arc;

use ridge_data::{ContentHash, Invalid, MeshDesc, MorphTarget, Topology, Vec2, Vec3, Vec4, require};

use super::accessor::{Component, group};
use super::draco::{self, Decoded};
use super::{Document, item, json};
use crate::cache::{Name, Recipe};
use crate::error::{Context, Result};
use crate::records::MeshRecord;
use crate::{Claim, Primitive, Scene, Variant};

/// Returns the claims by which other scenes, and later versions of this one, share equal meshes.
pub(super) fn import(document: &Document, scene: &mut Scene) -> Result<Vec<Claim<Arc<MeshDesc>>>> {
    let (json, files) = (&document.json, document.files);
    let primitives = || {
        let numbered = json.meshes.iter().enumerate().flat_map(|(mesh, json::Mesh { primitives, .. })| {
            primitives.iter().enumerate().map(move |(number, primitive)| (mesh, number, primitive))
        });
        numbered.filter(|(.., primitive)| primitive.attributes.contains_key("POSITION"))
    };
    let describe = |mesh, number| move || format!("mesh {mesh}, primitive {number}");
    let mut decoding = BTreeMap::new();
    for (mesh, number, primitive) in primitives() {
        if let Some(packed) = &primitive.extensions.draco {
            let recipe = draco::recipe(document, primitive, packed).within(describe(mesh, number))?;
            decoding.insert((mesh, number), files.start(recipe));
        }
    }

    let variant = |named: &json::Named| Variant { name: named.name.clone(), ..Variant::default() };
    scene.variants = json.extensions.variants.variants.iter().map(variant).collect();
    scene.meshes.resize(json.meshes.len(), Vec::new());
    // Exporters repeat a primitive for each material that a mesh is given.
    let mut known = BTreeMap::<_, Claim<Arc<MeshDesc>>>::new();
    for (mesh, number, primitive) in primitives() {
        let mut add = || {
            let material = |at: usize| item(&json.materials, at, "material").map(|_| at);
            for mapping in &primitive.extensions.variants.mappings {
                for &variant in &mapping.variants {
                    item(&scene.variants, variant, "variant")?;
                    let place = (mesh, scene.meshes[mesh].len());
                    scene.variants[variant].materials.insert(place, material(mapping.material)?);
                }
            }
            let packed = primitive.extensions.draco.as_ref().map(|draco| draco.buffer_view);
            let key = (&primitive.attributes, primitive.indices, primitive.mode, &primitive.targets, packed);
            let shared = match known.entry(key) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => {
                    let decoded = decoding.remove(&(mesh, number)).map(|started| files.finish(started)).transpose()?;
                    let desc = Arc::new(Attributes { document, primitive, decoded: decoded.as_deref() }.read()?);
                    let hash = ContentHash::of(&MeshRecord::new(&desc, ContentHash::of_bytes));
                    entry.insert(files.share(Recipe::new(Name::Content(hash), (), move |_| Ok(desc.clone())))?)
                }
            };
            // The last material is glTF's default.
            let material = primitive.material.map_or(Ok(json.materials.len()), material)?;
            scene.meshes[mesh].push(Primitive { mesh: Arc::clone(shared), material });
            Ok::<_, Invalid>(())
        };
        add().within(describe(mesh, number))?;
    }
    Ok(known.into_values().collect())
}

/// A primitive's data, in accessors or decoded from Draco.
#[derive(Clone, Copy)]
struct Attributes<'a> {
    document: &'a Document<'a>,
    primitive: &'a json::Primitive,
    decoded: Option<&'a Decoded>,
}

/// Exporters write NaN for the normal or the coordinates of a degenerate face, and viewers draw the rest.
fn sane<const N: usize>(numbers: [f32; N]) -> [f32; N] {
    numbers.map(|number| if number.abs() <= ridge_data::LARGEST { number } else { 0.0 })
}

impl Attributes<'_> {
    fn accessor(&self, name: &str) -> Option<&json::Accessor> {
        self.document.json.accessors.get(*self.primitive.attributes.get(name)?)
    }

    /// Empty if the primitive has no such attribute.
    fn get<T: Component, const N: usize, E>(&self, name: &str, convert: impl Fn([T; N]) -> E) -> Result<Vec<E>> {
        let index = self.primitive.attributes.get(name);
        let id = self.primitive.extensions.draco.as_ref().and_then(|draco| draco.attributes.get(name));
        match (self.decoded, id, index.zip(self.accessor(name))) {
            (Some(decoded), Some(&id), Some((&index, accessor))) => {
                group(index, decoded.numbers(id, accessor)?, convert)
            }
            _ => self.document.elements(index, convert),
        }
    }

    fn read(&self) -> Result<MeshDesc> {
        let (Self { document, primitive, decoded }, vector) = (*self, |numbers| Vec3::from_array(sane(numbers)));
        let uvs = |name| self.get(name, |uv| Vec2::from_array(sane(uv)));
        let target = |target: &BTreeMap<String, usize>| {
            let offsets = |name| document.elements(target.get(name), vector);
            Ok(MorphTarget { positions: offsets("POSITION")?, normals: offsets("NORMAL")? })
        };
        let indices = |index| document.elements(Some(&index), |[index]: [u32; 1]| index);
        let mut mesh = MeshDesc {
            positions: self.get("POSITION", Vec3::from_array)?,
            normals: self.get("NORMAL", vector)?,
            tangents: self.get("TANGENT", |tangent| Vec4::from_array(sane(tangent)))?,
            uvs: [uvs("TEXCOORD_0")?, uvs("TEXCOORD_1")?],
            colors: match self.accessor("COLOR_0").is_some_and(|colors| colors.shape == "VEC3") {
                true => self.get("COLOR_0", |color| Vec3::from_array(color).extend(1.0))?,
                false => self.get("COLOR_0", Vec4::from_array)?,
            },
            targets: primitive.targets.iter().map(target).collect::<Result<_>>()?,
            indices: match decoded {
                Some(decoded) => Some(decoded.indices()),
                None => primitive.indices.map(indices).transpose()?,
            },
            ..MeshDesc::default()
        };
        if ["JOINTS_0", "WEIGHTS_0"].iter().all(|&name| primitive.attributes.contains_key(name)) {
            mesh.joints = self.get("JOINTS_0", |joints: [u32; 4]| joints.map(|joint| joint as u16))?;
            mesh.weights = self.get("WEIGHTS_0", Vec4::from_array)?;
        }
        // Draco gives a list of triangles, also for a strip.
        if decoded.is_none() {
            unroll(&mut mesh, primitive.mode)?;
        }
        mesh.check().map(|()| mesh)
    }
}

/// Turns loops, strips and fans into lists.
fn unroll(mesh: &mut MeshDesc, mode: u32) -> Result<()> {
    require!(mode <= 6, "{mode} is not a primitive mode");
    let count = mesh.index_count();
    let order: Option<Vec<usize>> = match mode {
        2 => Some((0..count).flat_map(|at| [at, (at + 1) % count]).collect()),
        3 => Some((1..count).flat_map(|at| [at - 1, at]).collect()),
        5 => Some((0..count.saturating_sub(2)).flat_map(|at| [at, at + 1 + at % 2, at + 2 - at % 2]).collect()),
        6 => Some((2..count).flat_map(|at| [at - 1, at, 0]).collect()),
        _ => None,
    };
    if let Some(order) = order {
        mesh.indices = Some(order.into_iter().map(|at| mesh.index(at)).collect());
    }
    mesh.topology = match mode {
        0 => Topology::Points,
        1..=3 => Topology::Lines,
        _ => Topology::Triangles,
    };
    Ok(())
}
