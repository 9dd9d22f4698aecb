//! The layout of old saves: records in postcard, one after another. Version 2 added navigation at the end, and version 3
//! the scenes made in code before that.

use std::collections::BTreeMap;

use ridge_asset::{BareScene, Bytes};
use ridge_data::stored::{FormatError, SectionWriter};
use ridge_data::{BodyHandle, ColliderHandle, ContentHash, JointHandle, NodeHandle, Vec3, kind};
use ridge_handle::Table;
use ridge_physics::SavedPhysics;
use serde::Deserialize;

use crate::persist::geometry::{self, GeometryRecords};
use crate::persist::parts::components::{self, ColumnRecord};
use crate::persist::parts::globals::{self, GlobalsRecord};
use crate::persist::parts::nodes::{self, BodyOriginRecord, NodeBodyRecord, NodePhysicsRecord, NodeRecord};
use crate::persist::parts::signals::{self, SignalRecord, SignalsRecord};
use crate::persist::parts::spawns::{self, SpawnRecord};
use crate::persist::scenes::{self, SavedScenes, SceneContents, SceneRecord};

type Result<T> = std::result::Result<T, FormatError>;

#[derive(Deserialize)]
struct OldSignal {
    _tick: u64,
    /// The index of the variant, which is always that of a signal.
    _sort: u32,
    name: String,
    point: Vec3,
    nodes: [Option<NodeHandle>; 2],
}

#[derive(Deserialize)]
struct OldNodePhysics {
    body: Option<BodyHandle>,
    follows: bool,
    colliders: Vec<ColliderHandle>,
    scale: Vec3,
    joints: Vec<JointHandle>,
}

#[derive(Deserialize)]
struct OldSceneName {
    hash: ContentHash,
    name: String,
}

#[derive(Default, Deserialize)]
struct OldWholeScenes {
    scenes: Vec<(String, Bytes)>,
    /// For each spawn in slot order, its index in `scenes`.
    of_spawns: Vec<Option<usize>>,
}

/// What tells one scene of a save from another.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum SceneKey<'a> {
    /// Its index among those that were made in code.
    Whole(usize),
    Named(ContentHash, &'a str),
}

/// The most that embedded scenes can come to, without their geometry.
const MAX_BARE_BYTES: u64 = 1 << 30;

pub fn sections_of(version: u32, mut body: &[u8]) -> Result<Vec<u8>> {
    let body = &mut body;
    let mut file = SectionWriter::default();
    file.record(globals::SECTION, &take::<GlobalsRecord>(body)?);
    file.record(signals::SECTION, &convert_signals(take(body)?));
    file.bytes("physics", take_bytes::<SavedPhysics>(body)?);
    file.record(nodes::SECTION, &take::<Table<_, kind::Node>>(body)?.map(convert_node));
    let spawns: Table<SpawnRecord<OldSceneName>, kind::Spawn> = take(body)?;
    let convert_spawn = |old: &SpawnRecord<OldSceneName>| SpawnRecord {
        template: old.template.hash,
        key: old.key,
        clocks: old.clocks.clone(),
    };
    file.record(spawns::SECTION, &spawns.map(convert_spawn));
    file.record(components::SECTION, &convert_components(take(body)?));
    file.record(geometry::SECTION, &take::<GeometryRecords>(body)?);
    let bare_scenes = take(body)?;
    // The solver has changed since, so its caches are of no use.
    let (_solver_tag, _solver_caches): (&str, &[u8]) = take(body)?;
    let whole_scenes = if version < 3 { OldWholeScenes::default() } else { take(body)? };
    file.record(scenes::SECTION, &convert_scenes(&spawns, bare_scenes, whole_scenes)?);
    if !body.is_empty() {
        #[cfg(feature = "nav")]
        {
            file.bytes("nav", take_bytes::<ridge_nav::SavedNav>(body)?);
            file.bytes(crate::persist::parts::navigation::EMBEDDED_SECTION, body);
        }
        #[cfg(not(feature = "nav"))]
        return Err(FormatError::UnknownSection("nav".into()));
    }
    Ok(file.0)
}

pub fn decode<'a, T: Deserialize<'a>>(mut bytes: &'a [u8]) -> Result<T> {
    take(&mut bytes)
}

fn take<'a, T: Deserialize<'a>>(body: &mut &'a [u8]) -> Result<T> {
    let (record, rest) = postcard::take_from_bytes(body).map_err(|_| unreadable())?;
    *body = rest;
    Ok(record)
}

/// Takes a record, and returns the bytes that it is stored as.
fn take_bytes<'a, T: Deserialize<'a>>(body: &mut &'a [u8]) -> Result<&'a [u8]> {
    let whole = *body;
    take::<T>(body)?;
    Ok(&whole[..whole.len() - body.len()])
}

fn unreadable() -> FormatError {
    FormatError::Damaged("its contents cannot be read".into())
}

fn convert_signals(raised: Vec<OldSignal>) -> SignalsRecord {
    let convert =
        |old: OldSignal| SignalRecord { name: old.name, node: old.nodes[0], point: old.point, payload: Bytes::new() };
    SignalsRecord { raised: raised.into_iter().map(convert).collect(), delivered: Vec::new() }
}

/// Which leading bodies were the user's is worked out later, from the templates.
fn convert_node(old: &NodeRecord<OldNodePhysics>) -> NodeRecord {
    let physics = old.physics.as_ref().map(|old| {
        let origin = if old.follows { BodyOriginRecord::Follower } else { BodyOriginRecord::Template };
        let body = old.body.map(|handle| NodeBodyRecord { handle, origin, leads: !old.follows });
        NodePhysicsRecord { body, colliders: old.colliders.clone(), scale: old.scale, joints: old.joints.clone() }
    });
    NodeRecord {
        transform: old.transform.clone(),
        visible: old.visible,
        links: old.links.clone(),
        origin: old.origin.clone(),
        physics,
    }
}

fn convert_components(old: BTreeMap<String, (bool, Table<Bytes, kind::Node>)>) -> BTreeMap<String, ColumnRecord> {
    let convert =
        |(is_resource, values)| ColumnRecord { is_resource, is_default: false, version: 1, is_cbor: true, values };
    old.into_iter().map(|(name, column)| (name, convert(column))).collect()
}

fn convert_scenes(
    spawns: &Table<SpawnRecord<OldSceneName>, kind::Spawn>,
    bare: BTreeMap<ContentHash, BareScene>,
    whole: OldWholeScenes,
) -> Result<SavedScenes> {
    let encode = |scene| Bytes::from(postcard::to_vec(&scene).expect("it is plain data"));
    let bare: BTreeMap<_, _> = bare.into_iter().map(|(hash, scene)| (hash, encode(scene))).collect();
    let mut saved = SavedScenes::default();
    let mut bare_bytes = 0;
    let mut indices = BTreeMap::new();
    for (position, (_, spawn)) in spawns.iter().enumerate() {
        let OldSceneName { hash, name } = &spawn.template;
        let whole_index = whole.of_spawns.get(position).copied().flatten();
        let key = whole_index.map_or(SceneKey::Named(*hash, name), SceneKey::Whole);
        let index = *indices.entry(key).or_insert(saved.scenes.len());
        if index == saved.scenes.len() {
            let contents = match (whole_index, bare.get(hash)) {
                (Some(index), _) => SceneContents::OldWhole(whole.scenes.get(index).ok_or_else(unreadable)?.1.clone()),
                (None, Some(bare)) => SceneContents::OldBare(bare.clone()),
                (None, None) => SceneContents::OldName,
            };
            // A scene is written again for each name that it goes by.
            bare_bytes += bare.get(hash).map_or(0, Bytes::len) as u64;
            if bare_bytes > MAX_BARE_BYTES {
                return Err(FormatError::Oversized { bytes: bare_bytes, limit: MAX_BARE_BYTES });
            }
            saved.scenes.push(SceneRecord { name: name.clone(), hash: *hash, contents });
        }
        saved.of_spawns.push(index);
    }
    Ok(saved)
}
