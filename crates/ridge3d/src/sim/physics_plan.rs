//! The physics of a template in a place, worked out and checked before anything is made.

use std::sync::Arc;

use ridge_asset::{SceneBody, SceneNode, Template};
use ridge_data::{BodyDesc, BodyHandle, ColliderDesc, ColliderHandle, Filter, Invalid, JointDesc, Motion};
use ridge_data::{NodeHandle, Pose, Transform, Vec3, require};
use ridge_handle::CAPACITY;
use ridge_physics::{Geometry, Host, PhysicsServer};

use super::State;
use super::attachments::shapes::{geometry_at, offset_on};
use super::globals::LayerNames;
use super::nodes::{BodyOrigin, NodeBody};
use super::poses::{Placement, Stretch};
use crate::Result;

/// Nodes are named by their index in the template.
pub(super) struct PhysicsPlan {
    /// In order of index.
    nodes: Vec<PlannedNode>,
    pub joints: Vec<PlannedJoint>,
    /// The world's, with those that the template adds.
    pub layers: LayerNames,
}

/// A node with a body or colliders.
pub(super) struct PlannedNode {
    index: u32,
    /// In the world.
    pub stretch: Stretch,
    pub body: Option<PlannedBody>,
    /// The node whose body its colliders belong to.
    carrier: Option<u32>,
    pub colliders: Vec<(Geometry, ColliderDesc)>,
}

#[derive(Clone, Copy)]
pub(super) struct PlannedBody {
    pub desc: BodyDesc,
    pub motion: Motion,
    pub origin: BodyOrigin,
}

pub(super) struct PlannedJoint {
    /// The node that it belongs to.
    pub index: u32,
    /// The nodes with its bodies.
    pub carriers: [Option<u32>; 2],
    pub desc: JointDesc,
}

/// Where a template's node is to be.
#[derive(Clone, Copy)]
struct Site {
    placement: Placement,
    /// The nearest node at or above it with a body, and where that is.
    carrier: Option<(u32, Pose)>,
}

impl Site {
    fn carrier_index(&self) -> Option<u32> {
        self.carrier.map(|(index, _)| index)
    }

    fn offset(&self) -> Result<Pose> {
        offset_on(self.carrier.map(|(_, pose)| pose), self.placement.pose())
    }
}

impl PhysicsPlan {
    pub fn new(state: &State, template: &Template, root: Placement) -> Result<Self> {
        let mut layers = state.globals.layers.clone();
        let layer_bits = template.systems.iter().map(|name| layers.bit(name)).collect::<Result<Vec<_>, Invalid>>()?;
        let sites = sites(template, root);

        let mut nodes = Vec::new();
        for ((node, site), index) in template.nodes.iter().zip(&sites).zip(0..) {
            if node.body.is_some() || !node.colliders.is_empty() {
                nodes.push(PlannedNode::new(index, node, site, root.transform.scale, &layer_bits)?);
            }
        }
        let mut joints = Vec::new();
        for joint in &template.joints {
            let [first, second] = joint.nodes.map(|index| sites[index as usize]);
            let carriers = [first.carrier_index(), second.carrier_index()];
            let frames = [first.offset()?, second.offset()?];
            if carriers[0] != carriers[1] {
                let desc = JointDesc { frames, ..joint.desc.clone() };
                joints.push(PlannedJoint { index: joint.nodes[0], carriers, desc });
            }
        }
        let objects = nodes.iter().map(|node| node.colliders.len().max(1)).sum::<usize>();
        check_room(&state.physics, objects.max(joints.len()))?;
        Ok(Self { nodes, joints, layers })
    }

    pub fn node(&self, index: u32) -> Option<&PlannedNode> {
        self.nodes.binary_search_by_key(&index, |node| node.index).ok().map(|found| &self.nodes[found])
    }

    /// Makes it all, for nodes that have nothing yet.
    #[track_caller]
    pub fn create(self, state: &mut State, handles: &[NodeHandle]) -> Result<()> {
        state.globals.layers = self.layers;
        let body_of =
            |state: &State, carrier: Option<u32>| Some(state.nodes[handles[carrier? as usize]].body()?.handle);
        for PlannedNode { index, stretch, body, carrier, colliders } in self.nodes {
            let node = handles[index as usize];
            state.nodes.physics_mut(node).set_stretch(stretch);
            if let Some(body) = body {
                body.create(state, node, stretch.scale)?;
            }
            for (geometry, desc) in colliders {
                let collider = create_collider(state, node, body_of(state, carrier), geometry, desc)?;
                state.nodes.physics_mut(node).colliders.push(collider);
            }
        }
        for PlannedJoint { index, carriers, desc } in self.joints {
            create_joint(state, handles[index as usize], carriers.map(|carrier| body_of(state, carrier)), desc)?;
        }
        Ok(())
    }
}

fn sites(template: &Template, root: Placement) -> Vec<Site> {
    let mut index = 0;
    template.accumulate(|above: Option<Site>, node| {
        let mut site = above.unwrap_or(Site { placement: root, carrier: None });
        site.placement = site.placement.then(node.transform);
        if let Some(body) = node.body {
            site.carrier = Some((index, site.placement.pose()));
            // A node that a body leads is drawn without the shear from above.
            if !body.follows {
                site.placement = site.placement.transform.into();
            }
        }
        index += 1;
        site
    })
}

impl PlannedNode {
    fn new(index: u32, node: &SceneNode, site: &Site, root_scale: Vec3, layer_bits: &[u32]) -> Result<Self> {
        let world = site.placement.transform.checked()?;
        let stretch = site.placement.stretch();
        let mut colliders = Vec::with_capacity(node.colliders.len());
        for collider in &node.colliders {
            let desc = ColliderDesc {
                pose: site.offset()?,
                filter: filter_in_world(collider.desc.filter, layer_bits),
                enabled: collider.desc.enabled && world.scale != Vec3::ZERO,
                ..collider.desc.mirrored(world.scale)
            };
            colliders.push((geometry_at(collider, stretch)?, desc));
        }
        let body = node.body.map(|body| PlannedBody::new(body, world, root_scale)).transpose()?;
        Ok(Self { index, stretch, body, carrier: site.carrier_index(), colliders })
    }
}

impl PlannedBody {
    fn new(body: SceneBody, world: Transform, root_scale: Vec3) -> Result<Self> {
        let stretch = |center: Vec3| (center * root_scale).clamp_length_max(ridge_data::LARGEST / 2.0);
        // A mirror turns a velocity as it does a direction, and reverses a spin as well.
        let signs = Vec3::select(world.scale.cmplt(Vec3::ZERO), Vec3::NEG_ONE, Vec3::ONE);
        let motion = Motion {
            pose: world.pose(),
            linear_velocity: world.rotation * (body.linear_velocity * signs),
            angular_velocity: world.rotation * (body.angular_velocity * signs * signs.element_product()),
            asleep: false,
        };
        Ok(Self {
            desc: BodyDesc { center_of_mass: body.desc.center_of_mass.map(stretch), ..body.desc },
            motion: motion.checked()?,
            origin: if body.follows { BodyOrigin::Follower } else { BodyOrigin::Template },
        })
    }

    /// `scale` is the node's in the world.
    #[track_caller]
    pub fn create(self, state: &mut State, node: NodeHandle, scale: Vec3) -> Result<()> {
        if create_body(state, node, self.desc, self.motion, self.origin)?.leads {
            state.nodes[node].transform = Transform { scale, ..Transform::IDENTITY };
        }
        Ok(())
    }
}

/// A template's filter with the world's bit for each of its collision systems.
fn filter_in_world(filter: Filter, layer_bits: &[u32]) -> Filter {
    if layer_bits.is_empty() {
        return filter;
    }
    let translate = |own: u32| {
        let named = layer_bits.iter().zip(1..).filter(|(_, own_bit)| own >> own_bit & 1 == 1);
        named.fold(own & 1, |all, (bit, _)| all | bit)
    };
    // In a mask, the lowest bit also stands for every system that the template does not know.
    let unknown = !1 & !layer_bits.iter().fold(0, |all, bit| all | bit);
    let others = if filter.mask & 1 == 1 { unknown } else { 0 };
    Filter { layers: translate(filter.layers), mask: translate(filter.mask) | others }
}

/// Fails unless every table of the physics server can take so many more objects.
pub(super) fn check_room(physics: &PhysicsServer, count: usize) -> Result<()> {
    for usage in physics.usage() {
        let kind = usage.kind;
        require!(
            usage.live + count <= CAPACITY,
            OverLimit,
            "the {kind} table is full: it holds at most {CAPACITY} objects"
        );
    }
    Ok(())
}

#[track_caller]
pub(super) fn create_body(
    state: &mut State,
    node: NodeHandle,
    desc: BodyDesc,
    motion: Motion,
    origin: BodyOrigin,
) -> Result<NodeBody> {
    let handle = state.physics.create_body(desc, motion)?;
    state.physics.set_body_owner(handle, node.to_bits())?;
    if let Some(name) = name_in_file(state, node) {
        state.physics.label_body(handle, name)?;
    }
    let mut body = NodeBody::new(handle, origin);
    body.leads &= !state.nodes[node].has_agent;
    if !body.leads {
        state.physics.drive_body(handle, Some(desc.kind))?;
    }
    state.nodes.physics_mut(node).body = Some(body);
    Ok(body)
}

#[track_caller]
pub(super) fn create_collider(
    state: &mut State,
    node: NodeHandle,
    body: Option<BodyHandle>,
    geometry: Geometry,
    desc: ColliderDesc,
) -> Result<ColliderHandle> {
    let collider = state.physics.add_collider(body, geometry, desc)?;
    state.physics.set_collider_owner(collider, node.to_bits())?;
    if let Some(name) = name_in_file(state, node) {
        state.physics.label_collider(collider, name)?;
    }
    Ok(collider)
}

#[track_caller]
pub(super) fn create_joint(
    state: &mut State,
    node: NodeHandle,
    [first, second]: [Option<BodyHandle>; 2],
    desc: JointDesc,
) -> Result<()> {
    let joint = state.physics.create_joint(first, second, desc)?;
    if let Some(name) = name_in_file(state, node) {
        state.physics.label_joint(joint, name)?;
    }
    state.nodes.physics_mut(node).joints.push(joint);
    Ok(())
}

fn name_in_file(state: &State, node: NodeHandle) -> Option<Arc<str>> {
    state.spawns.source_of(&state.nodes[node])?.1.name.clone()
}
