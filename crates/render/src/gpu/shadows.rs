//! Shadow maps, and their rectangles in one atlas: the sun's four cascades in a square, and below it tiles a quarter as
//! wide for spot and point lights.

use std::f32::consts::FRAC_PI_2;

use bytemuck::{Pod, Zeroable};
use ridge_data::{Bounds, CameraDesc, LightDesc, LightKind, Mat4, Pose, Projection, Vec2, Vec3, Vec4};

const CASCADES: usize = 4;
const TILES_PER_ROW: u32 = 8;
/// A spot light takes one tile, and a point light six.
const MAX_TILES: u32 = 64;

/// `ShadowMap` in `lighting.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct ShadowMapRecord {
    pub clip_from_world: Mat4,
    /// The corner and the size in the atlas. They are in pixels, except in [`ShadowAtlas::normalized_maps`].
    pub rect: Vec4,
    /// The width of a texel in the world, at a `w` of 1.
    texel_size: Vec4,
}

pub(super) struct ShadowAtlas {
    pub maps: Vec<ShadowMapRecord>,
    /// How far from the camera each cascade reaches.
    pub cascade_ends: Vec4,
    /// The pixels along a side of one cascade.
    cascade_size: u32,
    /// The rows of pixels that the cascades take. It is zero if no sun casts shadows.
    cascade_rows: u32,
    tiles_used: u32,
}

impl ShadowAtlas {
    pub fn new(cascade_size: u32) -> Self {
        let cascade_size = cascade_size / 4 * 4;
        Self { maps: Vec::new(), cascade_ends: Vec4::ZERO, cascade_size, cascade_rows: 0, tiles_used: 0 }
    }

    /// The width and height in pixels.
    pub fn size(&self) -> [u32; 2] {
        [2 * self.cascade_size, self.cascade_rows + self.tiles_used.div_ceil(TILES_PER_ROW) * self.tile_size()]
    }

    /// The maps with their rectangles in texture coordinates, as the shader takes them.
    pub fn normalized_maps(&self) -> Vec<ShadowMapRecord> {
        let [width, height] = self.size().map(|side| side as f32);
        let scale = Vec4::new(width, height, width, height);
        self.maps.iter().map(|map| ShadowMapRecord { rect: map.rect / scale, ..*map }).collect()
    }

    /// Adds cascades for the first sun, before any other light, and returns the index of the first of them.
    ///
    /// Each is fitted to a sphere round its slice of the view and moves by whole texels, so the edges of shadows keep
    /// still as the camera turns and travels.
    pub fn add_sun(
        &mut self,
        sun: &LightDesc,
        camera: &CameraDesc,
        aspect: f32,
        distance: f32,
        casters: Bounds,
    ) -> Option<usize> {
        let far = camera.far.min(distance);
        if !self.maps.is_empty() || far <= camera.near {
            return None;
        }
        let size = self.cascade_size;
        let light_from_world = Pose::new(Vec3::ZERO, sun.pose.rotation).inverse();
        let nearest_caster = casters.transformed(&light_from_world.matrix()).max.z;
        for cascade in 0..CASCADES {
            let start = split_depth(camera, far, cascade);
            let end = split_depth(camera, far, cascade + 1);
            let (center_depth, tight_radius) = sphere_round_slice(camera, aspect, start, end);
            let radius = tight_radius * (1.0 + 8.0 / size as f32);
            let texel_size = 2.0 * radius / size as f32;
            let center = light_from_world * (camera.pose * (Vec3::NEG_Z * center_depth));
            let snapped_center = ((center.truncate() / texel_size).round() * texel_size).extend(center.z);
            let light_camera = CameraDesc {
                pose: light_from_world.inverse() * Pose::from(snapped_center),
                projection: Projection::Orthographic { height: 2.0 * radius },
                // The map reaches back towards the sun as far as anything that could cast a shadow into it.
                near: (center.z - nearest_caster).min(0.0) - radius,
                far: radius,
                aspect: None,
            };
            self.add_map(&light_camera, cascade as u32 % 2 * size, cascade as u32 / 2 * size, size);
            self.cascade_ends[cascade] = end;
        }
        self.cascade_rows = 2 * size;
        Some(0)
    }

    /// Adds the maps of a spot or point light if they fit, and returns the index of the first of them.
    pub fn add_local(&mut self, light: &LightDesc, range: f32) -> Option<usize> {
        let (poses, angle) = match light.kind {
            LightKind::Spot { outer, .. } if !is_omnidirectional(light) => (vec![light.pose], 2.0 * outer),
            _ => (cube_face_poses(light.pose.translation), FRAC_PI_2),
        };
        if self.tiles_used + poses.len() as u32 > MAX_TILES {
            return None;
        }
        let first = self.maps.len();
        let size = self.tile_size();
        // The field of view is a little wider than is needed, so that the filter has texels beyond the edge.
        let fov = 2.0 * ((angle / 2.0).tan() * (1.0 + 12.0 / size as f32)).atan();
        for pose in poses {
            let light_camera = CameraDesc {
                pose,
                projection: Projection::Perspective { fov },
                near: range * 1e-4,
                far: range,
                aspect: None,
            };
            let x = self.tiles_used % TILES_PER_ROW * size;
            let y = self.cascade_rows + self.tiles_used / TILES_PER_ROW * size;
            self.add_map(&light_camera, x, y, size);
            self.tiles_used += 1;
        }
        Some(first)
    }

    fn tile_size(&self) -> u32 {
        self.cascade_size / 4
    }

    fn add_map(&mut self, light_camera: &CameraDesc, x: u32, y: u32, size: u32) {
        self.maps.push(ShadowMapRecord {
            clip_from_world: light_camera.clip_from_world(1.0),
            rect: Vec4::new(x as f32, y as f32, size as f32, size as f32),
            texel_size: Vec4::splat(2.0 * light_camera.half_extent(1.0).y / size as f32),
        });
    }
}

/// The depth at which a cascade starts. In perspective it is a blend of the uniform and the logarithmic split.
fn split_depth(camera: &CameraDesc, far: f32, cascade: usize) -> f32 {
    let near = camera.near;
    let fraction = cascade as f32 / CASCADES as f32;
    let uniform = near + (far - near) * fraction;
    match camera.projection {
        Projection::Perspective { .. } => 0.15 * uniform + 0.85 * near * (far / near).powf(fraction),
        Projection::Orthographic { .. } => uniform,
    }
}

/// The depth of the centre, and the radius, of the smallest sphere round the part of a frustum between two depths.
fn sphere_round_slice(camera: &CameraDesc, aspect: f32, start: f32, end: f32) -> (f32, f32) {
    let half_diagonal = camera.half_extent(aspect).length();
    let midpoint = (start + end) / 2.0;
    let (center_depth, far_half_diagonal) = match camera.projection {
        Projection::Perspective { .. } => {
            ((midpoint * (1.0 + half_diagonal * half_diagonal)).min(end), half_diagonal * end)
        }
        Projection::Orthographic { .. } => (midpoint, half_diagonal),
    };
    (center_depth, Vec2::new(end - center_depth, far_half_diagonal).length())
}

/// Poses that look along +X, -X, +Y, -Y, +Z and -Z.
fn cube_face_poses(position: Vec3) -> Vec<Pose> {
    let directions = Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]);
    directions.map(|direction| Pose::new(position, Pose::looking_at(Vec3::ZERO, direction).rotation)).collect()
}

/// Whether a local light needs a map for each face of a cube, as a point light or a very wide spot does.
pub(super) fn is_omnidirectional(light: &LightDesc) -> bool {
    !matches!(light.kind, LightKind::Spot { outer: ..1.25, .. })
}
