//! Physics for files whose exporter writes none: from the `ridge_` properties and Godot's suffixes of nodes and meshes.

mod properties;
mod reading;
mod suffixes;
mod warnings;

use std::collections::BTreeMap;

use super::document::GltfDocument;
use crate::error::Result;
use crate::scene::{Scene, SceneBody, SceneNode};
use reading::{MeshTreatment, NodeHint};
use warnings::HintWarnings;

/// Applies the hints of every node. The physics extension must have been imported already.
pub(super) fn import(document: &GltfDocument, scene: &mut Scene) -> Result<()> {
    let mut warnings = HintWarnings::default();
    properties::check_other_objects(&document.json, &mut warnings);
    let mut hints = reading::read_hints(document, scene, &mut warnings)?;
    empty_left_out_nodes(scene, &hints);
    move_bodies_to_armatures(scene, &mut hints, &mut warnings);
    for (node, hint) in scene.nodes.iter_mut().zip(&hints) {
        if let Some(desc) = hint.body {
            node.body = Some(SceneBody { desc, ..SceneBody::default() });
        }
    }

    let nearest_bodies = scene.nearest(|node| scene.nodes[node].body.is_some());
    let mut treatments = inherit_treatments(scene, &hints);
    give_hulls_to_bare_bodies(scene, &hints, &nearest_bodies, &mut treatments);
    let mut to_fit = Vec::new();
    for (node, treatment) in treatments.iter().enumerate() {
        if let Some(MeshTreatment { fit: Some(fit), .. }) = *treatment {
            to_fit.push((node, fit));
        }
    }
    scene.fit_colliders(&to_fit, &document.budget)?;
    for (node, treatment) in scene.nodes.iter_mut().zip(treatments) {
        if treatment.is_some_and(|treatment| !treatment.drawn) {
            node.mesh = None;
        }
    }

    warn_of_missing_colliders(scene, &hints, &nearest_bodies, &mut warnings);
    scene.warnings.extend(warnings.into_lines());
    Ok(())
}

fn is_solid(node: &SceneNode) -> bool {
    node.colliders.iter().any(|collider| !collider.desc.sensor)
}

/// A node that is left out stays as an empty one, since skins and animations may refer to it.
fn empty_left_out_nodes(scene: &mut Scene, hints: &[NodeHint]) {
    for (node, hint) in scene.nodes.iter_mut().zip(hints) {
        if hint.left_out {
            let SceneNode { name, index, parent, transform, .. } = std::mem::take(node);
            *node = SceneNode { name, index, parent, transform, ..SceneNode::default() };
        }
    }
    let is_left_out = |node: u32| hints[node as usize].left_out;
    scene.joints.retain(|joint| !joint.nodes.into_iter().any(is_left_out));
    if scene.stage.camera.is_some_and(is_left_out) {
        scene.stage.camera = scene.nodes.iter().position(|node| node.camera.is_some()).map(|node| node as u32);
    }
}

/// A skinned mesh is drawn where its joints are, so a body on its own node would fall away without it. Such a body
/// goes to the armature: the mesh's parent, if all the joints are below that and it holds nothing but the character.
fn move_bodies_to_armatures(scene: &Scene, hints: &mut [NodeHint], warnings: &mut HintWarnings) {
    let is_skinned_body = |&node: &usize| hints[node].body.is_some() && scene.nodes[node].skin.is_some();
    let skinned_bodies: Vec<usize> = (0..hints.len()).filter(is_skinned_body).collect();
    if skinned_bodies.is_empty() {
        return;
    }
    let subtree_ends = subtree_ends(scene);
    let holds_only_rigs = holds_only_rigs(scene);
    for node in skinned_bodies {
        let joints = scene.nodes[node].skin.map_or(&[][..], |skin| &scene.skins[skin].joints);
        let carries_joints =
            |root: usize| joints.iter().all(|&(joint, _)| (root..subtree_ends[root]).contains(&(joint as usize)));
        if carries_joints(node) {
            continue;
        }
        let parent = scene.nodes[node].parent.map(|parent| parent as usize);
        let is_armature = |&parent: &usize| holds_only_rigs[parent] && carries_joints(parent);
        let Some(armature) = parent.filter(is_armature).filter(|&armature| !hints[armature].has_extension) else {
            let problem = "its body will move without its skin, which follows its joints; put -rigid or ridge_mass \
                           on an object that is above both the mesh and its armature";
            warnings.add(|| scene.describe(node), problem);
            continue;
        };
        let Some(mut body) = hints[node].body.take() else { continue };
        // Several meshes on one armature make one body.
        if let Some(mass) = hints[armature].body.and_then(|shared| shared.mass) {
            body.mass = Some(mass + body.mass.unwrap_or(0.0));
        }
        hints[armature].body = Some(body);
    }
}

/// For each node, the index after that of its last descendant. Imported nodes are in depth-first order.
fn subtree_ends(scene: &Scene) -> Vec<usize> {
    let mut ends: Vec<usize> = (1..=scene.nodes.len()).collect();
    for (index, node) in scene.nodes.iter().enumerate().rev() {
        if let Some(parent) = node.parent {
            ends[parent as usize] = ends[parent as usize].max(ends[index]);
        }
    }
    ends
}

/// For each node, whether its children are skinned meshes and joints, all of one skin, and it has no mesh itself.
fn holds_only_rigs(scene: &Scene) -> Vec<bool> {
    let mut is_joint = vec![false; scene.nodes.len()];
    for &(joint, _) in scene.skins.iter().flat_map(|skin| &skin.joints) {
        is_joint[joint as usize] = true;
    }
    let mut only_rigs: Vec<bool> = scene.nodes.iter().map(|node| node.mesh.is_none()).collect();
    let mut skins_by_parent = BTreeMap::new();
    for (index, node) in scene.nodes.iter().enumerate() {
        let Some(parent) = node.parent else { continue };
        only_rigs[parent as usize] &= match node.skin {
            Some(skin) => *skins_by_parent.entry(parent).or_insert(skin) == skin,
            None => is_joint[index],
        };
    }
    only_rigs
}

/// Each node's own treatment, or else that of the nearest group above it. No group reaches into another body, or into
/// a node that has the physics extension.
fn inherit_treatments(scene: &Scene, hints: &[NodeHint]) -> Vec<Option<MeshTreatment>> {
    let mut treatments = Vec::with_capacity(hints.len());
    let mut for_children: Vec<Option<MeshTreatment>> = Vec::with_capacity(hints.len());
    for (node, hint) in scene.nodes.iter().zip(hints) {
        let inherited = if hint.has_extension {
            Some(MeshTreatment::DRAWN_ONLY)
        } else if node.body.is_some() {
            None
        } else {
            node.parent.and_then(|parent| for_children[parent as usize])
        };
        let treatment = hint.treatment.or(inherited);
        treatments.push(treatment);
        for_children.push(if hint.is_group { treatment } else { inherited });
    }
    treatments
}

/// A hinted body that has no collider on any of its parts gets the hull of each of its meshes.
fn give_hulls_to_bare_bodies(
    scene: &Scene,
    hints: &[NodeHint],
    nearest_bodies: &[Option<usize>],
    treatments: &mut [Option<MeshTreatment>],
) {
    let mut is_bare: Vec<bool> = hints.iter().map(|hint| hint.body.is_some()).collect();
    for (index, node) in scene.nodes.iter().enumerate() {
        let will_be_fitted = node.mesh.is_some() && treatments[index].is_some_and(|treatment| treatment.fit.is_some());
        if let Some(body) = nearest_bodies[index]
            && (will_be_fitted || is_solid(node))
        {
            is_bare[body] = false;
        }
    }
    for (treatment, body) in treatments.iter_mut().zip(nearest_bodies) {
        if body.is_some_and(|body| is_bare[body]) {
            treatment.get_or_insert(MeshTreatment::DRAWN_HULL);
        }
    }
}

fn warn_of_missing_colliders(
    scene: &Scene,
    hints: &[NodeHint],
    nearest_bodies: &[Option<usize>],
    warnings: &mut HintWarnings,
) {
    let mut body_is_solid = vec![false; hints.len()];
    let mut subtree_is_solid = vec![false; hints.len()];
    for (index, node) in scene.nodes.iter().enumerate().rev() {
        subtree_is_solid[index] |= is_solid(node);
        if let Some(body) = nearest_bodies[index] {
            body_is_solid[body] |= is_solid(node);
        }
        if let Some(parent) = node.parent {
            subtree_is_solid[parent as usize] |= subtree_is_solid[index];
        }
    }
    for (node, hint) in hints.iter().enumerate() {
        let problem = if hint.body.is_some() && !body_is_solid[node] {
            "it is a body with no collider, and will fall through everything; put a mesh with faces on it or below it"
        } else if hint.treatment.is_some_and(|treatment| treatment.fit.is_some()) && !subtree_is_solid[node] {
            "it asks for a collider and gets none; put a mesh with faces on it or below it"
        } else {
            continue;
        };
        // An instance has no name, so the warning names the node that it is an instance of.
        let in_file = scene.ancestry(node).find(|&node| scene.nodes[node].index.is_some()).unwrap_or(node);
        warnings.add(|| scene.describe(in_file), problem);
    }
}
