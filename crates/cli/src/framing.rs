//! Making a good picture of a file that says nothing of how to show it.

use ridge_cli::Result;
use ridge3d::{Bounds, CameraDesc, LightKind, Mirror, Pose, Template, Vec3, View, World};

/// What to frame: the scene as it ends up, unless things have fallen far out of it.
pub fn subject_bounds(before: Bounds, after: Bounds) -> Bounds {
    let near = before.grown(before.size().length() / 8.0);
    let kept = Bounds {
        min: Vec3::select(after.min.cmpge(near.min), after.min, before.min),
        max: Vec3::select(after.max.cmple(near.max), after.max, before.max),
    };
    if kept.size().min_element() >= 0.0 { kept } else { after }
}

/// The subject's vertices, which frame it more tightly than its box does, unless they are deformed or too many.
pub fn subject_vertices(world: &World, mirror: &Mirror, subject: Bounds) -> Option<Vec<Vec3>> {
    const MAX_INDICES: usize = 2_000_000;
    let mut points = Vec::new();
    let mut index_count = 0;
    for node in world.nodes() {
        let Some((template, source)) = world.source(node).ok()? else { continue };
        for mesh in source.mesh.iter().flat_map(|&mesh| &template.meshes[mesh]).map(|part| &part.mesh) {
            index_count += mesh.index_count();
            if source.skin.is_some() || !mesh.targets.is_empty() || index_count > MAX_INDICES {
                return None;
            }
            let matrix = mirror.shown(node)?;
            let placed = mesh.positions_in_use().into_iter().map(|point| matrix.transform_point3(point));
            points.extend(placed.filter(|&point| subject.distance_to(point) <= subject.size().length() * 1e-3));
        }
    }
    if points.is_empty() { None } else { Some(points) }
}

/// Moves a camera that has framed the subject to the eye and the target that were asked for, if any were. Then it fits
/// the clip planes to `everything`, and the shadows to the subject.
pub fn aim(
    view: &mut View,
    eye: Option<Vec3>,
    target: Option<Vec3>,
    [width, height]: [u32; 2],
    subject: Bounds,
    everything: Bounds,
) -> Result<()> {
    let framed = view.camera()?;
    let target = target.unwrap_or(subject.center());
    let pose = match eye {
        Some(eye) if eye == target => return Err("the eye is at the target, so the camera faces no way".into()),
        Some(eye) => Pose::looking_at(eye, target),
        None => Pose::new(framed.pose.translation + target - subject.center(), framed.pose.rotation),
    };
    let eye = pose.translation;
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
    const MAX_LUX: f32 = 1.5;
    if template.nodes.iter().all(|node| node.light.is_none()) {
        return 1.0;
    }
    let bounds = template.bounds();
    let center = bounds.map_or(Vec3::ZERO, |bounds| bounds.center());
    let radius = bounds.map_or(1.0, |bounds| bounds.size().length() / 2.0);
    let mut lux_at_center = 0.0;
    for (node, placement) in template.nodes.iter().zip(template.placements()) {
        let Some(light) = node.light else { continue };
        let distance = match light.kind {
            LightKind::Directional => 1.0,
            _ => placement.translation.distance(center).max(radius / 2.0).max(1e-6),
        };
        lux_at_center += light.intensity * light.color.max_element() / (distance * distance);
    }
    (MAX_LUX / lux_at_center).min(1.0)
}
