//! The objects of one server, which its calls write and its renderer reads.

use ridge_data::{MaterialDesc, kind};

use crate::environment::Cubemap;
use crate::limits::Limits;
use crate::mesh::EditableMesh;
use crate::stage_lock::StageLock;
use crate::store::ResourceStore;
use crate::texture::TextureContent;

pub(crate) struct RenderObjects {
    pub limits: Limits,
    pub textures: ResourceStore<TextureContent, kind::Texture>,
    pub meshes: ResourceStore<EditableMesh, kind::Mesh>,
    pub materials: ResourceStore<MaterialDesc, kind::Material>,
    /// Each shader is the WGSL of a whole module.
    pub shaders: ResourceStore<String, kind::Shader>,
    pub environments: ResourceStore<Cubemap, kind::Environment>,
    pub stage: StageLock,
}

impl RenderObjects {
    pub fn new(limits: Limits) -> Self {
        Self {
            limits,
            textures: ResourceStore::new(),
            meshes: ResourceStore::new(),
            materials: ResourceStore::new(),
            shaders: ResourceStore::new(),
            environments: ResourceStore::new(),
            stage: StageLock::new(),
        }
    }
}
