//! Baking one tile with rerecast. Each is baked round its own origin, with a border of its neighbours' ground.

use std::collections::BTreeMap;
use std::error::Error;

use rerecast::{Aabb3d, AreaType, BuildContoursFlags, CompactHeightfield, ConvexVolume, DetailNavmesh};
use rerecast::{Contour, HeightfieldBuilder, PolygonNavmesh, RegionId};
use ridge_data::{Bounds, Invalid, NavMeshDesc, NavPolygon, Vec2, Vec3, require};

use crate::BakeDesc;
use crate::bake::{Contents, Ground};
use crate::flat::flat;
use crate::mesh::winding;

/// The cells along a tile, the cells in an agent's radius, and those in a tile's border.
pub(crate) const TILE: i32 = 128;
const RADIUS: u16 = 3;
const BORDER: i32 = RADIUS as i32 + 3;

/// How space is cut up.
pub(crate) struct Layout {
    desc: BakeDesc,
    names: Vec<String>,
    bounds: Bounds,
    /// The width of a cell, and its height.
    pub cell: f32,
    layer: f32,
    /// The height of layer zero.
    base: f32,
}

impl Layout {
    pub fn new(desc: BakeDesc, bounds: Bounds) -> Result<Self, Invalid> {
        let (cell, layer) = (desc.radius / f32::from(RADIUS), desc.height.min(4.5 * desc.radius) / 36.0);
        let most = 60_000.0 * layer - desc.height;
        require!(
            bounds.size().y <= most,
            "the ground is {} m high, and the limit for this agent is {most} m",
            bounds.size().y
        );
        // Off the round numbers, which floors tend to be at and where rounding would make them ragged.
        let base = ((bounds.min.y / layer).floor() - 1.98) * layer;
        Ok(Self { names: desc.names(), desc, bounds, cell, layer, base })
    }

    pub fn blank_mesh(&self) -> NavMeshDesc {
        let step = f32::from(self.climb(1.0)) * self.layer;
        NavMeshDesc { regions: self.names.clone(), step, ..NavMeshDesc::default() }
    }

    /// The tiles that have part of a box in them or in their borders.
    pub fn tiles_meeting(&self, bounds: Bounds) -> impl Iterator<Item = [i32; 2]> + use<> {
        let margin = BORDER as f32 * self.cell;
        let within = self.bounds.grown(margin).swept(Vec3::Y * self.desc.height);
        let (min, max) = ((bounds.min - margin).max(self.bounds.min), (bounds.max + margin).min(self.bounds.max));
        let [[x0, z0], [x1, z1]] =
            [min, max].map(|corner| (flat(corner) / (TILE as f32 * self.cell)).floor().to_array().map(|at| at as i32));
        let rows = bounds.meets(within).then_some(z0..=z1);
        rows.into_iter().flatten().flat_map(move |z| (x0..=x1).map(move |x| [x, z]))
    }

    pub fn center(&self, tile: [i32; 2]) -> Vec3 {
        self.place(tile, [TILE / 2; 2], self.bounds.center().y - self.base)
    }

    /// A corner of a cell. Tiles that share it get the same bits.
    fn place(&self, tile: [i32; 2], cell: [i32; 2], height: f32) -> Vec3 {
        let [x, z] = [0, 1].map(|axis| (tile[axis] * TILE + cell[axis]) as f32 * self.cell);
        Vec3::new(x, self.base + height, z)
    }

    /// The most layers by which ground that is walked may differ over some cells: a step, or what the slope makes.
    fn climb(&self, cells: f32) -> u16 {
        let slope = Vec2::from_angle(self.desc.slope);
        let rise = (cells * self.cell * slope.y / slope.x / self.layer).ceil().min(self.desc.height / self.layer / 2.0);
        (self.desc.step / self.layer + 0.01).max(rise) as u16
    }

    pub fn bake(&self, tile: [i32; 2], contents: &Contents, ground: &Ground) -> Result<NavMeshDesc, Box<dyn Error>> {
        let (origin, side) = (self.place(tile, [-BORDER; 2], 0.0), (TILE + 2 * BORDER) as f32 * self.cell);
        let (headroom, climb) = ((self.desc.height / self.layer - 0.01).ceil() as u16, self.climb(1.0));
        let aabb =
            Aabb3d { min: Vec3::ZERO, max: Vec3::new(side, self.bounds.max.y + self.desc.height - self.base, side) };
        let mut field = HeightfieldBuilder { aabb, cell_size: self.cell, cell_height: self.layer }.build()?;
        let flattest = Vec2::from_angle(self.desc.slope).x - 1e-4;
        for [a, b, c] in contents.triangles.iter().map(|&at| ground.triangles[at as usize]) {
            let walkable = (b - a).cross(c - a).normalize_or_zero().y.abs() >= flattest;
            let area = if walkable { AreaType::DEFAULT_WALKABLE } else { AreaType::NOT_WALKABLE };
            field.rasterize_triangle([a, b, c].map(|corner| (corner - origin).into()), area, 1)?;
        }
        field.filter_low_hanging_walkable_obstacles(climb);
        // This compares the cells on either side of each.
        field.filter_ledge_spans(headroom, self.climb(2.0));
        field.filter_walkable_low_height_spans(headroom);

        let mut field = field.into_compact(headroom, climb)?;
        self.clear(&mut field, origin, None, |point| self.bounds.grown(2.0 * self.layer).distance_to(point) > 0.0);
        for solid in contents.solids.iter().map(|&at| &ground.triangles[ground.solids[at as usize].clone()]) {
            self.clear_inside(&mut field, origin, solid);
        }
        field.erode_walkable_area(RADIUS);
        for region in &self.desc.regions {
            let Some(Bounds { min, max }) = Bounds::of(region.points.iter().map(|point| point - origin)) else {
                continue;
            };
            if flat(max).cmplt(Vec2::ZERO).any() || flat(min).cmpgt(Vec2::splat(side)).any() {
                continue;
            }
            let area = AreaType(1 + self.names.partition_point(|name| *name < region.name) as u8);
            let vertices = outline(region.points.iter().map(|point| flat(point - origin)).collect());
            // A volume that stands on a floor, or ends at one, is meant to include it.
            let (min_y, max_y) = (min.y - 2.0 * self.layer, max.y + 3.0 * self.layer);
            if vertices.len() >= 3 {
                field.mark_convex_poly_area(&ConvexVolume { vertices, min_y, max_y, area });
            }
        }
        field.build_distance_field();
        field.build_regions(BORDER as u16, 16, 400)?;
        cut_through_holes(&mut field);
        // Simplifying an outline now and then makes it cross itself. To another tolerance, it comes out otherwise.
        let polygons =
            |tolerance| field.build_contours(tolerance, 0, BuildContoursFlags::default()).into_polygon_mesh(6);
        let flat_mesh = [0.7, 1.3, 0.4, 0.0]
            .into_iter()
            .fold(polygons(1.0), |made, tolerance| made.or_else(|_| polygons(tolerance)))?;
        let detail = DetailNavmesh::new(&flat_mesh, &field, 6.0 * self.cell, 2.0 * self.layer)?;
        Ok(self.describe(tile, origin, &flat_mesh, &detail))
    }

    /// Makes unwalkable the floors that are `unwanted`, within some bounds.
    fn clear(
        &self,
        field: &mut CompactHeightfield,
        origin: Vec3,
        within: Option<Bounds>,
        unwanted: impl Fn(Vec3) -> bool,
    ) {
        let cell = |corner: Vec3| {
            (flat(corner - origin) / self.cell).clamp(Vec2::ZERO, Vec2::splat(f32::from(field.width - 1)))
        };
        let [from, to] = within.map_or([Vec3::MIN, Vec3::MAX], |within| [within.min, within.max]).map(cell);
        for (x, z) in (from.y as u16..=to.y as u16).flat_map(|z| (from.x as u16..=to.x as u16).map(move |x| (x, z))) {
            for span in field.cell_at(x, z).index_range() {
                let cells = Vec3::new(f32::from(x) + 0.5, field.spans[span].y.into(), f32::from(z) + 0.5);
                if unwanted(origin + cells * Vec3::new(self.cell, self.layer, self.cell)) {
                    field.areas[span] = AreaType::NOT_WALKABLE;
                }
            }
        }
    }

    /// Only surfaces are rasterised, so a floor that runs through a solid would be walkable in there.
    fn clear_inside(&self, field: &mut CompactHeightfield, origin: Vec3, solid: &[[Vec3; 3]]) {
        let corners = solid.as_flattened();
        let Some(bounds) = Bounds::of(corners.iter().copied()).filter(|bounds| bounds.size().y > self.desc.height)
        else {
            return;
        };
        let middle = corners.iter().sum::<Vec3>() / corners.len() as f32;
        let face = |&[a, b, c]: &[Vec3; 3]| {
            let normal = (b - a).cross(c - a).try_normalize()?;
            Some((a, normal * normal.dot(a - middle).signum()))
        };
        let faces: Vec<_> = solid.iter().filter_map(face).collect();
        self.clear(field, origin, Some(bounds), |floor| {
            let waist = floor + Vec3::Y * self.desc.height / 2.0;
            bounds.distance_to(waist) == 0.0 && faces.iter().all(|(point, outwards)| outwards.dot(waist - point) < 0.0)
        });
    }

    fn describe(
        &self,
        tile: [i32; 2],
        origin: Vec3,
        flat_mesh: &PolygonNavmesh,
        detail: &DetailNavmesh,
    ) -> NavMeshDesc {
        let (mut mesh, mut numbers) = (NavMeshDesc::default(), BTreeMap::new());
        let mut number = |point: Vec3| {
            *numbers.entry(point.to_array().map(f32::to_bits)).or_insert_with(|| {
                mesh.vertices.push(point);
                mesh.vertices.len() as u32 - 1
            })
        };
        for ((corners, area), part) in flat_mesh.polygons().zip(&flat_mesh.areas).zip(&detail.meshes) {
            let cells = corners.map(|corner| flat_mesh.vertices[usize::from(corner)]);
            let corners: Vec<_> =
                cells.map(|at| self.place(tile, [at.x.into(), at.z.into()], f32::from(at.y) * self.layer)).collect();
            if winding(&corners).abs() < self.cell * self.cell / 2.0 {
                continue;
            }
            // The detail begins with the corners, and rerecast lifts all of it by a layer.
            let point = |at: u8| match corners.get(usize::from(at)) {
                Some(&corner) => corner,
                None => {
                    origin + detail.vertices[part.base_vertex_index as usize + usize::from(at)] - Vec3::Y * self.layer
                }
            };
            let triangles = &detail.triangles[part.base_triangle_index as usize..][..part.triangle_count as usize];
            let is_level =
                part.vertex_count as usize == corners.len() && corners.iter().all(|corner| corner.y == corners[0].y);
            let surface =
                triangles.iter().filter(|_| !is_level).map(|triangle| triangle.map(point).map(&mut number)).collect();
            let region = area.0.checked_sub(1).filter(|&region| usize::from(region) < self.names.len());
            mesh.polygons.push(NavPolygon { corners: corners.into_iter().map(&mut number).collect(), surface, region });
        }
        mesh
    }
}

/// rerecast cannot make polygons of a region with a hole in it, as round a lone pillar. This cuts such a region in two,
/// along a row of cells that meets the hole.
fn cut_through_holes(field: &mut CompactHeightfield) {
    for _ in 0..TILE {
        let is_hole = |contour: &&Contour| {
            let outline: Vec<_> = contour.raw_vertices.iter().map(|vertex| vertex.0.as_vec3()).collect();
            winding(&outline) > 0.0
        };
        let contours = field.build_contours(1.0, 0, BuildContoursFlags::default()).contours;
        let row = |hole: &Contour| hole.raw_vertices.iter().map(|vertex| vertex.0.z + field.border_size).min();
        let cuts: BTreeMap<_, _> =
            contours.iter().filter(is_hole).filter_map(|hole| Some((hole.region.bits(), row(hole)?))).collect();
        if cuts.is_empty() {
            return;
        }
        for (region, row) in cuts {
            field.max_region = RegionId::from(field.max_region.bits() + 1);
            let cells = &field.cells[usize::from(row) * usize::from(field.width)..];
            for span in cells.iter().flat_map(|cell| cell.index_range()) {
                let own = &mut field.spans[span].region;
                *own = if own.bits() == region { field.max_region } else { *own };
            }
        }
    }
}

/// The convex hull of some points, by Andrew's monotone chain.
fn outline(mut points: Vec<Vec2>) -> Vec<Vec2> {
    points.sort_by(|a, b| a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)));
    let half = |points: &mut dyn Iterator<Item = &Vec2>| {
        let mut chain: Vec<Vec2> = Vec::new();
        for &point in points {
            while chain.last_chunk().is_some_and(|&[a, b]: &[Vec2; 2]| (b - a).perp_dot(point - a) <= 0.0) {
                chain.pop();
            }
            chain.push(point);
        }
        chain.pop();
        chain
    };
    [half(&mut points.iter()), half(&mut points.iter().rev())].concat()
}
