//! Pulling a string taut through a row of gates.

use ridge_data::Vec3;

use crate::flat::{flat, leftness, nearest_on};

/// An end of a gate, round which a way turns.
pub(crate) struct Corner {
    pub point: Vec3,
    /// The gates up to this one.
    pub passed: usize,
    pub on_left: bool,
}

/// Where the shortest way from `start` through the gates to `end` first turns, unless it goes straight there. Each gate
/// is its right end and then its left.
pub(crate) fn first_corner(start: Vec3, gates: impl Iterator<Item = [Vec3; 2]>, end: Vec3) -> Option<Corner> {
    /// A gate that the start stands in is behind it. Its two ends would open the funnel to half a turn.
    const IN_GATE: f32 = 1e-3;
    let mut arms = [(start, 0); 2];
    for (gate, passed) in gates.chain([[end; 2]]).zip(1..) {
        let unopened = arms == [(start, 0); 2];
        if unopened && flat(nearest_on(gate, flat(start)) - start).length_squared() < IN_GATE * IN_GATE {
            continue;
        }
        for (side, inwards) in [(0, 1.0), (1, -1.0)] {
            let turn = |arm: usize| inwards * leftness(start, arms[arm].0, flat(gate[side]));
            if unopened || turn(side) >= 0.0 {
                if !unopened && turn(1 - side) > 0.0 {
                    let (point, passed) = arms[1 - side];
                    return Some(Corner { point, passed, on_left: side == 0 });
                }
                arms[side] = (gate[side], passed);
            }
        }
    }
    None
}
