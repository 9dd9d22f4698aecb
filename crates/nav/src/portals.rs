//! The polygon graph of a mesh: the portals where polygons meet, and the islands that those connect.

use std::collections::BTreeMap;
use std::ops::Range;

use ridge_data::Vec3;
use smallvec::SmallVec;

use crate::planar::{TOLERANCE, closest_on_segment, edges, xz};

/// The most edges on one line that each is compared with. It is more than the floors of any building.
const MAX_STACKED_EDGES: usize = 256;

const X_AXIS: usize = 0;
const Z_AXIS: usize = 2;

/// A convex polygon of a mesh.
pub(crate) struct Polygon {
    /// The inside is left of each edge.
    pub corners: SmallVec<Vec3, 6>,
    /// The portals that lead out of it.
    pub portals: Range<u32>,
    pub region: Option<u8>,
    /// The lowest index among the polygons that portals connect it with.
    pub island: u32,
}

/// A stretch of an edge, through which a path leaves one polygon for another.
pub(crate) struct Portal {
    /// The right end and then the left, as seen by whoever goes through.
    pub ends: [Vec3; 2],
    pub middle: Vec3,
    pub from: u32,
    pub to: u32,
}

#[derive(Clone, Copy)]
struct PolygonEdge {
    polygon: u32,
    ends: [Vec3; 2],
}

impl PolygonEdge {
    fn min(&self, axis: usize) -> f32 {
        self.ends[0][axis].min(self.ends[1][axis])
    }

    fn max(&self, axis: usize) -> f32 {
        self.ends[0][axis].max(self.ends[1][axis])
    }

    fn ascends(&self, axis: usize) -> bool {
        self.ends[0][axis] < self.ends[1][axis]
    }

    /// The part of this edge that lies beside one that runs the other way.
    fn overlap(&self, opposite: &Self) -> [Vec3; 2] {
        let [from, to] = opposite.ends;
        [closest_on_segment(self.ends, xz(to)), closest_on_segment(self.ends, xz(from))]
    }
}

/// Returns the portals, sorted by the polygon that they leave, and sets each polygon's portals and island.
pub(crate) fn connect(polygons: &mut [Polygon], step: f32) -> Vec<Portal> {
    let mut portals = Vec::new();
    let unmatched = connect_shared_edges(polygons, &mut portals);
    connect_tile_borders(unmatched, step, &mut portals);

    portals.sort_by_key(|portal| portal.from);
    let first_portal = |polygon: u32| portals.partition_point(|portal| portal.from < polygon) as u32;
    for (polygon, index) in polygons.iter_mut().zip(0..) {
        polygon.portals = first_portal(index)..first_portal(index + 1);
    }
    mark_islands(polygons, &portals);
    portals
}

/// A coordinate as a key. Adding zero turns -0 into 0.
fn key_bits(coordinate: f32) -> u32 {
    (coordinate + 0.0).to_bits()
}

fn add_portal_pair(portals: &mut Vec<Portal>, from: u32, to: u32, [right, left]: [Vec3; 2]) {
    let middle = right.midpoint(left);
    portals.push(Portal { ends: [right, left], middle, from, to });
    portals.push(Portal { ends: [left, right], middle, from: to, to: from });
}

/// Connects the polygons that have both ends of an edge in common, and returns the edges that are left over.
fn connect_shared_edges(polygons: &[Polygon], portals: &mut Vec<Portal>) -> Vec<PolygonEdge> {
    let mut unmatched = BTreeMap::<_, PolygonEdge>::new();
    for (polygon, index) in polygons.iter().zip(0..) {
        for ends in edges(&polygon.corners) {
            let [from, to] = ends.map(|end| end.to_array().map(key_bits));
            if let Some(twin) = unmatched.remove(&(to, from)) {
                add_portal_pair(portals, index, twin.polygon, ends);
            } else if from != to {
                unmatched.insert((from, to), PolygonEdge { polygon: index, ends });
            }
        }
    }
    unmatched.into_values().collect()
}

/// Tiles are baked separately, so the edges along their borders overlap without having the same ends.
fn connect_tile_borders(unmatched: Vec<PolygonEdge>, step: f32, portals: &mut Vec<Portal>) {
    let mut lines = BTreeMap::<_, Vec<PolygonEdge>>::new();
    for edge in unmatched {
        let [from, to] = edge.ends;
        for (along, across) in [(X_AXIS, Z_AXIS), (Z_AXIS, X_AXIS)] {
            if from[across] == to[across] {
                lines.entry((along, key_bits(from[across]))).or_default().push(edge);
            }
        }
    }
    for ((axis, _), mut line) in lines {
        line.sort_by(|a, b| a.min(axis).total_cmp(&b.min(axis)));
        for (index, edge) in line.iter().enumerate() {
            let overlapping = line[index + 1..].iter().take_while(|other| other.min(axis) < edge.max(axis) - TOLERANCE);
            for other in overlapping.take(MAX_STACKED_EDGES) {
                if other.ascends(axis) == edge.ascends(axis) {
                    continue;
                }
                let own = edge.overlap(other);
                let theirs = other.overlap(edge);
                let height_difference = (own[0].y - theirs[1].y).abs().max((own[1].y - theirs[0].y).abs());
                if height_difference <= step + TOLERANCE {
                    add_portal_pair(portals, edge.polygon, other.polygon, own);
                }
            }
        }
    }
}

/// A flood fill. Each polygon comes in with its own index as its island.
fn mark_islands(polygons: &mut [Polygon], portals: &[Portal]) {
    let mut stack = Vec::new();
    for island in 0..polygons.len() as u32 {
        if polygons[island as usize].island == island {
            stack.push(island);
        }
        while let Some(polygon) = stack.pop() {
            for portal in polygons[polygon as usize].portals.clone() {
                let neighbour = portals[portal as usize].to;
                if polygons[neighbour as usize].island != island {
                    polygons[neighbour as usize].island = island;
                    stack.push(neighbour);
                }
            }
        }
    }
}
