use super::{PARTING_GAP, Step};
use crate::touches::Touch;

impl Step<'_> {
    /// Settles whether each suspect pair of solid colliders touches.
    pub(super) fn update_contacts(&mut self) {
        self.suspects.iter_mut().for_each(|pair| pair.sort_unstable());
        self.suspects.sort_unstable();
        self.suspects.dedup();
        for &pair in &self.suspects {
            let (objects, before) = (&*self.objects, self.objects.touches.get(pair));
            let [a, b] = pair.map(|collider| &objects.colliders[collider]);
            let awake =
                [a, b].iter().any(|collider| collider.body.is_some_and(|body| self.solver.seat(body).is_some()));
            let now = match (self.solver.contact(pair), before) {
                (Some(contact), _) => Some(Touch::Solid(contact)),
                (None, None | Some(Touch::Senses | Touch::Sensed)) => continue,
                // A call has changed a pair that is not in the solver.
                (None, before) => before.filter(|_| {
                    let solid = [a, b].iter().all(|collider| objects.is_active(collider) && !collider.desc.sensor);
                    !awake
                        && solid
                        && objects.may_touch(pair[0], pair[1])
                        && objects.are_within(pair[0], pair[1], PARTING_GAP)
                }),
            };
            self.objects.update_touch(pair, now, &mut self.events);
        }
    }
}
