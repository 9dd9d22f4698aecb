//! A document's images, each decoded once for each colour space that it is used in.
//!
//! All the files are read, and the pixels in their headers are counted, before the first is decoded.

use std::collections::{BTreeMap, HashSet};

use bytes::Bytes;
use ridge_data::{ColorSpace, Invalid, TextureDesc};

use super::document::{GltfDocument, lookup};
use super::json::GltfImage;
use super::uri::{UriTarget, describe};
use crate::cache::{Claim, Dependency, ImportContext, Recipe};
use crate::error::{Context, Result};
use crate::images::{check_scene_pixels, count_pixels, decode_texture};

#[derive(Default)]
pub(super) struct TextureLoader {
    /// The index of a texture, by the index of its image and its colour space.
    indices: BTreeMap<(usize, ColorSpace), usize>,
    requested: Vec<RequestedTexture>,
}

struct RequestedTexture {
    /// What messages call its image.
    name: String,
    color_space: ColorSpace,
    recipe: Recipe<TextureDesc>,
    size_source: SizeSource,
}

/// Where the size of a texture is to be had.
enum SizeSource {
    Embedded(Bytes),
    File(Dependency<Bytes>),
    /// Another scene holds the texture, so its file need not be read again.
    Decoded(Dependency<TextureDesc>),
}

/// The textures of a scene, which other threads are decoding.
#[derive(Default)]
pub(super) struct DecodingTextures {
    /// For each texture, its load and the name that messages give its image.
    loads: Vec<(Dependency<TextureDesc>, String)>,
    /// These keep in the cache what the loads are going to ask it for.
    files: Vec<Claim<Bytes>>,
    decoded: Vec<Claim<TextureDesc>>,
}

impl TextureLoader {
    /// Starts reading an image, and returns the index that it will have in the scene's textures.
    pub fn request(&mut self, document: &GltfDocument, image_index: usize, color_space: ColorSpace) -> Result<usize> {
        if let Some(&index) = self.indices.get(&(image_index, color_space)) {
            return Ok(index);
        }
        let image = lookup(&document.json.images, image_index, "image")?;
        let name = describe("image", image_index, image.uri.as_deref());
        let target = locate(document, image).within(|| &name)?;
        let recipe = texture_recipe(target.clone(), color_space);
        let size_source = match target {
            UriTarget::Embedded(bytes) => SizeSource::Embedded(bytes),
            file => start_reading(document.context, file.file_recipe(), &recipe),
        };
        let index = self.requested.len();
        self.requested.push(RequestedTexture { name, color_space, recipe, size_source });
        self.indices.insert((image_index, color_space), index);
        Ok(index)
    }

    /// Refuses images that together are over the limit, and otherwise starts decoding them.
    pub fn start_decoding(self, document: &GltfDocument) -> Result<DecodingTextures> {
        let mut textures = DecodingTextures::default();
        let mut recipes = Vec::new();
        let mut counted = HashSet::new();
        let mut total_pixels = 0;
        for RequestedTexture { name, color_space, recipe, size_source } in self.requested {
            let pixels = textures.count_pixels(size_source, document.context).within(|| &name)?;
            // Images of the same file or the same bytes share one texture.
            if counted.insert((recipe.name().clone(), color_space as u8)) {
                total_pixels += pixels;
                check_scene_pixels(total_pixels).within(|| &name)?;
            }
            recipes.push((recipe, name));
        }
        for (recipe, name) in recipes {
            textures.loads.push((document.context.start(recipe), name));
        }
        Ok(textures)
    }
}

impl DecodingTextures {
    /// Waits for every texture.
    pub fn wait(self, document: &GltfDocument) -> Result<Vec<Claim<TextureDesc>>> {
        let (loads, names): (Vec<_>, Vec<_>) = self.loads.into_iter().unzip();
        document.context.wait_for_all(loads).zip(names).map(|(texture, name)| texture.within(|| name)).collect()
    }

    fn count_pixels(&mut self, source: SizeSource, context: &ImportContext) -> Result<u64> {
        match source {
            SizeSource::Embedded(bytes) => count_pixels(&bytes),
            SizeSource::File(reading) => {
                let file = context.wait(reading)?;
                let pixels = count_pixels(&file);
                self.files.push(file);
                pixels
            }
            SizeSource::Decoded(loaded) => {
                let texture = context.wait(loaded)?;
                let pixels = u64::from(texture.width) * u64::from(texture.height);
                self.decoded.push(texture);
                Ok(pixels)
            }
        }
    }
}

fn start_reading(context: &ImportContext, file: Recipe<Bytes>, texture: &Recipe<TextureDesc>) -> SizeSource {
    // Another import lets go of the file only once it has the texture, so with the file held one of them is found.
    let _held_file = context.hold(&file);
    match context.join_if_loaded(texture) {
        Some(loaded) => SizeSource::Decoded(loaded),
        None => SizeSource::File(context.start(file)),
    }
}

fn texture_recipe(target: UriTarget, color_space: ColorSpace) -> Recipe<TextureDesc> {
    Recipe::new(target.name(), color_space, move |context| match &target {
        UriTarget::Embedded(bytes) => decode_texture(bytes, color_space),
        file => decode_texture(&context.load_here(file.clone().file_recipe())?, color_space),
    })
}

fn locate(document: &GltfDocument, image: &GltfImage) -> Result<UriTarget> {
    if let Some(view) = image.buffer_view {
        return Ok(UriTarget::Embedded(document.buffer_view(view)?));
    }
    let uri = image.uri.as_ref().ok_or_else(|| Invalid::bad_file("it has no data"))?;
    UriTarget::parse(uri, document.path)
}
