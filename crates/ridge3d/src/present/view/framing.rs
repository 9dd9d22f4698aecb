//! Aiming a camera so that some points are all in view.

use crate::{Bounds, CameraDesc, LARGEST, Pose, Projection, Vec3};

/// The share of the picture that the points may fill.
const FILL: f32 = 0.9;

pub(super) struct Framing {
    pub camera: CameraDesc,
    /// How far shadows have to reach to cover the points.
    pub shadow_distance: f32,
}

/// From the front, the right and above, and from as near as can be. It keeps the field of view of `lens`.
pub(super) fn frame(points: &[Vec3], lens: CameraDesc, aspect: f32) -> Option<Framing> {
    let bounds = Bounds::of(points.iter().copied())?;
    let radius = (bounds.size().length() / 2.0).max(1e-6);
    let lens = if let Projection::Perspective { .. } = lens.projection { lens } else { CameraDesc::default() };
    let rotation = Pose::looking_at(Vec3::new(0.35, 0.62, 1.0), Vec3::ZERO).rotation;
    let spread = lens.half_extent(aspect) * FILL;
    let in_view: Vec<_> = points.iter().map(|point| rotation.inverse() * (point - bounds.center())).collect();

    // Each side of the view is a plane that touches a point. The eye is where each opposite pair meets.
    let reach = |axis: usize, side: f32| {
        in_view.iter().map(|point| side * point[axis] + spread[axis] * point.z).fold(f32::MIN, f32::max)
    };
    let [(x, distance_for_x), (y, distance_for_y)] = [0, 1].map(|axis| {
        let [positive, negative] = [1.0, -1.0].map(|side| reach(axis, side));
        ((positive - negative) / 2.0, (positive + negative) / (2.0 * spread[axis]))
    });
    let nearest = in_view.iter().fold(0.0, |nearest, point| point.z.max(nearest));
    let distance = distance_for_x.max(distance_for_y).max(nearest + radius * 0.1);

    // From farther back than one pair needs, perspective leaves the picture off centre between them.
    let mut eye = Vec3::new(x, y, distance);
    for _ in 0..4 {
        let on_screen = Bounds::of(in_view.iter().map(|point| (point - eye) / (eye.z - point.z))).unwrap_or(bounds);
        eye += on_screen.center().with_z(0.0) * distance / 2.0;
    }
    let camera = CameraDesc {
        pose: Pose::new(bounds.center() + rotation * eye, rotation),
        near: radius / 100.0,
        far: lens.far.max(distance + radius * 100.0),
        ..lens
    };
    Some(Framing { camera, shadow_distance: (distance + 1.5 * radius).clamp(1e-5, LARGEST) })
}
