//! Typed numbers out of buffers: strided, normalised, sparse, or with no buffer view at all.

use ridge_data::{Invalid, require};

use super::document::{GltfDocument, lookup};
use super::json::{GltfAccessor, GltfSparse};
use crate::error::{Context, Result};

// The component types.
const BYTE: u32 = 5120;
const UNSIGNED_BYTE: u32 = 5121;
const SHORT: u32 = 5122;
const UNSIGNED_SHORT: u32 = 5123;
const INT: u32 = 5124;
const UNSIGNED_INT: u32 = 5125;
const FLOAT: u32 = 5126;

/// A type that an accessor's components can be read as.
pub(super) trait AccessorComponent: Copy + Default {
    /// `full_scale` is the integer that stands for 1, if the accessor is normalised.
    fn from_integer(value: i64, full_scale: Option<f32>) -> Self;
    fn from_float(value: f32) -> Self;
}

impl AccessorComponent for f32 {
    #[inline]
    fn from_integer(value: i64, full_scale: Option<f32>) -> Self {
        match full_scale {
            Some(full_scale) => (value as f32 / full_scale).max(-1.0),
            None => value as f32,
        }
    }

    #[inline]
    fn from_float(value: f32) -> Self {
        value
    }
}

impl AccessorComponent for u32 {
    #[inline]
    fn from_integer(value: i64, _: Option<f32>) -> Self {
        value as u32
    }

    #[inline]
    fn from_float(value: f32) -> Self {
        value as u32
    }
}

/// Where some elements lie in a buffer view, and how they are encoded.
struct ElementLayout {
    view: usize,
    offset: usize,
    component_type: u32,
    normalized: bool,
    count: usize,
    /// The components in one element.
    width: usize,
}

impl GltfAccessor {
    /// How many components make an element.
    pub fn width(&self) -> Result<usize> {
        match self.element_type.as_str() {
            "SCALAR" => Ok(1),
            "VEC2" => Ok(2),
            "VEC3" => Ok(3),
            "VEC4" => Ok(4),
            "MAT4" => Ok(16),
            other => Err(Invalid::bad_file(format!("the type {other:?} cannot be used here"))),
        }
    }
}

/// An accessor's components, one element after another.
pub(super) struct AccessorData<T> {
    pub components: Vec<T>,
    /// The components in one element.
    pub width: usize,
}

impl<T: Copy> AccessorData<T> {
    /// Converts each element, which must have `N` components. `accessor` is the index for an error to name.
    pub fn into_elements<const N: usize, E>(self, accessor: usize, convert: impl Fn([T; N]) -> E) -> Result<Vec<E>> {
        let Self { components, width } = self;
        require!(width == N, BadFile, "accessor {accessor} has {width} numbers in each element, where {N} are needed");
        let (elements, _) = components.as_chunks();
        Ok(elements.iter().copied().map(convert).collect())
    }
}

impl GltfDocument<'_> {
    pub fn read_accessor<T: AccessorComponent>(&self, index: usize) -> Result<AccessorData<T>> {
        let accessor = lookup(&self.json.accessors, index, "accessor")?;
        self.accessor_data(accessor).within(|| format!("accessor {index}"))
    }

    /// An accessor's elements of `N` components, each converted; empty if there is no accessor.
    pub fn read_elements<T: AccessorComponent, const N: usize, E>(
        &self,
        index: Option<&usize>,
        convert: impl Fn([T; N]) -> E,
    ) -> Result<Vec<E>> {
        let Some(&index) = index else { return Ok(Vec::new()) };
        self.read_accessor(index)?.into_elements(index, convert)
    }

    fn accessor_data<T: AccessorComponent>(&self, accessor: &GltfAccessor) -> Result<AccessorData<T>> {
        let &GltfAccessor { byte_offset: offset, component_type, normalized, count, .. } = accessor;
        let width = accessor.width()?;
        let components = match accessor.buffer_view {
            Some(view) => {
                self.read_components(&ElementLayout { view, offset, component_type, normalized, count, width })?
            }
            None => {
                let length = count.saturating_mul(width);
                self.budget.reserve_words(length)?;
                vec![T::default(); length]
            }
        };
        let mut data = AccessorData { components, width };
        if let Some(sparse) = &accessor.sparse {
            self.apply_sparse(accessor, sparse, &mut data)?;
        }
        Ok(data)
    }

    /// Overwrites the elements that a sparse accessor lists.
    fn apply_sparse<T: AccessorComponent>(
        &self,
        accessor: &GltfAccessor,
        sparse: &GltfSparse,
        data: &mut AccessorData<T>,
    ) -> Result<()> {
        let width = data.width;
        let indices: Vec<u32> = self.read_components(&ElementLayout {
            view: sparse.indices.buffer_view,
            offset: sparse.indices.byte_offset,
            component_type: sparse.indices.component_type,
            normalized: false,
            count: sparse.count,
            width: 1,
        })?;
        let values: Vec<T> = self.read_components(&ElementLayout {
            view: sparse.values.buffer_view,
            offset: sparse.values.byte_offset,
            component_type: accessor.component_type,
            normalized: accessor.normalized,
            count: sparse.count,
            width,
        })?;
        for (&index, value) in indices.iter().zip(values.chunks(width)) {
            let index = index as usize;
            require!(
                index < accessor.count,
                BadFile,
                "sparse index {index} is outside its {} elements",
                accessor.count
            );
            data.components[index * width..][..width].copy_from_slice(value);
        }
        Ok(())
    }

    fn read_components<T: AccessorComponent>(&self, layout: &ElementLayout) -> Result<Vec<T>> {
        macro_rules! integers {
            ($type:ty) => {{
                let full_scale = layout.normalized.then_some(<$type>::MAX as f32);
                self.decode_components(layout, |raw| T::from_integer(<$type>::from_le_bytes(raw).into(), full_scale))
            }};
        }
        match layout.component_type {
            BYTE => integers!(i8),
            UNSIGNED_BYTE => integers!(u8),
            SHORT => integers!(i16),
            UNSIGNED_SHORT => integers!(u16),
            INT => integers!(i32),
            UNSIGNED_INT => integers!(u32),
            FLOAT => self.decode_components(layout, |raw| T::from_float(f32::from_le_bytes(raw))),
            other => Err(Invalid::bad_file(format!("{other} is not a component type"))),
        }
    }

    /// Decodes components of `SIZE` bytes each.
    fn decode_components<T, const SIZE: usize>(
        &self,
        layout: &ElementLayout,
        decode: impl Fn([u8; SIZE]) -> T,
    ) -> Result<Vec<T>> {
        let &ElementLayout { view, offset, count, width, .. } = layout;
        let bytes = self.buffer_view(view)?;
        if count == 0 {
            return Ok(Vec::new());
        }
        let element_size = SIZE * width;
        let stride = self.json.buffer_views[view].byte_stride.max(element_size);
        let end = (count - 1).saturating_mul(stride).saturating_add(element_size).saturating_add(offset);
        let size = bytes.len();
        require!(
            end <= size,
            BadFile,
            "its {count} elements end at byte {end} of buffer view {view}, which has {size}"
        );
        self.budget.reserve_words(count * width)?;
        let mut components = Vec::with_capacity(count * width);
        let mut append = |packed: &[u8]| {
            let (raw, _) = packed.as_chunks();
            components.extend(raw.iter().copied().map(&decode));
        };
        if stride == element_size {
            // The compiler turns one run of tightly packed elements into a plain copy.
            append(&bytes[offset..end]);
        } else {
            for element in bytes[offset..end].chunks(stride) {
                append(&element[..element_size]);
            }
        }
        Ok(components)
    }
}
