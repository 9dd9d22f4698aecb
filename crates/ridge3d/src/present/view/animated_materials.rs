//! Each spawn's own copies of the materials that its clips animate. All other materials are shared between spawns.

use ridge_render::{RenderError, RenderServer};
use rustc_hash::FxHashMap;

use super::refusals::best_effort;
use crate::{MaterialDesc, MaterialHandle, SpawnHandle};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct AnimatedMaterialKey {
    pub spawn: SpawnHandle,
    /// The identity of the spawn's template, which a reload changes.
    pub template: usize,
    /// The material's index in that.
    pub material: usize,
}

struct AnimatedMaterial {
    handle: MaterialHandle,
    /// What the server has.
    desc: MaterialDesc,
    /// How many primitives are drawn with it.
    users: usize,
}

pub(super) struct AnimatedMaterials {
    server: RenderServer,
    materials: FxHashMap<AnimatedMaterialKey, AnimatedMaterial>,
}

impl AnimatedMaterials {
    pub fn new(server: RenderServer) -> Self {
        Self { server, materials: FxHashMap::default() }
    }

    /// Counts one more user of a copy. The first makes it from `desc`.
    pub fn acquire(&mut self, key: AnimatedMaterialKey, desc: MaterialDesc) -> Result<MaterialHandle, RenderError> {
        if let Some(material) = self.materials.get_mut(&key) {
            material.users += 1;
            return Ok(material.handle);
        }
        let handle = self.server.create_material(desc.clone())?;
        self.materials.insert(key, AnimatedMaterial { handle, desc, users: 1 });
        Ok(handle)
    }

    /// Changes a copy that has been acquired. Nothing is uploaded while it stays the same.
    pub fn update(&mut self, key: AnimatedMaterialKey, desc: MaterialDesc) {
        let material = self.materials.get_mut(&key).expect("it was acquired");
        if material.desc != desc {
            best_effort(self.server.replace_material(material.handle, desc.clone()));
            material.desc = desc;
        }
    }

    pub fn release(&mut self, key: AnimatedMaterialKey) {
        let material = self.materials.get_mut(&key).expect("it was acquired");
        material.users -= 1;
        if material.users == 0 {
            best_effort(self.server.free_material(material.handle));
            self.materials.remove(&key);
        }
    }
}
