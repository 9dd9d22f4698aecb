//! Baking one tile with rerecast. Each is baked round its own origin, with a border of its neighbours' ground.

use std::collections::BTreeMap;
use std::error::Error;

use rerecast::{Aabb3d, AreaType, BuildContoursFlags, CompactHeightfield, ConvexVolume, DetailNavmesh};
use rerecast::{HeightfieldBuilder, PolygonNavmesh, RegionId};
use ridge_data::{Bounds, NavMeshDesc, NavPolygon, Vec2, Vec3};

use super::input::{Ground, RegionDesc, triangle_bounds};
use super::tile_grid::{BORDER_CELLS, RADIUS_CELLS, TILE_CELLS, TileCoords, TileGrid, TileInput};
use crate::planar::{convex_hull, polygon_area, xz};

/// In cells: Recast drops isolated regions below the first area, and merges those below the second.
const MIN_REGION_AREA: u16 = 16;
const MERGE_REGION_AREA: u16 = 400;
const MAX_POLYGON_CORNERS: u16 = 6;

type RecastResult<T> = Result<T, Box<dyn Error>>;

pub(super) fn bake_tile(
    grid: &TileGrid,
    tile: TileCoords,
    input: &TileInput,
    ground: &Ground,
) -> RecastResult<NavMeshDesc> {
    let origin = grid.cell_corner(tile, [-BORDER_CELLS; 2], 0.0);
    let width = (TILE_CELLS + 2 * BORDER_CELLS) as f32 * grid.cell_size;
    let baker = TileBaker { grid, tile, origin, width };

    let mut field = baker.rasterise(input, ground)?;
    let bounds = grid.bounds.grown(2.0 * grid.cell_height);
    baker.mark_unwalkable(&mut field, None, |floor| bounds.distance_to(floor) > 0.0);
    for &solid in &input.solids {
        baker.mark_solid(&mut field, ground.solid(solid));
    }
    field.erode_walkable_area(RADIUS_CELLS);
    for region in &grid.desc.regions {
        baker.mark_region(&mut field, region);
    }

    field.build_distance_field();
    field.build_regions(BORDER_CELLS as u16, MIN_REGION_AREA, MERGE_REGION_AREA)?;
    split_regions_with_holes(&mut field);
    let polygons = build_polygons(&field)?;
    let detail = DetailNavmesh::new(&polygons, &field, 6.0 * grid.cell_size, 2.0 * grid.cell_height)?;
    Ok(baker.convert_mesh(&polygons, &detail))
}

struct TileBaker<'a> {
    grid: &'a TileGrid,
    tile: TileCoords,
    /// The lowest corner of the tile's border, in world space.
    origin: Vec3,
    /// The width of the tile with its border, in metres.
    width: f32,
}

impl TileBaker<'_> {
    /// Voxelises the triangles, and keeps the floors that an agent could stand on.
    fn rasterise(&self, input: &TileInput, ground: &Ground) -> RecastResult<CompactHeightfield> {
        let grid = self.grid;
        let height = grid.bounds.max.y + grid.desc.height - grid.base_height;
        let aabb = Aabb3d { min: Vec3::ZERO, max: Vec3::new(self.width, height, self.width) };
        let mut field =
            HeightfieldBuilder { aabb, cell_size: grid.cell_size, cell_height: grid.cell_height }.build()?;
        let min_normal_y = Vec2::from_angle(grid.desc.slope).x - 1e-4;
        for &index in &input.triangles {
            let [a, b, c] = ground.triangles[index as usize];
            let walkable = (b - a).cross(c - a).normalize_or_zero().y.abs() >= min_normal_y;
            let area = if walkable { AreaType::DEFAULT_WALKABLE } else { AreaType::NOT_WALKABLE };
            field.rasterize_triangle([a, b, c].map(|corner| (corner - self.origin).into()), area, 1)?;
        }

        let headroom = grid.walkable_height();
        let climb = grid.walkable_climb(1.0);
        field.filter_low_hanging_walkable_obstacles(climb);
        // The ledge filter compares the cells on either side of each, which are two cells apart.
        field.filter_ledge_spans(headroom, grid.walkable_climb(2.0));
        field.filter_walkable_low_height_spans(headroom);
        Ok(field.into_compact(headroom, climb)?)
    }

    /// Makes unwalkable the floors for which `blocked` holds. Only the columns in `within` are tested, if it is given.
    fn mark_unwalkable(&self, field: &mut CompactHeightfield, within: Option<Bounds>, blocked: impl Fn(Vec3) -> bool) {
        let TileGrid { cell_size, cell_height, .. } = *self.grid;
        let last_cell = Vec2::splat(f32::from(field.width - 1));
        let cell_at = |point: Vec3| (xz(point - self.origin) / cell_size).clamp(Vec2::ZERO, last_cell);
        let first = within.map_or(Vec2::ZERO, |bounds| cell_at(bounds.min));
        let last = within.map_or(last_cell, |bounds| cell_at(bounds.max));
        for z in first.y as u16..=last.y as u16 {
            for x in first.x as u16..=last.x as u16 {
                for span in field.cell_at(x, z).index_range() {
                    let in_cells = Vec3::new(f32::from(x) + 0.5, field.spans[span].y.into(), f32::from(z) + 0.5);
                    if blocked(self.origin + in_cells * Vec3::new(cell_size, cell_height, cell_size)) {
                        field.areas[span] = AreaType::NOT_WALKABLE;
                    }
                }
            }
        }
    }

    /// Only surfaces are rasterised, so a floor that runs through a convex solid would be walkable inside it.
    fn mark_solid(&self, field: &mut CompactHeightfield, solid: &[[Vec3; 3]]) {
        let agent_height = self.grid.desc.height;
        let bounds = triangle_bounds(solid).expect("a solid has triangles");
        if bounds.size().y <= agent_height {
            return;
        }
        let corners = solid.as_flattened();
        let centre = corners.iter().sum::<Vec3>() / corners.len() as f32;
        // Each plane is a point and an outward normal.
        let mut planes = Vec::new();
        for &[a, b, c] in solid {
            if let Some(normal) = (b - a).cross(c - a).try_normalize() {
                planes.push((a, normal * normal.dot(a - centre).signum()));
            }
        }
        self.mark_unwalkable(field, Some(bounds), |floor| {
            let waist = floor + Vec3::Y * agent_height / 2.0;
            bounds.distance_to(waist) == 0.0 && planes.iter().all(|(point, normal)| normal.dot(waist - point) < 0.0)
        });
    }

    /// Gives the floors in a region's volume an area type of one more than the index of its name.
    fn mark_region(&self, field: &mut CompactHeightfield, region: &RegionDesc) {
        let points = || region.points.iter().map(|point| point - self.origin);
        let Some(Bounds { min, max }) = Bounds::of(points()) else { return };
        if xz(max).cmplt(Vec2::ZERO).any() || xz(min).cmpgt(Vec2::splat(self.width)).any() {
            return;
        }
        let vertices = convex_hull(points().map(xz).collect());
        if vertices.len() < 3 {
            return;
        }
        let area = AreaType(1 + self.grid.region_names.partition_point(|name| *name < region.name) as u8);
        // A volume that stands on a floor, or ends at one, is meant to include it.
        let min_y = min.y - 2.0 * self.grid.cell_height;
        let max_y = max.y + 3.0 * self.grid.cell_height;
        field.mark_convex_poly_area(&ConvexVolume { vertices, min_y, max_y, area });
    }

    /// Converts Recast's polygons and detail triangles to world space, and welds their vertices.
    fn convert_mesh(&self, polygons: &PolygonNavmesh, detail: &DetailNavmesh) -> NavMeshDesc {
        let grid = self.grid;
        let mut mesh = NavMeshDesc::default();
        let mut indices = BTreeMap::new();
        let mut weld = |point: Vec3| {
            *indices.entry(point.to_array().map(f32::to_bits)).or_insert_with(|| {
                mesh.vertices.push(point);
                mesh.vertices.len() as u32 - 1
            })
        };
        let world_corner = |index: u16| {
            let cell = polygons.vertices[usize::from(index)];
            grid.cell_corner(self.tile, [cell.x.into(), cell.z.into()], f32::from(cell.y) * grid.cell_height)
        };
        for ((corners, area), submesh) in polygons.polygons().zip(&polygons.areas).zip(&detail.meshes) {
            let corners: Vec<_> = corners.map(world_corner).collect();
            if polygon_area(&corners).abs() < grid.cell_size * grid.cell_size / 2.0 {
                continue;
            }
            // The detail vertices begin with the polygon's corners, and rerecast raises them all by one cell.
            let detail_vertices = &detail.vertices[submesh.base_vertex_index as usize..];
            let detail_vertex = |index: u8| match corners.get(usize::from(index)) {
                Some(&corner) => corner,
                None => self.origin + detail_vertices[usize::from(index)] - Vec3::Y * grid.cell_height,
            };
            let is_level =
                submesh.vertex_count as usize == corners.len() && corners.iter().all(|corner| corner.y == corners[0].y);
            let mut surface = Vec::new();
            if !is_level {
                let first = submesh.base_triangle_index as usize;
                for triangle in &detail.triangles[first..][..submesh.triangle_count as usize] {
                    surface.push(triangle.map(detail_vertex).map(&mut weld));
                }
            }
            let region = area.0.checked_sub(1).filter(|&region| usize::from(region) < grid.region_names.len());
            mesh.polygons.push(NavPolygon { corners: corners.into_iter().map(&mut weld).collect(), surface, region });
        }
        mesh
    }
}

/// Simplifying a contour now and then makes it cross itself. With another tolerance, it comes out differently.
fn build_polygons(field: &CompactHeightfield) -> RecastResult<PolygonNavmesh> {
    let build = |tolerance: f32| {
        field.build_contours(tolerance, 0, BuildContoursFlags::default()).into_polygon_mesh(MAX_POLYGON_CORNERS)
    };
    for tolerance in [1.0, 0.7, 1.3, 0.4] {
        if let Ok(polygons) = build(tolerance) {
            return Ok(polygons);
        }
    }
    Ok(build(0.0)?)
}

/// rerecast cannot make polygons of a region with a hole in it, as round a lone pillar. This cuts such a region in two,
/// along a row of cells that meets the hole.
fn split_regions_with_holes(field: &mut CompactHeightfield) {
    for _ in 0..TILE_CELLS {
        let cuts = find_hole_rows(field);
        if cuts.is_empty() {
            return;
        }
        for (region, row) in cuts {
            field.max_region = RegionId::from(field.max_region.bits() + 1);
            for cell in &field.cells[usize::from(row) * usize::from(field.width)..] {
                for span in &mut field.spans[cell.index_range()] {
                    if span.region.bits() == region {
                        span.region = field.max_region;
                    }
                }
            }
        }
    }
}

/// For each region that has a hole, the first row of cells that one of its holes touches.
fn find_hole_rows(field: &CompactHeightfield) -> BTreeMap<u16, u16> {
    let mut rows = BTreeMap::new();
    for contour in field.build_contours(1.0, 0, BuildContoursFlags::default()).contours {
        let outline: Vec<_> = contour.raw_vertices.iter().map(|(vertex, _)| vertex.as_vec3()).collect();
        let is_hole = polygon_area(&outline) > 0.0;
        if is_hole && let Some(row) = contour.raw_vertices.iter().map(|(vertex, _)| vertex.z).min() {
            rows.insert(contour.region.bits(), row + field.border_size);
        }
    }
    rows
}
