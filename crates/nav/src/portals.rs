//! Finding where polygons meet.

use std::collections::BTreeMap;

use ridge_data::Vec3;

use crate::flat::{TOUCH, flat, nearest_on, sides};
use crate::mesh::Polygon;

/// The most sides that are compared with each one on a line: more than the floors of any building.
const MOST_STACKED: usize = 256;

/// A stretch of a polygon's side through which it is left for another.
pub(crate) struct Portal {
    /// On the right and on the left of whoever goes through.
    pub ends: [Vec3; 2],
    pub middle: Vec3,
    pub from: u32,
    pub to: u32,
}

type Side = (u32, [Vec3; 2]);

/// Adding zero makes the two zeros one.
fn bits(number: f32) -> u32 {
    (number + 0.0).to_bits()
}

/// Returns the portals in order of the polygon that they lead out of, and tells each polygon its own and its island.
pub(crate) fn connect(polygons: &mut [Polygon], step: f32) -> Vec<Portal> {
    let mut portals = Vec::new();
    let mut join = |(from, [right, left]): Side, to: u32| {
        let middle = right.midpoint(left);
        portals.push(Portal { ends: [right, left], middle, from, to });
        portals.push(Portal { ends: [left, right], middle, from: to, to: from });
    };

    let mut unpaired = BTreeMap::<_, Side>::new();
    for side in polygons.iter().zip(0..).flat_map(|(polygon, at)| sides(&polygon.corners).map(move |ends| (at, ends))) {
        let [from, to] = side.1.map(|end| end.to_array().map(bits));
        match unpaired.remove(&(to, from)) {
            Some((other, _)) => join(side, other),
            None => unpaired.extend((from != to).then_some(((from, to), side))),
        }
    }

    // Tiles are baked apart, so the sides along their borders overlap without matching.
    let mut lines = BTreeMap::<_, Vec<Side>>::new();
    for side @ (_, [from, to]) in unpaired.into_values() {
        for (along, across) in [(0, 2), (2, 0)].into_iter().filter(|&(_, across)| from[across] == to[across]) {
            lines.entry((along, bits(from[across]))).or_default().push(side);
        }
    }
    for ((along, _), mut line) in lines {
        let span = |&(_, [from, to]): &Side| (from[along].min(to[along]), from[along].max(to[along]));
        let ascends = |&(_, [from, to]): &Side| from[along] < to[along];
        line.sort_by(|a, b| span(a).0.total_cmp(&span(b).0));
        for (at, side) in line.iter().enumerate() {
            let overlapping = line[at + 1..].iter().take_while(|other| span(other).0 < span(side).1 - TOUCH);
            for other in overlapping.take(MOST_STACKED).filter(|other| ascends(other) != ascends(side)) {
                let [own, theirs] = [[side, other], [other, side]]
                    .map(|[base, limits]| [limits.1[1], limits.1[0]].map(|end| nearest_on(base.1, flat(end))));
                if (own[0].y - theirs[1].y).abs().max((own[1].y - theirs[0].y).abs()) <= step + TOUCH {
                    join((side.0, own), other.0);
                }
            }
        }
    }

    portals.sort_by_key(|portal| portal.from);
    let first_of = |polygon: u32| portals.partition_point(|portal| portal.from < polygon) as u32;
    polygons.iter_mut().zip(0..).for_each(|(polygon, at)| polygon.portals = first_of(at)..first_of(at + 1));
    for first in 0..polygons.len() as u32 {
        let mut stack = Vec::from_iter((polygons[first as usize].island == first).then_some(first));
        while let Some(polygon) = stack.pop() {
            for to in polygons[polygon as usize].portals.clone().map(|portal| portals[portal as usize].to) {
                stack.extend((std::mem::replace(&mut polygons[to as usize].island, first) != first).then_some(to));
            }
        }
    }
    portals
}
