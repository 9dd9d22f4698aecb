use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use ridge_data::{Bounds, ContentHash, Invalid, NavMeshDesc, Vec2, Vec3, require};
use rstar::RTree;
use rstar::primitives::{GeomWithData, Rectangle};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::flat::{TOUCH, flat, leftness, nearest_on_outline, sides};
use crate::portals::{self, Portal};

/// A place on a mesh.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Spot {
    pub polygon: u32,
    pub point: Vec3,
}

pub(crate) struct Polygon {
    /// The inside is left of each side.
    pub corners: SmallVec<[Vec3; 6]>,
    /// Those that lead out of it.
    pub portals: Range<u32>,
    pub region: Option<u8>,
    /// The same for all polygons that portals connect.
    pub island: u32,
}

/// A navigation mesh made ready to search: immutable, cheap to clone, and named by the hash of its description.
#[derive(Clone)]
pub struct NavMesh(Arc<Built>);

struct Built {
    desc: Arc<NavMeshDesc>,
    hash: ContentHash,
    polygons: Vec<Polygon>,
    portals: Vec<Portal>,
    tree: RTree<GeomWithData<Rectangle<[f32; 3]>, u32>>,
}

/// Twice the area of a polygon, positive if it runs round to the left.
pub(crate) fn winding(corners: &[Vec3]) -> f32 {
    sides(corners).map(|[from, to]| leftness(from, to, flat(corners[0]))).sum()
}

impl NavMesh {
    /// Checks a description and joins its polygons up, in about linear time.
    pub fn new(desc: impl Into<Arc<NavMeshDesc>>) -> Result<Self, Invalid> {
        let desc: Arc<NavMeshDesc> = desc.into();
        desc.check()?;
        let (mut polygons, mut boxes) = (Vec::new(), Vec::new());
        for (polygon, at) in desc.polygons.iter().zip(0..) {
            let vertex = |&index: &u32| desc.vertices[index as usize];
            let mut corners: SmallVec<_> = polygon.corners.iter().map(vertex).collect();
            if winding(&corners) < 0.0 {
                corners.reverse();
            }
            let holds_all = |[from, to]: [Vec3; 2]| {
                corners.iter().all(|&corner| leftness(from, to, flat(corner)) >= -TOUCH * flat(to - from).length())
            };
            require!(
                winding(&corners) > 0.0 && sides(&corners).all(holds_all),
                "polygon {at} is not convex from above"
            );
            let all = Bounds::of(polygon.corners.iter().chain(polygon.surface.as_flattened()).map(vertex));
            boxes.extend(all.map(|all| GeomWithData::new(Rectangle::from_corners(all.min.into(), all.max.into()), at)));
            polygons.push(Polygon { corners, portals: 0..0, region: polygon.region, island: at });
        }
        let portals = portals::connect(&mut polygons, desc.step);
        Ok(Self(Arc::new(Built {
            hash: ContentHash::of(&desc),
            desc,
            polygons,
            portals,
            tree: RTree::bulk_load(boxes),
        })))
    }

    /// What it was made from.
    pub fn desc(&self) -> &Arc<NavMeshDesc> {
        &self.0.desc
    }

    /// Its name in checksums and stored snapshots.
    pub fn hash(&self) -> ContentHash {
        self.0.hash
    }

    /// The triangles of a polygon's ground, by its index in the description. They face either way, and
    /// there are none past the last polygon.
    pub fn triangles(&self, polygon: usize) -> impl Iterator<Item = [Vec3; 3]> {
        let NavMeshDesc { vertices, polygons, .. } = &*self.0.desc;
        let (corners, surface) =
            polygons.get(polygon).map_or((&[][..], &[][..]), |found| (&found.corners, &found.surface));
        let fan =
            (2..if surface.is_empty() { corners.len() } else { 0 }).map(|at| [0, at - 1, at].map(|at| corners[at]));
        fan.chain(surface.iter().copied()).map(|triangle| triangle.map(|vertex| vertices[vertex as usize]))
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

    /// The ground of a polygon at a place on the map, or at its edge if the place is outside it.
    pub(crate) fn settle(&self, polygon: u32, place: Vec2) -> Spot {
        let corners = &self.polygon(polygon).corners;
        let inside = sides(corners).all(|[from, to]| leftness(from, to, place) >= 0.0);
        let place = if inside { place } else { flat(nearest_on_outline(corners, place)) };
        // The triangle that the place is deepest in, or least far outside of.
        let mut best = (f32::MIN, corners[0].y);
        for [a, b, c] in self.triangles(polygon as usize) {
            let weights = Vec3::new(leftness(b, c, place), leftness(c, a, place), leftness(a, b, place));
            let weights = weights / weights.element_sum();
            if weights.is_finite() && weights.min_element() > best.0 {
                let held = weights.max(Vec3::ZERO);
                best =
                    (weights.min_element(), a.y + (held.y * (b.y - a.y) + held.z * (c.y - a.y)) / held.element_sum());
            }
            if best.0 >= 0.0 {
                break;
            }
        }
        Spot { polygon, point: Vec3::new(place.x, best.1, place.y) }
    }

    /// Of equally near polygons it takes the first, so the answer does not depend on the shape of the tree.
    pub(crate) fn nearest(&self, point: Vec3, reach: f32, wanted: impl Fn(u32) -> bool) -> Option<Spot> {
        let (mut best, mut found) = ((reach * reach, u32::MAX), None);
        for (entry, least) in self.0.tree.nearest_neighbor_iter_with_distance_2(point.to_array()) {
            if least > best.0 + TOUCH {
                break;
            }
            let Some(spot) = wanted(entry.data).then(|| self.settle(entry.data, flat(point))) else { continue };
            if (spot.point.distance_squared(point), spot.polygon) < best {
                (best, found) = ((spot.point.distance_squared(point), spot.polygon), Some(spot));
            }
        }
        found
    }
}

impl fmt::Debug for NavMesh {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "NavMesh({} polygons, {})", self.polygon_count(), self.hash())
    }
}

/// As its hash.
impl Serialize for NavMesh {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.hash().serialize(serializer)
    }
}
