//! `EXT_meshopt_compression` and `KHR_meshopt_compression`: buffer views that are stored compressed.

use bytemuck::{cast_slice, cast_slice_mut};
use bytes::Bytes;
use optimesh::{indexcodec, vertexcodec, vertexfilter};
use ridge_data::{Invalid, require};

use super::json::Meshopt;
use crate::error::Result;

/// The decoders assume the sizes that are checked here.
pub(super) fn decode(view: &Meshopt, source: &[u8]) -> Result<Bytes> {
    let (mode, filter, stride, count) = (view.mode.as_str(), view.filter.as_str(), view.byte_stride, view.count);
    let fits = match mode {
        "ATTRIBUTES" => stride.is_multiple_of(4) && (4..=256).contains(&stride),
        "TRIANGLES" => matches!(stride, 2 | 4) && count.is_multiple_of(3),
        "INDICES" => matches!(stride, 2 | 4),
        _ => return Err(Invalid(format!("{mode:?} is not a mode of meshopt"))),
    };
    require!(fits, "meshopt's {mode} cannot be {count} elements of {stride} bytes");

    // Words, so that it can be viewed as any of the integer types.
    let mut words = vec![0u32; (count * stride).div_ceil(4)];
    let out = &mut cast_slice_mut::<u32, u8>(&mut words)[..count * stride];
    let whole = count == 0
        || match (mode, stride) {
            ("ATTRIBUTES", _) => vertexcodec::decode_vertex_buffer(out, count, stride, source).is_ok(),
            ("TRIANGLES", 2) => indexcodec::decode_index_buffer::<u16>(cast_slice_mut(out), source).is_ok(),
            ("TRIANGLES", _) => indexcodec::decode_index_buffer::<u32>(cast_slice_mut(out), source).is_ok(),
            (_, 2) => indexcodec::decode_index_sequence::<u16>(cast_slice_mut(out), source).is_ok(),
            _ => indexcodec::decode_index_sequence::<u32>(cast_slice_mut(out), source).is_ok(),
        };
    require!(whole, "its meshopt data is damaged");
    match (filter, stride) {
        ("NONE", _) => {}
        ("OCTAHEDRAL", 4) => vertexfilter::decode_filter_oct8(cast_slice_mut(&mut words)),
        ("OCTAHEDRAL", 8) => vertexfilter::decode_filter_oct16(cast_slice_mut(&mut words)),
        ("QUATERNION", 8) => vertexfilter::decode_filter_quat(cast_slice_mut(&mut words)),
        ("COLOR", 4) => vertexfilter::decode_filter_color8(cast_slice_mut(&mut words)),
        ("COLOR", 8) => vertexfilter::decode_filter_color16(cast_slice_mut(&mut words)),
        ("EXPONENTIAL", _) => vertexfilter::decode_filter_exp(&mut words),
        _ => return Err(Invalid(format!("{filter:?} is not a meshopt filter for elements of {stride} bytes"))),
    }
    Ok(Bytes::copy_from_slice(&cast_slice(&words)[..count * stride]))
}
