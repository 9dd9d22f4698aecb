use ridge3d::nav::{AgentDesc, AgentStatus, BakeDesc, LinkDesc, NavMesh};
use ridge3d::*;

use crate::scene::*;

/// An endless floor with a wall across the way along X, a region of mud, a loose crate and a trigger.
fn yard() -> Template {
    let mut scene = SceneBuilder::new("yard");
    scene.node("Floor", Vec3::ZERO).collider(ShapeDesc::Plane, Default::default());
    scene.node("Wall", Vec3::Y).collider(ShapeDesc::Box { size: Vec3::new(1.0, 2.0, 6.0) }, Default::default());
    scene
        .node("Crate", Vec3::new(5.0, 0.5, 0.0))
        .collider(ShapeDesc::cube(1.0), Default::default())
        .body(BodyDesc::DYNAMIC);
    scene
        .node("Mud", Vec3::Z * 6.0)
        .collider(ShapeDesc::cube(3.0), ColliderDesc { sensor: true, ..Default::default() });
    let extras = [("ridge_region".into(), "\"mud\"".into())].into();
    scene.current().data = Some(NodeData { extras, ..Default::default() }.into());
    scene.build().unwrap()
}

/// A "Walker" with a kinematic body, and a "Ghost" with none under a turned parent, both on their way.
pub fn walking() -> (World, NavMapHandle) {
    let (mut world, mut scene) = (World::new(), SceneBuilder::new("people"));
    world.spawn(&yard(), Vec3::ZERO).unwrap();
    let mesh = world.bake_nav(BakeDesc::default()).unwrap().wait().unwrap();
    let map = world.nav_mut().create_map(Some(mesh)).unwrap();
    scene.node("Ghost", Vec3::ZERO).node("Walker", Vec3::ZERO).body(BodyDesc::KINEMATIC);
    scene.node("Hull", Vec3::Y * 0.6).under("Walker").collider(ShapeDesc::cube(0.8), Default::default());
    world.spawn(&scene.build().unwrap(), Pose::looking_at(Vec3::ONE, Vec3::X)).unwrap();
    for (name, x) in [("Walker", 5.0), ("Ghost", -5.0)] {
        let agent = world.nav_mut().create_agent(map, AgentDesc::default(), Vec3::new(-x, 0.0, x / 5.0)).unwrap();
        world.attach_agent(world.find(name).unwrap(), agent).unwrap();
        world.nav_mut().set_goal(agent, Vec3::X * x).unwrap();
    }
    world.nav_mut().create_link(map, LinkDesc::new(Vec3::Z * 6.0, Vec3::Z * 9.0)).unwrap();
    run(&mut world, 30);
    (world, map)
}

fn assert_arrives(world: &mut World) {
    run(world, 240);
    [("Walker", 5.0), ("Ghost", -5.0)]
        .iter()
        .for_each(|&(name, x)| assert!(place(world, name).distance(Vec3::X * x) < 0.06));
}

#[test]
fn a_bake_takes_static_colliders_and_regions_and_agents_drive_nodes() {
    let (mut world, map) = walking();
    assert!(world.nav().closest_point(map, Vec3::ZERO, 0.5).is_err());
    assert_near(world.nav().closest_point(map, Vec3::X * 5.0, 0.5).unwrap(), Vec3::X * 5.0);
    assert_eq!(world.nav().region_at(map, Vec3::Z * 6.0).unwrap(), Some("mud"));

    let [ghost, walker] = ["Ghost", "Walker"].map(|name| world.find(name).unwrap());
    for node in [ghost, walker] {
        let (state, place) =
            (world.nav().agent_state(world.agent(node).unwrap()).unwrap(), world.world_transform(node).unwrap());
        assert_near(place.translation, state.position);
        assert!((place.rotation * Vec3::NEG_Z).dot(state.velocity.normalize()) > 0.95);
    }
    assert_arrives(&mut world);
    assert!(place(&world, "Crate").distance(Vec3::new(5.0, 0.5, 0.0)) > 0.5, "the walker should have pushed it");

    let agent = world.agent(ghost).unwrap();
    assert_refused(world.nav_mut().free_agent(agent).map_err(Into::into), "belongs to a node");
    assert_eq!(world.detach_agent(ghost).unwrap(), agent);
    assert_refused(world.attach_agent(world.find("Crate").unwrap(), agent), "not kinematic");
    assert_refused(world.attach_agent(walker, agent), "already has an agent");
}

#[test]
fn agents_are_rewound_checksummed_saved_and_diffed() {
    let (mut world, _) = walking();
    let (before, save, checksum) = (world.snapshot(), world.save(Geometries::Named).unwrap(), world.checksum());
    let (future, walker) = (run(&mut world, 100), world.find("Walker").unwrap());
    let agent = world.agent(walker).unwrap();
    world.despawn(walker).unwrap();
    assert!(world.nav().agent_state(agent).is_err());

    world.restore(&before);
    assert_eq!(world.nav().agent_state(agent).unwrap().status, AgentStatus::Walking);
    world.nav_mut().edit_agent(agent, |desc| desc.speed = 1.0).unwrap();
    assert_ne!(world.checksum(), checksum);
    assert_eq!(diff(&save, &world.save_for_peer().unwrap(), 9).unwrap()[0].field, "desc.speed");

    world.restore(&before);
    let mut loaded = World::new();
    loaded.load(&save, Load::new(Trust::Trusted)).unwrap();
    assert_eq!(loaded.save(Geometries::Named).unwrap(), save);
    assert_eq!([run(&mut world, 100), run(&mut loaded, 100)], [future.clone(), future]);
}

#[test]
fn a_compiled_scene_keeps_its_mesh_and_a_save_only_names_it() {
    let (world, map) = walking();
    let mesh = world.nav().mesh(map).unwrap();
    let file = yard().compile_with(vec![mesh.desc().clone()]).unwrap();
    let compiled = Assets::from_memory([("yard.ridge", file)]).load("yard.ridge").wait().unwrap();
    let (mut world, loaded) = (World::new(), NavMesh::new(compiled.navigation[0].clone()).unwrap());
    assert_eq!(loaded.hash(), mesh.hash());

    world.spawn(&compiled, Vec3::ZERO).unwrap();
    let bare = world.save_for_peer().unwrap().len();
    world.nav_mut().create_map(Some(loaded)).unwrap();
    let (save, mut other) = (world.save_for_peer().unwrap(), World::new());
    assert!(save.len() < bare + 120, "{} and {bare}", save.len());
    other.load(&save, Load { templates: &[compiled], ..Load::new(Trust::Untrusted) }).unwrap();
    assert_eq!(other.checksum(), world.checksum());
}

#[test]
fn a_save_of_version_2_opens() {
    let mut world = World::new();
    world.load(include_bytes!("stored/v2.snap"), Load::new(Trust::Trusted)).unwrap();
    assert_eq!((world.tick(), world.nav().links(world.nav().maps().next().unwrap()).count()), (30, 1));
    assert_arrives(&mut world);
}
