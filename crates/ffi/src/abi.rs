//! How values cross the boundary. All the pointers of the interface are followed here.

use std::any::Any;
use std::ffi::{CStr, c_char};
use std::marker::PhantomData;

use ridge_data::{Invalid, require};
use ridge_handle::{Handle, HandleError, Kind};
use ridge3d::{Pose, Quat, Transform, Vec3};

use crate::Result;
use crate::schema::{Passing, Type};

/// An error of the kind `BadArgument`, for the macros.
#[doc(hidden)]
pub fn bad_argument(message: impl Into<String>) -> Invalid {
    Invalid(message.into())
}

/// A value that other languages can read and write in place.
///
/// # Safety
///
/// It is laid out as `TYPE` says, and any bits are a valid value of it.
pub unsafe trait Plain: Copy + 'static {
    /// Its layout.
    const TYPE: Type;

    /// Adds its numbers to a list, depth first.
    fn flatten(&self, numbers: &mut Vec<f64>);
}

/// A `bool` inside a struct or a list.
#[derive(Clone, Copy, Debug, Default)]
#[repr(transparent)]
pub struct Flag(u32);

impl From<bool> for Flag {
    fn from(flag: bool) -> Self {
        Self(flag.into())
    }
}

impl Flag {
    /// Whether it is true.
    pub fn get(self) -> bool {
        self.0 != 0
    }
}

/// A handle inside a struct or a list, which has not been checked yet. Zero stands for none.
#[repr(transparent)]
pub struct Token<K>(u64, PhantomData<fn() -> K>);

impl<K> Clone for Token<K> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<K> Copy for Token<K> {}

impl<K> Default for Token<K> {
    fn default() -> Self {
        Self(0, PhantomData)
    }
}

impl<K> From<Handle<K>> for Token<K> {
    fn from(handle: Handle<K>) -> Self {
        Self(handle.to_bits(), PhantomData)
    }
}

impl<K> From<Option<Handle<K>>> for Token<K> {
    fn from(handle: Option<Handle<K>>) -> Self {
        handle.unwrap_or_default().into()
    }
}

impl<K: Kind> Token<K> {
    /// The handle, unless it is of another kind or of none.
    #[inline]
    pub fn get(self) -> std::result::Result<Handle<K>, HandleError> {
        Handle::from_bits(self.0)
    }

    /// The same, with zero as `None`.
    pub fn optional(self) -> std::result::Result<Option<Handle<K>>, HandleError> {
        (self.0 != 0).then(|| self.get()).transpose()
    }
}

// SAFETY: it is a `u32`.
unsafe impl Plain for Flag {
    const TYPE: Type = Type::Flag;

    fn flatten(&self, numbers: &mut Vec<f64>) {
        numbers.push(self.0.into());
    }
}

// SAFETY: it is a `u64`.
unsafe impl<K: Kind> Plain for Token<K> {
    const TYPE: Type = Type::Handle(K::NAME);

    fn flatten(&self, numbers: &mut Vec<f64>) {
        numbers.push(0.0);
    }
}

/// What a function can take.
pub trait Input: Sized {
    /// What C passes. A list also has a count.
    type Raw;
    /// How C passes it.
    const PASSING: Passing;

    /// # Safety
    ///
    /// A pointer is null, or leads to `count` values (or one, or a string) that nothing else touches while the
    /// result lives.
    unsafe fn lift(raw: Self::Raw, count: usize) -> Result<Self>;
}

/// What a function can return.
pub trait Output {
    /// What C is given.
    type Raw;
    /// How C is given it.
    const PASSING: Passing;

    /// Whatever the result points into is left in `kept`.
    fn lower(self, kept: &mut Box<dyn Any>) -> Self::Raw;
}

/// Implements both for a type that crosses as a number.
macro_rules! by_value {
    ($([$($generics:tt)*] $type:ty as $raw:ty, $layout:expr, $lift:expr, $lower:expr;)+) => {$(
        impl<$($generics)*> Input for $type {
            type Raw = $raw;
            const PASSING: Passing = Passing::Value($layout);

            unsafe fn lift(raw: $raw, _: usize) -> Result<Self> {
                $lift(raw).map_err(Into::into)
            }
        }

        impl<$($generics)*> Output for $type {
            type Raw = $raw;
            const PASSING: Passing = Passing::Value($layout);

            fn lower(self, _: &mut Box<dyn Any>) -> $raw {
                $lower(self)
            }
        }
    )+};
}

by_value! {
    [] bool as u32, Type::Flag, |raw| Result::Ok(raw != 0), u32::from;
    [K: Kind] Handle<K> as u64, Type::Handle(K::NAME), Handle::from_bits, Handle::to_bits;
    [K: Kind] Option<Handle<K>> as u64, Type::Handle(K::NAME), |raw| Token(raw, PhantomData).optional(),
        |handle: Self| handle.unwrap_or_default().to_bits();
}

macro_rules! numbers {
    ($($type:ty: $layout:ident),+) => {$(
        // SAFETY: it is that number.
        unsafe impl Plain for $type {
            const TYPE: Type = Type::$layout;

            fn flatten(&self, numbers: &mut Vec<f64>) {
                numbers.push(*self as f64);
            }
        }

        by_value! { [] $type as $type, Type::$layout, Result::Ok, std::convert::identity; }
    )+};
}
numbers!(u8: U8, u32: U32, u64: U64, f32: F32, f64: F64);

crate::describe_struct!(Vec3, "A point or a direction, in metres. +Y is up." { x: f32, "", y: f32, "", z: f32, "" });
crate::describe_struct!(Quat, "A rotation, as a unit quaternion." { x: f32, "", y: f32, "", z: f32, "", w: f32, "" });
crate::describe_struct!(Pose, "A rotation, then a translation." { translation: Vec3, "", rotation: Quat, "" });
crate::describe_struct!(Transform, "A scale, then a rotation, then a translation." {
    translation: Vec3, "", rotation: Quat, "", scale: Vec3, ""
});

/// Reads a struct. A null pointer stands for its default.
///
/// # Safety
///
/// As for [`Input::lift`].
pub unsafe fn read_or_default<T: Plain + Default>(raw: *const T) -> T {
    // SAFETY: the caller promises that it can be read, and any bits are a `T`.
    if raw.is_null() { T::default() } else { unsafe { raw.read_unaligned() } }
}

/// Refuses a pointer and a count that cannot be made a slice.
fn check_slice<T>(raw: *const T, count: usize) -> Result {
    require!(!raw.is_null() && raw.is_aligned(), "an array is null, or is not aligned");
    require!(count <= isize::MAX as usize / size_of::<T>(), OverLimit, "an array cannot have {count} elements");
    Ok(())
}

impl<T: Plain> Input for &[T] {
    type Raw = *const T;
    const PASSING: Passing = Passing::List(T::TYPE);

    unsafe fn lift(raw: *const T, count: usize) -> Result<Self> {
        if count == 0 {
            return Ok(&[]);
        }
        check_slice(raw, count)?;
        // SAFETY: the caller promises the memory, the pointer was just checked, and any bits are a `T`.
        Ok(unsafe { std::slice::from_raw_parts(raw, count) })
    }
}

impl<T: Plain> Input for &mut [T] {
    type Raw = *mut T;
    const PASSING: Passing = Passing::Buffer(T::TYPE);

    unsafe fn lift(raw: *mut T, count: usize) -> Result<Self> {
        if count == 0 {
            return Ok(&mut []);
        }
        check_slice(raw, count)?;
        // SAFETY: as for a shared slice, and the caller promises that no other argument overlaps it.
        Ok(unsafe { std::slice::from_raw_parts_mut(raw, count) })
    }
}

impl Input for &str {
    type Raw = *const c_char;
    const PASSING: Passing = Passing::Text;

    unsafe fn lift(raw: *const c_char, _: usize) -> Result<Self> {
        require!(!raw.is_null(), "a string is null");
        // SAFETY: it is not null, and the caller promises that it ends in a zero.
        let text = unsafe { CStr::from_ptr(raw) };
        Ok(text.to_str().map_err(|_| Invalid(format!("{text:?} is not UTF-8")))?)
    }
}

/// A result that lasts until the next call on its runtime.
#[repr(C)]
pub struct List<T> {
    /// The first element.
    pub data: *const T,
    /// How many there are.
    pub count: usize,
}

impl<T: Plain> Output for Vec<T> {
    type Raw = List<T>;
    const PASSING: Passing = Passing::List(T::TYPE);

    fn lower(self, kept: &mut Box<dyn Any>) -> List<T> {
        let list = List { data: self.as_ptr(), count: self.len() };
        *kept = Box::new(self);
        list
    }
}

impl Output for String {
    type Raw = List<u8>;
    const PASSING: Passing = Passing::Text;

    fn lower(self, kept: &mut Box<dyn Any>) -> List<u8> {
        List { count: self.len(), ..(self + "\0").into_bytes().lower(kept) }
    }
}

/// The first rows of `N` in a buffer that has to hold that many.
pub fn rows<const N: usize, T>(buffer: &mut [T], count: usize) -> Result<&mut [[T; N]]> {
    let length = buffer.len();
    require!(count <= length / N, "the buffer is too small: it has {length} elements, and needs {}", count * N);
    Ok(&mut buffer.as_chunks_mut().0[..count])
}

/// Numbers as vectors or frames of a few each.
pub fn grouped<T: bytemuck::Pod>(numbers: &[f32]) -> Result<&[T]> {
    let group_size = size_of::<T>() / size_of::<f32>();
    let error = |_| Invalid(format!("{} numbers are not whole groups of {group_size}", numbers.len()));
    Ok(bytemuck::try_cast_slice(numbers).map_err(error)?)
}

/// For a function with no result, whose description never asks how that crosses.
impl Output for () {
    type Raw = ();
    const PASSING: Passing = panic!("a function that returns nothing is declared with no `->`");

    fn lower(self, _: &mut Box<dyn Any>) {}
}
