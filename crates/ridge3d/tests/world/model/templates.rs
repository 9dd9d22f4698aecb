//! Random templates and transforms. Templates share their nodes' names, so one can replace another.

use fastrand::Rng;
use ridge3d::asset::SceneJoint;
use ridge3d::*;

/// The length of every clip, in seconds. It is no whole number of ticks.
pub const CLIP_LENGTH: f32 = 0.37;

const KINDS: [BodyKind; 4] = [BodyKind::Dynamic, BodyKind::Dynamic, BodyKind::Kinematic, BodyKind::Static];

pub fn random_kind(random: &mut Rng) -> BodyKind {
    KINDS[random.usize(..KINDS.len())]
}

fn random_vector(random: &mut Rng, reach: f32) -> Vec3 {
    (Vec3::new(random.f32(), random.f32(), random.f32()) * 2.0 - 1.0) * reach
}

/// With `shear`, some scales are uneven or mirrored.
pub fn random_transform(random: &mut Rng, shear: bool) -> Transform {
    let rotation = if random.bool() { Quat::from_scaled_axis(random_vector(random, 0.8)) } else { Quat::IDENTITY };
    let scale = match random.u8(..8) {
        0 | 1 => Vec3::splat(0.7 + random.f32() * 0.7),
        2 | 3 if shear => Vec3::ONE + random_vector(random, 0.4),
        4 if shear => Vec3::new(1.0, -1.0, 1.0),
        _ => Vec3::ONE,
    };
    Transform { translation: random_vector(random, 3.0), rotation, scale }
}

/// Up to five nodes with bodies, colliders, sensors and joints, and two clips whose channels each have two keys.
pub fn random_template(random: &mut Rng, name: &str, shear: bool) -> Template {
    let mut scene = SceneBuilder::new(name);
    let count = random.u32(1..=5);
    let mut with_bodies = Vec::new();
    for index in 0..count {
        let transform = if random.bool() { Vec3::X.into() } else { random_transform(random, shear) };
        scene.node(&format!("N{index}"), transform);
        if index > 0 && random.u8(..5) > 0 {
            let parent = if random.bool() { index - 1 } else { random.u32(..index) };
            scene.under(&format!("N{parent}"));
        }
        for _ in 0..[0, 1, 1, 2][random.usize(..4)] {
            let size = Vec3::new(0.3, 0.4, if random.bool() { 0.5 } else { 0.2 });
            scene.collider(ShapeDesc::Box { size }, ColliderDesc { sensor: random.u8(..5) == 0, ..Default::default() });
        }
        if random.u8(..3) == 0 {
            scene.body(BodyDesc { kind: random_kind(random), ..BodyDesc::DYNAMIC });
            with_bodies.push(index);
        }
    }
    if let [first, second, ..] = with_bodies[..]
        && random.bool()
    {
        scene.scene().joints.push(SceneJoint { nodes: [first, second], desc: JointDesc::ball() });
    }
    for clip in ["first", "second"] {
        let mut channels = Vec::new();
        for node in 0..count {
            for property in [Property::Translation, Property::Rotation, Property::Scale] {
                if random.u8(..6) == 0 {
                    channels.push(random_channel(random, node, property, shear));
                }
            }
        }
        if channels.is_empty() {
            channels.push(random_channel(random, 0, Property::Translation, shear));
        }
        scene.scene().clips.push(Clip::new(Some(clip.into()), channels));
    }
    scene.build().unwrap()
}

fn random_channel(random: &mut Rng, node: u32, property: Property, shear: bool) -> Channel {
    let mut values = Vec::new();
    for _ in 0..2 {
        let key = random_transform(random, shear);
        match property {
            Property::Translation => values.extend(key.translation.to_array()),
            Property::Rotation => values.extend(key.rotation.to_array()),
            _ => values.extend(key.scale.abs().to_array()),
        }
    }
    Channel { node, property, interpolation: Interpolation::Linear, times: vec![0.0, CLIP_LENGTH], values }
}
