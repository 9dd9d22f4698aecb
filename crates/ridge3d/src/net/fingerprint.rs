//! What a joiner is checked against.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::{ContentHash, Template, World, engine};

/// What two peers must share for their worlds to step alike.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint {
    engine: String,
    rules: String,
    components: BTreeSet<String>,
    /// With their names, for messages.
    templates: BTreeMap<ContentHash, String>,
}

impl Fingerprint {
    /// Of Ridge and its solver, the game's rules by name, the world's registered components, and the templates. No
    /// order matters.
    pub fn new(rules: &str, world: &World, templates: &[Template]) -> Self {
        Self {
            engine: engine(),
            rules: rules.into(),
            components: world.registered_names().map(Into::into).collect(),
            templates: templates.iter().map(|template| (template.hash(), template.name.to_string())).collect(),
        }
    }

    /// The first thing in which another differs from this.
    pub fn mismatch(&self, other: &Self) -> Option<String> {
        if self.engine != other.engine {
            return Some(format!("the engines differ: {} and {}", self.engine, other.engine));
        }
        if self.rules != other.rules {
            return Some(format!("the rules differ: {} and {}", self.rules, other.rules));
        }
        if let Some(name) = self.components.symmetric_difference(&other.components).next() {
            return Some(format!("only one side has the component {name}"));
        }
        for (hash, name) in self.templates.iter().chain(&other.templates) {
            if !self.templates.contains_key(hash) || !other.templates.contains_key(hash) {
                return Some(format!("the scene {name} is missing or different on one side"));
            }
        }
        None
    }
}
