use glam::{Vec2, Vec3, Vec4};
use serde::{Deserialize, Serialize};

use crate::{Bounds, Invalid, Number, require};

/// What a mesh's indices describe.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Topology {
    /// A pixel for each index.
    Points,
    /// A line one pixel wide for each two.
    Lines,
    /// A triangle for each three, facing the side from which they run anticlockwise.
    #[default]
    Triangles,
}

/// Offsets that are added to a mesh in proportion to a weight. Each list is empty or has an entry for each vertex.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MorphTarget {
    /// Added to the positions.
    pub positions: Vec<Vec3>,
    /// Added to the normals.
    pub normals: Vec<Vec3>,
    /// Added to the tangents, which keep their handedness.
    pub tangents: Vec<Vec3>,
}

/// Vertices to draw. Each attribute is empty or has an entry for each position.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MeshDesc {
    /// What the indices describe.
    pub topology: Topology,
    /// Where the vertices are.
    pub positions: Vec<Vec3>,
    /// Without these, triangles are shaded flat, and points and lines are unlit.
    pub normals: Vec<Vec3>,
    /// With the handedness in `w`. Without these, tangents follow from the texture coordinates.
    pub tangents: Vec<Vec4>,
    /// Two sets of texture coordinates, with (0, 0) at the top left.
    pub uvs: [Vec<Vec2>; 2],
    /// Linear RGBA, which multiplies the base colour.
    pub colors: Vec<Vec4>,
    /// The four joints of a skeleton that move each vertex.
    pub joints: Vec<[u16; 4]>,
    /// The share of each of those joints.
    pub weights: Vec<Vec4>,
    /// Four more joints for each vertex, in a mesh that has the first four.
    pub second_joints: Vec<[u16; 4]>,
    /// The share of each of those joints.
    pub second_weights: Vec<Vec4>,
    /// Without these, the vertices are taken in order.
    pub indices: Option<Vec<u32>>,
    /// Shapes that it can be blended towards.
    pub targets: Vec<MorphTarget>,
}

impl MeshDesc {
    /// The number of indices drawn.
    pub fn index_count(&self) -> usize {
        self.indices.as_ref().map_or(self.positions.len(), Vec::len)
    }

    /// The vertex at a place in drawing order.
    #[inline]
    pub fn index(&self, at: usize) -> u32 {
        self.indices.as_ref().map_or(at as u32, |indices| indices[at])
    }

    /// The triangles drawn; none for points and lines.
    pub fn triangles(&self) -> impl ExactSizeIterator<Item = [u32; 3]> {
        let count = if self.topology == Topology::Triangles { self.index_count() / 3 } else { 0 };
        (0..count).map(|triangle| [0, 1, 2].map(|corner| self.index(triangle * 3 + corner)))
    }

    /// The positions that are drawn, each once. Primitives may share one long list, and each use a little of it.
    pub fn positions_in_use(&self) -> Vec<Vec3> {
        let mut unseen = vec![true; self.positions.len()];
        let vertices = (0..self.index_count()).map(|at| self.index(at) as usize);
        vertices.filter(|&vertex| std::mem::take(&mut unseen[vertex])).map(|vertex| self.positions[vertex]).collect()
    }

    /// The joints that move a vertex, each with its weight, which is not zero.
    pub fn influences(&self, vertex: usize) -> impl Iterator<Item = (u16, f32)> {
        let first = self.joints.get(vertex).zip(self.weights.get(vertex));
        let second = self.second_joints.get(vertex).zip(self.second_weights.get(vertex));
        let sets = first.into_iter().chain(second);
        sets.flat_map(|(&joints, weights)| joints.into_iter().zip(weights.to_array()))
            .filter(|&(_, weight)| weight != 0.0)
    }

    /// The box round every vertex, undeformed.
    pub fn bounds(&self) -> Option<Bounds> {
        Bounds::of(self.positions.iter().copied())
    }

    /// Refuses attributes of unequal length, numbers that are not finite, and indices past the last vertex.
    pub fn check(&self) -> Result<(), Invalid> {
        let count = self.positions.len();
        let fits = |name: &str, length: usize| {
            require!(length == 0 || length == count, "the mesh has {length} {name} for {count} positions");
            Ok::<_, Invalid>(())
        };
        let targets = self.targets.iter().flat_map(|target| [&target.positions, &target.normals, &target.tangents]);
        let vectors = [("positions", &self.positions), ("normals", &self.normals)].into_iter();
        for (name, list) in vectors.chain(targets.map(|list| ("morph offsets", list))) {
            fits(name, list.len()).and(list.finite(&format!("one of the mesh's {name}")))?;
        }
        let weights = [("weights", &self.weights), ("second weights", &self.second_weights)];
        for (name, list) in [("tangents", &self.tangents), ("colours", &self.colors)].into_iter().chain(weights) {
            fits(name, list.len()).and(list.finite(&format!("one of the mesh's {name}")))?;
        }
        for list in &self.uvs {
            fits("texture coordinates", list.len()).and(list.finite("one of the mesh's texture coordinates"))?;
        }
        for (joints, weights) in [(&self.joints, &self.weights), (&self.second_joints, &self.second_weights)] {
            let joints = joints.len();
            let weights = weights.len();
            require!(joints == weights, "the mesh has joints for {joints} vertices and weights for {weights}");
        }
        require!(self.second_joints.len() <= self.joints.len(), "the mesh has a second set of joints and no first");
        if let Some(last) = self.indices.iter().flatten().max() {
            require!((*last as usize) < count, "index {last} is outside the mesh, which has {count} vertices");
        }
        Ok(())
    }
}
