//! The calls for the host's own bytes, on nodes and in the world.

use ridge_data::Invalid;
use ridge3d::asset::Bytes;
use ridge3d::{NodeHandle, kind};

use crate::abi::Token;
use crate::blobs::{Blobs, ResourceBlobs};
use crate::{Result, functions};

/// One component out of all that a node has, if it has any.
pub fn component_bytes(blobs: Option<&Blobs>, node: NodeHandle, name: &str) -> Result<Vec<u8>> {
    let value = blobs.and_then(|blobs| blobs.0.get(name));
    Ok(value.ok_or_else(|| Invalid::not_found(format!("{node:?} has no component {name:?}")))?.to_vec())
}

/// The nodes that have a component of this name.
pub fn holders<'a>(all: impl Iterator<Item = (NodeHandle, &'a Blobs)>, name: &str) -> Vec<Token<kind::Node>> {
    all.filter(|(_, blobs)| blobs.0.contains_key(name)).map(|(node, _)| node.into()).collect()
}

/// A resource, which is empty if it has not been set.
pub(crate) fn resource_bytes(ResourceBlobs(Blobs(resources)): &ResourceBlobs, name: &str) -> Vec<u8> {
    resources.get(name).map(|value| value.to_vec()).unwrap_or_default()
}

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
        component_bytes(ridge.world.get(node).ok(), node, name)?
    }

    /// Takes a component from a node, if it has one.
    fn remove_component(ridge, node: NodeHandle, name: &str) {
        if let Some(mut blobs) = ridge.world.remove::<Blobs>(node)? {
            blobs.0.remove(name);
            if !blobs.0.is_empty() {
                ridge.world.insert(node, blobs)?;
            }
        }
    }

    /// The nodes that have a component, in the same order on every peer.
    fn nodes_with(ridge, name: &str) -> Vec<Token<kind::Node>> {
        holders(ridge.world.each()?, name)
    }

    /// Keeps bytes of your own in the world itself, under a name.
    fn set_resource(ridge, name: &str, value[size]: &[u8]) {
        let ResourceBlobs(Blobs(resources)) = &mut *ridge.world.resource_mut()?;
        resources.insert(name.into(), Bytes::copy_from_slice(value));
    }

    /// A resource. One that has not been set is empty.
    fn resource(ridge, name: &str) -> Vec<u8> {
        resource_bytes(ridge.world.resource()?, name)
    }
}
