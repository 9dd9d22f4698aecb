//! Short ways to set a scene.

use ridge_data::stored::{SectionWriter, Sections};
use ridge_data::{BodyDesc, BodyHandle, ColliderDesc, ColliderHandle, Motion, ShapeDesc, Vec3};
pub use ridge_physics::Host;
use ridge_physics::{Event, Geometry, PhysicsServer, PhysicsSnapshot, SavedPhysics};

const fn send_and_sync<T: Send + Sync>() {}
const _: () = send_and_sync::<(PhysicsServer, PhysicsSnapshot, Geometry)>();

pub fn at(x: f32, y: f32, z: f32) -> Vec3 {
    Vec3::new(x, y, z)
}

pub fn ball(radius: f32) -> ShapeDesc {
    ShapeDesc::Sphere { radius }
}

pub fn geometry(desc: ShapeDesc) -> Geometry {
    Geometry::new(desc).unwrap()
}

#[track_caller]
pub fn assert_near(have: Vec3, want: Vec3, slack: f32) {
    assert!(have.distance(want) <= slack, "{have}, expected {want} within {slack}");
}

pub trait Scene {
    /// A static box.
    fn block(&mut self, center: Vec3, size: Vec3) -> ColliderHandle;
    /// A static box whose top is y = 0.
    fn floor(&mut self) -> ColliderHandle;
    fn sensor(&mut self, center: Vec3, size: Vec3) -> ColliderHandle;
    fn thing(&mut self, desc: BodyDesc, motion: impl Into<Motion>, shape: ShapeDesc) -> BodyHandle;
    fn cube(&mut self, center: Vec3) -> BodyHandle;
    fn stack(&mut self, x: f32, z: f32) -> [BodyHandle; 4];
    fn part(&self, body: BodyHandle) -> ColliderHandle;
    fn position(&self, body: BodyHandle) -> Vec3;
    fn asleep(&self, body: BodyHandle) -> bool;
    /// Steps, and returns each event with the tick that it fell on.
    fn run(&mut self, ticks: u32) -> Vec<(u64, Event)>;
}

impl Scene for PhysicsServer {
    fn block(&mut self, center: Vec3, size: Vec3) -> ColliderHandle {
        self.add_collider(None, ShapeDesc::Box { size }, ColliderDesc { pose: center.into(), ..Default::default() })
            .unwrap()
    }

    fn floor(&mut self) -> ColliderHandle {
        self.block(at(0.0, -0.5, 0.0), at(400.0, 1.0, 400.0))
    }

    fn sensor(&mut self, center: Vec3, size: Vec3) -> ColliderHandle {
        let desc = ColliderDesc { pose: center.into(), sensor: true, ..Default::default() };
        self.add_collider(None, ShapeDesc::Box { size }, desc).unwrap()
    }

    fn thing(&mut self, desc: BodyDesc, motion: impl Into<Motion>, shape: ShapeDesc) -> BodyHandle {
        let body = self.create_body(desc, motion).unwrap();
        self.add_collider(Some(body), shape, ColliderDesc::default()).unwrap();
        body
    }

    fn cube(&mut self, center: Vec3) -> BodyHandle {
        self.thing(BodyDesc::DYNAMIC, center, ShapeDesc::cube(1.0))
    }

    fn stack(&mut self, x: f32, z: f32) -> [BodyHandle; 4] {
        [0.5, 1.5, 2.5, 3.5].map(|y| self.cube(at(x, y, z)))
    }

    fn part(&self, body: BodyHandle) -> ColliderHandle {
        self.body_colliders(body).unwrap()[0]
    }

    fn position(&self, body: BodyHandle) -> Vec3 {
        self.motion(body).unwrap().pose.translation
    }

    fn asleep(&self, body: BodyHandle) -> bool {
        self.motion(body).unwrap().asleep
    }

    fn run(&mut self, ticks: u32) -> Vec<(u64, Event)> {
        let mut events = Vec::new();
        for _ in 0..ticks {
            self.step();
            events.extend(self.events().iter().map(|&event| (self.tick(), event)));
        }
        events
    }
}

/// The sections of a save.
pub fn save_bytes(physics: &PhysicsServer) -> Vec<u8> {
    let mut file = SectionWriter::default();
    physics.save().write(&mut file);
    file.0
}

/// Saves and loads, and checks that nothing was lost.
pub fn reload(physics: &PhysicsServer, with_solver: bool) -> PhysicsServer {
    let bytes = save_bytes(physics);
    let solver = physics.save_solver();
    let saved = SavedPhysics::read(&mut Sections::new(&bytes).unwrap()).unwrap();
    let find = |hash| physics.shapes().map(|(_, geometry)| geometry).find(|geometry| geometry.hash() == hash).cloned();
    let loaded = PhysicsServer::load(saved, find, with_solver.then_some(&solver[..])).unwrap();
    assert!(save_bytes(&loaded) == bytes && loaded.checksum() == physics.checksum());
    assert!(!with_solver || loaded.save_solver() == solver, "save, load, save gives other bytes");
    loaded
}

pub fn moving(position: Vec3, linear_velocity: Vec3) -> Motion {
    Motion { linear_velocity, ..position.into() }
}

pub const WEIGHTLESS: BodyDesc = BodyDesc { gravity_scale: 0.0, ..BodyDesc::DYNAMIC };
