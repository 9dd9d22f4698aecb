//! Physics for files whose exporter writes none: from a node's `extras`, or from Godot's suffixes on its name.

use ridge_data::BodyDesc;

use super::Document;
use super::nodes::Places;
use crate::error::{Context, Result};
use crate::{Fit, Scene, SceneBody, SceneNode};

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

/// The keys have a prefix because `extras` is shared with every other tool.
fn read(node: &SceneNode) -> Result<Hint> {
    let named = from_name(node.name.as_deref().unwrap_or_default());
    let Some(data) = &node.data else { return Ok(named) };
    let mass = data.extra::<Option<f32>>("ridge_mass")?.flatten();
    let body = mass.map(|mass| BodyDesc { mass: Some(mass), ..BodyDesc::DYNAMIC }).or(named.body);
    Ok(Hint { fit: data.extra("ridge_collider")?.flatten().or(named.fit).or(body.map(|_| Fit::Hull)), body, ..named })
}

/// A node that has physics of its own is left as it is.
pub(super) fn import(document: &Document, places: &Places, scene: &mut Scene) -> Result<()> {
    let (mut fitted, mut hidden) = (Vec::new(), Vec::new());
    for (_, place) in document.json.nodes.iter().zip(places).filter(|pair| pair.0.extensions.physics.is_none()) {
        let Some(place) = place.map(|place| place as usize) else { continue };
        let hint = read(&scene.nodes[place]).within(|| scene.describe(place))?;
        // A node's instances follow it, and have its mesh in its stead.
        let instances = scene.nodes[place + 1..].iter().take_while(|node| node.index.is_none()).count();
        for place in place + instances.min(1)..=place + instances {
            scene.nodes[place].body = hint.body.map(|desc| SceneBody { desc, ..SceneBody::default() });
            fitted.extend(hint.fit.map(|fit| (place, fit)));
            hidden.extend(hint.hidden.then_some(place));
        }
    }
    scene.fit_colliders(&fitted, &document.allowance)?;
    hidden.into_iter().for_each(|place| scene.nodes[place].mesh = None);
    Ok(())
}
