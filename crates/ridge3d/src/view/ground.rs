//! Drawing a node's height field as it now is, so that the picture follows digging, rollbacks and loads.

use ridge_data::{MeshHandle, NodeHandle, ShapeDesc};
use ridge_render::{MeshData, RenderError, RenderServer};

use crate::World;

pub(super) struct Ground {
    pub mesh: MeshHandle,
    /// A height field, in the node's space.
    shown: ShapeDesc,
}

/// The first height field of a node, without the scale that its colliders have taken on.
fn height_field(world: &World, node: NodeHandle) -> Option<ShapeDesc> {
    let solid = world.nodes.find(node)?.solid.as_ref()?;
    let shape = |&collider| world.physics.collider_shape(collider).and_then(|shape| world.physics.shape(shape)).ok();
    let desc = solid
        .colliders
        .iter()
        .filter_map(shape)
        .map(|shape| shape.desc())
        .find(|desc| desc.height_field().is_some())?;
    Some(desc.scaled(ShapeDesc::usable_scale(solid.scale).unwrap_or(ridge_data::Vec3::ONE).recip()))
}

impl Ground {
    pub fn new(world: &World, node: NodeHandle, server: &RenderServer) -> Option<Result<Self, RenderError>> {
        let shown = height_field(world, node)?;
        Some(server.create_mesh(shown.height_field()?.mesh()).map(|mesh| Self { mesh, shown }))
    }

    /// Only the vertices that have changed are written.
    pub fn follow(&mut self, world: &World, node: NodeHandle, server: &RenderServer) -> Result<(), RenderError> {
        let Some(now) = height_field(world, node) else { return Ok(()) };
        let Some((new, old)) = now.height_field().zip(self.shown.height_field()) else { return Ok(()) };
        match new.changes_since(old) {
            Some(mut runs) => runs.try_for_each(|run| {
                let (positions, normals): (Vec<_>, Vec<_>) =
                    run.clone().map(|at| (new.point(at), new.normal(at))).unzip();
                server.update_mesh(self.mesh, run.start, MeshData::Positions(&positions))?;
                server.update_mesh(self.mesh, run.start, MeshData::Normals(&normals))
            })?,
            None => server.replace_mesh(self.mesh, new.mesh())?,
        }
        self.shown = now;
        Ok(())
    }
}
