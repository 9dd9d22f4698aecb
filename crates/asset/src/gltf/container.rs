//! From a file's bytes to its JSON and its buffers.

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use bytes::Bytes;
use percent_encoding::percent_decode_str;
use ridge_data::{Invalid, require};

use super::json;
use crate::assets::Files;
use crate::error::{Context, Result};

/// Names the two things that most often stand where a file should be.
pub(crate) fn refuse_placeholder(bytes: &[u8]) -> Result<()> {
    require!(!bytes.is_empty(), "the file is empty");
    require!(
        !bytes.starts_with(b"version https://git-lfs"),
        "it is a Git LFS pointer and not the file itself: run `git lfs pull`"
    );
    Ok(())
}

/// The JSON, and the binary chunk if it is a GLB that has one.
pub(super) fn parse(file: Bytes) -> Result<(json::Root, Option<Bytes>)> {
    refuse_placeholder(&file)?;
    let (text, binary) = if file.starts_with(b"glTF") { split_glb(&file)? } else { (file, None) };
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text);
    require!(text.trim_ascii_start().starts_with(b"{"), "it is neither a GLB file nor glTF's JSON in UTF-8");
    // What follows the object is not read: some exporters pad it with zeros.
    let parsed: Result<json::Root, _> =
        serde::Deserialize::deserialize(&mut serde_json::Deserializer::from_slice(text));
    match parsed {
        Ok(root) => check_version(&root.asset).map(|()| (root, binary)),
        Err(cause) if cause.is_eof() => Err(Invalid("its JSON is truncated".into())),
        Err(cause) => {
            // Version 1.0 has another layout, so that is the thing to say of it.
            serde_json::from_slice(text).map_or(Ok(()), |header: json::Header| check_version(&header.asset))?;
            let located =
                serde_path_to_error::deserialize::<_, json::Root>(&mut serde_json::Deserializer::from_slice(text));
            Err(Invalid(located.err().map_or(cause.to_string(), |located| located.to_string())))
        }
    }
}

fn check_version(asset: &json::Asset) -> Result<()> {
    require!(!asset.version.is_empty(), "it has no asset.version, so it is not glTF 2.0");
    let (version, needed) = (&asset.version, asset.min_version.as_deref().unwrap_or("2.0"));
    require!(
        version.split('.').next() == Some("2") && needed == "2.0",
        "it is glTF {version:?}, and Ridge reads glTF 2.0"
    );
    Ok(())
}

fn split_glb(file: &Bytes) -> Result<(Bytes, Option<Bytes>)> {
    let truncated = |needed: u64| Invalid(format!("it is truncated: {} bytes of at least {needed}", file.len()));
    let word = |at: usize| {
        file.get(at..)
            .and_then(<[u8]>::first_chunk)
            .map(|&bytes| u32::from_le_bytes(bytes))
            .ok_or(truncated(at as u64 + 4))
    };
    require!(word(4)? == 2, "it is glTF version {}, and Ridge reads glTF 2.0", word(4)?);
    let (mut at, mut chunks) = (12, Vec::new());
    while at < word(8)? as usize && chunks.len() < 2 {
        let end = at as u64 + 8 + u64::from(word(at)?);
        if end > file.len() as u64 {
            return Err(truncated(end.max(word(8)?.into())));
        }
        chunks.push((word(at + 4)?.to_le_bytes(), file.slice(at + 8..end as usize)));
        at = end as usize;
    }
    let chunk = |kind: &[u8; 4]| chunks.iter().find(|chunk| chunk.0 == *kind).map(|chunk| chunk.1.clone());
    Ok((chunk(b"JSON").ok_or(Invalid("it has no JSON chunk".into()))?, chunk(b"BIN\0")))
}

/// The bytes that a URI stands for: its own data, or a file beside the scene.
pub(super) fn fetch(uri: &str, files: &Files) -> Result<Bytes> {
    const BASE64: GeneralPurpose = GeneralPurpose::new(
        &base64::alphabet::STANDARD,
        GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
    );
    if let Some((kind, data)) = uri.strip_prefix("data:").and_then(|rest| rest.split_once(',')) {
        return match kind.ends_with(";base64") {
            true => BASE64.decode(data).map(Bytes::from).within(|| "its embedded data"),
            false => Ok(percent_decode_str(data).collect()),
        };
    }
    require!(!uri.contains("://"), "{uri:?} is not a relative path, and Ridge fetches nothing");
    // Exporters on Windows write backslashes, and some do not escape a name that has a percent sign in it.
    let written = uri.replace('\\', "/");
    let read = files.read_beside(&percent_decode_str(&written).decode_utf8_lossy());
    let bytes = read.or_else(|cause| files.read_beside(&written).map_err(|_| cause)).within(|| format!("{uri:?}"))?;
    refuse_placeholder(&bytes).within(|| format!("{uri:?}")).map(|()| bytes)
}

pub(super) fn buffers(root: &json::Root, mut binary: Option<Bytes>, files: &Files) -> Result<Vec<Bytes>> {
    let mut load = |buffer: &json::Buffer| match &buffer.uri {
        Some(uri) => fetch(uri, files),
        // One with no data at all is an error only where it is read.
        None => Ok(binary.take().unwrap_or_default()),
    };
    root.buffers.iter().enumerate().map(|(at, buffer)| load(buffer).within(|| format!("buffer {at}"))).collect()
}
