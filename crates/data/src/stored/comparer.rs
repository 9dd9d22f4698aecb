use ridge_handle::{Kind, Table};
use serde::Serialize;

/// Is shown two stored states part by part, to find where they differ.
pub trait Comparer {
    /// A part that is one value.
    fn values<T: Serialize>(&mut self, name: &str, values: [&T; 2]);

    /// A part that is a table of objects. `name` tells apart tables of one kind.
    fn tables<T: Serialize, K: Kind>(&mut self, name: &str, tables: [&Table<T, K>; 2]);
}
