//! A panorama as a cube map whose smaller levels are blurred for rougher surfaces.
//!
//! A level of `n` pixels a side is for a roughness of √(8 / n), so its lobe is always a few pixels wide. The last
//! level, of 8, has a cosine lobe, and so is also the diffuse light.

use std::f32::consts::{PI, TAU};

use half::f16;
use ridge_data::{Invalid, Panorama, Vec2, Vec3};

const SMALLEST: usize = 8;

/// What a half-float texture can hold. Every level is made from light cut to this, so that all agree.
const BRIGHTEST: Vec3 = Vec3::splat(f16::MAX.to_f32_const());

/// Above this size the lobe is no wider than a plain mipmap's blur, as seen on any curved surface.
const LARGEST_FILTERED: usize = 128;

/// The levels from the largest down, each as six faces of RGBA.
pub(crate) struct Cubemap {
    pub size: u32,
    pub levels: Vec<Vec<[f16; 4]>>,
}

impl Cubemap {
    pub fn from_panorama(panorama: &Panorama) -> Result<Self, Invalid> {
        panorama.check()?;
        let (width, height) = (panorama.width as usize, panorama.height() as usize);
        let size = (width / 4).next_power_of_two().clamp(64, 1024);
        let pixel = |x: usize, y: usize| panorama.pixels[y.min(height - 1) * width + x % width].min(BRIGHTEST);
        let radiance = |direction: Vec3| {
            let uv = Vec2::new(1.5 + direction.z.atan2(direction.x) / TAU, direction.y.clamp(-1.0, 1.0).acos() / PI);
            bilinear(uv * Vec2::new(width as f32, height as f32), pixel)
        };
        // A sun is a few pixels wide, and one sample in each would misjudge its power.
        let faces =
            if size < 1024 { Faces::from_fn(2 * size, radiance).halved() } else { Faces::from_fn(size, radiance) };
        Ok(Self::filtered(faces))
    }

    /// A clear day: blue overhead, pale at the horizon, and warm grey below. Its sun is left to a light.
    pub fn daylight() -> Self {
        let (zenith, horizon, ground) =
            (Vec3::new(0.22, 0.36, 0.66), Vec3::new(0.62, 0.68, 0.74), Vec3::new(0.26, 0.25, 0.24));
        Self::filtered(Faces::from_fn(64, |direction| {
            let (far, rate) = if direction.y > 0.0 { (zenith, 3.0) } else { (ground, 5.0) };
            horizon.lerp(far, 1.0 - (-rate * direction.y.abs().powf(1.3)).exp())
        }))
    }

    fn filtered(base: Faces) -> Self {
        let chain: Vec<Faces> =
            std::iter::successors(Some(base), |faces| (faces.size > 1).then(|| faces.halved())).collect();
        let level = |(at, plain): (usize, &Faces)| match plain.size {
            size if at == 0 || size > LARGEST_FILTERED => plain.to_halves(),
            size if size <= 2 * SMALLEST => {
                convolve(size, &chain[chain.len() - 1 - SMALLEST.ilog2() as usize]).to_halves()
            }
            size => sample_lobe(size, &chain).to_halves(),
        };
        Self {
            size: chain[0].size as u32,
            levels: chain.iter().take_while(|faces| faces.size >= SMALLEST).enumerate().map(level).collect(),
        }
    }
}

/// GGX's density of normals, but for a constant factor.
fn lobe(cosine_squared: f32, alpha: f32) -> f32 {
    (cosine_squared * (alpha * alpha - 1.0) + 1.0).powi(-2)
}

/// Sums every pixel of a small source, which leaves no noise from a sun.
fn convolve(size: usize, source: &Faces) -> Faces {
    // A pixel's solid angle falls with the cube of its distance from the centre.
    let pixels: Vec<_> = (0..source.pixels.len())
        .map(|at| source.point(at).normalize_and_length())
        .map(|(unit, far)| (unit, far.powi(-3)))
        .collect();
    Faces::from_fn(size, |normal| {
        let (mut sum, mut total) = (Vec3::ZERO, 0.0);
        for (&(direction, area), &color) in pixels.iter().zip(&source.pixels) {
            let cosine = normal.dot(direction);
            if cosine > 0.0 {
                let weight = area * cosine * lobe((1.0 + cosine) / 2.0, SMALLEST as f32 / size as f32);
                (sum, total) = (sum + color * weight, total + weight);
            }
        }
        sum / total
    })
}

/// Samples the lobe along a spiral, each sample from the mipmap whose pixels are as large as its share of the lobe.
fn sample_lobe(size: usize, chain: &[Faces]) -> Faces {
    const GOLDEN_ANGLE: f32 = 2.399_963;
    let (alpha, count) = (SMALLEST as f32 / size as f32, 4096 / size);
    let sample = |at: usize| {
        let share = (at as f32 + 0.5) / count as f32;
        let cosine_squared = (1.0 - share) / (1.0 + (alpha * alpha - 1.0) * share);
        let height = 2.0 * cosine_squared - 1.0;
        let area = 4.0 * PI / (count as f32 * alpha * alpha * lobe(cosine_squared, alpha));
        let source = chain.iter().find(|faces| 2.0 * TAU / faces.pixels.len() as f32 >= area / 2.0)?;
        (height > 0.0).then(|| {
            ((Vec2::from_angle(at as f32 * GOLDEN_ANGLE) * (1.0 - height * height).sqrt()).extend(height), source)
        })
    };
    let samples: Vec<_> = (0..count).filter_map(sample).collect();
    let total: f32 = samples.iter().map(|(local, _)| local.z).sum();
    Faces::from_fn(size, |normal| {
        let (across, along) = normal.any_orthonormal_pair();
        samples
            .iter()
            .map(|(local, source)| source.sample(across * local.x + along * local.y + normal * local.z) * local.z)
            .sum::<Vec3>()
            / total
    })
}

/// `at` is in pixels, whose centres are at halves.
fn bilinear(at: Vec2, pixel: impl Fn(usize, usize) -> Vec3) -> Vec3 {
    let at = (at - 0.5).max(Vec2::ZERO);
    let (x, y) = (at.x as usize, at.y as usize);
    let row = |y| pixel(x, y).lerp(pixel(x + 1, y), at.x - x as f32);
    row(y).lerp(row(y + 1), at.y - y as f32)
}

struct Faces {
    size: usize,
    pixels: Vec<Vec3>,
}

/// For each face, in the order of a cube texture: outwards, along a row, and down the rows.
const AXES: [[Vec3; 3]; 6] = [
    [Vec3::X, Vec3::NEG_Z, Vec3::NEG_Y],
    [Vec3::NEG_X, Vec3::Z, Vec3::NEG_Y],
    [Vec3::Y, Vec3::X, Vec3::Z],
    [Vec3::NEG_Y, Vec3::X, Vec3::NEG_Z],
    [Vec3::Z, Vec3::X, Vec3::NEG_Y],
    [Vec3::NEG_Z, Vec3::NEG_X, Vec3::NEG_Y],
];

impl Faces {
    fn from_fn(size: usize, radiance: impl Fn(Vec3) -> Vec3) -> Self {
        let mut faces = Self { size, pixels: Vec::new() };
        faces.pixels = (0..6 * size * size).map(|at| radiance(faces.point(at).normalize())).collect();
        faces
    }

    /// The centre of a pixel, on a cube from -1 to 1.
    fn point(&self, at: usize) -> Vec3 {
        let (row, column) = (at >> self.size.ilog2(), at & (self.size - 1));
        let ([out, right, down], along) =
            (AXES[row >> self.size.ilog2()], |step: usize| (2 * step + 1) as f32 / self.size as f32 - 1.0);
        out + right * along(column) + down * along(row & (self.size - 1))
    }

    fn halved(&self) -> Self {
        let size = self.size / 2;
        let mean = |at: usize| {
            [0, 1, self.size, self.size + 1]
                .iter()
                .map(|step| self.pixels[at / size * 2 * self.size + at % size * 2 + step])
                .sum::<Vec3>()
                / 4.0
        };
        Self { size, pixels: (0..6 * size * size).map(mean).collect() }
    }

    fn sample(&self, direction: Vec3) -> Vec3 {
        let axis = direction.abs().max_position();
        let face = 2 * axis + usize::from(direction[axis] < 0.0);
        let uv = Vec2::new(direction.dot(AXES[face][1]), direction.dot(AXES[face][2])) / direction[axis].abs();
        bilinear((uv + 1.0) * (self.size as f32 / 2.0), |x, y| {
            self.pixels[(face * self.size + y.min(self.size - 1)) * self.size + x.min(self.size - 1)]
        })
    }

    fn to_halves(&self) -> Vec<[f16; 4]> {
        self.pixels.iter().map(|pixel| pixel.min(BRIGHTEST).extend(1.0).to_array().map(f16::from_f32)).collect()
    }
}
