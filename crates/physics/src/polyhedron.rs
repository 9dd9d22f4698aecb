//! The faces of a convex hull, and the four corners of one that a contact rests on.
//!
//! Parry's own will not do. It joins each triangle to any neighbour that is nearly level with it, so a smooth surface
//! becomes one face or none. And it takes a face's first four corners, which on the end of a barrel are a sliver.

use rapier3d::parry::mass_properties::MassProperties;
use rapier3d::parry::shape::{PackedFeatureId, PolygonalFeature, PolygonalFeatureMap, SupportMap};
use rapier3d::parry::utils::point_cloud_support_point;
use ridge_data::{Vec2, Vec3};
use rustc_hash::FxHashMap;

use crate::inertia;

/// The cosine of 1.5°, which is how far a triangle may lean from the largest one of its face.
const LEVEL: f32 = 0.999_657;

pub(crate) type Surface = (Vec<Vec3>, Vec<[u32; 3]>);

pub(crate) fn edges<Corner: Copy>([a, b, c]: [Corner; 3]) -> [[Corner; 2]; 3] {
    [[a, b], [b, c], [c, a]]
}

/// The index with the highest score.
pub(crate) fn best(count: usize, score: impl Fn(usize) -> f32) -> usize {
    (0..count).map(|at| (at, score(at))).max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |best| best.0)
}

struct Face {
    normal: Vec3,
    /// Anticlockwise from outside, and at least three.
    rim: Vec<u32>,
}

impl Face {
    fn new(normal: Vec3, mut rim: Vec<u32>, vertices: &[Vec3]) -> Self {
        rim.sort_unstable();
        rim.dedup();
        let start = vertices[rim[0] as usize];
        let offset = |corner: u32| vertices[corner as usize] - start;
        let middle = rim.iter().map(|&corner| offset(corner)).sum::<Vec3>() / rim.len() as f32;
        let (across, up) = normal.any_orthonormal_pair();
        // It rises with the angle, and needs no trigonometry.
        let bearing = |corner: u32| {
            let way = Vec2::from([across, up].map(|axis| axis.dot(offset(corner) - middle)));
            (1.0 - way.x / way.abs().element_sum().max(f32::MIN_POSITIVE)).copysign(way.y)
        };
        rim.sort_by(|&a, &b| bearing(a).total_cmp(&bearing(b)));
        Self { normal, rim }
    }
}

pub(crate) struct Polyhedron {
    pub vertices: Vec<Vec3>,
    pub triangles: Vec<[u32; 3]>,
    /// At a density of 1. Rapier asks for it in every sweep.
    pub mass: MassProperties,
    faces: Vec<Face>,
}

/// The triangle beyond each edge of each triangle. `None` unless every edge is run along once in each direction.
fn neighbours(triangles: &[[u32; 3]]) -> Option<Vec<[usize; 3]>> {
    let mut left_of = FxHashMap::default();
    for (at, &triangle) in triangles.iter().enumerate() {
        if edges(triangle).into_iter().any(|edge| edge[0] == edge[1] || left_of.insert(edge, at).is_some()) {
            return None;
        }
    }
    let beyond = |&triangle: &[u32; 3]| {
        let [a, b, c] = edges(triangle).map(|[from, to]| left_of.get(&[to, from]).copied());
        Some([a?, b?, c?])
    };
    triangles.iter().map(beyond).collect()
}

impl Polyhedron {
    /// `None` if the surface is not closed, or has no area.
    pub fn new((vertices, triangles): Surface) -> Option<Self> {
        let neighbours = neighbours(&triangles)?;
        let normal_and_area = |triangle: &[u32; 3]| {
            let [a, b, c] = triangle.map(|corner| vertices[corner as usize]);
            (b - a).cross(c - a).normalize_and_length()
        };
        let (normals, areas): (Vec<_>, Vec<_>) = triangles.iter().map(normal_and_area).unzip();
        let mut largest_first: Vec<_> = (0..triangles.len()).filter(|&at| areas[at] > 0.0).collect();
        largest_first.sort_by(|&a, &b| areas[b].total_cmp(&areas[a]));

        let (mut faces, mut face_of) = (Vec::new(), vec![None; triangles.len()]);
        for first in largest_first {
            if face_of[first].is_some() {
                continue;
            }
            face_of[first] = Some(first);
            let (mut open, mut rim) = (vec![first], Vec::new());
            while let Some(inner) = open.pop() {
                for (edge, outer) in edges(triangles[inner]).into_iter().zip(neighbours[inner]) {
                    if face_of[outer].is_none() && normals[outer].dot(normals[first]) > LEVEL {
                        face_of[outer] = Some(first);
                        open.push(outer);
                    } else if face_of[outer] != Some(first) {
                        rim.extend(edge);
                    }
                }
            }
            // Only a damaged surface is level all over.
            if rim.is_empty() {
                return None;
            }
            faces.push(Face::new(normals[first], rim, &vertices));
        }
        (!faces.is_empty()).then(|| Self { mass: inertia::of_solid(&vertices, &triangles), vertices, triangles, faces })
    }

    /// The edges between its faces, each once in either direction.
    pub fn outline(&self) -> impl Iterator<Item = [u32; 2]> {
        self.faces.iter().flat_map(|Face { rim, .. }| (0..rim.len()).map(|at| [rim[at], rim[(at + 1) % rim.len()]]))
    }

    /// The face that looks most along `direction`, by four corners that span it, among them the one that scores highest.
    fn face(&self, direction: Vec3, score: impl Fn(Vec3) -> f32, out: &mut PolygonalFeature) {
        let number = best(self.faces.len(), |at| self.faces[at].normal.dot(direction));
        let rim = &self.faces[number].rim;
        let count = rim.len();
        let point = |at: usize| self.vertices[rim[at % count] as usize];
        let mut corners = [0, 1, 2, 3];
        if count > 4 {
            let a = best(count, |at| score(point(at)));
            let c = a + 2 + best(count - 3, |at| point(a + 2 + at).distance_squared(point(a)));
            let width = |at: usize| (point(at) - point(a)).cross(point(c) - point(a)).length_squared();
            let widest = |from: usize, to: usize| from + 1 + best(to - from - 1, |at| width(from + 1 + at));
            corners = [a, widest(a, c), c, widest(c, a + count)];
        }
        if count >= 4 {
            // Parry takes the plane from the first three, so those make the largest triangle.
            let area = |first: usize| {
                let [a, b, c] = [0, 1, 2].map(|step| point(corners[(first + step) % 4]));
                (b - a).cross(c - a).length_squared()
            };
            let first = best(4, area);
            corners.rotate_left(first);
        }
        for (place, &at) in corners.iter().enumerate().take(count) {
            out.vertices[place] = point(at);
            out.vids[place] = PackedFeatureId::vertex(rim[at % count]);
            out.eids[place] = PackedFeatureId::edge(rim[at % count]);
        }
        (out.fid, out.num_vertices) = (PackedFeatureId::face(number as u32), count.min(4));
    }
}

impl SupportMap for Polyhedron {
    fn local_support_point(&self, direction: Vec3) -> Vec3 {
        point_cloud_support_point(direction, &self.vertices)
    }
}

impl PolygonalFeatureMap for Polyhedron {
    fn local_support_feature(&self, direction: Vec3, out: &mut PolygonalFeature) {
        self.face(direction, |corner| corner.dot(direction), out);
    }

    fn local_support_feature_toward(&self, direction: Vec3, point: Vec3, out: &mut PolygonalFeature) {
        self.face(direction, |corner| -corner.distance_squared(point), out);
    }

    fn is_convex_polyhedron(&self) -> bool {
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_three_corners_give_the_plane_of_a_narrow_face() {
        for (sides, top) in [(300, 0.0), (700, 0.0), (700, 0.02), (3000, 1.0)] {
            let ring = (0..sides).map(|at| Vec2::from_angle(std::f32::consts::TAU * at as f32 / sides as f32));
            let points: Vec<_> = ring.flat_map(|way| [way.extend(0.0), (way * top).extend(1.0)]).collect();
            let hull = crate::quickhull::of(&points).and_then(Polyhedron::new).unwrap();
            for Face { normal, rim } in &hull.faces {
                for &corner in rim {
                    let mut feature = PolygonalFeature::default();
                    hull.local_support_feature_toward(*normal, hull.vertices[corner as usize], &mut feature);
                    let [a, b, c, _] = feature.vertices;
                    assert!((b - a).cross(c - a).normalize().dot(*normal) > 0.99, "{sides} sides, {top} at the top");
                }
            }
        }
    }
}
