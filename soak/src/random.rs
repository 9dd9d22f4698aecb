//! Random arguments that are mostly sensible, and now and then as bad as can be.

use ridge3d::{Handle, Kind, Quat, ShapeDesc, Transform, Vec3};

const EXTREME_NUMBERS: [f32; 10] =
    [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 1e30, -1e8, 1e4, 0.0, -0.0, 1e-30, -1.0];

pub struct Dice {
    random: fastrand::Rng,
    gave_extreme_number: bool,
    gave_bad_handle: bool,
}

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self { random: fastrand::Rng::with_seed(seed), gave_extreme_number: false, gave_bad_handle: false }
    }

    /// Whether every number so far was in its range.
    pub fn numbers_were_ordinary(&self) -> bool {
        !self.gave_extreme_number
    }

    /// Whether every handle so far was one of those on offer.
    pub fn handles_were_known(&self) -> bool {
        !self.gave_bad_handle
    }

    pub fn bits(&mut self) -> u64 {
        self.random.u64(..)
    }

    /// Gives zero if `count` is zero.
    pub fn below(&mut self, count: usize) -> usize {
        self.random.usize(..count.max(1))
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    pub fn in_range(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * self.random.f32()
    }

    /// A number that is in the range, or now and then an extreme one.
    pub fn number(&mut self, low: f32, high: f32) -> f32 {
        if self.one_in(60) {
            self.gave_extreme_number = true;
            return EXTREME_NUMBERS[self.below(EXTREME_NUMBERS.len())];
        }
        self.in_range(low, high)
    }

    pub fn vector(&mut self, reach: f32) -> Vec3 {
        [(); 3].map(|()| self.number(-reach, reach)).into()
    }

    /// A point above the middle of the ground.
    pub fn point(&mut self) -> Vec3 {
        Vec3::new(self.number(-6.0, 6.0), self.number(0.0, 2.0), self.number(-6.0, 6.0))
    }

    pub fn transform(&mut self) -> Transform {
        let scale = if self.one_in(6) { [(); 3].map(|()| self.number(0.5, 2.0)).into() } else { Vec3::ONE };
        Transform { translation: self.point(), rotation: Quat::from_scaled_axis(self.vector(2.0)), scale }
    }

    pub fn shape(&mut self) -> ShapeDesc {
        let height = self.number(0.2, 1.5);
        let radius = self.number(0.2, 0.6);
        match self.below(6) {
            0 => ShapeDesc::Sphere { radius },
            1 => ShapeDesc::capsule(height, radius),
            2 => ShapeDesc::cylinder(height, radius),
            3 => ShapeDesc::Hull { points: (0..self.below(9)).map(|_| self.vector(0.7)).collect() },
            _ => ShapeDesc::Box { size: Vec3::new(height, radius, radius) },
        }
    }

    /// One of these handles or, sometimes, a null one or one whose validator is far from any that has been issued.
    pub fn handle<K: Kind>(&mut self, known: impl IntoIterator<Item = Handle<K>>) -> Handle<K> {
        let known: Vec<_> = known.into_iter().collect();
        let chosen = known.get(self.below(known.len())).copied().unwrap_or_default();
        let handle = match self.below(40) {
            0 => Handle::NULL,
            1 => Handle::from_bits(chosen.to_bits() ^ 1 << (48 + self.below(8))).unwrap_or_default(),
            _ => chosen,
        };
        self.gave_bad_handle |= !known.contains(&handle);
        handle
    }
}
