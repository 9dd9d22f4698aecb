//! A glTF file that is being imported: its JSON, its buffers and their views.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::Path;

use bytes::Bytes;
use ridge_data::{Invalid, require};

use super::json::{GltfBuffer, GltfMeshopt, GltfRoot};
use super::meshopt;
use super::uri::{UriTarget, describe};
use crate::budget::MemoryBudget;
use crate::cache::{Claim, ImportContext};
use crate::error::{Context, Result};
use crate::options::ImportOptions;

pub(super) struct GltfDocument<'a> {
    pub json: GltfRoot,
    pub path: &'a Path,
    pub options: &'a ImportOptions,
    pub context: &'a ImportContext,
    pub budget: MemoryBudget,
    /// For each mesh, the most morph targets that any of its primitives has.
    pub morph_target_counts: Vec<usize>,
    buffers: Vec<Claim<Bytes>>,
    /// For each buffer view that is compressed, its contents once they have been needed.
    decompressed_views: Vec<OnceCell<Result<Bytes>>>,
}

/// Follows an index from the file.
pub(super) fn lookup<'a, T>(list: &'a [T], index: usize, what: &str) -> Result<&'a T> {
    list.get(index).ok_or_else(|| Invalid::bad_file(format!("{what} {index} does not exist: there are {}", list.len())))
}

impl<'a> GltfDocument<'a> {
    /// Loads the buffers.
    pub fn new(
        json: GltfRoot,
        mut binary_chunk: Option<Bytes>,
        path: &'a Path,
        options: &'a ImportOptions,
        context: &'a ImportContext,
    ) -> Result<Self> {
        let mut buffers = Vec::new();
        for (index, buffer) in json.buffers.iter().enumerate() {
            let loaded = load_buffer(buffer, &mut binary_chunk, path, context);
            buffers.push(loaded.within(|| describe("buffer", index, buffer.uri.as_deref()))?);
        }
        // Buffers that name the same file count once, so that repeating one does not raise the budget.
        let sizes: BTreeMap<_, _> = buffers.iter().map(|buffer| (buffer.as_ptr(), buffer.len())).collect();
        let budget = MemoryBudget::for_bytes(sizes.into_values().fold(0, usize::saturating_add));
        let morph_target_counts = json
            .meshes
            .iter()
            .map(|mesh| mesh.primitives.iter().map(|primitive| primitive.targets.len()).max().unwrap_or(0))
            .collect();
        let decompressed_views = vec![OnceCell::new(); json.buffer_views.len()];
        Ok(Self { json, path, options, context, budget, morph_target_counts, buffers, decompressed_views })
    }

    /// The contents of a buffer view, decompressed if need be.
    pub fn buffer_view(&self, index: usize) -> Result<Bytes> {
        let view = lookup(&self.json.buffer_views, index, "buffer view")?;
        let contents = match &view.extensions.meshopt {
            Some(meshopt) => self.decompressed_views[index].get_or_init(|| self.decompress(meshopt)).clone(),
            None => self.buffer_range(view.buffer, view.byte_offset, view.byte_length),
        };
        contents.within(|| format!("buffer view {index}"))
    }

    fn decompress(&self, view: &GltfMeshopt) -> Result<Bytes> {
        let source = self.buffer_range(view.buffer, view.byte_offset, view.byte_length)?;
        self.budget.reserve_words(view.count.saturating_mul(view.byte_stride) / 4)?;
        meshopt::decode(view, &source)
    }

    fn buffer_range(&self, index: usize, offset: usize, length: usize) -> Result<Bytes> {
        let buffer = lookup(&self.buffers, index, "buffer")?;
        let end = offset.saturating_add(length);
        let size = buffer.len();
        require!(end <= size, BadFile, "it ends at byte {end}, but buffer {index} is truncated at {size}");
        Ok(buffer.slice(offset..end))
    }
}

fn load_buffer(
    buffer: &GltfBuffer,
    binary_chunk: &mut Option<Bytes>,
    scene_path: &Path,
    context: &ImportContext,
) -> Result<Claim<Bytes>> {
    // A fallback buffer is only for readers that cannot decompress meshopt.
    if buffer.extensions.meshopt.as_ref().is_some_and(|meshopt| meshopt.fallback) {
        return Ok(Bytes::new().into());
    }
    let Some(uri) = &buffer.uri else {
        // A buffer with no data at all is an error only where it is read.
        return Ok(binary_chunk.take().unwrap_or_default().into());
    };
    match UriTarget::parse(uri, scene_path)? {
        UriTarget::Embedded(bytes) => Ok(bytes.into()),
        file => context.load_here(file.file_recipe()),
    }
}
