//! Convex hulls with the same vertices and triangles on every platform. Parry's begins with an eigenvector that it
//! works out by the platform's trigonometry.
//!
//! Points are snapped to a grid, on which the side of a plane that one is on is exact. So the surface is always closed.

use ridge_data::{Bounds, Vec3};
use rustc_hash::FxHashMap;

use super::indexed_triangles::{IndexedTriangles, edges};

/// The number of cells across the points. Products of three differences fit an `i64`.
const GRID_SIZE: f64 = (1 << 20) as f64;
/// In cells, and well above rounding. A point that is no farther outside than this makes no vertex, and so no sliver.
const TOLERANCE: f64 = 8.0;

type GridPoint = [i64; 3];

fn difference(a: GridPoint, b: GridPoint) -> GridPoint {
    [0, 1, 2].map(|axis| b[axis] - a[axis])
}

fn cross(a: GridPoint, b: GridPoint) -> GridPoint {
    [(1, 2), (2, 0), (0, 1)].map(|(u, v)| a[u] * b[v] - a[v] * b[u])
}

fn length(vector: GridPoint) -> f64 {
    vector.map(|along| along as f64 * along as f64).iter().sum::<f64>().sqrt()
}

struct HullTriangle {
    vertices: [u32; 3],
    normal: GridPoint,
    /// The conflict list: every point that is outside the face by more than the tolerance, in order.
    outside: Vec<u32>,
    is_deleted: bool,
}

struct HullBuilder {
    /// The points, from the middle of their bounding box.
    points: Vec<GridPoint>,
    faces: Vec<HullTriangle>,
    /// The face to the left of each edge.
    face_of_edge: FxHashMap<[u32; 2], usize>,
}

impl HullBuilder {
    fn between(&self, from: u32, to: u32) -> GridPoint {
        difference(self.points[from as usize], self.points[to as usize])
    }

    fn face(&self, vertices @ [a, b, c]: [u32; 3]) -> HullTriangle {
        HullTriangle {
            vertices,
            normal: cross(self.between(a, b), self.between(a, c)),
            outside: Vec::new(),
            is_deleted: false,
        }
    }

    /// The signed distance of a point from a face, times the length of the face's normal.
    fn height(&self, face: &HullTriangle, point: u32) -> i64 {
        self.between(face.vertices[0], point).iter().zip(face.normal).map(|(along, normal)| along * normal).sum()
    }

    /// The farthest point. Of near ties it takes the one farthest from the middle, which is a corner and not on an
    /// edge.
    fn farthest(&self, among: &[u32], distance: impl Fn(u32) -> f64) -> Option<u32> {
        let greatest =
            among.iter().map(|&point| distance(point)).reduce(f64::max).filter(|&greatest| greatest > TOLERANCE)?;
        let tied = among.iter().copied().filter(|&point| distance(point) >= greatest - TOLERANCE / 2.0);
        tied.max_by_key(|&point| self.points[point as usize].iter().map(|along| along * along).sum::<i64>())
    }

    fn add_face(&mut self, vertices: [u32; 3], mut candidates: Vec<u32>) {
        let face = self.face(vertices);
        let min_height = (TOLERANCE * length(face.normal)) as i64;
        candidates.retain(|&point| self.height(&face, point) > min_height);
        candidates.sort();
        candidates.dedup();
        self.face_of_edge.extend(edges(vertices).map(|edge| (edge, self.faces.len())));
        self.faces.push(HullTriangle { outside: candidates, ..face });
    }

    /// Adds the first four faces, or gives `None` if the points have no volume.
    fn add_tetrahedron(&mut self) -> Option<()> {
        let all: Vec<u32> = (0..self.points.len() as u32).collect();
        let a = self.farthest(&all, |point| length(self.points[point as usize]))?;
        let b = self.farthest(&all, |point| length(self.between(a, point)))?;
        let line = self.between(a, b);
        let c = self.farthest(&all, |point| length(cross(line, self.between(a, point))) / length(line))?;
        let base = self.face([a, b, c]);
        let d = self.farthest(&all, |point| self.height(&base, point).abs() as f64 / length(base.normal))?;
        let [b, c] = if self.height(&base, d) > 0 { [c, b] } else { [b, c] };
        for vertices in [[a, b, c], [b, a, d], [c, b, d], [a, c, d]] {
            self.add_face(vertices, all.clone());
        }
        Some(())
    }

    /// Adds the farthest point outside a face, if there is one. The faces that the point sees are replaced by a fan
    /// from it to their horizon.
    fn expand(&mut self, first: usize) {
        let face = &self.faces[first];
        let normal_length = length(face.normal);
        let Some(eye) = self.farthest(&face.outside, |point| self.height(face, point) as f64 / normal_length) else {
            return;
        };
        let mut visible = vec![first];
        let mut new_faces = Vec::new();
        self.faces[first].is_deleted = true;
        let mut next = 0;
        while let Some(&inner) = visible.get(next) {
            next += 1;
            for [from, to] in edges(self.faces[inner].vertices) {
                let outer = self.face_of_edge[&[to, from]];
                if self.height(&self.faces[outer], eye) <= 0 {
                    let candidates = [&self.faces[inner].outside[..], &self.faces[outer].outside].concat();
                    new_faces.push(([from, to, eye], candidates));
                } else if !self.faces[outer].is_deleted {
                    self.faces[outer].is_deleted = true;
                    visible.push(outer);
                }
            }
        }
        for face in visible {
            self.faces[face].outside = Vec::new();
        }
        for (vertices, candidates) in new_faces {
            self.add_face(vertices, candidates);
        }
    }
}

/// The hull of some points, or `None` if they have no volume.
pub(super) fn convex_hull(points: &[Vec3]) -> Option<IndexedTriangles> {
    let bounds = Bounds::of(points.iter().copied())?;
    let middle = bounds.center();
    let scale = GRID_SIZE / f64::from(bounds.size().max_element());
    let snap = |point: &Vec3| [0, 1, 2].map(|axis| ((f64::from(point[axis]) - f64::from(middle[axis])) * scale) as i64);
    let mut hull = HullBuilder {
        points: points.iter().map(snap).collect(),
        faces: Vec::new(),
        face_of_edge: FxHashMap::default(),
    };
    hull.add_tetrahedron()?;
    let mut next = 0;
    while next < hull.faces.len() {
        hull.expand(next);
        next += 1;
    }

    // Vertices are numbered in the order in which the faces first use them.
    let mut vertices = Vec::new();
    let mut vertex_of_point = FxHashMap::default();
    let mut vertex_index = |point: u32| {
        *vertex_of_point.entry(point).or_insert_with(|| {
            vertices.push(points[point as usize]);
            vertices.len() as u32 - 1
        })
    };
    let faces = hull.faces.iter().filter(|face| !face.is_deleted);
    let triangles = faces.map(|face| face.vertices.map(&mut vertex_index)).collect();
    Some(IndexedTriangles { vertices, triangles })
}
