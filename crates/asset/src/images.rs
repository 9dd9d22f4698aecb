//! Decoding image files into textures and panoramas, within limits on their size.

use std::io::Cursor;

use image::{DynamicImage, ImageDecoder, ImageError, ImageReader, Limits};
use ridge_data::{ColorSpace, Invalid, Panorama, TextureDesc, Vec3, require};

use crate::error::Result;
use crate::source::refuse_placeholder;

/// The most pixels along a side of an image, which is also the most that GPUs take.
const MAX_SIDE: u32 = 16_384;
/// 128 images of 4,096 a side, which take 11 GiB with their mipmaps.
const MAX_SCENE_PIXELS: u64 = 1 << 31;
const KTX2_MAGIC: &[u8] = b"\xABKTX 20";

pub(crate) fn check_scene_pixels(total: u64) -> Result<()> {
    require!(
        total <= MAX_SCENE_PIXELS,
        OverLimit,
        "the scene's images have at least {total} pixels; the limit for a scene is {MAX_SCENE_PIXELS}"
    );
    Ok(())
}

/// The pixels that an image would decode to, from its header alone.
pub(crate) fn count_pixels(bytes: &[u8]) -> Result<u64> {
    let (width, height) = if bytes.starts_with(KTX2_MAGIC) { ktx2_size(bytes)? } else { open(bytes)?.dimensions() };
    Ok(u64::from(width) * u64::from(height))
}

/// Decodes PNG, JPEG, WebP or KTX2, by its content and whatever it is called, with mipmaps.
pub(crate) fn decode_texture(bytes: &[u8], color_space: ColorSpace) -> Result<TextureDesc> {
    if bytes.starts_with(KTX2_MAGIC) {
        return transcode_ktx2(bytes, color_space);
    }
    let pixels = decode_image(bytes)?.into_rgba8();
    TextureDesc::new(pixels.width(), pixels.height(), color_space, pixels.into_raw())
}

pub(crate) fn decode_panorama(bytes: &[u8]) -> Result<Panorama> {
    let DynamicImage::ImageRgb32F(image) = decode_image(bytes)? else {
        return Err(Invalid::bad_file("it is not a Radiance HDR image"));
    };
    let panorama = Panorama { width: image.width(), pixels: image.pixels().map(|pixel| Vec3::from(pixel.0)).collect() };
    panorama.check().map_err(Invalid::blame_file)?;
    Ok(panorama)
}

fn decode_image(bytes: &[u8]) -> Result<DynamicImage> {
    DynamicImage::from_decoder(open(bytes)?).map_err(decoder_error)
}

/// Reads an image's header, and checks its size.
fn open(bytes: &[u8]) -> Result<impl ImageDecoder> {
    refuse_placeholder(bytes)?;
    require!(!is_truncated_jpeg(bytes), BadFile, "it is a truncated JPEG file");
    let mut reader = ImageReader::new(Cursor::new(bytes))
        .with_guessed_format()
        .map_err(|cause| Invalid::bad_file(cause.to_string()))?;
    let mut limits = Limits::default();
    limits.max_image_width = Some(MAX_SIDE);
    limits.max_image_height = Some(MAX_SIDE);
    limits.max_alloc = Some(1 << 32);
    reader.limits(limits);
    let decoder = reader.into_decoder().map_err(decoder_error)?;
    let (width, height) = decoder.dimensions();
    check_size(width, height)?;
    Ok(decoder)
}

fn check_size(width: u32, height: u32) -> Result<()> {
    require!(
        width.max(height) <= MAX_SIDE,
        OverLimit,
        "it is {width} × {height} pixels; the limit for an image is {MAX_SIDE} a side"
    );
    Ok(())
}

/// The width and height in a KTX2 file's header, checked.
fn ktx2_size(bytes: &[u8]) -> Result<(u32, u32)> {
    const SIZE_OFFSET: usize = 20;
    let (&[width, height, ..], _) = bytes.get(SIZE_OFFSET..).unwrap_or_default().as_chunks() else {
        return Err(Invalid::bad_file("it is a truncated KTX2 file"));
    };
    let width = u32::from_le_bytes(width);
    let height = u32::from_le_bytes(height);
    check_size(width, height)?;
    Ok((width, height))
}

fn decoder_error(cause: ImageError) -> Invalid {
    match cause {
        ImageError::Limits(_) => {
            Invalid::over_limit(format!("it is too large; the limit for an image is {MAX_SIDE} pixels a side"))
        }
        _ => Invalid::bad_file(cause.to_string()),
    }
}

/// Whether this is a JPEG file with no end-of-image marker. The decoder would fill the rest of it with grey.
fn is_truncated_jpeg(bytes: &[u8]) -> bool {
    let Some(mut rest) = bytes.strip_prefix(b"\xFF\xD8") else { return false };
    // The application segments may hold a whole thumbnail, with an end marker of its own.
    while let [0xFF, 0xE0..=0xEF, high, low, ..] = *rest {
        rest = rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default();
    }
    !rest.windows(2).rev().any(|marker| marker == b"\xFF\xD9")
}

/// Transcodes Basis Universal to RGBA. The file's own mipmaps are kept, if it has any.
#[cfg(feature = "ktx2")]
fn transcode_ktx2(bytes: &[u8], color_space: ColorSpace) -> Result<TextureDesc> {
    let damaged =
        |cause| Invalid::bad_file(format!("it is a KTX2 file that is damaged or is not Basis Universal ({cause:?})"));
    let (width, height) = ktx2_size(bytes)?;
    let file = basisu::Transcoder::new(bytes).map_err(damaged)?;
    check_level_index(bytes, file.level_count() as usize, width, height)?;
    let transcode = |level| file.transcode(level, basisu::TargetFormat::Rgba32, basisu::DecodeFlags::NONE);
    if file.level_count() <= 1 {
        return TextureDesc::new(width, height, color_space, transcode(0).map_err(damaged)?);
    }
    let mut texture = TextureDesc { width, height, color_space, levels: Vec::new() };
    for level in 0..file.level_count() {
        texture.levels.push(transcode(level).map_err(damaged)?.into());
    }
    texture.check()?;
    Ok(texture)
}

/// The transcoder allocates whatever the level index says that a level inflates to, so that is checked first.
#[cfg(feature = "ktx2")]
fn check_level_index(bytes: &[u8], level_count: usize, width: u32, height: u32) -> Result<()> {
    const LEVEL_INDEX_OFFSET: usize = 80;
    // A block of 4 × 4 pixels takes at most 16 bytes.
    let max_level_bytes = 16 * u64::from(width.div_ceil(4)) * u64::from(height.div_ceil(4));
    let (fields, _) = bytes.get(LEVEL_INDEX_OFFSET..).unwrap_or_default().as_chunks::<8>();
    let (entries, _) = fields.as_chunks::<3>();
    for &[_offset, _length, uncompressed_length] in entries.iter().take(level_count) {
        require!(
            u64::from_le_bytes(uncompressed_length) <= max_level_bytes,
            BadFile,
            "it is a KTX2 file whose levels are larger than one image of {width} × {height}"
        );
    }
    Ok(())
}

#[cfg(not(feature = "ktx2"))]
fn transcode_ktx2(_: &[u8], _: ColorSpace) -> Result<TextureDesc> {
    let message = "it is KTX2: turn on ridge-asset's ktx2 feature, or load without_textures";
    Err(Invalid::new(ridge_data::ErrorKind::Unavailable, message))
}
