//! What a bake is given: the size of the agent, the regions and the triangles.

use std::collections::BTreeSet;
use std::ops::Range;

use ridge_data::{Affine3A, Bounds, Invalid, MeshDesc, Number, Vec3, require};

/// Each region name takes one of Recast's area types, which are bytes.
const MAX_REGION_NAMES: usize = 250;

/// A named part of a mesh, which has a cost and can be switched off. Its edges become the edges of polygons.
#[derive(Clone, Debug, PartialEq)]
pub struct RegionDesc {
    /// Several volumes may have one name.
    pub name: String,
    /// The region covers the hull of these as seen from above, between the lowest and the highest of them.
    pub points: Vec<Vec3>,
}

/// What a mesh is baked for.
#[derive(Clone, Debug, PartialEq)]
pub struct BakeDesc {
    /// How far the mesh keeps from walls and ledges; by default 0.4 m. Detail is about a third of this.
    pub radius: f32,
    /// The least headroom; by default 1.8 m.
    pub height: f32,
    /// The highest step that is walked up; by default 0.4 m.
    pub step: f32,
    /// The steepest ground, in radians; by default 45°.
    pub slope: f32,
    /// What to bake; by default all the ground.
    pub bounds: Option<Bounds>,
    /// A later region covers an earlier one. There may be 250 names.
    pub regions: Vec<RegionDesc>,
}

impl Default for BakeDesc {
    fn default() -> Self {
        Self {
            radius: 0.4,
            height: 1.8,
            step: 0.4,
            slope: std::f32::consts::FRAC_PI_4,
            bounds: None,
            regions: Vec::new(),
        }
    }
}

impl BakeDesc {
    /// The regions' names, sorted and each once.
    pub(super) fn region_names(&self) -> Vec<String> {
        let names: BTreeSet<_> = self.regions.iter().map(|region| &region.name).collect();
        names.into_iter().cloned().collect()
    }

    /// Refuses what no bake could use.
    pub fn check(&self) -> Result<(), Invalid> {
        [self.radius, self.height].within(0.01..=100.0, "the radius or height to bake for")?;
        self.step.within(0.0..=self.height, "the step to bake for")?;
        self.slope.within(0.0..=1.5, "the slope to bake for, in radians,")?;
        if let Some(bounds) = self.bounds {
            [bounds.min, bounds.max].finite("a bound")?;
            bounds.size().not_negative("the bounds' size")?;
        }
        let names = self.region_names().len();
        require!(
            names <= MAX_REGION_NAMES,
            OverLimit,
            "there are {names} regions, and the limit is {MAX_REGION_NAMES}"
        );
        for region in &self.regions {
            region.points.finite("a region's coordinate")?;
        }
        Ok(())
    }
}

/// The triangles that a mesh is baked from.
#[derive(Clone, Default)]
pub struct Ground {
    pub(super) triangles: Vec<[Vec3; 3]>,
    /// The triangles of each convex solid.
    pub(super) solids: Vec<Range<usize>>,
}

impl Ground {
    /// Adds a mesh in a place. Either side of a triangle can be stood on. A mesh that is `convex` is solid: otherwise
    /// a floor that runs through it is walkable inside it.
    pub fn add(&mut self, mesh: &MeshDesc, transform: Affine3A, convex: bool) {
        let first = self.triangles.len();
        // An index that is out of range gives NaN, which the bake refuses.
        let corner = |index: u32| transform.transform_point3(*mesh.positions.get(index as usize).unwrap_or(&Vec3::NAN));
        self.triangles.extend(mesh.triangles().map(|triangle| triangle.map(corner)));
        if convex && self.triangles.len() > first {
            self.solids.push(first..self.triangles.len());
        }
    }

    /// The box round all of it.
    pub fn bounds(&self) -> Option<Bounds> {
        triangle_bounds(&self.triangles)
    }

    pub(super) fn solid(&self, index: u32) -> &[[Vec3; 3]] {
        &self.triangles[self.solids[index as usize].clone()]
    }
}

pub(super) fn triangle_bounds(triangles: &[[Vec3; 3]]) -> Option<Bounds> {
    Bounds::of(triangles.as_flattened().iter().copied())
}
