//! How a bake divides space into voxels and tiles, and which triangles fall in each tile.

use std::collections::BTreeMap;

use ridge_data::{Bounds, Invalid, NavMeshDesc, Vec2, Vec3, require};

use super::input::{BakeDesc, Ground, triangle_bounds};
use crate::planar::xz;

/// The number of cells along a tile.
pub(super) const TILE_CELLS: i32 = 128;
/// The number of cells in an agent's radius.
pub(super) const RADIUS_CELLS: u16 = 3;
/// The width, in cells, of the border of its neighbours' ground that a tile is baked with.
pub(super) const BORDER_CELLS: i32 = RADIUS_CELLS as i32 + 3;
/// The most tiles in a bake, which makes 19 km² for the default agent.
const MAX_TILES: usize = 65_536;
/// The most cells from the lowest ground to the highest headroom. Recast counts them in 16 bits.
const MAX_HEIGHT_CELLS: f32 = 60_000.0;

/// A tile's place along X and Z.
pub(super) type TileCoords = [i32; 2];

/// What lies in a tile or its border, as indices into the lists of a [`Ground`].
#[derive(Default)]
pub(super) struct TileInput {
    pub triangles: Vec<u32>,
    pub solids: Vec<u32>,
}

pub(super) struct TileGrid {
    pub desc: BakeDesc,
    pub region_names: Vec<String>,
    pub bounds: Bounds,
    pub cell_size: f32,
    pub cell_height: f32,
    /// The height of the bottom of the lowest cells.
    pub base_height: f32,
}

impl TileGrid {
    pub fn new(desc: BakeDesc, bounds: Bounds) -> Result<Self, Invalid> {
        let cell_size = desc.radius / f32::from(RADIUS_CELLS);
        let cell_height = desc.height.min(4.5 * desc.radius) / 36.0;
        let height = bounds.size().y;
        let limit = MAX_HEIGHT_CELLS * cell_height - desc.height;
        require!(
            height <= limit,
            OverLimit,
            "the ground is {height} m high, and the limit for this agent is {limit} m"
        );
        // Floors tend to be at round heights, where rounding would make them ragged. So cells begin just off those.
        let base_height = ((bounds.min.y / cell_height).floor() - 1.98) * cell_height;
        Ok(Self { region_names: desc.region_names(), desc, bounds, cell_size, cell_height, base_height })
    }

    /// A mesh that has the regions and the step of this bake, and no polygons yet.
    pub fn empty_mesh(&self) -> NavMeshDesc {
        let step = f32::from(self.walkable_climb(1.0)) * self.cell_height;
        NavMeshDesc { regions: self.region_names.clone(), step, ..NavMeshDesc::default() }
    }

    /// Sorts the ground into the tiles that it touches.
    pub fn sort_into_tiles(&self, ground: &Ground) -> Result<BTreeMap<TileCoords, TileInput>, Invalid> {
        let mut tiles = BTreeMap::new();
        for (triangle, index) in ground.triangles.iter().zip(0..) {
            self.add_to_tiles(&[*triangle], &mut tiles, |tile| tile.triangles.push(index))?;
        }
        for index in 0..ground.solids.len() as u32 {
            self.add_to_tiles(ground.solid(index), &mut tiles, |tile| tile.solids.push(index))?;
        }
        Ok(tiles)
    }

    /// Calls `add` on each tile that has part of the triangles' bounds in it or in its border.
    fn add_to_tiles(
        &self,
        triangles: &[[Vec3; 3]],
        tiles: &mut BTreeMap<TileCoords, TileInput>,
        add: impl Fn(&mut TileInput),
    ) -> Result<(), Invalid> {
        let bounds = triangle_bounds(triangles).expect("a solid has triangles");
        let border = BORDER_CELLS as f32 * self.cell_size;
        if !bounds.meets(self.bounds.grown(border).swept(Vec3::Y * self.desc.height)) {
            return Ok(());
        }
        let tile_size = TILE_CELLS as f32 * self.cell_size;
        let tile_at = |point: Vec3| (xz(point) / tile_size).floor().to_array().map(|coordinate| coordinate as i32);
        let [min_x, min_z] = tile_at((bounds.min - border).max(self.bounds.min));
        let [max_x, max_z] = tile_at((bounds.max + border).min(self.bounds.max));
        for z in min_z..=max_z {
            for x in min_x..=max_x {
                add(tiles.entry([x, z]).or_default());
                require!(
                    tiles.len() <= MAX_TILES,
                    OverLimit,
                    "the ground covers more than {MAX_TILES} tiles of {tile_size} m: set bounds, or a larger radius"
                );
            }
        }
        Ok(())
    }

    pub fn tile_center(&self, tile: TileCoords) -> Vec3 {
        self.cell_corner(tile, [TILE_CELLS / 2; 2], self.bounds.center().y - self.base_height)
    }

    /// A corner of a cell, at a height above the base. Tiles that share the corner get the same bits.
    pub fn cell_corner(&self, tile: TileCoords, cell: [i32; 2], height: f32) -> Vec3 {
        let [x, z] = [0, 1].map(|axis| (tile[axis] * TILE_CELLS + cell[axis]) as f32 * self.cell_size);
        Vec3::new(x, self.base_height + height, z)
    }

    /// How many cells walkable ground may rise over a distance in cells: a step, or what the steepest slope makes.
    pub fn walkable_climb(&self, distance: f32) -> u16 {
        let slope = Vec2::from_angle(self.desc.slope);
        let rise = (distance * self.cell_size * slope.y / slope.x / self.cell_height).ceil();
        let half_agent = self.desc.height / self.cell_height / 2.0;
        let step = self.desc.step / self.cell_height + 0.01;
        step.max(rise.min(half_agent)) as u16
    }

    /// The agent's height in cells.
    pub fn walkable_height(&self) -> u16 {
        (self.desc.height / self.cell_height - 0.01).ceil() as u16
    }
}
