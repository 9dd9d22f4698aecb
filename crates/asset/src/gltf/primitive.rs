//! The vertices and indices of one primitive.

use ridge_data::{Invalid, LARGEST, MeshDesc, MorphTarget, Topology, Vec2, Vec3, Vec4};

use super::accessor::AccessorComponent;
use super::document::GltfDocument;
use super::draco::DracoMesh;
use super::influences::{self, JointSet};
use super::json::{GltfAccessor, GltfPrimitive};
use crate::error::Result;

// The modes of a primitive.
const POINTS: u32 = 0;
const LINES: u32 = 1;
const LINE_LOOP: u32 = 2;
const LINE_STRIP: u32 = 3;
const TRIANGLES: u32 = 4;
const TRIANGLE_STRIP: u32 = 5;
const TRIANGLE_FAN: u32 = 6;

/// Reads a primitive's data from its accessors, or from what Draco decoded.
pub(super) struct PrimitiveReader<'a> {
    pub document: &'a GltfDocument<'a>,
    pub primitive: &'a GltfPrimitive,
    pub draco: Option<&'a DracoMesh>,
}

/// Exporters write NaN for the normal or the coordinates of a degenerate face, and viewers draw the rest.
fn zero_invalid<const N: usize>(numbers: [f32; N]) -> [f32; N] {
    numbers.map(|number| if number.abs() <= LARGEST { number } else { 0.0 })
}

impl PrimitiveReader<'_> {
    pub fn read(&self) -> Result<MeshDesc> {
        let uvs = |name| self.attribute(name, |uv| Vec2::from_array(zero_invalid(uv)));
        let mut mesh = MeshDesc {
            positions: self.attribute("POSITION", Vec3::from_array)?,
            normals: self.attribute("NORMAL", |normal| Vec3::from_array(zero_invalid(normal)))?,
            tangents: self.attribute("TANGENT", |tangent| Vec4::from_array(zero_invalid(tangent)))?,
            uvs: [uvs("TEXCOORD_0")?, uvs("TEXCOORD_1")?],
            colors: self.colors()?,
            targets: self.morph_targets()?,
            indices: self.indices()?,
            ..MeshDesc::default()
        };
        influences::assign(&mut mesh, self.joint_sets()?)?;
        // Draco gives a list of triangles, also for a strip.
        if self.draco.is_none() {
            convert_to_list(&mut mesh, self.primitive.mode)?;
        }
        mesh.check()?;
        Ok(mesh)
    }

    fn accessor(&self, attribute: &str) -> Option<&GltfAccessor> {
        self.document.json.accessors.get(*self.primitive.attributes.get(attribute)?)
    }

    /// Empty if the primitive has no such attribute.
    fn attribute<T: AccessorComponent, const N: usize, E>(
        &self,
        name: &str,
        convert: impl Fn([T; N]) -> E,
    ) -> Result<Vec<E>> {
        let Some(index) = self.primitive.attributes.get(name) else { return Ok(Vec::new()) };
        if let Some(decoded) = self.draco
            && let Some(extension) = &self.primitive.extensions.draco
            && let Some(&id) = extension.attributes.get(name)
            && let Some(accessor) = self.accessor(name)
        {
            return decoded.attribute(id, accessor)?.into_elements(*index, convert);
        }
        self.document.read_elements(Some(index), convert)
    }

    fn colors(&self) -> Result<Vec<Vec4>> {
        if self.accessor("COLOR_0").is_some_and(|accessor| accessor.element_type == "VEC3") {
            self.attribute("COLOR_0", |color| Vec3::from_array(color).extend(1.0))
        } else {
            self.attribute("COLOR_0", Vec4::from_array)
        }
    }

    fn joint_sets(&self) -> Result<Vec<JointSet>> {
        let attributes = &self.primitive.attributes;
        let mut sets = Vec::new();
        loop {
            let joints = format!("JOINTS_{}", sets.len());
            let weights = format!("WEIGHTS_{}", sets.len());
            if !attributes.contains_key(&joints) || !attributes.contains_key(&weights) {
                return Ok(sets);
            }
            sets.push(JointSet {
                joints: self.attribute(&joints, |joints: [u32; 4]| joints.map(|joint| joint as u16))?,
                weights: self.attribute(&weights, Vec4::from_array)?,
            });
        }
    }

    fn morph_targets(&self) -> Result<Vec<MorphTarget>> {
        let mut targets = Vec::new();
        for target in &self.primitive.targets {
            // Without tangents of its own a mesh has nothing to add their offsets to.
            let tangents = target.get("TANGENT").filter(|_| self.primitive.attributes.contains_key("TANGENT"));
            targets.push(MorphTarget {
                positions: self.morph_offsets(target.get("POSITION"))?,
                normals: self.morph_offsets(target.get("NORMAL"))?,
                tangents: self.tangent_offsets(tangents)?,
            });
        }
        Ok(targets)
    }

    fn morph_offsets(&self, accessor: Option<&usize>) -> Result<Vec<Vec3>> {
        self.document.read_elements(accessor, |offset| Vec3::from_array(zero_invalid(offset)))
    }

    /// Some exporters give each offset a handedness, as the tangent itself has.
    fn tangent_offsets(&self, accessor: Option<&usize>) -> Result<Vec<Vec3>> {
        let source = accessor.and_then(|&index| self.document.json.accessors.get(index));
        if source.is_some_and(|source| source.element_type == "VEC4") {
            self.document.read_elements(accessor, |offset| Vec4::from_array(zero_invalid(offset)).truncate())
        } else {
            self.morph_offsets(accessor)
        }
    }

    fn indices(&self) -> Result<Option<Vec<u32>>> {
        if let Some(decoded) = self.draco {
            return Ok(Some(decoded.indices()));
        }
        let Some(accessor) = &self.primitive.indices else { return Ok(None) };
        Ok(Some(self.document.read_elements(Some(accessor), |[index]: [u32; 1]| index)?))
    }
}

/// Sets a mesh's topology from its primitive's mode, and turns loops, strips and fans into lists.
fn convert_to_list(mesh: &mut MeshDesc, mode: u32) -> Result<()> {
    mesh.topology = match mode {
        POINTS => Topology::Points,
        LINES | LINE_LOOP | LINE_STRIP => Topology::Lines,
        TRIANGLES | TRIANGLE_STRIP | TRIANGLE_FAN => Topology::Triangles,
        _ => return Err(Invalid::bad_file(format!("{mode} is not a primitive mode"))),
    };
    let count = mesh.index_count();
    let order: Vec<usize> = match mode {
        LINE_LOOP => (0..count).flat_map(|i| [i, (i + 1) % count]).collect(),
        LINE_STRIP => (1..count).flat_map(|i| [i - 1, i]).collect(),
        // Every second triangle of a strip swaps two corners, so that all of them wind the same way.
        TRIANGLE_STRIP => (0..count.saturating_sub(2)).flat_map(|i| [i, i + 1 + i % 2, i + 2 - i % 2]).collect(),
        TRIANGLE_FAN => (2..count).flat_map(|i| [i - 1, i, 0]).collect(),
        _ => return Ok(()),
    };
    mesh.indices = Some(order.into_iter().map(|i| mesh.index(i)).collect());
    Ok(())
}
