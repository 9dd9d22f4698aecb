//! Typed numbers out of buffers: strided, normalised, sparse, or with no buffer view at all.

use bytes::Bytes;
use ridge_data::{Invalid, require};

use super::{Document, item, json, meshopt};
use crate::error::{Context, Result};

/// What a component can be read as.
pub(super) trait Component: Copy + Default {
    fn from_integer(value: i64, full_scale: Option<f32>) -> Self;
    fn from_float(value: f32) -> Self;
}

impl Component for f32 {
    #[inline]
    fn from_integer(value: i64, full_scale: Option<f32>) -> Self {
        full_scale.map_or(value as f32, |full_scale| (value as f32 / full_scale).max(-1.0))
    }

    #[inline]
    fn from_float(value: f32) -> Self {
        value
    }
}

impl Component for u32 {
    #[inline]
    fn from_integer(value: i64, _: Option<f32>) -> Self {
        value as u32
    }

    #[inline]
    fn from_float(value: f32) -> Self {
        value as u32
    }
}

/// Where some elements lie and how they are encoded.
struct Run {
    view: usize,
    offset: usize,
    component_type: u32,
    normalized: bool,
    count: usize,
    width: usize,
}

impl json::Accessor {
    /// How many numbers make an element.
    pub fn width(&self) -> Result<usize> {
        let shapes = [("SCALAR", 1), ("VEC2", 2), ("VEC3", 3), ("VEC4", 4), ("MAT4", 16)];
        let width = shapes.iter().find(|shape| shape.0 == self.shape).map(|shape| shape.1);
        width.ok_or_else(|| Invalid(format!("the type {:?} cannot be used here", self.shape)))
    }
}

/// Groups the numbers of an accessor into elements of `N`, each converted.
pub(super) fn group<T: Copy, const N: usize, E>(
    index: usize,
    (numbers, width): (Vec<T>, usize),
    convert: impl Fn([T; N]) -> E,
) -> Result<Vec<E>> {
    require!(width == N, "accessor {index} has {width} numbers in each element, where {N} are needed");
    Ok(numbers.as_chunks().0.iter().copied().map(convert).collect())
}

impl Document<'_> {
    pub fn view(&self, index: usize) -> Result<Bytes> {
        let view = item(&self.json.buffer_views, index, "buffer view")?;
        let slice = |at: usize, offset: usize, length: usize| {
            let (buffer, end) = (item(&self.buffers, at, "buffer")?, offset.saturating_add(length));
            let size = buffer.len();
            require!(end <= size, "buffer view {index} ends at byte {end}, but buffer {at} is truncated at {size}");
            Ok::<_, Invalid>(buffer.slice(offset..end))
        };
        let Some(packed) = &view.extensions.meshopt else {
            return slice(view.buffer, view.byte_offset, view.byte_length);
        };
        let expand = || {
            let source = slice(packed.buffer, packed.byte_offset, packed.byte_length)?;
            self.allowance
                .spend(packed.count.saturating_mul(packed.byte_stride) / 4)
                .and_then(|_| meshopt::decode(packed, &source))
                .within(|| format!("buffer view {index}"))
        };
        self.expanded[index].get_or_init(expand).clone()
    }

    /// An accessor's numbers, and how many make an element.
    pub fn numbers<T: Component>(&self, index: usize) -> Result<(Vec<T>, usize)> {
        let accessor = item(&self.json.accessors, index, "accessor")?;
        let read = || {
            let width = accessor.width()?;
            let (component_type, normalized, count) = (accessor.component_type, accessor.normalized, accessor.count);
            let run = |view, offset, count| Run { view, offset, component_type, normalized, count, width };
            let mut numbers = match accessor.buffer_view {
                Some(view) => self.unpack(run(view, accessor.byte_offset, count))?,
                None => vec![T::default(); self.allowance.spend(count.saturating_mul(width))?],
            };
            if let Some(sparse) = &accessor.sparse {
                let (places, values) = (&sparse.indices, &sparse.values);
                let whole = run(places.buffer_view, places.byte_offset, sparse.count);
                let places: Vec<u32> = self.unpack(Run { component_type: places.component_type, width: 1, ..whole })?;
                let values: Vec<T> = self.unpack(run(values.buffer_view, values.byte_offset, sparse.count))?;
                for (&place, value) in places.iter().zip(values.chunks(width)) {
                    require!((place as usize) < count, "sparse index {place} is outside its {count} elements");
                    numbers[place as usize * width..][..width].copy_from_slice(value);
                }
            }
            Ok::<_, Invalid>((numbers, width))
        };
        read().within(|| format!("accessor {index}"))
    }

    /// An accessor's elements of `N` numbers, each converted; empty if there is no accessor.
    pub fn elements<T: Component, const N: usize, E>(
        &self,
        index: Option<&usize>,
        convert: impl Fn([T; N]) -> E,
    ) -> Result<Vec<E>> {
        index.map_or(Ok(Vec::new()), |&index| group(index, self.numbers(index)?, convert))
    }

    fn unpack<T: Component>(&self, run: Run) -> Result<Vec<T>> {
        macro_rules! integers {
            ($type:ty) => {{
                let full_scale = run.normalized.then_some(<$type>::MAX as f32);
                self.gather(&run, |bytes| T::from_integer(<$type>::from_le_bytes(bytes).into(), full_scale))
            }};
        }
        match run.component_type {
            5120 => integers!(i8),
            5121 => integers!(u8),
            5122 => integers!(i16),
            5123 => integers!(u16),
            5124 => integers!(i32),
            5125 => integers!(u32),
            5126 => self.gather(&run, |bytes| T::from_float(f32::from_le_bytes(bytes))),
            other => Err(Invalid(format!("{other} is not a component type"))),
        }
    }

    fn gather<T, const SIZE: usize>(&self, run: &Run, decode: impl Fn([u8; SIZE]) -> T) -> Result<Vec<T>> {
        let (bytes, element) = (self.view(run.view)?, SIZE * run.width);
        let stride = self.json.buffer_views[run.view].byte_stride.max(element);
        let Some(last) = run.count.checked_sub(1) else { return Ok(Vec::new()) };
        let end = last.saturating_mul(stride).saturating_add(element).saturating_add(run.offset);
        require!(
            end <= bytes.len(),
            "its {} elements end at byte {end} of buffer view {}, which has {}",
            run.count,
            run.view,
            bytes.len()
        );
        let mut numbers = Vec::with_capacity(self.allowance.spend(run.count * run.width)?);
        // Packed elements are taken as one run, which the compiler turns into a plain copy.
        let (step, length) = if stride == element { (end - run.offset, end - run.offset) } else { (stride, element) };
        for chunk in bytes[run.offset..end].chunks(step) {
            numbers.extend(chunk[..length].as_chunks().0.iter().copied().map(&decode));
        }
        Ok(numbers)
    }
}
