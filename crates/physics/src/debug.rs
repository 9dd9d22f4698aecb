//! Lines that show the colliders, joints and contacts of a simulation.

use rapier3d::parry::bounding_volume::Aabb;
use rapier3d::parry::shape::{Shape, Triangle, TypedShape};
use ridge_data::{BodyKind, Bounds, Pose, Vec3};

use crate::geometry::{HullShape, Terrain, edges};
use crate::native;
use crate::queries::QueryFilter;
use crate::server::PhysicsServer;

/// What a debug line outlines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it")]
pub enum DebugKind {
    Static,
    Asleep,
    Awake,
    Sensor,
    Joint,
    Contact,
}

/// A line that shows what the simulation sees, in world space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DebugLine {
    /// Its two ends.
    pub ends: [Vec3; 2],
    /// What it outlines.
    pub kind: DebugKind,
}

impl PhysicsServer {
    /// The outlines of the colliders in a region, with their joints and the contact normals of awake ones.
    pub fn debug_lines(&self, region: Bounds) -> Vec<DebugLine> {
        let objects = &self.objects;
        let mut lines = Vec::new();
        for handle in self.queries().near(region, QueryFilter { sensors: true, ..Default::default() }) {
            let collider = &objects.colliders[handle];
            let kind = match collider.body {
                _ if collider.desc.sensor => DebugKind::Sensor,
                Some(body) if !objects.motions[body].asleep => DebugKind::Awake,
                _ if objects.kind_of(collider) == BodyKind::Static => DebugKind::Static,
                _ => DebugKind::Asleep,
            };
            let mut add = |ends| lines.push(DebugLine { ends, kind });
            outline(&**objects.geometry(collider).native(), objects.pose_of(collider), region, &mut add);
            if kind == DebugKind::Awake {
                for (_, contact) in self.collider_contacts(handle).expect("a query finds only live colliders") {
                    let ends = [contact.point, contact.point - contact.normal * 0.2];
                    lines.push(DebugLine { ends, kind: DebugKind::Contact });
                }
            }
        }
        for (_, joint) in objects.joints.iter() {
            let [first, second] = objects.frames_of(joint).map(|frame| frame.translation);
            let origins = [0, 1].map(|side| joint.bodies[side].map(|body| objects.motions[body].pose.translation));
            let path = [origins[0].unwrap_or(first), first, second, origins[1].unwrap_or(second)];
            if region.distance_to(second) == 0.0 {
                lines.extend(path.array_windows().map(|&ends| DebugLine { ends, kind: DebugKind::Joint }));
            }
        }
        lines
    }
}

fn outline(shape: &dyn Shape, pose: Pose, region: Bounds, add: &mut impl FnMut([Vec3; 2])) {
    const SEGMENTS: u32 = 24;
    let local_region = region.transformed(&pose.inverse().matrix());
    let local_region = Aabb::new(local_region.min, local_region.max);
    let mut add_triangle = |&Triangle { a, b, c }: &Triangle| {
        for ends in edges([a, b, c]) {
            add(ends.map(|end| pose * end));
        }
    };
    let (points, segments) = match shape.as_typed_shape() {
        TypedShape::Ball(ball) => ball.to_outline(SEGMENTS),
        TypedShape::Cuboid(cuboid) => cuboid.to_outline(),
        TypedShape::Capsule(capsule) => capsule.to_outline(SEGMENTS),
        TypedShape::Cylinder(cylinder) => cylinder.to_outline(SEGMENTS),
        TypedShape::Cone(cone) => cone.to_outline(SEGMENTS),
        _ if let Some(hull) = HullShape::polyhedron(shape) => (hull.vertices.clone(), hull.outline().collect()),
        TypedShape::TriMesh(mesh) => {
            for index in mesh.bvh().intersect_aabb(&local_region) {
                add_triangle(&mesh.triangle(index));
            }
            return;
        }
        _ if let Some(field) = shape.as_shape::<Terrain>() => {
            field.for_each_triangle(&local_region, |_, triangle| add_triangle(triangle));
            return;
        }
        TypedShape::Compound(compound) => {
            for (part_pose, part) in compound.shapes() {
                outline(&**part, pose * native::from_pose(part_pose), region, add);
            }
            return;
        }
        _ => return,
    };
    for segment in segments {
        add(segment.map(|end| pose * points[end as usize]));
    }
}
