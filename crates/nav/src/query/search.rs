//! Finding the corridor of polygons that a path goes through, by A* between the middles of portals.

use pathfinding::directed::astar::astar;
use ridge_data::{Vec2, Vec3};
use smallvec::SmallVec;

use super::funnel::first_corner;
use super::map_query::MapQuery;
use crate::agent::{Corridor, LinkTraversal};
use crate::error::{NavError, Result};
use crate::mesh::MeshPoint;
use crate::planar::xz;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum SearchNode {
    Start,
    /// The search has just gone through this portal.
    Portal(u32),
    /// The search has just landed from this link edge.
    LinkEdge(u32),
    Goal,
}

/// A point of a taut path.
#[derive(Clone, Copy)]
pub(crate) struct Waypoint {
    pub point: Vec3,
    /// How many of the corridor's portals are behind it.
    portals_passed: usize,
}

/// Costs are whole millimetres, which add and compare exactly.
#[inline]
fn millimetres(metres: f32) -> u64 {
    u64::from((metres * 1000.0) as u32)
}

struct PathSearch<'a> {
    map: MapQuery<'a>,
    start: MeshPoint,
    goal: MeshPoint,
}

impl PathSearch<'_> {
    #[inline]
    fn position(&self, node: SearchNode) -> MeshPoint {
        match node {
            SearchNode::Start => self.start,
            SearchNode::Portal(index) => {
                let portal = self.map.mesh.portal(index);
                MeshPoint { polygon: portal.to, point: portal.middle }
            }
            SearchNode::LinkEdge(index) => self.map.link_edges[index as usize].to,
            SearchNode::Goal => self.goal,
        }
    }

    /// The nodes that can follow one, each with the cost of getting there.
    #[inline]
    fn successors(&self, node: SearchNode) -> SmallVec<(SearchNode, u64), 8> {
        let MapQuery { mesh, link_edges, .. } = self.map;
        let here = self.position(node);
        let came_from = match node {
            SearchNode::Portal(index) => Some(mesh.portal(index).from),
            _ => None,
        };
        let cost_per_metre = self.map.region_of(here.polygon).cost;
        let cost_to = |point: Vec3| here.point.distance(point) * cost_per_metre;

        let mut successors = SmallVec::new();
        for index in mesh.polygon(here.polygon).portals.clone() {
            let portal = mesh.portal(index);
            if Some(portal.to) != came_from && self.map.is_open(portal) {
                successors.push((SearchNode::Portal(index), millimetres(cost_to(portal.middle))));
            }
        }
        let first_edge = link_edges.partition_point(|edge| edge.from.polygon < here.polygon);
        for (edge, index) in link_edges[first_edge..].iter().zip(first_edge as u32..) {
            if edge.from.polygon != here.polygon {
                break;
            }
            successors.push((SearchNode::LinkEdge(index), millimetres(cost_to(edge.from.point) + edge.cost)));
        }
        if here.polygon == self.goal.polygon {
            successors.push((SearchNode::Goal, millimetres(cost_to(self.goal.point))));
        }
        successors
    }

    /// The nodes of the cheapest path, from the start to the goal.
    fn run(&self) -> Option<Vec<SearchNode>> {
        let island = |end: MeshPoint| self.map.mesh.polygon(end.polygon).island;
        if self.map.link_edges.is_empty() && island(self.start) != island(self.goal) {
            return None;
        }
        let least_cost = self.map.least_cost_per_metre();
        let heuristic =
            |&node: &SearchNode| millimetres(self.position(node).point.distance(self.goal.point) * least_cost);
        let (nodes, _cost) =
            astar(&SearchNode::Start, |&node| self.successors(node), heuristic, |&node| node == SearchNode::Goal)?;
        Some(nodes)
    }
}

impl MapQuery<'_> {
    /// The corridors of a cheap path: one up to each link that it takes, and a last one up to the goal.
    pub fn find_corridors(&self, from: MeshPoint, to: MeshPoint) -> Result<Vec<Corridor>> {
        let search = PathSearch { map: *self, start: from, goal: to };
        let nodes = search.run().ok_or(NavError::Unreachable { from: from.point, to: to.point })?;

        let mut corridors = Vec::new();
        let mut start = from;
        let mut portals = Vec::new();
        for node in nodes {
            match node {
                SearchNode::Start => {}
                SearchNode::Portal(index) => portals.push(index),
                SearchNode::LinkEdge(index) => {
                    let edge = self.link_edges[index as usize];
                    let link = Some(LinkTraversal { link: edge.link, landing: edge.to });
                    let end = edge.from;
                    corridors.push(Corridor { portals: self.straighten(start, &portals, end), end, link });
                    portals.clear();
                    start = edge.to;
                }
                SearchNode::Goal => {
                    corridors.push(Corridor { portals: self.straighten(start, &portals, to), end: to, link: None });
                }
            }
        }
        Ok(corridors)
    }

    /// The first of [`MapQuery::find_corridors`], which is all that an agent keeps.
    pub fn find_first_corridor(&self, from: MeshPoint, to: MeshPoint) -> Result<Corridor> {
        Ok(self.find_corridors(from, to)?.swap_remove(0))
    }

    /// The corners of the shortest line through some portals, followed by its end.
    pub fn pull_taut(&self, start: Vec3, portals: &[u32], end: Vec3) -> Vec<Waypoint> {
        let mut waypoints = Vec::new();
        let mut last = Waypoint { point: start, portals_passed: 0 };
        loop {
            let ahead = portals[last.portals_passed..].iter().map(|&portal| self.mesh.portal(portal).ends);
            let Some(corner) = first_corner(last.point, ahead, end) else { break };
            let portals_passed = portals.len().min(last.portals_passed + corner.portals_passed);
            last = Waypoint { point: corner.point, portals_passed };
            waypoints.push(last);
        }
        waypoints.push(Waypoint { point: end, portals_passed: portals.len() });
        waypoints
    }

    /// The middles of wide portals lead the search round the wrong side of some vertices in open ground. This cuts off
    /// each corner that a straight line can miss without crossing ground that costs more.
    fn straighten(&self, start: MeshPoint, portals: &[u32], end: MeshPoint) -> Vec<u32> {
        let mut straight = Vec::new();
        // `straight` leads to the anchor. `pending` is the farthest waypoint in sight of it, with the portals between.
        let mut anchor = Waypoint { point: start.point, portals_passed: 0 };
        let mut pending: Option<(Waypoint, Vec<u32>)> = None;
        for waypoint in self.pull_taut(start.point, portals, end.point) {
            let mut shortcut = None;
            if let Some((previous, crossed)) = pending.take() {
                shortcut = self.find_shortcut(start.polygon, portals, anchor, waypoint);
                if shortcut.is_none() {
                    straight.extend(crossed);
                    anchor = previous;
                }
            }
            let crossed = shortcut.unwrap_or_else(|| portals[anchor.portals_passed..waypoint.portals_passed].to_vec());
            pending = Some((waypoint, crossed));
        }
        if let Some((_, crossed)) = pending {
            straight.extend(crossed);
        }
        self.remove_backtracks(straight)
    }

    /// The portals on the straight line between two waypoints of a corridor, unless it meets a wall or dearer ground.
    fn find_shortcut(&self, first_polygon: u32, portals: &[u32], from: Waypoint, to: Waypoint) -> Option<Vec<u32>> {
        let polygon_after = |portals_passed: usize| match portals_passed {
            0 => first_polygon,
            _ => self.mesh.portal(portals[portals_passed - 1]).to,
        };
        let from_polygon = polygon_after(from.portals_passed);
        let to_polygon = polygon_after(to.portals_passed);
        let ray_start = self.nudge_inside(from_polygon, from.point);
        let ray_end = self.nudge_inside(to_polygon, to.point);
        let mut crossed = Vec::new();
        let end = self.raycast(from_polygon, ray_start, ray_end, |portal| crossed.push(portal));
        if end.wall.is_some() || end.polygon != to_polygon {
            return None;
        }

        let cost = |polygon: u32| self.region_of(polygon).cost;
        let skipped = (from.portals_passed..=to.portals_passed).map(polygon_after);
        let cheapest = skipped.map(cost).fold(f32::MAX, f32::min);
        crossed.iter().all(|&portal| cost(self.mesh.portal(portal).to) <= cheapest).then_some(crossed)
    }

    /// Moves a point 2 cm towards the centre of a polygon. A ray from a vertex itself could leave by either edge.
    fn nudge_inside(&self, polygon: u32, point: Vec3) -> Vec2 {
        let corners = &self.mesh.polygon(polygon).corners;
        let centre = xz(corners.iter().sum()) / corners.len() as f32;
        xz(point).move_towards(centre, 0.02)
    }

    /// Going into a polygon and straight back out of it would fold the funnel over.
    fn remove_backtracks(&self, portals: Vec<u32>) -> Vec<u32> {
        let mut kept: Vec<u32> = Vec::new();
        for portal in portals {
            if kept.last().is_some_and(|&last| self.mesh.portal(last).from == self.mesh.portal(portal).to) {
                kept.pop();
            } else {
                kept.push(portal);
            }
        }
        kept
    }
}
