//! `KHR_draco_mesh_compression`: primitives whose accessors describe data that is stored compressed.

use draco_core::decode_limits::DecodeLimits;
use draco_core::{DecoderBuffer, MeshDecoder};
use ridge_data::{ContentHash, Invalid};

use super::accessor::Component;
use super::{Document, item, json};
use crate::cache::{Name, Recipe};
use crate::error::Result;

pub(super) struct Decoded(draco_core::Mesh);

pub(super) fn recipe(document: &Document, primitive: &json::Primitive, draco: &json::Draco) -> Result<Recipe<Decoded>> {
    let bytes = document.view(draco.buffer_view)?;
    // The stream has its own counts, which decide what is allocated. They may not go far past the accessors'.
    let mut declared = bytes.len();
    for &index in primitive.attributes.values().chain(&primitive.indices) {
        declared = declared.saturating_add(item(&document.json.accessors, index, "accessor")?.count);
    }
    let most = document.allowance.spend(declared.saturating_mul(4))? as u64;
    Ok(Recipe::new(Name::Content(ContentHash::of_bytes(&bytes)), most, move |_| {
        let mut limits = DecodeLimits::default();
        (limits.max_points, limits.max_faces, limits.max_decoded_bytes) = (most, most, 16 * most);
        let mut mesh = draco_core::Mesh::new();
        match MeshDecoder::new().decode(&mut DecoderBuffer::new(&bytes).with_limits(limits), &mut mesh) {
            Ok(()) => Ok(Decoded(mesh)),
            Err(cause) => Err(Invalid(format!("its Draco data cannot be read: {cause}"))),
        }
    }))
}

impl Decoded {
    pub fn indices(&self) -> Vec<u32> {
        self.0.faces().iter().flatten().map(|corner| corner.0).collect()
    }

    /// An attribute's numbers as its accessor describes them, and how many make an element.
    pub fn numbers<T: Component>(&self, id: u32, accessor: &json::Accessor) -> Result<(Vec<T>, usize)> {
        let attribute = self.0.attribute_by_unique_id(id);
        let attribute = attribute.ok_or_else(|| Invalid(format!("its Draco data has no attribute {id}")))?;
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
        Ok((attribute.read_f32s(self.0.num_points(), width).into_iter().map(convert).collect(), width))
    }
}
