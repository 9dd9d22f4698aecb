//! The scenario that every binding plays, on Ridge's Rust interface: `ridge-scenario SCENES [save|load FILE]`.
//! It prints the last checksum. Half-way through it can save, or it can start from there.

use ridge_ffi::{Blobs, Result, Runtime};
use ridge3d::{Assets, BodyDesc, Geometries, JointDesc, Key, Load, ShapeDesc, Template, Trust, Vec3, World};

fn set_up(world: &mut World, yard: &Template) -> Result {
    let root = world.spawn(yard, Vec3::ZERO)?;
    world.play(root, "lift", Default::default())?;

    let map = world.nav_mut().create_map(None)?;
    let mesh = world.bake_nav(Default::default())?.wait()?;
    world.nav_mut().set_mesh(map, mesh)?;
    for x in [-6.0, 6.0] {
        let node = world.create_node("Walker", Vec3::ZERO)?;
        let agent = world.nav_mut().create_agent(map, Default::default(), Vec3::new(x, 0.0, x))?;
        world.attach_agent(node, agent)?;
        world.nav_mut().set_goal(agent, Vec3::new(-x, 0.0, -x))?;
    }

    let physics = world.physics_mut();
    let ball = physics.create_body(BodyDesc::DYNAMIC, Vec3::new(3.0, 3.0, 0.0))?;
    physics.add_collider(Some(ball), ShapeDesc::Sphere { radius: 0.5 }, Default::default())?;
    physics.create_joint(
        None,
        Some(ball),
        JointDesc::ball().between(Vec3::new(1.0, 3.0, 0.0), Vec3::new(-2.0, 0.0, 0.0)),
    )?;
    Ok(())
}

fn tick(world: &mut World, cargo: &Template) -> Result {
    let now = world.tick();
    if now % 30 == 15 {
        // A future that is rolled away.
        let before = world.snapshot();
        world.spawn(cargo, Vec3::Y)?;
        world.despawn(world.find("Walker")?)?;
        for _ in 0..5 {
            world.step();
        }
        world.restore(&before);
    }
    if now.is_multiple_of(20) {
        let place = Vec3::new(world.random().within(0.0..1.0), 4.0, 0.0);
        let root = world.spawn_keyed(cargo, place, Key(0, now))?;
        world.insert(root, Blobs([("born".into(), vec![now as u8].into())].into()))?;
    }
    if let Some(old) = now.checked_sub(110).and_then(|born| world.find_key(Key(0, born))) {
        world.despawn(old)?;
    }
    world.step();
    Ok(())
}

fn main() -> Result {
    let [scenes, mode, file] = [1, 2, 3].map(|at| std::env::args().nth(at).unwrap_or_default());
    let assets = Assets::from_folder(scenes);
    let mut world = Runtime::default().world;
    let yard = assets.load("yard.gltf").wait()?;
    let cargo = assets.load("crate.gltf").wait()?;
    if mode == "load" {
        world.load_file(&file, Load { templates: &[yard, cargo.clone()], ..Load::new(Trust::Trusted) })?;
    } else {
        set_up(&mut world, &yard)?;
    }
    while world.tick() < 240 {
        if mode == "save" && world.tick() == 120 {
            world.save_file(&file, Geometries::Named)?;
        }
        tick(&mut world, &cargo)?;
    }
    println!("{:016x}", world.checksum());
    Ok(())
}
