//! Stored snapshots. After the header come, in postcard, a [`Stored`]; from version 3, the scenes made in code, whose
//! layout is that of a compiled scene; and from version 2, the navigation section.
//!
//! Any change to a type that these hold, here or in the crates below, is a new version of the format, and needs a
//! migration from the one before.

mod diff;
mod linking;
mod scenes;

use std::collections::btree_map::{BTreeMap, Entry};
use std::path::Path;

use ridge_asset::{BareScene, Template};
use ridge_data::stored::{self, Format, FormatError, HEADER};
use ridge_data::{ContentHash, ShapeDesc, kind, require};
use ridge_handle::Table;
use ridge_physics::{Geometry, PhysicsServer, SOLVER_TAG, SavedPhysics};
use serde::{Deserialize, Serialize};

pub use diff::{Difference, diff};

use crate::columns::StoredColumns;
#[cfg(feature = "nav")]
use crate::navigation::Section;
use crate::nodes::Node;
use crate::spawning::Spawn;
use crate::world::Loose;
use crate::{Error, Result, Snapshot, World};
use scenes::{Homemade, TemplateName};

const FORMAT: Format = Format { name: "snapshot", magic: *b"RIDGESNP", version: 3, max_bytes: 1 << 32 };

#[derive(Serialize, Deserialize)]
struct Stored<'a> {
    loose: Loose,
    physics: SavedPhysics,
    nodes: Table<Node, kind::Node>,
    spawns: Table<Spawn<TemplateName>, kind::Spawn>,
    components: StoredColumns,
    geometry: BTreeMap<ContentHash, ShapeDesc>,
    scenes: BTreeMap<ContentHash, BareScene>,
    solver_tag: &'a str,
    solver: &'a [u8],
    #[serde(skip)]
    homemade: Homemade,
    /// All that follows, so that a build without navigation can tell whether there is any.
    #[serde(skip)]
    #[cfg_attr(not(feature = "nav"), expect(dead_code))]
    navigation: &'a [u8],
}

impl<'a> Stored<'a> {
    fn read(file: &'a [u8]) -> Result<Self> {
        let (version, body) = FORMAT.open(file)?;
        let damaged = |cause| FormatError::Damaged(format!("its contents cannot be read ({cause})"));
        let (stored, rest) = postcard::take_from_bytes(body).map_err(damaged)?;
        let (homemade, navigation) =
            if version < 3 { (Homemade::default(), rest) } else { postcard::take_from_bytes(rest).map_err(damaged)? };
        require!(cfg!(feature = "nav") || navigation.is_empty(), "it has navigation, which needs the nav feature");
        Ok(Self { homemade, navigation, ..stored })
    }
}

/// What a save does with the geometry and the scenes that came from files. Those made in code are always embedded,
/// looks and all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Geometries {
    /// It names them by hash, so its size does not follow theirs. Loading it needs the templates.
    #[default]
    Named,
    /// It holds them, so it simulates with no other file. Drawing it still needs the templates.
    Embedded,
}

/// Whose bytes a save is. The solver's caches cannot be checked, and wrong ones could crash the process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trust {
    /// Your own. The caches are used, and the run goes on bit for bit.
    Trusted,
    /// A peer's or a stranger's. All that is used is checked. The state is the same, but contacts start cold.
    Untrusted,
}

/// How to load a save.
#[derive(Clone, Copy, Debug)]
pub struct Load<'a> {
    /// Whose bytes it is.
    pub trust: Trust,
    /// The templates that it names, beyond those that are spawned in the world now.
    pub templates: &'a [Template],
    /// Leaves out components whose names are not registered. Otherwise they are an error.
    pub drop_unknown_components: bool,
}

impl Load<'_> {
    /// With no further templates.
    pub fn new(trust: Trust) -> Self {
        Self { trust, templates: &[], drop_unknown_components: false }
    }
}

/// How a load went.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Loaded {
    /// The solver's caches were not used, being untrusted or from another version. The world is whole, but its next
    /// steps differ slightly from those of the run that was saved.
    pub caches_rebuilt: bool,
}

/// # Saves
impl World {
    /// The whole state as bytes. Saving what was loaded from them gives the same bytes.
    pub fn save(&self, geometries: Geometries) -> Result<Vec<u8>> {
        self.save_with(geometries, SOLVER_TAG, &self.physics.save_solver())
    }

    /// A save with no solver's caches, for someone who would not trust them. It is a fraction of the size.
    pub fn save_for_peer(&self) -> Result<Vec<u8>> {
        self.save_with(Geometries::Named, "", &[])
    }

    /// [`World::save_for_peer`] of one of this world's snapshots, which is not restored for it.
    pub fn save_snapshot(&self, snapshot: &Snapshot) -> Result<Vec<u8>> {
        let mut then = self.blank();
        then.restore(snapshot);
        then.save_for_peer()
    }

    /// Writes [`World::save`] to a file, by rename.
    pub fn save_file(&self, path: impl AsRef<Path>, geometries: Geometries) -> Result<()> {
        stored::write_file(path.as_ref(), &self.save(geometries)?).map_err(Error::in_file(path.as_ref()))
    }

    /// Replaces the state with a save's. On an error, the world is unchanged.
    pub fn load(&mut self, file: &[u8], load: Load) -> Result<Loaded> {
        let stored = Stored::read(file)?;
        let Stored {
            loose, physics, nodes, spawns, components, geometry, scenes, homemade, solver_tag, solver, ..
        } = stored;
        let templates: Vec<Template> = load.templates.iter().cloned().chain(self.templates().into_values()).collect();
        let known = templates
            .iter()
            .flat_map(|template| template.geometries())
            .chain(self.physics.shapes().map(|(_, geometry)| geometry));
        let mut built: BTreeMap<_, _> = known.map(|geometry| (geometry.hash(), geometry.clone())).collect();
        for (hash, desc) in geometry {
            if let Entry::Vacant(place) = built.entry(hash) {
                let geometry = Geometry::new(desc)?;
                require!(geometry.hash() == hash, "the geometry stored as {hash} has another hash");
                place.insert(geometry);
            }
        }
        let spawns = scenes::resolve(&spawns, (scenes, homemade), &templates, |hash| built.get(&hash).cloned())?;
        let solver = Some(solver).filter(|_| load.trust == Trust::Trusted && solver_tag == SOLVER_TAG);
        let mut loaded = self.blank();
        loaded.physics = PhysicsServer::load(physics, |hash| built.get(&hash).cloned(), solver)?;
        loaded.columns.load(&components, load.drop_unknown_components, |node| nodes.contains(node))?;
        (loaded.nodes, loaded.spawns, loaded.loose) = (nodes, spawns, loose);
        loaded.link_loaded()?;
        #[cfg(feature = "nav")]
        {
            Section::read(stored.navigation)?.load(&mut loaded, self, &templates)?;
            self.nav = loaded.nav;
        }

        let World { physics, nodes, spawns, columns, loose, .. } = loaded;
        (self.physics, self.nodes, self.spawns, self.columns, self.loose) = (physics, nodes, spawns, columns, loose);
        self.history.clear();
        self.note_rewind();
        self.remember();
        Ok(Loaded { caches_rebuilt: solver.is_none() })
    }

    /// [`World::load`] from a file.
    pub fn load_file(&mut self, path: impl AsRef<Path>, load: Load) -> Result<Loaded> {
        self.load(&Self::read_save(path.as_ref())?, load).map_err(Error::in_file(path.as_ref()))
    }

    /// The bytes of a save file, once its size and header have been checked.
    pub fn read_save(path: &Path) -> Result<Vec<u8>> {
        FORMAT.read_file(path).map_err(Error::in_file(path))
    }

    /// Those that are spawned, each once.
    fn templates(&self) -> BTreeMap<usize, Template> {
        self.spawns.iter().map(|(_, spawn)| (spawn.template.identity(), spawn.template.clone())).collect()
    }

    fn save_with(&self, mode: Geometries, solver_tag: &str, solver: &[u8]) -> Result<Vec<u8>> {
        let (named, embedded): (Vec<_>, Vec<_>) =
            self.templates().into_values().partition(|template| template.from_file && mode == Geometries::Named);
        let elsewhere: std::collections::BTreeSet<_> =
            named.iter().flat_map(|template| template.geometries()).map(Geometry::hash).collect();
        let in_use = self
            .physics
            .shapes()
            .map(|(_, geometry)| geometry)
            .filter(|geometry| !elsewhere.contains(&geometry.hash()));
        let geometry: BTreeMap<_, _> = in_use
            .chain(embedded.iter().flat_map(|template| template.geometries()))
            .map(|geometry| (geometry.hash(), geometry))
            .collect();
        let name = |spawn: &Spawn| TemplateName::of(&spawn.template);
        let bare = embedded.iter().filter(|template| !Homemade::holds(template));
        let stored = Stored {
            loose: self.loose.clone(),
            physics: self.physics.save(),
            nodes: self.nodes.map(Node::clone),
            spawns: self.spawns.map(|spawn| spawn.with_template(name(spawn))),
            components: self.columns.save()?,
            geometry: geometry.into_iter().map(|(hash, geometry)| (hash, geometry.desc().clone())).collect(),
            scenes: bare.map(|template| (template.hash(), template.bare())).collect(),
            solver_tag,
            solver,
            homemade: Homemade::of(&self.spawns),
            navigation: &[],
        };
        let mut file =
            postcard::to_extend(&(&stored, &stored.homemade), vec![0; HEADER]).expect("the state is plain data");
        #[cfg(feature = "nav")]
        Section::write(self, &named, &mut file);
        FORMAT.seal(&mut file)?;
        Ok(file)
    }
}
