//! The solver as bytes, without its shapes. Each Rapier collider would serialise the whole of its shape, so all get a
//! token one on the way out, and their own from Ridge's tables on the way in.

use rapier3d::prelude as rapier;

use super::{Solver, handle_in, hooks};
use crate::objects::Objects;

impl Solver {
    pub fn to_bytes(&self) -> Vec<u8> {
        let (mut solver, token) = (self.clone(), rapier::SharedShape::ball(1.0));
        solver.colliders.iter_mut().for_each(|(_, collider)| collider.set_shape(token.clone()));
        postcard::to_stdvec(&solver).expect("Rapier's state is plain data")
    }

    /// Rapier follows its stored indices unchecked, so the bytes must be what `to_bytes` made for these objects.
    pub fn from_bytes(bytes: &[u8], objects: &Objects) -> Result<Self, postcard::Error> {
        let mut solver: Self = postcard::from_bytes(bytes)?;
        for (native, collider) in solver.colliders.iter_mut() {
            let handle = handle_in(collider.user_data);
            solver.native_colliders.insert(handle, native);
            // A collider that has been freed keeps the token. It leaves before the next step.
            if let Some(record) = objects.colliders.find(handle) {
                collider.set_shape(hooks::shape(record, objects));
            }
        }
        solver.seats = solver.residents.iter().zip(0..).map(|(resident, seat)| (resident.handle, seat)).collect();
        solver.forget_changes();
        Ok(solver)
    }

    /// Setting a shape marks the collider as changed, and the next step would wake it and drop its contacts. Only a
    /// pipeline can clear the marks, so one is run with scratch copies of everything else.
    fn forget_changes(&mut self) {
        let Self { islands, broad_phase, narrow_phase, bodies, .. } = &mut self.clone();
        // A body that has just overflowed is disabled, and that is not to reach its colliders any sooner than it would.
        let overflowed: Vec<_> =
            bodies.iter().filter(|(_, body)| !body.is_enabled()).map(|(handle, _)| handle).collect();
        overflowed.into_iter().for_each(|body| bodies[body].set_enabled(true));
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
