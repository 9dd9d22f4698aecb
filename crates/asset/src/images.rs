use std::io::Cursor;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use image::{DynamicImage, ImageDecoder, ImageReader, Limits};
use ridge_data::{ColorSpace, Invalid, Panorama, TextureDesc, Vec3, require};

use crate::error::Result;

/// The most pixels along a side of an image, which is also the most that GPUs take.
const MAX_SIDE: u32 = 16_384;

/// The pixels that the images of one scene have been found to have.
#[derive(Default)]
pub(crate) struct Pixels(AtomicU64);

impl Pixels {
    /// 128 images of 4,096 a side, which take 11 GiB with their mipmaps.
    const MOST: u64 = 1 << 31;

    /// Counts an image, before it is decoded.
    fn add(&self, (width, height): (u32, u32)) -> Result<()> {
        require!(width.max(height) <= MAX_SIDE, "it is over the limit of {MAX_SIDE} pixels a side");
        let own = u64::from(width) * u64::from(height);
        require!(
            self.0.fetch_add(own, Relaxed) + own <= Self::MOST,
            "it passes the limit of {} pixels in a scene",
            Self::MOST
        );
        Ok(())
    }
}

/// Decodes PNG, JPEG, WebP or KTX2, by its content and whatever it is called, with mipmaps.
pub(crate) fn decode_texture(bytes: &[u8], color_space: ColorSpace, total: &Pixels) -> Result<TextureDesc> {
    if bytes.starts_with(b"\xABKTX 20") {
        return transcode(bytes, color_space, total);
    }
    let pixels = decode(bytes, total)?.into_rgba8();
    TextureDesc::new(pixels.width(), pixels.height(), color_space, pixels.into_raw())
}

/// Basis Universal. The file's own mipmaps are kept, if it has any.
#[cfg(feature = "ktx2")]
fn transcode(bytes: &[u8], color_space: ColorSpace, total: &Pixels) -> Result<TextureDesc> {
    let refuse = |cause| Invalid(format!("it is a KTX2 file that is damaged or is not Basis Universal ({cause:?})"));
    let file = basisu::Transcoder::new(bytes).map_err(refuse)?;
    let (width, height) = file.base_dimensions();
    total.add((width, height))?;
    // The decoder allocates whatever the index says that a level inflates to. A block of 4 × 4 takes at most 16 bytes.
    let most = 16 * u64::from(width.div_ceil(4)) * u64::from(height.div_ceil(4));
    let index =
        bytes.get(80..).unwrap_or_default().as_chunks::<8>().0.chunks_exact(3).take(file.level_count() as usize);
    let plausible = index.into_iter().all(|entry| u64::from_le_bytes(entry[2]) <= most);
    require!(plausible, "it is a KTX2 file whose levels are larger than one image of {width} × {height}");
    let level = |level| file.transcode(level, basisu::TargetFormat::Rgba32, basisu::DecodeFlags::NONE).map_err(refuse);
    if file.level_count() <= 1 {
        return TextureDesc::new(width, height, color_space, level(0)?);
    }
    let levels = (0..file.level_count()).map(|at| level(at).map(Into::into)).collect::<Result<_>>()?;
    let texture = TextureDesc { width, height, color_space, levels };
    texture.check().map(|()| texture)
}

#[cfg(not(feature = "ktx2"))]
fn transcode(_: &[u8], _: ColorSpace, _: &Pixels) -> Result<TextureDesc> {
    Err(Invalid("it is KTX2: turn on ridge-asset's ktx2 feature, or load without_textures".into()))
}

/// Whether this is a JPEG file with no end to its picture. The decoder would fill the rest with grey.
fn is_cut_jpeg(bytes: &[u8]) -> bool {
    let Some(mut rest) = bytes.strip_prefix(b"\xFF\xD8") else { return false };
    // The application segments may hold a whole thumbnail, with an end of its own.
    while let [0xFF, 0xE0..=0xEF, high, low, ..] = *rest {
        rest = rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default();
    }
    !rest.windows(2).rev().any(|marker| marker == b"\xFF\xD9")
}

fn decode(bytes: &[u8], total: &Pixels) -> Result<DynamicImage> {
    crate::source::refuse_placeholder(bytes)?;
    require!(!is_cut_jpeg(bytes), "it is a truncated JPEG file");
    let mut reader =
        ImageReader::new(Cursor::new(bytes)).with_guessed_format().map_err(|cause| Invalid(cause.to_string()))?;
    let mut limits = Limits::default();
    (limits.max_image_width, limits.max_image_height, limits.max_alloc) =
        (Some(MAX_SIDE), Some(MAX_SIDE), Some(1 << 32));
    reader.limits(limits);
    let refuse = |cause| match cause {
        image::ImageError::Limits(_) => Invalid(format!("it is over the limit of {MAX_SIDE} pixels a side")),
        _ => Invalid(cause.to_string()),
    };
    let decoder = reader.into_decoder().map_err(refuse)?;
    total.add(decoder.dimensions())?;
    DynamicImage::from_decoder(decoder).map_err(refuse)
}

pub(crate) fn decode_panorama(bytes: &[u8]) -> Result<Panorama> {
    let image = decode(bytes, &Pixels::default())?;
    require!(matches!(image, DynamicImage::ImageRgb32F(_)), "it is not a Radiance HDR image");
    let panorama = Panorama {
        width: image.width(),
        pixels: image.into_rgb32f().pixels().map(|pixel| Vec3::from(pixel.0)).collect(),
    };
    panorama.check().map(|()| panorama)
}
