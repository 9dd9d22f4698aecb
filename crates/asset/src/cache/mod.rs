//! One load for each file, however many want it.
//!
//! Ownership does the bookkeeping. Requests and claims own a [`LoadTask`], and tasks own their [`CacheEntry`]; the
//! cache and the worker threads hold only weak references. So the work stops, and the file is evicted, when the last
//! owner drops.

mod claim;
mod import;
mod loader;
mod panics;
mod pool;
mod request;
mod stamps;
mod task;

pub use claim::{Claim, Revision};
pub(crate) use import::{Dependency, ImportContext, Recipe};
pub(crate) use loader::{AssetName, CacheEntry, Loader};
pub use panics::silence_caught_panics;
pub use request::Request;
pub(crate) use stamps::FileStamps;
pub(crate) use task::{AnyAsset, LoadTask, LoadTicket};
