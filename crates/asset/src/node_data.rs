//! A node's `extras` and unknown extensions.

use std::collections::BTreeMap;

use ridge_data::Invalid;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::lenient_json;

/// What a file says of a node beyond what Ridge reads, as JSON text by name. Component codecs are given this.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct NodeData {
    /// The fields of its `extras`, which are the custom properties of an object in Blender.
    pub extras: BTreeMap<String, String>,
    /// Its extensions that Ridge does not know.
    pub extensions: BTreeMap<String, String>,
}

impl NodeData {
    /// One field of its `extras`, if it has that. A `bool` also takes 0 and 1, and an integer a whole float, as Blender
    /// may write them.
    pub fn extra<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>, Invalid> {
        parse(&self.extras, "extras", name)
    }

    /// One of its extensions, if it has that. It is read as an [`extra`](Self::extra) is.
    pub fn extension<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>, Invalid> {
        parse(&self.extensions, "extensions", name)
    }
}

/// Reads the field `name` of `fields`, which messages call `group`.
fn parse<T: DeserializeOwned>(
    fields: &BTreeMap<String, String>,
    group: &str,
    name: &str,
) -> Result<Option<T>, Invalid> {
    let Some(text) = fields.get(name) else { return Ok(None) };
    // The text is parsed to a value first, so that an error gives the field and not a line and column of the fragment.
    let value: serde_json::Value = serde_json::from_str(text)
        .map_err(|cause| Invalid::bad_file(format!("in its {group}, {name} is not JSON: {cause}")))?;
    lenient_json::from_value(value).map(Some).map_err(|cause| {
        let is_nested = cause.path().iter().next().is_some();
        let field = if is_nested { format!("{name}.{}", cause.path()) } else { name.into() };
        Invalid::bad_file(format!("in its {group}, {field}: {}", cause.inner()))
    })
}
