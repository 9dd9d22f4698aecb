//! The parts of a shape that are slow to build, as bytes: a mesh's tree and normals, and the surface of a hull.
//!
//! Parry follows stored indices unchecked, so every one that a query uses is checked here, in one pass.

use rapier3d::parry::shape::{SharedShape, TriMesh};
use ridge_data::{Number, ShapeDesc, Vec3};
use serde::Deserialize;

use crate::hull;
use crate::polyhedron::Surface;

pub(crate) fn store(desc: &ShapeDesc, native: &SharedShape) -> Vec<u8> {
    let stored = match desc {
        ShapeDesc::Mesh { .. } => native.as_trimesh().map(postcard::to_stdvec),
        ShapeDesc::Hull { points } => hull::surface(points).ok().as_ref().map(postcard::to_stdvec),
        _ => None,
    };
    stored.and_then(Result::ok).unwrap_or_default()
}

pub(crate) fn load(desc: &ShapeDesc, bytes: &[u8]) -> Option<SharedShape> {
    let is_sound = |vertices: &[Vec3], triangles: &[[u32; 3]]| {
        let last = triangles.as_flattened().iter().max();
        vertices.finite("").is_ok() && last.is_some_and(|&last| (last as usize) < vertices.len())
    };
    match desc {
        ShapeDesc::Mesh { .. } => {
            let (mesh, nodes): (TriMesh, Vec<_>) =
                postcard::from_bytes(bytes).ok().zip(postcard::from_bytes(bytes).ok())?;
            let (normals, count) = (mesh.pseudo_normals()?, mesh.indices().len());
            let sound = is_sound(mesh.vertices(), mesh.indices())
                && (normals.vertices_pseudo_normal.len(), normals.edges_pseudo_normal.len())
                    == (mesh.vertices().len(), count)
                && normals.edges_pseudo_normal.as_flattened().iter().all(|normal| !normal.is_nan())
                && is_tree(&nodes, count);
            sound.then(|| SharedShape::new(mesh))
        }
        ShapeDesc::Hull { .. } => {
            let surface: Surface = postcard::from_bytes(bytes).ok()?;
            is_sound(&surface.0, &surface.1).then(|| hull::from_surface(surface))?
        }
        _ => None,
    }
}

/// Parry's `BvhNode`, whose fields are private. Pairs of them are the first thing in a serialised mesh.
#[derive(Deserialize)]
struct Node {
    min: Vec3,
    /// A triangle for a leaf, and otherwise a pair of nodes.
    child: u32,
    max: Vec3,
    /// The number of leaves, under two bits of flags.
    data: u32,
}

/// Whether the first pair leads to each triangle once, and to nothing else.
fn is_tree(pairs: &[[Node; 2]], triangles: usize) -> bool {
    let leaves = |node: &Node| node.data & 0x3FFF_FFFF;
    let first_time =
        |seen: &mut [bool], at: u32| seen.get_mut(at as usize).is_some_and(|seen| !std::mem::replace(seen, true));
    let (mut seen_pairs, mut seen_triangles, mut stack) = (vec![false; pairs.len()], vec![false; triangles], vec![0]);
    while let Some(at) = stack.pop() {
        if !first_time(&mut seen_pairs, at) {
            return false;
        }
        let pair = &pairs[at as usize];
        // Only the root of a single triangle has an empty side.
        for node in &pair[..if at == 0 && leaves(&pair[1]) == 0 && leaves(&pair[0]) == 1 { 1 } else { 2 }] {
            match leaves(node) {
                _ if [node.min, node.max].finite("").is_err() || node.min.cmpgt(node.max).any() => return false,
                1 if first_time(&mut seen_triangles, node.child) => {}
                0 | 1 => return false,
                _ => stack.push(node.child),
            }
        }
    }
    !seen_triangles.contains(&false)
}
