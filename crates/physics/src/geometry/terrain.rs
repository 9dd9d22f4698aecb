//! A height field whose versions share the heights that they have in common, so that history keeps only what was dug.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use rapier3d::parry::bounding_volume::{Aabb, BoundingSphere, BoundingVolume};
use rapier3d::parry::mass_properties::MassProperties;
use rapier3d::parry::query::{PointProjection, PointQuery, Ray, RayCast, RayIntersection};
use rapier3d::parry::shape::{FeatureId, Shape, ShapeType, Triangle, TrianglePseudoNormals, TypedShape};
use ridge_data::{ShapeDesc, Vec2, Vec3};

use crate::ray_casts;

/// Heights are shared in blocks of this many, counted row by row.
const BLOCK_SIZE: usize = 1024;

#[derive(Clone)]
pub(crate) struct Terrain {
    /// Of points. There are at least two each way.
    columns: usize,
    rows: usize,
    size: Vec2,
    blocks: Vec<Arc<[f32]>>,
    bounds: Aabb,
}

/// One of the two triangles of a cell. The near one has the cell's corner with the least coordinates.
#[derive(Clone, Copy)]
pub(crate) struct HalfCell {
    pub column: usize,
    pub row: usize,
    pub is_near: bool,
}

impl Terrain {
    /// The heights have been checked to make a grid.
    pub fn new(columns: usize, heights: &[f32], size: Vec2) -> Self {
        let (low, high) = heights.iter().fold((f32::MAX, f32::MIN), |(low, high), &at| (low.min(at), high.max(at)));
        let bounds =
            Aabb::new(Vec3::new(-size.x / 2.0, low, -size.y / 2.0), Vec3::new(size.x / 2.0, high, size.y / 2.0));
        let blocks = heights.chunks(BLOCK_SIZE).map(Arc::from).collect();
        Self { columns, rows: heights.len() / columns, size, blocks, bounds }
    }

    /// The same field, holding an earlier one's blocks where they are equal to its own.
    pub fn sharing_with(&self, earlier: &Self) -> Self {
        let mut shared = self.clone();
        for (own, old) in shared.blocks.iter_mut().zip(&earlier.blocks) {
            if own.iter().map(|height| height.to_bits()).eq(old.iter().map(|height| height.to_bits())) {
                *own = old.clone();
            }
        }
        shared
    }

    pub fn to_desc(&self) -> ShapeDesc {
        let heights = self.blocks.concat();
        ShapeDesc::HeightField { columns: self.columns as u32, heights, size: self.size }
    }

    /// The numbers of cells along X and Z.
    pub fn cell_counts(&self) -> [usize; 2] {
        [self.columns - 1, self.rows - 1]
    }

    /// Along X and Z.
    pub fn cell_size(&self) -> Vec2 {
        self.size / Vec2::from(self.cell_counts().map(|count| count as f32))
    }

    #[inline]
    fn point(&self, column: usize, row: usize) -> Vec3 {
        let number = row * self.columns + column;
        let height = self.blocks[number / BLOCK_SIZE][number % BLOCK_SIZE];
        let share = Vec2::new(column as f32, row as f32) / Vec2::from(self.cell_counts().map(|count| count as f32));
        let place = (share - 0.5) * self.size;
        Vec3::new(place.x, height, place.y)
    }

    /// It faces up.
    #[inline]
    pub fn triangle(&self, HalfCell { column, row, is_near }: HalfCell) -> Triangle {
        let [along_x, along_z] = [self.point(column + 1, row), self.point(column, row + 1)];
        if is_near {
            Triangle::new(self.point(column, row), along_z, along_x)
        } else {
            Triangle::new(along_z, self.point(column + 1, row + 1), along_x)
        }
    }

    /// The directions in which a triangle's neighbours let it push.
    pub fn pseudo_normals(&self, half: HalfCell) -> Option<TrianglePseudoNormals> {
        let face = self.triangle(half).normal()?;
        let (step, sign) = if half.is_near { (-1, -1.0) } else { (1, 1.0) };
        // The cell that has the neighbour across each edge, and the way out across that edge.
        let edges =
            [([step, 0], Vec3::X * sign), ([0, step], Vec3::Z * sign), ([0, 0], Vec3::new(-1.0, 0.0, -1.0) * sign)];
        let edges = edges.map(|([along_x, along_z], outwards)| {
            let [column, row] = [half.column.wrapping_add_signed(along_x), half.row.wrapping_add_signed(along_z)];
            let beyond = if column < self.columns - 1 && row < self.rows - 1 {
                self.triangle(HalfCell { column, row, is_near: !half.is_near }).normal().unwrap_or(face)
            } else {
                outwards.reject_from_normalized(face).normalize_or_zero()
            };
            (face + beyond).normalize_or(face)
        });
        Some(TrianglePseudoNormals { face, edges, two_sided: false })
    }

    /// The cells, along X or Z, that an interval of that coordinate covers.
    pub fn cells_in(&self, axis: usize, [low, high]: [f32; 2]) -> RangeInclusive<usize> {
        let side = axis / 2;
        let (width, last) = (self.cell_size()[side], self.cell_counts()[side] - 1);
        let cell_at = |position: f32| (((position - self.bounds.mins[axis]) / width) as usize).min(last);
        cell_at(low)..=cell_at(high)
    }

    /// The interval of X or Z that a cell covers.
    pub fn extent_of(&self, axis: usize, cell: usize) -> Range<f32> {
        let width = self.cell_size()[axis / 2];
        let start = self.bounds.mins[axis] + cell as f32 * width;
        start..start + width
    }

    /// Visits the triangles whose boxes may meet a region.
    pub fn for_each_triangle(&self, region: &Aabb, mut visit: impl FnMut(HalfCell, &Triangle)) {
        if !region.intersects(&self.bounds) {
            return;
        }
        let [columns, rows] = [0, 2].map(|axis| self.cells_in(axis, [region.mins[axis], region.maxs[axis]]));
        for row in rows {
            for column in columns.clone() {
                for half in [true, false].map(|is_near| HalfCell { column, row, is_near }) {
                    let triangle = self.triangle(half);
                    let heights = Vec3::new(triangle.a.y, triangle.b.y, triangle.c.y);
                    if heights.min_element() <= region.maxs.y && heights.max_element() >= region.mins.y {
                        visit(half, &triangle);
                    }
                }
            }
        }
    }
}

impl RayCast for Terrain {
    fn cast_local_ray_and_get_normal(&self, ray: &Ray, reach: f32, _: bool) -> Option<RayIntersection> {
        ray_casts::cast_on_terrain(*ray, reach, self)
    }
}

impl PointQuery for Terrain {
    fn project_local_point(&self, point: Vec3, _: bool) -> PointProjection {
        let [column, row] = [0, 2].map(|axis| *self.cells_in(axis, [point[axis]; 2]).start());
        let project = |triangle: &Triangle| triangle.project_local_point(point, false).point;
        let mut nearest = project(&self.triangle(HalfCell { column, row, is_near: true }));
        self.for_each_triangle(&Aabb::from_half_extents(point, Vec3::splat(nearest.distance(point))), |_, triangle| {
            let candidate = project(triangle);
            if candidate.distance_squared(point) < nearest.distance_squared(point) {
                nearest = candidate;
            }
        });
        PointProjection::new(false, nearest)
    }

    fn project_local_point_and_get_feature(&self, point: Vec3) -> (PointProjection, FeatureId) {
        (self.project_local_point(point, false), FeatureId::Unknown)
    }
}

impl Shape for Terrain {
    fn compute_local_aabb(&self) -> Aabb {
        self.bounds
    }

    fn compute_local_bounding_sphere(&self) -> BoundingSphere {
        self.bounds.bounding_sphere()
    }

    fn clone_dyn(&self) -> Box<dyn Shape> {
        Box::new(self.clone())
    }

    /// Ridge scales descriptions, and never shapes.
    fn scale_dyn(&self, _: Vec3, _: u32) -> Option<Box<dyn Shape>> {
        None
    }

    fn mass_properties(&self, _: f32) -> MassProperties {
        MassProperties::default()
    }

    fn shape_type(&self) -> ShapeType {
        ShapeType::Custom
    }

    fn as_typed_shape(&self) -> TypedShape<'_> {
        TypedShape::Custom(self)
    }

    fn ccd_thickness(&self) -> f32 {
        0.0
    }

    fn ccd_angular_thickness(&self) -> f32 {
        std::f32::consts::FRAC_PI_4
    }
}
