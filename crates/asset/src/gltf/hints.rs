//! Physics for files whose exporter writes none: from a node's `extras`, or from Godot's suffixes on its name.

use ridge_data::{BodyDesc, Invalid};
use serde::Deserialize;

use super::nodes::Places;
use super::{Document, json};
use crate::error::{Context, Result};
use crate::scene::describe;
use crate::{Fit, Scene, SceneBody};

/// The keys have a prefix because `extras` is shared with every other tool.
#[derive(Default, Deserialize)]
struct Extras {
    ridge_collider: Option<Fit>,
    ridge_mass: Option<f32>,
}

#[derive(Default)]
struct Hint {
    fit: Option<Fit>,
    body: Option<BodyDesc>,
    hidden: bool,
}

fn from_name(name: &str) -> Hint {
    // Blender tells copies apart as "Crate-rigid.001".
    let ending = name.rsplit_once('-').map_or("", |split| split.1.trim_end_matches(|c: char| c.is_ascii_digit()));
    let (fit, body, hidden) = match ending.trim_end_matches('.').to_ascii_lowercase().as_str() {
        "col" => (Fit::Mesh, None, false),
        "colonly" => (Fit::Mesh, None, true),
        "convcol" => (Fit::Hull, None, false),
        "convcolonly" => (Fit::Hull, None, true),
        "rigid" => (Fit::Hull, Some(BodyDesc::DYNAMIC), false),
        _ => return Hint::default(),
    };
    Hint { fit: Some(fit), body, hidden }
}

fn read(node: &json::Node) -> Result<Hint> {
    let object = node.extras.as_ref().map(|extras| extras.get()).filter(|text| text.starts_with('{'));
    let extras = object.map(|text| serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(text)));
    let Extras { ridge_collider, ridge_mass } =
        extras.transpose().map_err(|cause| Invalid(format!("in its extras, {cause}")))?.unwrap_or_default();
    let named = from_name(node.name.as_deref().unwrap_or_default());
    let body = ridge_mass.map(|mass| BodyDesc { mass: Some(mass), ..BodyDesc::DYNAMIC }).or(named.body);
    Ok(Hint { fit: ridge_collider.or(named.fit).or(body.map(|_| Fit::Hull)), body, ..named })
}

/// A node that has physics of its own is left as it is.
pub(super) fn import(document: &Document, places: &Places, scene: &mut Scene) -> Result<()> {
    let (mut fitted, mut hidden) = (Vec::new(), Vec::new());
    for (node, place) in document.json.nodes.iter().zip(places).filter(|pair| pair.0.extensions.physics.is_none()) {
        let Some(place) = place.map(|place| place as usize) else { continue };
        let hint = read(node).within(|| describe(&scene.nodes[place], place))?;
        scene.nodes[place].body = hint.body.map(|desc| SceneBody { desc, ..SceneBody::default() });
        fitted.extend(hint.fit.map(|fit| (place, fit)));
        hidden.extend(hint.hidden.then_some(place));
    }
    scene.fit_colliders(&fitted, |numbers| document.spend(numbers).map(drop))?;
    hidden.into_iter().for_each(|place| scene.nodes[place].mesh = None);
    Ok(())
}
