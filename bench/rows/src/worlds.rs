//! Stacks of four unit cubes on a terrain, beside a field of static boxes, in Ridge and in plain Rapier.

use rapier3d::prelude::{ColliderBuilder, PhysicsWorld, RigidBodyBuilder};
use ridge3d::{BodyDesc, ColliderDesc, SceneBuilder, ShapeDesc, Vec3, World, libm};

use crate::Result;

const SETTLING_TICKS: usize = 240;

#[derive(Clone, Copy)]
pub struct Layout {
    pub awake: usize,
    pub asleep: usize,
    pub statics: usize,
    pub terrain_cells: u32,
}

pub fn spot(at: usize) -> (f32, f32) {
    ((at % 250) as f32 * 3.0 - 375.0, (at / 250) as f32 * 3.0)
}

/// A square of rolling ground, which is flat if `hills` is zero.
pub fn terrain(cells: u32, size: f32, hills: f32) -> (Vec<Vec3>, Vec<[u32; 3]>) {
    let row = cells + 1;
    let along = |at: u32| at as f32 / cells as f32 * size - size / 2.0;
    let point = |x: f32, z: f32| Vec3::new(x, hills * (libm::sinf(x * 0.15) + libm::cosf(z * 0.15) - 2.0), z);
    let vertices = (0..row * row).map(|at| point(along(at % row), along(at / row)));
    let corners = (0..cells * cells).map(|at| at / cells * row + at % cells);
    (vertices.collect(), corners.flat_map(|v| [[v, v + row, v + 1], [v + 1, v + row, v + row + 1]]).collect())
}

impl Layout {
    /// Each with whether it may sleep.
    fn cubes(self) -> impl Iterator<Item = (Vec3, bool)> {
        (0..self.awake + self.asleep).map(move |at| {
            let (x, z) = spot(at / 4);
            (Vec3::new(x, 0.5 + (at % 4) as f32, z + 3.0), at >= self.awake)
        })
    }

    fn boxes(self) -> impl Iterator<Item = Vec3> {
        (0..self.statics).map(spot).map(|(x, z)| Vec3::new(x, 0.5, -z - 3.0))
    }

    fn terrain(self) -> (Vec<Vec3>, Vec<[u32; 3]>) {
        terrain(self.terrain_cells, 1400.0, 0.0)
    }

    /// Every cube and box is a spawned scene, with its nodes.
    pub fn ridge(self) -> Result<World> {
        let (mut world, (vertices, triangles)) = (World::new(), self.terrain());
        world.physics_mut().add_collider(None, ShapeDesc::Mesh { vertices, triangles }, ColliderDesc::default())?;
        let cube = |body: Option<BodyDesc>| {
            let mut scene = SceneBuilder::new("cube");
            scene.node("Cube", Vec3::ZERO).collider(ShapeDesc::cube(1.0), ColliderDesc::default());
            body.map(|body| scene.body(body));
            scene.build()
        };
        let (wall, sleepy) = (cube(None)?, cube(Some(BodyDesc::DYNAMIC))?);
        let wakeful = cube(Some(BodyDesc { can_sleep: false, ..BodyDesc::DYNAMIC }))?;
        for (place, can_sleep) in self.cubes() {
            world.spawn(if can_sleep { &sleepy } else { &wakeful }, place)?;
        }
        for place in self.boxes() {
            world.spawn(&wall, place)?;
        }
        (0..SETTLING_TICKS).for_each(|_| world.step());
        assert_eq!(awake(&world), self.awake);
        Ok(world)
    }

    pub fn rapier(self) -> Result<PhysicsWorld> {
        let (mut world, (vertices, triangles)) = (PhysicsWorld::new(), self.terrain());
        world.insert_collider(ColliderBuilder::trimesh(vertices, triangles)?, None);
        let cube = || ColliderBuilder::cuboid(0.5, 0.5, 0.5);
        for (place, can_sleep) in self.cubes() {
            world.insert(RigidBodyBuilder::dynamic().translation(place).can_sleep(can_sleep), cube());
        }
        for place in self.boxes() {
            world.insert_collider(cube().translation(place), None);
        }
        (0..SETTLING_TICKS).for_each(|_| world.step());
        Ok(world)
    }
}

pub fn awake(world: &World) -> usize {
    world.physics().bodies().filter(|&body| world.physics().motion(body).is_ok_and(|motion| !motion.asleep)).count()
}
