//! The navigation server's sections, and its meshes. They are left out while it has never been used, so that a build
//! without navigation opens the save.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use ridge_data::stored::descriptions::NavMeshDescRecord;
use ridge_data::stored::{Record, SectionWriter, Sections};
use ridge_data::{ContentHash, NavMeshDesc};
use ridge_nav::{NavMesh, NavServer, SavedNav};
use serde::{Deserialize, Serialize};

use super::{Differ, LoadContext, SpawnedScenes, StoredPart};
use crate::Result;
use crate::persist::scenes::KnownScenes;

pub const EMBEDDED_SECTION: &str = "nav.meshes";
const NAMED_SECTION: &str = "nav.named_meshes";

/// A mesh that is in a compiled scene, with what it takes to go on with that scene's next.
#[derive(Serialize, Deserialize)]
struct NamedMeshRecord {
    hash: ContentHash,
    scene: String,
    index: usize,
    regions: Vec<String>,
}

pub struct SavedNavigation {
    server: SavedNav,
    embedded: Vec<NavMeshDescRecord>,
    named: Vec<NamedMeshRecord>,
}

impl StoredPart for NavServer {
    type Saved = SavedNavigation;

    fn write(&self, file: &mut SectionWriter, scenes: &SpawnedScenes) -> Result<()> {
        if self.checksum() == 0 {
            return Ok(());
        }
        let mut in_use: BTreeMap<_, _> = meshes(self).map(|mesh| (mesh.hash(), mesh.desc())).collect();
        let mut named = Vec::new();
        for template in scenes.named() {
            for (index, desc) in template.navigation.iter().enumerate() {
                let hash = NavMesh::hash_of(desc);
                if in_use.remove(&hash).is_some() {
                    named.push(NamedMeshRecord {
                        hash,
                        scene: template.name.to_string(),
                        index,
                        regions: desc.regions.clone(),
                    });
                }
            }
        }
        self.save().write(file);
        file.record(EMBEDDED_SECTION, &in_use.into_values().map(NavMeshDescRecord::freeze).collect::<Vec<_>>());
        file.record(NAMED_SECTION, &named);
        Ok(())
    }

    fn read(file: &mut Sections) -> Result<SavedNavigation> {
        Ok(SavedNavigation {
            server: SavedNav::read(file)?,
            embedded: file.optional(EMBEDDED_SECTION)?.unwrap_or_default(),
            named: file.optional(NAMED_SECTION)?.unwrap_or_default(),
        })
    }

    fn load(SavedNavigation { mut server, embedded, named }: SavedNavigation, context: &LoadContext) -> Result<Self> {
        let in_templates = context.known.all().iter().flat_map(|template| template.navigation.iter().cloned());
        let descs = embedded.iter().map(Record::<Arc<NavMeshDesc>>::thaw).chain(in_templates);
        let descs = LazyCell::new(|| descs.map(|desc| (NavMesh::hash_of(&desc), desc)).collect::<BTreeMap<_, _>>());
        let mut built: BTreeMap<_, _> = meshes(&context.present.nav).map(|mesh| (mesh.hash(), mesh.clone())).collect();

        let mut substituted = Vec::new();
        for (map, hash) in server.meshes().collect::<Vec<_>>() {
            if built.contains_key(&hash) {
                continue;
            }
            if let Some(desc) = descs.get(&hash) {
                built.insert(hash, NavMesh::new(desc.clone())?);
            } else if let Some((old_regions, desc)) = successor(hash, &named, context) {
                let mesh = NavMesh::new(desc.clone())?;
                server.substitute_mesh(map, old_regions, &mesh)?;
                built.insert(mesh.hash(), mesh.clone());
                substituted.push((map, mesh));
            }
        }
        let mut nav = Self::load(server, context.tick, |hash| built.get(&hash).cloned())?;
        for (map, mesh) in substituted {
            nav.set_mesh(map, mesh)?;
        }
        Ok(nav)
    }

    fn compare(saves: [&SavedNavigation; 2], differ: &mut Differ) {
        SavedNav::compare(saves.map(|save| &save.server), differ);
    }
}

/// The mesh that a later version of a compiled scene has in place of one, and the names of the old one's regions.
fn successor<'a>(
    hash: ContentHash,
    named: &'a [NamedMeshRecord],
    context: &'a LoadContext,
) -> Option<(&'a [String], &'a Arc<NavMeshDesc>)> {
    if let Some(old) = named.iter().find(|named| named.hash == hash) {
        let desc =
            context.known.versions_of(&old.scene, false).find_map(|template| template.navigation.get(old.index))?;
        return Some((&old.regions, desc));
    }
    // Saves before version 4 do not say where a mesh was, so it is found only if there is just one.
    let scenes = context.scenes.iter().filter(|_| !context.known.exact);
    let mut descs = scenes
        .map(|scene| scene.successor.as_ref().unwrap_or(&scene.template))
        .flat_map(|template| &template.navigation);
    let desc = descs.next()?;
    descs.all(|other| Arc::ptr_eq(other, desc)).then_some((&desc.regions, desc))
}

/// Whether a map has a mesh that the game baked, and not one that comes with a scene.
pub fn has_own_mesh(nav: &NavServer, known: &KnownScenes) -> bool {
    let shipped: Vec<_> =
        known.all().iter().flat_map(|template| &template.navigation).map(|desc| NavMesh::hash_of(desc)).collect();
    meshes(nav).any(|mesh| !shipped.contains(&mesh.hash()))
}

fn meshes(nav: &NavServer) -> impl Iterator<Item = &NavMesh> {
    nav.maps().filter_map(|map| nav.mesh(map).ok())
}
