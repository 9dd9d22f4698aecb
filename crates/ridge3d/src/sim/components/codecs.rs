//! From what a file says of a node to the game's components.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use ridge_asset::{NodeData, Template};
use ridge_data::{Invalid, NodeHandle};
use ridge_value::Schema;

use super::column::digest_value;
use super::merge::merge_fields;
use super::{Component, Components};
use crate::Result;

/// A component that is ready to be put on a node, or a change to the one that it has.
pub(crate) trait DecodedComponent {
    fn apply(self: Box<Self>, components: &mut Components, node: NodeHandle) -> Result<()>;
}

/// How a component differs between two versions of a node's data.
enum ComponentChange<T> {
    Added(T),
    Edited { old: T, new: T, schema: Schema<T> },
    Removed,
}

impl<T: Component> DecodedComponent for ComponentChange<T> {
    fn apply(self: Box<Self>, components: &mut Components, node: NodeHandle) -> Result<()> {
        let component = match *self {
            Self::Added(new) => Some(new),
            Self::Removed => None,
            Self::Edited { old, new, schema } => match components.table::<T>()?.find(node) {
                // The game has removed it.
                None => return Ok(()),
                Some(live) if digest_value(live) == digest_value(&old) => Some(new),
                Some(live) => Some(merge_fields(&schema, &old, &new, live).unwrap_or(new)),
            },
        };
        components.set(node, component).map(drop)
    }
}

/// It is given a node's old data and its new data, and returns the change to one type of component, if there is any.
type Codec = Box<
    dyn Fn(Option<&NodeData>, Option<&NodeData>) -> Result<Option<Box<dyn DecodedComponent>>, String> + Send + Sync,
>;

/// Codecs are rules of the game, and not state.
#[derive(Default)]
pub(crate) struct Codecs(Vec<Codec>);

impl Codecs {
    pub fn add<T: Component, E: Display>(
        &mut self,
        decode: impl Fn(&NodeData) -> Result<Option<T>, E> + Send + Sync + 'static,
    ) {
        let decode = move |data: Option<&NodeData>| {
            let Some(data) = data else { return Ok(None) };
            match catch_unwind(AssertUnwindSafe(|| decode(data))) {
                Ok(outcome) => outcome.map_err(|cause| cause.to_string()),
                Err(_) => Err(format!("the codec of {} panicked", std::any::type_name::<T>())),
            }
        };
        let schema = Schema::new();
        self.0.push(Box::new(move |old, new| {
            let new = decode(new)?;
            // Old data that no longer fits the type cannot show what has changed, so the live value stands.
            let Ok(old) = decode(old) else { return Ok(None) };
            Ok(Some(Box::new(match (old, new) {
                (None, Some(new)) => ComponentChange::Added(new),
                (Some(_), None) => ComponentChange::Removed,
                (Some(old), Some(new)) if digest_value(&old) != digest_value(&new) => {
                    ComponentChange::Edited { old, new, schema: schema.clone() }
                }
                _ => return Ok(None),
            })))
        }));
    }

    /// The components of all a template's nodes, each with its node's index.
    pub fn decode_all(&self, template: &Template) -> Result<Vec<(usize, Box<dyn DecodedComponent>)>> {
        let mut all = Vec::new();
        if !self.0.is_empty() {
            for index in 0..template.nodes.len() {
                all.extend(self.decode_changes(template, index, None)?.into_iter().map(|component| (index, component)));
            }
        }
        Ok(all)
    }

    /// The changes to the components of one of a template's nodes, from those of the data that it had before.
    pub fn decode_changes(
        &self,
        template: &Template,
        index: usize,
        old: Option<&NodeData>,
    ) -> Result<Vec<Box<dyn DecodedComponent>>> {
        let new = template.nodes[index].data.as_deref();
        let mut changes = Vec::new();
        if new == old {
            return Ok(changes);
        }
        for codec in &self.0 {
            let blame = |cause| Invalid::bad_file(format!("{}: {}: {cause}", template.name, template.describe(index)));
            if let Some(change) = codec(old, new).map_err(blame)? {
                changes.push(change);
            }
        }
        Ok(changes)
    }
}
