//! The solver as it is stored, without its shapes. Each Rapier collider would serialise the whole of its shape, so all get a
//! placeholder on the way out, and their own from Ridge's tables on the way in.

use rapier3d::prelude as rapier;

use super::sets::Solver;
use super::surface_lists::SurfaceLists;
use super::{hooks, user_data};
use crate::objects::Objects;

impl Solver {
    pub fn without_shapes(&self) -> Self {
        let mut solver = self.clone();
        let placeholder = rapier::SharedShape::ball(1.0);
        for (_, collider) in solver.colliders.iter_mut() {
            collider.set_shape(placeholder.clone());
        }
        solver
    }

    /// Makes whole a solver that has just been read.
    pub fn with_shapes(mut self, objects: &Objects) -> Self {
        for (native, collider) in self.colliders.iter_mut() {
            let handle = user_data::to_handle(collider.user_data);
            self.native_colliders.insert(handle, native);
            // A collider that has been freed keeps the placeholder. It leaves before the next step.
            if objects.colliders.contains(handle) {
                collider.set_shape(hooks::native_shape(handle, collider.parent().is_some(), objects));
            }
        }
        self.body_indices = self.active_bodies.iter().zip(0..).map(|(body, index)| (body.handle, index)).collect();
        self.surfaces = SurfaceLists::of(&self.bodies, &self.colliders, objects);
        self.clear_change_flags();
        self
    }

    /// Setting a shape marks the collider as changed, and the next step would wake it and drop its contacts. Only a
    /// pipeline can clear the marks, so one is run with scratch copies of everything else.
    fn clear_change_flags(&mut self) {
        let Self { islands, broad_phase, narrow_phase, bodies, .. } = &mut self.clone();
        // Rapier disables a body that has just overflowed, and its colliders only in the next step. This run must not.
        let overflowed: Vec<_> =
            bodies.iter().filter(|(_, body)| !body.is_enabled()).map(|(handle, _)| handle).collect();
        for body in overflowed {
            bodies[body].set_enabled(true);
        }
        rapier::CollisionPipeline::new().step(
            0.0,
            islands,
            broad_phase,
            narrow_phase,
            bodies,
            &mut self.colliders,
            &(),
            &(),
        );
    }
}
