//! A world's navigation mesh, drawn over it.

use ridge3d::nav::{Bake, NavMesh};
use ridge3d::render::{InstanceDesc, RenderServer};
use ridge3d::{AlphaMode, MaterialDesc, MeshDesc, MeshHandle, Result, Topology, Vec3, Vec4, World};

const GROUND_COLOR: Vec3 = Vec3::new(0.0, 0.45, 0.9);
/// Regions take these colours in turn.
const REGION_COLORS: [Vec3; 3] = [Vec3::new(1.0, 0.4, 0.0), Vec3::new(0.8, 0.0, 0.8), Vec3::new(0.2, 0.8, 0.0)];
const OUTLINE_COLOR: Vec4 = Vec4::new(0.0, 0.03, 0.1, 0.8);

enum OverlayState {
    Hidden,
    Baking(Bake),
    Shown,
}

pub struct NavOverlay {
    ground: MeshHandle,
    outlines: MeshHandle,
    state: OverlayState,
}

impl NavOverlay {
    pub fn new(server: &RenderServer) -> Result<Self> {
        let translucent =
            MaterialDesc { unlit: true, double_sided: true, alpha: AlphaMode::Blend, ..Default::default() };
        let material = server.create_material(translucent)?;
        let ground = server.create_mesh(MeshDesc::default())?;
        let outlines = server.create_mesh(MeshDesc::default())?;
        for mesh in [ground, outlines] {
            server.stage().create_instance(InstanceDesc::new(mesh, material))?;
        }
        Ok(Self { ground, outlines, state: OverlayState::Hidden })
    }

    /// Has the next update find the mesh again, as after a reload.
    pub fn refresh(&mut self) {
        self.state = OverlayState::Hidden;
    }

    /// Shows the mesh of the world's first map, or else that of a compiled scene, or else one that it bakes for the
    /// default agent. While it bakes, it returns how many tiles are done of how many.
    pub fn update(&mut self, wanted: bool, world: &World, server: &RenderServer) -> Result<Option<ridge3d::Progress>> {
        if !wanted {
            self.hide(server)?;
            return Ok(None);
        }
        // After an error the state stays `Shown`, so that the error is not repeated in every frame.
        match std::mem::replace(&mut self.state, OverlayState::Shown) {
            OverlayState::Hidden => self.show(world, server)?,
            OverlayState::Baking(bake) if bake.is_finished() => self.draw(&bake.wait()?, server)?,
            unchanged => self.state = unchanged,
        }
        Ok(if let OverlayState::Baking(bake) = &self.state { Some(bake.progress()) } else { None })
    }

    fn hide(&mut self, server: &RenderServer) -> Result<()> {
        if !matches!(self.state, OverlayState::Hidden) {
            self.state = OverlayState::Hidden;
            server.replace_mesh(self.ground, MeshDesc::default())?;
            server.replace_mesh(self.outlines, MeshDesc::default())?;
        }
        Ok(())
    }

    fn show(&mut self, world: &World, server: &RenderServer) -> Result<()> {
        if let Some(mesh) = world.nav().maps().find_map(|map| world.nav().mesh(map).ok()) {
            return self.draw(mesh, server);
        }
        for node in world.nodes() {
            if let Some((template, _)) = world.source(node)?
                && let Some(compiled) = template.navigation.first()
            {
                return self.draw(&NavMesh::new(compiled.clone())?, server);
            }
        }
        self.state = OverlayState::Baking(world.bake_nav(Default::default())?);
        Ok(())
    }

    fn draw(&self, mesh: &NavMesh, server: &RenderServer) -> Result<()> {
        let desc = mesh.desc();
        let lift = Vec3::Y * desc.step / 8.0;
        let mut ground = MeshDesc { topology: Topology::Triangles, ..Default::default() };
        let mut outlines = MeshDesc { topology: Topology::Lines, ..Default::default() };
        for (index, polygon) in desc.polygons.iter().enumerate() {
            let color =
                polygon.region.map_or(GROUND_COLOR, |region| REGION_COLORS[usize::from(region) % REGION_COLORS.len()]);
            ground.positions.extend(mesh.triangles(index).flatten().map(|corner| corner + lift));
            ground.colors.resize(ground.positions.len(), color.extend(0.45));
            for (&from, &to) in polygon.corners.iter().zip(polygon.corners.iter().cycle().skip(1)) {
                outlines.positions.extend([from, to].map(|end| desc.vertices[end as usize] + lift * 1.5));
            }
        }
        outlines.colors = vec![OUTLINE_COLOR; outlines.positions.len()];
        server.replace_mesh(self.ground, ground)?;
        server.replace_mesh(self.outlines, outlines)?;
        Ok(())
    }
}
