//! A document's images, each decoded once for each colour space that it is used in.

use std::collections::BTreeMap;

use ridge_data::{ColorSpace, Invalid, TextureDesc};

use super::container::{Data, describe};
use super::{Document, item, json};
use crate::cache::Dependency;
use crate::error::{Context, Result};
use crate::{Claim, images};

#[derive(Default)]
pub(super) struct Textures {
    places: BTreeMap<(usize, ColorSpace), usize>,
    /// Each with its image's name in messages.
    started: Vec<(Dependency<TextureDesc>, String)>,
    pixels: std::sync::Arc<images::Pixels>,
}

impl Textures {
    /// The place that an image will have in [`Scene::textures`](crate::Scene::textures).
    pub fn want(&mut self, document: &Document, index: usize, color_space: ColorSpace) -> Result<usize> {
        let next = self.places.len();
        let place = *self.places.entry((index, color_space)).or_insert(next);
        if place == next {
            let image = item(&document.json.images, index, "image")?;
            let data = match image {
                json::Image { buffer_view: Some(view), .. } => document.view(*view).map(Data::Embedded),
                json::Image { uri: Some(uri), .. } => Data::at(uri, document.path),
                _ => Err(Invalid("it has no data".into())),
            };
            let name = describe("image", index, image.uri.as_ref());
            // The cache keeps this to decode later versions with, which are not counted against this import.
            let pixels = std::sync::Arc::downgrade(&self.pixels);
            let decode = move |bytes: bytes::Bytes| {
                images::decode_texture(&bytes, color_space, &pixels.upgrade().unwrap_or_default())
            };
            self.started.push((document.files.start(data.within(|| &name)?.recipe(color_space, decode)), name));
        }
        Ok(place)
    }

    pub fn finish(self, document: &Document) -> Result<Vec<Claim<TextureDesc>>> {
        let (started, names): (Vec<_>, Vec<_>) = self.started.into_iter().unzip();
        document.files.finish_all(started).zip(names).map(|(image, name)| image.within(|| name)).collect()
    }
}
