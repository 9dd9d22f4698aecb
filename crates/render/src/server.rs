use crate::viewport::ViewportDesc;
use ridge_data::{CameraDesc, CameraHandle, ViewportHandle};
use std::ops::Range;
use std::sync::Arc;

use ridge_data::{EnvironmentHandle, MaterialHandle, MeshHandle, ShaderHandle, TextureHandle};
use ridge_data::{MaterialDesc, MeshDesc, Panorama, TextureDesc, kind, require};
use ridge_handle::{LeakReport, Usage};

use crate::environment::Cubemap;
use crate::mesh::Mesh;
use crate::stage_lock::StageLock;
use crate::store::Store;
use crate::{MeshData, Result, Stage, shader};

/// The most that the device takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Pixels along a side of a texture.
    pub texture_side: u32,
    /// Bytes in one mesh.
    pub mesh_bytes: u64,
    /// Bytes in the morph targets of one mesh.
    pub morph_bytes: u64,
    /// Live instances.
    pub instances: usize,
}

pub(crate) enum Texture {
    /// With the regions that the GPU has yet to see, or `None` for all of it.
    Image(TextureDesc, Option<Vec<[Range<usize>; 2]>>),
    Target([u32; 2]),
}

/// More pending regions than this become the one that holds them all.
const MAX_REGIONS: usize = 32;

pub(crate) struct Shared {
    pub limits: Limits,
    pub textures: Store<Texture, kind::Texture>,
    pub meshes: Store<Mesh, kind::Mesh>,
    pub materials: Store<MaterialDesc, kind::Material>,
    pub shaders: Store<String, kind::Shader>,
    pub environments: Store<Cubemap, kind::Environment>,
    pub stage: StageLock,
}

/// The objects that a [`Renderer`](crate::Renderer) draws. Clones are the same server, and any thread may call it.
///
/// A call returns its handle at once; the GPU sees the change in the next frame. Anything may be freed while a frame
/// or another object uses it: frames in flight keep what they need, and each description says what is drawn after.
#[derive(Clone)]
pub struct RenderServer(pub(crate) Arc<Shared>);

/// The two calls that every kind of shared resource has.
macro_rules! resources {
    ($($noun:literal in $store:ident: $handle:ty, $free:ident, $label:ident, $after:literal;)+) => {$(
        #[doc = concat!("Frees ", $noun, ". ", $after)]
        pub fn $free(&self, handle: $handle) -> Result<()> {
            self.0.$store.remove(handle)
        }

        #[doc = concat!("Names ", $noun, " in errors and reports.")]
        pub fn $label(&self, handle: $handle, label: impl Into<Arc<str>>) -> Result<()> {
            Ok(self.0.$store.table.set_label(handle, label)?)
        }
    )+};
}

/// What one method gives for each table.
macro_rules! of_each_table {
    ($server:expr, $method:ident) => {{
        let Shared { textures, meshes, materials, shaders, environments, .. } = &*$server.0;
        let stage = match $server.0.stage.lock() {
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
        let (textures, meshes, materials, shaders, environments) = Default::default();
        let stage = StageLock::new();
        Self(Arc::new(Shared { limits, textures, meshes, materials, shaders, environments, stage }))
    }

    /// The most that the device takes.
    pub fn limits(&self) -> Limits {
        self.0.limits
    }

    /// Locks the instances, skeletons, lights, cameras and viewports, for one call or for many.
    ///
    /// It waits while another thread holds a [`Stage`]. If this thread holds one, the second refuses every call with the
    /// error of [`RenderServer::try_stage`].
    #[inline]
    pub fn stage(&self) -> Stage<'_> {
        Stage { guard: self.0.stage.lock().ok(), shared: &self.0 }
    }

    /// [`RenderServer::stage`], but it fails at once if this thread already holds a [`Stage`].
    #[inline]
    pub fn try_stage(&self) -> Result<Stage<'_>> {
        Ok(Stage { guard: Some(self.0.stage.lock()?), shared: &self.0 })
    }

    /// A camera as the latest call left it. This never waits for a [`Stage`], whichever thread holds one.
    pub fn camera(&self, camera: CameraHandle) -> Result<CameraDesc> {
        Ok(self.0.stage.read_camera_tables(|tables| tables.cameras.get(camera).copied())?)
    }

    /// A viewport as the latest call left it. This never waits for a [`Stage`], whichever thread holds one.
    pub fn viewport(&self, viewport: ViewportHandle) -> Result<ViewportDesc> {
        Ok(self.0.stage.read_camera_tables(|tables| tables.viewports.get(viewport).copied())?)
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
        self.0.textures.insert(self.image(desc)?)
    }

    /// Gives a texture another image, of any size. Every material that uses it follows.
    pub fn replace_texture(&self, texture: TextureHandle, desc: TextureDesc) -> Result<()> {
        self.0.textures.replace(texture, self.image(desc)?)
    }

    /// Overwrites some columns and rows of a texture with RGBA. Only those, and their mipmaps, are uploaded.
    pub fn update_texture(
        &self,
        texture: TextureHandle,
        columns: Range<usize>,
        rows: Range<usize>,
        rgba: &[u8],
    ) -> Result<()> {
        self.0.textures.edit(texture, |content| {
            let Texture::Image(desc, pending) = content else {
                return Err(ridge_data::Invalid(format!("{texture:?} is a target, which only viewports write")).into());
            };
            let region = [columns, rows];
            desc.write(&region, rgba)?;
            if let Some(regions) = pending.as_mut().filter(|regions| !regions.contains(&region)) {
                regions.push(region);
                if regions.len() > MAX_REGIONS {
                    let span = |a: &Range<usize>, b: &Range<usize>| a.start.min(b.start)..a.end.max(b.end);
                    *regions =
                        regions.drain(..).reduce(|a, b| [span(&a[0], &b[0]), span(&a[1], &b[1])]).into_iter().collect();
                }
            }
            Ok(())
        })
    }

    /// Makes a texture for viewports to draw on. Materials can use it, and it can be read back as an image.
    #[track_caller]
    pub fn create_target(&self, width: u32, height: u32) -> Result<TextureHandle> {
        self.check_size(width, height)?;
        self.0.textures.insert(Texture::Target([width, height]))
    }

    /// Makes a texture a target of this size. What was drawn on it is lost.
    pub fn resize_target(&self, texture: TextureHandle, width: u32, height: u32) -> Result<()> {
        self.check_size(width, height)?;
        self.0.textures.replace(texture, Texture::Target([width, height]))
    }

    /// Makes a mesh. A shared description is not copied until the mesh is edited.
    #[track_caller]
    pub fn create_mesh(&self, desc: impl Into<Arc<MeshDesc>>) -> Result<MeshHandle> {
        self.0.meshes.insert(Mesh::new(desc.into(), &self.0.limits)?)
    }

    /// Rebuilds a mesh, at any size and with any attributes.
    pub fn replace_mesh(&self, mesh: MeshHandle, desc: impl Into<Arc<MeshDesc>>) -> Result<()> {
        self.0.meshes.replace(mesh, Mesh::new(desc.into(), &self.0.limits)?)
    }

    /// Overwrites one attribute, or the indices, from the element `first` on. Only that range is uploaded.
    pub fn update_mesh(&self, mesh: MeshHandle, first: usize, data: MeshData) -> Result<()> {
        self.0.meshes.edit(mesh, |content| content.update(first, data).map_err(|cause| self.in_mesh(mesh, cause)))
    }

    /// Changes how many vertices and indices a mesh has, keeping what fits. New ones are zero, and new colours white.
    ///
    /// It is an error if an index that stays would point past the last vertex.
    pub fn resize_mesh(&self, mesh: MeshHandle, vertices: usize, indices: Option<usize>) -> Result<()> {
        self.0.meshes.edit(mesh, |content| {
            content.resize(vertices, indices, &self.0.limits).map_err(|cause| self.in_mesh(mesh, cause))
        })
    }

    /// A mesh as it now is. While this is held, an edit copies the mesh.
    pub fn mesh(&self, mesh: MeshHandle) -> Result<Arc<MeshDesc>> {
        self.0.meshes.read(mesh, |content| content.desc.clone())
    }

    /// Makes a material.
    #[track_caller]
    pub fn create_material(&self, desc: MaterialDesc) -> Result<MaterialHandle> {
        self.0.materials.insert(self.checked_material(desc)?)
    }

    /// A material's description.
    pub fn material(&self, material: MaterialHandle) -> Result<MaterialDesc> {
        self.0.materials.read(material, Clone::clone)
    }

    /// Gives a material another description. Every instance that uses it follows.
    pub fn replace_material(&self, material: MaterialHandle, desc: MaterialDesc) -> Result<()> {
        self.0.materials.replace(material, self.checked_material(desc)?)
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
        self.0.shaders.insert(shader::compile(wgsl)?)
    }

    /// Gives a shader new WGSL. If that does not compile, the old stays.
    pub fn replace_shader(&self, shader: ShaderHandle, wgsl: &str) -> Result<()> {
        self.0.shaders.replace(shader, shader::compile(wgsl)?)
    }

    /// Makes a sky and its light from a panorama. The filtering is done here, on the calling thread.
    #[track_caller]
    pub fn create_environment(&self, panorama: &Panorama) -> Result<EnvironmentHandle> {
        self.0.environments.insert(Cubemap::from_panorama(panorama)?)
    }

    /// Gives an environment another panorama.
    pub fn replace_environment(&self, environment: EnvironmentHandle, panorama: &Panorama) -> Result<()> {
        self.0.environments.replace(environment, Cubemap::from_panorama(panorama)?)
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

    fn in_mesh(&self, mesh: MeshHandle, cause: ridge_data::Invalid) -> crate::RenderError {
        let label = self.0.meshes.table.label(mesh).map(|label| format!(" {label:?}")).unwrap_or_default();
        ridge_data::Invalid(format!("{mesh:?}{label}: {cause}")).into()
    }

    fn check_size(&self, width: u32, height: u32) -> Result<()> {
        let most = self.0.limits.texture_side;
        let fits = [width, height].iter().all(|side| (1..=most).contains(side));
        require!(fits, "a texture is {width} × {height}, and the device takes from 1 to {most} pixels a side");
        Ok(())
    }

    fn image(&self, desc: TextureDesc) -> Result<Texture> {
        self.check_size(desc.width, desc.height)?;
        desc.check()?;
        Ok(Texture::Image(desc, None))
    }

    fn checked_material(&self, desc: MaterialDesc) -> Result<MaterialDesc> {
        desc.check()?;
        desc.maps.values().try_for_each(|map| self.0.textures.check(map.texture))?;
        desc.shader.map_or(Ok(()), |shader| self.0.shaders.check(shader)).map(|()| desc)
    }
}
