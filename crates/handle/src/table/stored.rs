//! A serialised table is its slots up to the last one used, vacant ones included, since their validators decide the
//! handles to come.

use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::Table;
use crate::note::Note;
use crate::{CAPACITY, Handle, Kind};

#[derive(Serialize, Deserialize)]
struct SlotRecord<T, L> {
    validator: u32,
    object: Option<(T, Option<L>)>,
}

impl<T, K: Kind> Table<T, K> {
    /// A table with the same handles, present and future, and the same labels, holding converted values.
    pub fn map<U>(&self, mut convert: impl FnMut(&T) -> U) -> Table<U, K> {
        let Ok(table) = self.try_map(|_, value| Ok::<_, std::convert::Infallible>(convert(value)));
        table
    }

    /// [`Table::map`] with a conversion that can fail.
    pub fn try_map<U, E>(&self, mut convert: impl FnMut(Handle<K>, &T) -> Result<U, E>) -> Result<Table<U, K>, E> {
        let mut table = Table::new();
        for (slot, &validator) in self.used_validators().iter().enumerate() {
            let value = self.at_slot(slot).map(|(handle, value)| convert(handle, value)).transpose()?;
            table.overwrite(slot, validator, value, self.notes.get(slot));
        }
        Ok(table)
    }

    /// Whether it has never held an object, other than in a future that was rolled away.
    pub fn is_unused(&self) -> bool {
        self.used_validators().is_empty()
    }

    /// Slots that were used only in a future that was rolled away do not count.
    fn used_validators(&self) -> &[u32] {
        &self.validators[..self.validators.iter().rposition(|&validator| validator != 0).map_or(0, |last| last + 1)]
    }
}

impl<T: Serialize, K: Kind> Serialize for Table<T, K> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.used_validators().iter().enumerate().map(|(slot, &validator)| SlotRecord {
            validator,
            object: self.at_slot(slot).map(|(_, value)| (value, self.notes.label(slot))),
        }))
    }
}

impl<'de, T: Deserialize<'de>, K: Kind> Deserialize<'de> for Table<T, K> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(TableVisitor(Table::new()))
    }
}

struct TableVisitor<T, K>(Table<T, K>);

impl<'de, T: Deserialize<'de>, K: Kind> de::Visitor<'de> for TableVisitor<T, K> {
    type Value = Table<T, K>;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "the slots of a {} table", K::NAME)
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut slots: A) -> Result<Table<T, K>, A::Error> {
        let mut table = self.0;
        while let Some(SlotRecord::<T, Arc<str>> { validator, object }) = slots.next_element()? {
            let slot = table.validators.len();
            if slot == CAPACITY {
                return Err(de::Error::custom(crate::HandleError::full::<K>()));
            }
            if validator == 0 && object.is_some() {
                return Err(de::Error::custom(format_args!("the {} in slot {slot} has no validator", K::NAME)));
            }
            let (value, label) = object.unzip();
            let note = Note::read_back(label.flatten());
            table.overwrite(slot, validator, value, note);
        }
        Ok(table)
    }
}
