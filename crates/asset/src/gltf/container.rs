//! From a file's bytes to its JSON and, in a GLB, its binary chunk.

use bytes::Bytes;
use ridge_data::{ErrorKind, Invalid, require};
use serde::Deserialize;
use serde_json::Deserializer;

use super::json::{GltfAsset, GltfHeader, GltfRoot};
use super::list::TOO_LONG;
use super::spelling::respell;
use crate::error::Result;
use crate::source::refuse_placeholder;

/// The JSON, and the binary chunk if the file is a GLB that has one.
pub(super) fn parse(file: Bytes) -> Result<(GltfRoot, Option<Bytes>)> {
    refuse_placeholder(&file)?;
    let (text, binary_chunk) = if file.starts_with(b"glTF") { split_glb(&file)? } else { (file, None) };
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text);
    require!(text.trim_ascii_start().starts_with(b"{"), BadFile, "it is neither a GLB file nor glTF's JSON in UTF-8");
    let root = parse_json(text)?;
    check_version(&root.asset)?;
    Ok((root, binary_chunk))
}

fn parse_json(text: &[u8]) -> Result<GltfRoot> {
    // What follows the object is not read: some exporters pad it with zeros.
    let deserialize = |text: &[u8]| GltfRoot::deserialize(&mut Deserializer::from_slice(text));
    let cause = match deserialize(text) {
        Ok(root) => return Ok(root),
        Err(cause) => cause,
    };
    if cause.is_data() {
        let respelled = respell(text);
        if respelled != text {
            return deserialize(&respelled).map_err(|cause| explain(&cause, &respelled));
        }
    }
    Err(explain(&cause, text))
}

/// The error to report for JSON that could not be read.
fn explain(cause: &serde_json::Error, text: &[u8]) -> Invalid {
    if cause.is_eof() {
        return Invalid::bad_file("its JSON is truncated");
    }
    // glTF 1.0 has another layout, and its version says more than the first field that does not fit.
    if let Ok(header) = serde_json::from_slice::<GltfHeader>(text)
        && let Err(wrong_version) = check_version(&header.asset)
    {
        return wrong_version;
    }
    let cause = cause.to_string();
    let is_limit = cause.starts_with(TOO_LONG) || cause.starts_with("recursion limit");
    let kind = if is_limit { ErrorKind::OverLimit } else { ErrorKind::BadFile };
    // Tracking the path to each field is slow, so it is done only in this further parse of a file that has failed.
    match serde_path_to_error::deserialize::<_, GltfRoot>(&mut Deserializer::from_slice(text)) {
        Err(cause_with_path) => Invalid::new(kind, cause_with_path.to_string()),
        Ok(_) => Invalid::new(kind, cause),
    }
}

fn check_version(asset: &GltfAsset) -> Result<()> {
    let version = &asset.version;
    require!(!version.is_empty(), BadFile, "it has no asset.version, so it is not glTF 2.0");
    let min_version = asset.min_version.as_deref().unwrap_or("2.0");
    let is_readable = version.split('.').next() == Some("2") && min_version == "2.0";
    require!(is_readable, BadFile, "it is glTF {version:?}, and Ridge reads glTF 2.0");
    Ok(())
}

/// The JSON chunk and the binary chunk, which are looked for among the first two.
fn split_glb(file: &Bytes) -> Result<(Bytes, Option<Bytes>)> {
    const HEADER_BYTES: usize = 12;
    const CHUNK_HEADER_BYTES: usize = 8;
    let truncated =
        |needed: u64| Invalid::bad_file(format!("it is truncated: {} bytes of at least {needed}", file.len()));
    let read_u32 = |offset: usize| match file.get(offset..).and_then(<[u8]>::first_chunk) {
        Some(&bytes) => Ok(u32::from_le_bytes(bytes)),
        None => Err(truncated(offset as u64 + 4)),
    };
    let version = read_u32(4)?;
    require!(version == 2, BadFile, "it is glTF version {version}, and Ridge reads glTF 2.0");
    let declared_length = read_u32(8)?;

    let mut json_chunk = None;
    let mut binary_chunk = None;
    let mut offset = HEADER_BYTES;
    for _ in 0..2 {
        if offset >= declared_length as usize {
            break;
        }
        let end = (offset + CHUNK_HEADER_BYTES) as u64 + u64::from(read_u32(offset)?);
        if end > file.len() as u64 {
            return Err(truncated(end.max(declared_length.into())));
        }
        let contents = file.slice(offset + CHUNK_HEADER_BYTES..end as usize);
        match &read_u32(offset + 4)?.to_le_bytes() {
            b"JSON" if json_chunk.is_none() => json_chunk = Some(contents),
            b"BIN\0" if binary_chunk.is_none() => binary_chunk = Some(contents),
            _ => {}
        }
        offset = end as usize;
    }
    Ok((json_chunk.ok_or_else(|| Invalid::bad_file("it has no JSON chunk"))?, binary_chunk))
}
