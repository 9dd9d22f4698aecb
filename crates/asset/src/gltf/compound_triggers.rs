//! A trigger that lists other nodes is one volume, which a body enters once and leaves once. Its parts become one collider
//! on its own node.

use std::collections::{BTreeMap, BTreeSet};

use ridge_data::{Affine3A, ColliderDesc, Pose, Property, ShapeDesc, Transform};
use ridge_physics::Geometry;

use super::document::GltfDocument;
use super::nodes::NodeMap;
use crate::budget::MemoryBudget;
use crate::error::{Context, Result};
use crate::scene::{Scene, SceneCollider};

/// The outermost compound that lists a node.
#[derive(Clone, Copy)]
struct Membership {
    compound: usize,
    /// The collision filter of the nearest compound that has one.
    filter: Option<usize>,
}

/// Nodes are named by their index in the scene.
pub(super) struct CompoundTriggers(BTreeMap<usize, Membership>);

/// Parts that can share a collider: they have one description, and are all convex or all meshes.
struct PartGroup {
    desc: ColliderDesc,
    is_convex: bool,
    shapes: Vec<(Pose, ShapeDesc)>,
}

impl CompoundTriggers {
    pub fn find(document: &GltfDocument, node_map: &NodeMap) -> Self {
        let in_scene = |file_index: usize| Some((*node_map.get(file_index)?)? as usize);
        let triggers = document.json.nodes.iter().enumerate().filter_map(|(file_index, node)| {
            Some((in_scene(file_index)?, node.extensions.physics.as_ref()?.trigger.as_ref()?))
        });
        let mut members = BTreeMap::<usize, Membership>::new();
        // Parents come before their children.
        for (node, trigger) in BTreeMap::from_iter(triggers) {
            let outer = members.get(&node).copied().unwrap_or(Membership { compound: node, filter: None });
            let membership = Membership { filter: trigger.collision_filter.or(outer.filter), ..outer };
            members.extend(trigger.nodes.iter().filter_map(|&part| Some((in_scene(part)?, membership))));
        }
        Self(members)
    }

    pub fn filter_of(&self, part: usize) -> Option<usize> {
        self.0.get(&part)?.filter
    }

    /// Moves the parts' sensors, which have been imported, to their compounds. A part that can move within its compound
    /// keeps its own.
    pub fn merge(&self, scene: &mut Scene, budget: &MemoryBudget) -> Result<()> {
        if self.0.is_empty() {
            return Ok(());
        }
        let moving = moving_nodes(scene);
        let placements = scene.placements();
        let mut compounds = BTreeMap::<usize, Vec<PartGroup>>::new();
        for (&part, &Membership { compound, .. }) in &self.0 {
            let Some(matrix) = fixed_offset(scene, part, compound, &moving) else { continue };
            let offset = Transform::from_matrix(matrix);
            let sensors = scene.nodes[part].colliders.extract_if(.., |collider| collider.desc.sensor);
            for SceneCollider { geometry, scale, desc } in sensors {
                let Some(stretch) = ShapeDesc::usable_scale(offset.scale) else { continue };
                let shape = geometry.desc().scaled(stretch / scale).sheared(offset.shear_of(&matrix));
                budget.reserve_words(40 * shape.outline().len())?;
                add_to_group(compounds.entry(compound).or_default(), desc, offset.pose(), shape);
            }
        }
        for (compound, groups) in compounds {
            for group in groups {
                let build = |scale| Geometry::new(group.shape().scaled(scale));
                let collider = SceneCollider::new(placements[compound].scale, group.desc, build);
                let collider = collider.within(|| scene.describe(compound))?;
                scene.nodes[compound].colliders.push(collider);
            }
        }
        Ok(())
    }
}

/// The nodes that a body or a clip moves.
fn moving_nodes(scene: &Scene) -> BTreeSet<usize> {
    let animated =
        scene.clips.iter().flat_map(|clip| &clip.channels).filter(|channel| channel.property != Property::Weights);
    let bodies = scene.nodes.iter().enumerate().filter(|(_, node)| node.body.is_some_and(|body| !body.follows));
    animated.map(|channel| channel.node as usize).chain(bodies.map(|(index, _)| index)).collect()
}

/// Where a part is in its compound's space, if it is below that and nothing between them moves.
fn fixed_offset(scene: &Scene, part: usize, compound: usize, moving: &BTreeSet<usize>) -> Option<Affine3A> {
    let mut matrix = Affine3A::IDENTITY;
    for node in scene.ancestry(part) {
        if node == compound {
            return Some(matrix);
        }
        if moving.contains(&node) || scene.nodes[node].colliders.iter().any(is_plane) {
            return None;
        }
        matrix = scene.nodes[node].transform.matrix() * matrix;
    }
    None
}

/// A plane cannot be joined to another shape.
fn is_plane(collider: &SceneCollider) -> bool {
    collider.desc.sensor && *collider.geometry.desc() == ShapeDesc::Plane
}

fn add_to_group(groups: &mut Vec<PartGroup>, desc: ColliderDesc, pose: Pose, shape: ShapeDesc) {
    let is_convex = shape.is_convex();
    match groups.iter_mut().find(|group| group.desc == desc && group.is_convex == is_convex) {
        Some(group) => group.shapes.push((pose, shape)),
        None => groups.push(PartGroup { desc, is_convex, shapes: vec![(pose, shape)] }),
    }
}

impl PartGroup {
    fn shape(&self) -> ShapeDesc {
        if self.is_convex {
            return ShapeDesc::Compound { parts: self.shapes.clone() };
        }
        let mut all_vertices = Vec::new();
        let mut all_triangles = Vec::new();
        for (pose, shape) in &self.shapes {
            if let ShapeDesc::Mesh { vertices, triangles } = shape {
                let first = all_vertices.len() as u32;
                all_triangles.extend(triangles.iter().map(|triangle| triangle.map(|corner| first + corner)));
                all_vertices.extend(vertices.iter().map(|&vertex| *pose * vertex));
            }
        }
        ShapeDesc::Mesh { vertices: all_vertices, triangles: all_triangles }
    }
}
