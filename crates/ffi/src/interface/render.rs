//! The calls for the view, and for meshes, materials and instances of the host's.

use ridge_data::{Invalid, require};
use ridge3d::render::{Background, InstanceDesc, MeshData, RenderServer};
use ridge3d::{
    AlphaMode, CameraDesc, InstanceHandle, LightDesc, MaterialHandle, MeshDesc, MeshHandle, NodeHandle, Projection,
};
use ridge3d::{Transform, Vec3, View};

use super::queries::Hit;
use super::window::{HostWindow, Window};
use crate::abi::{Flag, grouped, rows};
use crate::{Result, Runtime, enums, functions, structs};

enums! {
    /// Positions and normals have three numbers each, texture coordinates two, and colours four.
    Attribute { Positions, Normals, Uvs, Colors }
}

structs! {
    /// A point of view.
    Camera {
        eye: Vec3 = Vec3::Z * 5.0,
        target: Vec3,
        /// Vertical, in radians.
        fov: f32 = 0.8f32,
        near_clip: f32 = 0.1f32,
        far_clip: f32 = 1000f32,
    }
    /// How the picture is made.
    Look {
        exposure: f32 = 1f32,
        /// A factor on the light of the sky.
        environment_intensity: f32 = 1f32,
        /// Otherwise `background` is behind everything.
        sky: Flag = true,
        /// Linear RGB.
        background: Vec3,
        shadows: Flag = true,
        shadow_distance: f32 = 150f32,
        /// Samples in each pixel: 1, 2, 4, 8 or 16.
        msaa: u32 = 4u32,
        bloom: f32,
    }
    /// How a surface looks. Colours are linear RGB.
    MaterialDesc {
        color: Vec3 = Vec3::ONE,
        /// Below 1, it is blended.
        opacity: f32 = 1f32,
        metallic: f32,
        roughness: f32 = 0.5f32,
        emissive: Vec3,
        unlit: Flag,
        double_sided: Flag,
    }
}

impl From<MaterialDesc> for ridge3d::MaterialDesc {
    fn from(MaterialDesc { color, opacity, metallic, roughness, emissive, unlit, double_sided }: MaterialDesc) -> Self {
        let base_color = color.extend(opacity);
        let alpha = if opacity < 1.0 { AlphaMode::Blend } else { AlphaMode::Opaque };
        Self {
            base_color,
            alpha,
            metallic,
            roughness,
            emissive,
            unlit: unlit.get(),
            double_sided: double_sided.get(),
            ..Self::default()
        }
    }
}

fn opened(view: &mut Option<View>) -> Result<&mut View> {
    Ok(view.as_mut().ok_or_else(|| Invalid("no view is open: call open_offscreen or open_window first".into()))?)
}

impl Runtime {
    fn open_view(&mut self, make: impl FnOnce() -> Result<View>) -> Result {
        require!(self.view.is_none(), "a view is already open");
        self.view.insert(make()?).mirror().set_smoothing(self.feed.smoothing);
        Ok(())
    }

    fn render_server(&mut self) -> Result<&RenderServer> {
        Ok(opened(&mut self.view)?.renderer().server())
    }
}

functions! {
    /// Opens a view that draws on an image of this size.
    fn open_offscreen(ridge, width: u32, height: u32) {
        ridge.open_view(|| Ok(View::offscreen(width, height)?))?;
    }

    /// Opens a view that draws on a window of the host's, of this size in pixels.
    fn open_window(ridge, window: Window, width: u32, height: u32) {
        ridge.open_view(|| Ok(View::for_window(HostWindow::new(window)?, width, height)?))?;
    }

    /// Closes the view, if one is open, and frees its meshes, materials and instances.
    fn close_view(ridge) {
        ridge.view = None;
    }

    /// Tells the view the new size of its window, or gives its image another size.
    fn resize_view(ridge, width: u32, height: u32) {
        opened(&mut ridge.view)?.resize(width, height)?;
    }

    /// Sets the camera. Until this is called, the view frames what it first draws.
    fn set_camera(ridge, camera: Camera) {
        opened(&mut ridge.view)?.set_camera(CameraDesc {
            projection: Projection::Perspective { fov: camera.fov },
            near: camera.near_clip,
            far: camera.far_clip,
            ..CameraDesc::looking_at(camera.eye, camera.target)
        })?;
    }

    /// Sets the view's sun, by a vector that points at it. It starts at 3 lux.
    fn set_sun(ridge, towards: Vec3, lux: f32) {
        opened(&mut ridge.view)?.edit_sun(|sun| *sun = LightDesc::sun(towards, lux))?;
    }

    /// Sets how the picture is made.
    fn set_look(ridge, look: Look) {
        opened(&mut ridge.view)?.edit_viewport(|viewport| {
            viewport.exposure = look.exposure;
            viewport.environment_intensity = look.environment_intensity;
            viewport.shadows = look.shadows.get();
            viewport.shadow_distance = look.shadow_distance;
            viewport.msaa = look.msaa;
            viewport.bloom = look.bloom;
            viewport.background = if look.sky.get() { Background::Sky } else { Background::Color(look.background) };
        })?;
    }

    /// Applies the environment, sky, exposure and camera of the scene that a node is from.
    fn apply_stage(ridge, node: NodeHandle) {
        opened(&mut ridge.view)?.apply_stage(&ridge.world, node)?;
    }

    /// Multiplies the colour of a node's mesh, in the view only.
    fn set_tint(ridge, node: NodeHandle, color: Vec3) {
        ridge.world.name(node)?;
        opened(&mut ridge.view)?.mirror().set_tint(node, color.extend(1.0))?;
    }

    /// Draws the world. `blend` is how far to show things between the last two ticks; 1 is now.
    fn draw(ridge, blend: f32) {
        let view = opened(&mut ridge.view)?;
        view.follow(&ridge.world, blend)?;
        view.renderer().render()?;
    }

    /// Fills in the last frame of an offscreen view: four bytes of sRGB and alpha for each pixel, from the top left.
    fn read_image(ridge, pixels[size]: &mut [u8]) {
        let image = opened(&mut ridge.view)?.read_image()?;
        rows::<1, _>(pixels, image.rgba.len())?.as_flattened_mut().copy_from_slice(&image.rgba);
    }

    /// Writes the last frame of an offscreen view as a PNG file.
    fn save_image(ridge, path: &str) {
        opened(&mut ridge.view)?.read_image()?.save(path)?;
    }

    /// What the last frame drew at a pixel. The hit has only its node, which is zero for none, and its point.
    fn pick(ridge, x: u32, y: u32) -> Hit {
        match opened(&mut ridge.view)?.pick(x, y)? {
            Some((node, point)) => Hit { node: node.into(), point, ..Hit::default() },
            None => Hit::default(),
        }
    }

    /// Makes a mesh of triangles. All but the positions may be empty; with no normals it is shaded flat.
    fn create_mesh(
        ridge, positions[position_size]: &[f32], normals[normal_size]: &[f32], uvs[uv_size]: &[f32],
        colors[color_size]: &[f32], indices[index_count]: &[u32],
    ) -> MeshHandle {
        ridge.render_server()?.create_mesh(MeshDesc {
            positions: grouped(positions)?.into(),
            normals: grouped(normals)?.into(),
            uvs: [grouped(uvs)?.into(), Vec::new()],
            colors: grouped(colors)?.into(),
            indices: (!indices.is_empty()).then(|| indices.into()),
            ..MeshDesc::default()
        })?
    }

    /// Overwrites one attribute from the vertex `first` on. Only that range is uploaded.
    fn update_mesh(ridge, mesh: MeshHandle, attribute: Attribute, first: u32, numbers[size]: &[f32]) {
        let data = attribute.pick([
            grouped(numbers).map(MeshData::Positions),
            grouped(numbers).map(MeshData::Normals),
            grouped(numbers).map(MeshData::Uvs),
            grouped(numbers).map(MeshData::Colors),
        ])??;
        ridge.render_server()?.update_mesh(mesh, first as usize, data)?;
    }

    /// Overwrites the indices from `first` on.
    fn update_mesh_indices(ridge, mesh: MeshHandle, first: u32, indices[count]: &[u32]) {
        ridge.render_server()?.update_mesh(mesh, first as usize, MeshData::Indices(indices))?;
    }

    /// Changes how many vertices a mesh has and, if it has indices, how many of those. It keeps what fits.
    fn resize_mesh(ridge, mesh: MeshHandle, vertices: u32, indices: u32) {
        let server = ridge.render_server()?;
        let indexed = indices > 0 || server.mesh(mesh)?.indices.is_some();
        server.resize_mesh(mesh, vertices as usize, indexed.then_some(indices as usize))?;
    }

    /// Frees a mesh. Its instances draw nothing.
    fn free_mesh(ridge, mesh: MeshHandle) {
        ridge.render_server()?.free_mesh(mesh)?;
    }

    /// Makes a material.
    fn create_material(ridge, desc: MaterialDesc) -> MaterialHandle {
        ridge.render_server()?.create_material(desc.into())?
    }

    /// Gives a material another description.
    fn set_material_desc(ridge, material: MaterialHandle, desc: MaterialDesc) {
        ridge.render_server()?.replace_material(material, desc.into())?;
    }

    /// Frees a material. Its instances get the default one.
    fn free_material(ridge, material: MaterialHandle) {
        ridge.render_server()?.free_material(material)?;
    }

    /// Draws a mesh that is not in the world. With a node that is not zero, it follows that, in the node's space.
    fn create_instance(
        ridge, mesh: MeshHandle, material: MaterialHandle, transform: Transform, node: Option<NodeHandle>
    ) -> InstanceHandle {
        let desc = InstanceDesc { transform: transform.checked()?.matrix(), ..InstanceDesc::new(mesh, material) };
        match node {
            Some(node) => opened(&mut ridge.view)?.mirror().attach(node, desc)?,
            None => ridge.render_server()?.stage().create_instance(desc)?,
        }
    }

    /// Moves an instance that follows no node.
    fn move_instance(ridge, instance: InstanceHandle, transform: Transform) {
        ridge.render_server()?.stage().set_transform(instance, transform.checked()?.matrix())?;
    }

    /// Frees an instance.
    fn free_instance(ridge, instance: InstanceHandle) {
        opened(&mut ridge.view)?.mirror().detach(instance)?;
    }
}
