use std::f32::consts::TAU;

use ridge3d::asset::SceneJoint;
use ridge3d::{
    BodyDesc, JointDesc, MaterialDesc, MeshDesc, Pose, Quat, Result, SceneBuilder, ShapeDesc, Template, Vec3,
};

const BRICK: Vec3 = Vec3::new(0.72, 0.36, 0.42);
const COURSES: usize = 20;
const BRICKS_IN_COURSE: usize = 14;
const TOWER_RADIUS: f32 = 1.85;
const ARM: f32 = 7.0;

fn matte(color: Vec3) -> MaterialDesc<usize> {
    MaterialDesc { roughness: 0.65, ..MaterialDesc::color(color.x, color.y, color.z) }
}

/// A round tower on a plinth, and a ball on a gantry that is about to swing through it.
pub fn wrecking_yard() -> Result<Template> {
    let mut scene = SceneBuilder::new("wrecking yard");
    scene.node("Ground", Vec3::NEG_Y * 0.3).solid(ShapeDesc::Plane, matte(Vec3::new(0.42, 0.40, 0.36)));
    scene
        .node("Plinth", Vec3::NEG_Y * 0.15)
        .solid(ShapeDesc::Box { size: Vec3::new(19.0, 0.3, 11.0) }, matte(Vec3::new(0.74, 0.70, 0.62)));

    let sunset = [[0.02, 0.10, 0.32], [0.02, 0.38, 0.45], [0.85, 0.62, 0.12], [0.88, 0.24, 0.04], [0.62, 0.04, 0.07]]
        .map(Vec3::from);
    for (course, at) in (0..COURSES).flat_map(|course| (0..BRICKS_IN_COURSE).map(move |at| (course, at))) {
        let turn = Quat::from_rotation_y((at as f32 + (course % 2) as f32 / 2.0) * TAU / BRICKS_IN_COURSE as f32);
        let pose = Pose::new(turn * Vec3::new(0.0, (course as f32 + 0.5) * BRICK.y, TOWER_RADIUS), turn);
        let shade = course as f32 / COURSES as f32 * (sunset.len() - 1) as f32;
        let color = sunset[shade as usize].lerp(sunset[shade as usize + 1], shade.fract());
        scene
            .node("Brick", pose)
            .solid(ShapeDesc::Box { size: BRICK }, matte(color))
            .body(BodyDesc { mass: Some(3.0), ..BodyDesc::DYNAMIC });
    }

    let steel = MaterialDesc { metallic: 1.0, roughness: 0.22, ..MaterialDesc::color(0.8, 0.8, 0.82) };
    let (pivot, frame) = (Vec3::new(-3.2, 9.2, 0.0), matte(Vec3::splat(0.035)));
    for z in [-4.6, 4.6] {
        scene
            .node("Post", Vec3::new(pivot.x, pivot.y / 2.0, z))
            .solid(ShapeDesc::Box { size: Vec3::new(0.2, pivot.y, 0.2) }, frame.clone());
    }
    scene.node("Beam", pivot).solid(ShapeDesc::Box { size: Vec3::new(0.24, 0.24, 9.6) }, frame.clone());
    let raised = Pose::new(pivot, Quat::from_rotation_z(-1.65)) * Pose::from(Vec3::NEG_Y * ARM);
    scene
        .node("Ball", raised)
        .solid(ShapeDesc::Sphere { radius: 0.95 }, steel)
        .body(BodyDesc { mass: Some(900.0), ..BodyDesc::DYNAMIC });
    scene.node("Cable", Vec3::Y * ARM / 2.0).under("Ball").mesh(MeshDesc::cylinder(ARM, 0.04, 0.04), frame);
    scene.node("Hook", Vec3::Y * ARM).under("Ball").node("Eye", Vec3::ZERO).under("Beam");
    let last = scene.scene().nodes.len() as u32 - 1;
    scene.scene().joints.push(SceneJoint { nodes: [last, last - 1], desc: JointDesc::ball() });
    Ok(scene.build()?)
}
