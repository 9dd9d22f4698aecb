//! The few values that belong to the whole world.

use std::sync::Arc;

use ridge_data::{Filter, Invalid, require};
use ridge_value::FieldNames;
use serde::Serialize;

use super::part::Part;
use super::random::Random;

#[derive(Clone, Default, Serialize)]
pub(crate) struct Globals {
    /// The sum of the steps' lengths, in seconds.
    pub time: f64,
    pub random: Random,
    pub layers: LayerNames,
}

impl Part for Globals {
    type Snapshot = Self;

    fn snapshot(&mut self) -> Self {
        self.clone()
    }

    fn restore(&mut self, snapshot: &Self) {
        self.clone_from(snapshot);
    }

    fn checksum_terms(&self, _: Option<&FieldNames>) -> impl Serialize {
        self
    }
}

/// The name of each collision layer above the lowest.
#[derive(Clone, Default, Serialize)]
pub(crate) struct LayerNames(pub Arc<Vec<String>>);

impl LayerNames {
    /// The bit of a layer. A new name takes the next.
    pub fn bit(&mut self, name: &str) -> Result<u32, Invalid> {
        let index = self.0.iter().position(|known| known == name).unwrap_or(self.0.len());
        require!(
            index < Filter::NAMED_LAYERS,
            OverLimit,
            "{name:?} passes the limit of {} named collision layers in a world",
            Filter::NAMED_LAYERS
        );
        if index == self.0.len() {
            Arc::make_mut(&mut self.0).push(name.into());
        }
        Ok(2 << index)
    }
}
