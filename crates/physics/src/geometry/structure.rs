//! The parts of a shape that are slow to build, as bytes: a mesh's tree and normals, and the surface of a hull.
//!
//! Parry follows stored indices unchecked, so every one that a query uses is checked here, in one pass.

use rapier3d::parry::shape::{SharedShape, TriMesh};
use ridge_data::{Number, ShapeDesc, Vec3};
use serde::Deserialize;

use super::hull;
use super::indexed_triangles::IndexedTriangles;

/// The bytes of a built shape. They are empty for a shape that is quick to build.
pub(super) fn store(desc: &ShapeDesc, native: &SharedShape) -> Vec<u8> {
    let bytes = match desc {
        ShapeDesc::Mesh { .. } => postcard::to_vec(native.as_trimesh().expect("a mesh is built as a TriMesh")),
        ShapeDesc::Hull { points } => match hull::triangulate(points) {
            Ok(triangles) => postcard::to_vec(&triangles),
            // The hull was loaded from a structure that its points do not give.
            Err(_) => return Vec::new(),
        },
        _ => return Vec::new(),
    };
    bytes.expect("structures are plain data")
}

/// The shape that [`store`] was given, or `None` if the bytes are damaged.
pub(super) fn load(desc: &ShapeDesc, bytes: &[u8]) -> Option<SharedShape> {
    match desc {
        ShapeDesc::Mesh { .. } => load_mesh(bytes),
        ShapeDesc::Hull { .. } => load_hull(bytes),
        _ => None,
    }
}

fn load_mesh(bytes: &[u8]) -> Option<SharedShape> {
    let mesh: TriMesh = postcard::from_bytes(bytes).ok()?;
    let node_pairs: Vec<[ParryBvhNode; 2]> = postcard::from_bytes(bytes).ok()?;
    let normals = mesh.pseudo_normals()?;
    let triangle_count = mesh.indices().len();
    let is_valid = are_valid_triangles(mesh.vertices(), mesh.indices())
        && normals.vertices_pseudo_normal.len() == mesh.vertices().len()
        && normals.edges_pseudo_normal.len() == triangle_count
        && normals.edges_pseudo_normal.as_flattened().iter().all(|normal| !normal.is_nan())
        && is_valid_tree(&node_pairs, triangle_count);
    is_valid.then(|| SharedShape::new(mesh))
}

fn load_hull(bytes: &[u8]) -> Option<SharedShape> {
    let surface: IndexedTriangles = postcard::from_bytes(bytes).ok()?;
    if !are_valid_triangles(&surface.vertices, &surface.triangles) {
        return None;
    }
    hull::from_triangles(surface)
}

/// Whether there are triangles, and their indices and vertices are in range.
fn are_valid_triangles(vertices: &[Vec3], triangles: &[[u32; 3]]) -> bool {
    let highest_index = triangles.as_flattened().iter().max();
    vertices.finite("a vertex").is_ok() && highest_index.is_some_and(|&index| (index as usize) < vertices.len())
}

/// Parry's `BvhNode`, whose fields are private. Pairs of them are the first thing in a serialised mesh.
#[derive(Deserialize)]
struct ParryBvhNode {
    min: Vec3,
    /// A triangle for a leaf, and otherwise a pair of nodes.
    child: u32,
    max: Vec3,
    /// The number of leaves, under two bits of flags.
    data: u32,
}

impl ParryBvhNode {
    fn leaf_count(&self) -> u32 {
        self.data & 0x3FFF_FFFF
    }

    fn has_valid_bounds(&self) -> bool {
        [self.min, self.max].finite("a bound").is_ok() && !self.min.cmpgt(self.max).any()
    }
}

/// Whether the first pair of nodes leads to each triangle once, and to nothing else.
fn is_valid_tree(pairs: &[[ParryBvhNode; 2]], triangle_count: usize) -> bool {
    let mut visited_pairs = vec![false; pairs.len()];
    let mut visited_triangles = vec![false; triangle_count];
    let mut stack = vec![0];
    while let Some(index) = stack.pop() {
        if !visit_once(&mut visited_pairs, index) {
            return false;
        }
        let pair = &pairs[index as usize];
        // Only the root of a single triangle has an empty side.
        let is_single_triangle = index == 0 && pair[0].leaf_count() == 1 && pair[1].leaf_count() == 0;
        let nodes = if is_single_triangle { &pair[..1] } else { &pair[..] };
        for node in nodes {
            if !node.has_valid_bounds() || node.leaf_count() == 0 {
                return false;
            }
            if node.leaf_count() > 1 {
                stack.push(node.child);
            } else if !visit_once(&mut visited_triangles, node.child) {
                return false;
            }
        }
    }
    !visited_triangles.contains(&false)
}

/// Marks an index as visited. It fails if the index is out of range or was visited before.
fn visit_once(visited: &mut [bool], index: u32) -> bool {
    visited.get_mut(index as usize).is_some_and(|visited| !std::mem::replace(visited, true))
}
