//! Reports of a table's use, and of the objects that are still alive in it.

use std::fmt;
use std::panic::Location;
use std::sync::Arc;

use crate::handle::describe;

/// How much of a table is in use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Usage {
    /// The name of the table's kind.
    pub kind: &'static str,
    /// Objects alive now.
    pub live: usize,
    /// Slots that were ever used.
    pub slots: usize,
    /// Memory of the table itself: not what its values point to, nor its snapshots.
    pub bytes: usize,
}

/// An object that is still alive.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Leak {
    /// The name of its kind.
    pub kind: &'static str,
    /// Its handle, as from [`Handle::to_bits`](crate::Handle::to_bits).
    pub handle: u64,
    /// Its label, if it was given one.
    pub label: Option<Arc<str>>,
    /// Where it was made; known in debug builds.
    pub site: Option<&'static Location<'static>>,
}

impl fmt::Display for Leak {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        describe(f, self.kind, self.handle)?;
        if let Some(label) = &self.label {
            write!(f, " {label:?}")?;
        }
        if let Some(site) = self.site {
            write!(f, ", made at {site}")?;
        }
        Ok(())
    }
}

/// The objects still alive in one or more tables. Collect several reports to make one; it prints a line for each.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LeakReport(pub Vec<Leak>);

impl LeakReport {
    /// Whether nothing is alive.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl FromIterator<LeakReport> for LeakReport {
    fn from_iter<I: IntoIterator<Item = LeakReport>>(reports: I) -> Self {
        Self(reports.into_iter().flat_map(|report| report.0).collect())
    }
}

impl fmt::Display for LeakReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} still alive", self.0.len())?;
        for leak in &self.0 {
            write!(f, "\n  {leak}")?;
        }
        Ok(())
    }
}
