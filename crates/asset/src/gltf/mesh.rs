use std::collections::BTreeMap;
use std::sync::Arc;

use ridge_data::{Invalid, MeshDesc, MorphTarget, Topology, Vec2, Vec3, Vec4, require};

use super::{Document, item, json};
use crate::error::{Context, Result};
use crate::{Primitive, Scene};

pub(super) fn import(document: &Document, scene: &mut Scene) -> Result<()> {
    // Exporters repeat a primitive for each material that a mesh is given.
    let mut known = BTreeMap::new();
    for (at, mesh) in document.json.meshes.iter().enumerate() {
        let mut parts = Vec::new();
        for (number, primitive) in
            mesh.primitives.iter().enumerate().filter(|(_, primitive)| primitive.attributes.contains_key("POSITION"))
        {
            let mut part = || {
                primitive.material.map(|material| item(&document.json.materials, material, "material")).transpose()?;
                let key = (&primitive.attributes, primitive.indices, primitive.mode, &primitive.targets);
                let mesh: &Result<Arc<_>> = known.entry(key).or_insert_with(|| read(document, primitive).map(Arc::new));
                // The last material is glTF's default.
                Ok::<_, Invalid>(Primitive {
                    mesh: mesh.clone()?,
                    material: primitive.material.unwrap_or(document.json.materials.len()),
                })
            };
            parts.push(part().within(|| format!("mesh {at}, primitive {number}"))?);
        }
        scene.meshes.push(parts);
        document.files.job.advance()?;
    }
    Ok(())
}

fn read(document: &Document, primitive: &json::Primitive) -> Result<MeshDesc> {
    let attribute = |name: &str| primitive.attributes.get(name);
    // Exporters write NaN for the normal or the coordinates of a degenerate face, and viewers draw the rest.
    let sane = |number: f32| if number.abs() <= ridge_data::LARGEST { number } else { 0.0 };
    let vectors = |index: Option<&usize>| document.elements(index, |vector: [f32; 3]| Vec3::from(vector.map(sane)));
    let uvs = |name| document.elements(attribute(name), |uv: [f32; 2]| Vec2::from(uv.map(sane)));
    let target = |target: &BTreeMap<String, usize>| {
        Ok(MorphTarget { positions: vectors(target.get("POSITION"))?, normals: vectors(target.get("NORMAL"))? })
    };
    let rgb = attribute("COLOR_0")
        .and_then(|&index| document.json.accessors.get(index))
        .is_some_and(|colors| colors.shape == "VEC3");
    let mut mesh = MeshDesc {
        positions: document.elements(attribute("POSITION"), Vec3::from_array)?,
        normals: vectors(attribute("NORMAL"))?,
        tangents: document.elements(attribute("TANGENT"), |tangent: [f32; 4]| Vec4::from(tangent.map(sane)))?,
        uvs: [uvs("TEXCOORD_0")?, uvs("TEXCOORD_1")?],
        colors: match rgb {
            true => document.elements(attribute("COLOR_0"), |color| Vec3::from_array(color).extend(1.0))?,
            false => document.elements(attribute("COLOR_0"), Vec4::from_array)?,
        },
        targets: primitive.targets.iter().map(target).collect::<Result<_>>()?,
        indices: primitive
            .indices
            .map(|index| document.elements(Some(&index), |[index]: [u32; 1]| index))
            .transpose()?,
        ..MeshDesc::default()
    };
    if attribute("JOINTS_0").is_some() && attribute("WEIGHTS_0").is_some() {
        mesh.joints = document.elements(attribute("JOINTS_0"), |joints: [u32; 4]| joints.map(|joint| joint as u16))?;
        mesh.weights = document.elements(attribute("WEIGHTS_0"), Vec4::from_array)?;
    }
    unroll(&mut mesh, primitive.mode)?;
    mesh.check().map(|()| mesh)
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
