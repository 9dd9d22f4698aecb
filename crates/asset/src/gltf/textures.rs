//! A document's images, each decoded once for each colour space that it is used in.

use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;
use ridge_data::{ColorSpace, Invalid, TextureDesc};

use super::document::{GltfDocument, lookup};
use super::json::GltfImage;
use super::uri::{UriTarget, describe};
use crate::cache::{Claim, Dependency};
use crate::error::{Context, Result};
use crate::images::{PixelBudget, decode_texture};

#[derive(Default)]
pub(super) struct TextureLoader {
    /// The index of a texture, by the index of its image and its colour space.
    indices: BTreeMap<(usize, ColorSpace), usize>,
    /// For each texture, its load and the name that messages give its image.
    loading: Vec<(Dependency<TextureDesc>, String)>,
    budget: Arc<PixelBudget>,
}

impl TextureLoader {
    /// Starts decoding an image, and returns the index that it will have in the scene's textures.
    pub fn request(&mut self, document: &GltfDocument, image_index: usize, color_space: ColorSpace) -> Result<usize> {
        if let Some(&index) = self.indices.get(&(image_index, color_space)) {
            return Ok(index);
        }
        let image = lookup(&document.json.images, image_index, "image")?;
        let name = describe("image", image_index, image.uri.as_deref());
        let target = locate(document, image).within(|| &name)?;
        // The decoding may outlive this import, if another shares it. It then counts against an empty budget.
        let budget = Arc::downgrade(&self.budget);
        let decode = move |bytes: Bytes| decode_texture(&bytes, color_space, &budget.upgrade().unwrap_or_default());
        let index = self.loading.len();
        self.loading.push((document.context.start(target.recipe(color_space, decode)), name));
        self.indices.insert((image_index, color_space), index);
        Ok(index)
    }

    /// Waits for every texture.
    pub fn wait(self, document: &GltfDocument) -> Result<Vec<Claim<TextureDesc>>> {
        let (loads, names): (Vec<_>, Vec<_>) = self.loading.into_iter().unzip();
        document.context.wait_for_all(loads).zip(names).map(|(texture, name)| texture.within(|| name)).collect()
    }
}

fn locate(document: &GltfDocument, image: &GltfImage) -> Result<UriTarget> {
    if let Some(view) = image.buffer_view {
        return Ok(UriTarget::Embedded(document.buffer_view(view)?));
    }
    let uri = image.uri.as_ref().ok_or_else(|| Invalid::bad_file("it has no data"))?;
    UriTarget::parse(uri, document.path)
}
