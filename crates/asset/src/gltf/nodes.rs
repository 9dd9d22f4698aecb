use std::collections::BTreeSet;
use std::sync::Arc;

use ridge_data::{
    Affine3A, CameraDesc, Invalid, LightDesc, LightKind, Mat4, Projection, Transform, Vec3, require, unit_rotation,
};

use super::{Document, item, json};
use crate::error::{Context, Result};
use crate::validation::check_node_count;
use crate::{NodeData, Scene, SceneNode, Skin};

/// The place in [`Scene::nodes`] of each of the file's nodes that is in the scene.
pub(super) type Places = Vec<Option<u32>>;

pub(super) fn import(document: &Document, roots: &[usize], scene: &mut Scene) -> Result<Places> {
    let json = &document.json;
    let parents = parents(&json.nodes)?;
    let mut places = vec![None; json.nodes.len()];
    roots.iter().try_for_each(|&root| item(&json.nodes, root, "node").map(drop))?;
    // Some exporters list every node in the scene, and not only the roots. True roots go first, so each is added once.
    let (true_roots, others): (Vec<usize>, Vec<usize>) = roots.iter().partition(|&&root| parents[root].is_none());
    true_roots.into_iter().chain(others).try_for_each(|root| add_tree(document, root, true, &mut places, scene))?;

    let in_use: BTreeSet<usize> = scene.nodes.iter().filter_map(|node| node.skin).collect();
    for (at, skin) in json.skins.iter().enumerate() {
        let mut read = || {
            let matrices = document.elements(skin.inverse_bind_matrices.as_ref(), |matrix| {
                Affine3A::from_mat4(Mat4::from_cols_array(&matrix))
            })?;
            let mut joints = Vec::new();
            for (number, &joint) in skin.joints.iter().enumerate().filter(|_| in_use.contains(&at)) {
                if item(&places, joint, "node")?.is_none() {
                    // A skeleton that was left out of the scene still poses the mesh.
                    let root = std::iter::successors(Some(joint), |&node| {
                        parents[node].filter(|&parent| places[parent].is_none())
                    })
                    .last();
                    add_tree(document, root.unwrap_or(joint), false, &mut places, scene)?;
                }
                joints.extend(places[joint].map(|place| (place, matrices.get(number).copied().unwrap_or_default())));
            }
            Ok::<_, Invalid>(Skin { joints })
        };
        let skin = read().within(|| format!("skin {at}"))?;
        scene.skins.push(skin);
    }
    Ok(places)
}

/// Each node's parent, once it is certain that the nodes make trees.
fn parents(nodes: &[json::Node]) -> Result<Vec<Option<usize>>> {
    let mut parents = vec![None; nodes.len()];
    for (at, node) in nodes.iter().enumerate() {
        for &child in &node.children {
            item(nodes, child, "node").within(|| format!("node {at}"))?;
            let other = parents[child].replace(at).unwrap_or(at);
            require!(other == at, "node {child} is a child of both node {other} and node {at}");
        }
    }
    let (mut reached, mut stack): (_, Vec<usize>) =
        (vec![false; nodes.len()], (0..nodes.len()).filter(|&at| parents[at].is_none()).collect());
    while let Some(at) = stack.pop() {
        if !std::mem::replace(&mut reached[at], true) {
            stack.extend(&nodes[at].children);
        }
    }
    reached
        .iter()
        .position(|reached| !reached)
        .map_or(Ok(parents), |at| Err(Invalid(format!("node {at} is in or under a cycle of nodes"))))
}

fn add_tree(document: &Document, root: usize, drawn: bool, places: &mut Places, scene: &mut Scene) -> Result<()> {
    let mut stack = vec![(root, None)];
    while let Some((index, parent)) = stack.pop() {
        if places[index].is_some() {
            continue;
        }
        let (node, place) = (&document.json.nodes[index], scene.nodes.len() as u32);
        places[index] = Some(place);
        let bare = SceneNode {
            name: node.name.as_deref().map(Into::into),
            index: Some(index as u32),
            parent,
            transform: transform(node),
            data: Some(json::data(&node.extras, &node.extensions.unknown))
                .filter(|data| *data != NodeData::default())
                .map(Arc::new),
            ..Default::default()
        };
        match drawn {
            true => add_node(document, node, bare, scene).within(|| format!("node {index}"))?,
            false => scene.nodes.push(bare),
        }
        stack.extend(node.children.iter().rev().map(|&child| (child, Some(place))));
    }
    Ok(())
}

pub(super) fn transform(node: &json::Node) -> Transform {
    match node.matrix.map(|matrix| Mat4::from_cols_array(&matrix)).filter(|matrix| *matrix != Mat4::IDENTITY) {
        Some(matrix) => Transform::from_matrix(Affine3A::from_mat4(matrix)),
        None => Transform {
            translation: node.translation,
            rotation: unit_rotation(node.rotation.into()),
            scale: node.scale,
        },
    }
}

fn add_node(document: &Document, node: &json::Node, bare: SceneNode, scene: &mut Scene) -> Result<()> {
    let json = &document.json;
    let mesh = node.mesh.map(|mesh| item(&json.meshes, mesh, "mesh")).transpose()?;
    node.skin.map(|skin| item(&json.skins, skin, "skin")).transpose()?;
    let targets = document.allowance.spend(node.mesh.map_or(0, |mesh| document.targets[mesh]))?;
    let given = node.weights.as_ref().or(mesh.map(|mesh| &mesh.weights)).into_iter().flatten().copied();
    let weights = given.chain(std::iter::repeat(0.0)).take(targets).collect();
    let model = SceneNode { mesh: node.mesh, skin: node.skin, weights, ..Default::default() };
    let light =
        node.extensions.light.light.map(|at| light(item(&json.extensions.lights.lights, at, "light")?)).transpose()?;
    let camera = node.camera.map(|at| item(&json.cameras, at, "camera")).transpose()?.and_then(camera);

    let Some(instancing) = node.extensions.instancing.as_ref().filter(|instancing| !instancing.attributes.is_empty())
    else {
        scene.nodes.push(SceneNode {
            mesh: model.mesh,
            skin: model.skin,
            weights: model.weights,
            light,
            camera,
            ..bare
        });
        return Ok(());
    };
    let attribute = |name: &str| instancing.attributes.get(name);
    let translations = document.elements(attribute("TRANSLATION"), Vec3::from_array)?;
    let rotations = document.elements(attribute("ROTATION"), |numbers: [f32; 4]| unit_rotation(numbers.into()))?;
    let scales = document.elements(attribute("SCALE"), Vec3::from_array)?;
    let (parent, count) = (Some(scene.nodes.len() as u32), translations.len().max(rotations.len()).max(scales.len()));
    check_node_count(scene.nodes.len() + 1 + count).within(|| format!("with its {count} instances"))?;
    document.allowance.spend(count.saturating_mul(size_of::<SceneNode>() / 4 + targets))?;
    scene.nodes.push(SceneNode { light, camera, ..bare });
    scene.nodes.extend((0..count).map(|at| {
        let (translation, rotation) =
            (translations.get(at).copied().unwrap_or_default(), rotations.get(at).copied().unwrap_or_default());
        SceneNode {
            parent,
            transform: Transform { translation, rotation, scale: scales.get(at).copied().unwrap_or(Vec3::ONE) },
            ..model.clone()
        }
    }));
    Ok(())
}

fn light(light: &json::Light) -> Result<LightDesc> {
    let outer = light.spot.outer_cone_angle.clamp(1e-3, std::f32::consts::FRAC_PI_2);
    let kind = match light.kind.as_str() {
        "directional" => LightKind::Directional,
        "point" => LightKind::Point,
        "spot" => LightKind::Spot { inner: light.spot.inner_cone_angle.clamp(0.0, outer), outer },
        other => return Err(Invalid(format!("{other:?} is not a type of light"))),
    };
    let (range, shadows) =
        (light.range.filter(|range| (1e-5..=ridge_data::LARGEST).contains(range)), kind == LightKind::Directional);
    Ok(LightDesc { kind, color: light.color, intensity: light.intensity, range, shadows, ..Default::default() })
}

/// A camera that cannot be looked through is no reason to refuse a scene.
fn camera(camera: &json::Camera) -> Option<CameraDesc> {
    let (lens, projection) = match (&camera.perspective, &camera.orthographic) {
        (Some(lens), _) => (lens, Projection::Perspective { fov: lens.yfov }),
        (_, lens) => lens.as_ref().map(|lens| (lens, Projection::Orthographic { height: 2.0 * lens.ymag.abs() }))?,
    };
    CameraDesc { projection, near: lens.znear, far: lens.zfar.unwrap_or(ridge_data::LARGEST), ..Default::default() }
        .checked()
        .ok()
}
