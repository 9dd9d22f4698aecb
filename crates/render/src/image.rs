use std::path::Path;

use image::{ExtendedColorType, ImageEncoder, codecs::png::PngEncoder};

use crate::{RenderError, Result};

/// A picture that was read back: 8-bit sRGB with straight alpha, from the top left.
#[derive(Clone, PartialEq, Eq)]
pub struct Image {
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
    /// Four bytes for each pixel.
    pub rgba: Vec<u8>,
}

impl Image {
    /// The pixel in a column and row. Panics outside the picture.
    pub fn pixel(&self, x: u32, y: u32) -> [u8; 4] {
        assert!(x < self.width, "column {x} is outside a picture {} wide", self.width);
        self.rgba.as_chunks().0[(y * self.width + x) as usize]
    }

    /// Writes a PNG file, by rename. A name that promises another format of picture is refused.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let named = image::ImageFormat::from_path(&path).ok().filter(|&format| format != image::ImageFormat::Png);
        ridge_data::require!(named.is_none(), "{}: only PNG is written, so name it .png", path.as_ref().display());
        let mut png = Vec::new();
        let encoded =
            PngEncoder::new(&mut png).write_image(&self.rgba, self.width, self.height, ExtendedColorType::Rgba8);
        let written =
            encoded.map_err(std::io::Error::other).and_then(|()| ridge_data::stored::write_file(path.as_ref(), &png));
        written.map_err(|cause| RenderError::Write { path: path.as_ref().to_owned(), cause })
    }
}

impl std::fmt::Debug for Image {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Image({} × {}, {})", self.width, self.height, ridge_data::ContentHash::of_bytes(&self.rgba))
    }
}
