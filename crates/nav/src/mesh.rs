//! A navigation mesh that is ready to search, and the closest point on it.

use std::fmt;
use std::sync::Arc;

use ridge_data::stored::Record;
use ridge_data::stored::descriptions::NavMeshDescRecord;
use ridge_data::{Bounds, ContentHash, Invalid, NavMeshDesc, Vec2, Vec3, require};
use rstar::RTree;
use rstar::primitives::{GeomWithData, Rectangle};
use serde::Serialize;
use smallvec::SmallVec;

use crate::planar::{TOLERANCE, closest_on_boundary, edges, polygon_area, triangle_area, xz};
use crate::portals::{self, Polygon, Portal};

/// How far from the mesh, in metres, a point that is given to a path, a ray, a link or an agent may be. For one that is
/// farther, use [`NavServer::closest_point`](crate::NavServer::closest_point) first.
pub const REACH: f32 = 2.0;

/// A point on a mesh, with the polygon that it is in.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(crate) struct MeshPoint {
    pub polygon: u32,
    pub point: Vec3,
}

/// A navigation mesh made ready to search: immutable, cheap to clone, and named by the hash of its description.
#[derive(Clone)]
pub struct NavMesh(Arc<NavMeshData>);

struct NavMeshData {
    desc: Arc<NavMeshDesc>,
    hash: ContentHash,
    polygons: Vec<Polygon>,
    portals: Vec<Portal>,
    /// The index of each polygon, by its bounds.
    tree: RTree<GeomWithData<Rectangle<[f32; 3]>, u32>>,
}

fn is_convex(corners: &[Vec3]) -> bool {
    let has_all_on_its_left = |[from, to]: [Vec3; 2]| {
        let least_area = -TOLERANCE * xz(to - from).length();
        corners.iter().all(|&corner| triangle_area(from, to, xz(corner)) >= least_area)
    };
    polygon_area(corners) > 0.0 && edges(corners).all(has_all_on_its_left)
}

impl NavMesh {
    /// Checks a description and connects its polygons, in about linear time.
    pub fn new(desc: impl Into<Arc<NavMeshDesc>>) -> Result<Self, Invalid> {
        let desc: Arc<NavMeshDesc> = desc.into();
        desc.check()?;
        let vertex = |&index: &u32| desc.vertices[index as usize];
        let mut polygons = Vec::new();
        let mut leaves = Vec::new();
        for (polygon, index) in desc.polygons.iter().zip(0..) {
            let mut corners: SmallVec<_, 6> = polygon.corners.iter().map(vertex).collect();
            if polygon_area(&corners) < 0.0 {
                corners.reverse();
            }
            require!(is_convex(&corners), "polygon {index} is not convex from above");
            let vertices = polygon.corners.iter().chain(polygon.surface.as_flattened()).map(vertex);
            let bounds = Bounds::of(vertices).expect("a checked polygon has corners");
            leaves.push(GeomWithData::new(Rectangle::from_corners(bounds.min.into(), bounds.max.into()), index));
            polygons.push(Polygon { corners, portals: 0..0, region: polygon.region, island: index });
        }
        let portals = portals::connect(&mut polygons, desc.step);
        let hash = Self::hash_of(&desc);
        Ok(Self(Arc::new(NavMeshData { desc, hash, polygons, portals, tree: RTree::bulk_load(leaves) })))
    }

    /// The description that it was made from.
    pub fn desc(&self) -> &Arc<NavMeshDesc> {
        &self.0.desc
    }

    /// Its name in checksums and saves.
    pub fn hash(&self) -> ContentHash {
        self.0.hash
    }

    /// The [hash](NavMesh::hash) of the mesh that a description would make. It is taken of the description's stored
    /// form, so it stays the same from one release to the next.
    pub fn hash_of(desc: &NavMeshDesc) -> ContentHash {
        ContentHash::of(&NavMeshDescRecord::freeze(desc))
    }

    /// The triangles of a polygon's ground, by its index in the description. They face either way, and
    /// there are none past the last polygon.
    pub fn triangles(&self, polygon: usize) -> impl Iterator<Item = [Vec3; 3]> {
        let NavMeshDesc { vertices, polygons, .. } = &*self.0.desc;
        let polygon = polygons.get(polygon);
        let detail: &[[u32; 3]] = polygon.map_or(&[], |polygon| &polygon.surface);
        // A polygon with no detail triangles is a fan of its corners.
        let corners: &[u32] = match polygon {
            Some(polygon) if detail.is_empty() => &polygon.corners,
            _ => &[],
        };
        let fan = (2..corners.len()).map(|last| [corners[0], corners[last - 1], corners[last]]);
        fan.chain(detail.iter().copied()).map(|triangle| triangle.map(|vertex| vertices[vertex as usize]))
    }

    #[inline]
    pub(crate) fn polygon(&self, index: u32) -> &Polygon {
        &self.0.polygons[index as usize]
    }

    #[inline]
    pub(crate) fn portal(&self, index: u32) -> &Portal {
        &self.0.portals[index as usize]
    }

    pub(crate) fn polygon_count(&self) -> u32 {
        self.0.polygons.len() as u32
    }

    pub(crate) fn portal_count(&self) -> u32 {
        self.0.portals.len() as u32
    }

    /// The ground of a polygon straight below or above a point, or at its boundary if the point is outside it.
    pub(crate) fn closest_on_polygon(&self, polygon: u32, point: Vec2) -> MeshPoint {
        let corners = &self.polygon(polygon).corners;
        let inside = edges(corners).all(|[from, to]| triangle_area(from, to, point) >= 0.0);
        let point = if inside { point } else { xz(closest_on_boundary(corners, point)) };
        MeshPoint { polygon, point: Vec3::new(point.x, self.height_at(polygon, point), point.y) }
    }

    /// The height comes from the triangle that holds the point, or else from the one that it is least far outside of.
    fn height_at(&self, polygon: u32, point: Vec2) -> f32 {
        let mut height = self.polygon(polygon).corners[0].y;
        let mut best_depth = f32::MIN;
        for [a, b, c] in self.triangles(polygon as usize) {
            let areas = Vec3::new(triangle_area(b, c, point), triangle_area(c, a, point), triangle_area(a, b, point));
            let barycentric = areas / areas.element_sum();
            if barycentric.is_finite() && barycentric.min_element() > best_depth {
                best_depth = barycentric.min_element();
                let weights = barycentric.max(Vec3::ZERO);
                height = a.y + (weights.y * (b.y - a.y) + weights.z * (c.y - a.y)) / weights.element_sum();
            }
            if best_depth >= 0.0 {
                break;
            }
        }
        height
    }

    /// The closest point within [`REACH`], in any region.
    pub(crate) fn closest(&self, point: Vec3) -> Option<MeshPoint> {
        self.closest_where(point, REACH, |_| true)
    }

    /// The closest point on the polygons that pass a filter. Of equally near polygons it takes the first, so the answer
    /// does not depend on the shape of the tree.
    pub(crate) fn closest_where(&self, point: Vec3, reach: f32, filter: impl Fn(u32) -> bool) -> Option<MeshPoint> {
        let mut closest: Option<MeshPoint> = None;
        let mut least_squared = reach * reach;
        for (leaf, squared_to_bounds) in self.0.tree.nearest_neighbor_iter_with_distance_2(point.to_array()) {
            if squared_to_bounds > least_squared + TOLERANCE {
                break;
            }
            if !filter(leaf.data) {
                continue;
            }
            let candidate = self.closest_on_polygon(leaf.data, xz(point));
            let squared = candidate.point.distance_squared(point);
            let wins_tie = closest.is_none_or(|closest| candidate.polygon < closest.polygon);
            if squared < least_squared || (squared == least_squared && wins_tie) {
                least_squared = squared;
                closest = Some(candidate);
            }
        }
        closest
    }
}

impl fmt::Debug for NavMesh {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "NavMesh({} polygons, {})", self.polygon_count(), self.hash())
    }
}

/// A mesh is serialised as its hash.
impl Serialize for NavMesh {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.hash().serialize(serializer)
    }
}
