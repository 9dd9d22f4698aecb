//! From parsed sections to a scene. Arrays are checked here, and the rest when the scene becomes a template.

use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;
use ridge_data::stored::Record;
use ridge_data::{ContentHash, Invalid, MapKind, Panorama, TextureDesc, require};
use ridge_physics::{Geometry, SOLVER_TAG};

use super::arrays::ArrayReader;
use super::sections::SceneAdditions;
use super::sections::{GeometriesRecord, GeometryRecord, MeshesRecord, PanoramaRecord, SceneSections, TextureRecord};
use crate::error::{Context, Result};
use crate::records::{NodeDataRecord, NodeLookRecord};
use crate::scene::{Primitive, Scene, SceneNode};

pub(super) struct SceneReader<'a> {
    /// The length of the file's body.
    pub body_bytes: usize,
    pub with_textures: bool,
    /// Looks up geometry that the file does not hold.
    pub external_geometry: &'a dyn Fn(ContentHash) -> Option<Geometry>,
    /// Called after each mesh and each geometry. An error stops the reading.
    pub finish_step: &'a dyn Fn() -> Result<()>,
}

impl SceneReader<'_> {
    /// Fills in a scene that has only its name.
    pub fn read(&self, sections: SceneSections, mut scene: Scene) -> Result<Scene> {
        let mut arrays = sections.arrays;
        scene.meshes = self.meshes(&sections.meshes, &sections.additions, &mut arrays)?;
        let embedded = self.geometries(sections.geometry, &mut arrays)?;
        let find_geometry = |hash| embedded.get(&hash).cloned().or_else(|| (self.external_geometry)(hash));
        sections.scene.thaw_into(&mut scene, find_geometry)?;
        apply_node_looks(&mut scene.nodes, &sections.node_looks)?;
        apply_node_data(&mut scene.nodes, &sections.node_data)?;
        scene.materials = sections.materials.thaw();
        scene.skins = sections.skins.thaw();
        scene.variants = sections.variants.thaw();
        scene.navigation = sections.navigation.thaw();
        scene.warnings = sections.warnings;
        apply_additions(&mut scene, &sections.additions)?;
        if let Some(stage) = &sections.stage {
            scene.stage = stage.thaw();
        }
        if self.with_textures {
            scene.textures = self.textures(&sections.textures, &mut arrays)?;
            if let Some(record) = &sections.environment {
                scene.stage.environment = Some(panorama(record, &mut arrays).within(|| "its environment")?.into());
            }
        } else {
            for material in &mut scene.materials {
                material.maps.clear();
            }
        }
        Ok(scene)
    }

    fn meshes(
        &self,
        record: &MeshesRecord,
        additions: &SceneAdditions,
        arrays: &mut ArrayReader,
    ) -> Result<Vec<Vec<Primitive>>> {
        if let Some((&last, _)) = additions.deformations.last_key_value() {
            require!(last < record.distinct.len(), BadFile, "it is damaged: mesh {last} does not exist");
        }
        let mut distinct = Vec::new();
        for (index, mesh) in record.distinct.iter().enumerate() {
            let deformation = additions.deformations.get(&index);
            distinct.push(Arc::new(arrays.mesh(mesh, deformation).within(|| format!("mesh {index}"))?));
            (self.finish_step)()?;
        }
        let mut meshes = Vec::new();
        for stored in &record.primitives {
            let mut primitives = Vec::new();
            for primitive in stored {
                let missing = || Invalid::bad_file(format!("mesh {} does not exist", primitive.mesh));
                let mesh = distinct.get(primitive.mesh).ok_or_else(missing)?.clone();
                primitives.push(Primitive { mesh, material: primitive.material });
            }
            meshes.push(primitives);
        }
        Ok(meshes)
    }

    fn geometries(
        &self,
        record: GeometriesRecord,
        arrays: &mut ArrayReader,
    ) -> Result<BTreeMap<ContentHash, Geometry>> {
        let mut by_hash = BTreeMap::new();
        for (index, GeometryRecord { shape, structure }) in record.geometries.into_iter().enumerate() {
            let structure = if record.solver_tag == SOLVER_TAG { arrays.share(&structure)? } else { Bytes::new() };
            let geometry = Geometry::with_structure(shape.thaw(), &structure).within(|| format!("geometry {index}"))?;
            by_hash.insert(geometry.hash(), geometry);
            (self.finish_step)()?;
        }
        Ok(by_hash)
    }

    fn textures(&self, records: &[TextureRecord], arrays: &mut ArrayReader) -> Result<Vec<TextureDesc>> {
        // Textures that share the file's bytes keep all of it in memory, so they do only if they are most of it.
        let level_bytes = records.iter().flat_map(|texture| &texture.levels).map(|range| range.len());
        let share = level_bytes.fold(0, usize::saturating_add) > self.body_bytes / 4 * 3;
        let mut textures = Vec::new();
        for (index, record) in records.iter().enumerate() {
            let mut levels = Vec::new();
            for range in &record.levels {
                levels.push(if share { arrays.share(range)? } else { arrays.copy::<u8>(range)?.into() });
            }
            let color_space = record.color_space.thaw();
            let texture = TextureDesc { width: record.width, height: record.height, color_space, levels };
            texture.check().within(|| format!("texture {index}"))?;
            textures.push(texture);
        }
        Ok(textures)
    }
}

fn panorama(record: &PanoramaRecord, arrays: &mut ArrayReader) -> Result<Panorama> {
    let panorama = Panorama { width: record.width, pixels: arrays.copy(&record.pixels)? };
    panorama.check()?;
    Ok(panorama)
}

fn apply_node_looks(nodes: &mut [SceneNode], records: &[NodeLookRecord]) -> Result<()> {
    check_one_per_node(records.len(), nodes.len(), "looks")?;
    for (node, record) in nodes.iter_mut().zip(records) {
        node.index = record.index;
        node.mesh = record.mesh;
        node.skin = record.skin;
        node.weights = record.weights.clone();
        node.light = record.light.thaw();
        node.camera = record.camera.thaw();
    }
    Ok(())
}

fn apply_node_data(nodes: &mut [SceneNode], records: &[Option<NodeDataRecord>]) -> Result<()> {
    check_one_per_node(records.len(), nodes.len(), "data")?;
    for (node, record) in nodes.iter_mut().zip(records) {
        node.data = record.thaw();
    }
    Ok(())
}

/// Applies all but the deformations, which are read with their meshes.
fn apply_additions(scene: &mut Scene, additions: &SceneAdditions) -> Result<()> {
    let missing = |what: &str| Invalid::bad_file(format!("it is damaged: it refers to {what} that does not exist"));
    for &node in &additions.hidden_nodes {
        scene.nodes.get_mut(node as usize).ok_or_else(|| missing("a hidden node"))?.hidden = true;
    }
    for &(node, aspect) in &additions.camera_aspects {
        let camera = scene.nodes.get_mut(node as usize).and_then(|node| node.camera.as_mut());
        camera.ok_or_else(|| missing("a camera"))?.aspect = Some(aspect);
    }
    for (material, kind) in &additions.nearest_mipmaps {
        let kind: MapKind = kind.thaw();
        let map = scene.materials.get_mut(*material).and_then(|material| material.maps.get_mut(&kind));
        map.ok_or_else(|| missing("a map"))?.sampler.nearest_mipmap = true;
    }
    for record in &additions.surfaces {
        let collider = scene.nodes.get_mut(record.node).and_then(|node| node.colliders.get_mut(record.collider));
        record.features.apply_to(&mut collider.ok_or_else(|| missing("a collider"))?.desc);
    }
    scene.look_channels = additions.look_channels.thaw();
    Ok(())
}

fn check_one_per_node(records: usize, nodes: usize, what: &str) -> Result<()> {
    require!(records == 0 || records == nodes, BadFile, "it is damaged: it has {nodes} nodes and {what} for {records}");
    Ok(())
}
