//! Timing, and the table of results.

use std::time::Instant;

use crate::Result;

pub struct Report {
    prefix: String,
    pub json: bool,
}

impl Report {
    pub fn new(prefix: &str, json: bool) -> Self {
        Self { prefix: prefix.into(), json }
    }

    /// Whether this row, or any row under this name, was asked for.
    pub fn wants(&self, name: &str) -> bool {
        name.starts_with(&self.prefix) || self.prefix.starts_with(name)
    }

    pub fn heading(&self) {
        if !self.json && !self.prefix.starts_with("scale") {
            println!("{:<32}{:>13}{:>13}{:>11}{:>10}", "row", "Ridge", "peer", "peer/Ridge", "required");
        }
    }

    pub fn row(&self, name: &str, [ridge, peer]: [f64; 2], unit: &str, required: f64) {
        if !self.wants(name) {
            return;
        }
        if self.json {
            println!(r#"{{"name": "{name}", "ridge": {ridge:.4}, "peer": {peer:.4}, "unit": "{unit}"}}"#);
        } else {
            let (ratio, verdict) = (peer / ridge, if peer / ridge < required { "  missed" } else { "" });
            println!("{name:<32}{ridge:>10.2} {unit}{peer:>10.2} {unit}{ratio:>11.2}{required:>10}{verdict}");
        }
    }

    /// A row in milliseconds, which is measured only if it was asked for.
    pub fn measure(&self, name: &str, required: f64, sides: impl FnOnce() -> Result<[f64; 2]>) -> Result {
        if self.wants(name) {
            self.row(name, sides()?, "ms", required);
        }
        Ok(())
    }

    /// A figure that has no peer.
    pub fn note(&self, text: std::fmt::Arguments) {
        eprintln!("  {text}");
    }
}

pub fn milliseconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64() * 1e3
}

/// What the process has allocated and not freed.
pub fn bytes_in_use() -> usize {
    // SAFETY: it takes nothing, and only reads the allocator's counters.
    let counters = unsafe { libc::mallinfo2() };
    counters.uordblks + counters.hblkhd
}

pub fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

/// The median milliseconds of each side, over 21 runs. The sides take turns, so that noise falls on all, and a turn
/// is of several runs, so that each has its caches.
pub fn race<const N: usize>(mut sides: [&mut dyn FnMut(); N]) -> [f64; N] {
    let mut times = [const { Vec::new() }; N];
    for _ in 0..7 {
        for (side, times) in sides.iter_mut().zip(&mut times) {
            times.extend((0..3).map(|_| milliseconds(&mut *side)));
        }
    }
    times.map(median)
}
