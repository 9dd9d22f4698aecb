//! `KHR_physics_rigid_bodies` and `KHR_implicit_shapes`.

use std::collections::BTreeMap;
use std::iter::repeat;

use ridge_data::{
    Affine3A, Axes, BodyDesc, BodyKind, ColliderDesc, Filter, Inertia, Invalid, JointDesc, LARGEST, Limit,
};
use ridge_data::{MeshDesc, Motor, ShapeDesc, Spring, Surface, Vec2, Vec3, require};
use ridge_physics::Geometry;

use super::nodes::{self, Places};
use super::{Document, item, json};
use crate::error::{Context, Result};
use crate::{Fit, Scene, SceneBody, SceneCollider, SceneJoint, fitting};

/// What a geometry is made from: a shape of the file, or meshes in their places.
#[derive(serde::Serialize)]
enum Makings {
    Shape(usize),
    Meshes(Vec<(usize, Affine3A)>, bool),
}

struct Importer<'a> {
    document: &'a Document<'a>,
    places: &'a Places,
    scene: &'a mut Scene,
    built: fitting::Built,
    /// For a trigger with no filter, that of the compound trigger that lists it.
    inherited: BTreeMap<usize, usize>,
}

pub(super) fn import(document: &Document, places: &Places, scene: &mut Scene) -> Result<()> {
    let physical = |at: usize| Some((at, places[at]? as usize, document.json.nodes[at].extensions.physics.as_deref()?));
    let nodes: Vec<_> = (0..places.len()).filter_map(physical).collect();
    let placements = if nodes.is_empty() { Vec::new() } else { scene.placements() };
    let triggers = nodes.iter().filter_map(|(_, _, physics)| physics.trigger.as_ref());
    let inherited = triggers
        .flat_map(|trigger| trigger.nodes.iter().filter_map(|&part| Some((part, trigger.collision_filter?))))
        .collect();
    let mut importer = Importer { document, places, scene, built: Default::default(), inherited };
    for (index, place, physics) in nodes {
        importer.node(index, place, physics, placements[place].scale).within(|| importer.scene.describe(place))?;
    }
    Ok(())
}

impl Importer<'_> {
    fn node(&mut self, index: usize, place: usize, physics: &json::NodePhysics, scale: Vec3) -> Result<()> {
        let shared = &self.document.json.extensions.physics;
        self.scene.nodes[place].body = physics.motion.as_ref().map(|motion| body(motion, scale));
        for (collider, sensor) in [(&physics.collider, false), (&physics.trigger, true)] {
            let Some((collider, geometry)) =
                collider.as_ref().and_then(|collider| Some((collider, collider.geometry.as_ref()?)))
            else {
                continue;
            };
            let material = collider
                .physics_material
                .map(|at| item(&shared.physics_materials, at, "physics material"))
                .transpose()?;
            let filter = collider.collision_filter.or(self.inherited.get(&index).copied().filter(|_| sensor));
            let filter = filter.map_or(Ok(Filter::default()), |at| {
                self.filter(item(&shared.collision_filters, at, "collision filter")?)
            })?;
            let desc = ColliderDesc {
                surface: material.map(surface).unwrap_or_default(),
                filter,
                sensor,
                ..Default::default()
            };
            let collider = SceneCollider::new(scale, desc, |scale| self.geometry(geometry, place, scale))?;
            self.scene.nodes[place].colliders.push(collider);
        }
        if let Some(link) = &physics.joint {
            let other = item(self.places, link.connected_node, "node")?;
            let other = other.ok_or_else(|| {
                Invalid(format!("it is joined to node {}, which is not in the scene", link.connected_node))
            })?;
            let desc = joint(item(&shared.physics_joints, link.joint, "physics joint")?)
                .within(|| format!("physics joint {}", link.joint))?;
            self.scene.joints.push(SceneJoint {
                nodes: [place as u32, other],
                desc: JointDesc { collide: link.enable_collision, ..desc },
            });
        }
        Ok(())
    }

    /// A collider that names no system is in the lowest layer, as one made in code is.
    fn filter(&mut self, filter: &json::CollisionFilter) -> Result<Filter> {
        let systems = &mut self.scene.systems;
        let mut bits = |names: &[String]| {
            names.iter().try_fold(0, |bits, name| {
                let at = systems.iter().position(|known| known == name).unwrap_or(systems.len());
                require!(
                    at < Filter::NAMED_LAYERS,
                    "{name:?} passes the limit of {} collision systems",
                    Filter::NAMED_LAYERS
                );
                systems.extend((at == systems.len()).then(|| name.clone()));
                Ok::<u32, Invalid>(bits | 2 << at)
            })
        };
        let layers = bits(&filter.collision_systems)?.max(1);
        let allowed = filter.collide_with_systems.as_deref().map_or(Ok(u32::MAX), &mut bits)?;
        Ok(Filter { layers, mask: allowed & !bits(&filter.not_collide_with_systems)? })
    }

    fn geometry(&mut self, geometry: &json::Geometry, collider: usize, scale: Vec3) -> Result<Geometry> {
        let source = geometry.node.map(|node| item(self.places, node, "node")).transpose()?.copied().flatten();
        // Parents come first, so the walk can stop before the root.
        let above = std::iter::successors(source, |&node| self.scene.nodes[node as usize].parent);
        let own = above.map(|node| node as usize).find(|&node| node <= collider).filter(|&node| node == collider);
        let makings = match (geometry.shape, geometry.node, geometry.mesh) {
            (Some(at), ..) => Makings::Shape(at),
            (_, Some(node), _) => Makings::Meshes(self.meshes_under(node, own)?, geometry.convex_hull),
            (_, _, Some(mesh)) => Makings::Meshes(vec![(mesh, Affine3A::IDENTITY)], geometry.convex_hull),
            _ => return Err(Invalid("its geometry names no shape or node".into())),
        };
        let (document, scene) = (self.document, &*self.scene);
        self.built.get(&makings, scale, &document.allowance, || match makings {
            Makings::Shape(at) => {
                implicit(item(&document.json.extensions.shapes.shapes, at, "shape")?).within(|| format!("shape {at}"))
            }
            Makings::Meshes(ref meshes, convex) => {
                meshes.iter().try_for_each(|mesh| item(&scene.meshes, mesh.0, "mesh").map(drop))?;
                let parts = meshes.iter().flat_map(|&(mesh, matrix)| scene.meshes[mesh].iter().zip(repeat(matrix)));
                fitting::merge(parts, if convex { Fit::Hull } else { Fit::Mesh }, &document.allowance)
            }
        })
    }

    /// The meshes of a node and its descendants, in the collider's space.
    ///
    /// A node at or below the collider's counts where it is drawn. One outside the scene is taken as the collider's
    /// child. One elsewhere in the scene lends only its shape, and not its place.
    fn meshes_under(&self, root: usize, collider_above: Option<usize>) -> Result<Vec<(usize, Affine3A)>> {
        let (nodes, scene) = (&self.document.json.nodes, &*self.scene);
        let start = match (self.places[root], collider_above) {
            (None, _) => nodes::transform(&nodes[root]).matrix(),
            (Some(place), Some(collider)) => {
                let chain = std::iter::successors(Some(place), |&node| scene.nodes[node as usize].parent)
                    .take_while(|&node| node as usize != collider);
                chain.fold(Affine3A::IDENTITY, |below, node| scene.nodes[node as usize].transform.matrix() * below)
            }
            (Some(_), None) => Affine3A::IDENTITY,
        };
        let (mut stack, mut meshes) = (vec![(root, start)], Vec::new());
        while let Some((node, matrix)) = stack.pop() {
            self.document.allowance.spend(16)?;
            meshes.extend(nodes[node].mesh.map(|mesh| (mesh, matrix)));
            stack.extend(
                nodes[node].children.iter().map(|&child| (child, matrix * nodes::transform(&nodes[child]).matrix())),
            );
        }
        Ok(meshes)
    }
}

fn body(motion: &json::Motion, scale: Vec3) -> SceneBody {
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

fn surface(material: &json::PhysicsMaterial) -> Surface {
    let &json::PhysicsMaterial { dynamic_friction, restitution, friction_combine, restitution_combine } = material;
    Surface { friction: dynamic_friction, restitution, friction_combine, restitution_combine }
}

fn implicit(shape: &json::Shape) -> Result<ShapeDesc> {
    let (capsule, cylinder, plane) = (&shape.capsule, &shape.cylinder, &shape.plane);
    let desc = match shape.kind.as_str() {
        "sphere" => ShapeDesc::Sphere { radius: shape.sphere.radius },
        // Exporters fit a box of no thickness round a flat floor.
        "box" => ShapeDesc::Box { size: ShapeDesc::usable_scale(shape.cuboid.size).unwrap_or_default() },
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
        "plane" if !plane.double_sided && plane.size_x.is_none() && plane.size_z.is_none() => ShapeDesc::Plane,
        "plane" => {
            let cells = |size: Option<f32>| size.map_or(32, |_| 1);
            let size = Vec2::new(plane.size_x.unwrap_or(20_000.0), plane.size_z.unwrap_or(20_000.0));
            let grid = MeshDesc::grid(size, cells(plane.size_x), cells(plane.size_z));
            ShapeDesc::Mesh { triangles: grid.triangles().collect(), vertices: grid.positions }
        }
        other => return Err(Invalid(format!("{other:?} is not a type of shape"))),
    };
    desc.check().map(|()| desc)
}

fn joint(joint: &json::Joint) -> Result<JointDesc> {
    let axes = |indices: &[u8], angular: bool| {
        require!(indices.iter().all(|&axis| axis < 3), "{indices:?} are not axes from 0 to 2");
        Ok::<_, Invalid>(Axes(indices.iter().fold(0, |bits, axis| bits | 1 << (axis + 3 * u8::from(angular)))))
    };
    let mut desc = JointDesc::default();
    for limit in &joint.limits {
        // Some files write the greatest float for a side that has no bound.
        let [min, max] =
            [limit.min.unwrap_or(-LARGEST), limit.max.unwrap_or(LARGEST)].map(|end| end.clamp(-LARGEST, LARGEST));
        let spring = limit
            .stiffness
            .filter(|&stiffness| stiffness < 1e18)
            .map(|stiffness| Spring { stiffness, damping: limit.damping });
        let sets = [axes(&limit.linear_axes, false)?, axes(&limit.angular_axes, true)?];
        desc.limits.extend(sets.into_iter().filter(|&axes| axes != Axes::NONE).map(|axes| Limit {
            axes,
            min,
            max,
            spring,
        }));
    }
    for drive in &joint.drives {
        require!(matches!(drive.kind.as_str(), "linear" | "angular"), "{:?} is not a type of drive", drive.kind);
        require!(matches!(drive.mode.as_str(), "force" | "acceleration"), "{:?} is not a mode of drive", drive.mode);
        desc.motors.push(Motor {
            axis: axes(&[drive.axis], drive.kind == "angular")?,
            position: drive.position_target.unwrap_or(0.0),
            velocity: drive.velocity_target.unwrap_or(0.0),
            spring: Spring { stiffness: drive.stiffness, damping: drive.damping },
            ignores_mass: drive.mode == "acceleration",
            max_force: drive.max_force,
        });
    }
    Ok(desc)
}
