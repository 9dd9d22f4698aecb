//! A picture that was read back from the GPU, and saving it.

use std::path::Path;

use image::{ExtendedColorType, ImageEncoder, codecs::png::PngEncoder};

use crate::error::{RenderError, Result};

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
        let path = path.as_ref();
        let names_other_format =
            image::ImageFormat::from_path(path).is_ok_and(|format| format != image::ImageFormat::Png);
        ridge_data::require!(!names_other_format, "{}: only PNG is written, so name it .png", path.display());
        self.write_png(path).map_err(|cause| RenderError::Write { path: path.to_owned(), cause })
    }

    fn write_png(&self, path: &Path) -> std::io::Result<()> {
        let mut png = Vec::new();
        PngEncoder::new(&mut png)
            .write_image(&self.rgba, self.width, self.height, ExtendedColorType::Rgba8)
            .map_err(std::io::Error::other)?;
        ridge_data::stored::write_file(path, &png)
    }
}

impl std::fmt::Debug for Image {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Image({} × {}, {})", self.width, self.height, ridge_data::ContentHash::of_bytes(&self.rgba))
    }
}
