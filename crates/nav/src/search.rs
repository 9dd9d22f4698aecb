//! Finding the polygons that a path goes through. The search runs between the middles of portals.

use pathfinding::directed::astar::astar;
use ridge_data::{LinkHandle, Vec3};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::flat::flat;
use crate::funnel::first_corner;
use crate::mesh::Spot;
use crate::terrain::Terrain;

/// The part of a way that is over the mesh, up to its end or to a link.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Leg {
    pub portals: Vec<u32>,
    pub end: Spot,
    /// The link that is taken from the end, and where that lands.
    pub link: Option<(LinkHandle, Spot)>,
}

/// Where the search can stand.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Stop {
    Start,
    /// Just through a portal.
    Portal(u32),
    /// At the far end of one of the map's exits.
    Exit(u32),
    Goal,
}

/// Costs are whole millimetres, which add and compare exactly.
#[inline]
fn millimetres(metres: f32) -> u64 {
    u64::from((metres * 1000.0) as u32)
}

impl Terrain<'_> {
    /// The legs of a cheap way, of which there is at least one.
    pub fn search(&self, from: Spot, to: Spot) -> Option<Vec<Leg>> {
        let (mesh, exits) = (self.mesh, self.exits);
        if exits.is_empty() && mesh.polygon(from.polygon).island != mesh.polygon(to.polygon).island {
            return None;
        }
        let spot = |stop: Stop| match stop {
            Stop::Start => from,
            Stop::Portal(index) => Spot { polygon: mesh.portal(index).to, point: mesh.portal(index).middle },
            Stop::Exit(index) => exits[index as usize].to,
            Stop::Goal => to,
        };
        let successors = |&stop: &Stop| {
            let (here, mut next) = (spot(stop), SmallVec::<[_; 8]>::new());
            let behind = if let Stop::Portal(index) = stop { mesh.portal(index).from } else { u32::MAX };
            let factor = self.region_of(here.polygon).cost;
            let cost = |point: Vec3| here.point.distance(point) * factor;
            for (index, portal) in mesh.polygon(here.polygon).portals.clone().map(|index| (index, mesh.portal(index))) {
                if portal.to != behind && self.is_open(portal) {
                    next.push((Stop::Portal(index), millimetres(cost(portal.middle))));
                }
            }
            let first = exits.partition_point(|exit| exit.from.polygon < here.polygon);
            let own = exits[first..].iter().zip(first as u32..).take_while(|exit| exit.0.from.polygon == here.polygon);
            next.extend(own.map(|(exit, at)| (Stop::Exit(at), millimetres(cost(exit.from.point) + exit.cost))));
            next.extend((here.polygon == to.polygon).then(|| (Stop::Goal, millimetres(cost(to.point)))));
            next
        };
        let least_cost = self.least_cost();
        let estimate = |&stop: &Stop| millimetres(spot(stop).point.distance(to.point) * least_cost);
        let (stops, _) = astar(&Stop::Start, successors, estimate, |&stop| stop == Stop::Goal)?;

        let (mut legs, mut start, mut portals) = (Vec::new(), from, Vec::new());
        for stop in stops {
            let (end, link) = match stop {
                Stop::Start => continue,
                Stop::Portal(index) => {
                    portals.push(index);
                    continue;
                }
                Stop::Exit(index) => (exits[index as usize].from, Some((exits[index as usize].link, spot(stop)))),
                Stop::Goal => (to, None),
            };
            legs.push(Leg { portals: self.straightened(start, std::mem::take(&mut portals), end), end, link });
            start = spot(stop);
        }
        Some(legs)
    }

    /// Where the shortest line through some portals turns, each with the number of portals behind it. Last is its end.
    pub fn corners(&self, start: Vec3, portals: &[u32], end: Vec3) -> Vec<(Vec3, usize)> {
        let next = |&(from, behind): &(Vec3, usize)| {
            let gates = portals[behind..].iter().map(|&portal| self.mesh.portal(portal).ends);
            first_corner(from, gates, end).map(|corner| (corner.point, portals.len().min(behind + corner.passed)))
        };
        std::iter::successors(next(&(start, 0)), next).chain([(end, portals.len())]).collect()
    }

    /// The middles of wide portals lead the search round the wrong side of some vertices in open ground. This cuts off
    /// each corner that a straight line over ground that is no dearer can miss.
    fn straightened(&self, start: Spot, portals: Vec<u32>, end: Spot) -> Vec<u32> {
        let polygon_after =
            |passed: usize| passed.checked_sub(1).map_or(start.polygon, |last| self.mesh.portal(portals[last]).to);
        // A line from or to a vertex itself could leave by either of its sides.
        let within = |(point, passed): (Vec3, usize)| {
            let corners = &self.mesh.polygon(polygon_after(passed)).corners;
            flat(point).move_towards(flat(corners.iter().sum()) / corners.len() as f32, 0.02)
        };
        let cost = |polygon: u32| self.region_of(polygon).cost;
        let shortcut = |from: (Vec3, usize), to: (Vec3, usize)| {
            let mut crossed = Vec::new();
            let arrival = self.walk(polygon_after(from.1), within(from), within(to), |portal| crossed.push(portal));
            let cheapest = (from.1..=to.1).map(|passed| cost(polygon_after(passed))).fold(f32::MAX, f32::min);
            let no_dearer = crossed.iter().all(|&portal| cost(self.mesh.portal(portal).to) <= cheapest);
            (arrival.wall.is_none() && arrival.polygon == polygon_after(to.1) && no_dearer).then_some(crossed)
        };

        let (mut anchor, mut straight, mut reached) = ((start.point, 0), Vec::new(), None::<(_, Vec<u32>)>);
        for corner in self.corners(start.point, &portals, end.point) {
            let longer = reached.as_ref().and_then(|_| shortcut(anchor, corner));
            if let Some((last, crossed)) = reached.take().filter(|_| longer.is_none()) {
                straight.extend(crossed);
                anchor = last;
            }
            reached = Some((corner, longer.unwrap_or_else(|| portals[anchor.1..corner.1].into())));
        }
        straight.extend(reached.into_iter().flat_map(|last| last.1));
        // Going into a polygon and straight back out of it would fold the funnel over.
        straight.into_iter().fold(Vec::new(), |mut kept, portal| {
            let undone = kept.pop_if(|last| self.mesh.portal(*last).from == self.mesh.portal(portal).to);
            kept.extend(undone.is_none().then_some(portal));
            kept
        })
    }
}
