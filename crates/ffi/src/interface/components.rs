use std::collections::BTreeMap;

use ridge3d::asset::Bytes;
use ridge3d::{NodeHandle, kind};
use serde::{Deserialize, Serialize};

use crate::abi::Token;
use crate::functions;

/// The component that holds all that other languages put on a node, by name. It is registered as `"bytes"`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Blobs(pub BTreeMap<String, Bytes>);

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Resources(Blobs);

functions! {
    /// Keeps bytes of your own on a node, under a name. They are rewound, checksummed and saved.
    fn set_component(ridge, node: NodeHandle, name: &str, value[size]: &[u8]) {
        if !ridge.world.has::<Blobs>(node) {
            ridge.world.insert(node, Blobs::default())?;
        }
        ridge.world.get_mut::<Blobs>(node)?.0.insert(name.into(), Bytes::copy_from_slice(value));
    }

    /// Whether a handle names a node that has a component.
    fn has_component(ridge, node: NodeHandle, name: &str) -> bool {
        ridge.world.get::<Blobs>(node).is_ok_and(|blobs| blobs.0.contains_key(name))
    }

    /// A node's component.
    fn component(ridge, node: NodeHandle, name: &str) -> Vec<u8> {
        ridge.world.name(node)?;
        let value = ridge.world.get::<Blobs>(node).ok().and_then(|blobs| blobs.0.get(name));
        value.ok_or_else(|| format!("{node:?} has no component {name:?}"))?.to_vec()
    }

    /// Takes a component from a node, if it has one.
    fn remove_component(ridge, node: NodeHandle, name: &str) {
        if let Some(mut blobs) = ridge.world.remove::<Blobs>(node)? {
            blobs.0.remove(name);
            (!blobs.0.is_empty()).then(|| ridge.world.insert(node, blobs)).transpose()?;
        }
    }

    /// The nodes that have a component, in the same order on every peer.
    fn nodes_with(ridge, name: &str) -> Vec<Token<kind::Node>> {
        ridge.world.each::<Blobs>()?.filter(|(_, blobs)| blobs.0.contains_key(name)).map(|(node, _)| node.into()).collect()
    }

    /// Keeps bytes of your own in the world itself, under a name.
    fn set_resource(ridge, name: &str, value[size]: &[u8]) {
        ridge.world.resource_mut::<Resources>()?.0.0.insert(name.into(), Bytes::copy_from_slice(value));
    }

    /// A resource. One that has not been set is empty.
    fn resource(ridge, name: &str) -> Vec<u8> {
        ridge.world.resource::<Resources>()?.0.0.get(name).map(|value| value.to_vec()).unwrap_or_default()
    }
}
