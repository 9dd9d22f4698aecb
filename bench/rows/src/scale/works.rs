//! The runner for Rust. `bench/ffi/scale.c` and `scale.js` make the same calls. The scene is `in.gltf`.

use std::hint::black_box;
use std::time::Instant;

use ridge3d::audio::{AudioServer, Output, Sound, VoiceDesc};
use ridge3d::nav::{AgentDesc, BakeDesc};
use ridge3d::physics::{Geometry, QueryFilter, Settings};
use ridge3d::{Assets, BodyDesc, ColliderDesc, Feed, Geometries, JointDesc, Load, MaterialDesc, Play, SceneBuilder};
use ridge3d::{Change, ShapeDesc, Template, Trust, Vec2, Vec3, View, World};

use super::scenes::plot;
use crate::Result;

/// Prints the mean milliseconds of some turns, and returns what the last gave.
fn phase<T>(name: &str, turns: usize, mut work: impl FnMut(usize) -> Result<T>) -> Result<T> {
    let start = Instant::now();
    (1..turns).try_for_each(|turn| work(turn).map(drop))?;
    let last = work(turns)?;
    println!("{name} {}", start.elapsed().as_secs_f64() * 1e3 / turns as f64);
    Ok(last)
}

fn load() -> Result<Template> {
    Ok(Assets::from_folder(".").load("in.gltf").wait()?)
}

fn step(world: &mut World) -> Result {
    world.step();
    Ok(())
}

fn place(at: usize, count: usize, height: f32) -> Vec3 {
    plot(at, count, height).into()
}

/// Times following the world for a renderer of one's own, and then Ridge's whole frame, with a change before each.
fn present(world: &mut World, mut change: impl FnMut(&mut World, usize) -> Result) -> Result {
    let mut feed = Feed::new();
    feed.poll(world, 1.0);
    phase("feed", 10, |turn| {
        change(world, turn)?;
        for change in feed.poll(world, 1.0).to_vec() {
            if let Change::Moved(node) = change {
                black_box(feed.matrix(node));
            }
        }
        Ok(())
    })?;
    let mut view = View::offscreen(320, 180)?;
    let mut frame = |world: &World| Ok(view.draw(world).and_then(|_| view.read_image())?);
    phase("first frame", 1, |_| frame(world))?;
    phase("frame", 5, |turn| change(world, turn).and_then(|()| frame(world))).map(drop)
}

fn scene(world: &mut World) -> Result {
    let template = phase("load", 1, |_| load())?;
    let root = phase("spawn", 1, |_| Ok(world.spawn(&template, Vec3::ZERO)?))?;
    present(world, |world, turn| Ok(world.set_transform(root, Vec3::X * turn as f32 / 10.0)?))?;
    phase("despawn", 1, |_| Ok(world.despawn(root)?))
}

fn characters(world: &mut World, count: usize) -> Result {
    let template = load()?;
    phase("spawn", 1, |_| {
        (0..count).try_for_each(|at| {
            let root = world.spawn(&template, place(at, count, 0.0))?;
            Ok(world.play(root, "Walk", Play { from: at as f32 / count as f32, ..Play::default() })?)
        })
    })?;
    present(world, |world, _| step(world))
}

fn city(world: &mut World, count: usize) -> Result {
    let template = phase("load", 1, |_| load())?;
    phase("spawn", 1, |_| Ok(world.spawn(&template, Vec3::ZERO)?))?;
    phase("settle", 1, |_| (0..90).try_for_each(|_| step(world)))?;
    phase("10,000 rays", 1, |_| {
        (0..10_000).try_for_each(|at| {
            let direction = Vec3::new((at % 17) as f32 - 8.0, -1.0, (at % 13) as f32 - 6.0);
            let origin = place(at * 7919 % count, count, 3.0);
            black_box(world.physics().queries().cast_ray(origin, direction, 100.0, QueryFilter::default())?);
            Ok(())
        })
    })?;
    let save = phase("save", 1, |_| Ok(world.save(Geometries::Named)?))?;
    phase("open", 1, |_| Ok(world.load(&save, Load::new(Trust::Trusted))?))?;
    phase("wake all", 1, |_| {
        world.physics_mut().set_settings(Settings { gravity: Vec3::NEG_Y * 9.0, ..Settings::default() })?;
        step(world)
    })?;
    phase("step awake", 5, |_| step(world))
}

fn bodies(world: &mut World, count: usize) -> Result {
    let (template, mut roots) = (load()?, Vec::new());
    world.physics_mut().add_collider(None, ShapeDesc::Plane, ColliderDesc::default())?;
    phase("spawn and step", 1, |_| {
        for at in 0..count {
            roots.push(world.spawn(&template, place(at, count, 0.5))?);
        }
        step(world)
    })?;
    let before = world.snapshot();
    phase("despawn and step", 1, |_| {
        roots.iter().try_for_each(|&root| world.despawn(root))?;
        step(world)
    })?;
    phase("restore", 1, |_| {
        world.restore(&before);
        Ok(())
    })
}

/// 1,000 nodes with `size` bytes each, of which ten change in a tick.
fn components(world: &mut World, size: usize) -> Result {
    world.register::<Vec<u8>>("bytes")?;
    let nodes = (0..1000).map(|_| world.create_node("", Vec3::ZERO)).collect::<ridge3d::Result<Vec<_>>>()?;
    nodes.iter().try_for_each(|&node| world.insert(node, vec![200u8; size]).map(drop))?;
    world.keep_history(8);
    world.checksum();
    phase("tick", 20, |turn| {
        nodes[turn * 10..][..10].iter().try_for_each(|&node| world.insert(node, vec![turn as u8; size]).map(drop))?;
        world.step();
        Ok(world.checksum())
    })?;
    let save = phase("save", 1, |_| Ok(world.save(Geometries::Named)?))?;
    phase("open", 1, |_| Ok(world.load(&save, Load::new(Trust::Trusted))?)).map(drop)
}

/// An agent beside each house, with a goal a few houses away.
fn town(world: &mut World, count: usize) -> Result {
    world.spawn(&load()?, Vec3::ZERO)?;
    let mesh = phase("bake", 1, |_| Ok(world.bake_nav(BakeDesc::default())?.wait()?))?;
    let (nav, corner) = (world.nav_mut(), |at| place(at % count, count, 0.0) * 3.0 + Vec3::new(4.5, 0.0, 4.5));
    let map = nav.create_map(Some(mesh))?;
    phase("set goals", 1, |_| {
        (0..count).try_for_each(|at| {
            let agent = nav.create_agent(map, AgentDesc::default(), corner(at))?;
            Ok(nav.set_goal(agent, corner(at ^ 3))?)
        })
    })?;
    phase("step", 20, |_| step(world))
}

fn voices(count: usize) -> Result {
    let mut audio = AudioServer::new(Output::Offline { rate: 48_000 })?;
    let sound =
        audio.create_sound(Sound::from_samples(48_000, (0..48_000).map(|at| [(at % 100) as f32 / 100.0; 2]))?)?;
    phase("play", 1, |_| {
        let voice = |at| VoiceDesc { looping: true, position: Some(place(at, count, 0.0)), ..VoiceDesc::new(sound) };
        (0..count).try_for_each(|at| Ok(audio.play(voice(at)).map(drop)?))
    })?;
    phase("mix a frame", 60, |_| Ok(audio.mix(&mut [[0.0; 2]; 800])?))
}

/// A height field of `size` points, a metre apart, with a sleeping ball for each hundred.
fn terrain(world: &mut World, size: usize) -> Result {
    let (template, side, balls) = (load()?, size.isqrt(), size / 100);
    let field =
        |heights| ShapeDesc::HeightField { columns: side as u32, heights, size: Vec2::splat(side as f32 - 1.0) };
    let mut heights = vec![0.0; side * side];
    let ground = world.physics_mut().add_collider(None, field(heights.clone()), ColliderDesc::default())?;
    (0..balls).try_for_each(|at| world.spawn(&template, place(at, balls, 0.5) * Vec3::new(3.0, 1.0, 3.0)).map(drop))?;
    (0..90).for_each(|_| world.step());
    world.keep_history(8);
    phase("dig and step", 10, |turn| {
        heights[side * side / 2 + side / 2 + turn] = -1.0;
        let shape = world.physics().collider_shape(ground)?;
        world.physics_mut().replace_shape(shape, field(heights.clone()))?;
        step(world)
    })
}

/// One body of many colliders, resting on the ground.
fn compound(world: &mut World, count: usize) -> Result {
    world.physics_mut().add_collider(None, ShapeDesc::Plane, ColliderDesc::default())?;
    let body = world.physics_mut().create_body(BodyDesc::DYNAMIC, Vec3::ZERO)?;
    phase("build and step", 1, |_| {
        for at in 0..count {
            let desc = ColliderDesc { pose: place(at, count, 0.5).into(), ..ColliderDesc::default() };
            world.physics_mut().add_collider(Some(body), ShapeDesc::cube(1.0), desc)?;
        }
        step(world)
    })?;
    phase("step", 5, |_| step(world))?;
    phase("free and step", 1, |_| Ok(world.physics_mut().free_body(body).map(|()| world.step())?))
}

/// Convex hulls of points that are all corners.
fn hulls(count: usize) -> Result {
    let around = |at: usize| Vec2::from_angle(at as f32 * 2.399_963);
    let build =
        |point: &dyn Fn(usize) -> Vec3| Ok(Geometry::new(ShapeDesc::Hull { points: (0..count).map(point).collect() })?);
    phase("drum", 1, |_| build(&|at| around(at / 2).extend((at % 2) as f32)))?;
    let height = |at: usize| 2.0 * at as f32 / count as f32 - 1.0;
    phase("ball", 1, |_| build(&|at| (around(at) * (1.0 - height(at) * height(at)).sqrt()).extend(height(at))))
        .map(drop)
}

/// Balls on ropes from one heavy body.
fn joints(world: &mut World, count: usize) -> Result {
    let template = load()?;
    let hub = world.physics_mut().create_body(BodyDesc { mass: Some(1e5), ..BodyDesc::DYNAMIC }, Vec3::ZERO)?;
    world.physics_mut().add_collider(Some(hub), ShapeDesc::cube(1.0), ColliderDesc::default())?;
    phase("build and step", 1, |_| {
        for at in 0..count {
            let root = world.spawn(&template, place(at, count, 5.0))?;
            let ball = Some(world.body(root)?);
            world.physics_mut().create_joint(Some(hub), ball, JointDesc::rope(500.0))?;
        }
        step(world)
    })?;
    phase("step", 5, |_| step(world))?;
    phase("free and step", 1, |_| Ok(world.physics_mut().free_body(hub).map(|()| world.step())?))
}

/// Scenes made in code, of which no two are alike.
fn templates(world: &mut World, count: usize) -> Result {
    phase("build and spawn", 1, |_| {
        (0..count).try_for_each(|at| {
            let (shape, paint) = (ShapeDesc::cube(1.0 + at as f32 / count as f32), MaterialDesc::color(0.5, 0.5, 0.5));
            let template = SceneBuilder::new("box").node("Box", Vec3::ZERO).solid(shape, paint).build()?;
            Ok(world.spawn(&template, place(at, count, 0.0)).map(drop)?)
        })
    })?;
    let save = phase("save", 1, |_| Ok(world.save(Geometries::Named)?))?;
    phase("open", 1, |_| Ok(world.load(&save, Load::new(Trust::Trusted))?)).map(drop)
}

/// Namesakes, over eight ticks that are then replayed.
fn signals(world: &mut World, count: usize) -> Result {
    let start = world.snapshot();
    phase("replay and news", 3, |_| {
        world.restore(&start);
        for _ in 0..8 {
            (0..count).try_for_each(|at| world.signal("spark", None, place(at, count, 0.0)))?;
            world.step();
        }
        Ok(world.news())
    })
    .map(drop)
}

fn reload(world: &mut World) -> Result {
    let (old, new) = (load()?, load()?);
    let root = world.spawn(&old, Vec3::ZERO)?;
    let before = world.save_for_peer()?;
    phase("replace", 1, |_| Ok(world.replace_template(root, &new)?))?;
    world.step();
    let after = world.save_for_peer()?;
    phase("diff", 1, |_| Ok(ridge3d::diff(&before, &after, 100)?)).map(drop)
}

pub fn run(work: &str, size: usize) -> Result {
    let world = &mut World::new();
    match work {
        "start" => Ok(world.spawn(&load()?, Vec3::ZERO).map(drop)?),
        "scene" => scene(world),
        "characters" => characters(world, size),
        "city" => city(world, size),
        "bodies" => bodies(world, size),
        "components" => components(world, size),
        "town" => town(world, size),
        "voices" => voices(size),
        "terrain" => terrain(world, size),
        "compound" => compound(world, size),
        "hulls" => hulls(size),
        "joints" => joints(world, size),
        "templates" => templates(world, size),
        "signals" => signals(world, size),
        "reload" => reload(world),
        _ => Err(format!("there is no work {work:?}").into()),
    }
}
