//! Notes which struct fields a game's values have, so that a later build can digest only those.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use serde::ser::{
    SerializeMap, SerializeSeq, SerializeStruct, SerializeStructVariant, SerializeTuple, SerializeTupleStruct,
    SerializeTupleVariant,
};
use serde::{Deserialize, Serialize, Serializer};

use crate::byte_probe::is_byte;

type StaticName = &'static str;

/// The variant name under which a struct's fields are kept.
const NO_VARIANT: &str = "";

/// The names of the fields of each struct and struct variant that was seen. A unit struct or variant has none.
///
/// A recording notes every value that it digests. Its replay digests [`restrict`](Self::restrict)ed values, so the
/// checksums still agree after the game's structs gain fields.
///
/// A struct is known by its *place*, so that its type can be renamed: the name of the nearest field that holds it, or
/// for a whole value the name that the caller gives. Structs in places of one name share a list, as do the variants of
/// an untagged or internally tagged enum, so a new field that is already on that list is not left out. Neither are new
/// members of tuples and tuple structs, or new fields beside or under `flatten`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FieldNames {
    /// Sorted field names, by place and then by variant. Recordings store this, so its type is frozen.
    places: BTreeMap<String, BTreeMap<String, Vec<String>>>,
}

impl FieldNames {
    /// Adds the names of the struct fields in a value, with those that `skip_serializing_if` leaves out.
    ///
    /// It allocates only for new names. It sees the form that is digested, which is not the human-readable one.
    pub fn note<T: Serialize + ?Sized>(&mut self, place: &str, value: &T) {
        let mut unknown = Self::default();
        FieldWalker { known: self, place, job: WalkJob::Note { unknown: &mut unknown } }.walk(value);
        self.merge(&unknown);
    }

    /// Adds every name that `other` has.
    pub fn merge(&mut self, other: &FieldNames) {
        for (place, variants) in &other.places {
            for (variant, fields) in variants {
                self.add_struct(place, variant);
                for field in fields {
                    self.add_field(place, variant, field);
                }
            }
        }
    }

    /// A view that serialises exactly as the value does, but without the fields of known structs that were never noted.
    ///
    /// A struct or variant that was never noted keeps all its fields.
    pub fn restrict<'a, T: Serialize + ?Sized>(&'a self, place: &'a str, value: &'a T) -> impl Serialize + 'a {
        NamesAt { all: self, place }.restrict(value)
    }

    fn fields(&self, place: &str, variant: &str) -> Option<&[String]> {
        Some(self.places.get(place)?.get(variant)?)
    }

    fn add_struct(&mut self, place: &str, variant: &str) -> &mut Vec<String> {
        self.places.entry(place.to_owned()).or_default().entry(variant.to_owned()).or_default()
    }

    fn add_field(&mut self, place: &str, variant: &str, field: &str) {
        if !is_listed(self.fields(place, variant), field) {
            let fields = self.add_struct(place, variant);
            fields.push(field.to_owned());
            fields.sort();
        }
    }
}

/// The search is linear because lists are short, and most names are told apart by their length alone.
fn is_listed(fields: Option<&[String]>, field: &str) -> bool {
    fields.is_some_and(|fields| fields.iter().any(|listed| listed == field))
}

/// Gives `$define` the serializer methods whose arguments hold no other value and name no struct.
macro_rules! scalar_methods {
    ($define:ident) => {
        $define! {
            serialize_bool(bool) serialize_char(char) serialize_str(&str) serialize_bytes(&[u8])
            serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64) serialize_i128(i128)
            serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64) serialize_u128(u128)
            serialize_f32(f32) serialize_f64(f64)
        }
    };
}

/// A serializer that writes nothing, and looks only at the names of fields.
struct FieldWalker<'a> {
    known: &'a FieldNames,
    place: &'a str,
    job: WalkJob<'a>,
}

enum WalkJob<'a> {
    /// Collects the names that are not known, at any depth.
    Note { unknown: &'a mut FieldNames },
    /// Counts the known fields that the outermost struct writes.
    Count { count: &'a mut usize, human_readable: bool },
}

/// A [`FieldWalker`] inside a struct or a struct variant.
struct StructWalker<'w, 'a> {
    walker: &'w mut FieldWalker<'a>,
    place: &'a str,
    variant: StaticName,
    known_fields: Option<&'a [String]>,
}

impl<'a> FieldWalker<'a> {
    /// An error from the value's own code only ends the walk. Whoever writes or digests the value gets it too.
    fn walk<T: Serialize + ?Sized>(mut self, value: &T) {
        value.serialize(&mut self).unwrap_or_default();
    }

    fn descend<T: Serialize + ?Sized>(&mut self, value: &T) -> fmt::Result {
        match self.job {
            WalkJob::Note { .. } => value.serialize(self),
            WalkJob::Count { .. } => Ok(()),
        }
    }

    fn enter_struct(&mut self, variant: StaticName) -> StructWalker<'_, 'a> {
        let place = self.place;
        let known_fields = self.known.fields(place, variant);
        if known_fields.is_none()
            && let WalkJob::Note { unknown } = &mut self.job
            && unknown.fields(place, variant).is_none()
        {
            unknown.add_struct(place, variant);
        }
        StructWalker { walker: self, place, variant, known_fields }
    }
}

impl StructWalker<'_, '_> {
    fn visit_field(&mut self, field: StaticName, written: bool) {
        let known = is_listed(self.known_fields, field);
        match &mut self.walker.job {
            WalkJob::Note { unknown } if !known => unknown.add_field(self.place, self.variant, field),
            WalkJob::Count { count, .. } if known && written => **count += 1,
            _ => {}
        }
    }
}

macro_rules! ignore_scalars {
    ($($method:ident($type:ty))*) => {$(
        #[inline]
        fn $method(self, _: $type) -> fmt::Result {
            Ok(())
        }
    )*};
}

impl<'w, 'a> Serializer for &'w mut FieldWalker<'a> {
    type Ok = ();
    type Error = fmt::Error;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = StructWalker<'w, 'a>;
    type SerializeStructVariant = StructWalker<'w, 'a>;

    scalar_methods!(ignore_scalars);

    fn is_human_readable(&self) -> bool {
        matches!(self.job, WalkJob::Count { human_readable: true, .. })
    }

    fn collect_str<T: Display + ?Sized>(self, _: &T) -> fmt::Result {
        Ok(())
    }

    fn serialize_none(self) -> fmt::Result {
        Ok(())
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> fmt::Result {
        self.descend(value)
    }

    fn serialize_unit(self) -> fmt::Result {
        Ok(())
    }

    fn serialize_unit_struct(self, _: StaticName) -> fmt::Result {
        self.enter_struct(NO_VARIANT);
        Ok(())
    }

    fn serialize_unit_variant(self, _: StaticName, _: u32, variant: StaticName) -> fmt::Result {
        self.enter_struct(variant);
        Ok(())
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: StaticName, value: &T) -> fmt::Result {
        self.descend(value)
    }

    fn serialize_newtype_variant<T>(self, _: StaticName, _: u32, _: StaticName, value: &T) -> fmt::Result
    where
        T: Serialize + ?Sized,
    {
        self.descend(value)
    }

    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> fmt::Result {
        if !is_byte::<I::Item>() {
            for item in items {
                self.descend(&item)?;
            }
        }
        Ok(())
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Self, fmt::Error> {
        Ok(self)
    }

    fn serialize_tuple(self, _: usize) -> Result<Self, fmt::Error> {
        Ok(self)
    }

    fn serialize_tuple_struct(self, _: StaticName, _: usize) -> Result<Self, fmt::Error> {
        Ok(self)
    }

    fn serialize_tuple_variant(self, _: StaticName, _: u32, _: StaticName, _: usize) -> Result<Self, fmt::Error> {
        Ok(self)
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Self, fmt::Error> {
        Ok(self)
    }

    fn serialize_struct(self, _: StaticName, _: usize) -> Result<Self::SerializeStruct, fmt::Error> {
        Ok(self.enter_struct(NO_VARIANT))
    }

    fn serialize_struct_variant(
        self,
        _: StaticName,
        _: u32,
        variant: StaticName,
        _: usize,
    ) -> Result<Self::SerializeStructVariant, fmt::Error> {
        Ok(self.enter_struct(variant))
    }
}

/// The names, and the place in a value that a filter has reached.
#[derive(Clone, Copy)]
struct NamesAt<'a> {
    all: &'a FieldNames,
    place: &'a str,
}

impl<'a> NamesAt<'a> {
    fn fields(self, variant: &str) -> Option<&'a [String]> {
        self.all.fields(self.place, variant)
    }

    fn restrict<V>(self, value: V) -> Restricted<'a, V> {
        Restricted { names: self, value }
    }
}

/// A value, or a reference to one, that serialises through a [`FieldFilter`].
struct Restricted<'a, V> {
    names: NamesAt<'a>,
    value: V,
}

impl<V: Serialize> Serialize for Restricted<'_, V> {
    fn serialize<S: Serializer>(&self, inner: S) -> Result<S::Ok, S::Error> {
        self.value.serialize(FieldFilter { names: self.names, value: &self.value, inner })
    }
}

/// A serializer that repeats each call on `inner`, and restricts the values inside `value`.
///
/// It never replaces a call with an equivalent one, because a digest depends on how its bytes are split into writes.
struct FieldFilter<'a, V, S> {
    names: NamesAt<'a>,
    value: &'a V,
    inner: S,
}

/// A [`FieldFilter`] inside a sequence, a tuple or a map.
struct ElementFilter<'a, C> {
    names: NamesAt<'a>,
    inner: C,
}

/// A [`FieldFilter`] inside a struct or a struct variant.
struct StructFilter<'a, C> {
    names: NamesAt<'a>,
    known_fields: Option<&'a [String]>,
    inner: C,
}

impl<V: Serialize, S: Serializer> FieldFilter<'_, V, S> {
    /// How many of a struct's `length` fields are kept. Some formats write that number before the fields.
    fn kept_length(&self, known_fields: Option<&[String]>, length: usize) -> usize {
        if known_fields.is_none() {
            return length;
        }
        let mut count = 0;
        let job = WalkJob::Count { count: &mut count, human_readable: self.inner.is_human_readable() };
        FieldWalker { known: self.names.all, place: self.names.place, job }.walk(self.value);
        count
    }
}

impl<C> StructFilter<'_, C> {
    fn keeps(&self, field: &str) -> bool {
        self.known_fields.is_none() || is_listed(self.known_fields, field)
    }
}

macro_rules! forward_scalars {
    ($($method:ident($type:ty))*) => {$(
        fn $method(self, value: $type) -> Result<S::Ok, S::Error> {
            self.inner.$method(value)
        }
    )*};
}

impl<'a, V: Serialize, S: Serializer> Serializer for FieldFilter<'a, V, S> {
    type Ok = S::Ok;
    type Error = S::Error;
    type SerializeSeq = ElementFilter<'a, S::SerializeSeq>;
    type SerializeTuple = ElementFilter<'a, S::SerializeTuple>;
    type SerializeTupleStruct = ElementFilter<'a, S::SerializeTupleStruct>;
    type SerializeTupleVariant = ElementFilter<'a, S::SerializeTupleVariant>;
    type SerializeMap = ElementFilter<'a, S::SerializeMap>;
    type SerializeStruct = StructFilter<'a, S::SerializeStruct>;
    type SerializeStructVariant = StructFilter<'a, S::SerializeStructVariant>;

    scalar_methods!(forward_scalars);

    fn is_human_readable(&self) -> bool {
        self.inner.is_human_readable()
    }

    fn collect_str<T: Display + ?Sized>(self, value: &T) -> Result<S::Ok, S::Error> {
        self.inner.collect_str(value)
    }

    fn serialize_none(self) -> Result<S::Ok, S::Error> {
        self.inner.serialize_none()
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<S::Ok, S::Error> {
        self.inner.serialize_some(&self.names.restrict(value))
    }

    fn serialize_unit(self) -> Result<S::Ok, S::Error> {
        self.inner.serialize_unit()
    }

    fn serialize_unit_struct(self, name: StaticName) -> Result<S::Ok, S::Error> {
        self.inner.serialize_unit_struct(name)
    }

    fn serialize_unit_variant(self, name: StaticName, index: u32, variant: StaticName) -> Result<S::Ok, S::Error> {
        self.inner.serialize_unit_variant(name, index, variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: StaticName, value: &T) -> Result<S::Ok, S::Error> {
        self.inner.serialize_newtype_struct(name, &self.names.restrict(value))
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        name: StaticName,
        index: u32,
        variant: StaticName,
        value: &T,
    ) -> Result<S::Ok, S::Error> {
        self.inner.serialize_newtype_variant(name, index, variant, &self.names.restrict(value))
    }

    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Result<S::Ok, S::Error> {
        // This crate's writer tells a collection of bytes by the type of its items.
        if is_byte::<I::Item>() {
            return self.inner.collect_seq(items);
        }
        self.inner.collect_seq(items.into_iter().map(|value| Restricted { names: self.names, value }))
    }

    fn collect_map<K: Serialize, T: Serialize, I>(self, entries: I) -> Result<S::Ok, S::Error>
    where
        I: IntoIterator<Item = (K, T)>,
    {
        let names = self.names;
        let restrict = |(key, value)| (Restricted { names, value: key }, Restricted { names, value });
        self.inner.collect_map(entries.into_iter().map(restrict))
    }

    fn serialize_seq(self, length: Option<usize>) -> Result<Self::SerializeSeq, S::Error> {
        Ok(ElementFilter { names: self.names, inner: self.inner.serialize_seq(length)? })
    }

    fn serialize_tuple(self, length: usize) -> Result<Self::SerializeTuple, S::Error> {
        Ok(ElementFilter { names: self.names, inner: self.inner.serialize_tuple(length)? })
    }

    fn serialize_tuple_struct(self, name: StaticName, length: usize) -> Result<Self::SerializeTupleStruct, S::Error> {
        Ok(ElementFilter { names: self.names, inner: self.inner.serialize_tuple_struct(name, length)? })
    }

    fn serialize_tuple_variant(
        self,
        name: StaticName,
        index: u32,
        variant: StaticName,
        length: usize,
    ) -> Result<Self::SerializeTupleVariant, S::Error> {
        let inner = self.inner.serialize_tuple_variant(name, index, variant, length)?;
        Ok(ElementFilter { names: self.names, inner })
    }

    fn serialize_map(self, length: Option<usize>) -> Result<Self::SerializeMap, S::Error> {
        Ok(ElementFilter { names: self.names, inner: self.inner.serialize_map(length)? })
    }

    fn serialize_struct(self, name: StaticName, length: usize) -> Result<Self::SerializeStruct, S::Error> {
        let known_fields = self.names.fields(NO_VARIANT);
        let length = self.kept_length(known_fields, length);
        let inner = self.inner.serialize_struct(name, length)?;
        Ok(StructFilter { names: self.names, known_fields, inner })
    }

    fn serialize_struct_variant(
        self,
        name: StaticName,
        index: u32,
        variant: StaticName,
        length: usize,
    ) -> Result<Self::SerializeStructVariant, S::Error> {
        let known_fields = self.names.fields(variant);
        let length = self.kept_length(known_fields, length);
        let inner = self.inner.serialize_struct_variant(name, index, variant, length)?;
        Ok(StructFilter { names: self.names, known_fields, inner })
    }
}

/// Implements one of serde's traits for unnamed elements, for the walker and for the filter.
macro_rules! impl_elements {
    ($trait:ident: $($method:ident),*) => {
        impl $trait for &mut FieldWalker<'_> {
            type Ok = ();
            type Error = fmt::Error;

            $(fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> fmt::Result {
                self.descend(value)
            })*

            fn end(self) -> fmt::Result {
                Ok(())
            }
        }

        impl<C: $trait> $trait for ElementFilter<'_, C> {
            type Ok = C::Ok;
            type Error = C::Error;

            $(fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), C::Error> {
                self.inner.$method(&self.names.restrict(value))
            })*

            fn end(self) -> Result<C::Ok, C::Error> {
                self.inner.end()
            }
        }
    };
}

impl_elements!(SerializeSeq: serialize_element);
impl_elements!(SerializeTuple: serialize_element);
impl_elements!(SerializeTupleStruct: serialize_field);
impl_elements!(SerializeTupleVariant: serialize_field);
impl_elements!(SerializeMap: serialize_key, serialize_value);

/// Implements one of serde's traits for named fields, for the walker and for the filter.
macro_rules! impl_fields {
    ($trait:ident) => {
        impl $trait for StructWalker<'_, '_> {
            type Ok = ();
            type Error = fmt::Error;

            fn serialize_field<T: Serialize + ?Sized>(&mut self, field: StaticName, value: &T) -> fmt::Result {
                self.visit_field(field, true);
                self.walker.place = field;
                let outcome = self.walker.descend(value);
                self.walker.place = self.place;
                outcome
            }

            fn skip_field(&mut self, field: StaticName) -> fmt::Result {
                self.visit_field(field, false);
                Ok(())
            }

            fn end(self) -> fmt::Result {
                Ok(())
            }
        }

        impl<C: $trait> $trait for StructFilter<'_, C> {
            type Ok = C::Ok;
            type Error = C::Error;

            fn serialize_field<T: Serialize + ?Sized>(&mut self, field: StaticName, value: &T) -> Result<(), C::Error> {
                let value = NamesAt { place: field, ..self.names }.restrict(value);
                if self.keeps(field) { self.inner.serialize_field(field, &value) } else { Ok(()) }
            }

            fn skip_field(&mut self, field: StaticName) -> Result<(), C::Error> {
                if self.keeps(field) { self.inner.skip_field(field) } else { Ok(()) }
            }

            fn end(self) -> Result<C::Ok, C::Error> {
                self.inner.end()
            }
        }
    };
}

impl_fields!(SerializeStruct);
impl_fields!(SerializeStructVariant);
