//! Making a good picture of a file that says nothing of how to show it.

use ridge_cli::Result;
use ridge3d::{Bounds, CameraDesc, LightKind, Mirror, Pose, Template, Vec3, View, World};

/// What to frame: the scene as it ends up, unless things have fallen far out of it.
pub fn subject(before: Bounds, after: Bounds) -> Bounds {
    let near = before.grown(before.size().length() / 8.0);
    let kept = Bounds {
        min: Vec3::select(after.min.cmpge(near.min), after.min, before.min),
        max: Vec3::select(after.max.cmple(near.max), after.max, before.max),
    };
    if kept.size().min_element() >= 0.0 { kept } else { after }
}

/// The subject's vertices, which frame it more tightly than its box does, unless they are deformed or too many.
pub fn vertices(world: &World, mirror: &Mirror, subject: Bounds) -> Option<Vec<Vec3>> {
    const MOST: usize = 2_000_000;
    let (mut points, mut count) = (Vec::new(), 0);
    for node in world.nodes() {
        let Some((template, source)) = world.source(node).ok()? else { continue };
        for mesh in source.mesh.iter().flat_map(|&mesh| &template.meshes[mesh]).map(|part| &part.mesh) {
            count += mesh.index_count();
            if source.skin.is_some() || !mesh.targets.is_empty() || count > MOST {
                return None;
            }
            let matrix = mirror.shown(node)?;
            let placed = mesh.positions_in_use().into_iter().map(|point| matrix.transform_point3(point));
            points.extend(placed.filter(|&point| subject.distance_to(point) <= subject.size().length() * 1e-3));
        }
    }
    Some(points).filter(|points| !points.is_empty())
}

pub fn aim(
    view: &mut View,
    [eye, target]: [Option<Vec3>; 2],
    [width, height]: [u32; 2],
    subject: Bounds,
    everything: Bounds,
) -> Result<()> {
    let (framed, target) = (view.camera()?, target.unwrap_or(subject.center()));
    let (is_placed, eye) = (eye.is_some(), eye.unwrap_or(framed.pose.translation + target - subject.center()));
    if is_placed && eye == target {
        return Err("the eye is at the target, so the camera faces no way".into());
    }
    let pose = if is_placed { Pose::looking_at(eye, target) } else { Pose::new(eye, framed.pose.rotation) };
    let farthest = |bounds: Bounds| bounds.corners().iter().map(|corner| corner.distance(eye)).fold(1e-4, f32::max);
    // The corners of the near plane are farther from the eye than the plane is.
    let slant = (1.0 + framed.half_extent(width as f32 / height as f32).length_squared()).sqrt();
    let near = (0.9 * everything.distance_to(eye) / slant).max(farthest(subject) * 1e-4);
    view.set_camera(CameraDesc { pose, near, far: 1.1 * farthest(everything).max(near), ..framed })?;
    Ok(view.edit_viewport(|viewport| viewport.shadow_distance = (1.1 * farthest(subject)).min(ridge3d::LARGEST))?)
}

/// A factor that keeps a file's own lights from washing the picture out. Exporters write them in real units, which
/// are thousands of times too bright beside the default sun.
pub fn light_scale(template: &Template) -> f32 {
    const MOST_LUX: f32 = 1.5;
    if template.nodes.iter().all(|node| node.light.is_none()) {
        return 1.0;
    }
    let (center, radius) =
        template.bounds().map_or((Vec3::ZERO, 1.0), |bounds| (bounds.center(), bounds.size().length() / 2.0));
    let lights = template
        .nodes
        .iter()
        .zip(template.placements())
        .filter_map(|(node, place)| Some((node.light?, place.translation)));
    let lux = lights.map(|(light, position)| {
        let distance = if light.kind == LightKind::Directional {
            1.0
        } else {
            position.distance(center).max(radius / 2.0).max(1e-6)
        };
        light.intensity * light.color.max_element() / (distance * distance)
    });
    (MOST_LUX / lux.sum::<f32>()).min(1.0)
}
