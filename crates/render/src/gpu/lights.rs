//! The lights that a view needs, and which of them reach each part of it.
//!
//! The view is cut into columns, rows and depth slices, and each of those bins has a bit for each point or spot light.
//! A pixel is lit by the lights whose bit is set in all three of its own bins.

use bytemuck::{Pod, Zeroable};
use ridge_data::{Bounds, CameraDesc, LightDesc, LightKind, Mat4, Vec2, Vec3};

use super::culling::Frustum;
use super::scene::GpuScene;
use super::shadows::{ShadowAtlas, is_omnidirectional};
use crate::viewport::{Shading, ViewportDesc};

/// `BINS` in `lighting.wgsl`: the number of columns, of rows and of slices.
const BINS: usize = 32;

/// A light with no range of its own ends where it is this faint after the exposure: on white, one level in 255.
const CUTOFF_INTENSITY: f32 = 0.004;

/// `Light` in `lighting.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct GpuLight {
    position: Vec3,
    range: f32,
    direction: Vec3,
    shadow: i32,
    color: Vec3,
    omnidirectional: u32,
    cone: Vec2,
    padding: Vec2,
}

impl GpuLight {
    fn new(light: &LightDesc, range: f32, first_shadow_map: Option<usize>) -> Self {
        let cone = match light.kind {
            LightKind::Spot { inner, outer } => Vec2::new(1.0, -outer.cos()) / (inner.cos() - outer.cos()).max(1e-3),
            _ => Vec2::Y,
        };
        Self {
            position: light.pose.translation,
            range,
            direction: light.pose.rotation * Vec3::NEG_Z,
            shadow: first_shadow_map.map_or(-1, |first| first as i32),
            color: light.color * light.intensity,
            omnidirectional: is_omnidirectional(light).into(),
            cone,
            padding: Vec2::ZERO,
        }
    }
}

/// A point or spot light, with the distance at which it ends.
struct LocalLight<'a> {
    desc: &'a LightDesc,
    range: f32,
}

pub(super) struct ViewLights {
    /// The directional lights come first.
    pub records: Vec<GpuLight>,
    pub directional_count: usize,
    pub bins: LightBins,
    pub atlas: ShadowAtlas,
}

impl ViewLights {
    pub fn new(scene: &GpuScene, desc: &ViewportDesc, camera: &CameraDesc, aspect: f32) -> Self {
        let wants_shadows =
            desc.shadows && desc.shading == Shading::Lit && scene.lights.iter().any(|light| light.shadows);
        let casters = if wants_shadows { scene.instances.culling.bounds() } else { None };
        let mut atlas = ShadowAtlas::new(desc.shadow_size);
        let mut records = Vec::new();

        for sun in scene.lights.iter().filter(|light| light.kind == LightKind::Directional) {
            if peak_intensity(sun) > 0.0 {
                let shadow = match casters {
                    Some(casters) if sun.shadows => atlas.add_sun(sun, camera, aspect, desc.shadow_distance, casters),
                    _ => None,
                };
                records.push(GpuLight::new(sun, 0.0, shadow));
            }
        }
        let directional_count = records.len();

        let clip_from_world = camera.clip_from_world(aspect);
        let local = local_lights_in_view(&scene.lights, desc.exposure, camera, &Frustum::new(clip_from_world));
        for light in &local {
            let casts_shadows = casters.is_some() && light.desc.shadows;
            let shadow = if casts_shadows { atlas.add_local(light.desc, light.range) } else { None };
            records.push(GpuLight::new(light.desc, light.range, shadow));
        }
        Self { records, directional_count, bins: LightBins::new(&local, camera, clip_from_world), atlas }
    }
}

fn peak_intensity(light: &LightDesc) -> f32 {
    light.intensity * light.color.max_element()
}

/// The nearest come first, so that they get the shadow tiles if there are too few for all.
fn local_lights_in_view<'a>(
    lights: &'a [LightDesc],
    exposure: f32,
    camera: &CameraDesc,
    frustum: &Frustum,
) -> Vec<LocalLight<'a>> {
    let mut in_view = Vec::new();
    for desc in lights.iter().filter(|light| light.kind != LightKind::Directional && peak_intensity(light) > 0.0) {
        let range = desc.range.unwrap_or_else(|| (peak_intensity(desc) * exposure / CUTOFF_INTENSITY).sqrt().max(1e-4));
        if frustum.intersects(Bounds::around(desc.pose.translation, Vec3::splat(range))) {
            in_view.push(LocalLight { desc, range });
        }
    }
    let distance = |light: &LocalLight| light.desc.pose.translation.distance_squared(camera.pose.translation);
    in_view.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
    in_view
}

pub(super) struct LightBins {
    /// The bit sets of the columns, then of the rows, and then of the slices.
    pub words: Vec<u32>,
    pub words_per_bin: usize,
    /// A depth's slice is its base-2 logarithm times this scale, plus the bias.
    pub slice_scale: f32,
    pub slice_bias: f32,
}

impl LightBins {
    fn new(lights: &[LocalLight], camera: &CameraDesc, clip_from_world: Mat4) -> Self {
        let view_from_world = camera.pose.inverse();
        let clip_from_view = clip_from_world * Mat4::from(camera.pose.matrix());
        let view_bounds: Vec<_> = lights
            .iter()
            .map(|light| Bounds::around(view_from_world * light.desc.pose.translation, Vec3::splat(light.range)))
            .collect();
        let far = view_bounds.iter().map(|bounds| -bounds.min.z).fold(1e-6, f32::max).min(camera.far).max(1e-6);
        let near = camera.near.clamp(far / 256.0, far / 2.0);
        let slice_scale = BINS as f32 / (far / near).log2();
        let slice_bias = -near.log2() * slice_scale;
        let bin_coordinates = |point: Vec3| {
            let on_screen =
                (clip_from_view.project_point3(point).truncate() * Vec2::new(0.5, -0.5) + 0.5) * BINS as f32;
            on_screen.extend((-point.z).max(1e-12).log2() * slice_scale + slice_bias)
        };

        let words_per_bin = lights.len().div_ceil(32);
        let mut words = vec![0; 3 * BINS * words_per_bin];
        for (light, mut bounds) in view_bounds.into_iter().enumerate() {
            // Only the part beyond the near plane can be projected.
            bounds.max.z = bounds.max.z.min(-camera.near);
            let covered = Bounds::of(bounds.corners().map(bin_coordinates)).expect("a box has corners");
            for axis in 0..3 {
                let first = (covered.min[axis] as usize).min(BINS - 1);
                let last = (covered.max[axis] as usize).min(BINS - 1);
                for bin in first..=last {
                    words[(axis * BINS + bin) * words_per_bin + light / 32] |= 1 << (light % 32);
                }
            }
        }
        Self { words, words_per_bin, slice_scale, slice_bias }
    }
}
