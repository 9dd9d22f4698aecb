//! The URIs of buffers and images: embedded data, and paths from the scene's folder.

use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use bytes::Bytes;
use percent_encoding::percent_decode_str;
use ridge_data::{ContentHash, Invalid, require};

use crate::cache::{AssetName, ImportContext, Recipe};
use crate::error::Result;
use crate::source::{cache_path, refuse_placeholder};

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// The path from the asset root of a file that a scene refers to. Exporters on Windows write backslashes.
pub(super) fn resolve_path(scene_path: &Path, relative: &str) -> PathBuf {
    cache_path(&scene_path.parent().unwrap_or(Path::new("")).join(relative.replace('\\', "/")))
}

/// Names a buffer or an image for a message, with its file if it has one.
pub(super) fn describe(what: &str, index: usize, uri: Option<&str>) -> String {
    match uri {
        Some(uri) if !uri.starts_with("data:") => format!("{what} {index} {uri:?}"),
        _ => format!("{what} {index}"),
    }
}

/// The bytes that a URI stands for.
#[derive(Clone)]
pub(super) enum UriTarget {
    Embedded(Bytes),
    File {
        path: PathBuf,
        /// The path without percent-decoding. Some exporters do not escape a name with a percent sign in it.
        literal_path: PathBuf,
    },
}

impl UriTarget {
    pub fn parse(uri: &str, scene_path: &Path) -> Result<Self> {
        if let Some((media_type, data)) = uri.strip_prefix("data:").and_then(|rest| rest.split_once(',')) {
            if !media_type.ends_with(";base64") {
                return Ok(Self::Embedded(percent_decode_str(data).collect()));
            }
            let bytes =
                BASE64.decode(data).map_err(|cause| Invalid::bad_file(format!("its embedded data: {cause}")))?;
            return Ok(Self::Embedded(bytes.into()));
        }
        require!(!uri.contains("://"), BadFile, "it is not a relative path, and Ridge fetches nothing");
        Ok(Self::File {
            path: resolve_path(scene_path, &percent_decode_str(uri).decode_utf8_lossy()),
            literal_path: resolve_path(scene_path, uri),
        })
    }

    /// What the cache files an asset under that is made from these bytes.
    pub fn name(&self) -> AssetName {
        match self {
            Self::Embedded(bytes) => AssetName::Content(ContentHash::of_bytes(bytes)),
            Self::File { path, .. } => AssetName::File(path.clone()),
        }
    }

    /// The bytes themselves, shared by all the imports that need them.
    pub fn file_recipe(self) -> Recipe<Bytes> {
        Recipe::new(self.name(), (), move |context| {
            let bytes = self.read(context)?;
            refuse_placeholder(&bytes)?;
            Ok(bytes)
        })
    }

    fn read(&self, context: &ImportContext) -> Result<Bytes> {
        match self {
            Self::Embedded(bytes) => Ok(bytes.clone()),
            Self::File { path, literal_path } => match context.read(path) {
                // If neither path can be read, the error is that of the path that the specification means.
                Err(cause) if literal_path != path => context.read(literal_path).or(Err(cause)),
                result => result,
            },
        }
    }
}
