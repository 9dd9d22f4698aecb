//! The bytes that other languages keep on nodes and in the world.

use std::collections::BTreeMap;

use ridge3d::asset::Bytes;
use serde::{Deserialize, Serialize};

/// The component that holds all that other languages put on a node, by name. It is registered as `"bytes"`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Blobs(pub BTreeMap<String, Bytes>);

/// The resource that holds all that other languages put in the world itself. It is registered as `"resources"`.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename = "Resources")]
pub(crate) struct ResourceBlobs(pub Blobs);
