//! The solver as bytes, without its shapes. Each Rapier collider would serialise the whole of its shape, so all get a
//! placeholder on the way out, and their own from Ridge's tables on the way in.

use std::error::Error;

use rapier3d::prelude as rapier;

use super::sets::Solver;
use super::surface_lists::SurfaceLists;
use super::{hooks, user_data};
use crate::objects::Objects;

impl Solver {
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut solver = self.clone();
        let placeholder = rapier::SharedShape::ball(1.0);
        for (_, collider) in solver.colliders.iter_mut() {
            collider.set_shape(placeholder.clone());
        }
        postcard::to_vec(&solver).expect("Rapier's state is plain data")
    }

    /// Returns the solver and the bytes that follow it. Rapier follows its stored indices unchecked, so the bytes must
    /// be what `to_bytes` made for these objects.
    pub fn from_bytes<'a>(bytes: &'a [u8], objects: &Objects) -> Result<(Self, &'a [u8]), Box<dyn Error>> {
        let (mut solver, rest): (Self, _) = postcard::take_from_bytes(bytes)?;
        for (native, collider) in solver.colliders.iter_mut() {
            let handle = user_data::to_handle(collider.user_data);
            solver.native_colliders.insert(handle, native);
            // A collider that has been freed keeps the placeholder. It leaves before the next step.
            if objects.colliders.contains(handle) {
                collider.set_shape(hooks::native_shape(handle, collider.parent().is_some(), objects));
            }
        }
        solver.body_indices = solver.active_bodies.iter().zip(0..).map(|(body, index)| (body.handle, index)).collect();
        solver.surfaces = SurfaceLists::of(&solver.bodies, &solver.colliders, objects);
        solver.clear_change_flags();
        Ok((solver, rest))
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
