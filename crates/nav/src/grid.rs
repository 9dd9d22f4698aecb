use ridge_data::Vec3;
use rustc_hash::FxHashMap;

use crate::flat::flat;

/// Things by square of the map, for one step.
pub(crate) struct Grid<T> {
    side: f32,
    members: Vec<T>,
    /// The last member in each square, and for each member the one before it.
    lasts: FxHashMap<[i32; 2], u32>,
    earlier: Vec<Option<u32>>,
}

impl<T> Grid<T> {
    pub fn new(members: Vec<T>, side: f32, place: impl Fn(&T) -> Vec3) -> Self {
        let mut lasts = FxHashMap::with_capacity_and_hasher(members.len(), Default::default());
        let earlier =
            members.iter().zip(0..).map(|(member, at)| lasts.insert(square(place(member), side), at)).collect();
        Self { side, members, lasts, earlier }
    }

    /// Reports all that are within a distance of a point, and some that are not.
    pub fn around(&self, point: Vec3, reach: f32, mut found: impl FnMut(&T)) {
        let [[left, near], [right, far]] = [-reach, reach].map(|shift| square(point + shift, self.side));
        if i64::from(right - left + 1) * i64::from(far - near + 1) > self.members.len() as i64 {
            return self.members.iter().for_each(found);
        }
        for square in (near..=far).flat_map(|z| (left..=right).map(move |x| [x, z])) {
            let members = std::iter::successors(self.lasts.get(&square).copied(), |&at| self.earlier[at as usize]);
            members.for_each(|at| found(&self.members[at as usize]));
        }
    }
}

fn square(point: Vec3, side: f32) -> [i32; 2] {
    // Offset, so that truncating rounds down.
    (flat(point) / side + 1e6).to_array().map(|along| along as i32)
}
