//! A ray against one shape. Parry's rays slip between triangles that share an edge, so meshes and height fields have a
//! watertight test of their own.

use rapier3d::parry::query::{Ray, RayIntersection};
use rapier3d::parry::shape::{FeatureId, Shape, TriMesh, Triangle};
use ridge_data::{Bounds, Vec3};

use crate::geometry::{HalfCell, Terrain};
use crate::native;
use crate::pair_tests::PosedGeometry;

/// Where a ray with a unit direction first meets a shape. A triangle is hit from either side.
pub(crate) fn cast(ray: &Ray, reach: f32, target: PosedGeometry) -> Option<RayIntersection> {
    let shape = target.native_shape();
    let pose = target.native_pose();
    let local = ray.inverse_transform_by(&pose);
    let hit = if let Some(mesh) = shape.as_trimesh() {
        cast_on_mesh(&WatertightRay::new(local, reach), mesh)
    } else {
        shape.cast_local_ray_and_get_normal(&local, reach, true)
    };
    hit.map(|hit| hit.transform_by(&pose))
}

/// The test of Woop, Benthin and Wald (2013). Each vertex is sheared into a plane across the ray, in the same way for
/// every triangle that has it, and there the side of an edge on which the ray passes is found exactly.
struct WatertightRay {
    origin: Vec3,
    direction: Vec3,
    reach: f32,
    /// The last is the one along which the ray goes fastest.
    axes: [usize; 3],
    /// The ray's slope in the other two.
    shear: [f32; 2],
}

impl WatertightRay {
    fn new(Ray { origin, dir: direction }: Ray, reach: f32) -> Self {
        let main = direction.abs().max_position();
        let axes = [(main + 1) % 3, (main + 2) % 3, main];
        Self { origin, direction, reach, axes, shear: [0, 1].map(|side| direction[axes[side]] / direction[main]) }
    }

    fn hit(&self, triangle: &Triangle) -> Option<RayIntersection> {
        let [x, y, z] = self.axes;
        let [a, b, c] = [triangle.a, triangle.b, triangle.c].map(|vertex| {
            let offset = vertex - self.origin;
            [offset[x] - self.shear[0] * offset[z], offset[y] - self.shear[1] * offset[z], offset[z]].map(f64::from)
        });
        // A product of two `f32` is exact in an `f64`, so each of these has the right sign.
        let weights = [(b, c), (c, a), (a, b)].map(|(from, to)| from[0] * to[1] - from[1] * to[0]);
        let total: f64 = weights.iter().sum();
        let is_inside = weights.iter().all(|&weight| weight >= 0.0) || weights.iter().all(|&weight| weight <= 0.0);
        if !is_inside || total == 0.0 {
            return None;
        }
        let depth = (weights[0] * a[2] + weights[1] * b[2] + weights[2] * c[2]) / total;
        let distance = (depth / f64::from(self.direction[z])) as f32;
        if !(0.0..=self.reach).contains(&distance) {
            return None;
        }
        let normal = (triangle.b - triangle.a).cross(triangle.c - triangle.a).normalize_or(-self.direction);
        let facing = if normal.dot(self.direction) > 0.0 { -normal } else { normal };
        Some(RayIntersection::new(distance.abs(), facing, FeatureId::Unknown))
    }

    /// How far rounding can shift the ray against a vertex within some bounds.
    fn slack(&self, bounds: Bounds) -> f32 {
        let farthest = bounds.min.abs().max(bounds.max.abs()).max_element();
        (farthest + self.origin.abs().max_element()) * 4.0 * f32::EPSILON
    }

    /// The part of `distances` over which one of the ray's coordinates is between two values.
    fn clip(&self, distances: [f32; 2], axis: usize, [low, high]: [f32; 2]) -> Option<[f32; 2]> {
        if self.direction[axis] == 0.0 {
            return (low..=high).contains(&self.origin[axis]).then_some(distances);
        }
        let [to_low, to_high] = [low, high].map(|end| (end - self.origin[axis]) / self.direction[axis]);
        let clipped = [distances[0].max(to_low.min(to_high)), distances[1].min(to_low.max(to_high))];
        (clipped[0] <= clipped[1]).then_some(clipped)
    }

    /// The least and the greatest value of one of its coordinates over some distances.
    fn span(&self, distances: [f32; 2], axis: usize) -> [f32; 2] {
        let [start, end] = distances.map(|distance| self.origin[axis] + self.direction[axis] * distance);
        [start.min(end), start.max(end)]
    }
}

fn cast_on_mesh(ray: &WatertightRay, mesh: &TriMesh) -> Option<RayIntersection> {
    let slack = ray.slack(native::from_aabb(mesh.local_aabb()));
    let entry = |bounds: Bounds| bounds.grown(slack).ray_entry(ray.origin, ray.direction).unwrap_or(f32::MAX);
    let nearest = mesh.bvh().find_best(
        ray.reach.next_up(),
        |node, _| entry(Bounds { min: node.mins(), max: node.maxs() }),
        |triangle, _| ray.hit(&mesh.triangle(triangle)),
    );
    nearest.map(|(_, hit)| hit)
}

/// Walks along the axis of the grid that the ray follows most, a strip of cells at a time.
pub(crate) fn cast_on_terrain(ray: Ray, reach: f32, field: &Terrain) -> Option<RayIntersection> {
    let ray = WatertightRay::new(ray, reach);
    let exact = native::from_aabb(field.compute_local_aabb());
    let slack = ray.slack(exact);
    let bounds = exact.grown(slack);
    let within = (0..3).try_fold([0.0, ray.reach], |distances, axis| {
        ray.clip(distances, axis, [bounds.min[axis], bounds.max[axis]])
    })?;
    // Each cell counts as wider by the slack on both sides.
    let cells_along = |axis: usize, distances: [f32; 2]| {
        let [low, high] = ray.span(distances, axis);
        field.cells_in(axis, [low - slack, high + slack])
    };

    let is_along_x = ray.direction.x.abs() / field.cell_size().x >= ray.direction.z.abs() / field.cell_size().y;
    let (along, across) = if is_along_x { (0, 2) } else { (2, 0) };
    let mut strips = cells_along(along, within);
    let is_forwards = ray.direction[along] >= 0.0;
    let mut nearest: Option<RayIntersection> = None;
    while let Some(strip) = if is_forwards { strips.next() } else { strips.next_back() } {
        let extent = field.extent_of(along, strip);
        let Some(distances) = ray.clip(within, along, [extent.start - slack, extent.end + slack]) else { continue };
        if nearest.is_some_and(|hit| hit.time_of_impact < distances[0]) {
            break;
        }
        for cell in cells_along(across, distances) {
            let (column, row) = if is_along_x { (strip, cell) } else { (cell, strip) };
            let triangles = [true, false].map(|is_near| field.triangle(HalfCell { column, row, is_near }));
            for hit in triangles.iter().filter_map(|triangle| ray.hit(triangle)) {
                if nearest.is_none_or(|nearest| hit.time_of_impact < nearest.time_of_impact) {
                    nearest = Some(hit);
                }
            }
        }
    }
    nearest
}
