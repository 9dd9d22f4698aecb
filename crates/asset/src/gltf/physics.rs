//! `KHR_physics_rigid_bodies` and `KHR_implicit_shapes`.

use std::iter::repeat;

use ridge_data::{Affine3A, BodyDesc, BodyKind, ColliderDesc, Filter, Inertia, Invalid, JointDesc};
use ridge_data::{MeshDesc, ShapeDesc, Surface, Vec2, Vec3, require};
use ridge_physics::Geometry;

use super::compound_triggers::CompoundTriggers;
use super::document::{GltfDocument, lookup};
use super::joints;
use super::json::{GltfCollider, GltfCollisionFilter, GltfGeometry, GltfMotion, GltfNodeJoint, GltfNodePhysics};
use super::json::{GltfPhysicsMaterial, GltfPlane, GltfShape};
use super::nodes::{self, NodeMap};
use crate::deformation::{Deformation, RestPose};
use crate::error::{Context, Result};
use crate::fitting::{Fit, GeometryCache, PosedMesh, merge_primitives};
use crate::scene::{Scene, SceneBody, SceneCollider, SceneJoint};

/// What a collider's geometry is made from. Colliders with equal sources and scales share a geometry.
#[derive(serde::Serialize)]
enum GeometrySource {
    /// An index into the file's implicit shapes.
    Shape(usize),
    Meshes(Vec<PosedMesh>, Fit),
}

/// A node that has the physics extension.
struct PhysicsNode<'a> {
    scene_index: usize,
    physics: &'a GltfNodePhysics,
}

struct PhysicsImporter<'a> {
    document: &'a GltfDocument<'a>,
    node_map: &'a NodeMap,
    scene: &'a mut Scene,
    rest_pose: RestPose,
    geometries: GeometryCache<'a>,
    compound_triggers: CompoundTriggers,
}

pub(super) fn import(document: &GltfDocument, node_map: &NodeMap, scene: &mut Scene) -> Result<()> {
    let mut nodes = Vec::new();
    for (file_index, node) in document.json.nodes.iter().enumerate() {
        let Some(scene_index) = node_map[file_index] else { continue };
        let Some(physics) = &node.extensions.physics else { continue };
        nodes.push(PhysicsNode { scene_index: scene_index as usize, physics });
    }
    if nodes.is_empty() {
        return Ok(());
    }
    let rest_pose = RestPose::of(scene);
    let geometries = GeometryCache::new(&document.budget);
    let compound_triggers = CompoundTriggers::find(document, node_map);
    let mut importer = PhysicsImporter { document, node_map, scene, rest_pose, geometries, compound_triggers };
    for node in &nodes {
        let scale = importer.rest_pose.placements[node.scene_index].scale;
        importer.import_node(node, scale).within(|| importer.scene.describe(node.scene_index))?;
    }
    importer.compound_triggers.merge(importer.scene, &document.budget)
}

impl PhysicsImporter<'_> {
    fn import_node(&mut self, node: &PhysicsNode, scale: Vec3) -> Result<()> {
        let GltfNodePhysics { motion, collider, trigger, joint } = node.physics;
        self.scene.nodes[node.scene_index].body = motion.as_ref().map(|motion| body(motion, scale));
        if let Some(collider) = collider {
            self.add_collider(node, collider, scale, false)?;
        }
        if let Some(trigger) = trigger {
            self.add_collider(node, trigger, scale, true)?;
        }
        if let Some(joint) = joint {
            self.add_joint(node, joint)?;
        }
        Ok(())
    }

    fn add_collider(&mut self, node: &PhysicsNode, collider: &GltfCollider, scale: Vec3, sensor: bool) -> Result<()> {
        let Some(geometry) = &collider.geometry else { return Ok(()) };
        let mut desc = ColliderDesc { sensor, ..Default::default() };
        if let Some(material) = collider.physics_material {
            let materials = &self.document.json.extensions.physics.physics_materials;
            desc.surface = surface(lookup(materials, material, "physics material")?);
        }
        if !sensor && self.is_one_sided_grid(geometry)? {
            desc.solid_side = Some(Vec3::Y);
        }
        let inherited_filter = if sensor { self.compound_triggers.filter_of(node.scene_index) } else { None };
        if let Some(filter) = collider.collision_filter.or(inherited_filter) {
            let filter = lookup(&self.document.json.extensions.physics.collision_filters, filter, "collision filter")?;
            desc.filter = self.filter(filter)?;
            // The extension asks that all of a collider's systems be among those that the other collides with.
            desc.strict_mask = filter.collide_with_systems.is_some();
        }
        let collider = SceneCollider::new(scale, desc, |scale| self.geometry(geometry, node.scene_index, scale))?;
        self.scene.nodes[node.scene_index].colliders.push(collider);
        Ok(())
    }

    /// Whether a geometry is a bounded plane with one side. Its triangles alone would be solid from both.
    fn is_one_sided_grid(&self, geometry: &GltfGeometry) -> Result<bool> {
        let Some(index) = geometry.shape else { return Ok(false) };
        let GltfShape { kind, plane, .. } = lookup(&self.document.json.extensions.shapes.shapes, index, "shape")?;
        Ok(kind == "plane" && !plane.double_sided && (plane.size_x.is_some() || plane.size_z.is_some()))
    }

    fn add_joint(&mut self, node: &PhysicsNode, joint: &GltfNodeJoint) -> Result<()> {
        let Some(connected) = *lookup(self.node_map, joint.connected_node, "node")? else {
            let message = format!("it is joined to node {}, which is not in the scene", joint.connected_node);
            return Err(Invalid::bad_file(message));
        };
        let definition = lookup(&self.document.json.extensions.physics.physics_joints, joint.joint, "physics joint")?;
        let desc = joints::import(definition).within(|| format!("physics joint {}", joint.joint))?;
        self.scene.joints.push(SceneJoint {
            nodes: [node.scene_index as u32, connected],
            desc: JointDesc { collide: joint.enable_collision, ..desc },
        });
        Ok(())
    }

    /// A collider that names no system is in the lowest layer, as one made in code is.
    fn filter(&mut self, filter: &GltfCollisionFilter) -> Result<Filter> {
        let layers = self.layer_bits(&filter.collision_systems)?.max(1);
        let included = match &filter.collide_with_systems {
            Some(names) => self.layer_bits(names)?,
            None => u32::MAX,
        };
        let excluded = self.layer_bits(&filter.not_collide_with_systems)?;
        Ok(Filter { layers, mask: included & !excluded })
    }

    /// The bits that stand for some collision systems. Names that are new are added to the scene's systems.
    fn layer_bits(&mut self, names: &[String]) -> Result<u32> {
        let systems = &mut self.scene.systems;
        let mut bits = 0;
        for name in names {
            let index = systems.iter().position(|known| known == name).unwrap_or(systems.len());
            require!(
                index < Filter::NAMED_LAYERS,
                OverLimit,
                "{name:?} is one collision system too many; the limit for a scene is {}",
                Filter::NAMED_LAYERS
            );
            if index == systems.len() {
                systems.push(name.clone());
            }
            bits |= 1 << (index + 1);
        }
        Ok(bits)
    }

    fn geometry(&mut self, geometry: &GltfGeometry, collider_node: usize, scale: Vec3) -> Result<Geometry> {
        let source = self.geometry_source(geometry, collider_node)?;
        let document = self.document;
        let scene = &*self.scene;
        self.geometries.get_or_build(&source, scale, || match &source {
            GeometrySource::Shape(index) => {
                let shape = lookup(&document.json.extensions.shapes.shapes, *index, "shape")?;
                implicit_shape(shape).within(|| format!("shape {index}"))
            }
            GeometrySource::Meshes(meshes, fit) => {
                for posed in meshes {
                    lookup(&scene.meshes, posed.mesh, "mesh")?;
                }
                let primitives = meshes.iter().flat_map(|posed| scene.meshes[posed.mesh].iter().zip(repeat(posed)));
                merge_primitives(primitives, *fit, &document.budget)
            }
        })
    }

    fn geometry_source(&self, geometry: &GltfGeometry, collider_node: usize) -> Result<GeometrySource> {
        if let Some(node) = geometry.node {
            lookup(self.node_map, node, "node")?;
        }
        let fit = if geometry.convex_hull { Fit::Hull } else { Fit::Mesh };
        if let Some(shape) = geometry.shape {
            Ok(GeometrySource::Shape(shape))
        } else if let Some(node) = geometry.node {
            Ok(GeometrySource::Meshes(self.meshes_under(node, collider_node)?, fit))
        } else if let Some(mesh) = geometry.mesh {
            let posed = PosedMesh { mesh, deformation: Deformation::default(), matrix: Affine3A::IDENTITY };
            Ok(GeometrySource::Meshes(vec![posed], fit))
        } else {
            Err(Invalid::bad_file("its geometry names no shape or node"))
        }
    }

    /// The meshes of one of the file's nodes and of its descendants, in the collider's space.
    fn meshes_under(&self, root: usize, collider_node: usize) -> Result<Vec<PosedMesh>> {
        let nodes = &self.document.json.nodes;
        let mut meshes = Vec::new();
        let mut stack = vec![(root, self.transform_in_collider(root, collider_node))];
        while let Some((node, matrix)) = stack.pop() {
            self.document.budget.reserve_words(16)?;
            if let Some(mesh) = nodes[node].mesh {
                meshes.push(PosedMesh { mesh, deformation: self.deformation(node, mesh)?, matrix });
            }
            for &child in &nodes[node].children {
                stack.push((child, matrix * nodes::local_transform(&nodes[child]).matrix()));
            }
        }
        Ok(meshes)
    }

    /// How one of the file's nodes deforms its mesh at rest. A node outside the scene has no joints to pose it.
    fn deformation(&self, file_index: usize, mesh: usize) -> Result<Deformation> {
        let json = &self.document.json;
        let mesh_weights = &lookup(&json.meshes, mesh, "mesh")?.weights;
        let weights = json.nodes[file_index].weights.as_ref().unwrap_or(mesh_weights);
        let deformation = match self.node_map[file_index] {
            Some(node) => self.rest_pose.deformation(self.scene, node as usize),
            None => Deformation::from_weights(weights),
        };
        self.document.budget.reserve_words(weights.len() + deformation.cost(1))?;
        Ok(deformation)
    }

    /// Where the file's node that gives a collider its geometry is, in the collider's space.
    ///
    /// A node at or below the collider's counts where it is drawn. A node outside the scene is taken as the collider's
    /// child. A node elsewhere in the scene gives only its shape, and not its transform.
    fn transform_in_collider(&self, file_index: usize, collider_node: usize) -> Affine3A {
        let Some(scene_index) = self.node_map[file_index] else {
            return nodes::local_transform(&self.document.json.nodes[file_index]).matrix();
        };
        let mut matrix = Affine3A::IDENTITY;
        // Parents come before their children, so the collider's node cannot be above a node with a lower index.
        for node in self.scene.ancestry(scene_index as usize).take_while(|&node| node >= collider_node) {
            if node == collider_node {
                return matrix;
            }
            matrix = self.scene.nodes[node].transform.matrix() * matrix;
        }
        Affine3A::IDENTITY
    }
}

fn body(motion: &GltfMotion, scale: Vec3) -> SceneBody {
    let orientation = ridge_data::unit_rotation(motion.inertia_orientation.into());
    let desc = BodyDesc {
        kind: if motion.is_kinematic { BodyKind::Kinematic } else { BodyKind::Dynamic },
        mass: motion.mass,
        center_of_mass: motion.center_of_mass.map(|center| center * scale),
        inertia: motion.inertia_diagonal.map(|moments| Inertia { moments, orientation }),
        gravity_scale: motion.gravity_factor,
        ..BodyDesc::DYNAMIC
    };
    SceneBody {
        desc,
        linear_velocity: motion.linear_velocity,
        angular_velocity: motion.angular_velocity,
        follows: false,
    }
}

fn surface(material: &GltfPhysicsMaterial) -> Surface {
    Surface {
        friction: material.dynamic_friction,
        static_friction: material.static_friction.filter(|&at_rest| at_rest > material.dynamic_friction),
        restitution: material.restitution,
        friction_combine: material.friction_combine,
        restitution_combine: material.restitution_combine,
        ..Surface::default()
    }
}

fn implicit_shape(shape: &GltfShape) -> Result<ShapeDesc> {
    let GltfShape { kind, sphere, cuboid, capsule, cylinder, plane } = shape;
    let desc = match kind.as_str() {
        "sphere" => ShapeDesc::Sphere { radius: sphere.radius },
        // Exporters fit a box of no thickness round a flat floor.
        "box" => ShapeDesc::Box { size: ShapeDesc::usable_scale(cuboid.size).unwrap_or_default() },
        "capsule" => ShapeDesc::Capsule {
            height: capsule.height,
            bottom_radius: capsule.radius_bottom,
            top_radius: capsule.radius_top,
        },
        "cylinder" => ShapeDesc::Cylinder {
            height: cylinder.height,
            bottom_radius: cylinder.radius_bottom,
            top_radius: cylinder.radius_top,
        },
        "plane" => plane_shape(plane),
        other => return Err(Invalid::bad_file(format!("{other:?} is not a type of shape"))),
    };
    desc.check()?;
    Ok(desc)
}

/// An unbounded plane with one side is a half-space. Any other is a grid of triangles.
fn plane_shape(plane: &GltfPlane) -> ShapeDesc {
    const UNBOUNDED_SIZE: f32 = 20_000.0;
    const UNBOUNDED_CELLS: u32 = 32;
    if !plane.double_sided && plane.size_x.is_none() && plane.size_z.is_none() {
        return ShapeDesc::Plane;
    }
    let cells = |size: Option<f32>| if size.is_some() { 1 } else { UNBOUNDED_CELLS };
    let size = Vec2::new(plane.size_x.unwrap_or(UNBOUNDED_SIZE), plane.size_z.unwrap_or(UNBOUNDED_SIZE));
    let grid = MeshDesc::grid(size, cells(plane.size_x), cells(plane.size_z));
    ShapeDesc::Mesh { triangles: grid.triangles().collect(), vertices: grid.positions }
}
