//! Textures, their mipmaps and their samplers.

use std::ops::Range;

use bytes::{Bytes, BytesMut};
use serde::{Deserialize, Serialize};

use crate::{Invalid, require};

/// What a texture's bytes mean. Alpha is always linear.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum ColorSpace {
    /// Colours, as image files hold them.
    Srgb,
    /// Data, such as normals or roughness.
    Linear,
}

/// What lies beyond the edge of a texture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Wrap {
    /// The texture again.
    #[default]
    Repeat,
    /// The texture again, mirrored.
    Mirror,
    /// The pixel at the edge.
    Clamp,
}

/// How a texture is read. By default it repeats, and is smooth at every distance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Sampler {
    /// The wrapping along U and along V.
    pub wrap: [Wrap; 2],
    /// Shows square pixels from near by.
    pub nearest_magnified: bool,
    /// Takes the nearest pixel from far away.
    pub nearest_minified: bool,
    /// Reads only the nearest mipmap, and does not blend two.
    pub nearest_mipmap: bool,
    /// Reads only the full-size image.
    pub without_mipmaps: bool,
}

/// An image of 8-bit RGBA, from the top left. Clones share their pixels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TextureDesc {
    /// The width in pixels.
    pub width: u32,
    /// The height in pixels.
    pub height: u32,
    /// What the bytes mean.
    pub color_space: ColorSpace,
    /// The full-size image, and then any mipmaps, each half the size of the last.
    pub levels: Vec<Bytes>,
}

impl TextureDesc {
    /// A texture with every mipmap, down to one pixel.
    pub fn new(width: u32, height: u32, color_space: ColorSpace, rgba: impl Into<Bytes>) -> Result<Self, Invalid> {
        let mut texture = Self { width, height, color_space, levels: vec![rgba.into()] };
        texture.check()?;
        let srgb = SrgbTables::new(color_space);
        for level in 1..=width.max(height).ilog2() as usize {
            let (width, height) = texture.level_size(level);
            let mut pixels = vec![0; width * height * 4];
            texture.downsample(level, [0..width, 0..height], srgb.as_ref(), &mut pixels);
            texture.levels.push(pixels.into());
        }
        Ok(texture)
    }

    /// The width and height of a level.
    pub fn level_size(&self, level: usize) -> (usize, usize) {
        ((self.width as usize >> level).max(1), (self.height as usize >> level).max(1))
    }

    /// Refuses an empty image, and levels of the wrong size.
    pub fn check(&self) -> Result<(), Invalid> {
        let Self { width, height, levels, .. } = self;
        require!(*width > 0 && *height > 0, "a texture of {width} × {height} has no pixels");
        let max_levels = width.max(height).ilog2() as usize + 1;
        require!(
            (1..=max_levels).contains(&levels.len()),
            "a texture of {width} × {height} has {} levels",
            levels.len()
        );
        for (level, bytes) in levels.iter().enumerate() {
            let (width, height) = self.level_size(level);
            let fits = bytes.len() as u128 == width as u128 * height as u128 * 4;
            require!(fits, "{} bytes are not {width} × {height} pixels of RGBA", bytes.len());
        }
        Ok(())
    }

    /// The columns and rows of a level that depend on those of the full-size image.
    pub fn footprint(&self, [columns, rows]: &[Range<usize>; 2], level: usize) -> [Range<usize>; 2] {
        // In a line of odd size, a pixel of the next level covers three, so one more of them is affected.
        let halve = |range: Range<usize>, size: usize| {
            range.start.saturating_sub(size % 2) / 2..range.end.div_ceil(2).min((size / 2).max(1))
        };
        let mut columns = columns.clone();
        let mut rows = rows.clone();
        for larger in 0..level {
            let (width, height) = self.level_size(larger);
            columns = halve(columns, width);
            rows = halve(rows, height);
        }
        [columns, rows]
    }

    /// Overwrites some columns and rows, and what the mipmaps make of them.
    pub fn write(&mut self, region: &[Range<usize>; 2], rgba: &[u8]) -> Result<(), Invalid> {
        let [columns, rows] = region;
        let (width, height) = self.level_size(0);
        let inside = !columns.is_empty() && !rows.is_empty() && columns.end <= width && rows.end <= height;
        require!(inside, "columns {columns:?} and rows {rows:?} are not part of a texture of {width} × {height}");
        let fits = rgba.len() == columns.len() * rows.len() * 4;
        require!(fits, "{} bytes are not {} × {} pixels of RGBA", rgba.len(), columns.len(), rows.len());
        let srgb = SrgbTables::new(self.color_space);
        for level in 0..self.levels.len() {
            let mut pixels = BytesMut::from(std::mem::take(&mut self.levels[level]));
            if level == 0 {
                for (row, source) in rows.clone().zip(rgba.chunks(columns.len() * 4)) {
                    pixels[(row * width + columns.start) * 4..][..source.len()].copy_from_slice(source);
                }
            } else {
                self.downsample(level, self.footprint(region, level), srgb.as_ref(), &mut pixels);
            }
            self.levels[level] = pixels.freeze();
        }
        Ok(())
    }

    /// Fills part of a level by a box filter over the level before it, in linear light.
    fn downsample(&self, level: usize, [columns, rows]: [Range<usize>; 2], srgb: Option<&SrgbTables>, out: &mut [u8]) {
        let (source_width, source_height) = self.level_size(level - 1);
        let (width, _) = self.level_size(level);
        let (source, _) = self.levels[level - 1].as_chunks::<4>();
        let (out, _) = out.as_chunks_mut::<4>();
        let source_row = |row: usize| &source[row * source_width..][..source_width];
        let halves_exactly = source_width % 2 == 0 && source_height % 2 == 0;
        for row in rows {
            let pixels = columns.clone().zip(&mut out[row * width..][columns.clone()]);
            if halves_exactly {
                let (upper, _) = source_row(2 * row).as_chunks::<2>();
                let (lower, _) = source_row(2 * row + 1).as_chunks::<2>();
                for (column, out) in pixels {
                    let quad = [upper[column][0], upper[column][1], lower[column][0], lower[column][1]];
                    *out = match srgb {
                        Some(srgb) => srgb.mean(quad),
                        None => linear_mean(quad),
                    };
                }
            } else {
                let row_taps = filter_taps(row, source_height);
                for (column, out) in pixels {
                    let column_taps = filter_taps(column, source_width);
                    let taps = row_taps
                        .map(|(y, y_weight)| column_taps.map(|(x, x_weight)| (source_row(y)[x], x_weight * y_weight)));
                    *out = weighted_mean(taps.as_flattened(), srgb);
                }
            }
        }
    }
}

/// The pixels of a line of `size` that lie under a pixel of the next level, with their weights. A line of odd size
/// needs three: leaving its last pixel out would shift the image further at every level.
fn filter_taps(pixel: usize, size: usize) -> [(usize, f32); 3] {
    let half = (size / 2).max(1);
    let parts = if size % 2 == 1 { [half - pixel, half, pixel + 1] } else { [half, half, 0] };
    let total = parts.iter().sum::<usize>() as f32;
    std::array::from_fn(|tap| ((2 * pixel + tap).min(size - 1), parts[tap] as f32 / total))
}

/// The rounded mean of each channel. Each addition sums two channels, in the two halves of an integer.
#[inline]
fn linear_mean(quad: [[u8; 4]; 4]) -> [u8; 4] {
    const LANES: u32 = 0x00FF_00FF;
    const ROUNDING: u32 = 0x0002_0002;
    let mut red_blue = ROUNDING;
    let mut green_alpha = ROUNDING;
    for pixel in quad {
        let pixel = u32::from_le_bytes(pixel);
        red_blue += pixel & LANES;
        green_alpha += (pixel >> 8) & LANES;
    }
    (((red_blue >> 2) & LANES) | (((green_alpha >> 2) & LANES) << 8)).to_le_bytes()
}

/// The mean of pixels whose weights add up to one.
fn weighted_mean(pixels: &[([u8; 4], f32)], srgb: Option<&SrgbTables>) -> [u8; 4] {
    std::array::from_fn(|channel| {
        // Alpha is always linear.
        let srgb = srgb.filter(|_| channel < 3);
        // Starting from a half rounds the sum to the nearest integer.
        let mut sum = 0.5;
        for (pixel, weight) in pixels {
            let byte = pixel[channel];
            let linear = srgb.map_or(byte.into(), |srgb| srgb.to_linear[usize::from(byte)]);
            sum += f32::from(linear) * weight;
        }
        srgb.map_or(sum as u8, |srgb| srgb.to_srgb[sum as usize])
    })
}

/// Look-up tables from sRGB to 12 bits of linear light, and back.
struct SrgbTables {
    to_linear: [u16; 256],
    to_srgb: Vec<u8>,
}

impl SrgbTables {
    /// Linear data needs none.
    fn new(color_space: ColorSpace) -> Option<Self> {
        if color_space == ColorSpace::Linear {
            return None;
        }
        let to_linear: [u16; 256] =
            std::array::from_fn(|byte| (ColorSpace::decode_srgb(byte as u8) * 4095.0 + 0.5) as u16);
        // Each byte takes the linear values up to half-way to the next byte's.
        let mut to_srgb = Vec::with_capacity(4096);
        for (byte, pair) in to_linear.windows(2).enumerate() {
            to_srgb.resize(usize::from(pair[0] + pair[1]) / 2 + 1, byte as u8);
        }
        to_srgb.resize(4096, 255);
        Some(Self { to_linear, to_srgb })
    }

    #[inline]
    fn mean(&self, quad: [[u8; 4]; 4]) -> [u8; 4] {
        let linear_sum = |channel: usize| {
            quad.iter().map(|pixel| usize::from(self.to_linear[usize::from(pixel[channel])])).sum::<usize>()
        };
        let [red, green, blue] = [0, 1, 2].map(|channel| self.to_srgb[(linear_sum(channel) + 2) / 4]);
        [red, green, blue, linear_mean(quad)[3]]
    }
}

impl ColorSpace {
    /// The linear value of an sRGB byte.
    pub fn decode_srgb(byte: u8) -> f32 {
        let value = f32::from(byte) / 255.0;
        if value <= 0.04045 { value / 12.92 } else { libm::powf((value + 0.055) / 1.055, 2.4) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mipmaps_average_light_and_keep_flat_colours() {
        let checker = [[0, 0, 0, 0], [255; 4], [255; 4], [0, 0, 0, 0]].concat();
        assert_eq!(
            TextureDesc::new(2, 2, ColorSpace::Srgb, checker.clone()).unwrap().levels[1],
            [188, 188, 188, 128][..]
        );
        assert_eq!(TextureDesc::new(2, 2, ColorSpace::Linear, checker).unwrap().levels[1], [128; 4][..]);
        for byte in 0..=255 {
            assert_eq!(TextureDesc::new(3, 1, ColorSpace::Srgb, vec![byte; 12]).unwrap().levels[1], [byte; 4][..]);
        }
    }

    #[test]
    fn mipmaps_of_an_odd_size_keep_every_pixel() {
        let line =
            TextureDesc::new(5, 1, ColorSpace::Linear, [0, 0, 100, 0, 250].map(|grey| [grey; 4]).concat()).unwrap();
        assert_eq!(line.levels[1], [[20; 4], [120; 4]].concat());
    }

    #[test]
    fn writing_a_region_equals_starting_afresh() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut texture = TextureDesc::new(37, 11, ColorSpace::Srgb, vec![0; 37 * 11 * 4]).unwrap();
        for _ in 0..200 {
            let region = [37, 11].map(|size| rng.usize(..size)).map(|start| start..start + 1);
            let region =
                [region[0].start..rng.usize(region[0].end..=37), region[1].start..rng.usize(region[1].end..=11)];
            let rgba: Vec<u8> = (0..region[0].len() * region[1].len() * 4).map(|_| rng.u8(..)).collect();
            texture.write(&region, &rgba).unwrap();
            assert_eq!(texture, TextureDesc::new(37, 11, ColorSpace::Srgb, texture.levels[0].clone()).unwrap());
        }
        assert!(texture.write(&[30..38, 0..1], &[0; 32]).is_err());
    }
}
