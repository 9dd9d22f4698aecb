//! The lights that a view needs, and which of them reach each part of it.
//!
//! The view is cut into columns, rows and slices, and each of those has a bit for each light. A pixel is lit by the
//! lights whose bit is set in all three of its own.

use bytemuck::{Pod, Zeroable};
use ridge_data::{Bounds, CameraDesc, LightDesc, LightKind, Mat4, Vec2, Vec3};

use super::culling::Frustum;
use super::scene::Scene;
use super::shadows::{Atlas, is_omnidirectional};
use crate::ViewportDesc;

/// `BINS` in `lighting.wgsl`.
const BINS: usize = 32;

/// A light with no range of its own ends where it is this faint, after the exposure. On white, that is a level of 255.
const FAINTEST: f32 = 0.004;

/// `Light` in `lighting.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Record {
    position: Vec3,
    range: f32,
    direction: Vec3,
    shadow: i32,
    color: Vec3,
    omnidirectional: u32,
    cone: Vec2,
    padding: Vec2,
}

pub(super) struct Lighting {
    pub records: Vec<Record>,
    pub directional: usize,
    pub bins: Vec<u32>,
    pub words_in_bin: usize,
    pub slicing: Vec2,
    pub atlas: Atlas,
}

impl Lighting {
    pub fn new(scene: &Scene, desc: &ViewportDesc, camera: &CameraDesc, aspect: f32) -> Self {
        let (clip_from_world, mut atlas) = (camera.clip_from_world(aspect), Atlas::new(desc.shadow_size));
        let shining = scene.lights.iter().filter(|light| light.intensity * light.color.max_element() > 0.0);
        let (suns, local): (Vec<&LightDesc>, Vec<_>) = shining.partition(|light| light.kind == LightKind::Directional);
        let casters = (desc.shadows && scene.lights.iter().any(|light| light.shadows))
            .then(|| scene.instances.space.bounds())
            .flatten();
        let mut sun = |sun: &LightDesc| {
            casters
                .filter(|_| sun.shadows)
                .and_then(|casters| atlas.add_sun(sun, camera, aspect, desc.shadow_distance, casters))
        };
        let mut records: Vec<_> = suns.iter().map(|light| record(light, 0.0, sun(light))).collect();

        let range = |light: &LightDesc| {
            light.range.unwrap_or_else(|| {
                (light.intensity * light.color.max_element() * desc.exposure / FAINTEST).sqrt().max(1e-4)
            })
        };
        let (frustum, to_view) = (Frustum::new(clip_from_world), camera.pose.inverse());
        let mut local: Vec<_> = local.into_iter().map(|light| (light, range(light))).collect();
        local.retain(|&(light, range)| frustum.meets(Bounds::around(light.pose.translation, Vec3::splat(range))));
        // If there are too few tiles for all the shadows, the nearest lights get them.
        let distance = |light: &LightDesc| light.pose.translation.distance_squared(camera.pose.translation);
        local.sort_by(|a, b| distance(a.0).total_cmp(&distance(b.0)));

        let reaches: Vec<_> = local
            .iter()
            .map(|&(light, range)| Bounds::around(to_view * light.pose.translation, Vec3::splat(range)))
            .collect();
        let deepest = reaches.iter().map(|reach| -reach.min.z).fold(1e-6, f32::max).min(camera.far).max(1e-6);
        let shallowest = camera.near.clamp(deepest / 256.0, deepest / 2.0);
        let scale = BINS as f32 / (deepest / shallowest).log2();
        let (slicing, words_in_bin) = (Vec2::new(scale, -shallowest.log2() * scale), local.len().div_ceil(32));
        let (mut bins, lens) = (vec![0; 3 * BINS * words_in_bin], clip_from_world * Mat4::from(camera.pose.matrix()));
        for (at, (&(light, range), reach)) in local.iter().zip(reaches).enumerate() {
            records.push(record(
                light,
                range,
                casters.filter(|_| light.shadows).and_then(|_| atlas.add_local(light, range)),
            ));
            let ahead = Bounds { max: reach.max.with_z(reach.max.z.min(-camera.near)), ..reach };
            let bin = |corner: Vec3| {
                let across = (lens.project_point3(corner).truncate() * Vec2::new(0.5, -0.5) + 0.5) * BINS as f32;
                across.extend((-corner.z).max(1e-12).log2() * slicing.x + slicing.y)
            };
            let covered = Bounds::of(ahead.corners().map(bin)).expect("a box has corners");
            for axis in 0..3 {
                let [from, to] = [covered.min[axis], covered.max[axis]].map(|end| (end as usize).min(BINS - 1));
                (from..=to).for_each(|bin| bins[(axis * BINS + bin) * words_in_bin + at / 32] |= 1 << (at % 32));
            }
        }
        Self { records, directional: suns.len(), bins, words_in_bin, slicing, atlas }
    }
}

fn record(light: &LightDesc, range: f32, shadow: Option<usize>) -> Record {
    let cone = match light.kind {
        LightKind::Spot { inner, outer } => Vec2::new(1.0, -outer.cos()) / (inner.cos() - outer.cos()).max(1e-3),
        _ => Vec2::Y,
    };
    Record {
        position: light.pose.translation,
        range,
        direction: light.pose.rotation * Vec3::NEG_Z,
        shadow: shadow.map_or(-1, |first| first as i32),
        color: light.color * light.intensity,
        omnidirectional: is_omnidirectional(light).into(),
        cone,
        padding: Vec2::ZERO,
    }
}
