//! What becomes of the render server's errors while a world is being followed.

use std::fmt::Display;

use ridge_render::RenderError;

use crate::Invalid;

/// What the server refuses, such as a texture that is too large, is left out, and the first such thing is reported.
#[derive(Default)]
pub(super) struct Refusals {
    first: Option<Invalid>,
}

impl Refusals {
    /// What was made, or else notes that `object` was refused.
    pub fn check<T>(&mut self, made: Result<T, RenderError>, object: impl Display) -> Option<T> {
        made.map_err(|cause| self.first.get_or_insert_with(|| Invalid::new(cause.kind(), format!("{object}: {cause}"))))
            .ok()
    }

    pub fn take_first(&mut self) -> Option<Invalid> {
        self.first.take()
    }
}

/// For calls that update or free what the mirror made. They fail in just two ways, and neither needs an answer: the
/// game has freed the object through the server, or a matrix has overflowed, and what it is for stays where it was.
#[inline]
pub(super) fn best_effort<T>(_outcome: Result<T, RenderError>) {}
