//! Going in a straight line over a map, from polygon to polygon.

use ridge_data::{Vec2, Vec3};

use crate::flat::{TOUCH, flat, leftness, nearest_on, sides};
use crate::mesh::Spot;
use crate::terrain::Terrain;

/// Where a walk ended.
pub(crate) struct End {
    pub polygon: u32,
    pub place: Vec2,
    /// The direction of the wall that stopped it, which has the ground on its left.
    pub wall: Option<Vec2>,
}

impl Terrain<'_> {
    /// Tells `cross` of each portal on the way.
    pub fn walk(&self, mut polygon: u32, from: Vec2, to: Vec2, mut cross: impl FnMut(u32)) -> End {
        for _ in 0..self.mesh.polygon_count() + 8 {
            // The first side that the line leaves by, and the first that it leaves by more than rounding would. A
            // line along a wall does only the former.
            let mut exits: [Option<(f32, [Vec3; 2])>; 2] = [None; 2];
            for side @ [a, b] in sides(&self.mesh.polygon(polygon).corners) {
                let beyond = -leftness(a, b, to);
                if beyond > 0.0 {
                    let within = leftness(a, b, from).max(0.0);
                    let (share, clearly) = (within / (within + beyond), beyond > TOUCH * flat(b - a).length());
                    let earlier = exits[..1 + usize::from(clearly)].iter_mut();
                    earlier
                        .filter(|exit| exit.is_none_or(|exit| share < exit.0))
                        .for_each(|exit| *exit = Some((share, side)));
                }
            }
            match exits.iter().flatten().find_map(|&(share, _)| self.portal_at(polygon, from.lerp(to, share), to)) {
                Some(portal) => {
                    cross(portal);
                    polygon = self.mesh.portal(portal).to;
                }
                None => {
                    let wall = exits[1].map(|(_, [a, b])| flat(b - a).normalize_or_zero());
                    return End { polygon, place: exits[1].map_or(to, |(share, _)| from.lerp(to, share)), wall };
                }
            }
        }
        End { polygon, place: from, wall: Some(Vec2::ZERO) }
    }

    /// Goes as far towards a place as it can, sliding along walls. It ends on the mesh, whatever the numbers.
    pub fn slide(&self, start: Spot, mut to: Vec2, mut cross: impl FnMut(u32)) -> Spot {
        let mut end = End { polygon: start.polygon, place: flat(start.point), wall: None };
        for _ in 0..3 {
            end = self.walk(end.polygon, end.place, to, &mut cross);
            let Some(wall) = end.wall else { break };
            to = end.place + wall * wall.dot(to - end.place);
        }
        self.mesh.settle(end.polygon, end.place)
    }

    /// The open portal that touches a place and has `target` beyond it.
    fn portal_at(&self, polygon: u32, place: Vec2, target: Vec2) -> Option<u32> {
        let distance = |index: u32| {
            let portal = self.mesh.portal(index);
            let leads_on = leftness(portal.ends[0], portal.ends[1], target) < 0.0 && self.is_open(portal);
            let distance = leads_on.then(|| flat(nearest_on(portal.ends, place)).distance_squared(place))?;
            (distance <= 4.0 * TOUCH * TOUCH).then_some((distance, index))
        };
        let touching = self.mesh.polygon(polygon).portals.clone().filter_map(distance);
        touching.min_by(|a, b| a.0.total_cmp(&b.0)).map(|nearest| nearest.1)
    }
}
