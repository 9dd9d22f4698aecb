//! From what a file says of a node to the game's components.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use ridge_asset::{NodeData, Template};
use ridge_data::{Invalid, NodeHandle};

use super::column::digest_value;
use super::{Component, Components};
use crate::Result;

/// A component that is ready to be put on a node, or `None` to take one off.
pub(crate) trait DecodedComponent {
    /// Equal for equal components.
    fn digest(&self) -> Option<u64>;
    fn apply(self: Box<Self>, components: &mut Components, node: NodeHandle) -> Result<()>;
}

impl<T: Component> DecodedComponent for Option<T> {
    fn digest(&self) -> Option<u64> {
        self.as_ref().map(digest_value)
    }

    fn apply(self: Box<Self>, components: &mut Components, node: NodeHandle) -> Result<()> {
        components.set(node, *self).map(drop)
    }
}

/// It is given `None` for a node with no data.
type Codec = Box<dyn Fn(Option<&NodeData>) -> Result<Box<dyn DecodedComponent>, String> + Send + Sync>;

/// Codecs are rules of the game, and not state.
#[derive(Default)]
pub(crate) struct Codecs(Vec<Codec>);

impl Codecs {
    pub fn add<T: Component, E: Display>(
        &mut self,
        decode: impl Fn(&NodeData) -> Result<Option<T>, E> + Send + Sync + 'static,
    ) {
        self.0.push(Box::new(move |data| match catch_unwind(AssertUnwindSafe(|| data.map_or(Ok(None), &decode))) {
            Ok(Ok(component)) => Ok(Box::new(component)),
            Ok(Err(cause)) => Err(cause.to_string()),
            Err(_) => Err(format!("the codec of {} panicked", std::any::type_name::<T>())),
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

    /// The components of one of a template's nodes that differ from those of the data that it had before.
    pub fn decode_changes(
        &self,
        template: &Template,
        index: usize,
        old: Option<&NodeData>,
    ) -> Result<Vec<Box<dyn DecodedComponent>>> {
        let new = template.nodes[index].data.as_deref();
        let mut changed = Vec::new();
        if new == old {
            return Ok(changed);
        }
        for codec in &self.0 {
            let blame = |cause| Invalid::bad_file(format!("{}: {}: {cause}", template.name, template.describe(index)));
            let component = codec(new).map_err(blame)?;
            if component.digest() != codec(old).ok().and_then(|old| old.digest()) {
                changed.push(component);
            }
        }
        Ok(changed)
    }
}
