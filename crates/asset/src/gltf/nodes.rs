//! The node hierarchy, with its instances, skins, lights and cameras.

use std::collections::BTreeSet;
use std::sync::Arc;

use ridge_data::{Affine3A, CameraDesc, Invalid, LARGEST, LightDesc, LightKind, Mat4, Projection, Transform, Vec3};
use ridge_data::{require, unit_rotation};

use super::document::{GltfDocument, lookup};
use super::json::{self, GltfCamera, GltfInstancing, GltfLight, GltfNode, GltfSkin};
use crate::error::{Context, Result};
use crate::node_data::NodeData;
use crate::scene::{Scene, SceneNode, Skin};
use crate::validation::check_node_count;

/// For each of the file's nodes, its index in [`Scene::nodes`] if it is in the scene.
pub(super) type NodeMap = Vec<Option<u32>>;

struct NodeImporter<'a> {
    document: &'a GltfDocument<'a>,
    /// For each of the file's nodes, its parent in the file.
    parents: Vec<Option<usize>>,
    node_map: NodeMap,
    scene: &'a mut Scene,
}

/// How much of a subtree is imported.
#[derive(Clone, Copy, PartialEq)]
enum SubtreeContents {
    Everything,
    /// No meshes, lights or cameras: the nodes are needed only as joints.
    SkeletonOnly,
}

pub(super) fn import(document: &GltfDocument, roots: &[usize], scene: &mut Scene) -> Result<NodeMap> {
    let json = &document.json;
    let parents = find_parents(&json.nodes)?;
    check_no_cycles(&json.nodes, &parents)?;
    for &root in roots {
        lookup(&json.nodes, root, "node")?;
    }
    // Some exporters list every node in the scene, and not only the roots. True roots go first, so each is added once.
    let (true_roots, others): (Vec<usize>, Vec<usize>) = roots.iter().partition(|&&root| parents[root].is_none());
    let mut importer = NodeImporter { document, parents, node_map: vec![None; json.nodes.len()], scene };
    for root in true_roots.into_iter().chain(others) {
        importer.add_subtree(root, SubtreeContents::Everything)?;
    }
    let used_skins: BTreeSet<usize> = importer.scene.nodes.iter().filter_map(|node| node.skin).collect();
    for (index, skin) in json.skins.iter().enumerate() {
        importer.add_skin(skin, used_skins.contains(&index)).within(|| format!("skin {index}"))?;
    }
    Ok(importer.node_map)
}

fn find_parents(nodes: &[GltfNode]) -> Result<Vec<Option<usize>>> {
    let mut parents = vec![None; nodes.len()];
    for (index, node) in nodes.iter().enumerate() {
        for &child in &node.children {
            lookup(nodes, child, "node").within(|| format!("node {index}"))?;
            if let Some(other) = parents[child] {
                require!(other == index, BadFile, "node {child} is a child of both node {other} and node {index}");
            }
            parents[child] = Some(index);
        }
    }
    Ok(parents)
}

/// With at most one parent each, the nodes make trees exactly if every one can be reached from a root.
fn check_no_cycles(nodes: &[GltfNode], parents: &[Option<usize>]) -> Result<()> {
    let mut reached = vec![false; nodes.len()];
    let mut stack: Vec<usize> = (0..nodes.len()).filter(|&node| parents[node].is_none()).collect();
    while let Some(node) = stack.pop() {
        if !reached[node] {
            reached[node] = true;
            stack.extend(&nodes[node].children);
        }
    }
    match reached.iter().position(|reached| !reached) {
        Some(node) => Err(Invalid::bad_file(format!("node {node} is in or under a cycle of nodes"))),
        None => Ok(()),
    }
}

impl NodeImporter<'_> {
    /// Adds a node and its descendants, depth first, leaving out any that the scene already has.
    fn add_subtree(&mut self, root: usize, contents: SubtreeContents) -> Result<()> {
        let mut stack = vec![(root, None)];
        while let Some((index, parent)) = stack.pop() {
            if self.node_map[index].is_some() {
                continue;
            }
            let source = &self.document.json.nodes[index];
            let scene_index = self.scene.nodes.len() as u32;
            self.node_map[index] = Some(scene_index);
            let data = json::node_data(&source.extras, &source.extensions.unknown);
            let node = SceneNode {
                name: source.name.as_deref().map(Into::into),
                index: Some(index as u32),
                parent,
                transform: local_transform(source),
                hidden: !source.extensions.visibility.visible,
                data: (data != NodeData::default()).then(|| Arc::new(data)),
                ..Default::default()
            };
            match contents {
                SubtreeContents::Everything => self.add_node(source, node).within(|| format!("node {index}"))?,
                SubtreeContents::SkeletonOnly => self.scene.nodes.push(node),
            }
            stack.extend(source.children.iter().rev().map(|&child| (child, Some(scene_index))));
        }
        Ok(())
    }

    /// Gives a node its mesh, light and camera, and adds it and its instances to the scene.
    fn add_node(&mut self, source: &GltfNode, mut node: SceneNode) -> Result<()> {
        let json = &self.document.json;
        let weights = self.morph_weights(source)?;
        if let Some(skin) = source.skin {
            lookup(&json.skins, skin, "skin")?;
        }
        if let Some(light) = source.extensions.light.light {
            node.light = Some(import_light(lookup(&json.extensions.lights.lights, light, "light")?)?);
        }
        if let Some(camera) = source.camera {
            node.camera = import_camera(lookup(&json.cameras, camera, "camera")?);
        }
        match &source.extensions.instancing {
            Some(instancing) if !instancing.attributes.is_empty() => {
                let parent = Some(self.scene.nodes.len() as u32);
                self.scene.nodes.push(node);
                let instance =
                    SceneNode { parent, mesh: source.mesh, skin: source.skin, weights, ..Default::default() };
                self.add_instances(instancing, &instance)?;
            }
            _ => self.scene.nodes.push(SceneNode { mesh: source.mesh, skin: source.skin, weights, ..node }),
        }
        Ok(())
    }

    /// One weight for each morph target of a node's mesh: the node's own, or else the mesh's, padded with zeros.
    fn morph_weights(&self, source: &GltfNode) -> Result<Vec<f32>> {
        let Some(index) = source.mesh else { return Ok(Vec::new()) };
        let mesh = lookup(&self.document.json.meshes, index, "mesh")?;
        let count = self.document.morph_target_counts[index];
        self.document.budget.reserve_words(count)?;
        let given = source.weights.as_ref().unwrap_or(&mesh.weights);
        Ok(given.iter().copied().chain(std::iter::repeat(0.0)).take(count).collect())
    }

    /// Adds a copy of `instance` with each transform of `EXT_mesh_gpu_instancing`.
    fn add_instances(&mut self, instancing: &GltfInstancing, instance: &SceneNode) -> Result<()> {
        let document = self.document;
        let accessor = |name: &str| instancing.attributes.get(name);
        let translations = document.read_elements(accessor("TRANSLATION"), Vec3::from_array)?;
        let rotations = document.read_elements(accessor("ROTATION"), |xyzw: [f32; 4]| unit_rotation(xyzw.into()))?;
        let scales = document.read_elements(accessor("SCALE"), Vec3::from_array)?;
        let count = translations.len().max(rotations.len()).max(scales.len());
        check_node_count(self.scene.nodes.len() + count).within(|| format!("with its {count} instances"))?;
        document.budget.reserve_words(count.saturating_mul(size_of::<SceneNode>() / 4 + instance.weights.len()))?;
        self.scene.nodes.reserve(count);
        for index in 0..count {
            let transform = Transform {
                translation: translations.get(index).copied().unwrap_or_default(),
                rotation: rotations.get(index).copied().unwrap_or_default(),
                scale: scales.get(index).copied().unwrap_or(Vec3::ONE),
            };
            self.scene.nodes.push(SceneNode { transform, ..instance.clone() });
        }
        Ok(())
    }

    /// A skin that no node of the scene uses is added without joints, so that the others keep their indices.
    fn add_skin(&mut self, skin: &GltfSkin, is_used: bool) -> Result<()> {
        let to_affine = |matrix| Affine3A::from_mat4(Mat4::from_cols_array(&matrix));
        let inverse_bind_matrices = self.document.read_elements(skin.inverse_bind_matrices.as_ref(), to_affine)?;
        let mut joints = Vec::new();
        if is_used {
            for (index, &joint) in skin.joints.iter().enumerate() {
                joints.push((self.joint_node(joint)?, inverse_bind_matrices.get(index).copied().unwrap_or_default()));
            }
        }
        self.scene.skins.push(Skin { joints });
        Ok(())
    }

    /// A joint's index in the scene. A skeleton that was left out of the scene still poses the mesh, so it is added.
    fn joint_node(&mut self, joint: usize) -> Result<u32> {
        if let Some(node) = *lookup(&self.node_map, joint, "node")? {
            return Ok(node);
        }
        let mut root = joint;
        while let Some(parent) = self.parents[root]
            && self.node_map[parent].is_none()
        {
            root = parent;
        }
        self.add_subtree(root, SubtreeContents::SkeletonOnly)?;
        Ok(self.node_map[joint].expect("the joint is in the subtree that was just added"))
    }
}

/// A node's transform in its parent's space.
pub(super) fn local_transform(node: &GltfNode) -> Transform {
    match node.matrix.map(|matrix| Mat4::from_cols_array(&matrix)) {
        Some(matrix) if matrix != Mat4::IDENTITY => Transform::from_matrix(Affine3A::from_mat4(matrix)),
        _ => Transform {
            translation: node.translation,
            rotation: unit_rotation(node.rotation.into()),
            scale: node.scale,
        },
    }
}

fn import_light(light: &GltfLight) -> Result<LightDesc> {
    let kind = match light.kind.as_str() {
        "directional" => LightKind::Directional,
        "point" => LightKind::Point,
        "spot" => {
            let outer = light.spot.outer_cone_angle.clamp(1e-3, std::f32::consts::FRAC_PI_2);
            LightKind::Spot { inner: light.spot.inner_cone_angle.clamp(0.0, outer), outer }
        }
        other => return Err(Invalid::bad_file(format!("{other:?} is not a type of light"))),
    };
    Ok(LightDesc {
        kind,
        color: light.color,
        intensity: light.intensity,
        range: light.range.filter(|range| (1e-5..=LARGEST).contains(range)),
        shadows: kind == LightKind::Directional,
        ..Default::default()
    })
}

/// `None` for a camera with no valid projection, which is no reason to refuse a scene.
fn import_camera(camera: &GltfCamera) -> Option<CameraDesc> {
    let source = camera.perspective.as_ref().or(camera.orthographic.as_ref())?;
    let (projection, aspect) = if camera.perspective.is_some() {
        (Projection::Perspective { fov: source.yfov }, source.aspect_ratio)
    } else {
        (Projection::Orthographic { height: 2.0 * source.ymag.abs() }, Some((source.xmag / source.ymag).abs()))
    };
    let desc = CameraDesc {
        projection,
        near: source.znear,
        far: source.zfar.unwrap_or(LARGEST),
        // Some exporters write zero for an aspect that they do not know.
        aspect: aspect.filter(|aspect| (1e-5..=LARGEST).contains(aspect)),
        ..Default::default()
    };
    desc.checked().ok()
}
