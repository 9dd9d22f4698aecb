//! `EXT_meshopt_compression` and `KHR_meshopt_compression`: buffer views that are stored compressed.

use bytemuck::{cast_slice, cast_slice_mut};
use bytes::Bytes;
use optimesh::{indexcodec, vertexcodec, vertexfilter};
use ridge_data::{Invalid, require};

use super::json::GltfMeshopt;
use crate::error::Result;

/// Decompresses a buffer view, whose size the caller has counted against the memory budget.
pub(super) fn decode(view: &GltfMeshopt, source: &[u8]) -> Result<Bytes> {
    check_sizes(view)?;
    let length = view.count * view.byte_stride;
    // The output is allocated as words, so that it is aligned for any of the integer types.
    let mut words = vec![0u32; length.div_ceil(4)];
    if view.count > 0 {
        decompress(view, source, &mut cast_slice_mut(&mut words)[..length])?;
    }
    apply_filter(view, &mut words)?;
    Ok(Bytes::copy_from_slice(&cast_slice(&words)[..length]))
}

/// The decoders assume the sizes that are checked here.
fn check_sizes(view: &GltfMeshopt) -> Result<()> {
    let &GltfMeshopt { ref mode, byte_stride: stride, count, .. } = view;
    let valid = match mode.as_str() {
        "ATTRIBUTES" => stride.is_multiple_of(4) && (4..=256).contains(&stride),
        "TRIANGLES" => matches!(stride, 2 | 4) && count.is_multiple_of(3),
        "INDICES" => matches!(stride, 2 | 4),
        _ => return Err(Invalid::bad_file(format!("{mode:?} is not a mode of meshopt"))),
    };
    require!(valid, BadFile, "meshopt's {mode} cannot be {count} elements of {stride} bytes");
    Ok(())
}

fn decompress(view: &GltfMeshopt, source: &[u8], out: &mut [u8]) -> Result<()> {
    let decoded = match (view.mode.as_str(), view.byte_stride) {
        ("ATTRIBUTES", stride) => vertexcodec::decode_vertex_buffer(out, view.count, stride, source).is_ok(),
        ("TRIANGLES", 2) => indexcodec::decode_index_buffer::<u16>(cast_slice_mut(out), source).is_ok(),
        ("TRIANGLES", _) => indexcodec::decode_index_buffer::<u32>(cast_slice_mut(out), source).is_ok(),
        (_, 2) => indexcodec::decode_index_sequence::<u16>(cast_slice_mut(out), source).is_ok(),
        _ => indexcodec::decode_index_sequence::<u32>(cast_slice_mut(out), source).is_ok(),
    };
    require!(decoded, BadFile, "its meshopt data is damaged");
    Ok(())
}

fn apply_filter(view: &GltfMeshopt, words: &mut [u32]) -> Result<()> {
    match (view.filter.as_str(), view.byte_stride) {
        ("NONE", _) => {}
        ("OCTAHEDRAL", 4) => vertexfilter::decode_filter_oct8(cast_slice_mut(words)),
        ("OCTAHEDRAL", 8) => vertexfilter::decode_filter_oct16(cast_slice_mut(words)),
        ("QUATERNION", 8) => vertexfilter::decode_filter_quat(cast_slice_mut(words)),
        ("COLOR", 4) => vertexfilter::decode_filter_color8(cast_slice_mut(words)),
        ("COLOR", 8) => vertexfilter::decode_filter_color16(cast_slice_mut(words)),
        ("EXPONENTIAL", _) => vertexfilter::decode_filter_exp(words),
        (filter, stride) => {
            return Err(Invalid::bad_file(format!(
                "{filter:?} is not a meshopt filter for elements of {stride} bytes"
            )));
        }
    }
    Ok(())
}
