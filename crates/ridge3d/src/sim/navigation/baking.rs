//! Gathering the static colliders and the regions of a world for a bake.

use std::collections::BTreeMap;

use ridge_data::{Affine3A, BodyKind, Bounds, ColliderHandle, NodeHandle, ShapeDesc, Vec3, digest};
use ridge_nav::{Bake, BakeDesc, Ground, RegionDesc};
use ridge_physics::PhysicsServer;

use crate::Result;
use crate::sim::State;

/// How far beyond all else an endless plane is baked, in metres.
const PLANE_MARGIN: f32 = 10.0;

/// The field of a node's `extras` that makes it a region.
const REGION_FIELD: &str = "ridge_region";

pub(crate) fn bake(state: &State, mut desc: BakeDesc) -> Result<Bake> {
    let physics = &state.physics;
    let mut ground = Ground::default();
    let mut meshes = BTreeMap::new();
    let mut finite_bounds = None::<Bounds>;
    let mut plane_origins = Vec::new();
    for collider in physics.colliders() {
        if !is_static_solid(physics, collider)? {
            continue;
        }
        let geometry = physics.shape(physics.collider_shape(collider)?)?;
        let pose = physics.collider_pose(collider)?;
        let mesh = meshes.entry(geometry.hash()).or_insert_with(|| geometry.mesh());
        let shape = geometry.to_desc();
        ground.add(mesh, pose.matrix(), shape.is_convex());
        if *shape == ShapeDesc::Plane {
            plane_origins.push(pose.translation);
        } else {
            let bounds = geometry.bounds(pose);
            finite_bounds = Some(finite_bounds.map_or(bounds, |others| others.union(bounds)));
        }
    }
    if let Some(planes) = Bounds::of(plane_origins) {
        desc.bounds.get_or_insert(finite_bounds.map_or(planes, |finite| finite.union(planes)).grown(PLANE_MARGIN));
    }
    for (node, _) in state.nodes.table().iter() {
        desc.regions.extend(region_of(state, node)?);
    }
    Ok(ground.bake(desc))
}

/// A number that changes when static colliders or regions are added, removed, moved or reshaped.
pub(crate) fn input_digest(state: &State) -> Result<u64> {
    let physics = &state.physics;
    let of_collider = |collider| -> Result<u64> {
        Ok(digest(&(physics.shape(physics.collider_shape(collider)?)?, physics.collider_pose(collider)?)))
    };
    let mut sum = 0u64;
    for collider in physics.colliders() {
        if is_static_solid(physics, collider)? {
            sum = sum.wrapping_add(of_collider(collider)?);
        }
    }
    for (handle, node) in state.nodes.table().iter() {
        let data = state.spawns.source_of(node).and_then(|(_, source)| source.data.as_ref());
        if let Some(name) = data.and_then(|data| data.extras.get(REGION_FIELD)) {
            let shapes: Vec<_> = node.colliders().iter().filter_map(|&collider| of_collider(collider).ok()).collect();
            sum = sum.wrapping_add(digest(&(name, state.poses().world_matrix(handle)?, shapes)));
        }
    }
    Ok(sum)
}

/// Whether a collider is one that a bake takes.
fn is_static_solid(physics: &PhysicsServer, collider: ColliderHandle) -> Result<bool> {
    let desc = physics.collider(collider)?;
    let kind = physics.party(collider)?.body.map_or(Ok(BodyKind::Static), |body| physics.acting_kind(body))?;
    Ok(kind == BodyKind::Static && desc.enabled && !desc.sensor)
}

/// The region that a node's `extras` name.
fn region_of(state: &State, node: NodeHandle) -> Result<Option<RegionDesc>> {
    let record = &state.nodes[node];
    let Some((template, source)) = state.spawns.source_of(record) else { return Ok(None) };
    let Some(data) = &source.data else { return Ok(None) };
    let name = data.extra(REGION_FIELD).map_err(|cause| cause.within(state.nodes.describe(node)))?;
    let Some(name) = name else { return Ok(None) };

    let mut points = Vec::new();
    let mut add = |corners: &[Vec3], matrix: Affine3A| {
        points.extend(corners.iter().map(|&corner| matrix.transform_point3(corner)));
    };
    let matrix = state.poses().world_matrix(node)?;
    if !record.colliders().is_empty() {
        for &collider in record.colliders() {
            let geometry = state.physics.shape(state.physics.collider_shape(collider)?)?;
            add(&geometry.mesh().positions, state.physics.collider_pose(collider)?.matrix());
        }
    } else if let Some(mesh) = source.mesh {
        for primitive in &template.meshes[mesh] {
            add(&primitive.mesh.positions, matrix);
        }
    } else {
        add(&Bounds::around(Vec3::ZERO, Vec3::ONE).corners(), matrix);
    }
    Ok(Some(RegionDesc { name, points }))
}
