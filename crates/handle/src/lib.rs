//! Checked 64-bit handles, and two tables that issue them.
//!
//! - [`Table`] has one owner. It can be snapshotted, restored and followed, each at a cost set by what was written.
//! - [`SharedTable`] is for many threads. Its lookups take no lock and never wait.
//!
//! ```
//! use ridge_handle::{Table, kinds};
//!
//! #[derive(Clone)]
//! struct Enemy { health: u32 }
//! kinds! { Enemy = 1 }
//!
//! let mut enemies = Table::<Enemy>::new();
//! let orc = enemies.insert(Enemy { health: 10 })?;
//! let before = enemies.snapshot();
//!
//! enemies.remove(orc)?;
//! assert_eq!(enemies.get(orc).err().unwrap().to_string(), "Enemy 0v1 no longer exists");
//!
//! enemies.restore(&before);
//! assert_eq!(enemies.get(orc)?.health, 10);
//! # Ok::<(), ridge_handle::HandleError>(())
//! ```
//!
//! # Limits and costs
//!
//! A table holds up to [`CAPACITY`] objects, and a family up to 127 kinds. Every use of a handle is checked, in
//! release builds too. Beside its value, a slot takes 20 bytes in a [`Table`] and 20 in a [`SharedTable`].
//!
//! # How sure is a refusal?
//!
//! | Handle | Refused |
//! |---|---|
//! | Null, or of another kind | Always |
//! | Freed, from a slot filled by `insert` | Always: the slot is retired when its 32-bit validator runs out |
//! | Freed, from a slot filled by [`Table::insert_digested`] | Always for 4,095 reuses of the slot; later, all but once in 4 × 10⁹ |
//! | Made by [`Table::insert_digested`] in a future that was rolled away | All but once in 2²⁰, about a million |
//! | From another [`SharedTable`] | All but once in 4 × 10⁹ |

mod error;
mod free;
mod handle;
mod labels;
mod note;
mod remap;
mod report;
#[allow(unsafe_code)]
mod shared;
mod side;
mod table;
mod validator;

pub use error::{HandleError, Problem};
pub use handle::{CAPACITY, Handle, Kind};
pub use remap::Remap;
pub use report::{Leak, LeakReport, Usage};
pub use shared::{Guard, SharedTable};
pub use side::SideTable;
pub use table::{Change, Cursor, Mut, Rows, Snapshot, Table};
