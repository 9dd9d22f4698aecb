//! How a save says which template each spawn has, and how a load finds those again.

use std::collections::BTreeMap;

use ridge_asset::{BareScene, Bytes, Template};
use ridge_data::{ContentHash, Invalid, kind};
use ridge_handle::Table;
use ridge_physics::Geometry;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::spawning::Spawn;

/// The name only chooses among templates that simulate alike and look different.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct TemplateName {
    pub hash: ContentHash,
    name: String,
}

impl TemplateName {
    pub fn of(template: &Template) -> Self {
        Self { hash: template.hash(), name: template.name.to_string() }
    }
}

/// The scenes that were made in code and have something to show. No file could bring their looks back.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Homemade {
    /// Each with its name, as from [`Template::pack`].
    scenes: Vec<(String, Bytes)>,
    /// For each spawn in slot order, its place in `scenes`.
    places: Vec<Option<usize>>,
}

impl Homemade {
    pub fn holds(template: &Template) -> bool {
        !template.from_file && template.has_looks()
    }

    /// Equal scenes are stored once, so that the bytes do not depend on which spawns share a template.
    pub fn of(spawns: &Table<Spawn, kind::Spawn>) -> Self {
        let (mut scenes, mut by_identity, mut by_content) = (Vec::new(), BTreeMap::new(), BTreeMap::new());
        let mut store = |template: &Template| {
            let packed = Bytes::from(template.pack());
            *by_content.entry((template.name.clone(), ContentHash::of_bytes(&packed))).or_insert_with(|| {
                scenes.push((template.name.to_string(), packed));
                scenes.len() - 1
            })
        };
        let place = |(_, Spawn { template, .. }): (_, &Spawn)| {
            *by_identity.entry(template.identity()).or_insert_with(|| Self::holds(template).then(|| store(template)))
        };
        Self { places: spawns.iter().map(place).collect(), scenes }
    }
}

/// Gives each spawn its template: one of those `known` if that fits, and otherwise one from the save.
pub(super) fn resolve(
    spawns: &Table<Spawn<TemplateName>, kind::Spawn>,
    (mut bare, homemade): (BTreeMap<ContentHash, BareScene>, Homemade),
    known: &[Template],
    geometry: impl Fn(ContentHash) -> Option<Geometry>,
) -> Result<Table<Spawn, kind::Spawn>> {
    // The first of equals wins.
    let mut by_hash: BTreeMap<_, _> = known.iter().rev().map(|known| (known.hash(), known.clone())).collect();
    let by_name: BTreeMap<_, _> = known.iter().rev().map(|known| ((known.hash(), &*known.name), known)).collect();
    let packable = known.iter().rev().filter(|known| !homemade.scenes.is_empty() && Homemade::holds(known));
    let by_content: BTreeMap<_, _> =
        packable.map(|known| ((&*known.name, ContentHash::of_bytes(&known.pack())), known)).collect();
    let unpack =
        |(name, packed): &(String, Bytes)| match by_content.get(&(name.as_str(), ContentHash::of_bytes(packed))) {
            Some(&known) => Ok(known.clone()),
            None => Template::unpack(name, packed.clone(), &geometry)
                .or_else(|_| Template::unpack_v1(name, packed.clone(), &geometry))
                .map_err(|cause| Invalid(format!("its scene {name:?}: {cause}"))),
        };
    let (unpacked, mut places) =
        (homemade.scenes.iter().map(unpack).collect::<Result<Vec<_>, _>>()?, homemade.places.iter());
    spawns.try_map(|_, spawn| {
        let TemplateName { hash, name } = &spawn.template;
        let missing = || Invalid(format!("its scene {name:?} is missing, or has changed: its hash was {hash}"));
        if let Some(&Some(place)) = places.next() {
            let template = unpacked.get(place).filter(|found| found.hash() == *hash);
            return Ok(spawn.with_template(template.ok_or_else(missing)?.clone()));
        }
        if let Some(scene) = bare.remove(hash).filter(|_| !by_hash.contains_key(hash)) {
            let template = scene.into_template(name, &geometry)?;
            by_hash.insert(template.hash(), template);
        }
        let template = by_name.get(&(*hash, name.as_str())).copied().or(by_hash.get(hash));
        Ok(spawn.with_template(template.ok_or_else(missing)?.clone()))
    })
}
