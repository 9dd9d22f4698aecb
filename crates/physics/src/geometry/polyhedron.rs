//! The faces of a convex hull, and the four corners of one that a contact rests on.
//!
//! Parry's own will not do. It joins each triangle to any neighbour that is nearly coplanar, so a smooth surface
//! becomes one face or none. And it takes a face's first four corners, which on the end of a barrel are a sliver.

use rapier3d::parry::mass_properties::MassProperties;
use rapier3d::parry::shape::{PackedFeatureId, PolygonalFeature, PolygonalFeatureMap, SupportMap};
use rapier3d::parry::utils::point_cloud_support_point;
use ridge_data::{Vec2, Vec3};

use super::indexed_triangles::{IndexedTriangles, edges};
use crate::inertia;

/// The cosine of 1.5°, which is how far a triangle may lean from the largest one of its face.
const COPLANAR_COSINE: f32 = 0.999_657;

/// The index with the highest score.
pub(super) fn argmax(count: usize, score: impl Fn(usize) -> f32) -> usize {
    (0..count).map(|index| (index, score(index))).max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(index, _)| index)
}

struct PolygonFace {
    normal: Vec3,
    /// At least three vertices, anticlockwise from outside.
    boundary: Vec<u32>,
}

impl PolygonFace {
    fn new(normal: Vec3, mut boundary: Vec<u32>, vertices: &[Vec3]) -> Self {
        boundary.sort_unstable();
        boundary.dedup();
        let start = vertices[boundary[0] as usize];
        let offset = |corner: u32| vertices[corner as usize] - start;
        let middle = boundary.iter().map(|&corner| offset(corner)).sum::<Vec3>() / boundary.len() as f32;
        let (across, up) = normal.any_orthonormal_pair();
        // A pseudo-angle rises with the angle, and needs no trigonometry.
        let pseudo_angle = |corner: u32| {
            let planar = Vec2::from([across, up].map(|axis| axis.dot(offset(corner) - middle)));
            (1.0 - planar.x / planar.abs().element_sum().max(f32::MIN_POSITIVE)).copysign(planar.y)
        };
        boundary.sort_by(|&a, &b| pseudo_angle(a).total_cmp(&pseudo_angle(b)));
        Self { normal, boundary }
    }
}

pub(crate) struct Polyhedron {
    pub vertices: Vec<Vec3>,
    pub triangles: Vec<[u32; 3]>,
    /// The mass properties at a density of 1.
    pub mass: MassProperties,
    /// The distance from the centre of mass to the nearest face.
    pub inner_radius: f32,
    faces: Vec<PolygonFace>,
}

impl Polyhedron {
    /// `None` if the surface is not closed, or has no area.
    pub(super) fn new(surface: IndexedTriangles) -> Option<Self> {
        let neighbours = surface.adjacency()?;
        let IndexedTriangles { vertices, triangles } = surface;
        let normal_and_area = |triangle: &[u32; 3]| {
            let [a, b, c] = triangle.map(|corner| vertices[corner as usize]);
            (b - a).cross(c - a).normalize_and_length()
        };
        let (normals, areas): (Vec<_>, Vec<_>) = triangles.iter().map(normal_and_area).unzip();
        let mut largest_first: Vec<_> = (0..triangles.len()).filter(|&index| areas[index] > 0.0).collect();
        largest_first.sort_by(|&a, &b| areas[b].total_cmp(&areas[a]));

        // Each face is a flood fill from the largest triangle that is left, and is known by that triangle.
        let mut faces = Vec::new();
        let mut face_of = vec![None; triangles.len()];
        for first in largest_first {
            if face_of[first].is_some() {
                continue;
            }
            face_of[first] = Some(first);
            let mut stack = vec![first];
            let mut boundary = Vec::new();
            while let Some(inner) = stack.pop() {
                for (edge, outer) in edges(triangles[inner]).into_iter().zip(neighbours[inner]) {
                    if face_of[outer].is_none() && normals[outer].dot(normals[first]) > COPLANAR_COSINE {
                        face_of[outer] = Some(first);
                        stack.push(outer);
                    } else if face_of[outer] != Some(first) {
                        boundary.extend(edge);
                    }
                }
            }
            // Only a damaged surface is coplanar all over.
            if boundary.is_empty() {
                return None;
            }
            faces.push(PolygonFace::new(normals[first], boundary, &vertices));
        }
        if faces.is_empty() {
            return None;
        }
        let mass = inertia::of_solid(&vertices, &triangles);
        let height = |face: &PolygonFace| face.normal.dot(vertices[face.boundary[0] as usize] - mass.local_com);
        let inner_radius = faces.iter().map(height).fold(f32::INFINITY, f32::min).max(1e-6);
        Some(Self { mass, inner_radius, vertices, triangles, faces })
    }

    /// The normal of each face and a point on it, the faces with the largest triangles first.
    pub fn face_planes(&self) -> impl Iterator<Item = (Vec3, Vec3)> {
        self.faces.iter().map(|face| (face.normal, self.vertices[face.boundary[0] as usize]))
    }

    /// The edges between its faces, each once in either direction.
    pub fn outline(&self) -> impl Iterator<Item = [u32; 2]> {
        self.faces.iter().flat_map(|PolygonFace { boundary, .. }| {
            (0..boundary.len()).map(|index| [boundary[index], boundary[(index + 1) % boundary.len()]])
        })
    }

    /// The face whose normal is nearest to `direction`, reduced to four vertices that span it. The vertex with the
    /// highest score is one of them.
    fn support_face(&self, direction: Vec3, score: impl Fn(Vec3) -> f32, out: &mut PolygonalFeature) {
        let face_index = argmax(self.faces.len(), |index| self.faces[index].normal.dot(direction));
        let boundary = &self.faces[face_index].boundary;
        let count = boundary.len();
        let point = |index: usize| self.vertices[boundary[index % count] as usize];
        let mut corners = [0, 1, 2, 3];
        if count > 4 {
            // The quad has the best vertex, the one farthest from it, and the widest on each side of that diagonal.
            let a = argmax(count, |index| score(point(index)));
            let c = a + 2 + argmax(count - 3, |index| point(a + 2 + index).distance_squared(point(a)));
            let width = |index: usize| (point(index) - point(a)).cross(point(c) - point(a)).length_squared();
            let widest = |from: usize, to: usize| from + 1 + argmax(to - from - 1, |index| width(from + 1 + index));
            corners = [a, widest(a, c), c, widest(c, a + count)];
        }
        if count >= 4 {
            // Parry takes the plane from the first three, so those make the largest triangle.
            let area = |first: usize| {
                let [a, b, c] = [0, 1, 2].map(|step| point(corners[(first + step) % 4]));
                (b - a).cross(c - a).length_squared()
            };
            let first = argmax(4, area);
            corners.rotate_left(first);
        }
        for (place, &index) in corners.iter().enumerate().take(count) {
            out.vertices[place] = point(index);
            out.vids[place] = PackedFeatureId::vertex(boundary[index % count]);
            out.eids[place] = PackedFeatureId::edge(boundary[index % count]);
        }
        out.fid = PackedFeatureId::face(face_index as u32);
        out.num_vertices = count.min(4);
    }
}

impl SupportMap for Polyhedron {
    fn local_support_point(&self, direction: Vec3) -> Vec3 {
        point_cloud_support_point(direction, &self.vertices)
    }
}

impl PolygonalFeatureMap for Polyhedron {
    fn local_support_feature(&self, direction: Vec3, out: &mut PolygonalFeature) {
        self.support_face(direction, |corner| corner.dot(direction), out);
    }

    fn local_support_feature_toward(&self, direction: Vec3, point: Vec3, out: &mut PolygonalFeature) {
        self.support_face(direction, |corner| -corner.distance_squared(point), out);
    }

    fn is_convex_polyhedron(&self) -> bool {
        true
    }
}

#[cfg(test)]
mod tests {
    use super::super::quickhull::convex_hull;
    use super::*;

    #[test]
    fn the_first_three_corners_give_the_plane_of_a_narrow_face() {
        for (sides, top) in [(300, 0.0), (700, 0.0), (700, 0.02), (3000, 1.0)] {
            let ring = (0..sides).map(|index| Vec2::from_angle(std::f32::consts::TAU * index as f32 / sides as f32));
            let points: Vec<_> = ring.flat_map(|planar| [planar.extend(0.0), (planar * top).extend(1.0)]).collect();
            let hull = convex_hull(&points).and_then(Polyhedron::new).unwrap();
            for PolygonFace { normal, boundary } in &hull.faces {
                for &corner in boundary {
                    let mut feature = PolygonalFeature::default();
                    hull.local_support_feature_toward(*normal, hull.vertices[corner as usize], &mut feature);
                    let [a, b, c, _] = feature.vertices;
                    assert!((b - a).cross(c - a).normalize().dot(*normal) > 0.99, "{sides} sides, {top} at the top");
                }
            }
        }
    }
}
