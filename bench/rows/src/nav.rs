//! Paths and agents on a mesh that Ridge bakes from a seeded town. Both sides get the same polygons.

use std::collections::HashMap;
use std::sync::Arc;

use landmass::{Archipelago, ArchipelagoOptions, FromAgentRadius, Island, PathStep, PermittedAnimationLinks, XYZ};
use ridge3d::nav::{AgentDesc, AgentStatus, BakeDesc, NavMesh};
use ridge3d::{NavMapHandle, Quat, SceneBuilder, ShapeDesc, Transform, Vec3, World};

use crate::Result;
use crate::report::{Report, median, milliseconds};

const SIDE: f32 = 260.0;

/// Its cells are an eighth of a metre, so that corners in a line are exactly so. landmass refuses them otherwise.
const RADIUS: f32 = 0.375;

/// 900 houses of random sizes and turns, in rough rows.
fn town(report: &Report) -> Result<(World, NavMapHandle)> {
    let (mut scene, mut random) = (SceneBuilder::new("town"), fastrand::Rng::with_seed(1));
    scene
        .node("Ground", Vec3::NEG_Y / 2.0)
        .collider(ShapeDesc::Box { size: Vec3::new(SIDE, 1.0, SIDE) }, Default::default());
    for at in 0..900 {
        let plot = Vec3::new((at % 30) as f32 + 0.3 * random.f32(), 0.0, (at / 30) as f32 + 0.3 * random.f32());
        let (translation, rotation) =
            ((plot - Vec3::new(14.65, 0.0, 14.65)) * 8.4, Quat::from_rotation_y(3.0 * random.f32()));
        let size = Vec3::new(2.0 + 3.0 * random.f32(), 12.0, 2.0 + 3.0 * random.f32());
        scene
            .node("House", Transform { translation, rotation, scale: Vec3::ONE })
            .collider(ShapeDesc::Box { size }, Default::default());
    }
    let (mut world, mut mesh) = (World::new(), None);
    world.spawn(&scene.build()?, Vec3::ZERO)?;
    let time =
        milliseconds(|| mesh = world.bake_nav(BakeDesc { radius: RADIUS, ..Default::default() }).unwrap().wait().ok());
    let polygons = mesh.as_ref().map_or(0, |mesh| mesh.desc().polygons.len());
    assert!(polygons >= 5000, "the town has only {polygons} polygons");
    report.note(format_args!("{polygons} polygons were baked in {time:.0} ms"));
    let map = world.nav_mut().create_map(mesh)?;
    Ok((world, map))
}

/// landmass has Z up.
fn theirs(point: Vec3) -> landmass::Vec3 {
    landmass::Vec3::new(point.x, point.z, point.y)
}

fn archipelago(mesh: &NavMesh) -> Result<Archipelago<XYZ>> {
    // landmass joins polygons only by shared vertices, so each side is cut wherever a vertex of another tile lies on it.
    let desc = mesh.desc();
    let mut vertices: Vec<_> =
        desc.polygons.iter().flat_map(|polygon| &polygon.corners).map(|&at| desc.vertices[at as usize]).collect();
    vertices.sort_by(|a, b| a.to_array().partial_cmp(&b.to_array()).unwrap());
    vertices.dedup();
    let cut = |from: Vec3, to: Vec3| {
        let (span, along_axis) = (ridge3d::Bounds::of([from, to]).unwrap(), from.x == to.x || from.z == to.z);
        let on_side = |at: &usize| {
            vertices[*at] == from || along_axis && vertices[*at] != to && span.distance_to(vertices[*at]) == 0.0
        };
        let mut found: Vec<_> = (0..vertices.len()).filter(on_side).collect();
        found.sort_by(|&a, &b| vertices[a].distance(from).total_cmp(&vertices[b].distance(from)));
        found
    };
    let outline = |polygon: &ridge3d::NavPolygon| {
        let corners: Vec<_> = polygon.corners.iter().rev().map(|&at| desc.vertices[at as usize]).collect();
        (0..corners.len()).flat_map(|at| cut(corners[at], corners[(at + 1) % corners.len()])).collect()
    };
    let polygons: Vec<Vec<usize>> = desc.polygons.iter().map(outline).collect();
    let (polygon_type_indices, vertices) = (vec![0; polygons.len()], vertices.into_iter().map(theirs).collect());
    let mesh = landmass::NavigationMesh { vertices, polygons, polygon_type_indices, height_mesh: None }.validate()?;
    let mut archipelago = Archipelago::new(ArchipelagoOptions::from_agent_radius(RADIUS));
    archipelago.add_island(Island::new(Default::default(), Arc::new(mesh)));
    archipelago.update(1.0 / 60.0);
    Ok(archipelago)
}

/// 1,000 pairs of points in the streets.
fn trips(world: &World, map: NavMapHandle) -> Vec<[Vec3; 2]> {
    let mut random = fastrand::Rng::with_seed(2);
    let points = std::iter::repeat_with(|| Vec3::new(random.f32() - 0.5, 0.0, random.f32() - 0.5) * SIDE);
    let mut points = points.filter_map(|point| world.nav().closest_point(map, point, 0.01).ok());
    let pairs = std::iter::repeat_with(|| [(); 2].map(|()| points.next().unwrap()));
    pairs.filter(|&[from, to]| world.nav().find_path(map, from, to).is_ok()).take(1000).collect()
}

fn paths(report: &Report, world: &World, map: NavMapHandle, peer: &Archipelago<XYZ>) -> [f64; 2] {
    let (trips, mut sums) = (trips(world, map), [0.0; 2]);
    let ours = |&[from, to]: &[Vec3; 2]| world.nav().find_path(map, from, to).unwrap().length();
    let peers = |ends: &[Vec3; 2]| {
        let [from, to] =
            ends.map(|end| peer.sample_point(theirs(end), &peer.archipelago_options.point_sample_distance).unwrap());
        let steps = peer.find_path(&from, &to, &HashMap::new(), PermittedAnimationLinks::All).unwrap();
        let points: Vec<_> = steps
            .iter()
            .filter_map(|step| if let PathStep::Waypoint(point) = step { Some(*point) } else { None })
            .collect();
        points.windows(2).map(|pair| pair[0].distance(pair[1])).sum::<f32>()
    };
    let run = |_| {
        (
            milliseconds(|| sums[0] = trips.iter().map(ours).sum()),
            milliseconds(|| sums[1] = trips.iter().map(peers).sum()),
        )
    };
    let (ridge, peer) = (0..3).map(run).unzip();
    assert!(sums[0] <= 1.02 * sums[1], "the paths are too long: {sums:?}");
    report.note(format_args!("Ridge's paths are in sum {:.4} times as long as the peer's", sums[0] / sums[1]));
    [ridge, peer].map(median)
}

/// The median tick of 300, after 10. Each of Ridge's agents also drives a node.
fn agents(report: &Report, mut world: World, map: NavMapHandle, mut peer: Archipelago<XYZ>) -> Result<[f64; 2]> {
    let (desc, mut ids) = (AgentDesc { radius: RADIUS, ..Default::default() }, Vec::new());
    for [from, to] in trips(&world, map) {
        let (agent, node) = (world.nav_mut().create_agent(map, desc, from)?, world.create_node("Walker", from)?);
        world.nav_mut().set_goal(agent, to)?;
        world.attach_agent(node, agent)?;
        let mut other = landmass::Agent::create(theirs(from), Default::default(), desc.radius, desc.speed, desc.speed);
        other.current_target = Some(theirs(to));
        ids.push(peer.add_agent(other));
    }
    let mut ours = || {
        world.step();
        drop(world.snapshot());
    };
    let mut peers = || {
        peer.update(1.0 / 60.0);
        for &id in &ids {
            let agent = peer.get_agent_mut(id).unwrap();
            agent.velocity = *agent.get_desired_velocity();
            agent.position += agent.velocity / 60.0;
        }
    };
    let (ridge, theirs) = (0..310).map(|_| (milliseconds(&mut ours), milliseconds(&mut peers))).skip(10).unzip();
    let walking = world
        .nav()
        .agents()
        .filter(|&agent| world.nav().agent_state(agent).unwrap().status == AgentStatus::Walking)
        .count();
    let moving = ids.iter().filter(|&&id| peer.get_agent(id).unwrap().state() == landmass::AgentState::Moving).count();
    report.note(format_args!("at the end, {walking} of Ridge's agents and {moving} of the peer's are still walking"));
    Ok([ridge, theirs].map(median))
}

pub fn run(report: &Report) -> Result {
    let (world, map) = town(report)?;
    let peer = archipelago(world.nav().mesh(map)?)?;
    report.measure("nav/paths", 2.0, || Ok(paths(report, &world, map, &peer)))?;
    report.measure("nav/agents", 15.0, || agents(report, world, map, peer))
}
