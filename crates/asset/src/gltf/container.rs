//! From a file's bytes to its JSON and its buffers.

use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use bytes::Bytes;
use percent_encoding::percent_decode_str;
use ridge_data::{ContentHash, Invalid, require};

use super::json;
use crate::Claim;
use crate::cache::{Files, Name, Recipe};
use crate::error::{Context, Result};
use crate::source::{refuse_placeholder, tidy};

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

/// Exporters on Windows write backslashes.
pub(super) fn beside(scene: &Path, relative: &str) -> PathBuf {
    tidy(&scene.parent().unwrap_or(Path::new("")).join(relative.replace('\\', "/")))
}

/// The bytes that a URI stands for.
#[derive(Clone)]
pub(super) enum Data {
    Embedded(Bytes),
    /// The second path is the URI as it is written: some exporters do not escape a name with a percent sign in it.
    File([PathBuf; 2]),
}

impl Data {
    pub fn at(uri: &str, scene: &Path) -> Result<Self> {
        const BASE64: GeneralPurpose = GeneralPurpose::new(
            &base64::alphabet::STANDARD,
            GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
        );
        if let Some((kind, data)) = uri.strip_prefix("data:").and_then(|rest| rest.split_once(',')) {
            return Ok(Self::Embedded(match kind.ends_with(";base64") {
                true => BASE64.decode(data).within(|| "its embedded data")?.into(),
                false => percent_decode_str(data).collect(),
            }));
        }
        require!(!uri.contains("://"), "it is not a relative path, and Ridge fetches nothing");
        Ok(Self::File([&percent_decode_str(uri).decode_utf8_lossy(), uri].map(|path| beside(scene, path))))
    }

    /// An asset that is made from these bytes, and shared by all who ask for them with the same options.
    pub fn recipe<T: Send + Sync + 'static>(
        self,
        options: impl std::fmt::Debug,
        decode: impl Fn(Bytes) -> Result<T> + Send + Sync + 'static,
    ) -> Recipe<T> {
        let name = match &self {
            Self::Embedded(bytes) => Name::Content(ContentHash::of_bytes(bytes)),
            Self::File([path, _]) => Name::File(path.clone()),
        };
        Recipe::new(name, options, move |files| {
            let bytes = match &self {
                Self::Embedded(bytes) => Ok(bytes.clone()),
                Self::File([path, written]) if path == written => files.read(path),
                Self::File([path, written]) => files.read(path).or_else(|cause| files.read(written).map_err(|_| cause)),
            };
            let bytes = bytes.map_err(|cause| Invalid(cause.to_string()))?;
            refuse_placeholder(&bytes).and_then(|()| decode(bytes))
        })
    }
}

/// Names a buffer or an image, and its file if it has one.
pub(super) fn describe(what: &str, at: usize, uri: Option<&String>) -> String {
    uri.filter(|uri| !uri.starts_with("data:")).map_or(format!("{what} {at}"), |uri| format!("{what} {at} {uri:?}"))
}

pub(super) fn buffers(
    root: &json::Root,
    mut binary: Option<Bytes>,
    scene: &Path,
    files: &Files,
) -> Result<Vec<Claim<Bytes>>> {
    let mut load = |buffer: &json::Buffer| match &buffer.uri {
        _ if buffer.extensions.meshopt.as_ref().is_some_and(|meshopt| meshopt.fallback) => Ok(Bytes::new().into()),
        Some(uri) => match Data::at(uri, scene)? {
            Data::Embedded(bytes) => Ok(bytes.into()),
            file => files.share(file.recipe((), Ok)),
        },
        // One with no data at all is an error only where it is read.
        None => Ok(binary.take().unwrap_or_default().into()),
    };
    let numbered = root.buffers.iter().enumerate();
    numbered.map(|(at, buffer)| load(buffer).within(|| describe("buffer", at, buffer.uri.as_ref()))).collect()
}
