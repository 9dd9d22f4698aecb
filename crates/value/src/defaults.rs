//! Fills the fields that a stored value lacks from the `Default` of its type.
//!
//! Serde does not say which fields have defaults or aliases of their own, nor whether a map is a struct with `flatten`.
//! So the type is probed: it is given its own default value with one thing changed, and its answer tells.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Cause, ValueError};
use crate::format::{self, Encoding, Head, write_head, write_string};
use crate::item::{StoredItem, spliced};
use crate::reader::{ReadOptions, is_unit_struct, read};
use crate::writer::{Written, write_noting_skips};

/// How many unknown keys each struct remembers the meaning of.
const MAX_REMEMBERED_KEYS: usize = 64;

pub(crate) struct Defaults {
    prober: Prober,
    root: DefaultStruct,
    /// Whether a value can lack a field that should be filled, and yet be read with no error.
    pub has_optional_fields: bool,
}

/// One struct of the default value, or one variant as a struct of a single field. Anything else has no fields.
#[derive(Default)]
struct DefaultStruct {
    fields: Vec<DefaultField>,
    /// Where its closing byte is in the default's bytes.
    end: usize,
    /// Whether it is inside a `Some`, where ciborium's `null` is a `None`.
    in_option: bool,
    /// For keys that name no field, the field of which each is an alias.
    aliases: Mutex<BTreeMap<String, Option<usize>>>,
}

struct DefaultField {
    name: String,
    /// Where its key and value are in the default's bytes.
    entry: Range<usize>,
    role: FieldRole,
    inner: DefaultStruct,
}

#[derive(Clone, Copy, PartialEq)]
enum FieldRole {
    /// The type fails without it.
    Required,
    /// An `Option` with no default of its own, which would be `None` where the default has `Some`.
    Optional,
    /// It names the variant of a tagged enum. The other fields are counterparts only in the same variant.
    VariantTag,
    /// The type knows what to do without it.
    LeftToType,
}

impl Defaults {
    /// Probes a type. If its default value does not read back, there is nothing to fill from.
    pub fn of<T: Serialize + DeserializeOwned + Default>(dropped: &[String]) -> Option<Self> {
        let default = write_noting_skips(&T::default()).ok()?;
        let rewrite = |bytes: &[u8], dropped: &[String]| {
            let options = ReadOptions { probing: true, ..ReadOptions::new(Encoding::Native, dropped) };
            write_noting_skips(&read::<T>(bytes, options)?.value)
        };
        Self::probe(Prober { default, rewrite, dropped: dropped.to_vec() })
    }

    fn probe(prober: Prober) -> Option<Self> {
        prober.ask(0..0, &[]).ok()?;
        let root = prober.survey(StoredItem::root(&prober.default.bytes).ok()?, &mut Vec::new());
        Some(Self { prober, has_optional_fields: root.has_optional_fields(), root })
    }

    /// Returns the stored value with the fields that it lacks, which are in the native encoding.
    pub fn fill(&self, bytes: &[u8], encoding: Encoding) -> Result<Vec<u8>, ValueError> {
        let mut out = Vec::with_capacity(bytes.len() + 64);
        self.fill_struct(&self.root, StoredItem::root(bytes)?, encoding, 0, &mut out);
        Ok(out)
    }

    fn fill_struct(
        &self,
        known: &DefaultStruct,
        item: StoredItem,
        encoding: Encoding,
        depth: usize,
        out: &mut Vec<u8>,
    ) {
        let stored = item.unwrapped();
        let is_struct = match stored.head() {
            Head::Map(_) => true,
            Head::Unit => is_unit_struct(encoding, depth) && !known.in_option && known.is_plain(),
            _ => false,
        };
        if known.fields.is_empty() || !is_struct || !self.is_same_variant(known, stored) {
            out.extend_from_slice(item.bytes());
            return;
        }
        out.extend_from_slice(&item.bytes()[..stored.range().start - item.range().start]);
        out.push(format::OPEN_MAP);
        let mut present = vec![false; known.fields.len()];
        for (key, value) in stored.entries() {
            out.extend_from_slice(key.bytes());
            match key.text().and_then(|name| self.field_index(known, name)) {
                Some(index) => {
                    present[index] = true;
                    self.fill_struct(&known.fields[index].inner, value, encoding, depth + 1, out);
                }
                None => out.extend_from_slice(value.bytes()),
            }
        }
        for (field, present) in known.fields.iter().zip(present) {
            if !present && matches!(field.role, FieldRole::Required | FieldRole::Optional) {
                out.extend_from_slice(&self.prober.default.bytes[field.entry.clone()]);
            }
        }
        out.push(format::END);
    }

    fn is_same_variant(&self, known: &DefaultStruct, stored: StoredItem) -> bool {
        known.fields.iter().filter(|field| field.role == FieldRole::VariantTag).all(|field| {
            let entry = &self.prober.default.bytes[field.entry.clone()];
            stored.entries().any(|(key, value)| entry.strip_prefix(key.bytes()) == Some(value.bytes()))
        })
    }

    /// The field that takes a stored key, by its name or by an alias.
    fn field_index(&self, known: &DefaultStruct, key: &str) -> Option<usize> {
        let named = |name: &str| known.fields.iter().position(|field| field.name == name);
        if let Some(index) = named(key) {
            return Some(index);
        }
        let mut aliases = known.aliases.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&index) = aliases.get(key) {
            return index;
        }
        // Given a field under its name and again under an alias, the type names the field.
        let mut entry = Vec::new();
        write_string(&mut entry, format::TEXT, key.as_bytes());
        entry.push(format::NONE);
        let index = match self.prober.ask(known.end..known.end, &entry).as_ref().map_err(ValueError::cause) {
            Err(Cause::DuplicateField(name)) => named(name),
            _ => None,
        };
        if aliases.len() < MAX_REMEMBERED_KEYS {
            aliases.insert(key.into(), index);
        }
        index
    }
}

impl DefaultStruct {
    fn has_optional_fields(&self) -> bool {
        self.fields.iter().any(|field| field.role == FieldRole::Optional || field.inner.has_optional_fields())
    }

    /// Whether it has a field to fill, which a variant's wrapper never has.
    fn is_plain(&self) -> bool {
        self.fields.iter().any(|field| field.role != FieldRole::LeftToType)
    }
}

struct Prober {
    default: Written,
    /// Reads bytes as the type, and encodes the result.
    rewrite: fn(&[u8], &[String]) -> Result<Written, ValueError>,
    dropped: Vec<String>,
}

impl Prober {
    /// What the type makes of its default with one range replaced.
    fn ask(&self, range: Range<usize>, replacement: &[u8]) -> Result<Written, ValueError> {
        (self.rewrite)(&spliced(&self.default.bytes, range, replacement), &self.dropped)
    }

    /// Finds the role of each field of a part of the default, which `path` leads to.
    fn survey<'a>(&self, item: StoredItem<'a>, path: &mut Vec<&'a str>) -> DefaultStruct {
        let mut known = DefaultStruct { in_option: matches!(item.head(), Head::Some), ..Default::default() };
        let item = item.unwrapped();
        if !matches!(item.head(), Head::Map(None)) {
            return known;
        }
        known.end = item.range().end - 1;
        for (key, value) in item.entries() {
            let Some(name) = key.text() else { continue };
            path.push(name);
            let entry = key.range().start..value.range().end;
            if let Some(role) = self.role(item, entry.clone(), value, path) {
                known.fields.push(DefaultField { name: name.into(), entry, role, inner: self.survey(value, path) });
            }
            path.pop();
        }
        known
    }

    /// The role of the entry of `parent` that `path` leads to, or `None` if it is a map's entry and not a field.
    fn role(&self, parent: StoredItem, entry: Range<usize>, value: StoredItem, path: &[&str]) -> Option<FieldRole> {
        let name = *path.last()?;
        if value.text().is_some() && self.is_variant_tag(parent, entry.start, value) {
            return Some(FieldRole::VariantTag);
        }
        let without = match self.ask(entry.clone(), &[]) {
            Ok(without) => without,
            Err(error) => {
                let is_required = matches!(error.cause(), Cause::MissingField(missing) if *missing == name);
                return Some(if is_required { FieldRole::Required } else { FieldRole::LeftToType });
            }
        };
        let root = StoredItem::root(&without.bytes).ok()?;
        let Some(given) = path.iter().try_fold(root, |item, name| item.unwrapped().field(name)) else {
            // Where `skip_serializing_if` leaves a field out, its absence is its value.
            return without.skipped.iter().any(|field| field.name == name).then_some(FieldRole::LeftToType);
        };
        let is_optional = matches!((given.head(), value.head()), (Head::None, Head::Some))
            && self.lacks_own_default(parent, entry.start);
        Some(if is_optional { FieldRole::Optional } else { FieldRole::LeftToType })
    }

    /// A tag takes a variant's index as well as its name, which a string or a plain enum does not. An adjacent tag does
    /// so only at the start of an array.
    fn is_variant_tag(&self, parent: StoredItem, entry_start: usize, value: StoredItem) -> bool {
        let takes_index = |range, bytes: &[u8]| {
            let answer = self.ask(range, bytes);
            !matches!(answer.as_ref().map_err(ValueError::cause), Err(Cause::WrongType(_) | Cause::Custom(_)))
        };
        let mut array = vec![format::ARRAY | 1];
        write_head(&mut array, format::UNSIGNED, u64::MAX);
        let is_first = entry_start == parent.range().start + 1;
        takes_index(value.range(), &array[1..]) || is_first && takes_index(parent.range(), &array)
    }

    /// Whether an `Option` field has no `#[serde(default)]`. A struct that is read from an array which stops before
    /// such a field fails, where one that is read from a map gives `None`.
    fn lacks_own_default(&self, parent: StoredItem, entry_start: usize) -> bool {
        let mut elements: Vec<&[u8]> = Vec::new();
        for (key, value) in parent.entries() {
            let skipped = self.default.skipped.iter().filter(|field| field.offset == key.range().start);
            elements.extend(skipped.map(|_| &[format::HOLE][..]));
            if key.range().start == entry_start {
                break;
            }
            elements.push(value.bytes());
        }
        loop {
            let array = [&[format::OPEN_ARRAY][..], &elements.concat(), &[format::END]].concat();
            let Err(error) = self.ask(parent.range(), &array) else { return false };
            let &Cause::WrongLength { stored: stopped_at, .. } = error.cause() else { return false };
            match elements.get_mut(stopped_at) {
                // A skipped field that has no default either is an `Option`.
                Some(element) if **element == [format::HOLE] => *element = &[format::NONE],
                _ => return stopped_at == elements.len(),
            }
        }
    }
}
