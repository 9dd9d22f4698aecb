//! Carries the loads of contacts out of the solver and back into it, so that a pair that comes back starts warm.

use rapier3d::prelude::ColliderHandle;

use super::sets::Solver;
use crate::contacts::LoadFrame;
use crate::geometry::ColliderShape;
use crate::touches::{ColliderPair, ParkedLoads};

impl Solver {
    /// What a pair bore in the last step, if it was in the solver and bore anything.
    pub fn loads_of(&self, pair: ColliderPair) -> Option<ParkedLoads> {
        let contacts = self.contact_pair(pair)?;
        let shape_of = |native: ColliderHandle| self.colliders[native].shape().as_shape::<ColliderShape>();
        let is_first_carried = shape_of(contacts.collider1)?.carries_loads_with(shape_of(contacts.collider2)?);
        let patches =
            LoadFrame { is_first_carried, substep_length: self.substep_length }.read(contacts.solver_manifolds());
        let loads = ParkedLoads { patches, inverse_mass: self.inverse_mass_of(pair) };
        (!loads.patches.is_empty() && loads.is_plausible()).then_some(loads)
    }

    /// Has the coming step start a pair from its old loads.
    pub fn start_from_loads(&mut self, pair: ColliderPair, loads: ParkedLoads) {
        if !pair.iter().all(|collider| self.native_colliders.contains_key(collider)) {
            return;
        }
        // A body that has been made lighter would be thrown up by what its old weight needed.
        let factor = (loads.inverse_mass / self.inverse_mass_of(pair)).min(1.0);
        self.carried_loads.insert(pair, loads.patches.into_iter().map(|patch| patch.scaled(factor)).collect());
    }

    fn inverse_mass_of(&self, pair: ColliderPair) -> f32 {
        let parents = pair.iter().filter_map(|collider| self.colliders[self.native_colliders[collider]].parent());
        let dynamic = parents.map(|parent| &self.bodies[parent]).filter(|body| body.is_dynamic());
        dynamic.map(|body| body.mass_properties().local_mprops.inv_mass).sum()
    }
}
