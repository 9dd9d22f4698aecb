use ridge_data::{BodyHandle, BodyKind, ColliderDesc, ColliderHandle, Pose, ShapeHandle, digest, require};

use crate::objects::{Collider, Few, Objects, set_member};
use crate::touches::Touch;
use crate::{Contact, IntoGeometry, Party, PhysicsServer, Result, index, step};

/// # Colliders
impl PhysicsServer {
    /// Puts a shape on a body or, given none, fixed in the world.
    #[track_caller]
    pub fn create_collider(
        &mut self,
        body: Option<BodyHandle>,
        shape: ShapeHandle,
        desc: ColliderDesc,
    ) -> Result<ColliderHandle> {
        let (tick, objects) = (self.tick(), &mut self.objects);
        body.map(|body| objects.bodies.get(body)).transpose()?;
        objects.shapes.get(shape)?;
        let collider = Collider { body, shape, desc: desc.checked()?, ignored: Few::new(), owner: 0 };
        let handle = objects.colliders.insert_digested(digest(&(tick, &collider)), collider)?;
        objects.shapes[shape].users.insert_mut(handle);
        objects.join(handle);
        Ok(handle)
    }

    /// [`PhysicsServer::create_collider`] with a shape of its own, which is freed with it.
    #[track_caller]
    pub fn add_collider(
        &mut self,
        body: Option<BodyHandle>,
        shape: impl IntoGeometry,
        desc: ColliderDesc,
    ) -> Result<ColliderHandle> {
        body.map(|body| self.objects.bodies.get(body)).transpose()?;
        desc.checked()?;
        self.objects.colliders.check_room(1)?;
        let shape = self.create_shape(shape)?;
        let collider = self.create_collider(body, shape, desc)?;
        self.release_shape(shape)?;
        Ok(collider)
    }

    /// A collider's parameters.
    pub fn collider(&self, collider: ColliderHandle) -> Result<&ColliderDesc> {
        Ok(&self.objects.colliders.get(collider)?.desc)
    }

    /// Every collider, in slot order.
    pub fn colliders(&self) -> impl Iterator<Item = ColliderHandle> {
        self.objects.colliders.iter().map(|(handle, _)| handle)
    }

    /// The body and the owner of a collider.
    pub fn party(&self, collider: ColliderHandle) -> Result<Party> {
        self.objects.colliders.get(collider)?;
        Ok(self.objects.party(collider))
    }

    /// The shape of a collider.
    pub fn collider_shape(&self, collider: ColliderHandle) -> Result<ShapeHandle> {
        Ok(self.objects.colliders.get(collider)?.shape)
    }

    /// Where a collider is, in world space.
    pub fn collider_pose(&self, collider: ColliderHandle) -> Result<Pose> {
        Ok(self.objects.pose_of(self.objects.colliders.get(collider)?))
    }

    /// Changes a collider's parameters: moves it, disables it, gives it another filter. What that affects wakes.
    pub fn edit_collider(&mut self, collider: ColliderHandle, edit: impl FnOnce(&mut ColliderDesc)) -> Result<()> {
        let mut desc = *self.collider(collider)?;
        edit(&mut desc);
        let desc = desc.checked()?;
        if desc.pose != self.objects.colliders[collider].desc.pose {
            self.refuse_to_move_if_owned(collider)?;
        }
        self.objects.set_collider_desc(collider, desc);
        Ok(())
    }

    /// Gives a collider another shape.
    pub fn set_collider_shape(&mut self, collider: ColliderHandle, shape: ShapeHandle) -> Result<()> {
        let old = self.collider_shape(collider)?;
        self.objects.shapes.get(shape)?;
        self.objects.rework(&[collider], |objects| {
            objects.colliders[collider].shape = shape;
            objects.shapes[old].users.remove_mut(&collider);
            objects.shapes[shape].users.insert_mut(collider);
            objects.free_if_unwanted(old);
        });
        Ok(())
    }

    /// Moves a collider to another body, or to none, at a pose in that body's space. Its touches end.
    pub fn attach_collider(&mut self, collider: ColliderHandle, body: Option<BodyHandle>, pose: Pose) -> Result<()> {
        self.refuse_to_move_if_owned(collider)?;
        self.move_collider(collider, body, pose)
    }

    fn refuse_to_move_if_owned(&self, collider: ColliderHandle) -> Result<()> {
        require!(self.objects.colliders.get(collider)?.owner == 0, "{collider:?} is where its node is: move the node");
        Ok(())
    }

    pub(crate) fn move_collider(
        &mut self,
        collider: ColliderHandle,
        body: Option<BodyHandle>,
        pose: Pose,
    ) -> Result<()> {
        let (old, pose) = (self.party(collider)?.body, pose.checked()?);
        body.map(|body| self.body(body)).transpose()?;
        if old == body {
            self.objects.set_collider_desc(collider, ColliderDesc { pose, ..self.objects.colliders[collider].desc });
            return Ok(());
        }
        self.objects.depart(collider);
        let record = &mut self.objects.colliders[collider];
        (record.body, record.desc.pose) = (body, pose);
        self.objects.join(collider);
        Ok(())
    }

    /// Has two colliders pass through each other, whatever their filters say, or ends that.
    pub fn set_ignored(&mut self, a: ColliderHandle, b: ColliderHandle, ignored: bool) -> Result<()> {
        self.objects.colliders.get_disjoint_mut([a, b])?;
        // One side is enough to tell the solver, and a piece of the level has far more resting on it.
        let moving = if self.objects.kind_of(&self.objects.colliders[a]) == BodyKind::Static { b } else { a };
        self.objects.rework(&[moving], |objects| {
            set_member(&mut objects.colliders[a].ignored, b, ignored);
            set_member(&mut objects.colliders[b].ignored, a, ignored);
        });
        Ok(())
    }

    /// Whether two colliders are set to pass through each other.
    pub fn is_ignored(&self, a: ColliderHandle, b: ColliderHandle) -> Result<bool> {
        self.objects.colliders.get(b)?;
        Ok(self.objects.colliders.get(a)?.ignored.contains(&b))
    }

    /// The solid colliders that a collider touched in the last step, or when it fell asleep. Normals point at them.
    pub fn collider_contacts(&self, collider: ColliderHandle) -> Result<impl Iterator<Item = (Party, Contact)>> {
        self.objects.colliders.get(collider)?;
        Ok(self.objects.touches.of(collider).filter_map(move |(other, touch)| {
            let Touch::Solid(parked) = touch else { return None };
            Some((self.objects.party(other), self.solver.contact([collider, other]).unwrap_or(parked)))
        }))
    }

    /// What was inside a sensor after the last step.
    pub fn sensed(&self, sensor: ColliderHandle) -> Result<impl Iterator<Item = Party>> {
        self.objects.colliders.get(sensor)?;
        let inside = self.objects.touches.of(sensor).filter(|(_, touch)| *touch == Touch::Senses);
        Ok(inside.map(|(other, _)| self.objects.party(other)))
    }

    /// Frees a collider. What rested on it wakes, and the next step reports the end of its touches.
    pub fn free_collider(&mut self, collider: ColliderHandle) -> Result<()> {
        let owned = self.objects.colliders.get(collider)?.owner != 0;
        require!(!owned, "{collider:?} has an owner, such as a node, and is freed through that");
        self.objects.free_collider(collider);
        Ok(())
    }
}

impl Objects {
    fn set_collider_desc(&mut self, collider: ColliderHandle, desc: ColliderDesc) {
        if desc != self.colliders[collider].desc {
            self.rework(&[collider], |objects| objects.colliders[collider].desc = desc);
        }
    }

    /// Makes a change that alters where some colliders are, or what they meet.
    pub fn rework(&mut self, colliders: &[ColliderHandle], change: impl FnOnce(&mut Self)) {
        colliders.iter().for_each(|&collider| self.wake_neighbours(collider));
        change(self);
        colliders.iter().for_each(|&collider| self.arrive(collider));
    }

    pub fn free_collider(&mut self, handle: ColliderHandle) {
        self.depart(handle);
        let collider = self.colliders.remove(handle).expect("the caller checked");
        self.shapes[collider.shape].users.remove_mut(&handle);
        self.free_if_unwanted(collider.shape);
        collider.ignored.iter().for_each(|&other| set_member(&mut self.colliders[other].ignored, handle, false));
    }

    fn join(&mut self, handle: ColliderHandle) {
        if let Some(body) = self.colliders[handle].body {
            set_member(&mut self.bodies[body].colliders, handle, true);
        }
        self.arrive(handle);
    }

    fn depart(&mut self, handle: ColliderHandle) {
        self.wake_neighbours(handle);
        self.note_change(handle);
        let mut events = Vec::new();
        for (other, _) in self.touches.of(handle).collect::<Vec<_>>() {
            self.update_touch([handle, other], None, &mut events);
        }
        self.pending().events.append(&mut events);
        self.index.unfile(handle);
        if let Some(body) = self.colliders[handle].body {
            set_member(&mut self.bodies[body].colliders, handle, false);
        }
    }

    fn arrive(&mut self, handle: ColliderHandle) {
        self.refile(handle);
        self.note_change(handle);
        // An awake body finds for itself what it meets, and one made asleep is not meant to wake anything.
        if self.kind_of(&self.colliders[handle]) == BodyKind::Static {
            self.wake_neighbours(handle);
        }
    }

    pub fn note_change(&mut self, handle: ColliderHandle) {
        self.pending().colliders.insert(handle);
        let Some(body) = self.colliders[handle].body.filter(|&body| self.bodies[body].can_move()) else { return };
        // A body made or put to sleep since the last step is still being set up.
        if !self.loose.pending.bodies.contains_key(&body) {
            self.wake(body);
        }
        self.nudge(body).rebuilt = true;
    }

    /// Wakes the sleepers that touch a collider. Those that were made asleep have no record of it, so it also looks.
    pub fn wake_neighbours(&mut self, handle: ColliderHandle) {
        let sleeper = |other: ColliderHandle| {
            self.colliders[other].body.filter(|&body| self.motions[body].asleep && self.bodies[body].can_move())
        };
        let solid = self.touches.of(handle).filter(|(_, touch)| matches!(touch, Touch::Solid(_)));
        let mut woken: Vec<_> = solid.filter_map(|(other, _)| sleeper(other)).collect();
        let collider = &self.colliders[handle];
        let at_rest = collider.body.is_none_or(|body| self.motions[body].asleep);
        if let Some(bounds) = self.index.bounds(handle).filter(|_| at_rest && !collider.desc.sensor) {
            let near = index::within(&self.index.trees.solids, bounds.grown(step::CONTACT_GAP)).into_iter();
            let meets = |other| self.may_touch(handle, other) && self.are_within(handle, other, step::CONTACT_GAP);
            woken.extend(near.filter_map(|other| sleeper(other).filter(|_| meets(other))));
        }
        woken.into_iter().for_each(|body| self.wake(body));
    }
}
