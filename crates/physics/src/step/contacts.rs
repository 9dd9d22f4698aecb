//! Brings the recorded touches of solid colliders up to date with the solver.

use std::sync::Arc;

use ridge_data::ColliderHandle;

use super::context::StepContext;
use crate::events::Contact;
use crate::pair_tests::PARTING_GAP;
use crate::pending::CallLists;
use crate::solver::Outcome;
use crate::touches::{ColliderPair, Touch};

impl StepContext<'_> {
    /// Queues the colliders that calls have changed, and their touches, to be tested after the solver has run.
    pub fn queue_changed_colliders(&mut self, calls: &CallLists) {
        for &collider in &calls.colliders {
            self.sensor_candidates.push(collider);
            for (other, _) in self.objects.touches.of(collider) {
                // A change wakes whatever it may affect, so a sleeping body that no call has marked touches as it did.
                let is_undisturbed = self.objects.sleeping_body(other).is_some_and(|body| !calls.has_body(body));
                if !is_undisturbed {
                    self.changed_pairs.push([collider, other]);
                }
            }
        }
    }

    /// Settles whether each changed pair of solid colliders touches.
    pub fn update_contacts(&mut self, outcomes: &[Option<Arc<Outcome>>]) {
        for &(pair, contact) in outcomes.iter().flatten().flat_map(|outcome| &outcome.changed_contacts) {
            self.update_contact(pair, contact);
        }
        for pair in std::mem::take(&mut self.changed_pairs) {
            self.update_contact(pair, self.groups.contact(pair, self.objects));
        }
    }

    fn update_contact(&mut self, pair: ColliderPair, contact: Option<Contact>) {
        if let Some(contact) = contact {
            self.objects.update_touch(pair, Some(Touch::Solid(contact)), &mut self.events);
        } else if self.objects.touches.get(pair).is_some_and(Touch::is_solid) && !self.touches_while_parked(pair) {
            self.objects.update_touch(pair, None, &mut self.events);
        }
    }

    /// Whether a pair that is outside the solver still touches after a call has changed it.
    fn touches_while_parked(&self, [a, b]: ColliderPair) -> bool {
        let is_parked_solid = |handle: ColliderHandle| {
            let collider = &self.objects.colliders[handle];
            let is_simulated = collider.body.is_some_and(|body| self.groups.has_body(body));
            !is_simulated && self.objects.is_enabled(collider) && !collider.desc.sensor
        };
        is_parked_solid(a)
            && is_parked_solid(b)
            && self.objects.may_touch(a, b)
            && self.objects.are_within(a, b, PARTING_GAP)
    }
}
