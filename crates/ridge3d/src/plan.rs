//! The physics of a template in a place, worked out and checked before anything is made.

use std::sync::Arc;

use ridge_asset::{SceneNode, Template};
use ridge_data::{BodyDesc, BodyHandle, ColliderDesc, ColliderHandle, Filter, JointDesc, Motion};
use ridge_data::{NodeHandle, Transform, Vec3, require};
use ridge_handle::CAPACITY;
use ridge_physics::{Geometry, Host};

use crate::solids::{Solid, geometry_at, offset_on};
use crate::world::layer_in;
use crate::{Result, World};

/// Nodes are named by their place in the template.
#[derive(Default)]
pub(crate) struct Plan {
    /// In order of node.
    pub parts: Vec<Part>,
    pub joints: Vec<Link>,
    pub layers: Arc<Vec<String>>,
}

/// A node with a body or colliders.
pub(crate) struct Part {
    pub at: u32,
    pub scale: Vec3,
    pub body: Option<(BodyDesc, Motion)>,
    pub follows: bool,
    /// The node whose body its colliders belong to.
    pub owner: Option<u32>,
    pub colliders: Vec<(Geometry, ColliderDesc)>,
}

pub(crate) struct Link {
    /// The node that it belongs to.
    pub at: u32,
    /// The nodes with its bodies.
    pub owners: [Option<u32>; 2],
    pub desc: JointDesc,
}

impl Plan {
    pub fn part(&self, at: u32) -> Option<&Part> {
        self.parts.binary_search_by_key(&at, |part| part.at).ok().map(|found| &self.parts[found])
    }
}

impl World {
    pub(crate) fn plan(&self, template: &Template, root: Transform) -> Result<Plan> {
        let mut plan = Plan { layers: self.loose.layers.clone(), ..Plan::default() };
        let bits: Vec<u32> =
            template.systems.iter().map(|name| layer_in(&mut plan.layers, name)).collect::<Result<_, _>>()?;
        // The template's unnamed bits are all alike, and stand for every system that it does not know.
        let translate = |own: u32, others: bool| {
            let rest = if others { !1 & !bits.iter().fold(0, |all, bit| all | bit) } else { 0 };
            bits.iter().zip(1..).filter(|(_, at)| own >> at & 1 == 1).fold(own & 1 | rest, |all, (bit, _)| all | bit)
        };
        let mut at = 0..;
        let places = template.accumulate(|above: Option<(Transform, Option<u32>)>, node: &SceneNode| {
            let (parent, owner) = above.unwrap_or((root, None));
            (parent.compose(node.transform), at.next().filter(|_| node.body.is_some()).or(owner))
        });
        let offset =
            |at: usize| offset_on(places[at].1.map(|owner| places[owner as usize].0.pose()), places[at].0.pose());

        for (at, node) in
            template.nodes.iter().enumerate().filter(|(_, node)| node.body.is_some() || !node.colliders.is_empty())
        {
            let (place, owner) = (places[at].0.checked()?, places[at].1);
            let body = node.body.map(|body| {
                let (linear_velocity, angular_velocity) =
                    (place.rotation * body.linear_velocity, place.rotation * body.angular_velocity);
                let stretch = |center: Vec3| (center * root.scale).clamp_length_max(ridge_data::LARGEST / 2.0);
                let desc = BodyDesc { center_of_mass: body.desc.center_of_mass.map(stretch), ..body.desc };
                let motion = Motion { pose: place.pose(), linear_velocity, angular_velocity, asleep: false };
                motion.checked().map(|motion| (desc, motion))
            });
            let colliders = node.colliders.iter().map(|collider| {
                let Filter { layers, mask } = collider.desc.filter;
                let filter = if bits.is_empty() {
                    collider.desc.filter
                } else {
                    Filter { layers: translate(layers, false), mask: translate(mask, mask & 1 == 1) }
                };
                let desc = ColliderDesc {
                    pose: offset(at)?,
                    filter,
                    enabled: collider.desc.enabled && place.scale != Vec3::ZERO,
                    ..collider.desc
                };
                Ok((geometry_at(collider, place.scale)?, desc))
            });

            plan.parts.push(Part {
                at: at as u32,
                scale: place.scale,
                body: body.transpose()?,
                follows: node.body.is_some_and(|body| body.follows),
                owner,
                colliders: colliders.collect::<Result<_>>()?,
            });
        }
        for joint in &template.joints {
            let [first, second] = joint.nodes.map(|at| at as usize);
            let (owners, frames) = ([places[first].1, places[second].1], [offset(first)?, offset(second)?]);
            if owners[0] != owners[1] {
                plan.joints.push(Link { at: joint.nodes[0], owners, desc: JointDesc { frames, ..joint.desc.clone() } });
            }
        }
        let needed = plan.parts.iter().map(|part| part.colliders.len().max(1)).sum::<usize>().max(plan.joints.len());
        for usage in self.physics.usage() {
            require!(
                usage.live + needed <= CAPACITY,
                "the {} table is full: it holds at most {CAPACITY} objects",
                usage.kind
            );
        }
        Ok(plan)
    }

    /// Makes it all, for nodes that have nothing yet.
    #[track_caller]
    pub(crate) fn carry_out(&mut self, plan: Plan, nodes: &[NodeHandle]) -> Result<()> {
        self.loose.layers = plan.layers;
        let body_of = |world: &Self, owner: Option<u32>| owner.and_then(|owner| world.body(nodes[owner as usize]).ok());
        for Part { at, scale, body, follows, owner, colliders } in plan.parts {
            let node = nodes[at as usize];
            self.nodes[node].solid = Some(Solid { scale, ..Solid::default() }.into());
            body.map_or(Ok(()), |(desc, motion)| self.give_body(node, desc, motion, follows, scale))?;
            for (geometry, desc) in colliders {
                let collider = self.make_collider(node, body_of(self, owner), geometry, desc)?;
                self.solid_mut(node).colliders.push(collider);
            }
        }
        for Link { at, owners, desc } in plan.joints {
            self.give_joint(nodes[at as usize], owners.map(|owner| body_of(self, owner)), desc)?;
        }
        Ok(())
    }

    pub(crate) fn solid_mut(&mut self, node: NodeHandle) -> &mut Solid {
        self.nodes[node].solid.get_or_insert_default()
    }

    /// `scale` is the node's in the world.
    #[track_caller]
    pub(crate) fn give_body(
        &mut self,
        node: NodeHandle,
        desc: BodyDesc,
        motion: Motion,
        follows: bool,
        scale: Vec3,
    ) -> Result<()> {
        let body = self.physics.create_body(desc, motion)?;
        self.physics.set_body_owner(body, node.to_bits())?;
        self.name_in_file(node).map_or(Ok(()), |name| self.physics.label_body(body, name))?;
        let solid = self.solid_mut(node);
        (solid.body, solid.follows) = (Some(body), follows);
        if !follows {
            self.nodes[node].transform = Transform { scale, ..Transform::IDENTITY };
        }
        Ok(())
    }

    #[track_caller]
    pub(crate) fn make_collider(
        &mut self,
        node: NodeHandle,
        body: Option<BodyHandle>,
        geometry: Geometry,
        desc: ColliderDesc,
    ) -> Result<ColliderHandle> {
        let collider = self.physics.add_collider(body, geometry, desc)?;
        self.physics.set_collider_owner(collider, node.to_bits())?;
        self.name_in_file(node).map_or(Ok(()), |name| self.physics.label_collider(collider, name))?;
        Ok(collider)
    }

    #[track_caller]
    pub(crate) fn give_joint(
        &mut self,
        node: NodeHandle,
        [first, second]: [Option<BodyHandle>; 2],
        desc: JointDesc,
    ) -> Result<()> {
        let joint = self.physics.create_joint(first, second, desc)?;
        self.name_in_file(node).map_or(Ok(()), |name| self.physics.label_joint(joint, name))?;
        self.solid_mut(node).joints.push(joint);
        Ok(())
    }

    fn name_in_file(&self, node: NodeHandle) -> Option<Arc<str>> {
        self.source_of(&self.nodes[node]).and_then(|(template, at)| template.nodes[at as usize].name.clone())
    }
}
