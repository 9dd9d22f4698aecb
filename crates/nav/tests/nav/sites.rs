//! What the tests walk on.

use ridge_data::{Affine3A, AgentHandle, MeshDesc, NavMapHandle, Quat, Vec3};
use ridge_nav::*;

pub const TICK: f32 = 1.0 / 60.0;

pub fn at(x: f32, z: f32) -> Vec3 {
    Vec3::new(x, 0.0, z)
}

#[derive(Default)]
pub struct Site(pub Ground, pub BakeDesc);

impl Site {
    /// A square floor round the origin, with its top at zero.
    pub fn floor(side: f32) -> Self {
        Self::default().block([-side / 2.0, -1.0, -side / 2.0], [side / 2.0, 0.0, side / 2.0])
    }

    pub fn block(mut self, min: [f32; 3], max: [f32; 3]) -> Self {
        let [min, max] = [min, max].map(Vec3::from);
        self.0.add(&MeshDesc::cuboid(max - min), Affine3A::from_translation(min.midpoint(max)), true);
        self
    }

    /// A plank 3 m wide whose top runs between two points that differ in X and Y.
    pub fn ramp(mut self, from: Vec3, to: Vec3) -> Self {
        let turn = Quat::from_rotation_arc(Vec3::X, (to - from).normalize());
        let place = Affine3A::from_rotation_translation(turn, from.midpoint(to) - turn * Vec3::Y * 0.05);
        self.0.add(&MeshDesc::cuboid(Vec3::new(from.distance(to), 0.1, 3.0)), place, true);
        self
    }

    pub fn region(mut self, name: &str, [x0, z0]: [f32; 2], [x1, z1]: [f32; 2]) -> Self {
        self.1
            .regions
            .push(RegionDesc { name: name.into(), points: vec![at(x0, z0), at(x1, z1), at(x1, z0), at(x0, z1)] });
        self
    }

    /// Two rooms either side of x = 0, with doorways of a width at these places along Z.
    pub fn rooms(side: f32, width: f32, doors: &[f32]) -> Self {
        let edges = doors.iter().flat_map(|door| [door - width / 2.0, door + width / 2.0]);
        let edges: Vec<_> = [-side / 2.0].into_iter().chain(edges).chain([side / 2.0]).collect();
        edges.chunks(2).fold(Self::floor(side), |site, wall| site.block([-0.2, 0.0, wall[0]], [0.2, 3.0, wall[1]]))
    }

    /// Blocks at random, with the box of each.
    pub fn town(seed: u64) -> (Self, Vec<[Vec3; 2]>) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut point = |size: f32| at(random.f32() * size, random.f32() * size);
        let blocks: Vec<_> = (0..50).map(|_| point(56.0) - at(30.0, 30.0)).collect();
        let blocks: Vec<_> = blocks.into_iter().map(|min| [min, min + point(4.0) + Vec3::new(0.5, 4.0, 0.5)]).collect();
        (blocks.iter().fold(Self::floor(60.0), |site, [min, max]| site.block(min.to_array(), max.to_array())), blocks)
    }

    pub fn bake(self) -> NavMesh {
        self.0.bake(self.1).wait().unwrap()
    }

    pub fn serve(self) -> (NavServer, NavMapHandle) {
        let mut nav = NavServer::new();
        let map = nav.create_map(Some(self.bake())).unwrap();
        (nav, map)
    }
}

pub fn send(nav: &mut NavServer, map: NavMapHandle, from: Vec3, to: Vec3) -> AgentHandle {
    let agent = nav.create_agent(map, AgentDesc::default(), from).unwrap();
    nav.set_goal(agent, to).map(|()| agent).unwrap()
}

/// Steps until nobody is awake, and returns how many steps that took.
#[track_caller]
pub fn settle(nav: &mut NavServer, most: usize, mut each: impl FnMut(&NavServer)) -> usize {
    let rests = |_: &usize| {
        nav.step(TICK);
        each(nav);
        nav.awake_agents().next().is_none()
    };
    let ticks = (1..=most).find(rests);
    let awake = || nav.awake_agents().map(|agent| nav.agent_state(agent).unwrap()).take(3).collect::<Vec<_>>();
    ticks.unwrap_or_else(|| panic!("{} are still awake: {:?}", nav.awake_agents().count(), awake()))
}

#[track_caller]
pub fn assert_near(found: Vec3, expected: Vec3, tolerance: f32) {
    assert!(found.distance(expected) <= tolerance, "{found} is not {expected}");
}

/// More with `RIDGE_SEEDS`.
pub fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("RIDGE_SEEDS").map_or(usual, |count| count.parse().unwrap())
}
