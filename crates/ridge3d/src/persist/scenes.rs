//! How a save says which template each spawn has, and how a load finds those again.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use ridge_asset::{BareScene, Bytes, Fit, SceneNode, Template};
use ridge_data::stored::{Record, SectionWriter, Sections};
use ridge_data::{ContentHash, Invalid, NodeHandle, SpawnHandle, records, require};
use serde::{Deserialize, Serialize};

use super::geometry::GeometryLibrary;
use super::migration;
use super::parts::SavedState;
use super::save::Geometries;
use crate::Result;
use crate::sim::reload::match_nodes;
use crate::sim::spawns::Spawns;

pub(super) const SECTION: &str = "scenes";
const FITS_SECTION: &str = "scenes.fits";

records! {
    pub(super) enum FitRecord for Fit { Mesh, Hull };
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct SavedScenes {
    pub scenes: Vec<SceneRecord>,
    /// For each spawn in slot order, its index in `scenes`.
    pub of_spawns: Vec<usize>,
    /// By index in `scenes`, how the game had fitted colliders. It is a section of its own.
    #[serde(skip)]
    fits: BTreeMap<usize, FitRecord>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct SceneRecord {
    pub name: String,
    pub hash: ContentHash,
    pub contents: SceneContents,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum SceneContents {
    /// It is in a file. Its outline is enough to tell what a later version has changed.
    Outline(Bytes),
    /// All that simulates, for use if the game does not have it.
    WithoutLooks(Bytes),
    /// It was made in code and has something to show, which no file could bring back.
    Whole(Bytes),
    /// The three as saves before version 4 had them. Their hash is that of the bare scene.
    OldName,
    OldBare(Bytes),
    OldWhole(Bytes),
}

/// The templates that are spawned in a world that is being saved.
pub(super) struct SpawnedScenes<'a> {
    spawns: &'a Spawns,
    geometries: Geometries,
    /// In order of first use.
    distinct: Vec<&'a Template>,
}

impl<'a> SpawnedScenes<'a> {
    pub fn new(spawns: &'a Spawns, geometries: Geometries) -> Self {
        Self { spawns, geometries, distinct: distinct_templates(spawns).collect() }
    }

    pub fn named(&self) -> impl Iterator<Item = &'a Template> {
        self.distinct.iter().copied().filter(|template| self.is_named(template))
    }

    /// The nodes of the spawns of those.
    pub fn nodes_of_named(&self) -> impl Iterator<Item = NodeHandle> {
        let named = self.spawns.table().iter().filter(|(_, spawn)| self.is_named(&spawn.template));
        named.flat_map(|(_, spawn)| spawn.nodes().iter().copied())
    }

    pub fn embedded(&self) -> impl Iterator<Item = &'a Template> {
        self.distinct.iter().copied().filter(|template| !self.is_named(template))
    }

    /// Equal scenes are stored once, so that the bytes do not depend on which spawns share a template.
    pub fn write(&self, file: &mut SectionWriter) {
        let mut scenes = Vec::new();
        let mut fits = BTreeMap::new();
        let mut by_content = BTreeMap::new();
        let mut by_identity = BTreeMap::new();
        for template in &self.distinct {
            let record =
                SceneRecord { name: template.name.to_string(), hash: template.hash(), contents: self.pack(template) };
            let index = *by_content.entry(record.clone()).or_insert_with(|| {
                scenes.push(record);
                scenes.len() - 1
            });
            if let Some(fit) = template.fit() {
                fits.insert(index, FitRecord::freeze(&fit));
            }
            by_identity.insert(template.identity(), index);
        }
        let of_spawns = self.spawns.table().iter().map(|(_, spawn)| by_identity[&spawn.template.identity()]).collect();
        let saved = SavedScenes { scenes, of_spawns, fits };
        file.record(SECTION, &saved);
        if !saved.fits.is_empty() {
            file.record(FITS_SECTION, &saved.fits);
        }
    }

    fn is_named(&self, template: &Template) -> bool {
        template.from_file && self.geometries == Geometries::Named
    }

    fn pack(&self, template: &Template) -> SceneContents {
        if self.is_named(template) {
            SceneContents::Outline(template.pack_outline().into())
        } else if is_stored_whole(template) {
            SceneContents::Whole(template.pack().into())
        } else {
            SceneContents::WithoutLooks(template.pack_without_looks().into())
        }
    }
}

fn distinct_templates(spawns: &Spawns) -> impl Iterator<Item = &Template> {
    let mut seen = BTreeSet::new();
    spawns.table().iter().map(|(_, spawn)| &spawn.template).filter(move |template| seen.insert(template.identity()))
}

fn is_stored_whole(template: &Template) -> bool {
    !template.from_file && template.has_looks()
}

/// The templates that a load can draw on: those that it was given, and then those that are spawned.
pub(super) struct KnownScenes {
    templates: Vec<Template>,
    given: usize,
    pub exact: bool,
    by_name: BTreeMap<String, Vec<usize>>,
}

impl KnownScenes {
    pub fn new(given: &[Template], present: &Spawns, exact: bool) -> Self {
        let templates: Vec<_> = given.iter().chain(distinct_templates(present)).cloned().collect();
        let mut by_name = BTreeMap::<_, Vec<_>>::new();
        for (index, template) in templates.iter().enumerate() {
            by_name.entry(template.name.to_string()).or_default().push(index);
        }
        Self { templates, given: given.len(), exact, by_name }
    }

    pub fn all(&self) -> &[Template] {
        &self.templates
    }

    fn has_file(&self, name: &str) -> bool {
        self.by_name.get(name).into_iter().flatten().any(|&index| self.templates[index].from_file)
    }

    fn was_given(&self, template: &Template) -> bool {
        self.templates[..self.given].iter().any(|given| given.identity() == template.identity())
    }

    /// Those that may be later versions of a scene. One that is only spawned counts if none of its name was given, and
    /// never with `only_given`.
    pub fn versions_of(&self, name: &str, only_given: bool) -> impl Iterator<Item = &Template> {
        let files = self.by_name.get(name).into_iter().flatten().filter(|&&index| self.templates[index].from_file);
        let any_given = files.clone().any(|&index| index < self.given);
        let limit = if only_given || any_given { self.given } else { self.templates.len() };
        files.filter(move |&&index| index < limit && !self.exact).map(|&index| &self.templates[index])
    }
}

/// Known templates by a hash of them. The first of equals wins.
struct ScenesByHash<'a>(BTreeMap<(ContentHash, Option<&'a str>), &'a Template>);

impl<'a> ScenesByHash<'a> {
    fn new(templates: impl Iterator<Item = &'a Template>, hash: impl Fn(&Template) -> ContentHash) -> Self {
        let mut map = BTreeMap::new();
        for template in templates {
            let hash = hash(template);
            map.entry((hash, Some(&*template.name))).or_insert(template);
            map.entry((hash, None)).or_insert(template);
        }
        Self(map)
    }

    fn with_name(&self, hash: ContentHash, name: &'a str) -> Option<&'a Template> {
        self.0.get(&(hash, Some(name))).copied()
    }

    fn with_any_name(&self, hash: ContentHash) -> Option<&'a Template> {
        self.0.get(&(hash, None)).copied()
    }
}

/// The template that a spawn of a save is loaded with.
#[derive(Clone)]
pub(super) struct ResolvedScene {
    pub template: Template,
    /// If its scene has changed, the version to go on with. `template` then only stands in for the one that is gone.
    pub successor: Option<Template>,
}

impl From<Template> for ResolvedScene {
    fn from(template: Template) -> Self {
        Self { template, successor: None }
    }
}

impl SavedScenes {
    pub fn read(file: &mut Sections) -> Result<Self> {
        Ok(Self { fits: file.optional(FITS_SECTION)?.unwrap_or_default(), ..file.record(SECTION)? })
    }

    /// Finds the template of each spawn, in slot order.
    pub fn resolve(
        &self,
        saved: &SavedState,
        known: &KnownScenes,
        geometry: &GeometryLibrary,
    ) -> Result<Vec<ResolvedScene>> {
        require!(self.of_spawns.len() == saved.spawns.len(), "it does not give each spawn a scene");
        let any = |wanted: fn(&SceneContents) -> bool| self.scenes.iter().any(|scene| wanted(&scene.contents));
        let has_whole = any(|contents| matches!(contents, SceneContents::Whole(_) | SceneContents::OldWhole(_)));
        let has_old = any(|contents| matches!(contents, SceneContents::OldName | SceneContents::OldBare(_)));
        let stored_whole = known.all().iter().filter(|template| has_whole && is_stored_whole(template));
        let resolver = SceneResolver {
            known,
            geometry,
            by_hash: ScenesByHash::new(known.all().iter(), Template::hash),
            by_looks: ScenesByHash::new(stored_whole, |template| ContentHash::of_bytes(&template.pack())),
            by_old_hash: ScenesByHash::new(known.all().iter().filter(|_| has_old), |template| {
                ContentHash::of(&template.bare())
            }),
        };

        let mut resolutions: Vec<Option<Resolution>> = vec![None; self.scenes.len()];
        let mut old_spawns = None;
        let mut of_spawns = Vec::with_capacity(self.of_spawns.len());
        for ((spawn, _), &index) in saved.spawns.iter().zip(&self.of_spawns) {
            let record =
                self.scenes.get(index).ok_or_else(|| Invalid(format!("the scene of {spawn:?} does not exist")))?;
            let resolution = match &mut resolutions[index] {
                Some(resolution) => resolution,
                unresolved => unresolved.insert(resolver.resolve(record, self.fits.get(&index).map(Record::thaw))?),
            };
            of_spawns.push(match resolution {
                Resolution::Found(scene) => scene.clone(),
                Resolution::NeedsReconstruction => {
                    let old_spawns = old_spawns.get_or_insert_with(|| migration::OldSpawns::new(saved));
                    resolver.reconstruct(record, spawn, old_spawns)?
                }
            });
        }
        Ok(of_spawns)
    }
}

struct SceneResolver<'a> {
    known: &'a KnownScenes,
    geometry: &'a GeometryLibrary,
    by_hash: ScenesByHash<'a>,
    by_looks: ScenesByHash<'a>,
    by_old_hash: ScenesByHash<'a>,
}

#[derive(Clone)]
enum Resolution {
    Found(ResolvedScene),
    /// An old save only names the scene, which has changed. What it was like has to be worked out for each spawn.
    NeedsReconstruction,
}

impl<'a> SceneResolver<'a> {
    /// `fit` is how the game had fitted colliders to the scene, if it had.
    fn resolve(&self, record: &'a SceneRecord, fit: Option<Fit>) -> Result<Resolution> {
        if let Some(template) = self.find_unchanged(record) {
            let successor = self.given_in_place_of(template)?;
            return Ok(Resolution::Found(ResolvedScene { template: template.clone(), successor }));
        }
        let name = &record.name;
        let in_scene = |cause: Invalid| cause.within(format_args!("its scene {name:?}"));
        let find = |hash| self.geometry.find(hash);
        Ok(Resolution::Found(match &record.contents {
            SceneContents::OldName => return Ok(Resolution::NeedsReconstruction),
            SceneContents::Outline(packed) => {
                let outline = Template::unpack(name, packed.clone(), |hash| self.geometry.find_or_placeholder(hash));
                let template = outline.map_err(in_scene)?;
                let successor = self.successor_of(&template, fit, false)?.ok_or_else(|| self.missing(record))?;
                ResolvedScene { template, successor: Some(successor) }
            }
            SceneContents::WithoutLooks(packed) => {
                let template = Template::unpack(name, packed.clone(), find).map_err(in_scene)?;
                ResolvedScene { successor: self.successor_of(&template, fit, true)?, template }
            }
            SceneContents::OldBare(bytes) => {
                let bare: BareScene = migration::decode(bytes)?;
                let template = bare.into_template(name, find).map_err(in_scene)?;
                match self.successor_of(&template, None, true)? {
                    Some(new) => {
                        ResolvedScene { template: migration::with_data_of(&template, &new)?, successor: Some(new) }
                    }
                    None => template.into(),
                }
            }
            SceneContents::Whole(packed) => Template::unpack(name, packed.clone(), find).map_err(in_scene)?.into(),
            SceneContents::OldWhole(packed) => {
                let template = Template::unpack_v1(name, packed.clone(), find).map_err(in_scene)?;
                let known = self.by_looks.with_name(ContentHash::of_bytes(&template.pack()), name);
                known.cloned().unwrap_or(template).into()
            }
        }))
    }

    /// A scene of another name stands for it only if there is no file of its own name, as when that was renamed.
    fn find_unchanged(&self, SceneRecord { name, hash, contents }: &'a SceneRecord) -> Option<&'a Template> {
        let by_hash = match contents {
            SceneContents::Outline(_) | SceneContents::WithoutLooks(_) => &self.by_hash,
            SceneContents::OldName | SceneContents::OldBare(_) => &self.by_old_hash,
            SceneContents::Whole(packed) => return self.by_looks.with_name(ContentHash::of_bytes(packed), name),
            SceneContents::OldWhole(_) => return None,
        };
        by_hash.with_name(*hash, name).or_else(|| by_hash.with_any_name(*hash).filter(|_| !self.known.has_file(name)))
    }

    /// A file that was given outranks one of its name that is only spawned, even if the save was made on that.
    fn given_in_place_of(&self, found: &Template) -> Result<Option<Template>> {
        if !found.from_file || self.known.was_given(found) {
            return Ok(None);
        }
        Ok(self.successor_of(found, found.fit(), true)?.filter(|given| given.hash() != found.hash()))
    }

    /// The later version of a scene, with colliders fitted to it as they were to the old one. `only_given` is for a
    /// scene that the load has in full, which gives way to no template that is only spawned.
    fn successor_of(&self, old: &Template, fit: Option<Fit>, only_given: bool) -> Result<Option<Template>> {
        let nodes_alike = |new: &Template| {
            let pairs = match_nodes(&old.nodes, &new.nodes).into_iter().zip(&new.nodes);
            let is_alike = |(old_index, node): &(Option<u32>, &SceneNode)| {
                old_index.is_some_and(|index| old.nodes[index as usize].colliders.len() == node.colliders.len())
            };
            pairs.filter(is_alike).count()
        };
        let versions = self.known.versions_of(&old.name, only_given);
        let Some(new) = first_best(versions, |new| (new.fit() == fit, nodes_alike(new))) else { return Ok(None) };
        Ok(Some(match fit {
            Some(fit) if new.fit().is_none() => new.with_colliders(fit).map_err(|cause| cause.within(&new.name))?,
            _ => new.clone(),
        }))
    }

    fn reconstruct(
        &self,
        record: &SceneRecord,
        spawn: SpawnHandle,
        old: &mut migration::OldSpawns,
    ) -> Result<ResolvedScene> {
        let versions = self.known.versions_of(&record.name, false);
        let saved_colliders = old.collider_count(spawn);
        let collider_count = |new: &Template| new.nodes.iter().map(|node| node.colliders.len()).sum::<usize>();
        let successor = first_best(versions, |new| Reverse(collider_count(new).abs_diff(saved_colliders)));
        let successor = successor.ok_or_else(|| self.missing(record))?;
        // An old save does not say that the game had fitted colliders, and a level without them has no floor.
        require!(
            saved_colliders == 0 || collider_count(successor) > 0,
            BadFile,
            "its scene {:?} had colliders and now has none: if they were fitted, load it with them",
            record.name
        );
        let template = old.reconstruct_template(spawn, successor, self.geometry.placeholder())?;
        Ok(ResolvedScene { template, successor: Some(successor.clone()) })
    }

    fn missing(&self, SceneRecord { name, hash, .. }: &SceneRecord) -> crate::Error {
        if self.known.by_name.contains_key(name) {
            Invalid::bad_file(format!("its scene {name:?} has changed: its hash was {hash}")).into()
        } else {
            let known: Vec<_> = self.known.by_name.keys().take(8).collect();
            let message =
                format!("its scene {name:?} is missing: give one of that name with the save; there are {known:?}");
            Invalid::not_found(message).into()
        }
    }
}

/// The first of the templates with the highest score.
fn first_best<'a, S: Ord>(
    templates: impl Iterator<Item = &'a Template>,
    score: impl Fn(&Template) -> S,
) -> Option<&'a Template> {
    templates.min_by_key(|template| Reverse(score(template)))
}
