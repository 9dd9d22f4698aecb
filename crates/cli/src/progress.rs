//! Bars on standard error. They show only on a terminal, and only for work that takes a while.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use ridge3d::{AssetError, Request};

const DELAY_BEFORE_SHOWING: Duration = Duration::from_millis(200);

pub struct Bar {
    what: &'static str,
    started: Instant,
    bar: Option<ProgressBar>,
}

impl Bar {
    pub fn new(what: &'static str) -> Self {
        Self { what, started: Instant::now(), bar: None }
    }

    pub fn show(&mut self, done: u64, total: u64) {
        if self.started.elapsed() <= DELAY_BEFORE_SHOWING {
            return;
        }
        let bar = self.bar.get_or_insert_with(|| {
            let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len}").expect("the template is valid");
            ProgressBar::new(total).with_style(style).with_message(self.what).with_finish(ProgressFinish::AndClear)
        });
        bar.set_length(total);
        bar.set_position(done);
    }
}

pub fn wait<T>(request: Request<T>) -> Result<T, AssetError> {
    let mut bar = Bar::new("loading");
    while !request.finishes_within(Duration::from_millis(50)) {
        let progress = request.progress();
        bar.show(progress.done as u64, progress.total as u64);
    }
    request.wait()
}
