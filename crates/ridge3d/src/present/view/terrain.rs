//! Drawing a node's height field as it now is, so that the picture follows digging, rollbacks and loads.

use ridge_render::{MeshData, RenderError, RenderServer};

use crate::{MeshHandle, NodeHandle, ShapeDesc, Vec3, World};

pub(super) struct TerrainMesh {
    pub mesh: MeshHandle,
    /// A height field, in the node's space.
    shown: ShapeDesc,
}

/// The first height field of a node, without the scale that its colliders have taken on.
fn height_field(world: &World, node: NodeHandle) -> Option<ShapeDesc> {
    let (colliders, scale) = world.observe().node(node).ok()?.colliders();
    let physics = world.physics();
    let mut shapes =
        colliders.iter().filter_map(|&collider| physics.shape(physics.collider_shape(collider).ok()?).ok());
    let desc = shapes.find(|shape| shape.is_height_field())?.to_desc();
    Some(desc.scaled(ShapeDesc::usable_scale(scale).unwrap_or(Vec3::ONE).recip()))
}

impl TerrainMesh {
    /// `None` if the node has no height field.
    pub fn new(world: &World, node: NodeHandle, server: &RenderServer) -> Result<Option<Self>, RenderError> {
        let Some(shown) = height_field(world, node) else { return Ok(None) };
        let mesh = shown.height_field().map(|field| server.create_mesh(field.mesh())).transpose()?;
        Ok(mesh.map(|mesh| Self { mesh, shown }))
    }

    /// Only the vertices that have changed are written.
    pub fn follow(&mut self, world: &World, node: NodeHandle, server: &RenderServer) -> Result<(), RenderError> {
        let Some(now) = height_field(world, node) else { return Ok(()) };
        let Some((new, old)) = now.height_field().zip(self.shown.height_field()) else { return Ok(()) };
        match new.changes_since(old) {
            Some(runs) => {
                for run in runs {
                    let positions: Vec<_> = run.clone().map(|index| new.point(index)).collect();
                    let normals: Vec<_> = run.clone().map(|index| new.normal(index)).collect();
                    server.update_mesh(self.mesh, run.start, MeshData::Positions(&positions))?;
                    server.update_mesh(self.mesh, run.start, MeshData::Normals(&normals))?;
                }
            }
            None => server.replace_mesh(self.mesh, new.mesh())?,
        }
        self.shown = now;
        Ok(())
    }
}
