//! Moving in a straight line over a map, from polygon to polygon.

use ridge_data::{Vec2, Vec3};

use super::map_query::MapQuery;
use crate::mesh::MeshPoint;
use crate::planar::{TOLERANCE, closest_on_segment, edges, triangle_area, xz};

/// The most walls that one move slides along.
const MAX_SLIDES: usize = 3;

/// Where a ray over the mesh ended.
pub(crate) struct RaycastEnd {
    pub polygon: u32,
    pub point: Vec2,
    /// The direction of the wall that stopped it. The ground is on the wall's left.
    pub wall: Option<Vec2>,
}

/// Where a ray leaves a polygon.
#[derive(Clone, Copy)]
struct EdgeCrossing {
    /// How far along the ray it is, from 0 to 1.
    fraction: f32,
    edge: [Vec3; 2],
}

#[derive(Default)]
struct PolygonExits {
    /// The first edge that the ray crosses.
    first: Option<EdgeCrossing>,
    /// The first edge that it crosses by more than rounding would. A ray along a wall has none.
    first_clear: Option<EdgeCrossing>,
}

fn find_exits(corners: &[Vec3], from: Vec2, to: Vec2) -> PolygonExits {
    let mut exits = PolygonExits::default();
    for edge @ [a, b] in edges(corners) {
        let outside = -triangle_area(a, b, to);
        if outside > 0.0 {
            let inside = triangle_area(a, b, from).max(0.0);
            let crossing = EdgeCrossing { fraction: inside / (inside + outside), edge };
            let comes_before = |exit: Option<EdgeCrossing>| exit.is_none_or(|exit| crossing.fraction < exit.fraction);
            if comes_before(exits.first) {
                exits.first = Some(crossing);
            }
            if outside > TOLERANCE * xz(b - a).length() && comes_before(exits.first_clear) {
                exits.first_clear = Some(crossing);
            }
        }
    }
    exits
}

impl MapQuery<'_> {
    /// Follows a line until it ends or meets a wall, and calls `on_portal` for each portal that it crosses.
    pub fn raycast(&self, mut polygon: u32, from: Vec2, to: Vec2, mut on_portal: impl FnMut(u32)) -> RaycastEnd {
        for _ in 0..self.mesh.polygon_count() + 8 {
            let exits = find_exits(&self.mesh.polygon(polygon).corners, from, to);
            let portal_at = |exit: EdgeCrossing| self.open_portal_at(polygon, from.lerp(to, exit.fraction), to);
            if let Some(portal) = exits.first.and_then(portal_at).or_else(|| exits.first_clear.and_then(portal_at)) {
                on_portal(portal);
                polygon = self.mesh.portal(portal).to;
            } else if let Some(EdgeCrossing { fraction, edge: [a, b] }) = exits.first_clear {
                let wall = Some(xz(b - a).normalize_or_zero());
                return RaycastEnd { polygon, point: from.lerp(to, fraction), wall };
            } else {
                return RaycastEnd { polygon, point: to, wall: None };
            }
        }
        // Rounding has led the ray round a vertex for ever, so it gets nowhere.
        RaycastEnd { polygon, point: from, wall: Some(Vec2::ZERO) }
    }

    /// Moves as far towards a point as it can, sliding along walls. It ends on the mesh, whatever the numbers.
    pub fn move_along_surface(&self, start: MeshPoint, mut to: Vec2, mut on_portal: impl FnMut(u32)) -> MeshPoint {
        let mut end = RaycastEnd { polygon: start.polygon, point: xz(start.point), wall: None };
        for _ in 0..MAX_SLIDES {
            end = self.raycast(end.polygon, end.point, to, &mut on_portal);
            let Some(wall) = end.wall else { break };
            to = end.point + wall * wall.dot(to - end.point);
        }
        self.mesh.closest_on_polygon(end.polygon, end.point)
    }

    /// The nearest open portal of a polygon that touches `point` and has `target` beyond it.
    fn open_portal_at(&self, polygon: u32, point: Vec2, target: Vec2) -> Option<u32> {
        let mut nearest = None;
        let mut least_squared = f32::INFINITY;
        for index in self.mesh.polygon(polygon).portals.clone() {
            let portal = self.mesh.portal(index);
            if triangle_area(portal.ends[0], portal.ends[1], target) < 0.0 && self.is_open(portal) {
                let squared = xz(closest_on_segment(portal.ends, point)).distance_squared(point);
                if squared <= 4.0 * TOLERANCE * TOLERANCE && squared < least_squared {
                    least_squared = squared;
                    nearest = Some(index);
                }
            }
        }
        nearest
    }
}
