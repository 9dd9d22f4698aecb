use std::ops::Range;

use glam::{Vec2, Vec3};

use crate::{Bounds, MeshDesc, ShapeDesc};

/// A [`ShapeDesc::HeightField`] as a grid of points, which are numbered row by row.
#[derive(Clone, Copy, Debug)]
pub struct HeightField<'a> {
    /// Columns and rows, at least two of each.
    counts: [usize; 2],
    heights: &'a [f32],
    size: Vec2,
}

impl ShapeDesc {
    /// Its grid, if it is a height field that makes one.
    pub fn height_field(&self) -> Option<HeightField<'_>> {
        let Self::HeightField { columns, ref heights, size } = *self else { return None };
        let counts = [columns as usize, heights.len().checked_div(columns as usize)?];
        (counts.iter().all(|&count| count >= 2) && counts[0] * counts[1] == heights.len()).then_some(HeightField {
            counts,
            heights,
            size,
        })
    }
}

impl<'a> HeightField<'a> {
    /// One for each point.
    pub fn heights(&self) -> &'a [f32] {
        self.heights
    }

    /// The same grid with other heights.
    pub fn with_heights(&self, heights: Vec<f32>) -> ShapeDesc {
        ShapeDesc::HeightField { columns: self.counts[0] as u32, heights, size: self.size }
    }

    /// Where a point is.
    pub fn point(&self, number: usize) -> Vec3 {
        let [columns, rows] = self.counts;
        let along = |at: usize, count: usize| at as f32 / (count - 1) as f32 - 0.5;
        let (x, z) = (along(number % columns, columns), along(number / columns, rows));
        Vec3::new(x * self.size.x, self.heights[number], z * self.size.y)
    }

    /// The smooth normal at a point.
    pub fn normal(&self, number: usize) -> Vec3 {
        let [columns, rows] = self.counts;
        let span = |at: usize, count: usize, stride: usize| {
            self.point(number + stride * usize::from(at + 1 < count))
                - self.point(number - stride * usize::from(at > 0))
        };
        span(number / columns, rows, columns).cross(span(number % columns, columns, 1)).normalize_or(Vec3::Y)
    }

    /// The points that are within a distance of a place, as seen from above.
    pub fn points_near(self, place: Vec3, radius: f32) -> impl Iterator<Item = usize> {
        let (place, cells) = (Vec2::new(place.x, place.z), Vec2::from(self.counts.map(|count| (count - 1) as f32)));
        let [first, last] = [-radius, radius].map(|reach| ((place + reach) / self.size + 0.5) * cells);
        let block =
            [0, 1].map(|axis| first[axis] as usize..(last[axis] as usize).saturating_add(2).min(self.counts[axis]));
        let near =
            move |&number: &usize| Vec2::new(self.point(number).x, self.point(number).z).distance(place) <= radius;
        self.runs(block).flatten().filter(near)
    }

    /// Runs of points that cover all whose place or normal is not that of an earlier version, with the points round
    /// them. `None` if that has another grid.
    pub fn changes_since(self, earlier: HeightField) -> Option<impl Iterator<Item = Range<usize>> + use<'a>> {
        ((self.counts, self.size) == (earlier.counts, earlier.size)).then_some(())?;
        let (columns, mut block) = (self.counts[0], None::<[[usize; 2]; 2]>);
        let pairs = self.heights.iter().zip(earlier.heights).enumerate();
        for (number, _) in pairs.filter(|(_, (new, old))| new != old) {
            let at = [number % columns, number / columns];
            let [first, last] = block.get_or_insert([at; 2]);
            // Rows come in order.
            (first[0], *last) = (first[0].min(at[0]), [last[0].max(at[0]), at[1]]);
        }
        let span = |axis: usize| {
            block.map_or(0..0, |[first, last]| first[axis].saturating_sub(1)..(last[axis] + 2).min(self.counts[axis]))
        };
        Some(self.runs([span(0), span(1)]))
    }

    /// The box round all of the surface, old and new, that [`HeightField::changes_since`] covers.
    pub fn bounds_of(&self, earlier: HeightField, runs: impl Iterator<Item = Range<usize>>) -> Option<Bounds> {
        Bounds::of(runs.flatten().flat_map(|number| [self.point(number), earlier.point(number)]))
    }

    /// A smooth mesh with a vertex for each point, and one texture across the whole.
    pub fn mesh(&self) -> MeshDesc {
        let ([columns, rows], all) = (self.counts.map(|count| count as u32), 0..self.heights.len());
        MeshDesc {
            positions: all.clone().map(|number| self.point(number)).collect(),
            normals: all.map(|number| self.normal(number)).collect(),
            ..MeshDesc::grid(self.size, columns - 1, rows - 1)
        }
    }

    fn runs(self, [columns, rows]: [Range<usize>; 2]) -> impl Iterator<Item = Range<usize>> {
        rows.map(move |row| row * self.counts[0] + columns.start..row * self.counts[0] + columns.end)
    }
}
