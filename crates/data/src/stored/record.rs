//! Records: the types that stored files are made of. They are apart from the types in memory, which are free to change.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{Affine2, Affine3A, Quat, Vec2, Vec3, Vec4};
use ridge_handle::{Handle, Kind, Table};
use smallvec::SmallVec;

use crate::ContentHash;

/// The stored form of a type in memory. Once a release has written a record, its layout never changes: what the type
/// in memory gains goes into a new [section](super::Sections).
pub trait Record<Live> {
    /// The record of a value.
    fn freeze(live: &Live) -> Self;
    /// The value of a record. It has not been checked.
    fn thaw(&self) -> Live;
}

/// Declares records, with their conversions field by field. A field that the type in memory gains is a compile error
/// until it is listed after `except`, which leaves it out of the record and thaws it as its default.
///
/// ```
/// struct Door { open: bool, neighbours: Vec<u32> }
/// enum Lock { None, Key(u32), Code { digits: u8 } }
///
/// ridge_data::records! {
///     struct DoorRecord for Door { open: bool } except { neighbours };
///     enum LockRecord for Lock { None, Key(key: u32), Code { digits: u8 } };
/// }
/// ```
#[macro_export]
macro_rules! records {
    ($(
        $(#[$attribute:meta])* $visibility:vis $sort:ident $name:ident for $live:ty { $($body:tt)* }
        $(except { $($left_out:ident),+ $(,)? })?;
    )+) => {$(
        $crate::records! { @$sort $(#[$attribute])* $visibility $name, $live, { $($body)* } $($($left_out)+)? }

        impl $crate::stored::Record<std::sync::Arc<$live>> for $name {
            fn freeze(live: &std::sync::Arc<$live>) -> Self {
                $crate::stored::Record::<$live>::freeze(live)
            }

            fn thaw(&self) -> std::sync::Arc<$live> {
                std::sync::Arc::new($crate::stored::Record::<$live>::thaw(self))
            }
        }
    )+};
    (@struct $(#[$attribute:meta])* $visibility:vis $name:ident, $live:ty,
        { $($field:ident: $type:ty),+ $(,)? } $($left_out:ident)*
    ) => {
        $(#[$attribute])*
        #[derive(Clone, serde::Serialize, serde::Deserialize)]
        #[allow(missing_docs, reason = "the type in memory has them")]
        $visibility struct $name { $(pub $field: $type),+ }

        impl $crate::stored::Record<$live> for $name {
            fn freeze(live: &$live) -> Self {
                type Live = $live;
                let Live { $($field,)+ $($left_out: _,)* } = live;
                Self { $($field: $crate::stored::Record::freeze($field)),+ }
            }

            fn thaw(&self) -> $live {
                type Live = $live;
                Live { $($field: $crate::stored::Record::thaw(&self.$field),)+ $($left_out: Default::default(),)* }
            }
        }
    };
    (@enum $(#[$attribute:meta])* $visibility:vis $name:ident, $live:ty, { $(
        $variant:ident $(($($item:ident: $item_type:ty),+))? $({ $($field:ident: $type:ty),+ $(,)? })?
    ),+ $(,)? }) => {
        $(#[$attribute])*
        #[derive(Clone, serde::Serialize, serde::Deserialize)]
        #[allow(missing_docs, reason = "the type in memory has them")]
        $visibility enum $name { $($variant $(($($item_type),+))? $({ $($field: $type),+ })?),+ }

        impl $crate::stored::Record<$live> for $name {
            fn freeze(live: &$live) -> Self {
                type Live = $live;
                match live {$(
                    Live::$variant $(($($item),+))? $({ $($field),+ })? => Self::$variant
                        $(($($crate::stored::Record::freeze($item)),+))?
                        $({ $($field: $crate::stored::Record::freeze($field)),+ })?,
                )+}
            }

            fn thaw(&self) -> $live {
                type Live = $live;
                match self {$(
                    Self::$variant $(($($item),+))? $({ $($field),+ })? => Live::$variant
                        $(($($crate::stored::Record::thaw($item)),+))?
                        $({ $($field: $crate::stored::Record::thaw($field)),+ })?,
                )+}
            }
        }
    };
}

/// Types whose layout is not Ridge's to change are their own records.
macro_rules! own_records {
    ($($type:ty $(where $generic:ident)?),+) => {$(
        impl$(<$generic>)? Record<$type> for $type {
            fn freeze(live: &$type) -> Self {
                live.clone()
            }

            fn thaw(&self) -> $type {
                self.clone()
            }
        }
    )+};
}

own_records!(bool, u8, u16, u32, u64, usize, f32, f64, String, Arc<str>, ContentHash, Handle<K> where K);
own_records!(Vec2, Vec3, Vec4, Quat, Affine2, Affine3A);

impl<R: Record<L>, L> Record<Option<L>> for Option<R> {
    fn freeze(live: &Option<L>) -> Self {
        live.as_ref().map(R::freeze)
    }

    fn thaw(&self) -> Option<L> {
        self.as_ref().map(R::thaw)
    }
}

impl<R: Record<L>, L, const N: usize> Record<[L; N]> for [R; N] {
    fn freeze(live: &[L; N]) -> Self {
        live.each_ref().map(R::freeze)
    }

    fn thaw(&self) -> [L; N] {
        self.each_ref().map(R::thaw)
    }
}

impl<R: Record<L>, S: Record<M>, L, M> Record<(L, M)> for (R, S) {
    fn freeze((first, second): &(L, M)) -> Self {
        (R::freeze(first), S::freeze(second))
    }

    fn thaw(&self) -> (L, M) {
        (self.0.thaw(), self.1.thaw())
    }
}

impl<R: Record<L>, L> Record<Vec<L>> for Vec<R> {
    fn freeze(live: &Vec<L>) -> Self {
        live.iter().map(R::freeze).collect()
    }

    fn thaw(&self) -> Vec<L> {
        self.iter().map(R::thaw).collect()
    }
}

impl<R: Record<L>, L> Record<Arc<Vec<L>>> for Vec<R> {
    fn freeze(live: &Arc<Vec<L>>) -> Self {
        Record::<Vec<L>>::freeze(live)
    }

    fn thaw(&self) -> Arc<Vec<L>> {
        Arc::new(Record::<Vec<L>>::thaw(self))
    }
}

impl<R: Record<L>, L, const N: usize> Record<SmallVec<L, N>> for Vec<R> {
    fn freeze(live: &SmallVec<L, N>) -> Self {
        live.iter().map(R::freeze).collect()
    }

    fn thaw(&self) -> SmallVec<L, N> {
        self.iter().map(R::thaw).collect()
    }
}

impl<R: Record<K>, S: Record<V>, K: Ord, V> Record<BTreeMap<K, V>> for Vec<(R, S)> {
    fn freeze(live: &BTreeMap<K, V>) -> Self {
        live.iter().map(|(key, value)| (R::freeze(key), S::freeze(value))).collect()
    }

    fn thaw(&self) -> BTreeMap<K, V> {
        self.iter().map(Record::thaw).collect()
    }
}

impl<R: Record<L>, L, K: Kind> Record<Table<L, K>> for Table<R, K> {
    fn freeze(live: &Table<L, K>) -> Self {
        live.map(R::freeze)
    }

    fn thaw(&self) -> Table<L, K> {
        self.map(R::thaw)
    }
}
