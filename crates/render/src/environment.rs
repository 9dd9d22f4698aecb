//! A panorama as a prefiltered cube map, whose smaller levels are blurred for rougher surfaces.
//!
//! A level of `n` pixels a side is for a roughness of √(8 / n), so its lobe is always a few pixels wide. The last
//! level, of 8, has a cosine lobe, and so is also the diffuse light.

use std::f32::consts::{PI, TAU};

use half::f16;
use ridge_data::{Invalid, Panorama, Vec2, Vec3};

const SMALLEST_SIZE: usize = 8;
const LARGEST_SIZE: usize = 1024;

/// Above this size the lobe is no wider than a plain mipmap's blur, as seen on any curved surface.
const LARGEST_FILTERED_SIZE: usize = 128;

/// The most that a half-float texture can hold. Every level is made from light clamped to this, so that all agree.
const MAX_RADIANCE: Vec3 = Vec3::splat(f16::MAX.to_f32_const());

/// The levels from the largest down, each as six faces of RGBA.
pub(crate) struct Cubemap {
    pub size: u32,
    pub levels: Vec<Vec<[f16; 4]>>,
}

impl Cubemap {
    pub fn from_panorama(panorama: &Panorama) -> Result<Self, Invalid> {
        panorama.check()?;
        let width = panorama.width as usize;
        let height = panorama.height() as usize;
        let pixel = |x: usize, y: usize| panorama.pixels[y.min(height - 1) * width + x % width].min(MAX_RADIANCE);
        let radiance = |direction: Vec3| {
            let uv = Vec2::new(1.5 + direction.z.atan2(direction.x) / TAU, direction.y.clamp(-1.0, 1.0).acos() / PI);
            bilinear(uv * Vec2::new(width as f32, height as f32), pixel)
        };
        let size = (width / 4).next_power_of_two().clamp(64, LARGEST_SIZE);
        // A sun is a few pixels wide, and one sample in each would misjudge its power, so small maps are supersampled.
        let base = if size < LARGEST_SIZE {
            CubeLevel::from_fn(2 * size, radiance).halved()
        } else {
            CubeLevel::from_fn(size, radiance)
        };
        Ok(Self::prefiltered(base))
    }

    /// A clear day: blue overhead, pale at the horizon, and warm grey below. Its sun is left to a light.
    pub fn daylight() -> Self {
        const ZENITH: Vec3 = Vec3::new(0.22, 0.36, 0.66);
        const HORIZON: Vec3 = Vec3::new(0.62, 0.68, 0.74);
        const GROUND: Vec3 = Vec3::new(0.26, 0.25, 0.24);
        Self::prefiltered(CubeLevel::from_fn(64, |direction| {
            let (pole_color, falloff) = if direction.y > 0.0 { (ZENITH, 3.0) } else { (GROUND, 5.0) };
            HORIZON.lerp(pole_color, 1.0 - (-falloff * direction.y.abs().powf(1.3)).exp())
        }))
    }

    fn prefiltered(base: CubeLevel) -> Self {
        let base_size = base.size;
        let mipmaps: Vec<CubeLevel> =
            std::iter::successors(Some(base), |level| (level.size > 1).then(|| level.halved())).collect();
        let mipmaps_kept = &mipmaps[..mipmaps.len() - SMALLEST_SIZE.ilog2() as usize];
        let smallest = mipmaps_kept.last().expect("the base is larger than the smallest level");

        let mut levels = Vec::new();
        for mipmap in mipmaps_kept {
            levels.push(if mipmap.size == base_size || mipmap.size > LARGEST_FILTERED_SIZE {
                mipmap.to_half_floats()
            } else if mipmap.size <= 2 * SMALLEST_SIZE {
                convolve(mipmap.size, smallest).to_half_floats()
            } else {
                importance_sample(mipmap.size, &mipmaps).to_half_floats()
            });
        }
        Self { size: base_size as u32, levels }
    }
}

/// The square of the roughness that a level of this size is for.
fn ggx_alpha(size: usize) -> f32 {
    SMALLEST_SIZE as f32 / size as f32
}

/// GGX's distribution of normals, without its constant factor.
fn ggx_distribution(cosine_squared: f32, alpha: f32) -> f32 {
    (cosine_squared * (alpha * alpha - 1.0) + 1.0).powi(-2)
}

/// Filters by summing every pixel of a small source, which leaves no noise from a sun.
fn convolve(size: usize, source: &CubeLevel) -> CubeLevel {
    let mut texels = Vec::new();
    for (index, &color) in source.pixels.iter().enumerate() {
        let (direction, distance) = pixel_center(source.size, index).normalize_and_length();
        // A pixel's solid angle falls with the cube of its distance from the centre of the cube.
        let solid_angle = distance.powi(-3);
        texels.push((direction, solid_angle, color));
    }
    CubeLevel::from_fn(size, |normal| {
        let mut sum = Vec3::ZERO;
        let mut total_weight = 0.0;
        for &(direction, solid_angle, color) in &texels {
            let cosine = normal.dot(direction);
            if cosine > 0.0 {
                let weight = solid_angle * cosine * ggx_distribution((1.0 + cosine) / 2.0, ggx_alpha(size));
                sum += color * weight;
                total_weight += weight;
            }
        }
        sum / total_weight
    })
}

/// One sample of a GGX lobe round +Z.
struct LobeSample<'a> {
    direction: Vec3,
    /// The mipmap whose pixels are as large as the sample's share of the lobe.
    source: &'a CubeLevel,
}

/// Samples a lobe along a spiral, and leaves out the samples below the horizon.
fn lobe_samples(alpha: f32, count: usize, mipmaps: &[CubeLevel]) -> Vec<LobeSample<'_>> {
    const GOLDEN_ANGLE: f32 = 2.399_963;
    let mut samples = Vec::new();
    for index in 0..count {
        let quantile = (index as f32 + 0.5) / count as f32;
        let cosine_squared = (1.0 - quantile) / (1.0 + (alpha * alpha - 1.0) * quantile);
        let z = 2.0 * cosine_squared - 1.0;
        let solid_angle = 4.0 * PI / (count as f32 * alpha * alpha * ggx_distribution(cosine_squared, alpha));
        let source = mipmaps.iter().find(|mipmap| 2.0 * TAU / mipmap.pixels.len() as f32 >= solid_angle / 2.0);
        if let Some(source) = source
            && z > 0.0
        {
            let direction = (Vec2::from_angle(index as f32 * GOLDEN_ANGLE) * (1.0 - z * z).sqrt()).extend(z);
            samples.push(LobeSample { direction, source });
        }
    }
    samples
}

/// Filters by importance sampling of the mipmaps.
fn importance_sample(size: usize, mipmaps: &[CubeLevel]) -> CubeLevel {
    let samples = lobe_samples(ggx_alpha(size), 4096 / size, mipmaps);
    let total_weight: f32 = samples.iter().map(|sample| sample.direction.z).sum();
    CubeLevel::from_fn(size, |normal| {
        let (tangent, bitangent) = normal.any_orthonormal_pair();
        let mut sum = Vec3::ZERO;
        for LobeSample { direction, source } in &samples {
            sum += source.sample(tangent * direction.x + bitangent * direction.y + normal * direction.z) * direction.z;
        }
        sum / total_weight
    })
}

/// `position` is in pixels, whose centres are at halves.
fn bilinear(position: Vec2, pixel: impl Fn(usize, usize) -> Vec3) -> Vec3 {
    let position = (position - 0.5).max(Vec2::ZERO);
    let x = position.x as usize;
    let y = position.y as usize;
    let row = |y| pixel(x, y).lerp(pixel(x + 1, y), position.x - x as f32);
    row(y).lerp(row(y + 1), position.y - y as f32)
}

/// The axes of a face of a cube map.
struct FaceAxes {
    outward: Vec3,
    right: Vec3,
    down: Vec3,
}

/// The faces in the order of a cube texture.
const FACES: [FaceAxes; 6] = [
    FaceAxes { outward: Vec3::X, right: Vec3::NEG_Z, down: Vec3::NEG_Y },
    FaceAxes { outward: Vec3::NEG_X, right: Vec3::Z, down: Vec3::NEG_Y },
    FaceAxes { outward: Vec3::Y, right: Vec3::X, down: Vec3::Z },
    FaceAxes { outward: Vec3::NEG_Y, right: Vec3::X, down: Vec3::NEG_Z },
    FaceAxes { outward: Vec3::Z, right: Vec3::X, down: Vec3::NEG_Y },
    FaceAxes { outward: Vec3::NEG_Z, right: Vec3::NEG_X, down: Vec3::NEG_Y },
];

/// The centre of a pixel of a level, on a cube from -1 to 1. The size is a power of two, so shifts do the division.
fn pixel_center(size: usize, index: usize) -> Vec3 {
    let column = index & (size - 1);
    let row = (index >> size.ilog2()) & (size - 1);
    let face = &FACES[index >> (2 * size.ilog2())];
    let coordinate = |pixel: usize| (2 * pixel + 1) as f32 / size as f32 - 1.0;
    face.outward + face.right * coordinate(column) + face.down * coordinate(row)
}

/// Six square faces, one below the other.
struct CubeLevel {
    size: usize,
    pixels: Vec<Vec3>,
}

impl CubeLevel {
    fn from_fn(size: usize, radiance: impl Fn(Vec3) -> Vec3) -> Self {
        let pixels = (0..6 * size * size).map(|index| radiance(pixel_center(size, index).normalize())).collect();
        Self { size, pixels }
    }

    /// The next mipmap, by a box filter.
    fn halved(&self) -> Self {
        let size = self.size / 2;
        let mean = |index: usize| {
            let top_left = index / size * 2 * self.size + index % size * 2;
            let corners = [top_left, top_left + 1, top_left + self.size, top_left + self.size + 1];
            corners.iter().map(|&corner| self.pixels[corner]).sum::<Vec3>() / 4.0
        };
        Self { size, pixels: (0..6 * size * size).map(mean).collect() }
    }

    fn sample(&self, direction: Vec3) -> Vec3 {
        let axis = direction.abs().max_position();
        let face = 2 * axis + usize::from(direction[axis] < 0.0);
        let uv = Vec2::new(direction.dot(FACES[face].right), direction.dot(FACES[face].down)) / direction[axis].abs();
        let last = self.size - 1;
        let pixel = |x: usize, y: usize| self.pixels[(face * self.size + y.min(last)) * self.size + x.min(last)];
        bilinear((uv + 1.0) * (self.size as f32 / 2.0), pixel)
    }

    fn to_half_floats(&self) -> Vec<[f16; 4]> {
        self.pixels.iter().map(|pixel| pixel.min(MAX_RADIANCE).extend(1.0).to_array().map(f16::from_f32)).collect()
    }
}
