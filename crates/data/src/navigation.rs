use glam::Vec3;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::{Invalid, Number, require};

/// A patch of ground that is convex when seen from above.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct NavPolygon {
    /// Its vertices, in order round it either way.
    pub corners: SmallVec<u32, 6>,
    /// Triangles that follow the ground within it, for heights. Without them it is taken as a fan of its corners.
    pub surface: Vec<[u32; 3]>,
    /// An index into [`NavMeshDesc::regions`].
    pub region: Option<u8>,
}

/// Where the feet of an agent of some size can be.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct NavMeshDesc {
    /// In world space.
    pub vertices: Vec<Vec3>,
    /// Two are neighbours where they have an edge in the same place, or edges along X or Z that overlap.
    pub polygons: Vec<NavPolygon>,
    /// The name of each region.
    pub regions: Vec<String>,
    /// The most by which overlapping edges may differ in height.
    pub step: f32,
}

impl NavMeshDesc {
    /// The farthest that a vertex may be from the origin. Beyond it, floats are too coarse to walk on.
    pub const EXTENT: f32 = 16_000.0;

    /// Refuses indices that name nothing, and numbers that are out of range.
    pub fn check(&self) -> Result<(), Invalid> {
        self.vertices.within(-Self::EXTENT..=Self::EXTENT, "a coordinate of a navigation mesh")?;
        self.step.not_negative("a navigation mesh's step")?;
        for (at, NavPolygon { corners, surface, region }) in self.polygons.iter().enumerate() {
            require!(
                (3..=64).contains(&corners.len()),
                "polygon {at} has {} corners, and needs 3 to 64",
                corners.len()
            );
            let (last, count) = (corners.iter().chain(surface.as_flattened()).max().unwrap_or(&0), self.vertices.len());
            require!((*last as usize) < count, "polygon {at} uses vertex {last} of {count}");
            let named = region.is_none_or(|region| usize::from(region) < self.regions.len());
            require!(named, "the region of polygon {at} does not exist");
        }
        Ok(())
    }
}
