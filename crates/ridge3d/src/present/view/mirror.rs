//! Keeping a render server's instances, lights and skeletons in step with a world's nodes.

use std::collections::{BTreeMap, BTreeSet};

use ridge_data::Number;
use ridge_handle::SideTable;
use ridge_render::{InstanceDesc, RenderServer, SkeletonDesc, Stage};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::animated_materials::{AnimatedMaterialKey, AnimatedMaterials};
use super::decorations::Decorations;
use super::models::Models;
use super::refusals::{Refusals, best_effort};
use super::skinning;
use super::terrain::TerrainMesh;
use crate::observe::{Cursor, NodeRef, StableId};
use crate::{Affine3A, Change, Feed, InstanceHandle, LightDesc, LightHandle, NodeHandle, Result, SkeletonHandle};
use crate::{CameraDesc, MaterialDesc, MaterialHandle, Template, Transform, Vec4, World, kind};

/// What stands for a node in the render server.
#[derive(Default)]
struct DrawnNode {
    /// The identity of the template that it has acquired from [`Models`], if it has a mesh.
    model: Option<usize>,
    instances: SmallVec<InstanceHandle, 1>,
    /// Those of its primitives' materials that are its spawn's own.
    animated_materials: Vec<AnimatedMaterialKey>,
    /// With its description in the node's space.
    light: Option<Box<(LightHandle, LightDesc)>>,
    skeleton: Option<SkeletonHandle>,
    terrain: Option<Box<TerrainMesh>>,
    /// The nodes whose skins it is a joint of.
    deforms: Vec<NodeHandle>,
    visible: bool,
}

/// Keeps a render server showing a world. It needs no device, so the world's thread can hold it while a
/// [`Renderer`](ridge_render::Renderer) runs on another.
pub struct Mirror {
    server: RenderServer,
    feed: Feed,
    height_fields: Cursor,
    models: Models,
    animated_materials: AnimatedMaterials,
    refusals: Refusals,
    drawn: SideTable<DrawnNode, kind::Node>,
    owners: SideTable<NodeHandle, kind::Instance>,
    decorations: Decorations,
    /// The live nodes that have a decoration under a key, which the feed forgets when they go.
    decorated_keys: FxHashMap<NodeHandle, StableId>,
    /// A factor on the lights of scenes, for files whose lights are in real units and far too bright for an exposure
    /// of 1. It applies to lights as they appear or move.
    pub light_scale: f32,
}

impl Mirror {
    /// A mirror that shows nothing yet. Dropping it frees all that it has made, unless that thread holds a `Stage`.
    pub fn new(server: RenderServer) -> Self {
        Self {
            models: Models::new(server.clone()),
            animated_materials: AnimatedMaterials::new(server.clone()),
            server,
            feed: Feed::new(),
            height_fields: Cursor::default(),
            refusals: Refusals::default(),
            drawn: SideTable::new(),
            owners: SideTable::new(),
            decorations: Decorations::default(),
            decorated_keys: FxHashMap::default(),
            light_scale: 1.0,
        }
    }

    /// Has the jump after a rollback shrink to a third in this many seconds. Zero, the default, shows it at once.
    pub fn set_smoothing(&mut self, seconds: f32) {
        self.feed.smoothing = seconds;
    }

    /// Where a node was last shown, between ticks and smoothed: the place for a camera to follow.
    pub fn shown(&self, node: NodeHandle) -> Option<Affine3A> {
        self.feed.matrix(node)
    }

    /// A node's camera as it was last shown, in world space: moved with the node, and with its lens as clips have it.
    pub fn camera(&self, world: &World, node: NodeHandle) -> Option<CameraDesc> {
        let lens = self.feed.camera(world, node)?;
        let pose = Transform::from_matrix(self.feed.matrix(node)?).pose() * lens.pose;
        CameraDesc { pose, ..lens }.checked().ok()
    }

    /// The instances that draw a node's mesh, one for each primitive.
    pub fn instances(&self, node: NodeHandle) -> &[InstanceHandle] {
        self.drawn.get(node).map_or(&[], |drawn| &drawn.instances)
    }

    /// The node that an instance stands for or follows.
    pub fn node_of(&self, instance: InstanceHandle) -> Option<NodeHandle> {
        self.owners.get(instance).copied()
    }

    /// Multiplies the colour of a node's mesh, in this mirror only. The node has the tint again if a rollback brings it
    /// back, and a keyed spawn keeps it under new handles.
    pub fn set_tint(&mut self, node: NodeHandle, tint: Vec4) -> Result<()> {
        tint.within(0.0..=65_000.0, "a tint")?;
        ridge_data::require!(!node.is_null(), "null handle used as Node");
        let server = self.server.clone();
        let mut stage = server.try_stage()?;
        let id = self.id_to_decorate(node);
        self.decorations.set_tint(id, tint);
        for &instance in self.instances(node) {
            stage.edit_instance(instance, |desc| desc.tint = tint)?;
        }
        Ok(())
    }

    /// Makes an instance that follows a node without being in the world, with its transform in the node's space. It
    /// is hidden while the node is hidden or gone, stays with a keyed spawn under new handles, and is yours to
    /// [`detach`](Mirror::detach).
    pub fn attach(&mut self, node: NodeHandle, desc: InstanceDesc) -> Result<InstanceHandle> {
        let transform = self.feed.matrix(node).unwrap_or_default() * desc.transform;
        let visible = self.feed.is_visible(node);
        let instance = self.server.try_stage()?.create_instance(InstanceDesc { transform, visible, ..desc })?;
        let id = self.id_to_decorate(node);
        self.decorations.attach(id, instance, desc.transform);
        self.owners.insert(instance, node)?;
        Ok(instance)
    }

    /// Frees an instance from [`Mirror::attach`].
    pub fn detach(&mut self, instance: InstanceHandle) -> Result<()> {
        self.server.try_stage()?.free_instance(instance)?;
        self.owners.remove(instance);
        self.decorations.detach(instance);
        Ok(())
    }

    /// Takes in what has changed in the world, as one change to the server. See [`Feed::poll`] for `blend`.
    ///
    /// What the server refuses is left out, and the first such thing is reported once.
    pub fn follow(&mut self, world: &World, blend: f32) -> Result<()> {
        let server = self.server.clone();
        let mut stage = server.try_stage()?;
        let mut deformed = BTreeSet::new();
        for change in self.feed.poll(world, blend).to_vec() {
            match change {
                Change::Removed(node) => {
                    self.release_decoration(node, world, &mut stage);
                    self.release_resources(node, &mut stage);
                    // One that is still there has another template, and takes its instances over when it is added again.
                    if !world.contains(node) {
                        self.remove(node, &mut stage);
                    }
                }
                Change::Added(node) => self.add(world, world.observe().node(node)?, &mut stage),
                Change::Moved(node) => self.place(node, &mut stage, &mut deformed),
                Change::Morphed(node) => {
                    deformed.insert(node);
                }
            }
        }
        self.restyle(world, &mut stage, &mut deformed);
        for node in deformed.into_iter().filter_map(|node| world.observe().node(node).ok()) {
            self.pose_skeleton(world, node, &mut stage);
        }
        self.follow_terrain(world);
        stage.set_time((world.time() % 86_400.0) as f32)?;
        drop(stage);
        self.models.evict_unheld();
        self.decorations.forget_departed(world);
        self.refusals.take_first().map_or(Ok(()), |refusal| Err(refusal.into()))
    }

    fn id_to_decorate(&mut self, node: NodeHandle) -> StableId {
        let id = self.feed.stable_id(node);
        if let StableId::Keyed(..) = id {
            self.decorated_keys.insert(node, id);
        }
        id
    }

    /// Gives a node that has appeared what was added to it, or to its key. Returns its tint.
    fn claim_decoration(&mut self, node: NodeHandle) -> Option<Vec4> {
        if self.decorations.is_empty() {
            return None;
        }
        let id = self.feed.stable_id(node);
        // It may have been decorated before the feed had seen it, and so before its key was known.
        self.decorations.rename(StableId::Handle(node.to_bits()), id);
        self.decorations.get(id)?;
        self.id_to_decorate(node);
        self.decorations.note_arrival(id);
        let decoration = self.decorations.get(id)?;
        for &(instance, _) in &decoration.attachments {
            self.owners.insert(instance, node).expect("a live handle is not null");
        }
        decoration.tint
    }

    /// A node that is still there is about to be added again, perhaps with another id, and then claims this back.
    fn release_decoration(&mut self, node: NodeHandle, world: &World, stage: &mut Stage) {
        let by_handle = StableId::Handle(node.to_bits());
        let id = self.decorated_keys.remove(&node).unwrap_or(by_handle);
        if self.decorations.is_empty() {
            return;
        }
        if world.contains(node) {
            self.decorations.rename(id, by_handle);
        } else {
            self.place_attachments(id, None, stage);
            self.decorations.note_departure(id, world.tick());
        }
    }

    fn add(&mut self, world: &World, node: NodeRef, stage: &mut Stage) {
        let handle = node.handle();
        let tint = self.claim_decoration(handle).unwrap_or(Vec4::ONE);
        let Some((template, source)) = node.source() else { return self.remove(handle, stage) };
        let old = self.drawn.remove(handle).unwrap_or(DrawnNode { visible: true, ..DrawnNode::default() });
        let mut spare_instances = old.instances.into_iter();
        let mut drawn = DrawnNode { visible: old.visible, ..DrawnNode::default() };
        if let Some(desc) = self.feed.light(world, handle) {
            drawn.light = self.refusals.check(stage.create_light(desc), node).map(|light| Box::new((light, desc)));
        }
        if let Some(mesh) = source.mesh {
            self.models.acquire(template, &mut self.refusals);
            drawn.model = Some(template.identity());
            if source.skin.is_some() || !source.weights.is_empty() {
                drawn.skeleton = self.refusals.check(stage.create_skeleton(SkeletonDesc::default()), node);
            }
            for desc in self.instance_descs(world, node, template, mesh, &mut drawn) {
                let InstanceDesc { mesh, material, skeleton, .. } = desc;
                let made = match spare_instances.next() {
                    Some(instance) => stage
                        .edit_instance(instance, |old| *old = InstanceDesc { mesh, material, skeleton, ..*old })
                        .map(|()| instance),
                    None => stage.create_instance(InstanceDesc { tint, ..desc }),
                };
                if let Some(instance) = self.refusals.check(made, node) {
                    drawn.instances.push(instance);
                    self.owners.insert(instance, handle).expect("a live handle is not null");
                }
            }
        }
        self.free_instances(spare_instances, stage);
        self.drawn.insert(handle, drawn).expect("a live handle is not null");
        self.link_skins(node);
    }

    /// One for each primitive of a node's mesh that the server has taken.
    fn instance_descs(
        &mut self,
        world: &World,
        node: NodeRef,
        template: &Template,
        mesh: usize,
        drawn: &mut DrawnNode,
    ) -> SmallVec<InstanceDesc, 1> {
        let matrix = self.feed.matrix(node.handle());
        let transform = matrix.filter(|matrix| matrix.to_cols_array().finite("a matrix").is_ok()).unwrap_or_default();
        let mut descs = SmallVec::new();
        for primitive in &template.meshes[mesh] {
            let Some((mut mesh, mut material)) = self.models.handles_of(template, primitive) else { continue };
            if !template.users_of_animated_material(primitive.material).is_empty() {
                material = self.acquire_animated_material(world, node, primitive.material, drawn).unwrap_or(material);
            }
            // An empty mesh stands for the node's height field.
            if primitive.mesh.positions.is_empty() && drawn.terrain.is_none() {
                let terrain = TerrainMesh::new(world, node.handle(), &self.server);
                drawn.terrain = self.refusals.check(terrain, node).flatten().map(Box::new);
                mesh = drawn.terrain.as_ref().map_or(mesh, |terrain| terrain.mesh);
            }
            let DrawnNode { skeleton, visible, .. } = *drawn;
            descs.push(InstanceDesc { transform, skeleton, visible, ..InstanceDesc::new(mesh, material) });
        }
        descs
    }

    /// The copy of a material that a node's spawn has for itself.
    fn acquire_animated_material(
        &mut self,
        world: &World,
        node: NodeRef,
        material: usize,
        drawn: &mut DrawnNode,
    ) -> Option<MaterialHandle> {
        let spawn = node.spawn()?;
        let key = AnimatedMaterialKey { spawn: spawn.handle(), template: spawn.template().identity(), material };
        let desc = self.animated_desc(world, node.handle(), key)?;
        let handle = self.refusals.check(self.animated_materials.acquire(key, desc), node)?;
        drawn.animated_materials.push(key);
        Some(handle)
    }

    /// `user` is any node that is drawn with the material.
    fn animated_desc(&self, world: &World, user: NodeHandle, key: AnimatedMaterialKey) -> Option<MaterialDesc> {
        Some(self.models.server_material(key.template, &self.feed.material(world, user, key.material)?))
    }

    /// Updates the lights and the materials that clips have changed.
    fn restyle(&mut self, world: &World, stage: &mut Stage, deformed: &mut BTreeSet<NodeHandle>) {
        let mut user_by_material = BTreeMap::new();
        for node in self.feed.nodes_with_changed_looks().to_vec() {
            let Some(drawn) = self.drawn.get_mut(node) else { continue };
            user_by_material.extend(drawn.animated_materials.iter().map(|&key| (key, node)));
            if let Some((_, own)) = drawn.light.as_deref_mut()
                && let Some(animated) = self.feed.light(world, node)
                && *own != animated
            {
                *own = animated;
                self.place(node, stage, deformed);
            }
        }
        for (key, user) in user_by_material {
            if let Some(desc) = self.animated_desc(world, user, key) {
                self.animated_materials.update(key, desc);
            }
        }
    }

    /// A joint and the skins that it moves can each appear after the other, so each looks for the other.
    fn link_skins(&mut self, node: NodeRef) {
        let (Some(spawn), Some(index)) = (node.spawn(), node.index()) else { return };
        let template = spawn.template();
        let node_at = |index: u32| spawn.nodes()[index as usize];
        let own_joints = template.nodes[index as usize].skin.iter().flat_map(|&skin| &template.skins[skin].joints);
        let as_skinned = own_joints.map(|&(joint, _)| (node_at(joint), node.handle()));
        let as_joint = template.deformed_by(index).map(|skinned| (node.handle(), node_at(skinned)));
        for (joint, skinned) in as_skinned.chain(as_joint) {
            if let Some(joint) = self.drawn.get_mut(joint).filter(|joint| !joint.deforms.contains(&skinned)) {
                joint.deforms.push(skinned);
            }
        }
    }

    /// Frees all that a node has but its instances.
    fn release_resources(&mut self, node: NodeHandle, stage: &mut Stage) {
        let Some(drawn) = self.drawn.get_mut(node) else { return };
        for key in drawn.animated_materials.drain(..) {
            self.animated_materials.release(key);
        }
        if let Some(model) = drawn.model.take() {
            self.models.release(model);
        }
        if let Some(light) = drawn.light.take() {
            best_effort(stage.free_light(light.0));
        }
        if let Some(terrain) = drawn.terrain.take() {
            best_effort(self.server.free_mesh(terrain.mesh));
        }
        if let Some(skeleton) = drawn.skeleton.take() {
            best_effort(stage.free_skeleton(skeleton));
        }
    }

    /// Its other resources have been released.
    fn remove(&mut self, node: NodeHandle, stage: &mut Stage) {
        if let Some(drawn) = self.drawn.remove(node) {
            self.free_instances(drawn.instances, stage);
        }
    }

    fn free_instances(&mut self, instances: impl IntoIterator<Item = InstanceHandle>, stage: &mut Stage) {
        for instance in instances {
            self.owners.remove(instance);
            best_effort(stage.free_instance(instance));
        }
    }

    #[inline]
    fn place(&mut self, node: NodeHandle, stage: &mut Stage, deformed: &mut BTreeSet<NodeHandle>) {
        let Some(matrix) = self.feed.matrix(node) else { return };
        let visible = self.feed.is_visible(node);
        if self.decorations.has_attachments() {
            self.place_attachments(self.feed.stable_id(node), visible.then_some(matrix), stage);
        }
        let Some(drawn) = self.drawn.get_mut(node) else { return };
        let was_visible = std::mem::replace(&mut drawn.visible, visible);
        for &instance in &drawn.instances {
            best_effort(stage.set_transform(instance, matrix));
            if visible != was_visible {
                best_effort(stage.edit_instance(instance, |desc| desc.visible = visible));
            }
        }
        if let Some(&(light, own)) = drawn.light.as_deref() {
            let pose = Transform::from_matrix(matrix).pose() * own.pose;
            let intensity = if visible { own.intensity * self.light_scale } else { 0.0 };
            best_effort(stage.edit_light(light, |desc| *desc = LightDesc { pose, intensity, ..own }));
        }
        if drawn.skeleton.is_some() {
            deformed.insert(node);
        }
        if !drawn.deforms.is_empty() {
            deformed.extend(&drawn.deforms);
        }
    }

    /// With no matrix, they are hidden.
    fn place_attachments(&self, id: StableId, matrix: Option<Affine3A>, stage: &mut Stage) {
        for &(instance, offset) in self.decorations.get(id).into_iter().flat_map(|decoration| &decoration.attachments) {
            best_effort(stage.edit_instance(instance, |desc| {
                desc.visible = matrix.is_some();
                desc.transform = matrix.map_or(desc.transform, |matrix| matrix * offset);
            }));
        }
    }

    fn pose_skeleton(&self, world: &World, node: NodeRef, stage: &mut Stage) {
        let handle = node.handle();
        let Some((drawn, skeleton)) = self.drawn.get(handle).and_then(|drawn| Some((drawn, drawn.skeleton?))) else {
            return;
        };
        let Some((spawn, (template, source))) = node.spawn().zip(node.source()) else { return };
        let mut joints = Vec::new();
        if let Some(skin) = source.skin {
            let joint_matrix = |&(joint, inverse_bind): &(u32, Affine3A)| {
                Some(self.feed.matrix(spawn.nodes()[joint as usize])? * inverse_bind)
            };
            let world_joints: Vec<_> = template.skins[skin].joints.iter().map(joint_matrix).collect();
            let pose = skinning::pose(self.feed.matrix(handle), world_joints);
            for &instance in &drawn.instances {
                best_effort(stage.set_transform(instance, pose.frame));
            }
            joints = pose.joints;
        }
        let weights = self.feed.morph_weights(world, handle);
        best_effort(stage.edit_skeleton(skeleton, |desc| *desc = SkeletonDesc { joints, weights }));
    }

    fn follow_terrain(&mut self, world: &World) {
        for collider in world.physics().changed_height_fields(&mut self.height_fields) {
            let node = world.physics().party(collider).ok().and_then(|party| world.node_of(party));
            if let Some(node) = node.and_then(|node| world.observe().node(node).ok())
                && let Some(terrain) = self.drawn.get_mut(node.handle()).and_then(|drawn| drawn.terrain.as_mut())
            {
                self.refusals.check(terrain.follow(world, node.handle(), &self.server), node);
            }
        }
    }
}

impl Drop for Mirror {
    fn drop(&mut self) {
        let server = self.server.clone();
        let mut stage = server.stage();
        for node in self.drawn.iter().map(|(node, _)| node).collect::<Vec<_>>() {
            self.release_resources(node, &mut stage);
            self.remove(node, &mut stage);
        }
        for instance in self.decorations.all_attachments() {
            best_effort(stage.free_instance(instance));
        }
    }
}
