//! The calls for bodies, colliders, joints and characters.

use ridge_data::{Invalid, Number, require};
use ridge3d::physics::{CharacterDesc, IntoGeometry, Settings};
use ridge3d::{
    Axes, BodyHandle, ColliderHandle, Filter, JointHandle, Limit, Motor, NodeHandle, Pose, Quat, Spring, Surface,
};
use ridge3d::{Vec2, Vec3, kind};

use super::world::pose_row;
use crate::abi::{Flag, Token, grouped, rows};
use crate::{Result, Runtime, enums, functions, structs};

enums! {
    /// Moved by forces, by you, or not at all.
    BodyKind { Dynamic, Kinematic, Static }
    /// Capsules, cylinders and cones stand along Y, and a plane faces up it.
    ShapeKind { Box, Sphere, Capsule, Cylinder, Cone, Plane }
    /// A hinge turns about the X of its frames, and a slider slides along it.
    JointKind { Fixed, Ball, Hinge, Slider, Rope, Spring }
}

structs! {
    /// A simple shape.
    ShapeDesc {
        kind: ShapeKind,
        /// Of a box.
        size: Vec3 = Vec3::ONE,
        radius: f32 = 0.5f32,
        /// Of a capsule, between the centres of its ends.
        height: f32 = 1f32,
    }
    /// A rigid body.
    BodyDesc {
        kind: BodyKind,
        /// In kilograms. With zero it follows from the colliders.
        mass: f32,
        linear_damping: f32,
        angular_damping: f32,
        gravity_scale: f32 = 1f32,
        /// Bits 0 to 2 lock its movement along X, Y and Z, and bits 3 to 5 its turning about them.
        locked: u32,
        can_sleep: Flag = true,
        /// It does not pass through other moving bodies, however fast it is.
        bullet: Flag,
        enabled: Flag = true,
    }
    /// A shape in a place.
    ColliderDesc {
        /// On its body, or else in the world.
        pose: Pose,
        friction: f32 = Surface::default().friction,
        restitution: f32,
        density: f32 = ridge3d::ColliderDesc::default().density,
        /// Two colliders meet only if each has a layer that is in the other's mask.
        layers: u32 = Filter::default().layers,
        mask: u32 = Filter::default().mask,
        /// It only reports what overlaps it.
        sensor: Flag,
        enabled: Flag = true,
    }
    /// The rest of a collider's surface.
    SurfaceDesc {
        /// The friction at rest. One that is less than the collider's `friction` counts as that.
        static_friction: f32,
        /// A ball stays on a gradient of up to this.
        rolling_resistance: f32,
        /// It makes a conveyor, and is in the collider's space.
        velocity: Vec3,
        /// Only the faces that look this way are solid, unless it is zero.
        solid_side: Vec3,
    }
    /// Where a body is and how it moves, in world space.
    Motion { pose: Pose, linear_velocity: Vec3, angular_velocity: Vec3, asleep: Flag }
    /// A constraint between two bodies.
    JointDesc {
        kind: JointKind,
        /// Its frame on each body, or in the world for a side that has none.
        first: Pose,
        second: Pose,
        /// Of a rope, or of a spring at rest.
        length: f32 = 1f32,
        /// Of a spring.
        stiffness: f32 = 100f32,
        damping: f32 = 1f32,
        /// A hinge or a slider stays between `min` and `max`.
        limited: Flag,
        min: f32,
        max: f32,
        /// A hinge or a slider is driven at `speed`, with at most `max_force` unless that is zero.
        driven: Flag,
        speed: f32,
        max_force: f32,
        /// The two bodies still collide.
        collide: Flag,
    }
    /// An upright capsule that walks.
    Character {
        height: f32 = CharacterDesc::default().height,
        radius: f32 = CharacterDesc::default().radius,
        step_height: f32 = CharacterDesc::default().step_height,
        /// In radians.
        max_slope: f32 = CharacterDesc::default().max_slope,
        mass: f32 = CharacterDesc::default().mass,
    }
    /// What came of moving a character.
    Stride { moved: Vec3, on_ground: Flag }
}

impl TryFrom<ShapeDesc> for ridge3d::ShapeDesc {
    type Error = Box<dyn std::error::Error>;

    fn try_from(ShapeDesc { kind, size, radius, height }: ShapeDesc) -> Result<Self> {
        kind.pick([
            Self::Box { size },
            Self::Sphere { radius },
            Self::capsule(height, radius),
            Self::cylinder(height, radius),
            Self::cone(height, radius),
            Self::Plane,
        ])
    }
}

impl BodyDesc {
    /// Converts the description, and takes what it has no field for from an old one.
    fn applied_to(self, old: ridge3d::BodyDesc) -> Result<ridge3d::BodyDesc> {
        use ridge3d::BodyKind::{Dynamic, Kinematic, Static};
        require!(self.locked < 1 << 6, "a body has only six axes to lock");
        Ok(ridge3d::BodyDesc {
            kind: self.kind.pick([Dynamic, Kinematic, Static])?,
            mass: (self.mass != 0.0).then_some(self.mass),
            linear_damping: self.linear_damping,
            angular_damping: self.angular_damping,
            gravity_scale: self.gravity_scale,
            locked: Axes(self.locked as u8),
            can_sleep: self.can_sleep.get(),
            bullet: self.bullet.get(),
            enabled: self.enabled.get(),
            ..old
        })
    }
}

impl TryFrom<BodyDesc> for ridge3d::BodyDesc {
    type Error = Box<dyn std::error::Error>;

    fn try_from(desc: BodyDesc) -> Result<Self> {
        desc.applied_to(Self::default())
    }
}

impl From<ColliderDesc> for ridge3d::ColliderDesc {
    fn from(
        ColliderDesc { pose, friction, restitution, density, layers, mask, sensor, enabled }: ColliderDesc,
    ) -> Self {
        let surface = Surface { friction, restitution, ..Surface::default() };
        let filter = Filter { layers, mask };
        Self { pose, surface, filter, density, sensor: sensor.get(), enabled: enabled.get(), ..Self::default() }
    }
}

impl From<Motion> for ridge3d::Motion {
    fn from(Motion { pose, linear_velocity, angular_velocity, asleep }: Motion) -> Self {
        Self { pose, linear_velocity, angular_velocity, asleep: asleep.get() }
    }
}

impl TryFrom<JointDesc> for ridge3d::JointDesc {
    type Error = Box<dyn std::error::Error>;

    fn try_from(desc: JointDesc) -> Result<Self> {
        let spring = Self::spring(desc.length, Spring { stiffness: desc.stiffness, damping: desc.damping });
        let mut joint = desc.kind.pick([
            Self::fixed(),
            Self::ball(),
            Self::hinge(),
            Self::slider(),
            Self::rope(desc.length),
            spring,
        ])?;
        if desc.limited.get() || desc.driven.get() {
            let axis = match desc.kind {
                JointKind::Hinge => Axes::ABOUT_X,
                JointKind::Slider => Axes::ALONG_X,
                _ => return Err(Invalid("only a hinge or a slider can be limited or driven".into()).into()),
            };
            if desc.limited.get() {
                joint.limits.push(Limit::new(axis, desc.min, desc.max));
            }
            if desc.driven.get() {
                let max_force = (desc.max_force != 0.0).then_some(desc.max_force);
                joint.motors.push(Motor { max_force, ..Motor::spin(axis, desc.speed) });
            }
        }
        Ok(Self { collide: desc.collide.get(), ..joint.between(desc.first, desc.second) })
    }
}

impl Runtime {
    fn add_collider(
        &mut self,
        body: Option<BodyHandle>,
        shape: impl IntoGeometry,
        desc: ColliderDesc,
    ) -> Result<ColliderHandle> {
        Ok(self.world.physics_mut().add_collider(body, shape, desc.into())?)
    }
}

functions! {
    /// Sets gravity, which starts as 9.81 downwards, and the ticks in a second, which start as 60.
    fn set_physics(ridge, gravity: Vec3, tick_rate: f32) {
        let settings = Settings { gravity, tick_rate, ..ridge.world.physics().settings() };
        ridge.world.physics_mut().set_settings(settings)?;
    }

    /// Limits the threads that a step may use, the caller's included. With 0, as at first, it is one for each core. No
    /// result depends on it.
    fn set_max_threads(ridge, count: u32) {
        let max_threads = std::num::NonZero::new(count as usize);
        let execution = ridge3d::physics::Execution { max_threads, ..ridge.world.physics().execution() };
        ridge.world.physics_mut().set_execution(execution);
    }

    /// The bit of the collision layer with a name, in files and in your code alike.
    fn layer(ridge, name: &str) -> u32 {
        ridge.world.layer(name)?
    }

    /// Makes a body that has no node.
    fn create_body(ridge, desc: BodyDesc, motion: Motion) -> BodyHandle {
        ridge.world.physics_mut().create_body(desc.try_into()?, ridge3d::Motion::from(motion))?
    }

    /// The body of a node.
    fn body_of(ridge, node: NodeHandle) -> BodyHandle {
        ridge.world.body(node)?
    }

    /// Makes a node go where a body of your own making goes. Despawning the node then frees the body.
    fn attach_body(ridge, node: NodeHandle, body: BodyHandle) {
        ridge.world.attach_body(node, body)?;
    }

    /// A body's description.
    fn body_desc(ridge, body: BodyHandle) -> BodyDesc {
        let desc = *ridge.world.physics().body(body)?;
        BodyDesc {
            kind: match desc.kind {
                ridge3d::BodyKind::Dynamic => BodyKind::Dynamic,
                ridge3d::BodyKind::Kinematic => BodyKind::Kinematic,
                ridge3d::BodyKind::Static => BodyKind::Static,
            },
            mass: desc.mass.unwrap_or(0.0),
            linear_damping: desc.linear_damping,
            angular_damping: desc.angular_damping,
            gravity_scale: desc.gravity_scale,
            locked: desc.locked.0.into(),
            can_sleep: desc.can_sleep.into(),
            bullet: desc.bullet.into(),
            enabled: desc.enabled.into(),
        }
    }

    /// Gives a body another description.
    fn set_body_desc(ridge, body: BodyHandle, desc: BodyDesc) {
        let desc = desc.applied_to(*ridge.world.physics().body(body)?)?;
        ridge.world.physics_mut().edit_body(body, |old| *old = desc)?;
    }

    /// Frees a body that has no node, with its colliders and joints.
    fn free_body(ridge, body: BodyHandle) {
        ridge.world.physics_mut().free_body(body)?;
    }

    /// Where a body is and how it moves.
    fn motion_of(ridge, body: BodyHandle) -> Motion {
        let ridge3d::Motion { pose, linear_velocity, angular_velocity, asleep } = *ridge.world.physics().motion(body)?;
        Motion { pose, linear_velocity, angular_velocity, asleep: asleep.into() }
    }

    /// Teleports a body, and sets how it moves.
    fn set_motion(ridge, body: BodyHandle, motion: Motion) {
        ridge.world.physics_mut().set_motion(body, motion.into())?;
    }

    /// Fills in seven numbers for each body: its translation, and then its rotation.
    fn read_poses(ridge, bodies[count]: &[Token<kind::Body>], poses[size]: &mut [f32]) {
        let physics = ridge.world.physics();
        for (row, body) in rows(poses, bodies.len())?.iter_mut().zip(bodies) {
            *row = pose_row(physics.motion(body.get()?)?.pose);
        }
    }

    /// Teleports bodies, by seven numbers for each, and keeps their velocities. If one is refused, none is moved.
    fn write_poses(ridge, bodies[count]: &[Token<kind::Body>], poses[size]: &[f32]) {
        let poses = grouped::<[f32; 7]>(poses)?;
        require!(poses.len() == bodies.len(), "there are {} poses for {} bodies", poses.len(), bodies.len());
        let mut motions = Vec::with_capacity(bodies.len());
        for (body, row) in bodies.iter().zip(poses) {
            let body = body.get()?;
            let pose = Pose::new(Vec3::from_slice(row), Quat::from_slice(&row[3..]));
            motions.push((body, ridge3d::Motion { pose, asleep: false, ..*ridge.world.physics().motion(body)? }));
        }
        ridge.world.physics_mut().set_motions(motions)?;
    }

    /// Sets how a body moves.
    fn set_velocity(ridge, body: BodyHandle, linear: Vec3, angular: Vec3) {
        ridge.world.physics_mut().set_velocity(body, linear, angular)?;
    }

    /// Has a kinematic body reach a pose at the end of the next step, pushing what it meets.
    fn move_kinematic(ridge, body: BodyHandle, target: Pose) {
        ridge.world.physics_mut().move_kinematic(body, target)?;
    }

    /// Pushes a body at its centre of mass, and twists it, throughout the next step.
    fn apply_force(ridge, body: BodyHandle, force: Vec3, torque: Vec3) {
        // The torque is checked first, so that a refused call applies no force.
        torque.finite("a torque")?;
        ridge.world.physics_mut().apply_force(body, force, None)?;
        ridge.world.physics_mut().apply_torque(body, torque)?;
    }

    /// Strikes a body at its centre of mass.
    fn apply_impulse(ridge, body: BodyHandle, impulse: Vec3) {
        ridge.world.physics_mut().apply_impulse(body, impulse, None)?;
    }

    /// Strikes a body at a point in world space.
    fn apply_impulse_at(ridge, body: BodyHandle, impulse: Vec3, point: Vec3) {
        ridge.world.physics_mut().apply_impulse(body, impulse, Some(point))?;
    }

    /// Gives a body a collider of a simple shape. With a body of zero, it is static.
    fn add_collider(ridge, body: Option<BodyHandle>, shape: ShapeDesc, desc: ColliderDesc) -> ColliderHandle {
        ridge.add_collider(body, ridge3d::ShapeDesc::try_from(shape)?, desc)?
    }

    /// The same with the convex hull of some points, of three numbers each.
    fn add_hull_collider(ridge, body: Option<BodyHandle>, points[size]: &[f32], desc: ColliderDesc) -> ColliderHandle {
        ridge.add_collider(body, ridge3d::ShapeDesc::Hull { points: grouped(points)?.into() }, desc)?
    }

    /// The same with triangles.
    fn add_mesh_collider(
        ridge, body: Option<BodyHandle>, vertices[size]: &[f32], indices[count]: &[u32], desc: ColliderDesc
    ) -> ColliderHandle {
        let (triangles, rest) = indices.as_chunks();
        require!(rest.is_empty(), "{} indices are not whole triangles", indices.len());
        let shape = ridge3d::ShapeDesc::Mesh { vertices: grouped(vertices)?.into(), triangles: triangles.into() };
        ridge.add_collider(body, shape, desc)?
    }

    /// A static grid of heights, row by row, that is `width` along X and `depth` along Z.
    fn add_height_field(
        ridge, heights[count]: &[f32], columns: u32, width: f32, depth: f32, desc: ColliderDesc
    ) -> ColliderHandle {
        let size = Vec2::new(width, depth);
        ridge.add_collider(None, ridge3d::ShapeDesc::HeightField { columns, heights: heights.into(), size }, desc)?
    }

    /// Gives a height field other heights, on the same grid. Only the sleepers near those that differ wake.
    fn set_heights(ridge, collider: ColliderHandle, heights[count]: &[f32]) {
        let physics = ridge.world.physics_mut();
        let shape = physics.collider_shape(collider)?;
        let desc = physics.shape(shape)?.to_desc().into_owned();
        let field = desc.height_field();
        let field = field.ok_or_else(|| Invalid(format!("{collider:?} is not a height field")))?;
        let count = field.heights().len();
        require!(heights.len() == count, "there are {} heights for the {count} of {collider:?}", heights.len());
        physics.replace_shape(shape, field.with_heights(heights.into()))?;
    }

    /// The colliders that a node's template gave it.
    fn colliders_of(ridge, node: NodeHandle) -> Vec<Token<kind::Collider>> {
        ridge.world.colliders(node)?.iter().map(|&collider| collider.into()).collect()
    }

    /// A collider's description.
    fn collider_desc(ridge, collider: ColliderHandle) -> ColliderDesc {
        let desc = ridge.world.physics().collider(collider)?;
        ColliderDesc {
            pose: desc.pose,
            friction: desc.surface.friction,
            restitution: desc.surface.restitution,
            density: desc.density,
            layers: desc.filter.layers,
            mask: desc.filter.mask,
            sensor: desc.sensor.into(),
            enabled: desc.enabled.into(),
        }
    }

    /// Gives a collider another description.
    fn set_collider_desc(ridge, collider: ColliderHandle, desc: ColliderDesc) {
        let ColliderDesc { friction, restitution, .. } = desc;
        ridge.world.physics_mut().edit_collider(collider, |old| {
            let surface = Surface { friction, restitution, ..old.surface };
            *old = ridge3d::ColliderDesc { surface, solid_side: old.solid_side, strict_mask: old.strict_mask, ..desc.into() };
        })?;
    }

    /// The rest of a collider's surface.
    fn surface_desc(ridge, collider: ColliderHandle) -> SurfaceDesc {
        let ridge3d::ColliderDesc { surface, solid_side, .. } = *ridge.world.physics().collider(collider)?;
        SurfaceDesc {
            static_friction: surface.static_friction.unwrap_or_default(),
            rolling_resistance: surface.rolling_resistance,
            velocity: surface.velocity,
            solid_side: solid_side.unwrap_or_default(),
        }
    }

    /// Changes the rest of a collider's surface.
    fn set_surface_desc(ridge, collider: ColliderHandle, desc: SurfaceDesc) {
        ridge.world.physics_mut().edit_collider(collider, |old| {
            old.surface.static_friction = (desc.static_friction != 0.0).then_some(desc.static_friction);
            old.surface.rolling_resistance = desc.rolling_resistance;
            old.surface.velocity = desc.velocity;
            old.solid_side = (desc.solid_side != Vec3::ZERO).then_some(desc.solid_side);
        })?;
    }

    /// Frees a collider that has no node.
    fn free_collider(ridge, collider: ColliderHandle) {
        ridge.world.physics_mut().free_collider(collider)?;
    }

    /// Joins two bodies. A body of zero stands for the world.
    fn create_joint(ridge, first: Option<BodyHandle>, second: Option<BodyHandle>, desc: JointDesc) -> JointHandle {
        ridge.world.physics_mut().create_joint(first, second, desc.try_into()?)?
    }

    /// Gives a joint another description.
    fn set_joint_desc(ridge, joint: JointHandle, desc: JointDesc) {
        let desc = desc.try_into()?;
        ridge.world.physics_mut().edit_joint(joint, |old| *old = desc)?;
    }

    /// Frees a joint.
    fn free_joint(ridge, joint: JointHandle) {
        ridge.world.physics_mut().free_joint(joint)?;
    }

    /// Makes a character, with its feet at a point.
    fn create_character(ridge, desc: Character, feet: Vec3) -> BodyHandle {
        let Character { height, radius, step_height, max_slope, mass } = desc;
        let desc = CharacterDesc { height, radius, step_height, max_slope, mass, ..CharacterDesc::default() };
        ridge.world.physics_mut().create_character(desc, feet)?
    }

    /// Moves a character as far as it can go, sliding along what it meets. Gravity is yours to add.
    fn move_character(ridge, body: BodyHandle, displacement: Vec3) -> Stride {
        let stride = ridge.world.physics_mut().move_character(body, displacement)?;
        Stride { moved: stride.moved, on_ground: stride.ground.is_some().into() }
    }

    /// Turns a character to a heading about Y, in radians.
    fn turn_character(ridge, body: BodyHandle, heading: f32) {
        ridge.world.physics_mut().turn_character(body, heading)?;
    }
}
