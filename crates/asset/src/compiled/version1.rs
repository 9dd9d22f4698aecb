//! The migration from version 1, whose body is the arrays, then a [`Manifest`] in postcard, and last the manifest's
//! offset as 8 bytes.

use bytes::Bytes;
use ridge_data::Invalid;
use ridge_data::stored::descriptions::NavMeshDescRecord;
use serde::Deserialize;

use super::arrays::ArrayReader;
use super::sections::{GeometriesRecord, MeshesRecord, PanoramaRecord, SceneSections, TextureRecord};
use crate::bare::BareScene;
use crate::error::Result;
use crate::records::{MaterialRecord, NodeDataRecord, NodeLookRecord, SkinRecord, StageRecord, VariantRecord};

#[derive(Deserialize)]
struct Manifest {
    scene: BareScene,
    nodes: Vec<(NodeLookRecord, Option<NodeDataRecord>)>,
    meshes: MeshesRecord,
    materials: Vec<MaterialRecord>,
    textures: Vec<TextureRecord>,
    skins: Vec<SkinRecord>,
    variants: Vec<VariantRecord>,
    stage: StageRecord,
    environment: Option<PanoramaRecord>,
    navigation: Vec<NavMeshDescRecord>,
    warnings: Vec<String>,
    geometry: GeometriesRecord,
}

pub(super) fn read(body: &Bytes) -> Result<SceneSections> {
    let (arrays, manifest) = split(body).ok_or_else(|| Invalid::bad_file("it is damaged: it has no manifest"))?;
    let manifest: Manifest = postcard::from_bytes(manifest)
        .map_err(|cause| Invalid::bad_file(format!("it is damaged: its manifest cannot be read: {cause}")))?;
    let (node_looks, node_data) = manifest.nodes.into_iter().unzip();
    Ok(SceneSections {
        scene: manifest.scene,
        node_data,
        arrays: ArrayReader::new(body.slice_ref(arrays)),
        node_looks,
        meshes: manifest.meshes,
        materials: manifest.materials,
        textures: manifest.textures,
        skins: manifest.skins,
        variants: manifest.variants,
        stage: Some(manifest.stage),
        environment: manifest.environment,
        navigation: manifest.navigation,
        warnings: manifest.warnings,
        geometry: manifest.geometry,
        additions: Default::default(),
    })
}

/// The arrays and the manifest.
fn split(body: &[u8]) -> Option<(&[u8], &[u8])> {
    let (rest, offset) = body.split_last_chunk()?;
    rest.split_at_checked(usize::try_from(u64::from_le_bytes(*offset)).ok()?)
}
