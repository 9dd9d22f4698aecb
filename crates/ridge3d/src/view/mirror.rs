use std::collections::{BTreeMap, BTreeSet};

use ridge_data::{Affine3A, InstanceHandle, LightDesc, LightHandle, NodeHandle, Number, SkeletonHandle};
use ridge_data::{Transform, Vec4, kind};
use ridge_handle::{Cursor, SideTable};
use ridge_render::{InstanceDesc, RenderServer, SkeletonDesc, Stage};
use smallvec::SmallVec;

use super::ground::Ground;
use super::models::Models;
use crate::{Change, Feed, Result, World};

/// What stands for a node in the render server.
#[derive(Default)]
struct Drawn {
    /// The identity of the template that it has acquired from [`Models`], if it has a mesh.
    model: Option<usize>,
    instances: SmallVec<[InstanceHandle; 1]>,
    light: Option<Box<(LightHandle, LightDesc)>>,
    skeleton: Option<SkeletonHandle>,
    ground: Option<Box<Ground>>,
    /// The nodes whose skins it is a joint of.
    deforms: Vec<NodeHandle>,
    visible: bool,
}

/// Keeps a render server showing a world. It needs no device, so the world's thread can hold it while a
/// [`Renderer`](ridge_render::Renderer) runs on another.
pub struct Mirror {
    server: RenderServer,
    feed: Feed,
    shapes_seen: Cursor,
    models: Models,
    drawn: SideTable<Drawn, kind::Node>,
    owners: SideTable<NodeHandle, kind::Instance>,
    /// These outlive a despawn, since a rollback may bring the node back.
    tints: SideTable<Vec4, kind::Node>,
    cosmetics: BTreeMap<NodeHandle, Vec<(InstanceHandle, Affine3A)>>,
    /// A factor on the lights of scenes, for files whose lights are in real units and far too bright for an exposure
    /// of 1. It applies to lights as they appear or move.
    pub light_scale: f32,
}

impl Mirror {
    /// A mirror that shows nothing yet. Dropping it frees all that it has made.
    pub fn new(server: RenderServer) -> Self {
        let (feed, shapes_seen, drawn, owners, tints, cosmetics) = Default::default();
        Self {
            models: Models::new(server.clone()),
            server,
            feed,
            shapes_seen,
            drawn,
            owners,
            tints,
            cosmetics,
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

    /// The instances that draw a node's mesh, one for each primitive.
    pub fn instances(&self, node: NodeHandle) -> &[InstanceHandle] {
        self.drawn.get(node).map_or(&[], |drawn| &drawn.instances)
    }

    /// The node that an instance stands for or follows.
    pub fn node_of(&self, instance: InstanceHandle) -> Option<NodeHandle> {
        self.owners.get(instance).copied()
    }

    /// Multiplies the colour of a node's mesh, in this mirror only.
    pub fn set_tint(&mut self, node: NodeHandle, tint: Vec4) -> Result<()> {
        tint.within(0.0..=65_000.0, "a tint")?;
        self.tints.insert(node, tint)?;
        let mut stage = self.server.stage();
        Ok(self
            .instances(node)
            .iter()
            .try_for_each(|&instance| stage.edit_instance(instance, |desc| desc.tint = tint))?)
    }

    /// Makes an instance that follows a node without being in the world, with its transform in the node's space. It
    /// is hidden while the node is hidden or gone, and is yours to [`detach`](Mirror::detach).
    pub fn attach(&mut self, node: NodeHandle, desc: InstanceDesc) -> Result<InstanceHandle> {
        let (transform, visible) =
            (self.feed.matrix(node).unwrap_or_default() * desc.transform, self.feed.is_visible(node));
        let instance = self.server.stage().create_instance(InstanceDesc { transform, visible, ..desc })?;
        self.cosmetics.entry(node).or_default().push((instance, desc.transform));
        self.owners.insert(instance, node)?;
        Ok(instance)
    }

    /// Frees an instance from [`Mirror::attach`].
    pub fn detach(&mut self, instance: InstanceHandle) -> Result<()> {
        self.server.stage().free_instance(instance)?;
        if let Some((node, followers)) =
            self.owners.remove(instance).and_then(|node| Some((node, self.cosmetics.get_mut(&node)?)))
        {
            followers.retain(|follower| follower.0 != instance);
            if followers.is_empty() {
                self.cosmetics.remove(&node);
            }
        }
        Ok(())
    }

    /// Takes in what has changed in the world, as one change to the server. See [`Feed::poll`] for `blend`.
    ///
    /// What the server refuses is left out, and the first such thing is reported once.
    pub fn follow(&mut self, world: &World, blend: f32) -> Result<()> {
        let (changes, server) = (self.feed.poll(world, blend).to_vec(), self.server.clone());
        let (mut stage, mut deformed) = (server.stage(), BTreeSet::new());
        for change in changes {
            match change {
                // It has another template, and is about to be added again.
                Change::Removed(node) if world.contains(node) => self.undress(node, &mut stage),
                Change::Removed(node) => self.remove(node, &mut stage),
                Change::Added(node) => self.add(world, node, &mut stage),
                Change::Moved(node) => self.place(node, &mut stage, &mut deformed),
                Change::Morphed(node) => _ = deformed.insert(node),
            }
        }
        deformed.into_iter().for_each(|node| _ = self.deform(world, node, &mut stage));
        for collider in world.physics.changed_height_fields(&mut self.shapes_seen) {
            let node = world.physics.party(collider).ok().and_then(|party| world.node_of(party)).unwrap_or_default();
            if let Some(ground) = self.drawn.get_mut(node).and_then(|drawn| drawn.ground.as_mut()) {
                self.models.keep(ground.follow(world, node, &self.server), || world.describe(node));
            }
        }
        stage.set_time((world.time() % 86_400.0) as f32)?;
        drop(stage);
        self.models.evict_unheld();
        self.models.refusal.take().map_or(Ok(()), |refusal| Err(refusal.into()))
    }

    fn add(&mut self, world: &World, node: NodeHandle, stage: &mut Stage) {
        let Ok(Some((template, source))) = world.source(node) else { return self.remove(node, stage) };
        let (mut spare, visible) =
            self.drawn.remove(node).map_or((SmallVec::new(), true), |old| (old.instances, old.visible));
        let mut drawn = Drawn { visible, ..Drawn::default() };
        drawn.light = source
            .light
            .and_then(|desc| Some((self.models.keep(stage.create_light(desc), || world.describe(node))?, desc).into()));
        if let Some(mesh) = source.mesh {
            self.models.acquire(template);
            drawn.model = Some(template.identity());
            drawn.skeleton = (source.skin.is_some() || !source.weights.is_empty())
                .then(|| stage.create_skeleton(SkeletonDesc::default()).ok())
                .flatten();
            let (tint, skeleton) = (self.tints.get(node).copied().unwrap_or(Vec4::ONE), drawn.skeleton);
            let transform =
                self.feed.matrix(node).filter(|matrix| matrix.to_cols_array().finite("").is_ok()).unwrap_or_default();
            spare.reverse();
            for part in &template.meshes[mesh] {
                let Some((mut mesh, material)) = self.models.part(template, part) else { continue };
                if part.mesh.positions.is_empty() && drawn.ground.is_none() {
                    let ground = Ground::new(world, node, &self.server);
                    drawn.ground =
                        ground.and_then(|made| self.models.keep(made, || world.describe(node))).map(Box::new);
                    mesh = drawn.ground.as_ref().map_or(mesh, |ground| ground.mesh);
                }
                let made = match spare.pop() {
                    Some(instance) => stage
                        .edit_instance(instance, |old| *old = InstanceDesc { mesh, material, skeleton, ..*old })
                        .map(|()| instance),
                    None => stage.create_instance(InstanceDesc {
                        transform,
                        tint,
                        skeleton,
                        visible,
                        ..InstanceDesc::new(mesh, material)
                    }),
                };
                drawn.instances.extend(self.models.keep(made, || world.describe(node)));
            }
            drawn.instances.iter().for_each(|&instance| _ = self.owners.insert(instance, node));
        }
        self.free_instances(spare, stage);
        let _ = self.drawn.insert(node, drawn);

        // A joint and the skins that it moves can each appear after the other, so each looks for the other.
        let Some((spawn, Some(at))) = world.nodes[node].origin else { return };
        let spawn = &world.spawns[spawn];
        let joints =
            source.skin.iter().flat_map(|&skin| &template.skins[skin].joints).map(|joint| (spawn.node(joint.0), node));
        for (joint, skinned) in joints.chain(template.deformed_by(at).map(|skinned| (node, spawn.node(skinned)))) {
            if let Some(deforms) =
                self.drawn.get_mut(joint).map(|drawn| &mut drawn.deforms).filter(|deforms| !deforms.contains(&skinned))
            {
                deforms.push(skinned);
            }
        }
    }

    fn remove(&mut self, node: NodeHandle, stage: &mut Stage) {
        self.place_cosmetics(node, None, stage);
        self.undress(node, stage);
        self.drawn.remove(node).into_iter().for_each(|drawn| self.free_instances(drawn.instances, stage));
    }

    /// Frees all that a node has but its instances.
    fn undress(&mut self, node: NodeHandle, stage: &mut Stage) {
        let Some(Drawn { model, light, skeleton, ground, .. }) = self.drawn.get_mut(node) else { return };
        model.take().into_iter().for_each(|model| self.models.release(model));
        let _ = light.take().map(|light| stage.free_light(light.0));
        let _ = ground.take().map(|ground| self.server.free_mesh(ground.mesh));
        let _ = skeleton.take().map(|skeleton| stage.free_skeleton(skeleton));
    }

    fn free_instances(&mut self, instances: impl IntoIterator<Item = InstanceHandle>, stage: &mut Stage) {
        for instance in instances {
            self.owners.remove(instance);
            let _ = stage.free_instance(instance);
        }
    }

    /// A matrix that has overflowed is refused, and what it is for stays where it was.
    #[inline]
    fn place(&mut self, node: NodeHandle, stage: &mut Stage, deformed: &mut BTreeSet<NodeHandle>) {
        if !self.cosmetics.is_empty() {
            self.place_cosmetics(node, self.feed.matrix(node).filter(|_| self.feed.is_visible(node)), stage);
        }
        let Some(drawn) = self.drawn.get_mut(node) else { return };
        let (Some(matrix), visible) = (self.feed.matrix(node), self.feed.is_visible(node)) else { return };
        let toggled = std::mem::replace(&mut drawn.visible, visible) != visible;
        for &instance in &drawn.instances {
            let _ = (
                stage.set_transform(instance, matrix),
                toggled.then(|| stage.edit_instance(instance, |desc| desc.visible = visible)),
            );
        }
        if let Some(&(light, own)) = drawn.light.as_deref() {
            let (pose, intensity) = (
                Transform::from_matrix(matrix).pose() * own.pose,
                own.intensity * self.light_scale * f32::from(visible),
            );
            let _ = stage.edit_light(light, |desc| *desc = LightDesc { pose, intensity, ..own });
        }
        if drawn.skeleton.is_some() || !drawn.deforms.is_empty() {
            deformed.extend(drawn.deforms.iter().copied().chain(drawn.skeleton.map(|_| node)));
        }
    }

    #[inline]
    fn place_cosmetics(&self, node: NodeHandle, matrix: Option<Affine3A>, stage: &mut Stage) {
        for &(instance, offset) in self.cosmetics.get(&node).into_iter().flatten() {
            let _ = stage.edit_instance(instance, |desc| {
                (desc.transform, desc.visible) =
                    (matrix.map_or(desc.transform, |matrix| matrix * offset), matrix.is_some())
            });
        }
    }

    fn deform(&self, world: &World, node: NodeHandle, stage: &mut Stage) -> Option<()> {
        let (drawn, (template, source)) = (self.drawn.get(node)?, world.source(node).ok()??);
        let (spawn, mut joints) = (&world.spawns[world.nodes[node].origin?.0], Vec::new());
        if let Some(skin) = source.skin.map(|skin| &template.skins[skin]) {
            // A skin goes where its joints are, wherever its own node is.
            let own = self.feed.matrix(node)?;
            let frame = Some(own).filter(|own| own.inverse().is_finite()).unwrap_or_default();
            let inverse = frame.inverse();
            drawn.instances.iter().for_each(|&instance| _ = stage.set_transform(instance, frame));
            joints.extend(skin.joints.iter().map(|&(joint, bind)| {
                self.feed.matrix(spawn.node(joint)).map_or(Affine3A::IDENTITY, |joint| inverse * joint * bind)
            }));
        }
        stage
            .edit_skeleton(drawn.skeleton?, |desc| {
                *desc = SkeletonDesc { joints, weights: self.feed.morph_weights(world, node) }
            })
            .ok()
    }
}

impl Drop for Mirror {
    fn drop(&mut self) {
        let server = self.server.clone();
        let (mut stage, nodes): (_, Vec<_>) = (server.stage(), self.drawn.iter().map(|(node, _)| node).collect());
        nodes.into_iter().for_each(|node| self.remove(node, &mut stage));
        self.cosmetics.values().flatten().for_each(|follower| _ = stage.free_instance(follower.0));
    }
}
