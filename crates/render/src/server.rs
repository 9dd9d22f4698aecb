//! The render server, with its calls on textures, meshes, materials, shaders and environments.

use std::ops::Range;
use std::sync::Arc;

use ridge_data::{CameraDesc, Invalid, MaterialDesc, MeshDesc, Panorama, TextureDesc};
use ridge_data::{
    CameraHandle, EnvironmentHandle, MaterialHandle, MeshHandle, ShaderHandle, TextureHandle, ViewportHandle,
};
use ridge_handle::{LeakReport, Usage};

use crate::environment::Cubemap;
use crate::error::{RenderError, Result};
use crate::limits::Limits;
use crate::mesh::{EditableMesh, MeshData};
use crate::objects::RenderObjects;
use crate::shader;
use crate::stage::Stage;
use crate::texture::{EditableImage, TextureContent};
use crate::viewport::ViewportDesc;

/// The objects that a [`Renderer`](crate::Renderer) draws. Clones are the same server, and any thread may call it.
///
/// A call returns its handle at once; the GPU sees the change in the next frame. Anything may be freed while a frame
/// or another object uses it: frames in flight keep what they need, and each description says what is drawn after.
#[derive(Clone)]
pub struct RenderServer {
    pub(crate) objects: Arc<RenderObjects>,
}

/// The two calls that every kind of shared resource has.
macro_rules! resources {
    ($($noun:literal in $store:ident: $handle:ty, $free:ident, $label:ident, $after:literal;)+) => {$(
        #[doc = concat!("Frees ", $noun, ". ", $after)]
        pub fn $free(&self, handle: $handle) -> Result<()> {
            self.objects.$store.remove(handle)
        }

        #[doc = concat!("Names ", $noun, " in errors and reports.")]
        pub fn $label(&self, handle: $handle, label: impl Into<Arc<str>>) -> Result<()> {
            Ok(self.objects.$store.table.set_label(handle, label)?)
        }
    )+};
}

/// What one method gives for each table.
macro_rules! of_each_table {
    ($server:expr, $method:ident) => {{
        let RenderObjects { textures, meshes, materials, shaders, environments, .. } = &*$server.objects;
        let stage = match $server.objects.stage.lock() {
            Ok(stage) => stage,
            Err(error) => panic!("{}: {error}", stringify!($method)),
        };
        [
            textures.table.$method(),
            meshes.table.$method(),
            materials.table.$method(),
            shaders.table.$method(),
            environments.table.$method(),
            stage.instances.$method(),
            stage.skeletons.$method(),
            stage.lights.$method(),
            stage.camera_tables().cameras.$method(),
            stage.camera_tables().viewports.$method(),
        ]
    }};
}

impl RenderServer {
    pub(crate) fn new(limits: Limits) -> Self {
        Self { objects: Arc::new(RenderObjects::new(limits)) }
    }

    /// The most that the device takes.
    pub fn limits(&self) -> Limits {
        self.objects.limits
    }

    /// Locks the instances, skeletons, lights, cameras and viewports, for one call or for many.
    ///
    /// It waits while another thread holds a [`Stage`]. If this thread holds one, the second refuses every call with
    /// the error of [`RenderServer::try_stage`].
    #[inline]
    pub fn stage(&self) -> Stage<'_> {
        Stage { guard: self.objects.stage.lock_unless_held(), objects: &self.objects }
    }

    /// [`RenderServer::stage`], but it fails at once if this thread already holds a [`Stage`].
    #[inline]
    pub fn try_stage(&self) -> Result<Stage<'_>> {
        Ok(Stage { guard: Some(self.objects.stage.lock()?), objects: &self.objects })
    }

    /// A camera as the latest call left it. This never waits for a [`Stage`], whichever thread holds one.
    pub fn camera(&self, camera: CameraHandle) -> Result<CameraDesc> {
        Ok(self.objects.stage.read_camera_tables(|tables| tables.cameras.get(camera).copied())?)
    }

    /// A viewport as the latest call left it. This never waits for a [`Stage`], whichever thread holds one.
    pub fn viewport(&self, viewport: ViewportHandle) -> Result<ViewportDesc> {
        Ok(self.objects.stage.read_camera_tables(|tables| tables.viewports.get(viewport).copied())?)
    }

    resources! {
        "a texture" in textures: TextureHandle, free_texture, label_texture, "Materials that use it lose that map.";
        "a mesh" in meshes: MeshHandle, free_mesh, label_mesh, "Its instances draw nothing.";
        "a material" in materials: MaterialHandle, free_material, label_material, "Its instances get the default one.";
        "a shader" in shaders: ShaderHandle, free_shader, label_shader, "Its materials are drawn without it.";
        "an environment" in environments: EnvironmentHandle, free_environment, label_environment,
            "Its viewports get the default one.";
    }

    /// Makes a texture from an image.
    #[track_caller]
    pub fn create_texture(&self, desc: TextureDesc) -> Result<TextureHandle> {
        self.objects.textures.insert(self.checked_image(desc)?)
    }

    /// Gives a texture another image, of any size. Every material that uses it follows.
    pub fn replace_texture(&self, texture: TextureHandle, desc: TextureDesc) -> Result<()> {
        self.objects.textures.replace(texture, self.checked_image(desc)?)
    }

    /// Overwrites some columns and rows of a texture with RGBA. Only those, and their mipmaps, are uploaded.
    pub fn update_texture(
        &self,
        texture: TextureHandle,
        columns: Range<usize>,
        rows: Range<usize>,
        rgba: &[u8],
    ) -> Result<()> {
        self.objects.textures.edit(texture, |content| {
            let TextureContent::Image(image) = content else {
                return Err(Invalid(format!("{texture:?} is a target, which only viewports write")).into());
            };
            Ok(image.write([columns, rows], rgba)?)
        })
    }

    /// Makes a texture for viewports to draw on. Materials can use it, and it can be read back as an image.
    #[track_caller]
    pub fn create_target(&self, width: u32, height: u32) -> Result<TextureHandle> {
        self.objects.limits.check_texture_size(width, height)?;
        self.objects.textures.insert(TextureContent::Target([width, height]))
    }

    /// Makes a texture a target of this size. What was drawn on it is lost.
    pub fn resize_target(&self, texture: TextureHandle, width: u32, height: u32) -> Result<()> {
        self.objects.limits.check_texture_size(width, height)?;
        self.objects.textures.replace(texture, TextureContent::Target([width, height]))
    }

    /// Makes a mesh. A shared description is not copied until the mesh is edited.
    #[track_caller]
    pub fn create_mesh(&self, desc: impl Into<Arc<MeshDesc>>) -> Result<MeshHandle> {
        self.objects.meshes.insert(EditableMesh::new(desc.into(), &self.objects.limits)?)
    }

    /// Rebuilds a mesh, at any size and with any attributes.
    pub fn replace_mesh(&self, mesh: MeshHandle, desc: impl Into<Arc<MeshDesc>>) -> Result<()> {
        self.objects.meshes.replace(mesh, EditableMesh::new(desc.into(), &self.objects.limits)?)
    }

    /// Overwrites one attribute, or the indices, from the element `first` on. Only that range is uploaded.
    pub fn update_mesh(&self, mesh: MeshHandle, first: usize, data: MeshData) -> Result<()> {
        self.objects
            .meshes
            .edit(mesh, |content| content.update(first, data).map_err(|cause| self.mesh_error(mesh, cause)))
    }

    /// Changes how many vertices and indices a mesh has, keeping what fits. New ones are zero, and new colours white.
    ///
    /// It is an error if an index that stays would point past the last vertex.
    pub fn resize_mesh(&self, mesh: MeshHandle, vertices: usize, indices: Option<usize>) -> Result<()> {
        self.objects.meshes.edit(mesh, |content| {
            content.resize(vertices, indices, &self.objects.limits).map_err(|cause| self.mesh_error(mesh, cause))
        })
    }

    /// A mesh as it now is. While this is held, an edit copies the mesh.
    pub fn mesh(&self, mesh: MeshHandle) -> Result<Arc<MeshDesc>> {
        self.objects.meshes.read(mesh, |content| content.desc.clone())
    }

    /// Makes a material.
    #[track_caller]
    pub fn create_material(&self, desc: MaterialDesc) -> Result<MaterialHandle> {
        self.objects.materials.insert(self.checked_material(desc)?)
    }

    /// A material's description.
    pub fn material(&self, material: MaterialHandle) -> Result<MaterialDesc> {
        self.objects.materials.read(material, Clone::clone)
    }

    /// Gives a material another description. Every instance that uses it follows.
    pub fn replace_material(&self, material: MaterialHandle, desc: MaterialDesc) -> Result<()> {
        self.objects.materials.replace(material, self.checked_material(desc)?)
    }

    /// Compiles WGSL for [`MaterialDesc::shader`]. It defines one function, which may change any of the surface:
    ///
    /// ```wgsl
    /// fn shade(surface: ptr<function, Surface>, at: Fragment) {
    ///     (*surface).emissive = at.parameters[0].rgb * step(0.5, fract(at.position.y - at.time));
    /// }
    /// ```
    ///
    /// `Surface` has `base_color`, `metallic`, `roughness`, `normal`, `emissive`, `occlusion` and the layers of
    /// [`MaterialDesc`]. `Fragment` has `position` and `to_eye` in world space, `uv`, `uv1`, `time` and `parameters`.
    /// The material's maps are `map_0` to `map_11` with `sampler_0` to `sampler_11`, in the order of
    /// [`MapKind`](ridge_data::MapKind).
    #[track_caller]
    pub fn create_shader(&self, wgsl: &str) -> Result<ShaderHandle> {
        self.objects.shaders.insert(shader::compile(wgsl)?)
    }

    /// Gives a shader new WGSL. If that does not compile, the old stays.
    pub fn replace_shader(&self, shader: ShaderHandle, wgsl: &str) -> Result<()> {
        self.objects.shaders.replace(shader, shader::compile(wgsl)?)
    }

    /// Makes a sky and its light from a panorama. The filtering is done here, on the calling thread.
    #[track_caller]
    pub fn create_environment(&self, panorama: &Panorama) -> Result<EnvironmentHandle> {
        self.objects.environments.insert(Cubemap::from_panorama(panorama)?)
    }

    /// Gives an environment another panorama.
    pub fn replace_environment(&self, environment: EnvironmentHandle, panorama: &Panorama) -> Result<()> {
        self.objects.environments.replace(environment, Cubemap::from_panorama(panorama)?)
    }

    /// The use of each table.
    ///
    /// # Panics
    ///
    /// If this thread holds a [`Stage`].
    pub fn usage(&self) -> Vec<Usage> {
        of_each_table!(self, usage).into()
    }

    /// Everything that is still alive.
    ///
    /// # Panics
    ///
    /// If this thread holds a [`Stage`].
    pub fn leaks(&self) -> LeakReport {
        of_each_table!(self, leaks).into_iter().collect()
    }

    /// Puts a mesh's handle and label in front of an error about it.
    fn mesh_error(&self, mesh: MeshHandle, cause: Invalid) -> RenderError {
        let name = match self.objects.meshes.table.label(mesh) {
            Some(label) => format!("{mesh:?} {label:?}"),
            None => format!("{mesh:?}"),
        };
        cause.within(name).into()
    }

    fn checked_image(&self, desc: TextureDesc) -> Result<TextureContent> {
        self.objects.limits.check_texture_size(desc.width, desc.height)?;
        Ok(TextureContent::Image(EditableImage::new(desc)?))
    }

    fn checked_material(&self, desc: MaterialDesc) -> Result<MaterialDesc> {
        desc.check()?;
        for map in desc.maps.values() {
            self.objects.textures.check(map.texture)?;
        }
        if let Some(shader) = desc.shader {
            self.objects.shaders.check(shader)?;
        }
        Ok(desc)
    }
}
