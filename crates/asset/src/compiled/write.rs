//! From a scene to its sections.

use std::collections::BTreeMap;
use std::sync::Arc;

use bytemuck::cast_slice;
use ridge_data::stored::descriptions::NavMeshDescRecord;
use ridge_data::stored::{Record, SectionWriter};
use ridge_data::{NavMeshDesc, Panorama, TextureDesc};
use ridge_physics::SOLVER_TAG;
use serde::Serialize;

use super::arrays::ArrayWriter;
use super::sections::{GeometriesRecord, GeometryRecord, MeshesRecord, PanoramaRecord, PrimitiveRecord};
use super::sections::{TextureRecord, tag};
use crate::records::{DeformationRecord, LookChannelRecord, MapKindRecord, SkinRecord, StageRecord, VariantRecord};
use crate::records::{MaterialRecord, MeshRecord, NodeDataRecord, NodeLookRecord};
use crate::scene::{Primitive, Scene};

/// Whether a stored scene holds its colliders' geometry, or only the hashes of it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum GeometryStorage {
    Embedded,
    ByHash,
}

/// Writes what a simulation needs, apart from geometry.
pub(super) fn simulation(writer: &mut SectionWriter, scene: &Scene) {
    writer.record(tag::SCENE, &scene.bare());
    if scene.nodes.iter().any(|node| node.data.is_some()) {
        let data: Vec<Option<NodeDataRecord>> = scene.nodes.iter().map(|node| Record::freeze(&node.data)).collect();
        writer.record(tag::NODE_DATA, &data);
    }
    unless_empty(writer, tag::HIDDEN_NODES, &scene.hidden_nodes());
    unless_empty(writer, tag::SURFACES, &scene.surface_records());
}

fn unless_empty(writer: &mut SectionWriter, tag: &str, records: &[impl Serialize]) {
    if !records.is_empty() {
        writer.record(tag, &records);
    }
}

/// Writes every section, with `navigation` in place of the scene's own.
pub(super) fn whole_scene(
    writer: &mut SectionWriter,
    scene: &Scene,
    navigation: &[Arc<NavMeshDesc>],
    storage: GeometryStorage,
) {
    simulation(writer, scene);
    sections_with_arrays(writer, scene, storage);
    writer.record(tag::NODE_LOOKS, &Vec::<NodeLookRecord>::freeze(&scene.nodes));
    writer.record(tag::MATERIALS, &Vec::<MaterialRecord>::freeze(&scene.materials));
    writer.record(tag::SKINS, &Vec::<SkinRecord>::freeze(&scene.skins));
    writer.record(tag::VARIANTS, &Vec::<VariantRecord>::freeze(&scene.variants));
    writer.record(tag::STAGE, &StageRecord::freeze(&scene.stage));
    writer.record(tag::NAVIGATION, &navigation.iter().map(NavMeshDescRecord::freeze).collect::<Vec<_>>());
    writer.record(tag::WARNINGS, &scene.warnings);
    unless_empty(writer, tag::CAMERA_ASPECTS, &camera_aspects(scene));
    unless_empty(writer, tag::NEAREST_MIPMAPS, &nearest_mipmaps(scene));
    unless_empty(writer, tag::LOOK_CHANNELS, &Vec::<LookChannelRecord>::freeze(&scene.look_channels));
}

fn camera_aspects(scene: &Scene) -> Vec<(u32, f32)> {
    (0..).zip(&scene.nodes).filter_map(|(index, node)| Some((index, node.camera?.aspect?))).collect()
}

fn nearest_mipmaps(scene: &Scene) -> Vec<(usize, MapKindRecord)> {
    let mut maps = Vec::new();
    for (index, material) in scene.materials.iter().enumerate() {
        for (kind, map) in &material.maps {
            if map.sampler.nearest_mipmap {
                maps.push((index, Record::freeze(kind)));
            }
        }
    }
    maps
}

/// Writes the arrays straight into the file, and after them the records that say where each one is.
fn sections_with_arrays(writer: &mut SectionWriter, scene: &Scene, storage: GeometryStorage) {
    let mut records = SectionWriter::default();
    writer.section(tag::ARRAYS, |file| {
        let arrays = &mut ArrayWriter::new(file);
        write_meshes(&mut records, scene, arrays);
        records.record(tag::TEXTURES, &textures(scene, arrays));
        if let Some(Panorama { width, pixels }) = scene.stage.environment.as_deref() {
            let pixels = arrays.append(cast_slice(pixels));
            records.record(tag::ENVIRONMENT, &PanoramaRecord { width: *width, pixels });
        }
        if storage == GeometryStorage::Embedded {
            records.record(tag::GEOMETRY, &geometries(scene, arrays));
        }
    });
    writer.0.append(&mut records.0);
}

fn write_meshes(writer: &mut SectionWriter, scene: &Scene, arrays: &mut ArrayWriter) {
    let mut record = MeshesRecord::default();
    let mut deformations = BTreeMap::new();
    let mut index_by_address = BTreeMap::new();
    for primitives in &scene.meshes {
        let mut stored = Vec::new();
        for Primitive { mesh, material } in primitives {
            let index = *index_by_address.entry(Arc::as_ptr(mesh)).or_insert_with(|| {
                let index = record.distinct.len();
                record.distinct.push(MeshRecord::new(mesh, |array| arrays.append(array)));
                if let Some(deformation) = DeformationRecord::new(mesh, |array| arrays.append(array)) {
                    deformations.insert(index, deformation);
                }
                index
            });
            stored.push(PrimitiveRecord { mesh: index, material: *material });
        }
        record.primitives.push(stored);
    }
    writer.record(tag::MESHES, &record);
    if !deformations.is_empty() {
        writer.record(tag::DEFORMATIONS, &deformations);
    }
}

fn textures(scene: &Scene, arrays: &mut ArrayWriter) -> Vec<TextureRecord> {
    let mut records = Vec::new();
    for TextureDesc { width, height, color_space, levels } in &scene.textures {
        records.push(TextureRecord {
            width: *width,
            height: *height,
            color_space: Record::freeze(color_space),
            levels: levels.iter().map(|level| arrays.append(level)).collect(),
        });
    }
    records
}

/// Each geometry once, in order of hash.
fn geometries(scene: &Scene, arrays: &mut ArrayWriter) -> GeometriesRecord {
    let distinct: BTreeMap<_, _> = scene.geometries().map(|geometry| (geometry.hash(), geometry)).collect();
    let mut geometries = Vec::new();
    for geometry in distinct.into_values() {
        let structure = arrays.append(&geometry.structure());
        geometries.push(GeometryRecord { shape: Record::freeze(geometry.desc()), structure });
    }
    GeometriesRecord { solver_tag: SOLVER_TAG.into(), geometries }
}
