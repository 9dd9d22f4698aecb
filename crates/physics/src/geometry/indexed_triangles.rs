//! An indexed list of triangles, and the adjacency of a closed one.

use ridge_data::Vec3;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

/// The serialised form is the stored structure of a hull, under the solver tag.
#[derive(Serialize, Deserialize)]
pub(super) struct IndexedTriangles {
    pub vertices: Vec<Vec3>,
    pub triangles: Vec<[u32; 3]>,
}

impl IndexedTriangles {
    /// The triangle across each edge of each triangle. `None` unless every edge is used once in each direction.
    pub fn adjacency(&self) -> Option<Vec<[usize; 3]>> {
        let mut triangle_of_edge = FxHashMap::default();
        for (index, &triangle) in self.triangles.iter().enumerate() {
            for edge in edges(triangle) {
                let is_repeated = triangle_of_edge.insert(edge, index).is_some();
                if is_repeated || edge[0] == edge[1] {
                    return None;
                }
            }
        }
        let neighbours = |&triangle: &[u32; 3]| {
            let [a, b, c] = edges(triangle).map(|[from, to]| triangle_of_edge.get(&[to, from]).copied());
            Some([a?, b?, c?])
        };
        self.triangles.iter().map(neighbours).collect()
    }
}

/// The directed edges of a triangle.
pub(crate) fn edges<Vertex: Copy>([a, b, c]: [Vertex; 3]) -> [[Vertex; 2]; 3] {
    [[a, b], [b, c], [c, a]]
}
