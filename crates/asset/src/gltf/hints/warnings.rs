//! Warnings about hints, kept to a readable number however many objects share a mistake.

/// The most warnings that are listed.
const MAX_LISTED: usize = 100;

struct HintWarning {
    /// The first object with this problem.
    object: String,
    other_objects: usize,
    problem: String,
}

#[derive(Default)]
pub(super) struct HintWarnings {
    listed: Vec<HintWarning>,
    unlisted: usize,
}

impl HintWarnings {
    pub fn add(&mut self, object: impl FnOnce() -> String, problem: &str) {
        if let Some(warning) = self.listed.iter_mut().find(|warning| warning.problem == problem) {
            warning.other_objects += 1;
        } else if self.listed.len() < MAX_LISTED {
            self.listed.push(HintWarning { object: object(), other_objects: 0, problem: problem.into() });
        } else {
            self.unlisted += 1;
        }
    }

    /// One line for each problem, in the order in which they were found.
    pub fn into_lines(self) -> Vec<String> {
        let mut lines = Vec::new();
        for HintWarning { object, other_objects, problem } in self.listed {
            lines.push(match other_objects {
                0 => format!("{object}: {problem}"),
                _ => format!("{object} and {other_objects} more: {problem}"),
            });
        }
        if self.unlisted > 0 {
            lines.push(format!("{} more warnings about suffixes and properties are not listed", self.unlisted));
        }
        lines
    }
}
