//! A world's navigation mesh, drawn over it.

use ridge3d::nav::{Bake, NavMesh};
use ridge3d::render::{InstanceDesc, RenderServer};
use ridge3d::{AlphaMode, MaterialDesc, MeshDesc, MeshHandle, Result, Topology, Vec3, Vec4, World};

/// The colour of plain ground, and those of regions in turn.
const PLAIN: Vec3 = Vec3::new(0.0, 0.45, 0.9);
const REGIONS: [Vec3; 3] = [Vec3::new(1.0, 0.4, 0.0), Vec3::new(0.8, 0.0, 0.8), Vec3::new(0.2, 0.8, 0.0)];

enum State {
    Hidden,
    Baking(Bake),
    Shown,
}

pub struct NavOverlay {
    /// The ground, and the outlines of its polygons.
    meshes: [MeshHandle; 2],
    state: State,
}

impl NavOverlay {
    pub fn new(server: &RenderServer) -> Result<Self> {
        let glass = MaterialDesc { unlit: true, double_sided: true, alpha: AlphaMode::Blend, ..Default::default() };
        let (glass, blank) = (server.create_material(glass)?, || server.create_mesh(MeshDesc::default()));
        let meshes = [blank()?, blank()?];
        meshes.iter().try_for_each(|&mesh| server.stage().create_instance(InstanceDesc::new(mesh, glass)).map(drop))?;
        Ok(Self { meshes, state: State::Hidden })
    }

    /// Has it find its mesh again, as after a reload.
    pub fn refresh(&mut self) {
        self.state = State::Hidden;
    }

    /// Shows the mesh of the world's first map, or else that of a compiled scene, or else one that it bakes for the
    /// default agent. While it bakes, it returns how many tiles are done of how many.
    pub fn update(&mut self, wanted: bool, world: &World, server: &RenderServer) -> Result<Option<ridge3d::Progress>> {
        match std::mem::replace(&mut self.state, if wanted { State::Shown } else { State::Hidden }) {
            State::Hidden if wanted => {
                let compiled = world.nodes().find_map(|node| world.source(node).ok()??.0.navigation.first());
                match (world.nav().maps().find_map(|map| world.nav().mesh(map).ok()), compiled) {
                    (Some(mesh), _) => self.draw(mesh, server)?,
                    (_, Some(desc)) => self.draw(&NavMesh::new(desc.clone())?, server)?,
                    _ => self.state = State::Baking(world.bake_nav(Default::default())?),
                }
            }
            State::Baking(bake) if wanted && bake.is_finished() => self.draw(&bake.wait()?, server)?,
            State::Baking(bake) if wanted => self.state = State::Baking(bake),
            State::Baking(_) | State::Shown if !wanted => {
                self.meshes.iter().try_for_each(|&mesh| server.replace_mesh(mesh, MeshDesc::default()))?;
            }
            _ => {}
        }
        Ok(if let State::Baking(bake) = &self.state { Some(bake.progress()) } else { None })
    }

    fn draw(&self, mesh: &NavMesh, server: &RenderServer) -> Result<()> {
        let [mut ground, mut outlines] =
            [Topology::Triangles, Topology::Lines].map(|topology| MeshDesc { topology, ..Default::default() });
        let (desc, lift) = (mesh.desc(), Vec3::Y * mesh.desc().step / 8.0);
        for (at, polygon) in desc.polygons.iter().enumerate() {
            let color = polygon.region.map_or(PLAIN, |region| REGIONS[usize::from(region) % REGIONS.len()]);
            ground.positions.extend(mesh.triangles(at).flatten().map(|corner| corner + lift));
            ground.colors.resize(ground.positions.len(), color.extend(0.45));
            let sides = polygon.corners.iter().zip(polygon.corners.iter().cycle().skip(1));
            outlines
                .positions
                .extend(sides.flat_map(|(&from, &to)| [from, to]).map(|end| desc.vertices[end as usize] + lift * 1.5));
        }
        outlines.colors = vec![Vec4::new(0.0, 0.03, 0.1, 0.8); outlines.positions.len()];
        Ok(server.replace_mesh(self.meshes[0], ground).and(server.replace_mesh(self.meshes[1], outlines))?)
    }
}
