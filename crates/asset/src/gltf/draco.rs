//! `KHR_draco_mesh_compression`: primitives whose accessors describe data that is stored compressed.

use draco_core::decode_limits::DecodeLimits;
use draco_core::{DecoderBuffer, MeshDecoder};
use ridge_data::{ContentHash, Invalid};

use super::accessor::{AccessorComponent, AccessorData};
use super::document::{GltfDocument, lookup};
use super::json::{GltfAccessor, GltfDraco, GltfPrimitive};
use crate::cache::{AssetName, Recipe};
use crate::error::Result;

/// A primitive that has been decompressed.
pub(super) struct DracoMesh(draco_core::Mesh);

/// The recipe that decompresses a primitive, so that another thread can run it.
pub(super) fn recipe(
    document: &GltfDocument,
    primitive: &GltfPrimitive,
    draco: &GltfDraco,
) -> Result<Recipe<DracoMesh>> {
    let bytes = document.buffer_view(draco.buffer_view)?;
    // The stream has its own counts, which decide what is allocated. They may not go far past the accessors' counts.
    let mut declared = bytes.len();
    for &index in primitive.attributes.values().chain(&primitive.indices) {
        declared = declared.saturating_add(lookup(&document.json.accessors, index, "accessor")?.count);
    }
    let max_count = declared.saturating_mul(4);
    document.budget.reserve_words(max_count)?;
    let name = AssetName::Content(ContentHash::of_bytes(&bytes));
    Ok(Recipe::new(name, max_count, move |_| DracoMesh::decode(&bytes, max_count as u64)))
}

impl DracoMesh {
    fn decode(bytes: &[u8], max_count: u64) -> Result<Self> {
        let mut limits = DecodeLimits::default();
        limits.max_points = max_count;
        limits.max_faces = max_count;
        limits.max_decoded_bytes = 16 * max_count;
        let mut mesh = draco_core::Mesh::new();
        MeshDecoder::new()
            .decode(&mut DecoderBuffer::new(bytes).with_limits(limits), &mut mesh)
            .map_err(|cause| Invalid::bad_file(format!("its Draco data cannot be read: {cause}")))?;
        Ok(Self(mesh))
    }

    pub fn indices(&self) -> Vec<u32> {
        self.0.faces().iter().flatten().map(|corner| corner.0).collect()
    }

    /// An attribute's components, as its accessor describes them.
    pub fn attribute<T: AccessorComponent>(&self, id: u32, accessor: &GltfAccessor) -> Result<AccessorData<T>> {
        let attribute = self.0.attribute_by_unique_id(id);
        let attribute = attribute.ok_or_else(|| Invalid::bad_file(format!("its Draco data has no attribute {id}")))?;
        let full_scale = match (accessor.normalized, attribute.data_type()) {
            (true, draco_core::DataType::Int8) => Some(i8::MAX.into()),
            (true, draco_core::DataType::Uint8) => Some(u8::MAX.into()),
            (true, draco_core::DataType::Int16) => Some(i16::MAX.into()),
            (true, draco_core::DataType::Uint16) => Some(u16::MAX.into()),
            _ => None,
        };
        let width = accessor.width()?;
        let convert = |number: f32| match full_scale {
            Some(_) => T::from_integer(number as i64, full_scale),
            None => T::from_float(number),
        };
        let components = attribute.read_f32s(self.0.num_points(), width).into_iter().map(convert).collect();
        Ok(AccessorData { components, width })
    }
}
