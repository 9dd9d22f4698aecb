//! The `ridge_` properties in `extras`: their names, where each belongs, and the values of those on a node.

use std::collections::BTreeMap;

use ridge_data::{BodyDesc, Invalid};
use serde_json::Value;

use super::warnings::HintWarnings;
use crate::error::{Context, Result};
use crate::fitting::Fit;
use crate::gltf::json::{self, Extras, GltfRoot};

// The names have a prefix because every other tool writes to `extras` too.
const COLLIDER: &str = "ridge_collider";
const MASS: &str = "ridge_mass";
pub(super) const REGION: &str = "ridge_region";
const NODE_PROPERTIES: [&str; 3] = [COLLIDER, MASS, REGION];
const SCENE_PROPERTIES: [&str; 5] =
    ["ridge_camera", "ridge_environment", "ridge_environment_intensity", "ridge_exposure", "ridge_sky"];

/// The fields of an `extras` object, as JSON text by name.
pub(super) type ExtraFields = BTreeMap<String, String>;

pub(super) fn fields(extras: &Extras) -> ExtraFields {
    json::node_data(extras, &BTreeMap::new()).extras
}

/// The value of `ridge_collider`.
#[derive(Clone, Copy)]
pub(super) enum ColliderProperty {
    Fitted(Fit),
    None,
}

/// What the properties of a node or of a mesh ask for.
#[derive(Clone, Default)]
pub(super) struct NodeProperties {
    pub collider: Option<ColliderProperty>,
    pub body: Option<BodyDesc>,
    /// As JSON text.
    pub region: Option<String>,
}

impl NodeProperties {
    /// The case and punctuation of a name do not matter. Whatever else is passed over goes to `warn`.
    pub fn read(fields: &ExtraFields, mut warn: impl FnMut(&str)) -> Result<Self> {
        let mut properties = Self::default();
        let mut seen = Vec::new();
        for (key, text) in fields {
            let name = match Spelling::of(key) {
                Spelling::Known(name) if NODE_PROPERTIES.contains(&name) => name,
                spelling => {
                    if let Some(problem) = spelling.why_ignored(key) {
                        warn(&problem);
                    }
                    continue;
                }
            };
            if seen.contains(&name) || (key != name && fields.contains_key(name)) {
                warn(&format!("{key:?} is ignored, as it repeats {name}; remove one of them"));
                continue;
            }
            seen.push(name);
            properties.set(name, text, &mut warn).within(|| format!("in its extras, {name}"))?;
        }
        Ok(properties)
    }

    fn set(&mut self, name: &str, text: &str, warn: &mut impl FnMut(&str)) -> Result<()> {
        if text == "null" {
            return Ok(());
        }
        // Text that does not parse, such as a number out of range, is just another value of the wrong type.
        let value = serde_json::from_str(text).unwrap_or(Value::Null);
        match name {
            COLLIDER => {
                let expected = r#""mesh", "hull" or "none""#;
                self.collider = Some(collider(&value).ok_or_else(|| wrong_value(text, expected))?);
            }
            MASS => {
                let mass = kilograms(&value).ok_or_else(|| wrong_value(text, "a number of kilograms"))?;
                // To a body, a mass of zero is infinite, and it would hang in the air.
                if mass == 0.0 {
                    warn(
                        "its ridge_mass is 0, so it weighs what its colliders do; give it a mass above 0, or use \
                          ridge_collider in its place if it should stand still",
                    );
                }
                let body = BodyDesc { mass: (mass != 0.0).then_some(mass), ..BodyDesc::DYNAMIC };
                body.check()?;
                self.body = Some(body);
            }
            _ => {
                if !value.is_string() {
                    warn("its ridge_region is not text, so no navigation mesh can be baked; make it the region's name");
                }
                self.region = Some(text.into());
            }
        }
        Ok(())
    }
}

fn collider(value: &Value) -> Option<ColliderProperty> {
    match value.as_str()?.trim().to_ascii_lowercase().as_str() {
        "mesh" => Some(ColliderProperty::Fitted(Fit::Mesh)),
        "hull" => Some(ColliderProperty::Fitted(Fit::Hull)),
        "none" => Some(ColliderProperty::None),
        _ => None,
    }
}

/// A number, or the text of one, with or without its unit.
fn kilograms(value: &Value) -> Option<f32> {
    let Value::String(text) = value else { return value.as_f64().map(|mass| mass as f32) };
    let text = text.trim();
    text.strip_suffix("kg").unwrap_or(text).trim_end().parse().ok()
}

fn wrong_value(text: &str, expected: &str) -> Invalid {
    Invalid::bad_file(format!("it is {text:.60}, and must be {expected}"))
}

/// Warns of each `ridge_` property that is not read, on all that is neither a node nor a mesh.
pub(super) fn check_other_objects(root: &GltfRoot, warnings: &mut HintWarnings) {
    let mut check = |kind: &str, index: usize, extras: &Extras, read_here: &[&str]| {
        for key in fields(extras).keys() {
            let problem = match Spelling::of(key) {
                Spelling::Known(name) if read_here.contains(&name) && name == key => None,
                Spelling::Known(name) if read_here.contains(&name) => Spelling::Close(name).why_ignored(key),
                spelling => spelling.why_ignored(key),
            };
            if let Some(problem) = problem {
                warnings.add(|| format!("{kind} {index}"), &problem);
            }
        }
    };
    for (index, scene) in root.scenes.iter().enumerate() {
        check("scene", index, &scene.extras, &SCENE_PROPERTIES);
    }
    for (index, material) in root.materials.iter().enumerate() {
        check("material", index, &material.extras, &[]);
    }
    for (index, camera) in root.cameras.iter().enumerate() {
        check("camera", index, &camera.extras, &[]);
    }
    for (index, light) in root.extensions.lights.lights.iter().enumerate() {
        check("light", index, &light.extras, &[]);
    }
}

/// How a key in `extras` compares with the names of Ridge's properties.
enum Spelling {
    /// This name, but for case and punctuation.
    Known(&'static str),
    /// A misspelling of this name.
    Close(&'static str),
    /// It has Ridge's prefix, and is like none of the names.
    Unknown,
    /// It belongs to the game or to another tool.
    Foreign,
}

impl Spelling {
    fn of(key: &str) -> Self {
        let key = key.trim();
        // Words such as "bridge" and "fridge" are one edit from the prefix, so the first letter must be right.
        if !key.starts_with(['r', 'R']) {
            return Self::Foreign;
        }
        let letters = letters_of(key);
        let mut closest = None;
        let mut fewest_edits = usize::MAX;
        for name in NODE_PROPERTIES.into_iter().chain(SCENE_PROPERTIES) {
            let known = letters_of(name);
            // A misspelling has less than a quarter of its letters wrong.
            let allowed_edits = (known.len() - 1) / 4;
            if known.len().abs_diff(letters.len()) > allowed_edits {
                continue;
            }
            let edits = edit_distance(&letters, &known);
            if edits <= allowed_edits && edits < fewest_edits {
                closest = Some(name);
                fewest_edits = edits;
            }
        }
        let has_prefix =
            key.split_once(['_', '-', '.', ' ']).is_some_and(|(word, _)| word.eq_ignore_ascii_case("ridge"));
        match closest {
            Some(name) if fewest_edits == 0 => Self::Known(name),
            Some(name) => Self::Close(name),
            None if has_prefix => Self::Unknown,
            None => Self::Foreign,
        }
    }

    /// The warning for a key that is not read where it is, unless it was never meant for Ridge.
    fn why_ignored(&self, key: &str) -> Option<String> {
        let fix = match self {
            Self::Known(name) if NODE_PROPERTIES.contains(name) => "move it to an object".into(),
            Self::Known(_) => "move it to the scene".into(),
            Self::Close(name) => format!("rename it {name}"),
            Self::Unknown => format!(
                "an object can have {}, and a scene {}",
                NODE_PROPERTIES.join(", "),
                SCENE_PROPERTIES.join(", ")
            ),
            Self::Foreign => return None,
        };
        Some(format!("{key:?} is ignored; {fix}"))
    }
}

/// A name in lower case, without its punctuation.
fn letters_of(name: &str) -> Vec<char> {
    name.chars().filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_lowercase()).collect()
}

/// The Levenshtein distance: how many letters must be inserted, deleted or replaced.
fn edit_distance(from: &[char], to: &[char]) -> usize {
    let mut row: Vec<usize> = (0..=to.len()).collect();
    for letter in from {
        let mut diagonal = row[0];
        row[0] += 1;
        for (column, other) in to.iter().enumerate() {
            let replaced = diagonal + usize::from(letter != other);
            diagonal = row[column + 1];
            row[column + 1] = replaced.min(diagonal + 1).min(row[column] + 1);
        }
    }
    row[to.len()]
}
