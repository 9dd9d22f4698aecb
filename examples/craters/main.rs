//! Craters: a mortar digs up a field, and what stands on it rolls into the holes. The ground is part of the world, so
//! it is rewound, saved and replayed with the rest, and the picture follows.
//!
//! Each argument is a command: `craters fire=0,12 wait=200 picture=a.png save=a.save rewind=100 record=a.rec`, and
//! later `craters load=a.save` or `craters replay=a.rec`.

use std::error::Error;
use std::process::ExitCode;

use ridge3d::physics::{Geometry, QueryFilter};
use ridge3d::{BodyDesc, CameraDesc, Geometries, Load, MaterialDesc, Quat, Recording, Replay, Result, SceneBuilder};
use ridge3d::{ShapeDesc, Template, Trust, Vec2, Vec3, View, What, World};
use serde::{Deserialize, Serialize};

const MUZZLE: Vec3 = Vec3::new(0.0, 2.0, 13.0);
const CRATER_RADIUS: f32 = 3.0;
const CRATER_DEPTH: f32 = 1.5;
const BLAST_RADIUS: f32 = 4.5;
const PROP_BODY: BodyDesc = BodyDesc { mass: Some(1.0), angular_damping: 1.5, ..BodyDesc::DYNAMIC };

#[derive(Clone, Default, Serialize, Deserialize)]
struct Score {
    craters: u32,
    sunk: u32,
}

/// A shell in flight, which explodes on whatever it touches.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Shell;

/// A barrel or a boulder that has yet to drop into a crater.
#[derive(Clone, Default, Serialize, Deserialize)]
struct UnsunkProp;

/// The input that a recording keeps.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct MortarShot {
    /// To the right of straight ahead.
    degrees: f32,
    speed: f32,
}

/// A template of one solid node, which is named "Body".
fn prop(name: &str, shape: ShapeDesc, [red, green, blue]: [f32; 3], body: BodyDesc) -> Result<Template> {
    let material = MaterialDesc::color(red, green, blue);
    Ok(SceneBuilder::new(name).node("Body", Vec3::ZERO).solid(shape, material).body(body).build()?)
}

fn new_game() -> Result<World> {
    let mut world = World::new();
    world.register_resource::<Score>("score")?;
    world.register::<Shell>("shell")?;
    world.register::<UnsunkProp>("target")?;
    world.keep_history(600);

    let field = ShapeDesc::HeightField { columns: 97, heights: vec![0.0; 97 * 97], size: Vec2::splat(32.0) };
    world.spawn(&prop("Ground", field, [0.2, 0.3, 0.08], BodyDesc::STATIC)?, Vec3::ZERO)?;
    let mortar = prop("Mortar", ShapeDesc::cylinder(1.4, 0.4), [0.05, 0.1, 0.4], BodyDesc::STATIC)?;
    world.spawn(&mortar, MUZZLE.with_y(0.7))?;

    let barrel = prop("Barrel", ShapeDesc::cylinder(1.0, 0.4), [0.8, 0.1, 0.05], PROP_BODY)?;
    let boulder = prop("Boulder", ShapeDesc::Sphere { radius: 0.5 }, [0.5; 3], PROP_BODY)?;
    for row in 0..5 {
        for column in 0..6 {
            let template = if column % 2 == 0 { &barrel } else { &boulder };
            let position = Vec3::new(column as f32 * 3.0 - 7.5, 0.5, row as f32 * 2.5 - 8.0);
            let jitter = world.random().within(-0.5..0.5) * Vec3::new(1.0, 0.0, 1.0);
            let root = world.spawn(template, position + jitter)?;
            world.insert(world.find_in(root, "Body")?, UnsunkProp)?;
        }
    }
    Ok(world)
}

/// Digs a bowl in the ground, and throws the bodies around it up and outwards.
fn explode(world: &mut World, center: Vec3) -> Result<()> {
    world.resource_mut::<Score>()?.craters += 1;
    let ground = world.colliders(world.find("Ground/Body")?)?[0];
    let physics = world.physics_mut();
    physics.edit_heights(ground, center, CRATER_RADIUS, |point| {
        let distance_squared = (point - center).with_y(0.0).length_squared();
        -CRATER_DEPTH * (1.0 - distance_squared / (CRATER_RADIUS * CRATER_RADIUS))
    })?;

    let blast = Geometry::new(ShapeDesc::Sphere { radius: BLAST_RADIUS })?;
    let overlaps = physics.queries().overlaps(&blast, center.into(), QueryFilter::default())?;
    for overlap in overlaps {
        // A static collider has no body.
        let Some(body) = overlap.body else { continue };
        let offset = physics.motion(body)?.pose.translation - center;
        let strength = 8.0 * (1.0 - offset.length() / BLAST_RADIUS).max(0.0);
        physics.apply_impulse(body, (offset.normalize_or_zero() * 0.3 + Vec3::Y) * strength, None)?;
    }
    Ok(())
}

/// Runs before each step, in play and in a replay alike.
fn rules(world: &mut World, shots: &[MortarShot], shell: &Template) -> Result<()> {
    let events: Vec<_> = world.events().collect();
    for event in events {
        if let What::Touched(contact) = event.what
            && let Some(node) = event.nodes.into_iter().flatten().find(|&node| world.has::<Shell>(node))
        {
            world.despawn(world.root(node)?.unwrap_or(node))?;
            explode(world, contact.point)?;
        }
    }
    for node in world.nodes_with::<UnsunkProp>()? {
        if world.world_transform(node)?.translation.y < -0.3 {
            world.remove::<UnsunkProp>(node)?;
            world.resource_mut::<Score>()?.sunk += 1;
        }
    }
    for shot in shots {
        let aim = Quat::from_rotation_y(-shot.degrees.to_radians()) * Vec3::new(0.0, 0.8, -0.6);
        let root = world.spawn(shell, MUZZLE)?;
        world.insert(world.find_in(root, "Body")?, Shell)?;
        let body = world.body(root)?;
        world.physics_mut().set_velocity(body, aim * shot.speed, Vec3::ZERO)?;
    }
    Ok(())
}

fn play(commands: impl Iterator<Item = String>) -> Result<(), Box<dyn Error>> {
    let shell = prop("Shell", ShapeDesc::Sphere { radius: 0.25 }, [0.02; 3], BodyDesc { bullet: true, ..PROP_BODY })?;
    let rules = |world: &mut World, shots: &[MortarShot]| rules(world, shots, &shell);
    let mut world = new_game()?;
    let mut recording = Recording::start(&mut world)?;
    let mut view = View::offscreen(800, 450)?;
    view.set_camera(CameraDesc::looking_at(Vec3::new(10.0, 13.0, 19.0), Vec3::ZERO))?;

    for command in commands {
        match command.split_once('=').unwrap_or_default() {
            ("fire", aim) => {
                let (degrees, speed) = aim.split_once(',').ok_or("use fire=DEGREES,SPEED")?;
                let shot = MortarShot { degrees: degrees.parse()?, speed: speed.parse()? };
                recording.step(&mut world, vec![shot], rules)?;
            }
            ("wait", ticks) => {
                for _ in 0..ticks.parse::<u64>()? {
                    recording.step(&mut world, Vec::new(), rules)?;
                }
            }
            ("rewind", ticks) => world.rewind_to(world.tick().saturating_sub(ticks.parse()?))?,
            ("picture", file) => {
                view.draw(&world)?;
                view.read_image()?.save(file)?;
            }
            ("save", file) => world.save_file(file, Geometries::Named)?,
            ("record", file) => recording.save_file(file)?,
            ("load", file) => {
                world.load_file(file, Load::new(Trust::Trusted))?;
                recording = Recording::start(&mut world)?;
            }
            ("replay", file) => {
                recording = Recording::load_file(file)?;
                if let Some(engine) = recording.other_engine() {
                    eprintln!("warning: {file} was made by {engine}, and this is {}", ridge3d::engine());
                }
                let mut replay = Replay::new(recording.clone(), &[]);
                replay.seek(&mut world, *recording.ticks().end(), rules)?;
                if let Some(tick) = replay.first_drift() {
                    eprintln!("warning: from tick {tick} on, the replay is not the game that was recorded");
                }
            }
            _ => {
                let known = "fire, wait, rewind, picture, save, load, record and replay";
                return Err(format!("{command:?} is none of {known}").into());
            }
        }
    }
    let Score { craters, sunk } = world.resource()?;
    println!("tick {}: {craters} craters, {sunk} sunk, checksum {:016x}", world.tick(), world.checksum());
    Ok(())
}

fn main() -> ExitCode {
    if let Err(cause) = play(std::env::args().skip(1)) {
        eprintln!("error: {cause}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
