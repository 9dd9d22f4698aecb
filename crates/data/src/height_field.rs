//! The points, normals and mesh of a height field, and where two versions of one differ.

use std::ops::Range;

use glam::{Vec2, Vec3};

use crate::{Bounds, MeshDesc, ShapeDesc};

/// A [`ShapeDesc::HeightField`] as a grid of points, which are numbered row by row.
#[derive(Clone, Copy, Debug)]
pub struct HeightField<'a> {
    /// There are at least two columns and two rows.
    columns: usize,
    rows: usize,
    heights: &'a [f32],
    size: Vec2,
}

impl ShapeDesc {
    /// Its grid, if it is a height field that makes one.
    pub fn height_field(&self) -> Option<HeightField<'_>> {
        let Self::HeightField { columns, ref heights, size } = *self else { return None };
        let columns = columns as usize;
        let rows = heights.len().checked_div(columns)?;
        let is_grid = columns >= 2 && rows >= 2 && columns * rows == heights.len();
        is_grid.then_some(HeightField { columns, rows, heights, size })
    }
}

impl<'a> HeightField<'a> {
    /// The height of each point.
    pub fn heights(&self) -> &'a [f32] {
        self.heights
    }

    /// The same grid with other heights.
    pub fn with_heights(&self, heights: Vec<f32>) -> ShapeDesc {
        ShapeDesc::HeightField { columns: self.columns as u32, heights, size: self.size }
    }

    /// Where a point is.
    pub fn point(&self, number: usize) -> Vec3 {
        let from_centre = |index: usize, count: usize| index as f32 / (count - 1) as f32 - 0.5;
        let x = from_centre(number % self.columns, self.columns);
        let z = from_centre(number / self.columns, self.rows);
        Vec3::new(x * self.size.x, self.heights[number], z * self.size.y)
    }

    /// The smooth normal at a point.
    pub fn normal(&self, number: usize) -> Vec3 {
        // This is a central difference, or a one-sided one at the edge of the grid.
        let tangent = |index: usize, count: usize, stride: usize| {
            let next = if index + 1 < count { number + stride } else { number };
            let previous = if index > 0 { number - stride } else { number };
            self.point(next) - self.point(previous)
        };
        let along_x = tangent(number % self.columns, self.columns, 1);
        let along_z = tangent(number / self.columns, self.rows, self.columns);
        along_z.cross(along_x).normalize_or(Vec3::Y)
    }

    /// The points that are within a distance of a place, as seen from above.
    pub fn points_near(self, place: Vec3, radius: f32) -> impl Iterator<Item = usize> {
        let centre = Vec2::new(place.x, place.z);
        let cells = Vec2::new((self.columns - 1) as f32, (self.rows - 1) as f32);
        let first = ((centre - radius) / self.size + 0.5) * cells;
        let last = ((centre + radius) / self.size + 0.5) * cells;
        let columns = first.x as usize..(last.x as usize).saturating_add(2).min(self.columns);
        let rows = first.y as usize..(last.y as usize).saturating_add(2).min(self.rows);
        self.runs(columns, rows).flatten().filter(move |&number| {
            let point = self.point(number);
            Vec2::new(point.x, point.z).distance(centre) <= radius
        })
    }

    /// Runs of points that cover every point whose height differs from an earlier version, and its neighbours, whose
    /// normals differ. Returns `None` if the earlier version has another grid.
    pub fn changes_since(self, earlier: HeightField) -> Option<impl Iterator<Item = Range<usize>> + use<'a>> {
        if self.columns != earlier.columns || self.rows != earlier.rows || self.size != earlier.size {
            return None;
        }
        let mut columns = 0..0;
        let mut rows = 0..0;
        for (number, (new, old)) in self.heights.iter().zip(earlier.heights).enumerate() {
            if new != old {
                cover_neighbours(&mut columns, number % self.columns, self.columns);
                cover_neighbours(&mut rows, number / self.columns, self.rows);
            }
        }
        Some(self.runs(columns, rows))
    }

    /// The box round all of the surface, old and new, that [`HeightField::changes_since`] covers.
    pub fn bounds_of(&self, earlier: HeightField, runs: impl Iterator<Item = Range<usize>>) -> Option<Bounds> {
        Bounds::of(runs.flatten().flat_map(|number| [self.point(number), earlier.point(number)]))
    }

    /// A smooth mesh with a vertex for each point, and one texture across the whole.
    pub fn mesh(&self) -> MeshDesc {
        let numbers = 0..self.heights.len();
        MeshDesc {
            positions: numbers.clone().map(|number| self.point(number)).collect(),
            normals: numbers.map(|number| self.normal(number)).collect(),
            ..MeshDesc::grid(self.size, self.columns as u32 - 1, self.rows as u32 - 1)
        }
    }

    /// The numbers of the points in a rectangle, with a run for each row.
    fn runs(self, columns: Range<usize>, rows: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        rows.map(move |row| row * self.columns + columns.start..row * self.columns + columns.end)
    }
}

/// Grows a range, which may be empty, to hold an index and the indices on either side of it that are below `count`.
fn cover_neighbours(range: &mut Range<usize>, index: usize, count: usize) {
    let start = index.saturating_sub(1);
    let end = (index + 2).min(count);
    *range = if range.start == range.end { start..end } else { range.start.min(start)..range.end.max(end) };
}
