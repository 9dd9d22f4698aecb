//! The demo's scene, built in code.

use std::f32::consts::TAU;

use ridge3d::asset::SceneJoint;
use ridge3d::{
    BodyDesc, JointDesc, MaterialDesc, MeshDesc, Pose, Quat, Result, SceneBuilder, ShapeDesc, Template, Vec3,
};

const BRICK_SIZE: Vec3 = Vec3::new(0.72, 0.36, 0.42);
/// A course is one ring of bricks.
const COURSES: usize = 20;
const BRICKS_IN_COURSE: usize = 14;
const TOWER_RADIUS: f32 = 1.85;
const CABLE_LENGTH: f32 = 7.0;
/// The tower's colours, from bottom to top.
const GRADIENT: [[f32; 3]; 5] =
    [[0.02, 0.10, 0.32], [0.02, 0.38, 0.45], [0.85, 0.62, 0.12], [0.88, 0.24, 0.04], [0.62, 0.04, 0.07]];

fn matte(color: Vec3) -> MaterialDesc<usize> {
    MaterialDesc { roughness: 0.65, ..MaterialDesc::color(color.x, color.y, color.z) }
}

/// A round tower on a plinth, and a ball on a gantry that is about to swing through it.
pub fn wrecking_yard() -> Result<Template> {
    let mut scene = SceneBuilder::new("wrecking yard");
    scene.node("Ground", Vec3::NEG_Y * 0.3).solid(ShapeDesc::Plane, matte(Vec3::new(0.42, 0.40, 0.36)));
    let plinth = ShapeDesc::Box { size: Vec3::new(19.0, 0.3, 11.0) };
    scene.node("Plinth", Vec3::NEG_Y * 0.15).solid(plinth, matte(Vec3::new(0.74, 0.70, 0.62)));
    add_tower(&mut scene);
    add_wrecking_ball(&mut scene);
    Ok(scene.build()?)
}

fn course_color(course: usize) -> Vec3 {
    let position = course as f32 / COURSES as f32 * (GRADIENT.len() - 1) as f32;
    let below = Vec3::from(GRADIENT[position as usize]);
    let above = Vec3::from(GRADIENT[position as usize + 1]);
    below.lerp(above, position.fract())
}

fn add_tower(scene: &mut SceneBuilder) {
    for course in 0..COURSES {
        let height = (course as f32 + 0.5) * BRICK_SIZE.y;
        // Every other course is turned by half a brick.
        let offset = (course % 2) as f32 / 2.0;
        for brick in 0..BRICKS_IN_COURSE {
            let rotation = Quat::from_rotation_y((brick as f32 + offset) * TAU / BRICKS_IN_COURSE as f32);
            scene
                .node("Brick", Pose::new(rotation * Vec3::new(0.0, height, TOWER_RADIUS), rotation))
                .solid(ShapeDesc::Box { size: BRICK_SIZE }, matte(course_color(course)))
                .body(BodyDesc { mass: Some(3.0), ..BodyDesc::DYNAMIC });
        }
    }
}

fn add_wrecking_ball(scene: &mut SceneBuilder) {
    let steel = MaterialDesc { metallic: 1.0, roughness: 0.22, ..MaterialDesc::color(0.8, 0.8, 0.82) };
    let black = matte(Vec3::splat(0.035));
    let pivot = Vec3::new(-3.2, 9.2, 0.0);
    for z in [-4.6, 4.6] {
        let post = ShapeDesc::Box { size: Vec3::new(0.2, pivot.y, 0.2) };
        scene.node("Post", Vec3::new(pivot.x, pivot.y / 2.0, z)).solid(post, black.clone());
    }
    scene.node("Beam", pivot).solid(ShapeDesc::Box { size: Vec3::new(0.24, 0.24, 9.6) }, black.clone());

    let raised = Pose::new(pivot, Quat::from_rotation_z(-1.65)) * Pose::from(Vec3::NEG_Y * CABLE_LENGTH);
    scene
        .node("Ball", raised)
        .solid(ShapeDesc::Sphere { radius: 0.95 }, steel)
        .body(BodyDesc { mass: Some(900.0), ..BodyDesc::DYNAMIC });
    let cable = MeshDesc::cylinder(CABLE_LENGTH, 0.04, 0.04);
    scene.node("Cable", Vec3::Y * CABLE_LENGTH / 2.0).under("Ball").mesh(cable, black);

    // A joint holds two nodes together, which it names by their indices: the top of the cable, and the beam's middle.
    let hook = scene.scene().nodes.len() as u32;
    scene.node("Hook", Vec3::Y * CABLE_LENGTH).under("Ball");
    let eye = scene.scene().nodes.len() as u32;
    scene.node("Eye", Vec3::ZERO).under("Beam");
    scene.scene().joints.push(SceneJoint { nodes: [eye, hook], desc: JointDesc::ball() });
}
