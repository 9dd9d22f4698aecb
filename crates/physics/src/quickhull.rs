//! Convex hulls with the same vertices and triangles on every platform. Parry's begins with an eigenvector that it
//! works out by the platform's trigonometry.
//!
//! Points are snapped to a grid, on which the side of a plane that one is on is exact. So the surface is always closed.

use ridge_data::{Bounds, Vec3};
use rustc_hash::FxHashMap;

use crate::polyhedron::{Surface, edges};

/// Cells across the points. Products of three differences fit an `i64`.
const CELLS: f64 = (1 << 20) as f64;
/// In cells, and well above rounding. A point that is no farther out than this makes no corner, and so no sliver.
const SLACK: f64 = 8.0;

type Point = [i64; 3];

fn from_to(a: Point, b: Point) -> Point {
    [0, 1, 2].map(|axis| b[axis] - a[axis])
}

fn cross(a: Point, b: Point) -> Point {
    [(1, 2), (2, 0), (0, 1)].map(|(u, v)| a[u] * b[v] - a[v] * b[u])
}

fn length(vector: Point) -> f64 {
    vector.map(|along| along as f64 * along as f64).iter().sum::<f64>().sqrt()
}

struct Face {
    corners: [u32; 3],
    normal: Point,
    /// Every point that is beyond it by more than the slack, in order.
    beyond: Vec<u32>,
    is_buried: bool,
}

struct Hull {
    /// From the middle of their box.
    points: Vec<Point>,
    faces: Vec<Face>,
    /// The face to the left of each edge.
    left_of: FxHashMap<[u32; 2], usize>,
}

impl Hull {
    fn between(&self, from: u32, to: u32) -> Point {
        from_to(self.points[from as usize], self.points[to as usize])
    }

    fn face(&self, corners @ [a, b, c]: [u32; 3]) -> Face {
        Face { corners, normal: cross(self.between(a, b), self.between(a, c)), beyond: Vec::new(), is_buried: false }
    }

    /// Times the length of the face's normal.
    fn height(&self, face: &Face, point: u32) -> i64 {
        self.between(face.corners[0], point).iter().zip(face.normal).map(|(along, normal)| along * normal).sum()
    }

    /// Of those that are about the farthest, the one farthest from the middle: a corner, and not a point on an edge.
    fn farthest(&self, among: &[u32], distance: impl Fn(u32) -> f64) -> Option<u32> {
        let most = among.iter().map(|&point| distance(point)).reduce(f64::max).filter(|&most| most > SLACK)?;
        let tied = among.iter().copied().filter(|&point| distance(point) >= most - SLACK / 2.0);
        tied.max_by_key(|&point| self.points[point as usize].iter().map(|along| along * along).sum::<i64>())
    }

    fn add(&mut self, corners: [u32; 3], mut candidates: Vec<u32>) {
        let face = self.face(corners);
        let least = (SLACK * length(face.normal)) as i64;
        candidates.retain(|&point| self.height(&face, point) > least);
        candidates.sort();
        candidates.dedup();
        self.left_of.extend(edges(corners).map(|edge| (edge, self.faces.len())));
        self.faces.push(Face { beyond: candidates, ..face });
    }

    /// `None` if the points have no volume.
    fn begin(&mut self) -> Option<()> {
        let all: Vec<u32> = (0..self.points.len() as u32).collect();
        let a = self.farthest(&all, |point| length(self.points[point as usize]))?;
        let b = self.farthest(&all, |point| length(self.between(a, point)))?;
        let line = self.between(a, b);
        let c = self.farthest(&all, |point| length(cross(line, self.between(a, point))) / length(line))?;
        let base = self.face([a, b, c]);
        let d = self.farthest(&all, |point| self.height(&base, point).abs() as f64 / length(base.normal))?;
        let [b, c] = if self.height(&base, d) > 0 { [c, b] } else { [b, c] };
        [[a, b, c], [b, a, d], [c, b, d], [a, c, d]].into_iter().for_each(|corners| self.add(corners, all.clone()));
        Some(())
    }

    /// Takes in the farthest point beyond a face, if there is one, and buries the faces that it is beyond.
    fn grow(&mut self, first: usize) -> Option<()> {
        let (face, unit) = (&self.faces[first], length(self.faces[first].normal));
        let tip = self.farthest(&face.beyond, |point| self.height(face, point) as f64 / unit)?;
        let (mut buried, mut rim, mut next) = (vec![first], Vec::new(), 0);
        self.faces[first].is_buried = true;
        while let Some(&inner) = buried.get(next) {
            next += 1;
            for [from, to] in edges(self.faces[inner].corners) {
                let outer = self.left_of[&[to, from]];
                if self.height(&self.faces[outer], tip) <= 0 {
                    rim.push(([from, to, tip], [&self.faces[inner].beyond[..], &self.faces[outer].beyond].concat()));
                } else if !std::mem::replace(&mut self.faces[outer].is_buried, true) {
                    buried.push(outer);
                }
            }
        }
        buried.into_iter().for_each(|face| self.faces[face].beyond = Vec::new());
        rim.into_iter().for_each(|(corners, candidates)| self.add(corners, candidates));
        Some(())
    }
}

/// `None` if the points have no volume.
pub(crate) fn of(points: &[Vec3]) -> Option<Surface> {
    let bounds = Bounds::of(points.iter().copied())?;
    let (middle, scale) = (bounds.center(), CELLS / f64::from(bounds.size().max_element()));
    let snap = |point: &Vec3| [0, 1, 2].map(|axis| ((f64::from(point[axis]) - f64::from(middle[axis])) * scale) as i64);
    let mut hull = Hull { points: points.iter().map(snap).collect(), faces: Vec::new(), left_of: FxHashMap::default() };
    hull.begin()?;
    let mut next = 0;
    while next < hull.faces.len() {
        hull.grow(next);
        next += 1;
    }
    let (mut vertices, mut numbers) = (Vec::new(), FxHashMap::default());
    let mut number = |point: u32| {
        *numbers.entry(point).or_insert_with(|| {
            vertices.push(points[point as usize]);
            vertices.len() as u32 - 1
        })
    };
    let triangles =
        hull.faces.iter().filter(|face| !face.is_buried).map(|face| face.corners.map(&mut number)).collect();
    Some((vertices, triangles))
}

#[cfg(test)]
mod tests {
    use ridge_data::{Quat, ShapeDesc};

    use super::*;
    use crate::polyhedron::Polyhedron;

    #[test]
    fn a_hull_is_closed_holds_every_point_and_has_only_true_corners() {
        for seed in 0..200 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut vector = || Vec3::new(random.f32(), random.f32(), random.f32()) - 0.5;
            let (turn, size, shift) = (Quat::from_scaled_axis(vector() * (seed % 5) as f32), vector() + 0.6, vector());
            let (points, corners): (Vec<Vec3>, _) = match seed % 4 {
                0 => (
                    (0..216).map(|at| Vec3::from([at % 6, at / 6 % 6, at / 36].map(|at| at as f32)) * size).collect(),
                    Some(8),
                ),
                1 => (ShapeDesc::cylinder(size.y, size.x).outline(), Some(64)),
                2 => (ShapeDesc::capsule(size.y, size.x).outline(), None),
                _ => ((0..300).map(|_| vector()).collect(), None),
            };
            let points: Vec<_> = points.into_iter().map(|point| turn * point + shift).collect();
            let Polyhedron { vertices, triangles, .. } = of(&points).and_then(Polyhedron::new).unwrap();
            assert!(corners.is_none_or(|corners| corners == vertices.len()), "seed {seed}");
            for [a, b, c] in triangles.iter().map(|triangle| triangle.map(|corner| vertices[corner as usize])) {
                let normal = (b - a).cross(c - a).normalize();
                assert!(points.iter().all(|point| (point - a).dot(normal) < 1e-3), "seed {seed}");
            }
        }
        assert!(of(&[Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::ONE.with_z(0.0)]).is_none() && of(&[Vec3::X; 4]).is_none());
    }
}
