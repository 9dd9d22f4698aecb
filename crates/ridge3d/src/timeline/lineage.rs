//! How a state was reached. A snapshot carries this, so that restoring it also restores its past.

use std::sync::Arc;

use rpds::RedBlackTreeMapSync;

use crate::sim::events::IdentifiedEvent;

/// Events this many ticks old are final, and are forgotten if nobody has asked for them.
pub(crate) const HORIZON: u64 = 600;

/// The events of each step within the horizon that had any, by the tick that it led to. Two logs hold the same `Arc`
/// exactly where they come from the same run of that step.
pub(crate) type EventLog = RedBlackTreeMapSync<u64, Arc<[IdentifiedEvent]>>;

/// Tells one run of a step from every other, in any world, by its address.
#[derive(Clone, Default)]
struct StepId(Arc<()>);

impl PartialEq for StepId {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

#[derive(Clone, Default)]
pub(crate) struct Lineage {
    /// The step that led to this tick, or the load or the new world that began it.
    step: StepId,
    previous_step: Option<StepId>,
    events: EventLog,
    /// This tick began with a load that left the solver without its caches.
    pub starts_cold: bool,
}

impl Lineage {
    /// The start of a loaded state, whose past is known only if `saved_at` is.
    pub(super) fn loaded(saved_at: Option<&Self>, starts_cold: bool) -> Self {
        let events = saved_at.map(|lineage| lineage.events.clone()).unwrap_or_default();
        Self { step: StepId::default(), previous_step: None, events, starts_cold }
    }

    pub(super) fn advance(&mut self, tick: u64, events: Vec<IdentifiedEvent>) {
        self.previous_step = Some(std::mem::take(&mut self.step));
        self.starts_cold = false;
        if !events.is_empty() {
            self.events.insert_mut(tick, events.into());
        }
        while let Some((&oldest, _)) = self.events.first()
            && oldest + HORIZON <= tick
        {
            self.events.remove_mut(&oldest);
        }
    }

    pub(super) fn events(&self) -> &EventLog {
        &self.events
    }

    /// Whether nothing but calls can lie between the two.
    pub fn is_after_same_step_as(&self, other: &Self) -> bool {
        self.step == other.step
    }

    pub(super) fn is_one_step_after(&self, earlier: &Self) -> bool {
        self.previous_step.as_ref() == Some(&earlier.step)
    }
}
