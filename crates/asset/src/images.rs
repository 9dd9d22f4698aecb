use std::io::Cursor;

use image::{DynamicImage, ImageReader, Limits};
use ridge_data::{Invalid, Panorama, Vec3, require};

use crate::error::Result;

/// The most pixels along a side of an image, which is also the most that GPUs take.
const MAX_SIDE: u32 = 16_384;

/// Decodes PNG, JPEG, WebP or HDR, by its content and whatever it is called.
pub(crate) fn decode(bytes: &[u8]) -> Result<DynamicImage> {
    crate::gltf::refuse_placeholder(bytes)?;
    let mut reader =
        ImageReader::new(Cursor::new(bytes)).with_guessed_format().map_err(|cause| Invalid(cause.to_string()))?;
    let mut limits = Limits::default();
    (limits.max_image_width, limits.max_image_height, limits.max_alloc) =
        (Some(MAX_SIDE), Some(MAX_SIDE), Some(1 << 32));
    reader.limits(limits);
    reader.decode().map_err(|cause| match cause {
        image::ImageError::Limits(_) => Invalid(format!("it is over the limit of {MAX_SIDE} pixels a side")),
        _ => Invalid(cause.to_string()),
    })
}

pub(crate) fn decode_panorama(bytes: &[u8]) -> Result<Panorama> {
    let image = decode(bytes)?;
    require!(matches!(image, DynamicImage::ImageRgb32F(_)), "it is not a Radiance HDR image");
    let panorama = Panorama {
        width: image.width(),
        pixels: image.into_rgb32f().pixels().map(|pixel| Vec3::from(pixel.0)).collect(),
    };
    panorama.check().map(|()| panorama)
}
