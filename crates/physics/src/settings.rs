//! The settings of a simulation.

use ridge_data::{Invalid, Number, Vec3, require};
use serde::{Deserialize, Serialize};

/// What holds for the whole simulation. It is rewound with the rest.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// In m/s²; by default 9.81 down.
    pub gravity: Vec3,
    /// Steps in a simulated second; by default 60.
    pub tick_rate: f32,
    /// Substeps of the solver in each step; by default 4. More make stacks and joints stiffer.
    pub solver_iterations: u32,
}

impl Settings {
    /// The length of a step, in seconds.
    pub fn tick_length(&self) -> f32 {
        1.0 / self.tick_rate
    }

    pub(crate) fn check(&self) -> Result<(), Invalid> {
        self.gravity.finite("gravity")?;
        self.tick_rate.within(1.0..=10_000.0, "the tick rate")?;
        let iterations = self.solver_iterations;
        require!((1..=256).contains(&iterations), "solver iterations are {iterations}, but must be from 1 to 256");
        Ok(())
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self { gravity: Vec3::new(0.0, -9.81, 0.0), tick_rate: 60.0, solver_iterations: 4 }
    }
}
