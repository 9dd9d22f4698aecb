//! The way from a whole value to one of its parts, as errors print it and as `Schema::dropped` takes it.

use std::fmt::Write;

#[derive(Clone, Copy)]
pub(crate) enum PathStep<'a> {
    /// A struct's field or an enum's variant.
    Field(&'a str),
    /// An element of a tuple.
    Position(usize),
    /// Any element of a sequence, or any entry of a map.
    Each,
}

/// Prints a path such as `items[].size.0`.
pub(crate) fn print_path(steps: &[PathStep]) -> String {
    let mut text = String::new();
    for step in steps {
        let dot = if text.is_empty() { "" } else { "." };
        let written = match step {
            PathStep::Field(name) => write!(text, "{dot}{name}"),
            PathStep::Position(index) => write!(text, "{dot}{index}"),
            PathStep::Each => write!(text, "[]"),
        };
        written.expect("writing to a string cannot fail");
    }
    text
}

/// Whether a path is one of those that the game has dropped.
pub(crate) fn is_dropped(dropped: &[String], steps: &[PathStep]) -> bool {
    !dropped.is_empty() && dropped.contains(&print_path(steps))
}
