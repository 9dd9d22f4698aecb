//! Physics for files whose exporter writes none: from a node's `extras`, or from Godot's suffixes on its name.

use ridge_data::BodyDesc;

use super::document::GltfDocument;
use super::nodes::NodeMap;
use crate::error::{Context, Result};
use crate::fitting::Fit;
use crate::scene::{Scene, SceneBody, SceneNode};

#[derive(Default)]
struct PhysicsHint {
    fit: Option<Fit>,
    body: Option<BodyDesc>,
    /// The mesh is only for the collider, and is not drawn.
    hidden: bool,
}

fn hint_from_name(name: &str) -> PhysicsHint {
    let Some((_, suffix)) = name.rsplit_once('-') else { return PhysicsHint::default() };
    // Blender tells copies apart as "Crate-rigid.001".
    let suffix = suffix.trim_end_matches(|c: char| c.is_ascii_digit()).trim_end_matches('.');
    match suffix.to_ascii_lowercase().as_str() {
        "col" => PhysicsHint { fit: Some(Fit::Mesh), body: None, hidden: false },
        "colonly" => PhysicsHint { fit: Some(Fit::Mesh), body: None, hidden: true },
        "convcol" => PhysicsHint { fit: Some(Fit::Hull), body: None, hidden: false },
        "convcolonly" => PhysicsHint { fit: Some(Fit::Hull), body: None, hidden: true },
        "rigid" => PhysicsHint { fit: Some(Fit::Hull), body: Some(BodyDesc::DYNAMIC), hidden: false },
        _ => PhysicsHint::default(),
    }
}

/// A node's `extras` override its name. Their keys have a prefix because every other tool writes there too.
fn read_hint(node: &SceneNode) -> Result<PhysicsHint> {
    let mut hint = hint_from_name(node.name.as_deref().unwrap_or_default());
    let Some(data) = &node.data else { return Ok(hint) };
    if let Some(mass) = data.extra::<Option<f32>>("ridge_mass")?.flatten() {
        hint.body = Some(BodyDesc { mass: Some(mass), ..BodyDesc::DYNAMIC });
        hint.fit.get_or_insert(Fit::Hull);
    }
    if let Some(fit) = data.extra::<Option<Fit>>("ridge_collider")?.flatten() {
        hint.fit = Some(fit);
    }
    Ok(hint)
}

/// Applies the hints of every node that does not have the physics extension.
pub(super) fn import(document: &GltfDocument, node_map: &NodeMap, scene: &mut Scene) -> Result<()> {
    let mut to_fit = Vec::new();
    let mut to_hide = Vec::new();
    for (source, &scene_index) in document.json.nodes.iter().zip(node_map) {
        let Some(scene_index) = scene_index else { continue };
        if source.extensions.physics.is_some() {
            continue;
        }
        let node = scene_index as usize;
        let hint = read_hint(&scene.nodes[node]).within(|| scene.describe(node))?;
        // An instanced node has no mesh itself. Its instances come straight after it, and the hint applies to each.
        let instances = scene.nodes[node + 1..].iter().take_while(|next| next.index.is_none()).count();
        let targets = if instances == 0 { node..=node } else { node + 1..=node + instances };
        for target in targets {
            scene.nodes[target].body = hint.body.map(|desc| SceneBody { desc, ..SceneBody::default() });
            if let Some(fit) = hint.fit {
                to_fit.push((target, fit));
            }
            if hint.hidden {
                to_hide.push(target);
            }
        }
    }
    scene.fit_colliders(&to_fit, &document.budget)?;
    for node in to_hide {
        scene.nodes[node].mesh = None;
    }
    Ok(())
}
