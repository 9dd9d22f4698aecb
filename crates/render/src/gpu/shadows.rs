//! Shadow maps, and their places in one atlas: the sun's four cascades in a square, and below it tiles a quarter as
//! wide for spot and point lights.

use std::f32::consts::FRAC_PI_2;

use bytemuck::{Pod, Zeroable};
use ridge_data::{Bounds, CameraDesc, LightDesc, LightKind, Mat4, Pose, Projection, Vec2, Vec3, Vec4};

const CASCADES: usize = 4;
const TILES_IN_ROW: u32 = 8;
/// A spot light takes one, and a point light six.
const MAX_TILES: u32 = 64;

/// `ShadowMap` in `lighting.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct ShadowMap {
    pub clip_from_world: Mat4,
    /// In pixels until the atlas is closed, and then as shares of it.
    pub place: Vec4,
    grain: Vec4,
}

pub(super) struct Atlas {
    pub maps: Vec<ShadowMap>,
    pub cascade_ends: Vec4,
    size: u32,
    sun_rows: u32,
    tiles: u32,
}

impl Atlas {
    pub fn new(size: u32) -> Self {
        Self { maps: Vec::new(), cascade_ends: Vec4::ZERO, size: size & !3, sun_rows: 0, tiles: 0 }
    }

    pub fn pixels(&self) -> [u32; 2] {
        [2 * self.size, self.sun_rows + self.tiles.div_ceil(TILES_IN_ROW) * (self.size / 4)]
    }

    /// The maps as the shader takes them.
    pub fn closed(&self) -> Vec<ShadowMap> {
        let [width, height] = self.pixels().map(|side| side as f32);
        self.maps
            .iter()
            .map(|map| ShadowMap { place: map.place / Vec4::new(width, height, width, height), ..*map })
            .collect()
    }

    /// Adds cascades for the first sun, before any other light, and returns the first of them.
    ///
    /// Each is fitted to a sphere round its slice of the view and moves by whole pixels, so the edges of shadows keep
    /// still as the camera turns and travels.
    pub fn add_sun(
        &mut self,
        sun: &LightDesc,
        camera: &CameraDesc,
        aspect: f32,
        distance: f32,
        casters: Bounds,
    ) -> Option<usize> {
        let (near, far) = (camera.near, camera.far.min(distance));
        if !self.maps.is_empty() || far <= near {
            return None;
        }
        let spread = camera.half_extent(aspect).length();
        let perspective = matches!(camera.projection, Projection::Perspective { .. });
        let split = |at: usize| {
            let share = at as f32 / CASCADES as f32;
            let even = near + (far - near) * share;
            if perspective { 0.15 * even + 0.85 * near * (far / near).powf(share) } else { even }
        };
        let to_light = Pose::new(Vec3::ZERO, sun.pose.rotation).inverse();
        let top = casters.transformed(&to_light.matrix()).max.z;
        for at in 0..CASCADES {
            let (from, to) = (split(at), split(at + 1));
            let (middle, rim) = if perspective {
                (((from + to) / 2.0 * (1.0 + spread * spread)).min(to), spread * to)
            } else {
                ((from + to) / 2.0, spread)
            };
            let radius = Vec2::new(to - middle, rim).length() * (1.0 + 8.0 / self.size as f32);
            let (grain, center) = (2.0 * radius / self.size as f32, to_light * (camera.pose * (Vec3::NEG_Z * middle)));
            let eye = ((center.truncate() / grain).round() * grain).extend(center.z);
            let (pose, projection) =
                (to_light.inverse() * Pose::from(eye), Projection::Orthographic { height: 2.0 * radius });
            // It reaches back towards the sun as far as anything that could cast a shadow into it.
            let lens = CameraDesc { pose, projection, near: (center.z - top).min(0.0) - radius, far: radius };
            self.add(&lens, [at as u32 % 2 * self.size, at as u32 / 2 * self.size], self.size);
            self.cascade_ends[at] = to;
        }
        self.sun_rows = 2 * self.size;
        Some(0)
    }

    /// Adds the maps of a spot or point light if they fit, and returns the first of them.
    pub fn add_local(&mut self, light: &LightDesc, range: f32) -> Option<usize> {
        let (first, tile) = (self.maps.len(), self.size / 4);
        let lens = |pose, fov| CameraDesc {
            pose,
            projection: Projection::Perspective { fov },
            near: range * 1e-4,
            far: range,
        };
        let position = light.pose.translation;
        // A little over the angle that is needed, so that the filter has pixels beyond the edge.
        let wider = |angle: f32| 2.0 * ((angle / 2.0).tan() * (1.0 + 12.0 / tile as f32)).atan();
        let lenses: Vec<_> = match light.kind {
            LightKind::Spot { outer, .. } if !is_omnidirectional(light) => vec![lens(light.pose, wider(2.0 * outer))],
            _ => {
                let faces = Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]);
                faces
                    .map(|face| {
                        lens(Pose::new(position, Pose::looking_at(Vec3::ZERO, face).rotation), wider(FRAC_PI_2))
                    })
                    .collect()
            }
        };
        if self.tiles + lenses.len() as u32 > MAX_TILES {
            return None;
        }
        for lens in lenses {
            self.add(&lens, [self.tiles % TILES_IN_ROW * tile, self.sun_rows + self.tiles / TILES_IN_ROW * tile], tile);
            self.tiles += 1;
        }
        Some(first)
    }

    fn add(&mut self, lens: &CameraDesc, [x, y]: [u32; 2], size: u32) {
        let (place, grain) =
            (Vec4::from([x, y, size, size].map(|pixels| pixels as f32)), 2.0 * lens.half_extent(1.0).y / size as f32);
        self.maps.push(ShadowMap { clip_from_world: lens.clip_from_world(1.0), place, grain: Vec4::splat(grain) });
    }
}

/// Whether a local light needs a map for each face of a cube. A very wide spot does too.
pub(super) fn is_omnidirectional(light: &LightDesc) -> bool {
    !matches!(light.kind, LightKind::Spot { outer: ..1.25, .. })
}
