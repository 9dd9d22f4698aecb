//! Stored scenes: compiled files, and the packed scenes that saves embed.
//!
//! A compiled file is the header of [`ridge_data::stored`] and then tagged [sections]. A packed scene is the sections
//! alone, without the geometry, which the save stores once for all of its scenes.

mod arrays;
mod read;
mod sections;
mod version1;
mod write;

use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use ridge_data::stored::{Format, HEADER, SectionWriter};
use ridge_data::{Clip, ContentHash, Invalid, NavMeshDesc, require};
use ridge_physics::Geometry;

use crate::cache::ImportContext;
use crate::error::Result;
use crate::options::ImportOptions;
use crate::scene::Scene;
use crate::source::MAX_FILE_BYTES;
use crate::template::{SharedAssets, Template, TemplateData};
use read::SceneReader;
use sections::SceneSections;
use write::GeometryStorage;

pub(crate) const FORMAT: Format =
    Format { name: "compiled scene", magic: *b"RIDGESCN", version: 2, max_bytes: MAX_FILE_BYTES - HEADER as u64 };

impl Template {
    /// The scene as one file with nothing left to decode or build, which [`Assets::load`](crate::Assets::load) reads.
    /// It simulates and draws exactly as this does, and the same scene always gives the same bytes.
    pub fn compile(&self) -> Result<Vec<u8>, Invalid> {
        self.compile_with(self.navigation.clone())
    }

    /// [`Template::compile`] with these as its [navigation meshes](Scene::navigation).
    pub fn compile_with(&self, navigation: Vec<Arc<NavMeshDesc>>) -> Result<Vec<u8>, Invalid> {
        for (index, material) in self.materials.iter().enumerate() {
            require!(material.shader.is_none(), "material {index} has a shader, which is not stored");
        }
        for mesh in &navigation {
            mesh.check()?;
        }
        let mut writer = SectionWriter(vec![0; HEADER]);
        write::whole_scene(&mut writer, self, &navigation, GeometryStorage::Embedded);
        FORMAT.seal(&mut writer.0)?;
        Ok(writer.0)
    }

    /// The scene for a save to hold: a compiled one with no header and no geometry, and without its materials' shaders.
    pub fn pack(&self) -> Vec<u8> {
        let mut writer = SectionWriter::default();
        write::whole_scene(&mut writer, self, &self.navigation, GeometryStorage::ByHash);
        writer.0
    }

    /// [`Template::pack`] with only what simulates: the [bare scene](Scene::bare), each node's
    /// [data](crate::SceneNode::data), which nodes are [hidden](crate::SceneNode::hidden), and colliders' surfaces.
    pub fn pack_without_looks(&self) -> Vec<u8> {
        let mut writer = SectionWriter::default();
        write::simulation(&mut writer, self);
        writer.0
    }

    /// [`Template::pack_without_looks`] without the keyframes either: just enough to tell what a later version of the
    /// scene has changed.
    pub fn pack_outline(&self) -> Vec<u8> {
        let clips =
            self.clips.iter().map(|clip| Clip { duration: clip.duration, ..Clip::new(clip.name.clone(), Vec::new()) });
        let outline = Scene {
            nodes: self.nodes.clone(),
            clips: clips.collect(),
            joints: self.joints.clone(),
            systems: self.systems.clone(),
            ..Scene::default()
        };
        let mut writer = SectionWriter::default();
        write::simulation(&mut writer, &outline);
        writer.0
    }

    /// Reads what any of the `pack` calls gave, and checks all of it.
    pub fn unpack(
        name: &str,
        packed: Bytes,
        geometry: impl Fn(ContentHash) -> Option<Geometry>,
    ) -> Result<Self, Invalid> {
        unpack_sections(name, SceneSections::read(&packed)?, packed.len(), &geometry).map_err(Invalid::blame_file)
    }

    /// [`Template::unpack`] for a scene that was packed in version 1 of the format, as older saves hold them.
    pub fn unpack_v1(
        name: &str,
        packed: Bytes,
        geometry: impl Fn(ContentHash) -> Option<Geometry>,
    ) -> Result<Self, Invalid> {
        unpack_sections(name, version1::read(&packed)?, packed.len(), &geometry).map_err(Invalid::blame_file)
    }
}

fn unpack_sections(
    name: &str,
    sections: SceneSections,
    body_bytes: usize,
    external_geometry: &dyn Fn(ContentHash) -> Option<Geometry>,
) -> Result<Template> {
    require!(sections.geometry.geometries.is_empty(), BadFile, "it is damaged: a packed scene holds no geometry");
    let reader = SceneReader { body_bytes, with_textures: true, external_geometry, finish_step: &|| Ok(()) };
    let scene = reader.read(sections, Scene { name: name.into(), ..Scene::default() })?;
    Ok(Template(TemplateData::new(scene, SharedAssets::default())?.into()))
}

/// Loads a compiled file of any version.
pub(crate) fn import(
    context: &ImportContext,
    path: &Path,
    file: Bytes,
    options: &ImportOptions,
) -> Result<TemplateData> {
    if let Some(scene) = &options.scene {
        return Err(Invalid::not_found(format!("it has no scene {scene:?}: a compiled file has only one")));
    }
    let (version, body) = FORMAT.open(&file)?;
    let body = file.slice_ref(body);
    let sections = if version == 1 { version1::read(&body)? } else { SceneSections::read(&body)? };
    context.add_steps(sections.meshes.distinct.len() + sections.geometry.geometries.len());
    let reader = SceneReader {
        body_bytes: body.len(),
        with_textures: options.textures,
        external_geometry: &|_| None,
        finish_step: &|| context.finish_step(),
    };
    TemplateData::new(reader.read(sections, options.blank_scene(path))?, SharedAssets::default())
}
