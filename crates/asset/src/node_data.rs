use std::collections::BTreeMap;

use ridge_data::Invalid;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// What a file says of a node beyond what Ridge reads, as JSON text by name. Component codecs are given this.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct NodeData {
    /// The fields of its `extras`, which are the custom properties of an object in Blender.
    pub extras: BTreeMap<String, String>,
    /// Its extensions that Ridge does not know.
    pub extensions: BTreeMap<String, String>,
}

impl NodeData {
    /// One field of its `extras`, if it has that.
    pub fn extra<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>, Invalid> {
        parse(&self.extras, "extras", name)
    }

    /// One of its extensions, if it has that.
    pub fn extension<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>, Invalid> {
        parse(&self.extensions, "extensions", name)
    }
}

fn parse<T: DeserializeOwned>(fields: &BTreeMap<String, String>, what: &str, name: &str) -> Result<Option<T>, Invalid> {
    let Some(text) = fields.get(name) else { return Ok(None) };
    // Through a value, so that a message gives the field and not a line and column of this fragment.
    let value: serde_json::Value =
        serde_json::from_str(text).map_err(|cause| Invalid(format!("in its {what}, {name} is not JSON: {cause}")))?;
    serde_path_to_error::deserialize(value).map(Some).map_err(|cause| {
        let inner = cause.path().iter().next().map_or(String::new(), |_| format!(".{}", cause.path()));
        Invalid(format!("in its {what}, {name}{inner}: {}", cause.inner()))
    })
}
