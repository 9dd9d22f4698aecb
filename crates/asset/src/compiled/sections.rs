//! The sections of a stored scene. Their tags and the layouts of their records never change.
//!
//! To store something new, add a field to [`SceneSections`] and a line to its `read`, fill it in `write.rs` and apply
//! it in `read.rs`. A file that lacks the section reads it as its default.

use std::collections::BTreeMap;

use bytes::Bytes;
use ridge_data::stored::Sections;
use ridge_data::stored::descriptions::{NavMeshDescRecord, ShapeDescRecord};
use serde::{Deserialize, Serialize};

use super::arrays::{ArrayRange, ArrayReader};
use crate::bare::{BareScene, SceneSurfaceRecord};
use crate::error::Result;
use crate::records::{ColorSpaceRecord, MaterialRecord, MeshRecord, NodeDataRecord, NodeLookRecord};
use crate::records::{DeformationRecord, LookChannelRecord, MapKindRecord, SkinRecord, StageRecord, VariantRecord};

pub(super) mod tag {
    pub const SCENE: &str = "scene";
    pub const NODE_DATA: &str = "node data";
    pub const ARRAYS: &str = "arrays";
    pub const NODE_LOOKS: &str = "node looks";
    pub const MESHES: &str = "meshes";
    pub const MATERIALS: &str = "materials";
    pub const TEXTURES: &str = "textures";
    pub const SKINS: &str = "skins";
    pub const VARIANTS: &str = "variants";
    pub const STAGE: &str = "stage";
    pub const ENVIRONMENT: &str = "environment";
    pub const NAVIGATION: &str = "navigation";
    pub const WARNINGS: &str = "warnings";
    pub const GEOMETRY: &str = "geometry";
    pub const HIDDEN_NODES: &str = "hidden nodes";
    pub const DEFORMATIONS: &str = "deformations";
    pub const CAMERA_ASPECTS: &str = "camera aspects";
    pub const NEAREST_MIPMAPS: &str = "nearest mipmaps";
    pub const LOOK_CHANNELS: &str = "look channels";
    pub const SURFACES: &str = "surfaces";
}

/// A stored scene that has been parsed, but not checked.
pub(super) struct SceneSections {
    pub scene: BareScene,
    /// One for each node, or none at all.
    pub node_data: Vec<Option<NodeDataRecord>>,
    pub arrays: ArrayReader,
    /// One for each node, or none at all.
    pub node_looks: Vec<NodeLookRecord>,
    pub meshes: MeshesRecord,
    pub materials: Vec<MaterialRecord>,
    pub textures: Vec<TextureRecord>,
    pub skins: Vec<SkinRecord>,
    pub variants: Vec<VariantRecord>,
    pub stage: Option<StageRecord>,
    pub environment: Option<PanoramaRecord>,
    pub navigation: Vec<NavMeshDescRecord>,
    pub warnings: Vec<String>,
    pub geometry: GeometriesRecord,
    pub additions: SceneAdditions,
}

/// The sections that add to the records of the others. Each is written only if it has something in it.
#[derive(Default)]
pub(super) struct SceneAdditions {
    pub hidden_nodes: Vec<u32>,
    /// By the index of a mesh in [`MeshesRecord::distinct`].
    pub deformations: BTreeMap<usize, DeformationRecord<ArrayRange>>,
    /// Each node whose camera has an aspect, with that.
    pub camera_aspects: Vec<(u32, f32)>,
    /// Each map that reads only the nearest mipmap, by the index of its material.
    pub nearest_mipmaps: Vec<(usize, MapKindRecord)>,
    pub look_channels: Vec<LookChannelRecord>,
    pub surfaces: Vec<SceneSurfaceRecord>,
}

impl SceneSections {
    /// Parses the body of a file of the current version. The arrays share its memory.
    pub fn read(body: &Bytes) -> Result<Self> {
        let mut sections = Sections::new(body)?;
        let parsed = Self {
            scene: sections.record(tag::SCENE)?,
            node_data: sections.optional(tag::NODE_DATA)?.unwrap_or_default(),
            arrays: ArrayReader::new(body.slice_ref(sections.bytes(tag::ARRAYS).unwrap_or_default())),
            node_looks: sections.optional(tag::NODE_LOOKS)?.unwrap_or_default(),
            meshes: sections.optional(tag::MESHES)?.unwrap_or_default(),
            materials: sections.optional(tag::MATERIALS)?.unwrap_or_default(),
            textures: sections.optional(tag::TEXTURES)?.unwrap_or_default(),
            skins: sections.optional(tag::SKINS)?.unwrap_or_default(),
            variants: sections.optional(tag::VARIANTS)?.unwrap_or_default(),
            stage: sections.optional(tag::STAGE)?,
            environment: sections.optional(tag::ENVIRONMENT)?,
            navigation: sections.optional(tag::NAVIGATION)?.unwrap_or_default(),
            warnings: sections.optional(tag::WARNINGS)?.unwrap_or_default(),
            geometry: sections.optional(tag::GEOMETRY)?.unwrap_or_default(),
            additions: SceneAdditions {
                hidden_nodes: sections.optional(tag::HIDDEN_NODES)?.unwrap_or_default(),
                deformations: sections.optional(tag::DEFORMATIONS)?.unwrap_or_default(),
                camera_aspects: sections.optional(tag::CAMERA_ASPECTS)?.unwrap_or_default(),
                nearest_mipmaps: sections.optional(tag::NEAREST_MIPMAPS)?.unwrap_or_default(),
                look_channels: sections.optional(tag::LOOK_CHANNELS)?.unwrap_or_default(),
                surfaces: sections.optional(tag::SURFACES)?.unwrap_or_default(),
            },
        };
        sections.finish()?;
        Ok(parsed)
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct MeshesRecord {
    /// Each mesh is stored once, however many primitives share it.
    pub distinct: Vec<MeshRecord<ArrayRange>>,
    /// The scene's [meshes](crate::Scene::meshes).
    pub primitives: Vec<Vec<PrimitiveRecord>>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct PrimitiveRecord {
    /// An index into [`MeshesRecord::distinct`].
    pub mesh: usize,
    pub material: usize,
}

#[derive(Serialize, Deserialize)]
pub(super) struct TextureRecord {
    pub width: u32,
    pub height: u32,
    pub color_space: ColorSpaceRecord,
    pub levels: Vec<ArrayRange>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct PanoramaRecord {
    pub width: u32,
    pub pixels: ArrayRange,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct GeometriesRecord {
    /// The solver that built the structures. Any other leaves them unread and builds its own.
    pub solver_tag: String,
    pub geometries: Vec<GeometryRecord>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct GeometryRecord {
    pub shape: ShapeDescRecord,
    pub structure: ArrayRange,
}
