/// How far work in the background has got.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    /// How many steps are finished.
    pub done: usize,
    /// How many there are, as far as is known yet.
    pub total: usize,
}
