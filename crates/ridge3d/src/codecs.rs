//! From what a file says of a node to the user's components.

use std::panic::{AssertUnwindSafe, catch_unwind};

use ridge_asset::{NodeData, Template};
use ridge_data::{Invalid, NodeHandle};

use crate::columns::encode;
use crate::{Component, Result, World};

/// A component that is ready to be put on a node, or `None` to take one off.
pub(crate) trait Decoded {
    /// Equal for equal components.
    fn encoded(&self) -> Option<Vec<u8>>;
    fn apply(self: Box<Self>, world: &mut World, node: NodeHandle) -> Result<()>;
}

impl<T: Component> Decoded for Option<T> {
    fn encoded(&self) -> Option<Vec<u8>> {
        self.as_ref().map(|component| encode(component).unwrap_or_default())
    }

    fn apply(self: Box<Self>, world: &mut World, node: NodeHandle) -> Result<()> {
        match *self {
            Some(component) => world.insert(node, component).map(drop),
            None => world.remove::<T>(node).map(drop),
        }
    }
}

/// It is given `None` for a node with no data.
pub(crate) type Codec = Box<dyn Fn(Option<&NodeData>) -> Result<Box<dyn Decoded>, String> + Send + Sync>;

/// # Component codecs
///
/// When a template is spawned, each codec sees each node that has `extras` or an unknown extension. If one fails or
/// panics, nothing is spawned. Codecs are rules of the simulation, so all peers need the same ones.
impl World {
    /// Gives nodes a registered component from one field of their `extras`, such as a custom property in Blender.
    pub fn read_extra<T: Component>(&mut self, field: &str) -> Result<()> {
        let field = field.to_owned();
        self.add_codec(move |data| data.extra::<T>(&field))
    }

    /// Gives nodes a registered component from one of their glTF extensions.
    pub fn read_extension<T: Component>(&mut self, name: &str) -> Result<()> {
        let name = name.to_owned();
        self.add_codec(move |data| data.extension::<T>(&name))
    }

    /// Gives nodes whatever registered component a function of yours makes of their data.
    pub fn add_codec<T: Component, E: std::fmt::Display>(
        &mut self,
        decode: impl Fn(&NodeData) -> Result<Option<T>, E> + Send + Sync + 'static,
    ) -> Result<()> {
        let _ = self.each::<T>()?;
        self.codecs.push(Box::new(move |data| match catch_unwind(AssertUnwindSafe(|| data.map(&decode))) {
            Ok(decoded) => Ok(Box::new(decoded.transpose().map_err(|cause| cause.to_string())?.flatten())),
            Err(_) => Err(format!("the codec of {} panicked", std::any::type_name::<T>())),
        }));
        Ok(())
    }

    /// The components of one of a template's nodes that differ from those of the data that it had before.
    pub(crate) fn decode(
        &self,
        template: &Template,
        at: usize,
        old: Option<&NodeData>,
    ) -> Result<Vec<Box<dyn Decoded>>> {
        let (new, mut changed) = (template.nodes[at].data.as_deref(), Vec::new());
        for codec in self.codecs.iter().filter(|_| new != old) {
            let blame = |cause| Invalid(format!("{}: {}: {cause}", template.name, template.describe(at)));
            let decoded = codec(new).map_err(blame)?;
            if decoded.encoded() != codec(old).ok().and_then(|old| old.encoded()) {
                changed.push(decoded);
            }
        }
        Ok(changed)
    }
}
