//! The collision geometry that a save holds, and finding what it only names.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use ridge_asset::Template;
use ridge_data::stored::descriptions::ShapeDescRecord;
use ridge_data::stored::{Record, SectionWriter, Sections};
use ridge_data::{ContentHash, ShapeDesc, ShapeHandle, require};
use ridge_physics::{Geometry, PhysicsServer};
use rustc_hash::FxHashSet;

use super::scenes::SpawnedScenes;
use crate::Result;
use crate::sim::State;

pub(super) const SECTION: &str = "geometry";

/// In order of hash.
pub(super) type GeometryRecords = Vec<(ContentHash, ShapeDescRecord)>;

/// A size that no real shape is likely to have.
const PLACEHOLDER_RADIUS: f32 = 0.012_345_679;

/// Writes the geometry that is in use or in an embedded scene, unless a named scene has it and only such scenes use it.
pub(super) fn write(file: &mut SectionWriter, state: &State, scenes: &SpawnedScenes) {
    let named: BTreeSet<_> = scenes.named().flat_map(|template| template.geometries()).map(Geometry::hash).collect();
    let of_named = shapes_of_named_scenes(state, scenes);
    let is_left_out = |(shape, geometry): &(_, &Geometry)| of_named.contains(shape) && named.contains(&geometry.hash());
    let in_use = state.physics.shapes().filter(|shape| !is_left_out(shape)).map(|(_, geometry)| geometry);
    let embedded = scenes.embedded().flat_map(|template| template.geometries());
    let distinct: BTreeMap<_, _> = in_use.chain(embedded).map(|geometry| (geometry.hash(), geometry)).collect();
    let records: GeometryRecords =
        distinct.into_iter().map(|(hash, geometry)| (hash, Record::freeze(&*geometry.to_desc()))).collect();
    file.record(SECTION, &records);
}

/// The shapes that a later version of a scene can replace, since no collider uses them but those of its nodes.
fn shapes_of_named_scenes(state: &State, scenes: &SpawnedScenes) -> FxHashSet<ShapeHandle> {
    let nodes = scenes.nodes_of_named().filter_map(|node| state.nodes.table().find(node));
    let colliders: FxHashSet<_> = nodes.flat_map(|node| node.colliders().iter().copied()).collect();
    let shape_of = |collider| state.physics.collider_shape(collider).ok();
    let mut shapes: FxHashSet<_> = colliders.iter().copied().filter_map(shape_of).collect();
    for shape in state.physics.colliders().filter(|collider| !colliders.contains(collider)).filter_map(shape_of) {
        shapes.remove(&shape);
    }
    shapes
}

pub(super) struct SavedGeometry(GeometryRecords);

impl SavedGeometry {
    pub fn read(file: &mut Sections) -> Result<Self> {
        Ok(Self(file.record(SECTION)?))
    }
}

/// All the geometry that a load can draw on, by hash.
pub(super) struct GeometryLibrary {
    built: BTreeMap<ContentHash, Geometry>,
    placeholder: Geometry,
}

impl GeometryLibrary {
    /// Builds only what neither the templates nor the present world have.
    pub fn new(saved: SavedGeometry, templates: &[Template], present: &PhysicsServer) -> Result<Self> {
        let in_templates = templates.iter().flat_map(|template| template.geometries());
        let known = in_templates.chain(present.shapes().map(|(_, geometry)| geometry));
        let mut built: BTreeMap<_, _> = known.map(|geometry| (geometry.hash(), geometry.clone())).collect();
        for (hash, record) in saved.0 {
            if let Entry::Vacant(entry) = built.entry(hash) {
                let geometry = Geometry::new(record.thaw())?;
                require!(geometry.hash() == hash, "the geometry stored as {hash} has another hash");
                entry.insert(geometry);
            }
        }
        Ok(Self { built, placeholder: Geometry::new(ShapeDesc::Sphere { radius: PLACEHOLDER_RADIUS })? })
    }

    pub fn find(&self, hash: ContentHash) -> Option<Geometry> {
        self.built.get(&hash).cloned()
    }

    /// What an earlier version of a scene had and the present one lacks is stood in for, until it has been replaced.
    pub fn find_or_placeholder(&self, hash: ContentHash) -> Option<Geometry> {
        Some(self.built.get(&hash).unwrap_or(&self.placeholder).clone())
    }

    pub fn placeholder(&self) -> &Geometry {
        &self.placeholder
    }

    pub fn is_placeholder(&self, geometry: &Geometry) -> bool {
        *geometry == self.placeholder
    }
}
