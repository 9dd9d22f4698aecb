//! Meshes of simple solids, to draw what a shape collides with.

use std::f32::consts::{FRAC_PI_2, TAU};

use glam::{Vec2, Vec3};

use crate::MeshDesc;

/// The number of sides of a round solid.
const SEGMENTS: u32 = 32;

impl MeshDesc {
    /// A box with these edge lengths, and the whole texture on each face.
    pub fn cuboid(size: Vec3) -> Self {
        let mut mesh = Self::default();
        for normal in [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y, Vec3::Z, Vec3::NEG_Z] {
            let down = if normal.y == 0.0 { Vec3::NEG_Y } else { Vec3::Z };
            let right = normal.cross(down);
            mesh.add_patch(1, 1, |_, _, uv| {
                ((normal * 0.5 + right * (uv.x - 0.5) + down * (uv.y - 0.5)) * size, normal)
            });
        }
        mesh
    }

    /// A flat grid that faces up, with its vertices in rows along X.
    pub fn grid(size: Vec2, cells_x: u32, cells_z: u32) -> Self {
        let mut mesh = Self::default();
        mesh.add_patch(cells_x.max(1), cells_z.max(1), |_, _, uv| {
            (Vec3::new((uv.x - 0.5) * size.x, 0.0, (uv.y - 0.5) * size.y), Vec3::Y)
        });
        mesh
    }

    /// A ball.
    pub fn sphere(radius: f32) -> Self {
        Self::capsule(0.0, radius)
    }

    /// A capsule along Y, with `height` between the centres of its ends.
    pub fn capsule(height: f32, radius: f32) -> Self {
        let ring = |latitude: i32, centre_y: f32| {
            let normal = Vec2::from_angle(latitude as f32 * (FRAC_PI_2 / 8.0));
            (normal * radius + Vec2::Y * centre_y, normal)
        };
        let mut profile = Vec::new();
        for latitude in (0..=8).rev() {
            profile.push(ring(latitude, height / 2.0));
        }
        for latitude in (-8..=0).rev() {
            profile.push(ring(latitude, -height / 2.0));
        }
        Self::lathe(&profile)
    }

    /// A cylinder along Y, which may taper to a cone.
    pub fn cylinder(height: f32, bottom_radius: f32, top_radius: f32) -> Self {
        let top = Vec2::new(top_radius, height / 2.0);
        let bottom = Vec2::new(bottom_radius, -height / 2.0);
        let side = (bottom - top).perp().normalize_or(Vec2::X);
        let on_axis = |rim: Vec2| rim * Vec2::Y;
        Self::lathe(&[
            (on_axis(top), Vec2::Y),
            (top, Vec2::Y),
            (top, side),
            (bottom, side),
            (bottom, Vec2::NEG_Y),
            (on_axis(bottom), Vec2::NEG_Y),
        ])
    }

    /// Turns a profile of (radius, height) points and their normals, from the top down, about Y.
    fn lathe(profile: &[(Vec2, Vec2)]) -> Self {
        let mut mesh = Self::default();
        mesh.add_patch(SEGMENTS, profile.len() as u32 - 1, |column, row, _| {
            let around = Vec2::from_angle((column % SEGMENTS) as f32 * (TAU / SEGMENTS as f32));
            let revolve = |point: Vec2| Vec3::new(point.x * around.y, point.y, point.x * around.x);
            let (position, normal) = profile[row as usize];
            (revolve(position), revolve(normal))
        });
        mesh
    }

    /// Adds a grid of cells. `vertex` gives a position and a normal for a column, a row and their texture coordinates.
    fn add_patch(&mut self, columns: u32, rows: u32, vertex: impl Fn(u32, u32, Vec2) -> (Vec3, Vec3)) {
        let first = self.positions.len() as u32;
        let stride = columns + 1;
        for row in 0..=rows {
            for column in 0..=columns {
                let uv = Vec2::new(column as f32 / columns as f32, row as f32 / rows as f32);
                let (position, normal) = vertex(column, row, uv);
                self.positions.push(position);
                self.normals.push(normal);
                self.uvs[0].push(uv);
                if row < rows && column < columns {
                    let corner = first + row * stride + column;
                    let below = corner + stride;
                    self.indices.get_or_insert_default().extend([
                        corner,
                        below,
                        corner + 1,
                        corner + 1,
                        below,
                        below + 1,
                    ]);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn solids_are_closed_and_face_outwards() {
        let ball = 4.0 / 3.0 * std::f32::consts::PI;
        let solids = [
            (MeshDesc::cuboid(Vec3::new(1.0, 2.0, 3.0)), 6.0),
            (MeshDesc::sphere(1.0), ball),
            (MeshDesc::capsule(2.0, 1.0), ball + TAU),
            (MeshDesc::cylinder(3.0, 1.0, 0.0), TAU / 2.0),
        ];
        for (mesh, expected) in solids {
            let corners = mesh.triangles().map(|triangle| triangle.map(|at| mesh.positions[at as usize]));
            let volume: f32 = corners.map(|[a, b, c]| a.dot(b.cross(c)) / 6.0).sum();
            assert!((volume / expected - 1.0).abs() < 0.02, "{volume}, expected {expected}");
            assert!(mesh.positions.iter().zip(&mesh.normals).all(|(position, normal)| position.dot(*normal) > 0.0));
        }
    }
}
